"""Every view gives a function the same calls, self time and total, on random traces."""

import json
import random
import re
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median_high

import pytest

from support.sum_traces import on
from support.tracefile import (RESUMED, SITE_INLINED, Blocked, Call, From, Function, Preempted,
                               Sample, Trace)
from support.views import nodes_by_path

CALLED = [Function(f"f{i}", "/src/app.c", 10 * i + 1) for i in range(5)] + [
    Function("inlined", "/src/app.h", 1, site_flags=SITE_INLINED)]
UNHOOKED = [Function(name, f"/libc/{name}.c", 1) for name in ("memcpy", "strlen", "write")]
UNIT = 8  # Aggregates count in whole units of this many nanoseconds.
PERIOD = 50 * UNIT
FILTERS = [[], ["-D", "3"], ["-H", "f1", "-N", "f2"], ["-F", "f3"]]


class Thread:
    """Random calls with recursion, several sites, resumed calls, waits and perhaps samples."""

    def __init__(self, chance, start=0, is_sampled=False, calls=150):
        self.chance, self.now, self.is_sampled, self.left = chance, start, is_sampled, calls
        self.items = []
        while self.left > 0:
            self.items += [*self.own_time(), self.call(0)]

    def own_time(self):
        start = self.now
        self.now += UNIT * self.chance.choice([1, 2, 5, 20, 300])
        if self.now - start > 2 * UNIT and self.chance.random() < 0.1:
            return [self.chance.choice([Blocked, Preempted])(start + UNIT, self.now - UNIT)]
        times = range(start - start % -PERIOD + 1, self.now, PERIOD) if self.is_sampled else []
        return [Sample(time, self.chance.choice([*UNHOOKED, CALLED[0]]), PERIOD) for time in times]

    def call(self, depth):
        start, inside = self.now, self.own_time()
        while self.left > 0 and self.chance.random() < 0.85 - 0.06 * depth:
            self.left -= 1
            inside += [self.call(depth + 1), *self.own_time()]
        site = From(self.chance.choice(CALLED), "/src/app.c", self.chance.randrange(1, 4))
        return Call(site, start, self.now, inside, RESUMED * (self.chance.random() < 0.03))


def true_figures(items):
    """By function: calls, self time and total, worked out from the calls themselves."""
    figures = defaultdict(lambda: [0, 0, 0])

    def visit(call, callers):
        name = call.function.function.name
        callees = [item for item in call.callees if isinstance(item, Call)]
        figures[name][0] += not call.entry_flags
        figures[name][1] += call.end - call.start - sum(each.end - each.start for each in callees)
        figures[name][2] += (call.end - call.start) * (name not in callers)
        for callee in callees:
            visit(callee, callers | {name})

    for item in items:
        if isinstance(item, Call):
            visit(item, set())
    return {name: tuple(each) for name, each in figures.items()}


def write_run(trace, chance, start=0, **options):
    threads = [Thread(chance, start, **options) for _ in range(2)]
    for tid, thread in enumerate(threads):
        trace.thread(*thread.items, tid=1000 * len(trace.runs) + tid)
    return [item for thread in threads for item in thread.items]


def write_trace(ftr, kind, chance):
    """Returns the true figures, unless samples make them an estimate."""
    is_sampled = "sampled" in kind
    if "repeated" in kind:
        trace = Trace()
        runs = [true_figures(write_run(trace.next_run() if run else trace, chance, trace.last_time,
                                       is_sampled=is_sampled)) for run in range(3)]
        trace.write()
        truth = {name: tuple(median_high(run.get(name, (0, 0, 0))[i] for run in runs)
                             for i in range(3)) for name in set().union(*runs)}
    else:
        items, traces = [], [on("east"), on("west")] if "merged" in kind else [Trace()]
        for number, trace in enumerate(traces):
            items += write_run(trace, chance, is_sampled=is_sampled,
                               calls=12000 if "large" in kind else 150)
            trace.write(f"part{number}")
        if "merged" in kind or "aggregated" in kind:
            ftr("merge", *["--aggregate"] * ("aggregated" in kind), "-o", "ftr.data",
                *(f"part{number}" for number in range(len(traces))))
        else:
            Path("part0").rename("ftr.data")
        truth = true_figures(items)
    return None if is_sampled else without_zeros(truth)


def without_zeros(figures):
    return {name: tuple(each) for name, each in figures.items() if any(each)}


def of_rows(rows):
    return without_zeros({row["name"]: (row["calls"] or 0, row["self_ns"], row["total_ns"])
                          for row in rows})


def of_paths(paths):
    """Takes each path, as a tuple of names, with its calls and its self time."""
    figures = defaultdict(lambda: [0, 0, 0])
    for path, calls, self_time in paths:
        figures[path[-1]][0] += calls
        figures[path[-1]][1] += self_time
        for name in set(path):
            figures[name][2] += self_time
    return without_zeros(figures)


def by_report(ftr, *options):
    return of_rows(ftr.json("report", *options)["functions"])


def by_callers(ftr, names, *options):
    return of_rows(ftr.json("callers", name, *options)["functions"][0] for name in names)


def by_graph(ftr, *options):
    return of_paths((path, node["calls"] or 0, node["self_ns"])
                    for path, node in nodes_by_path(ftr, *options))


def by_diff(ftr, *options):
    rows = ftr.json("diff", "ftr.data", "ftr.data", "--all", *options)["functions"]
    return without_zeros({row["name"]: [row[each]["new"] for each in ("calls", "self", "total")]
                          for row in rows})


def by_folded(ftr, *options):
    lines = ftr("dump", "--format", "folded", *options).stdout.replace(" [sampled]", "")
    return of_paths((tuple(stack.split(";")), 0, int(time))
                    for stack, time in map(str.split, lines.splitlines()))


def by_callgrind(ftr, *options):
    """Only self times, since the format has no other figure of a function."""
    text = ftr("dump", "--format", "callgrind", *options).stdout
    names = dict(re.findall(r"fn=\((\d+)\) (.*)", text))
    return {names[number]: int(time) for number, time in
            re.findall(r"^fn=\((\d+)\).*\n\d+ (\d+)", text, re.M) if int(time)}


def by_page(ftr, *options):
    """The figures of its table, and those of its flame graph."""
    ftr("view", "--no-open", *options)
    data = json.loads(re.search('<script id="data"[^>]*>(.*?)</script>',
                                Path("ftr.html").read_text(), re.S)[1])
    rows = [dict(zip(data["columns"], row)) for row in data["functions"]]
    names, numbers = {row["id"]: row["name"] for row in rows}, data["top_down"]["nodes"]
    paths = [((), 0, 0)]
    for parent, function, calls, _, self_time in list(zip(*[iter(numbers)] * 5))[1:]:
        paths.append(((*paths[parent][0], names[function]), calls, self_time))
    return of_rows(rows), of_paths(paths[1:])


def only(figures, *members):
    """The figures with 0 for those members of calls, self and total that a view does not have."""
    kept = [name in members for name in ("calls", "self", "total")]
    return without_zeros({name: [value * is_kept for value, is_kept in zip(each, kept)]
                          for name, each in figures.items()})


@pytest.mark.parametrize("seed", range(len(FILTERS)))
@pytest.mark.parametrize("kind", [
    "ordinary", "sampled", "repeated", "repeated sampled", "aggregated", "merged", "merged sampled",
    "merged aggregated"])
def test_all_views_agree(ftr, kind, seed):
    truth, options = write_trace(ftr, kind, random.Random(f"{kind} {seed}")), FILTERS[seed]
    report = by_report(ftr, *options)
    assert len(report) >= 4 and ("memcpy" in report) == ("sampled" in kind)
    if truth and not options:
        assert report == truth
    assert by_report(ftr, *options, "-f", "all") == report
    assert by_callers(ftr, report, *options) == report
    assert by_callers(ftr, report, *options, "--no-sites") == report
    assert by_callgrind(ftr, *options) == {name: row[1] for name, row in report.items() if row[1]}

    graph, (table, flame) = by_graph(ftr, *options), by_page(ftr, *options)
    assert table == report and flame == graph
    assert by_folded(ftr, *options) == only(graph, "self", "total")
    if "repeated" in kind:
        return  # The medians of a function's paths do not add up to the function's own.
    assert graph == report
    assert by_diff(ftr, *options) == report
    if "-D" not in options:  # These count their depth in another tree.
        merged = by_graph(ftr, *options, "--merge-recursion")
        assert only(merged, "calls", "self") == only(report, "calls", "self")


@pytest.mark.parametrize("kind", ["repeated", "repeated sampled"])
def test_a_reversed_graph_has_the_medians_of_functions(ftr, kind):
    write_trace(ftr, kind, random.Random(kind))
    tops = [node for path, node in nodes_by_path(ftr, "--reverse", "-D", "1") if len(path) == 1]
    assert only(of_rows(tops), "calls", "self") == only(by_report(ftr), "calls", "self")


@pytest.mark.parametrize("kind", ["large", "large sampled"])
def test_views_that_take_the_tree_in_pieces_agree_with_the_whole(ftr, kind):
    truth = write_trace(ftr, kind, random.Random(7))
    graph = by_graph(ftr)
    assert len(ftr.json("graph")["nodes"]) > 10000
    assert by_report(ftr, "-f", "all") == by_callers(ftr, graph) == by_diff(ftr) == graph
    assert (truth or graph) == graph


def test_samples_move_time_only_within_measured_calls(ftr):
    chance, trace = random.Random(1), Trace()
    truth = true_figures(write_run(trace, chance, is_sampled=True))
    trace.write()
    assert only(by_report(ftr), "calls", "total").items() >= only(truth, "calls", "total").items()
    assert by_report(ftr, "--no-samples") == truth
    threads = ftr.json("report", "--group-by", "thread")
    assert Counter(calls=sum(row["calls"] for row in threads["threads"]),
                   time=sum(row["self_ns"] for row in threads["threads"])) == Counter(
        calls=sum(each[0] for each in truth.values()),
        time=sum(each[1] for each in by_report(ftr).values()))
