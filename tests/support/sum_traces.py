"""Traces for the exports of summed calls, and what `ftr report` makes of them."""

from support import tracefile
from support.tracefile import US, From, Function, Sample, Trace, call

MAIN, EVEN, ODD = (Function(name, "/src/app.c", line)
                   for name, line in (("main", 1), ("even", 10), ("odd", 20)))
# Each is as it should read in an export.
ODD_NAMES = {name: name for name in (
    "operator<", "a;b", "</script>", "]]>", 'say "hi"', "a&amp;b", "node", "end", "(1) x", "f 12",
    "__init__", "a\\N", "{lambda#1}", "`*x*`", "<b>", "%%{init}%%", "é漢", "$$x$$", "fa:fa-car")}
ODD_NAMES |= {"bad\udcff": "bad\\xff", "two\nlines": "two\\nlines"}


def recursive_calls(start=0, scale=1):
    """100 us times the scale, with direct and mutual recursion."""
    def at(function, begin, end, *callees):
        return call(function, start + begin * scale * US, start + end * scale * US, *callees)

    return at(MAIN, 0, 100,
              at(From(EVEN, "/src/app.c", 3), 5, 65,
                 at(ODD, 10, 60, at(EVEN, 20, 50, at(ODD, 25, 30), at("leaf", 31, 35)))),
              at(From(EVEN, "/src/app.c", 4), 66, 68),
              at("fact", 70, 90, at("fact", 72, 88, at("fact", 75, 80, at("leaf", 76, 77)))))


def write_recursive(path="ftr.data", cost=0):
    """The second thread starts in a function that the first one calls."""
    Trace().cost(cost, cost / 2).thread(recursive_calls()).thread(
        call("leaf", 0, 10 * US), tid=101).write(path)


def write_repeated():
    """The median run is the one at scale 2."""
    trace = Trace().thread(recursive_calls())
    trace.next_run().thread(recursive_calls(1000 * US, 9))
    trace.next_run().thread(recursive_calls(2000 * US, 2)).write()


def write_sampled():
    """Three quarters of work's own 80 us are in code with no hooks."""
    samples = [Sample(time * US, name, 20 * US)
               for time, name in ((20, "memcpy"), (40, "memcpy"), (60, "work"), (80, "memcpy"))]
    Trace().thread(call("main", 0, 100 * US, call("work", 10 * US, 90 * US, *samples))).write()


def write_odd_names(path="ftr.data"):
    Trace(["app", "</title>", '"\\']).thread(
        *(call(name, i * US, (i + 1) * US) for i, name in enumerate(ODD_NAMES))).write(path)


def write_chain(names):
    """Each calls the next, and has 2 ns of its own."""
    inner = []
    for depth in reversed(range(len(names))):
        inner = [call(names[depth], depth, 2 * len(names) - depth, *inner)]
    Trace().thread(*inner).write()


def reported(ftr, member, *options):
    """By function, without zeros."""
    return {row["name"]: row[member] for row in ftr.json("report", *options)["functions"]
            if row[member]}


class Runs(list):
    """A table of runs, which gives each its own host and time of day."""

    def __init__(self, host, later):
        self.host, self.later = host, later

    def __setitem__(self, where, runs):
        super().__setitem__(where, [(*run[:3], self.host, *run[4:10], run[10] + self.later,
                                     *run[11:]) for run in runs])


def on(host, later=0):
    trace = Trace()
    trace.tables[tracefile.RUNS] = Runs(host, later)
    return trace


def write_pair(**options):
    """Both have pid 100, and they number their functions differently. b begins 8 us earlier."""
    main, work = Function("main", "/src/app.c", 9), Function("work", "/src/app.c", 3)
    on("east", 8 * US).thread(call(main, 0, 80 * US, call(work, 8 * US, 16 * US))).write("a")
    on("west").thread(call("init", 0, 8 * US),
                      call(main, 16 * US, 48 * US, call(work, 24 * US, 40 * US))).write(
                          "b", **options)
