"""Harness suites case by case, counters, and a summary that stays short."""

import json

import pytest

from own_timer import BRIEF, TIMER, printer
from project import by_name, needs

GOOGLE = "benchmarks: {micro: {run: cat report, format: google-benchmark}}"
SUITE = """
    #include <benchmark/benchmark.h>
    #include <cstdio>
    #include <unistd.h>
    static void BM_compute(benchmark::State &state) {
        unsigned long value = 1;
        for (auto _ : state) {
            for (int i = 0; i < TURNS; i++) value = value * value + 3;
            benchmark::DoNotOptimize(value);
        }
    }
    static void BM_wait(benchmark::State &state) { for (auto _ : state) usleep(WAIT_US); }
    BENCHMARK(BM_compute);
    BENCHMARK(BM_wait)->Iterations(5);
    BENCHMARK_MAIN();
"""
COUNTED = "volatile long sink;\nint main(void) { for (long i = 0; i < %d; i++) sink = i; }"


def report(times):
    return json.dumps({"context": {}, "benchmarks": [
        {"name": name, "family_index": number, "run_type": "iteration", "iterations": 9,
         "real_time": time, "cpu_time": time, "time_unit": "ns", "skipped": time is None}
        for number, (name, time) in enumerate(times)]})


def table(times):
    return "Benchmark           Time             CPU   Iterations\n" + "-" * 53 + "\n" + "".join(
        f"{name:12} {time:8} ns {time:12} ns {1000:12}\n" for name, time in times)


@needs("c++", "pkg-config")
def test_a_case_that_computes_is_overlapped_and_one_that_waits_is_not(project):
    for turns, wait_us in ((1000, 1000), (1010, 4000)):
        project.commit({"suite.cc": SUITE, "paceline.yaml": (
            f"build: c++ -O1 -DTURNS={turns} -DWAIT_US={wait_us} suite.cc -lbenchmark -o suite\n"
            "run: ./suite --benchmark_min_time=0.03\nformat: google-benchmark\nthreshold: 30%")})
    rows = by_name(project.json("compare", "HEAD~", code=1)["verdicts"])
    wait = rows["default/BM_wait/iterations:5/real_time"]
    assert (wait["verdict"], wait["method"]) == ("regressed", "solo")
    (compute,) = project.json("compare", "HEAD~", env={"BENCHMARK_FILTER": "compute"})["verdicts"]
    assert [compute[key] for key in ("verdict", "method", "layouts")] == ["unchanged", "overlap", 4]


@pytest.mark.parametrize("name, flags, output, narrowed", [
    ("go", "-test.bench=. -v", "echo BenchmarkA 10 $A ns/op; echo BenchmarkB 10 5 ns/op",
     "-test.bench=^(BenchmarkB)$ -v"),
    ("google-benchmark", "--benchmark_filter='A|B'",
     "echo 'Benchmark Time CPU Iterations'; echo A $A ns 1 ns 9; echo 'B<int[2]> 5 ns 1 ns 9'",
     "--benchmark_filter=^(B<int\\[2]>)$"),
])
def test_only_the_open_cases_are_run(project, tmp_path, name, flags, output, narrowed):
    config = json.dumps({"run": f"./p {flags}", "format": name})
    for value in (5, 50):
        script = f"#!/bin/sh\nprintf '%s\\n' \"$*\" >> {tmp_path}/calls; A={value}; {output}"
        project.commit({"paceline.yaml": config, "p": script})
    counts = project.json("compare", "HEAD~", "--budget", "0.5s", code=1)["counts"]
    assert (counts["regressed"], counts["unchanged"]) == (1, 1)
    assert (tmp_path / "calls").read_text().splitlines()[-1] == narrowed


@pytest.mark.parametrize("write", [report, table])
def test_cases_that_share_a_name_are_kept_apart(project, write):
    for last in (50000, 150000):
        project.commit({"paceline.yaml": GOOGLE,
                        "report": write([("Add", 600), ("Add", 2500), ("Add", last)])})
    rows = project.json("compare", "HEAD~", *BRIEF, code=1)["verdicts"]
    assert [(row["name"], round(row["change"])) for row in rows] == [
        ("micro/Add#3/real_time", 2), ("micro/Add/real_time", 0), ("micro/Add#2/real_time", 0)]


def test_the_limit_counts_cases(project):
    for count, code in ((10000, 0), (10001, 3)):
        cases = report((f"c{n}", 1) for n in range(count))
        project.commit({"paceline.yaml": GOOGLE, "report": cases})
        done = project.paceline("run", "-n", "1", "--warmup", "0", code=code)
    assert "more than 10000 cases" in done.stderr


def test_a_skipped_case_is_listed(project):
    project.commit({"paceline.yaml": GOOGLE, "report": report([("a", 1), ("b", 1)])})
    project.commit({"report": report([("a", 1), ("b", None)])})
    assert project.json("compare", "HEAD~", *BRIEF)["skipped"] == ["micro/b"]
    assert "skipped: micro/b" in project.paceline("check").stdout


def test_a_long_summary_leads_with_the_overall_change_and_folds(project):
    project.commit({"paceline.yaml": GOOGLE, "report": report((f"c{n}", 1000) for n in range(50))})
    project.commit({"report": report((f"c{n}", 1000 + n // 2 if n else 4000) for n in range(50))})
    options = ("HEAD~", "--budget", "0.5s")
    lines = project.paceline("compare", *options, code=1).stdout.splitlines()
    assert lines[3].split()[0] == "overall" and len(lines) < 20
    assert any("49 unchanged, worst first: micro/c48/real_time +2.4%" in line for line in lines)
    assert project.paceline("compare", *options, "--all", code=1).stdout.count("micro/c") == 50
    overall = project.json("compare", *options, code=1)["overall"]
    assert overall["change"] == pytest.approx(4 ** (1 / 50) * 1.012 - 1, abs=0.001)
    assert overall["interval"] == pytest.approx([overall["change"]] * 2)


def test_a_speed_up_that_only_repeats_its_time_is_left_out(project):
    sweep = TIMER + "    threads: [1, 2]\n    scaling: {metric: t}\n"
    project.commit({"paceline.yaml": sweep} | printer("$((100 / THREADS))"))
    project.commit(printer(100))
    assert "speedup" not in project.paceline("compare", "HEAD~", *BRIEF, code=1).stdout
    assert "speedup" in project.paceline("compare", "HEAD~", *BRIEF, "--all", code=1).stdout


@needs("cc", "valgrind")
def test_instructions_gate_once_they_have_a_threshold(project):
    config = "build: cc -O1 p.c -o p\nrun: ./p\nthreshold: off\ncounters: [instructions]\n"
    project.commit({"paceline.yaml": config, "p.c": COUNTED % 1000000})
    project.commit({"p.c": COUNTED % 1030000})
    project.paceline("compare", "HEAD~", *BRIEF)
    project.commit({"paceline.yaml": config + "metrics: {instructions: {threshold: 1%}}"})
    (row,) = project.json("compare", "HEAD~2", code=1)["verdicts"]
    assert row["metric"] == "instructions" and row["change"] == pytest.approx(0.03, abs=0.003)
    assert row["n"] == 1 or row["index"] is None


def test_a_counter_that_the_machine_lacks_is_missing_and_never_zero(project):
    project.commit({"paceline.yaml": "run: 'true'\ncounters: [cycles, cache_misses, page_faults]"})
    done = project.paceline("run", "-n", "2", "--json")
    medians = {row["metric"]: row["median"] for row in json.loads(done.stdout)["results"]}
    for counter in ("cycles", "cache_misses", "page_faults"):
        is_missing = f"no counter of {counter}" in done.stderr
        assert counter not in medians if is_missing else medians[counter] > 0
    project.write({"paceline.yaml": "run: 'true'\ncounters: [flops]"})
    assert "paceline.yaml:2" in project.paceline("run", code=2).stderr
