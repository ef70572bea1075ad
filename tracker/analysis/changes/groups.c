#include "tracker/analysis/changes/groups.h"

#include "tracker/analysis/changes/causes.h"
#include "tracker/analysis/changes/series_changes.h"

#include <math.h>

// Drifts go together if they have this share of their commits in common.
static const double DRIFT_OVERLAP = 0.5;

static int64_t first_place(const SeriesChange *change) {
    return changes_place(change->owner, change->first);
}

static int64_t last_place(const SeriesChange *change) {
    return changes_place(change->owner, change->last);
}

static const SeriesChange *leader_of(const ChangeGroup *group) {
    return group->changes->pdata[0];
}

static int compare_places(const void *left_entry, const void *right_entry) {
    const SeriesChange *left = *(const SeriesChange *const *)left_entry;
    const SeriesChange *right = *(const SeriesChange *const *)right_entry;
    int order = (first_place(left) > first_place(right)) - (first_place(left) < first_place(right));
    return order != 0 ? order : (int)left->kind - (int)right->kind;
}

static int compare_sizes(const void *left_entry, const void *right_entry) {
    double left = fabs((*(const SeriesChange *const *)left_entry)->change.change);
    double right = fabs((*(const SeriesChange *const *)right_entry)->change.change);
    return (left < right) - (left > right);
}

static bool go_together(const SeriesChange *earlier, const SeriesChange *later) {
    double start = (double)first_place(earlier);
    double shared =
        (double)MIN(last_place(earlier), last_place(later)) - (double)first_place(later);
    double whole = (double)MAX(last_place(earlier), last_place(later)) - start;
    return earlier->kind == later->kind && shared >= DRIFT_OVERLAP * whole;
}

// `open` holds the groups that a later change may still join.
static void join_group(GPtrArray *groups, GPtrArray *open, SeriesChange *change) {
    for (guint i = open->len; i-- > 0;) {
        ChangeGroup *group = open->pdata[i];
        if (go_together(leader_of(group), change)) {
            g_ptr_array_add(group->changes, change);
            return;
        }
        if (last_place(leader_of(group)) < first_place(change)) {
            g_ptr_array_remove_index_fast(open, i);
        }
    }
    const HistorySeries *series = change->owner->series;
    ChangeGroup *group = g_new(ChangeGroup, 1);
    *group = (ChangeGroup){.kind = change->kind,
                           .machine = series ? series->machine : NULL,
                           .changes = g_ptr_array_new()};
    g_ptr_array_add(group->changes, change);
    g_ptr_array_add(groups, group);
    g_ptr_array_add(open, group);
}

void change_groups_add(GPtrArray *groups, SeriesChanges *const *series, guint count) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        for (guint j = 0; j < series[i]->changes->len; j++) {
            g_ptr_array_add(all, series_changes_at(series[i], j));
        }
    }
    g_ptr_array_sort(all, compare_places);
    guint first_group = groups->len;
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        join_group(groups, open, all->pdata[i]);
    }
    for (guint i = first_group; i < groups->len; i++) {
        ChangeGroup *group = groups->pdata[i];
        g_ptr_array_sort(group->changes, compare_sizes);
        group->at = changes_commit(leader_of(group)->owner, leader_of(group)->first);
        causes_weigh_machine(group, series, count);
    }
}

void change_group_free(ChangeGroup *group) {
    g_ptr_array_unref(group->changes);
    g_free(group);
}
