"""Arguments, results, colours and callers in replay and report, on written traces."""

import collections
import csv
import itertools
import random

import pytest

from support import tracefile
from support.tracefile import ARGUMENT, US, Function, Trace, call, pack

MAX_ROWS = 10_000


def table(ftr, *arguments):
    text = ftr("report", "--group-by", "value", *arguments).stdout
    return [" ".join(line.split()) for line in text.splitlines() if line[0] != "#"][2:]


def rows(ftr, *arguments):
    return ftr.json("report", "--group-by", "value", *arguments)["functions"]


def write_values():
    tracefile.write(call("main", 0, 100 * US,
                         call("f", 10 * US, 20 * US, arguments=[3, '"abc"'], result=7),
                         call("f", 20 * US, 50 * US, arguments=[3, '"abc"'], result=7),
                         call("f", 50 * US, 55 * US, arguments=[4]),
                         call("f", 60 * US, 64 * US, result=-1),
                         call("f", 70 * US, 71 * US), arguments=[1], result=0))


def test_replay(ftr):
    write_values()
    assert ftr.replay() == ["main(1) {", '  f(3, "abc") = 7;', '  f(3, "abc") = 7;', "  f(4);",
                            "  f() = -1;", "  f();", "} = 0; /* main */"]
    assert ftr.replay("--no-args") == ["main() {", *["  f();"] * 5, "} /* main */"]
    assert ftr.replay("--no-merge", "--no-comment")[1:3] == ['  f(3, "abc") {', "  } = 7;"]
    assert ftr.replay("-D", "1") == ["main(1) = 0;"]


def test_repeats_have_the_same_values(ftr):
    write_values()
    assert ftr.replay("--collapse-repeats")[1:-1] == [
        '  f(3, "abc") = 7; /* 2 times */', "  f(4);", "  f() = -1;", "  f();"]
    assert ftr.replay("--collapse-repeats", "--no-args")[1:-1] == ["  f(); /* 5 times */"]


def test_values_stay_with_their_calls_across_batches_and_threads(ftr):
    trace = Trace()
    for thread in range(2):
        calls = [call("f", 2 * i, 2 * i + 1, arguments=[i // 6], result=thread)
                 for i in range(thread, 3000, 2)]
        trace.thread(call("main", 0, 6000, *calls), tid=100 + thread)
    trace.write()
    assert [line for line in ftr.replay() if "main" not in line] == [
        f"  f({i // 6}) = {i % 2};" for i in range(3000)]
    assert [line for line in ftr.replay("--collapse-repeats") if "main" not in line] == [
        f"  f({i // 2}) = {i % 2}; /* 3 times */" for i in range(1000)]


def test_values_follow_a_parameter_list(ftr):
    tracefile.write(call("_Z1fi", 0, 1, arguments=[3]), call("_Z1fi", 2, 3, result=4))
    assert ftr.replay("--demangle", "full") == ["f(int)(3);", "f(int) = 4;"]


def test_values_are_made_printable(ftr):
    tracefile.write(call("f", 0, 1, arguments=[b"\x1b[2J\0\xff", "é\n"], result=b"\0"))
    shown = r"f(\x1b[2J\x00\xff, é\n) = \x00"
    assert ftr.replay() == [shown + ";"]
    assert table(ftr, "-f", "none") == [shown]
    assert rows(ftr)[0]["arguments"] == ["\x1b[2J\\x00\\xff", "é\n"]


def test_unknown_and_cut_items_are_skipped(ftr):
    tracefile.write(call("f", 0, 1, raw_items=pack(99, "new", ARGUMENT, "1", ARGUMENT, 50) + b"2"))
    assert ftr.replay() == ftr.replay("--collapse-repeats") == ["f(1);"]
    assert table(ftr, "-f", "none") == ["f(1)"]


@pytest.mark.parametrize("color, code", [
    ("red", 31), ("green", 32), ("yellow", 33), ("blue", 34), ("magenta", 35), ("cyan", 36),
    ("bold", 1), ("gray", 90)])
def test_color(optimised_ftr, color, code):
    tracefile.write(call("f", 0, 9, call("g", 1, 2, color="\x1b[5m"), color=color, arguments=[1]))
    assert optimised_ftr.replay("--color") == [
        f"\x1b[{code}mf\x1b[0m(1) {{", "  g();",
        f"}}\x1b[2m /* \x1b[{code}mf\x1b[0m\x1b[2m */\x1b[0m"]
    assert optimised_ftr.replay() == ["f(1) {", "  g();", "} /* f */"]


def test_callers(ftr):
    tracefile.write(call("main", 0, 9 * US,
                         call("f", 2 * US, 3 * US, callers=["main", "unseen", 0, 99, 2**40])))
    assert ftr.replay(fields="delta")[1:-1] == [
        "   2.000 us |   /* [0] main */",
        "   2.000 us |   /* [1] unseen */",
        *(f"   2.000 us |   /* [{level}] <unknown> */" for level in (2, 3, 4)),
        "   2.000 us |   f();"]


def test_repeats_have_the_same_callers(ftr):
    tracefile.write(*(call("f", i, i, callers=[caller]) for i, caller in enumerate("aab")))
    assert ftr.replay("--collapse-repeats") == [
        "/* [0] a */", "f(); /* 2 times */", "/* [0] b */", "f();"]


def test_report(ftr):
    write_values()
    assert ftr("report", "--group-by", "value").stdout.splitlines() == [
        "# Command: app",
        "# Total: 100.000 us, 6 calls, 5 rows, 1 thread",
        "  Total time  Total %   Self time   Self %       Calls  Function",
        "  ==========  =======  ==========  =======  ==========  ====================",
        "  100.000 us  100.00%   50.000 us   50.00%           1  main(1) = 0",
        '   40.000 us   40.00%   40.000 us   40.00%           2  f(3, "abc") = 7',
        "    5.000 us    5.00%    5.000 us    5.00%           1  f(4)",
        "    4.000 us    4.00%    4.000 us    4.00%           1  f() = -1",
        "    1.000 us    1.00%    1.000 us    1.00%           1  f",
    ]
    assert table(ftr, "--avg-total")[1] == '20.000 us 10.000 us 30.000 us f(3, "abc") = 7'
    assert ftr.calls() == {"main": 1, "f": 5}


def test_report_as_json_and_csv(ftr):
    write_values()
    assert [(row["name"], row["arguments"], row["result"], row["other_values"])
            for row in rows(ftr)] == [
        ("main", ["1"], "0", False), ("f", ["3", '"abc"'], "7", False), ("f", ["4"], None, False),
        ("f", None, "-1", False), ("f", None, None, False)]
    assert ftr("report", "--group-by=value", "--format=csv", "-f", "call").stdout.splitlines() == [
        "calls,name,file,line,module,arguments,result,other_values",
        "1,main,,,/bin/app,1,0,false",
        '2,f,,,/bin/app,"3, ""abc""",7,false',
        "1,f,,,/bin/app,4,,false",
        "1,f,,,/bin/app,,-1,false",
        "1,f,,,/bin/app,,,false"]


def test_a_value_is_no_formula(ftr):
    tracefile.write(call("f", 0, 1, arguments=["=A1"], result="-1+2"))
    row, = csv.DictReader(ftr("report", "--group-by=value", "--format=csv").stdout.splitlines())
    assert (row["arguments"], row["result"]) == ("'=A1", "'-1+2")


def test_namesakes_and_order_by_name(ftr):
    a, b = Function("f", "a.c", 1), Function("f", "b.c", 2)
    tracefile.write(call(b, 0, 1, arguments=[1]), call(a, 1, 5, arguments=[10]),
                    call(a, 5, 7, arguments=[9]))
    assert table(ftr, "-f", "none", "-s", "name", "--srcline") == [
        "f(9) (a.c) [a.c:1]", "f(10) (a.c) [a.c:1]", "f(1) (b.c) [b.c:2]"]


def test_report_without_values_gives_the_remedy(ftr):
    tracefile.write_sample()
    assert "record with -A, -R or -a" in ftr("report", "--group-by", "value").stdout
    assert [row["total_ns"] for row in rows(ftr)] == [
        row["total_ns"] for row in ftr.json("report")["functions"]]


@pytest.mark.parametrize("kind", ["arguments", "result", "both"])
def test_further_values_share_a_row(ftr, kind):
    def values(i):
        return {"arguments": [i] * (kind != "result"), "result": None if kind == "arguments" else i}

    numbers = [*range(MAX_ROWS + 5), 0]
    tracefile.write(*(call("f", 2 * at, 2 * at + 1, **values(i)) for at, i in enumerate(numbers)),
                    call("f", 10**6, 10**6 + 1), call("g", 10**7, 10**7 + 1, arguments=[1]))
    shown = table(ftr, "-f", "call")
    assert len(shown) == MAX_ROWS + 3
    assert shown[0] == "5 f(<other values>)" and shown[1].startswith("2 f(")
    assert "1 f" in shown and "1 g(1)" in shown
    assert [row["calls"] for row in rows(ftr) if row["other_values"]] == [5]
    assert "# Past 10,000 rows" in ftr("report", "--group-by", "value").stdout


def test_recursion_against_a_model(ftr):
    rng, clock = random.Random(1), itertools.count()
    expected = collections.defaultdict(lambda: [0, 0, 0])

    def grow(depth, above):
        key = rng.choice("fg"), rng.choice([None, "1", "2"]), rng.choice([None, "1", "2"])
        start = next(clock)
        callees = [grow(depth - 1, above | {key}) for _ in range(rng.randrange(4) if depth else 0)]
        end = next(clock)
        expected[key][0] += 1
        expected[key][1] += 0 if key in above else end - start
        expected[key][2] += end - start - sum(callee.end - callee.start for callee in callees)
        return call(key[0], start, end, *callees, arguments=key[1] or (), result=key[2])

    trace = Trace()
    for tid in 100, 101:
        trace.thread(*(grow(9, set()) for _ in range(20)), tid=tid)
    trace.write()
    assert {(row["name"], (row["arguments"] or [None])[0], row["result"]):
            [row["calls"], row["total_ns"], row["self_ns"]] for row in rows(ftr)} == expected
    assert ftr.json("report", "--group-by", "value")["total_ns"] == sum(
        own for _, _, own in expected.values())


def test_values_pass_through_filters_and_triggers(ftr):
    write_values()
    assert ftr.replay("-H", "main", "-t", "5us", "-T", "f@backtrace", "--collapse-repeats") == [
        "/* [0] main */", 'f(3, "abc") = 7; /* 2 times */', "/* [0] main */", "f(4);"]
    assert table(ftr, "-f", "self", "-t", "6us") == [
        "60.000 us main(1) = 0", '40.000 us f(3, "abc") = 7']
    tracefile.write(call("f", 0, 1, color="red"))
    assert ftr.replay("--color", "-T", "f@color=blue")[0] == "\x1b[34mf\x1b[0m();"
