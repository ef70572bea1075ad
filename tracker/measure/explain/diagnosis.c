#include "tracker/measure/explain/diagnosis.h"

#include <math.h>

#include "tracker/measure/explain/causes.h"
#include "tracker/measure/explain/wording.h"
#include "tracker/measure/pairs/identical.h"

// Of a run. Where the timing proved nothing, the profiles must show so large a change.
#define SMALLEST_SHARE 0.03
#define WIDE_RATIO 1.5

// Gives 0 if the profiles show no change either. They are the more sensitive on a busy machine.
static int direction_of(const CaseExplanation *explained) {
    if (explained->worsening != 0) {
        return explained->worsening > 0 ? 1 : -1;
    }
    double total_s = 0;
    double certain_s = 0;
    double net_s = 0;
    bool has_regions = explained->code.regions->len > 0;
    for (guint i = 0; i < (has_regions ? PART_COUNT : explained->functions->len); i++) {
        const TimeChange *time = has_regions
                                     ? &explained->code.parts[i]
                                     : &((FunctionChange *)explained->functions->pdata[i])->time;
        total_s += time->base_s;
        net_s += time_change_s(time);
        certain_s += time->beyond_noise ? time_change_s(time) : 0;
    }
    bool is_clear =
        certain_s * net_s > 0 && fmin(fabs(certain_s), fabs(net_s)) > SMALLEST_SHARE * total_s;
    return !is_clear ? 0 : net_s > 0 ? 1 : -1;
}

static Finding *no_cause(const char *text) {
    return finding_at(NULL, NULL, g_strdup(text), NULL);
}

// What the profiles point to is worth a look if the timing or they themselves differ clearly.
static Finding *too_few_runs(const ProfiledCase *profiled_case, int direction) {
    if (profiled_case->profiler->simulates) {
        return no_cause(
            "Callgrind's counts show no cause; they leave out slow instructions, branch "
            "misses and waiting threads, which perf would see");
    }
    double base = profiled_case_weight(profiled_case, BASE);
    double head = profiled_case_weight(profiled_case, HEAD);
    if (fmax(base, head) > WIDE_RATIO * fmin(base, head)) {
        direction = head > base ? 1 : -1;
    } else if (profiled_case->explained->code.regions->len > 0) {
        direction = 0; // it may be how the threads share the same CPU time
    }
    if (profiled_case->pairs->sides[HEAD]->item->format && !profiled_case->explained->equal_work) {
        return no_cause("The profiles show no cause; if the harness runs each case for a fixed "
                        "time, give it a fixed number of iterations");
    }
    Finding *guess = direction != 0 ? diagnose_code(profiled_case, direction, true) : NULL;
    if (guess == NULL) {
        return no_cause("There were not enough runs to name a cause; give it a larger --budget");
    }
    g_autofree char *text = guess->text;
    guess->cause = NULL;
    guess->text =
        g_strconcat("There were not enough runs to be sure, but they point to ", text, NULL);
    return guess;
}

static void name_the_winner(const ProfiledCase *profiled_case, int direction, Finding *finding) {
    Target *const *sides = profiled_case->pairs->sides;
    int winner = direction > 0 ? BASE : HEAD;
    g_autofree char *text = finding->text;
    finding->text = g_strdup_printf("%s beats %s at %s", sides[winner]->item->variant,
                                    sides[!winner]->item->variant, text);
}

static Finding *diagnose(const ProfiledCase *profiled_case) {
    const CaseExplanation *explained = profiled_case->explained;
    Target *const *sides = profiled_case->pairs->sides;
    if (profiled_case->is_of_scaling) {
        return diagnose_scaling(profiled_case);
    }
    if (target_sampler_both_ok(profiled_case->pairs) && identical_sides(sides[BASE], sides[HEAD])) {
        return no_cause("There is no cause to name, as both sides run the same program on the same "
                        "input");
    }
    if (explained->is_placement) {
        return diagnose_placement(profiled_case);
    }
    int direction = direction_of(explained);
    if (direction == 0) {
        return case_explanation_lacks_runs(explained)
                   ? too_few_runs(profiled_case, 0)
                   : no_cause("There is no cause to name, as the time did not change beyond noise");
    }
    Finding *finding = diagnose_threads(profiled_case, direction);
    finding = finding ? finding : diagnose_code(profiled_case, direction, false);
    if (finding == NULL) {
        return too_few_runs(profiled_case, direction);
    }
    if (wording_is_of_variants(profiled_case)) {
        name_the_winner(profiled_case, direction, finding);
    }
    return finding;
}

void diagnose_change(const ProfiledCase *profiled_case) {
    profiled_case->explained->finding = diagnose(profiled_case);
}
