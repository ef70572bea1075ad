// Writing the log of a watched command. See runners/watch_protocol.h.
#pragma once

#include "runners/watch_protocol.h"

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    char *text;
    uint32_t number;
} KnownText;

typedef struct {
    FILE *file;
    KnownText *known; // a hash table, since most paths come again and again
    size_t room;
    size_t known_count;
    uint32_t text_count;
} WatchLog;

void watch_log_event(WatchLog *log, EventKind kind, int process, uint32_t first, uint32_t second);
// Each gives the number of the text.
uint32_t watch_log_bytes(WatchLog *log, const char *bytes, size_t size);
uint32_t watch_log_path(WatchLog *log, const char *path);
