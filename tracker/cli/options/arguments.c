#include "tracker/cli/options/arguments.h"

#include "base/text/nearest.h"
#include "base/text/quantity.h"

#include <getopt.h>
#include <string.h>

struct Arguments {
    GHashTable *values; // option name to a NULL-terminated GPtrArray of argv's strings
    GPtrArray *operands;
    char **program;
};

// getopt_long returns this plus the option's position, clear of its own codes.
enum {
    FIRST_OPTION_CODE = 256,
    OPERAND_CODE = 1
};

static void add_group(GPtrArray *options, const Option *group) {
    for (const Option *option = group; option != NULL && option->name != NULL; option++) {
        g_ptr_array_add(options, (gpointer)option);
    }
}

static GArray *getopt_table(const GPtrArray *options) {
    GArray *table = g_array_new(TRUE, TRUE, sizeof(struct option));
    for (guint i = 0; i < options->len; i++) {
        const Option *option = options->pdata[i];
        struct option entry = {option->name, option->value_name ? required_argument : no_argument,
                               NULL, FIRST_OPTION_CODE + (int)i};
        g_array_append_val(table, entry);
    }
    return table;
}

// Short names may have several letters, as SuperBench's -sr does, which getopt cannot read.
// Only a number may be joined to one, as in -n3, or a mistyped -output would write to "utput".
static const Option *find_short(const GPtrArray *options, char *word, char **joined) {
    for (guint i = 0; word[0] == '-' && i < options->len; i++) {
        const Option *option = options->pdata[i];
        if (option->short_name == NULL || !g_str_has_prefix(word + 1, option->short_name)) {
            continue;
        }
        char *rest = word + 1 + strlen(option->short_name);
        if (*rest == '\0' || (option->value_name != NULL && g_ascii_isdigit(*rest))) {
            *joined = *rest != '\0' ? rest : NULL;
            return option;
        }
    }
    return NULL;
}

static void record(Arguments *arguments, const Option *option, char *value) {
    GPtrArray *values = g_hash_table_lookup(arguments->values, option->name);
    if (values == NULL) {
        values = g_ptr_array_new();
        g_ptr_array_add(values, NULL);
        g_hash_table_insert(arguments->values, (gpointer)option->name, values);
    }
    g_ptr_array_insert(values, (gint)values->len - 1, value ? value : "");
}

static void refuse_option(const Command *command, const GPtrArray *options, const char *word,
                          GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < options->len; i++) {
        g_ptr_array_add(names, (gpointer)((const Option *)options->pdata[i])->name);
    }
    g_ptr_array_add(names, NULL);
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const char *bare = name + strspn(name, "-");
    const char *nearest = nearest_name(bare, (const char *const *)names->pdata);
    if (g_str_has_prefix(word, "--") && g_strcmp0(nearest, bare) == 0) {
        g_set_error(error, USAGE_ERROR, 0, "%s takes no value", name);
    } else if (nearest != NULL) {
        g_set_error(error, USAGE_ERROR, 0, "unknown option %s; did you mean --%s?", name, nearest);
    } else {
        g_set_error(error, USAGE_ERROR, 0, "unknown option %s; see `paceline %s --help`", name,
                    command->name);
    }
}

// An abbreviation would stop working as soon as a release added a second option like it.
static bool is_spelled_out(const Option *option, const char *word) {
    return strcspn(word + 2, "=") == strlen(option->name);
}

// Leaves `optind` at the first word after `--`, or at the end.
static bool read_options(Arguments *arguments, const Command *command, int argc, char **argv,
                         GError **error) {
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    add_group(options, common_options);
    for (size_t i = 0; i < COMMAND_MAX_OPTION_GROUPS; i++) {
        add_group(options, command->option_groups[i]);
    }
    g_autoptr(GArray) table = getopt_table(options);
    opterr = 0;
    while (optind < argc) {
        char *word = argv[optind];
        char *joined = NULL;
        const Option *option = find_short(options, word, &joined);
        bool takes_next = option != NULL && option->value_name != NULL && joined == NULL;
        if (option != NULL && (!takes_next || optind + 1 < argc)) {
            record(arguments, option, takes_next ? argv[optind + 1] : joined);
            optind += takes_next ? 2 : 1;
            continue;
        }
        int code = option ? ':' : getopt_long(argc, argv, "-:", (void *)table->data, NULL);
        if (code == -1) {
            break;
        }
        if (code == OPERAND_CODE) {
            g_ptr_array_add(arguments->operands, optarg);
        } else if (code == ':') {
            g_set_error(error, USAGE_ERROR, 0, "%s needs a value", word);
            return false;
        } else if (code >= FIRST_OPTION_CODE &&
                   is_spelled_out(options->pdata[code - FIRST_OPTION_CODE], word)) {
            record(arguments, options->pdata[code - FIRST_OPTION_CODE], optarg);
        } else {
            refuse_option(command, options, word, error);
            return false;
        }
    }
    return true;
}

Arguments *arguments_parse(const Command *command, int argc, char **argv, GError **error) {
    g_autoptr(Arguments) arguments = g_new0(Arguments, 1);
    arguments->values =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    arguments->operands = g_ptr_array_new();
    if (!read_options(arguments, command, argc, argv, error)) {
        return NULL;
    }
    if (command->takes_program && optind < argc) {
        arguments->program = argv + optind;
    }
    for (int i = optind; !command->takes_program && i < argc; i++) {
        g_ptr_array_add(arguments->operands, argv[i]);
    }
    int count = (int)arguments->operands->len;
    bool too_few = count < command->min_operands;
    if ((too_few || count > command->max_operands) && !arguments_has(arguments, "help")) {
        g_set_error(error, USAGE_ERROR, 0, "too %s arguments; usage: paceline %s %s",
                    too_few ? "few" : "many", command->name, command->operands);
        return NULL;
    }
    return g_steal_pointer(&arguments);
}

void arguments_free(Arguments *arguments) {
    g_hash_table_unref(arguments->values);
    g_ptr_array_unref(arguments->operands);
    g_free(arguments);
}

bool arguments_has(const Arguments *arguments, const char *option) {
    return g_hash_table_contains(arguments->values, option);
}

const char *arguments_value(const Arguments *arguments, const char *option) {
    const GPtrArray *values = g_hash_table_lookup(arguments->values, option);
    return values ? values->pdata[values->len - 2] : NULL;
}

const char *const *arguments_values(const Arguments *arguments, const char *option) {
    const GPtrArray *values = g_hash_table_lookup(arguments->values, option);
    return values ? (const char *const *)values->pdata : NULL;
}

bool arguments_integer(const Arguments *arguments, const char *option, int min, int max, int *value,
                       GError **error) {
    const char *text = arguments_value(arguments, option);
    gint64 number = *value;
    if (text != NULL && !g_ascii_string_to_signed(text, 10, min, max, &number, NULL)) {
        g_set_error(error, USAGE_ERROR, 0, "--%s takes a whole number from %d to %d, not '%s'",
                    option, min, max, text);
        return false;
    }
    *value = (int)number;
    return true;
}

bool arguments_duration(const Arguments *arguments, const char *option, double *seconds,
                        GError **error) {
    const char *text = arguments_value(arguments, option);
    if (text != NULL && !quantity_parse_duration(text, seconds, error)) {
        g_prefix_error(error, "--%s: ", option);
        return false;
    }
    if (text != NULL && *seconds <= 0) {
        g_set_error(error, USAGE_ERROR, 0, "--%s must be above zero, such as 10s", option);
        return false;
    }
    return true;
}

const char *arguments_operand(const Arguments *arguments, guint position) {
    return position < arguments->operands->len ? arguments->operands->pdata[position] : NULL;
}

const char *const *arguments_program(const Arguments *arguments) {
    return (const char *const *)arguments->program;
}
