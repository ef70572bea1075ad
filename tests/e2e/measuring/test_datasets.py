"""A dataset is linked into the checkouts, and whatever writes to it gets a copy."""

import os

import pytest

from own_timer import BRIEF, READ_T, row_of_t
from project import needs
from stores import require

SAY = "echo t=$(head -1 data/n)"


def contents(folder):
    return {path.relative_to(folder): (path.stat().st_mode, path.is_file() and path.read_text())
            for path in folder.rglob("*")}


def provide(project, dataset="data", **keys):
    lines = "".join(f"{key}: '{value}'\n" for key, value in keys.items())
    project.commit({"paceline.yaml": f"dataset: [{dataset}]\n{lines}{READ_T}", ".gitignore": "data",
                    "data/n": "7\n", "data/other": "x\n"})
    return contents(project.path / "data")


def timed(project, **options):
    rows = project.json("run", "HEAD", "--force", "-n", "2", **options)["results"]
    (median,) = [row["median"] for row in rows if row["metric"] == "t"]
    return median


def copies(project):
    return [path for path in project.cache.glob("checkouts/*/*/data/n")
            if not (path.is_symlink() or path.parent.is_symlink())]


@pytest.mark.parametrize("change", [
    "echo 1 >> data/n", "(cd data && echo 1 > output)", "rm -f data/other", "mkdir -p data/out",
    "cp data/n new && mv new data/other", "chmod 600 data/n", "sed -i s/x/y/ data/other"])
def test_a_run_changes_only_a_copy(project, change):
    before = provide(project, run=f"{change} && {SAY}")
    for _ in range(2):
        assert timed(project) == 7
        assert contents(project.path / "data") == before and copies(project) == []


@pytest.mark.parametrize("dataset", ["data", "data/*"])
@pytest.mark.parametrize("key", ["build", "generate", "prepare"])
def test_a_step_changes_only_a_copy_and_the_run_sees_it(project, key, dataset):
    before = provide(project, dataset, run=SAY, **{key: "echo 9 > data/n; echo y > data/other"})
    for _ in range(2):
        assert timed(project) == 9
        assert contents(project.path / "data") == before and copies(project) == []


def test_the_sides_of_a_comparison_have_a_copy_each(project):
    before = provide(project, build="sh fill", run=SAY)
    for cost in (10, 40):
        project.commit({"fill": f"echo {cost} > data/n"})
    row = row_of_t(project.json("compare", "HEAD~", "HEAD", *BRIEF, code=1))
    assert (row["base"], row["head"]) == (10, pytest.approx(40))
    assert contents(project.path / "data") == before


def test_a_dataset_that_is_only_read_is_not_copied(project):
    original = project.path.resolve() / "data"
    provide(project, run=f"ls -la data/ && test $(realpath data) = {original} && {SAY}")
    assert timed(project) == 7


@needs("gfortran")
def test_a_fortran_program_reads_a_protected_dataset_in_place(project):
    provide(project, build="gfortran p.f90",
            run=f"./a.out && test $(realpath data) = {project.path.resolve()}/data")
    project.commit({"p.f90": "open(9, file='data/n')\nread(9, *) n\nprint '(a, i0)', 't=', n\nend"})
    (project.path / "data/n").chmod(0o444)
    # Root may write to any file.
    under = require("unshare", "--map-user=1000") if os.geteuid() == 0 else []
    assert timed(project, under=under) == 7


@pytest.mark.parametrize("keys", [
    {"build": "cp say p", "run": "cd data && sh ../p"},
    {"directory": "data", "build": "make -C ..", "run": "sh ../p"}])
def test_the_folder_above_a_dataset_is_the_checkout(project, keys):
    before = provide(project, **keys)
    project.commit({"say": "echo t=$(cat n)", "Makefile": "p: say\n\tcp say p\n"})
    assert timed(project) == 7
    assert contents(project.path / "data") == before and not (project.path / "p").exists()


def test_a_result_file_of_the_users_keeps_its_time(project):
    provide(project, run=f"echo done > data/other; {SAY}")
    with open(project.path / "paceline.yaml", "a") as config:
        config.write("check: {file: data/other, contains: done}\n")
    project.commit()
    os.utime(project.path / "data/other", (1e9, 1e9))
    assert timed(project) == 7 and (project.path / "data/other").stat().st_mtime == 1e9


@pytest.mark.parametrize("keys", [
    {"build": "true", "run": f"echo 1 >> $PACELINE_CONFIG_DIR/data/other; {SAY}"},
    {"build": "true", "run": f"test -e seen && echo 1 >> data/other; touch seen; {SAY}"},
    {"run": f"echo 1 >> data/other; {SAY}"}], ids=["own path", "later run", "in place"])
def test_a_write_that_no_copy_could_take_is_named(project, keys):
    provide(project, **keys)
    assert "changed while it was timed" in project.paceline("run", "-n", "1").stderr


@pytest.mark.parametrize("run", ["echo 1 > data/mesh/log", "cat data/mesh/../common"])
def test_a_dataset_behind_a_committed_link_is_never_removed(project, tmp_path, run):
    project.write({"../big/mesh/n": "7\n", "../big/common": "x"})
    (project.path / "data").symlink_to(tmp_path / "big")
    project.commit({"paceline.yaml": f"dataset: [data/mesh]\nbuild: 'true'\n{READ_T}"
                                     f"run: {run} && cat data/common && echo t=$(cat data/mesh/n)"})
    before = contents(tmp_path / "big")
    for _ in range(2):
        assert timed(project) == 7 and contents(tmp_path / "big") == before != {}


def test_a_dataset_behind_a_link_of_the_builds_is_never_removed(project):
    before = provide(project, "data/n", build="rm -r data; ln -s $PACELINE_CONFIG_DIR/data data",
                     run=f"echo 1 >> data/n; {SAY}")
    for _ in range(2):
        assert timed(project) == 7 and contents(project.path / "data") == before


@pytest.mark.parametrize("order", [1, -1])
def test_benchmarks_whose_datasets_lie_in_one_another_lose_nothing(project, order):
    benchmarks = [
        f"  all: {{dataset: [data], run: '{SAY}'}}\n",
        "  part: {dataset: [data/small], run: 'cd data/small; echo 1 >> log; echo t=$(cat n)'}\n"]
    project.commit({".gitignore": "data", "data/n": "7\n", "data/small/n": "3\n",
                    "paceline.yaml": f"build: 'true'\n{READ_T}benchmarks:\n"
                                     + "".join(benchmarks[::order])})
    before = contents(project.path / "data")
    rows = project.json("run", "HEAD", "-n", "2")["results"]
    assert {(row["benchmark"], row["median"]) for row in rows if row["metric"] == "t"} == {
        ("all", 7), ("part", 3)}
    assert contents(project.path / "data") == before


def test_outside_datasets_of_one_name_stay_apart(project):
    project.write({"../small/data/n": "1\n", "../large/data/n": "9\n"})
    project.commit({"paceline.yaml": f"build: 'true'\nrun: {SAY}\n{READ_T}benchmarks:\n"
                    + "".join(f"  {size}: {{dataset: [../{size}/data]}}\n"
                              for size in ("small", "large"))})
    project.commit()
    rows = project.json("compare", "HEAD~", "HEAD", "--force", *BRIEF)["verdicts"]
    found = {(row["benchmark"], row["base"], row["head"]) for row in rows if row["metric"] == "t"}
    assert found == {("small", 1, 1), ("large", 9, 9)}


def test_a_build_that_changed_its_copy_is_made_again_for_another_commit(project):
    provide(project, build="echo 9 > data/n", run=SAY)
    project.commit()
    row = row_of_t(project.json("compare", "HEAD~", "HEAD", "--force", *BRIEF))
    assert (row["base"], row["head"]) == (9, 9)


def test_an_ignored_input_that_is_no_dataset_is_named(project):
    project.commit({"paceline.yaml": "{build: 'true', run: cat input}", "input": "1",
                    ".gitignore": "input"})
    said = project.paceline("run", code=3).stderr
    assert "looked for input, which is in your working tree" in said
