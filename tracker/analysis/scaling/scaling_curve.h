// What one sweep says about scaling.
#pragma once

#include "tracker/rules/sweeps/scaling_sweep.h"
#include "tracker/stats/scaling.h"

// A curve further than this from a point does not describe the sweep.
#define AMDAHL_MOST_MISFIT 0.15

// A number that is not known is NAN.
typedef struct CurvePoint {
    const SweepPoint *at;
    bool failed;
    Estimate value; // of the metric: a time, or a rate
    double ideal;   // speed-up
    Estimate speedup;
    Estimate efficiency;
    Estimate serial;                  // Karp-Flatt
    double cpus_busy;                 // CPU time over elapsed time
    const struct CurvePoint *against; // the same point of the other commit, or NULL
} CurvePoint;

typedef struct ScalingCurve {
    const ScalingSweep *sweep;
    const Series *series; // of one point: its benchmark, variant and other parameters hold for all
    const Machine *machine;
    const char *unit;
    bool is_rate; // more is better
    CurvePoint *points;
    guint point_count;
    const CurvePoint *reference;  // NULL if no point has a positive value, as is `best`
    const CurvePoint *best;       // the highest speed-up
    const CurvePoint *under_half; // the first after the reference with efficiency < 50%, or NULL
    AmdahlFit fit;
    GPtrArray *notes;             // sentences
    struct ScalingCurve *against; // owned: the same sweep at another commit, or NULL
} ScalingCurve;

// Borrows the sweep.
ScalingCurve *scaling_curve_new(const ScalingSweep *sweep);
void scaling_curve_free(ScalingCurve *curve);
// Sets `against`, counted from the same reference, or adds a note on why not. `other` may be NULL.
void scaling_curve_set_against(ScalingCurve *curve, const ScalingSweep *other);

bool scaling_curve_fits_amdahl(const ScalingCurve *curve);
// "threads", "ranks" or "ranks × threads".
const char *scaling_curve_axis(const ScalingCurve *curve);
// "gradient/openmp/size=8"; "" if nothing has a name.
char *scaling_curve_name(const ScalingCurve *curve);
// "4", or in a sweep over both "2 × 4".
char *curve_point_label(const ScalingCurve *curve, const CurvePoint *point);
// "1 thread", "2 ranks × 4 threads".
char *curve_point_phrase(const ScalingCurve *curve, const CurvePoint *point);
