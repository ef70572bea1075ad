#include "tracker/superbench/analysis/statistics.h"

#include "tracker/stats/describe.h"
#include "tracker/superbench/analysis/groups.h"

#include <math.h>
#include <string.h>

static void row_clear(gpointer data) {
    g_free(((StatisticRow *)data)->metric);
}

static void section_free(gpointer data) {
    g_array_unref(((StatisticSection *)data)->rows);
    g_free(data);
}

void fleet_statistics_free(FleetStatistics *statistics) {
    g_ptr_array_unref(statistics->sections);
    g_ptr_array_unref(statistics->warnings);
    g_free(statistics);
}

static double extreme(const GArray *values, double (*pick)(double, double)) {
    double result = NAN;
    for (guint i = 0; i < values->len; i++) {
        result = pick(result, g_array_index(values, double, i));
    }
    return result;
}

static double compute(const Statistic *statistic, const GArray *values) {
    const double *items = (const double *)values->data;
    switch (statistic->kind) {
    case STATISTIC_COUNT:
        return values->len;
    case STATISTIC_MIN:
        return extreme(values, fmin);
    case STATISTIC_MAX:
        return extreme(values, fmax);
    case STATISTIC_MEAN:
        return group_mean(values);
    case STATISTIC_STD:
        return stats_standard_deviation(items, values->len);
    case STATISTIC_PERCENTILE:
        break;
    }
    return stats_quantile(items, values->len, statistic->percent / 100.0);
}

// A rule's values share one type in SuperBench, and a gap in a group's table makes it a real.
static bool gives_integers(const SummaryRule *rule, const GPtrArray *groups, const RawData *data) {
    bool only_counts = true;
    for (guint i = 0; i < rule->statistics->len; i++) {
        StatisticKind kind = g_array_index(rule->statistics, Statistic, i).kind;
        if (kind != STATISTIC_COUNT && kind != STATISTIC_MIN && kind != STATISTIC_MAX) {
            return false;
        }
        only_counts &= kind == STATISTIC_COUNT;
    }
    for (guint i = 0; !only_counts && i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        if (group->columns->len != ((const Group *)groups->pdata[0])->columns->len ||
            !group_is_integers(group, data)) {
            return false;
        }
    }
    return true;
}

static void add_rows(GArray *rows, const SummaryRule *rule, const GPtrArray *groups,
                     const RawData *data) {
    const Statistic *statistics = (const Statistic *)rule->statistics->data;
    guint each = rule->statistics->len;
    for (guint i = 0; groups->len == 0 && i < each; i++) {
        StatisticRow blank = {.statistic = statistics[i].name, .value = NAN};
        g_array_append_val(rows, blank);
    }
    bool integer = gives_integers(rule, groups, data);
    guint first = rows->len;
    g_array_set_size(rows, first + groups->len * each);
#pragma omp parallel for schedule(dynamic) if (groups->len > 1)
    for (guint i = 0; i < groups->len; i++) {
        const Group *group = groups->pdata[i];
        GArray *values = group_values(group, data);
        for (guint j = 0; j < each; j++) {
            g_array_index(rows, StatisticRow, first + i * each + j) =
                (StatisticRow){g_strdup(group->name), statistics[j].name,
                               compute(&statistics[j], values), integer};
        }
        g_array_unref(values);
    }
}

static StatisticSection *section_for(GPtrArray *sections, const char *category) {
    for (guint i = 0; i < sections->len; i++) {
        if (strcmp(((StatisticSection *)sections->pdata[i])->category, category) == 0) {
            return sections->pdata[i];
        }
    }
    StatisticSection *section = g_new(StatisticSection, 1);
    *section = (StatisticSection){category, g_array_new(FALSE, FALSE, sizeof(StatisticRow))};
    g_array_set_clear_func(section->rows, row_clear);
    g_ptr_array_add(sections, section);
    return section;
}

FleetStatistics *fleet_statistics_new(const RawData *data, const GPtrArray *rules, GError **error) {
    g_autoptr(FleetStatistics) statistics = g_new(FleetStatistics, 1);
    *statistics = (FleetStatistics){data, g_ptr_array_new_with_free_func(section_free),
                                    g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < rules->len; i++) {
        const SummaryRule *rule = rules->pdata[i];
        g_autoptr(GPtrArray) groups = groups_select(data, rule, statistics->warnings, error);
        if (groups == NULL) {
            return NULL;
        }
        add_rows(section_for(statistics->sections, rule->category)->rows, rule, groups, data);
    }
    return g_steal_pointer(&statistics);
}
