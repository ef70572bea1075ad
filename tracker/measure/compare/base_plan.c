#include "tracker/measure/compare/base_plan.h"

#include "tracker/measure/target/readings.h"
#include "variants/plan/case_hash.h"

#include <string.h>

Plan *base_plan_new(const Session *session, const Config *config) {
    PlanOverrides unselected = session->setup.overrides;
    unselected.benchmarks = NULL;
    unselected.variants = NULL;
    return plan_new(config, &unselected, session->host, NULL);
}

static bool is_same_point(const Case *one, const Case *other) {
    return strcmp(one->variant, other->variant) == 0 &&
           g_strv_equal((const char *const *)one->params, (const char *const *)other->params);
}

static const Case *find_successor(const Case *old, const Plan *today) {
    for (guint i = 0; i < today->cases->len; i++) {
        const Case *item = today->cases->pdata[i];
        if ((strcmp(item->benchmark, old->benchmark) == 0 ||
             g_strv_contains(item->aliases, old->benchmark)) &&
            is_same_point(old, item)) {
            return item;
        }
    }
    return NULL;
}

bool base_plan_owns(const Plan *base_plan, const Plan *today, const Case *item) {
    bool owns = false;
    for (guint i = 0; i < base_plan->cases->len; i++) {
        const Case *own = base_plan->cases->pdata[i];
        if (strcmp(own->benchmark, item->benchmark) != 0 ||
            strcmp(own->variant, item->variant) != 0) {
            continue;
        }
        // Speed-ups are stored with each point, and start from the lowest.
        if (own->threads <= item->threads && own->ranks <= item->ranks &&
            (own->threads > 0 || own->ranks > 0) && find_successor(own, today) == NULL) {
            return false;
        }
        owns |= is_same_point(own, item) && case_is_alike(own, item);
    }
    return owns;
}

// With a group `name`, or a `format`, only the output can tell.
static bool may_give_metric(const Case *item, const char *name) {
    bool may = item->format != NULL;
    for (guint i = 0; !may && i < item->metrics->len; i++) {
        const MetricSpec *metric = item->metrics->pdata[i];
        may = metric->name_group >= 0 || strcmp(metric->name, name) == 0;
    }
    return may;
}

bool base_plan_has(const Plan *base_plan, const Case *item) {
    bool has = false;
    for (guint i = 0; !has && i < base_plan->cases->len; i++) {
        const Case *own = base_plan->cases->pdata[i];
        has = g_str_equal(own->variant, item->variant) &&
              (g_str_equal(own->benchmark, item->benchmark) ||
               g_strv_contains(item->aliases, own->benchmark));
    }
    return has;
}

static void gone_series_clear(gpointer gone) {
    series_clear(&((GoneSeries *)gone)->series);
}

GArray *gone_series_array_new(void) {
    GArray *gone = g_array_new(FALSE, FALSE, sizeof(GoneSeries));
    g_array_set_clear_func(gone, gone_series_clear);
    return gone;
}

static void add_gone(GArray *gone, const Case *old, const char *metric, bool is_whole) {
    GoneSeries one = {.whole_case = is_whole ? old : NULL};
    series_init(&one.series, old->benchmark, old->variant, (const char *const *)old->params, metric,
                NULL);
    g_array_append_val(gone, one);
}

void base_plan_add_gone(const Plan *base_plan, const Plan *today, GArray *gone) {
    for (guint i = 0; i < base_plan->cases->len; i++) {
        const Case *old = base_plan->cases->pdata[i];
        const Case *successor = find_successor(old, today);
        if (successor == NULL) {
            add_gone(gone, old, METRIC_ELAPSED, true);
        }
        for (guint j = 0; successor != NULL && j < old->metrics->len; j++) {
            const MetricSpec *metric = old->metrics->pdata[j];
            if (metric->name_group < 0 && !may_give_metric(successor, metric->name)) {
                add_gone(gone, old, metric->name, false);
            }
        }
    }
}
