#include "tracker/measure/target/rounds.h"

#include "tracker/measure/target/cpus.h"
#include "tracker/measure/target/measurement_warnings.h"
#include "tracker/measure/target/readings.h"
#include "variants/layouts/layouts.h"

void rounds_shuffle(GPtrArray *order) {
    gpointer last = order->pdata[order->len - 1];
    do {
        for (guint left = order->len; left > 1; left--) {
            g_ptr_array_add(order, g_ptr_array_steal_index(order, g_random_int() % left));
        }
    } while (order->len > 1 && order->pdata[0] == last);
}

bool rounds_take_sample(Target *target, int round, int padding, CpuClaim **claim, GError **error) {
    if (round == 0) {
        // Nobody should wait while the layouts are linked.
        g_clear_pointer(claim, cpu_claim_free);
        if (!target_find_layouts(target, error)) {
            return false;
        }
    }
    for (bool repeats = true; repeats;) {
        RunSetting setting = {.padding = padding,
                              .layout = layouts_for_run(target->layouts, (unsigned)round)};
        if (!target_renew_claim(target, claim, error) || !target_run(target, &setting, error)) {
            return false;
        }
        repeats = target_ok(target) && (target->readings == NULL ||
                                        (target_was_starved(target) &&
                                         target->starved_repeated++ < target->item->repetitions));
    }
    target->starved_kept += target_was_starved(target);
    return target_keep(target, error);
}

static void mark_if_disturbed(Target *target) {
    const GArray *samples = target_samples(target, METRIC_ELAPSED);
    if (samples != NULL && 2 * (guint)target->starved_kept > samples->len) {
        run_take_detail(target->run, DETAIL_DISTURBED,
                        g_strdup("most runs waited for CPUs that other work had"));
        session_warn(target->session,
                     "most runs of %s waited for CPUs that other work had, so they are stored "
                     "but set aside; run it again when the machine is quieter, or use `compare`",
                     target->name);
    }
}

void rounds_finish(Target *target) {
    mark_if_disturbed(target);
    warn_of_threads(target);
    warn_of_scaling(target);
    warn_of_datasets(target);
}
