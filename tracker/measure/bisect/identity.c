#include "tracker/measure/bisect/identity.h"

#include "tracker/measure/target/eras.h"
#include "tracker/measure/target/readings.h"
#include "tracker/measure/target/recipe.h"
#include "variants/plan/case_hash.h"

#include <string.h>

static void add_facts(GString *facts, const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(facts, "%zu %s\n", texts[i] ? strlen(texts[i]) : 0,
                               texts[i] ? texts[i] : "");
    }
}

static void add_threshold(GString *facts, const Config *config, const Case *item,
                          const char *metric) {
    Judging judging = config_judging(config, item->benchmark, item->variant, metric);
    g_string_append_printf(facts, "%g %d\n", judging.threshold, judging.threshold_on_metric);
}

static void add_case(GString *facts, const Config *config, const Case *item) {
    g_autofree char *name = case_name(item);
    g_autofree char *recipe = case_recipe_hash(item);
    add_facts(facts, (const char *const[]){name, recipe, item->overlap ? "overlap" : ""}, 3);
    for (const char *const *metric = readings_usage_metrics; *metric != NULL; metric++) {
        add_threshold(facts, config, item, *metric);
    }
    for (guint i = 0; i < item->metrics->len; i++) {
        add_threshold(facts, config, item, ((const MetricSpec *)item->metrics->pdata[i])->name);
    }
}

// A commit that was skipped may build once its era is mended.
static bool add_eras(GString *facts, Session *session, const Case *item, GError **error) {
    const GPtrArray *eras = session->setup.config->eras;
    for (guint i = 0; eras != NULL && i < eras->len; i++) {
        const Era *era = eras->pdata[i];
        const Case *old = eras_case(session, item, era, error);
        if (old == NULL) {
            return false;
        }
        g_autofree char *recipe = case_recipe_hash(old);
        add_facts(facts, (const char *const[]){era->until, recipe}, 2);
    }
    return true;
}

char *identity_of_bisection(const Tester *tester, const Commit *oldest, const Commit *newest,
                            GError **error) {
    Session *session = tester->session;
    const Source source = tester_source(newest);
    g_autoptr(ComparisonPlan) comparison_plan = tester_line_up(tester, NULL, &source, NULL, error);
    if (comparison_plan == NULL) {
        return NULL;
    }
    const GRegex *pattern = tester->followed_series.pattern;
    const char *const setting[] = {PACELINE_VERSION,
                                   oldest->id,
                                   newest->id,
                                   session->machine->name,
                                   session->host->cpu_model,
                                   session->host->kernel,
                                   pattern ? g_regex_get_pattern(pattern) : NULL,
                                   session->setup.overrides.threshold,
                                   tester->own.path,
                                   tester->own.profile};
    g_autoptr(GString) facts = g_string_new(NULL);
    add_facts(facts, setting, G_N_ELEMENTS(setting));
    g_string_append_printf(facts, "%" G_GINT64_FORMAT "\n", session->host->libraries_changed_us);
    for (guint i = 0; i < session->plan->cases->len; i++) {
        add_case(facts, session->setup.config, session->plan->cases->pdata[i]);
        if (!add_eras(facts, session, session->plan->cases->pdata[i], error)) {
            return NULL;
        }
    }
    for (guint i = 0; i < comparison_plan->case_pairs->len; i++) {
        const Case *item = g_array_index(comparison_plan->case_pairs, CasePair, i).head;
        g_autoptr(Workload) workload = recipe_workload(session, item, error);
        const Build *build = workload ? recipe_build(session, item, &source, error) : NULL;
        if (build == NULL) {
            return NULL;
        }
        g_autofree char *inputs = inputs_to_text(workload->inputs);
        add_facts(facts,
                  (const char *const[]){workload->hash, inputs, build->compiler, build->flags}, 4);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, (gssize)facts->len);
}
