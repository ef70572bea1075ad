// One series on one machine, as `check` follows it from the head back through earlier commits.
#pragma once

#include "tracker/rules/verdict/evidence.h"
#include "tracker/stats/baseline.h"

// The baseline reaches back this many commits that have the series.
#define TRACK_MOST_COMMITS 20

typedef struct Track Track;

// `latest` holds the series' last run at the head, and must outlive the track, which fills it in.
Track *track_new(Evidence *latest);
void track_free(Track *track);
Evidence *track_evidence(const Track *track);

// Offer the head's runs, then the earlier ones, all newest first. What does not fit is left out.
void track_offer_head_run(Track *track, const Run *run, const Measurement *measurement);
void track_offer_earlier_run(Track *track, const Run *run, const Measurement *measurement);
// Nothing before this point is a baseline, though it may still show the noise.
void track_cut(Track *track, const char *acceptance);
bool track_is_complete(const Track *track);

// `alpha` is the series' share of the false-alarm rate.
Baseline track_fit(const Track *track, double alpha);
// Notes a slowdown of over `threshold` that has become the baseline, and that the head still has.
void track_note_old_step(const Track *track, const Baseline *baseline, double threshold);
// Sets the evidence's comparison and notes. The commit that the baseline ends at is named unless
// it is `usual_ancestor`, which may be NULL.
void track_conclude(const Track *track, const Baseline *baseline,
                    const SharedErrorRate *shared_error_rate, const char *usual_ancestor);
