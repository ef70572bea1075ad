// Sorts strings by their bytes, so that the order is the same in every locale.
#pragma once

#include <string.h>

// For qsort and g_ptr_array_sort, which pass the addresses of two strings.
static inline int text_order(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}
