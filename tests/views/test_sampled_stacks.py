"""Samples that have stacks, in traces whose times are chosen."""

import pytest

from support import tracefile
from support.tracefile import BLOCKED, US, Blocked, Function, Sample, call


def samples(start, count, stack, **others):
    *callers, function = stack.split(";")
    return [Sample((start + i) * US + US // 2, function, US, callers=callers, **others)
            for i in range(count)]


def write_plain(**options):
    tracefile.write(*samples(0, 10, "main;parse;strcmp"),
                    *samples(10, 20, "main;sort;order;strcmp"),
                    *samples(30, 5, "main;sort"), *samples(35, 3, "main;sort;sort"),
                    *samples(38, 2, "[stack cut];deep"),
                    *samples(40, 60, "main;parse;read;[blocked]", counter=BLOCKED), **options)


def stacks(ftr, *options):
    lines = ftr("dump", "--format", "folded", *options).stdout.replace(" [sampled]", "")
    return {stack: int(ns) / US
            for stack, ns in (line.rsplit(" ", 1) for line in lines.splitlines())}


def test_a_program_without_calls_has_a_whole_graph(ftr):
    write_plain()
    rows = {row["name"]: (row["total_ns"] / US, row["self_ns"] / US)
            for row in ftr.json("report")["functions"]}
    assert rows == {"main": (98, 0), "parse": (70, 0), "read": (60, 0), "[blocked]": (60, 60),
                    "strcmp": (30, 30), "sort": (28, 8), "order": (20, 0), "[stack cut]": (2, 0),
                    "deep": (2, 2)}
    assert ftr.json("report")["sampling"]["outside_ns"] == 100 * US
    assert {row["name"]: row["time_ns"] / US
            for row in ftr.json("callers", "strcmp")["functions"][0]["callers"]} == {
        "order": 20, "parse": 10}
    assert "# Under [stack cut]: 2 of 40 samples" in ftr("graph").stdout
    assert "[sampled]" not in ftr("graph").stdout


@pytest.mark.parametrize("options, expected", [
    ("--time cpu -N sort", {"main;parse;strcmp": 10, "main": 28, "[stack cut];deep": 2}),
    ("--no-sched -F sort -H order", {"sort;strcmp": 20, "sort": 5, "sort;sort": 3}),
    ("-C order", {"main;sort;order": 20}),
    ("-D 2", {"main;parse": 70, "main;sort": 28, "[stack cut];deep": 2}),
    ("-F parse -D 2", {"parse;strcmp": 10, "parse;read": 60}),
    ("-N main", {"[stack cut];deep": 2})])
def test_filters_take_frames_for_calls(ftr, options, expected):
    write_plain()
    assert stacks(ftr, *options.split()) == expected


def test_frames_go_below_the_innermost_call(ftr):
    nap = Function("nap", module="/lib/libc.so.6", style=tracefile.LIBCALL)
    tracefile.write(call("main", 0, 100 * US,
                         call("work", 0, 60 * US, *samples(0, 30, "main;work;helper;strcmp"),
                              *samples(30, 10, "main;work"), Blocked(40 * US, 60 * US),
                              *samples(40, 20, "main;work;helper;read;[blocked]", counter=BLOCKED)),
                         call(nap, 60 * US, 100 * US, Blocked(60 * US, 100 * US),
                              *samples(60, 40, "nap;sleep;[blocked]", counter=BLOCKED))))
    assert stacks(ftr) == {"main;work": 10, "main;work;helper;strcmp": 30,
                           "main;nap (libc.so.6)": 40, "main;work;helper;read;[blocked]": 20}
    rows = ftr.json("report", "-f", "total-blocked")["functions"]
    assert {row["name"]: row["total_blocked_ns"] / US
            for row in rows if row["total_blocked_ns"]} == {
        "main": 60, "nap": 40, "work": 20, "helper": 20, "read": 20, "[blocked]": 20}
    assert stacks(ftr, "-D", "2") == {"main;work": 30, "main;work;helper": 30,
                                      "main;nap (libc.so.6)": 40}


def test_a_merge_keeps_the_stacks(ftr):
    write_plain()
    expected = stacks(ftr)
    write_plain(path="other.data")
    ftr("merge", "-o", "both.data", "other.data", "ftr.data")
    assert set(stacks(ftr, "-d", "both.data")) == set(expected)
