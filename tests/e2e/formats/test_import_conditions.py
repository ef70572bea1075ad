"""Results of different things stay apart, and those of one thing come together."""

import json

import pytest

from imported import FIXTURES, Stored
from project import by_name


def series_of(project, *texts):
    """For each text, {name: number of samples}."""
    project.write({f"files/{number:02}": text for number, text in enumerate(texts)})
    return [imported(project, f"files/{number:02}")[0] for number in range(len(texts))]


def imported(project, *paths):
    return [{series["name"]: series["n"] for series in each["series"]}
            for each in project.json("import", "--dry-run", *paths)["imports"]]


def test_conditions_tell_the_files_of_one_command_apart(project):
    line = "BenchmarkA 10 5 pts\n"
    table = "commit,benchmark,value,compiler\n%s,b,1,%s\n"
    perflog = ("result,job_completion_time,system:partition,environ,bw_value,bw_unit\n"
               "pass,2024-02-26T22:39:52,sys:cpu,gnu,5.5,MB/s\n")
    old_layout = ("job_completion_time|reframe version|name|perf_var=perf_value|ref=perf_ref|unit\n"
                  "2024-02-26T22:39:52|reframe 4.6.0|Three|bw=5.5|ref=0 (l=null, u=null)|MB/s\n")
    project.write({"all/1": f"goos: linux\ntoolchain: old\n{line}", "all/3": line,
                   "all/2": f"goos: linux\ntoolchain: new\n{line}",
                   "all/4": table % ("v1", "gcc 12"), "all/5": table % ("v2", "gcc 13"),
                   "all/One.log": perflog, "all/Three.log": old_layout, "all/Two.log.h0": perflog})
    assert [set(each) - {name for name in each if name.endswith("/iterations")}
            for each in imported(project, "all")] == [
        {"BenchmarkA/toolchain=old/pts"}, {"BenchmarkA/toolchain=new/pts"}, {"BenchmarkA/pts"},
        {"b/value"}, {"b/value"}, {"One/gnu/bw"}, {"Three/bw"}, {"Two/gnu/bw"}]


def import_toolchain(project, commit, toolchain, value):
    project.write({"go.txt": f"goos: linux\ntoolchain: {toolchain}\nBenchmarkA 10 {value} pts\n"})
    return project.json("import", "go.txt", "--commit", commit)


def test_conditions_tell_the_files_of_separate_commands_apart(project):
    assert import_toolchain(project, "v1", "old", 5)["imports"][0]["warnings"] == []
    (warning,) = import_toolchain(project, "v1", "new", 9)["imports"][0]["warnings"]
    assert "'toolchain=new'" in warning
    import_toolchain(project, "v1", "old", 6)
    for toolchain, value in (("old", 5), ("new", 9)):
        assert import_toolchain(project, "v1", toolchain, value)["added_count"] == 0
    # The next commit's files keep their names in any order.
    import_toolchain(project, "v2", "new", 10)
    import_toolchain(project, "v2", "old", 7)
    stored = Stored(project)
    assert stored.values("BenchmarkA/pts") == [5, 6, 7]
    assert stored.values("BenchmarkA/toolchain=new/pts") == [9, 10]


def test_equal_values_under_other_conditions_are_other_results(project):
    import_toolchain(project, "v1", "old", 5)
    assert import_toolchain(project, "v1", "new", 5)["added_count"] == 1


def test_a_history_goes_on_when_a_condition_is_replaced(project):
    import_toolchain(project, "v1", "old", 5)
    assert import_toolchain(project, "v2", "new", 9)["imports"][0]["warnings"] == []
    assert Stored(project).values("BenchmarkA/pts") == [5, 9]


def test_go_configuration_lines(project):
    line = "BenchmarkA-8 10 100 ns/op\n"
    split, same, chatty = series_of(
        project,
        f"goos: linux\ntoolchain: go1.21\n{line}{line}toolchain: go1.22\n{line}toolchain:\n{line}",
        f"cpu: Some CPU\ndate: today\n{line}date: tomorrow\ntook: 1.5s\n{line}",
        f"BenchmarkA\nsum: 1\n{line}sum: 45\n{line}PASS\n")
    assert {name: count for name, count in split.items() if "time/op" in name} == {
        "BenchmarkA/threads=8/toolchain=go1.21/time/op": 2,
        "BenchmarkA/threads=8/toolchain=go1.22/time/op": 1, "BenchmarkA/threads=8/time/op": 1}
    assert same["BenchmarkA/threads=8/time/op"] == chatty["BenchmarkA/threads=8/time/op"] == 2


def test_go_units_and_files_with_no_time(project):
    project.write({"go.txt": "BenchmarkSize 1 4096 bytes .5 pts\n"
                             "Unit pts assume=exact better=higher\n"
                             "Unit B/s better=lower\nBenchmarkLeak 1 2 MB/s\n"})
    Stored(project, project.path / "go.txt").expect({
        "BenchmarkSize/bytes": ([4096], "B", "lower"),
        "BenchmarkLeak/MB/s": ([2], "MB/s", "lower"),
        "BenchmarkSize/pts": ([0.5], "pts", "higher")})


def test_go_names_that_end_in_a_number(project):
    expected = {
        "A/n-10 A/n-100 B": {"A/n-10", "A/n-100", "B"},
        "A/n-10 A/n-1000": {"A/n-10", "A/n-1000"},
        "A/n-16 A/n-16-4": {"A/n-16", "A/n-16/threads=4"},
        "A/x A/x-4 B/n-100-8 C-8": {"A/x", "A/x/threads=4", "B/n-100/threads=8", "C/threads=8"},
        "A/x-2 A/x-4": {"A/x/threads=2", "A/x/threads=4"}}
    files = ["".join(f"Benchmark{name} 1 5 ns/op\n" for name in names.split())
             for names in expected]
    assert [{name[len("Benchmark"):-len("/time/op")] for name in each if name.endswith("time/op")}
            for each in series_of(project, *files)] == list(expected.values())


def google(host):
    return json.dumps({"context": {"host_name": host, "num_cpus": 2}, "benchmarks": [
        {"name": "a", "run_type": "iteration", "real_time": 5, "time_unit": "ns"}]}) + "\n"


def test_labels_and_pasted_tables(project):
    perf = "5.00,msec,task-clock,5000000,100.00,0.9,CPUs utilized"
    faults = "7,,faults,5000000,100.00,,"
    nanobench = '"title";"name";"batch";"elapsed"\n"benchmark";"a";1;4.4e-05\n'
    smi = "index, name, power.draw [W]\n0, %s, 60.5 W\n"
    expected = {
        f"{perf},cc,-O0\n{faults},cc,-O0\n{perf},cc,-O2\n{faults},cc,-O2\n":
            {"perf/label2=-O0/faults": 1, "perf/label2=-O2/task-clock": 1},
        f"{perf},run1,2024-01-02 10:00:00\n{perf},run2,2024-01-02 10:00:05\n":
            {"perf/task-clock": 2},
        smi % "One" + smi % "Two" + smi % "One":
            {"nvidia-smi/name=One/power.draw:0": 2, "nvidia-smi/name=Two/power.draw:0": 1},
        "Name,Calls,AverageNs,Node\nk,1,5,n01\nk,1,6,n02\n": {"k/Node=n01/Average": 1},
        "Start (ns),Duration (ns),CorrId,GrdX,GrdY,BlkX,Bytes (MB),Name\n1,5,1,8,2,32,,k\n"
        "2,6,2,8,2,32,,k\n3,9,3,64,2,32,,k\n4,7,4,,,,0.5,copy\n5,9,5,,,,2.0,copy\n":
            {"k/grid=8x2/Duration": 2, "k/grid=64x2/Duration": 1, "copy/Bytes=0.5MB/Duration": 1},
        'ID,Kernel Name,Grid Size,Metric Name,Metric Value\n0,k,"(8, 1, 1)",Waves,1\n'
        '1,k,"(16, 1, 1)",Waves,2\n2,j,"(4, 1, 1)",Waves,2\n':
            {"k/grid=8x1x1/Waves": 1, "j/Waves": 1},
        "Index,KernelName,grd,wgr,BeginNs,EndNs\n0,k,512,64,1,5\n1,k,512,256,6,9\n":
            {"k/block=64/duration": 1},
        f"gcc\n{nanobench}{nanobench}clang\n{nanobench}done\n": {"a/elapsed": 2, "a#2/elapsed": 1},
        google("n01") + google("n02") + google("n01"): {"a/host=n01/real_time": 2},
        "name,iterations,real_time,time_unit,cc\na,1,5.5,ns,gcc\na,1,6.5,ns,icx\n":
            {"a/cc=gcc/real_time": 1},
        "command,mean,stddev,median,cc\nx,1.5,0.1,1.5,gcc\nx,2.5,0.1,2.5,icx\n":
            {"x/cc=icx/elapsed_median": 1},
        "commit,benchmark,value,size,rss,note\nv1,a,1,10,5,x\nv1,a,2,10,6,y\nv1,a,9,99,7,z\n":
            {"a/size=10/value": 2, "a/size=99/value": 1},
        "commit,benchmark,value,compiler\nv1,a,1,gcc\nv1,a,2,icx\nv2,a,1,gcc\n":
            {"a/compiler=gcc/value": 2, "a/compiler=icx/value": 1},
        "commit,benchmark,value,compiler\nv1,a,1,gcc 12\nv2,a,2,gcc 13\n": {"a/value": 2},
        '{"benchmark": "a", "value": 1, "mode": "x"}\n{"benchmark": "a", "value": 2}\n':
            {"a/mode=x/value": 1, "a/value": 1},
        "benchmark,value\nh\u00e9at\u00a0up,1\nhe\u0301at u\u200bp,2\n\u00adh\u00e9at up\u2003,3\n":
            {"h\u00e9at up/value": 3}}
    for found, wanted in zip(series_of(project, *expected), expected.values()):
        assert wanted.items() <= found.items()


def test_a_logs_timer_joins_the_live_metric(project):
    metrics = "{solve: {pattern: 'took (.*)', unit: s}}"
    config = "benchmarks: {sim: {run: echo took 2.5, metrics: %s}}" % metrics
    project.commit({"paceline.yaml": config,
                    "log": "TITLE: old\nSTAMP: 1559981690\nThe solver took 4.5 s\n"})
    project.commit()
    machine = project.json("run", "-n", "2")["results"][0]["machine"]
    options = ("--benchmark", "sim", "--variant", "default", "--metric", "solve")
    project.paceline("import", "log", "--commit", "HEAD~", "--machine", machine, *options)
    shown = project.paceline("history", "--series", "^sim/solve").stdout
    assert "4.50 s" in shown and "2.50 s" in shown


@pytest.mark.parametrize("options, message", [
    (["--variant", "x"], "would make one series of the variants"),
    (["--metric", "Cpy=rate"], "names no metric"),
    (["--metric", "Copy=Copy (avg time)"], "would make one series of 'Copy' and")])
def test_renaming_never_merges_two_things(project, options, message):
    done = project.paceline("import", FIXTURES / "stream/fortran.txt", *options, code=2)
    assert message in done.stderr


def test_numbers_that_a_program_prints(project):
    printed = {"grouped": ("1,562,337", 1562337), "shown": ("562,337 of 17,000,000", 562337),
               "points": ("562,337 in 0.25 s", 562337), "plain": ("1.234 on 0,1", 1.234),
               "german": ("1.234.567", 1234567),
               "comma": ("12,5", 12.5), "fortran": ("0.25-104", 0.25e-104),
               "unclear": ("562,337 in version 5.10", None)}
    benchmarks = {name: {"run": f"echo rate {text}", "metrics": {"rate": r"rate (\S+)"}}
                  for name, (text, _) in printed.items()}
    benchmarks["residual"] = {"run": "echo 0.577-104",
                              "check": {"numbers": {"reference": "ref", "abs": 1e-12}}}
    project.commit({"paceline.yaml": json.dumps({"benchmarks": benchmarks}), "ref": "0.100-110"})
    done = project.paceline("run", "-n", "1", code=3)
    assert "is ambiguous" in done.stdout + done.stderr
    stored = Stored(project)
    assert {name: stored.values(f"{name}/rate") for name in printed} == {
        name: [value] if value else [] for name, (_, value) in printed.items()}
    assert stored.values("residual/elapsed")


def test_a_counter_that_is_not_finite_is_left_out(project):
    entry = '{"name": "a: inf, b", "real_time": 5, "time_unit": "ns", "x": inf, "y": -nan}'
    project.write({"r.json": '{"context": {"num_cpus": 1}, "benchmarks": [%s]}' % entry})
    [read] = project.json("import", "--dry-run", "r.json")["imports"]
    assert set(by_name(read["series"])) == {"a: inf, b/real_time"}
