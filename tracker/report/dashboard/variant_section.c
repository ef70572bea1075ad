// The variants of one commit, each against the reference.
#include "tracker/analysis/scaling/measured_ratio.h"
#include "tracker/report/dashboard/packing.h"
#include "tracker/report/dashboard/sections.h"
#include "tracker/rules/sweeps/scaling_series.h"
#include "tracker/rules/sweeps/scaling_sweep.h"
#include "tracker/rules/verdict/rows.h"
#include "tracker/stats/describe.h"
#include "tracker/stats/scaling.h"

#include <math.h>
#include <string.h>

// More are drawn as this many, evenly spaced by rank.
#define MOST_SAMPLES_DRAWN 60

static const double *samples_of(const Evidence *evidence) {
    return (const double *)(void *)evidence->head->samples->data;
}

static Estimate speedup_over(const Evidence *one, const Evidence *reference) {
    if (evidence_failed(one) || evidence_failed(reference) ||
        strcmp(one->head->unit, reference->head->unit) != 0) {
        return estimate_none();
    }
    if (one == reference) {
        return (Estimate){1, NAN, NAN};
    }
    const Evidence *above = one->head->better == BETTER_HIGHER ? one : reference;
    const Evidence *below = above == one ? reference : one;
    bool rounds =
        sweep_points_interleaved(&(SweepPoint){.value = one}, &(SweepPoint){.value = reference});
    return measured_ratio(above->head, below->head, rounds);
}

// The speed-up with its interval, the three quartiles, then the samples in ascending order.
static char *pack_figures(const Evidence *one, Estimate speedup) {
    GString *packed = g_string_new(NULL);
    guint count = one->head->samples->len;
    g_autofree double *sorted = stats_sorted(samples_of(one), count);
    double figures[] = {speedup.value,
                        speedup.low,
                        speedup.high,
                        stats_quantile(sorted, count, 0.25),
                        measured_level(one->head).value,
                        stats_quantile(sorted, count, 0.75)};
    int64_t previous = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        pack_value(packed, figures[i], &previous);
    }
    guint drawn = MIN(count, MOST_SAMPLES_DRAWN);
    for (size_t i = 0; i < drawn; i++) {
        pack_value(packed, sorted[i * (count - 1) / MAX(drawn - 1, 1)], &previous);
    }
    return g_string_free(packed, false);
}

// The config's first variant, else the one called `default`, else the first that was stored.
static const Evidence *choose_reference(const GPtrArray *members, const Config *config) {
    const char *names[] = {((const ConfigEntry *)config->variants->pdata[0])->name,
                           DEFAULT_VARIANT};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        for (guint j = 0; j < members->len; j++) {
            const Evidence *member = members->pdata[j];
            if (strcmp(member->head->series.variant, names[i]) == 0) {
                return member;
            }
        }
    }
    return members->pdata[0];
}

static void add_member(json_object *rows, const Evidence *one, const Evidence *reference,
                       const StatusTable *status_table) {
    json_object *row = json_add_row(rows);
    g_autofree char *figures = pack_figures(one, speedup_over(one, reference));
    json_put_integer(row, "series",
                     status_table_find(status_table, one->run->machine->name, &one->head->series));
    json_put_integer(row, "n", one->head->samples->len);
    json_put_text(row, "figures", figures);
    if (evidence_failed(one)) {
        json_put_text(row, "failure",
                      *one->run->failure ? one->run->failure : status_name(one->head->status));
    }
}

// The reference comes first.
static void add_group(json_object *groups, const GPtrArray *members,
                      const StatusTable *status_table) {
    const Evidence *reference = choose_reference(members, status_table->check.config);
    bool varied = false;
    for (guint i = 0; i < members->len; i++) {
        const Evidence *member = members->pdata[i];
        varied |= strcmp(member->head->series.variant, reference->head->series.variant) != 0;
    }
    if (!varied) {
        return;
    }
    json_object *group = json_add_row(groups);
    json_put_text(group, "unit", reference->head->unit);
    json_put_text(group, "index", reference->head->series.index);
    json_object *rows = json_put_array(group, "members");
    add_member(rows, reference, reference, status_table);
    for (guint i = 0; i < members->len; i++) {
        if (members->pdata[i] != reference) {
            add_member(rows, members->pdata[i], reference, status_table);
        }
    }
}

// A parameter that one variant alone has, such as a tile size, does not change the problem.
static char *problem_key(const Evidence *one, const Config *config) {
    const Series *series = &one->head->series;
    const ConfigEntry *variant = config_variant(config, series->variant);
    const ConfigEntry *reference = config->variants->pdata[0];
    const GPtrArray *own = variant && !reference->settings.params ? variant->settings.params : NULL;
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    for (char **param = series->params; *param != NULL; param++) {
        bool is_own = false;
        for (guint i = 0; own != NULL && i < own->len; i++) {
            const char *name = ((const Variable *)own->pdata[i])->name;
            is_own |= g_str_has_prefix(*param, name) && (*param)[strlen(name)] == '=';
        }
        if (!is_own) {
            g_ptr_array_add(shared, *param);
        }
    }
    g_ptr_array_add(shared, NULL);
    g_autofree char *problem = scaling_case_key(series->benchmark, "", (char **)shared->pdata);
    return g_strjoin("\n", one->run->machine->name, problem, series->metric, series->index, NULL);
}

void section_add_variants(json_object *groups, const GPtrArray *evidence,
                          const StatusTable *status_table) {
    g_autoptr(GPtrArray) problems =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < evidence->len; i++) {
        Evidence *one = evidence->pdata[i];
        if (!one->head->gates || scaling_is_derived(one->head) ||
            status_table_find(status_table, one->run->machine->name, &one->head->series) < 0) {
            continue;
        }
        g_autofree char *key = problem_key(one, status_table->check.config);
        GPtrArray *members = g_hash_table_lookup(by_key, key);
        if (members == NULL) {
            members = g_ptr_array_new();
            g_ptr_array_add(problems, members);
            g_hash_table_insert(by_key, g_steal_pointer(&key), members);
        }
        g_ptr_array_add(members, one);
    }
    for (guint i = 0; i < problems->len; i++) {
        add_group(groups, problems->pdata[i], status_table);
    }
}
