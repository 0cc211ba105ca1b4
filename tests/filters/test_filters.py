"""Random filters on random calls, against the model: when reading, and when recording."""

import itertools
import shlex
import subprocess
from collections import Counter
from pathlib import Path
from random import Random

import pytest

from support import tracefile
from support.building import build
from support.filter_model import (Facts, Node, apply, outline, outlines, random_options, replayed,
                                  walk)
from support.paths import PROGRAMS
from support.tracefile import MS, SECOND, Function, pack

EPOCH = 5 * SECOND  # of written traces
WRITTEN = [Function("main", "/src/app/main.c", 1), Function("parse", "/src/app/parse.c", 1),
           Function("parse_all", "/src/app/parse.c", 9), Function("eval", "/src/apps/reparse.c", 1),
           Function("hash", "/src/lib/hash.c", 1, "/lib/libhash.so.1"),
           Function("mix", module="/lib/libhash.so.1"), Function("step", "/src/app/main.c", 9)]

SCRIPTED = {"a": "alpha", "b": "beta", "g": "gamma_ray", "d": "delta", "e": "epsilon", "z": "zeta"}
IN_LIBRARY = "epsilon", "zeta", "warm_up"
SLEEP, THRESHOLD = 4 * MS, 3 * MS


class TraceInBlocks(tracefile.Trace):
    def split_thread(self, calls, tid, block_size):
        number = self.add(tracefile.THREADS, 1, tid, "app", 0, 0, b"")
        events, stack = list(self.events(calls)), []
        for sequence, at in enumerate(range(0, len(events), block_size)):
            times, sites, *_ = zip(*events[at:at + block_size])
            opening, depths = pack(pack(0, *stack)), [len(stack)]
            for site in sites:
                stack = stack + [site] if site else stack[:-1]
                depths.append(len(stack))
            columns = tracefile.event_columns(
                map(tracefile.encoded, events[at:at + block_size]), times[0])
            head = pack(number, sequence, len(sites), sum(map(bool, sites)), times[0], times[-1],
                        depths[0], min(depths), depths[-1])
            self.blocks.append(tracefile.block(tracefile.EVENTS, opening + columns, head))
        self.last_time = max(self.last_time, events[-1][0])


def random_calls(random, names, count):
    """Deep rather than wide, so that rules meet each other."""
    root = Node("")
    stack = [root]
    for _ in range(count):
        while len(stack) > 1 and random.random() < (0.4 if len(stack) < 7 else 0.8):
            stack.pop()
        stack.append(Node(random.choice(names)))
        stack[-2].callees.append(stack[-1])
    return root.callees


def set_times(nodes, clock):
    for node in nodes:
        node.start = clock(None)
        set_times(node.callees, clock)
        node.end = clock(node)


def write_random_trace(random):
    """No two events share a time, so that triggers have one order across threads."""
    by_name = {function.name: function for function in WRITTEN}
    trace, threads = TraceInBlocks(), []
    functions = {function.name: Facts(function.file, function.module, 16 * trace.site(function))
                 for function in WRITTEN}

    def to_calls(nodes):
        return [tracefile.call(by_name[node.name], node.start - EPOCH, node.end - EPOCH,
                               *to_calls(node.callees)) for node in nodes]

    for number in range(random.randint(1, 3)):
        times = itertools.accumulate(iter(lambda: 24 * random.choice([1, 1, 2, 9]), None),
                                     initial=EPOCH + 800 + 8 * number)
        threads.append(random_calls(random, list(by_name), random.randint(3, 30)))
        set_times(threads[-1], lambda _: next(times))
        trace.split_thread(to_calls(threads[-1]), tracefile.PID + number,
                           random.choice([1, 3, 8, 1000]))
    trace.write()
    return functions, threads


def check_report(ftr, words, threads):
    calls, own = Counter(), Counter()
    for node in walk(itertools.chain(*threads)):
        calls[node.name] += 1
        own[node.name] += node.end - node.start - sum(one.end - one.start for one in node.callees)
    report = ftr.json("report", *words)
    assert {row["name"]: (row["calls"], row["self_ns"]) for row in report["functions"]} == {
        name: (calls[name], own[name]) for name in calls}, shlex.join(words)
    assert report["total_ns"] == sum(own.values()), shlex.join(words)
    if calls:
        nodes = ftr.json("graph", *words)["nodes"]
        assert sum(node["self_ns"] for node in nodes) == report["total_ns"], shlex.join(words)
        assert sum(node["calls"] for node in nodes) == sum(calls.values()), shlex.join(words)


def cases(ftr, count):
    """The sanitized build takes several times as long to start."""
    return range(count // 5 if "sanitized" in ftr.path else count)


@pytest.mark.parametrize("seed", range(8))
def test_reading_agrees_with_the_model(ftr, seed):
    for case in cases(ftr, 50):
        random = Random(f"{seed} {case}")
        functions, threads = write_random_trace(random)
        nodes = list(walk(itertools.chain(*threads)))
        durations = [node.end - node.start + more for node in nodes for more in (0, 8)]
        window = range(min(node.start for node in nodes) - EPOCH,
                       max(node.end for node in nodes) - EPOCH + 8, 8)
        options = random_options(random, functions, list(functions), durations, window)
        options.window = tuple(end + EPOCH for end in options.window)
        expected, found = apply(options, functions, threads), replayed(ftr, *options.words)
        found = [found.get(tracefile.PID + number, []) for number in range(len(threads))]
        context = f"case {case}: {shlex.join(options.words)} on {list(map(outline, threads))}"
        assert list(map(outline, found)) == list(map(outline, expected)), context
        assert found == expected, context
        if case % 4 == 0:
            check_report(ftr, options.words, expected)


def build_scripted(style):
    """Returns the options that record it, and its functions."""
    hooks = None if style == "patch" else style
    library = build("scripted/library.c", style=hooks, flags=["-shared", "-fPIC"],
                    output="libscripted.so")
    program = build("scripted/main.c", "scripted/other.c", style=hooks, output="scripted",
                    flags=["-fPIE", "-pie", library])
    functions = {"usleep": Facts(is_library_call=True)}
    for module, file, names in [(program, "main.c", ["main", "worker", "alpha", "beta"]),
                                (program, "other.c", ["gamma_ray", "delta"]),
                                (library, "library.c", IN_LIBRARY)]:
        listing = subprocess.check_output(["nm", "-S", "--defined-only", module], text=True)
        sizes = {row[3]: int(row[1], 16) for row in map(str.split, listing.splitlines())
                 if len(row) == 4}
        functions |= {name: Facts(str(PROGRAMS / "scripted" / file), str(Path(module).resolve()),
                                  sizes[name]) for name in names}
    # By name, which means the same under --match glob.
    patches = ";".join(f"{name}@{Path(facts.module).name}" for name, facts in functions.items()
                       if facts.module)
    return [] if hooks else ["-P", patches], functions


def random_scripts(random):
    """The arguments, and the calls that they make, in which only sleeps take time."""
    threads = [[Node(name, callees=random_calls(random, list(SCRIPTED.values()), count))]
               for name, count in [("main", 20), ("worker", 8)][:random.randint(1, 2)]]
    for node in random.sample(list(walk(itertools.chain(*threads))), 2):
        node.callees.insert(random.randint(0, len(node.callees)), Node("usleep"))
    # A file's first hook waits for the recorder, so it is put where time passes anyway.
    threads[0][0].callees.insert(0, Node("warm_up", callees=[Node("usleep")]))
    now = 0

    def clock(ending):
        nonlocal now
        now += SLEEP if ending and ending.name == "usleep" else 1
        return now

    def script(nodes):
        return "".join("~" if node.name == "usleep" else f"{node.name[0]}{script(node.callees)}."
                       for node in nodes)

    set_times(itertools.chain(*threads), clock)
    threads[0][0].end = now + 1
    scripts = [script(nodes[0].callees) for nodes in threads]
    # The library calls that a library makes are not traced.
    for node in walk(itertools.chain(*threads)):
        if node.name in IN_LIBRARY:
            node.callees = [callee for callee in node.callees if callee.name != "usleep"]
    return scripts, threads


@pytest.mark.parametrize("style", ["cyg", "pg", "patch"])
def test_recording_agrees_with_reading_and_the_model(ftr, style):
    hooks, functions = build_scripted(style)

    def shapes(threads):
        return [outline(nodes) for nodes in threads if nodes]

    def options_for(case, scale):
        options = random_options(Random(f"options {style} {case}"), functions,
                                 [*SCRIPTED.values(), "main", "worker"],
                                 [scale * THRESHOLD, scale * THRESHOLD, 1000 * SECOND])
        return options, f"case {case}: {shlex.join([*options.words, './scripted', *scripts])}"

    def record_unstalled(case):
        """After a stall, a call without a sleep may rightly pass the threshold. The sleeps and the
        threshold then grow alike, which leaves the right answer as it is."""
        for power in itertools.count():
            options, _ = options_for(case, 2**power)
            awake = int(ftr("record", *hooks, *options.words, "./scripted", "+" * power,
                            *scripts).stdout)
            if awake < 2**power * THRESHOLD * 0.8 or not (options.time or options.has("time")):
                return

    for case in cases(ftr, 30):
        if case % 5 == 0:
            scripts, threads = random_scripts(Random(f"{style} {case}"))
            ftr("record", "-d", "plain", *hooks, "./scripted", "", *scripts)
            recorded = list(replayed(ftr, "-d", "plain").values())
            assert shapes(recorded) == shapes(threads)
        options, context = options_for(case, 1)
        assert outlines(ftr, "-d", "plain", *options.words) == shapes(
            apply(options, functions, recorded)), context
        record_unstalled(case)
        assert outlines(ftr) == shapes(apply(options, functions, threads)), context
