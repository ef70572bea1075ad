"""How often `compare` is right about commits that move code, beside `layouts: off`.

Six commits add 16, 32 or 48 bytes before three hot loops or inside their functions, and six more
also add 10% of work. One round takes about six minutes.
"""

import argparse
import math
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean
from typing import Any

from scratch import ROOT, Scratch, report

LOOPS = ("scale", "tally", "words")
MOVES = [(size, 0) for size in (16, 32, 48)] + [(0, size) for size in (16, 32, 48)]
ROUNDS = 30000
MORE_WORK = 0.1


def commit(scratch: Scratch, before: int, inside: int, work: float) -> str:
    config = f"build: cc -O2 -DBEFORE={before} -DINSIDE={inside} loops.c -o loops\n"
    config += f"env: {{ROUNDS: {round(ROUNDS * (1 + work))}}}\nbenchmarks:\n"
    config += "".join(f"  {name}: ./loops {name} $ROUNDS\n" for name in LOOPS)
    return scratch.commit({"paceline.yaml": config})


def rms_error(rows: list[Any]) -> float:
    return math.sqrt(fmean(row["change"] ** 2 for row in rows))


def count_verdicts(rows: list[Any]) -> Counter[str]:
    return Counter(row["verdict"] for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    rows: dict[tuple[str, float], list[Any]] = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Scratch(Path(folder))
        scratch.commit({"loops.c": (ROOT / "examples/placement/loops.c").read_text()})
        base = commit(scratch, 0, 0, 0)
        heads = [(commit(scratch, *move, work), work) for move in MOVES for work in (0, MORE_WORK)]
        for head, work in heads * rounds:
            for mode in ("auto", "off"):
                summary = scratch.paceline("compare", base, head, "--layouts", mode)
                rows.setdefault((mode, work), []).extend(summary["verdicts"])
    for (mode, work), found in rows.items():
        print(f"layouts {mode}, {work:.0%} more work: {dict(count_verdicts(found))}")
    moved, slower = count_verdicts(rows["auto", 0]), count_verdicts(rows["auto", MORE_WORK])
    total = moved.total()
    ours, as_built = rms_error(rows["auto", 0]), rms_error(rows["off", 0])
    wrong = moved["regressed"] + moved["improved"]
    return 0 if all([
        report(f"moved code regressed or improved in {wrong} of {total}", wrong <= total / 100),
        report(f"unchanged in {moved['unchanged']} of {total}", moved["unchanged"] >= 0.9 * total),
        report(f"RMS error {ours:.2%} against {as_built:.2%} as built",
               ours <= max(as_built / 10, 0.007)),
        report(f"{MORE_WORK:.0%} more work caught in {slower['regressed']} of {total}",
               slower["regressed"] >= 0.95 * total),
    ]) else 1


if __name__ == "__main__":
    sys.exit(main())
