"""Each filter and trigger by example: spellings, refusals, names, processes and crashes."""

import re
import shlex
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.filter_model import outline, outlines, replayed
from support.paths import ROOT
from support.tracefile import SECOND, US, Function, Trace, call
from support.views import nodes_by_path

EVERYTHING = "main(parse(read read) run(read step))"


def write_sample():
    """The usual sample, with sources and a library. Sizes: main 16, parse 32, read 48 and so on."""
    main, run = Function("main", "/src/app/main.c", 1), Function("run", "/src/app/main.c", 9)
    parse = Function("parse", "/src/app/front/parse.c", 1)
    read, step = Function("read", "/src/io/reparse.c", 1, "/lib/libio.so.2"), Function("step")
    tracefile.write(call(main, 0, 100 * US,
                         call(parse, 5 * US, 35 * US,
                              call(read, 10 * US, 12 * US), call(read, 20 * US, 26 * US)),
                         call(run, 35 * US, 95 * US,
                              call(read, 40 * US, 41 * US), call(step, 50 * US, 90 * US))))


EXAMPLES = {
    "-F parse": "parse(read read)",
    "--filter=parse --filter step": "parse(read read) step",
    "-F 'parse; step;'": "parse(read read) step",
    "-F main -F run -D 2": "main(parse run(read step))",
    "-F main -F read -D 1": "main(read read read)",
    "--notrace parse": "main(run(read step))",
    "-N parse -F read": "read",
    "--hide 'parse;run'": "main(read read read step)",
    "-H parse -D 2": "main(read read run)",
    "-F parse -H parse": "read read",
    "--caller-filter step": "main(run(step))",
    "-C run": "main(run)",
    "-C read -t 5us": "main(parse(read))",
    "-C step -D 2": "main(run)",
    "-C step -H step": "main(run)",
    **{f"--time-filter '{time}'": "main(parse(read) run(step))"
       for time in ["6us", "6 us", "6000", "6000ns", "0.006ms", ".000006 s", "0.0000001m"]},
    "-t 6001": "main(parse run(step))",
    "-t 0": EVERYTHING,
    "--size-filter 48": "read read run(read step)",
    "-Z 49": "run(step)",
    "--loc-filter main.c": "main(run)",
    "-L parse.c": "parse",
    "-L app": "main(parse run)",
    "-L front/": "parse",
    "-L /src/app/front/parse.c": "parse",
    "-L 'io;front'": "parse(read read) read",
    "-L app -L front@hide": "main(run)",
    "-L main.c@hide": "parse(read read) read step",
    r"-L 'parse\.c$'": "parse(read read) read",
    "-L 're*.c' --match glob": "read read read",
    "-F '^r'": "read read run(read step)",
    "-F 'r??' --match glob": "run(read step)",
    "-F .@libio": "read read read",
    "-H read@libio.so.2": "main(parse run(step))",
    "--trigger parse@filter": "parse(read read)",
    "-T parse@notrace -T run@hide": "main(read step)",
    "-T '.@libio,hide'": "main(parse run(step))",
    "-T 'parse@depth=1;step@hide'": "main(parse run(read))",
    "-D 1 -T run@depth=2": "main(run(read step))",
    "-F parse -T run@depth=2": "parse(read read)",
    "-t 50us -T parse@time=3us": "main(parse(read) run)",
    "-T run@time=2us": "main(parse(read read) run(step))",
    "-t 1s -T step@trace": "main(run(step))",
    "-C parse -T step@trace": "main(parse run(step))",
    "-T run@trace_off": "main(parse(read read))",
    "-T parse@trace_off -T step@trace_on": "main(step)",
    "--trace off -T run@trace_on": "run(read step)",
    "--trace=off -N run -T step@trace_off -T parse@trace_on": "parse(read read)",
    "-T run@finish": "main!(parse(read read) run!)",
    "-N parse -T read@finish": "main!",
    "-T step@backtrace,color=red": EVERYTHING,
    "--time-range 21us~40us": "main(parse(read) run(read))",
    "-r 45us~": "main(run(step))",
    "-r ~4us": "main",
    "-r 5.000021~5.00003": "main(parse(read))",
    "-r 21us~30us -t 6us": "main(parse)",
}


@pytest.mark.parametrize("options", EXAMPLES)
def test_example(ftr, options):
    write_sample()
    assert outlines(ftr, *shlex.split(options)) == [EXAMPLES[options]]


def test_a_dropped_call_s_time_goes_to_its_nearest_shown_ancestor(ftr):
    write_sample()
    rows = ftr.json("report", "-H", "run", "-N", "read")["functions"]
    assert {row["name"]: row["self_ns"] for row in rows} == {
        "main": 30 * US, "parse": 30 * US, "step": 40 * US}


def test_a_range_clips_calls_and_counts_from_the_first_event(ftr):
    Trace().thread(call("main", 800, 1600, call("f", 880, 960), call("g", 1000, 1200))) \
        .thread(call("other", 1400, 1500), tid=101).write()
    start = 5 * SECOND
    assert [outline(nodes, times=True) for nodes in replayed(ftr, "-r", "240ns~320ns").values()] \
        == [f"main[{start + 1040}-{start + 1120}](g[{start + 1040}-{start + 1120}])"]
    assert ftr.calls("-r", "240ns~320ns") == {"main": 1, "g": 1}
    assert "holds none of the trace" in ftr("replay", "-r", "1s~").stderr


def test_a_trigger_acts_on_threads_that_are_not_shown(ftr):
    Trace().thread(call("main", 0, 80, call("early", 8, 16), call("late", 48, 56))) \
        .thread(call("stop", 24, 32), tid=101).write()
    assert outlines(ftr, "--tid", "100", "-T", "stop@trace_off") == ["main(early)"]
    assert outlines(ftr, "--tid", "100", "-T", "stop@finish") == ["main!(early)"]


REFUSALS = {
    **{f"-{letter} ''": "empty pattern" for letter in "FNHCLT"},
    "-F ';'": "empty pattern",
    "-F 'a('": "bad pattern 'a('",
    "-N '*_free'": "--match glob",
    "-F main@": "empty module",
    "-F main@app,deep": "'deep' is no action",
    "--match fuzzy": "choose from regex, glob",
    **{f"-t '{time}'": f"'{time}'"
       for time in ["", "ms", "-1us", "1,5ms", "1.2.3s", "5 parsecs", "1e99s", "9" * 30]},
    **{f"-Z '{size}'": "--size-filter" for size in ["", "-1", "big"]},
    "-T main": "needs an action",
    "-T main@fliter": "'fliter'",
    "-T main@depth": "needs =VALUE",
    "-T main@depth=0": "'0'",
    "-T main@time=soon": "'soon'",
    "-T main@hide=1": "takes no value",
    "-T main@color=pink": "choose from red",
    "-T main@trace_on,trace_off": "both",
    "--trace maybe": "choose from on, off",
}
RANGES = ["", "~", "1ms", "1ms-2ms", "2ms~1ms", "1ms~2ms~3ms", "soon~"]


@pytest.mark.parametrize("options", REFUSALS)
def test_refusal(ftr, options):
    write_sample()
    for command, *program in ["report"], ["record", "echo", "ran"]:
        result = ftr(command, *shlex.split(options), *program, status=2)
        assert re.fullmatch(r"ftr: .*\n", result.stderr) and REFUSALS[options] in result.stderr
        assert result.stdout == "" and not Path("ftr.data.old").exists()


def test_bad_ranges(ftr):
    write_sample()
    for text in RANGES:
        assert f"'{text}' for --time-range" in ftr("replay", "-r", text, status=2).stderr
    assert "'-r'" in ftr("record", "-r", "1ms~", "true", status=2).stderr


def test_filters_from_an_option_file(ftr):
    write_sample()
    Path("options").write_text("-F ^(parse|run)$\r\n-t '6 us'\r\n-L \\.c$\r\n")
    assert outlines(ftr, "--opt-file", "options") == ["parse(read) run"]
    for line in "-N a(", "-t soon", "-T main@fliter", "-P a(":
        Path("options").write_text(f"-F main\n{line}\n")
        assert "ftr: options:2: bad " in ftr("record", "--opt-file", "options", "true",
                                             status=2).stderr


def both_ways(ftr, program, options, status=0):
    """What is left when recording, after checking that reading a plain trace leaves the same."""
    words = ["--no-libcall", *shlex.split(options)]
    ftr("record", "-d", "filtered", *words, *program, status=status)
    recorded = outlines(ftr, "-d", "filtered")
    assert outlines(ftr, *words) == recorded, options
    return recorded


def test_cxx_names_and_clones(ftr):
    program = [build("pattern_names.cpp", style="pg")]
    ftr("record", *program)
    for pattern, names in {
        "get": "get get.part.0",
        "get.part.0": "get.part.0",
        "^put$": "put put.isra.0",
        "get.": "get_all get.part.0",
        "shop::open": "shop::open shop::open",
        "'shop::open(double)'": "shop::open",
        "_ZN4shop4openEi": "shop::open",
        "::open$": "shop::open shop::open shop::Till::open",
        "'shop::*::open' --match glob": "shop::Till::open",
    }.items():
        assert both_ways(ftr, program, f"-F {pattern}") == [names], pattern


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_a_forked_child_inherits_what_its_open_calls_decided(ftr, style):
    program = [build("filters/forked_steps.c", style=style)]
    ftr("record", *program)
    main, split = "/* resumed */ main", "/* resumed */ split"
    for options, expected in {
        "-F in_child": ["in_child(step mark step)"],
        "-N main": [],
        "-F main -D 2": ["main(step split in_parent)", f"{main}({split} in_child)"],
        "-H 'main;split;step'": ["in_child(mark)", "in_parent"],
        "-C mark": [f"{main}(in_child(mark))"],
        "-T mark@trace_off": ["main(step split)", f"{main}({split} in_child(step))"],
        "--trace off -T mark@trace_on": ["mark step", "in_parent(step)"],
        "-T mark@finish": ["main!(step split!)", f"{main}!({split} in_child!(step mark!))"],
    }.items():
        assert both_ways(ftr, program, options) == expected, options


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_busy_threads_keep_exact_counts(ftr, style):
    program, rounds = build("two_threads.c", style=style), 100_000
    for options, expected in {
        "-F branch": {"branch": 2 * rounds, "leaf": 4 * rounds},
        "-H branch": {"main": 1, "run": 2, "leaf": 4 * rounds},
        "-N branch": {"main": 1, "run": 2},
        "-F run -D 2": {"run": 2, "branch": 2 * rounds},
        "-C branch": {"main": 1, "run": 2, "branch": 2 * rounds},
        "-t 10m -T run@trace": {"main": 1, "run": 2},
    }.items():
        ftr("record", "--no-libcall", *shlex.split(options), program, str(rounds))
        assert ftr.calls() == expected, options


def test_a_trigger_in_an_idle_thread_cuts_a_busy_one_exactly(ftr):
    program, calls = build("filters/relay.c", style="pg"), 100_000
    ftr("record", "-d", "plain", program)
    for options, expected in {
        "-T stop@trace_off -T go@trace_on": {"main": 1, "work": 1, "first": calls, "go": 1,
                                             "third": calls},
        "--trace off -T stop@trace_on -T go@finish": {"stop": 1, "second": calls, "go": 1},
        "-F work -T stop@finish": {"work": 1, "first": calls},
        "-H stop -T stop@trace_off": {"main": 1, "work": 1, "first": calls},
    }.items():
        words = ["--no-libcall", *shlex.split(options)]
        ftr("record", *words, program)
        assert ftr.calls() == ftr.calls("-d", "plain", *words) == expected, options


@pytest.mark.parametrize("style", ["cyg", "pg"])
@pytest.mark.parametrize("case", ["longjmp.c", "exceptions.cpp", "swapcontext.c", "tail_calls.c"])
def test_hiding_in_the_hooks_does_not_mislead_stack_repair(optimised_ftr, case, style):
    def paths(*options):
        return {path: node["calls"] for path, node in nodes_by_path(optimised_ftr, *options)
                if node["calls"]}

    program = build(ROOT / "tests/cases" / case, style=style, flags=["-O2"])
    optimised_ftr("record", "-d", "plain", "--no-libcall", program)
    names = optimised_ftr.calls("-d", "plain")
    assert len(names) > 1
    for name in names:
        optimised_ftr("record", "--no-libcall", "-H", name, program)
        assert paths() == paths("-d", "plain", "-H", name), name


def test_a_crash_keeps_the_open_calls_that_pass(ftr):
    program = [build(ROOT / "tests/cases/segfault.c")]
    ftr("record", *program, status=139)
    for options, expected in {
        "-N step": ["main!(update!(store!))"],
        "-F update": ["update!(store!)"],
        "-C update": ["main!(update!)"],
        "-H 'step;update'": ["main!(store!)"],
        "-t 10m -T store@trace": ["main!(update!(store!))"],
        "-t 10m": [],
    }.items():
        assert both_ways(ftr, program, options, status=139) == expected, options


def test_finish_lets_the_program_run_on(ftr):
    result = ftr("record", "-T", "outer@finish", build("three_calls.c"), "7", status=7)
    assert outlines(ftr) == ["main!(outer!)"] and "warning" not in result.stderr


def test_live_filters_once(ftr):
    program = build("three_calls.c")
    assert ftr("live", "-f", "none", "-F", "outer", "-H", "outer", program).stdout == "inner();\n"
