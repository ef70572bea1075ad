#include "tracker/measure/explain/profiled_case.h"

#include "base/files/file_tree.h"
#include "runners/overlap.h"
#include "tracker/measure/explain/equal_work.h"

#include <math.h>

// Enough to see a function of one percent in each run, and few enough to unwind in a moment.
#define SAMPLES_PER_RUN 1000
#define SHORTEST_PERIOD_S 0.0005
// The period varies from pair to pair, so that it cannot keep step with a loop of the program's.
#define PERIOD_JITTER 0.1
// Sides whose waits differ by this share of a run are not overlapped.
#define WAIT_THRESHOLD 0.05
// An overlapped pair that takes this many plain pairs, and so long besides, is stuck.
#define STUCK_AFTER_PAIRS 10
#define STUCK_AFTER_S 10.0

ProfiledCase *profiled_case_new(Target *base, Target *head, CaseExplanation *finding) {
    ProfiledCase *profiled_case = g_new0(ProfiledCase, 1);
    pairs_init(&profiled_case->pairs, base, head);
    profiled_case->finding = finding;
    for (int side = 0; side < SIDE_COUNT; side++) {
        profiled_case->runs[side] = g_array_new(FALSE, FALSE, sizeof(LaunchResult));
        profiled_case->profiles[side] =
            g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
        if (profiled_case->pairs.sides[side] != NULL) {
            // Nothing is stored, but the launcher then tells time in the run queue from waits.
            profiled_case->pairs.sides[side]->run->origin = ORIGIN_PAIRED;
        }
    }
    return profiled_case;
}

void profiled_case_free(ProfiledCase *profiled_case) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        g_array_unref(profiled_case->runs[side]);
        g_ptr_array_unref(profiled_case->profiles[side]);
    }
    pairs_clear(&profiled_case->pairs);
    g_free(profiled_case);
}

double run_elapsed_s(const LaunchResult *run) {
    return run->elapsed_s;
}

double run_cpu_s(const LaunchResult *run) {
    return run->user_s + run->system_s;
}

double run_user_s(const LaunchResult *run) {
    return run->user_s;
}

double run_system_s(const LaunchResult *run) {
    return run->system_s;
}

TrimmedShift profiled_case_shift(const ProfiledCase *profiled_case, RunReading read) {
    guint count = profiled_case->runs[HEAD]->len;
    g_autofree double *base = g_new(double, count);
    g_autofree double *head = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        base[i] = read(&g_array_index(profiled_case->runs[BASE], LaunchResult, i));
        head[i] = read(&g_array_index(profiled_case->runs[HEAD], LaunchResult, i));
    }
    return trimmed_shift(base, head, count, EXPLAIN_ALPHA);
}

bool profiled_case_time_pair(ProfiledCase *profiled_case, bool keep, GError **error) {
    double started_s = session_now_s();
    if (!pairs_run_solo(&profiled_case->pairs, keep, error)) {
        return false;
    }
    profiled_case->spent_s += session_now_s() - started_s;
    if (keep && pairs_both_ok(&profiled_case->pairs)) {
        for (int side = 0; side < SIDE_COUNT; side++) {
            g_array_append_val(profiled_case->runs[side], profiled_case->pairs.sides[side]->last);
        }
        profiled_case->finding->timed_pairs++;
        profiled_case->finding->elapsed = profiled_case_shift(profiled_case, run_elapsed_s);
        TrimmedShift cpu = profiled_case_shift(profiled_case, run_cpu_s);
        profiled_case->period_s =
            fmax(fmax(cpu.base, cpu.head) / SAMPLES_PER_RUN, SHORTEST_PERIOD_S);
    }
    return true;
}

// Turns on several CPUs would not do: perf takes a program that stops for one that has ended.
bool profiled_case_may_overlap(const ProfiledCase *profiled_case) {
    const Pairs *pairs = &profiled_case->pairs;
    OverlapFacts facts = {
        .usages = {pairs->solo_usages[BASE], pairs->solo_usages[HEAD]},
        .threads = MAX(pairs->sides[BASE]->item->threads, pairs->sides[HEAD]->item->threads),
        .threshold = WAIT_THRESHOLD,
        .available_bytes = (double)host_available_memory_bytes(),
    };
    const char *objection = pairs_overlap_objection(pairs);
    return objection == NULL && overlap_policy_choose(&facts, &objection) == OVERLAP_ONE_CORE;
}

ScratchFolder *scratch_folder_new(GError **error) {
    g_autoptr(GError) fault = NULL;
    g_autofree char *folder = g_dir_make_tmp("paceline-profile-XXXXXX", &fault);
    if (folder == NULL) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                    "%s; set TMPDIR to a folder for profiles", fault->message);
        return NULL;
    }
    // Programs start in another directory.
    return g_canonicalize_filename(folder, NULL);
}

void scratch_folder_free(ScratchFolder *folder) {
    file_tree_remove(folder, NULL);
    g_free(folder);
}

// One side's run under the profiler.
typedef struct {
    Target *target;
    ScratchFolder *folder;
    Recording recording;
    ProfiledLaunch launch;
    Profile *profile;
} ProfiledRun;

typedef struct {
    ProfiledCase *profiled_case;
    const ProfilerState *state;
    int padding;
    ProfiledRun takes[SIDE_COUNT]; // in the order in which they start
} Round;

static void round_clear(Round *round) {
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        g_clear_pointer(&round->takes[turn].folder, scratch_folder_free);
        g_clear_pointer(&round->takes[turn].profile, profile_free);
        profiled_launch_clear(&round->takes[turn].launch);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

static bool prepare_take(const Round *round, ProfiledRun *take, GError **error) {
    LaunchSpec spec = {0};
    take->recording.tool = round->state->tool;
    take->recording.folder = take->folder = scratch_folder_new(error);
    if (take->folder == NULL || !target_prepare(take->target, round->padding, &spec, NULL, error)) {
        return false;
    }
    if (target_ok(take->target)) {
        take->launch = profiler_wrap(round->state->profiler, &take->recording, spec);
    }
    return true;
}

static void blame_profiler(const Round *round, const ProfiledRun *take,
                           const LaunchResult *result) {
    const Profiler *profiler = round->state->profiler;
    CaseExplanation *finding = round->profiled_case->finding;
    const char *advice = profiler->advise(result);
    g_autofree char *end = launch_describe_end(&take->launch.spec, result);
    g_autofree char *tail = launch_output_tail(result);
    bool is_base = take->target == round->profiled_case->pairs.sides[BASE];
    finding->failure =
        g_strdup_printf("the %s runs alone, but under %s it %s; %s", is_base ? "base" : "head",
                        profiler->title, end, advice ? advice : "try another --profiler");
    g_autofree char *sentence = g_strconcat(finding->name, ": ", finding->failure, NULL);
    session_report_failure(take->target->session, sentence, tail, NULL);
}

// Sets `*ran` only if both sides ran well, as does the next.
static bool run_in_turn(Round *round, bool *ran, GError **error) {
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        ProfiledRun *take = &round->takes[turn];
        LaunchResult result;
        if (!prepare_take(round, take, error)) {
            return false;
        }
        if (!target_ok(take->target)) {
            return true;
        }
        if (!launcher_run(take->target->session->launcher, &take->launch.spec, &result, error)) {
            return false;
        }
        if (!launch_succeeded(&result)) {
            blame_profiler(round, take, &result);
            return true;
        }
    }
    *ran = true;
    return true;
}

static bool run_overlapped(Round *round, Launcher *second_launcher, bool *ran, GError **error) {
    const Target *first = round->takes[0].target;
    cpu_set_t one_cpu =
        overlap_pick_cpu(first->item->cpus ? first->item->cpus : &first->session->host->cpus);
    LaunchSpec specs[SIDE_COUNT];
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        if (!prepare_take(round, &round->takes[turn], error)) {
            return false;
        }
        specs[turn] = round->takes[turn].launch.spec;
        specs[turn].cpus = &one_cpu;
        specs[turn].timeout_s =
            STUCK_AFTER_PAIRS * round->profiled_case->pairs.solo_pair_s + STUCK_AFTER_S;
    }
    Launcher *const launchers[] = {first->session->launcher, second_launcher};
    LaunchResult results[SIDE_COUNT];
    if (!pairs_both_ok(&round->profiled_case->pairs)) {
        return true;
    }
    if (!overlap_run_together(launchers, specs, results, error)) {
        return false;
    }
    *ran = launch_succeeded(&results[0]) && launch_succeeded(&results[1]);
    // Perhaps the program cannot run twice at once. If it is something else, the next pair shows.
    round->profiled_case->finding->overlapped = *ran;
    return true;
}

static bool keep_profiles(Round *round, GError **error) {
    ProfiledCase *profiled_case = round->profiled_case;
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        ProfiledRun *take = &round->takes[turn];
        take->profile = profile_new();
        if (!round->state->profiler->read(&take->recording, take->target->session->launcher,
                                          take->profile, error)) {
            return false;
        }
    }
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        ProfiledRun *take = &round->takes[turn];
        g_ptr_array_add(
            profiled_case->profiles[take->target == profiled_case->pairs.sides[BASE] ? BASE : HEAD],
            g_steal_pointer(&take->profile));
    }
    equal_work_scale(profiled_case);
    profiled_case->finding->profiled_pairs++;
    return true;
}

bool profiled_case_profile_pair(ProfiledCase *profiled_case, const ProfilerState *state,
                                Launcher *second_launcher, GError **error) {
    double started_s = session_now_s();
    double period_s = profiled_case->period_s * g_random_double_range(1, 1 + PERIOD_JITTER);
    g_auto(Round) round = {
        .profiled_case = profiled_case, .state = state, .padding = target_random_padding()};
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        int side = (turn + profiled_case->finding->profiled_pairs) % SIDE_COUNT;
        round.takes[turn].target = profiled_case->pairs.sides[side];
        round.takes[turn].recording.period_s = period_s;
    }
    bool ran = false;
    bool done = profiled_case->finding->overlapped
                    ? run_overlapped(&round, second_launcher, &ran, error)
                    : run_in_turn(&round, &ran, error);
    done = done && (!ran || keep_profiles(&round, error));
    profiled_case->spent_s += session_now_s() - started_s;
    return done;
}
