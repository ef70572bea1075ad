#include "variants/builds/incremental.h"

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"

#include <string.h>

GHashTable *incremental_changed_sources(const SavedBuild *earlier, const BuildTree *tree) {
    GHashTable *changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, earlier->stamp);
    for (gpointer key, id; g_hash_table_iter_next(&each, &key, &id);) {
        const char *path =
            g_str_has_prefix(key, STAMP_SOURCE) ? (char *)key + strlen(STAMP_SOURCE) : NULL;
        if (path != NULL && !g_str_equal(id, build_tree_source_id(tree, path))) {
            g_hash_table_add(changed, g_strdup(path));
        }
    }
    return changed;
}

// `again` is the same command in the new build, or NULL.
static bool is_stale(const BuildStep *step, const BuildStep *again, GHashTable *changed) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, step->reads);
    bool stale = false;
    for (gpointer path; !stale && g_hash_table_iter_next(&each, &path, NULL);) {
        stale = g_hash_table_contains(changed, path) &&
                (step->steers || again == NULL || !g_hash_table_contains(again->reads, path));
    }
    return stale;
}

bool incremental_is_hopeless(const SavedBuild *earlier, GHashTable *changed) {
    bool hopeless = false;
    for (guint i = 0; !hopeless && i < earlier->record->steps->len; i++) {
        const BuildStep *step = earlier->record->steps->pdata[i];
        hopeless = is_stale(step, step, changed);
    }
    return hopeless;
}

static bool was_output(const SavedBuild *earlier, const char *path) {
    g_autofree char *key = g_strconcat(STAMP_OUTPUT, path, NULL);
    return g_hash_table_contains(earlier->stamp, key);
}

static void add_changed_outputs(const SavedBuild *earlier, const BuildTree *tree,
                                GHashTable *changed) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, earlier->stamp);
    for (gpointer key; g_hash_table_iter_next(&each, &key, NULL);) {
        const char *path =
            g_str_has_prefix(key, STAMP_OUTPUT) ? (char *)key + strlen(STAMP_OUTPUT) : NULL;
        if (path == NULL || file_kind_is_bookkeeping(path)) {
            continue;
        }
        g_autofree char *old = saved_build_path(earlier, "outputs", path);
        g_autofree char *now = g_build_filename(tree->path, path, NULL);
        struct stat before;
        struct stat after;
        if (lstat(old, &before) != 0 || lstat(now, &after) != 0 ||
            !(S_ISDIR(before.st_mode) || before.st_ino == after.st_ino ||
              file_tree_same(old, now))) {
            g_hash_table_add(changed, g_strdup(path));
        }
    }
}

// An output that a step read, or added to, before anything had made it anew: from nothing, that
// step would have met no such file. An archiver does so, but only to replace the members.
static bool leans_on_old_outputs(const SavedBuild *earlier, const Trace *trace, GHashTable *steps,
                                 GHashTable *changed) {
    g_autoptr(GHashTable) made_at = g_hash_table_new(g_str_hash, g_str_equal);
    for (int is_reading = 0; is_reading <= 1; is_reading++) {
        for (guint i = 0; i < trace->invocations->len; i++) {
            const Invocation *invocation = trace->invocations->pdata[i];
            const BuildStep *step = g_hash_table_lookup(steps, invocation);
            for (guint j = 0; j < invocation->accesses->len; j++) {
                const Access *access = &g_array_index(invocation->accesses, Access, j);
                if (!g_hash_table_contains(changed, access->path)) {
                    continue;
                }
                guint made = GPOINTER_TO_UINT(g_hash_table_lookup(made_at, access->path));
                bool is_early = made == 0 || access->order + 1 < made;
                if (!is_reading && access->kind == ACCESS_WRITE && is_early) {
                    g_hash_table_insert(made_at, (char *)access->path,
                                        GUINT_TO_POINTER(access->order + 1));
                }
                bool leans = access->kind == ACCESS_APPEND ||
                             (access->kind == ACCESS_READ && made != 0 &&
                              !g_hash_table_contains(step->writes, access->path));
                if (is_reading && leans && is_early && was_output(earlier, access->path)) {
                    return true;
                }
            }
        }
    }
    return false;
}

static GHashTable *steps_by_key(const BuildRecord *record) {
    GHashTable *by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < record->steps->len; i++) {
        g_hash_table_insert(by_key, build_step_key(record->steps->pdata[i]),
                            record->steps->pdata[i]);
    }
    return by_key;
}

// As after `cc p.c -o p; echo done`, where the build goes on although a step failed.
static bool leaves_old_outputs(const SavedBuild *earlier, const Trace *trace, GHashTable *steps,
                               GHashTable *changed) {
    g_autoptr(GHashTable) before = steps_by_key(earlier->record);
    for (guint i = 0; i < trace->invocations->len; i++) {
        const Invocation *invocation = trace->invocations->pdata[i];
        g_autofree char *key =
            invocation->failed ? build_step_key(g_hash_table_lookup(steps, invocation)) : NULL;
        const BuildStep *step = key != NULL ? g_hash_table_lookup(before, key) : NULL;
        g_autoptr(GList) paths = step != NULL ? g_hash_table_get_keys(step->writes) : NULL;
        for (const GList *path = paths; path != NULL; path = path->next) {
            if (was_output(earlier, path->data) && !g_hash_table_contains(changed, path->data)) {
                return true;
            }
        }
    }
    return false;
}

bool incremental_is_sound(const SavedBuild *earlier, const BuildRecord *record,
                          const BuildTree *tree, const Trace *trace, GHashTable *steps,
                          GHashTable *changed) {
    add_changed_outputs(earlier, tree, changed);
    g_autoptr(GHashTable) again = steps_by_key(record);
    bool sound = !leans_on_old_outputs(earlier, trace, steps, changed) &&
                 !leaves_old_outputs(earlier, trace, steps, changed);
    for (guint i = 0; sound && i < earlier->record->steps->len; i++) {
        const BuildStep *step = earlier->record->steps->pdata[i];
        g_autofree char *key = build_step_key(step);
        sound = !is_stale(step, g_hash_table_lookup(again, key), changed);
    }
    return sound;
}

static void add_copy(gpointer path, G_GNUC_UNUSED gpointer value, gpointer set) {
    g_hash_table_add(set, g_strdup(path));
}

static void inherit_steps(BuildRecord *record, BuildRecord *earlier) {
    g_autoptr(GHashTable) again = steps_by_key(record);
    for (guint i = earlier->steps->len; i-- > 0;) {
        const BuildStep *step = earlier->steps->pdata[i];
        g_autofree char *key = build_step_key(step);
        BuildStep *successor = g_hash_table_lookup(again, key);
        if (successor == NULL) {
            g_ptr_array_insert(record->steps, 0, g_ptr_array_steal_index(earlier->steps, i));
        } else if (!successor->compiles) {
            // With less to do, it may have read less.
            g_hash_table_foreach(step->reads, add_copy, successor->reads);
            g_hash_table_foreach(step->writes, add_copy, successor->writes);
        }
    }
}

static void inherit_links(SavedBuild *saved, SavedBuild *earlier) {
    g_autoptr(GHashTable) relinked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < saved->record->links->len; i++) {
        g_hash_table_add(relinked, link_call_output(saved->record->links->pdata[i]));
    }
    for (guint i = earlier->record->links->len; i-- > 0;) {
        LinkCall *link = earlier->record->links->pdata[i];
        g_autofree char *output = link_call_output(link);
        if (g_hash_table_contains(relinked, output)) {
            continue;
        }
        g_autoptr(GList) names = g_hash_table_get_values(link->kept);
        for (GList *name = names; name != NULL; name = name->next) {
            g_autofree char *from = saved_build_path(earlier, "kept", name->data);
            g_autofree char *to = saved_build_path(saved, "kept", name->data);
            if (!g_file_test(to, G_FILE_TEST_EXISTS)) {
                file_tree_link(from, to, NULL);
            }
        }
        g_ptr_array_insert(saved->record->links, 0,
                           g_ptr_array_steal_index(earlier->record->links, i));
    }
}

void incremental_inherit(SavedBuild *saved, SavedBuild *earlier) {
    inherit_steps(saved->record, earlier->record);
    inherit_links(saved, earlier);
    GHashTableIter each;
    g_hash_table_iter_init(&each, earlier->stamp);
    for (gpointer key, value; g_hash_table_iter_next(&each, &key, &value);) {
        if (outside_files_own_key(key) && !g_hash_table_contains(saved->stamp, key)) {
            g_hash_table_insert(saved->stamp, g_strdup(key), g_strdup(value));
        }
    }
}
