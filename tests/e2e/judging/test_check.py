"""`check` on histories that `run` measured. The program prints its timers from files."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from project import by_name

SORT = """
benchmarks:
  sort:
    run: cat sort.txt
    metrics:
      kernel: {pattern: 'took (\\S+)', unit: s}
      elapsed: {threshold: off}
"""


def configure(project, text=SORT):
    project.write({"paceline.yaml": "repetitions: 3\nwarmup: 0\n" + text})


def measure(project, *values, message="change", code=0):
    """Commits and runs each value of the timer in turn, and returns the last commit."""
    for value in values:
        commit = project.commit({"sort.txt": f"took {value}\n"}, message)
        project.paceline("run", code=code)
    return commit


def verdicts(project, *args, code=0):
    return by_name(project.json("check", *args, code=code)["verdicts"])


def kernel(project, *args, code=0):
    return verdicts(project, *args, code=code)["sort/kernel"]


def notes(row):
    return " ".join(row["notes"])


@pytest.fixture
def sort(project):
    configure(project)
    return project


def test_a_slowdown_is_flagged_and_the_threshold_can_be_moved(sort):
    before = measure(sort, 100, 100, 100)
    measure(sort, 110)
    row = kernel(sort, code=1)
    assert (row["verdict"], row["rule"], row["method"]) == ("regressed", "threshold", "history")
    assert row["change"] == pytest.approx(0.1)
    assert kernel(sort, "--threshold", "15%")["verdict"] == "unchanged"
    assert verdicts(sort, "--threshold", "off") == {}
    assert kernel(sort, before[:8])["verdict"] == "unchanged"
    assert "+10" in sort.paceline("check", code=1).stdout


def test_one_lucky_runner(project):
    configure(project, SORT.replace("unit: s", "unit: ops/s, better: higher"))
    measure(project, 4400, 5300, 9100, 4500)
    assert kernel(project)["verdict"] == "inconclusive"


def test_runs_with_their_own_offsets(sort):
    commits = [measure(sort, value) for value in (100, 92, 107, 96, 111, 102, 94, 109)]
    rows = [kernel(sort, commit) for commit in commits[3:]]
    assert max(row["change"] for row in rows) > 0.05
    assert {row["method"] for row in rows} == {"history"}


def test_own_limits_and_a_mute(project):
    config = """
benchmarks:
  small:
    run: cat small.txt
    threshold: 20%
    metrics: {count: {pattern: '(\\d+)'}, elapsed: {threshold: off}}
  large:
    run: cat large.txt
    metrics: {count: {pattern: '(\\d+)', threshold: 1%}, elapsed: {threshold: off}}
"""
    configure(project, config)
    for small, large in ((17, 450000), (19, 460000)):
        project.commit({"small.txt": str(small), "large.txt": str(large)})
        project.paceline("run")
    rows = verdicts(project, code=1)
    assert rows["small/count"]["verdict"] == "unchanged"
    assert rows["large/count"]["verdict"] == "regressed"
    assert list(verdicts(project, "--benchmark", "small")) == ["small/count"]
    assert "did you mean 'small'" in project.paceline("check", "--benchmark=smal", code=2).stderr
    configure(project, config + "    mute: known to be flaky\n")
    assert verdicts(project)["large/count"]["excuse"] == "muted: known to be flaky"


def test_throughput_and_latency_both_fall(project):
    configure(project, SORT + "      rate: {pattern: 'took (\\S+)', better: higher}\n")
    measure(project, 100, 80)
    rows = verdicts(project, code=1)
    assert rows["sort/rate"]["verdict"] == "regressed"
    assert rows["sort/kernel"]["verdict"] == "improved"
    assert rows["sort/rate"]["change"] == rows["sort/kernel"]["change"] == pytest.approx(-0.2)


@pytest.mark.parametrize(
    "base, head, verdict, change, code",
    [
        (0, 0, "unchanged", 0, 0),
        (0, 5, "regressed", None, 1),
        (5, 0, "improved", -1, 0),
        (5, "nan", "failed", None, 3),
    ],
)
def test_zeros_and_nan(sort, base, head, verdict, change, code):
    measure(sort, base)
    measure(sort, head, code=None)
    [row] = sort.json("check", code=code)["verdicts"]
    assert (row["verdict"], row["change"]) == (verdict, change)
    assert "inf" not in sort.paceline("check", code=code).stdout


def test_history_follows_first_parents(sort):
    def commit_on(day, value):
        date = f"2020-01-{day:02}T00:00:00Z"
        sort.commit({"sort.txt": f"took {value}\n"}, env={"GIT_COMMITTER_DATE": date})
        sort.paceline("run")

    commit_on(20, 70)
    sort.git("branch", "side")
    commit_on(1, 100)
    sort.git("checkout", "-q", "side")
    commit_on(25, 200)
    sort.git("checkout", "-q", "main")
    sort.git("merge", "-q", "-X", "theirs", "side")
    sort.paceline("run")
    assert kernel(sort, code=1)["base"] == 100


def test_the_ancestor_used_is_named(sort):
    measured = measure(sort, 100)
    sort.commit()
    sort.commit()
    measure(sort, 130)
    stdout = sort.paceline("check", code=1).stdout
    assert "too few earlier runs" in stdout
    assert measured[:8] in stdout and "3 commits back" in stdout


def test_renamed_benchmark(sort):
    measure(sort, 100)
    renamed = SORT.replace("  sort:", "  order:")
    configure(sort, renamed)
    measure(sort, 150)
    result = sort.json("check")
    assert "sort/kernel" in result["gone"]
    assert by_name(result["verdicts"])["order/kernel"]["verdict"] == "new"
    configure(sort, renamed + "    aliases: [sort]\n")
    result = sort.json("check", code=1)
    assert "sort/kernel" not in result["gone"]
    assert by_name(result["verdicts"])["order/kernel"]["change"] == pytest.approx(0.5)


def test_a_pattern_that_matches_nothing(project):
    rules = "rules: {cap: {function: value, criteria: x>9, metrics: sort/kernal}}"
    configure(project, SORT + rules)
    measure(project, 1, 1)
    stderr = project.paceline("check").stderr
    assert "paceline.yaml:10: pattern 'sort/kernal'" in stderr
    assert "nearest: sort/kernel" in stderr
    project.paceline("check", "--strict", code=2)


def test_another_workload_starts_a_new_history(sort):
    measure(sort, 100, 100)
    configure(sort, SORT.replace("cat sort.txt", "cat -s sort.txt"))
    measure(sort, 900)
    row = kernel(sort)
    assert row["verdict"] == "new" and "another workload" in notes(row)
    sort.paceline("check", "--strict", code=3)
    measure(sort, 1000)
    assert kernel(sort, code=1)["base"] == 900


def test_a_change_of_flags_is_shown_beside_the_verdict(project):
    for level, value in ((3, 100), (0, 300)):
        configure(project, SORT + f"env: {{CFLAGS: -O{level}}}\n")
        measure(project, value)
    said = notes(kernel(project, code=1))
    assert "-O3" in said and "-O0" in said


def test_a_dirty_tree_is_judged_against_head_and_is_never_a_baseline(sort):
    measure(sort, 100)
    sort.write({"sort.txt": "took 200\n"})
    assert "have no runs" in notes(sort.json("check"))
    sort.paceline("run")
    result = sort.json("check", code=1)
    assert result["dirty"] and result["verdicts"][0]["base"] == 100
    assert kernel(sort, "HEAD")["verdict"] == "new"
    measure(sort, 200)
    assert kernel(sort, code=1)["base"] == 100


def test_rules_apply_before_the_first_commit(project):
    configure(project, SORT + "rules: {cap: {function: value, criteria: x>9, metrics: kernel}}")
    project.write({"sort.txt": "took 10\n"})
    project.paceline("run")
    assert "never a baseline" in notes(project.json("check", code=1))


def test_a_commit_without_runs_says_what_to_run(sort):
    commit = sort.commit()
    assert f"paceline run {commit[:8]}" in sort.paceline("check", code=3).stderr
    assert "no-such-thing" in sort.paceline("check", "no-such-thing", code=2).stderr


def test_a_wrong_result_has_one_row_and_no_speed_up(project):
    configure(project, SORT + "    check: {absent: wrong}\n")
    measure(project, 100)
    measure(project, "10 wrong", code=4)
    [row] = project.json("check", code=4)["verdicts"]
    assert (row["verdict"], row["status"], row["change"]) == ("failed", "wrong", None)
    measure(project, 100)
    assert kernel(project)["verdict"] == "unchanged"


def test_the_latest_run_decides_the_status(sort, tmp_path):
    outside = tmp_path / "timer.txt"
    configure(sort, SORT.replace("sort.txt", str(outside)))
    measure(sort, 0, code=3)
    sort.paceline("check", code=3)
    outside.write_text("took 1\n")
    sort.paceline("run")
    assert [row["verdict"] for row in verdicts(sort).values()] == ["new"]


def test_a_trailer_accepts_a_step_even_inside_a_merge(sort):
    measure(sort, 100)
    sort.git("checkout", "-q", "-b", "side")
    accepted = measure(sort, 150, message="Check bounds\n\nPaceline-Accept: ^sort/ safety first")
    assert kernel(sort)["excuse"] == f"accepted at {accepted[:8]}: safety first"
    sort.git("checkout", "-q", "main")
    sort.git("merge", "-q", "--no-ff", "side")
    sort.paceline("run")
    assert "safety first" in kernel(sort)["excuse"]
    measure(sort, 170)
    assert kernel(sort, code=1)["base"] == 150


def test_a_retracted_run_is_no_baseline(sort):
    measure(sort, 100, 10)
    with closing(sqlite3.connect(sort.db)) as store:
        [(run,)] = store.execute("SELECT id FROM runs ORDER BY sequence DESC LIMIT 1")
    sort.paceline("retract", run, "--reason", "a broken timer")
    measure(sort, 100)
    assert kernel(sort)["verdict"] == "unchanged"


def test_stored_parents_serve_where_git_cannot(sort, tmp_path):
    measure(sort, 100, 100)
    measure(sort, 130)
    subprocess.run(
        ["git", "clone", "-q", "--depth=1", sort.path.as_uri(), tmp_path / "shallow"], check=True
    )
    (tmp_path / "plain").mkdir()
    for folder in ("shallow", "plain"):
        row = kernel(sort, "-C", tmp_path / folder, "--db", sort.db, code=1)
        assert row["base"] == 100


def test_a_rule_compares_with_another_variant(project):
    rule = """
variants:
  plain: {run: echo took 100}
  fast: {run: echo took 50}
  threaded: {run: echo took 120, threads: [1]}
rules:
  pays-off:
    function: variance
    baseline: {variant: plain}
    criteria: x > 0
    metrics: [kernel]
    categories: Optimisation
"""
    configure(project, SORT + rule)
    measure(project, 0)

    def judged(*args, code):
        rows = project.json("check", *args, code=code)["verdicts"]
        return {row["variant"]: row["verdict"] for row in rows if row["rule"] == "pays-off"}

    assert judged(code=1) == {"threaded": "regressed", "fast": "unchanged"}
    assert judged("--variant", "fast", code=0) == {"fast": "unchanged"}
    configure(project, SORT + rule + "    severity: warn\n")
    assert judged(code=0)["threaded"] == "regressed"
    configure(project, SORT + rule.replace("variant: plain", "variant: plian"))
    assert "did you mean 'plain'" in project.paceline("check").stderr


def test_rules_compare_with_a_baseline_file(project):
    rule = "{function: variance, criteria: 'lambda x:x>0.05', categories: Slow, metrics: sort/k"
    configure(project, SORT + f"rules:\n  limit: {rule}, baseline: {{file: limits.json}}}}\n")
    project.write({"limits.json": json.dumps({"sort/kernel": 100}), "docs/note": ""})
    measure(project, 106)
    row = project.json("check", "-C", "docs", code=1)["verdicts"][0]
    assert (row["rule"], row["base"], row["category"]) == ("limit", 100, "Slow")

    configure(project)
    project.write({"fleet.yaml": f"superbench:\n  rules:\n    fleet: {rule}}}\n"})
    result = project.json("check", "--rule-file=fleet.yaml", "--baseline-file=limits.json", code=1)
    assert result["verdicts"][0]["rule"] == "fleet"
    assert "--baseline-file" in project.paceline("check", "--rule-file=fleet.yaml", code=2).stderr


def test_criteria_are_never_executed(project):
    criteria = "open('made', 'w')"
    configure(project, f'rules:\n  r: {{function: value, metrics: a, criteria: "{criteria}"}}')
    stderr = project.paceline("check", code=2).stderr
    assert "paceline.yaml:4: criteria of rule 'r': 'open' is not allowed" in stderr
    assert not (project.path / "made").exists()


def test_an_earlier_step_is_named_until_it_is_accepted_or_undone(sort):
    measure(sort, 100, 100, 100, 100)
    step = measure(sort, 200)
    slow = measure(sort, 200, 200)
    assert f"step of +100% at {step[:8]}" in notes(kernel(sort))
    measure(sort, 100)
    assert "step of" not in notes(kernel(sort))
    sort.paceline("accept", step, "--reason", "meant")
    assert "step of" not in notes(kernel(sort, slow))
