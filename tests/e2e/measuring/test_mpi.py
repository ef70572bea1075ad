"""`launcher` and `ranks` with a real MPI program."""

import json
import os
from pathlib import Path

import pytest

from cluster import MPI_CONFIG, MPI_PROGRAM, ConfinedProject, Namespace, is_running
from cluster import MPICH, OPEN_MPI, OPEN_MPIEXEC, sweep_hybrid
from project import by_name, needs

MPIEXEC = "launcher: mpiexec.mpich -n $RANKS\n"
# As ssh does, it starts the command with none of the caller's variables.
FAR_SHELL = '#!/bin/sh\nshift\nexec env -i PATH="$PATH" HOME="$HOME" sh -c "$*"\n'


@pytest.fixture
def site(project, tmp_path):
    """As root, mpiexec is kept in a network namespace, since it listens on every address."""
    if os.geteuid() != 0:
        yield project
        return
    namespace = Namespace()
    yield ConfinedProject.inside(namespace, tmp_path / "confined")
    namespace.close()


@pytest.fixture
def two_cpus():
    """Holds the test to two CPUs, so that every share is known."""
    allowed = os.sched_getaffinity(0)
    cpus = sorted(allowed)[:2]
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    if cpus != [0, 1] or len({Path(siblings.format(cpu)).read_text() for cpu in cpus}) < 2:
        pytest.skip("needs CPUs 0 and 1, as two cores")
    os.sched_setaffinity(0, cpus)
    yield cpus
    os.sched_setaffinity(0, allowed)


def usage_details(project):
    lines = project.paceline("export", "--format", "jsonl").stdout.splitlines()
    return {json.loads(line).get("details", {}).get("usage") for line in lines}


@needs(*MPICH)
def test_ranks_sweep_starts_one_world_of_each_size(site):
    site.commit({"paceline.yaml": MPI_CONFIG + MPIEXEC + "ranks: 1..3", "ranks.c": MPI_PROGRAM})
    done = site.paceline("run", "--json")
    rows = by_name(json.loads(done.stdout)["results"])
    assert [rows[f"default/ranks={n}/sum"]["median"] for n in (1, 2, 3)] == [1, 3, 6]
    assert done.stderr.count("max_rss is that of the largest single process") == 1
    assert usage_details(site) == {"all_ranks"}


@needs(*MPICH)
def test_time_out_leaves_no_rank(site, tmp_path):
    site.commit({"paceline.yaml": MPI_CONFIG + MPIEXEC + "ranks: 2", "ranks.c": MPI_PROGRAM})
    pids = tmp_path / "pids"
    done = site.paceline("run", "--timeout", "3s", env={"HANG_AND_NOTE_PID_IN": str(pids)}, code=3)
    assert "timed out" in done.stderr
    assert {is_running(pid) for pid in pids.read_text().split()} == {False}


@pytest.mark.parametrize(
    "compiler, mpiexec",
    [
        pytest.param(*MPICH, marks=needs(*MPICH), id="mpich"),
        pytest.param(OPEN_MPI[0], OPEN_MPIEXEC, marks=needs(*OPEN_MPI), id="open-mpi"),
    ],
)
def test_each_rank_gets_its_own_cpus_and_its_variables(site, two_cpus, compiler, mpiexec):
    one, other = two_cpus
    launcher = f"{mpiexec} -n $RANKS"
    pinned = {"launcher": launcher, "pin": True}
    pair = {"ranks": [2], "threads": [1], "pin": True}
    benchmarks = {
        "free": {"launcher": launcher, "ranks": [1, 2], "threads": [2]},
        "pinned": pinned | {"ranks": [2], "threads": [1, 2]},
        "listed": pinned | {"ranks": [1], "pin": str(other), "threads": [1]},
        "inline": {"run": f"{mpiexec} -n 2 ./hybrid SEEN", "threads": [1], "pin": True},
        "own": pinned | {"launcher": f"{launcher} --bind-to core", "ranks": [1], "threads": [2]},
        "interpreted": pair | {"launcher": f"{launcher} sh", "run": "rank.sh SEEN"},
        "script": {"run": "sh launch.sh 2 SEEN", "threads": [1], "pin": True},
    }
    site.write({"rank.sh": 'exec ./hybrid "$@"', "launch.sh": f'{mpiexec} -n "$1" ./hybrid "$2"'})
    cpus, warnings = sweep_hybrid(site, compiler, benchmarks)
    assert len(cpus.pop(("own", 1, 2))[0]) == 1
    assert cpus == {
        ("free", 1, 2): [{one, other}],
        ("free", 2, 2): [{one}, {other}],
        ("pinned", 2, 1): [{one}, {other}],
        ("pinned", 2, 2): [{one}, {other}],
        ("listed", 1, 1): [{other}],
        ("inline", 2, 1): [{one}, {other}],
        ("interpreted", 2, 1): [{one}, {other}],
        ("script", 2, 1): [{one, other}, {one, other}],
    }
    assert warnings.count("share the run's CPUs") == 1


@needs(*OPEN_MPI)
def test_open_mpi_ranks_on_another_host_get_their_variables(site, two_cpus):
    if os.geteuid() != 0:
        pytest.skip("the other host's name must not be looked up, which needs a network namespace")
    site.write({"far-shell": FAR_SHELL})
    launcher = f"{OPEN_MPIEXEC} --mca plm_rsh_agent $PWD/far-shell --host far:2 -n $RANKS"
    far = {"launcher": launcher, "ranks": [2], "threads": [3]}
    cpus, _ = sweep_hybrid(site, OPEN_MPI[0], {"far": far})
    assert cpus == {("far", 2, 3): [{cpu} for cpu in two_cpus]}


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


@pytest.mark.parametrize("flag, warns", [("-fopenmp", False), ("", True)])
def test_the_idle_start_of_mpi_is_not_taken_for_missing_threads(project, two_cpus, flag, warns):
    project.commit({
        "paceline.yaml": f"build: cc {flag} k.c -o k\nrun: ./k\nlauncher: ./mpirun\nranks: 1\n"
                         "threads: 2\nrepetitions: 2\nlayouts: off",
        "mpirun": '#!/bin/sh\nsleep 0.2\nexec "$@"\n',
        "k.c": "volatile int seen;\nint main(void) {\n#pragma omp parallel\nseen = 1;\n}\n",
    })
    assert ("used only one CPU" in project.paceline("run").stderr) == warns
