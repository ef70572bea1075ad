#include "tracker/cli/steps/result_file.h"

#include "tracker/cli/output/messages.h"
#include "tracker/formats/superbench/python_number.h"
#include "tracker/superbench/output/excel.h"

#include <errno.h>

enum {
    DEFAULT_DECIMALS = 2
};

const Option raw_data_options[] = {
    {"data-file", "FILE", "The raw data, such as results-summary.jsonl; - for stdin", "d"},
    {0},
};

const Option result_file_options[] = {
    {"output-dir", "DIR", "Where to write; by default outputs/DATE_TIME", NULL},
    {"decimal-place-value", "N", "Decimals to keep, or below 1 digits; by default 2", NULL},
    {0},
};

// In the order of ResultFormat.
static const struct {
    const char *name;
    const char *extension;
} formats[] = {
    {"excel", "xlsx"}, {"md", "md"}, {"html", "html"}, {"json", "json"}, {"jsonl", "jsonl"},
};

static bool choose_format(ResultFile *file, const ResultKind *kind, const char *name,
                          GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (ResultFormat format = 0; format <= kind->last; format++) {
        if (name != NULL ? g_ascii_strcasecmp(name, formats[format].name) == 0
                         : format == kind->format) {
            file->format = format;
            return format != RESULT_EXCEL || excel_is_available(error);
        }
        g_string_append_printf(known, "%s%s", format > 0 ? ", " : "", formats[format].name);
    }
    g_set_error(error, USAGE_ERROR, 0, "--output-file-format must be one of %s, not '%s'",
                known->str, name);
    return false;
}

static char *choose_folder(const char *given) {
    if (given != NULL && *given != '\0') {
        return g_strdup(given);
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    return g_date_time_format(now, "outputs/%Y-%m-%d_%H-%M-%S");
}

bool result_file_plan(ResultFile *file, const ResultKind *kind, const Arguments *arguments,
                      GError **error) {
    *file = (ResultFile){.data_path = arguments_value(arguments, "data-file"),
                         .rule_path = arguments_value(arguments, kind->rule_option),
                         .decimals = DEFAULT_DECIMALS};
    if (file->data_path == NULL || file->rule_path == NULL) {
        g_set_error(error, USAGE_ERROR, 0, "--data-file and --%s are both required; see --help",
                    kind->rule_option);
        return false;
    }
    if (!choose_format(file, kind, arguments_value(arguments, "output-file-format"), error) ||
        !arguments_integer(arguments, "decimal-place-value", 0, PYTHON_NUMBER_MOST_DECIMALS,
                           &file->decimals, error)) {
        return false;
    }
    g_autofree char *folder = choose_folder(arguments_value(arguments, "output-dir"));
    g_autofree char *name = g_strconcat(kind->stem, ".", formats[file->format].extension, NULL);
    file->path = g_build_filename(folder, name, NULL);
    return true;
}

bool result_file_open(ResultFile *file, GError **error) {
    g_autofree char *folder = g_path_get_dirname(file->path);
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        g_set_error(error, USAGE_ERROR, 0,
                    "%s: cannot create the folder (%s); name another with --output-dir", folder,
                    g_strerror(errno));
        return false;
    }
    return output_file_open(&file->output, file->path, "", error);
}

const char *result_file_open_name(const ResultFile *file) {
    return file->output.temporary != NULL ? file->output.temporary : file->path;
}

void result_file_clear(ResultFile *file) {
    output_file_clear(&file->output);
    g_free(file->path);
}

void result_file_report(const ResultFile *file, const GPtrArray *warnings, const GString *text,
                        json_object *json) {
    print_warnings(warnings);
    if (json != NULL) {
        json_put_text(json, "output", file->path);
        json_put_texts(json, "warnings", warnings);
        print_json(json);
    } else {
        print_rendered(text);
        print_line("Wrote %s", file->path);
    }
}
