"""The manual's examples work, its links hold, and it names what paceline has and nothing else.

A `yaml` block is loaded as a config, unless it is marked `superbench` or `pipeline`, and a `c`
block is compiled. An `sh` block is run in the project of manual_project.py, unless it is marked
`parse-only`. Each line must exit with 0, or say "exits with N".
"""

import re
import shlex
import subprocess

import pytest

import manual
import manual_project
from description import config_error, config_keys, flags_by_command, schema_errors
from project import ROOT, needs

PAGES = manual.pages()
FLAG = r"(?<![\w-])--[a-z][\w-]*"

# Besides paceline, what an example may really run. Any other line has only its syntax checked.
HARMLESS = re.compile(r"(\w+=\S+ )*(paceline|git|echo|printf|\./prog)\b")
# These need a cluster, a GPU or somebody's server.
ELSEWHERE = re.compile(r"--executor.slurm|--collect|--cancel|paceline gpu(?!.* --input)|://|git@")
# paceline changes folder only once it has parsed the whole line.
ONLY_PARSE = 'paceline() { command paceline -C /no/such/folder "$@"; }\n'
# test_guides.py follows these from top to bottom.
GUIDES = ("docs/tutorial.md", "docs/recipes.md")


def blocks(language, without=()):
    return [pytest.param(block, id=block.place)
            for page in PAGES if page.name not in without for block in page.blocks(language)]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return manual_project.create(tmp_path_factory.mktemp("manual") / "original")


def bash(project, script, *options):
    return subprocess.run(["bash", "-o", "pipefail", *options, "-c", script], cwd=project.path,
                          env=project.env, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, timeout=120)


def localise(project, line):
    """Puts something of this project's in place of a reader's own path or run id.

    A small budget is added too, since the noise of so short a program would use all of any.
    """
    budget = "1s" if "exits with" in line else "0.1s"
    for command, flags in flags_by_command().items():
        if "--budget" in flags:
            line = line.replace(f"paceline {command}", f"paceline {command} --budget {budget}")
    line = re.sub(r"(?<= )(~|/(?!dev/)\w+)(/[\w./-]+)(?= |$)", rf"{project.path.parent}\2", line)
    if "paceline retract" in line:
        run = project.json("history")["series"][0]["points"][-1]["runs"][0]["run"]
        line = re.sub(r"(?<=retract )[0-9a-f]+", run, line)
    return line


def run_example(project, line, tags):
    assert bash(project, line, "-n").returncode == 0, f"not shell: {line}"
    if not HARMLESS.match(line):
        return
    if "parse-only" in tags or ELSEWHERE.search(line):
        if "paceline " in line:
            said = bash(project, ONLY_PARSE + line[line.index("paceline "):]).stderr
            assert "-C /no/such/folder: " in said, f"{line}\n{said}"
        return
    config = project.path / "paceline.yaml"
    kept = config.read_text()
    if line.startswith("paceline init"):
        config.unlink()
    done = bash(project, localise(project, line))
    # The project's own config is what keeps the verdicts of later lines steady.
    config.write_text(kept)
    stated = re.search(r"#.*exits with (\d)", line)
    assert done.returncode == (int(stated[1]) if stated else 0), (
        f"{line}\n{done.stdout}{done.stderr}")


@needs("bash", "make")
@pytest.mark.parametrize("block", blocks("sh", without=GUIDES))
def test_commands(block, original, tmp_path):
    project = manual_project.copy(original, tmp_path / "copy")
    for line in block.text.replace("\\\n", "").splitlines():
        run_example(project, line, block.tags)


@pytest.mark.parametrize("block", blocks("yaml"))
def test_yaml(block, project):
    yaml = pytest.importorskip("yaml")
    pytest.importorskip("jsonschema")
    if block.tags == ["pipeline"]:
        assert isinstance(yaml.safe_load(block.text), (dict, list))
    elif block.tags == ["superbench"]:
        project.write({**manual_project.INPUTS, "rules.yaml": block.text})
        summarises = "statistics:" in block.text
        command = ["summary"] if summarises else ["diagnosis", "-b", "baseline.json"]
        project.paceline("result", *command, "-d", "results-summary.jsonl", "-r", "rules.yaml",
                         "--output-file-format", "md")
    else:
        assert config_error(project, block.text) is None
        assert schema_errors(block.text) == []


@needs("cc", "pkg-config")
@pytest.mark.parametrize("block", blocks("c"))
def test_c(block):
    libraries = subprocess.run(["pkg-config", "--cflags", "glib-2.0", "json-c"],
                               capture_output=True, text=True)
    if libraries.returncode != 0:
        pytest.skip("pkg-config does not find GLib and json-c")
    done = subprocess.run(["cc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}",
                           *shlex.split(libraries.stdout), "-xc", "-"],
                          input=block.text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_links_and_anchors():
    assert [fault for page in PAGES for fault in page.broken_links()] == []


def test_the_readme_leads_to_every_page():
    readme = next(page for page in PAGES if page.name == "README.md").text
    names = [page.name for page in PAGES if page.name.startswith("docs/")]
    assert [name for name in names if f"({name}" not in readme] == []


def code_of(page):
    return page.spans() + [line for block in page.blocks("sh") for line in block.text.splitlines()]


def test_every_command_and_option_is_in_the_manual():
    """An option counts on a page that names its command; docs/commands.md names them all."""
    texts = {page.name: "\n".join(code_of(page)) for page in PAGES}
    missing = []
    for command, flags in flags_by_command().items():
        word = command.split()[-1]
        if not re.search(rf"\b{word}\b", texts["docs/commands.md"]):
            missing.append(command)
        about = "\n".join(text for text in texts.values() if re.search(rf"\b{word}\b", text))
        absent = flags - set(re.findall(FLAG, about))
        missing += [f"{command} {flag}" for flag in sorted(absent) if flag.startswith("--")]
    assert not missing, "\n".join(missing)


def unknown_in(span, commands):
    """What a span such as `paceline run --force`, `run --force` or `--force` names wrongly."""
    words = span.partition(" -- ")[0]
    rest = re.sub(r"^paceline ", "", words)
    named = [name for name in commands if re.match(rf"{name}( |$)", rest)]
    if rest != words and not named and re.match(r"[a-z]", rest):
        first = shlex.split(rest)[0]
        return [] if first in ("help", *(name.split()[0] for name in commands)) else [first]
    if not named and rest == words and not rest.startswith("--"):
        return []
    known = set().union(*(commands[name] for name in named or commands)) | {"--version"}
    return [flag for flag in re.findall(FLAG, rest) if flag not in known]


def test_the_manual_names_no_command_or_option_that_paceline_lacks():
    commands = flags_by_command()
    assert unknown_in("paceline check --dry-run", commands) == ["--dry-run"]
    assert unknown_in("paceline measure", commands) == ["measure"]
    unknown = [
        f"{page.name}: {name} in `{span}`" for page in PAGES for span in page.spans()
        for name in unknown_in(span, commands) if name not in page.foreign_flags()
    ]
    assert not unknown, "\n".join(unknown)


def test_the_manual_has_the_keys_of_the_config_and_no_others():
    keys = {path.rpartition(".")[2] for path in config_keys()}
    spans = " ".join(span for page in PAGES for span in page.spans())
    assert keys - set(re.findall(r"\w+", spans)) == set()
    # That page's keys are those of SuperBench's files.
    ours = [page for page in PAGES if page.name != "docs/superbench.md"]
    assert [f"{page.name}: {key}" for page in ours for key in page.listed_keys()
            if key not in keys] == []
