"""The hashes and ids by which new results find stored ones. The values are those of format 1."""

import json

import pytest

from project import ROOT
from records import exported

RELEASED = ROOT / "tests/fixtures/contract/identities.json"
FORMATS = ROOT / "tests/fixtures/formats"

CONFIGS = {
    "plain": "run: 'true'",
    "spaces": "run: '  true  a '",
    "built": "{build: 'true', run: 'true', env: {CFLAGS: -O2}, build_timeout: 1m}",
    "params": "{run: true $size, params: {size: 8, mode: fast}, threads: 2}",
    "variable": "{run: 'true ${N}', env: {N: 5, UNUSED: 1}}",
    "stdin": "{run: cat, stdin: data/a.txt}",
    "dataset": "{run: 'true', dataset: [data, large.bin]}",
    "generated": "{run: 'true', generate: echo $N > $PACELINE_DATA/n, env: {N: 3}}",
    "directory": "{run: 'true', directory: data, prepare: 'true', timeout: 10s}",
    "launcher": "{run: 'true', launcher: env R=$RANKS, ranks: 2}",
    "read": "{run: echo t 1, check: {contains: t}, metrics: {t: {pattern: 't (.)', unit: ms}}}",
    "profile": "{run: 'true', profiles: {nightly: {env: {SIZE: 10}}}}",
    "profile of runs": "{run: 'true', profiles: {nightly: {warmup: 2}}}",
}


def measured_identity(project, config):
    project.commit({"paceline.yaml": config, "data/a.txt": "a\n", ".gitignore": "large.bin"})
    with open(project.path / "large.bin", "wb") as large:
        large.truncate(257 << 20)
    project.paceline("run", "-n", 1, *(["--profile", "nightly"] if "nightly" in config else []))
    row = exported(project)[0]
    return [row["workload"], row["details"]["recipe"]]


def imported_ids(project, folder):
    options = ["--format", folder, "--commit", "v1", "--machine", "box"]
    ids = set()
    # In one store, a file would be set apart from the earlier ones of other conditions.
    for number, file in enumerate(sorted((FORMATS / folder).iterdir())):
        store = ["--db", f"../{number}.db"]
        if project.paceline("import", file, *options, *store, code=None).returncode == 0:
            ids |= {row["run"] for row in exported(project, *store)}
    return sorted(ids)


def released(kind):
    return json.loads(RELEASED.read_text())[kind]


@pytest.mark.parametrize("name", CONFIGS)
def test_a_workload_keeps_its_hash(project, name):
    assert measured_identity(project, CONFIGS[name]) == released("workloads")[name]


@pytest.mark.parametrize("folder", released("imports"))
def test_an_import_keeps_its_id(project, folder):
    assert set(released("imports")[folder]) <= set(imported_ids(project, folder))
