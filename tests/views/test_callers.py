"""ftr callers and ftr pairs."""

import os
import random
from collections import Counter
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.tracefile import INFERRED, RESUMED, SUSPENDED, US, From, Function, Trace, call


def body(ftr, *arguments):
    return [line for line in ftr(*arguments).stdout.splitlines()
            if line and not line.startswith(("#", "  ="))]


def rows(function, side):
    return [(row["name"], row["calls"], row["time_ns"], row["with_nested_ns"])
            for row in function[side]]


def pairs(ftr, *arguments):
    return {(pair["first"]["name"], pair["second"]["name"]): pair["count"]
            for pair in ftr.json("pairs", *arguments)["pairs"]}


def leaves(names, start=1):
    return [call(name, start + i, start + i + 1) for i, name in enumerate(names)]


def test_layout(ftr):
    def at(name, line):
        return From(name, "/home/me/app.c", line)

    tracefile.write(call("main", 0, 100 * US,
                         call(at("parse", 3), 0, 10 * US),
                         call(at("parse", 4), 10 * US, 40 * US,
                              call(at("read", 9), 10 * US, 12 * US),
                              call(at("read", 9), 20 * US, 26 * US))),
                    call("parse", 100 * US, 110 * US))
    assert body(ftr, "callers", "parse") == [
        "parse: 3 calls, total 50.000 us, self 42.000 us",
        "        Time   Time %       Calls  Caller              Call site",
        "   30.000 us   60.00%           1  main                app.c:4",
        "   10.000 us   20.00%           1  <no traced caller>  ?",
        "   10.000 us   20.00%           1  main                app.c:3",
        "        Time   Time %       Calls  Callee  Call site",
        "    8.000 us   16.00%           2  read    app.c:9",
        "   42.000 us   84.00%              <self>",
    ]
    assert body(ftr, "callers", "parse", "--no-sites", "--top", "1")[2:4] == [
        "   40.000 us   80.00%           2  main",
        "   10.000 us   20.00%           1  ... 1 more"]
    callers = ftr.json("callers", "parse", "-s", "site")["functions"][0]["callers"]
    assert [(row["name"], row["site"]["line"]) for row in callers] == [
        (None, None), ("main", 3), ("main", 4)]


def test_recursion_counts_once(ftr):
    tracefile.write(call("main", 0, 100, call("f", 0, 100, call("g", 10, 90, call(
        "f", 20, 80, call("g", 30, 70, call("f", 40, 60, call("f", 45, 50))))))))
    [f] = ftr.json("callers", "f")["functions"]
    assert (f["calls"], f["total_ns"], f["self_ns"]) == (4, 100, 60)
    assert rows(f, "callers") == [("g", 2, 55, 60), ("main", 1, 40, 100), ("f", 1, 5, 5)]
    assert rows(f, "callees") == [("g", 2, 40, 80), ("f", 1, 0, 5)]
    assert "With nested" in ftr("callers", "f").stdout
    assert "With nested" not in ftr("callers", "main").stdout


def random_call(chance, start, depth=0):
    callees, now = [], start + chance.randrange(9)
    for _ in range(chance.randrange(4) if 1 < depth < 7 else 3 * (depth < 2)):
        callees.append(random_call(chance, now, depth + 1))
        now = callees[-1].end + chance.randrange(9)
    return call(From(chance.choice("abcd"), "app.c", chance.randint(1, 3)), start, now, *callees)


@pytest.mark.parametrize("options", ["", "-H b", "-D 4", "--compensate", "-r 100ns~400ns"])
def test_sums_are_the_reports(ftr, options):
    chance = random.Random(options)
    Trace().cost(2, 1).thread(random_call(chance, 0)).thread(random_call(chance, 0), tid=7).write()
    report = ftr.json("report", *options.split())["functions"]
    assert len(report) >= 3
    for row in report:
        [found] = ftr.json("callers", row["name"], *options.split())["functions"]
        assert all(found[key] == row[key] for key in ("calls", "total_ns", "self_ns"))
        assert sum(callee["time_ns"] for callee in found["callees"]) == (
            row["total_ns"] - row["self_ns"])
        assert all(other["time_ns"] <= other["with_nested_ns"] <= row["total_ns"]
                   for other in found["callers"] + found["callees"])


@pytest.mark.parametrize("command", ["callers", "pairs"])
def test_names(ftr, command):
    tracefile.write(call("main", 0, 9, *leaves(
        [Function("parse", "a.c", 1), Function("parse", "b.c", 1), Function("parse", "b.c", 1),
         "a\x1bb"])))
    found = ftr.json(command, "parse")["functions"]
    assert sorted((row["file"], row["calls"]) for row in found) == [("a.c", 1), ("b.c", 2)]
    assert "did you mean 'parse'?" in ftr(command, "prase", status=1).stderr
    assert "among those selected" in ftr(command, "parse", "-D", "1", status=1).stderr
    assert "a\\x1bb" in ftr(command, "a\x1bb").stdout


def test_medians_of_runs(ftr):
    trace = Trace()
    for run, names in enumerate(["abab", "ababab", "ababababababc"]):
        if run:
            trace.next_run()
        trace.thread(call("main", 100 * run, 100 * run + 50, *leaves(names, 100 * run)))
    trace.write()
    assert rows(ftr.json("callers", "main")["functions"][0], "callees") == [
        ("a", 3, 3, 3), ("b", 3, 3, 3), ("c", 0, 0, 0)]
    assert pairs(ftr) == {("a", "b"): 3, ("b", "a"): 2}
    assert "Most runs lack 1 pair" in ftr("pairs").stdout


SOURCE = """
static volatile int sink;
__attribute__((noipa)) void leaf(void) { sink++; }
static inline __attribute__((always_inline)) void inner(void) { sink++; }
__attribute__((noipa)) void jumper(void) { sink++; leaf(); }
int main(void) {
    leaf(); leaf();
    for (int i = 0; i < 5; i++) leaf();
    inner();
    jumper();
    jumper();
    return 0;
}
"""


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_call_sites_of_a_program(optimised_ftr, style):
    def sites(name):
        [found] = optimised_ftr.json("callers", name)["functions"]
        return {(row["name"], row["site"]["line"], row["site"]["kind"]): row["calls"]
                for row in found["callers"]}

    Path("app.c").write_text(SOURCE)
    optimised_ftr("record", build(Path("app.c"), style=style, flags=["-O2"]))
    direct = {("main", 7, None): 2, ("main", 8, None): 5}
    assert sites("leaf") == {**direct, ("jumper", 5, "tail call" if style == "pg" else None): 2}
    if style == "cyg":
        assert sites("inner") == {("main", 9, "inlined"): 1}
    os.remove("app")
    assert direct.items() <= sites("leaf").items()
    assert "Some call sites have no line" in optimised_ftr(
        "callers", "inner" if style == "cyg" else "leaf").stdout

    optimised_ftr("record", build(Path("app.c"), style=style, flags=["-g0"]))
    assert optimised_ftr("callers", "jumper").stdout.count("app+0x") == 3


def test_pairs(ftr):
    tracefile.write(call("main", 0, 99, call("p", 1, 20, *leaves("abab", 2)),
                         call("p", 20, 40, *leaves("abc", 22))))
    assert body(ftr, "pairs", "--top", "3") == [
        "       Count    Share    Cum %  First  Then",
        "           3   50.00%   50.00%  a      b",
        "           1   16.67%   66.67%  b      a",
        "           1   16.67%   83.33%  b      c",
    ]
    assert pairs(ftr, "-N", "b") == {("a", "a"): 1, ("a", "c"): 1, ("p", "p"): 1}
    assert pairs(ftr, "-H", "p") == {("a", "b"): 3, ("b", "a"): 2, ("b", "c"): 1}
    [b] = ftr.json("pairs", "b")["functions"]
    assert (b["calls"], b["first_calls"], b["last_calls"]) == (3, 0, 1)
    assert [(row["name"], row["count"]) for row in b["predecessors"]] == [("a", 3)]
    assert [(row["name"], row["cum_percent"]) for row in b["successors"]] == [
        ("a", 50), ("c", 100)]


def test_how_many_pairs_are_shown(ftr):
    names = [name for i in range(80) for name in ("hub", f"f{i}")]
    tracefile.write(call("main", 0, 999, *leaves(names)))
    assert len(pairs(ftr)) == 100
    assert pairs(ftr, "--all") == Counter(zip(names, names[1:]))
    [hub] = ftr.json("pairs", "hub")["functions"]
    assert len(hub["predecessors"]) == len(hub["successors"]) == 5


def test_no_pair_spans_threads_or_stacks(ftr):
    Trace().thread(call("a", 0, 5, exit_flags=INFERRED | SUSPENDED), call("b", 5, 9),
                   call("a", 9, 12, entry_flags=RESUMED), call("c", 12, 13)
                   ).thread(call("d", 20, 21), tid=7).write()
    assert pairs(ftr) == {("a", "c"): 1}
    assert ftr.json("callers", "a")["functions"][0]["calls"] == 1
