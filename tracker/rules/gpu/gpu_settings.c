#include "tracker/rules/gpu/gpu_settings.h"

#include "base/text/quantity.h"
#include "variants/config/config_keys.h"

#include <string.h>

#define DEFAULT_TIMEOUT_S 900

static bool read_switch(const YamlNode *key, const YamlNode *value, bool *field, GError **error) {
    return yaml_node_boolean(value, field) ||
           yaml_node_fail(value, error, "'%s' is not a boolean; write true or false", key->text);
}

static bool read_setting(const YamlNode *key, const YamlNode *value, GpuSettings *settings,
                         GError **error) {
    if (strcmp(key->text, "required") == 0) {
        return read_switch(key, value, &settings->required, error);
    }
    if (strcmp(key->text, "default_rules") == 0) {
        return read_switch(key, value, &settings->default_rules, error);
    }
    if (strcmp(key->text, "timeout") != 0) {
        g_autofree const char **keys = config_key_names(config_gpu_keys, PLACE_ANY);
        return yaml_node_fail_unknown(key, "key", keys, error);
    }
    g_autoptr(GError) cause = NULL;
    return quantity_parse_duration(value->text ? value->text : "", &settings->timeout_s, &cause) ||
           yaml_node_fail(value, error, "'timeout': %s", cause->message);
}

bool gpu_settings_read(const Config *config, GpuSettings *settings, GError **error) {
    *settings =
        (GpuSettings){.required = true, .default_rules = true, .timeout_s = DEFAULT_TIMEOUT_S};
    const YamlNode *mapping = config->gpu_options;
    for (guint i = 0; mapping != NULL && i < mapping->count; i++) {
        if (!read_setting(mapping->keys[i], mapping->items[i], settings, error)) {
            return false;
        }
    }
    return true;
}
