"""`speedup` and `efficiency` as series: stored, shown, and judged with their point's own time."""

import pytest
import records
from project import by_name
from pytest import approx
from sweeps import commit_sweep, times_file

pytestmark = pytest.mark.usefixtures("brief")

BASE = {1: 8, 2: 4, 4: 2}
RULE = """\
rules:
  keeps-scaling: {function: variance, criteria: x < -0.1, metrics: [efficiency]}
"""


def judge(project, command, head, code, config=""):
    commit_sweep(project, BASE, config)
    project.commit(times_file(head))
    if command == "compare":
        return project.json("compare", "HEAD~", "HEAD", code=code)["verdicts"]
    project.paceline("run", "HEAD~")
    project.paceline("run")
    return project.json("check", code=code)["verdicts"]


def named(rows, verdict):
    return {row["name"].removeprefix("solver/") for row in rows if row["verdict"] == verdict}


both_commands = pytest.mark.parametrize("command", ["check", "compare"])


def test_they_are_stored_but_stay_out_of_the_table_of_run(project):
    commit_sweep(project, {1: 8, 2: 5})
    shown = project.paceline("run").stdout
    assert "speedup" not in shown and "efficiency" not in shown
    rows = by_name(records.exported(project))
    assert rows["solver/threads=2/speedup"].items() >= {"value": 1.6, "better": "higher"}.items()
    assert rows["solver/threads=2/efficiency"]["value"] == 0.8
    assert "solver/threads=1/speedup" not in rows
    assert "solver/threads=2/efficiency" in project.paceline("history").stdout


@both_commands
def test_a_loss_at_two_threads_is_flagged_there_only(project, command):
    rows = judge(project, command, BASE | {2: 8}, code=1)
    assert named(rows, "regressed") == {
        "threads=2/kernel", "threads=2/speedup", "threads=2/efficiency"
    }
    row = by_name(rows)["solver/threads=2/speedup"]
    assert (row["base"], row["head"], row["change"]) == approx((2, 1, -0.5))
    assert row["interval"] == approx([-0.5, -0.5])
    assert set(records.values(project, "--series", "threads=2/speedup")) == {1, 2}


@both_commands
def test_a_faster_reference_alone_is_no_regression(project, command):
    rows = judge(project, command, BASE | {1: 4}, code=0, config=RULE)
    assert named(rows, "improved") == {"threads=1/kernel"}
    assert not named(rows, "regressed") | named(rows, "inconclusive")
    row = by_name(rows)["solver/threads=4/speedup"]
    assert row["change"] == approx(-0.5)
    assert any("kernel did not regress" in note for note in row["notes"])


@both_commands
def test_a_slower_reference_alone_is_no_improvement(project, command):
    rows = judge(project, command, BASE | {1: 16}, code=1)
    assert named(rows, "regressed") == {"threads=1/kernel"}
    assert not named(rows, "improved")


def test_a_slowdown_at_every_count_leaves_scaling_unchanged(project):
    rows = judge(project, "check", {1: 16, 2: 8, 4: 4}, code=1)
    assert named(rows, "regressed") == {f"threads={count}/kernel" for count in BASE}


@both_commands
def test_a_rule_sees_them_without_any_threshold(project, command):
    rows = judge(project, command, {1: 6, 2: 4, 4: 3}, code=1, config="threshold: off\n" + RULE)
    assert named(rows, "regressed") == {"threads=4/efficiency"}


def test_a_floor_on_efficiency(project):
    rule = "rules:\n  floor: {function: value, criteria: x < 0.6, metrics: [efficiency]}\n"
    commit_sweep(project, {1: 8, 2: 5, 4: 4}, rule)
    project.paceline("run")
    assert named(project.json("check", code=1)["verdicts"], "regressed") == {"threads=4/efficiency"}


def test_accepting_the_time_accepts_its_speedup(project):
    judge(project, "check", BASE | {2: 8}, code=1)
    project.paceline("accept", "HEAD", "--series", "threads=2/kernel", "--reason", "a lock")
    row = by_name(project.json("check")["verdicts"])["solver/threads=2/speedup"]
    assert "a lock" in row["excuse"]


def test_each_can_be_switched_off(project):
    config = "      efficiency: {threshold: off}\n"
    rows = judge(project, "check", BASE | {2: 8}, code=1, config=config)
    assert named(rows, "regressed") == {"threads=2/kernel", "threads=2/speedup"}


def test_another_reference_starts_a_new_history(project):
    commit_sweep(project, BASE)
    project.paceline("run")
    commit_sweep(project, {2: 4, 4: 2})
    project.paceline("run")
    rows = project.json("check")["verdicts"]
    assert named(rows, "new") == {"threads=4/speedup", "threads=4/efficiency"}


def test_a_rule_across_variants_is_left_out_with_its_baseline(project):
    rule = """\
variants: {plain: {}, fast: {}}
rules:
  pays: {function: variance, baseline: {variant: plain}, criteria: x > 0, metrics: [fast/kernel]}
"""
    commit_sweep(project, {1: 8}, rule, sweep="timeout: 1m")
    project.commit()
    for options, rules in [([], {"threshold", "pays"}), (["--variant=fast"], {"threshold"})]:
        rows = project.json("compare", "HEAD~", "HEAD", *options)["verdicts"]
        assert {row["rule"] for row in rows} == rules
