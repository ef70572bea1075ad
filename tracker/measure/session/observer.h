// How measuring tells its caller what is going on. Nothing in this folder prints.
#pragma once

#include "store/records.h"

typedef struct {
    const char *activity; // "building O3", "timing gradient"
    double fraction;      // of the whole command; NAN until there is an estimate
    double seconds_left;  // likewise
} Progress;

typedef struct {
    void (*progress)(void *data, const Progress *progress);
    // Each distinct sentence comes once.
    void (*warning)(void *data, const char *sentence);
    // `log_tail` may be "", and `log_path` NULL.
    void (*failure)(void *data, const char *sentence, const char *log_tail, const char *log_path);
    void *data;
} Observer;
