"""The causes that `explain` and `scaling --explain` name, with real compilers and profilers.

Callgrind counts the same in every run, so the tests that need no threads use it.
"""

import platform

import pytest

from profiled import needs_perf
from project import needs

COUNTED = ("--profiler", "callgrind", "--budget", "0.01s", "--layouts", "off")
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the widths are of x86-64")

MAKEFILE = """
    CFLAGS = -O2 -MMD {}
    prog: main.o libk.a
    \t$(CC) $^ -o $@ -lm
    libk.a: src/k.o
    \tar rc $@ $^
    """
MAIN = """
    void relax(void), sweep(void), wave(int);
    int main(void) {{
        for (int t = 0; t < 200; t++)
            relax(), relax(), relax(), relax(), relax(), sweep(), wave({});
    }}
    """
KERNEL = """
    #include <math.h>{comment}
    float a[1024], b[1024];
    {attribute} static float limit(float x) {{
        return x * 0.25f + 1;
    }}
    void relax(void) {{
        for (int i = 0; i < 1024; i++) {{{branch}
            a[i] = a[i] * 0.5f + b[i];
        }}
    }}
    void sweep(void) {{
        for (int i = 0; i < 1024; i++)
            a[i] = limit(a[i]);
    }}
    void wave(int n) {{
        for (int i = 0; i < n; i++)
            a[i] = sinf(a[i]);
    }}
    """


def make_project(flags="", waves=10, comment="", attribute="inline", branch=""):
    return {
        "paceline.yaml": "build: make CC=gcc\nrun: ./prog\nwarmup: 0\n",
        "Makefile": MAKEFILE.format(flags),
        "main.c": MAIN.format(waves),
        "src/k.c": KERNEL.format(comment=comment, attribute=attribute, branch=branch),
    }


@on_x86
@needs("gcc", "valgrind", "objdump", "addr2line")
def test_lines_loops_and_decisions_are_matched_across_the_diff(project):
    project.commit(make_project())
    # The flag changes no code, so it must not take the blame.
    project.commit(make_project("-fno-common", 100, "\n    // Two more\n    // lines.",
                                "__attribute__((noinline))", "\n    if (b[i] < 0) break;"))
    result = project.json("explain", "HEAD~", "HEAD", "--disassemble", *COUNTED)
    finding = result["finding"]
    assert finding["text"].startswith(
        "src/k.c:9: the loop in relax was vectorised with 16-byte vectors, and now is not: "
        "control flow in loop. It takes ")
    assert (finding["cause"], finding["file"], finding["line"]) == ("vectorisation", "src/k.c", 9)
    [case] = result["cases"]
    assert {"step": "compile", "files": ["main.c", "src/k.c"], "base": [],
            "head": ["-fno-common"]} in case["flags"]
    [inlining] = [row for row in case["decisions"] if row["kind"] == "inlining"]
    assert inlining["text"].startswith("limit was inlined into sweep, and now is not: ")
    assert (inlining["line"], inlining["base_line"]) == (16, 13)
    assert {row["function"]: row for row in result["functions"]}["limit"]["base"] > 0

    lines = {row["text"]: row for row in case["lines"]}
    branch, call = lines["if (b[i] < 0) break;"], lines["a[i] = sinf(a[i]);"]
    assert (branch["line"], branch["base_line"], branch["edited"]) == (10, None, True)
    assert (call["line"], call["base_line"], call["edited"]) == (20, 17, False)
    assert call["library"] == "sinf" and call["head"] > 5 * call["base"] > 0
    base, head = case["loops"][0]["mix"].values()
    assert base["vector_bytes"] == 16 and head["vector"] == 0 and head["branches"] == 2
    assert any(row["text"].startswith("mulps") for row in base["disassembly"])
    assert sum(row["share"] for row in head["disassembly"]) == pytest.approx(1)
    assert project.git("status", "--porcelain", "--ignored") == ""


@on_x86
@needs("gcc", "valgrind", "objdump", "addr2line")
def test_a_flag_of_the_makefile_leads_and_a_comment_gets_no_cause(project):
    project.commit(make_project("-O3"))
    project.commit(make_project("-O3", comment=" // A comment."))
    assert project.json("explain", "HEAD~", "HEAD", *COUNTED, "--warmup", "1")["finding"] == {
        "text": "There is no cause to name, as both sides run the same program on the same input.",
        "cause": None, "function": None, "file": None, "line": None}
    project.commit(make_project("-O1"))
    text = " ".join(project.paceline("explain", "HEAD~", "HEAD", *COUNTED).stdout.split())
    assert "src/k.c:7: src/k.c was compiled with -O3, and now is compiled with -O1, so " in text
    assert "compile main.c, src/k.c -O3 -O1" in text and "flags same" not in text
    assert "% (within noise)" not in text


@on_x86
@needs("gfortran", "valgrind", "objdump", "addr2line")
def test_one_variant_of_fortran_beats_another_by_its_stride(project):
    project.commit({
        "paceline.yaml": """
            build: gfortran -O2 -fno-inline -cpp -c $SOURCE -o k.o && gfortran k.o -o prog
            run: ./prog
            warmup: 0
            variants: {rows: {env: {SOURCE: rows.f90}}, columns: {env: {SOURCE: columns.f90}}}
            """,
        **{f"{name}.f90": f"""
            real(8), save :: grid(512, 512) = 1
            call decay(grid, 512 + command_argument_count())
            contains
              subroutine decay(g, n)
                real(8) :: g(n, n)
                do j = 1, n
                  do i = 1, n
                    g({index}) = g({index}) * 0.5
                  end do
                end do
              end subroutine
            end
            """ for name, index in [("rows", "j, i"), ("columns", "i, j")]},
    })
    text = project.json("explain", "--variants", "rows,columns", *COUNTED)["finding"]["text"]
    assert text.startswith("columns beats rows at columns.f90:7: the loop in decay is walking "
                           "memory with a variable stride in rows, and walking memory in order")


THREADED = """
    double rows[64];
    static double series(long terms) {{
        double x = 0;
        for (long j = 0; j < terms; j++)
            x = 1 / (x + 1);
        return x;
    }}{more}
    void flux(void) {{
    #pragma omp parallel for schedule({schedule})
        for (int i = 0; i < 64; i++)
            rows[i] = series(i < 32 ? 30000 : 200000);
    }}
    int main(void) {{
        {first};
        flux();
    }}
    """
INIT = """
    void init(void) {
    #pragma omp parallel for
        for (int i = 0; i < 64; i++) rows[i] = series(10000);
    }"""
THREADED_CONFIG = """
    build: {} -O2 -fopenmp k.c -o prog
    run: ./prog
    env: {{OMP_WAIT_POLICY: passive}}
    layouts: off
    threshold: off
    warmup: 0
    threads: {}
    """


@needs_perf
@needs("clang", "objdump", "addr2line")
def test_clangs_regions_belong_to_their_functions_and_imbalance_is_named(project):
    project.commit({"paceline.yaml": THREADED_CONFIG.format("clang", 2),
                    "k.c": THREADED.format(more="", schedule="static, 1", first="")})
    project.commit({"k.c": THREADED.format(more=INIT, schedule="static", first="init()")})
    result = project.json("explain", "HEAD~", "HEAD")
    assert result["finding"]["text"].startswith("k.c:13: the parallel region in flux is unbalanced")
    assert not [row for row in result["functions"] if "omp_outlined" in row["function"]]
    flux, init = result["cases"][0]["split"]["regions"][:2]
    assert (flux["line"], flux["base_line"], init["function"]) == (13, 9, "init")
    assert flux["waiting"]["difference"] > 0.3 * flux["work"]["head"]


@needs_perf
@needs("gcc", "objdump", "addr2line")
def test_scaling_names_the_serial_part(project):
    source = THREADED.format(more="", schedule="static, 1", first="rows[0] = series(7000000)")
    project.commit({"paceline.yaml": THREADED_CONFIG.format("gcc", "[1, 2]"), "k.c": source})
    [explained] = project.json("scaling", "--explain", "-n", "1")["explained"]
    finding, split = explained["finding"], explained["split"]
    assert (finding["cause"], finding["file"]) == ("serial", "k.c") and finding["line"] in (4, 5)
    assert (split["base_threads"], split["head_threads"]) == (1, 2)
    assert 1.4 < split["serial"]["head"] / split["serial"]["base"] < 2.8


@needs("clang", "valgrind", "objdump", "addr2line")
def test_a_stored_verdict_chooses_the_case_and_callgrind_copes_with_clangs_dwarf(project):
    source = """
        #include <stdio.h>
        #include <stdlib.h>
        void spin(long turns) {{ for (volatile long i = 0; i < turns; i++); }}
        int main(int count, char **words) {{
            long turns = words[1][0] == 'b' ? {} : 1000;
            spin(turns);
            printf("cost %ld\\n", getenv("SILENT") ? 1 : turns);
        }}
        """
    project.commit({"k.c": source.format(1000), "main.c": "int other;", "paceline.yaml": """
        build: clang -O1 -g -fno-inline k.c main.c -o prog
        run: ./prog $which
        params: {which: [a, b]}
        metrics: {cost: {pattern: 'cost (\\d+)', unit: s}, elapsed: {threshold: off}}
        layouts: off
        warmup: 0
        """})
    project.commit({"k.c": source.format(400000)})
    project.paceline("compare", "HEAD~", "HEAD", "--budget", "0.2s", code=1)
    project.paceline("run", "HEAD", "-n", "1", "--force")
    # Now the program's own timer shows nothing, and the pairs are too few for the elapsed time.
    result = project.json("explain", "HEAD~", "HEAD", *COUNTED, "--budget", "0.0001s",
                          env={"SILENT": "1"})
    assert [row["params"] for row in result["cases"] if row["profiled_pairs"]] == [{"which": "b"}]
    assert "a stored comparison" in " ".join(result["cases"][0]["notes"])
    assert (result["finding"]["cause"], result["finding"]["function"]) == ("caller", "main")


# It does more work the further `spin` lies from the start of a cache line.
PLACED = """
    volatile long sum;
    __attribute__((noinline)) void spin(void) {
        long steps = 8000000 * (1 + (long)spin % 64 / 16);
        for (long i = 0; i < steps; i++)
            sum = sum * 3 + 1;
    }
    """


def moved_by(padding):
    return {
        "paceline.yaml": "build: gcc -O2 main.c padding.s k.c -o prog\nrun: ./prog\n",
        "main.c": "void spin(void);\nint main(void) { spin(); }\n",
        "padding.s": f".text\n.p2align 6\n.fill {64 + padding}, 1, 0\n"
                     '.section .note.GNU-stack, "", %progbits\n',
        "k.c": PLACED,
    }


@on_x86
@needs_perf
@needs("gcc", "objdump", "addr2line")
def test_code_that_only_moved_is_explained_by_its_placement(project):
    project.commit(moved_by(0))
    project.commit(moved_by(48))
    result = project.json("explain", "HEAD~", "HEAD", "--budget", "6s")
    assert (result["finding"]["cause"], result["finding"]["function"]) == ("placement", "spin")
    assert result["cases"][0]["as_built"] > 1


@on_x86
@needs_perf
@needs("gcc", "objdump", "addr2line")
def test_a_slight_change_over_the_layouts_hides_no_large_one_from_placement(project):
    # `own` makes the slight change certain. `noisy` never settles, so the verdict spares the
    # binaries as built too few pairs to prove anything.
    for padding, time in ((0, 100), (48, 102)):
        files = moved_by(padding)
        files["paceline.yaml"] += ("metrics: {own: {pattern: 'own (.+)', unit: ms},\n"
                                   "  noisy: {pattern: 'noisy (.+)', unit: ms, threshold: 0.1%}}\n")
        files["main.c"] = f"""
            #include <stdio.h>
            #include <sys/random.h>
            void spin(void);
            int main(void) {{
                unsigned char noise = 0;
                getrandom(&noise, 1, 0);
                spin();
                printf("own {time}\\nnoisy %d\\n", 2000 + noise);
            }}
            """
        project.commit(files)
    result = project.json("explain", "HEAD~", "HEAD", "--budget", "6s")
    assert (result["finding"]["cause"], result["finding"]["function"]) == ("placement", "spin")


@needs("gcc", "valgrind", "objdump", "addr2line")
def test_a_line_of_a_header_is_placed_in_the_header(project):
    header = """
        volatile long sum;
        void spin(void) {{
            for (long i = 0; i < 100000; i++)
                sum += {};
        }}
        """
    project.commit({"paceline.yaml": "build: gcc k.c main.c -o prog\nrun: ./prog\nwarmup: 0\n",
                    "main.c": "void spin(void);\nint main(void) { spin(); }\n",
                    "k.c": '#include "k.h"\n', "k.h": header.format("i")})
    project.commit({"k.h": header.format("i * sum % 7 * i % 11")})
    [case] = project.json("explain", "HEAD~", "HEAD", *COUNTED)["cases"]
    assert (case["lines"][0]["file"], case["lines"][0]["line"]) == ("k.h", 4)


@on_x86
@needs("gcc", "valgrind", "objdump", "addr2line")
def test_a_loop_that_calls_vector_functions_is_still_vectorised(project):
    source = """
        #include <math.h>
        double a[1024], b[1024];
        void relax(void) {{
            for (int i = 0; i < 1024; i++)
                a[i] = {};
        }}
        """
    project.commit({
        "paceline.yaml": "build: gcc -O3 -ffast-math k.c main.c -o prog -lm\n"
                         "run: ./prog\nwarmup: 0",
        "main.c": "void relax(void);\nint main(void) { for (int t = 0; t < 200; t++) relax(); }\n",
        "k.c": source.format("(((a[i] * 0.5 + b[i]) * b[i] + 2) * b[i] + 3) * b[i] + 4")})
    project.commit({"k.c": source.format("sin(cos(" * 8 + "b[i]" + "))" * 8 + " * 3")})
    result = project.json("explain", "HEAD~", "HEAD", *COUNTED)
    assert result["finding"]["function"] == "relax"
    assert not [row for row in result["cases"][0]["decisions"] if row["kind"] == "vectorisation"]


# The head is 3% slower as built. Four of its runs in a row as built stand for a change of the
# machine, after which it is four times as slow in every layout.
FICKLE = """
    #include <fcntl.h>
    #include <time.h>
    #include <unistd.h>
    extern char before[];
    __attribute__((noinline)) void spin(void) {{
        int log = open("{log}", O_WRONLY | O_CREAT | O_APPEND, 0666);
        int is_as_built = (unsigned long)((char *)spin - before) < 128;
        long in_a_row = lseek(log, 0, SEEK_END);
        if ({is_head} && in_a_row < 4)
            is_as_built ? write(log, "x", 1) : ftruncate(log, 0);
        long steps = !{is_head} ? 200 : in_a_row >= 4 ? 800 : is_as_built ? 206 : 200;
        while (clock() < steps * 200)
            for (volatile int i = 0; i < 9999; i++);
    }}
    """


@pytest.mark.slow
@on_x86
@needs_perf
@needs("gcc", "objdump", "addr2line")
def test_a_change_of_the_machine_is_not_taken_for_placement(project, tmp_path):
    for is_head in (0, 1):
        files = moved_by(0) | {"k.c": FICKLE.format(log=tmp_path / "log", is_head=is_head)}
        project.commit(files | {"padding.s": files["padding.s"].replace(
            ".fill", ".globl before\nbefore: .fill")})
    result = project.json("explain", "HEAD~", "HEAD", "--budget", "6s", "--no-overlap")
    # Noise may hide the 3%, and then the machine never changes and nothing is found.
    assert result["finding"] is None or result["finding"]["cause"] != "placement"
