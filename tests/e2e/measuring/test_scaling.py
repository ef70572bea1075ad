"""`paceline scaling`, and the warnings about sweeps."""

import os
import re
from xml.etree import ElementTree

import pytest
import records
from pytest import approx
from sweeps import column, commit_sweep, stored_point, times_file

CPUS = len(os.sched_getaffinity(0))
SVG = "{http://www.w3.org/2000/svg}"


def amdahl(counts, serial):
    return {count: 100 * (serial + (1 - serial) / count) for count in counts}


def test_perfect_scaling_goes_by_elapsed_time(project):
    points = [(1, 8, 8), (2, 4, 8.2), (4, 2, 8.6)]
    records.fill(project, [stored_point("v1", n, elapsed=[e], cpu=[c]) for n, e, c in points])
    result = project.json("scaling", "v1")
    assert column(result, "threads") == [1, 2, 4]
    assert column(result, "speedup") == [1, 2, 4]
    assert column(result, "efficiency") == [1, 1, 1]
    assert column(result, "cpus_busy") == approx([1, 2.05, 4.3])
    assert column(result, "serial_fraction") == [None, 0, 0]
    assert column(result, "speedup_interval")[1:] == [None, None]
    shown = project.paceline("scaling").stdout
    assert "best at 4 threads, 4.00×; efficiency stays at 50% or more" in shown
    assert "each point is a single sample" in shown
    assert "one CPU" not in shown


@pytest.mark.skipif(CPUS < 2, reason="needs two CPUs")
def test_a_program_that_ignores_its_threads(project):
    project.commit()
    spin = "BEGIN { while (i < 1000000) i++ }"
    done = project.paceline("scaling", "--threads", "1,2", "-n", 2, "--", "awk", spin)
    assert "threads=2 used only one CPU with 2 threads" in done.stderr
    assert "threads=1 used" not in done.stderr
    assert "the sweep used one CPU" in done.stdout


def test_a_missing_sweep_is_timed_once_and_other_cases_are_not(project):
    variants = "variants: {plain: {}, openmp: {threads: [1, 2, 4, 8, 16]}}"
    commit_sweep(project, amdahl([1, 2, 4, 8, 16], 0.1), sweep=variants)
    assert "timed first" in project.paceline("scaling").stderr
    stored = records.exported(project)
    assert {row["variant"] for row in stored} == {"openmp"}

    result = project.json("scaling")
    assert records.exported(project) == stored
    assert column(result, "serial_fraction")[1:] == approx([0.1] * 4)
    assert result["points"][1]["speedup_interval"] == approx([100 / 55] * 2)
    assert result["points"][1].items() >= {"benchmark": "solver", "variant": "openmp"}.items()
    [sweep] = result["sweeps"]
    assert (sweep["reference"], sweep["best"], sweep["under_half"]) == (1, 16, 16)
    assert sweep["amdahl"]["serial_fraction"] == approx(0.1)
    assert sweep["amdahl"]["limit"] == approx(10)
    some = project.json("scaling", "--threads", "2,8", "--variant", "openmp")
    assert column(some, "threads") == [2, 8]
    assert records.exported(project) == stored

    project.paceline("scaling", "--force")
    assert len(records.exported(project)) == 2 * len(stored)


def test_a_sweep_that_starts_above_one_and_a_chosen_reference(project):
    times = amdahl([4, 8, 16], 0.2)
    commit_sweep(project, times)
    result = project.json("scaling")
    assert column(result, "efficiency") == approx([1, 40 / 30 / 2, 40 / 25 / 4])
    assert column(result, "serial_fraction") == [None, approx(0.2), approx(0.2)]
    result = project.json("scaling", "--reference", 8)
    assert column(result, "speedup") == approx([30 / 40, 1, 30 / 25])
    assert column(result, "serial_fraction") == [approx(0.2), None, approx(0.2)]
    assert "one of 4, 8, 16" in project.paceline("scaling", "--reference", 3, code=2).stderr
    assert "there are elapsed, cpu" in project.paceline("scaling", "--metric=x", code=2).stderr


def test_weak_scaling_from_the_config_or_a_flag(project):
    commit_sweep(project, {1: 4, 2: 4, 4: 5}, scaling="{kind: weak, metric: kernel}")
    result = project.json("scaling")
    assert column(result, "efficiency") == approx([1, 1, 0.8])
    assert column(result, "speedup") == approx([1, 2, 3.2])
    assert records.values(project, "--series", "threads=4/efficiency") == approx([0.8] * 3)
    assert column(project.json("scaling", "--strong"), "efficiency") == approx([1, 0.5, 0.2])
    assert "efficiency by threads" in project.paceline("scaling", "--weak").stdout


@pytest.mark.parametrize("kind", ["--strong", "--weak"])
def test_a_rate_has_the_work_in_it(project, kind):
    runs = [stored_point("v1", n, flops=[rate]) for n, rate in [(1, 10), (4, 30)]]
    for run in runs:
        run["measurements"][0] |= {"better": "higher", "unit": "GFLOP/s"}
    records.fill(project, runs)
    assert column(project.json("scaling", "v1", kind), "efficiency") == [1, 0.75]


def test_ranks_and_threads_multiply(project):
    commit_sweep(project, {1: 8, 2: 4, 4: 4}, sweep="threads: [1, 2]\nranks: [1, 2]")
    result = project.json("scaling")
    assert column(result, "ranks") == [1, 1, 2, 2]
    assert column(result, "count") == [1, 2, 2, 4]
    assert column(result, "efficiency") == [1, 1, 1, 0.5]
    result = project.json("scaling", "--threads", 2)
    assert result["sweeps"][0]["name"] == "solver/threads=2"
    assert (result["sweeps"][0]["over"], column(result, "speedup")) == ("ranks", [1, 1])


def test_failed_points_and_values_of_zero(project):
    commit_sweep(project, {1: "crash", 2: 4, 4: 2, 8: 0, 16: "crash"})
    result = project.json("scaling", code=3)
    assert column(result, "status") == ["failed", "ok", "ok", "ok", "failed"]
    assert column(result, "speedup") == [None, 1, 2, None, None]
    shown = project.paceline("scaling", "--output", "plot.svg", code=3).stdout
    assert "exited with 7" in shown and "stands in" in shown and "too coarse" in shown
    assert not re.search(r"\b(nan|inf)\b", shown + (project.path / "plot.svg").read_text())

    project.commit(times_file(dict.fromkeys([1, 2, 4, 8, 16], "crash")))
    assert "no speed-up" in project.paceline("scaling", "-o", "plot.svg", code=3).stdout


def test_overhead_that_grows_is_no_amdahl_curve(project):
    times = {1: 16, 2: 8, 4: 4, 8: 3, 16: 9}
    records.fill(project, [stored_point("v1", n, elapsed=[t]) for n, t in times.items()])
    shown = project.paceline("scaling", "v1").stdout
    assert "best at 8 threads, 5.33×; efficiency falls under 50% at 16 threads" in shown
    assert "Amdahl's law does not fit" in shown


def test_rounds_cancel_the_machines_drift(project):
    drift = [1, 1.5, 1.1, 2, 1.3, 1.7, 1.2, 1.9]
    for commit, batch in [("together", "one"), ("apart", "another")]:
        one = stored_point(commit, 1, elapsed=[4 * factor for factor in drift])
        two = stored_point(commit, 2, elapsed=[2 * factor for factor in drift], batch=batch)
        records.fill(project, [one, two])
    assert project.json("scaling", "together")["points"][1]["speedup_interval"] == approx([2, 2])
    apart = project.json("scaling", "apart")
    low, high = apart["points"][1]["speedup_interval"]
    assert low < 1.8 and high > 2.2
    assert "not timed together" in apart["sweeps"][0]["notes"][0]


def test_two_commits_side_by_side(project):
    base = commit_sweep(project, {1: 8, 2: 4, 4: 2})
    project.commit(times_file({1: 8, 2: 8, 4: 2}))
    result = project.json("scaling", "--against", "HEAD~")
    assert result["against"] == base
    assert [against["speedup"] for against in column(result, "against")] == [1, 2, 4]
    assert [against["speedup_change"] for against in column(result, "against")] == [0, -0.5, 0]
    shown = project.paceline("scaling", "--against", "HEAD~").stdout
    assert re.search(r"2 +4.00 s +8.00 s +2.00× +1.00× +-50.0%", shown)
    assert "○ base" in shown


def test_the_working_tree_is_shown_as_last_timed(project):
    commit_sweep(project, {1: 8, 2: 4})
    project.paceline("run")
    project.write(times_file({1: 8, 2: 5}))
    assert "--force" in project.paceline("scaling").stderr
    assert column(project.json("scaling", "--force"), "speedup") == [1, 1.6]
    assert project.json("scaling")["dirty"]
    assert column(project.json("scaling", "HEAD"), "speedup") == [1, 2]


def test_real_sleeps_outside_git(project):
    (project.path / ".git").rename(project.path.parent / "git")
    sleep = "sleep 0.$((THREADS == 1 ? 6 : 0))1"
    options = ["--threads=1,2", "--repetitions=1", "--warmup=0"]
    result = project.json("scaling", *options, "--", "sh", "-c", sleep)
    assert result["points"][1]["speedup"] > 1.5
    assert project.json("scaling")["points"] == result["points"]


def test_svg_has_the_ideal_and_intervals_and_names_stay_text(project):
    name = "<script>&\x1b[31m\uffff\"'"
    runs = [stored_point("v1", n, name, elapsed=[8 / n, 8.1 / n, 9 / n + 1]) for n in (1, 2, 4)]
    records.fill(project, runs)
    assert "\x1b" not in project.paceline("scaling", "v1", "--output", "plot.svg").stdout
    root = ElementTree.parse(project.path / "plot.svg").getroot()
    assert any(text.text.startswith("<script>&") for text in root.iter(SVG + "text"))
    classes = [path.get("class") for path in root.iter(SVG + "path")]
    assert classes.count("interval") == 4 and "ideal" in classes
    piped = project.paceline("scaling", "v1", "--output", "-").stdout
    assert piped == (project.path / "plot.svg").read_text()


def test_mistakes_are_found_before_anything_is_timed(project):
    project.commit()
    assert "--threads 1,2,4" in project.paceline("scaling", code=3).stderr
    commit_sweep(project, {1: 8, 2: 4})
    for mistake in (["-o", "plot.png"], ["-o", "no/plot.svg"], ["--weak", "--strong"],
                    ["--reference=0"], ["nowhere"], ["--against=nowhere"], ["--variant=x"],
                    ["--benchmark=solvr"], ["--threads=0"]):
        project.paceline("scaling", *mistake, code=2)
    assert not project.db.exists()


def run_with_launcher(project, launcher, sweep, env=None):
    """The launchers only note what a real one would be told."""
    script = '#!/bin/sh\nexec true "$@"\n'
    config = f"run: 'true'\nrepetitions: 1\nlauncher: {launcher} -n $RANKS\n{sweep}\n"
    project.commit({"mpiexec": script, "paceline.yaml": config})
    return project.paceline("run", env=env).stderr


def test_more_cpus_than_the_job_has(project):
    warnings = run_with_launcher(project, "./mpiexec", f"ranks: [1, {CPUS}]\nthreads: [1, 2]")
    assert f"ranks={CPUS}/threads=2 asks for {2 * CPUS} CPUs" in warnings
    assert "ranks=1/threads=1 asks" not in warnings


def test_a_sweep_beyond_the_cpus_is_warned_of_once(project):
    warnings = run_with_launcher(project, "./mpiexec", f"ranks: {[CPUS + n for n in range(4)]}")
    assert warnings.count("asks for") == 1 and f"ranks={CPUS + 1} asks for" in warnings


def test_ranks_on_other_hosts_are_not_counted_against_this_one(project):
    sweep = f"ranks: [{CPUS * 4}]\nthreads: [2]"
    warnings = run_with_launcher(project, "./mpiexec -hostfile nodes", sweep)
    assert "asks for" not in warnings and "only one CPU" not in warnings


def test_ranks_are_counted_against_a_slurm_allocation(project):
    allocation = {"SLURM_JOB_NUM_NODES": "3", "SLURM_JOB_CPUS_PER_NODE": "72(x2),36"}
    warnings = run_with_launcher(project, "./mpiexec", "ranks: [180, 181]", allocation)
    assert "ranks=181 asks for 181 CPUs, but this job has only 180 in its allocation" in warnings
    assert "ranks=180 asks" not in warnings


def test_run_explains_a_speedup_that_is_within_the_noise(project):
    commit_sweep(project, {1: 8, 2: 8})
    shown = project.paceline("run").stdout
    assert "~1.00×" in shown and "~ within the noise" in shown


def test_speedup_is_no_metric_to_scale(project):
    commit_sweep(project, {1: 8, 2: 4, 4: 2})
    done = project.paceline("scaling", "--metric", "speedup", code=2)
    assert "no sweep has the metric 'speedup'" in done.stderr
