#include "runners/launch/watch_log.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_ROOM = 1 << 12
};

void watch_log_event(WatchLog *log, EventKind kind, int process, uint32_t first, uint32_t second) {
    fwrite(&(WatchEvent){kind, process, first, second}, sizeof(WatchEvent), 1, log->file);
}

uint32_t watch_log_bytes(WatchLog *log, const char *bytes, size_t size) {
    watch_log_event(log, EVENT_TEXT, 0, (uint32_t)size, 0);
    fwrite(bytes, 1, size, log->file);
    return log->text_count++;
}

static KnownText *find_place(KnownText *table, size_t room, const char *text) {
    size_t place = 0;
    for (const char *at = text; *at != '\0'; at++) {
        place = place * 31 + (unsigned char)*at;
    }
    while (table[place % room].text != NULL && strcmp(table[place % room].text, text) != 0) {
        place++;
    }
    return &table[place % room];
}

static bool make_room(WatchLog *log) {
    size_t room = log->room > 0 ? 4 * log->room + 1 : FIRST_ROOM + 1;
    KnownText *table = calloc(room, sizeof *table);
    if (table == NULL) {
        return false;
    }
    for (size_t i = 0; i < log->room; i++) {
        if (log->known[i].text != NULL) {
            *find_place(table, room, log->known[i].text) = log->known[i];
        }
    }
    free(log->known);
    log->known = table;
    log->room = room;
    return true;
}

uint32_t watch_log_path(WatchLog *log, const char *path) {
    if (2 * log->known_count >= log->room && !make_room(log)) {
        return watch_log_bytes(log, path, strlen(path));
    }
    KnownText *known = find_place(log->known, log->room, path);
    if (known->text == NULL) {
        *known = (KnownText){strdup(path), watch_log_bytes(log, path, strlen(path))};
        log->known_count++;
    }
    return known->number;
}
