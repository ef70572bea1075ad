// The time left in a command that consists of similar steps, such as benchmarks at commits.
#pragma once

#include "tracker/measure/session/observer.h"

typedef struct {
    int steps_left; // the current one among them
    int steps_done;
    double started_s;
    double step_started_s;
    double step_ends_s; // NAN while unknown
} Forecast;

void forecast_start(Forecast *forecast, int step_count, double now_s);
void forecast_step_ends_in(Forecast *forecast, double seconds, double now_s);
void forecast_finish_step(Forecast *forecast, double now_s);
// A step that took no time says nothing about the others.
void forecast_skip_step(Forecast *forecast);

Progress forecast_progress(const Forecast *forecast, const char *activity, double now_s);
