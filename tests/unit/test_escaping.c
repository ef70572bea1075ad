#include "tests/unit/support/testing.h"
#include "tracker/superbench/output/escaping.h"

static void assert_markdown(const char *text, const char *expected) {
    g_autoptr(GString) out = g_string_new(NULL);
    escaping_append_markdown(out, text);
    assert_string_equal(out->str, expected);
}

static void test_ordinary_names_keep_their_bytes(G_GNUC_UNUSED void **state) {
    static const char *const names[] = {
        "gpu-copy-bw:perf/gpu*_to_gpu*_write_by_sm_bw",
        "ib-loopback/IB_write_8388608_Avg_*:0",
        "mem-bw/h2d_bw:\\d+_miss",
        "r:lambda label: bool(min(label[\"a_b\"].values())/max(label[\"a_b\"].values())<0.95)",
        "a/b(VAL: 1.0000 Rule:lambda x:x<-0.05),a/c(VAL: 1.0000 Rule:lambda x:x>0)",
        "nvbandwidth/h&d",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_markdown(names[i], names[i]);
    }
}

static void test_markup_is_disarmed(G_GNUC_UNUSED void **state) {
    static const char *const pairs[][2] = {
        {"a|b\nc", "a\\|b c"},
        {"a\\|b\\", "a\\\\\\|b\\\\"},
        {"gpu*to*", "gpu\\*to\\*"},
        {"a:*.*/b", "a:\\*.\\*/b"},
        {"dims_[1]_in_stride_[2]", "dims\\_[1]\\_in_stride\\_[2]"},
        {"<b>x</b> <!--", "&lt;b>x&lt;/b> &lt;!--"},
        {"![x](http://h)", "!\\[x](http&#58;//h)"},
        {"&amp; &#60;", "&amp;amp; &amp;#60;"},
        {"`a` ~b~ $c$ #", "\\`a\\` \\~b\\~ \\$c\\$ \\#"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        assert_markdown(pairs[i][0], pairs[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ordinary_names_keep_their_bytes),
        cmocka_unit_test(test_markup_is_disarmed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
