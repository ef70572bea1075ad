"""How often `paceline compare` is right, beside hyperfine given the same programs and time.

Each program's work is proportional to its argument, so the true change is known. A trial with a
slowdown is followed by hyperfine for as long as the trial measured, and by two trials of
identical work. With the default 20 trials it takes about half an hour.
"""

import argparse
import math
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist, fmean, median

from scratch import ROOT, Scratch, report

RUN_S = 0.1
LARGE_SLOWDOWN = 0.3


@dataclass(frozen=True)
class Program:
    source: str
    threads: int
    slowdown: float
    threshold: float
    share_to_catch: float


PROGRAMS = {
    "stencil": Program("stencil.c", 1, 0.02, 0.01, 0.9),
    "sort": Program("sort.c", 1, 0.02, 0.01, 0.9),
    "openmp": Program("stencil.c", 2, 0.05, 0.02, 0.8),
}


@dataclass(frozen=True)
class Trial:
    flagged: bool
    change: float
    seconds: float
    method: str
    notes: str = ""


class Race:
    """One program, with a commit for each amount of work."""

    def __init__(self, folder: Path, program: Program) -> None:
        self.program = program
        self.scratch = Scratch(folder)
        self.scratch.env["OMP_NUM_THREADS"] = str(program.threads)
        self.build = f"cc -O2 {'-fopenmp' * (program.threads > 1)} program.c -o"
        source = (ROOT / "tests" / "bench" / "programs" / program.source).read_text()
        self.scratch.commit({"program.c": source})
        self.binary = folder / "program"
        self.scratch.output(*self.build.split(), self.binary)
        probe_s = self.scratch.hyperfine("--runs", 9, f"{self.binary} 1000")[0]["median"]
        # A multiple of 100 keeps each slowdown a whole amount of work.
        self.work: int = 100 * max(1, round(10 * RUN_S / probe_s))
        self.run_s = probe_s * self.work / 1000
        self.base = self.commit(0, "base")
        self.same = self.commit(0, "same")
        self.slower = self.commit(program.slowdown, "slower")
        self.much_slower = self.commit(LARGE_SLOWDOWN, "much slower")

    def work_for(self, slowdown: float) -> int:
        return round(self.work * (1 + slowdown))

    def commit(self, slowdown: float, label: str) -> str:
        config = f"# {label}\nbuild: {self.build} program\nrun: ./program $WORK\n"
        config += f"env: {{WORK: {self.work_for(slowdown)}}}\n"
        config += f"threads: {self.program.threads}\n" * (self.program.threads > 1)
        return self.scratch.commit({"paceline.yaml": config})

    def compare(self, head: str, *options: str) -> Trial:
        summary = self.scratch.paceline("compare", self.base, head, *options)
        row = summary["verdicts"][0]
        flagged = row["verdict"] == "regressed"
        return Trial(flagged, row["change"], summary["measured_seconds"], row["method"],
                     " ".join(row["notes"]))

    def hyperfine(self, seconds: float) -> Trial:
        """Its means, flagged by a one-sided Welch test at 1% and the same threshold."""
        runs = max(3, round(seconds / self.run_s / 2) - 1)
        commands = [f"{self.binary} {self.work_for(s)}" for s in (0, self.program.slowdown)]
        base, head = self.scratch.hyperfine("--warmup", 1, "--runs", runs, *commands)
        error = math.hypot(base["stddev"], head["stddev"]) / math.sqrt(runs)
        certain = head["mean"] - base["mean"] > NormalDist().inv_cdf(0.99) * error
        change = head["mean"] / base["mean"] - 1
        return Trial(certain and change > self.program.threshold, change, seconds, "blocks")


def rms_error(trials: list[Trial], truth: float) -> float:
    return math.sqrt(fmean((trial.change - truth) ** 2 for trial in trials))


def count_flagged(trials: list[Trial]) -> int:
    return sum(trial.flagged for trial in trials)


def measure(name: str, race: Race, count: int) -> bool:
    program = race.program
    options = ("--threshold", f"{program.threshold:.0%}", "--budget", "10s")
    slower, peer, same, large = [], [], [], []
    for _ in range(count):
        slower.append(race.compare(race.slower, *options))
        peer.append(race.hyperfine(slower[-1].seconds))
        same += [race.compare(race.same, "--force", *options) for _ in range(2)]
        large.append(race.compare(race.much_slower))
        print(*(f"{t.change:+.2%} {t.method} {t.seconds:.1f} s {t.notes};"
                for t in (slower[-1], peer[-1], *same[-2:], large[-1])), file=sys.stderr)
    ours, theirs = rms_error(slower, program.slowdown), rms_error(peer, program.slowdown)
    methods = dict(Counter(trial.method for trial in slower + same))
    print(f"{name}: runs of {1000 * race.run_s:.0f} ms; verdicts by {methods}; median trial "
          f"{median(t.seconds for t in slower):.1f} s slower, "
          f"{median(t.seconds for t in same):.1f} s identical")
    print(f"{program.slowdown:.0%} read as {fmean(t.change for t in slower):.2%} on average")
    caught, alarms = count_flagged(slower), count_flagged(same)
    quick = sum(trial.flagged and trial.seconds <= 2 for trial in large)
    large_s = median(trial.seconds for trial in large)
    return all([
        report(f"{program.slowdown:.0%} caught in {caught} of {count}; "
               f"hyperfine {count_flagged(peer)}", caught >= program.share_to_catch * count),
        report(f"identical work flagged in {alarms} of {2 * count}", alarms <= count / 20),
        report(f"RMS error {ours:.2%} against hyperfine's {theirs:.2%}, ratio {ours / theirs:.2f}",
               ours <= theirs / (5 if program.threads == 1 else 1)),
        report(f"{LARGE_SLOWDOWN:.0%} caught in {count_flagged(large)} of {count}, {quick} within "
               f"2 s; median {large_s:.2f} s, longest {max(t.seconds for t in large):.2f} s",
               large_s <= 2),
    ])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--program", choices=PROGRAMS, action="append")
    arguments = parser.parse_args()
    met = True
    for name in arguments.program or PROGRAMS:
        with tempfile.TemporaryDirectory() as folder:
            met &= measure(name, Race(Path(folder), PROGRAMS[name]), arguments.trials)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
