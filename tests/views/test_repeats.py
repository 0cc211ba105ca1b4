"""ftr replay --collapse-repeats."""

import itertools
import random

import pytest

from support import tracefile
from support.tracefile import US, Pause, Trace, call

MAX_COMPARED = 10_000


def lines(ftr, *arguments, fields="none"):
    return ftr.replay("--collapse-repeats", *arguments, fields=fields)


def timed(shapes, clock):
    """Calls from pairs of a name and its callees, with an event at each of the clock's times."""
    calls = []
    for name, callees in shapes:
        start, inner = next(clock), timed(callees, clock)
        calls.append(call(name, start, next(clock), *inner))
    return calls


def write(*shapes):
    tracefile.write(*timed(shapes, itertools.count(0, US)))


def test_layout(ftr):
    row = ("row", [("cell", [])] * 3)
    write(("main", [row, row, ("row", [("cell", [])]), ("end", []), row]))
    assert lines(ftr, fields="duration") == [
        "            | main() {",
        "            |   row() { /* 2 times */",
        "   6.000 us |     cell(); /* 3 times */",
        "  14.000 us |   } /* row: 2 times */",
        "            |   row() {",
        "   1.000 us |     cell();",
        "   3.000 us |   } /* row */",
        "   1.000 us |   end();",
        "            |   row() {",
        "   3.000 us |     cell(); /* 3 times */",
        "   7.000 us |   } /* row */",
        "  31.000 us | } /* main */",
    ]
    assert lines(ftr, "-D", "2", "--no-comment") == [
        "main() {", "  row(); /* 3 times */", "  end();", "  row();", "}"]
    assert lines(ftr, "-D", "2", "--no-merge")[1:3] == [
        "  row() { /* 3 times */", "  } /* row: 3 times */"]


def test_remarks_tell_calls_apart(ftr):
    tracefile.write(call("f", 0, 1), call("f", 2, 3, exit_flags=tracefile.INFERRED),
                    call("f", 4, 5, exit_flags=tracefile.INFERRED),
                    call("f", 6, 7, entry_flags=tracefile.RESUMED), call("f", 8, 9))
    assert lines(ftr) == ["f();", "f(); /* 2 times, inferred */", "/* resumed */ f();", "f();"]


def test_waits_do_not_end_a_run_and_are_not_lost(ftr):
    tracefile.write(call("f", 0, 10), call("f", 20, 40, Pause(25, 30)), Pause(41, 43),
                    call("f", 50, 60))
    assert lines(ftr, fields="duration") == [
        "   0.035 us | f(); /* 3 times */", "   0.007 us | /* waiting for the recorder */"]


def test_threads_collapse_apart_and_stay_merged_by_time(ftr):
    trace = Trace()
    trace.thread(call("main", 0, 90, call("f", 10, 11), call("f", 30, 31), call("g", 50, 51)))
    trace.thread(call("f", 20, 21), call("f", 40, 41), call("f", 60, 61), call("h", 70, 71),
                 tid=101).write()
    assert lines(ftr, fields="tid") == [
        " [   100] | main() {",
        " [   100] |   f(); /* 2 times */",
        " [   101] | f(); /* 3 times */",
        " [   100] |   g();",
        " [   101] | h();",
        " [   100] | } /* main */",
    ]


def test_a_run_may_be_of_any_length(ftr):
    write(("main", [("f", [("g", [])])] * 30_000))
    assert lines(ftr) == ["main() {", "  f() { /* 30,000 times */", "    g();",
                          "  } /* f: 30,000 times */", "} /* main */"]


@pytest.mark.parametrize("size", [MAX_COMPARED, MAX_COMPARED + 1])
def test_the_largest_call_that_is_compared(ftr, size):
    large = ("large", [("x", [])] * 2 + [("ab"[i % 2], []) for i in range(size - 2)])
    write(("first", []), large, large, large)
    shown = [line for line in lines(ftr) if line.startswith(("large", "  x"))]
    assert shown == (["large() { /* 3 times */", "  x(); /* 2 times */"] if size == MAX_COMPARED
                     else ["large() {", "  x(); /* 2 times */"] * 3)


def random_shapes(rng, depth):
    shapes = []
    for _ in range(rng.randrange(4) if depth else 0):
        shapes += [(rng.choice("fg"), random_shapes(rng, depth - 1))] * rng.choice([1, 1, 2, 3])
    return shapes


def model(shapes, copies=1, indent=""):
    """Each line's microseconds and text."""
    def events(shape):
        return 2 + sum(map(events, shape[1]))

    for shape, run in itertools.groupby(shapes):
        name, callees = shape
        count = len(list(run))
        time = (events(shape) - 1) * count * copies
        comment = f" /* {count} times */" * (count > 1)
        if callees:
            yield None, f"{indent}{name}() {{{comment}"
            yield from model(callees, copies * count, indent + "  ")
            yield time, f"{indent}}} /* {name}{f': {count} times' * (count > 1)} */"
        else:
            yield time, f"{indent}{name}();{comment}"


def test_against_a_model(ftr):
    rng = random.Random(1)
    shapes = [shape for _ in range(150) for shape in random_shapes(rng, 4)]
    write(*shapes)

    def parse(line):
        time, text = line.split(" | ")
        return round(float(time[:-2]) * {"us": 1, "ms": 1000}[time[-2:]]) if time.strip() \
            else None, text

    assert list(map(parse, lines(ftr, fields="duration"))) == list(model(shapes))
