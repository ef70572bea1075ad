"""`compare` and `doctor`."""

import json
import os
from collections import Counter

import pytest

from own_timer import TIMER, printer
from processes import recorded, state, wait_until
from project import by_name, needs

# Burns 30 ms of CPU time in one run and 60 ms in the next, so no few pairs can settle it.
BURNER = """
    #include <fcntl.h>
    #include <stdlib.h>
    #include <sys/file.h>
    #include <time.h>
    #include <unistd.h>
    int main(int argc, char **argv) {
        int log = open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0666);
        long call = write(log, "x\\n", 2) == 2 ? lseek(log, 0, SEEK_CUR) / 2 - 1 : 0;
        if (getenv("LOCK") && flock(log, LOCK_EX | LOCK_NB)) return 1;
        while (clock() < (call % 2 ? 0.06 : 0.03) * CLOCKS_PER_SEC) {}
        if (PAUSE_US) usleep(PAUSE_US);
        return 0;
    }
"""


def verdicts(project, *args, **options):
    return by_name(project.json("compare", *args, **options)["verdicts"])


def stored(project, metric="elapsed"):
    lines = project.paceline("export", "--format", "jsonl").stdout.splitlines()
    return [row for row in map(json.loads, lines) if row["metric"] == metric]


@pytest.mark.parametrize("change", [
    {"paceline.yaml": TIMER + "      c: ./q\n", "q": "#!/bin/sh"},
    {"paceline.yaml": TIMER.replace("./p", "./q"), "q": "#!/bin/sh\necho t=1"},
    {"paceline.yaml": TIMER.replace("./p", "./p large")},
    {"paceline.yaml": TIMER.replace("./p", "./p, check: {contains: fine}"),
     "p": "#!/bin/sh\necho t=1 fine"},
    {"paceline.yaml": TIMER.replace("{t: ", "{kernel: ")},
], ids=["a new benchmark", "a renamed program", "another workload", "a new check", "a new metric"])
def test_a_branch_with_another_config_leaves_the_history_of_main_alone(project, change):
    first = project.commit({"paceline.yaml": TIMER} | printer(1))
    for value in (1, 1, 1, 2):
        project.commit(printer(value))
    project.paceline("run", f"{first}..HEAD", "-n", "3", code=None)
    project.git("checkout", "-q", "-b", "topic")
    project.commit(change)
    project.paceline("compare", "main", "--budget", "1s")
    project.git("checkout", "-q", "main")
    rows = project.json("check", code=1)["verdicts"]
    assert [(row["name"], row["verdict"]) for row in rows if row["verdict"] != "unchanged"] == [
        ("b/t", "regressed")]


@pytest.mark.parametrize("renamed, options, gone", [
    ("c: {", [], ["b/elapsed"]), ("c: {aliases: [b], ", [], []),
    ("c: {", ["--benchmark", "c"], [])])
def test_a_benchmark_that_only_the_base_has_is_gone(project, renamed, options, gone):
    project.commit({"paceline.yaml": TIMER} | printer(1))
    project.commit({"paceline.yaml": TIMER.replace("b: {", renamed)})
    assert project.json("compare", "HEAD~", "--budget", "1s", *options)["gone"] == gone


def test_a_metric_that_the_config_lost_is_gone(project):
    project.commit({"paceline.yaml": TIMER} | printer(1))
    project.commit({"paceline.yaml": TIMER.replace("{t: ", "{kernel: ")})
    assert project.json("compare", "HEAD~", "--budget", "1s")["gone"] == ["b/t"]


def test_a_base_is_not_blamed_for_a_config_that_it_was_given(project):
    base = project.commit()
    project.commit({"paceline.yaml": TIMER} | printer(1))
    project.paceline("compare", "HEAD~", "--config", "paceline.yaml", "--budget", "1s")
    assert {row["commit"] == base for row in stored(project)} == {False}


def test_a_changed_dataset_is_named_and_not_stored_for_the_base(project):
    config = TIMER.replace("./p", "./p, dataset: [data]")
    base = project.commit({"paceline.yaml": config, "data/d": "1"} | printer(1))
    project.commit({"data/d": "2"})
    assert "the dataset data has changed" in project.paceline("compare", "HEAD~").stdout
    assert base not in {row["commit"] for row in stored(project)}
    project.commit()
    assert "dataset" not in project.paceline("compare", "HEAD~").stdout


def test_variants_of_unlike_thread_counts_say_what_they_compare(project):
    variants = "    variants: {a: {threads: [1, 2]}, z: {threads: [2, 4]}}\n"
    project.commit({"paceline.yaml": TIMER + variants} | printer(1))
    notes = project.json("compare", "--variants", "a,z", "--budget", "1s")["notes"]
    assert [note.partition(",")[0] for note in notes if "set against" in note] == [
        "b/z/threads=4 is set against b/a/threads=1"]


@pytest.mark.parametrize("command", [["run"], ["compare", "HEAD"]])
def test_a_scaling_metric_that_is_not_there_is_named(project, command):
    for metric, count in (("kernal", 1), ("t", 0)):
        scaling = f"    threads: [1, 2]\n    scaling: {{metric: {metric}}}\n"
        project.commit({"paceline.yaml": TIMER + scaling} | printer(1))
        assert project.paceline(*command).stderr.count("so its scaling is not judged") == count


def test_with_the_threshold_off_changes_are_shown_and_not_judged(project):
    config = "benchmarks: {b: {run: ./p, metrics: {t: {pattern: 't=(\\S+)'}}}}"
    project.commit({"paceline.yaml": config} | printer(100))
    project.commit(printer(130))
    flags = ("HEAD~1", "--threshold", "off", "--budget", "0.3s")
    result = project.json("compare", *flags)
    row = by_name(result["unjudged"])["b/t"]
    assert result["verdicts"] == [] and (row["verdict"], row["blocks"]) == (None, False)
    assert row["change"] == pytest.approx(0.3)
    project.write({"paceline.yaml": config + "\nthreshold: off"})
    shown = project.paceline("compare", "HEAD~1", "--budget", "0.3s").stdout
    assert "+30.0%" in shown and "the threshold is off" in shown


def test_the_budget_does_not_go_on_the_noise_of_a_muted_series(project, tmp_path):
    # Its values lie evenly from 70 to 130, so a verdict of unchanged would take many pairs.
    log = tmp_path / "$PACELINE_COMMIT"
    noisy = f"#!/bin/sh\necho >> {log}\necho t=$((70 + $(wc -l < {log}) * 37 % 61))"
    project.commit({"paceline.yaml": TIMER.replace("5%", "5%, mute: noisy")} | printer(100))
    project.commit({"p": noisy})
    row = verdicts(project, "HEAD~1", "HEAD", "--budget", "20s")["b/t"]
    assert (row["verdict"], row["needed_seconds"]) == ("inconclusive", None) and row["n"] < 25
    project.commit(printer(130))
    assert verdicts(project, "HEAD~2", "HEAD")["b/t"]["verdict"] == "regressed"


@pytest.mark.parametrize(
    "value, verdict, code", [(130, "regressed", 1), (70, "improved", 0), (102, "unchanged", 0)]
)
def test_clear_cases_end_early_and_both_sides_are_stored(project, value, verdict, code):
    base = project.commit({"paceline.yaml": TIMER} | printer(100))
    head = project.commit(printer(value))
    row = verdicts(project, base, head, "--budget", "100s", code=code)["b/t"]
    assert (row["verdict"], row["method"], row["rule"]) == (verdict, "solo", "threshold")
    assert row["change"] == pytest.approx(value / 100 - 1)
    assert row["interval"] == pytest.approx([row["change"]] * 2)
    counts = Counter(sample["commit"] for sample in stored(project, "t"))
    assert counts[base] == counts[head] and row["n"] <= counts[head]
    assert counts[head] >= 16 if verdict == "unchanged" else counts[head] < 10


def test_a_real_slowdown_in_the_working_tree_without_a_config(project):
    project.commit({"p": "#!/bin/sh\n"})
    project.write({"p": "#!/bin/sh\nsleep 0.2"})
    row = verdicts(project, "main", "--budget", "60s", "--", "./p", code=1)["p/elapsed"]
    assert row["verdict"] == "regressed" and row["interval"][0] > 0


def test_a_program_that_gets_slower_on_every_call(project, tmp_path):
    calls = tmp_path / "calls"
    project.commit({"paceline.yaml": TIMER,
                    "p": f"#!/bin/sh\necho >> {calls}; echo t=$((1000 + $(wc -l < {calls})))"})
    assert verdicts(project, "HEAD", "HEAD")["b/t"]["verdict"] == "unchanged"


def test_only_a_flag_changes(project):
    config = TIMER + "    build: echo t=$CFLAGS | sed 's/-O3/1/; s/-O0/3/' > out\n"
    project.commit({"paceline.yaml": config + "    env: {CFLAGS: -O3}", "p": "#!/bin/sh\ncat out"})
    project.commit({"paceline.yaml": config + "    env: {CFLAGS: -O0}"})
    shown = project.paceline("compare", "HEAD~1", code=1).stdout
    assert "+200%" in shown and "CFLAGS=-O3" in shown and "CFLAGS=-O0" in shown
    one_file = verdicts(project, "HEAD~1", "--config", "paceline.yaml")
    assert one_file["b/t"]["verdict"] == "unchanged"
    project.commit({"paceline.yaml": config + "    env: {CFLAGS: -O3}"})
    assert verdicts(project, "HEAD~2", "HEAD~1", code=1)["b/t"]["change"] == pytest.approx(2)


def test_a_head_that_mends_the_build(project):
    project.commit({"paceline.yaml": TIMER + "    build: sh b", "b": "exit 1"} | printer(1))
    project.commit({"b": ""})
    row = verdicts(project, "HEAD~1")["b/t"]
    assert row["verdict"] == "new" and "the base could not be measured" in row["notes"][0]
    project.paceline("compare", "HEAD~1", "--strict", code=3)
    assert verdicts(project, "HEAD", "HEAD~1", code=3)["b/elapsed"]["verdict"] == "failed"


def test_a_side_that_goes_wrong_midway(project, tmp_path):
    calls = tmp_path / "calls"
    good = project.commit({"paceline.yaml": TIMER + "    wrong_exit: [1]"} | printer(1))
    tiring = f"#!/bin/sh\necho t=1; echo >> {calls}; [ $(wc -l < {calls}) -lt 4 ]"
    bad = project.commit({"p": tiring})
    assert verdicts(project, good, bad, code=4)["b/elapsed"]["status"] == "wrong"
    calls.unlink()
    assert verdicts(project, bad, good)["b/t"]["verdict"] == "new"


def test_a_changed_data_file_is_measured_although_the_binary_is_not_changed(project):
    project.commit({"paceline.yaml": TIMER, "p": "#!/bin/sh\ncat data", "data": "t=1"})
    project.commit({"data": "t=2"})
    assert verdicts(project, "HEAD~1..HEAD", code=1)["b/t"]["change"] == pytest.approx(1)


def test_a_new_metric_does_not_hide_the_old_ones(project):
    project.commit({"paceline.yaml": TIMER} | printer(1))
    config = TIMER.replace("metrics: {", "metrics: {k: {pattern: 'k=(.)', threshold: 5%}, ")
    project.commit({"paceline.yaml": config} | printer("10 k=1"))
    rows = verdicts(project, "HEAD~1", code=1)
    assert (rows["b/t"]["verdict"], rows["b/k"]["verdict"]) == ("regressed", "new")


def test_three_dots_mean_the_merge_base(project):
    fork = project.commit({"paceline.yaml": TIMER} | printer(1))
    project.commit(printer(9))
    project.git("checkout", "-q", "-b", "topic", fork)
    project.commit(printer(2))
    assert project.json("compare", "main...", code=1)["base"] == fork


def test_max_time_during_the_first_pairs_keeps_what_there_is(project):
    project.commit({"paceline.yaml": "benchmarks: {quick: 'true', endless: sleep 300}"})
    rows = verdicts(project, "HEAD", "--max-time", "3s", code=3)
    assert [rows[f"{name}/elapsed"]["status"] for name in ("quick", "endless")] == ["ok", "failed"]
    assert {sample["benchmark"] for sample in stored(project)} == {"quick"}


def test_two_variants(project):
    variants = "    variants: {a: {env: {T: 10}}, other: {}, z: {env: {T: 20}}}"
    project.commit({"paceline.yaml": TIMER + variants} | printer("$T"))
    rows = verdicts(project, "--variants", "a,z", code=1)
    assert list(rows) == ["b/z/t"] and rows["b/z/t"]["change"] == pytest.approx(1)
    assert verdicts(project, "--variants", "z,a", "HEAD")["b/a/t"]["verdict"] == "improved"


def test_rules_are_judged_by_the_pairs(project):
    rule = "    rules: {tight: {function: variance, criteria: x > 0.02, metrics: [/t$]}}"
    project.commit({"paceline.yaml": TIMER + rule} | printer(100))
    project.commit(printer(103))
    rows = project.json("compare", "HEAD~1", code=1)["verdicts"]
    assert {r["rule"]: r["verdict"] for r in rows} == dict(threshold="unchanged", tight="regressed")


@pytest.mark.parametrize("values, verdict", [((0, 0), "unchanged"), ((0, 5), "regressed"),
                                             ((5, 0), "improved")])
def test_zeros(project, values, verdict):
    project.commit({"paceline.yaml": TIMER} | printer(values[0]))
    project.commit(printer(values[1]))
    assert verdicts(project, "HEAD~1", code=None)["b/t"]["verdict"] == verdict


def test_an_inconclusive_row_says_what_it_lacked(project):
    project.commit({"paceline.yaml": TIMER} | printer(1))
    arguments = ("HEAD", "--budget", "0.001s")
    shown = project.paceline("compare", *arguments).stdout
    assert "inconclusive" in shown and "fewer than" in shown and "would take about" in shown
    project.paceline("compare", *arguments, "--strict", code=3)


def test_max_time_shortens_the_budget(project):
    project.commit({"paceline.yaml": "run: sleep 0.01\nthreshold: 0.0001%"})
    report = project.json("compare", "HEAD", "--budget", "1h", "--max-time", "2s", code=None)
    assert report["measured_seconds"] < 10 and report["verdicts"][0]["n"] > 0


def commit_burner(project, log, pause_us=0):
    config = f"build: cc -DPAUSE_US={pause_us} b.c -o b\nrun: ./b {log}\nthreshold: 20%\nwarmup: 0"
    return project.commit({"b.c": BURNER, "paceline.yaml": config + "\nlayouts: off"})


def compare_burners(project, log, *args, env=None):
    """The elapsed row, and how many runs were made beyond those that were stored."""
    (row,) = verdicts(project, *args, code=None, env=env).values()
    return row, len(recorded(log)) - len(stored(project))


@needs("cc")
def test_overlapped_times_never_enter_the_history(project, tmp_path):
    base = commit_burner(project, tmp_path / "log")
    row, unstored = compare_burners(project, tmp_path / "log", base, "--budget", "6s")
    assert row["status"] == "ok" and unstored > 0 and unstored % 2 == 0


@needs("cc")
def test_a_program_that_cannot_run_twice_at_once_is_not_blamed(project, tmp_path):
    base = commit_burner(project, tmp_path / "log")
    arguments = (base, "--budget", "6s")
    row, unstored = compare_burners(project, tmp_path / "log", *arguments, env={"LOCK": "1"})
    assert (row["status"], row["method"]) == ("ok", "solo") and unstored > 0
    assert "cannot run twice at once" in row["notes"][-1]
    assert {sample["status"] for sample in stored(project)} == {"ok"}


@needs("cc")
def test_overlap_does_not_hide_a_new_wait(project, tmp_path):
    base = commit_burner(project, tmp_path / "log")
    commit_burner(project, tmp_path / "log", pause_us=25000)
    row, unstored = compare_burners(project, tmp_path / "log", base, "--budget", "5s")
    assert (row["method"], unstored) == ("solo", 0) and row["verdict"] != "unchanged"


@needs("cc")
def test_overlap_can_be_turned_off(project, tmp_path):
    base = commit_burner(project, tmp_path / "log")
    row, unstored = compare_burners(project, tmp_path / "log", base, "--no-overlap", "--budget", 3)
    assert (row["method"], unstored) == ("solo", 0)


def test_no_process_is_left_stopped_when_paceline_is_killed(project):
    # `doctor` runs slices whatever the machine's load, with the code that `compare` uses.
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("slices need two CPUs")

    def children(pid):
        try:
            return open(f"/proc/{pid}/task/{pid}/children").read().split()
        except (FileNotFoundError, ProcessLookupError):
            return []

    seen = set()

    def one_is_stopped():
        programs = [pid for helper in children(process.pid) for pid in children(helper)]
        seen.update(programs, children(process.pid))
        return "T" in map(state, programs)

    with project.start("doctor", "--budget", "100s") as process:
        wait_until(one_is_stopped)
        process.kill()
    wait_until(lambda: not any(map(state, seen)))


def test_doctor(project):
    project.commit({"paceline.yaml": "build: no-such-tool all\nrun: ./p"})
    report = project.json("doctor", "--budget", "0.1s")
    checks = by_name(report["checks"])
    assert {"governor", "turbo", "SMT", "load", "steal time", "CPU quota"} <= set(checks)
    assert (checks["config"]["status"], checks["no-such-tool"]["status"]) == ("ok", "warning")
    assert all(check["advice"] for check in checks.values() if check["status"] != "ok")
    assert {"solo", "overlap"} <= {row["method"] for row in report["noise"]}
    assert all(row["detectable"] > 0 for row in report["noise"])
    project.write({"paceline.yaml": "run: x\nwarmpu: 1"})
    done = project.paceline("doctor", "--budget", "0.1s", code=2)
    assert "paceline.yaml:2" in done.stderr and "detectable in 10 s" in done.stdout


def test_a_log_names_each_case_once_however_many_turns_it_takes(project):
    project.commit({"paceline.yaml": "benchmarks: {a: {run: sleep 0.01}, b: {run: sleep 0.02}}"})
    project.commit()
    done = project.paceline("compare", "HEAD~", "HEAD", "--force", "--budget", "2s",
                            "--threshold", "0.001%", code=None)
    lines = done.stderr.splitlines()
    assert len(lines) >= 2 and len(set(lines)) == len(lines)
