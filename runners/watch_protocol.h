// The log in which `paceline-launch --watch` tells what a command and its descendants did.
// Writer and reader come from one build, so structs are written as they are.
#pragma once

#include <stdint.h>

// `paceline-launch --watch LOG ROOT KEEP GUARDED... -- PROGRAM ARG...` runs the program and ends as
// it does, or kills it before it changes anything in one of the GUARDED files and folders, or
// leaves one by "..", which would not lead back to a link that it came through.
//
// A file under ROOT that has other hard links gets its own copy before it is changed. With a KEEP
// folder, what a linker reads from ROOT or from temporary files is kept there. With "" instead,
// looks at files that open nothing are logged too.
#define LAUNCH_WATCH "--watch"

// Texts are numbered from 0, in the order of their EVENT_TEXTs.
typedef enum {
    EVENT_TEXT,    // `first` bytes follow
    EVENT_PROCESS, // a new one, whose parent is `first`
    EVENT_THREAD,
    EVENT_EXEC_TRIED, // for this and the following, `first` is the text of an absolute path
    EVENT_READ,
    EVENT_LOOK, // as by stat or access
    EVENT_WRITE,
    EVENT_APPEND,
    EVENT_KEPT,      // `second` is the file's name in KEEP
    EVENT_EXEC,      // `first` is the directory, and `second` the arguments, each ended by a NUL
    EVENT_PIPED,     // the program just started writes to a pipe other than the command's own
    EVENT_FAILED,    // the process ended, and not with 0
    EVENT_NETWORK,   // it reached a server, which may give another answer next time
    EVENT_SENSITIVE, // it did something that may go another way when it is not watched
    EVENT_UNSEEN,    // it did something that cannot be followed
    EVENT_STOPPED,   // `first` is the number of the guarded path that it was about to change
    EVENT_END,       // the log is whole
} EventKind;

typedef struct {
    int32_t kind;
    int32_t process;
    uint32_t first;
    uint32_t second;
} WatchEvent;
