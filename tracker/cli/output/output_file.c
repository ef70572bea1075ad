#include "tracker/cli/output/output_file.h"

#include "runners/interrupt.h"
#include "tracker/cli/options/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const OutputFile *output, GError **error) {
    g_set_error(error, USAGE_ERROR, 0,
                "%s: cannot write: %s; check its folder, the permissions and the free space",
                output->name, errno != 0 ? g_strerror(errno) : "a write failed");
    return false;
}

static bool is_same_file(const struct stat *status, const char *path) {
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

static bool open_temporary(OutputFile *output, const struct stat *existing, GError **error) {
    // Through a link, the target is replaced and the link stays.
    output->path = existing ? realpath(output->name, NULL) : g_strdup(output->name);
    if (!output->path || (existing && access(output->path, W_OK) != 0)) {
        return fail(output, error);
    }
    interrupt_catch_signals();
    g_autofree char *temporary = g_strconcat(output->path, ".XXXXXX", NULL);
    int mode = existing ? (int)(existing->st_mode & 0777) : 0666;
    int descriptor = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, mode);
    if (descriptor < 0) {
        return fail(output, error);
    }
    output->temporary = g_steal_pointer(&temporary);
    output->stream = fdopen(descriptor, "w");
    return output->stream || fail(output, error);
}

bool output_file_open(OutputFile *output, const char *name, const char *protected_path,
                      GError **error) {
    output->name = name;
    struct stat status;
    bool exists = name && stat(name, &status) == 0;
    if (!name || g_str_equal(name, "-") || (exists && is_same_file(&status, "/dev/stdout"))) {
        output->stream = stdout;
        return true;
    }
    if (exists && is_same_file(&status, protected_path)) {
        g_set_error(error, USAGE_ERROR, 0, "%s: that is the store itself; name another file", name);
        return false;
    }
    if (!exists || S_ISREG(status.st_mode)) {
        return open_temporary(output, exists ? &status : NULL, error);
    }
    output->stream = fopen(name, "we");
    return output->stream || fail(output, error);
}

bool output_file_open_svg(OutputFile *output, const char *name, const char *protected_path,
                          GError **error) {
    g_autofree char *ending = g_path_get_basename(name);
    const char *dot = strrchr(ending, '.');
    if (dot != NULL && g_ascii_strcasecmp(dot, ".svg") != 0) {
        g_set_error(error, USAGE_ERROR, 0, "--output %s: the plot is SVG; end the name in .svg",
                    name);
        return false;
    }
    return output_file_open(output, name, protected_path, error);
}

bool output_file_finish(OutputFile *output, GError **error) {
    // main checks stdout.
    if (output->stream == stdout) {
        return true;
    }
    // Of a write that failed earlier, only the fact is left.
    errno = 0;
    if (fflush(output->stream) != 0 || ferror(output->stream) ||
        (output->temporary && fsync(fileno(output->stream)) != 0) ||
        fclose(g_steal_pointer(&output->stream)) != 0 ||
        (output->temporary && rename(output->temporary, output->path) != 0)) {
        return fail(output, error);
    }
    g_clear_pointer(&output->temporary, g_free);
    return true;
}

void output_file_clear(OutputFile *output) {
    if (output->stream && output->stream != stdout) {
        fclose(output->stream);
    }
    if (output->temporary) {
        unlink(output->temporary);
    }
    g_free(output->temporary);
    g_free(output->path);
}
