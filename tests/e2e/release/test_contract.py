"""What a release promised stays. Lines are added to tests/fixtures/contract/, and never removed."""

import re
import shlex

import pytest

import manual_project
from description import config_keys, flags_by_command
from project import ROOT, needs

JSON_TYPES = {str: "text", int: "number", float: "number", bool: "flag", list: "list",
              dict: "object"}


def promised(name):
    """The entries `subject: word word ...` of a file, whose lines may go on indented."""
    text = (ROOT / "tests/fixtures/contract" / name).read_text()
    entries = re.findall(r"^([^#\s][^:\n]*):(.*(?:\n .*)*)", text, re.M)
    assert entries
    return [(subject, set(words.split())) for subject, words in entries]


def test_no_command_or_option_is_gone():
    commands = flags_by_command()
    commands["every command"] = set.intersection(*commands.values())
    for command, flags in promised("options.txt"):
        assert flags - commands[command] == set(), command


def test_no_config_key_is_gone():
    paths = set(config_keys())
    for parent, keys in promised("keys.txt"):
        start = "" if parent == "top" else parent + "."
        assert {start + key for key in keys} - paths == set()


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contract")
    return manual_project.copy(manual_project.create(folder / "original"), folder / "copy")


@needs("make")
@pytest.mark.parametrize("name", [
    "json.txt",
    pytest.param("json-profiled.txt", marks=needs("valgrind")),
])
def test_no_json_field_is_gone_or_of_another_type(measured, name):
    printed = {}
    for subject, fields in promised(name):
        command, _, path = subject.partition(" -> ")
        if command not in printed:
            printed[command] = measured.json(*shlex.split(command), code=None)
        value = printed[command]
        for member in path.split():
            value = value[member]
            value = value[0] if isinstance(value, list) else value
        for field in fields:
            key, _, kind = field.partition("/")
            assert key in value, subject
            if kind and value[key] is not None:
                assert JSON_TYPES[type(value[key])] == kind, (subject, key)


@needs("make")
def test_no_column_of_export_is_gone(measured):
    ((_, columns),) = promised("export.txt")
    assert columns <= set(measured.paceline("export").stdout.partition("\n")[0].split(","))


@pytest.mark.parametrize("code, config", [
    (0, "run: 'true'"),
    (2, "runs: 'true'"),
    (3, "run: 'false'"),
    (4, "{run: 'true', check: {contains: PASSED}}"),
])
def test_exit_codes_of_run(project, code, config):
    project.commit({"paceline.yaml": config})
    project.paceline("run", "-n", 1, code=code)


def test_a_violated_rule_exits_with_1(project):
    project.commit({"paceline.yaml": """
        run: 'true'
        rules: {instant: {function: value, criteria: x > 0, metrics: elapsed}}
    """})
    project.paceline("run", "-n", 1)
    project.paceline("check", code=1)
