#include "tracker/measure/target/problem.h"

#include <string.h>

bool case_same_problem(const Case *reference, const Case *item) {
    for (char **param = reference->params; *param != NULL; param++) {
        bool is_width = g_str_has_prefix(*param, "threads=") || g_str_has_prefix(*param, "ranks=");
        // Under weak scaling the problem grows with them.
        if ((!is_width || item->scaling.weak) &&
            !g_strv_contains((const char *const *)item->params, *param)) {
            return false;
        }
    }
    return strcmp(reference->benchmark, item->benchmark) == 0;
}
