// Renderers and hook formats against summaries that no real run would be patient enough to make.
#include "tests/unit/support/testing.h"

#include "tracker/notify/hook_format.h"
#include "tracker/notify/json_values.h"
#include "tracker/notify/signature.h"
#include "tracker/pipeline/job.h"
#include "tracker/report/summary/junit.h"
#include "tracker/report/summary/markdown.h"
#include "tracker/report/text/markdown_text.h"

#define assert_takes(text, expected)                                                               \
    do {                                                                                           \
        g_autofree char *taken = (text);                                                           \
        assert_string_equal(taken, (expected));                                                    \
    } while (0)

static VerdictRow *add_row(Summary *summary, const char *benchmark, Verdict verdict,
                           double change) {
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(double));
    Measurement measurement = {.unit = "s", .samples = samples};
    series_init(&measurement.series, benchmark, NULL, NULL, "elapsed", NULL);
    VerdictRow *row = summary_add_row(summary, "machine", &measurement, THRESHOLD_RULE);
    series_clear(&measurement.series);
    row->verdict = verdict;
    row->base = 1;
    row->head = 1 + change;
    row->change = change;
    row->low = change - 0.01;
    row->high = change + 0.01;
    return row;
}

static Summary *summary_of(const char *subject) {
    g_autoptr(Commit) commit =
        commit_new("0123456789abcdef0123456789abcdef01234567", NULL, 0, subject, "author");
    return summary_new(commit, false, commit);
}

static char *repeated(const char *part, int count) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        g_string_append(text, part);
    }
    return g_string_free(text, FALSE);
}

static void signs_the_published_vector(G_GNUC_UNUSED void **state) {
    assert_takes(signature_make("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
                                "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330,
                                "{\"test\": 2432232314}"),
                 "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
}

static void a_secret_may_lack_its_padding_but_must_be_base64(G_GNUC_UNUSED void **state) {
    g_autofree char *padded = signature_make("whsec_c2VjcmV0cw==", "id", 1, "body");
    assert_takes(signature_make("c2VjcmV0cw", "id", 1, "body"), padded);
    assert_null(signature_make("whsec_not-base64!", "id", 1, "body"));
    assert_null(signature_make("whsec_", "id", 1, "body"));
}

static void text_is_cut_between_characters(G_GNUC_UNUSED void **state) {
    assert_takes(text_one_line("\u00e9\u00e9\u00e9\u00e9\u00e9", 8), "\u00e9\u00e9\u2026");
    assert_takes(text_one_line("\u00e9\u00e9\u00e9\u00e9", 8), "\u00e9\u00e9\u00e9\u00e9");
    assert_takes(text_one_line(" a\r\n\tb\033\xff ", 80), "a b \ufffd");
}

static void text_adds_no_markup_and_no_reference(G_GNUC_UNUSED void **state) {
    assert_takes(markdown_code("a`b|c @all\\", 80), "`a'b\u00a6c @\u200ball\\ `");
    assert_takes(markdown_prose("[x](https://y) <b> *z* #12", 80),
                 "\\[x\\](https:\u200b//y) \\<b\\> \\*z\\* \\#\u200b12");
}

static void links_hold_no_password_and_no_markup(G_GNUC_UNUSED void **state) {
    assert_null(ci_link("https://user:password@host/", "x"));
    assert_null(ci_link("javascript:alert(1)", ""));
    assert_takes(ci_link("https://host/", "a b)|>"), "https://host/a%20b%29%7C%3E");
}

static void markdown_drops_unchanged_rows_first(G_GNUC_UNUSED void **state) {
    g_autoptr(Summary) summary = summary_of("subject");
    for (int i = 0; i < 200; i++) {
        g_autofree char *name = g_strdup_printf("bench%d", i);
        add_row(summary, name, i % 20 == 19 ? VERDICT_REGRESSED : VERDICT_UNCHANGED, 0.1);
    }
    summary_sort(summary);
    PublishedSummary published_summary = {.summary = summary, .code = EXIT_REGRESSION};
    g_autofree char *text = markdown_report(&published_summary, MARKDOWN_SMALLEST_LIMIT);
    assert_in_range(strlen(text), MARKDOWN_SMALLEST_LIMIT - 400, MARKDOWN_SMALLEST_LIMIT);
    assert_contains(text, "| **regressed** | `bench199/elapsed` |");
    g_auto(GStrv) parts = g_strsplit(text, "| unchanged |", -1);
    guint dropped = 190 - (g_strv_length(parts) - 1);
    g_autofree char *ending =
        g_strdup_printf("</details>\n\nLeft out for lack of room: %u rows, %u of them unchanged.\n",
                        dropped, dropped);
    assert_true(g_str_has_suffix(text, ending));

    for (int i = 0; i < 100; i++) {
        add_row(summary, "more", VERDICT_UNCHANGED, 0);
    }
    g_autofree char *folded = markdown_report(&published_summary, G_MAXSIZE);
    assert_contains(folded, "290 unchanged");
    assert_null(strstr(folded, "| unchanged |"));
}

static void check_hook_limits(const PublishedSummary *published_summary) {
    g_autoptr(json_object) slack = slack_hook.render(published_summary);
    json_object *blocks = json_at(slack, "blocks");
    assert_in_range(json_object_array_length(blocks), 3, 50);
    for (size_t i = 0; i < json_object_array_length(blocks); i++) {
        const char *text = json_text_at(json_object_array_get_idx(blocks, i), "text.text");
        assert_in_range(strlen(text), 1, i == 0 ? 150 : 3000);
    }
    g_autoptr(json_object) discord = discord_hook.render(published_summary);
    json_object *embed = json_object_array_get_idx(json_at(discord, "embeds"), 0);
    assert_in_range(strlen(json_text_at(embed, "description")), 1, 4096);
    g_autoptr(json_object) mattermost = mattermost_hook.render(published_summary);
    assert_in_range(strlen(json_text_at(mattermost, "text")), 1, 16383);
    g_autofree char *teams = hook_format_render(&teams_hook, published_summary);
    assert_in_range(strlen(teams), 1, 20000);
    g_autofree char *json = hook_format_render(&json_hook, published_summary);
    assert_in_range(strlen(json), 1, 20000);
}

// Each of these grows the most under one format's escaping.
static void limits_hold_for_text_that_grows_when_escaped(G_GNUC_UNUSED void **state) {
    const char *const parts[] = {"&", "@", "\"", "|", "<@", "#1", "\U0001F600", "\xff"};
    g_autofree char *query = repeated("&", 280);
    g_autofree char *url = ci_link("https://host/?", query);
    g_autofree char *label = repeated("_", 60);
    assert_non_null(url);
    for (size_t part = 0; part < G_N_ELEMENTS(parts); part++) {
        g_autofree char *text = repeated(parts[part], 500);
        g_autoptr(Summary) summary = summary_of(text);
        for (int i = 0; i < 50; i++) {
            record_set_text(&add_row(summary, text, VERDICT_REGRESSED, 1e9)->excuse, text);
            g_ptr_array_add(summary->notes, g_strdup(text));
            g_ptr_array_add(summary->warnings, g_strdup(text));
            g_ptr_array_add(summary->gone, g_strdup(text));
        }
        PublishedSummary published_summary = {summary, EXIT_PASS, label, url, url};
        check_hook_limits(&published_summary);
        g_autofree char *markdown = markdown_report(&published_summary, MARKDOWN_SMALLEST_LIMIT);
        assert_in_range(strlen(markdown), 1, MARKDOWN_SMALLEST_LIMIT);
        assert_true(g_utf8_validate(markdown, -1, NULL));
    }
}

static void junit_follows_the_exit_code_and_keeps_names_apart(G_GNUC_UNUSED void **state) {
    g_autoptr(Summary) summary = summary_of("subject");
    add_row(summary, "a<\001\"", VERDICT_REGRESSED, 0.3);
    add_row(summary, "a<\001\"", VERDICT_REGRESSED, 0.3)->warn_only = true;
    add_row(summary, "b", VERDICT_FAILED, 0);
    add_row(summary, "c", VERDICT_INCONCLUSIVE, 0);
    g_autofree char *lenient = junit_report(summary, false);
    assert_contains(lenient, "tests=\"4\" failures=\"1\" errors=\"1\" skipped=\"1\"");
    assert_contains(lenient, "name=\"a&lt; &quot;/elapsed (2)\"");
    g_autofree char *strict = junit_report(summary, true);
    assert_contains(strict, "failures=\"1\" errors=\"2\" skipped=\"0\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signs_the_published_vector),
        cmocka_unit_test(a_secret_may_lack_its_padding_but_must_be_base64),
        cmocka_unit_test(text_is_cut_between_characters),
        cmocka_unit_test(text_adds_no_markup_and_no_reference),
        cmocka_unit_test(links_hold_no_password_and_no_markup),
        cmocka_unit_test(markdown_drops_unchanged_rows_first),
        cmocka_unit_test(limits_hold_for_text_that_grows_when_escaped),
        cmocka_unit_test(junit_follows_the_exit_code_and_keeps_names_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
