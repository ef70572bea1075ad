"""`rank`, on programs that print their own times and on stores with exact numbers."""

import csv
import io
import json
import random

import pytest

from own_timer import READ_T, c_printer, printer
from project import by_name, needs, shifted_clock
from records import fill, measurement, run

# The two fastest differ by less than their noise, which comes from a counter.
PROGRAM = """
    #!/bin/sh
    echo $PACELINE_VARIANT >> "$LOG"
    test "$T" != crash || exit 9
    runs=$(grep -c "^$PACELINE_VARIANT$" "$LOG")
    echo "t=$((T + runs * STEP % 7)) answer=${ANSWER:-42}"
"""
CONFIG = """
    run: ./p
    warmup: 0
    env: {LOG: %s, STEP: 0}
    check: {contains: answer=42}
    metrics: {t: {pattern: 't=(\\S+)'}, elapsed: {threshold: off}}
    variants:
      plain: {env: {T: 800}}
      slow: {env: {T: 1600}}
      fast: {env: {T: 200, STEP: 3}}
      twin: {env: {T: 200, STEP: 5}}
      cheat: {env: {T: 1, ANSWER: 41}}
      broken: {env: {T: crash}}
"""


def test_the_budget_goes_to_the_contenders_and_the_store_is_read(project, tmp_path):
    log = tmp_path / "log"
    project.commit({"p": PROGRAM, "paceline.yaml": CONFIG % log})
    report = project.json("rank", code=4)
    rows = by_name(report["ranking"])
    assert {row["variant"]: (row["rank"], row["tied"]) for row in rows.values()} == {
        "fast": (1, True), "twin": (1, True), "plain": (3, False), "slow": (4, False),
        "cheat": (None, False), "broken": (None, False)}
    assert {row["variant"]: row["status"] for row in report["overall"] if row["rank"] is None} == {
        "cheat": "wrong", "broken": "failed"}
    (fast,) = [row for row in rows.values() if row["variant"] == "fast"]
    low, high = fast["interval"]
    assert 3 < low < 800 / 203 < high < 5 and fast["reference"] == "plain"
    runs = log.read_text().split()
    assert runs.count("slow") == 4 and runs.count("cheat") == 1
    assert runs.count("fast") == runs.count("twin") == fast["n"] >= 8

    for again in [(), ("--stored",), ("HEAD",)]:
        assert project.json("rank", *again, code=4) == report
    shown = project.paceline("rank", "-o", tmp_path / "r.json", code=4)
    assert json.loads((tmp_path / "r.json").read_text()) == report
    assert "tie for best" in shown.stdout and "all from the store" in shown.stderr
    assert "--retry-failed" in shown.stderr
    assert "broken: " in shown.stdout and log.read_text().split() == runs

    # Only what is new is timed, beside the contenders.
    project.write({"../more.yaml": (CONFIG % log) + "      new: {env: {T: 50}}\n"})
    more = project.json("rank", "HEAD", "--config", "../more.yaml", code=4)
    assert [row["variant"] for row in more["overall"] if row["rank"] == 1] == ["new"]
    assert {"new", "fast", "twin"} <= set(log.read_text().split()[len(runs):]) <= {
        "new", "fast", "twin", "plain"}
    anew = project.json("rank", "--force", "--variant", "[ps]l*")
    assert [(row["variant"], row["n"], row["speedup"]) for row in anew["ranking"]] == [
        ("plain", 4, 1), ("slow", 4, pytest.approx(0.5))]
    short = ["rank", "--variant", "fast", "--variant", "twin", "--budget", "1ms"]
    assert [row["n"] for row in project.json(*short, "--force")["ranking"]] == [4, 4]
    said = project.paceline(*short).stderr
    assert "all from the store" in said and "a larger --budget" in said
    assert "no variant has the metric 'tt'; there are" in project.paceline(
        "rank", "--stored", "--metric", "tt", code=2).stderr
    assert "nothing to rank" in project.paceline("rank", "--variant", "fast", code=2).stderr


def test_an_edit_is_timed_again(project):
    config = "run: cat $PACELINE_VARIANT\nwarmup: 0\nvariants: {a: {}, b: {}}\n" \
             "metrics: {t: {pattern: '(.+)'}, elapsed: {threshold: off}}"
    project.commit({"paceline.yaml": config, "a": "1", "b": "2"})
    for time_of_a, best in [("1", "a"), ("3", "b"), ("0.5", "a")]:
        project.write({"a": time_of_a})
        assert project.json("rank")["overall"][0]["variant"] == best
    assert "all from the store" in project.paceline("rank").stderr


def test_a_variant_whose_branch_has_moved_is_timed_again(project):
    config = "run: ./p\nvariants: {here: {}, there: {rev: side}}\n" + READ_T
    project.commit({"paceline.yaml": config} | printer(2))
    for time, best in [(1, "there"), (4, "here")]:
        project.git("checkout", "-B", "side")
        project.commit(printer(time))
        project.git("checkout", "main")
        for _ in range(2):
            rows = project.json("rank")["ranking"]
            assert (rows[0]["variant"], {row["value"] for row in rows}) == (best, {2, time})


def test_a_run_from_before_the_systems_libraries_changed_is_timed_again(project):
    project.commit({"paceline.yaml": "run: ./p\nvariants: {a: {}, b: {}}\n" + READ_T} | printer(2))
    project.paceline("rank", env=shifted_clock("-20y"))
    assert "from the store" not in project.paceline("rank").stderr
    assert "all from the store" in project.paceline("rank").stderr


@needs("cc")
def test_what_changed_outside_is_timed_again(project):
    outside = project.path.parent
    project.write({"../c.h": "#define C 1\n", "../extra": "\n"})
    project.commit({"p.c": c_printer("A * B * C"), "paceline.yaml": READ_T + f"""\
build: cc -DA=$A $CFLAGS -include {outside}/$H p.c -o p
run: cat {outside}/extra > /dev/null && ./p
layouts: off
variants: {{one: {{env: {{A: 1, H: c.h}}}}, two: {{env: {{A: 2, H: late.h}}}}}}
"""})

    def values(factor, code=0):
        rows = project.json("rank", env={"CFLAGS": f"-DB={factor}"}, code=code)["ranking"]
        return [row["value"] and round(row["value"]) for row in rows]

    def is_from_the_store():
        return "all from the store" in project.paceline("rank", env={"CFLAGS": "-DB=5"}).stderr
    assert values(3, code=3) == [3, None]
    project.write({"../late.h": "#define C 1\n"})
    assert values(3) == [3, 6]
    assert values(5) == [5, 10]
    project.write({"../c.h": "#define C 4\n"})
    assert values(5) == [10, 20] and is_from_the_store()
    project.write({"../extra": "other data\n"})
    assert not is_from_the_store()


def timed(variant, benchmark, params=(), batch="one", **metrics):
    """Metrics whose names start with `r` are rates."""
    return run("c", *(measurement(samples, f"{benchmark}/{metric}", variant=variant,
                                  params=list(params), unit="ops/s" if metric[0] == "r" else "s",
                                  better="higher" if metric[0] == "r" else "lower")
                      for metric, samples in metrics.items()), batch=batch + benchmark)


def test_overall_weighs_benchmarks_alike_in_every_format(project):
    def same(value):
        return [value] * 4
    fill(project, [
        timed("base", "one", t=same(8)), timed("base", "two", t=same(8), rate=same(1)),
        timed("=a|b", "one", t=same(2)), timed("=a|b", "two", t=same(8), rate=same(1)),
        timed("omp", "one", t=same(8)),
        timed("omp", "two", ["threads=1"], t=same(8), rate=same(1)),
        timed("omp", "two", ["threads=2"], t=same(4), rate=same(2)),
        timed("part", "one", t=same(1))])
    report = project.json("rank")
    assert [(row["name"], row["rank"], row["speedup"]) for row in report["overall"]] == [
        ("=a|b", 1, pytest.approx(2)), ("omp threads=2", 2, pytest.approx(2 ** 0.5)),
        ("base", 3, 1), ("omp threads=1", 3, 1), ("part", None, None)]
    assert {(row["benchmark"], row["metric"], row["variant"], row["threads"])
            for row in report["ranking"] if row["rank"] == 1} == {
        ("one", "t", "part", None), ("two", "t", "omp", 2), ("two", "rate", "omp", 2)}

    shown = project.paceline("rank").stdout
    assert "=a|b is best, at 2.00× the speed of base" in shown
    assert "part has no overall rank" in shown
    table = [line for line in project.paceline("rank", "--format", "markdown").stdout.splitlines()
             if line.startswith("|")]
    assert len(table) == 7 and len({line.replace("\\|", "").count("|") for line in table}) == 1
    assert "**2.00×** best" in table[2]
    rows = list(csv.DictReader(io.StringIO(project.paceline("rank", "--format", "csv").stdout)))
    assert len(rows) == len(report["ranking"]) + len(report["overall"])
    (best,) = [row for row in rows if row["metric"] == "overall" and row["rank"] == "1"]
    assert best["variant"] == "'=a|b" and float(best["interval_low"]) == pytest.approx(2)


def test_a_crash_costs_its_own_benchmark_and_a_wrong_answer_all(project):
    def broken(variant, status):
        return run("c", measurement([], "two/t", variant=variant, status=status), failure=status)
    fill(project, [timed("crash", "one", t=[2] * 4), broken("crash", "crashed"),
                   timed("cheat", "one", t=[1] * 4), broken("cheat", "wrong"),
                   timed("sound", "one", t=[4] * 4), timed("sound", "two", t=[4] * 4)])
    report = project.json("rank", code=4)
    assert {row["variant"]: (row["rank"], row["status"], row["reference"])
            for row in report["ranking"] if row["benchmark"] == "one"} == {
        "crash": (1, "ok", "sound"), "sound": (2, "ok", "sound"), "cheat": (None, "wrong", "sound")}
    assert [row["variant"] for row in report["overall"] if row["rank"]] == ["sound"]


def test_only_common_rounds_cancel_the_machine(project):
    noise = random.Random(2)
    machine = [noise.uniform(1, 2) for _ in range(12)] + [0.5] * 30

    def samples(cost, rounds):
        return [cost * speed * noise.lognormvariate(0, 0.002) for speed in machine[:rounds]]
    fill(project, [
        timed("early", "b", t=samples(1.05, 12)), timed("late", "b", t=samples(1, 42)),
        timed("apart", "b", batch="other", t=[0.54, 0.55, 0.56]),
        timed("stalled", "b", t=[*samples(3, 3), 30]),
        timed("early", "errors", t=[0, 0, 0]), timed("late", "errors", t=[3, 3, 3])])
    rows = by_name(project.json("rank")["ranking"])
    assert rows["b/late/t"]["speedup"] == pytest.approx(1.05, abs=0.005)
    assert {name: row["rank"] for name, row in rows.items()} == {
        "b/late/t": 1, "b/apart/t": 1, "b/early/t": 3, "b/stalled/t": 4,
        "errors/early/t": 1, "errors/late/t": 2}
    assert rows["errors/late/t"]["speedup"] is None


def test_run_prints_variants_by_metrics(project):
    names = [f"kernel_number_{number}" for number in range(12)]
    lines = "".join(f"echo {name} $((T * {number + 1}))\n" for number, name in enumerate(names))
    project.commit({"p": "#!/bin/sh\n" + lines, "paceline.yaml": """
        run: ./p
        warmup: 0
        metrics: {k: {pattern: '^(?P<name>\\w+) (?P<value>\\d+)'}}
        variants: {a: {env: {T: 4}}, b: {env: {T: 2}}, c: {env: {T: 1}}, d: {env: {T: 1}}}
    """})
    shown = project.paceline("run", "-n", 3).stdout.splitlines()
    (row,) = [line.split() for line in shown if "kernel_number_11" in line]
    assert row[1:] == "48.0 1.00× 24.0 2.00× 12.0 4.00× * 12.0 4.00× =".split()
    assert len(shown) < 24 and max(map(len, shown)) <= 100


def test_one_or_two_runs_name_no_best(project):
    project.commit({"paceline.yaml": READ_T + """\
run: echo >> ../$T; echo t=$((T + $(wc -l < ../$T)))
warmup: 0
variants: {a: {env: {T: 9000}}, b: {env: {T: 3000}}}
"""})
    for count, is_known in [(1, False), (2, False), (3, True)]:
        table = project.paceline("run", "-n", count).stdout
        (last,) = [line for line in table.splitlines() if line.startswith("  b ")]
        assert ("*" in last, "~3.00×" in last) == (is_known, not is_known), table
        assert is_known or "* best" not in table
