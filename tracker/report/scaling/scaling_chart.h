// What the terminal's plot and the SVG have in common: the axes, and the lines to draw.
#pragma once

#include "tracker/analysis/scaling/scaling_curve.h"

typedef enum {
    CHART_SPEEDUP,
    CHART_EFFICIENCY,
} ChartKind;

typedef struct {
    double min;
    double max;
    bool logarithmic;
    GArray *ticks; // doubles, rising
} ChartAxis;

typedef struct {
    const ScalingCurve *curve;
    ChartKind kind;
    ChartAxis x; // its ticks are the counts
    ChartAxis y;
} Chart;

// The curve must have a reference. Both axes of speed-up are logarithmic or neither, so the ideal
// is always a straight line.
Chart chart_of(const ScalingCurve *curve, ChartKind kind);
void chart_clear(Chart *chart);

// From 0 to 1, and never beyond.
double chart_position(const ChartAxis *axis, double value);
Estimate chart_value(const Chart *chart, const CurvePoint *point);
// What the chart shows for a speed-up at a count.
double chart_value_of_speedup(const Chart *chart, double speedup, double count);
double chart_ideal(const Chart *chart, double count);
// "8×" or "50%".
char *chart_tick_label(const Chart *chart, double value);
// The next point with a value on the line of this one, or NULL. Each rank count of a sweep over
// both has a line of its own.
const CurvePoint *chart_next_on_line(const ScalingCurve *curve, const CurvePoint *point);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Chart, chart_clear)
