#include "runners/trace.h"

#include "base/files/file_tree.h"
#include "runners/watch_protocol.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    GString *raw;
    const char *resolved; // as Access has it, once that was needed
} Text;

// A process, which is one Invocation after another.
typedef struct {
    Invocation *current; // NULL until the command has started
    Text *tried;         // the program that it last tried to start
    bool is_fork;        // `current` is its parent's
} Process;

typedef struct {
    Trace *trace;
    char *root; // without symbolic links; may be NULL
    GPtrArray *texts;
    GHashTable *processes; // by id
    guint order;
    bool unseen;
} Reader;

static void text_free(gpointer data) {
    g_string_free(((Text *)data)->raw, TRUE);
    g_free(data);
}

static void invocation_free(gpointer data) {
    Invocation *invocation = data;
    g_strfreev(invocation->argv);
    g_array_unref(invocation->accesses);
    g_free(invocation);
}

void trace_free(Trace *trace) {
    g_ptr_array_unref(trace->invocations);
    g_string_chunk_free(trace->texts);
    g_free(trace);
}

const char *invocation_name(const Invocation *invocation) {
    return strrchr(invocation->program, '/') + 1;
}

// With the links in its folders followed, even if it is not there.
static char *real_place(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real_folder = realpath(folder, NULL);
    return real_folder != NULL ? g_canonicalize_filename(name, real_folder)
                               : g_canonicalize_filename(path, NULL);
}

// A path outside the root keeps its links, since they may lead elsewhere next time.
static const char *resolve(Reader *reader, Text *text) {
    const char *path = text->raw->str;
    if (text->resolved != NULL) {
        return text->resolved;
    }
    // These lead somewhere else for each process.
    bool is_virtual = g_str_has_prefix(path, "/proc/") || g_str_has_prefix(path, "/dev/fd/") ||
                      g_str_has_prefix(path, "/dev/std");
    g_autofree char *real = is_virtual ? g_strdup(path) : realpath(path, NULL);
    real = real != NULL ? real : real_place(path);
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    const char *inside = reader->root ? file_tree_relative(reader->root, real) : NULL;
    bool keeps_links =
        strstr(path, "/../") == NULL && !(reader->root && file_tree_relative(reader->root, plain));
    text->resolved = g_string_chunk_insert_const(reader->trace->texts, inside        ? inside
                                                                       : keeps_links ? plain
                                                                                     : real);
    return text->resolved;
}

static void add_access(Reader *reader, Invocation *invocation, AccessKind kind, Text *path,
                       const Text *kept) {
    if (invocation != NULL && path != NULL) {
        Access access = {resolve(reader, path),
                         kept ? g_string_chunk_insert_const(reader->trace->texts, kept->raw->str)
                              : NULL,
                         reader->order++, kind};
        g_array_append_val(invocation->accesses, access);
    }
}

static void start_invocation(Reader *reader, Process *process, const Text *directory,
                             const Text *arguments) {
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    for (size_t at = 0; at < arguments->raw->len; at += strlen(arguments->raw->str + at) + 1) {
        g_strv_builder_add(argv, arguments->raw->str + at);
    }
    GStringChunk *texts = reader->trace->texts;
    Invocation *invocation = g_new(Invocation, 1);
    *invocation = (Invocation){.parent = process->current,
                               .program = g_string_chunk_insert_const(
                                   texts, process->tried ? process->tried->raw->str : "/"),
                               .argv = g_strv_builder_end(argv),
                               .directory = g_string_chunk_insert_const(texts, directory->raw->str),
                               .accesses = g_array_new(FALSE, FALSE, sizeof(Access))};
    g_ptr_array_add(reader->trace->invocations, invocation);
    process->current = invocation;
    process->is_fork = false;
    add_access(reader, invocation, ACCESS_READ, g_steal_pointer(&process->tried), NULL);
}

static Text *text_at(const Reader *reader, uint32_t number) {
    return number < reader->texts->len ? reader->texts->pdata[number] : NULL;
}

static void take_process_event(Reader *reader, Process *process, const WatchEvent *event) {
    static const AccessKind kinds[] = {[EVENT_READ] = ACCESS_READ,
                                       [EVENT_LOOK] = ACCESS_LOOK,
                                       [EVENT_WRITE] = ACCESS_WRITE,
                                       [EVENT_APPEND] = ACCESS_APPEND,
                                       [EVENT_KEPT] = ACCESS_KEPT};
    Text *first = text_at(reader, event->first);
    Text *second = text_at(reader, event->second);
    if (event->kind == EVENT_EXEC_TRIED) {
        // The one before was not found, which could change.
        add_access(reader, process->current, ACCESS_READ, process->tried, NULL);
        process->tried = first;
    } else if (event->kind == EVENT_EXEC && first != NULL && second != NULL) {
        start_invocation(reader, process, first, second);
    } else if (event->kind == EVENT_PIPED && process->current != NULL) {
        process->current->piped = true;
    } else if (event->kind == EVENT_FAILED && !process->is_fork) {
        process->current->failed = true;
    } else if (event->kind >= EVENT_READ && event->kind <= EVENT_KEPT) {
        add_access(reader, process->current, kinds[event->kind], first,
                   event->kind == EVENT_KEPT ? second : NULL);
    }
}

static void take_event(Reader *reader, const WatchEvent *event) {
    Trace *trace = reader->trace;
    trace->threads += event->kind == EVENT_THREAD;
    trace->network |= event->kind == EVENT_NETWORK;
    trace->sensitive |= event->kind == EVENT_SENSITIVE;
    reader->unseen |= event->kind == EVENT_UNSEEN;
    trace->whole = event->kind == EVENT_END && !reader->unseen;
    if (event->kind == EVENT_STOPPED) {
        trace->was_stopped = true;
        trace->stopped_at = event->first;
    }
    if (event->kind == EVENT_PROCESS) {
        const Process *parent =
            g_hash_table_lookup(reader->processes, GUINT_TO_POINTER(event->first));
        Process process = {parent ? parent->current : NULL, NULL, true};
        g_hash_table_insert(reader->processes, GINT_TO_POINTER(event->process),
                            g_memdup2(&process, sizeof process));
    }
    Process *process = g_hash_table_lookup(reader->processes, GINT_TO_POINTER(event->process));
    if (process != NULL) {
        take_process_event(reader, process, event);
    }
}

static void read_log(Reader *reader, FILE *log) {
    for (WatchEvent event; fread(&event, sizeof event, 1, log) == 1;) {
        if (event.kind != EVENT_TEXT) {
            take_event(reader, &event);
            continue;
        }
        Text *text = g_new0(Text, 1);
        text->raw = g_string_set_size(g_string_new(NULL), event.first);
        g_string_truncate(text->raw, fread(text->raw->str, 1, event.first, log));
        g_ptr_array_add(reader->texts, text);
    }
}

static Trace *trace_of_log(const char *path, char *root, const LaunchSpec *spec) {
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){.invocations = g_ptr_array_new_with_free_func(invocation_free),
                     .texts = g_string_chunk_new(1 << 14)};
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(text_free);
    g_autoptr(GHashTable) processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Reader reader = {trace, root, texts, processes, 0, false};
    FILE *log = fopen(path, "re");
    if (log != NULL) {
        read_log(&reader, log);
        fclose(log);
    }
    // It was opened before the watching began.
    if (spec->stdin_path != NULL && trace->invocations->len > 0) {
        g_autofree char *input = g_canonicalize_filename(spec->stdin_path, spec->directory);
        g_autoptr(GString) raw = g_string_new(input);
        add_access(&reader, trace->invocations->pdata[0], ACCESS_READ, &(Text){raw, NULL}, NULL);
    }
    return trace;
}

Trace *trace_run(Launcher *launcher, const LaunchSpec *spec, const TraceRequest *request,
                 LaunchResult *result, GError **error) {
    int file = memfd_create("paceline-watch", MFD_CLOEXEC);
    if (file < 0) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM, "cannot watch a program: %s",
                    g_strerror(errno));
        return NULL;
    }
    g_autofree char *log = g_strdup_printf("/proc/%d/fd/%d", getpid(), file);
    g_autofree char *helper = launcher_helper_path("paceline-launch");
    g_autofree char *root = request->root ? realpath(request->root, NULL) : NULL;
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    const char *start[] = {helper, LAUNCH_WATCH, log, root && request->unshares ? root : "",
                           request->keep ? request->keep : ""};
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++) {
        g_ptr_array_add(argv, (char *)start[i]);
    }
    if (request->guarded != NULL) {
        g_ptr_array_extend(argv, (GPtrArray *)request->guarded, NULL, NULL);
    }
    g_ptr_array_add(argv, "--");
    for (const char *const *word = spec->argv; *word != NULL; word++) {
        g_ptr_array_add(argv, (char *)*word);
    }
    g_ptr_array_add(argv, NULL);
    LaunchSpec watched = *spec;
    watched.argv = (const char *const *)argv->pdata;
    Trace *trace =
        launcher_run(launcher, &watched, result, error) ? trace_of_log(log, root, spec) : NULL;
    close(file);

    return trace;
}

bool trace_is_possible(Launcher *launcher) {
    LaunchSpec spec = {.argv = (const char *const[]){"/bin/sh", "-c", ":", NULL}};
    LaunchResult result;
    g_autoptr(Trace) trace = trace_run(launcher, &spec, &(TraceRequest){0}, &result, NULL);
    return trace != NULL && trace->whole;
}

GHashTable *trace_uses(const Trace *trace) {
    GHashTable *uses = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < trace->invocations->len; i++) {
        const GArray *accesses = ((const Invocation *)trace->invocations->pdata[i])->accesses;
        for (guint j = 0; j < accesses->len; j++) {
            const Access *access = &g_array_index(accesses, Access, j);
            unsigned use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, access->path));
            use |= 1U << access->kind | (j == 0 ? TRACE_STARTED : 0);
            const Access *first = g_hash_table_lookup(firsts, access->path);
            if (access->kind != ACCESS_LOOK && (first == NULL || access->order < first->order)) {
                g_hash_table_insert(firsts, (char *)access->path, (Access *)access);
                use = access->kind == ACCESS_WRITE ? use | TRACE_WRITTEN_FIRST
                                                   : use & ~TRACE_WRITTEN_FIRST;
            }
            g_hash_table_insert(uses, (char *)access->path, GUINT_TO_POINTER(use));
        }
    }
    return uses;
}

bool trace_use_is_input(unsigned use) {
    return (use & (1 << ACCESS_READ | 1 << ACCESS_WRITE | 1 << ACCESS_APPEND)) == 1 << ACCESS_READ;
}
