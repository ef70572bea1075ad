"""`result summary` and `result generate-baseline`."""

import json
import random
import statistics

import pytest

from fleet import Fleet, nodes_with, rule, summary_rule

EVERYTHING = {"all": summary_rule("a/.*", aggregate=True)}
SLOWER = {"slower": rule("variance", "x<-0.1", "a/b")}


@pytest.fixture
def fleet(project):
    return Fleet(project)


def test_statistics_agree_with_python(fleet):
    generator = random.Random(3)
    values = [generator.uniform(5, 9) for _ in range(41)]
    cuts = statistics.quantiles(values, n=100, method="inclusive")
    expected = dict(count=41, min=min(values), max=max(values), mean=statistics.fmean(values),
                    std=statistics.stdev(values), p05=cuts[4], p50=cuts[49], p99=cuts[98])
    rules = {"r": summary_rule("a/b", list(expected))}
    rows = fleet.summarise(nodes_with("a/b", values + [None]), rules, "--decimal-place-value", "4",
                           "--json")
    assert rows == [["a/b", name, repr(round(float(value), 4))] for name, value in expected.items()]
    exact = {row["statistic"]: row["value"] for row in json.loads(fleet.done.stdout)["statistics"]}
    assert exact == pytest.approx(expected, rel=1e-12)


def test_the_summary_as_markdown_and_html(fleet):
    nodes = {"x": {"a/b": 3, "a/c": 0.001234}}
    rules = {"r": summary_rule("a/b", ["count", "max"], "A&B"),
             "s": summary_rule("a/c", ["std", "mean"], "<C>"),
             "t": summary_rule("a/d", "min", "D")}
    head = "| metric | statistics | values |\n| --- | --- | --- |\n"
    assert fleet.run("summary", nodes, rules).read_text() == (
        f"## A&B\n{head}| a/b | count | 1 |\n| a/b | max | 3 |\n\n"
        f"## &lt;C>\n{head}| a/c | std | nan |\n| a/c | mean | 0.0012 |\n\n"
        f"## D\n{head}|  | min |  |\n\n")
    assert "pattern 'a/d' of rule 't' matches nothing; nearest: a/b" in fleet.done.stderr
    html = fleet.run("summary", nodes, rules, "--output-file-format", "html", "--strict", code=1)
    assert html.read_text().startswith("<h2>A&amp;B</h2>\n<table>\n<thead>\n")
    assert "</table>\n<h2>&lt;C&gt;</h2>\n<table>" in html.read_text()


@pytest.mark.parametrize("command", ["summary", "generate-baseline"])
@pytest.mark.parametrize("bad, message", [
    (summary_rule("a/b", "median"), "unknown statistic 'median'"),
    (summary_rule("a/b", "p100"), "unknown statistic 'p100'"),
    (summary_rule("a/b", aggregate="a/b"), "'aggregate' captures nothing"),
    (summary_rule("a/b", aggregate="a/(b"), "'aggregate' is not a valid regex"),
    (summary_rule("a/text"), "a/text holds the text"),
    (rule("value", "x>0", "a/b"), "has no 'statistics'"),
])
def test_an_error_is_a_failure(fleet, command, bad, message):
    fleet.run(command, {"x": {"a/b": 1, "a/text": "t"}}, {"r": bad}, code=2)
    assert message in fleet.done.stderr


def test_pooling_drops_only_a_rank(fleet):
    nodes = {"x": {"a/b": 1.0, "a/c": 2.0, "a:t/q": 3.0, "a:t/r:0": 4.0, "a:t/r:10": 6.0}}
    rows = fleet.summarise(nodes, {"r": summary_rule("a:*.*/", aggregate=True)})
    assert {row[0]: row[2] for row in rows} == {
        "a/b": "1.0", "a/c": "2.0", "a:t/q": "3.0", "a:t/r": "5.0"}


def test_rules_of_one_category_are_appended(fleet):
    rules = {"r": summary_rule("a/c"), "s": summary_rule("a/d", category="Other"),
             "t": summary_rule("a/b")}
    rows = fleet.summarise({"x": {"a/b": 1, "a/c": 2, "a/d": 3}}, rules)
    assert [row[0] for row in rows] == ["a/c", "a/b", "a/d"]


def test_the_baseline_file_is_sorted_and_rounded(fleet):
    nodes = {"x": {"a/z:0": 8.8, "a/z:1": 9.0, "a/small": 0.01049, "a/deterministic": 1.23456}}
    assert fleet.run("generate-baseline", nodes, EVERYTHING).read_text() == (
        '{\n  "a/deterministic": 1.23456,\n  "a/small": 0.01,\n  "a/z": 8.90\n}')
    assert "rounding moves the baseline of a/small by 4.7%" in fleet.done.stderr


def test_outliers_are_dropped_until_none_is_left(fleet):
    # 8.5 is within a tenth of the first mean, and not of the second.
    nodes = nodes_with("a/b", [10.0] * 8 + [8.5, 1.0]) | {"other": {"a/unjudged": 1.0}}
    assert fleet.baselines(nodes, EVERYTHING, "--json", diagnosis=SLOWER) == {"a/b": 10}
    [row] = json.loads(fleet.done.stdout)["baselines"]
    assert (row["n"], row["dropped"]) == (8, 2)


@pytest.mark.parametrize("diagnosis", [None, SLOWER])
def test_an_earlier_value_stays_unless_it_is_minus_one(fleet, diagnosis):
    earlier = {"a/b1": 1.23456, "a/b2": -1, "old/x": 33878, "old/text": "1.3e-05"}
    assert fleet.baselines({"x": {"a/b1": 5.0, "a/b2": 6.0}}, EVERYTHING, diagnosis=diagnosis,
                           baseline=earlier) == earlier | {"a/b2": 6, "old/text": 1.3e-05}


def test_every_kind_of_rule_can_be_given(fleet):
    nodes = {name: {"a/b": 2.5, "a/code": code} for name, code in dict(x=0, y=0, z=3).items()}
    diagnosis = {
        "kept": dict(store=True, categories="C", metrics="a/b"),
        "both": dict(function="multi_rules", categories="C",
                     criteria="lambda label: min(label['kept'].values())<1"),
        "failed": rule("failure_check", "x>0", "a/code"),
    }
    assert fleet.baselines(nodes, EVERYTHING, diagnosis=diagnosis) == {"a/code": 0}
    assert fleet.baselines(nodes, EVERYTHING | {"again": summary_rule("a/b")}) == {
        "a/b": 2.5, "a/code": 1}


def test_a_regex_with_two_long_captures(fleet):
    nodes = {"x": {"a/gpu10_to_gpu11:0": 1.0, "a/gpu2_to_gpu33:0": 2.0}}
    rules = {"r": summary_rule("a/gpu", aggregate=r"gpu(\d+)_to_gpu(\d+)")}
    assert fleet.summarise(nodes, rules) == [["a/gpu*_to_gpu*:0", "mean", "1.5"]]
    assert fleet.baselines(nodes, rules) == dict.fromkeys(nodes["x"], 1.5)


def test_equal_values_and_an_emptied_sample(fleet):
    nodes = {f"n{i}": {"a/deterministic": 0.1, "a/split": 1.0 + i * i} for i in range(3)}
    exact = {"exact": rule("variance", "x != 0", "a/.*")}
    assert fleet.baselines(nodes, EVERYTHING, "--strict", diagnosis=exact, code=1) == {
        "a/deterministic": 0.1}
    assert "a/split gets no baseline, as rule 'exact' drops every value" in fleet.done.stderr


def test_a_tiny_baseline_is_a_number_that_diagnosis_can_use(fleet):
    made = fleet.baselines(nodes_with("a/b", [1.3e-05]), EVERYTHING)
    assert made == {"a/b": 1.3e-05}
    for baseline in (made, {"a/b": "1.3e-05"}):
        rows = fleet.rows(nodes_with("a/b", [1.3e-05, 1e-05]), SLOWER, baseline=baseline)
        assert list(rows) == ["n1"]
