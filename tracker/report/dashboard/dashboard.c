#include "tracker/report/dashboard/dashboard.h"

#include "runners/interrupt.h"
#include "tracker/report/dashboard/catalogue.h"
#include "tracker/report/dashboard/packing.h"
#include "tracker/report/dashboard/sections.h"

#include <math.h>

enum {
    MOST_SUBJECT_CHARACTERS = 120,
    // A Chinese character takes three bytes, so a long history's subjects also share a total.
    MOST_BYTES_OF_SUBJECTS = 1400000,
    LEAST_ROOM_FOR_A_SUBJECT = 72,
};

static void put_rounded(json_object *object, const char *key, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%." G_STRINGIFY(PACKED_DIGITS) "g", value);
    json_object_object_add(object, key,
                           isfinite(value) ? json_object_new_double_s(value, text) : NULL);
}

void section_put_change(json_object *object, Change change) {
    put_rounded(object, "base", change.base);
    put_rounded(object, "head", change.head);
    put_rounded(object, "change", change.change);
    put_rounded(object, "low", change.low);
    put_rounded(object, "high", change.high);
}

static json_object *new_subject(const char *subject, size_t most_bytes) {
    g_autofree char *valid = g_utf8_make_valid(subject, -1);
    glong room = MIN(g_utf8_strlen(valid, (gssize)most_bytes), MOST_SUBJECT_CHARACTERS);
    if (g_utf8_strlen(valid, -1) <= room) {
        return json_object_new_string(valid);
    }
    *g_utf8_offset_to_pointer(valid, room - 1) = '\0';
    g_autofree char *cut = g_strconcat(valid, "…", NULL);
    return json_object_new_string(cut);
}

static void put_commits(json_object *data, const Timeline *timeline) {
    json_object *commits = json_put_array(data, "commits");
    g_auto(Catalogue) authors = {0};
    catalogue_init(&authors, json_put_array(data, "authors"));
    guint count = timeline->commits->len;
    for (guint i = 0; i < count; i++) {
        size_t subject_bytes = MAX(MOST_BYTES_OF_SUBJECTS / count, LEAST_ROOM_FOR_A_SUBJECT);
        const TimelineCommit *at = timeline_at(timeline, i);
        const Commit *commit = at->commit;
        g_autofree char *id = g_utf8_make_valid(commit->id, -1);
        json_object *row = json_object_new_array_ext(5);
        json_object_array_add(row, json_object_new_string(id));
        json_object_array_add(row, new_subject(commit->subject, subject_bytes));
        json_object_array_add(row, json_object_new_int64(catalogue_text(&authors, commit->author)));
        json_object_array_add(row, json_object_new_int64(commit->date_s));
        json_object_array_add(row, json_object_new_int64(at->on_line ? (int64_t)at->age : -1));
        json_object_array_add(commits, row);
    }
}

static void put_judgements(Dashboard *dashboard, const StatusTable *status_table) {
    guint count = status_table->history->series->len;
    g_autofree bool *open = g_new0(bool, count);
    section_put_series(dashboard->data, status_table, open);
    dashboard->open_count = section_put_verdicts(dashboard->data, status_table, open);
    for (guint i = 0; i < count; i++) {
        dashboard->open_count += open[i];
    }
    // Older heads have only some of the series, so their rules often find nothing.
    if (status_table->heads->len > 0) {
        const Head *newest = status_table->heads->pdata[0];
        g_ptr_array_unref(dashboard->warnings);
        dashboard->warnings = g_ptr_array_ref(newest->summary->warnings);
    }
    json_put_texts(dashboard->data, "warnings", dashboard->warnings);
}

Dashboard *dashboard_new(const DashboardRequest *request, GError **error) {
    g_autoptr(StatusTable) status_table =
        interrupt_check(error) ? status_table_new(&request->check, request->history, error) : NULL;
    if (status_table == NULL) {
        return NULL;
    }
    g_autoptr(Dashboard) dashboard = g_new(Dashboard, 1);
    *dashboard = (Dashboard){.data = json_object_new_object(),
                             .warnings = g_ptr_array_new_with_free_func(g_free)};
    json_object *data = dashboard->data;
    json_put_text(data, "title", request->title);
    json_put_text(data, "version", PACELINE_VERSION);
    json_put_integer(data, "written_s", g_get_real_time() / G_USEC_PER_SEC);
    json_put_text(data, "commit_url", request->commit_url);
    put_commits(data, request->history->timeline);
    put_judgements(dashboard, status_table);
    return section_put_snapshots(data, status_table, request->detailed, error) &&
                   section_put_hardware(data, status_table, error) && interrupt_check(error)
               ? g_steal_pointer(&dashboard)
               : NULL;
}

void dashboard_free(Dashboard *dashboard) {
    json_object_put(dashboard->data);
    g_ptr_array_unref(dashboard->warnings);
    g_free(dashboard);
}
