"""`import` of paceline's own CSV and JSON lines, and of tables that users make."""

import csv
import io
import json
import random
import statistics

import pytest

from project import by_name
from records import exported, fill, label, measurement, run, values

TEXTS = ["=1+1", "-O2", "@x", "\t=1", " a ", "'=1", "'plain", 'a,"b"\r\nc\n', "ü;=1\\", "#1"]


def load(project, text, *options, code=0):
    (project.path / "in.csv").write_bytes(text.encode())
    return project.paceline("import", "in.csv", *options, code=code)


def verdicts(project, *options, code=None):
    rows = project.json("check", *options, code=code)["verdicts"]
    return {row["benchmark"]: row["verdict"] for row in rows}


@pytest.fixture
def varied(project):
    """A store with every kind of record and of text."""
    head = project.commit()
    runs = [
        run(label(f"c{i}", subject=text, author=text, parents=["p", "q"], date_s=9 + i),
            measurement([0.1 + 0.2, -1e-300], benchmark=text, variant=text, index=text,
                        params=[f"k={text}", "threads=4"], unit="ms", better="higher"),
            measurement([], "other/elapsed", status="timed_out", gates=False),
            machine=text, flags=text, details={text: text}, dirty=i == 1, load=0.25)
        for i, text in enumerate(TEXTS)
    ]
    fill(project, [*runs, run(head, 1), run(head, measurement([2], unit="B"))])
    project.paceline("accept", head, "--series", "kernel", "--reason", '=larger, "grid"')
    return project


@pytest.mark.parametrize("name", ["all.csv", "all.jsonl"])
def test_a_round_trip_loses_nothing_and_adds_nothing_twice(varied, name):
    varied.paceline("export", "-o", name)
    before = exported(varied)
    assert before[0]["acceptances"][0]["reason"] == '=larger, "grid"'
    assert varied.json("import", name)["added_count"] == 0
    assert varied.json("import", name, "--db", "new.db")["added_count"] == len(TEXTS) + 2
    assert varied.json("import", name, "--db", "new.db")["added_count"] == 0
    assert exported(varied, "--db", "new.db") == before == exported(varied)


def test_a_part_of_a_run_or_an_edited_one_never_passes_for_the_run(project):
    fill(project, [run("c1", measurement([1.5]), measurement([2.5], "other/elapsed"))])
    for name in ("kernel", "other"):
        project.paceline("export", "--benchmark", name, "-o", f"{name}.csv")
        assert project.json("import", f"{name}.csv")["added_count"] == 0
        assert project.json("import", f"{name}.csv", "--db", "new.db")["added_count"] == 1
    assert values(project, "--db", "new.db") == [1.5, 2.5]
    load(project, project.paceline("export").stdout.replace(",2.5,", ",3.5,"))
    assert values(project) == [1.5, 1.5, 2.5, 3.5]


def test_an_export_that_was_sorted_in_a_spreadsheet_gives_the_same_runs(project):
    fill(project, [run("c1", measurement([1, 4])), run("c2", measurement([2, 3]))])
    header, *rows = csv.reader(io.StringIO(project.paceline("export").stdout))
    text = io.StringIO()
    csv.writer(text).writerows([header, *sorted(rows, key=lambda row: row[7])])
    load(project, text.getvalue(), "--db", "new.db")
    assert exported(project, "--db", "new.db") == exported(project)


def test_a_long_history_with_run_ids_is_stored_whole_and_once(project):
    """It is long enough for the second thread, and for the store's ids to be read ahead."""
    def rows(numbers, value=1):
        return "".join(f"c{i // 50},k{i % 50},{i:032x},{value + i}\n" for i in numbers)

    header = "commit,benchmark,run,value\n"
    load(project, header + rows(range(2900, 3000)))
    # The last row takes the id of a run that may still wait to be stored.
    load(project, header + rows(range(3000)) + f"other,k0,{2899:032x},0.5\n")
    stored = exported(project)
    assert sorted(row["value"] for row in stored) == [0.5, *range(1, 3001)]
    assert [row["value"] for row in stored if row["run"] == f"{2899:032x}"] == [2900]
    assert project.json("import", "in.csv")["added_count"] == 0

    load(project, header + rows(range(3000, 6000)) + "c0,k0,,oops\n", code=2)
    assert len(exported(project)) == 3001


def test_commits_are_gits_or_labels_in_the_order_of_the_file(project):
    tagged, head = project.commit(), project.commit()
    project.git("tag", "v1", tagged)
    names = ["zeta", "v1", "alpha", head[:8], head[:4], "zeta", ""]
    load(project, "commit,benchmark,value\n" + "".join(
        f"{name},k,{i}\n" for i, name in enumerate(names)))
    assert [row["commit"] for row in exported(project)] == [
        "zeta", "zeta", tagged, "alpha", head, head[:4], head]
    [series] = project.json("history")["series"]
    assert [point["commit"] for point in series["points"]] == [
        "zeta", "alpha", head[:4], tagged, head]


def test_named_runs_stay_apart_and_times_stay(project):
    text = "benchmark,value,run,time\nk,1,a,2024-03-01 10:00+01:00\nk,1,b,1709283600000\n"
    text += "k,1,c,01.03.2024 09:00\n"
    load(project, text)
    assert "imported before" in load(project, text).stdout
    rows = exported(project)
    assert len({row["run"] for row in rows}) == 3
    assert {row["time"] for row in rows} == {"2024-03-01T09:00:00Z"}


@pytest.mark.parametrize("text", [
    "\ufeffbenchmark,value,unit\r\nk,0.31,s\r\nk,1234.5,s",
    'Nightly, on "box\n\n Benchmark , VALUE , Unit ,\n,,,\nk, 0.31, s,\n# more\nk,"1,234.5",s,\n\n',
    "sep=;\nunit;value;benchmark\ns;0,31;k\ns;1.234,5;k\n",
    "benchmark\tvalue\tunit\nk\t0,31\ts\nbenchmark\tvalue\tunit\nk\t1 234,5\ts\n",
    "benchmark,value (ms)\nk,310\nk,1.2345e6\n",
    "benchmark,value\nk,310 ms\nk,1234.5s\n",
])
def test_files_as_people_save_them(project, text):
    load(project, text)
    assert [(row["name"], row["value"], row["unit"]) for row in exported(project)] == [
        ("k/value", 0.31, "s"), ("k/value", 1234.5, "s")]


@pytest.mark.parametrize("rows, expected", [
    ("benchmark;value\nk;1,234\n", [1.234]),
    ("benchmark;value\nk;1.234\nk;0,31\n", [0.31, 1234]),
    ("benchmark;value\nk;1,234\nk;0.31\n", [0.31, 1234]),
    ('benchmark,value\nk,"1,234"\nk,"0,31"\n', [0.31, 1.234]),
    ("benchmark,value\nk,1.234\n", [1.234]),
])
def test_the_file_settles_its_decimal_mark(project, rows, expected):
    load(project, rows)
    assert values(project) == expected


@pytest.mark.parametrize("text, message", [
    ('benchmark,value\nk,5\nk,"1,234"\n', ":3: '1,234' is ambiguous"),
    ("commit;benchmark;value\n1.2;k;1.234\n", ":2: '1.234' is ambiguous"),
    ("benchmark;value\nk;0,31\nk;1,234.5\n", ":3: '1,234.5' has a decimal point"),
    ("benchmark,value\nk,0,31\n", ":2: the row has 3 cells, but the header has 2"),
    ("benchmark,value,unit\nk,0,31\n", ":2: unit must be"),
    ("benchmark,value,unit\nk,1,s\nk,1.", ":3: the row has 2 cells, but the header has 3; check"),
    ('benchmark,value\nk,1\n"k,2\nk,3\n', ":3: a quote has no end"),
    ("benchmark,value\nk,12abc\n", ":2: '12abc' is not a number"),
    ("benchmark,value\nk,1e999\n", ":2: '1e999' is infinite"),
    ("benchmark,value\n,1\n", ":2: the row has no benchmark"),
    ("benchmark,value,time\nk,1,01/02/2024\n", ":2: time must be"),
    ("benchmark,value,better\nk,1,faster\n", ":2: better must be lower or higher"),
    ("benchmark,value,value\nk,1,2\n", ":1: there are two columns value"),
    ("benchmark,value,unit\nk,1,ms\nk,1,MB\n", ":3: k/value is in 'MB' here but in 's' on line 2"),
    ("benchmark,value\n", ":1: there are no results"),
    ("name,metric,value\nk,time,1\n", ":1: not of a known format"),
])
def test_what_is_ambiguous_or_damaged_is_refused(project, text, message):
    assert "in.csv" + message in load(project, text, code=2).stderr
    assert exported(project) == []


def test_rows_past_the_limits_are_refused(project):
    long = load(project, 'benchmark,value\n"' + ("x" * 1023 + "\n") * 17_000, code=2)
    assert "in.csv:2: the row is longer than the limit" in long.stderr
    wide = load(project, "benchmark,value\n" + "," * 70_000, code=2)
    assert "in.csv:2: the row has more cells than the limit" in wide.stderr


def test_missing_is_not_zero_and_a_column_left_out_is_named(project):
    done = load(project, "benchmark,value,unit,size\nk,,,1\nk,2,s,1\nk,N/A,s,1\n")
    assert values(project) == [2]
    assert "in.csv:2: a value of k/value is missing" in done.stderr and "'size'" in done.stderr


def test_units_are_matched_with_the_store(project):
    head = "commit,benchmark,value,unit\n"
    load(project, head + "a,time,990,ns\na,rate,2,GB/s\n")
    load(project, head + "b,time,1.1,µs\nb,rate,1500,MB/s\n")
    series = by_name(project.json("history")["series"])
    assert series["time/value"]["points"][1]["change"] == pytest.approx(1 / 9)
    assert [point["median"] for point in series["rate/value"]["points"]] == [2, 1.5]
    for options in ([], ["--dry-run"]):
        done = load(project, head + "c,rate,1,GB/s\nc,time,1,MiB\n", *options, code=2)
        assert "in.csv:3: time/value is in 'B' here but in 's' in the store" in done.stderr
    assert len(exported(project)) == 4


def test_a_falling_throughput_regresses_and_a_falling_latency_improves(project):
    generator = random.Random(8)
    rows = [
        dict(commit=f"c{i}", benchmark=name, unit=unit,
             value=(50 if i == 11 else 100) * generator.uniform(0.995, 1.005))
        for i in range(12) for name, unit in [("rate", "ops/s"), ("wait", "ms")] for _ in range(5)
    ]
    load(project, "".join(json.dumps(row) + "\n" for row in rows))
    assert verdicts(project, "c11", code=1) == {"rate": "regressed", "wait": "improved"}


def test_zeros_and_nan_have_verdicts(project):
    steps = {"flat": (0, 0), "up": (0, 5), "down": (5, 0), "broken": (5, "NaN")}
    load(project, "commit,benchmark,value\n" + "".join(
        f"c{i},{name},{step[i == 7]}\n" for i in range(8) for name, step in steps.items()))
    assert verdicts(project, "c7") == {
        "flat": "unchanged", "up": "regressed", "down": "improved", "broken": "failed"}
    for command in (["check", "c7"], ["history"], ["export"], ["import", "--dry-run", "in.csv"]):
        words = project.paceline(*command, code=None).stdout.lower().replace(",", " ").split()
        assert not {word.strip("+-%") for word in words} & {"nan", "inf", "infinity"}
        project.json(*command, code=None)


def test_the_stored_median_is_that_of_the_samples(project):
    generator = random.Random(9)
    samples = {f"k{n}": [generator.randint(0, n // 2) for _ in range(n)] for n in range(1, 62)}
    load(project, "benchmark,value\n" + "".join(
        f"{name},{value}\n" for name, numbers in samples.items() for value in numbers))
    assert {row["benchmark"]: row["points"][0]["median"]
            for row in project.json("history")["series"]} == {
        name: statistics.median(numbers) for name, numbers in samples.items()}


def test_an_export_that_was_cut_between_rows_gets_a_warning(project):
    fill(project, [run("c1", measurement([1, 2, 3])), run("c2", measurement([4, 5, 6]))])
    lines = project.paceline("export").stdout.splitlines(keepends=True)
    assert "only 2 of its 3 rows" in load(project, "".join(lines[:-1]), "--db", "../a.db").stderr
    filtered = [line for number, line in enumerate(lines) if number not in (3, 6)]
    assert "cut off" not in load(project, "".join(filtered), "--db", "../b.db").stderr


def test_a_row_too_far_from_its_run_is_refused(project):
    rows = [f"b,{number}{'x' * (1 << 20)},1\n" for number in range(70)]
    done = load(project, "".join(["benchmark,run,value\n", *rows, rows[0]]), code=2)
    assert "in.csv:72: this row is too far" in done.stderr and "sort the file" in done.stderr
