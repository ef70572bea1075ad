#include "tracker/measure/session/secrets.h"

struct Secrets {
    GHashTable *values; // by the variable's name
};

static void hide(Secrets *secrets, const char *const *names) {
    for (; *names != NULL; names++) {
        const char *value = g_getenv(*names);
        if (value != NULL) {
            g_hash_table_insert(secrets->values, g_strdup(*names), g_strdup(value));
            g_unsetenv(*names);
        }
    }
}

Secrets *secrets_hide(const Config *config) {
    static const char *const forge_tokens[] = {"GITHUB_TOKEN", "GH_TOKEN", "GITLAB_TOKEN",
                                               "PACELINE_TOKEN", NULL};
    Secrets *secrets = g_new(Secrets, 1);
    secrets->values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    hide(secrets, forge_tokens);
    hide(secrets, config->secret_variables);
    return secrets;
}

static void restore_variable(gpointer name, gpointer value, G_GNUC_UNUSED gpointer data) {
    g_setenv(name, value, TRUE);
}

void secrets_restore(Secrets *secrets) {
    g_hash_table_foreach(secrets->values, restore_variable, NULL);
    g_hash_table_unref(secrets->values);
    g_free(secrets);
}
