"""Checkouts and the build cache, as `paceline run` uses them."""

import os
import signal
import tempfile

import pytest

from processes import wait_until, working_in
from project import Project, by_name, needs
from records import exported

pytestmark = needs("cc", "make")

# The program's "timer" is the number in value.txt, and each build leaves a line in $BUILDS.
CONFIG = """
    build: echo >> $BUILDS; {build}
    repetitions: 1
    warmup: 0
    benchmarks:
      b:
        run: {run}
        metrics:
          value: {{pattern: '(\\d+)', unit: s}}
        {benchmark}
    {top}
"""


def config(build="cp value.txt built.txt", run="cat built.txt", benchmark="", top=""):
    return {"paceline.yaml": CONFIG.format(build=build, run=run, benchmark=benchmark, top=top)}


@pytest.fixture
def project(project, tmp_path):
    project.env["BUILDS"] = str(tmp_path / "builds")
    return project


def builds(project):
    log = project.path.parent / "builds"
    return len(log.read_text()) if log.exists() else 0


def values(project, *args, **options):
    rows = project.json("run", *args, **options)["results"]
    return [row["median"] for row in rows if row["metric"] == "value"]


def clone(project, *options):
    project.git("clone", "-q", *options, project.path.as_uri(), "../clone")
    other = Project(project.path.parent / "clone")
    other.env = project.env
    return other


def test_one_build_serves_every_thread_count_and_equal_tree(project):
    project.commit(config(top="threads: [1, 2]") | {"value.txt": "3"})
    project.commit(message="the same tree")
    assert values(project, "HEAD~1") == [3, 3]
    assert values(project, "HEAD", env={"CI_JOB_ID": "7"}) == [3, 3]
    assert builds(project) == 1
    assert project.git("status", "--porcelain") == ""


def test_working_tree_follows_edits_and_is_left_alone(project):
    project.commit(config() | {"value.txt": "3"})
    assert values(project) == values(project) == [3]
    assert builds(project) == 1
    project.write({"value.txt": "4"})
    index = (project.path / ".git" / "index").read_bytes()
    assert values(project) == [4]
    assert (project.path / ".git" / "index").read_bytes() == index
    assert not (project.path / "built.txt").exists()


def test_ignored_program_runs_in_place(project):
    project.commit({".gitignore": "build", "build/prog": "#!/bin/sh\n"})
    rows = project.json("run", "--repetitions", "1", "--", "./build/prog")["results"]
    assert {row["status"] for row in rows} == {"ok"}


def test_shallow_detached_clone(project):
    project.commit(config() | {"value.txt": "3"})
    project.commit({"value.txt": "4"})
    shallow = clone(project, "--depth", "1")
    shallow.git("checkout", "-q", "--detach")
    shallow.git("branch", "-qD", "main")
    assert values(shallow) == values(shallow, "HEAD") == [4]
    assert "git fetch --unshallow" in shallow.paceline("run", "HEAD~1", code=2).stderr


def test_partial_clone_and_linked_worktree(project):
    project.commit(config() | {"value.txt": "3"})
    project.commit({"value.txt": "4"})
    project.git("config", "uploadpack.allowFilter", "true")
    partial = clone(project, "--filter=blob:none")
    assert values(partial, "HEAD~1") == [3]
    project.git("worktree", "add", "-q", "--detach", "../linked")
    assert values(project, "-C", "../linked", "HEAD") == [4]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a repository away")
def test_repository_of_another_user(project):
    project.commit(config() | {"value.txt": "3"})
    for path in (project.path, project.path / ".git"):
        os.chown(path, 12345, 12345)
    command = f"git config --global --add safe.directory '{project.path}'"
    assert command in project.paceline("run", code=2).stderr
    project.git("config", "--global", "--add", "safe.directory", project.path)
    assert values(project, "HEAD") == [3]


def test_submodule_and_ignored_input(project):
    library = Project.create(project.path.parent / "library")
    library.commit({"value.txt": "3"})
    project.git("submodule", "add", "-q", library.path, "lib")
    files = config(
        "cp lib/value.txt built.txt",
        "test -L input.dat && cat built.txt input.dat",
        "dataset: [input.dat]",
    )
    project.commit(files | {".gitignore": "*.dat", "input.dat": "5"})
    assert values(project) == values(project, "HEAD") == [35]
    fresh = clone(project)
    assert "input.dat" in fresh.paceline("run", "HEAD", code=2).stderr
    fresh.write({"input.dat": "6"})
    assert values(fresh) == values(fresh, "HEAD") == [36]


def test_committed_object_file(project):
    variants = "variants: {one: {env: {CFLAGS: -DN=1}}, two: {env: {CFLAGS: -DN=2}}}"
    project.commit(
        config("make", "./prog", top=variants)
        | {
            "Makefile": "prog: main.o ; cc -o $@ $<\n",
            "main.c": '#include <stdio.h>\nint main(void) { printf("%d", N); }\n',
            "main.o": "stale",
        }
    )
    for source in ([], ["HEAD"]):
        rows = by_name(project.json("run", *source)["results"])
        assert (rows["b/one/value"]["median"], rows["b/two/value"]["median"]) == (1, 2)


def test_data_is_generated_once(project):
    generate = "generate: echo >> $BUILDS; sh $PACELINE_CONFIG_DIR/gen.sh > $PACELINE_DATA/f"
    env = "env: {PATH: '/opt/more:$PATH'}"
    project.commit(config("true", "cat $PACELINE_DATA/f", generate, env))
    project.commit({"gen.sh": "expr 4 + 4"})
    assert values(project, "HEAD~1") == values(project, "HEAD") == [8]
    assert builds(project) == 2 + 1
    project.write({"gen.sh": "expr 4 + 5"})
    assert values(project, "HEAD") == [9]


@pytest.mark.parametrize("folder", [".", "sub"])
def test_every_commit_gets_the_data_of_todays_generator(project, folder):
    generate = "generate: sh gen.sh > $PACELINE_DATA/f"
    project.commit(config("true", "cat $PACELINE_DATA/f", generate, f"directory: {folder}")
                   | {f"{folder}/gen.sh": "echo 1"})
    project.commit({f"{folder}/gen.sh": "echo 2"})
    assert values(project, "HEAD~1") == values(project, "HEAD") == [2]
    assert "generating" not in project.paceline("run").stderr
    project.write({f"{folder}/gen.sh": "echo 3"})
    assert values(project, "HEAD") == [3]


def test_a_parameter_that_only_the_makefile_uses_reaches_the_build(project):
    makefile = "# SIZE is the program's.\nBLOCK ?= 1\nall:\n\techo $(BLOCK) > built.txt\n"
    params = "params: {BLOCK: [16, 32], SIZE: [1, 2]}"
    project.commit(config("make", benchmark=params) | {"Makefile": makefile})
    assert values(project, "HEAD") == values(project, "HEAD") == [16, 16, 32, 32]
    assert builds(project) == 1 + 2


def test_a_rebuild_says_what_changed(project, tmp_path):
    outside = tmp_path / "outside.txt"
    project.commit(config(f"cp {outside} built.txt"))
    outside.write_text("1")
    assert " again" not in project.paceline("run", "HEAD").stderr
    outside.write_text("22")
    assert f"again: {outside} has changed" in project.paceline("run", "HEAD").stderr


@pytest.fixture
def project_in_memory():
    """On clusters, people work in /dev/shm to spare the shared file system."""
    if not os.access("/dev/shm", os.W_OK) or os.statvfs("/dev/shm").f_flag & os.ST_NOEXEC:
        pytest.skip("programs cannot be run from /dev/shm")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Project.create(f"{folder}/project")


@pytest.mark.parametrize("place", ["project", "project_in_memory"])
def test_a_generator_without_an_extension_is_watched_too(request, place):
    project = request.getfixturevalue(place)
    project.commit(config("true", "cat $PACELINE_DATA/f", "generate: ./mk > $PACELINE_DATA/f"))
    for value in (1, 2):
        project.commit({"mk": f"#!/bin/sh\necho {value}"})
        assert values(project, "HEAD") == [value]


def test_cache_stays_within_its_size(project):
    build = "cp value.txt built.txt; head -c 1M /dev/urandom > ballast"
    first = project.commit(config(build, top="cache_size: 2.5MiB"))
    for value in "12345":
        project.commit({"value.txt": value})
    assert values(project, f"{first}..HEAD") == [1, 2, 3, 4, 5]
    assert len(list(project.cache.glob("builds/*/files/outputs/ballast"))) == 2


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("source", [[], ["HEAD"]])
def test_stopped_build_is_redone_from_nothing(project, stop, source):
    build = "cat value.txt >> built.txt; touch $BUILDS.begun; sleep $(cat $BUILDS.pause)"
    pause = project.path.parent / "builds.pause"
    pause.write_text("600")
    project.commit(config(build) | {"value.txt": "3"})
    with project.start("run", *source) as process:
        try:
            wait_until(pause.with_suffix(".begun").exists)
        finally:
            process.send_signal(stop)
        process.communicate(timeout=60)
    pause.write_text("0")
    assert values(project, *source) == [3]
    assert builds(project) == 2


def test_jobs_share_builds_in_any_order(project):
    names = [f"v{number}" for number in range(4)]
    project.commit({"value.txt": "3"})
    jobs = []
    for job in range(4):
        order = names[job:] + names[:job]
        variants = ", ".join(f"{name}: {{env: {{NAME: {name}}}}}" for name in order)
        files = config("sleep 0.1; cp value.txt built.txt", top=f"variants: {{{variants}}}")
        project.write({f"{job}.yaml": files["paceline.yaml"]})
        jobs.append(project.start("run", "HEAD", "--config", f"{job}.yaml"))
    for job in jobs:
        _, errors = job.communicate(timeout=120)
        assert job.returncode == 0, errors
    assert builds(project) == len(names)


def test_waiting_for_another_build_is_said(project):
    gate = project.path.parent / "builds.gate"
    build = "until [ -e $BUILDS.gate ]; do sleep 0.05; done; cp value.txt built.txt"
    project.commit(config(build) | {"value.txt": "3"})
    first = project.start("run", "HEAD")
    wait_until(lambda: builds(project) == 1)
    second = project.start("run", "HEAD")
    waiting = f"waiting for another paceline to finish {project.cache}/builds/"
    assert any(waiting in line for line in second.stderr)
    assert "--max-time" in project.paceline("run", "HEAD", "--max-time", "0.2s", code=3).stderr
    gate.touch()
    for job in (first, second):
        _, errors = job.communicate()
        assert job.returncode == 0 and waiting not in errors
    assert builds(project) == 1


def test_max_time_ends_a_hung_build_and_blames_no_commit(project):
    project.commit(config("sleep 300"))
    assert "--max-time ran out" in project.paceline("run", "--max-time", "0.5s", code=3).stderr
    assert not working_in(project.cache) and exported(project) == []


@pytest.mark.parametrize(
    "hung", [dict(build="sleep 300"), dict(build="true", benchmark="generate: sleep 300")]
)
def test_build_timeout_fails_the_commit(project, hung):
    project.commit(config(**hung, top="build_timeout: 0.5s"))
    (row,) = project.json("run", code=3)["results"]
    assert row["status"] == "failed" and "timed out after 0.5 s" in row["failure"]
    assert not working_in(project.cache)


def test_the_default_cache_is_private(project, tmp_path):
    project.commit({"paceline.yaml": "{build: 'true', run: 'true'}"})
    project.paceline("run", "-n", "1", env={"PACELINE_CACHE": ""}, umask=0o022)
    cache = tmp_path / "home/.cache/paceline"
    assert any(cache.iterdir()) and cache.stat().st_mode & 0o077 == 0
