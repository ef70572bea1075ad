#include "tracker/measure/compare/pairs.h"

#include "runners/overlap.h"
#include "tracker/measure/target/mpi.h"

#include <string.h>

// An overlapped pair that takes this many solo pairs, and a second, is stuck.
#define STUCK_AFTER_PAIRS 5

void pairs_init(Pairs *pairs, Target *base, Target *head) {
    *pairs = (Pairs){
        .sides = {base, head},
        .solo_usages = {g_array_new(FALSE, FALSE, sizeof(Usage)),
                        g_array_new(FALSE, FALSE, sizeof(Usage))},
        .overlapped_usages = g_array_new(FALSE, FALSE, sizeof(Usage)),
    };
}

void pairs_clear(Pairs *pairs) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        g_clear_pointer(&pairs->sides[side], target_free);
        g_array_unref(pairs->solo_usages[side]);
    }
    g_array_unref(pairs->overlapped_usages);
}

bool pairs_both_ok(const Pairs *pairs) {
    return pairs->sides[BASE] != NULL && target_ok(pairs->sides[BASE]) &&
           target_ok(pairs->sides[HEAD]);
}

// Takes back the sample of a run whose partner never ran.
static void drop_unpaired(Target *target, guint pair_count) {
    for (guint i = 0; target != NULL && i < target->run->measurements->len; i++) {
        GArray *samples = ((Measurement *)target->run->measurements->pdata[i])->samples;
        g_array_set_size(samples, MIN(samples->len, pair_count));
    }
}

static bool base_goes_first(Pairs *pairs, PairKind kind, guint pair) {
    bool *went_first = &pairs->base_went_first[kind];
    *went_first = sequential_test_base_goes_first(pair, *went_first, g_random_boolean());
    return *went_first;
}

bool pairs_run_solo(Pairs *pairs, bool keep, GError **error) {
    guint pair = pairs->solo_usages[HEAD]->len;
    bool base_first = base_goes_first(pairs, PAIR_SOLO, pair);
    int padding = target_random_padding();
    double started_s = session_now_s();
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        Target *target = pairs->sides[base_first ? turn : !turn];
        if (target != NULL && !target_sample(target, keep, padding, error)) {
            drop_unpaired(pairs->sides[base_first ? BASE : HEAD], pair);
            return false;
        }
    }
    pairs->solo_pair_s = session_now_s() - started_s;
    for (int side = 0; keep && side < SIDE_COUNT; side++) {
        if (pairs->sides[side] != NULL) {
            Usage usage = usage_of(&pairs->sides[side]->last);
            g_array_append_val(pairs->solo_usages[side], usage);
        }
    }
    return true;
}

static bool is_shared(const char *file, bool same_directory) {
    return file != NULL && (same_directory || g_path_is_absolute(file));
}

// What needs preparing before each run is changed by the run, and inputs are common to both sides.
static bool shares_files(const Case *item, bool same_directory) {
    bool shares = item->prepare != NULL &&
                  (same_directory || item->generate != NULL || *item->dataset != NULL);
    shares |= is_shared(item->file, same_directory);
    shares |= item->check != NULL && is_shared(item->check->file, same_directory);
    for (guint i = 0; i < item->metrics->len; i++) {
        shares |= is_shared(((const MetricSpec *)item->metrics->pdata[i])->file, same_directory);
    }
    return shares;
}

const char *pairs_overlap_objection(const Pairs *pairs) {
    const Target *base = pairs->sides[BASE];
    const Target *head = pairs->sides[HEAD];
    if (!base->item->overlap || !head->item->overlap) {
        return "it is turned off";
    }
    if (head->item->launcher != NULL || head->item->ranks > 0 || mpi_reach(base) != MPI_NONE ||
        mpi_reach(head) != MPI_NONE) {
        return "a launcher may start work elsewhere";
    }
    if (shares_files(head->item, strcmp(base->build->directory, head->build->directory) == 0)) {
        return "the two sides would write the same files";
    }
    return NULL;
}

bool pairs_run_overlapped(Pairs *pairs, OverlapMethod method, Launcher *second_launcher,
                          double cpu_s[SIDE_COUNT], const char **trouble, GError **error) {
    int first =
        base_goes_first(pairs, PAIR_OVERLAPPED, pairs->overlapped_usages->len) ? BASE : HEAD;
    const int order[SIDE_COUNT] = {first, !first};
    int padding = target_random_padding();
    const Target *head = pairs->sides[HEAD];
    cpu_set_t one_cpu =
        overlap_pick_cpu(head->item->cpus ? head->item->cpus : &head->session->host->cpus);
    LaunchSpec specs[SIDE_COUNT] = {0};
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        if (!target_prepare(pairs->sides[order[turn]], padding, &specs[turn], NULL, error)) {
            return false;
        }
        specs[turn].cpus = method == OVERLAP_ONE_CORE ? &one_cpu : specs[turn].cpus;
        specs[turn].timeout_s = STUCK_AFTER_PAIRS * pairs->solo_pair_s + 1;
    }
    *trouble = pairs_both_ok(pairs) ? NULL : "`prepare` failed";
    if (*trouble != NULL) {
        return true;
    }
    Launcher *const launchers[] = {head->session->launcher, second_launcher};
    LaunchResult results[SIDE_COUNT];
    if (!(method == OVERLAP_ONE_CORE ? overlap_run_together(launchers, specs, results, error)
                                     : overlap_run_in_slices(launchers, specs, results, error))) {
        return false;
    }
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        g_autofree char *reason = NULL;
        int side = order[turn];
        if (target_inspect(pairs->sides[side], &specs[turn], &results[turn], &reason) !=
            STATUS_OK) {
            *trouble = "the program cannot run twice at once";
        }
        if (results[turn].escaped_slices) {
            *trouble = "it starts processes in another group, which cannot be paused";
        }
        Usage usage = usage_of(&results[turn]);
        cpu_s[side] = usage.cpu_s;
        if (side == BASE) {
            g_array_append_val(pairs->overlapped_usages, usage);
        }
    }
    return true;
}
