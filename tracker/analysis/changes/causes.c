#include "tracker/analysis/changes/causes.h"

#include "tracker/stats/describe.h"

#include <math.h>
#include <string.h>

// A machine moved if so many benchmarks did, this share of the series that could have shown it,
// and half of all. A series can show a move of this many times its noise.
enum {
    FEWEST_BENCHMARKS = 3
};
static const double MOVED_SHARE = 0.8;
static const double VISIBLE_NOISES = 2;
// A series has moved on its own if it moved this many times as far as the typical one, and this
// many times further from it than the others lie.
static const double OWN_RATIO = 2;
static const double OWN_DEVIATIONS = 4;
// Pairs bear a step out if they show this share of it.
static const double PAIRED_SHARE = 0.5;

static const SeriesChange *leader_of(const ChangeGroup *group) {
    return group->changes->pdata[0];
}

static bool is_size(const SeriesChanges *owner) {
    return owner->series && strcmp(history_point(owner->series, 0)->results->unit, "B") == 0;
}

// CPU time only repeats `elapsed`, and a slow machine leaves sizes as they are.
static bool feels_the_machine(const SeriesChanges *owner) {
    return !owner->series || (!owner->series->incidental && !is_size(owner));
}

static bool is_measured_across(const SeriesChanges *owner, int64_t place) {
    return changes_place(owner, 0) < place &&
           changes_place(owner, changes_length(owner) - 1) >= place;
}

// Whether enough of the series that could have shown it moved the same way.
static bool moved_as_one(const ChangeGroup *group, bool worse, SeriesChanges *const *series,
                         guint count) {
    g_autoptr(GHashTable) moved = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) benchmarks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree double *sizes = g_new(double, group->changes->len);
    for (guint i = 0; i < group->changes->len; i++) {
        const SeriesChange *change = group->changes->pdata[i];
        const SeriesChanges *owner = change->owner;
        if (change->worse == worse && feels_the_machine(owner)) {
            sizes[g_hash_table_size(moved)] = fabs(change->change.change);
            g_hash_table_add(moved, (void *)owner);
            g_hash_table_add(benchmarks,
                             owner->series ? owner->series->series.benchmark : owner->name);
        }
    }
    if (g_hash_table_size(benchmarks) < FEWEST_BENCHMARKS) {
        return false;
    }
    double moved_count = g_hash_table_size(moved);
    double typical = stats_median(sizes, g_hash_table_size(moved));
    const SeriesChange *leader = leader_of(group);
    guint present = 0;
    guint witnesses = 0;
    for (guint i = 0; i < count && present <= 2 * moved_count; i++) {
        if (feels_the_machine(series[i]) &&
            is_measured_across(series[i], changes_place(leader->owner, leader->first))) {
            present++;
            witnesses += g_hash_table_contains(moved, series[i]) ||
                         !(VISIBLE_NOISES * series[i]->noise > typical);
        }
    }
    return moved_count >= MOVED_SHARE * witnesses && present <= 2 * moved_count;
}

// The cause that most of the group's changes have.
static void elect_cause(ChangeGroup *group) {
    guint votes[CAUSE_COMPILER + 1] = {0};
    for (guint i = 0; i < group->changes->len; i++) {
        ChangeCause cause = ((const SeriesChange *)group->changes->pdata[i])->cause;
        group->cause = ++votes[cause] >= votes[group->cause] ? cause : group->cause;
    }
}

static double distance_of(const SeriesChange *change) {
    return fabs(log1p(change->change.change));
}

// How far the machine alone may have moved a series.
static double machine_reach(const ChangeGroup *group, bool worse) {
    g_autofree double *distances = g_new(double, group->changes->len);
    size_t count = 0;
    for (guint i = 0; i < group->changes->len; i++) {
        const SeriesChange *change = group->changes->pdata[i];
        distances[count] = distance_of(change);
        count += change->worse == worse && feels_the_machine(change->owner) &&
                 isfinite(distances[count]);
    }
    double typical = stats_median(distances, count);
    return fmax(OWN_RATIO * typical,
                typical + OWN_DEVIATIONS * stats_robust_deviation(distances, count));
}

// The change in the latest pairs of the commits on its two sides; NAN if there are none.
static double paired_change(const SeriesChange *change) {
    const HistorySeries *series = change->owner->series;
    const HistoryPoint *after = history_point(series, MAX(change->latest, change->last));
    const HistoryPoint *before = history_point(series, change->earliest);
    for (guint i = after->result_count; i-- > 0;) {
        for (guint j = 0; j < before->result_count; j++) {
            if (strcmp(after->results[i].run->partner, before->results[j].run->id) == 0) {
                return relative_change(before->results[j].value, after->results[i].value);
            }
        }
    }
    return NAN;
}

// `compare` and `ci` time both sides in the same minutes, so what they saw is not the machine.
static bool is_borne_out_by_pairs(const ChangeGroup *group) {
    guint paired = 0;
    guint agreeing = 0;
    for (guint i = 0; i < group->changes->len; i++) {
        const SeriesChange *change = group->changes->pdata[i];
        if (change->owner->series && feels_the_machine(change->owner)) {
            double share = paired_change(change) / change->change.change;
            paired += !isnan(share);
            agreeing += share >= PAIRED_SHARE;
        }
    }
    return 2 * agreeing > paired;
}

void causes_weigh_machine(ChangeGroup *group, SeriesChanges *const *series, guint count) {
    guint worse_count = 0;
    for (guint i = 0; i < group->changes->len; i++) {
        worse_count += ((const SeriesChange *)group->changes->pdata[i])->worse;
    }
    bool worse = 2 * worse_count >= group->changes->len;
    if (moved_as_one(group, worse, series, count) && !is_borne_out_by_pairs(group)) {
        double reach = machine_reach(group, worse);
        for (guint i = 0; i < group->changes->len; i++) {
            SeriesChange *change = group->changes->pdata[i];
            bool own = is_size(change->owner) ||
                       (feels_the_machine(change->owner) && distance_of(change) > reach);
            if (change->worse == worse && !own) {
                change->cause = MAX(change->cause, CAUSE_MACHINE);
            }
        }
    }
    elect_cause(group);
}

static bool share_commits(const ChangeGroup *group, const ChangeGroup *other) {
    const SeriesChange *ours = leader_of(group);
    const SeriesChange *theirs = leader_of(other);
    return changes_place(ours->owner, ours->before) < changes_place(theirs->owner, theirs->last) &&
           changes_place(theirs->owner, theirs->before) < changes_place(ours->owner, ours->last);
}

static void acquit_machine(SeriesChange *change) {
    change->cause = change->cause == CAUSE_MACHINE ? CAUSE_CODE : change->cause;
}

// Of the series that moved the same way in `other`, and of all if those are half of them.
static void acquit_where_echoed(ChangeGroup *group, const ChangeGroup *other) {
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < other->changes->len; i++) {
        SeriesChange *change = other->changes->pdata[i];
        g_hash_table_insert(by_name, change->owner->name, change);
    }
    guint echoes = 0;
    for (guint i = 0; i < group->changes->len; i++) {
        SeriesChange *change = group->changes->pdata[i];
        const SeriesChange *echo = g_hash_table_lookup(by_name, change->owner->name);
        if (echo && echo->worse == change->worse) {
            acquit_machine(change);
            echoes++;
        }
    }
    for (guint i = 0; 2 * echoes >= group->changes->len && i < group->changes->len; i++) {
        acquit_machine(group->changes->pdata[i]);
    }
    elect_cause(group);
}

void causes_cross_check(GPtrArray *groups) {
    for (guint i = 0; i < groups->len; i++) {
        ChangeGroup *group = groups->pdata[i];
        for (guint j = 0; group->cause == CAUSE_MACHINE && j < groups->len; j++) {
            const ChangeGroup *other = groups->pdata[j];
            if (other->machine != group->machine && share_commits(group, other)) {
                acquit_where_echoed(group, other);
            }
        }
    }
}
