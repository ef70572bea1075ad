"""`changes` on the store: steps, what came with them, and what became of them."""

import random
import subprocess

import pytest
from records import fill, git_commit, label, measurement, run

FLAT = [100] * 20


def noisy(levels, seed=1, spread=0.004):
    noise = random.Random(seed)
    return [level * noise.lognormvariate(0, spread) for level in levels]


def make_commits(project, count, messages=None):
    """A line of commits on main, as the store knows them."""
    stream = ""
    for i in range(count):
        message = (messages or {}).get(i, f"change {i}")
        stream += f"commit refs/heads/main\ncommitter Ada <a@example.invalid> {10**9 + i} +0000\n"
        stream += f"data {len(message)}\n{message}\n"
    subprocess.run(["git", "fast-import", "--quiet"], cwd=project.path, input=stream, text=True,
                   check=True)
    ids = project.git("rev-list", "--reverse", "main").split()
    return [
        label(name, parents=ids[max(i - 1, 0):i], date_s=10**9 + i, subject=f"change {i}")
        for i, name in enumerate(ids)
    ]


def runs_of(commits, levels, name="kernel/elapsed", spread=0.004, better="lower", **fields):
    values = noisy(levels, name + fields.get("machine", ""), spread)
    return [
        run(commit, measurement([value], name, better=better), **fields)
        for commit, value in zip(commits, values)
    ]


def steps(project, *options):
    return project.json("changes", *options)["changes"]


def test_an_empty_store_says_what_to_run(project):
    assert "paceline run" in project.paceline("changes").stderr
    assert steps(project) == []
    assert not project.db.parent.exists()


def test_a_step_has_its_commit_size_and_interval(project):
    commits = make_commits(project, 40)
    fill(project, runs_of(commits, FLAT + [110] * 20))

    (step,) = steps(project)
    assert (step["series"], step["index"]) == ("kernel/elapsed", 20)
    assert (step["commit"], step["from"]["commit"]) == (commits[20]["id"], commits[19]["id"])
    assert 0.09 < step["interval"][0] < step["change"] < step["interval"][1] < 0.11
    assert (step["verdict"], step["cause"], step["accepted"]) == ("regressed", "code", None)
    shown = project.paceline("changes").stdout
    assert f"{commits[20]['id'][:8]} change 20" in shown and "bisect" not in shown
    assert "1 regression is neither accepted nor undone" in shown
    assert steps(project, commits[19]["id"]) == []
    assert steps(project, "--threshold", "15%") == steps(project, "--limit", "19") == []
    assert steps(project, "--threshold", "5%", "--limit", "20") == [step]


def test_a_spike_is_not_a_step(project):
    fill(project, runs_of(make_commits(project, 41), FLAT + [150] + FLAT, spread=0))
    assert "No step and no drift in 1 series" in project.paceline("changes").stdout
    assert project.json("check")["verdicts"][0]["verdict"] == "unchanged"


def test_an_old_step_does_not_hide_a_new_one(project):
    commits = make_commits(project, 45)
    fill(project, runs_of(commits, [100] * 30 + [50] * 10 + [56] * 5))
    assert [step["index"] for step in steps(project)] == [30, 40]
    (verdict,) = project.json("check", commits[40]["id"], code=1)["verdicts"]
    assert verdict["change"] == pytest.approx(0.12, abs=0.02)
    assert project.json("check")["verdicts"][0]["verdict"] == "unchanged"


def test_series_that_stepped_together_are_shown_together(project):
    commits = make_commits(project, 40)
    records = runs_of(commits, FLAT + [120] * 20, "sort/elapsed")
    records += runs_of(commits, FLAT + [150] * 20, "sort/rate", better="higher")
    fill(project, records + runs_of(commits, FLAT * 2, "hash/elapsed"))

    assert [(step["series"], step["verdict"]) for step in steps(project)] == [
        ("sort/rate", "improved"),
        ("sort/elapsed", "regressed"),
    ]
    assert project.paceline("changes").stdout.count("change 20") == 1
    assert len(steps(project, "--series", "rate")) == 1
    assert "the nearest is" in project.paceline("changes", "--benchmark", "srot").stderr


def test_unmeasured_commits_call_for_bisect(project):
    commits = make_commits(project, 80)[::4]
    fill(project, runs_of(commits, [100] * 10 + [120] * 10))
    shown = project.paceline("changes").stdout
    assert "3 commits before it were not measured" in shown
    assert f"paceline bisect {commits[9]['id'][:8]} {commits[10]['id'][:8]}" in shown


def test_a_step_that_was_undone(project):
    commits = make_commits(project, 60)
    fill(project, runs_of(commits, FLAT + [120] * 10 + [100] * 15 + [70] * 15))
    rise, fall, other = steps(project)
    assert rise["undone_by"] == {"index": 30, "commit": commits[30]["id"]}
    assert fall["undoes"]["index"] == 20
    assert fall["undone_by"] is other["undoes"] is None
    assert f"undone at {commits[30]['id'][:8]}" in project.paceline("changes").stdout


@pytest.mark.parametrize("values, levels", [
    ([50000] * 30 + [0] * 30 + [10] * 30 + [20] * 30, [50000, 0, 10, 20]),
    ([5000] * 5 + [0] + [5000] * 24 + [10] * 30 + [12] * 30, [5000, 10, 12]),
], ids=["a level of zero", "a lone zero"])
def test_small_counts_step_beside_large_ones_and_zeros(project, values, levels):
    rows = "".join(f"allocs,{index},{value}\n" for index, value in enumerate(values))
    project.write({"counts.csv": "series,index,value\n" + rows})
    found = project.json("changes", "--input", "counts.csv")["changes"]
    assert [(step["before"], step["after"]) for step in found] == list(zip(levels, levels[1:]))


def test_a_flat_stretch_does_not_make_the_noise_after_it_into_steps(project):
    noise = random.Random(5)
    rows = "".join(f"s{series},{index},{noise.choice([3, 4, 5]) * (index >= 200)}\n"
                   for series in range(30) for index in range(260))
    project.write({"counts.csv": "series,index,value\n" + rows})
    found = project.json("changes", "--input", "counts.csv")["changes"]
    assert [step["index"] for step in found] == [200] * 30


def test_acceptances_count_at_the_first_point_that_has_them(project):
    commits = make_commits(project, 80, {39: "checks\n\nPaceline-Accept: ^sort/ worth it"})
    levels = [100] * 10 + [110] * 10 + [120] * 10 + [140] * 10
    fill(project, runs_of(commits[::2], levels, "sort/elapsed"))
    fill(project, runs_of(commits[::2], levels, "hash/elapsed"))
    project.paceline("accept", commits[20]["id"], "--series", "hash", "--reason", "safer")

    accepted = {(s["series"], s["index"]): s["accepted"] for s in steps(project) if s["accepted"]}
    assert accepted == {
        ("hash/elapsed", 10): f"accepted at {commits[20]['id'][:8]}: safer",
        ("sort/elapsed", 20): f"accepted at {commits[39]['id'][:8]}: worth it",
    }
    for limit, marked in [(40, [20]), (20, [0]), (19, [])]:
        (series,) = project.json("history", "--series", "sort", "-n", limit)["series"]
        assert [i for i, point in enumerate(series["points"]) if point["accepted"]] == marked
    assert "worth it" in project.paceline("history", "--series", "sort").stdout


def test_an_acceptance_on_a_merged_branch_counts_at_the_merge(project):
    commits = make_commits(project, 10)
    project.git("checkout", "-q", "-b", "side", "main~3")
    project.commit(message="slower\n\nPaceline-Accept: .* agreed")
    project.git("checkout", "-q", "main")
    project.git("merge", "-q", "--no-ff", "-m", "merge", "side")
    commits += [git_commit(project, "HEAD")]
    commits += [git_commit(project, project.commit()) for _ in range(3)]
    fill(project, runs_of(commits, [100] * 10 + [130] * 4))
    (step,) = steps(project)
    assert step["index"] == 10 and step["accepted"].endswith("agreed")


def test_a_renamed_benchmark_continues_its_history(project):
    commits = make_commits(project, 40)
    fill(project, runs_of(commits[:20], FLAT, "quicksort/elapsed"))
    fill(project, runs_of(commits[20:], [120] * 20, "sort/elapsed"))
    assert steps(project) == []

    project.write({"paceline.yaml": "benchmarks: {sort: {run: 'true', aliases: [quicksort]}}"})
    assert [(step["series"], step["index"]) for step in steps(project)] == [("sort/elapsed", 20)]
    for options in [(), ("--benchmark", "sort")]:
        (series,) = project.json("history", *options)["series"]
        assert (len(series["points"]), series["former_name"]) == (40, "quicksort")

    fill(project, runs_of(commits[-1:], [100], "quicksort/elapsed"))
    assert len(project.json("history")["series"]) == 2
    assert len(project.json("history", "--benchmark", "sort")["series"]) == 1

    project.write({"paceline.yaml": "benchmarks: ["})
    assert "aliases are not followed" in project.paceline("history").stderr


def test_a_step_of_every_series_is_the_machines_unless_another_machine_saw_it(project):
    commits = make_commits(project, 40)
    names = [f"{benchmark}/elapsed" for benchmark in "abcd"]
    slower = FLAT + [115] * 20
    fill(project, [record for name in names for record in runs_of(commits, slower, name)])
    assert [step["cause"] for step in steps(project)] == ["machine"] * 4
    shown = project.paceline("changes", "--benchmark", "a").stdout
    assert "more likely the machine" in shown and "paceline compare" in shown

    fill(project, [r for name in names for r in runs_of(commits, slower, name, machine="other")])
    assert [step["cause"] for step in steps(project, "--machine", "box")] == ["code"] * 4


def causes(project, *options):
    return {step["series"]: step["cause"] for step in steps(project, *options)}


def test_a_slower_machine_does_not_hide_what_the_code_did_at_the_same_commit(project):
    commits = make_commits(project, 40)
    levels = {"a": 180, "b": 120, "c": 115, "d": 116, "e": 114, "f": 115}
    records = [record for key, level in levels.items()
               for record in runs_of(commits, FLAT + [level] * 20, f"{key}/elapsed")]
    records += [run(commit, measurement([size], "c/heap", unit="B"))
                for commit, size in zip(commits, FLAT + [115] * 20)]
    fill(project, records + runs_of(commits, FLAT + [105] * 20, "b/elapsed", machine="other"))
    found = causes(project, "--machine", "box")
    assert {name for name in found if found[name] == "code"} == {"a/elapsed", "b/elapsed", "c/heap"}
    shown = project.paceline("changes", "--machine", "box").stdout
    assert shown.count("not the machine alone") == 3 and "3 regressions are neither" in shown


@pytest.mark.parametrize("base, cause", [(100, "code"), (114, "machine")])
def test_stored_pairs_tell_a_commit_that_slows_everything_from_the_machine(project, base, cause):
    commits = make_commits(project, 40)
    records = []
    for name in ("a/elapsed", "b/elapsed", "c/elapsed"):
        records += runs_of(commits, FLAT + [115] * 20, name) + runs_of(commits[19:20], [100], name)
        older = run(commits[19], measurement([base], name), origin="paired")
        newer = run(commits[20], measurement([115], name), origin="paired", partner=older["id"])
        records += [older | {"partner": newer["id"]}, newer]
    fill(project, records)
    assert list(causes(project).values()) == [cause] * 3


def test_a_step_of_some_series_is_the_codes(project):
    commits = make_commits(project, 40)
    levels = dict.fromkeys("abc", FLAT + [115] * 20) | dict.fromkeys("de", FLAT * 2)
    fill(project, [r for key in levels for r in runs_of(commits, levels[key], f"{key}/elapsed")])
    assert [step["cause"] for step in steps(project)] == ["code"] * 3


def test_noisy_series_take_the_commit_that_the_others_agree_on(project):
    commits = make_commits(project, 80)
    slower = [100] * 40 + [110] * 40
    records = runs_of(commits, slower, "quiet/elapsed")
    for number in range(8):
        records += runs_of(commits, slower, f"noisy{number}/elapsed", spread=0.045)
    fill(project, records)
    assert [step["index"] for step in steps(project)] == [40] * 9


@pytest.mark.parametrize("field", ["compiler", "flags"])
def test_a_step_that_came_with_another_build(project, field):
    commits = make_commits(project, 40)
    fill(project, runs_of(commits[:20], FLAT, **{field: "old"}))
    fill(project, runs_of(commits[20:], [90] * 20, **{field: "new"}))
    assert [step["cause"] for step in steps(project)] == [field]
    assert "'old' became 'new'" in project.paceline("changes").stdout


def test_nothing_is_compared_across_a_workload_or_a_unit(project):
    commits = make_commits(project, 60)
    fill(project, runs_of(commits[:20], FLAT, workload="small"))
    fill(project, runs_of(commits[20:40], [900] * 20, workload="large"))
    in_cycles = measurement([5], unit="cycles")
    fill(project, [run(commit, in_cycles, workload="large") for commit in commits[40:]])
    assert steps(project) == []

    fill(project, runs_of(commits[:20], [800] * 10 + [900] * 10, workload="large"))
    assert [step["commit"] for step in steps(project)] == [commits[10]["id"]]


def test_dirty_retracted_failed_and_abandoned_runs_take_no_part(project):
    commits = make_commits(project, 30)
    abandoned = [label(f"{i:040x}", parents=[commits[10]["id"]]) for i in range(1, 6)]
    wrong = runs_of(commits[20:25], [200] * 5)
    crashed = [run(commit, measurement([], status="crashed")) for commit in commits[25:28]]
    dirty = runs_of([commits[5]] * 5, [300] * 5, dirty=True)
    good = runs_of(commits[:20] + commits[28:], [100] * 22)
    fill(project, good + wrong + crashed + dirty + runs_of(abandoned, [400] * 5))
    assert len(steps(project)) == 2
    for record in wrong:
        project.paceline("retract", record["id"])
    assert steps(project) == []


def test_slow_drift_is_one_drift_and_no_step(project):
    commits = make_commits(project, 110)
    fill(project, runs_of(commits, [100 * 1.002 ** min(max(i - 29, 0), 50) for i in range(110)]))
    found = project.json("changes")
    (drift,) = found["drifts"]
    assert found["changes"] == []
    assert drift["change"] == pytest.approx(0.105, abs=0.01)
    assert abs(drift["index"] - 30) <= 3 and abs(drift["to"]["index"] - 79) <= 3
    assert "Drift from" in project.paceline("changes").stdout


def test_metrics_that_do_not_gate_are_shown_on_request(project):
    commits = make_commits(project, 20)
    sizes = [measurement([size], "kernel/max_rss", unit="B", gates=False) for size in (1e6, 2e6)]
    fill(project, [run(commit, 1, sizes[i >= 10]) for i, commit in enumerate(commits)])
    assert steps(project) == []
    assert "Left out: 1 change" in project.paceline("changes").stderr
    assert steps(project, "--all") == steps(project, "--series", "rss") != []
