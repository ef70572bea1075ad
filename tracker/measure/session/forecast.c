#include "tracker/measure/session/forecast.h"

#include <math.h>

void forecast_start(Forecast *forecast, int step_count, double now_s) {
    *forecast = (Forecast){step_count, 0, now_s, now_s, NAN};
}

void forecast_step_ends_in(Forecast *forecast, double seconds, double now_s) {
    forecast->step_ends_s = now_s + seconds;
}

void forecast_finish_step(Forecast *forecast, double now_s) {
    forecast->steps_left--;
    forecast->steps_done++;
    forecast->step_started_s = now_s;
    forecast->step_ends_s = NAN;
}

void forecast_skip_step(Forecast *forecast) {
    forecast->steps_left--;
}

Progress forecast_progress(const Forecast *forecast, const char *activity, double now_s) {
    double step_ends_s = forecast->step_ends_s;
    if (isnan(step_ends_s) && forecast->steps_done > 0) {
        double usual_s = (forecast->step_started_s - forecast->started_s) / forecast->steps_done;
        step_ends_s = forecast->step_started_s + usual_s;
    }
    if (isnan(step_ends_s)) {
        return (Progress){activity, NAN, NAN};
    }
    step_ends_s = fmax(step_ends_s, now_s);
    double step_s = (step_ends_s - forecast->started_s) / (forecast->steps_done + 1);
    double left_s = step_ends_s - now_s + step_s * MAX(forecast->steps_left - 1, 0);
    double spent_s = now_s - forecast->started_s;
    return (Progress){activity, spent_s / (spent_s + left_s), left_s};
}
