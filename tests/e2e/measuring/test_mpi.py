"""`launcher` and `ranks` with a real MPI program."""

import json
import os

import pytest

from cluster import MPI_CONFIG, MPI_PROGRAM, ConfinedProject, Namespace, is_running
from project import by_name, needs

MPIEXEC = "launcher: mpiexec -n $RANKS\n"


@pytest.fixture
def site(project, tmp_path):
    """As root, mpiexec is kept in a network namespace, since it listens on every address."""
    if os.geteuid() != 0:
        yield project
        return
    namespace = Namespace()
    yield ConfinedProject.inside(namespace, tmp_path / "confined")
    namespace.close()


def usage_details(project):
    lines = project.paceline("export", "--format", "jsonl").stdout.splitlines()
    return {json.loads(line).get("details", {}).get("usage") for line in lines}


@needs("mpicc", "mpiexec")
def test_ranks_sweep_starts_one_world_of_each_size(site):
    site.commit({"paceline.yaml": MPI_CONFIG + MPIEXEC + "ranks: 1..3", "ranks.c": MPI_PROGRAM})
    done = site.paceline("run", "--json")
    rows = by_name(json.loads(done.stdout)["results"])
    assert [rows[f"default/ranks={n}/sum"]["median"] for n in (1, 2, 3)] == [1, 3, 6]
    assert done.stderr.count("max_rss is that of the largest single process") == 1
    assert usage_details(site) == {"all_ranks"}


@needs("mpicc", "mpiexec")
def test_time_out_leaves_no_rank(site, tmp_path):
    site.commit({"paceline.yaml": MPI_CONFIG + MPIEXEC + "ranks: 2", "ranks.c": MPI_PROGRAM})
    pids = tmp_path / "pids"
    done = site.paceline("run", "--timeout", "3s", env={"HANG_AND_NOTE_PID_IN": str(pids)}, code=3)
    assert "timed out" in done.stderr
    assert {is_running(pid) for pid in pids.read_text().split()} == {False}


@pytest.mark.parametrize(
    "launcher, env, detail, sentence",
    [
        ("./mpirun --hostfile hosts", {}, "local_ranks", "cover only local ranks"),
        ("./mpirun", {"SLURM_JOB_NUM_NODES": "4"}, "local_ranks", "other hosts"),
        ("./mpirun -launcher fork", {"SLURM_JOB_ID": "7"}, "all_ranks", "the sum over"),
        ("./srun --mpi=pmix", {}, "no_ranks", "cover none of them"),
        ("./numactl", {}, None, ""),
    ],
)
def test_says_which_ranks_cpu_time_and_memory_cover(project, launcher, env, detail, sentence):
    config = f"run: 'true'\nlauncher: {launcher}\nrepetitions: 1"
    project.commit({"paceline.yaml": config, launcher.split()[0]: "#!/bin/sh\n"})
    done = project.paceline("run", env=env)
    assert sentence in done.stderr and ("max_rss" in done.stderr) == (detail is not None)
    assert usage_details(project) == {detail}


@pytest.mark.parametrize(
    "launcher, env, shown",
    [
        ("./mpirun", {}, True),
        ("./mpirun --hostfile hosts", {}, False),
        ("./mpirun", {"SLURM_JOB_ID": "7"}, False),
        ("./srun --mpi=pmix", {}, False),
    ],
)
def test_scaling_shows_busy_cpus_only_if_every_rank_is_seen(project, launcher, env, shown):
    config = f"run: 'true'\nlauncher: {launcher}\nranks: [1, 2]\nrepetitions: 1"
    project.commit({"paceline.yaml": config, launcher.split()[0]: "#!/bin/sh\n"})
    points = json.loads(project.paceline("scaling", "--json", env=env).stdout)["points"]
    assert [point["cpus_busy"] is not None for point in points] == [shown, shown]
