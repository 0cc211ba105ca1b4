"""What is said about a pattern that matches nothing."""

import shlex
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.tracefile import Function, call

NAMES = ["PyDict_New", "PyDict_GetItem", "PyDict_SetItem", "list_append", "_ZN4shop4Till4openEv"]

REASONS = {
    "-F PyDict_Nwe": "did you mean PyDict_New?",
    "-N pydict_new": "did you mean PyDict_New?",
    "-H PyDict_LetItem": "did you mean PyDict_GetItem or PyDict_SetItem?",
    "-C append": "did you mean list_append?",
    "-F Till::open": "did you mean shop::Till::open?",
    "-F store::open": "did you mean shop::Till::open?",
    "-T ^list_apend$@hide": "did you mean list_append?",
    "-F Py*Item": "as a glob it would match PyDict_GetItem, so add --match glob",
    "-F ^list --match glob": "as a regex it would match list_append, so leave out --match glob",
    "-F PyDict_New@libz": "no module 'libz' is in the trace, which has code from app, libpy.so",
    "-F PyDict_New@app": "PyDict_New was called, but is not in 'app'",
    "-L dictobjet.c": "did you mean dictobject.c?",
    "-L Objcts/dictobject.c": "did you mean Objects/dictobject.c",
    "-L objects@hide": "did you mean Objects",
    "-L d*t.h": "",
    "-F zzzzzz": "",
    "-F " + "x" * 300: "",
}


def reason(result):
    """Of the one warning."""
    warning, *others = (line for line in result.stderr.splitlines() if " matches no " in line)
    assert warning.startswith("ftr: warning: -") and not others
    return warning.partition("in the trace; ")[2]


@pytest.mark.parametrize("options", REASONS, ids=lambda options: options[:30])
def test_from_the_trace_alone(ftr, options):
    tracefile.write(call("main", 0, 800, *(
        call(Function(name, "/py/Objects/dictobject.c", 1 + i, "/lib/libpy.so"), 80 * i, 80 * i + 8)
        for i, name in enumerate(NAMES))))
    found = reason(ftr("report", *shlex.split(options)))
    assert found.startswith(REASONS[options]) and bool(found) == bool(REASONS[options])


@pytest.mark.parametrize("command", ["replay", "report", "graph"])
def test_a_miss_never_shows_everything(ftr, command):
    tracefile.write_sample()
    for option in "-F", "-C", "-L":
        result = ftr(command, option, "prase")
        assert "main" not in result.stdout and f"{option} 'prase' matches no " in result.stderr
    assert "compile with -g" in result.stderr
    assert reason(ftr(command, "-F", "run;prase")) == "did you mean parse?"


def test_a_match_that_other_filters_drop_is_no_miss(ftr):
    tracefile.write_sample()
    assert ftr("replay", "-N", "run", "-F", "step", "-t", "1s").stderr == ""
    for options in ["-N", "outer", "-F", "inner"], ["-H", "inner"], ["-L", "three_calls.c"]:
        assert "matches no" not in ftr("record", *options, build("three_calls.c")).stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_from_the_program(ftr, compiler):
    program = build("filters/absent.cpp", style="pg", compiler=compiler, flags=["-O2"])
    ftr("record", program)
    for pattern, expected in {
        # The host that is in the trace comes first.
        "tiny": "tiny was inlined into zeroth_host, another_host",
        "innermost": "innermost was inlined into zeroth_host, another_host",
        "shop::round_price": "round_price was inlined into shop::checkout",
        "never_called": "never_called is in absent, but was never called or has no hook",
        "abort": "the program imports abort, but no such library call was recorded",
        "parse_heder": "did you mean parse_header?",
    }.items():
        assert reason(ftr("replay", "-F", pattern)).endswith(expected)
        assert reason(ftr("record", "-d", "other", "-F", pattern, program)).endswith(expected)


def test_an_option_that_leaves_library_calls_out_is_named(ftr):
    program = build("filters/absent.cpp", style="pg", flags=["-O2"])
    assert reason(ftr("record", "--my-code", "-F", "abort", program)).endswith(
        "--my-code record no library calls")


def test_a_misspelt_patch_gets_a_name_from_the_file(ftr):
    program = build("filters/absent.cpp", style=None, flags=["-O2"])
    assert reason(ftr("record", "-P", "parse_heder", program)).startswith(
        "did you mean parse_header?")


def test_a_program_that_has_changed_is_not_believed(ftr):
    ftr("record", build("filters/absent.cpp", style="pg", flags=["-O2"]))
    program = Path(build("filters/absent.cpp", style="pg", flags=["-O1"]))
    assert reason(ftr("replay", "-F", "tiny")) == ""
    program.write_text("no program")
    assert reason(ftr("replay", "-F", "tiny")) == ""
    program.unlink()
    assert reason(ftr("replay", "-F", "tiny")) == ""


def test_only_the_first_ten_get_a_reason(ftr):
    tracefile.write(call("parse", 0, 10))
    typed = [f"parse{letter}" for letter in "abcdefghijkl"]
    lines = [line for line in ftr("report", "-N", ";".join(typed)).stderr.splitlines()
             if " matches no " in line]
    assert [line.split("'")[1] for line in lines] == typed
    assert ["did you mean parse?" in line for line in lines] == [True] * 10 + [False] * 2
