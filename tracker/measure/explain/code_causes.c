#include <math.h>

#include "base/text/units.h"
#include "tracker/measure/explain/causes.h"
#include "tracker/measure/explain/inquiry.h"
#include "tracker/measure/explain/wording.h"

// Of the change in all functions.
#define SPREAD_SHARE 0.4
#define CACHE_LINE_BYTES 64

// One function must not pass for the whole of a change that is spread over many.
static void qualify(const Inquiry *inquiry, Draft *draft) {
    double total_s = inquiry_total_s(inquiry);
    const Decision *inlining = inquiry_decision(inquiry, CAUSE_INLINING);
    const LoopChange *loop = inquiry_loop(inquiry);
    double own_s = fmax(inquiry_growth_s(inquiry, &inquiry->top->time),
                        fmax(inlining ? inquiry_growth_s(inquiry, &inlining->at.time) : 0,
                             loop ? inquiry_growth_s(inquiry, &loop->at.time) : 0));
    if (own_s < SPREAD_SHARE * total_s) {
        g_free(draft->sequel);
        draft->sequel = g_strdup_printf("That is %.0f%% of the change, and the rest is spread over "
                                        "other functions",
                                        100 * own_s / total_s);
    }
}

Finding *diagnose_code(const ProfiledCase *profiled_case, int direction, bool is_guess) {
    Inquiry inquiry = inquiry_of(profiled_case, direction, is_guess);
    if (inquiry.top == NULL) {
        return NULL;
    }
    Draft draft = draft_of_machine_code(&inquiry);
    bool is_in_machine_code = draft.cause != NULL;
    draft = is_in_machine_code ? draft : draft_of_source(&inquiry);
    qualify(&inquiry, &draft);
    return finding_with_build(&inquiry, draft, is_in_machine_code);
}

static char *describe_offsets(const ProfiledCase *profiled_case, const LoopChange *loop) {
    g_auto(GStrv) offsets = g_new0(char *, SIDE_COUNT + 1);
    for (int side = 0; side < SIDE_COUNT; side++) {
        offsets[side] = g_strdup_printf(
            "%d", (int)(g_array_index(loop->listings[side], ListedInstruction, 0).address %
                        CACHE_LINE_BYTES));
    }
    g_autofree char *values = wording_values(profiled_case, offsets[BASE], offsets[HEAD]);
    return g_str_equal(offsets[BASE], offsets[HEAD])
               ? g_strdup("lies at another address")
               : g_strdup_printf("starts within its 64-byte line at byte %s", values);
}

Finding *diagnose_placement(const ProfiledCase *profiled_case) {
    const CaseExplanation *explained = profiled_case->explained;
    int direction = explained->elapsed.as_built > explained->elapsed.change ? 1 : -1;
    Inquiry inquiry = inquiry_of(profiled_case, direction, false);
    // The timed pairs have proved the change, so a short profile need only place it.
    inquiry = inquiry.top ? inquiry : inquiry_of(profiled_case, direction, true);
    const LoopChange *loop = inquiry.top ? inquiry_loop(&inquiry) : NULL;
    g_autofree char *as_built = units_format_change(explained->elapsed.as_built);
    g_autofree char *overall = units_format_change(explained->elapsed.change);
    char *sequel =
        g_strdup_printf("As built the time changes by %s, and over %d layouts of the code "
                        "by %s",
                        as_built, explained->elapsed.layouts, overall);
    if (loop == NULL || !loop->is_same_code) {
        Place place =
            loop ? loop->at.place
                 : (Place){.function = inquiry.top ? inquiry.top->function : explained->name};
        return finding_at(
            "placement", &place,
            g_strdup("the change comes of placement alone, that is of where the linker "
                     "put the code"),
            sequel);
    }
    g_autofree char *offsets = describe_offsets(profiled_case, loop);
    return finding_at(
        "placement", &loop->at.place,
        g_strdup_printf("placement alone, as the loop in %s has the same instructions "
                        "and %s",
                        loop->at.place.function, offsets),
        sequel);
}
