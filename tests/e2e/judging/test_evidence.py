"""What a verdict rests on: enough runs, undisturbed ones, the right unit and the right method."""

import os
import random
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import pytest

from own_timer import BRIEF, READ_T, TIMER, printer, row_of_t
from processes import recorded, wait_until
from project import Project, by_name, needs
from records import exported

two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two CPUs")
# Each thread burns so many milliseconds of CPU time. With a log, a run that is alone burns up to
# twice as much at random, which is the kind of noise that overlap takes away.
BURNER = """
    #include <fcntl.h>
    #include <pthread.h>
    #include <stdlib.h>
    #include <sys/file.h>
    #include <time.h>
    #include <unistd.h>
    static double goal_s = MS / 1e3;
    static double cpu_s(void) {
        struct timespec now;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        return now.tv_sec + now.tv_nsec / 1e9;
    }
    static void *burn(void *unused) {
        for (double until_s = cpu_s() + goal_s; cpu_s() < until_s;) {}
        return unused;
    }
    static void burn_on_all_threads(void) {
        pthread_t second;
        if (WIDTH > 1) pthread_create(&second, 0, burn, 0);
        burn(0);
        if (WIDTH > 1) pthread_join(second, 0);
    }
    int main(int argc, char **argv) {
        int log = argc > 1 ? open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0666) : -1;
        long before = write(log, "x\\n", 2) == 2 ? lseek(log, 0, SEEK_CUR) : 0;
        burn_on_all_threads();
        srand(getpid() * 7919);
        if (before % 4 && lseek(log, 0, SEEK_END) == before) {
            goal_s *= rand() % 100 / 100.0;
            burn_on_all_threads();
        }
    }
"""


def commit_burner(project, milliseconds, width=1, more="run: ./p"):
    build = f"build: cc -pthread -DMS={milliseconds} -DWIDTH={width} p.c -o p"
    return project.commit({"p.c": BURNER, "paceline.yaml": f"{build}\nlayouts: off\n{more}"})


@contextmanager
def busy_machine():
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True)
            for _ in range(3 * len(os.sched_getaffinity(0)))]
    try:
        yield
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()


@pytest.mark.parametrize("every, slow", [(4, 300), (10, 600)])
def test_a_head_that_is_slow_now_and_then_is_regressed(project, tmp_path, every, slow):
    project.commit({"paceline.yaml": TIMER} | printer(100))
    count = f"$(echo >> {tmp_path}/runs; wc -l < {tmp_path}/runs)"
    project.commit(printer(f"$(({count} % {every} ? 100 : {slow}))"))
    row = row_of_t(project.json("compare", "HEAD~", code=1))
    assert row["change"] == pytest.approx(0.5, abs=0.1) and "means are compared" in row["notes"][0]


def test_unchanged_says_what_it_could_have_missed(project):
    project.commit({"paceline.yaml": TIMER} | printer(100))
    project.commit(printer(101))
    report = project.json("compare", "HEAD~")
    assert report["measured_seconds"] >= 1 and 0 < row_of_t(report)["unseen_share"] < 0.18
    assert "could have missed" in project.paceline("compare", "HEAD~", *BRIEF).stdout


def test_a_few_pairs_are_judged_by_the_noise_in_the_store(project):
    config = {"paceline.yaml": TIMER + "    warmup: 0"}
    project.commit(config | printer("$((1000 + $$ % 5)); sleep 0.3"))
    project.paceline("run", "-n", "6")
    project.commit(printer("$((1300 + $$ % 5)); sleep 0.3"))
    row = row_of_t(project.json("compare", "HEAD~", "--budget", "1.9s", code=1))
    assert row["n"] <= 3 and "noise of this series' stored runs" in row["notes"][0]


def test_a_large_change_that_cannot_be_proved_does_not_pass(project):
    project.commit({"paceline.yaml": TIMER} | printer("100; sleep 0.3"))
    project.commit(printer("130; sleep 0.3"))
    report = project.json("compare", "HEAD~", "--budget", "1.3s", "--warmup", "0", code=3)
    assert row_of_t(report)["verdict"] == "inconclusive"


@pytest.mark.parametrize("earlier", [1, 2])
def test_few_earlier_runs_assume_noise_and_still_show_a_step(project, earlier):
    def check(seed, step):
        draw = random.Random(seed)
        levels = {(commit, series): draw.gauss(0, 0.04) + step * (commit == earlier)
                  for commit in range(earlier + 1) for series in range(1 if step else 10)}
        project.write({"../runs.csv": "commit,benchmark,value\n" + "".join(
            f"v{commit},b{series},{1 + level + draw.gauss(0, 0.005)}\n"
            for (commit, series), level in levels.items() for _ in range(10))})
        store = ("--db", f"../{seed}.db")
        project.paceline("import", "../runs.csv", *store)
        return project.paceline("check", f"v{earlier}", *store, code=None).returncode

    assert [check(seed, 0) for seed in range(10)] == [0] * 10
    assert check(10, 0.35) == 1


@pytest.mark.parametrize("metric, before, after", [
    ("{pattern: 'is (\\S+)', unit: GB/s}", "200 GB/s", "100 GB/s"),
    ("{pattern: 'is (?P<value>\\S+) (?P<unit>\\S+)'}", "950 ms", "1.9 s"),
    ("{pattern: 'is (?P<value>\\S+) (?P<unit>\\S+)'}", "1.6 GB/s", "800 MB/s"),
    ("{pattern: 'is (?P<value>\\S+) (?P<unit>\\S+)', unit: MFLOP/s}", "1.6 GFLOPS", "800 MFLOPS"),
])
def test_a_metric_has_the_direction_and_unit_of_an_import(project, metric, before, after):
    config = f"run: cat said\nmetrics: {{t: {metric}, elapsed: {{threshold: off}}}}"
    project.commit({"paceline.yaml": config, "said": f"it is {before}"})
    project.commit({"said": f"it is {after}"})
    row = row_of_t(project.json("compare", "HEAD~", *BRIEF, code=1))
    assert row["change"] == pytest.approx(1 if row["unit"] == "s" else -0.5)


def test_a_paused_run_is_made_again(project, tmp_path):
    log = tmp_path / "started"
    project.commit({"paceline.yaml": f"run: echo x >> {log}; sleep 0.2; seq 300000\nwarmup: 0"})
    with project.start("run", "-n", "2", "--timeout", "1.5s", start_new_session=True) as process:
        wait_until(lambda: recorded(log))
        process.send_signal(signal.SIGSTOP)
        subprocess.run(["sleep", "2"])
        process.send_signal(signal.SIGCONT)
        process.communicate()
    assert process.returncode == 0 and len(recorded(log)) >= 3


@needs("cc")
def test_two_commands_on_one_cpu_take_turns(project, tmp_path):
    lock = tmp_path / "lock"
    pinned = f"pin: '{min(os.sched_getaffinity(0))}'\nwarmup: 0\nrun: flock -n {lock} ./p"
    commit_burner(project, 30, more=pinned)
    project.git("clone", "-q", ".", tmp_path / "second")
    both = [each.start("run", "HEAD") for each in (project, Project(tmp_path / "second"))]
    assert [process.communicate() and process.returncode for process in both] == [0, 0]


@needs("cc")
@pytest.mark.parametrize("command", ["./p", "./p; true"])
def test_starved_runs_are_set_aside(project, command):
    commit_burner(project, 40, more=f"run: {command}")
    for _ in range(3):
        project.commit()
        project.paceline("run", "-n", "3")
    project.commit()
    with busy_machine():
        assert "set aside" in project.paceline("run", "-n", "3").stderr
    project.paceline("check")


@two_cpus
@needs("cc")
def test_on_a_busy_machine_a_lost_thread_is_never_unchanged(project):
    commit_burner(project, 15, width=2)
    commit_burner(project, 30, width=1)
    with busy_machine():
        report = project.json("compare", "HEAD~", "--threshold", "300%", "--budget", "3s",
                              code=None)
    assert report["verdicts"][0]["verdict"] in ("regressed", "inconclusive")


@needs("cc")
@pytest.mark.parametrize("width, method", [
    (1, "overlap"), pytest.param(2, "slices", marks=two_cpus)])
def test_a_program_that_only_computes_is_overlapped(project, tmp_path, width, method):
    more = f"run: ./p {tmp_path}/log\nthreshold: 20%\nthreads: {width}"
    commit_burner(project, 30, width, more)
    report = project.json("compare", "HEAD", "--force", "--budget", "20s")
    assert by_name(report["verdicts"])[f"default/threads={width}/elapsed"]["method"] == method


def test_identical_sides_are_not_timed_and_leave_no_gap(project, tmp_path):
    log = tmp_path / "runs"
    config = "build: install source p\nrun: ./p\n" + READ_T
    project.commit({"paceline.yaml": config, "source": printer(f"7; echo x > {log}.$$")["p"]})
    project.paceline("run", "HEAD", "-n", "3")
    project.commit({"README": "words"})
    before = len(list(tmp_path.glob("runs.*")))
    row = row_of_t(project.json("compare", "HEAD~", "HEAD"))
    assert (row["verdict"], row["method"], row["head"]) == ("unchanged", "identical", 7)
    assert len(list(tmp_path.glob("runs.*"))) <= before + 3
    assert row_of_t(project.json("check"))["head"] == 7
    assert row_of_t(project.json("compare", "HEAD~", "HEAD", "--force", *BRIEF))["method"] == "solo"


@pytest.mark.parametrize("program, change", [
    ("cat data", {"data": "t=2"}), ("echo t=$(ls | wc -l)", {"new": "", "newer": "", "newest": ""}),
    ("test -e flag && echo t=2 || echo t=1", {"flag": ""}),
    ("echo t=$(git rev-list --count HEAD)", {}),
])
def test_sides_that_read_other_things_are_not_identical(project, program, change):
    project.commit({"paceline.yaml": "build: 'true'\nrun: ./p\n" + READ_T, "data": "t=1",
                    "p": f"#!/bin/sh\n{program}"})
    project.commit(change)
    assert row_of_t(project.json("compare", "HEAD~", "HEAD", *BRIEF, code=1))["change"] > 0.5


def test_bisect_does_not_time_commits_that_run_the_same_bytes(project):
    good = project.commit({"paceline.yaml": TIMER} | printer(100))
    commits = [project.commit(printer(200) if number == 5 else {"README": str(number)})
               for number in range(16)]
    result = project.json("bisect", good, code=1)
    assert [row["commit"] for row in result["culprits"]] == [commits[5]]
    runs = Counter(row["commit"] for row in exported(project) if row["metric"] == "t")
    assert not any(runs[commit] for commit in commits[6:15])


def test_bisect_does_not_pass_a_large_change_that_it_cannot_prove(project):
    good = project.commit({"paceline.yaml": TIMER} | printer("100; sleep 0.3"))
    project.commit(printer("130; sleep 0.3"))
    result = project.json("bisect", good, "--budget", "0.7s", "--warmup", "0", code=3)
    assert result["ends"]["verdict"] == "inconclusive"
