"""ftr script."""

import ast
from pathlib import Path

from support import tracefile
from support.building import build
from support.paths import REQUESTS
from support.tracefile import call

SHOW = "".join(f"def uftrace_{hook}({context}):\n    print(('{hook}', {context or None}))\n"
               for hook, context in [("begin", "c"), ("entry", "c"), ("exit", "c"), ("end", "")])


def run(ftr, script, *words, **options):
    Path("hooks.py").write_text(script)
    return ftr("script", "-S", "hooks.py", *words, **options)


def events(ftr, script, *words):
    return [ast.literal_eval(line) for line in run(ftr, script, *words).stdout.splitlines()]


def test_hooks_and_their_contexts(ftr):
    tracefile.write(call("main", 0, 900, call("get", 100, 500, arguments=('"a"', 7), result=-1)))
    found = events(ftr, SHOW, "--", "-x", "20")
    assert [hook for hook, _ in found] == ["begin", "entry", "entry", "exit", "exit", "end"]
    assert (found[0][1]["record"], found[0][1]["cmds"]) == (False, ("-x", "20"))
    start = found[1][1]["timestamp"]
    common = {"tid": 100, "depth": 1, "name": "get", "address": 0x2000}
    assert found[2][1] == {**common, "timestamp": start + 100, "args": ("a", 7)}
    assert found[3][1] == {**common, "timestamp": start + 500, "duration": 400, "retval": -1}


def test_functions_are_chosen_by_the_script_and_by_filters(ftr):
    ftr("record", "-a", build(REQUESTS, style="pg"))

    def entries(*arguments):
        return [context["name"] for hook, context in events(ftr, *arguments) if hook == "entry"]

    assert entries(SHOW + "UFTRACE_FUNCS = ['store', '^ma.n']") == ["main", "store", "store"]
    assert entries(SHOW, "-F", "store@if:arg1>100", "-D1") == ["store"]


def test_a_script_that_fails_or_stops_early(ftr):
    tracefile.write_long()
    said = run(ftr, "def uftrace_entry(context):\n    1 / 0\n", status=1).stderr
    assert 'File "hooks.py", line 2' in said and "ZeroDivisionError" in said
    assert run(ftr, "def uftrace_exit(context):\n    raise SystemExit(7)\n", status=7).stderr == ""
    assert "has none of uftrace_begin" in run(ftr, "x = 1", status=1).stderr
