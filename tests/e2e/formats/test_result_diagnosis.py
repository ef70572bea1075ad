"""`result diagnosis`: its verdicts, its files and its refusals."""

import json
import math
import re
from html.parser import HTMLParser

import pytest

from fleet import Fleet, combination, nodes_with, rule
from project import SHARED

CASES = SHARED / "data" / "superbench"
SLOWER = {"bw": rule("variance", "x<-0.05", ["mem/bw"], "Mem")}
HOT = {"hot": rule("value", "x>85", "gpu/heat", "Heat")}
STORED = dict(store=True, categories="Links", metrics="link/bw")


@pytest.fixture
def fleet(project):
    return Fleet(project)


@pytest.mark.skipif(not CASES.is_dir(), reason="SuperBench's own outputs are not here")
@pytest.mark.parametrize("case", [pytest.param(path, id=path.parent.name)
                                  for path in sorted(CASES.glob("*/args"))])
def test_files_match_superbench_byte_for_byte(project, case):
    out = project.path / "out"
    project.paceline("-C", case.parent, "result", *case.read_text().split(), "--output-dir", out)
    [written] = out.iterdir()
    assert written.read_bytes() == (case.parent / f"expected{written.suffix}").read_bytes()


def test_every_text_format(fleet):
    nodes = {
        "good": {"mem/bw:0": 10, "gpu/heat": 60},
        "slow": {"mem/bw:0": 20 / 3, "gpu/heat": 70.004},
        "hot": {"gpu/heat": 90},
    }
    slow = "mem/bw:0(B/L: 10.0000 VAL: 6.6667 VAR: -33.33% Rule:lambda x:x<-0.05)"
    hot = "gpu/heat(VAL: 90.0000 Rule:lambda x:x>85),mem/bw:0_miss"

    def written(form):
        return fleet.diagnose(nodes, SLOWER | HOT, form=form, baseline={"mem/bw": 10})

    rows = [("slow", "Mem", slow, 70.004, -0.3333333333),
            ("hot", "FailedTest,Heat", hot, 90.0, "N/A")]
    keys = ("Category", "Defective Details", "gpu/heat", "mem/bw:0", "index")
    assert written("jsonl") == "".join(
        json.dumps(dict(zip(keys, row[1:] + row[:1]))) + "\n" for row in rows)
    keys = ("index", "diagnosis/category", "diagnosis/issue_details", "gpu/heat", "mem/bw:0")
    assert written("json") == json.dumps([dict(zip(keys, row)) for row in rows], indent=4)
    assert written("md") == (
        "| index | Category | Defective Details | gpu/heat | mem/bw:0 |\n"
        "| --- | --- | --- | --- | --- |\n"
        f"| slow | Mem | {slow} | 70 | -33.33% |\n"
        f"| hot | FailedTest,Heat | {hot} | 90 | N/A |\n")
    html = written("html")
    assert html.startswith("<table>\n<thead>\n<tr>\n<th>index</th>\n<th>Category</th>\n")
    assert html.endswith("<td>90</td>\n<td>N/A</td>\n</tr>\n</tbody>\n</table>")


def test_a_healthy_fleet(fleet):
    nodes = {"a": {"gpu/heat": 60, "gpu/model": "H100", "gpu/ecc": True}}
    texts = [fleet.diagnose(nodes, HOT, "--strict", form=form) for form in ("jsonl", "json", "md")]
    assert texts == ["", "[]", ""]
    assert list(fleet.rows(nodes, HOT, "--output-all")["a"].items()) == [
        ("gpu/heat", 60), ("gpu/model", "H100"), ("gpu/ecc", True), ("Accept", True),
        ("Number Of Issues", 0), ("Category", "N/A"), ("Defective Details", "N/A")]


def test_the_default_folder_is_named_for_the_time(fleet):
    fleet.write_nodes(nodes_with("gpu/heat", [60]))
    fleet.write_rules(HOT)
    with fleet.raw.open() as raw:
        fleet.project.paceline("result", "diagnosis", "--data-file", "-", "--rule-file",
                               "rules.yaml", "--output-file-format", "md", stdin=raw)
    [path] = fleet.project.path.glob("outputs/*/diagnosis_summary.md")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d", path.parent.name)


def test_numbers_are_spelled_as_python_spells_them(fleet):
    values = [0.5, 1e-4, 1.2e-5, 1e15, 1e16, 12345678901234568.0, 3e20, 0.1 + 0.2, -0.0, -math.inf]
    text = fleet.diagnose(nodes_with("a/b", values), HOT, "--output-all", form="md")
    assert [line.split(" | ")[1] for line in text.splitlines()[2:]] == list(map(repr, values))
    rows = fleet.rows(nodes_with("a/b", [0.99999999999, 1.5e-11, 1.23456789012e-16, math.inf]), HOT,
                      "--output-all")
    assert [row["a/b"] for row in rows.values()] == [1, 0, 1.23456789e-16, None]


def test_failure_check_drops_repeated_details_only_up_to_itself(fleet):
    nodes = {"a": {"t/code": 0, "gpu/heat": 1}, "b": {}}
    failed = {"failed": rule("failure_check", "x>0", ["t/code", "gone/code"], "Own")}
    again = {"again": HOT["hot"]}
    row = fleet.rows(nodes, HOT | again | failed)["b"]
    assert row["Defective Details"] == "gone/code_miss,gpu/heat_miss,t/code_miss"
    assert row["Category"] == "FailedTest,Own"
    row = fleet.rows(nodes, HOT | failed | again)["b"]
    assert row["Defective Details"].count("gpu/heat_miss") == 2


def test_the_terminal_and_json_say_which_nodes_failed_and_why(fleet):
    nodes = {"good": {"mem/bw": 10}, "bad\x1b[2J": {"mem/bw": 8}}
    fleet.rows(nodes, SLOWER, baseline={"mem": 10})
    assert re.search(r"bad +Mem +mem/bw +8 +10 +-20.0% +bw: x<-0.05", fleet.done.stdout)
    assert "1 of 2 nodes defective" in fleet.done.stdout and "\x1b" not in fleet.done.stdout
    fleet.rows(nodes, SLOWER, "--json", "--strict", baseline={"mem": 10}, code=1)
    result = json.loads(fleet.done.stdout)
    assert [node["accept"] for node in result["nodes"]] == [True, False]
    [finding] = result["nodes"][1]["findings"]
    assert (finding["metric"], finding["change"], finding["rule"]) == ("mem/bw", -0.2, "bw")
    assert result["output"] == "out/diagnosis_summary.jsonl"


@pytest.mark.parametrize("baseline", [None, {}, {"mem/bw": 0}, {"mem/bw": None}, {"mem/bw": "x"}])
def test_a_value_without_a_baseline_is_an_error(fleet, baseline):
    fleet.diagnose(nodes_with("mem/bw", [1]), SLOWER, baseline=baseline, code=2)
    assert re.search(r"rules.yaml:\d+: rule 'bw' needs a baseline for mem/bw", fleet.done.stderr)
    assert fleet.rows(nodes_with("mem/bw", [None]), SLOWER, baseline=baseline) == {}


@pytest.mark.parametrize("test", [
    "__import__('os').system('touch ran')==0",
    "(" * 500 + "x" + ")" * 500 + ">0",
    "x" + "+1" * 5000 + ">0",
], ids=["code", "deep", "long"])
def test_criteria_are_parsed_within_limits(fleet, test):
    fleet.diagnose(nodes_with("a/b", [1]), {"r": rule("value", test, "a/b")}, code=2)
    assert re.search(r"rules.yaml:\d+: criteria of rule 'r'", fleet.done.stderr)
    assert not (fleet.project.path / "ran").exists()


@pytest.mark.parametrize("pattern, hint", [
    ("mem-bw/h2d_bv", "matches nothing; nearest: mem-bw/h2d_bw:0, mem-bw/d2h_bw:0\n"),
    ("mem_bw/d2h_bw", "no benchmark is named exactly 'mem_bw'; nearest: mem-bw/d2h_bw:0"),
    (".*/h2d_bw", "no benchmark is named exactly '.*'"),
    ("mem-bw", "not of the form benchmark/metric; nearest: mem-bw/"),
])
def test_a_pattern_that_selects_nothing(fleet, pattern, hint):
    names = ("gpu-copy/heat", "mem-bw/h2d_bw:0", "mem-bw/h2d_bw:1", "mem-bw/d2h_bw:0")
    rules = {"r": rule("value", "x>0", pattern)}
    assert fleet.rows({"a": dict.fromkeys(names, 1)}, rules) == {}
    assert hint in fleet.done.stderr
    fleet.rows(None, rules, "--strict", code=1)


def test_a_missing_metric_warns_and_fails_only_when_strict(fleet):
    assert fleet.rows(nodes_with("gpu/heat", [60, math.nan]), HOT) == {}
    assert "raw.jsonl:2: node 'n1' is accepted although it lacks gpu/heat" in fleet.done.stderr
    fleet.rows(None, HOT, "--strict", code=1)


def test_a_bare_comparison_of_stored_values_fires_and_skips_gaps(fleet):
    spread = combination("min(label['links'].values())/max(label['links'].values())<0.9")
    nodes = {name: {f"link/bw:{i}": value for i, value in enumerate(values)} for name, values in
             dict(even=[None, 10, 10], first=[None, 5, 10], last=[10, 5, None], none=[]).items()}
    assert list(fleet.rows(nodes, {"links": STORED, "spread": spread})) == ["first", "last"]
    assert "links: from 5 (link/bw:1) to 10 (link/bw:2)" in fleet.done.stdout


@pytest.mark.parametrize("more, args, cell", [
    ({}, ["--output-all"], "1.2"),
    ({}, ["--decimal-place-value", "0"], "-50.0%"),
    ({"again": SLOWER["bw"]}, [], "-50.0%"),
    ({"then": rule("value", "x<0", "mem/bw")}, [], "1.2"),
])
def test_a_cell_is_formatted_by_what_it_holds(fleet, more, args, cell):
    text = fleet.diagnose(nodes_with("mem/bw", [1.2]), SLOWER | more, *args, form="md",
                          baseline={"mem/bw": 2.4})
    assert text.endswith(f" | {cell} |\n")


HOSTILE = ["<script>alert(1)</script>", "a|b", "*a*b*", "=1+1", "[x](y)", "&lt;",
           "\u00e9\U0001f680", "<r>rich</r>", "_a_ `b`", 'q"\\']


def test_names_stay_text(fleet):
    nodes = {name: {f"gpu/heat{name}": 90} for name in HOSTILE}
    assert sorted(fleet.rows(nodes, HOT)) == sorted(HOSTILE)
    assert fleet.diagnose(nodes, HOT).isascii()
    parser = HTMLParser()
    tags, texts = set(), set()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = texts.add
    parser.feed(fleet.diagnose(nodes, HOT, form="html"))
    assert tags == {"table", "thead", "tbody", "tr", "th", "td"} and texts > set(HOSTILE)
    lines = fleet.diagnose(nodes, HOT, form="md").splitlines()
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in lines} == {len(HOSTILE) + 4}
    assert not any("<script" in line for line in lines)


def test_commas_do_not_count_as_issues(fleet):
    rules = {"r": rule("value", "max(x,0)>1", "conv/dims")}
    row = fleet.rows({"a": {"conv/dims_[1,2,3]": 5}}, rules, "--output-all")["a"]
    assert row["Number Of Issues"] == 1


def test_the_rank_is_cut_off_plainly(fleet):
    rules = {"r": rule("variance", "x>0.5", "1a/x")}
    assert fleet.rows({"a": {"1a/x:1": 2}}, rules, baseline={"1a/x": 1})["a"]["1a/x:1"] == 1


NODES = [{"node": "a", "gpu/heat": 90, "a/}{\"": 1}, {"gpu/heat": 60.5, "node": 7}]
LINES = [json.dumps(node) for node in NODES]


@pytest.mark.parametrize("text", [
    "\ufeff" + "\r\n".join(LINES) + "\r\n\r\n",
    "\n" + "\n  \n".join(LINES),
    "".join(f"\ufeff{line}" for line in LINES),
    "\r".join(LINES),
    json.dumps(NODES),
    json.dumps(NODES, indent=0),
    "\n".join(json.dumps(node, indent=2) for node in NODES),
], ids=["windows", "blank", "joined", "cr", "array", "tall-array", "pretty"])
def test_raw_data_as_people_save_it(fleet, text):
    fleet.raw.write_text("\n".join(LINES) + "\n")
    clean = fleet.rows(None, HOT, "--output-all")
    fleet.raw.write_bytes(text.encode())
    assert fleet.rows(None, HOT, "--output-all") == clean and list(clean) == ["a", "7"]


@pytest.mark.parametrize("name", ["cafe", "caf\u00e9"])
def test_a_line_is_read_alike_whatever_its_alphabet(fleet, name):
    fleet.raw.write_bytes(f'{{"node": "{name}", "gpu/heat": 90,}}\n'.encode())
    assert fleet.rows(None, HOT)[name]["gpu/heat"] == 90
    fleet.raw.write_bytes(f'{{"node": "{name}", "gpu/heat": 90.5.1}}\n'.encode())
    fleet.diagnose(None, HOT, code=2)
    assert "raw.jsonl:1: not valid JSON" in fleet.done.stderr


GOOD = b'{"node": "a", "gpu/heat": 1}\n'


@pytest.mark.parametrize("content, message", [
    (b"\n", "1: the file is empty"),
    (GOOD + b'{"node": "b", "gpu/heat": 1,5}\n', "2: not valid JSON"),
    (GOOD + b'{"node": "b", "gpu/he\n' + GOOD, "2: the object has no end"),
    (GOOD + b'{"node": "b",\n' + GOOD, "2: the object has no end"),
    (b'{\n "node": "a",\n "gpu/heat": x\n}\n', "3: not valid JSON"),
    (b"[\n" + GOOD, "2: the array has no end"),
    (GOOD + b"Traceback\n", "2: 'Traceback' is not a JSON object"),
    (GOOD + b'\n{"gpu/heat": 1}\n', "3: the object names no machine"),
    (GOOD + GOOD, "2: node 'a' is also on line 1"),
    (GOOD + b'{"node": "b", "gpu/heat": "61"}\n', "2: gpu/heat holds the text '61'"),
    (GOOD + b'{"node": "caf\xe9"}\n', "2: a name is not in UTF-8"),
    (GOOD.decode().encode("utf-16"), "1: a NUL byte"),
    (b'{"a": ' + b"[" * 100000, "1: not valid JSON (nesting too deep)"),
    (b'{"a": "' + b"x" * (17 << 20) + b'"}', "1: the object is larger than the limit of 16 MiB"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_line_gets_its_number(fleet, content, message):
    fleet.raw.write_bytes(content)
    fleet.diagnose(None, HOT, code=2)
    assert f"raw.jsonl:{message}" in fleet.done.stderr


def test_threads_keep_the_order_of_nodes_columns_and_errors(fleet):
    nodes = {f"n{i}": {f"late/m{i // 50}": i, "gpu/heat": i % 100} for i in range(700)}
    rows = fleet.rows(nodes, HOT, "--output-all")
    assert list(rows) == list(nodes)
    assert list(rows["n0"])[4:] == list({name: 0 for node in nodes.values() for name in node})
    for name, node in nodes.items():
        assert {key: value for key, value in rows[name].items()
                if "/" in key and value != "N/A"} == node
        assert rows[name]["Accept"] == (node["gpu/heat"] <= 85)
    with fleet.raw.open("a") as raw:
        raw.write('{"a": ?}\n' * 9 + "junk\n")
    fleet.diagnose(None, HOT, code=2)
    assert "raw.jsonl:701: " in fleet.done.stderr


def test_too_many_metrics_are_refused(fleet):
    fleet.diagnose({"a": {f"a/{i}": 0 for i in range(250001)}}, HOT, code=2)
    assert "pass the limit" in fleet.done.stderr


def workbook(fleet, command, nodes, rules, *args, **options):
    openpyxl = pytest.importorskip("openpyxl")
    probe = fleet.project.paceline("result", "diagnosis", "-d", "none", "-r", "none", code=2)
    if "built without libxlsxwriter" in probe.stderr:
        pytest.skip("built without libxlsxwriter")
    path = fleet.run(command, nodes, rules, *args, **options)
    return path and openpyxl.load_workbook(path)


def test_excel_marks_the_cells_that_break_any_criterion(fleet):
    rules = {"bw": rule("variance", "x<=-0.2 or x>=1", "mem/bw", "Mem")} | HOT
    nodes = {"ok": {"mem/bw:0": 10, "mem/bw:1": 10, "gpu/heat": None},
             "bad": {"mem/bw:0": 7.5, "mem/bw:1": 11, "gpu/heat": math.inf}}
    book = workbook(fleet, "diagnosis", nodes, rules, baseline={"mem/bw": 10})
    assert book.sheetnames == ["Raw Data", "Not Accept"]
    assert list(book["Raw Data"].values) == [
        (None, "mem/bw:0", "mem/bw:1", "gpu/heat"), ("ok", 10, 10, None), ("bad", 7.5, 11, "inf")]
    [row] = book["Not Accept"].iter_rows(min_row=2)
    assert [cell.value for cell in row[:2]] == ["bad", "Heat,Mem"]
    assert [(cell.value, cell.number_format, cell.fill.fgColor.rgb) for cell in row[3:]] == [
        ("inf", "General", "FFFFC7CE"), (-0.25, "0.00%", "FFFFC7CE"), (0.1, "0.00%", "00000000")]


def test_excel_keeps_names_as_text_within_its_limits(fleet):
    nodes = {name: {"gpu/heat": 90, "=cmd/x": "=A1"} for name in HOSTILE}
    nodes["long"] = {"gpu/heat_" + "\u00e9" * 99 + f":{i}": 90 for i in range(400)}
    book = workbook(fleet, "diagnosis", nodes, HOT)
    assert [cell.value for cell in book["Raw Data"]["A"][1:]] == list(nodes)
    cells = [cell for sheet in book for row in sheet.rows for cell in row]
    assert {cell.data_type for cell in cells} <= {"s", "n"}
    longest = max((cell.value for cell in cells if cell.data_type == "s"), key=len)
    assert len(longest) <= 32767 and longest.endswith("\u2026")
    workbook(fleet, "diagnosis", {"a": {f"a/{i}": 0 for i in range(16384)}}, HOT, code=2)
    assert "Excel has 16384" in fleet.done.stderr


def test_excel_summary_merges_each_category(fleet):
    rules = {"a": dict(statistics=["min", "max"], categories="=One", metrics="a/b"),
             "b": dict(statistics=["std", "mean"], categories="Two", metrics="a/c")}
    nodes = {"x": {"a/b": 1, "a/c": 1.239}, "y": {"a/b": 2}}
    sheet = workbook(fleet, "summary", nodes, rules, "--output-file-format", "excel")["Summary"]
    assert list(sheet.values) == [("=One", "a/b", "min", 1), (None, "a/b", "max", 2),
                                  ("Two", "a/c", "std", None), (None, "a/c", "mean", 1.24)]
    assert sorted(map(str, sheet.merged_cells.ranges)) == ["A1:A2", "A3:A4"]
