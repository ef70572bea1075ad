"""Every command reads the same history, split by workload, with one value for a point."""

import shutil
import subprocess

import pytest

from own_timer import READ_T, printer, row_of_t
from project import PACELINE, shifted_clock

CONFIG = "run: ./p\nrepetitions: 2\n" + READ_T


def latest(project, name="default/t"):
    (line,) = [line for line in project.paceline("history").stdout.splitlines() if name in line]
    return line


def test_a_clean_run_is_later_than_the_experiment_before_it(project):
    project.commit({"paceline.yaml": CONFIG} | printer(111))
    project.write(printer(999))
    project.paceline("run")
    project.git("checkout", "p")
    project.paceline("run")
    assert "111" in latest(project) and "+800" not in latest(project)


def test_a_run_from_a_clock_that_was_ahead_hides_no_later_one(project, tmp_path):
    project.commit({"paceline.yaml": CONFIG} | printer(f"1; test ! -e {tmp_path}/broken"))
    project.paceline("run", env=shifted_clock("+1d"))
    (tmp_path / "broken").touch()
    project.paceline("run", code=3)
    project.paceline("check", code=3)


def test_a_step_of_a_nightly_workload_is_found_between_the_daily_runs(project):
    config = CONFIG.replace("./p", "cat daily") + "profiles: {nightly: {run: cat nightly}}"
    project.write({"paceline.yaml": config, "daily": "t=10", "nightly": "t=100"})
    commits = []
    for number in range(20):
        commits.append(project.commit({"nightly": "t=200"} if number == 11 else {}))
        project.paceline("run")
        if number % 2:
            project.paceline("run", "--profile", "nightly")
    (found,) = project.json("changes", "--series", "/t$")["changes"]
    assert (found["commit"], found["change"]) == (commits[11], pytest.approx(1))


def test_a_title_that_a_log_repeats_has_one_value(project):
    project.commit()
    entries = [("solver", 1600000000, 50), ("other", 1600100000, 40), ("solver", 1600400000, 70)]
    project.write({"../log": "".join(
        f"TITLE: {title}\nSTAMP: {stamp}\nThe programe elapsed {seconds} s\n"
        for title, stamp, seconds in entries)})
    project.paceline("import", "../log")
    (row,) = [row for row in project.json("check")["verdicts"] if "solver" in row["name"]]
    assert f"{row['head']:.1f} s" in latest(project, "solver/elapsed")


def test_a_stored_rate_follows_the_direction_of_the_config(project):
    config = "run: ./p\nmetrics: {t: {pattern: 't=(\\S+)', unit: GB/s, better: lower}, "
    project.write({"paceline.yaml": config + "elapsed: {threshold: off}}"})
    for value in (200, 200, 200, 100):
        project.commit(printer(value))
        project.paceline("run", "-n", "2")
    assert row_of_t(project.json("check"))["verdict"] == "improved"
    project.write({"../today.yaml": (project.path / "paceline.yaml").read_text()
                   .replace(", better: lower", "")})
    report = project.json("check", "HEAD", "--config", "../today.yaml", code=1)
    assert row_of_t(report)["better"] == "higher"


def test_commands_that_only_read_start_no_launcher(project, tmp_path):
    project.commit({"paceline.yaml": CONFIG + "profiles: {nightly: {run: ./p large}}"} | printer(1))
    for profile in ([], ["--profile", "nightly"]):
        project.paceline("run", *profile)
    alone = shutil.copy(PACELINE, tmp_path)
    for command in ("check", "history", "changes", "export", "report"):
        subprocess.run([alone, command], cwd=project.path, env=project.env, check=True)
    assert subprocess.run([alone, "run"], cwd=project.path, env=project.env).returncode == 3
