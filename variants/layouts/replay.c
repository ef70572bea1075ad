#include "variants/layouts/replay.h"

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"

char *replay_path(Replay *replay, const char *suffix) {
    return g_strdup_printf("%s/scratch-%u%s", replay->folder, replay->file_count++, suffix);
}

char *replay_write(Replay *replay, GBytes *content, const char *suffix) {
    char *path = replay_path(replay, suffix);
    size_t size = 0;
    const char *data = g_bytes_get_data(content, &size);
    if (replay->stop == NULL && !g_file_set_contents_full(path, data ? data : "", (gssize)size,
                                                          G_FILE_SET_CONTENTS_NONE, 0666, NULL)) {
        file_tree_fail("write", path, &replay->stop);
    }
    return path;
}

GBytes *replay_read(const char *path) {
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

GPtrArray *replay_words(const Replay *replay, const char *program, GStrv argv) {
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = build_record_expand(program, replay->build->path);
    for (GStrv word = argv; *word != NULL; word++) {
        if (g_str_equal(*word, "-o") && word[1] != NULL) {
            word++;
        } else {
            // The words of a script begin with its interpreter.
            g_ptr_array_add(words, word == argv && !file_kind_is_script(path)
                                       ? g_strdup(path)
                                       : build_record_expand(*word, replay->build->path));
        }
    }
    return words;
}

static LaunchSpec spec_of(const Replay *replay, const char *directory, GPtrArray *words) {
    g_ptr_array_add(words, NULL);
    return (LaunchSpec){.argv = (const char *const *)words->pdata,
                        .envp = (const char *const *)replay->build->shell->variables,
                        .directory = g_file_test(directory, G_FILE_TEST_IS_DIR)
                                         ? directory
                                         : replay->build->directory,
                        .limits = &replay->build->shell->limits};
}

bool replay_run(Replay *replay, const char *directory, GPtrArray *words, LaunchResult *result) {
    g_autofree char *start = build_record_expand(directory, replay->build->path);
    LaunchSpec spec = spec_of(replay, start, words);
    return replay->stop == NULL &&
           launcher_run(replay->builder->launcher, &spec, result, &replay->stop) &&
           launch_succeeded(result);
}

Trace *replay_watched(Replay *replay, const BuildStep *step, GPtrArray *words,
                      LaunchResult *result) {
    g_autofree char *start = build_record_expand(step->directory, replay->build->path);
    LaunchSpec spec = spec_of(replay, start, words);
    TraceRequest request = {.root = replay->build->path, .unshares = true, .keep = replay->folder};
    g_autoptr(Trace) trace =
        replay->stop ? NULL
                     : trace_run(replay->builder->launcher, &spec, &request, result, &replay->stop);
    return trace != NULL && launch_succeeded(result) ? g_steal_pointer(&trace) : NULL;
}

char *replay_with_sections(Replay *replay, const BuildStep *step, BuildRecord **record) {
    g_autoptr(GPtrArray) words = replay_words(replay, step->program, step->argv);
    g_autofree char *output = replay_path(replay, ".o");
    g_ptr_array_add(words, g_strdup("-ffunction-sections"));
    g_ptr_array_add(words, g_strdup("-o"));
    g_ptr_array_add(words, g_strdup(output));
    g_autoptr(Trace) trace = replay_watched(replay, step, words, &(LaunchResult){0});
    if (trace == NULL) {
        return NULL;
    }
    if (record != NULL) {
        *record = build_record_of_trace(trace, replay->build->path, NULL);
    }
    return g_steal_pointer(&output);
}
