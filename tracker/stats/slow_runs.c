#include "tracker/stats/slow_runs.h"

#include <math.h>

#define MISS_CHANCE 0.05
enum {
    HALVINGS = 40
};

void slow_runs_add(SlowRuns *runs, const double *samples, size_t count, double level,
                   bool higher_is_better) {
    bool was_slow = false;
    for (size_t i = 0; i < count; i++) {
        bool is_slow = higher_is_better ? samples[i] < level / OUTLYING_RATIO
                                        : samples[i] > level * OUTLYING_RATIO;
        runs->streaks += is_slow && !was_slow;
        was_slow = is_slow;
    }
    runs->samples += count;
}

static double log_choose(size_t all, size_t chosen) {
    return lgamma((double)all + 1) - lgamma((double)chosen + 1) -
           lgamma((double)(all - chosen) + 1);
}

double slow_runs_chance(SlowRuns earlier, SlowRuns head) {
    size_t streaks = earlier.streaks + head.streaks;
    double chance = 0;
    for (size_t own = head.streaks; own <= streaks && own <= head.samples; own++) {
        chance += exp(log_choose(head.samples, own) + log_choose(earlier.samples, streaks - own) -
                      log_choose(earlier.samples + head.samples, streaks));
    }
    return chance;
}

// The rate at which fewer than `streaks` of the samples begin one with this chance.
static double rate_for(size_t samples, size_t streaks, double chance) {
    double low = 0;
    double high = 1;
    for (int i = 0; i < HALVINGS; i++) {
        double rate = (low + high) / 2;
        double fewer = 0;
        for (size_t count = 0; count < streaks && count <= samples; count++) {
            fewer += exp(log_choose(samples, count) + (double)count * log(rate) +
                         (double)(samples - count) * log1p(-rate));
        }
        *(fewer > chance ? &low : &high) = rate;
    }
    return low;
}

void slow_runs_bounds(SlowRuns runs, double alpha, double *least, double *most) {
    double seen = (double)runs.streaks / (double)runs.samples;
    *least = rate_for(runs.samples, runs.streaks, 1 - alpha) / seen;
    *most = rate_for(runs.samples, runs.streaks + 1, alpha) / seen;
}

double slow_runs_unseen_share(size_t count) {
    return 1 - pow(MISS_CHANCE, 1 / (double)count);
}
