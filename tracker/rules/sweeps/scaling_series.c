#include "tracker/rules/sweeps/scaling_series.h"

#include "tracker/rules/sweeps/scaling_sweep.h"
#include "tracker/rules/verdict/rows.h"
#include "tracker/stats/scaling.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *metric;
    const char *unit;
    bool per_count; // divided by the ideal speed-up
} Derived;

static const Derived DERIVED[] = {
    {METRIC_SPEEDUP, "×", false},
    {METRIC_EFFICIENCY, "of ideal", true},
};

// One derived series of one point.
typedef struct {
    const ScalingSweep *sweep;
    const SweepPoint *point;
    const SweepPoint *reference;
    const Derived *derived;
    double factor; // from the gain over the reference to the series' value
} Derivation;

typedef void (*DerivationVisitor)(const Derivation *derivation, void *data);

bool scaling_is_derived(const Measurement *measurement) {
    for (size_t i = 0; i < G_N_ELEMENTS(DERIVED); i++) {
        if (strcmp(measurement->series.metric, DERIVED[i].metric) == 0) {
            return g_str_has_prefix(measurement->unit, DERIVED[i].unit);
        }
    }
    return false;
}

static void visit_derivations(const GPtrArray *evidence, const Config *config,
                              DerivationVisitor visit, void *data) {
    g_autoptr(GPtrArray) sweeps = scaling_sweeps_find(evidence, config, NULL);
    for (guint i = 0; i < sweeps->len; i++) {
        const ScalingSweep *sweep = sweeps->pdata[i];
        const SweepPoint *reference = sweep_reference(sweep);
        for (guint j = 0; j < sweep->points->len && !evidence_failed(reference->value); j++) {
            const SweepPoint *point = sweep_point(sweep, j);
            bool has_series = point != reference && !evidence_failed(point->value);
            for (size_t k = 0; has_series && k < G_N_ELEMENTS(DERIVED); k++) {
                double factor = sweep_work_factor(sweep, point, reference) /
                                (DERIVED[k].per_count ? point->count / reference->count : 1);
                visit(&(Derivation){sweep, point, reference, &DERIVED[k], factor}, data);
            }
        }
    }
}

static double derived_value(const Derivation *derivation, double reference, double own) {
    bool is_time = derivation->point->value->head->better == BETTER_LOWER;
    double value = derivation->factor * (is_time ? reference / own : own / reference);
    return reference > 0 && own > 0 && isfinite(value) ? value : NAN;
}

// "×", or "× (kernel, weak, from 2)".
static char *derived_unit(const Derivation *derivation) {
    const ScalingSpec *spec = &derivation->sweep->spec;
    g_autoptr(GString) basis = g_string_new(NULL);
    if (strcmp(spec->metric, scaling_metric(&(ScalingSpec){0})) != 0) {
        g_string_append_printf(basis, ", %s", spec->metric);
    }
    g_string_append(basis, spec->weak ? ", weak" : "");
    if (derivation->reference->count != 1) {
        g_string_append_printf(basis, ", from %.0f", derivation->reference->count);
    }
    const char *unit = derivation->derived->unit;
    return basis->len > 0 ? g_strdup_printf("%s (%s)", unit, basis->str + strlen(", "))
                          : g_strdup(unit);
}

// Round by round where there were rounds, else against the reference's median. NULL if a value is
// not positive.
static GArray *derived_samples(const Derivation *derivation) {
    const Evidence *reference = derivation->reference->value;
    const GArray *own = derivation->point->value->head->samples;
    bool rounds = sweep_points_interleaved(derivation->point, derivation->reference);
    guint count = rounds ? MIN(own->len, reference->head->samples->len) : own->len;
    g_autoptr(GArray) samples = g_array_sized_new(FALSE, FALSE, sizeof(double), count);
    for (guint i = 0; i < count; i++) {
        double from = rounds ? g_array_index(reference->head->samples, double, i)
                             : reference->comparison.head;
        double value = derived_value(derivation, from, g_array_index(own, double, i));
        if (isnan(value)) {
            return NULL;
        }
        g_array_append_val(samples, value);
    }
    return g_steal_pointer(&samples);
}

static void add_measurement(const Derivation *derivation, G_GNUC_UNUSED void *data) {
    const Evidence *own = derivation->point->value;
    g_autoptr(GArray) samples = derived_samples(derivation);
    if (samples == NULL || run_find_measurement(own->run, derivation->derived->metric) != NULL) {
        return;
    }
    Series series = own->head->series;
    series.metric = (char *)derivation->derived->metric;
    g_autofree char *unit = derived_unit(derivation);
    // The run is one of those that scaling_derive was given to change.
    Measurement *measurement = run_add_measurement((Run *)own->run, &series, unit, BETTER_HIGHER);
    measurement->gates = own->head->gates;
    for (guint i = 0; i < samples->len; i++) {
        g_array_append_val(measurement->samples, g_array_index(samples, double, i));
        measurement_set_layout(measurement, measurement_layout(own->head, i));
    }
}

void scaling_derive(GPtrArray *runs, const Config *config) {
    g_autoptr(GPtrArray) evidence = evidence_array_new();
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        for (guint j = 0; j < run->measurements->len; j++) {
            g_ptr_array_add(evidence, evidence_new(run, run->measurements->pdata[j]));
        }
    }
    visit_derivations(evidence, config, add_measurement, NULL);
}

static Estimate ratio_to_base(const Comparison *comparison) {
    return (Estimate){1 + comparison->change, 1 + comparison->low, 1 + comparison->high};
}

// Each point was timed in pairs of its own, so their errors are independent.
static Comparison compare_derived(const Derivation *derivation) {
    const Comparison *own = &derivation->point->value->comparison;
    const Comparison *reference = &derivation->reference->value->comparison;
    bool is_time = derivation->point->value->head->better == BETTER_LOWER;
    Estimate ratio = estimate_quotient(ratio_to_base(is_time ? reference : own),
                                       ratio_to_base(is_time ? own : reference));
    Change change = {derived_value(derivation, reference->base, own->base),
                     derived_value(derivation, reference->head, own->head), ratio.value - 1,
                     ratio.low - 1, ratio.high - 1};
    return comparison_of(change, MIN(own->n, reference->n), own->method);
}

static void add_evidence(const Derivation *derivation, void *all) {
    const Run *run = derivation->point->value->run;
    const Measurement *head = run_find_measurement(run, derivation->derived->metric);
    if (head == NULL || !scaling_is_derived(head)) {
        return;
    }
    Evidence *evidence = evidence_new(run, head);
    Comparison comparison = compare_derived(derivation);
    if (isfinite(comparison.base) && isfinite(comparison.head)) {
        evidence->comparison = comparison;
    }
    g_ptr_array_add(all, evidence);
}

void scaling_extend_evidence(GPtrArray *evidence, GPtrArray *head_runs, GPtrArray *base_runs,
                             const Config *config) {
    scaling_derive(head_runs, config);
    if (base_runs != NULL) {
        scaling_derive(base_runs, config);
    }
    visit_derivations(evidence, config, add_evidence, evidence);
}
