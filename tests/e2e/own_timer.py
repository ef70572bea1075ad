"""A benchmark whose verdicts are exact."""

# Its own timer says what a file says. Elapsed time is not judged.
TIMER = """
    threshold: off
    benchmarks:
      b: {run: ./p, metrics: {t: {pattern: 't=(\\S+)', threshold: 5%}}}
"""


def printer(value):
    return {"p": f"#!/bin/sh\necho t={value}"}


# The same for a config with one program, to follow its `build` and `run`.
READ_T = "metrics: {t: {pattern: 't=(\\S+)'}, elapsed: {threshold: off}}\n"
# Enough for such verdicts.
BRIEF = ("--budget", "0.2s")


def c_printer(expression):
    """A C program that prints the value of an integer expression as its time."""
    return f'#include <stdio.h>\nint main(void) {{ printf("t=%d\\n", {expression}); }}\n'


def row_of_t(report):
    (row,) = [row for row in report["verdicts"] if row["metric"] == "t"]
    return row
