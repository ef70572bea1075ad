#include "tracker/measure/explain/subject.h"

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

Subject *subject_new(Target *base, Target *head, Finding *finding) {
    Subject *subject = g_new0(Subject, 1);
    pairs_init(&subject->pairs, base, head);
    subject->finding = finding;
    for (int side = 0; side < SIDE_COUNT; side++) {
        subject->runs[side] = g_array_new(FALSE, FALSE, sizeof(LaunchResult));
        subject->profiles[side] = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
        if (subject->pairs.sides[side] != NULL) {
            // Nothing is stored, but the launcher then tells time in the run queue from waits.
            subject->pairs.sides[side]->run->origin = ORIGIN_PAIRED;
        }
    }
    return subject;
}

void subject_free(Subject *subject) {
    for (int side = 0; side < SIDE_COUNT; side++) {
        g_array_unref(subject->runs[side]);
        g_ptr_array_unref(subject->profiles[side]);
    }
    pairs_clear(&subject->pairs);
    g_free(subject);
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

TrimmedShift subject_shift(const Subject *subject, RunReading read) {
    guint count = subject->runs[HEAD]->len;
    g_autofree double *base = g_new(double, count);
    g_autofree double *head = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        base[i] = read(&g_array_index(subject->runs[BASE], LaunchResult, i));
        head[i] = read(&g_array_index(subject->runs[HEAD], LaunchResult, i));
    }
    return trimmed_shift(base, head, count, EXPLAIN_ALPHA);
}

bool subject_time_pair(Subject *subject, bool keep, GError **error) {
    double started_s = session_now_s();
    if (!pairs_run_solo(&subject->pairs, keep, error)) {
        return false;
    }
    subject->spent_s += session_now_s() - started_s;
    if (keep && pairs_both_ok(&subject->pairs)) {
        for (int side = 0; side < SIDE_COUNT; side++) {
            g_array_append_val(subject->runs[side], subject->pairs.sides[side]->last);
        }
        subject->finding->timed_pairs++;
        subject->finding->elapsed = subject_shift(subject, run_elapsed_s);
        TrimmedShift cpu = subject_shift(subject, run_cpu_s);
        subject->period_s = fmax(fmax(cpu.base, cpu.head) / SAMPLES_PER_RUN, SHORTEST_PERIOD_S);
    }
    return true;
}

// Turns on several CPUs would not do: perf takes a program that stops for one that has ended.
bool subject_may_overlap(const Subject *subject) {
    const Pairs *pairs = &subject->pairs;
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
} Take;

typedef struct {
    Subject *subject;
    const ProfilerState *state;
    int padding;
    Take takes[SIDE_COUNT]; // in the order in which they start
} Round;

static void round_clear(Round *round) {
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        g_clear_pointer(&round->takes[turn].folder, scratch_folder_free);
        g_clear_pointer(&round->takes[turn].profile, profile_free);
        profiled_launch_clear(&round->takes[turn].launch);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Round, round_clear)

static bool prepare_take(const Round *round, Take *take, GError **error) {
    LaunchSpec spec = {0};
    take->recording.tool = round->state->tool;
    take->recording.folder = take->folder = scratch_folder_new(error);
    if (take->folder == NULL || !target_prepare(take->target, round->padding, &spec, error)) {
        return false;
    }
    if (target_ok(take->target)) {
        take->launch = profiler_wrap(round->state->profiler, &take->recording, spec);
    }
    return true;
}

static void blame_profiler(const Round *round, const Take *take, const LaunchResult *result) {
    const Profiler *profiler = round->state->profiler;
    Finding *finding = round->subject->finding;
    const char *advice = profiler->advise(result);
    g_autofree char *end = launch_describe_end(&take->launch.spec, result);
    g_autofree char *tail = launch_output_tail(result);
    bool is_base = take->target == round->subject->pairs.sides[BASE];
    finding->failure =
        g_strdup_printf("the %s runs alone, but under %s it %s; %s", is_base ? "base" : "head",
                        profiler->title, end, advice ? advice : "try another --profiler");
    g_autofree char *sentence = g_strconcat(finding->name, ": ", finding->failure, NULL);
    session_report_failure(take->target->session, sentence, tail, NULL);
}

// Sets `*ran` only if both sides ran well, as does the next.
static bool run_in_turn(Round *round, bool *ran, GError **error) {
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        Take *take = &round->takes[turn];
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
            STUCK_AFTER_PAIRS * round->subject->pairs.solo_pair_s + STUCK_AFTER_S;
    }
    Launcher *const launchers[] = {first->session->launcher, second_launcher};
    LaunchResult results[SIDE_COUNT];
    if (!pairs_both_ok(&round->subject->pairs)) {
        return true;
    }
    if (!overlap_run_together(launchers, specs, results, error)) {
        return false;
    }
    *ran = launch_succeeded(&results[0]) && launch_succeeded(&results[1]);
    // Perhaps the program cannot run twice at once. If it is something else, the next pair shows.
    round->subject->finding->overlapped = *ran;
    return true;
}

static bool keep_profiles(Round *round, GError **error) {
    Subject *subject = round->subject;
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        Take *take = &round->takes[turn];
        take->profile = profile_new();
        if (!round->state->profiler->read(&take->recording, take->target->session->launcher,
                                          take->profile, error)) {
            return false;
        }
    }
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        Take *take = &round->takes[turn];
        g_ptr_array_add(subject->profiles[take->target == subject->pairs.sides[BASE] ? BASE : HEAD],
                        g_steal_pointer(&take->profile));
    }
    equal_work_scale(subject);
    subject->finding->profiled_pairs++;
    return true;
}

bool subject_profile_pair(Subject *subject, const ProfilerState *state, Launcher *second_launcher,
                          GError **error) {
    double started_s = session_now_s();
    double period_s = subject->period_s * g_random_double_range(1, 1 + PERIOD_JITTER);
    g_auto(Round) round = {.subject = subject, .state = state, .padding = target_random_padding()};
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        int side = (turn + subject->finding->profiled_pairs) % SIDE_COUNT;
        round.takes[turn].target = subject->pairs.sides[side];
        round.takes[turn].recording.period_s = period_s;
    }
    bool ran = false;
    bool done = subject->finding->overlapped ? run_overlapped(&round, second_launcher, &ran, error)
                                             : run_in_turn(&round, &ran, error);
    done = done && (!ran || keep_profiles(&round, error));
    subject->spent_s += session_now_s() - started_s;
    return done;
}
