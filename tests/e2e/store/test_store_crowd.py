"""Many processes on one store at once."""

import signal
import subprocess
from collections import Counter

import pytest

from records import fill, measurement, run
from stores import private_disk, stored_runs
from workloads import fleet_text

WRITERS = 16
REPETITIONS = 3
# Each writer stores its benchmarks one by one.
CONFIG = f"""
    repetitions: {REPETITIONS}
    warmup: 0
    benchmarks: {{one: {{run: 'true'}}, two: {{run: 'true'}}, three: {{run: 'true'}}}}
"""
WAITING = "waiting for another process"


@pytest.fixture
def project(project):
    project.commit({"paceline.yaml": CONFIG})
    return project


def start_writers(project, **options):
    return [project.start("run", "--machine", f"w{i}", **options) for i in range(WRITERS)]


def finish(process, text=None):
    output, errors = process.communicate(text)
    assert process.returncode == 0 and "locked" not in errors, errors
    return output


def assert_every_sample_is_there(db):
    samples = Counter()
    for measurements in stored_runs(db).values():
        for _, machine, benchmark, _, metric, _, count, _ in measurements:
            if machine.startswith("w"):
                samples[machine, benchmark, metric] += count
    assert Counter(samples.values()) == {REPETITIONS: WRITERS * 3 * 5}


def read_until(process, words):
    assert any(words in line for line in process.stderr)


def test_writers_pass_a_reader_that_has_stalled(project):
    fill(project, [run(f"c{i}", measurement([i] * 1000)) for i in range(5)])
    before = project.paceline("export").stdout
    reader = project.start("export")
    # It is now in the middle of its query, and stays there once the pipe is full.
    heading = reader.stdout.readline()
    for writer in start_writers(project):
        finish(writer)
    assert reader.poll() is None
    assert heading + reader.stdout.read() == before
    finish(reader)
    assert_every_sample_is_there(project.db)


# ramfs is not known to be local, and so gets the journal that NFS gets.
@pytest.mark.parametrize("kind", ["tmpfs", "ramfs"])
def test_writers_and_a_reader_race_for_a_new_store(project, tmp_path, kind):
    with private_disk(tmp_path / "disk", kind) as disk:
        project.env["PACELINE_DB"] = str(disk.path / "new" / "results.db")
        writers = start_writers(project, under=disk.under(project))
        while any(writer.poll() is None for writer in writers):
            rows = project.paceline("export", under=disk.under(project)).stdout.count("\n") - 1
            assert rows % (REPETITIONS * 5) == 0
        for writer in writers:
            finish(writer)
        assert_every_sample_is_there(disk.from_outside / "new" / "results.db")


def test_writers_wait_for_a_long_import_and_say_so(project):
    fill(project, [run("earlier", 1)])
    importer = project.start("import", "-", stdin=subprocess.PIPE)
    # More than a pipe holds, so it has begun its transaction by the time this returns.
    importer.stdin.write(fleet_text(3, 1) + "\n" * (1 << 20))
    importer.stdin.flush()
    writers = start_writers(project)
    bounded = project.start("accept", "HEAD", "--reason", "late", "--max-time", "1s")
    interrupted = project.start("run")
    for writer in [*writers, interrupted]:
        read_until(writer, WAITING)
    interrupted.send_signal(signal.SIGINT)
    assert "interrupted" in interrupted.communicate()[1]
    assert "--max-time ran out" in bounded.communicate()[1] and bounded.returncode == 3
    assert project.paceline("export").stdout.count("\n") == 2
    finish(importer, "")
    for writer in writers:
        finish(writer)
    assert_every_sample_is_there(project.db)
    assert len(stored_runs(project.db)) == 1 + 3 + WRITERS * 3
