"""include/ftr.h: real programs that use it, and written traces with marks."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.building import LINKERS, build
from support.paths import BUILD, PROGRAMS, ROOT
from support.tracefile import US, Blocked, Mark, Trace, call, write

STRICT = [f"-I{ROOT}/include", "-Wall", "-Wextra", "-Wno-unused-parameter", "-pedantic", "-Wshadow",
          "-Werror"]
BARE = "outer{ inner{ <hello> } }"
NESTED = "nested{ outer{ leaf inner{ <hello> leaf } other } }"


def outline(ftr, *options):
    """The replay on one line, with marks in angle brackets and remarks in square ones."""
    words = []
    for line in ftr("replay", "-f", "none", *options).stdout.splitlines():
        line = re.sub(r"/\* mark: (.*) \*/", r"<\1>", line.strip())
        line = re.sub(r" /\* (?:.*: )?(inferred|suspended|unfinished) \*/", r"[\1]", line)
        line = re.sub(r" /\* .* \*/$|\(\);?| (?=\{)", "", line.replace("/* resumed */ ", "+"))
        if line and not line.startswith(("#", "/* waiting")):
            words.append(line)
    # A wait for the recorder may fall within a leaf.
    return " ".join(words).replace("{ }", "")


def traced(ftr, program, use, *options):
    ftr("record", "--no-libcall", *options, program, use)
    return outline(ftr, "-H", "^main$")


@pytest.fixture(scope="module", params=["cyg", "pg"])
def program(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "api"
    build("runtime/api.c", style=request.param, flags=STRICT, output=path)
    return str(path)


@pytest.mark.parametrize("use, expected", [
    ("nested", NESTED),
    ("across", "across{ start{ span{ leaf }[suspended] } +span{ leaf stop{ other } } leaf }"),
    ("unbalanced", "unbalanced{ outer{ forgotten[inferred] } +outer }"),
    ("jump", "jump{ around{ leap{ skipped[inferred] }[inferred] <landed> } }"),
    ("texts", f"texts{{ <{'é' * 255}> <> <\"a\"\\n\\x1b\\xff> {'é' * 127} <unnamed> }}"),
])
def test_regions_and_marks_nest_among_calls(ftr, program, use, expected):
    assert traced(ftr, program, use) == expected


@pytest.mark.parametrize("options, expected", [
    (["-F", "inner"], "inner{ <hello> leaf }"),
    (["-N", "inner"], "nested{ outer{ leaf other } }"),
    (["-H", "outer"], "nested{ leaf inner{ <hello> leaf } other }"),
    (["-t", "100m"], ""),
    (["-t", "100m", "-T", "inner@trace"], "nested{ outer{ inner{ <hello> } } }"),
    (["-T", "inner@trace_on", "--trace", "off"], "inner{ <hello> leaf } other"),
    (["-T", "inner@trace_off"], "nested{ outer{ leaf } }"),
    (["-T", "inner@finish"],
     "nested{ outer{ leaf inner[unfinished] }[unfinished] }[unfinished]"),
])
def test_regions_take_filters_and_triggers(optimised_ftr, program, options, expected):
    assert traced(optimised_ftr, program, "nested", *options) == expected


def test_threads_and_signal_handlers(ftr, program):
    ftr("record", program, "threads")
    calls = ftr.calls()
    assert (calls["round"], calls["handler"]) == (12000, 120)
    marks = re.findall(r" mark +\d+ (.*)", ftr("dump", "--format", "raw").stdout)
    assert sorted(marks) == sorted(4 * [f"{i:0{i % 60}d}" for i in range(3000)] + 120 * ["signal"])


def test_off_and_on(ftr, program):
    found = traced(ftr, program, "switches")
    assert re.findall(r"<\w+>|leaf|outer|seen\{ other \}", found) == [
        "<first>", "seen{ other }", "<last>"]
    found = traced(ftr, program, "switches", "--trace", "off")
    assert re.findall(r"<\w+>|leaf|outer|seen\{ other \}", found) == ["seen{ other }", "<last>"]


def test_a_region_goes_on_after_a_time_off(ftr):
    found = traced(ftr, build("runtime/api.c", style=None, flags=STRICT), "interrupted")
    assert found == f"lasting{{ brief[unfinished] }}[unfinished] +lasting{{ {30000 * 'many '}}}"


def test_a_snapshot_holds_what_came_just_before(ftr, program):
    ftr("record", "--no-libcall", "--ring", "1M", program, "snapshot")
    assert outline(ftr, "-d", "ftr.data.1", "-F", "nested") == NESTED
    assert "no --ring" in ftr("record", program, "snapshot").stderr


def test_a_snapshot_knows_of_no_later_time_off(ftr, program):
    ftr("record", "--ring", "1M", program, "snapshots")
    for intervals, path in enumerate(["ftr.data.1", "ftr.data.2", "ftr.data"]):
        assert len(ftr.json("info", "-d", path)["gaps"]) == intervals
        assert "".join(ftr.json("report", "-d", path)["warnings"]).count("from") == intervals


def test_a_region_can_trigger_a_snapshot(ftr, program):
    ftr("record", "--no-libcall", "--ring", "1M", "-T", "inner@snapshot", program, "nested")
    assert outline(ftr, "-d", "ftr.data.1", "-F", "inner") == "inner{ <hello> leaf }"


def test_an_aggregate_has_the_regions(ftr, program):
    ftr("record", "--aggregate", program, "threads")
    calls = ftr.calls()
    assert (calls["round"], calls["handler"]) == (12000, 120)


def test_a_forked_child_inherits_regions(optimised_ftr, program):
    assert "+forks{ +both{ <child> } }" in traced(optimised_ftr, program, "forks")
    assert optimised_ftr.calls()["both"] == 1


def test_names_are_bounded_and_the_loss_is_counted(optimised_ftr):
    result = optimised_ftr("record", build("runtime/api.c", style=None, flags=STRICT), "names")
    assert "over 65,536 names" in result.stderr
    assert re.search(r"65,536 calls, .* 10 lost", result.stderr)


@pytest.mark.parametrize("compiler, flags, linkers", [
    ("gcc", ["-std=c99", "-fno-pie", "-no-pie"], LINKERS),
    ("clang", ["-std=c11", "-fno-pie", "-no-pie"], LINKERS),
    ("clang", ["-fvisibility=hidden", "-fno-plt"], LINKERS),
    ("gcc", ["-O2", "-flto"], ["bfd"]),
])
def test_it_needs_no_hooks_and_no_library(optimised_ftr, compiler, flags, linkers):
    compiling = [flag for flag in flags if flag != "-no-pie"]
    build("runtime/api.c", style=None, compiler=compiler, flags=[*STRICT, *compiling, "-c"],
          output="api.o")
    for linker in filter(lambda name: shutil.which(f"ld.{name}"), linkers):
        subprocess.run([compiler, *flags, f"-fuse-ld={linker}", "api.o", "-o", "api"], check=True)
        subprocess.run(["./api", "nested"], check=True)
        assert "instrument" not in optimised_ftr("record", "./api", "nested").stderr
        assert outline(optimised_ftr) == BARE


@pytest.mark.parametrize("style, options", [("cyg", []), ("pg", []), (None, ["-P", "."])])
def test_the_header_never_shows(optimised_ftr, style, options):
    optimised_ftr("record", *options, build("runtime/api.c", style=style, flags=STRICT), "nested")
    names = set(optimised_ftr.calls())
    assert {"strcmp", "leaf", "inner"} <= names
    assert not [name for name in names if re.search("ftr|argz", name)]


def test_static_programs(optimised_ftr):
    subprocess.run([build("runtime/api.c", style=None, flags=[*STRICT, "-static"]), "nested"],
                   check=True)
    linked = build("runtime/api.c", style=None, flags=[*STRICT, "-static", BUILD / "libmcount.a"])
    subprocess.run([linked, "nested"], check=True)
    assert traced(optimised_ftr, linked, "nested") == BARE


def test_a_plugin(optimised_ftr):
    build("runtime/api.c", style=None, flags=[*STRICT, "-shared", "-fPIC", "-fvisibility=hidden"])
    Path("host.c").write_text("""#include <dlfcn.h>
        int main(int argc, char **argv) {
            return ((int (*)(int, char **))dlsym(dlopen("./api", RTLD_LAZY), "main"))(argc, argv);
        }""")
    assert traced(optimised_ftr, build(Path("host.c"), style=None), "nested") == BARE


def test_it_can_be_compiled_away():
    built = build("runtime/api.c", style=None, flags=[*STRICT, "-DFTR_DISABLE"])
    assert not re.search("ftr|argz", subprocess.check_output(["nm", built], text=True))


@pytest.mark.parametrize("compiler, style, ending", [
    ("gcc", "cyg", ""), ("gcc", "pg", "[inferred]"), ("clang", "cyg", "[inferred]")])
def test_exceptions(optimised_ftr, compiler, style, ending):
    shutil.copy(PROGRAMS / "runtime/api.c", "api.cpp")
    built = build(Path("api.cpp"), compiler=compiler, style=style, flags=[*STRICT, "-std=c++11"])
    assert traced(optimised_ftr, built, "catcher") == (
        f"catcher{{ tried{{ thrower{{ thrown }}{ending} }} <caught> }}")


def test_python_calls_and_regions_through_ctypes(optimised_ftr):
    Path("script.py").write_text("""if True:
        import ctypes
        request = ctypes.CDLL(None).ftr_request
        request.argtypes = ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t
        def begin(): return request(5, b"span", 0)
        def end(number): request(6, None, number)
        def leaf(): request(4, b"hello", 0)
        def top(): number = begin(); leaf(); end(number); leaf()
        top()""")
    optimised_ftr("record", "--python", "/usr/bin/python3", "script.py")
    assert outline(optimised_ftr, "-F", "top$").replace("__main__.", "") == (
        "top{ begin{ span[suspended] } +span{ leaf{ <hello> } end } leaf{ <hello> } }")


def write_marks(path="ftr.data"):
    write(Mark(0, "early"),
          call("main", 1 * US, 100 * US,
               call("parse", 10 * US, 12 * US, Mark(11 * US + 5, 'a "b"\n')),
               call("run", 20 * US, 90 * US, Blocked(30 * US, 40 * US), Mark(50 * US, "woke"),
                    call("step", 60 * US, 61 * US, arguments=[7]))), path=path)


@pytest.mark.parametrize("options, expected", [
    ([], r'<early> main{ parse{ <a "b"\n> } run{ <woke> step(7); } }'),
    (["-F", "run"], "run{ <woke> step(7); }"),
    (["-N", "parse"], "<early> main{ run{ <woke> step(7); } }"),
    (["-D", "2"], "<early> main{ parse run }"),
    (["-C", "step"], "main{ run{ step(7); } }"),
    (["-t", "10us"], "<early> main{ run{ <woke> } }"),
    (["-t", "80us"], "<early> main"),
    (["-t", "2us"], r'<early> main{ parse{ <a "b"\n> } run{ <woke> } }'),
    (["-t", "10us", "-H", "parse"], r'<early> main{ <a "b"\n> run{ <woke> } }'),
    (["-r", "45us~55us"], "main{ run{ <woke> } }"),
])
def test_marks_under_filters(ftr, options, expected):
    write_marks()
    assert outline(ftr, *options) == expected


def test_only_the_slow_request_keeps_its_marks(ftr):
    def request(number, length):
        start = number * 100 * US
        return call("request", start, start + length, Mark(start + 8, f"id{number}"),
                    call("parse", start + 16, start + 48, Mark(start + 24, "inner"),
                         Blocked(start + 32, start + 40), arguments=[number] * (number % 2)),
                    Mark(start + 56, "parsed"), call("send", start + 64, start + 72))

    write(call("main", 0, 100_000 * US, Mark(8, "up"),
               *(request(n, 50 * US if n in (1, 700) else US) for n in range(1, 1000))))
    assert outline(ftr, "-t", "10us") == (
        "main{ <up> request{ <id1> <parsed> } request{ <id700> <parsed> } }")
    assert outline(ftr, "-t", "90ms") == "main{ <up> }"
    assert ftr("replay", "-t", "10us").stdout.count("mark: ") == 5


def test_a_call_that_hangs_under_a_time_filter_keeps_its_marks_and_arguments(ftr):
    Path("hangs.c").write_text("""#include <ftr.h>
        #include <stdio.h>
        void brief(void) { ftr_mark("dropped"); }
        void hang(int id) { ftr_mark("kept"); brief(); puts(""); fflush(stdout); getchar(); }
        int main(void) { brief(); hang(42); return 7; }""")
    with subprocess.Popen([ftr.path, "record", "--ring", "1M", "--no-libcall", "-t", "100m", "-A",
                           "hang@arg1", build(Path("hangs.c"), style="pg", flags=STRICT)],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        ftr("control", str(recorder.pid), "snapshot")
    assert outline(ftr, "-d", "ftr.data.1") == "main{ hang(42){ <kept> }[unfinished] }[unfinished]"


def test_marks_in_exports(ftr):
    write_marks()
    events = json.loads(ftr("dump", "--format", "chrome").stdout)["traceEvents"]
    instants = [event for event in events if event["ph"] == "i"]
    assert [(event["ts"], event["name"], event["cat"]) for event in instants] == [
        (0, "early", "mark"), (11.005, 'a "b"\\n', "mark"), (50, "woke", "mark")]
    assert re.search(r"50000 +100 mark +2 woke\n", ftr("dump", "--format", "raw").stdout)
    assert re.search(r"40000 +100 mark +2 woke\n",
                     ftr("dump", "--format", "raw", "--time", "cpu").stdout)
    ftr("dump", "--format", "perfetto", "-o", "out")
    # An instant, its category and its name.
    assert b"\x48\x03\x18\x06\xba\x01\x04woke" in Path("out").read_bytes()


def test_marks_change_no_sums(ftr):
    write_marks()
    assert ftr.calls() == {"main": 1, "parse": 1, "run": 1, "step": 1}
    assert ftr.calls("-t", "10us") == {"main": 1, "run": 1}


def test_marks_survive_merging(ftr):
    write_marks("a.ftr")
    Trace().thread(Mark(200 * US, "alone")).write("b.ftr")
    ftr("merge", "-o", "ftr.data", "a.ftr", "b.ftr")
    assert outline(ftr) == outline(ftr, "-d", "a.ftr") + " <alone>"


def test_repeats_are_told_apart_by_marks(ftr):
    write(*(call("f", 10 * i, 10 * i + 5, Mark(10 * i + 1, text)) for i, text in enumerate("aab")),
          call("g", 40, 41), Mark(42, "between"), call("g", 43, 44))
    assert outline(ftr, "--collapse-repeats") == "f{ <a> } f{ <b> } g <between> g"
