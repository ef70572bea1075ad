"""A quick config and a larger nightly profile, measured into one store."""

import pytest

from own_timer import TIMER, printer
from project import by_name

SWEEP = """
    threshold: off
    repetitions: 3
    threads: [1, 2]
    scaling: {metric: t}
    benchmarks:
      b: {run: ./p, metrics: {t: {pattern: 't=(\\S+)', threshold: 5%%}}}
    profiles:
      nightly: {threads: [1, 2, 4], %s}
"""
LARGER = ["env: {SIZE: 10}", "benchmarks: {b: {run: ./p 10}}"]


def measure_both(project, larger, costs):
    project.write({"paceline.yaml": SWEEP % larger})
    for number, cost in enumerate(costs):
        program = f"#!/bin/sh\necho t=$(({cost} * ${{SIZE:-${{1:-1}}}} / OMP_NUM_THREADS))"
        project.commit({"p": program, "NEWS": str(number)})
        project.paceline("run", "--profile", "nightly", code=None)
        project.paceline("run", code=None)


def test_check_judges_the_workload_of_the_profile_in_force(project):
    profile = "    profiles: {nightly: {benchmarks: {b: {run: ./p large}}}}\n"
    first = project.commit({"paceline.yaml": TIMER + profile} | printer(1))
    for value in (1, 1, 1, 2):
        project.commit(printer(value))
    project.paceline("run", f"{first}..HEAD", "-n", "3", code=None)
    project.paceline("run", "--profile", "nightly", "-n", "3")
    assert by_name(project.json("check", code=1)["verdicts"])["b/t"]["verdict"] == "regressed"
    assert by_name(project.json("check", "--profile", "nightly")["verdicts"])["b/t"]["base"] is None


@pytest.mark.parametrize("larger", LARGER)
def test_each_size_is_judged_by_its_own_history(project, larger):
    measure_both(project, larger, [100, 100, 100, 200])
    for options, size in ((), 1), (("--profile", "nightly"), 10):
        rows = by_name(project.json("check", *options, code=1)["verdicts"])
        row = rows["b/threads=1/t"]
        assert (row["verdict"], row["base"], row["head"]) == ("regressed", 100 * size, 200 * size)
        assert ("b/threads=4/t" in rows) == (size == 10)
    shown = project.paceline("history", "--series", "threads=[12]/t$").stdout
    assert "+100%" in shown
    assert "▁▁▁█" in project.paceline("history").stdout


@pytest.mark.parametrize("larger", LARGER)
def test_a_curve_is_of_one_size(project, larger):
    def times(*options):
        return [point["median"] for point in project.json("scaling", *options)["points"]]

    measure_both(project, larger, [120])
    assert times() == [120, 60]
    assert times("--profile", "nightly") == [1200, 600, 300]
    assert times("--threads", "1,3") == [120, 40]
    assert times() == [120, 60, 40]


def test_the_dashboard_judges_the_profile_in_force(project):
    measure_both(project, LARGER[0], [100])
    project.commit({"p": '#!/bin/sh\n[ -z "$SIZE" ] && echo t=$((100 / OMP_NUM_THREADS))'})
    project.paceline("run", "--profile", "nightly", code=3)
    project.paceline("run")
    assert project.json("report", "--profile", "nightly")["open_count"] > 0
    assert project.json("report")["open_count"] == 0


def test_a_profile_that_only_measures_more_shares_the_history(project):
    measure_both(project, "repetitions: 5", [100])
    [series] = project.json("history", "--series", "threads=1/t$")["series"]
    assert [len(point["runs"]) for point in series["points"]] == [2]


def sparkline(project, *options):
    rows = project.paceline("history", *options).stdout.splitlines()
    [row] = [row for row in rows if "b/t " in row]
    return row.split()[1]


def test_a_plot_has_no_points_of_another_profile(project):
    config = TIMER + "    profiles: {nightly: {benchmarks: {b: {run: ./p large}}}}\n"
    for value in (1, 2):
        project.commit({"paceline.yaml": config} | printer(value))
        project.paceline("run", "-n", "2")
    nightly = project.commit(printer(50))
    project.paceline("run", "--profile", "nightly", "-n", "2")
    assert len(sparkline(project, "--profile", "nightly")) == 1

    project.commit({"paceline.yaml": config.replace("./p,", "./p other,")} | printer(3))
    project.paceline("run", "-n", "2")
    assert sparkline(project)[:-1] == "▁█┊"
    rows = project.paceline("history", "--series", "b/t$").stdout.splitlines()
    assert [row.split()[0] for row in rows if "profile nightly" in row] == [nightly[:8]]
