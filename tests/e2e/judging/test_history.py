"""`history`: the order of commits, and what is shown of each."""

import shutil

import pytest
from project import Project
from records import fill, git_commit, label, measurement, run


def dated(year):
    return {"GIT_COMMITTER_DATE": f"{year}-01-01T00:00:00Z"}


def measure(project, *revisions):
    """Stores 1, 2, 3... for the revisions, in the reverse order of arrival."""
    runs = [run(git_commit(project, rev), i + 1) for i, rev in reversed([*enumerate(revisions)])]
    fill(project, runs)


def points(project, *options):
    (series,) = project.json("history", *options)["series"]
    return series["points"]


def medians(project, *options):
    return [point["median"] for point in points(project, *options)]


def test_an_empty_store_says_what_to_run(project):
    assert "paceline run" in project.paceline("history").stderr
    assert project.json("history")["series"] == []
    assert not project.db.parent.exists()


@pytest.mark.parametrize("command", ["history", "changes", "check", "export", "report"])
def test_a_mistyped_store_is_named(project, command):
    project.commit()
    done = project.paceline(command, "--db", "reslts.db", code=None)
    assert done.stderr.count("reslts.db: there is no store here yet") == 1
    assert not (project.path / "reslts.db").exists()
    assert "no store" not in project.paceline(command, code=None).stderr


def test_history_follows_first_parents(project):
    first = project.commit(env=dated(2020))
    project.git("checkout", "-q", "-b", "side")
    side = project.commit(message="side", env=dated(2021))
    project.git("checkout", "-q", "main")
    rebased = project.commit(env=dated(2010))
    project.git("merge", "-q", "--no-ff", "-m", "merge", "side", env=dated(2015))
    project.git("branch", "-D", "side")
    measure(project, first, rebased, "HEAD", side)

    assert medians(project) == [1, 2, 3]
    assert "1 measured commit on other branches" in project.paceline("history").stderr
    assert medians(project, side) == [1, 4]
    everything = points(project, "--all")
    assert [(p["median"], p["aside"]) for p in everything[:3]] == [(1, 0), (4, 1), (2, 0)]
    assert everything[2]["change"] == 1


@pytest.mark.parametrize("pruned", [False, True])
def test_history_outlives_a_force_push(project, pruned):
    old = [project.commit(message=f"old {year}", env=dated(year)) for year in (2020, 2019, 2018)]
    project.git("reset", "-q", "--hard", old[0])
    measure(project, *old, project.commit(message="new", env=dated(2017)))
    if pruned:
        project.git("reflog", "expire", "--expire=now", "--all")
        project.git("gc", "-q", "--prune=now")
    assert [(p["subject"], p["aside"]) for p in points(project)] == [
        ("old 2020", False),
        ("old 2019", True),
        ("old 2018", True),
        ("new", False),
    ]


def test_stored_parents_order_what_git_lacks(project, tmp_path):
    measure(project, *[project.commit(env=dated(year)) for year in (2020, 2010, 2030, 2015)])
    project.git("clone", "-q", "--depth=1", project.path.as_uri(), tmp_path / "shallow")
    assert medians(Project(tmp_path / "shallow"), "--db", project.db) == [1, 2, 3, 4]
    shutil.rmtree(project.path / ".git")
    assert medians(project) == [1, 2, 3, 4]


def test_labels_keep_their_order_of_arrival(project):
    fill(project, [run(name, i, time_us=9 - i) for i, name in enumerate(["v9", "v10", "beta"])])
    assert [point["commit"] for point in points(project)] == ["v9", "v10", "beta"]


def test_parents_in_a_circle_end(project):
    fill(project, [run(label("a", parents=["b"]), 1), run(label("b", parents=["a"]), 2)])
    assert sorted(medians(project)) == sorted(medians(project, "a")) == [1, 2]


def test_failures_dirty_runs_and_changes_are_marked(project):
    crashed = measurement([], status="timed_out")
    runs = [
        run("c1", 10, compiler="gcc 12"),
        run("c1", 99, compiler="gcc 12", dirty=True),
        run("c2", crashed, failure="no answer after 10 s"),
        run("c3", 12, compiler="gcc 13"),
        run("c4", 500, compiler="gcc 13", workload="large"),
    ]
    fill(project, runs)
    assert [(p["status"], p["dirty"], p["changed"], p["change"]) for p in points(project)] == [
        ("ok", False, [], None),
        ("ok", True, [], pytest.approx(8.9)),
        ("failed", False, [], None),
        ("ok", False, ["compiler"], pytest.approx(0.2)),
        ("ok", False, ["workload"], None),
    ]
    text = project.paceline("history").stdout
    for words in ["working tree", "timed out", "no answer after", "new compiler", "new workload"]:
        assert words in text
    assert all(one["id"][:8] in text for one in runs)


def test_runs_at_one_commit_are_one_point(project):
    fill(project, [run("c1", 1), run("c2", 0), run("c3", 5), run("c1", 9), run("c1", 2)])
    assert [(p["median"], len(p["runs"]), p["change"]) for p in points(project)] == [
        (2, 3, None),
        (0, 1, -1),
        (5, 1, None),
    ]
    assert medians(project, "--limit", 2) == [0, 5]


def test_choosing_series(project):
    def both(value):
        return [measurement([value], "a/elapsed"), measurement([value], "b/cpu", variant="O3")]

    fill(project, [run(f"c{i}", *both(i), machine=m) for i in (1, 2) for m in ("x86", "arm")])

    def chosen(*options):
        return [(s["machine"], s["name"]) for s in project.json("history", *options)["series"]]

    assert len(chosen()) == 4
    assert chosen("--benchmark", "a") == [("arm", "a/elapsed"), ("x86", "a/elapsed")]
    assert chosen("--variant", "O3", "--machine", "arm") == [("arm", "b/O3/cpu")]
    assert chosen("--series", "O./", "--machine", "x86") == [("x86", "b/O3/cpu")]
    overview = project.paceline("history").stdout
    assert overview.count("▁█") == overview.count("+100") == 4
    assert "nearest is b/O3/cpu" in project.paceline("history", "--series", "b/03/cpu").stderr
    assert "not a valid regex" in project.paceline("history", "--series", "*", code=2).stderr
    assert "--series" in project.paceline("history", "a/elapsed", code=2).stderr


def test_metrics_that_come_with_every_timing_are_shown_on_request(project):
    timed = run("c1", 1, measurement([1], "kernel/max_rss", gates=False))
    probed = run("c1", measurement([60], "gpu/temperature", gates=False), origin="gpu_probe")
    fill(project, [timed, probed])
    usual = project.paceline("history")
    assert "temperature" in usual.stdout and "max_rss" not in usual.stdout
    assert "c1" in usual.stdout and "Left out: 1 minor series" in usual.stderr
    for options in [["--all"], ["--series", "rss"], ["--json"]]:
        assert "max_rss" in project.paceline("history", *options).stdout


def test_indexed_series_are_folded(project):
    rates = [100, 101, 99, 40, 100]
    channels = [measurement([rate], "l2/bw", index=str(i)) for i, rate in enumerate(rates)]
    fill(project, [run("c1", *channels)])
    (point,) = points(project)
    assert (point["min"], point["mean"], point["max"], point["stands_out"]) == (40, 88, 101, "3")
    assert ":3 stands out" in project.paceline("history").stdout
    assert len(project.json("history", "--each-index")["series"]) == 5
    assert medians(project, "--series", ":3$") == [40]


def test_names_and_extreme_numbers_stay_harmless(project):
    commits = [label(f"c{i}", subject="\x1b[2J\n::error::x") for i in range(3)]
    samples = [1.7e308, -1.7e308, 5e-324]
    fill(project, [run(c, measurement([s], "\x1b]0;a/b")) for c, s in zip(commits, samples)])
    text = project.paceline("history").stdout
    assert "\x1b" not in text and "\n::" not in text and "inf" not in text and "nan" not in text
    assert medians(project) == samples
