"""What `paceline ci` posts, writes, syncs and keeps to itself."""

import csv
import xml.etree.ElementTree as ElementTree

import pytest

from ci_jobs import CONFIG, HOSTILE, SERIES, outputs, took, workflow_commands
from project import by_name
from services import DROP, DROP_AFTER_SAVING, HOOK_KEY, SIGNING_KEY, STALL, TOKEN, Answer

pytestmark = pytest.mark.usefixtures("brief")

pytest_plugins = ["ci_fixtures"]

SLACK = "notify: [{format: slack, url_env: SLACK_URL}]\n"
STRANGER = {"id": 2, "login": "stranger", "type": "User"}
QUICKLY = ("--post-timeout", "9s")


@pytest.fixture
def slower(origin):
    """The job of a GitHub pull request that takes 30% longer."""
    origin.push("topic", took(130), "Slow down")
    return origin.github_request("topic")


@pytest.fixture
def harmless(origin):
    origin.push("topic")
    return origin.github_request("topic")


def test_github_gets_summary_annotation_outputs_status_and_comment(origin, slower, services):
    done = slower.paceline("ci", code=1)
    head = origin.work.git("rev-parse", "topic")
    headline = "1 regressed, 0 improved, 0 unchanged, 0 inconclusive"
    assert headline in done.stdout
    [annotation] = workflow_commands(done)
    assert annotation.startswith(f"::error title=paceline regressed::{SERIES}: +30.0%25")
    expected = {"verdict": "regression", "exit-code": "1", "regressed": "1", "head": head}
    assert expected.items() <= outputs(slower).items()
    assert services.github.statuses == [{
        "sha": head,
        "state": "failure",
        "context": "paceline",
        "description": headline,
        "target_url": "https://forge.invalid/acme/kernel/actions/runs/99",
    }]
    [comment] = services.github.comments
    assert comment["body"] == "<!-- paceline -->\n" + slower.summary.read_text()
    assert f"(https://forge.invalid/acme/kernel/commit/{head}) `Slow down`" in comment["body"]
    assert f"| **regressed** | `{SERIES}` | 100 ms | 130 ms | +30.0% |" in comment["body"]


def test_a_table_of_cards_gets_one_annotation_and_one_row(origin):
    def table(milliseconds):
        return {"cards.csv": "benchmark,index,metric,value,unit\n" + "".join(
            f"copy,{card},time,{milliseconds * (2 if card == 5 else 1)},ms\n" for card in range(8))}

    config = "warmup: 0\nbenchmarks: {kernel: {run: cat cards.csv, format: csv}}\n"
    origin.root = origin.push("main", {"paceline.yaml": config} | table(100))
    origin.push("topic", table(130))
    job = origin.github_request("topic")
    [annotation] = workflow_commands(job.paceline("ci", code=1))
    assert annotation.startswith("::error title=paceline regressed::kernel/copy/time:*: +30.0%25")
    summary = job.summary.read_text()
    assert "8 regressed" in summary and summary.count("kernel/copy/time") == 1
    assert "min 130 ms, mean 146 ms, max 260 ms; :5 stands out" in summary


@pytest.mark.parametrize("name", ["github", "github with a personal token", "gitlab"])
def test_one_comment_is_updated_across_pages(origin, services, name):
    forge = services.gitlab if name == "gitlab" else services.github
    if "personal" in name:
        forge.me = {"id": 3, "login": "maintainer", "type": "User"}
    for _ in range(230):
        forge.add_comment("<!-- paceline --> not ours", STRANGER)
    for time, code, title in ((130, 1, "Performance regression"), (100, 0, "No regression")):
        origin.push("topic", took(time))
        job = origin.gitlab_request("topic") if name == "gitlab" else origin.github_request("topic")
        job.paceline("ci", "--strict", code=code)
        assert [title in comment["body"] for comment in forge.comments] == [False] * 230 + [True]
    assert [status["state"][:4] for status in forge.statuses] == ["fail", "succ"]


def test_gitlab_status_joins_the_running_pipeline(origin, services):
    head = origin.push("topic")
    services.fail(Answer(409), on="statuses")
    origin.gitlab_request("topic").paceline("ci", "--strict", *QUICKLY)
    [status] = services.gitlab.statuses
    assert (status["sha"], status["pipeline_id"], status.get("ref")) == (head, 1234, None)


def test_labels_keep_the_jobs_of_a_matrix_apart(harmless, services):
    for label in ("gcc", "clang", "gcc"):
        harmless.paceline("ci", "--label", label)
    assert len(services.github.comments) == 2
    assert services.github.statuses[1]["context"] == "paceline/clang"


def test_a_comment_whose_answer_was_lost_is_not_posted_twice(harmless, services):
    services.fail(DROP, DROP_AFTER_SAVING, on="POST .*/comments")
    harmless.paceline("ci", "--strict", *QUICKLY)
    assert len(services.github.comments) == 1


def test_rate_limits_and_server_errors_are_waited_out(harmless, services):
    services.fail(Answer(403, "", {"Retry-After": "1"}), Answer(502), on="statuses")
    services.fail(Answer(429), on="GET")
    harmless.paceline("ci", "--strict", *QUICKLY)
    assert services.requests[1].time - services.requests[0].time >= 1
    assert (len(services.github.statuses), len(services.github.comments)) == (1, 1)


def test_the_token_follows_a_redirect_only_within_the_api(harmless, services):
    moved = f"{services.url}/github/repos/acme/kernel/statuses/{'a' * 40}"
    services.fail(Answer(307, "", {"Location": moved}), on="statuses")
    services.fail(Answer(307, "", {"Location": f"{services.url}/elsewhere"}), on="comments")
    assert "comment: HTTP 307" in harmless.paceline("ci").stderr
    assert services.github.statuses[0]["sha"] == "a" * 40
    assert "/elsewhere" not in [request.path for request in services.requests]


@pytest.mark.parametrize(
    "fault, said",
    [
        (Answer(403, {"message": f"not for {TOKEN}"}), "HTTP 403: not for ***; grant the job"),
        (Answer(422, {"message": "Validation Failed"}), "HTTP 422: Validation Failed"),
        (STALL, "Timeout"),
    ],
)
def test_a_failed_post_is_a_warning_and_an_error_under_strict(harmless, services, fault, said):
    services.fail(*[fault] * 8, on="statuses")
    limit = ("--post-timeout", "0.3s") if fault == STALL else ()
    done = harmless.paceline("ci", *limit)
    assert f"warning: could not post the commit status: {said}" in done.stderr
    assert "error: could not post" in harmless.paceline("ci", "--strict", *limit, code=2).stderr
    assert outputs(harmless)["exit-code"] == "2"


@pytest.mark.parametrize("token", ["", TOKEN])
@pytest.mark.parametrize("time, code", [(130, 1), (100, 0)])
def test_fork_gets_the_same_verdict(origin, services, token, time, code):
    origin.configure(SLACK)
    origin.push("topic", took(time))
    services.github.read_only = True
    job = origin.github_request("topic", source="stranger/kernel")
    done = job.paceline("ci", "--strict", code=code, env={"GITHUB_TOKEN": token})
    assert "warning" not in done.stderr
    assert f"**{code} regressed" in job.summary.read_text()
    assert bool(services.requests) == bool(token)


def test_no_api_is_called_unless_the_job_names_one(harmless, services):
    assert "$GITHUB_API_URL" in harmless.paceline("ci", env={"GITHUB_API_URL": ""}).stderr
    assert services.requests == []


def test_markdown_and_junit_files(slower):
    slower.paceline("ci", "--markdown", "out.md", "--junit", "reports/out.xml", code=1)
    assert (slower.path / "out.md").read_text().startswith("### Performance regression\n")
    [case] = ElementTree.parse(slower.path / "reports/out.xml").iter("testcase")
    assert case.get("name") == SERIES and "+30.0%" in case.find("failure").text


def test_a_file_that_cannot_be_written_stops_the_job_before_it_measures(harmless):
    assert "timer/out.xml" in harmless.paceline("ci", "--junit", "timer/out.xml", code=2).stderr
    assert not harmless.db.exists()


@pytest.mark.parametrize(
    "config, flags, code, verdict, said",
    [
        (f"{CONFIG}'{HOSTILE}': 1\n", (), 2, "error", "unknown key"),
        (CONFIG, ("--label", "a/b"), 2, "error", "--label takes"),
        (CONFIG + "build: sleep 60\n", ("--max-time", "1s"), 3, "not-measured", "ran out"),
    ],
    ids=["config", "option", "deadline"],
)
def test_a_job_without_a_verdict_says_why(harmless, config, flags, code, verdict, said):
    harmless.write({"paceline.yaml": config, "out.md": "an old pass", "out.xml": "an old pass"})
    files = ("--markdown", "out.md", "--junit", "out.xml", "--config", "paceline.yaml")
    [annotation] = workflow_commands(harmless.paceline("ci", *files, *flags, code=code))
    assert annotation.startswith(f"::error title=paceline {verdict}::") and said in annotation
    assert "##[" not in annotation
    assert outputs(harmless) == {
        "verdict": verdict, "exit-code": str(code), "headline": "Stopped without a verdict"
    }
    summary = harmless.summary.read_text()
    assert said in summary and "@channel" not in summary
    assert (harmless.path / "out.md").read_text() == summary
    assert said in ElementTree.parse(harmless.path / "out.xml").find(".//error").text


def test_a_trailer_deep_in_a_pull_request_lets_the_slowdown_through(origin, services):
    origin.push("topic", took(130), "Check bounds\n\nPaceline-Accept: kernel/.* safety first")
    origin.push("topic")
    origin.push("topic")
    row = by_name(origin.github_request("topic").json("ci")["verdicts"])[SERIES]
    assert row["verdict"] == "regressed" and "safety first" in row["excuse"]
    assert services.github.statuses[0]["state"] == "success"
    assert "Regression let through" in services.github.comments[0]["body"]


@pytest.mark.parametrize("later, code", [(132, 0), (110, 0), (195, 1)])
def test_an_acceptance_does_not_cover_later_commits(origin, later, code):
    accepted = origin.push("topic", took(130), "Check\n\nPaceline-Accept: kernel/.* safety first")
    origin.push("topic", took(later))
    [row] = origin.github_request("topic").json("ci", code=code)["verdicts"]
    assert (row["verdict"], row["blocks"]) == ("regressed", code == 1)
    assert row["change"] == pytest.approx(later / 100 - 1)
    again = f"it is +50.0% beyond the +30.0% that was accepted at {accepted[:8]}: safety first"
    assert [note for note in row["notes"] if "beyond" in note] == [again] * code
    origin.push("topic", None, "More\n\nPaceline-Accept: kernel/.* that too")
    origin.github_request("topic").paceline("ci")


@pytest.mark.parametrize("merged", [False, True])
def test_an_accepted_branch_is_not_blamed_for_the_steps_of_its_target(origin, merged):
    adder = CONFIG.replace("cat timer", "echo took $(($(cat ours) + $(cat theirs))); true")
    origin.root = origin.push("main", {"paceline.yaml": adder, "ours": "50", "theirs": "50"})
    origin.push("topic", {"ours": "100"}, "Check\n\nPaceline-Accept: kernel/.* safety first")
    origin.push("main", {"theirs": "150"})
    origin.push("topic", {"README": "harmless"})
    if merged:
        origin.work.git("merge", "-q", "-m", "Catch up", "main")
        origin.push("topic", {"README": "still harmless"})
    [row] = origin.github_request("topic").json("ci")["verdicts"]
    assert (row["change"], row["notes"]) == (pytest.approx(0.25), [])
    origin.push("topic", {"ours": "200"})
    origin.github_request("topic").paceline("ci", code=1)


def test_a_trailer_for_other_series_or_before_the_base_does_not(origin):
    origin.push("main", None, "Old\n\nPaceline-Accept: kernel/.* long ago")
    origin.push("topic", took(130), "New\n\nPaceline-Accept: other/.* not this one")
    assert origin.github_request("topic").json("ci", code=1)["verdicts"][0]["blocks"]


def test_an_acceptance_reaches_the_job_by_sync(origin):
    origin.configure("sync: origin\n")
    slow = origin.push("topic", took(130))
    origin.push("topic")
    origin.work.paceline("accept", slow, "--reason", "agreed on Monday")
    origin.work.paceline("sync")
    job = origin.github_request("topic")
    job.paceline("ci")
    assert "agreed on Monday" in job.summary.read_text()


def test_a_retraction_reaches_the_job_by_sync(origin):
    def runs(project):
        lines = project.paceline("export", "--format", "csv").stdout.splitlines()
        return {row["run"] for row in csv.DictReader(lines)}

    origin.configure("sync: origin\n")
    origin.work.paceline("ci")
    withdrawn, kept = runs(origin.work)
    origin.work.paceline("retract", withdrawn, "--reason", "a backup was running")
    origin.work.paceline("sync")
    job = origin.checkout("main")
    job.paceline("ci")
    assert runs(job) & {withdrawn, kept} == {kept}


def test_only_a_push_with_sync_configured_shares_its_runs(origin):
    def shared():
        return origin.work.git("ls-remote", "origin", "refs/paceline/*")

    before = origin.push("main")
    origin.github_push("main", origin.root).paceline("ci")
    head = origin.configure("sync: origin\n")
    origin.push("topic")
    origin.github_request("topic").paceline("ci", "--strict")
    assert shared() == ""
    origin.github_push("main", before).paceline("ci", "--strict")
    origin.work.paceline("sync")
    assert head in origin.work.paceline("export", "--format", "csv").stdout


def test_a_failed_sync_is_a_warning_and_an_error_under_strict(origin):
    origin.configure("sync: origin\n")
    job = origin.checkout("main", depth=5)
    origin.cut_off()
    assert "warning: could not sync" in job.paceline("ci").stderr
    assert "error: could not sync" in job.paceline("ci", "--strict", code=2).stderr


def test_a_peer_that_a_fork_cannot_read_is_no_failure(origin):
    origin.configure(f"sync: {origin.folder}/private.git\n")
    origin.push("topic")
    origin.github_request("topic").paceline("ci", "--strict", code=2)
    fork = origin.github_request("topic", source="stranger/kernel")
    assert "could not sync" in fork.paceline("ci", "--strict").stderr


def test_a_damaged_record_file_is_named_once(origin):
    origin.work.write({"../records/bad.records": "junk"})
    origin.configure("sync: ../records\n")
    assert origin.work.paceline("ci").stderr.count("bad.records") == 1


def test_no_secret_reaches_a_log_a_file_or_a_benchmark(origin, services, tmp_path):
    config = CONFIG.replace("cat timer", f"cat timer; env >> {tmp_path}/seen; env") + (
        f"build: env | tee -a {tmp_path}/seen\n"
        "notify: [{format: json, url_env: HOOK_URL, secret_env: HOOK_SECRET}]\n"
    )
    origin.push("main", {"paceline.yaml": config})
    job = origin.github_push("main", origin.root)
    job.env |= {"HOOK_URL": services.hook_url("json"), "HOOK_SECRET": f"whsec_{SIGNING_KEY}"}
    job.env |= dict.fromkeys(("GH_TOKEN", "GITLAB_TOKEN", "PACELINE_TOKEN"), TOKEN)
    services.fail(*[Answer(500, f"cannot POST {services.hook_url('json')}")] * 4, on="hook")
    done = job.paceline("ci", *QUICKLY)
    assert "PACELINE_COMMIT=" in (tmp_path / "seen").read_text()
    assert len(list(job.db.parent.glob("*.outbox/*"))) == 1
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    for secret in (HOOK_KEY, SIGNING_KEY, TOKEN):
        assert secret not in done.stdout + done.stderr
        assert not any(secret.encode() in content for content in files)
    job.paceline("notify", "--flush")
    assert services.posts[0].body["job_url"].endswith("/actions/runs/99")


def test_no_secret_reaches_the_gpu_probe(origin, services, tmp_path):
    origin.work.write({"probe": f"#!/bin/sh\nenv > {tmp_path}/seen\nexit 3\n"})
    origin.configure(SLACK + "gpu: true\n")
    job = origin.github_push("main", origin.root)
    job.env |= {"SLACK_URL": services.hook_url("slack"), "PACELINE_GPU_PROBE": "probe"}
    job.paceline("ci", code=3)
    seen = (tmp_path / "seen").read_text()
    assert "GITHUB_SHA=" in seen and TOKEN not in seen and HOOK_KEY not in seen
    assert len(services.posts) == len(services.github.statuses) == 1


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_users_text_issues_no_workflow_command(origin, flags):
    log = "  ::add-mask::a\r::stop-commands::b\n\u00a0::error::c\nd ##[group]e\n"
    origin.work.write({"log": "first\n" + log})
    config = CONFIG.replace("  kernel:", "  '::error::k ##[error]':") + (
        "variants: {good: {}, broken: {build: 'cat log; cat log >&2; exit 1'}}\n"
    )
    origin.push("main", {"paceline.yaml": config}, HOSTILE)
    origin.push("topic", took(130), HOSTILE)
    job = origin.github_request("topic")
    done = job.paceline("ci", *flags, code=1)
    commands = workflow_commands(done)
    assert len(commands) >= 2
    assert all(line.startswith("::error title=paceline ") for line in commands), commands
    assert not any("##[" in line for line in commands)
    assert "@channel" not in job.summary.read_text()
