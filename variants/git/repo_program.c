// Running the `git` program.
#include "variants/git/repo_private.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

GStrv repo_neutral_environment(void) {
    static const char *const names[] = {"GIT_DIR",    "GIT_WORK_TREE",  "GIT_INDEX_FILE",
                                        "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"};
    GStrv env = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        env = g_environ_unsetenv(env, names[i]);
    }
    return env;
}

GStrv repo_git_environment(const Repo *repo, const char *const *changes) {
    GStrv env = repo_neutral_environment();
    env = g_environ_setenv(env, "LC_ALL", "C", true);
    env = g_environ_setenv(env, "GIT_TERMINAL_PROMPT", "0", true);
    env = g_environ_setenv(env, "GCM_INTERACTIVE", "never", true);
    // ssh then asks this program, not the terminal, for a passphrase or to trust a host.
    env = g_environ_setenv(env, "SSH_ASKPASS", "false", false);
    env = g_environ_setenv(env, "SSH_ASKPASS_REQUIRE", "force", false);
    // Without this, `git status` rewrites the user's index.
    env = g_environ_setenv(env, "GIT_OPTIONAL_LOCKS", "0", true);
    if (repo->without_worktree) {
        env = g_environ_setenv(env, "GIT_DIR", repo->git_directory, true);
        // Overrides a submodule's core.worktree, which may name a folder that is gone.
        env = g_environ_setenv(env, "GIT_WORK_TREE", repo->git_directory, true);
    }
    for (const char *const *entry = changes; entry && *entry; entry++) {
        g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
        env = g_environ_setenv(env, parts[0], parts[1] ? parts[1] : "", true);
    }
    return env;
}

GStrv repo_git_command(const char *const *arguments) {
    // The launcher would end the daemons that these start, in the middle of their work.
    static const char *const start[] = {
        "git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor="};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++) {
        g_strv_builder_add(words, start[i]);
    }
    for (; *arguments; arguments++) {
        g_strv_builder_add(words, *arguments);
    }
    return g_strv_builder_end(words);
}

static bool fail_to_start(const char *cause, GError **error) {
    g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                "cannot start git: %s; install it, or add it to PATH", cause);
    return false;
}

bool repo_run_git(Repo *repo, const GitCall *call, LaunchResult *result, GError **error) {
    if (repo->launcher == NULL) {
        repo->launcher = launcher_new(error);
        if (repo->launcher == NULL) {
            return false;
        }
    }
    g_auto(GStrv) argv = repo_git_command(call->arguments);
    g_auto(GStrv) env = repo_git_environment(repo, call->env);
    LaunchSpec spec = {.argv = (const char *const *)argv,
                       .envp = (const char *const *)env,
                       .directory = repo->top,
                       .stdin_path = call->stdin_path,
                       .log_path = call->log_path,
                       .timeout_s = call->timeout_s,
                       // Or it leaves its lock files, and no later push or fetch gets past them.
                       .end_gently = true};
    return launcher_run(repo->launcher, &spec, result, error) &&
           (result->end != LAUNCH_NOT_STARTED || fail_to_start(g_strerror(result->code), error));
}

// Git's first complaint names the cause; what follows is advice and consequences.
static char *complaint(const GitCall *call, const LaunchResult *result) {
    g_autofree char *text = g_utf8_make_valid(result->err->str, MIN(result->err->len, 4096));
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    for (GStrv line = lines; *line; line++) {
        bool is_complaint =
            g_str_has_prefix(*line, "fatal: ") || g_str_has_prefix(*line, "error: ");
        if (is_complaint && strstr(*line, "askpass") == NULL) {
            return g_strdup_printf("git says \"%s\"", strchr(*line, ' ') + 1);
        }
    }
    LaunchSpec spec = {.argv = GIT_ARGUMENTS("git"), .timeout_s = call->timeout_s};
    g_autofree char *end = launch_describe_end(&spec, result);
    return g_strdup_printf("git %s", end);
}

static bool check_success(const GitCall *call, const LaunchResult *result, GError **error) {
    g_autofree char *message = launch_succeeded(result) ? NULL : complaint(call, result);
    if (message != NULL) {
        g_set_error_literal(error, REPO_ERROR, REPO_ERROR_FAILED, message);
    }
    return message == NULL;
}

char *repo_git_output(Repo *repo, const GitCall *call, GError **error) {
    LaunchResult result;
    return repo_run_git(repo, call, &result, error) && check_success(call, &result, error)
               ? g_strchomp(g_strdup(result.out->str))
               : NULL;
}

// Without the launcher, which a command that only reads has no use for.
static GString *query(Repo *repo, const char *const *arguments, GError **error) {
    g_auto(GStrv) argv = repo_git_command(arguments);
    g_auto(GStrv) env = repo_git_environment(repo, NULL);
    g_autoptr(GError) cause = NULL;
    GPid pid = 0;
    int pipes[2];
    if (!g_spawn_async_with_pipes(repo->top, argv, env,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid,
                                  NULL, &pipes[0], &pipes[1], &cause)) {
        fail_to_start(cause->message, error);
        return NULL;
    }
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) err = g_string_new(NULL);
    struct pollfd streams[] = {{pipes[0], POLLIN, 0}, {pipes[1], POLLIN, 0}};
    while (streams[0].fd >= 0 || streams[1].fd >= 0) {
        int ready = poll(streams, 2, -1);
        for (int i = 0; ready > 0 && i < 2; i++) {
            char chunk[1 << 16];
            ssize_t count = streams[i].revents != 0 ? read(streams[i].fd, chunk, sizeof chunk) : -1;
            g_string_append_len(i == 0 ? out : err, chunk, MAX(count, 0));
            if (count == 0) {
                close(streams[i].fd);
                streams[i].fd = -1;
            }
        }
    }
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
    LaunchResult result = {.end = WIFEXITED(status) ? LAUNCH_EXITED : LAUNCH_SIGNALLED,
                           .code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status),
                           .err = err};
    return check_success(&(GitCall){0}, &result, error) ? g_steal_pointer(&out) : NULL;
}

char *repo_query_text(Repo *repo, const char *const *arguments, GError **error) {
    GString *output = query(repo, arguments, error);
    return output ? g_strchomp(g_string_free(output, false)) : NULL;
}

GPtrArray *repo_query_records(Repo *repo, const char *const *arguments, GError **error) {
    g_autoptr(GString) output = query(repo, arguments, error);
    if (output == NULL) {
        return NULL;
    }
    GPtrArray *records = g_ptr_array_new_with_free_func(g_free);
    for (size_t at = 0; at < output->len; at += strlen(output->str + at) + 1) {
        g_ptr_array_add(records, g_strdup(output->str + at));
    }
    return records;
}
