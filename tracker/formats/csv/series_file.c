#include "tracker/formats/csv/series_file.h"

#include "tracker/formats/csv/csv_reader.h"

#include <math.h>
#include <string.h>

// Up to here a double holds every whole number.
static const double LARGEST_INDEX = 9007199254740991.0;

typedef struct {
    CsvReader csv;
    int name_column;
    int index_column;
    int value_column;
    GPtrArray *all;
    GHashTable *by_name;
    FileSeries *latest; // that of the row before
    guint missing_count;
    guint first_missing_line;
} Reading;

static bool is_header(const CsvRow *row) {
    return csv_row_find(row, "series") >= 0 && csv_row_find(row, "index") >= 0 &&
           csv_row_find(row, "value") >= 0;
}

static const CsvDialect dialect = {
    .is_header = is_header, .header = "the columns series, index and value", .has_labels = true};

static void file_series_free(void *data) {
    FileSeries *series = data;
    g_free(series->name);
    g_array_unref(series->rows);
    g_free(series);
}

static FileSeries *find_series(Reading *reading, const char *name) {
    if (!reading->latest || strcmp(reading->latest->name, name) != 0) {
        reading->latest = g_hash_table_lookup(reading->by_name, name);
    }
    if (!reading->latest) {
        FileSeries *series = g_new(FileSeries, 1);
        *series = (FileSeries){g_strdup(name), g_array_new(false, false, sizeof(FileRow))};
        g_ptr_array_add(reading->all, series);
        g_hash_table_insert(reading->by_name, series->name, series);
        reading->latest = series;
    }
    return reading->latest;
}

static bool read_row(Reading *reading, GError **error) {
    CsvReader *csv = &reading->csv;
    const char *name = csv_row_cell(&csv->row, reading->name_column);
    if (*name == '\0') {
        return csv_fail(csv, error, "the series has no name; repeat it in every row");
    }
    double index = NAN;
    double value = NAN;
    if (!csv_number(csv, reading->index_column, &index, NULL, error) ||
        !csv_number(csv, reading->value_column, &value, NULL, error)) {
        return false;
    }
    if (!(index >= 0 && index <= LARGEST_INDEX) || index != (double)(int64_t)index) {
        return csv_fail(csv, error,
                        "the index is not a whole number from 0 to %.0f; number each series' "
                        "points 0, 1, 2 and so on",
                        LARGEST_INDEX);
    }
    if (!isnan(value)) {
        FileRow row = {(int64_t)index, value};
        g_array_append_val(find_series(reading, name)->rows, row);
    } else if (reading->missing_count++ == 0) {
        reading->first_missing_line = csv->row.line;
    }
    return true;
}

static int compare_rows(const void *left_row, const void *right_row) {
    const FileRow *left = left_row;
    const FileRow *right = right_row;
    if (left->index != right->index) {
        return left->index < right->index ? -1 : 1;
    }
    return (left->value > right->value) - (left->value < right->value);
}

static void put_in_order(GArray *array) {
    FileRow *rows = (FileRow *)array->data;
    guint ordered = 1;
    while (ordered < array->len && rows[ordered - 1].index < rows[ordered].index) {
        ordered++;
    }
    if (ordered == array->len) {
        return;
    }
    g_array_sort(array, compare_rows);
    guint kept = 0;
    for (guint start = 0, end = 0; start < array->len; start = end) {
        while (end < array->len && rows[end].index == rows[start].index) {
            end++;
        }
        double median = rows[(start + end - 1) / 2].value / 2 + rows[(start + end) / 2].value / 2;
        rows[kept++] = (FileRow){rows[start].index, median};
    }
    g_array_set_size(array, kept);
}

static bool read_rows(Reading *reading, TextInput *input, GError **error) {
    CsvReader *csv = &reading->csv;
    if (!csv_reader_start(csv, input, &dialect, error)) {
        return false;
    }
    reading->name_column = csv_row_find(&csv->header, "series");
    reading->index_column = csv_row_find(&csv->header, "index");
    reading->value_column = csv_row_find(&csv->header, "value");
    while (csv_reader_next(csv, error)) {
        if (csv->at_end) {
            return true;
        }
        if (!read_row(reading, error)) {
            return false;
        }
    }
    return false;
}

GPtrArray *series_file_read(const char *path, GPtrArray *warnings, GError **error) {
    g_autoptr(TextInput) input = text_input_open(path, error);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(file_series_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    Reading reading = {.all = all, .by_name = by_name};
    bool ok = input && read_rows(&reading, input, error);
    csv_reader_clear(&reading.csv);
    if (!ok) {
        return NULL;
    }
    if (reading.missing_count > 0) {
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s:%u: a row without a value is left out (%u in all)",
                                        text_input_name(input), reading.first_missing_line,
                                        reading.missing_count));
    }
    for (guint i = 0; i < all->len; i++) {
        put_in_order(((FileSeries *)all->pdata[i])->rows);
    }
    return g_steal_pointer(&all);
}
