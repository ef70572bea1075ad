"""Each side runs its own commit, built with what is there today, on input that is known."""

import json
import resource
import subprocess

import pytest

from own_timer import BRIEF, READ_T, c_printer, printer, row_of_t
from project import needs

pytestmark = needs("cc", "make")
MAKE = "build: make\nrun: ./p\n" + READ_T


def change(project, *args, code=None, env=None):
    return row_of_t(project.json("compare", *args, *BRIEF, code=code, env=env))["change"]


def time_commits(project, count=3):
    for _ in range(count):
        project.commit()
        project.paceline("run", "-n", "2")


def test_git_in_a_build_sees_its_own_commit_even_inside_the_workspace(project):
    makefile = ("p:\n\tgit describe --tags > version\n"
                "\tinstall $$(git rev-parse --show-toplevel)/source p\n")
    project.commit({"paceline.yaml": MAKE, "Makefile": makefile, ".gitignore": "cache",
                    "source": "#!/bin/sh\necho t=10; grep -qx v1 version"})
    project.git("tag", "v1")
    project.commit({"source": "#!/bin/sh\necho t=40; grep -q v1-1 version"})
    before = project.git("for-each-ref") + project.git("worktree", "list")
    inside = {"PACELINE_CACHE": str(project.path / "cache")}
    assert change(project, "v1", "HEAD", env=inside) == pytest.approx(3)
    assert project.git("for-each-ref") + project.git("worktree", "list") == before


@pytest.mark.parametrize("kind", ["compiler", "header", "library", "generator"])
def test_a_cached_base_is_built_again_when_something_outside_changes(project, tmp_path, kind):
    def install(cost):
        files = {"compiler": {"mycc": f'#!/bin/sh\nexec cc -DCOST={cost} "$@"'},
                 "header": {"cost.h": f"#define COST {cost}"},
                 "library": {"cost.c": f"int COST = {cost};"},
                 "generator": {"say": f"#!/bin/sh\necho {cost}"}}[kind]
        project.write({f"../{name}": text for name, text in files.items()})
        if kind == "library":
            subprocess.run("cc -c cost.c; ar rc libcost.a cost.o", shell=True, cwd=tmp_path)

    recipe = {"compiler": f"{tmp_path}/mycc p.c", "header": f"cc -include {tmp_path}/cost.h p.c",
              "library": f"cc p.c -L{tmp_path} -lcost",
              "generator": f"cc -DCOST=$$({tmp_path}/say) p.c"}[kind]
    declared = "extern int COST;\n" * (kind == "library")
    install(100)
    project.commit({"paceline.yaml": MAKE, "Makefile": f"p: p.c\n\t{recipe} -o p\n",
                    "p.c": declared + c_printer("COST")})
    project.paceline("run", "HEAD", "-n", "1")
    install(200)
    project.commit({"p.c": declared + c_printer("COST + 2")})
    row = row_of_t(project.json("compare", "HEAD~", "HEAD", *BRIEF))
    assert (row["base"], row["head"]) == (200, pytest.approx(202))


def test_the_record_has_the_compiler_and_the_flags_that_were_used(project):
    project.commit({"paceline.yaml": MAKE, "p.c": c_printer(1),
                    "Makefile": "CFLAGS = -O3 -funroll-loops\np: p.c\n"})
    project.paceline("run", "-n", "1")
    sample = json.loads(project.paceline("export", "--format", "jsonl").stdout.splitlines()[0])
    version = subprocess.run(["cc", "--version"], capture_output=True, text=True).stdout
    assert sample["compiler"] == version.splitlines()[0] and "-O3 -funroll-loops" in sample["flags"]


def test_the_base_is_built_in_its_own_directory(project):
    config = "directory: {}\nbuild: install source p\nrun: ./p\n" + READ_T
    project.commit({"paceline.yaml": config.replace("{}", "old"), "old/source": printer(1)["p"]})
    project.git("mv", "old", "new")
    project.commit({"paceline.yaml": config.replace("{}", "new"), "new/source": printer(4)["p"]})
    assert change(project, "HEAD~", "HEAD", code=1) == pytest.approx(3)


def test_a_committed_generated_file_follows_an_edit_of_its_source(project):
    makefile = "p: p.c cost.h\n\tcc -include cost.h p.c -o p\ncost.h: spec\n\tcp spec cost.h\n"
    project.commit({"paceline.yaml": MAKE, "Makefile": makefile, "p.c": c_printer("COST"),
                    "spec": "#define COST 1", "cost.h": "#define COST 1"})
    project.write({"spec": "#define COST 4"})
    assert change(project, "HEAD", code=1) == pytest.approx(3)


@pytest.mark.parametrize("committed", [False, True])
def test_an_edit_that_the_makefile_does_not_know_of_is_built(project, committed):
    project.commit({"paceline.yaml": MAKE, "Makefile": "p: p.c\n", "kernel.c": "enum { COST = 1 };",
                    "p.c": '#include "kernel.c"\n' + c_printer("COST")})
    base = project.git("rev-parse", "HEAD")
    project.write({"notes": "an edit"})
    project.paceline("run", "-n", "1")
    (project.commit if committed else project.write)({"kernel.c": "enum { COST = 2 };"})
    assert change(project, base, code=1) == pytest.approx(1)


def test_a_failure_that_the_makefile_ignores_leaves_no_old_program(project):
    project.commit({"paceline.yaml": MAKE, "Makefile": "p: p.c\n\tcc p.c -o p; echo done\n",
                    "p.c": c_printer(1)})
    project.paceline("run", "-n", "1")
    project.commit({"p.c": c_printer("1 +")})
    assert "could not start" in project.paceline("run", "-n", "1", code=3).stderr


@pytest.mark.parametrize("link, then, env, code", [
    ("", "true", "{}", 2), ("-Wl,-rpath,$PWD", "true", "{}", 0),
    ("", "true", "{LD_LIBRARY_PATH: $PWD:$LD_LIBRARY_PATH}", 0),
    ("-o linked", "install linked p", "{}", 2), ("", "install libcost.so.1 {}", "{}", 0)])
def test_a_program_must_load_the_library_of_its_commit(project, tmp_path, link, then, env, code):
    shared = "cc -shared -fPIC -Wl,-soname,libcost.so.1 cost.c -o"
    project.commit({"cost.c": "int cost(void) { return 1; }",
                    "p.c": "int cost(void);\n" + c_printer("cost()"),
                    "paceline.yaml": READ_T + f"""\
build:
  - {shared} libcost.so.1 && ln -s libcost.so.1 libcost.so
  - cc p.c -o p -L. -lcost {link} -Wl,-rpath,{tmp_path}
  - '{then.format(tmp_path)}'
run: ./p
env: {env}
"""})
    subprocess.run(f"{shared} ../libcost.so.1", shell=True, cwd=project.path, check=True)
    said = project.paceline("run", "-n", "1", code=code).stderr
    assert (f"p loads {tmp_path}/libcost.so.1 in place of" in said) == (code == 2)


def test_a_range_compiles_only_what_each_commit_touched(project, tmp_path):
    log = tmp_path / "calls"
    makefile = "p: p.o a.o b.o\n\tcc $^ -o p\n%.o: %.c\n\tcc -c $<; echo $< >> " + f"{log}\n"
    first = project.commit({"paceline.yaml": MAKE, "Makefile": makefile, "b.c": "int b;",
                            "p.c": "extern int a;\n" + c_printer("a"), "a.c": "int a = 0;"})
    for value in (1, 2, 3):
        project.commit({"a.c": f"int a = {value};"})
    rows = project.json("run", f"{first}..HEAD", "-n", "1")["results"]
    assert [row["median"] for row in rows if row["metric"] == "t"] == [1, 2, 3]
    assert sorted(log.read_text().split()) == ["a.c"] * 3 + ["b.c", "p.c"]


@pytest.mark.parametrize("kind", ["generator", "dataset", "driver", "variable", "directory"])
def test_other_input_is_another_workload_and_no_regression(project, tmp_path, kind):
    def provide(cost):
        project.write({"make-data": f"echo t={cost} > $PACELINE_DATA/n",
                       "../driver.c": c_printer(cost), f"in{cost}/p": printer(cost)["p"]})
        with open(project.path / "data", "wb") as data:
            data.seek(100_200_000 if kind == "dataset" else 0)
            data.write(f"t={cost}\n".encode())
            data.truncate(300 << 20 if kind == "dataset" else 9)
        project.env["OUTER"] = str(cost)
        project.write({".gitignore": "data", "paceline.yaml": READ_T + {
            "generator": "generate: sh make-data\nrun: cat $PACELINE_DATA/n",
            "dataset": "dataset: [data]\nrun: dd if=data bs=1 skip=100200000 count=4",
            "driver": f"build: cc {tmp_path}/driver.c -o p\nrun: ./p",
            "variable": "env: {SIZE: $OUTER}\nrun: sh -c 'printenv SIZE | sed s/^/t=/'",
            "directory": f"directory: in{cost}\nrun: ./p",
        }[kind]})

    provide(1)
    time_commits(project)
    assert row_of_t(project.json("check"))["verdict"] == "unchanged"
    provide(4)
    time_commits(project, 1)
    row = row_of_t(project.json("check"))
    assert (row["verdict"], row["head"]) == ("new", 4) and row["notes"]


@needs("git-lfs")
def test_an_lfs_file_is_its_content_on_both_sides(project):
    project.git("lfs", "install", "--local", "--skip-smudge")
    project.git("lfs", "track", "*.bin")
    project.commit({"paceline.yaml": "build: 'true'\nrun: ./p\n" + READ_T, "in.bin": "x" * 5000}
                   | printer("$(wc -c < in.bin)"))
    project.write(printer("$(wc -c < in.bin) # a comment"))
    row = row_of_t(project.json("compare", "HEAD", *BRIEF))
    assert (row["base"], row["head"]) == (5000, pytest.approx(5000))


def test_more_variants_than_open_files(project):
    variants = "".join(f"  v{number}: {{env: {{CFLAGS: -DV={number}}}}}\n" for number in range(40))
    project.commit({"paceline.yaml": "build: 'true'\nrun: 'true'\nvariants:\n" + variants})
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    report = project.json("run", "HEAD", "-n", "1",
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, hard)))
    assert {row["status"] for row in report["results"]} == {"ok"}


def test_a_run_cannot_spoil_the_checkout_for_a_later_command(project):
    config = "build: 'true'\nbenchmarks: {count: ./p, grow: echo >> table}\n" + READ_T
    project.commit({"paceline.yaml": config.replace("echo >> table", "'echo t=1 | tee -a table'"),
                    "table": "row\n"} | printer("$(wc -l < table)"))
    project.paceline("run", "HEAD", "-n", "2")
    project.commit(printer("$((2 * $(wc -l < table)))"))
    assert change(project, "HEAD~", "HEAD", "--benchmark", "count", code=1) == pytest.approx(1)


def test_two_sides_that_would_run_one_installed_file_are_refused(project, tmp_path):
    installed = tmp_path / "prefix" / "solver"
    config = f"build: install -D p {installed}\nrun: {installed}\n" + READ_T
    project.commit({"paceline.yaml": config} | printer(1))
    project.commit(printer(4))
    assert str(installed) in project.paceline("compare", "HEAD~", "HEAD", code=2).stderr


def test_a_library_of_the_working_tree_is_not_run_for_the_base(project):
    config = ("build: cc -shared -fPIC cost.c -o libcost.so && cc p.c -L. -lcost -o p\nrun: ./p\n"
              f"env: {{LD_LIBRARY_PATH: {project.path}}}\n" + READ_T)
    project.commit({"paceline.yaml": config, ".gitignore": "*.so", "cost.c": "int cost = 1;",
                    "p.c": "extern int cost;\n" + c_printer("cost")})
    project.commit({"cost.c": "int cost = 4;"})
    subprocess.run("cc -shared -fPIC cost.c -o libcost.so", shell=True, cwd=project.path)
    done = project.paceline("compare", "HEAD~", "HEAD", *BRIEF, code=None)
    assert done.returncode == 1 or (done.returncode == 2 and "libcost.so" in done.stderr)


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_hidden_edit_is_not_stored_as_the_commit(project, flag):
    project.commit({"paceline.yaml": "build: 'true'\nrun: ./p\n" + READ_T} | printer(1))
    project.git("update-index", flag, "p")
    project.write(printer(4))
    (row,) = [row for row in project.json("run", "-n", "1")["results"] if row["metric"] == "t"]
    assert (row["median"], row["dirty"]) in [(4, True), (1, False)]


def test_a_program_that_fails_only_when_watched_is_not_blamed(project):
    picky = "#!/bin/sh\ngrep -q 'TracerPid:.0' /proc/self/status && echo t=1"
    project.commit({"paceline.yaml": "run: ./p\n" + READ_T, "p": picky})
    assert {row["status"] for row in project.json("run", "HEAD", "-n", "2")["results"]} == {"ok"}


@needs("strace")
def test_where_watching_is_forbidden_nothing_is_reused_and_that_is_said_once(project, tmp_path):
    project.env["ASAN_OPTIONS"] = "detect_leaks=0"  # that cannot be done under strace
    under = ["strace", "--seccomp-bpf", "-f", "-e", "trace=execve", "-o", "/dev/null"]
    log = tmp_path / "builds"
    project.commit({"paceline.yaml": f"build: echo x >> {log}\nrun: 'true'"})
    for _ in range(2):
        assert project.paceline("run", "HEAD", "--force", under=under).stderr.count("watch") == 1
    assert log.read_text().split() == ["x", "x"]
    checks = project.json("doctor", "--budget", "0.1s", under=under, code=None)["checks"]
    assert [check["status"] for check in checks if check["name"] == "watching"] == ["warning"]
