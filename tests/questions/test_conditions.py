"""@if: on filters and triggers, when recording and when reading."""

import json
import os
import random
import resource
import sys
from pathlib import Path

import pytest

from support import tracefile
from support.building import build, program
from support.paths import REQUESTS
from support.running import limited

ALL = "handle@arg1,arg2,arg3->command->name,arg3->command->flags,arg3->kind,arg3->share"
# Each condition, and the sizes of the requests that meet it.
CONDITIONS = {
    'arg1=="PUT"': [50, 500],
    'arg1!="PUT"': [5, 700],
    'arg1<"H"': [5, 700],
    "arg2>100": [500, 700],
    "arg2 >= 500": [500, 700],
    "arg2<=0x32": [5, 50],
    "arg2>-1": [5, 50, 500, 700],
    'arg3->command->name=="get"': [5, 700],
    r'arg3->command->name=="put, \"now\"; or later"': [50, 500],
    "arg3->command->flags&2": [50, 500],
    "arg3->kind==LARGE": [50, 500],
    "arg3->kind<4": [5, 700],
    "arg3->share>1.5": [50, 500],
    "retval<0": [500],
    "retval==1,if:arg2>5": [700],
    'arg1=="DELETE"': [],
}


def requests(style="pg"):
    return build(REQUESTS, style=style, flags=["-fno-builtin"])


def rows(ftr, *options):
    return [json.loads(line)
            for line in ftr("dump", "--format=jsonl", *options).stdout.splitlines()]


def sizes(ftr, *options):
    return [row["arguments"]["arg2"] for row in rows(ftr, *options) if row["function"] == "handle"]


def test_when_recording(ftr):
    app = requests()
    for condition, expected in CONDITIONS.items():
        ftr("record", "-A", "handle@arg2", "-F", f"handle@if:{condition}", app)
        assert sizes(ftr) == expected, condition


def test_when_reading(ftr):
    ftr("record", "-A", ALL, "-R", "handle@retval", requests())
    for condition, expected in CONDITIONS.items():
        assert sizes(ftr, "-F", f"handle@if:{condition}") == expected, condition


@pytest.mark.parametrize("when", ["recording", "reading"])
@pytest.mark.parametrize("option, rule, expected", [
    ("-F", "handle@if:retval<0", {"handle": 1, "store": 1}),
    ("-N", "handle@if:arg2>5", {"main": 1, "handle": 1}),
    ("-H", 'handle@if:arg1=="PUT"', {"main": 1, "handle": 2, "store": 2}),
    ("-C", "store@if:retval<0", {"main": 1, "handle": 1, "store": 1}),
    ("-C", "store@if:arg1==50", {"main": 1, "handle": 1, "store": 1}),
    ("-T", "handle@depth=1,if:arg2==50", {"main": 1, "handle": 4, "store": 1}),
])
def test_each_filter(ftr, when, option, rule, expected):
    recording, reading = ([option, rule], []) if when == "recording" else (["-a"], [option, rule])
    ftr("record", *recording, requests())
    assert ftr.own_calls(*reading) == expected


def test_the_slowest_of_one_kind(ftr):
    ftr("record", "-A", ALL, requests())
    calls = ftr.json("report", "--slowest", "9", "-F", 'handle@if:arg3->command->name=="get"',
                     "handle")["slowest"]
    assert sorted(call["arguments"][1] for call in calls) == ["5", "700"]


def test_a_cast(ftr):
    ftr("record", "-A", "handle@arg2", "-F", "handle@if:((struct request*)arg4)->kind==LARGE",
        requests())
    assert sizes(ftr) == [50, 500]
    assert "-A 'handle@((command*)arg4)->kind'" in ftr(
        "report", "-F", "handle@if:((struct command*)arg4)->kind==4", status=1).stderr
    ftr("record", "-A", "handle@((struct request *)arg4)->command->flags", "./requests")
    assert [row["text"] for row in rows(ftr, "-F", "handle", "-D1")] == ["(1)", "(6)", "(6)", "(1)"]


def test_python_values(optimised_ftr):
    ftr = optimised_ftr
    Path("app.py").write_text("def f(x): pass\n"
                              "for x in None, 0, 'a', 0.4, 0.4, 0.4, 0.4, 0.4: f(x)\n")
    ftr("record", "-A", "f", sys.executable, "app.py")
    for condition, calls in ("==None", 1), ("!=None", 7), ("==0", 1), ("<1", 6), ('=="a"', 1):
        assert ftr.calls("-F", f"f@if:arg1{condition}") == {"f": calls}, condition
    assert ftr.json("report", "--weight", "f@arg1")["total_weight"] == 2


def test_a_snapshot_of_the_call_that_failed(ftr):
    ftr("record", "--ring", "1M", "-A", "handle@arg2", "-T", "store@snapshot,if:retval<0",
        requests())
    [snapshot] = Path().glob("ftr.data.[0-9]*")
    assert "store" in ftr("info", "-d", snapshot).stdout
    assert sizes(ftr, "-d", snapshot)[:3] == [5, 50, 500]


def test_a_condition_on_the_result_of_a_long_call_takes_little_memory(optimised_ftr):
    app = program("__attribute__((noipa)) void step(void) {}\n"
                  "int work(int result) {"
                  " for (int i = 0; i < 6000000; i++) step(); return result; }\n"
                  "int main(void) { return work(1) + work(-1); }", style="pg")
    optimised_ftr("record", "-R", "work@retval", app)
    # Either call's events would take 190 MB.
    report = optimised_ftr("report", "-F", "work@if:retval<0", "--format", "json",
                           preexec_fn=limited(resource.RLIMIT_DATA, 150 << 20),
                           env={**os.environ, "TMPDIR": os.getcwd()}).stdout
    assert {row["name"]: row["calls"] for row in json.loads(report)["functions"]} == {
        "work": 1, "step": 6000000}


@pytest.mark.parametrize("when", ["recording", "reading"])
def test_results_of_nested_calls_agree_with_a_model(ftr, when):
    """walk(n) calls walk(2n) and walk(2n + 1), and returns the nth of the given digits."""
    app = program("const char *digits;\n"
                  "int walk(int n) { if (n < 32) walk(2 * n), walk(2 * n + 1);"
                  " return digits[n] - 48; }\n"
                  "int main(int argc, char **argv) { digits = argv[1]; walk(1); }", style="pg")
    for seed in range(5):
        digits = "".join(random.Random(seed).choices("0123456789", k=64))
        rule = ["-F", "walk@if:retval>7"]
        ftr("record", "-a", *rule * (when == "recording"), app, digits)
        expected = {n for n in range(1, 64)
                    if any(digits[n >> up] > "7" for up in range(n.bit_length()))}
        found = [row["arguments"]["arg1"] for row in rows(ftr, *rule * (when == "reading"))]
        assert sorted(found) == sorted(expected), digits


@pytest.mark.parametrize("rule, cause", [
    ("-F handle@if:arg2", "if:"),
    ("-F handle@if:arg2>", "if:"),
    ('-F handle@if:arg1=="PUT', "bad condition"),
    ("-N handle@if:retval<0", "only with -F, -C and snapshot"),
    ("-T handle@if:arg2>1", "needs an action"),
])
def test_a_bad_condition_is_refused(ftr, rule, cause):
    tracefile.write_sample()
    assert cause in ftr("report", *rule.split(), status=2).stderr


def test_a_value_that_was_not_captured_is_an_error(ftr):
    ftr("record", "-A", "handle@arg1", requests())
    said = ftr("report", "-F", "handle@if:arg2>100", status=1).stderr
    assert "has no arg2 of handle; record with -A 'handle@arg2'" in said
    assert "-R 'handle@retval'" in ftr("report", "-F", "handle@if:retval<0", status=1).stderr
