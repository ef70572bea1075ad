"""`bisect`. The search under noise is in tests/unit/test_bisect.c."""

import json
import shlex
import signal

import pytest

from processes import recorded, wait_until
from project import Project, needs

pytestmark = pytest.mark.usefixtures("brief")

# The program prints the product of the files *.cost as its time, so every answer is exact.
CONFIG = """
    threshold: off
    warmup: 0
    benchmarks:
      b:
        run: sh p
        wrong_exit: [9]
        metrics: {t: {pattern: 't=(\\S+)', threshold: 5%}}
"""
PROGRAM = """
    t=1
    for file in *.cost; do read factor < $file; t=$((t * factor)); done
    . ./hook
    echo t=$t
"""


def grow(project, count, changes=None, name="c"):
    """Adds `count` commits, where number n also writes `changes[n]`. Returns them from 1 on."""
    commits = [project.git("rev-parse", "HEAD")]
    for number in range(1, count + 1):
        files = {name: str(number)} | (changes or {}).get(number, {})
        commits.append(project.commit(files, f"{name} {number}"))
    return commits


def history(project, count, changes=None, config=CONFIG, **files):
    project.commit({"paceline.yaml": config, "p": PROGRAM, "hook": "", "a.cost": "100"} | files)
    return grow(project, count, changes)


def culprits(result):
    return [(row["commit"], round(row["change"], 3)) for row in result["culprits"]]


def merge(project, branch, files=None):
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "--no-commit", branch)
    return project.commit(files, f"Merge {branch}")


def test_every_step_is_named_and_the_checkout_stays_as_it_is(project):
    c = history(project, 12, {3: {"a.cost": "200"}, 7: {"a.cost": "220"}, 10: {"a.cost": "165"}})
    project.write({"a.cost": "5000", "untracked": "x"})
    before = [project.git("status", "--porcelain"), project.git("reflog")]
    result = project.json("bisect", c[0], "HEAD", code=1)
    assert culprits(result) == [(c[3], 1), (c[7], 0.1), (c[10], -0.25)]
    assert [row["verdict"] for row in result["culprits"]] == ["regressed", "regressed", "improved"]
    first = result["culprits"][0]
    assert (first["subject"], first["author"], first["parent"]) == ("c 3", "Test", c[2])
    assert first["interval"] == pytest.approx([1, 1]) and first["n"] < 10
    assert (result["series"], result["ranges"], result["complete"]) == ("b/t", [], True)
    assert [project.git("status", "--porcelain"), project.git("reflog")] == before
    assert c[3] in project.paceline("export", "--format", "csv").stdout


def test_the_report_and_its_progress(project):
    c = history(project, 3, {2: {"a.cost": "150"}})
    done = project.paceline("bisect", "HEAD~3..", code=1)
    assert f"regressed  {c[2][:8]} c 2  (Test)\n           +50.0% (+50.0% to +50.0%" in done.stdout
    assert "1 culprit  (3 commits" in done.stdout
    assert f"{c[1][:8]}..{c[2][:8]}: +50.0%" in done.stderr
    assert f"paceline explain {c[1][:8]} {c[2][:8]}" in done.stdout


def test_the_suggested_explain_keeps_the_options(project):
    c = history(project, 2, {2: {"a.cost": "150"}})
    given = ["--benchmark", "b", "--build", "echo 'two words'", "--warmup", "1"]
    stdout = project.paceline("bisect", c[0], "--budget", "9s", *given, code=1).stdout
    suggested = stdout.partition("to find the function: ")[2].splitlines()[0]
    assert shlex.split(suggested) == ["paceline", "explain", c[1][:8], c[2][:8], *given]


def test_only_real_builds_are_announced(project):
    c = history(project, 4, {2: {"a.cost": "150"}}, CONFIG + "    build: sh make", make="")
    lines = project.paceline("bisect", c[0], code=1).stderr.splitlines()
    builds = [line for line in lines if line.startswith("building")]
    assert len(builds) == len(set(builds)) >= 4
    assert "building" not in project.paceline("bisect", c[0], code=1).stderr


def test_equal_ends_that_stand_in_for_broken_ones_do_not_clear_the_range(project):
    c = history(project, 4, {1: {"hook": "exit 1"}, 2: {"hook": "", "a.cost": "200"}})
    assert "may lie in the 1 commit left out" in project.paceline("bisect", c[1], code=3).stdout


def test_ends_that_do_not_differ(project):
    c = history(project, 3, {2: {"a.cost": "103"}})
    assert "the ends do not differ" in project.paceline("bisect", c[0]).stdout
    finer = project.json("bisect", c[0], "--threshold", "1%", "--series", "b/t", code=1)
    assert culprits(finer) == [(c[2], 0.03)]
    result = project.json("bisect", c[0], "--budget", "1ms")
    assert result["ends"]["verdict"] == "inconclusive" and "--budget" in result["headline"]
    project.paceline("bisect", c[0], "--budget", "1ms", "--strict", code=3)


def test_small_steps_that_add_up(project):
    c = history(project, 6, {n: {"a.cost": str(100 + 2 * n)} for n in range(1, 7)})
    result = project.json("bisect", c[0], code=1)
    assert result["culprits"] == []
    assert [(row["reason"], row["commits"]) for row in result["ranges"]] == [("gradual", c[1:])]


@needs("cc")
def test_a_real_slowdown_without_a_config_and_builds_are_reused(project, tmp_path):
    source = "#include <unistd.h>\nint main(void) { return usleep(%d); }"
    project.commit({"p.c": source % 10000})
    c = grow(project, 3, {2: {"p.c": source % 150000}})
    build = f"echo x$(cat c) >> {tmp_path}/builds; cc -o prog p.c"
    result = project.json("bisect", c[0], c[3], "--threshold", "200%", "--build", build,
                          "--budget", "10s", "--", "./prog", code=1)
    assert [row["commit"] for row in result["culprits"]] == [c[2]]
    assert sorted(recorded(tmp_path / "builds")) == ["x", "x1", "x2", "x3"]


def test_broken_and_wrong_commits_are_skipped_or_named(project):
    changes = {2: {"make": "exit 1"}, 3: {"make": "", "hook": "exit 9", "a.cost": "200"},
               4: {"hook": ""}, 6: {"hook": "exit 1"}, 7: {"hook": ""}, 8: {"a.cost": "300"}}
    c = history(project, 9, changes, CONFIG + "    build: sh make", make="")
    result = project.json("bisect", c[0], code=1)
    assert culprits(result) == [(c[8], 0.5)]
    [hidden] = result["ranges"]
    assert (hidden["reason"], hidden["commits"]) == ("broken", c[2:5])
    assert hidden["change"] == pytest.approx(1)
    skipped = {row["commit"]: row["status"] for row in result["skipped"]}
    assert (skipped[c[2]], skipped[c[3]]) == ("failed", "wrong")
    shown = project.paceline("bisect", c[1], c[4], code=1).stdout
    assert f"{c[1][:8]}..{c[4][:8]}, 3 commits" in shown and "c 3  (Test)" in shown


@pytest.mark.parametrize("hook, code", [("exit 9", 4), ("exit 1", 1)])
def test_ends_that_cannot_be_measured(project, hook, code):
    changes = {1: {"hook": ""}, 2: {"a.cost": "200"}, 3: {"hook": hook}}
    c = history(project, 4, changes, hook="exit 1")
    result = project.json("bisect", c[0], code=code)
    assert culprits(result) == [(c[2], 1)]
    assert (result["ends"]["from"], result["ends"]["to"]) == (c[1], c[2])
    assert project.json("bisect", c[3], c[4], code=max(code, 3))["ends"] is None


def test_a_time_out_is_slow_even_at_bad(project):
    c = history(project, 4, {1: {"a.cost": "200"}, 4: {"hook": "sleep 60"}})
    result = project.json("bisect", c[0], "--timeout", "1s", code=1)
    assert [(row["commit"], row["timed_out"]) for row in result["culprits"]] == [
        (c[1], False), (c[4], True)]
    assert result["culprits"][1]["change"] > 0 and result["culprits"][1]["interval"] is None


TWO_BENCHMARKS = CONFIG + """
      rate:
        run: sh q
        metrics: {r: {pattern: '(?<name>\\w+)=(?<value>\\S+)', better: higher, threshold: 5%}}
"""


def test_which_series_it_follows(project):
    changes = {1: {"a.cost": "120"}, 2: {"q": "echo old=50"}, 3: {"q": "echo old=50 new=10"},
               5: {"q": "echo old=50 new=8"}}
    c = history(project, 6, changes, TWO_BENCHMARKS, q="echo old=100")
    result = project.json("bisect", c[0], code=1)
    assert (result["series"], culprits(result)) == ("rate/old", [(c[2], -0.5)])
    assert result["culprits"][0]["verdict"] == "regressed"
    assert {"regressed too: b/t", "not measured at both ends: rate/new"} < set(result["notes"])
    assert culprits(project.json("bisect", c[0], "--benchmark", "b", code=1)) == [(c[1], 0.2)]
    late = project.json("bisect", c[0], "--series", "rate/new", code=1)
    assert (late["ends"]["from"], culprits(late)) == (c[3], [(c[5], -0.2)])
    refused = project.paceline("bisect", c[0], "--benchmark", "b", "--series", "typo", code=2)
    assert "matches no series" in refused.stderr


def test_a_series_of_a_harness(project):
    config = "benchmarks: {go: {run: cat out, format: go}}"
    lines = "BenchmarkSort-2 10 %d ns/op\nBenchmarkScan-2 10 %d ns/op\n"
    changes = {1: {"out": lines % (300, 100)}, 3: {"out": lines % (300, 150)}}
    c = history(project, 3, changes, config, out=lines % (100, 100))
    assert culprits(project.json("bisect", c[0], code=1)) == [(c[1], 2)]
    assert culprits(project.json("bisect", c[0], "--series", "Scan", code=1)) == [(c[3], 0.5)]


def test_a_commit_that_only_changes_a_flag(project):
    def config(cost):
        variants = "    variants: {v: {env: {COST: %d}}, w: {}}\n" % cost
        return CONFIG + variants + "    build: echo $COST > flag.cost"

    c = history(project, 4, {2: {"paceline.yaml": config(3)}}, config(2))
    project.write({"paceline.yaml": config(50)})
    result = project.json("bisect", c[0], "--variant", "v", code=1)
    assert (result["series"], culprits(result)) == ("b/v/t", [(c[2], 0.5)])
    assert "COST=2" in result["culprits"][0]["notes"][0]
    assert project.json("bisect", c[0], "--variant", "v", "--config", "paceline.yaml")[
        "culprits"] == []


def test_improvements_swapped_ends_and_neighbours(project):
    c = history(project, 3, {2: {"a.cost": "50"}})
    assert culprits(project.json("bisect", c[1], c[2])) == [(c[2], -0.5)]
    swapped = project.json("bisect", c[3], c[0])
    assert (swapped["good"], culprits(swapped)) == (c[3], [(c[2], -0.5)])
    assert "BAD is the older" in swapped["notes"][0]
    assert "the same commit" in project.paceline("bisect", c[3], "main", code=2).stderr


def test_good_on_another_branch(project):
    c = history(project, 3, {2: {"a.cost": "200"}})
    project.git("checkout", "-q", "-b", "side", c[1])
    side = grow(project, 2, {1: {"a.cost": "50"}}, "s")
    result = project.json("bisect", "side", "main", code=1)
    assert culprits(result) == [(c[2], 1)]
    [apart] = result["ranges"]
    assert (apart["reason"], apart["from"], apart["to"]) == ("diverged", side[2], c[1])


def test_it_goes_down_into_merged_branches(project):
    c = history(project, 2, {2: {"a.cost": "200"}})
    project.git("checkout", "-q", "-b", "topic", c[0])
    topic = grow(project, 3, {2: {"topic.cost": "3"}}, "topic")
    project.git("merge", "-q", "--no-edit", "main")
    merged = merge(project, "topic")
    grow(project, 1, name="later")
    result = project.json("bisect", c[0], code=1)
    assert culprits(result) == [(c[2], 1), (topic[2], 2)]
    assert [row["merge"] for row in result["culprits"]] == [None, merged]
    assert culprits(project.json("bisect", c[2], "--first-parent", code=1)) == [(merged, 2)]
    # From a commit of the branch, what main brought in is a step too.
    assert culprits(project.json("bisect", topic[1], code=1)) == [(topic[2], 2), (c[2], 1)]


def test_a_merge_that_is_itself_the_culprit(project):
    c = history(project, 1, {1: {"left": ""}}, hook="[ -f left -a -f right ] && t=300")
    project.git("checkout", "-q", "-b", "topic", c[0])
    grow(project, 2, {1: {"right": ""}}, "topic")
    merged = merge(project, "topic")
    result = project.json("bisect", c[0], code=1)
    assert culprits(result) == [(merged, 2)]
    assert "the merge itself" in result["culprits"][0]["notes"][0]


def test_a_shallow_clone(project, tmp_path):
    c = history(project, 6, {5: {"a.cost": "200"}})
    project.git("clone", "-q", "--depth", "4", project.path.as_uri(), tmp_path / "shallow")
    clone = Project(tmp_path / "shallow")
    assert culprits(clone.json("bisect", "HEAD~3", code=1)) == [(c[5], 1)]
    assert "git fetch --unshallow" in clone.paceline("bisect", c[0], code=2).stderr


@pytest.fixture
def interrupted(project, tmp_path):
    """Eight commits, whose search was interrupted in its third comparison, at commit 6."""
    hook = f"""
        read n < c; echo $n >> {tmp_path}/runs
        if [ $n = 6 -a ! -f {tmp_path}/go ]; then sleep 60; fi
    """
    c = history(project, 8, {7: {"a.cost": "200"}}, hook=hook, c="0")
    with project.start("bisect", c[0], "--json") as process:
        wait_until(lambda: "6" in recorded(tmp_path / "runs"))
        process.send_signal(signal.SIGINT)
        partial = json.loads(process.communicate()[0])
    assert process.returncode == -signal.SIGINT and not partial["complete"]
    assert [(row["reason"], row["commits"]) for row in partial["ranges"]] == [("stopped", c[5:])]
    return c


def test_it_resumes_without_measuring_again(project, interrupted, tmp_path):
    c = interrupted
    stopped = project.json("bisect", c[0], "--max-time", "1s", code=3)
    assert not stopped["complete"]
    (tmp_path / "go").touch()
    (tmp_path / "runs").unlink()
    result = project.json("bisect", c[0], code=1)
    assert (result["resumed"], culprits(result)) == (2, [(c[7], 1)])
    assert set(recorded(tmp_path / "runs")[:4]) == {"4", "6"}
    assert project.json("bisect", c[0], code=1)["resumed"] == 0


@pytest.mark.slow
def test_what_it_knew_serves_no_other_question(project, interrupted, tmp_path):
    good = interrupted[0]
    (tmp_path / "go").touch()
    for flags in (["--machine", "other"], ["--series", "t$"]):
        assert project.json("bisect", good, *flags, code=1)["resumed"] == 0
    for old, new in (("sh p", "sh p again"), ("5%", "20%")):
        project.write({"paceline.yaml": CONFIG.replace(old, new)})
        assert project.json("bisect", good, code=1)["resumed"] == 0
    project.write({"paceline.yaml": CONFIG})
    assert project.json("bisect", good, "--restart", code=1)["resumed"] == 0


def test_commits_that_run_the_same_program_do_not_differ(project):
    commits = history(project, 4, {4: {"b.cost": "2"}}, CONFIG.replace("warmup: 0", "warmup: 1"))
    assert "no change, as both run the same program" in project.paceline(
        "bisect", commits[0], code=1).stderr
    result = project.json("bisect", commits[0], commits[3])
    assert (result["ends"]["verdict"], result["ends"]["change"]) == ("unchanged", 0)
