"""A flipped bit in a store or a record file is named, left out, and healed."""

import sqlite3
import struct
from contextlib import closing

from records import exported, fill, measurement, run, values
from stores import row_checksum

SAMPLE = 10_000_019.0


def flip(path, sample=SAMPLE):
    data = bytearray(path.read_bytes())
    data[data.rindex(struct.pack("<d", sample)) + 6] ^= 0x80
    path.write_bytes(data)


def test_a_damaged_run_is_named_left_out_and_healed_in_a_large_store(project):
    bad = run("c2", measurement([77_777], "sound/elapsed"), measurement([SAMPLE] * 3))
    ballast = run("c0", measurement([1] * 300_000, "other/elapsed"))
    fill(project, [ballast, run("c1", measurement([1e7] * 3)), bad, run("c3", 1e7)])
    project.paceline("sync", "../peer")
    sound = project.json("history")
    flip(project.db)
    for command in (["check", "c3"], ["history"], ["history", "--series", "sound"],
                    ["export", "--benchmark", "kernel"]):
        done = project.paceline(*command, "--json")
        assert done.stderr.count(f"run {bad['id']} at c2 is damaged") == 1
        assert not any(text in done.stdout for text in ("10000019", "e+09", "77777"))
    assert bad["id"] in project.paceline("doctor", "--budget", "0.01s", code=2).stderr

    done = project.paceline("sync", "--strict", "../second", code=2)
    assert bad["id"] in done.stderr and "sent 3 runs" in done.stdout
    assert project.json("sync", "--strict", "../peer")["healed"] == 1
    assert project.json("history") == sound
    assert project.json("sync", "--strict", "../second")["sent"]["runs"] == 1
    assert [path.name for path in project.db.parent.glob("results*")] == ["results.db"]


def test_no_verdict_is_given_without_a_damaged_run_of_the_head(project):
    steady = [run(commit, measurement([1], "other/elapsed")) for commit in ("c1", "c2", "c3")]
    fill(project, [run("c1", 1), *steady[:2], run("c2", SAMPLE), steady[2]])
    flip(project.db)
    for arguments in (["c2"], ["c3", "--against", "c2"]):
        assert "no verdict" in project.paceline("check", *arguments, code=2).stderr


def test_a_run_that_no_peer_has_can_be_given_up(project):
    bad = run("c1", SAMPLE)
    fill(project, [bad, run("c2", 2)])
    flip(project.db)
    project.paceline("sync", "--strict", "../peer", code=2)
    assert "damaged record" in project.paceline("retract", bad["id"][:8]).stdout
    assert project.paceline("sync", "--strict", "../peer").stderr == ""
    assert values(project) == [2]


def test_a_damaged_file_gives_its_sound_records_and_is_mended(project, tmp_path):
    bad = run("c2", 2, host="node7")
    fill(project, [run("c1", 1), bad, run("c3", 3)])
    project.paceline("sync", "../peer")
    (file,) = (tmp_path / "peer").iterdir()
    file.write_text(file.read_text().replace("node7", "node5"))
    other = ["--db", "../other.db"]
    # This store never had the file, so it must leave it alone.
    for options in ([], ["--full"]):
        said = project.paceline("sync", "../peer", *other, *options).stderr
        assert f"{file.name}:3: damaged: record {bad['id']}" in said
    assert values(project, *other) == [1, 3]
    assert project.json("sync", "--full", "--strict", "../peer")["rewritten_files"] == 1
    project.paceline("sync", "--strict", "../peer", *other)
    assert sorted(exported(project, *other), key=str) == sorted(exported(project), key=str)


def test_the_checksums_are_as_the_manual_defines_them(project):
    fill(project, [run("c1", measurement([-0.0, 2]), measurement([], "k/lost", status="crashed"))])
    with closing(sqlite3.connect(project.db)) as db:
        rows = db.execute("SELECT * FROM measurements").fetchall()
    assert len(rows) == 2 and all(row_checksum(*row[:-1]) == row[-1] for row in rows)
