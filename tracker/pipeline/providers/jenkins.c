// Jenkins, with the variables of its Git plugin and of multibranch projects.
#include "tracker/pipeline/job.h"

static char *branch_name(void) {
    const char *branch = ci_variable("BRANCH_NAME");
    if (branch) {
        return g_strdup(branch);
    }
    branch = ci_variable("GIT_BRANCH");
    return g_strdup(branch && g_str_has_prefix(branch, "origin/") ? branch + strlen("origin/")
                                                                  : branch);
}

// A rebuild names its own commit as the previous one.
static char *previous_commit(void) {
    const char *previous = ci_variable("GIT_PREVIOUS_COMMIT");
    bool usable = previous && !ci_variable_is("GIT_COMMIT", previous);
    return ci_commit_id(usable ? previous : ci_variable("GIT_PREVIOUS_SUCCESSFUL_COMMIT"));
}

static char *commit_prefix(void) {
    g_autofree char *url = g_strdup(ci_variable("GIT_URL"));
    if (url && g_str_has_suffix(url, ".git")) {
        url[strlen(url) - strlen(".git")] = '\0';
    }
    return ci_link(url, "/commit/");
}

static void describe(CiJob *job) {
    job->job_url = ci_link(ci_variable("BUILD_URL"), "");
    job->commit_prefix = commit_prefix();
    g_autofree char *branch = branch_name();
    job->pull_request = ci_variable("CHANGE_ID") != NULL;
    if (job->pull_request) {
        job->request_number = g_strdup(ci_variable("CHANGE_ID"));
        job->target_branch = g_strdup(ci_variable("CHANGE_TARGET"));
        job->without_secrets = ci_variable("CHANGE_FORK") != NULL;
        // Jenkins fetches the request as origin/PR-12 and makes the test merge itself.
        job->request_head = branch ? g_strconcat("refs/remotes/origin/", branch, NULL) : NULL;
        return;
    }
    job->before = previous_commit();
    job->default_branch = ci_variable_is("BRANCH_IS_PRIMARY", "true") ? g_strdup(branch) : NULL;
    job->branch = g_steal_pointer(&branch);
}

const CiProvider jenkins_provider = {
    .name = "jenkins",
    .markers = (const char *const[]){"JENKINS_URL", "JENKINS_HOME", NULL},
    .clone_advice = "turn off the shallow clone",
    .describe = describe,
};
