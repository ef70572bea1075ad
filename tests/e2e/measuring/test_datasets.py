"""A dataset is linked into the checkouts, and whatever writes to it gets a copy."""

import os

import pytest

from own_timer import BRIEF, READ_T, row_of_t
from project import needs
from stores import require

SAY = "echo t=$(head -1 data/n)"


def contents(folder):
    return {str(path.relative_to(folder)): (path.stat().st_mode, path.is_file() and path.read_text())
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
    return list(project.cache.glob("*/*/datasets"))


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
    provide(project, run=f"test $(realpath data) = {project.path.resolve()}/data && {SAY}")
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
