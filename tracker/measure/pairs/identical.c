#include "tracker/measure/pairs/identical.h"

#include "tracker/measure/target/instruction_count.h"
#include "tracker/measure/target/readings.h"
#include "tracker/measure/target/stored.h"
#include "tracker/rules/sweeps/scaling_series.h"

bool identical_sides(const Target *base, const Target *head) {
    return base->fingerprint != NULL && g_strcmp0(base->fingerprint, head->fingerprint) == 0;
}

static void copy_samples(const Run *from, Target *to) {
    const Case *item = to->item;
    for (guint i = 0; i < from->measurements->len; i++) {
        const Measurement *original = from->measurements->pdata[i];
        if (scaling_is_derived(original)) {
            continue;
        }
        g_auto(Series) series = {0};
        series_init(&series, item->benchmark, item->variant, (const char *const *)item->params,
                    original->series.metric, original->series.index);
        Measurement *copy = run_add_measurement(to->run, &series, original->unit, original->better);
        copy->gates = original->gates;
        copy->status = original->status;
        g_array_append_vals(copy->samples, original->samples->data, original->samples->len);
        copy->layouts = original->layouts ? g_array_copy(original->layouts) : NULL;
    }
    const char *first = run_detail(from, DETAIL_COPY_OF);
    run_take_detail(to->run, DETAIL_COPY_OF, g_strdup(first ? first : from->id));
}

// The stored run may be older than a metric of the config, or than the direction of one.
static bool gives_the_same_series(const Run *stored, const Target *head) {
    bool gives = run_status(stored) == STATUS_OK;
    for (guint i = 0; gives && i < head->readings->len; i++) {
        const Reading *reading = &g_array_index(head->readings, Reading, i);
        const Measurement *same =
            i < stored->measurements->len ? stored->measurements->pdata[i] : NULL;
        gives = same != NULL && reading->status == STATUS_OK &&
                g_str_equal(same->series.metric, reading->metric) &&
                g_str_equal(same->unit, reading->unit) && same->better == reading->better;
    }
    return gives;
}

bool identical_take_samples(Target *base, Target *head, GError **error) {
    g_autoptr(Run) stored = stored_run_of(base);
    if (stored != NULL && gives_the_same_series(stored, head)) {
        copy_samples(stored, head);
        return true;
    }
    if (!target_run(head, &(RunSetting){.padding = target_random_padding()}, error) ||
        !target_keep(head, error) || !instruction_count_add(head, error)) {
        return false;
    }
    if (target_ok(head)) {
        copy_samples(head->run, base);
    }
    return true;
}
