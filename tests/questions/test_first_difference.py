"""ftr diff --first."""

import json
import os
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.paths import REQUESTS
from support.tracefile import Trace, call

FIRST = "diff", "--first", "old", "new"


def steps(difference):
    return [side and (side["step"], side["name"])
            for side in (difference["old"], difference["new"])]


def test_real_runs_part_at_a_value_and_not_at_an_address(ftr):
    app = build(REQUESTS, style="pg")
    for name, size in ("old", "500"), ("new", "70"), ("again", "500"):
        ftr("record", "-d", name, "-a", "--no-libcall", app, env={**os.environ, "SIZE": size})
    [difference] = ftr.json(*FIRST)["differences"]
    assert (difference["path"], difference["alike_calls"]) == (["main"], 4)
    assert [difference[side]["arguments"][:2] for side in ("old", "new")] == [
        ['"PUT"', "500"], ['"PUT"', "70"]]
    assert 'calls handle("PUT", 70, ' in ftr(*FIRST).stdout
    assert ftr.json(*FIRST, "--no-args")["differences"] == []
    assert ftr("diff", "--first", "old", "again").stdout == (
        "# There is no difference in 7 calls of 1 thread.\n")


def test_a_call_more_and_another_result(ftr):
    tracefile.write(call("main", 0, 90, call("f", 10, 50, call("g", 20, 30))), path="old")
    tracefile.write(call("main", 0, 99, call("f", 10, 50), call("g", 60, 70)), path="new")
    [difference] = ftr.json(*FIRST)["differences"]
    assert (difference["path"], steps(difference)) == (["main", "f"],
                                                       [("call", "g"), ("return", "f")])
    for name, result in ("old", 0), ("new", -1):
        tracefile.write(call("main", 0, 90, call("f", 10, 50, result=result)), path=name)
    [difference] = ftr.json(*FIRST)["differences"]
    assert [difference[side]["result"] for side in ("old", "new")] == ["0", "-1"]


@pytest.mark.parametrize("old, new, differs", [
    ("0x7ffd2c10", "0x55d1e2f0", False), (140737488346112, 94558391374848, False),
    (100, 200, False),
    ("{next = 0x7ffd2c10}", "{next = 0x7ffd2c18}", False), ("0x1f", "0x2f", True), (100, 7, True),
    ('"id=0xdeadbeef"', '"id=0xcafebabe"', True), (20240101120000, 20251231235959, True)])
def test_addresses_and_own_ids_do_not_count(ftr, old, new, differs):
    Trace().thread(call("f", 0, 9, arguments=(old,))).write("old")
    Trace().thread(call("f", 0, 9, arguments=(new,)), tid=200).write("new")
    ftr(*FIRST, "-o", "result.json")
    assert bool(json.loads(Path("result.json").read_text())["differences"]) == differs


def test_threads_are_paired_by_what_they_run(ftr):
    for name, threads in ("old", ["reader", "writer"]), ("new", ["writer", "reader", "extra"]):
        trace = Trace()
        trace.thread(call("main", 0, 900))
        for number, function in enumerate(threads, 1):
            trace.thread(call(function, 100 * number, 800), tid=100 + number)
        trace.write(name)
    result = ftr.json(*FIRST)
    assert result["alike_threads"] == 3
    assert [steps(difference) for difference in result["differences"]] == \
        [[None, ("call", "extra")]]
