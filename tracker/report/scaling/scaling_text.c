#include "tracker/report/scaling/scaling_text.h"

#include "base/text/units.h"
#include "tracker/report/scaling/scaling_plot.h"
#include "tracker/report/summary/verdicts.h"
#include "tracker/report/text/table.h"

#include <math.h>

// A smaller serial fraction shows as 0%, and sets no limit worth naming.
static const double LEAST_SERIAL = 0.00005;

typedef enum {
    AS_FACTOR,
    AS_WHOLE_PERCENT,
    AS_PERCENT,
} Style;

static char *format_bare(double value, Style style) {
    double shown = style == AS_FACTOR ? value : value * 100;
    int decimals = style == AS_WHOLE_PERCENT ? 0 : fabs(shown) < 9.995 ? 2 : 1;
    shown = fabs(shown) < 0.005 ? 0 : shown;
    return fabs(shown) < 1e6 ? g_strdup_printf("%.*f", decimals, shown)
                             : g_strdup_printf("%.2g", shown);
}

static char *format_value(double value, Style style) {
    g_autofree char *bare = format_bare(value, style);
    return isfinite(value) ? g_strconcat(bare, style == AS_FACTOR ? "×" : "%", NULL) : g_strdup("");
}

static char *format_interval(Estimate estimate, Style style) {
    g_autofree char *low = format_bare(estimate.low, style);
    g_autofree char *high = format_bare(estimate.high, style);
    bool known = isfinite(estimate.low) && isfinite(estimate.high);
    return known ? g_strconcat(low, "–", high, NULL) : g_strdup("");
}

// The longer side of the interval.
static char *format_margin(Estimate estimate) {
    double margin = fmax(estimate.high - estimate.value, estimate.value - estimate.low);
    g_autofree char *percent = units_format_percent(margin / estimate.value);
    return g_strconcat(*percent != '\0' ? "±" : "", percent, NULL);
}

static Tone efficiency_tone(const CurvePoint *point) {
    return point->efficiency.value < 0.5 ? TONE_CAUTION : TONE_PLAIN;
}

static void add_value(Table *table, const ScalingCurve *curve, const CurvePoint *point) {
    if (point != NULL && point->failed) {
        Status status = point->at->value->head->status;
        table_add(table, TONE_BAD, status_class(status == STATUS_OK ? STATUS_NO_VALUE : status));
    } else {
        table_take(table, TONE_PLAIN, units_format(point ? point->value.value : NAN, curve->unit));
    }
}

static void add_failure(Table *table, const CurvePoint *point) {
    if (point->failed && *point->at->value->run->failure != '\0') {
        table_add_note(table, TONE_FAINT, point->at->value->run->failure);
    }
}

static void add_row(Table *table, const ScalingCurve *curve, const CurvePoint *point) {
    bool is_reference = point == curve->reference;
    table_take(table, TONE_STRONG, curve_point_label(curve, point));
    add_value(table, curve, point);
    table_take(table, TONE_FAINT, format_margin(point->value));
    table_take(table, TONE_FAINT,
               point->failed ? g_strdup("")
                             : g_strdup_printf("%d", point->at->value->comparison.n));
    table_take(table, point == curve->best ? TONE_GOOD : TONE_STRONG,
               format_value(point->speedup.value, AS_FACTOR));
    table_take(table, TONE_FAINT,
               format_interval(is_reference ? estimate_none() : point->speedup, AS_FACTOR));
    table_take(table, efficiency_tone(point),
               format_value(point->efficiency.value, AS_WHOLE_PERCENT));
    table_take(
        table, TONE_FAINT,
        format_interval(is_reference ? estimate_none() : point->efficiency, AS_WHOLE_PERCENT));
    table_take(table, TONE_PLAIN,
               isfinite(point->cpus_busy) ? format_bare(point->cpus_busy, AS_FACTOR)
                                          : g_strdup(""));
    table_take(table, TONE_PLAIN, format_value(point->serial.value, AS_PERCENT));
    add_failure(table, point);
}

static void add_speedup_change(Table *table, const ScalingCurve *curve, const CurvePoint *point) {
    Estimate ratio = point->against != NULL && point != curve->reference
                         ? estimate_quotient(point->speedup, point->against->speedup)
                         : estimate_none();
    Tone tone = ratio.high < 1 ? TONE_CAUTION : ratio.low > 1 ? TONE_GOOD : TONE_PLAIN;
    table_take(table, tone, units_format_change(ratio.value - 1));
    table_take(
        table, TONE_FAINT,
        verdicts_describe_interval(&(VerdictRow){.low = ratio.low - 1, .high = ratio.high - 1}));
}

static void add_row_against(Table *table, const ScalingCurve *curve, const CurvePoint *point) {
    const CurvePoint *base = point->against;
    table_take(table, TONE_STRONG, curve_point_label(curve, point));
    add_value(table, curve, base);
    add_value(table, curve, point);
    table_take(table, TONE_PLAIN, format_value(base ? base->speedup.value : NAN, AS_FACTOR));
    table_take(table, TONE_STRONG, format_value(point->speedup.value, AS_FACTOR));
    add_speedup_change(table, curve, point);
    table_take(table, base ? efficiency_tone(base) : TONE_PLAIN,
               format_value(base ? base->efficiency.value : NAN, AS_WHOLE_PERCENT));
    table_take(table, efficiency_tone(point),
               format_value(point->efficiency.value, AS_WHOLE_PERCENT));
    add_failure(table, point);
}

static void render_table(const ScalingCurve *curve, const Terminal *terminal, GString *out) {
    g_autofree char *axis = g_strconcat(">", scaling_curve_axis(curve), NULL);
    const char *const alone[] = {axis,          curve->is_rate ? ">rate" : ">time",
                                 ">",           ">n",
                                 ">speed-up",   ">",
                                 ">efficiency", ">",
                                 ">CPUs busy",  ">serial",
                                 NULL};
    const char *const beside[] = {axis,    curve->is_rate ? ">base rate" : ">base time",
                                  ">head", ">base speed-up",
                                  ">head", ">change",
                                  ">",     ">base efficiency",
                                  ">head", NULL};
    g_autoptr(Table) table = table_new(curve->against ? beside : alone);
    for (guint i = 0; i < curve->point_count; i++) {
        (curve->against ? add_row_against : add_row)(table, curve, &curve->points[i]);
    }
    table_render(table, terminal, out);
}

char *scaling_describe_kind(const ScalingCurve *curve) {
    g_autofree char *from = curve->reference ? curve_point_phrase(curve, curve->reference) : NULL;
    return g_strdup_printf("%s scaling of %s%s%s, on %s",
                           curve->sweep->spec.weak ? "weak" : "strong", curve->sweep->spec.metric,
                           from ? " from " : "", from ? from : "", curve->machine->name);
}

static char *describe_fit(const ScalingCurve *curve) {
    const AmdahlFit *fit = &curve->fit;
    if (fit->serial.value >= 1) {
        return g_strdup("Amdahl's law does not fit: higher counts are no faster");
    }
    if (!scaling_curve_fits_amdahl(curve)) {
        return g_strdup_printf("Amdahl's law does not fit: a point is %.0f%% off its best curve",
                               fit->misfit * 100);
    }
    if (fit->serial.high < -LEAST_SERIAL) {
        return g_strdup("Amdahl fit: better than linear, as when the data come to fit in caches");
    }
    g_autofree char *serial = format_value(fmax(fit->serial.value, 0), AS_PERCENT);
    g_autofree char *interval = format_interval(
        (Estimate){NAN, fmax(fit->serial.low, 0), fmin(fmax(fit->serial.high, 0), 1)}, AS_PERCENT);
    g_autofree char *limit = format_value(amdahl_speedup(fit, INFINITY), AS_FACTOR);
    bool limited = fit->serial.low > LEAST_SERIAL;
    return g_strdup_printf("Amdahl fit: %s serial (%s)%s%s", serial, interval,
                           limited ? ", so the speed-up levels off at " : "", limited ? limit : "");
}

GPtrArray *scaling_findings(const ScalingCurve *curve) {
    GPtrArray *findings = g_ptr_array_new_with_free_func(g_free);
    guint known = 0;
    for (guint i = 0; i < curve->point_count; i++) {
        known += !isnan(curve->points[i].speedup.value);
    }
    if (known < 2) {
        return findings;
    }
    g_autofree char *best = curve_point_phrase(curve, curve->best);
    g_autofree char *speedup = format_value(curve->best->speedup.value, AS_FACTOR);
    g_autofree char *poor = curve->under_half ? curve_point_phrase(curve, curve->under_half) : NULL;
    g_ptr_array_add(findings, g_strdup_printf("best at %s, %s; efficiency %s%s", best, speedup,
                                              poor ? "falls under 50% at " : "stays at 50% or more",
                                              poor ? poor : ""));
    if (!isnan(curve->fit.serial.value)) {
        g_ptr_array_add(findings, describe_fit(curve));
    }
    return findings;
}

// Returns how many there were.
static guint render_findings(const ScalingCurve *curve, const char *prefix,
                             const Terminal *terminal, GString *out) {
    g_autoptr(GPtrArray) findings = scaling_findings(curve);
    for (guint i = 0; i < findings->len; i++) {
        terminal_append_wrapped(out, terminal, TONE_PLAIN, prefix, findings->pdata[i]);
    }
    return findings->len;
}

static void render_curve(const ScalingCurve *curve, const Terminal *terminal, GString *out) {
    g_autofree char *name = scaling_curve_name(curve);
    g_autofree char *kind = scaling_describe_kind(curve);
    g_string_append(out, "\n  ");
    terminal_append(out, terminal, TONE_ACCENT, name);
    terminal_append_lines(out, terminal, TONE_FAINT, *name != '\0' ? ": " : "", kind);
    g_string_append_c(out, '\n');
    render_table(curve, terminal, out);
    g_string_append_c(out, '\n');
    if (curve->against != NULL) {
        render_findings(curve->against, "  base: ", terminal, out);
    }
    guint found = render_findings(curve, curve->against ? "  head: " : "  ", terminal, out);
    for (guint i = 0; i < curve->notes->len; i++) {
        terminal_append_wrapped(out, terminal, TONE_CAUTION, "  ", curve->notes->pdata[i]);
    }
    if (found > 0) {
        g_string_append_c(out, '\n');
        scaling_plot(curve, terminal, out);
    }
}

static void render_commit(const ScalingStudy *study, const char *role, const Terminal *terminal,
                          GString *out) {
    g_autofree char *description = verdicts_describe_commit(study->commit, study->head.dirty);
    terminal_append_lines(out, terminal, TONE_STRONG, role, description);
}

void scaling_render(const ScalingStudy *study, const Terminal *terminal, GString *out) {
    if (study->against != NULL) {
        render_commit(study->against, "base  ", terminal, out);
    }
    render_commit(study, study->against ? "head  " : "", terminal, out);
    for (guint i = 0; i < study->curves->len; i++) {
        render_curve(study->curves->pdata[i], terminal, out);
    }
}
