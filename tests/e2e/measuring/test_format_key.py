"""A benchmark's `format`: an importer reads the output of each live run."""

import json

import pytest

from profiled import needs_perf
from project import by_name, has_libbenchmark, needs

CONFIG = """
    repetitions: 3
    benchmarks:
      micro: {run: sh harness.sh, format: google-benchmark%s}
"""

# Its cases report the times that the build gives them, so verdicts on them are exact.
HARNESS = """
    #include <benchmark/benchmark.h>
    static void BM_timed(benchmark::State &state) {
        for (auto _ : state) state.SetIterationTime(state.range(0) == 1 ? 0.001 : SECONDS);
    }
    BENCHMARK(BM_timed)->Arg(1)->Arg(2)->UseManualTime()->Iterations(2);
    BENCHMARK_MAIN();
"""

SELF_TIMING = """
    #include <benchmark/benchmark.h>
    volatile double sink;
    __attribute__((noinline)) void culprit() { for (int i = 0; i < TURNS; i++) sink = sink / 3; }
    __attribute__((noinline)) void steady() { for (int i = 0; i < 1000; i++) sink = sink / 5; }
    static void BM_a(benchmark::State &state) { for (auto _ : state) culprit(); }
    static void BM_ab(benchmark::State &state) { for (auto _ : state) steady(); }
    BENCHMARK(BM_a);
    BENCHMARK(BM_ab);
    BENCHMARK_MAIN();
"""

# As in nanobench, each lambda gets an instance of `run`, and the same time.
LAMBDAS = """
    #include <cstdio>
    #include <ctime>
    volatile double sink;
    __attribute__((noinline)) void culprit() { for (int i = 0; i < TURNS; i++) sink = sink / 3; }
    __attribute__((noinline)) void steady() { for (int i = 0; i < 9000; i++) sink = sink / 5; }
    namespace nanobench { struct Bench {
        template <class Op> __attribute__((noinline)) void run(const char *name, Op op) {
            long count = 0;
            for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end; count++) op();
            std::printf("t;%s;op;1;%g;0;0;0;0;0\\n", name, 0.02 / count);
        }
    }; }
    int main() {
        std::puts("title;name;unit;batch;elapsed;error %;"
                  "instructions;branches;branch misses;total");
        nanobench::Bench bench;
        const char *names[] = {"size 1", "size 2"};
        for (const char *name : names) bench.run(name, [] { steady(); });
        bench.run("last", [] { culprit(); });
    }
"""


def report(**cases):
    """Google Benchmark's JSON. A case has its nanoseconds, a list of them, or an error."""
    entries = []
    for name, times in cases.items():
        for time in times if isinstance(times, list) else [times]:
            failed = isinstance(time, str)
            entries.append({"name": name, "run_type": "iteration", "time_unit": "ns",
                            "real_time": 0 if failed else time, "cpu_time": 0 if failed else time,
                            "error_occurred": failed, "error_message": time if failed else ""})
    return json.dumps({"context": {"num_cpus": 1}, "benchmarks": entries}, indent=1)


def commit(project, script="cat report", extra="", **cases):
    return project.commit(
        {"paceline.yaml": CONFIG % extra, "harness.sh": script, "report": report(**cases)})


def verdicts(report):
    return {row["name"].removeprefix("micro/"): row["verdict"] for row in report["verdicts"]}


@needs("c++", "pkg-config")
@pytest.mark.skipif(not has_libbenchmark(), reason="not installed: libbenchmark")
def test_each_case_of_a_real_program_gets_a_paired_verdict(project):
    config = """
        build: c++ -DSECONDS=$(cat seconds) micro.cc -o micro -lbenchmark -pthread
        format: google-benchmark
        benchmarks:
          table: ./micro --benchmark_color=true
          json: ./micro --benchmark_format=json --benchmark_repetitions=2
          csv: {run: ./micro --benchmark_out=out --benchmark_out_format=csv, file: out}
    """
    base = project.commit({"paceline.yaml": config, "micro.cc": HARNESS, "seconds": "0.002"})
    head = project.commit({"seconds": "0.003"})
    rows = by_name(project.json("compare", base, head, code=1)["verdicts"])
    assert {name: (row["verdict"], round(row["change"], 6)) for name, row in rows.items()} == {
        f"{benchmark}/BM_timed/{case}/iterations:2/manual_time/real_time": outcome
        for benchmark in ("table", "json", "csv")
        for case, outcome in ((1, ("unchanged", 0)), (2, ("regressed", 0.5)))}


def test_one_process_gives_one_sample_and_history_is_judged(project):
    commit(project, "echo starting; cat report; echo noise >&2", a=[100, 110, 900])
    rows = by_name(project.json("run")["results"])
    assert (rows["micro/a/real_time"]["n"], rows["micro/a/real_time"]["median"]) == (3, 110e-9)
    commit(project, "sleep 0.05; cat report >&2", a=200)
    assert "a/real_time" in project.paceline("run").stdout
    assert verdicts(project.json("check", code=1)) == {"a/real_time": "regressed"}
    assert "a/real_time" in project.paceline("history").stdout
    project.paceline("sync", project.path.parent / "records")
    project.paceline("sync", project.path.parent / "records", "--db", "other.db")
    project.paceline("check", "--db", "other.db", code=1)


def test_cases_come_go_and_fail_alone(project):
    base = commit(project, same=100, old=100, mended="no device", broken=100)
    head = commit(project, same=100, young=100, mended=100, broken="out of memory")
    outcome = project.json("compare", base, head, code=3)
    assert verdicts(outcome) == {"same/real_time": "unchanged", "young/real_time": "new",
                                 "mended/real_time": "new", "broken/real_time": "failed"}
    assert outcome["gone"] == ["micro/old/real_time"]
    assert "out of memory" in project.paceline("check", code=3).stdout
    assert "out of memory" in project.paceline("run", code=3).stdout


@pytest.mark.parametrize("side, verdict, code", [("head", "failed", 3), ("base", "new", 0)])
def test_a_case_that_goes_missing_midway_does_not_stop_the_others(project, side, verdict, code):
    project.write({"later": report(steady=100, late=100)})
    flaky = "echo >> calls; if [ $(wc -l < calls) -le 3 ]; then cat report; else cat later; fi"
    base, head = (commit(project, flaky if side == name else "cat report", steady=100, flaky=100)
                  for name in ("base", "head"))
    done = project.paceline("compare", base, head, "--json", code=code)
    assert verdicts(json.loads(done.stdout)) == {
        "steady/real_time": "unchanged", "flaky/real_time": verdict}
    assert "late/real_time only in some runs" in done.stderr


@pytest.mark.parametrize("script, extra, cause", [
    ("true", ", file: report", "it did not write report"),
    ("head -c 150 report", "", "stdout:11: the JSON has no end"),
    ("true", "", "there are no results")])
def test_stale_cut_off_or_empty_output_is_a_failure(project, script, extra, cause):
    commit(project, script, extra, a=100)
    (row,) = project.json("run", code=3)["results"]
    assert row["status"] == "failed" and cause in row["failure"]


def test_the_config_names_cases_and_figures(project):
    extra = ", metrics: {a: {mute: noisy}, b: {threshold: 50%}, c/cpu_time: {threshold: 5%}}"
    base = commit(project, a=100, b=100, c=100)
    head = commit(project, extra=extra, a=200, b=120, c=100)
    rows = verdicts(project.json("compare", base, head))
    assert rows.keys() == {"a/real_time", "b/real_time", "c/real_time", "c/cpu_time"}
    head = commit(project, extra=", metrics: {cpu_time: {threshold: 5%}}", a=100, b=100, c=100)
    assert len(verdicts(project.json("compare", base, head))) == 6


def test_sides_that_write_one_file_take_turns(project):
    out = project.path.parent / "out.json"
    extra = f", file: {out}, metrics: {{elapsed: {{threshold: 0.01%}}}}"
    script = f"i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; cp report {out}"
    base, head = (commit(project, script, extra, a=time) for time in (100, 200))
    rows = by_name(project.json("compare", base, head, "--budget", "1s", code=None)["verdicts"])
    assert rows["micro/a/real_time"]["change"] == pytest.approx(1)
    assert rows["micro/elapsed"]["method"] == "solo"


def test_every_importer_but_log_can_be_named(project):
    names = [row["name"] for row in project.json("import", "--list-formats")["formats"]]
    benchmarks = {name: {"run": "true", "format": name} for name in names if name != "log"}
    project.commit({"paceline.yaml": json.dumps({"benchmarks": benchmarks})})
    project.paceline("run", "--dry-run")


def test_old_result_files_join_the_live_series(project):
    commit(project, BM_a=1)
    project.write({"../old.json": report(BM_a=[5, 5], BM_b="broken")})
    commit(project, BM_a=7)
    project.paceline("run", "--machine", "box")
    options = ["../old.json", "--commit", "HEAD~", "--machine", "box"]
    ignored = project.paceline("import", *options, "--benchmark", "micro", "--dry-run")
    assert "--into" in ignored.stderr
    for added in (1, 0):
        assert project.json("import", *options, "--into", "micro")["added_count"] == added
    shown = project.paceline("history", "--series", "^micro/BM_a/real_time").stdout
    assert "5.00 ns" in shown and "7.00 ns" in shown
    assert "BM_a/cpu_time" not in project.paceline("history").stdout
    failed = by_name(project.json("check", "HEAD~", code=3)["verdicts"])["micro/BM_b/real_time"]
    assert "broken" in " ".join(failed["notes"])

    as_variant = project.json("import", *options, "--into", "micro", "--variant", "O3", "--dry-run")
    assert "micro/O3/BM_a/real_time" in by_name(as_variant["imports"][0]["series"])
    both = ("--into", "micro", "--benchmark", "micro")
    assert "not both" in project.paceline("import", *options, *both, code=2).stderr


def test_old_result_files_are_listed_briefly_and_are_no_history_at_one_commit(project):
    project.commit()
    for name, time in (("old.json", 5), ("older.json", 6)):
        document = json.loads(report(BM_a=time))
        document["benchmarks"][0] |= {"iterations": 9, "items_per_second": 1.76e8}
        project.write({name: json.dumps(document)})
    assert "each with its --commit" in project.paceline("import", "old.json", "older.json").stderr
    shown = project.paceline("history").stdout
    assert "176 M items/s" in shown and "iterations" not in shown
    assert "iterations" in project.paceline("history", "--all").stdout


@needs_perf
@needs("c++", "pkg-config")
@pytest.mark.skipif(not has_libbenchmark(), reason="not installed: libbenchmark")
@pytest.mark.parametrize("harness", ["google-benchmark", "nanobench"])
def test_explain_sees_through_a_harness_that_runs_for_a_fixed_time(project, harness):
    source = LAMBDAS if harness == "nanobench" else SELF_TIMING
    project.commit({"turns": "1000", "micro.cc": source, "paceline.yaml": f"""
        build: c++ -O1 -DTURNS=$(cat turns) micro.cc -o micro -lbenchmark -pthread
        run: ./micro --benchmark_format=json --benchmark_min_time=0.02
        format: {harness}
        warmup: 0
    """})
    project.commit({"turns": "10000"})
    result = project.json("explain", "HEAD~", "HEAD", "--budget", "1s")
    top = result["functions"][0]
    assert top["function"] == "culprit" and top["head"] > 4 * top["base"]
    [steady] = [row for row in result["functions"] if row["function"] == "steady"]
    assert steady["head"] < 3 * steady["base"]
    assert "the base's iterations" in " ".join(result["cases"][0]["notes"])
