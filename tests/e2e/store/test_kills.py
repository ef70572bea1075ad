"""SIGKILL at random moments loses nothing and leaves nothing in the way."""

import random
import signal
import time
from collections import Counter
from pathlib import Path

import pytest

from processes import wait_until
from project import Project
from workloads import Import, Run, SyncWithFolder, SyncWithRemote

KILLS_EACH = 50
MOST_KILLS = 300


def start_working(workload):
    """Returns once the command has opened the store, so that no kill is spent on its start."""
    workload.reset()
    process = workload.project.start(*workload.arguments)
    journal = Path(f"{workload.project.db}-wal")
    while not journal.exists() and process.poll() is None:
        time.sleep(0.0002)
    return process


@pytest.mark.parametrize(
    "kind, size", [(Run, 2), (Import, 5), (SyncWithFolder, 3), (SyncWithRemote, 1)]
)
@pytest.mark.slow
def test_kills_at_random_moments(tmp_path, kind, size):
    workload = kind(tmp_path, size)
    with start_working(workload) as process:
        began = time.monotonic()
        process.communicate()
        span_s = time.monotonic() - began
    moments = random.Random(kind.__name__)
    stages = Counter()
    fewest_stages = 2 if workload.is_one_transaction else 3
    # A stage may be so short that the usual number of kills all miss it.
    while sum(stages.values()) < (KILLS_EACH if len(stages) >= fewest_stages else MOST_KILLS):
        with start_working(workload) as process:
            time.sleep(moments.uniform(0, span_s))
            process.kill()
            _, errors = process.communicate()
        # The span follows the machine's speed, so that kills reach the very end and few miss.
        if process.returncode != -signal.SIGKILL:
            assert process.returncode == 0, errors
            span_s *= 0.8
            continue
        span_s *= 1.03
        stages[workload.check_stopped()] += 1
        workload.check_next_command()
    print(f"{kind.__name__}: kills by how far it had come: {sorted(stages.items())}")
    assert len(stages) >= fewest_stages


def test_a_sync_killed_while_the_remote_holds_its_lock(tmp_path):
    workload = SyncWithRemote(tmp_path, 1)
    workload.reset()
    hook = '#!/bin/sh\n[ "$1" = prepared ] && [ ! -e held ] && touch held && sleep 300\nexit 0\n'
    Project(workload.peer).write({"hooks/reference-transaction": hook})
    with workload.project.start(*workload.arguments) as process:
        wait_until((workload.peer / "held").exists)
        assert list(workload.peer.rglob("*.lock"))
        process.kill()
    workload.check_stopped()
    workload.check_next_command()
