"""Code layouts. The programs print where their code lies as their time, so verdicts are exact."""

import json
import subprocess

import pytest

from own_timer import BRIEF, READ_T, c_printer, printer, row_of_t
from project import needs

pytestmark = needs("cc")
# `t` is 100, 200, 300 or 400, by the place of `kernel` in its cache line.
MAIN = """
    #include <stdio.h>
    int kernel(int), work(void);
    int main(int argc, char **argv) {
        if (kernel(argc) != 11 || kernel(argc + 4) != -5) return 1;
        printf("t=%ld\\n", work() * (1 + (long)kernel % 64 / 16));
    }
"""
KERNEL = """
    __attribute__((used)) static void unused(void) { __asm__ volatile(".skip %d, 0x90"); }
    int work(void) { return %d; }
    %s int kernel(int n) {
        switch (n) {
        case 0: return work(); case 1: return 11; case 2: return n * work(); case 3: return 7;
        case 4: return work() + 3; case 5: return -n; default: return 0;
        }
    }
"""
CMAKE = """
    cmake_minimum_required(VERSION 3.16)
    project(p C)
    add_library(kernel SHARED kernel.c)
    add_executable(p main.c)
    target_link_libraries(p kernel)
    set_target_properties(p PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
    install(TARGETS p kernel)
"""
BUILDS = {
    "bare": ("cc -O2 main.c kernel.c -o p", []),
    "clang": ("clang -O2 main.c kernel.c -o p", ["clang"]),
    "archive": ("cc -O2 -c kernel.c && ar rc libk.a kernel.o && cc main.c -L. -lk -o p", []),
    "shared": ("cc -O2 -shared -fPIC kernel.c -o libk.so && "
               "cc main.c libk.so -Wl,-rpath,. -o p", []),
    "lto": ("cc -O2 -flto main.c kernel.c -o p", []),
    "clang lto": ("clang -O2 -flto -fuse-ld=lld main.c kernel.c -o p", ["clang", "ld.lld"]),
    "gold": ("cc -O2 -fuse-ld=gold main.c kernel.c -o p", ["ld.gold"]),
    "static, stripped": ("cc -O2 -static -s -Wl,--gc-sections main.c kernel.c -o p", []),
    "ccache": ("ccache cc -O2 -c kernel.c && cc main.c kernel.o -o p", ["ccache"]),
    "mpi": ("mpicc -O2 main.c kernel.c -o p", ["mpicc"]),
    "cmake, installed": ("cmake -B b -DCMAKE_C_FLAGS=-O2 -DCMAKE_INSTALL_PREFIX=i && "
                         "make -C b install && ln -sf i/bin/p p", ["cmake", "make"]),
    "meson": ("meson setup b --buildtype release && ninja -C b && cp b/p p", ["meson", "ninja"]),
}


def kernel(moved_by=0, work=100, attribute=""):
    return {"kernel.c": KERNEL % (16 + moved_by, work, attribute)}


def start(project, build=BUILDS["bare"][0], more=""):
    return project.commit({
        "paceline.yaml": f"build: {build}\nrun: ./p\n{READ_T}{more}", "main.c": MAIN,
        "CMakeLists.txt": CMAKE,
        "meson.build": "project('p', 'c')\nexecutable('p', 'main.c', 'kernel.c')"} | kernel())


def samples(project):
    lines = project.paceline("export", "--format", "jsonl").stdout.splitlines()
    return [row for row in map(json.loads, lines) if row["metric"] == "t"]


@pytest.mark.parametrize("build", [pytest.param(command, marks=needs(*tools), id=name)
                                   for name, (command, tools) in BUILDS.items()])
def test_a_function_meets_every_offset_whatever_builds_it(project, build):
    start(project, build)
    project.paceline("run", "HEAD", "-n", "4")
    assert sorted(row["value"] for row in samples(project)) == [100, 200, 300, 400]


@needs("gfortran")
def test_a_fortran_procedure_meets_every_offset(project):
    source = """
        subroutine kernel() bind(c)
        end subroutine
        program p
          use iso_c_binding
          interface
            subroutine kernel() bind(c)
            end subroutine
          end interface
          print '(a,i0)', 't=', modulo(transfer(c_funloc(kernel), 0_c_intptr_t), 64_c_intptr_t)
        end program
    """
    project.commit({"paceline.yaml": "build: gfortran -O2 p.f90 -o p\nrun: ./p\n" + READ_T,
                    "p.f90": source})
    project.paceline("run", "HEAD", "-n", "4")
    assert sorted(row["value"] for row in samples(project)) == [0, 16, 32, 48]


@needs("c++")
def test_exceptions_unwind_through_moved_code(project):
    source = """
        #include <cstdio>
        #include <stdexcept>
        #include <string>
        __attribute__((noinline)) static int inner(int n) {
            std::string kept(40, 'x');
            if (n > 0) throw std::runtime_error(kept);
            return n;
        }
        __attribute__((noinline)) int outer(int n) {
            std::string kept(50, 'y');
            return inner(n) + 1;
        }
        int main(int argc, char **) {
            try { return outer(argc); } catch (const std::exception &) {}
            printf("t=%ld\\n", (long)&outer % 64);
        }
    """
    project.commit({"paceline.yaml": "build: c++ -O2 -g p.cc -o p\nrun: ./p\n" + READ_T,
                    "p.cc": source})
    project.paceline("run", "HEAD", "-n", "4")
    assert sorted(row["value"] for row in samples(project)) == [0, 16, 32, 48]


def test_moved_code_is_unchanged_and_the_row_says_what_was_built(project):
    start(project)
    project.commit(kernel(moved_by=16))
    row = row_of_t(project.json("compare", "HEAD~", "HEAD", "--budget", "2s"))
    assert (row["verdict"], row["change"], row["layouts"]) == ("unchanged", 0, 4)
    assert abs(row["as_built"]) > 0.2 and "from placement alone" in row["notes"][-1]
    off = row_of_t(project.json("compare", "HEAD~", "HEAD", "--layouts", "off", *BRIEF, code=None))
    assert (off["change"], off["layouts"]) == (pytest.approx(row["as_built"]), 1)


@pytest.mark.parametrize("moved_by", [16, 32, 48])
def test_lucky_placement_hides_no_slowdown(project, moved_by):
    start(project)
    project.commit(kernel(moved_by, work=110))
    row = row_of_t(project.json("compare", "HEAD~", "HEAD", "--budget", "1s", code=1))
    assert row["change"] == pytest.approx(0.1)


def test_alignment_that_the_code_asks_for_gets_the_credit(project):
    start(project)
    project.commit(kernel(attribute="__attribute__((aligned(64)))"))
    row = row_of_t(project.json("compare", "HEAD~", "HEAD", "--budget", "2s"))
    assert (row["verdict"], row["head"] < 0.6 * row["base"]) == ("improved", True)


def test_history_has_no_step_from_moved_code_nor_from_the_switch(project):
    start(project)
    for _ in range(4):
        project.commit()
        project.paceline("run", "HEAD", "--layouts", "off")
    for moved_by in (0, 16, 32, 48):
        project.commit(kernel(moved_by))
        project.paceline("run", "HEAD")
        assert row_of_t(project.json("check"))["verdict"] != "regressed"
    assert row_of_t(project.json("check"))["head"] == pytest.approx(250)
    assert project.json("changes", "--series", "/t$")["changes"] == []
    project.commit(kernel(work=200))
    project.paceline("run", "HEAD")
    assert row_of_t(project.json("check", code=1))["change"] == pytest.approx(1)


def test_bisect_passes_over_moved_code(project):
    good = start(project)
    commits = [project.commit(kernel(moved_by, work))
               for moved_by, work in ((16, 100), (32, 100), (32, 130), (48, 130), (0, 130))]
    result = project.json("bisect", good, "HEAD", "--budget", "1s", code=1)
    assert [row["commit"] for row in result["culprits"]] == [commits[2]]


def test_a_layout_that_gives_another_answer_is_dropped_without_blame(project):
    start(project, more="check: {absent: [t=%d]}")
    as_built = subprocess.run(BUILDS["bare"][0] + " && ./p && rm p", shell=True, cwd=project.path,
                              capture_output=True, text=True).stdout
    wrong = 100 if "t=100" not in as_built else 200
    project.commit({"paceline.yaml": (project.path / "paceline.yaml").read_text() % wrong})
    project.commit(kernel(work=101))
    done = project.paceline("run", "HEAD~", "-n", "6")
    assert "not with its code moved" in done.stderr
    assert {row["value"] for row in samples(project)} == {100, 200, 300, 400} - {wrong}
    report = project.json("compare", "HEAD~", "HEAD", *BRIEF)
    assert row_of_t(report)["layouts"] == 3


def test_the_build_is_left_as_it_was_and_a_script_has_one_layout(project):
    start(project, more="prepare: test -x p")
    project.paceline("run", "HEAD", "-n", "2")
    subprocess.run(BUILDS["bare"][0] + " && mv p ..", shell=True, cwd=project.path)
    (cached,) = project.cache.glob("checkouts/*/*/p")
    assert cached.read_bytes() == (project.path.parent / "p").read_bytes()
    project.commit({"paceline.yaml": "run: ./p\n" + READ_T} | printer(1))
    project.commit(printer(2))
    assert row_of_t(project.json("compare", "HEAD~", *BRIEF, code=1))["layouts"] == 1


def test_no_short_function_straddles_two_pages(project):
    names = [f"f{number}" for number in range(200)]
    source = "".join(f'void {name}(void) {{ __asm__(".skip 90, 0x90"); }}\n' for name in names)
    source += "void (*volatile all[])(void) = {" + ", ".join(names) + """};
        int straddling(int n) {
            return n-- ? ((long)all[n] % 4096 > 4096 - 90) + straddling(n) : 0;
        }
    """
    project.commit({"paceline.yaml": "build: cc -O2 p.c -o p\nrun: ./p\n" + READ_T,
                    "p.c": source + c_printer("straddling(200)")})
    project.paceline("run", "HEAD", "-n", "4")
    assert {row["layout"]: row["value"] for row in samples(project)} == {1: 0, 2: 0, 3: 0, 4: 0}
