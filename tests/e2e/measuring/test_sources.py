"""`sources`: other repositories and today's files in every checkout; and `skip_submodules`."""

import shutil

import pytest

from own_timer import READ_T, c_printer, row_of_t
from project import Project, by_name, needs
from records import exported

pytestmark = pytest.mark.usefixtures("brief")

QUICK = READ_T + "repetitions: 1\nlayouts: off\n"


def times(report):
    return {row["variant"]: row["median"] for row in report["results"] if row["metric"] == "t"}


def driver(factor):
    return {"drive": f"read cost < cost; echo t=$((cost * {factor}))"}


@pytest.fixture
def bench(project):
    """A repository beside the project, whose versions v1 and v2 multiply the cost by 1 and 2."""
    other = Project.create(project.path.parent / "bench")
    for version in (1, 2):
        other.commit(driver(version))
        other.git("tag", "-a", "-m", "release", f"v{version}")
    return other


@needs("cc", "ar")
def test_a_driver_is_built_apart_from_the_library(project):
    log = project.path.parent / "built"
    main = '#include <stdio.h>\nint cost(void);\nint main(void) { printf("t=%%d", cost() * %s); }'
    old = project.commit({"lib.c": "int cost(void) { return 10; }"})
    project.commit({"lib.c": "int cost(void) { return 20; }", "drivers/main.c": main % "N",
                    "paceline.yaml": READ_T + f"""
build: [cc -c lib.c, ar rc lib.a lib.o, echo library >> {log}]
run: drivers/main
params: {{N: 1}}
repetitions: 2
sources:
  drivers:
    build: [cc -DN=$N drivers/main.c lib.a -o drivers/main, echo driver >> {log}]
"""})

    def run(*revision):
        log.write_text("")
        row = by_name(project.json("run", *revision)["results"])["default/N=1/t"]
        return row["median"], log.read_text().split(), row

    assert run(old)[:2] == (10, ["library", "driver"])
    median, built, row = run()
    assert (median, built) == (20, ["library", "driver"])
    assert row["layouts"] == 2 and row["sources"].startswith("drivers as of today")
    # What a build by hand leaves there is no part of the driver.
    shutil.copy("/bin/true", project.path / "drivers/main")
    assert run()[:2] == (20, [])
    project.write({"drivers/main.c": main % "3", "drivers/new.h": ""})
    assert run()[:2] == (60, ["driver"])
    assert run(old)[:2] == (30, ["driver"])
    (project.path / "drivers/main").unlink()
    project.commit()
    assert run("HEAD")[:2] == (60, [])

    project.write({"drivers/main.c": "nonsense"})
    assert "the build of the source drivers exited" in project.paceline("run", code=3).stderr


@needs("cc", "make")
def test_the_record_of_a_sources_build_covers_the_projects_too(project):
    project.commit({"Makefile": "lib.o:\n\tcc -O1 -DN=$(N) -c lib.c",
                    "lib.c": "int n(void) { return N; }",
                    "d/main.c": "int n(void);\n" + c_printer("n()"), "paceline.yaml": QUICK + """
build: make
run: d/main
params: {N: [3, 4]}
sources: {d: {build: cc -O2 d/main.c lib.o -o d/main}}
"""})
    rows = project.json("run")["results"]
    assert [row["median"] for row in rows if row["metric"] == "t"] == [3, 4]
    assert all("-O1" in row["flags"] and "-O2" in row["flags"] for row in exported(project))


def test_variants_pin_revisions_which_are_recorded_and_shown(project, bench):
    project.commit({"cost": "10\n", "bench/drive": "echo t=999", "paceline.yaml": QUICK + """
run: sh bench/drive
sources: {bench: {path: ../bench, rev: v1}}
variants:
  old:
  new: {sources: {bench: {rev: v2}}}
  today: {sources: {bench: ../bench}}
  own: {sources: {bench: null}}
"""})
    bench.write(driver(3))
    assert times(project.json("run")) == {"old": 10, "new": 20, "today": 30, "own": 999}
    v2 = bench.git("rev-parse", "v2^{commit}")
    rows = {row["variant"]: row for row in exported(project)}
    assert rows["new"]["details"]["sources"] == f"bench at v2 ({v2})"
    assert len({row["workload"] for row in rows.values()}) == 4
    assert f"new ran with bench at v2 ({v2[:8]})" in project.paceline("run").stdout
    assert bench.git("status", "--porcelain") == "M drive"


@needs("make")
def test_each_variant_is_built_with_its_own_revision_of_a_dependency(project, bench):
    log = project.path.parent / "built"
    project.commit({"cost": "10\n", "Makefile": f"p:\n\tcp dep/drive p; echo >> {log}",
                    "paceline.yaml": QUICK + """
build: make
run: sh p
sources: {dep: {path: ../bench, build: 'true'}}
matrix: {dep: {one: {sources: {dep: {rev: v1}}}, two: {sources: {dep: {rev: v2}}}}}
"""})
    assert times(project.json("run")) == times(project.json("run")) == {"one": 10, "two": 20}
    assert log.read_text() == "\n\n"
    assert times(project.json("run", "--variant", "two")) == {"two": 20}


def test_a_new_driver_is_no_regression_and_a_slow_library_is(project, bench):
    config = QUICK + "run: sh bench/drive\nsources: {bench: {path: ../bench, rev: %s}}"
    first = project.commit({"cost": "10\n", "paceline.yaml": config % "v1"})
    project.paceline("run")
    project.commit({"paceline.yaml": config % "v2"})
    project.paceline("run")
    row = row_of_t(project.json("check"))
    assert row["verdict"] == "new" and "source" in str(row)
    assert row_of_t(project.json("compare", "HEAD~"))["verdict"] == "unchanged"
    slow = project.commit({"cost": "30\n"})
    assert "both sides ran with bench at v2" in project.paceline("compare", "HEAD~", code=1).stdout
    assert row_of_t(project.json("ci", "--base", "HEAD~", code=1))["verdict"] == "regressed"
    project.commit({"README": ""})
    found = project.json("bisect", f"{first}..HEAD", code=None)
    assert [culprit["commit"] for culprit in found["culprits"]] == [slow]


def test_a_url_is_fetched_once_for_a_tag_and_anew_for_a_branch(project, bench):
    short = bench.git("rev-parse", "--short", "v2^{commit}")
    project.commit({"cost": "10\n", "paceline.yaml": QUICK + f"""
run: sh bench/drive
sources: {{bench: {{url: 'file://{bench.path}', rev: v1}}}}
variants:
  tag:
  id: {{sources: {{bench: {{rev: '{short}'}}}}}}
  branch: {{sources: {{bench: {{rev: main}}}}}}
profiles: {{later: {{sources: {{bench: {{rev: v9}}}}}}}}
"""})
    assert times(project.json("run")) == {"tag": 10, "id": 20, "branch": 20}
    bench.commit(driver(3))
    assert times(project.json("run")) == {"tag": 10, "id": 20, "branch": 30}
    assert "no revision 'v9'" in project.paceline("run", "--profile", "later", code=2).stderr
    shutil.rmtree(bench.path)
    assert project.paceline("run", "--variant", "tag", "--variant", "id").stderr.count("fetch") == 0
    assert "so main is still" in project.paceline("run", "--variant", "branch").stderr
    assert "cannot fetch v9" in project.paceline("run", "--profile", "later", code=3).stderr


def test_a_folder_of_the_project_at_a_revision_feeds_the_generator(project):
    project.commit({"cost": "10\n", "tools/make": "echo 7 > $PACELINE_DATA/n; echo >> $1"})
    project.git("tag", "v1")
    project.git("rm", "-rq", "tools")
    log = project.path.parent / "generated"
    project.commit({"paceline.yaml": QUICK + f"""
sources: {{tools: {{rev: v1}}}}
generate: sh tools/make {log}
run: echo t=$(cat $PACELINE_DATA/n)
"""})
    assert times(project.json("run", "v1")) == times(project.json("run")) == {"default": 7}
    assert log.read_text() == "\n"


def test_a_path_may_start_at_the_home_folder(project, bench):
    config = QUICK + "run: sh b/drive\nsources: {b: {path: ~/bench, rev: v2}}"
    project.commit({"cost": "10\n", "paceline.yaml": config})
    assert times(project.json("run", env={"HOME": str(bench.path.parent)})) == {"default": 20}


@pytest.mark.parametrize("sources, said", [
    ("{../bench: {}}", "write, say, bench: {path: ../bench}"),
    ("{a/.git/hooks: x}", "cannot be 'a/.git/hooks'"),
    ("{b: {url: u}}", "has a 'url' but no 'rev'"),
    ("{b: {url: u, path: p}}", "keep one"),
    ("{b: {path: ../absent, rev: v1}}", "there is no"),
    ("{b: ../absent}", "there is no"),
    ("{b: {rev: HEAD}}", "has no b;"),
    ("{b: {path: ., rev: v7}}", "the source b: unknown revision 'v7'"),
])
def test_a_wrong_source_is_refused_with_its_line(project, sources, said):
    project.commit({"paceline.yaml": f"run: 'true'\nsources: {sources}"})
    message = project.paceline("run", code=2).stderr
    assert said in message and "paceline.yaml:2: " in message


def test_an_unreachable_submodule_can_be_left_out_as_its_error_says(project, bench):
    project.commit({"Makefile": "all:\n\tcp /bin/true prog", ".gitmodules": f"""
        [submodule "theme"]
        path = docs/theme
        url = {project.path.parent}/absent
    """})
    (project.path / "docs/theme").mkdir(parents=True)
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},docs/theme")
    config = "build: ls docs/theme\nrun: 'true'\nrepetitions: 1\n"
    project.commit({"paceline.yaml": config})
    advice = "skip_submodules: [docs/theme]"
    assert advice in project.paceline("run", code=3).stderr
    for remedy in (advice, "sources: {docs/theme: {path: ../bench, rev: v1}}"):
        project.write({"paceline.yaml": config + remedy})
        project.paceline("run", "HEAD")
    if shutil.which("make"):
        assert project.json("init", "--try", "--force")["run"] == "./prog"
        assert advice in (project.path / "paceline.yaml").read_text()
