#include "base/text/yaml_tree.h"
#include "tests/unit/support/testing.h"

#include <string.h>

static YamlTree *parse(const char *text, YamlRepeats repeats) {
    g_autoptr(GError) error = NULL;
    YamlTree *tree = yaml_tree_parse(text, strlen(text), "a.yaml", repeats, &error);
    assert_string_equal(error != NULL ? error->message : "", "");
    return tree;
}

static void assert_refused(const char *text, const char *message) {
    g_autoptr(GError) error = NULL;
    assert_null(yaml_tree_parse(text, strlen(text), "a.yaml", YAML_REPEATS_REFUSED, &error));
    assert_contains(error->message, message);
}

static void order_and_lines_survive_a_bom_and_crlf(G_GNUC_UNUSED void **state) {
    g_autoptr(YamlTree) tree = parse(
        "\xef\xbb\xbfz: 1\r\n\r\nm: |\r\n  x\r\n  y\r\nk: [p, ~, '~']\r\n", YAML_REPEATS_REFUSED);
    const YamlNode *root = yaml_tree_root(tree);
    assert_string_equal(root->keys[0]->text, "z");
    assert_string_equal(root->items[1]->text, "x\ny\n");
    assert_int_equal(root->keys[2]->line, 6);
    assert_int_equal(root->items[2]->items[1]->kind, YAML_KIND_NULL);
    assert_int_equal(root->items[2]->items[2]->kind, YAML_KIND_SCALAR);
}

static void own_keys_beat_merges_and_earlier_merges_beat_later(G_GNUC_UNUSED void **state) {
    g_autoptr(YamlTree) tree = parse("a: &a {w: 1, x: 1, y: 1}\nb: &b {y: 2, z: 2}\n"
                                     "c: {w: 3, <<: [*a, *b], x: 3}\n",
                                     YAML_REPEATS_REFUSED);
    const YamlNode *merged = yaml_node_get(yaml_tree_root(tree), "c");
    const char *const expected[] = {"3", "3", "1", "2"};
    assert_int_equal(merged->count, G_N_ELEMENTS(expected));
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++) {
        assert_string_equal(merged->items[i]->text, expected[i]);
    }
}

static void a_repeated_key_is_an_error_unless_the_last_may_win(G_GNUC_UNUSED void **state) {
    const char *text = "a: 1\nb: 2\na: 3\n";
    assert_refused(text, "a.yaml:3: duplicate key 'a', first on line 1");
    g_autoptr(YamlTree) tree = parse(text, YAML_REPEATS_LAST_WINS);
    assert_int_equal(yaml_tree_root(tree)->count, 2);
    assert_string_equal(yaml_tree_root(tree)->items[0]->text, "3");
}

static void booleans_are_those_of_yaml_1_1(G_GNUC_UNUSED void **state) {
    g_autoptr(YamlTree) tree = parse("[Yes, OFF, 'true', tRue]", YAML_REPEATS_REFUSED);
    const YamlNode **items = yaml_tree_root(tree)->items;
    bool value = false;
    assert_true(yaml_node_boolean(items[0], &value) && value);
    assert_true(yaml_node_boolean(items[1], &value) && !value);
    assert_false(yaml_node_boolean(items[2], &value));
    assert_false(yaml_node_boolean(items[3], &value));
}

static void slips_are_explained(G_GNUC_UNUSED void **state) {
    assert_refused("a:\n\tb: 1\n", "spaces, not tabs");
    assert_refused("a: 1\nb: \"took (\\S+)\"\n", "a.yaml:2: invalid YAML");
    assert_refused("b: \"took (\\S+)\"\n", "single quotes");
    assert_refused("a: 1\nb: caf\xe9 x\n", "a.yaml:2: ");
    assert_refused("a: 1\n---\nb: 2\n", "a.yaml:3: a second YAML document");
    assert_refused("a:\u00a01\nb: 2\n", "no-break spaces");
    assert_refused("a: [1,\nb: 2\n", "from line 1");
    assert_refused("a: *.c\n", "a.yaml:1: ");
    assert_refused("a: *nowhere\n", "no anchor");
    assert_refused("a: \"x\\0y\"\n", "NUL");
    assert_refused("a: !include b.yaml\n", "tags are not supported");
    assert_refused("<<: 1\n", "<< takes a mapping");
}

static void recursive_and_exploding_aliases_are_refused(G_GNUC_UNUSED void **state) {
    assert_refused("a: &x [*x]\n", "recursive");
    assert_refused("a: &x {<<: *x}\n", "recursive");
    g_autoptr(GString) doubling = g_string_new("a0: &a0 [x]\n");
    g_autoptr(GString) deepening = g_string_new(doubling->str);
    for (int i = 1; i < 100; i++) {
        g_string_append_printf(doubling, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
        g_string_append_printf(deepening, "a%d: &a%d [*a%d]\n", i, i, i - 1);
    }
    assert_refused(doubling->str, "past the limit of 250000 values");
    assert_refused(deepening->str, "deeper than the limit of 64");
}

static void depth_and_size_have_limits(G_GNUC_UNUSED void **state) {
    g_autofree char *deep = g_strnfill(1000000, '[');
    assert_refused(deep, "deeper than the limit of 64");
    g_autoptr(GError) error = NULL;
    assert_null(yaml_tree_load("/dev/zero", YAML_REPEATS_REFUSED, &error));
    assert_contains(error->message, "larger than the limit of 4 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_and_lines_survive_a_bom_and_crlf),
        cmocka_unit_test(own_keys_beat_merges_and_earlier_merges_beat_later),
        cmocka_unit_test(a_repeated_key_is_an_error_unless_the_last_may_win),
        cmocka_unit_test(booleans_are_those_of_yaml_1_1),
        cmocka_unit_test(slips_are_explained),
        cmocka_unit_test(recursive_and_exploding_aliases_are_refused),
        cmocka_unit_test(depth_and_size_have_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
