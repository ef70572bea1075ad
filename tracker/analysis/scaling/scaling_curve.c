#include "tracker/analysis/scaling/scaling_curve.h"

#include "tracker/analysis/scaling/measured_ratio.h"
#include "tracker/rules/usage_detail.h"
#include "tracker/rules/verdict/rows.h"

#include <math.h>
#include <string.h>

static const double HALF = 0.5;

static guint sample_count(const Evidence *evidence) {
    return evidence->head->samples->len;
}

static CurvePoint measure_point(const SweepPoint *at) {
    bool failed = evidence_failed(at->value);
    // The CPU time of only some ranks would read as idle CPUs.
    const char *usage = g_hash_table_lookup(at->value->run->details, USAGE_DETAIL);
    bool ranks_unseen = usage != NULL && strcmp(usage, USAGE_ALL_RANKS) != 0;
    bool has_cpu =
        at->cpu != NULL && at->elapsed != NULL && at->elapsed->comparison.head > 0 && !ranks_unseen;
    return (CurvePoint){
        .at = at,
        .failed = failed,
        .value = failed ? estimate_none() : measured_level(at->value->head),
        .ideal = NAN,
        .speedup = estimate_none(),
        .efficiency = estimate_none(),
        .serial = estimate_none(),
        .cpus_busy = has_cpu ? at->cpu->comparison.head / at->elapsed->comparison.head : NAN,
    };
}

static void relate_point(const ScalingCurve *curve, CurvePoint *point) {
    const SweepPoint *reference = curve->reference->at;
    point->ideal = point->at->count / reference->count;
    if (point->failed) {
        return;
    }
    const Evidence *above = curve->is_rate ? point->at->value : reference->value;
    const Evidence *below = curve->is_rate ? reference->value : point->at->value;
    Estimate gain = point == curve->reference
                        ? (Estimate){1, 1, 1}
                        : measured_ratio(above->head, below->head,
                                         sweep_points_interleaved(point->at, reference));
    point->speedup = estimate_times(gain, sweep_work_factor(curve->sweep, point->at, reference));
    point->efficiency = estimate_times(point->speedup, 1 / point->ideal);
    point->serial = scaling_karp_flatt(point->speedup, point->at->count, reference->count);
}

static void relate_points(ScalingCurve *curve) {
    g_autofree double *counts = g_new(double, curve->point_count);
    g_autofree double *speedups = g_new(double, curve->point_count);
    size_t known = 0;
    for (guint i = 0; i < curve->point_count; i++) {
        CurvePoint *point = &curve->points[i];
        relate_point(curve, point);
        if (isnan(point->speedup.value)) {
            continue;
        }
        counts[known] = point->at->count;
        speedups[known++] = point->speedup.value;
        if (curve->best == NULL || point->speedup.value > curve->best->speedup.value) {
            curve->best = point;
        }
        if (curve->under_half == NULL && point->ideal > 1 && point->efficiency.value < HALF) {
            curve->under_half = point;
        }
    }
    curve->fit = amdahl_fit(counts, speedups, known);
}

static void choose_reference(ScalingCurve *curve, const SweepPoint *wanted) {
    for (guint i = 0; i < curve->point_count; i++) {
        const CurvePoint *point = &curve->points[i];
        if (point->value.value > 0 && (curve->reference == NULL || point->at == wanted)) {
            curve->reference = point;
        }
    }
}

static ScalingCurve *curve_from(const ScalingSweep *sweep, const SweepPoint *wanted) {
    ScalingCurve *curve = g_new(ScalingCurve, 1);
    *curve = (ScalingCurve){.sweep = sweep,
                            .series = &wanted->value->head->series,
                            .machine = wanted->value->run->machine,
                            .unit = "",
                            .points = g_new(CurvePoint, sweep->points->len),
                            .point_count = sweep->points->len,
                            .fit = {estimate_none(), NAN, NAN},
                            .notes = g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < curve->point_count; i++) {
        curve->points[i] = measure_point(sweep_point(sweep, i));
        if (!curve->points[i].failed) {
            curve->unit = sweep_point(sweep, i)->value->head->unit;
            curve->is_rate = sweep_point(sweep, i)->value->head->better == BETTER_HIGHER;
        }
    }
    choose_reference(curve, wanted);
    if (curve->reference != NULL) {
        relate_points(curve);
    }
    return curve;
}

G_GNUC_PRINTF(2, 3) static void note(ScalingCurve *curve, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(curve->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void note_reference(ScalingCurve *curve, const SweepPoint *wanted) {
    int named = curve->sweep->spec.reference;
    if (curve->reference == NULL) {
        note(curve, "no point has a value above 0, so there is no speed-up");
    } else if (curve->reference->at != wanted) {
        note(curve, "the reference has no value above 0, so the lowest count with one stands in");
    } else if (named != 0 && named != wanted->count) {
        note(curve, "the reference, %d, is not in this sweep, so the lowest count stands in",
             named);
    }
}

static void note_samples(ScalingCurve *curve) {
    const Run *first = NULL;
    bool apart = false;
    bool unlike = false;
    bool too_few = false;
    bool not_positive = false;
    guint most = 0;
    for (guint i = 0; i < curve->point_count; i++) {
        const CurvePoint *point = &curve->points[i];
        if (point->failed) {
            continue;
        }
        const Run *run = point->at->value->run;
        first = first != NULL ? first : run;
        apart |= run->origin == ORIGIN_PAIRED || strcmp(run->batch, first->batch) != 0;
        unlike |= g_strcmp0(g_hash_table_lookup(run->details, "command"),
                            g_hash_table_lookup(first->details, "command")) != 0;
        not_positive |= point->value.value <= 0;
        too_few |= point->value.value > 0 && isnan(point->value.low);
        most = MAX(most, sample_count(point->at->value));
    }
    if (unlike || (apart && first->origin != ORIGIN_IMPORTED)) {
        note(curve, "the points were not timed %s; --force times them again, in turns",
             unlike ? "with the same command" : "together, so the machine may have changed");
    }
    if (not_positive && curve->reference != NULL) {
        note(curve, "a value that is not above 0 gives no speed-up; is the timer too coarse?");
    }
    if (too_few) {
        note(curve, most == 1 ? "each point is a single sample, so there are no intervals"
                              : "an interval needs three samples above 0");
    }
}

// Ranks may have run on other nodes, so only threads count here.
static void note_cpus(ScalingCurve *curve) {
    int cpus = curve->machine->cpu_count;
    bool oversubscribed = false;
    bool threaded = false;
    bool one_cpu = cpus != 1;
    for (guint i = 0; i < curve->point_count; i++) {
        const CurvePoint *point = &curve->points[i];
        if (!point->failed && point->at->threads > 1) {
            oversubscribed |= cpus > 0 && point->at->threads > cpus;
            threaded = true;
            one_cpu &= point->at->ranks <= 1 && point->cpus_busy <= ONE_CPU_AT_MOST;
        }
    }
    double load = curve->points[0].at->value->run->load;
    if (cpus > 0 && load >= cpus) {
        note(curve,
             "the load average was %.1f when the sweep began, so its CPUs may not have been free",
             load);
    }
    if (threaded && one_cpu) {
        note(curve, "the sweep used one CPU at most, whatever the number of threads");
    }
    if (oversubscribed) {
        note(curve, "the machine has %d CPU%s, so more threads than that say little about scaling",
             cpus, cpus == 1 ? "" : "s");
    }
}

ScalingCurve *scaling_curve_new(const ScalingSweep *sweep) {
    ScalingCurve *curve = curve_from(sweep, sweep_reference(sweep));
    note_reference(curve, sweep_reference(sweep));
    note_samples(curve);
    note_cpus(curve);
    return curve;
}

void scaling_curve_free(ScalingCurve *curve) {
    g_clear_pointer(&curve->against, scaling_curve_free);
    g_ptr_array_unref(curve->notes);
    g_free(curve->points);
    g_free(curve);
}

// Its position, or -1.
static int find_same_point(const ScalingSweep *sweep, const SweepPoint *wanted) {
    for (guint i = 0; i < sweep->points->len; i++) {
        const SweepPoint *point = sweep_point(sweep, i);
        if (point->threads == wanted->threads && point->ranks == wanted->ranks &&
            point->count == wanted->count) {
            return (int)i;
        }
    }
    return -1;
}

void scaling_curve_set_against(ScalingCurve *curve, const ScalingSweep *other) {
    if (other == NULL) {
        note(curve, "the other commit has no such sweep on this machine");
        return;
    }
    int shared = curve->reference ? find_same_point(other, curve->reference->at) : -1;
    const SweepPoint *reference = shared >= 0 ? sweep_point(other, shared) : NULL;
    if (reference == NULL || !(reference->value->comparison.head > 0) ||
        strcmp(reference->value->head->unit, curve->unit) != 0) {
        note(curve, "the two commits do not both have a value at the reference; choose a count "
                    "that they share with --reference");
        return;
    }
    curve->against = curve_from(other, reference);
    for (guint i = 0; i < curve->point_count; i++) {
        int position = find_same_point(other, curve->points[i].at);
        curve->points[i].against = position >= 0 ? &curve->against->points[position] : NULL;
    }
    if (strcmp(reference->value->run->workload, curve->reference->at->value->run->workload) != 0) {
        note(curve, "the two commits ran different workloads (command, params or dataset)");
    }
}

bool scaling_curve_fits_amdahl(const ScalingCurve *curve) {
    return curve->fit.misfit <= AMDAHL_MOST_MISFIT && curve->fit.serial.value < 1;
}

const char *scaling_curve_axis(const ScalingCurve *curve) {
    if (!curve->sweep->varies_ranks) {
        return "threads";
    }
    return curve->sweep->varies_threads ? "ranks × threads" : "ranks";
}

char *scaling_curve_name(const ScalingCurve *curve) {
    const Series *series = curve->series;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *names[] = {series->benchmark, series->variant};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (strcmp(names[i], CONFIG_DEFAULT_NAME) != 0) {
            g_strv_builder_add(builder, names[i]);
        }
    }
    for (char **param = series->params; *param != NULL; param++) {
        if (!(curve->sweep->varies_threads && g_str_has_prefix(*param, "threads=")) &&
            !(curve->sweep->varies_ranks && g_str_has_prefix(*param, "ranks="))) {
            g_strv_builder_add(builder, *param);
        }
    }
    g_auto(GStrv) parts = g_strv_builder_end(builder);
    return g_strjoinv("/", parts);
}

static bool varies_both(const ScalingCurve *curve) {
    return curve->sweep->varies_ranks && curve->sweep->varies_threads;
}

char *curve_point_label(const ScalingCurve *curve, const CurvePoint *point) {
    return varies_both(curve)
               ? g_strdup_printf("%d × %d", MAX(point->at->ranks, 1), MAX(point->at->threads, 1))
               : g_strdup_printf("%.0f", point->at->count);
}

char *curve_point_phrase(const ScalingCurve *curve, const CurvePoint *point) {
    GString *text = g_string_new(NULL);
    if (curve->sweep->varies_ranks) {
        int ranks = MAX(point->at->ranks, 1);
        g_string_append_printf(text, "%d rank%s", ranks, ranks > 1 ? "s" : "");
    }
    g_string_append(text, varies_both(curve) ? " × " : "");
    if (curve->sweep->varies_threads) {
        int threads = MAX(point->at->threads, 1);
        g_string_append_printf(text, "%d thread%s", threads, threads > 1 ? "s" : "");
    }
    return g_string_free(text, FALSE);
}
