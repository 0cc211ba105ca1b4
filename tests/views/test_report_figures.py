"""ftr report's overhead, distributions, groups, waits and runs, on traces with chosen times."""

import csv
import math
import random
import statistics

import pytest

from support import tracefile
from support.tracefile import US, Blocked, Function, Preempted, Trace, call
from support.views import rows, table


def pick(row, *keys):
    return tuple(row[f"{key}_ns"] for key in keys)


def write_costly(tracer_time=1000):
    """A call costs 100 ns, all of it between its own timestamps, and that may be off by half."""
    Trace().cost(100, 100).thread(
        call("main", 0, 10 * US, call("tiny", 1000, 1110), call("work", 2000, 7100)),
        tracer_time=tracer_time).write()


def test_rows_within_their_error(ftr):
    write_costly()
    found = rows(ftr, "--compensate")
    assert pick(found["tiny"], "total", "total_error") == (10, 50)
    assert pick(found["main"], "total", "total_error", "self_error") == (9700, 150, 50)
    assert [name for name, row in found.items() if row["self_within_error"]] == ["tiny"]
    assert table(ftr, "--compensate", "-f", "total")[2:] == ["5.000 us work", "0.010 us? tiny"]
    assert "# A time with ?" in ftr("report", "--compensate").stdout
    lines = ftr("report", "--compensate", "--format", "csv").stdout.splitlines()
    assert [row["total_error_ns"] for row in csv.DictReader(lines)] == ["150", "50", "50"]


def write_durations(durations):
    """Each call of f spends a third of its time in g."""
    calls, time = [], 0
    for duration in durations:
        calls.append(call("f", time, time + duration, call("g", time, time + duration // 3)))
        time += duration + 1
    tracefile.write(call("main", 0, time, *calls))


@pytest.mark.parametrize("least, doublings", [(1, 6), (100, 30), (10**10, 0.0001)])
def test_distributions(ftr, least, doublings):
    chance = random.Random(1)
    totals = [int(least * 2 ** chance.uniform(0, doublings)) for _ in range(1000)]
    write_durations(totals)
    assert "total_p50_ns" not in rows(ftr)["f"]
    for grouping in "function", "value":
        row = rows(ftr, "-f", "all", "--group-by", grouping)["f"]
        for kind, times in ("total", totals), ("self", [time - time // 3 for time in totals]):
            for percent in 50, 90, 99:
                exact = sorted(times)[math.ceil(len(times) * percent / 100) - 1]
                assert row[f"{kind}_p{percent}_ns"] == pytest.approx(exact, rel=0.016)
            assert row[f"{kind}_stdv_ns"] == pytest.approx(statistics.pstdev(times), abs=1)
    bins = ftr.json("report", "--histogram", "f")["bins"]
    assert len(bins) <= 24 and sum(one["calls"] for one in bins) == len(totals)
    for one in bins:
        assert one["calls"] == sum(one["from_ns"] <= time <= one["to_ns"] for time in totals)
    assert [one["total_ns"] for one in ftr.json("report", "--slowest", "7", "f")["slowest"]] == (
        sorted(totals, reverse=True)[:7])


def test_histogram_and_slowest_as_text(ftr):
    write_durations([10, 12, 10])
    assert table(ftr, "--histogram", "f")[1:] == [
        "0.010 us 0.010 us 2 66.67% " + "#" * 40, "0.011 us 0.011 us 0 0.00%",
        "0.012 us 0.012 us 1 33.33% " + "#" * 20]
    assert ftr.json("report", "--histogram", "f", "-s", "self")["max_ns"] == 8
    assert table(ftr, "--slowest", "2", "f")[1:] == [
        "0.012 us 0.008 us --tid 100 -r 0.011us~0.023us", "main > f",
        "0.010 us 0.007 us --tid 100 -r 0.000us~0.010us", "main > f"]


@pytest.mark.parametrize("flags", ["", "--compensate", "--time cpu", "--compensate --time cpu"])
def test_the_range_replays_the_call(ftr, flags):
    trace = Trace().cost(100, 40).thread(call("main", 500, 90 * US))
    trace.thread(call("worker", 1000, 50 * US, call("f", 2000, 4000), Blocked(4500, 8999),
                      call("f", 9000, 30 * US, Preempted(10 * US, 12 * US),
                           call("g", 20 * US, 21 * US)),
                      call("f", 40 * US, 41 * US)), tid=101).write()
    one, = ftr.json("report", "--slowest", "1", "f", *flags.split())["slowest"]
    assert (one["tid"], one["path"]) == (101, ["worker", "f"])
    options = [*flags.split(), "--tid", "101", "-r", one["range"]]
    found = rows(ftr, *options)
    assert found["f"]["total_ns"] == found["worker"]["total_ns"] == one["total_ns"]
    assert found["f"]["calls"] == 1 and ftr("replay", *options).stdout.count("clipped") == 1


def test_a_deep_path_is_cut(ftr):
    inner = call("leaf", 300, 301)
    for depth in reversed(range(300)):
        inner = call("f", depth, 601 - depth, inner)
    tracefile.write(inner)
    assert table(ftr, "--slowest", "1", "leaf")[2] == "(45 more) > " + "f > " * 255 + "leaf"


def test_files_directories_and_threads(ftr):
    tracefile.write(call(Function("main", "/p/src/a.c", 1), 0, 100,
                         call(Function("f", "/p/src/b.c", 1), 10, 60,
                              call(Function("g", "/a.c", 1), 20, 30)),
                         call("puts", 70, 75)))
    assert table(ftr, "--group-by", "file", "-f", "self") == [
        "Self time File", "0.045 us a.c (/p/src)", "0.040 us b.c", "0.010 us a.c (/)",
        "0.005 us <unknown>"]
    assert [(row["path"], *pick(row, "total", "self"))
            for row in ftr.json("report", "--group-by", "dir")["directories"]] == [
        ("/p/src", 100, 85), ("/", 10, 10), (None, 5, 5)]
    assert ftr("report", "--group-by", "thread").stdout == ftr("report", "--task").stdout


def test_shares_and_top(ftr):
    tracefile.write_sample()
    options = "-f", "cum-pct,calls-pct", "-s", "self", "--top", "2"
    assert table(ftr, *options)[1:] == ["40.00% 14.29% step", "62.00% 14.29% parse"]
    assert ftr("report", *options).stdout.endswith(
        "# Left out: 3 functions, with 5 calls and 38.000 us of self time (38.00%).\n")
    assert ftr.json("report", *options)["left_out"] == {"rows": 3, "calls": 5, "self_ns": 38 * US}
    assert table(ftr, "--relative-to", "read", "-f", "total-pct")[1::4] == [
        "1111.11% main", "100.00% read"]
    assert rows(ftr, "--relative-to", "step")["run"]["total_percent"] == 150


def test_inlined(ftr):
    always, mixed = (Function(name, "/a.c", 1, site_flags=tracefile.SITE_INLINED)
                     for name in ("always", "mixed"))
    tracefile.write(call(always, 0, 9), call(mixed, 10, 11),
                    call(Function("mixed", "/a.c", 1), 12, 13))
    assert table(ftr, "-f", "call,inlined")[1:] == ["1 1 always", "2 1 mixed"]
    assert " always [inlined]\n" in ftr("report").stdout
    assert [row["always_inlined"] for row in rows(ftr).values()] == [True, False]


def test_waits(ftr):
    tracefile.write(call("f", 0, 100, Blocked(5, 15),
                         call("g", 20, 80, Preempted(22, 25), call("f", 30, 70, Blocked(40, 60)))),
                    Blocked(110, 150), call("g", 200, 210))
    keys = [f"{time}_{part}" for time in ("total", "self")
            for part in ("cpu", "blocked", "preempted")]
    found = rows(ftr, "-f", "all")
    assert pick(found["f"], *keys) == (67, 30, 3, 50, 30, 0)
    assert pick(found["g"], *keys) == (47, 20, 3, 27, 0, 3)
    assert pick(rows(ftr, "-f", "all", "-D", "1")["f"], *keys) == (67, 30, 3, 67, 30, 3)
    thread, = ftr.json("report", "--task", "-f", "all")["threads"]
    assert pick(thread, *keys) == (137, 70, 3, 77, 30, 3)


def test_runs(ftr):
    trace = Trace().thread(call("main", 0, 100, call("f", 10, 20), call("rare", 30, 40)))
    trace.next_run().thread(call("main", 1000, 1120, call("f", 1010, 1040)))
    trace.next_run().thread(call("main", 2000, 2900)).write()
    for grouping in "function", "value":
        report = ftr.json("report", "--group-by", grouping)
        assert (report["runs"], report["total_ns"], report["total_spread_ns"]) == (3, 120, 20)
        assert [(row["calls"], *pick(row, "total", "total_spread", "total_avg", "total_max"))
                for row in report["functions"]] == [
            (1, 120, 20, 373, 900), (1, 10, 10, 20, 30), (0, 0, 0, 10, 10)]
    assert table(ftr)[1] == "0.120 us 0.020 us 100.00% 0.090 us 0.010 us 75.00% 1 main"
    assert ftr.json("report", "--histogram", "f")["calls"] == 2
    one, = ftr.json("report", "--slowest", "1", "f")["slowest"]
    assert one["run"] == 2
    assert rows(ftr, "--tid", str(one["tid"]), "-r", one["range"])["f"]["total_ns"] == 30
    assert len(ftr.json("report", "--task")["threads"]) == 3


def test_runs_without_selected_calls_do_not_count(ftr):
    trace = Trace().thread(call("main", 0, 100))
    trace.next_run().thread(call("main", 1000, 1120, call("f", 1010, 1040)))
    trace.next_run().thread(call("main", 2000, 2900)).write()
    assert rows(ftr, "-r", "1us~1.5us")["f"]["total_ns"] == 30
    assert rows(ftr, "-r", "1us~")["main"]["total_ns"] == 510
    assert not rows(ftr, "-r", "0.5us~0.6us")
    for command in ["report"], ["graph"], ["diff", "ftr.data", "ftr.data"]:
        text = ftr(*command, "-F", "f").stdout
        assert "Only 1 of 3 runs had selected calls" in text and "0.030 us" in text
    assert "# Most runs lack 1 row, so the median there is 0" in ftr("report").stdout
    assert "# Most runs lack 1 path, so the median there is 0" in ftr("graph").stdout


def test_time_on_the_cpu_has_no_waits_to_show(ftr):
    Trace().thread(call("main", 0, 100, Blocked(10, 20))).write()
    for command, field in ("graph", "total-blocked"), ("report", "self-preempted"):
        assert "cannot go with" in ftr(command, "--time", "cpu", "-f", field, status=1).stderr
        assert "blocked" not in ftr(command, "--time", "cpu", "-f", "all").stdout.lower()


def test_a_pattern_is_not_a_name(ftr):
    write_costly()
    for mode in ["--histogram"], ["--slowest", "1"]:
        assert "needs an exact name" in ftr("report", *mode, "ma.*", status=1).stderr


def test_diff(ftr):
    tracefile.write_sample()
    tracefile.write(call("main", 0, 50 * US), path="new")
    assert ftr("report", "--diff", "new").stdout == ftr("diff", "ftr.data", "new").stdout


@pytest.mark.parametrize("arguments, status, cause", [
    ("--top 0", 2, "bad value '0' for --top"),
    ("-s cum-pct", 2, "bad value 'cum-pct'"),
    ("--slowest 3", 2, "needs a number and a function"),
    ("--slowest read", 2, "bad value 'read' for --slowest"),
    ("--slowest 3 read --histogram read", 2, "cannot go with --slowest"),
    ("--histogram read --top 3", 2, "cannot go with --top"),
    ("--histogram read --format csv", 2, "cannot go with --format csv"),
    ("--histogram parze", 1, "did you mean 'parse'?"),
    ("--histogram read -D 1", 1, "no call of 'read'"),
    ("--relative-to read -D 1", 1, "cannot be 100%"),
    ("-f self-blocked", 1, "needs context switches"),
    ("-s total-error", 1, "needs --compensate"),
    ("-f total-spread", 1, "needs several runs"),
])
def test_refusals(ftr, arguments, status, cause):
    tracefile.write_sample()
    result = ftr("report", *arguments.split(), status=status)
    assert result.stdout == "" and cause in result.stderr
