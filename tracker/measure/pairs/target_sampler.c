#include "tracker/measure/pairs/target_sampler.h"

#include <math.h>

#include "tracker/measure/pairs/identical.h"
#include "tracker/measure/pairs/overlapped_pair.h"
#include "tracker/measure/target/cpus.h"
#include "tracker/measure/target/harness.h"
#include "tracker/measure/target/stored.h"

static bool works(const Target *target) {
    return target != NULL && target_ok(target);
}

bool target_sampler_both_ok(const TargetSampler *pairs) {
    return works(pairs->sides[BASE]) && works(pairs->sides[HEAD]);
}

static PairOutcome outcome_of(const TargetSampler *pairs) {
    return !works(pairs->sides[HEAD])  ? PAIR_HEAD_FAILED
           : works(pairs->sides[BASE]) ? PAIR_DONE
                                       : PAIR_HEAD_ALONE;
}

// The side that is known to end goes first, and its time sets the other's limit.
static int leader_of(const TargetSampler *pairs) {
    return pairs->sampler.base_must_lead || !pairs->limits_hangs ? BASE : HEAD;
}

static void limit_hangs(const TargetSampler *pairs) {
    const Target *leader = pairs->sides[leader_of(pairs)];
    Target *other = pairs->sides[!leader_of(pairs)];
    if (pairs->limits_hangs && target_sampler_both_ok(pairs) && leader->longest_s > 0) {
        other->limit_s = target_hang_limit_s(MAX(leader->longest_s, other->longest_s));
    }
}

bool target_sampler_warm_up(TargetSampler *pairs, GError **error) {

    for (int turn = 0; turn < SIDE_COUNT && works(pairs->sides[HEAD]); turn++) {
        Target *target = pairs->sides[(leader_of(pairs) + turn) % SIDE_COUNT];
        limit_hangs(pairs);
        if (works(target) && !target_warm_up(target, error)) {
            return false;
        }
    }
    pairs->warm_ups++;
    return true;
}

static void share_layouts(TargetSampler *pairs) {
    unsigned layouts = pairs->sides[HEAD]->layouts;
    layouts &= works(pairs->sides[BASE]) ? pairs->sides[BASE]->layouts : layouts;
    pairs->sampler.layouts = __builtin_popcount(layouts) > 1 ? layouts : 0;
}

static bool open_sides(Sampler *sampler, PairResult *result, GError **error) {
    TargetSampler *pairs = (TargetSampler *)sampler;
    Target *base = pairs->sides[BASE];
    Target *head = pairs->sides[HEAD];
    double started_s = session_now_s();
    bool ran =
        pairs->warm_ups > 0 || head->item->warmup == 0 || target_sampler_warm_up(pairs, error);
    sampler->is_identical = ran && !pairs->times_identical && target_sampler_both_ok(pairs) &&
                            identical_sides(base, head);
    while (ran && !sampler->is_identical && pairs->warm_ups < head->item->warmup) {
        ran = target_sampler_warm_up(pairs, error);
    }
    ran = ran && (!sampler->is_identical || identical_take_samples(base, head, error));
    result->spent_s = session_now_s() - started_s;
    result->outcome = outcome_of(pairs);
    if (!ran || sampler->is_identical || !works(head)) {
        return ran;
    }
    if (!target_find_layouts(head, error) ||
        (works(base) && head->layouts != 0 && !target_find_layouts(base, error))) {
        return false;
    }
    share_layouts(pairs);
    if (works(base)) {
        sampler->objection = overlapped_pair_objection(base, head);
        sampler->threads = MAX(base->item->threads, head->item->threads);
        // Many start threads for each phase, and those beyond the CPUs gain nothing.
        sampler->has_lost_threads =
            head->threads_seen < MIN(base->threads_seen, CPU_COUNT(target_allowed_cpus(head)) - 1);
    }
    sampler->available_bytes = (double)host_available_memory_bytes();
    return true;
}

// NULL if the whole program is to run.
static GPtrArray *wanted_metrics(const TargetSampler *pairs, const PairOrder *order) {
    const GPtrArray *measurements = pairs->sides[HEAD]->run->measurements;
    GPtrArray *metrics =
        order->wanted != NULL && pairs->narrows ? g_ptr_array_new_with_free_func(g_free) : NULL;
    for (guint i = 0; metrics != NULL && i < order->wanted_count; i++) {
        if (order->wanted[i]) {
            g_ptr_array_add(metrics,
                            g_strdup(((const Measurement *)measurements->pdata[i])->series.metric));
        }
    }
    return metrics;
}

static GHashTable *readings_by_metric(const Target *target) {
    GHashTable *readings = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; works(target) && target->readings != NULL && i < target->readings->len; i++) {
        Reading *reading = &g_array_index(target->readings, Reading, i);
        if (reading->status == STATUS_OK) {
            g_hash_table_insert(readings, reading->metric, reading);
        }
    }
    return readings;
}

static bool gave_all(const TargetSampler *pairs, const GPtrArray *metrics) {
    bool gave = true;
    for (int side = 0; gave && side < SIDE_COUNT; side++) {
        g_autoptr(GHashTable) readings = readings_by_metric(pairs->sides[side]);
        for (guint i = 0; i < metrics->len; i++) {
            gave &= g_hash_table_contains(readings, metrics->pdata[i]);
        }
    }
    return gave;
}

static void read_series(const TargetSampler *pairs, PairResult *result) {
    const GPtrArray *measurements = pairs->sides[HEAD]->run->measurements;
    g_array_set_size(result->series, measurements->len);
    for (int side = 0; side < SIDE_COUNT; side++) {
        const Target *target = pairs->sides[side];
        g_autoptr(GHashTable) readings = readings_by_metric(target);
        result->usages[side] = target ? usage_of(&target->last) : (Usage){0};
        for (guint i = 0; i < measurements->len; i++) {
            const Measurement *head = measurements->pdata[i];
            const Reading *reading = head->status == STATUS_OK
                                         ? g_hash_table_lookup(readings, head->series.metric)
                                         : NULL;
            SeriesPair *pair = &g_array_index(result->series, SeriesPair, i);
            pair->values[side] = reading ? reading->value : NAN;
            pair->cpu[side] = reading == NULL ? NAN
                              : i == ELAPSED_SERIES
                                  ? result->usages[side].cpu_s
                                  : harness_cpu_value(target->item, reading, readings);
        }
    }
}

// Only threads are spared this: in pairs, one starved CPU is noise like any other.
static bool threads_were_starved(const TargetSampler *pairs) {
    bool starved = false;
    for (int side = 0; target_sampler_both_ok(pairs) && side < SIDE_COUNT; side++) {
        starved |=
            target_wanted_cpus(pairs->sides[side]) > 1 && target_was_starved(pairs->sides[side]);
    }
    return starved;
}

// `*gave` is false if a side that works has no readings.
static bool run_in_turn(const TargetSampler *pairs, const PairOrder *order,
                        const RunSetting *setting, bool *gave, GError **error) {
    *gave = true;
    for (int turn = 0; *gave && turn < SIDE_COUNT && works(pairs->sides[HEAD]); turn++) {
        Target *target = pairs->sides[order->base_first ? turn : !turn];
        limit_hangs(pairs);
        if (works(target) && !target_run(target, setting, error)) {
            return false;
        }
        *gave = !works(target) || target->readings != NULL;
    }
    return true;
}

static void drop_samples(TargetSampler *pairs) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        g_array_set_size(pairs->runs[side], 0);
        if (works(pairs->sides[side])) {
            g_ptr_array_set_size(pairs->sides[side]->run->measurements, 0);
        }
    }
}

static bool keep_samples(TargetSampler *pairs, GError **error) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (works(pairs->sides[side]) && !target_keep(pairs->sides[side], error)) {
            return false;
        }
    }
    for (int side = 0; target_sampler_both_ok(pairs) && side < SIDE_COUNT; side++) {
        g_array_append_val(pairs->runs[side], pairs->sides[side]->last);
    }
    return true;
}

static bool run_solo(TargetSampler *pairs, const PairOrder *order, const RunSetting *setting,
                     PairResult *result, GError **error) {
    double started_s = session_now_s();
    bool gave = false;
    if (!run_in_turn(pairs, order, setting, &gave, error)) {
        return false;
    }
    pairs->solo_pair_s = result->is_whole ? session_now_s() - started_s : pairs->solo_pair_s;
    // One repeat outlasts a passing neighbour. More would only wait for one that stays.
    if (gave && threads_were_starved(pairs) &&
        pairs->sides[HEAD]->starved_kept * 2 <= (int)pairs->runs[HEAD]->len &&
        !run_in_turn(pairs, order, setting, &gave, error)) {
        return false;
    }
    result->is_starved = gave && threads_were_starved(pairs);
    if (!gave && result->is_whole) {
        share_layouts(pairs);
        drop_samples(pairs);
        result->outcome = PAIR_LAYOUT_LOST;
        return true;
    }
    bool is_sample = result->is_whole && works(pairs->sides[HEAD]) &&
                     (order->layout != LAYOUT_AS_BUILT || pairs->sampler.layouts == 0);
    pairs->sides[HEAD]->starved_kept += is_sample && result->is_starved;
    bool kept = !is_sample || keep_samples(pairs, error);
    result->outcome = outcome_of(pairs);
    return kept;
}

static bool run_once(TargetSampler *pairs, const PairOrder *order, const CpuClaim *claim,
                     PairResult *result, GError **error) {
    g_autoptr(GPtrArray) metrics = wanted_metrics(pairs, order);
    RunSetting setting = {target_random_padding(), order->layout, metrics,
                          order->method != OVERLAP_NONE};
    result->is_whole = metrics == NULL;
    if (order->method == OVERLAP_NONE) {
        if (!run_solo(pairs, order, &setting, result, error)) {
            return false;
        }
    } else {
        OverlappedPair pair = {pairs->sides, order, &setting, claim, pairs->solo_pair_s};
        if (!overlapped_pair_run(&pair, &result->trouble, error)) {
            return false;
        }
        result->outcome =
            result->trouble && target_sampler_both_ok(pairs) ? PAIR_TROUBLE : outcome_of(pairs);
    }
    pairs->narrows &= metrics == NULL || !target_sampler_both_ok(pairs) ||
                      (result->trouble == NULL && gave_all(pairs, metrics));
    return true;
}

static bool run_pair(Sampler *sampler, const PairOrder *order, PairResult *result, GError **error) {
    TargetSampler *pairs = (TargetSampler *)sampler;
    g_autoptr(CpuClaim) claim = target_claim_cpus(pairs->sides[HEAD], pairs->sides[BASE], error);
    double started_s = session_now_s();
    bool narrowed = pairs->narrows;
    bool ran = claim != NULL && run_once(pairs, order, claim, result, error);
    // A failure of the whole program shows whose fault it was.
    if (ran && narrowed && !pairs->narrows) {
        ran = run_once(pairs, order, claim, result, error);
    }
    result->spent_s = session_now_s() - started_s;
    if (ran) {
        read_series(pairs, result);
    }
    return ran;
}

static KnownNoise known_noise(Sampler *sampler, guint series) {
    TargetSampler *pairs = (TargetSampler *)sampler;
    pairs->noise = pairs->noise ? pairs->noise : stored_noise_of(pairs->sides[HEAD]);
    return series < pairs->noise->len ? g_array_index(pairs->noise, KnownNoise, series)
                                      : (KnownNoise){0};
}

TargetSampler *target_sampler_new(Target *base, Target *head) {
    TargetSampler *pairs = g_new(TargetSampler, 1);
    *pairs = (TargetSampler){
        .sampler = {open_sides, run_pair, known_noise, .lone_runs = head->item->repetitions},
        .sides = {base, head},
        .runs = {g_array_new(FALSE, FALSE, sizeof(LaunchResult)),
                 g_array_new(FALSE, FALSE, sizeof(LaunchResult))},
        .limits_hangs = base != NULL && base->source != head->source,
        .narrows = true,
    };
    g_autoptr(Run) stored = pairs->limits_hangs && works(base) ? stored_run_of(base) : NULL;
    pairs->sampler.base_must_lead =
        pairs->limits_hangs && (stored == NULL || run_status(stored) != STATUS_TIMED_OUT);
    return pairs;
}

void target_sampler_free(TargetSampler *pairs) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        g_clear_pointer(&pairs->sides[side], target_free);
        g_array_unref(pairs->runs[side]);
    }
    g_clear_pointer(&pairs->noise, g_array_unref);
    g_free(pairs);
}
