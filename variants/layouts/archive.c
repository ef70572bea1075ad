#include "variants/layouts/archive.h"

#include <ar.h>
#include <string.h>

#define THIN_MAGIC "!<thin>\n"

static bool starts_with(GBytes *bytes, const char *magic) {
    return g_bytes_get_size(bytes) >= SARMAG &&
           memcmp(g_bytes_get_data(bytes, NULL), magic, SARMAG) == 0;
}

bool archive_is(GBytes *bytes) {
    return starts_with(bytes, ARMAG) || starts_with(bytes, THIN_MAGIC);
}

static guint64 number_of(const char *field, size_t size) {
    g_autofree char *text = g_strndup(field, size);
    return g_ascii_strtoull(text, NULL, 10);
}

static char *member_name(const struct ar_hdr *header, GBytes *long_names) {
    size_t size = 0;
    const char *names = long_names ? g_bytes_get_data(long_names, &size) : NULL;
    guint64 offset = header->ar_name[0] == '/'
                         ? number_of(header->ar_name + 1, sizeof header->ar_name - 1)
                         : size;
    const char *end = offset < size ? memmem(names + offset, size - offset, "/\n", 2) : NULL;
    return end ? g_strndup(names + offset, end - names - offset)
               : g_strndup(header->ar_name, sizeof header->ar_name);
}

static void append_member(GString *out, struct ar_hdr header, GBytes *content) {
    char size[sizeof header.ar_size + 1];
    g_snprintf(size, sizeof size, "%-10zu", g_bytes_get_size(content));
    memcpy(header.ar_size, size, sizeof header.ar_size);
    g_string_append_len(out, (const char *)&header, sizeof header);
    g_string_append_len(out, g_bytes_get_data(content, NULL), (gssize)g_bytes_get_size(content));
    g_string_append(out, out->len % 2 != 0 ? "\n" : "");
}

// The index is a count, and then the offset of a member for each symbol.
static void move_index(char *index, size_t size, GHashTable *offsets) {
    guint32 number = 0;
    memcpy(&number, index, MIN(size, sizeof number));
    size_t count = GUINT32_FROM_BE(number);
    for (size_t i = 1; i <= count && (i + 1) * sizeof number <= size; i++) {
        memcpy(&number, index + i * sizeof number, sizeof number);
        number = GUINT32_TO_BE(GPOINTER_TO_UINT(
            g_hash_table_lookup(offsets, GUINT_TO_POINTER(GUINT32_FROM_BE(number)))));
        memcpy(index + i * sizeof number, &number, sizeof number);
    }
}

GBytes *archive_map(GBytes *archive, MemberMapper map, void *data) {
    size_t size = 0;
    const char *bytes = g_bytes_get_data(archive, &size);
    g_autoptr(GString) out = g_string_new(ARMAG);
    g_autoptr(GHashTable) offsets = g_hash_table_new(NULL, NULL);
    g_autoptr(GBytes) long_names = NULL;
    size_t index_size = 0;
    for (size_t at = SARMAG; at + sizeof(struct ar_hdr) <= size; at += at % 2) {
        struct ar_hdr header;
        memcpy(&header, bytes + at, sizeof header);
        g_hash_table_insert(offsets, GSIZE_TO_POINTER(at), GSIZE_TO_POINTER(out->len));
        bool is_index = at == SARMAG && memcmp(header.ar_name, "/ ", 2) == 0;
        bool is_names = memcmp(header.ar_name, "//", 2) == 0;
        bool is_inside = is_index || is_names || !starts_with(archive, THIN_MAGIC);
        guint64 length = is_inside ? number_of(header.ar_size, sizeof header.ar_size) : 0;
        at += sizeof header;
        if (length > size - at || memcmp(header.ar_fmag, ARFMAG, 2) != 0 ||
            memcmp(header.ar_name, "/SYM64", strlen("/SYM64")) == 0) {
            return NULL;
        }
        g_autoptr(GBytes) content = is_inside ? g_bytes_new_from_bytes(archive, at, length) : NULL;
        g_autofree char *name = member_name(&header, long_names);
        g_autoptr(GBytes) mapped =
            is_index || is_names ? g_bytes_ref(content) : map(name, content, data);
        append_member(out, header, mapped);
        index_size = is_index ? length : index_size;
        long_names = is_names && long_names == NULL ? g_bytes_ref(content) : long_names;
        at += length;
    }
    if (index_size > 0) {
        move_index(out->str + SARMAG + sizeof(struct ar_hdr), index_size, offsets);
    }
    return g_string_free_to_bytes(g_steal_pointer(&out));
}
