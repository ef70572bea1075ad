"""What paceline's builds cost, beside `git checkout` and `make`. It takes about three minutes."""

import shutil
import sys
import tempfile
from pathlib import Path

from scratch import PACELINE, Scratch, report

FILES = 60
COMMITS = 20
MANY_FILES = 50000
MAKEFILE = """program: $(patsubst %.c,%.o,$(wildcard *.c))
\t$(CC) $^ -o $@
%.o: %.c
\t$(CC) -O2 -c $< -o $@
"""
ONCE = ("--repetitions", 1)


def source(number: int, version: int) -> str:
    """A file that takes about as long to compile as a few hundred lines of ordinary C."""
    text = "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n"
    for part in range(12):
        text += f"""double f{number}_{part}(double *a, int n) {{
            double sum = {version};
            for (int i = 1; i < n; i++)
                for (int j = 0; j < i; j++) sum += a[i] > a[j] ? a[i] * {part} : a[j - 1] / i;
            return printf("%f", sum);
        }}\n"""
    return text


def fresh(scratch: Scratch) -> None:
    shutil.rmtree(scratch.env["PACELINE_CACHE"], ignore_errors=True)
    scratch.output("git", "clean", "-qfdx")


def measure_range(folder: Path) -> bool:
    scratch = Scratch(folder)
    files = {f"f{number}.c": source(number, 0) for number in range(FILES)}
    files |= {"main.c": "int main(void) { return 0; }\n", "Makefile": MAKEFILE}
    first = scratch.commit(files | {"paceline.yaml": "build: make\nrun: ./program\n"})
    commits = [scratch.commit({f"f{n}.c": source(n, 1)}) for n in range(COMMITS)]
    times: dict[str, list[float]] = {"make": [], "off": [], "auto": []}
    for _ in range(3):
        fresh(scratch)
        times["make"].append(scratch.seconds("make"))
        for mode in ("off", "auto"):
            fresh(scratch)
            times[mode].append(scratch.seconds(PACELINE, "run", "HEAD", *ONCE, "--layouts", mode))
    plain, watched, with_layouts = (min(times[key]) for key in ("make", "off", "auto"))
    fresh(scratch)
    ours = scratch.seconds(PACELINE, "run", f"{first}..HEAD")
    fresh(scratch)
    theirs = sum(scratch.seconds("sh", "-c", f"git checkout -q {commit}; make")
                 for commit in commits)
    return all([
        report(f"a watched build with its checkout and a run: {watched:.1f} s against make's "
               f"{plain:.1f} s, {watched / plain - 1:+.0%}", watched <= 1.15 * plain),
        report(f"layouts add {with_layouts / watched - 1:.0%}", with_layouts <= 1.5 * watched),
        report(f"{COMMITS} commits: {ours:.1f} s against {theirs:.1f} s for git checkout and make, "
               f"ratio {ours / theirs:.1f}", ours <= 3 * theirs),
    ])


def measure_many_files(folder: Path) -> bool:
    scratch = Scratch(folder)
    files = {f"data/{n // 500}/{n}.txt": f"{n}\n" * 500 for n in range(MANY_FILES)}
    config = "build: cc $FLAGS main.c -o program\nrun: ./program\n"
    config += "variants: {plain: {env: {FLAGS: -O1}}, other: {env: {FLAGS: -O2}}}\n"
    first = scratch.commit(files | {"main.c": "int main(void) { return 0; }\n",
                                    "paceline.yaml": config})
    second = scratch.commit({"main.c": "int main(int argc) { return argc - 1; }\n"})
    costs, used = [], 0
    for commit, variant in ((first, "plain"), (second, "plain"), (second, "other")):
        seconds = scratch.seconds(PACELINE, "run", commit, "--variant", variant, *ONCE)
        before = used
        used = int(scratch.output("du", "-sm", scratch.env["PACELINE_CACHE"]).split()[0])
        costs.append((seconds, used - before))
    (first_s, first_mb), *further = costs
    return all([
        report(f"a further {what} of {MANY_FILES} files: {seconds:.2f} s and {megabytes} MB "
               f"against {first_s:.2f} s and {first_mb} MB",
               seconds <= first_s / 10 and megabytes <= first_mb / 10)
        for what, (seconds, megabytes) in zip(("commit", "variant"), further, strict=True)
    ])


def main() -> int:
    met = True
    for measure in (measure_range, measure_many_files):
        with tempfile.TemporaryDirectory() as folder:
            met &= measure(Path(folder))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
