// What a command really did: the programs that it started, and the files that each of them used.
//
// The command is watched from outside, so it needs no change and no privilege. That costs some
// time at each file, so a watched run is never a timed one.
#pragma once

#include "runners/launcher.h"

typedef enum {
    ACCESS_READ, // or executed; it need not have been there
    ACCESS_LOOK, // asked whether it is there, or how large
    ACCESS_WRITE,
    ACCESS_APPEND,
    ACCESS_KEPT, // read by a linker, and kept as it was then
} AccessKind;

// Texts belong to the Trace, which has each only once.
typedef struct {
    const char *path; // absolute, or from the root if it lies there; "" for the root itself
    const char *kept; // for ACCESS_KEPT: its name in the folder of kept files
    guint order;      // among all accesses of the command
    AccessKind kind;
} Access;

// One start of a program. A fork that starts no other belongs to it.
typedef struct Invocation {
    const struct Invocation *parent; // NULL for the command itself
    const char *program; // absolute, and as it was named: for a script, not its interpreter
    GStrv argv;
    const char *directory;
    bool piped; // what it prints goes to another program
    bool failed;
    GArray *accesses;
} Invocation;

typedef struct {
    bool whole;       // it could be watched, and nothing that it did escaped notice
    bool was_stopped; // before it could change the guarded path with this index:
    guint stopped_at;
    bool network;
    bool sensitive;         // it may go another way when it is not watched, as under LeakSanitizer
    int threads;            // that were started, besides each process's first
    GPtrArray *invocations; // in the order of their start
    GStringChunk *texts;
} Trace;

// Everything is borrowed.
typedef struct {
    const char *root; // the checkout, or NULL
    bool unshares;    // a file there gets its own copy before it is written, if it has other links
    const char *keep; // a folder for what linkers read. Without one, ACCESS_LOOK is recorded
    const GPtrArray *guarded; // absolute paths that it must not change; may be NULL
} TraceRequest;

// launcher_run, watched. A program that cannot be started exits with 127.
Trace *trace_run(Launcher *launcher, const LaunchSpec *spec, const TraceRequest *request,
                 LaunchResult *result, GError **error);
void trace_free(Trace *trace);

// From each path that was used, which is borrowed, to a set of bits: 1 << kind for each kind of
// access, and these.
enum {
    TRACE_STARTED = 1 << 8,
    TRACE_WRITTEN_FIRST = 1 << 9
};
GHashTable *trace_uses(const Trace *trace);
// Whether such a set is that of a file which was read, and not written.
bool trace_use_is_input(unsigned use);

// Whether commands can be watched here at all.
bool trace_is_possible(Launcher *launcher);

// The last part of `program`.
const char *invocation_name(const Invocation *invocation);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)
