"""A scratch repository for the benchmarks."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PACELINE = Path(os.environ.get("PACELINE", ROOT / "build" / "paceline")).resolve()


class Scratch:
    def __init__(self, path: Path) -> None:
        self.path = path / "project"
        self.path.mkdir(parents=True)
        self.env = os.environ | {"PACELINE_CACHE": str(path / "cache")}
        self.env.pop("PACELINE_DB", None)
        self.output("git", "init", "-q", "-b", "main")

    def output(self, *command: object, codes: tuple[int, ...] = (0,), stdin: str = "") -> str:
        words = [str(word) for word in command]
        done = subprocess.run(
            words, cwd=self.path, env=self.env, input=stdin, capture_output=True, text=True
        )
        if done.returncode not in codes:
            raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}:\n{done.stderr}")
        return done.stdout

    def commit(self, files: dict[str, str]) -> str:
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.output("git", "add", "--pathspec-from-file=-", stdin="\n".join(files))
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
        self.output("git", *identity, "commit", "-q", "-m", "change")
        return self.output("git", "rev-parse", "HEAD").strip()

    def paceline(self, command: str, *arguments: object) -> Any:
        return json.loads(self.output(PACELINE, command, "--json", *arguments, codes=(0, 1, 3)))

    def seconds(self, *command: object) -> float:
        started = time.perf_counter()
        self.output(*command)
        return time.perf_counter() - started

    def hyperfine(self, *arguments: object) -> Any:
        report = self.path.parent / "hyperfine.json"
        self.output("hyperfine", "-N", "--style", "none", "--export-json", report, *arguments)
        return json.loads(report.read_text())["results"]


def report(text: str, met: bool) -> bool:
    print(f"{'met   ' if met else 'MISSED'}  {text}", flush=True)
    return met
