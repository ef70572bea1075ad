#include "tracker/history/timeline.h"

#include "tracker/history/ancestry.h"

#include <string.h>

// Anchors count back along the line from 0 at its tip. These are for what is not tied to it.
#define BEFORE_THE_LINE INT64_MIN
#define AFTER_THE_LINE 1

typedef struct Node Node;

// A commit that was met on a walk, measured or not.
struct Node {
    Commit *commit;
    guint arrival; // from 1; 0 if the store lacks it
    bool in_git;
    bool placed;
    int64_t anchor;
    const Node *root; // the oldest commit of its branch; NULL on the line
    guint depth;      // the distance from `root`
};

typedef struct {
    Store *store;
    Repo *repo;
    GHashTable *stored; // id to arrival
    GHashTable *nodes;  // id to Node
    const Node *tip;
    GError *failure; // once it is set, no further commit is found
} Walk;

static void node_free(void *data) {
    Node *node = data;
    commit_free(node->commit);
    g_free(node);
}

// NULL if neither git nor the store knows the commit.
static Node *find_node(Walk *walk, const char *id) {
    Node *node = id ? g_hash_table_lookup(walk->nodes, id) : NULL;
    if (node || !id || walk->failure) {
        return node;
    }
    g_auto(Ancestry) found = {0};
    if (!ancestry_start(&found, walk->store, walk->repo, id, &walk->failure) || !found.commit ||
        !g_str_equal(found.commit->id, id)) {
        return NULL;
    }
    node = g_new(Node, 1);
    *node = (Node){.commit = g_steal_pointer(&found.commit),
                   .arrival = GPOINTER_TO_UINT(g_hash_table_lookup(walk->stored, id)),
                   .in_git = found.in_git != NULL};
    g_hash_table_insert(walk->nodes, node->commit->id, node);
    return node;
}

static void place_line(Walk *walk, const char *tip) {
    guint missing = g_hash_table_size(walk->stored);
    Node *node = find_node(walk, tip);
    walk->tip = node;
    for (int64_t anchor = 0; node && !node->placed && missing > 0; anchor--) {
        node->placed = true;
        node->anchor = anchor;
        missing -= node->arrival != 0;
        node = find_node(walk, node->commit->parents[0]);
    }
}

// Places a commit and those of its ancestors that have no place yet.
static void place_branch(Walk *walk, Node *node) {
    g_autoptr(GPtrArray) branch = g_ptr_array_new();
    for (; node && !node->placed; node = find_node(walk, node->commit->parents[0])) {
        node->placed = true;
        g_ptr_array_add(branch, node);
    }
    // Stored parents come from files, and so may run in a circle.
    const Node *parent = node && !g_ptr_array_find(branch, node, NULL) ? node : NULL;
    for (guint i = branch->len; i-- > 0; parent = node) {
        node = branch->pdata[i];
        bool later = walk->tip && node->commit->date_s > walk->tip->commit->date_s;
        int64_t untied = later ? AFTER_THE_LINE : BEFORE_THE_LINE;
        node->anchor = parent ? parent->anchor : untied;
        node->root = parent && parent->root ? parent->root : node;
        node->depth = parent && parent->root ? parent->depth + 1 : 0;
    }
}

static int compare_integers(int64_t left, int64_t right) {
    return (left > right) - (left < right);
}

static int compare_by_time(const Node *left, const Node *right) {
    int order = compare_integers(left->commit->date_s, right->commit->date_s);
    order = order != 0 ? order : compare_integers(left->arrival, right->arrival);
    return order != 0 ? order : strcmp(left->commit->id, right->commit->id);
}

static int compare_nodes(const void *left_entry, const void *right_entry) {
    const Node *left = *(const Node *const *)left_entry;
    const Node *right = *(const Node *const *)right_entry;
    if (left->anchor != right->anchor) {
        return compare_integers(left->anchor, right->anchor);
    }
    if (!left->root || !right->root) {
        return compare_integers(left->root != NULL, right->root != NULL);
    }
    if (left->root != right->root) {
        return compare_by_time(left->root, right->root);
    }
    int order = compare_integers(left->depth, right->depth);
    return order != 0 ? order : compare_by_time(left, right);
}

// Removes the commits off the line that a branch or tag holds. The others were rewritten away,
// and this is the only place where their history still shows.
static bool drop_other_branches(const Walk *walk, GPtrArray *nodes, GError **error) {
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();

    g_ptr_array_add(arguments, "--ignore-missing");
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        if (node->root && node->in_git) {
            g_ptr_array_add(arguments, node->commit->id);
        }
    }
    if (arguments->len == 1) {
        return true;
    }
    const char *held[] = {"--not",  "--branches",          "--remotes",
                          "--tags", walk->tip->commit->id, NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(held); i++) {
        g_ptr_array_add(arguments, (char *)held[i]);
    }
    g_auto(GStrv) ids = repo_list_commits(walk->repo, (const char *const *)arguments->pdata, error);
    if (!ids) {
        return false;
    }
    g_autoptr(GHashTable) abandoned = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **id = ids; *id; id++) {
        g_hash_table_add(abandoned, *id);
    }
    for (guint i = nodes->len; i-- > 0;) {
        const Node *node = nodes->pdata[i];
        if (node->root && node->in_git && !g_hash_table_contains(abandoned, node->commit->id)) {
            g_ptr_array_remove_index_fast(nodes, i);
        }
    }
    return true;
}

static void timeline_commit_free(void *data) {
    commit_free(((TimelineCommit *)data)->commit);
    g_free(data);
}

Timeline *timeline_new(void) {
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){.commits = g_ptr_array_new_with_free_func(timeline_commit_free),
                           .positions = g_hash_table_new(g_str_hash, g_str_equal)};
    return timeline;
}

const TimelineCommit *timeline_add_older(Timeline *timeline, const Commit *commit, bool in_git,
                                         guint age) {
    TimelineCommit entry = {
        .commit = commit_copy(commit), .on_line = true, .in_git = in_git, .age = age};
    g_ptr_array_insert(timeline->commits, 0, g_memdup2(&entry, sizeof entry));
    return timeline->commits->pdata[0];
}

void timeline_number(Timeline *timeline) {
    for (guint i = 0; i < timeline->commits->len; i++) {
        TimelineCommit *entry = timeline->commits->pdata[i];
        entry->position = i;
        g_hash_table_insert(timeline->positions, entry->commit->id, GUINT_TO_POINTER(i + 1));
    }
}

static Timeline *timeline_of_nodes(const GPtrArray *nodes, guint stored_count) {
    Timeline *timeline = timeline_new();
    timeline->left_out = stored_count - nodes->len;
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = nodes->pdata[i];
        bool tied = node->anchor != BEFORE_THE_LINE && node->anchor != AFTER_THE_LINE;
        TimelineCommit entry = {.commit = commit_copy(node->commit),
                                .aside = tied && node->root,
                                .on_line = !node->root,
                                .in_git = node->in_git,
                                .age = node->root ? 0 : (guint)-node->anchor};
        g_ptr_array_add(timeline->commits, g_memdup2(&entry, sizeof entry));
    }
    timeline_number(timeline);
    return timeline;
}

Timeline *timeline_load(Store *store, Repo *repo, const char *tip, bool all_branches,
                        GError **error) {
    g_autoptr(GPtrArray) commits = store_commits(store, error);
    if (!commits) {
        return NULL;
    }
    g_autoptr(GHashTable) stored = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) met = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, node_free);
    for (guint i = 0; i < commits->len; i++) {
        g_hash_table_insert(stored, ((Commit *)commits->pdata[i])->id, GUINT_TO_POINTER(i + 1));
    }
    Walk walk = {.store = store, .repo = repo, .stored = stored, .nodes = met};
    place_line(&walk, tip);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    for (guint i = 0; i < commits->len; i++) {
        Node *node = find_node(&walk, ((Commit *)commits->pdata[i])->id);
        place_branch(&walk, node);
        if (node) {
            g_ptr_array_add(nodes, node);
        }
    }
    if (walk.failure) {
        g_propagate_error(error, walk.failure);
        return NULL;
    }
    if (!all_branches && walk.tip && !drop_other_branches(&walk, nodes, error)) {
        return NULL;
    }
    g_ptr_array_sort(nodes, compare_nodes);
    return timeline_of_nodes(nodes, commits->len);
}

void timeline_free(Timeline *timeline) {
    g_ptr_array_unref(timeline->commits);
    g_hash_table_unref(timeline->positions);
    g_free(timeline);
}

bool timeline_position(const Timeline *timeline, const char *commit_id, guint *position) {
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(timeline->positions, commit_id));
    *position = found - 1;
    return found != 0;
}

const TimelineCommit *timeline_at(const Timeline *timeline, guint position) {
    return timeline->commits->pdata[position];
}

guint timeline_commits_between(const TimelineCommit *older, const TimelineCommit *newer) {
    bool apart = older->on_line && newer->on_line && older->age > newer->age;
    return apart ? older->age - newer->age - 1 : 0;
}
