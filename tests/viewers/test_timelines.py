"""The timelines, as Perfetto's own trace processor reads them."""

import pytest

from support import tracefile
from support.building import build
from support.paths import ROOT
from support.pythons import SYSTEM
from support.tracefile import SECOND, US, Blocked, Function, Preempted, Trace, call
from support.viewers import needs_viewers, perfetto

pytestmark = [needs_viewers,
              pytest.mark.parametrize("path", ["t.pftrace", "t.json"])]

ERRORS = "select name, value from stats where value and severity != 'info'"
THREAD_SLICES = "slice s join thread_track t on s.track_id = t.id"
AWKWARD = {"operator<": "operator<", "a;b": "a;b", "</script>": "</script>",
           'q"\\': 'q"\\', "\udcff\n": "\\xff\\n", "naïve": "naïve", "x" * 70000: "x" * 70000}


def load(ftr, path, *queries, options=()):
    ftr("dump", "-o", path, *options)
    errors, *rows = perfetto(path, ERRORS, *queries)
    assert errors == []
    return rows


@pytest.mark.parametrize("options, ending", [([], ""), (["--compensate", "-t", "20ns"], ".gz")])
def test_a_recording_agrees_with_report(optimised_ftr, path, options, ending):
    ftr = optimised_ftr
    ftr("record", build(ROOT / "bench/fib.c"), "12", "2")
    calls = f"{THREAD_SLICES} where s.category is not 'wait'"
    counts, selves = load(
        ftr, path + ending, f"select s.name, count(*) from {calls} group by 1",
        "select s.name, sum(dur - (select coalesce(sum(c.dur), 0) from slice c where c.parent_id"
        f" = s.id and c.category is not 'wait')) from {calls} group by 1", options=options)
    rows = ftr.json("report", "--no-samples", *(options or ["--no-compensate"]))["functions"]
    assert dict(counts) == {row["name"]: row["calls"] for row in rows} and "fib" in dict(counts)
    assert dict(selves) == {row["name"]: row["self_ns"] for row in rows}


def test_names_values_waits_and_runs(optimised_ftr, path):
    trace = Trace(command=["app", "\udcff"])
    trace.thread(call("main", 1000, 10 * SECOND,
                      call(Function("f.py:g", style=tracefile.PYTHON), 1000, 2001,
                           call("empty", 1000, 1000), call("empty", 2001, 2001),
                           arguments=['"a\\"', b"\xff"], result=-1),
                      call(Function("sys_read", style=tracefile.SYSCALL), 3000, 9 * SECOND,
                           Blocked(4000, 8 * SECOND)),
                      Preempted(9 * SECOND + US, 9 * SECOND + 3 * US),
                      entry_flags=tracefile.RESUMED, exit_flags=tracefile.UNFINISHED))
    trace.thread(*(call(name, 2000 + i, 2001 + i) for i, name in enumerate(AWKWARD)),
                 tid=101, name='w"\x1b')
    trace.next_run().thread(call("again", 11 * SECOND, 12 * SECOND), tid=101).write()
    slices, details, threads = load(
        optimised_ftr, path,
        f"select s.name, category, ts, dur, depth from {THREAD_SLICES} order by utid, s.id",
        "select name, substr(key, instr(key, '.') + 1), display_value from slice"
        " join args using (arg_set_id) order by 1, 2",
        "select pid, p.name, tid, t.name from thread t join process p using (upid) where tid"
        " order by 3")
    assert slices == [
        ["main", None, 0, 10 * SECOND - 1000, 0],
        ["f.py:g", "python", 0, 1001, 1], ["empty", None, 0, 0, 2], ["empty", None, 1001, 0, 2],
        ["sys_read", "syscall", 2000, 9 * SECOND - 3000, 1],
        ["<blocked>", "wait", 3000, 8 * SECOND - 4000, 2],
        ["<preempted>", "wait", 9 * SECOND, 2 * US, 1],
        *([name, None, 1000 + i, 1, 0] for i, name in enumerate(AWKWARD.values())),
        ["again", None, 11 * SECOND - 1000, SECOND, 0]]
    assert details == [["f.py:g", "arguments", '("a\\", \\xff)'], ["f.py:g", "retval", "-1"],
                       ["main", "end", "unfinished"], ["main", "start", "resumed"]]
    first, second = (f"run {run}: app '\\xff'" for run in (1, 2))
    assert threads == [[100, first, 100, "app"], [100, first, 101, 'w"\\x1b'],
                       [10000001, second + " (pid 101)", 10000001, "app (tid 101)"]]


def test_deep_calls_are_capped_and_the_rest_stay_in_place(optimised_ftr, path):
    deep = Blocked(400, 500)
    for level in reversed(range(300)):
        deep = call(f"f{level}", level, 1000 - level, deep)
    tracefile.write(deep, call("after", 2000, 3000))
    slices, left_out, notes = load(
        optimised_ftr, path, f"select s.name, dur, depth from {THREAD_SLICES} order by ts",
        "select name, display_value from slice join args using (arg_set_id)",
        "select name from slice where dur = 0")
    assert slices == [*([f"f{level}", 1000 - 2 * level, level] for level in range(254)),
                      ["<blocked>", 100, 254], ["after", 1000, 0]]
    assert left_out == [["f253", "46"]]
    if path.endswith(".pftrace"):
        assert "46 calls nested over 254 deep" in notes[0][0]


def test_each_task_has_a_track(optimised_ftr, path):
    optimised_ftr("record", SYSTEM, "-c", """import asyncio
async def query(): await asyncio.sleep(0.001)
async def handler(): await query(), await query()
async def main(): await asyncio.gather(handler(), handler())
asyncio.run(main())""")
    tracks, = load(optimised_ftr, path, "select group_concat(depth || name, ' ') from slice"
                   " where category = 'task' group by track_id order by min(ts)",
                   options=["--no-libcall"])
    assert tracks == [["0main"], *[["0handler 1query 1query"]] * 2]
