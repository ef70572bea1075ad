"""What an acceptance lets through `compare`, and what it does not."""

import pytest

from own_timer import TIMER, printer

pytestmark = pytest.mark.usefixtures("brief")


def test_an_acceptance_follows_a_renamed_benchmark(project):
    project.commit({"paceline.yaml": TIMER} | printer(1))
    project.commit(printer(2), "Slower\n\nPaceline-Accept: ^b/ worth it")
    project.commit({"paceline.yaml": TIMER.replace("b: {", "c: {aliases: [b], ")})
    assert "worth it" in project.paceline("compare", "HEAD~2", "--budget", "1s").stdout


def test_edits_after_an_acceptance_are_judged_against_it(project):
    project.commit({"paceline.yaml": TIMER} | printer(1))
    project.commit(printer(2), "Slower\n\nPaceline-Accept: ^b/ worth it")
    project.write(printer(3))
    assert "+50.0% beyond the +100.0%" in project.paceline("compare", "HEAD~", code=1).stdout


def test_an_accepted_commit_that_cannot_run_keeps_its_excuse_and_says_so(project):
    project.commit({"paceline.yaml": TIMER} | printer(1))
    project.commit({"p": "#!/bin/sh\nexit 1"}, "Slower\n\nPaceline-Accept: ^b/ worth it")
    project.commit(printer(2))
    assert "could not be measured by itself" in project.paceline("compare", "HEAD~2").stdout
    project.paceline("compare", "HEAD~2", "--strict", code=3)


@pytest.mark.parametrize("later, code", [(2, 0), (10, 1)])
@pytest.mark.parametrize("into_target", [False, True])
def test_a_merge_does_not_hide_what_followed_an_acceptance(project, into_target, later, code):
    project.commit({"paceline.yaml": TIMER} | printer(1))
    project.git("branch", "target")
    project.git("checkout", "-qb", "topic")
    accepted = project.commit(printer(2), "Slower\n\nPaceline-Accept: ^b/ worth it")
    project.commit(printer(later) | {"NEWS": "more"})
    project.git("checkout", "-q", "target")
    base = project.commit({"README": "harmless"})
    project.git("checkout", "-q", "target" if into_target else "topic")
    project.git("merge", "-q", "-m", "Merge", "topic" if into_target else "target")
    shown = project.paceline("compare", base, "--strict", code=code).stdout
    assert (f"beyond the +100.0% that was accepted at {accepted[:8]}" in shown) == (code == 1)
    assert accepted not in project.paceline("export").stdout


@pytest.mark.parametrize("before, after, code", [(9, 2, 0), (1.5, 1.8, 0), (9, 4, 1)])
def test_changes_on_both_sides_of_a_merge_are_taken_together(project, before, after, code):
    project.commit({"paceline.yaml": TIMER} | printer(1))
    project.git("checkout", "-qb", "target")
    project.commit({"README": "harmless"})
    project.git("checkout", "-qb", "topic", "HEAD~")
    project.commit(printer(2), "Slower\n\nPaceline-Accept: ^b/ worth it")
    project.commit(printer(before))
    project.git("merge", "-q", "-m", "Merge", "target")
    project.commit(printer(after))
    project.paceline("compare", "target", "--strict", code=code)


def test_a_trailer_that_a_squash_indented_still_counts(project):
    project.commit({"paceline.yaml": TIMER} | printer(1))
    project.commit(printer(2), "Squashed commit of the following:\n\n    Paceline-Accept: ^b/ fine")
    assert "fine" in project.paceline("compare", "HEAD~").stdout
    assert "accepted at" in project.paceline("history", "--json").stdout


@pytest.mark.parametrize("command", [["compare", "HEAD~1"], ["check"]])
def test_a_trailer_that_matches_no_series_is_warned_of(project, command):
    project.commit({"paceline.yaml": TIMER} | printer(100))
    project.commit(printer(130), "Slower\n\nPaceline-Accept: bb/t typo\nPaceline-Accept: cpu too")
    project.paceline("run", "HEAD~1")
    project.paceline("run")
    warnings = project.paceline(*command, code=1).stderr
    assert "`Paceline-Accept: bb/t` matches no series" in warnings and "such as b/t" in warnings
    assert warnings.count("matches no series") == 1
