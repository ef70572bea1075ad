"""A scratch git repository, and paceline run inside it."""

import glob
import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PACELINE = Path(os.environ.get("PACELINE", ROOT / "build" / "paceline")).resolve()
SHARED = ROOT.parent / "shared"

# Settings of the job that runs the tests must not reach the program under test.
FOREIGN = ("CI", "GIT", "JENKINS", "PACELINE", "OMP_", "SLURM", "XDG_", "NO_COLOR", "CFLAGS")

# Every paceline that the current test has started.
STARTED = []


def needs(*tools):
    """Skips a test, saying why, unless every one of the tools is on PATH."""
    missing = [tool for tool in tools if shutil.which(tool) is None]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


def shifted_clock(shift):
    """The environment in which the date is off by `shift`, such as +1d. It may skip the test."""
    libraries = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    if not libraries:
        pytest.skip("not installed: libfaketime")
    return {"LD_PRELOAD": libraries[0], "FAKETIME": shift, "NO_FAKE_STAT": "1",
            "DONT_FAKE_MONOTONIC": "1", "ASAN_OPTIONS": "verify_asan_link_order=0"}


def has_libbenchmark():
    return subprocess.run("pkg-config --exists benchmark", shell=True).returncode == 0


class Project:
    budget = None  # for commands that time in pairs, unless a test gives them a limit

    def __init__(self, path):
        self.path = Path(path)
        home = self.path.parent / "home"
        home.mkdir(parents=True, exist_ok=True)
        self.cache = self.path.parent / "cache"
        self.db = self.path / ".paceline" / "results.db"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(FOREIGN)}
        self.env.update(HOME=str(home), PACELINE_CACHE=str(self.cache), LC_ALL="C.UTF-8")
        for role in ("AUTHOR", "COMMITTER"):
            self.env[f"GIT_{role}_NAME"] = "Test"
            self.env[f"GIT_{role}_EMAIL"] = "test@example.invalid"

    @classmethod
    def create(cls, path):
        project = cls(path)
        project.path.mkdir(parents=True)
        project.git("init", "-q", "-b", "main")
        return project

    def git(self, *args, env=None, stdin=None):
        command = ["git", "-c", "protocol.file.allow=always", *map(str, args)]
        done = subprocess.run(
            command, cwd=self.path, env=self.env | (env or {}), capture_output=True, text=True,
            input=stdin,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """Writes {name: text}, dedented. A file that starts with #! becomes executable."""
        for name, text in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            content = textwrap.dedent(text).lstrip("\n")
            path.write_text(content)
            if content.startswith("#!"):
                path.chmod(0o755)

    def commit(self, files=None, message="change", env=None):
        """Writes the files, commits everything and returns the commit's id."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, env=env)
        return self.git("rev-parse", "HEAD")

    def start(self, *args, env=None, under=(), **options):
        """Starts paceline without waiting for it. `under` is a command to put in front of it."""
        times_pairs = args[:1] in [("compare",), ("ci",), ("bisect",)]
        if self.budget and times_pairs and not {"--budget", "--max-time"} & set(args):
            args = (args[0], "--budget", self.budget, *args[1:])
        defaults = dict(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        process = subprocess.Popen(
            [*map(str, under), PACELINE, *map(str, args)],
            cwd=self.path,
            env=self.env | (env or {}),
            text=True,
            **(defaults | options),
        )
        STARTED.append(process)
        return process

    def paceline(self, *args, code=0, env=None, timeout=120, **options):
        """Runs paceline and asserts its exit code, unless `code` is None."""
        with self.start(*args, env=env, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        report = f"exit {process.returncode}\n{stdout}\n{stderr}"
        assert "Sanitizer" not in stderr and "-CRITICAL **" not in stderr, report
        assert code is None or process.returncode == code, report
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def json(self, command, *args, **options):
        """Runs paceline with --json and returns the object, which must hold no NaN."""
        stdout = self.paceline(command, "--json", *args, **options).stdout
        return json.loads(stdout, parse_constant=lambda token: pytest.fail(f"{token} in JSON"))


def by_name(rows):
    return {row["name"]: row for row in rows}
