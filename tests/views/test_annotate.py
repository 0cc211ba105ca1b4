"""annotate: calls and samples by line and by instruction."""

import collections
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import tracefile
from support.views import WORK, annotated, by_mark, calls, counts
from support.building import build
from support.marks import needs_perf
from support.paths import PROGRAMS
from support.tracefile import ADDRESS_IN_KERNEL, ADDRESS_IN_TRACER, FAULTS, Function, Sample


def written(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name).absolute()


@pytest.mark.parametrize("compiler, style, flags", [
    ("gcc", "pg", []), ("gcc", "pg", ["-gdwarf-4", "-no-pie", "-fno-plt"]),
    ("gcc", "pg", ["-gsplit-dwarf"]), ("gcc", None, ["-fpatchable-function-entry=5"]),
    ("clang", "pg", []), ("clang", "fentry", ["-gdwarf-4"]), ("gcc", "cyg", []),
    ("clang", "cyg", [])])
def test_each_line_has_its_calls(ftr, compiler, style, flags):
    program = build("views/annotated.c", style=style, compiler=compiler, flags=["-O2", *flags])
    ftr("record", *([] if style else ["-P", "."]), program)
    work = annotated(ftr, "work")
    assert calls(work) == {**WORK, **({"inlining": {"twice": 3}} if style == "cyg" else {})}
    assert [code["name"] for code in by_mark(work)["inlining"]["inlined"]] == ["twice"]
    assert work["calls"] == 1 and not work["unplaced"]
    assert sum(line["time_ns"] for line in work["lines"]) == work["total_ns"] - work["self_ns"]
    assert calls(annotated(ftr, "jumper")) == {"jump-leaf": {"leaf": 5}, "jump-other": {"other": 2}}
    twice = annotated(ftr, "twice")
    assert calls(twice) == {"twice-first": {"leaf": 4}, "twice-second": {"leaf": 4}}
    assert twice["inlined_in"] == ["main", "work"]
    assert twice["file"] == str(PROGRAMS / "views/annotated.h")


def callgrind_calls(program):
    """Counts by file and line, of the calls that the program's own sources make."""
    subprocess.run(["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=counts",
                    "--compress-strings=no", "--compress-pos=no", program], check=True,
                   env={**os.environ, "LD_BIND_NOW": "1"})
    result, rows = collections.Counter(), Path("counts").read_text().splitlines()
    for row, following in zip(rows, rows[1:]):
        key, _, value = row.partition("=")
        if key in ("fl", "fi", "fe"):
            file = Path(value)
        elif key == "calls" and file.parent == PROGRAMS / "views":
            result[file.name, int(following.split()[0])] += int(value.split()[0])
    return result


def test_counts_equal_those_of_callgrind(optimised_ftr):
    program = build("views/annotated.c", style=None, flags=["-gdwarf-4"])
    optimised_ftr("record", "-P", ".", program)
    ours = {(Path(line["file"]).name, line["line"]): line["calls"]
            for name in ["main", "work", "jumper", "tree", "twice"]
            for line in annotated(optimised_ftr, name)["lines"]
            if line["calls"] and not line["inlined"]}
    assert len(ours) == 14
    assert ours == callgrind_calls(program)


def test_recursion_filters_and_text(ftr):
    ftr("record", build("views/annotated.c", style="pg"))
    tree = annotated(ftr, "tree")
    assert calls(tree) == {"tree-left": {"tree": 7}, "tree-right": {"tree": 7}}
    assert sum(line["time_ns"] for line in tree["lines"]) <= tree["total_ns"]
    assert calls(annotated(ftr, "work", "-F", "other")) == {"indirect": {"other": 9}}
    assert by_mark(annotated(ftr, "work", "-F", "other"))["indirect"]["time_ns"] > 0
    assert counts(annotated(ftr, "work", "--no-libcall")["unplaced"]) == {"compare": 1}
    text = ftr("annotate", "work").stdout
    assert re.search(r"^ +3 +[\d.]+ .s +\d+ {18}sink = leaf\(i\); .*  -> leaf$", text, re.M)
    assert re.search(r"^ +12 +[\d.]+ .s +-> leaf$", text, re.M) and "[inlined: twice]" in text
    ranked = sorted((row for row in ftr.json("report")["functions"] if row["file"]),
                    key=lambda row: -row["self_ns"])
    hottest = ftr.json("annotate", "--top", "2")["functions"]
    assert [row["self_ns"] for row in hottest] == [row["self_ns"] for row in ranked[:2]]
    assert "did you mean 'work'" in ftr("annotate", "wrok", status=1).stderr


@pytest.mark.parametrize("flags", [[], ["-g0"], ["-fno-plt"], ["-fuse-ld=mold"]])
def test_instructions_name_their_targets(ftr, flags):
    ftr("record", build("views/annotated.c", style="pg", flags=["-O2", *flags]))
    options = [] if "-g0" in flags else ["--disassemble"]
    work = annotated(ftr, "work", *options)
    assert work["symbols"] == ["work", "work.cold"] and bool(work["lines"]) == bool(options)
    made = collections.Counter()
    for instruction in work["instructions"]:
        assert not instruction["calls"] or instruction["text"].startswith("call")
        made[instruction["target"]] += instruction["calls"]
    assert +made == {"leaf": 9, None: 21, "jumper": 7, "rare": 1, "getppid": 1, "qsort": 1,
                     "tree": 1}
    text = ftr("annotate", "work", "--all", *options).stdout
    assert re.search(r"j\w+ +0x\w+ <work\+0x\w+>", text) and "in work.cold:" in text
    assert ("/* outer */" in text) == bool(options)


def test_unknown_instructions_do_not_garble_the_next(ftr):
    ftr("record", build(written("odd.c", r"""
        void odd(void) { __asm__(".byte 6; vpdpbusd 64(%rax,%rbx), %zmm1, %zmm2;"
                                 "vgf2p8affineqb $3, 999(%rax), %ymm1, %ymm2; cpuid"); }
        int main(void) { return 0; }"""), style="pg"))
    listed = annotated(ftr, "odd", "--disassemble")["instructions"]
    at = [row["text"] for row in listed].index(".byte   0x06")
    assert [row["size"] for row in listed[at:at + 4]] == [1, 8, 10, 2]
    assert listed[at + 3]["text"] == "cpuid"


@pytest.mark.parametrize("flags", [[], ["-Wl,--build-id=none"]])
def test_a_changed_binary_is_refused(ftr, flags):
    ftr("record", build("views/annotated.c", style="pg", flags=flags))
    assert calls(annotated(ftr, "work")) == WORK
    build("views/annotated.c", style="pg", flags=["-O1", *flags])
    for name in ["work"], ["twice"], []:
        result = ftr("annotate", *name, status=1)
        assert f"{Path('annotated').absolute()} has " in result.stderr and not result.stdout
    os.remove("annotated")
    assert "annotated: No such file" in ftr("annotate", "work", status=1).stderr


def test_separate_debug_file(ftr):
    program = build("views/annotated.c", style="pg")
    subprocess.run(["objcopy", "--only-keep-debug", "--compress-debug-sections", program,
                    "a.debug"], check=True)
    subprocess.run(["objcopy", "--strip-all", "--add-gnu-debuglink=a.debug", program], check=True)
    ftr("record", program)
    assert calls(annotated(ftr, "work")) == WORK


def test_odd_and_moved_sources(ftr):
    source = written("old/odd.c", b"\xef\xbb\xbfvoid f(void) {}\r\nint main(void) {\r\n"
                                  b"\tf();\t// \xff\x1b[2J\r\tf(); }")
    ftr("record", build(source, style="pg"))
    assert annotated(ftr, "f")["lines"][0]["text"] == "void f(void) {}"
    expected = [(2, "int main(void) {", 0), (3, "\tf();\t// \\xff\x1b[2J", 1), (4, "\tf(); }", 1)]

    def lines(*options):
        return [(row["line"], row["text"], row["calls"])
                for row in annotated(ftr, "main", *options)["lines"]]

    assert lines() == expected
    text = ftr("annotate", "main").stdout
    assert "3          f();    // \\xff\\x1b[2J" in text and "newer" not in text
    shutil.move("old", "new")
    assert lines() == [(line, None, count) for line, _, count in expected]
    assert "odd.c: No such file or directory; --source-map" in ftr("annotate", "main").stdout
    assert lines("--source-map", f"{os.getcwd()}/ol=ne") != expected
    moved = ["--source-map", "/=/nowhere", "--source-map", f"{source.parent}/=new"]
    assert lines(*moved) == expected
    assert "[old/odd.c:2 in odd]" in text and lines("--source-map", "old=new") == expected
    os.utime("new/odd.c", (0, os.stat("odd").st_mtime + 9))
    assert "new/odd.c is newer than the binary" in ftr("annotate", "main", *moved).stdout


def test_a_missing_source_is_named_as_a_map_matches_it(ftr):
    source = written("old/a.c", "int main(void) { return 0; }")
    flags = [f"-fdebug-prefix-map={os.getcwd()}=.", f"-fdebug-prefix-map={source.parent}=lib"]
    ftr("record", build(source, style="pg", flags=flags))
    assert "Cannot read lib/a.c: No such file" in ftr("annotate", "main").stdout
    assert "return 0" in ftr("annotate", "main", "--source-map", "lib=old").stdout


def test_a_stripped_function_and_a_resolver(ftr):
    ftr("record", build(written("pick.c", """
        static void plain(void) {}
        __attribute__((no_instrument_function)) static void *pick(void) { return plain; }
        void picked(void) __attribute__((ifunc("pick")));
        int main(void) { picked(); }"""), style="pg"))
    assert annotated(ftr, "pick")["resolver"] and not annotated(ftr, "plain")["resolver"]
    assert annotated(ftr, "picked") == annotated(ftr, "plain")
    ftr("record", build("views/annotated.c", style="pg", flags=["-s"]))
    name, = (name for name, count in ftr.calls().items() if count == 15)
    tree = annotated(ftr, name)
    assert name.startswith("annotated+0x") and not tree["lines"]
    assert [row["calls"] for row in tree["instructions"] if row["calls"]] == [7, 7]


def test_cold_lines_are_left_out(ftr):
    filler = "n++;\n" * 50
    source = f"int n; void f(void) {{}}\nint main(void) {{\n{filler}f();\n{filler}}}\n"
    ftr("record", build(written("long.c", source), style="pg"))
    text = ftr("annotate", "main").stdout
    assert re.findall(r"\.\.\. (\d+) lines", text) == ["44", "48"] and text.count("n++") == 9
    assert ftr("annotate", "main", "--all").stdout.count("n++") == 100


@needs_perf
def test_the_runtimes_functions_are_not_the_programs(ftr):
    ftr("record", "--sample", build(written("busy.c", """
        void f(void) {}
        int main(void) { for (int i = 0; i < 500000; i++) f(); }"""), style="pg"))
    assert ftr.json("info")["sampling"]["events"][0]["tracer_samples"]
    assert "Self time includes code with no hooks" in ftr("annotate", "main").stdout
    for name in "mcount", "dlclose":
        [function] = ftr.json("annotate", name)["functions"]
        assert function["module"].endswith("libc.so.6")


def test_namesakes(ftr):
    sources = [written(f"{name}.c", f"static void same(void) {{}}\nvoid {name}(void) {{ same(); }}")
               for name in "abc"]
    main = written("m.c", "void a(void), b(void); int main(void) { a(); b(); b(); }")
    ftr("record", build(main, *sources, style="pg"))
    assert {Path(row["file"]).name: row["calls"]
            for row in ftr.json("annotate", "same")["functions"]} == {"a.c": 1, "b.c": 2}
    assert annotated(ftr, "same (b.c)")["calls"] == 2


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_cxx_names(ftr, compiler):
    ftr("record", build(written("names.cpp", """
        volatile int sink;
        namespace ns {
        [[gnu::noinline]] void leaf() { sink = 1; }
        [[gnu::always_inline]] static inline void hidden() {
            leaf(); /* hidden */
        }
        template <class T> [[gnu::noinline]] void each(T) {
            hidden(); /* each */
        }
        }
        int main() { ns::each(1); ns::each(1.0); }"""), style="pg", compiler=compiler))
    assert calls(annotated(ftr, "ns::each")) == {"each": {"ns::leaf": 2}}
    assert annotated(ftr, "ns::each")["calls"] == 2
    assert re.search(r"Compiled as: .*each<double>.*each<int>", ftr("annotate", "ns::each").stdout)
    assert calls(annotated(ftr, "ns::hidden")) == {"hidden": {"ns::leaf": 2}}


def test_rust_names(optimised_ftr):
    written("app.rs", """
        #[inline(never)] fn leaf(n: usize) -> usize { n + 1 }
        #[inline(always)] fn both(n: usize) -> usize {
            leaf(leaf(n)) /* both */
        }
        fn main() { std::process::exit(both(std::env::args().count()) as i32 - 3); }
        """)
    subprocess.run(["rustc", "-g", "app.rs"], check=True)
    optimised_ftr("record", "-P", "^app::", "./app")
    assert calls(annotated(optimised_ftr, "app::both")) == {"both": {"app::leaf": 2}}


def test_shares_are_by_weight_and_leave_out_the_tracer(ftr):
    program = Path(build("views/annotated.c", style="pg",
                         flags=["-Wl,--build-id=0x12345678"])).resolve()
    ftr("record", program)
    work = annotated(ftr, "work", "--disassemble")
    offsets = {row["line"]: row["address"] - 0x1000 for row in work["instructions"] if row["calls"]}
    host, lines = Function("host", module=str(program)), by_mark(work)

    def sample(time, mark, weight, **options):
        return Sample(time, host, weight, offsets[lines[mark]["line"]], **options)

    trace = tracefile.Trace().thread(
        sample(10, "outer", 500), sample(20, "outer", 250), sample(30, "inlining", 250),
        sample(40, "tree", 600, flags=ADDRESS_IN_TRACER),
        sample(50, "tree", 400, flags=ADDRESS_IN_KERNEL), sample(60, "library", 9, counter=FAULTS))
    trace.tables[tracefile.MODULES][0] = (str(program), "12345678")
    trace.write()

    def shares(*options):
        return {mark: (line["samples"], line["percent"])
                for mark, line in by_mark(annotated(ftr, "work", *options)).items()
                if line["samples"]}

    assert shares() == {"outer": (2, 75), "inlining": (1, 25)}
    assert shares("--sample-event", "page-faults") == {"library": (1, 100)}
    assert annotated(ftr, "work")["percent"] == 50
    assert annotated(ftr, "twice")["weight"] == 250
    assert "[inlined: twice 25.00%]" in ftr("annotate", "work").stdout
    assert "only of cpu-clock" in ftr("annotate", "--sample-event", "cycles", status=1).stderr


@needs_perf
@pytest.mark.parametrize("style", ["pg", None])
def test_a_planted_loop_has_its_share(optimised_ftr, style):
    """Every page fault is a sample, so the shares are exact."""
    program = build("views/planted_loop.c", style=style, flags=["-O1"])
    optimised_ftr("record", "--sample-event", "page-faults", "--no-libcall", program)
    planted = annotated(optimised_ftr, "planted", "--disassemble")
    lines = by_mark(planted)
    assert [(lines[mark]["samples"], round(lines[mark]["percent"])) for mark in ("most", "rest")
            ] == [(400, 80), (100, 20)]
    for rows in planted["lines"], planted["instructions"]:
        assert sum(row["samples"] for row in rows) == planted["samples"]
    lesser = annotated(optimised_ftr, "lesser")
    assert lesser["samples"] == lines["rest"]["inlined"][0]["samples"] == 100
    assert by_mark(lesser)["within"]["percent"] == 100
    assert re.search(r"^ (79|80)\.\d\d% .*most", optimised_ftr("annotate", "planted").stdout, re.M)
