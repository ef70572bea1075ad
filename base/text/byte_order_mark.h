// The mark with which some editors and spreadsheets start a UTF-8 file.
#pragma once

#include <string.h>

// How many bytes to skip at the start of `text`: 0 if it has no mark.
static inline size_t byte_order_mark_length(const char *text) {
    static const char mark[] = "\xEF\xBB\xBF";
    return *text == *mark && strncmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}
