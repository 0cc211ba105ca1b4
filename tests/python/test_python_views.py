"""What the commands that read a trace make of scripts, lines, imports and coroutines."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from support.pythons import SYSTEM, labelled, outline
from support.tracefile import MS
from support.views import nodes_by_path

HINT = "# Python's start-up is left out; -r 0~ shows it.\n"


@pytest.mark.parametrize("options", [[], ["--compensate"], ["--collapse-repeats"], ["-D", "2"]])
def test_replay_begins_at_the_script(optimised_ftr, run, options):
    run("def leaf(): pass\nleaf()")
    assert outline(optimised_ftr, *options)[:2] == ["<module>", "  leaf"]
    assert HINT in optimised_ftr("replay", *options).stdout
    whole = optimised_ftr("replay", "-r", "0~", *options).stdout
    assert "import encodings" in whole and HINT not in whole


@pytest.mark.parametrize("command, first", [
    (["app.py"], "<module>"), (["-F", "main", "app.py"], "main"),
    ([SYSTEM, "-m", "app"], "<module>"), ([SYSTEM, "-c", "pass"], "<module>")])
def test_live_begins_at_the_script(ftr, command, first):
    Path("app.py").write_text("def main(): pass\nmain()")
    text = ftr("live", "-f", "none", *command).stdout
    assert text.startswith(first + "()") and HINT in text and "site." not in text


def test_merged_traces_begin_at_their_scripts(ftr):
    Path("app.py").write_text("def leaf(): pass\nleaf()")
    for name in "a", "b":
        ftr("record", "-d", name, SYSTEM, "-S", "app.py")
    ftr("merge", "-o", "ftr.data", "a", "b")
    assert outline(ftr, "--no-builtins") == ["<module>", "  leaf"] * 2


@pytest.mark.parametrize("options", [[], ["--no-builtins"], ["--aggregate"]])
@pytest.mark.parametrize("has_source", [True, False])
def test_each_line_has_its_calls(optimised_ftr, run, options, has_source):
    run("""\
        class Box:
            def __add__(self, other): pass
            def __iter__(self): yield leaf()
        def leaf(): pass
        def main():
            for _ in range(3):
                leaf()
            Box() + leaf()
            import keyword
            for _ in Box():
                len("")
        main()
        """, record=options)
    if not has_source:
        Path("app.py").unlink()
    listing, = optimised_ftr.json("annotate", "main")["functions"]
    found = {line["line"]: {callee["name"]: callee["calls"] for callee in line["callees"]}
             for line in listing["lines"] if line["callees"]}
    assert found.pop(11, None) == (None if "--no-builtins" in options else {"len": 1})
    assert found.pop(9)["import keyword"] == 1
    assert found == {7: {"leaf": 3}, 8: {"leaf": 1, "Box.__add__": 1}, 10: {"Box.__iter__": 2}}
    assert listing["self_ns"] + sum(line["time_ns"] for line in listing["lines"]) == \
        listing["total_ns"]


def test_imports_alone(optimised_ftr, run):
    Path("outer.py").write_text("import inner, time")
    Path("inner.py").write_text("import time\ntime.sleep(0.02)")
    run("import outer")
    options = ["-F", "import outer", "-H", "import time", "--no-compensate"]
    outer, inner = optimised_ftr.json("report", "--group-by", "import", *options)["imports"]
    assert (outer["name"], inner["name"]) == ("import outer", "import inner")
    assert outer["total_ns"] == outer["self_ns"] + inner["total_ns"]
    assert inner["self_ns"] == inner["total_ns"] > 19 * MS
    assert [path for path, _ in nodes_by_path(optimised_ftr, "--frames", "import", *options)] == [
        ("import outer",), ("import outer", "import inner")]


SERVER = """
    import asyncio
    async def query(seconds): await asyncio.sleep(seconds)
    async def rows():
        for row in range(2):
            await asyncio.sleep(0)
            yield row
    async def handler(seconds):
        await query(seconds)
        async for _ in rows():
            await query(0)
        return seconds
    async def doomed(): await query(60)
    async def main():
        victim = asyncio.ensure_future(doomed())
        await asyncio.gather(*(handler(0.01 * number) for number in (1, 2, 3, 4, 5)))
        victim.cancel()
        await asyncio.wait([victim])
        await handler(0)
    asyncio.run(main())
    """
WHOLE_CALLS = {"main": 1, "handler": 6, "rows": 6, "query": 19, "doomed": 1}


def test_whole_calls_of_coroutines(optimised_ftr, run):
    run(SERVER)
    options = ["--group-by", "coroutine", "--no-compensate"]
    found = {row["name"]: row for row in
             optimised_ftr.json("report", "--no-libcall", *options)["coroutines"]}
    assert {name: row["calls"] for name, row in found.items()} == WHOLE_CALLS
    assert found["handler"]["total_ns"] > 149 * MS and found["handler"]["total_p50_ns"] > 19 * MS
    assert found["main"]["total_ns"] > found["doomed"]["total_ns"] > 49 * MS
    slowest = optimised_ftr.json("report", *options, "--slowest", "6", "handler")["slowest"]
    assert sum(call["total_ns"] for call in slowest) == found["handler"]["total_ns"]
    assert slowest[0]["total_ns"] == found["handler"]["total_max_ns"]

    pieces = {row["name"]: row for row in
              optimised_ftr.json("report", "--no-libcall", "--no-compensate")["functions"]}
    assert pieces["handler"]["calls"] == 36
    assert pieces["handler"]["self_ns"] == found["handler"]["self_ns"]
    assert "--group-by coroutine" in optimised_ftr("report").stdout


def test_a_slow_coroutine_has_its_values(optimised_ftr, run):
    run(SERVER, record=["-A", "handler", "-R", "handler"])
    slowest = optimised_ftr.json("report", "--group-by", "coroutine", "--slowest", "6", "handler")
    assert sorted((call["arguments"], call["result"]) for call in slowest["slowest"]) == [
        ([text], text) for text in ("0", "0.01", "0.02", "0.03", "0.04", "0.05")]


@pytest.mark.parametrize("trigger, count", [("main@snapshot", 1), ("doomed@snapshot,time=45ms", 1),
                                            ("main@snapshot,time=50s", 0)])
def test_a_snapshot_goes_by_a_coroutines_whole_call(run, trigger, count):
    run(SERVER, record=["--ring", "1M", "-T", f"__main__.{trigger}"])
    assert len(list(Path().glob("ftr.data.[0-9]*"))) == count


def test_filters_choose_whole_calls(optimised_ftr, run):
    def totals(*options):
        rows = optimised_ftr.json("report", "--group-by", "coroutine", *options)["coroutines"]
        return {row["name"]: (row["calls"], row["total_ns"]) for row in rows}

    run(SERVER)
    whole = totals()
    for options in ["-C", "rows"], ["-F", "handler"], ["-D", "100"]:
        assert totals(*options)["handler"] == whole["handler"]
    assert totals("-F", "doomed")["doomed"] == totals("-t", "40ms")["doomed"] == whole["doomed"]
    assert "handler" not in totals("-F", "doomed") and not totals("-t", "50s")
    assert totals("--compensate")["handler"][0] == 6
    run(SERVER, record=["-t", "1us"])
    assert "recorded with -t" in optimised_ftr("report", "--group-by", "coroutine", status=1).stderr


def test_resumptions_are_marked(optimised_ftr, run):
    run("""
        import types
        @types.coroutine
        def pause(): yield
        async def inner(number):
            await pause()
            return number
        async def outer(): await inner(7)
        def main():
            coroutine = outer()
            coroutine.send(None)
            try:
                coroutine.send(None)
            except StopIteration:
                global abandoned
                abandoned = outer()
                abandoned.send(None)
        main()
        import os
        os._exit(0)
        """, record=["-A", "inner", "-R", "inner"])
    lines = optimised_ftr("replay", "-f", "none", "-F", "outer", "-H", "pause").stdout.splitlines()
    first = ["outer() {", "  inner(7); /* suspended */", "} /* outer: suspended */"]
    assert [line for line in lines if line[0] != "#"] == [
        *first, "/* resumed */ outer() {", "  /* resumed */ inner(7) = 7;", "} /* outer */", *first]
    assert labelled(optimised_ftr, "--group-by", "coroutine", "--no-libcall") == \
        {"outer": 2, "inner": 2}
    assert len(re.findall(r"inner\S* \[task \d+, resumption]", optimised_ftr("dump").stdout)) == 1


def tasks_of(ftr):
    """Chrome's events, and for each task how many slices each of its paths has."""
    events = json.loads(ftr("dump", "--chrome", "--no-libcall").stdout)["traceEvents"]
    stacks, paths = defaultdict(list), defaultdict(Counter)
    for event in events:
        if event["ph"] in "be":
            task, stack = event["id2"]["local"], stacks[event["id2"]["local"]]
            if event["ph"] == "e":
                assert stack.pop() == event["name"]
                continue
            stack.append(event["name"])
            paths[task][" ".join(stack)] += 1
    assert not any(stacks.values())
    return events, paths


def test_generators_that_are_left_and_eager_tasks(optimised_ftr, run, python):
    run("""
        import asyncio, sys
        async def rows():
            yield 7
        async def child(): await asyncio.sleep(0)
        async def main():
            async for _ in rows():
                break
            await child(), await child()
            eager = {"eager_start": True} if sys.version_info >= (3, 12) else {}
            await asyncio.Task(child(), loop=asyncio.get_running_loop(), **eager)
        asyncio.run(main())
        """, record=["-R", "rows"])
    first, second = tasks_of(optimised_ftr)[1].values()
    assert (first["main"], first["main child"], second) == (1, 2, {"child": 1})
    assert "rows() = 7; /* suspended */" in optimised_ftr("replay", "--no-sched").stdout


def test_each_task_has_a_track(optimised_ftr, run):
    run(SERVER)
    events, paths = tasks_of(optimised_ftr)
    handler = {"handler": 1, "handler query": 3, "handler rows": 3}
    assert list(paths.values()) == [
        {"main": 1, **{f"main {path}": count for path, count in handler.items()}},
        {"doomed": 1, "doomed query": 1}, *[handler] * 5]
    assert {event["args"]["task"] for event in events
            if event["ph"] == "B" and event["name"] in WHOLE_CALLS} == paths.keys()


@pytest.mark.parametrize("options, message", [
    (["--group-by", "coroutine"], "needs Python's coroutines, and ftr.data has none"),
    (["--group-by", "coroutine", "--slowest", "1", "main"], "needs Python's coroutines")])
def test_a_trace_without_coroutines(ftr, options, message):
    ftr("record", SYSTEM, "-S", "-c", "def main(): pass\nmain()")
    assert message in ftr("report", *options, status=1).stderr


def test_the_format_that_an_ending_chose_is_named(ftr):
    ftr("record", SYSTEM, "-S", "-c", "pass")
    assert "wrote x.prof in the format pprof; for Python's pstats and snakeviz, give --format " \
        in ftr("dump", "-o", "x.prof").stderr
    assert not ftr("dump", "--format", "pstats", "-o", "x.prof").stderr


def test_samples_correct_no_python_function(optimised_ftr):
    """They would put back what the interpreter spends on reporting calls."""
    Path("app.py").write_text("def leaf(): pass\nfor _ in range(500000): leaf()")
    optimised_ftr("record", "--force", "app.py", env={"PATH": "/usr/bin"})
    options = ["report", "--frames", "python", "-F", "leaf"]
    assert optimised_ftr.calls("--frames", "native")
    assert optimised_ftr.json(*options)["functions"] == \
        optimised_ftr.json(*options, "--no-samples")["functions"]


def test_numbers_and_texts_stay_as_they_are_in_rows(optimised_ftr, run):
    values = r"10**40, -0.0, 3.0, '\udc80'"
    run(f"def take(a, b, c, d): pass\ntake({values})", record=["-A", "take", "-F", "take"])
    row = json.loads(optimised_ftr("dump", "--format=jsonl").stdout)
    assert list(map(repr, row["arguments"].values())) == [str(10**40), "-0.0", "3.0", r"'\\udc80'"]
