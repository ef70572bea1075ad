#include "tracker/measure/explain/attribution.h"

#include "base/files/file_tree.h"
#include "tracker/measure/explain/time_table.h"
#include "tracker/measure/explain/waiting.h"
#include "tracker/stats/distributions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Shares of a run's time. What comes from the plain runs must differ by this much;
#define SMALLEST_UNSAMPLED 0.02
// and with every margin below this, nothing more is to be seen.
#define FINE_SHARE 0.01
// The top of the list is clear once its margin is this share of its difference.
#define CLEAR_MARGIN 0.25
// A caller is named if this share of the difference comes through it.
#define CALLER_SHARE 0.6
#define MOST_CALLERS_SOUGHT 50
// The usual interval of the kernel's clock.
#define TICK_S 0.004

static TimeTable *tabulate(const ProfiledCase *profiled_case) {
    TimeTable *table = time_table_new(profiled_case);
    for (int side = 0; side < SIDE_COUNT; side++) {
        for (guint pair = 0; pair < profiled_case->profiles[side]->len; pair++) {
            const Profile *profile = profiled_case->profiles[side]->pdata[pair];
            GHashTableIter each;
            g_hash_table_iter_init(&each, profile->stacks);
            for (gpointer stack, weight; g_hash_table_iter_next(&each, &stack, &weight);) {
                time_table_add(table, stack_leaf(stack), side, pair, *(double *)weight);
            }
        }
    }
    return table;
}

// These come from the runs without a profiler, which are noisier, so they stand only if they tell.
static void add_unsampled(const ProfiledCase *profiled_case, const char *function,
                          TrimmedShift shift) {
    double run_s = profiled_case_shift(profiled_case, run_elapsed_s).base;
    FunctionChange change = {.function = (char *)function,
                             .time = time_change_of(shift, SMALLEST_UNSAMPLED * run_s)};
    if (change.time.beyond_noise) {
        g_ptr_array_add(profiled_case->explained->functions, function_change_copy(&change));
    }
}

// The kernel splits CPU time by counting ticks, so a few short runs can agree by chance. The margin
// is at least the Poisson error of those counts.
static TrimmedShift system_shift(const ProfiledCase *profiled_case) {
    TrimmedShift shift = profiled_case_shift(profiled_case, run_system_s);
    double variance = TICK_S * (shift.base + shift.head) / profiled_case->pairs->runs[HEAD]->len;
    shift.margin = fmax(shift.margin, student_critical(EXPLAIN_ALPHA, INFINITY) * sqrt(variance));
    return shift;
}

static bool sees_kernel(const ProfiledCase *profiled_case) {
    for (guint i = 0; i < profiled_case->profiles[HEAD]->len; i++) {
        if (((const Profile *)profiled_case->profiles[HEAD]->pdata[i])->sees_kernel ||
            ((const Profile *)profiled_case->profiles[BASE]->pdata[i])->sees_kernel) {
            return true;
        }
    }
    return false;
}

void attribution_update(const ProfiledCase *profiled_case) {
    GPtrArray *functions = profiled_case->explained->functions;
    g_autoptr(TimeTable) table = tabulate(profiled_case);
    g_autoptr(GList) names = time_table_keys(table);
    g_ptr_array_set_size(functions, 0);
    for (GList *name = names; name != NULL; name = name->next) {
        FunctionChange change = {.function = name->data,
                                 .time = time_table_change(table, name->data)};
        if (change.time.base_s + change.time.head_s > 0) {
            g_ptr_array_add(functions, function_change_copy(&change));
        }
    }
    add_unsampled(profiled_case, WAITING_FUNCTION, waiting_shift(profiled_case));
    if (!sees_kernel(profiled_case)) {
        add_unsampled(profiled_case, KERNEL_FUNCTION, system_shift(profiled_case));
    }
    g_ptr_array_sort(functions, function_changes_order);
}

bool attribution_is_clear(const CaseExplanation *explained) {
    FunctionChange *const *changes = (FunctionChange *const *)explained->functions->pdata;
    double total_s = 0;
    double widest_s = 0;
    double rival_s = 0; // how large a difference that is still within noise might be
    for (guint i = 0; i < explained->functions->len; i++) {
        total_s += changes[i]->time.base_s;
        widest_s = fmax(widest_s, changes[i]->time.margin_s);
        if (!changes[i]->time.beyond_noise) {
            rival_s =
                fmax(rival_s, fabs(function_change_s(changes[i])) + changes[i]->time.margin_s);
        }
    }
    if (explained->functions->len == 0 || widest_s < FINE_SHARE * total_s) {
        return true;
    }
    double top_s = fabs(function_change_s(changes[0]));
    return changes[0]->time.margin_s < CLEAR_MARGIN * top_s && rival_s < top_s;
}

const char *attribution_object(const ProfiledCase *profiled_case, int side, const char *function) {
    const char *object = NULL;
    for (guint i = 0; object == NULL && i < profiled_case->profiles[side]->len; i++) {
        const Profile *profile = profiled_case->profiles[side]->pdata[i];
        object = g_hash_table_lookup(profile->objects, function);
    }
    return object;
}

bool attribution_is_in_checkout(const ProfiledCase *profiled_case, const char *function) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        const char *object = attribution_object(profiled_case, side, function);
        g_autofree char *checkout = realpath(profiled_case->pairs->sides[side]->build->path, NULL);
        if (object != NULL && checkout != NULL && file_tree_relative(checkout, object) != NULL) {
            return true;
        }
    }
    return false;
}

// Shares each function's time among its stacks, as the samples of all runs fell.
static void spread_over_stacks(const ProfiledCase *profiled_case, int side) {
    const CaseExplanation *explained = profiled_case->explained;
    g_autoptr(GHashTable) sampled = weights_new();
    g_autoptr(GHashTable) estimated = weights_new();
    GHashTableIter each;
    for (guint i = 0; i < profiled_case->profiles[side]->len; i++) {
        g_hash_table_iter_init(&each,
                               ((const Profile *)profiled_case->profiles[side]->pdata[i])->stacks);
        for (gpointer stack, weight; g_hash_table_iter_next(&each, &stack, &weight);) {
            weights_add(explained->stacks[side], stack, *(double *)weight);
            weights_add(sampled, stack_leaf(stack), *(double *)weight);
        }
    }
    for (guint i = 0; i < explained->functions->len; i++) {
        const FunctionChange *change = explained->functions->pdata[i];
        weights_add(estimated, change->function,
                    side == BASE ? change->time.base_s : change->time.head_s);
        if (weights_get(sampled, change->function) == 0) {
            weights_add(explained->stacks[side], change->function, 1);
            weights_add(sampled, change->function, 1);
        }
    }
    g_hash_table_iter_init(&each, explained->stacks[side]);
    for (gpointer stack, weight; g_hash_table_iter_next(&each, &stack, &weight);) {
        const char *leaf = stack_leaf(stack);
        *(double *)weight *= weights_get(estimated, leaf) / weights_get(sampled, leaf);
        if (*(double *)weight == 0) {
            g_hash_table_iter_remove(&each);
        }
    }
}

// The nearest caller in the checkout, which is where a slower `memcpy` can be mended.
static char *caller_in(const ProfiledCase *profiled_case, int side, const char *checkout,
                       const char *stack) {
    g_auto(GStrv) functions = stack_split(stack);
    const char *nearest = NULL;
    for (guint depth = g_strv_length(functions) - 1; depth > 0; depth--) {
        const char *function = functions[depth - 1];
        if (function_is_placeholder(function) || strcmp(function, stack_leaf(stack)) == 0) {
            continue;
        }
        const char *object = attribution_object(profiled_case, side, function);
        if (object != NULL && checkout != NULL && file_tree_relative(checkout, object) != NULL) {
            return g_strdup(function);
        }
        nearest = nearest ? nearest : function;
    }
    return g_strdup(nearest);
}

static char *find_caller(const ProfiledCase *profiled_case, const FunctionChange *change) {
    g_autoptr(GHashTable) shares = weights_new();
    GHashTableIter each;
    for (int side = 0; side < SIDE_COUNT; side++) {
        g_autofree char *checkout = realpath(profiled_case->pairs->sides[side]->build->path, NULL);
        g_hash_table_iter_init(&each, profiled_case->explained->stacks[side]);
        for (gpointer stack, weight; g_hash_table_iter_next(&each, &stack, &weight);) {
            g_autofree char *caller = strcmp(stack_leaf(stack), change->function) == 0
                                          ? caller_in(profiled_case, side, checkout, stack)
                                          : NULL;
            if (caller != NULL) {
                double share = *(double *)weight / function_change_s(change);
                weights_add(shares, caller, side == HEAD ? share : -share);
            }
        }
    }
    const char *caller = NULL;
    double largest = CALLER_SHARE;
    g_hash_table_iter_init(&each, shares);
    for (gpointer name, share; g_hash_table_iter_next(&each, &name, &share);) {
        caller = *(double *)share > largest ? name : caller;
        largest = fmax(largest, *(double *)share);
    }
    return g_strdup(caller);
}

void attribution_finish(const ProfiledCase *profiled_case) {
    spread_over_stacks(profiled_case, BASE);
    spread_over_stacks(profiled_case, HEAD);
    for (guint i = 0; i < profiled_case->explained->functions->len; i++) {
        FunctionChange *change = profiled_case->explained->functions->pdata[i];
        const char *object = attribution_object(profiled_case, HEAD, change->function);
        object = object ? object : attribution_object(profiled_case, BASE, change->function);
        change->object = object ? g_path_get_basename(object) : NULL;
        if (change->time.beyond_noise && i < MOST_CALLERS_SOUGHT) {
            change->caller = find_caller(profiled_case, change);
        }
    }
}
