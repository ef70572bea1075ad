"""How `run` starts, measures and ends programs."""

import os
import signal

import pytest

from processes import recorded, state, wait_until
from project import by_name, needs

ONCE = ("-n", 1, "--warmup", 0)

# One descendant stays in the group, and one escapes to a session of its own.
SPAWNER = """
    #!/bin/sh
    sleep 300 & echo $! >> "$PIDS"
    setsid sh -c 'trap "" TERM; echo $$ >> "$PIDS"; exec sleep 300' &
    echo $$ >> "$PIDS"
    wait
"""

WORKER = """
    #include <stdlib.h>
    #include <string.h>
    #include <time.h>
    #include <unistd.h>
    static void burn(double seconds) { while (clock() < seconds * CLOCKS_PER_SEC) {} }
    int main(int argc, char **argv) {
        if (!strcmp(argv[1], "memory")) {
            volatile char *block = malloc(200 << 20);
            for (int i = 0; i < 200 << 20; i += 4096) block[i] = 1;
        } else if (!strcmp(argv[1], "orphan")) {
            int ends[2];
            if (pipe(ends) || fork() == 0) { burn(0.2); close(ends[1]); pause(); }
            close(ends[1]);
            return read(ends[0], argv[1], 1);
        }
        return 0;
    }
"""


def results(project, *args, **options):
    return by_name(project.json("run", *args, **options)["results"])


@needs("cc")
def test_memory_and_cpu_are_of_that_run_alone(project):
    project.commit({"w.c": WORKER, "paceline.yaml": """
        build: cc w.c -o w
        benchmarks: {big: {run: ./w memory}, small: {run: ./w nothing}, idle: {run: sleep 0.3}}
    """})
    rows = results(project, *ONCE)
    assert rows["big/max_rss"]["median"] > 200 << 20
    assert rows["small/max_rss"]["median"] < 10 << 20
    assert rows["idle/elapsed"]["median"] >= 0.3
    assert rows["idle/cpu"]["median"] < 0.1
    parts = rows["big/user"]["median"] + rows["big/system"]["median"]
    assert rows["big/cpu"]["median"] == pytest.approx(parts)
    assert (rows["big/cpu"]["unit"], rows["big/max_rss"]["unit"]) == ("s", "B")


@needs("cc")
def test_work_in_a_child_that_nobody_waits_for(project):
    project.commit({"w.c": WORKER, "paceline.yaml": "build: cc w.c -o w\nrun: ./w orphan"})
    assert "left a process running" in project.paceline("run", *ONCE).stderr
    cpu = [row for row in results(project, *ONCE).values() if row["metric"] == "cpu"]
    assert cpu[0]["median"] >= 0.19


@pytest.mark.parametrize(
    "program, cause",
    [
        ("sh -c 'kill -SEGV $$'", "signal 11"),
        ("sh -c 'echo oops >&2; exit 7'", "exited with 7"),
        ("sleep 300", "timed out"),
        ("./missing", "could not start"),
        ("'true'", "nothing in the output matches"),
    ],
)
def test_a_failure_is_never_a_fast_time(project, program, cause):
    project.commit({"paceline.yaml": f"""
        benchmarks:
          b:
            run: "{program}"
            timeout: {"0.2s" if "sleep" in program else "1m"}
            metrics: {{t: {{pattern: 'took (\\S+)'}}}}
    """})
    (row,) = results(project, code=3).values()
    assert (row["status"], row["n"], row["median"]) == ("failed", 0, None)
    assert cause in row["failure"]
    (verdict,) = project.json("check", code=3)["verdicts"]
    assert verdict["verdict"] == "failed"


def test_a_time_out_ends_everything_the_run_started(project, tmp_path):
    pids = tmp_path / "pids"
    project.commit({"spawn": SPAWNER})
    project.paceline("run", "--timeout", "2s", "--", "./spawn", code=3, env={"PIDS": str(pids)})
    assert [state(pid) for pid in recorded(pids)] == [None] * 3


@pytest.mark.parametrize("where", ["run", "build"])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_nothing_outlives_paceline(project, tmp_path, how, where):
    pids = tmp_path / "pids"
    commands = {"run": "'true'", where: "./spawn"}
    config = "".join(f"{key}: {command}\n" for key, command in commands.items())
    project.commit({"spawn": SPAWNER, "paceline.yaml": config})
    with project.start("run", env={"PIDS": str(pids)}) as process:
        wait_until(lambda: len(recorded(pids)) == 3)
        process.send_signal(how)
        assert process.wait() == -how
    wait_until(lambda: not any(map(state, recorded(pids))))
    assert project.paceline("export", "--format", "jsonl").stdout == ""


def test_a_flood_of_output_meets_the_limit(project):
    project.commit()
    done = project.paceline("run", "--", "yes", code=3)
    assert "more than 64 MiB" in done.stderr
    assert len(done.stderr) < 5000
    assert project.db.stat().st_size < 1 << 20


def test_pinning_and_the_openmp_trap(project, tmp_path):
    seen = tmp_path / "cpus"
    program = ("--", "sh", "-c", f"grep Cpus_allowed_list /proc/self/status > {seen}")
    project.commit()
    project.paceline("run", *ONCE, *program)
    unpinned = seen.read_text()
    project.paceline("run", *ONCE, *program, env={"OMP_PROC_BIND": "true"})
    assert seen.read_text() == unpinned
    last = max(os.sched_getaffinity(0))
    project.paceline("run", *ONCE, "--pin", f"{last}-{last}", *program)
    assert seen.read_text().split()[1] == str(last)


def test_setup_stdin_prepare_and_variables_reach_the_run(project, tmp_path):
    seen = tmp_path / "seen"
    head = project.commit({"sub/in-7.txt": "input\n", "paceline.yaml": f"""
        directory: sub
        setup: 'export FROM_SETUP="$A+"; ulimit -n 123'
        env: {{A: x}}
        variants: {{v: {{threads: 1}}}}
        benchmarks:
          b:
            params: {{size: 7}}
            stdin: in-$size.txt
            prepare: sleep 0.5; echo prepared > {seen}
            run: >-
              echo $(cat) $FROM_SETUP $(ulimit -n) $THREADS $OMP_NUM_THREADS $size
              $PACELINE_VARIANT $PACELINE_COMMIT >> {seen}
    """})
    rows = results(project, "HEAD", "-n", 3, "--warmup", 0)
    assert seen.read_text() == f"prepared\ninput x+ 123 1 1 7 v {head}\n"
    assert rows["b/v/size=7/threads=1/elapsed"]["min"] < 0.5
