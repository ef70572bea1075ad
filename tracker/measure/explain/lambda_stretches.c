#include "tracker/measure/explain/lambda_stretches.h"

#include <string.h>

// Catch::Benchmark::Detail::BenchmarkFunction::model<...> and nanobench::Bench::run<...>, mangled.
static const char *const wrappers[] = {"17BenchmarkFunction5modelI", "9nanobench5Bench3runI"};

static const char *innermost_wrapper(const Frame *frame) {
    for (; frame != NULL; frame = frame->caller) {
        for (size_t i = 0; frame->symbol != NULL && i < G_N_ELEMENTS(wrappers); i++) {
            if (strstr(frame->symbol, wrappers[i]) != NULL) {
                return frame->symbol;
            }
        }
    }
    return NULL;
}

guint *lambda_stretches_find(const Profile *profile, guint *count) {
    guint *stretches = g_new(guint, profile->samples->len);
    const char *current = NULL;
    *count = 0;
    for (guint i = 0; i < profile->samples->len; i++) {
        const char *wrapper =
            innermost_wrapper(g_array_index(profile->samples, ProfileSample, i).frame);
        if (wrapper != NULL && g_strcmp0(wrapper, current) != 0) {
            current = wrapper;
            (*count)++;
        }
        stretches[i] = wrapper != NULL ? *count - 1 : G_MAXUINT;
    }
    return stretches;
}
