#include "tracker/notify/outbox.h"

#include "base/text/text_order.h"
#include "store/records.h"
#include "tracker/notify/errors.h"
#include "tracker/notify/json_values.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LETTER_VERSION 1
#define LETTER_SUFFIX ".json"
#define MAX_LETTER_BYTES (1 << 20)

char *outbox_directory(const char *store_path) {
    return g_strconcat(store_path, ".outbox", NULL);
}

Letter *letter_new(const char *destination, const char *body) {
    g_autofree char *id = record_id_new();
    Letter *letter = g_new(Letter, 1);
    *letter = (Letter){
        .id = g_strconcat("msg_", id, NULL),
        .destination = g_strdup(destination),
        .body = g_strdup(body),
        .time_us = g_get_real_time(),
        .lock = -1,
    };
    return letter;
}

void letter_free(Letter *letter) {
    if (letter->lock >= 0) {
        close(letter->lock);
    }
    g_free(letter->id);
    g_free(letter->destination);
    g_free(letter->body);
    g_free(letter->path);
    g_free(letter);
}

bool outbox_put(const char *directory, const Letter *letter, GError **error) {
    if (g_mkdir_with_parents(directory, 0777) != 0) {
        g_set_error(error, NOTIFY_ERROR, 0, "%s: %s", directory, g_strerror(errno));
        return false;
    }
    g_autoptr(json_object) document = json_of_texts(
        "id", letter->id, "destination", letter->destination, "body", letter->body, NULL);
    json_put_integer(document, "version", LETTER_VERSION);
    json_put_integer(document, "time_us", letter->time_us);
    g_autofree char *path = g_strdup_printf("%s/%017" G_GINT64_FORMAT "-%s" LETTER_SUFFIX,
                                            directory, (gint64)letter->time_us, letter->id);
    return g_file_set_contents(path, json_compact(document), -1, error);
}

GPtrArray *outbox_list(const char *directory) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (g_str_has_suffix(name, LETTER_SUFFIX)) {
            g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
        }
    }
    g_ptr_array_sort(paths, text_order);
    return paths;
}

// Where the file system has no locks the letter may go twice, and its id tells the receiver so.
static bool lock(Letter *letter, struct stat *status) {
    letter->lock = open(letter->path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    return letter->lock >= 0 &&
           (flock(letter->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) &&
           fstat(letter->lock, status) == 0 && S_ISREG(status->st_mode) && status->st_nlink > 0;
}

static bool read_fields(Letter *letter, json_object *document) {
    letter->id = g_strdup(json_text_at(document, "id"));
    letter->destination = g_strdup(json_text_at(document, "destination"));
    letter->body = g_strdup(json_text_at(document, "body"));
    letter->time_us = json_object_get_int64(json_at(document, "time_us"));
    // The id goes into a header.
    return letter->id && letter->destination && letter->body && g_str_is_ascii(letter->id) &&
           g_regex_match_simple("^\\w+\\z", letter->id, 0, 0);
}

Letter *outbox_take(const char *path, GPtrArray *warnings) {
    g_autoptr(Letter) letter = g_new0(Letter, 1);
    letter->path = g_strdup(path);
    struct stat status;
    if (!lock(letter, &status)) {
        return NULL;
    }
    g_autoptr(json_object) document =
        status.st_size <= MAX_LETTER_BYTES ? json_object_from_fd(letter->lock) : NULL;
    if (json_object_get_int(json_at(document, "version")) > LETTER_VERSION) {
        return NULL;
    }
    if (!read_fields(letter, document)) {
        g_ptr_array_add(warnings, g_strdup_printf("%s: dropped a damaged message", path));
    } else if (letter->time_us < g_get_real_time() - OUTBOX_KEEP_DAYS * G_TIME_SPAN_DAY) {
        g_ptr_array_add(warnings, g_strdup_printf("%s: dropped a message that waited over %d days",
                                                  path, OUTBOX_KEEP_DAYS));
    } else {
        return g_steal_pointer(&letter);
    }
    outbox_remove(letter, warnings);
    return NULL;
}

void outbox_remove(const Letter *letter, GPtrArray *warnings) {
    if (unlink(letter->path) != 0 && errno != ENOENT) {
        g_ptr_array_add(
            warnings, g_strdup_printf("%s: cannot remove it: %s", letter->path, g_strerror(errno)));
    }
}
