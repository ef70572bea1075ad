"""`compare` on Google Benchmark, beside that library's own way of comparing.

That way is nine repetitions of each side and a U test on them. It gets as much time as paceline
took, through --benchmark_min_time. It needs libbenchmark and takes about six minutes.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import NormalDist, median

from scratch import Scratch, report

REPETITIONS = 9
# The library runs a case for about this many times its minimum, with the search for a count.
OVERRUN = 1.5
SUITE = """#include <benchmark/benchmark.h>
static void BM_chain(benchmark::State &state) {
    long turns = state.range(0) == 1 ? FIRST_TURNS : 2000;
    benchmark::DoNotOptimize(turns);
    unsigned long value = 1;
    for (auto _ : state) {
        for (long i = 0; i < turns; i++) value = value * value + state.range(0);
        benchmark::DoNotOptimize(value);
    }
}
BENCHMARK(BM_chain)->DenseRange(1, CASES);
BENCHMARK_MAIN();
"""
NEIGHBOUR = """import random, time
while True:
    until = time.monotonic() + random.expovariate(5)
    while time.monotonic() < until: pass
    time.sleep(random.expovariate(5))
"""


@contextmanager
def neighbours(count: int) -> Iterator[None]:
    started = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(count)]
    try:
        yield
    finally:
        for process in started:
            process.kill()
            process.wait()


class Suite:
    """A base, and a head whose first case is slower."""

    def __init__(self, folder: Path, cases: int, slowdown: float, threshold: float) -> None:
        self.scratch = Scratch(folder)
        self.cases, self.threshold = cases, threshold
        self.scratch.commit({"suite.cc": SUITE})
        self.commits = []
        for side, turns in enumerate((2000, round(2000 * (1 + slowdown)))):
            build = f"c++ -O2 -DCASES={cases} -DFIRST_TURNS={turns} suite.cc -lbenchmark -o"
            self.scratch.output(*build.split(), f"../side{side}")
            self.commits.append(self.scratch.commit({"paceline.yaml": (
                f"build: {build} suite\nformat: google-benchmark\nthreshold: {threshold:.1%}\n"
                "run: ./suite --benchmark_min_time=0.05 --benchmark_format=json\n")}))

    def compare(self, *options: str) -> tuple[dict[str, str], float]:
        summary = self.scratch.paceline("compare", *self.commits, *options)
        verdicts = {row["metric"].removesuffix("/real_time"): row["verdict"]
                    for row in summary["verdicts"]}
        return verdicts, summary["measured_seconds"]

    def repeat(self, side: int, min_time_s: float) -> dict[str, list[float]]:
        printed = self.scratch.output(
            f"../side{side}", "--benchmark_format=json", f"--benchmark_min_time={min_time_s:f}",
            f"--benchmark_repetitions={REPETITIONS}")
        times: dict[str, list[float]] = {}
        for row in json.loads(printed)["benchmarks"]:
            if row["run_type"] == "iteration":
                times.setdefault(row["name"], []).append(row["real_time"])
        return times

    def own_way(self, seconds: float) -> dict[str, str]:
        min_time_s = seconds / (2 * REPETITIONS * self.cases * OVERRUN)
        base, head = self.repeat(0, min_time_s), self.repeat(1, min_time_s)
        spread = REPETITIONS * math.sqrt((2 * REPETITIONS + 1) / 12)
        verdicts = {}
        for name in base:
            excess = sum(h > b for h in head[name] for b in base[name]) - REPETITIONS**2 / 2
            change = median(head[name]) / median(base[name]) - 1
            differs = abs(excess) > NormalDist().inv_cdf(0.975) * spread
            moved = "regressed" if change > 0 else "improved"
            verdicts[name] = moved if differs and abs(change) > self.threshold else "unchanged"
        return verdicts


def count_right(verdicts: dict[str, str]) -> int:
    return sum(verdict == ("regressed" if name == "BM_chain/1" else "unchanged")
               for name, verdict in verdicts.items())


def measure_thirty(folder: Path, trials: int) -> bool:
    suite = Suite(folder, 30, 0.03, 0.02)
    met = True
    with neighbours(2):
        for _ in range(trials):
            verdicts, seconds = suite.compare()
            whole_s = sum(suite.scratch.seconds(f"../side{side}", "--benchmark_min_time=0.05")
                          for side in (0, 1))
            # Solo pairs of the whole suite spend the default budget, which is thirty of them.
            met &= report(
                f"30 cases: {count_right(verdicts)} right in {seconds:.0f} s, the time of "
                f"{seconds / whole_s:.1f} solo pairs; its own way "
                f"{count_right(suite.own_way(seconds))}",
                count_right(verdicts) >= 29 and seconds <= 10 * whole_s)
    return met


def measure_one(folder: Path) -> bool:
    suite = Suite(folder, 1, 0.01, 0.005)
    ours = theirs = 0
    for _ in range(20):
        verdicts, seconds = suite.compare("--budget", "2s")
        ours += count_right(verdicts)
        theirs += count_right(suite.own_way(seconds))
    return report(f"one case 1% slower: caught {ours} times in 20 within 2 s; its own way {theirs}",
                  ours >= 18)


def measure_identical(folder: Path) -> bool:
    suite = Suite(folder, 30, 0.03, 0.02)
    suite.commits = [suite.commits[1], suite.scratch.commit({"README": "words\n"})]
    verdicts, seconds = suite.compare()
    runs = seconds / suite.scratch.seconds("../side1", "--benchmark_min_time=0.05")
    return report(f"a README-only commit: the time of {runs:.1f} runs",
                  round(runs) <= 3 and set(verdicts.values()) == {"unchanged"})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=3, help="of the thirty cases")
    trials = parser.parse_args().trials
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return 0 if all([measure_thirty(folder / "thirty", trials), measure_one(folder / "one"),
                         measure_identical(folder / "identical")]) else 1


if __name__ == "__main__":
    sys.exit(main())
