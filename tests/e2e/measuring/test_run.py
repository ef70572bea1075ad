"""`run`: what is timed, in what order, and what is stored and shown."""

import json
import os
import pty
import sqlite3
from collections import Counter

import pytest

from processes import recorded, wait_until
from project import Project, by_name


def stored(project):
    lines = project.paceline("export", "--format", "jsonl").stdout.splitlines()
    return [row for row in map(json.loads, lines) if row["metric"] == "elapsed"]


def on_terminal(project, *args, env=None):
    controller, terminal = pty.openpty()
    env = {"TERM": "xterm"} | (env or {})
    with project.start(*args, stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        shown = b""
        with pytest.raises(OSError):
            while True:
                shown += os.read(controller, 4096)
    os.close(controller)
    return shown.decode()


def test_variants_are_interleaved_and_warm_ups_are_not_kept(project, tmp_path):
    order = tmp_path / "order"
    head = project.commit({"paceline.yaml": f"""
        variants: {{a: {{}}, b: {{}}, c: {{threads: [1]}}}}
        benchmarks: {{k: {{run: 'echo $PACELINE_VARIANT >> {order}'}}}}
        repetitions: 6
        warmup: 2
    """})
    rows = by_name(project.json("run")["results"])
    calls = recorded(order)
    assert [sorted(calls[i:i + 3]) for i in range(0, len(calls), 3)] == [["a", "b", "c"]] * 8
    expected = dict(benchmark="k", variant="c", threads=1, metric="elapsed", unit="s",
                    commit=head, status="ok", n=6)
    assert expected.items() <= rows["k/c/threads=1/elapsed"].items()
    assert Counter(row["variant"] for row in stored(project)) == dict(a=6, b=6, c=6)


def test_a_range_is_interrupted_and_resumed(project, tmp_path):
    gate, waiting = tmp_path / "gate", tmp_path / "waiting"
    first = project.commit({"paceline.yaml": "run: ./p\nrepetitions: 2", "p": "#!/bin/sh\n"})
    commits = [project.commit({"n": "1"})]
    commits.append(project.commit(
        {"p": f"#!/bin/sh\necho x > {waiting}; [ -e {gate} ] || sleep 300"}))
    commits.append(project.commit({"n": "3"}))
    with project.start("run", f"{first}..HEAD") as process:
        wait_until(waiting.exists)
        process.terminate()
        assert "goes on from there" in process.communicate()[1]
    assert Counter(row["commit"] for row in stored(project)) == {commits[0]: 2}
    gate.touch()
    rows = project.json("run", f"{first}..HEAD")["results"]
    assert [r["resumed"] for r in rows if r["metric"] == "elapsed"] == [True, False, False]
    assert Counter(row["commit"] for row in stored(project)) == dict.fromkeys(commits, 2)
    project.paceline("run", f"{first}..", "--force")
    project.paceline("run", "HEAD")
    assert [Counter(row["commit"] for row in stored(project))[c] for c in commits] == [4, 4, 6]


def test_a_broken_commit_in_a_range_shows_its_log_and_stops_nothing(project):
    first = project.commit({"paceline.yaml": "build: sh b\nrun: 'true'\nrepetitions: 1", "b": ""})
    project.commit({"b": "seq -f 'line %g' 100; exit 2"})
    project.commit({"b": ""})
    done = project.paceline("run", f"{first}..HEAD")
    assert "| line 100\n" in done.stderr and "| line 5\n" not in done.stderr
    log = done.stderr.split("the whole log is in ")[1].splitlines()[0]
    assert "line 5\n" in open(log).read()
    assert [row["status"] for row in stored(project)] == ["failed", "ok"]
    project.paceline("run", f"{first}..HEAD", "--strict", code=3)
    project.paceline("run", "HEAD~1", code=3)


def test_a_long_range_has_a_line_for_each_commit_and_one_table(project):
    benchmarks = {name: {"run": f"cat {name}", "metrics": {"t": {"pattern": "(.+)", "unit": "s"}}}
                  for name in "ab"}
    config = {"repetitions": 1, "warmup": 0, "benchmarks": benchmarks}
    first = project.commit({"paceline.yaml": json.dumps(config), "a": "1", "b": "1"})
    steps = [{}, {"b": "100000"}, {"a": "broken"}, {"a": "1", "b": "50000"}]
    ids = [project.commit(files, "A subject " * 9)[:8] for files in steps]
    shown = project.paceline("run", f"{first}..HEAD").stdout
    lines = [line.split() for line in shown.splitlines()]
    assert [line[0] for line in lines[1:5]] == ids and lines[5] == []
    assert lines[0][1] == "overall" and lines[1][-1] == "1.000×" and "failed:" in lines[3]
    assert float(lines[2][-2].rstrip("×")) > 5
    (closing,) = [line for line in lines if line[:1] == ["b/t"]]
    assert closing[1:3] == ["1.00", "s"] and closing[-1] == ids[1]
    again = project.paceline("run", f"{first}..HEAD").stdout
    assert again.count("(measured before)") == 4
    assert "median" in project.paceline("run", "HEAD~1..HEAD").stdout.split("b (measured")[1]


def test_a_range_is_built_once_however_often_it_is_timed(project, tmp_path):
    builds = tmp_path / "builds"
    first = project.commit({"paceline.yaml": f"build: echo x >> {builds}\nrun: 'true'"})
    for number in "123":
        project.commit({"n": number})
    for _ in range(2):
        project.paceline("run", f"{first}..", "--force", "--threads", "1,2", "-n", 1)
    assert len(recorded(builds)) == 3


def test_a_range_is_timed_again_when_the_config_would_judge_it_otherwise(project):
    project.commit()
    project.commit()
    for extra, code in (("timeout: 1ms", 3), ("", 0), ("check: {contains: x}", 4)):
        project.write({"paceline.yaml": f"run: sleep 0.1\nrepetitions: 1\n{extra}"})
        project.paceline("run", "HEAD~1..HEAD", code=code)


def test_a_mistyped_program_does_not_stand_against_the_commit(project):
    project.commit({"paceline.yaml": "run: 'true'\nrepetitions: 1"})
    assert "start at the top" in project.paceline("run", "--", "./typo", code=3).stderr
    project.paceline("run")
    project.paceline("check")


def test_a_variant_pinned_to_a_revision(project):
    old = project.commit({"t": "t=4"})
    head = project.commit({"t": "t=1", "paceline.yaml": f"""
        variants: {{release: {{rev: '{old}'}}, now: {{}}}}
        benchmarks: {{b: {{run: cat t, metrics: {{t: {{pattern: 't=(.+)'}}}}}}}}
    """})
    rows = by_name(project.json("run", "-n", 1)["results"])
    assert (rows["b/release/t"]["median"], rows["b/release/t"]["commit"]) == (4, head)
    assert rows["b/now/t"]["speedup"] == 4


def test_max_time_keeps_the_rounds_that_are_done(project):
    project.commit()
    done = project.paceline("run", "--max-time", "2s", "-n", 9999, "--", "sleep", "0.05", code=3)
    assert "--max-time" in done.stderr
    assert {row["status"] for row in stored(project)} == {"ok"}


def test_dry_run_builds_runs_and_stores_nothing(project, tmp_path):
    project.commit({"paceline.yaml": f"""
        build: touch {tmp_path}/built
        run: ./k -t $THREADS
        threads: [1, 2]
    """})
    assert "./k -t 2" in project.paceline("run", "--dry-run").stdout
    cases = project.json("run", "--dry-run")["cases"]
    assert [(case["threads"], case["run"]) for case in cases] == [(1, "./k -t 1"), (2, "./k -t 2")]
    assert not (tmp_path / "built").exists() and not project.db.parent.exists()


def test_no_config_and_no_repository(tmp_path):
    (tmp_path / "plain").mkdir()
    folder = Project(tmp_path / "plain")
    folder.write({"p": "#!/bin/sh\n[ \"$1\" = 'a $b; c' ]"})
    row = by_name(folder.json("run", "-n", 3, "--", "./p", "a $b; c")["results"])["p/elapsed"]
    assert (row["n"], row["dirty"]) == (3, True)
    assert "not in a git repository" in folder.paceline("run", "HEAD", "--", "./p", code=2).stderr


def test_the_store_holds_no_variable_that_the_config_does_not_name(project):
    project.commit({"paceline.yaml": "build: 'true'\nrun: 'true'\nenv: {CFLAGS: -Onamed}"})
    project.paceline("run", "-n", 1, env={"PRIVATE": "unnamed-value"})
    dump = "\n".join(sqlite3.connect(project.db).iterdump())
    assert "-Onamed" in dump and "unnamed-value" not in dump
    assert project.git("status", "--porcelain") == ""


def test_colour_and_the_bar_only_on_a_terminal(project):
    project.commit({"paceline.yaml": "variants: {a: {}, b: {}}\nrun: sleep 0.06\nrepetitions: 4"})
    shown = on_terminal(project, "run")
    assert "\033[1m" in shown and " left " in shown and "━" in shown
    assert "\033[1m" not in on_terminal(project, "run", "-n", 1, env={"NO_COLOR": "1"})
    done = project.paceline("run", "-n", 2)
    assert "\033" not in done.stdout + done.stderr and "\r" not in done.stderr
    heading, *rows = done.stdout.splitlines()[2:5]
    assert heading.split() == ["variant", "elapsed", "spread", "n", "cpu", "memory"]
    assert [len(row) for row in rows] == [len(heading)] * 2


@pytest.mark.parametrize(
    "args, message",
    [
        (["rnu"], "did you mean 'run'?"),
        (["run", "--repetitons", "3"], "did you mean --repetitions?"),
        (["run", "--dry"], "did you mean --dry-run?"),
        (["run", "--db"], "--db needs a value"),
        (["run", "-n", "zero"], "--repetitions"),
        (["run", "-n3x"], "cannot be '3x'"),
        (["export", "-output"], "did you mean --output?"),
        (["run", "a", "b"], "too many arguments"),
        (["run", "no-such-branch"], "no-such-branch"),
        (["run", "HEAD..HEAD"], "holds no commit"),
        (["run", "--max-time", "soon"], "--max-time"),
        (["-C", "nowhere", "run"], "No such file"),
        (["compare"], "name a base"),
        (["compare", "HEAD", "--budget", "0s"], "above zero"),
        (["compare", "--variants", "a"], "two different names"),
    ],
)
def test_bad_usage_says_what_to_do(project, args, message):
    project.commit({"paceline.yaml": "run: 'true'"})
    done = project.paceline(*args, code=2)
    assert message in done.stderr and done.stdout == ""


def test_every_command_has_help(project):
    overview = project.paceline("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.strip().split("  ")[0] for line in overview.splitlines()]
    assert "run" in names
    for name in names:
        text = project.paceline(*name.split(), "--help").stdout
        assert f"Usage: paceline {name}" in text and "--json" in text


def test_results_that_cannot_be_written_are_an_error(project):
    with open("/dev/full", "w") as full:
        assert "cannot write" in project.paceline("--help", stdout=full, code=2).stderr


def test_a_number_may_be_joined_to_its_short_option(project):
    project.commit({"paceline.yaml": "run: 'true'"})
    project.paceline("run", "-n3", "HEAD")
    [series] = project.json("history", "--series", "elapsed$")["series"]
    assert [run["n"] for run in series["points"][0]["runs"]] == [3]
