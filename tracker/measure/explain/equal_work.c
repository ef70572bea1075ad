#include "tracker/measure/explain/equal_work.h"

#include "tracker/measure/explain/lambda_stretches.h"

#include <math.h>
#include <string.h>

// The cases that one function runs, such as BM_sort/64 and BM_sort/1024.
typedef struct {
    double ratio_sum; // of the head's time for an iteration to the base's
    int case_count;
    double sampled[SIDE_COUNT];
} Family;

static Family *add_case(GHashTable *families, const char *name, double ratio) {
    Family *family = g_hash_table_lookup(families, name);
    if (family == NULL) {
        family = g_new0(Family, 1);
        g_hash_table_insert(families, g_strdup(name), family);
    }
    family->ratio_sum += isnan(ratio) ? 0 : ratio;
    family->case_count += !isnan(ratio);
    return family;
}

// Each profiled pair takes the ratio of another plain pair, so that their noise shows.
static double ratio_of(const ProfiledCase *profiled_case, const char *metric) {
    const GArray *base = target_samples(profiled_case->pairs->sides[BASE], metric);
    const GArray *head = target_samples(profiled_case->pairs->sides[HEAD], metric);
    if (base == NULL || head == NULL || MIN(base->len, head->len) == 0) {
        return NAN;
    }
    guint pair = profiled_case->profiles[HEAD]->len % MIN(base->len, head->len);
    double base_s = g_array_index(base, double, pair);
    double head_s = g_array_index(head, double, pair);
    return base_s > 0 && head_s > 0 ? head_s / base_s : NAN;
}

// A side's metrics that end in either way, in the order of the harness's report.
static GPtrArray *times_of(const Target *target, const char *suffix, const char *other_suffix) {
    GPtrArray *metrics = g_ptr_array_new();
    for (guint i = 0; i < target->run->measurements->len; i++) {
        char *metric = ((const Measurement *)target->run->measurements->pdata[i])->series.metric;
        if (g_str_has_suffix(metric, suffix) || g_str_has_suffix(metric, other_suffix)) {
            g_ptr_array_add(metrics, metric);
        }
    }
    return metrics;
}

static void add_named_families(const ProfiledCase *profiled_case, GHashTable *families) {
    g_autoptr(GPtrArray) metrics =
        times_of(profiled_case->pairs->sides[HEAD], "/cpu_time", "/time/op");
    for (guint i = 0; i < metrics->len; i++) {
        double ratio = ratio_of(profiled_case, metrics->pdata[i]);
        g_auto(GStrv) parts = g_strsplit(metrics->pdata[i], "/", 3);
        g_autofree char *of_fixture = g_strconcat(parts[0], "_", parts[1], "_Benchmark", NULL);
        add_case(families, of_fixture, ratio);
        // A template's arguments are spelt otherwise in its symbol.
        parts[0][strcspn(parts[0], "<")] = '\0';
        add_case(families, parts[0], ratio);
    }
}

// By the outermost word that names one, whatever namespace or package it is in.
static Family *named_family(GHashTable *families, Profile *profile, const Frame *frame) {
    Family *family = frame ? named_family(families, profile, frame->caller) : NULL;
    const char *function = frame && !family ? profile_function(profile, frame) : NULL;
    g_auto(GStrv) words = g_strsplit_set(function ? function : "", " :.<>(),", -1);
    for (char **word = words; family == NULL && *word != NULL; word++) {
        family = g_hash_table_lookup(families, *word);
    }
    return family;
}

static bool differ_only_in_digits(const char *one, const char *other) {
    for (;; one++, other++) {
        one += strspn(one, "0123456789#");
        other += strspn(other, "0123456789#");
        if (*one != *other || *one == '\0') {
            return *one == *other;
        }
    }
}

// The family of each stretch of a side's profile, or none if the report has another number.
// Cases that a loop makes share their lambda, and so one stretch.
static GPtrArray *ordered_families(const ProfiledCase *profiled_case, int side, guint stretch_count,
                                   GHashTable *families) {
    g_autoptr(GPtrArray) metrics = times_of(profiled_case->pairs->sides[side], "/time", "/elapsed");
    GPtrArray *ordered = g_ptr_array_new();
    const char *first = NULL;
    for (guint i = 0; i < metrics->len; i++) {
        const char *metric = metrics->pdata[i];
        bool is_new =
            first == NULL || metrics->len == stretch_count || !differ_only_in_digits(first, metric);
        first = is_new ? metric : first;
        Family *family = add_case(families, first, ratio_of(profiled_case, metric));
        if (is_new) {
            g_ptr_array_add(ordered, family);
        }
    }
    g_ptr_array_set_size(ordered, ordered->len == stretch_count ? (int)stretch_count : 0);
    return ordered;
}

// For each sample of a side's latest profile, its Family or NULL.
static GPtrArray *families_of_samples(const ProfiledCase *profiled_case, int side,
                                      GHashTable *families) {
    Profile *profile = profiled_case_latest(profiled_case, side);
    guint stretch_count = 0;
    g_autofree guint *stretches = lambda_stretches_find(profile, &stretch_count);
    // Callgrind's samples are in no order.
    g_autoptr(GPtrArray) ordered = ordered_families(
        profiled_case, side, profiled_case->profiler->simulates ? 0 : stretch_count, families);
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < profile->samples->len; i++) {
        const Frame *frame = g_array_index(profile->samples, ProfileSample, i).frame;
        g_ptr_array_add(found, stretches[i] < ordered->len
                                   ? ordered->pdata[stretches[i]]
                                   : named_family(families, profile, frame));
    }
    return found;
}

void equal_work_scale(const ProfiledCase *profiled_case) {
    if (profiled_case->pairs->sides[HEAD]->item->format == NULL) {
        return;
    }
    g_autoptr(GHashTable) families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    add_named_families(profiled_case, families);
    g_autoptr(GPtrArray) of_base = families_of_samples(profiled_case, BASE, families);
    g_autoptr(GPtrArray) of_head = families_of_samples(profiled_case, HEAD, families);
    for (int side = 0; side < SIDE_COUNT; side++) {
        const GArray *samples = profiled_case_latest(profiled_case, side)->samples;
        for (guint i = 0; i < samples->len; i++) {
            Family *family = (side == BASE ? of_base : of_head)->pdata[i];
            if (family != NULL) {
                family->sampled[side] += g_array_index(samples, ProfileSample, i).weight;
            }
        }
    }
    GArray *samples = profiled_case_latest(profiled_case, HEAD)->samples;
    for (guint i = 0; i < samples->len; i++) {
        const Family *family = of_head->pdata[i];
        if (family != NULL && family->case_count > 0 && family->sampled[BASE] > 0 &&
            family->sampled[HEAD] > 0) {
            // The cases of a family have about equal shares of the base's time.
            g_array_index(samples, ProfileSample, i).weight *=
                family->ratio_sum / family->case_count * family->sampled[BASE] /
                family->sampled[HEAD];
            profiled_case->explained->equal_work = true;
        }
    }
}
