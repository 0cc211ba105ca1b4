"""ftr diff, on traces with chosen times."""

import csv
import io
import math
import random
import statistics
from pathlib import Path

import pytest

from support.tracefile import (GAP_CONTROL, GAP_DISK, GAP_MAX_SIZE, GAP_OFF, GAP_TRIGGER, MS, US,
                               Blocked, Function, Preempted, Trace, call, write)

PAIR = ("diff", "old", "new")


def write_runs(path, runs):
    """Each run maps functions to their times. main calls them in turn, and takes no time itself."""
    trace, now = Trace(), 0
    for number, run in enumerate(runs):
        start, callees = now, []
        for function, times in run.items():
            for time in times if isinstance(times, list) else [times]:
                callees.append(call(function, now, now + round(time)))
                now += round(time)
        (trace.next_run() if number else trace).thread(call("main", start, now, *callees))
    trace.write(path)


def write_pair(old, new):
    write_runs("old", old if isinstance(old, list) else [old])
    write_runs("new", new if isinstance(new, list) else [new])


def write_sample():
    write_pair({"slower": 40 * US, "faster": [10 * US] * 4, "same": 15 * US, "dropped": 5 * US},
               {"added": 12 * US, "same": 15 * US, "faster": [11 * US] * 3, "slower": 50 * US})


def rows(ftr, *options):
    return {row["name"]: row for row in ftr.json(*PAIR, *options)["functions"]}


def brief(change):
    return change["old"], change["new"], change["change"], change["percent"]


def table(ftr, *options, **keywords):
    return [line.split() for line in ftr(*PAIR, *options, **keywords).stdout.splitlines()
            if not line.startswith("#")][1:]


def real(result):
    return {(row.get("name"), measure) for row in [result["whole"], *result["functions"]]
            for measure in ("total", "self", "calls") if row[measure]["verdict"] == "real"}


def test_text(ftr):
    write_sample()
    text = ftr(*PAIR).stdout
    assert "# Total: 100.000 us -> 110.000 us, +10.000 us, +10.0%\n# Calls: 8 -> 7, -1," in text
    assert "# 6 functions: 1 new, 1 gone\n" in text and "noise cannot be judged" in text
    assert "# Left out 1 function: 0 new, 0 gone." in text
    assert [" ".join(row) for row in table(ftr)] == [
        "+12.000 us new +12.000 us new +1 new added",
        "40.000 us +10.000 us +25.0% +10.000 us +25.0% 0 slower",
        "40.000 us -7.000 us -17.5% -7.000 us -17.5% -1 -25.0% faster",
        "5.000 us -5.000 us gone -5.000 us gone -1 gone dropped",
        "100.000 us +10.000 us +10.0% 0 0 main"]
    assert table(ftr, "-f", "calls", "-s", "calls-pct", "--top", "3") == [
        ["+1", "new", "added"], ["1", "-1", "gone", "dropped"], ["4", "-1", "-25.0%", "faster"]]
    assert [row[-1] for row in table(ftr, "--all", "-s", "name")] == [
        "added", "dropped", "faster", "main", "same", "slower"]
    assert [row[-1] for row in table(ftr, "--only", "gone")] == ["dropped"]


def test_json_and_csv_agree(ftr):
    write_sample()
    found = rows(ftr)
    assert brief(found["faster"]["self"]) == (40 * US, 33 * US, -7 * US, -17.5)
    assert brief(found["faster"]["calls"]) == (4, 3, -1, -25)
    assert brief(found["added"]["total"]) == (0, 12 * US, 12 * US, None)
    assert (found["added"]["presence"], found["dropped"]["presence"]) == ("new", "gone")
    whole, *lines = csv.DictReader(io.StringIO(ftr(*PAIR, "--format", "csv").stdout))
    assert (whole["name"], whole["total_change"]) == ("<whole program>", "10000")
    assert [line["name"] for line in lines] == list(found)
    for line in lines:
        for measure in ("total", "self", "calls"):
            for key, value in found[line["name"]][measure].items():
                assert line[f"{measure}_{key}"] == ("" if value is None else str(value).lower())


def test_the_last_two_traces_are_the_default(ftr):
    write_runs("ftr.data.old", [{"f": 10}])
    write_runs("ftr.data", [{"f": 15}])
    assert ftr.json("diff")["whole"]["total"]["change"] == 5


def test_paths(ftr):
    def program(first, second):
        return call("main", 0, 100, call("a", 0, 40, call("read", 0, first)),
                    call("b", 50, 90, call(second, 50, 60)))

    write(program(10, "read"), path="old")
    write(program(30, "write"), path="new")
    paths = ftr.json(*PAIR, "--graph")["paths"]
    assert [(";".join(row["path"]), row["total"]["change"], row["self"]["change"])
            for row in paths] == [
        ("main", 0, 0), ("main;a", 0, -20), ("main;a;read", 20, 20),
        ("main;b", 0, 0), ("main;b;read", -10, -10), ("main;b;write", 10, 10)]
    assert paths[2]["parent"] == paths[1]["id"] and paths[0]["parent"] is None
    assert [row[-1] for row in table(ftr, "--graph", "--top", "1")] == ["main", "a", "read"]
    failures = ftr(*PAIR, "--graph", "--fail-above", "total=5", status=3).stderr
    assert "total of main;a;read: " in failures


def test_namesakes_match_across_rebuilds(ftr):
    places = [("init", "a/util.c", "app"), ("init", "b/util.c", "app"), ("init", "main.c", "app"),
              ("min", "min.h", "app"), ("min", "min.h", "libx.so")]
    old = {Function(name, f"/v1/{file}", 10, f"/v1/{module}"): 100 * number
           for number, (name, file, module) in enumerate(places, 1)}
    new = {Function(name, f"/ci/v2/{file}", 77, f"/ci/v2/{module}"): 101 * number
           for number, (name, file, module) in reversed(list(enumerate(places, 1)))}
    write_pair({**old, Function("moved", "/v1/x.c", 1): 1000},
               {**new, Function("moved", "/v2/y.c", 1, "/libz.so"): 1010})
    assert [row["total"]["percent"] for row in ftr.json(*PAIR)["functions"]] == [1] * 7
    assert "init (b/util.c in app)" in ftr(*PAIR).stdout


def test_clones_go_with_their_function(ftr):
    write(call("main", 0, 100, call("f", 0, 30), call("f", 30, 60), call("_Z1gi", 60, 70)),
          path="old")
    write(call("main", 0, 100, call("f", 0, 30, call(Function("f.part.1", "f.c"), 5, 25)),
               call("f.isra.0.constprop.2", 30, 60), call("_Z1gi.llvm.123", 60, 70)), path="new")
    for options in [(), ("--graph",)]:
        assert table(ftr, *options) == []
    assert brief(rows(ftr)["f"]["calls"]) == (2, 2, 0, 0)


def test_recursion_counts_once(ftr):
    write(call("f", 0, 100, call("f", 10, 50)), path="old")
    write(call("f", 0, 120, call("f", 10, 50, call("f", 20, 30))), path="new")
    assert brief(rows(ftr)["f"]["total"]) == brief(rows(ftr)["f"]["self"]) == (100, 120, 20, 20)


def test_filters_apply_to_both(ftr):
    write_sample()
    assert set(rows(ftr, "-F", "faster")) == {"faster"}
    assert set(rows(ftr, "-D", "1")) == {"main"}
    assert ftr(*PAIR, "-F", "added", "-F", "dropped").stderr == ""
    assert ftr(*PAIR, "-N", "neither").stderr.count("warning") == 1


def test_clocks_apply_to_both(ftr):
    for path, cost, blocked in [("old", 10, 100), ("new", 20, 300)]:
        Trace().cost(cost).thread(
            call("main", 0, 1000, call("f", 100, 200), Blocked(500, 500 + blocked))).write(path)
    assert brief(rows(ftr, "--time", "cpu", "--no-compensate")["main"]["total"])[:2] == (900, 700)
    assert brief(rows(ftr)["main"]["total"])[:2] == tuple(
        ftr.json("report", "--compensate", "-d", path)["total_ns"] for path in PAIR[1:])


def test_names_stay_text(ftr):
    write_pair({"=a\x1b[2J": 10}, {"=a\x1b[2J": 20})
    for form in ["text", "json", "csv"]:
        result = ftr(*PAIR, "--graph", "--format", form, "--fail-above", "self=1", status=3)
        assert "\x1b" not in result.stdout + result.stderr and ",=a" not in result.stdout


@pytest.mark.parametrize("options, failed", [
    ("total=25%", []), ("calls=0%", []), ("total=24.9%", ["total of slower"]),
    ("calls=1%,self=5%", ["self of the whole program", "self of slower"]),
    ("total=15% --fail-share 60%", [])])
def test_limits(ftr, options, failed):
    write_sample()
    result = ftr(*PAIR, "--fail-above", *options.split(), status=3 if failed else 0)
    assert [line.split(": ")[1] for line in result.stderr.splitlines()] == failed
    assert "# Limits: " in result.stdout


def test_limits_need_whole_traces(ftr):
    write(call("main", 0, 100), path="old")
    write(call("main", 0, 50), path="new", finished=False)
    assert "needs whole traces" in ftr(*PAIR, "--fail-above", "total=5", status=1).stderr
    assert "nothing to judge" in ftr("diff", "old", "old", "-N", "main", "--fail-above", "total=5",
                                     status=1).stderr


@pytest.mark.parametrize("cause, why", [
    (GAP_MAX_SIZE, "by --max-size"), (GAP_DISK, "because the disk was nearly full"),
    (GAP_CONTROL, "by ftr control")])
def test_a_trace_that_was_cut_is_not_whole(ftr, cause, why):
    write(call("main", 0, 100), path="old")
    Trace().thread(call("main", 0, 50)).gap(cause, 50).write("new")
    assert f"new was ended early {why}, so its figures are too low" in ftr(*PAIR).stderr
    for pair in ("old", "new"), ("new", "old"):
        assert "needs whole traces" in ftr("diff", *pair, "--fail-above=total=5", status=1).stderr


@pytest.mark.parametrize("cause", [GAP_OFF, GAP_TRIGGER])
def test_gaps_that_choose_what_to_trace_are_no_loss(ftr, cause):
    write(call("main", 0, 100), path="old")
    Trace().thread(call("main", 0, 50)).gap(cause, 50).write("new")
    assert not ftr(*PAIR, "--fail-above", "total=5").stderr


def test_the_interval_is_yuens(ftr):
    old = [100, 101, 102, 103, 104, 105, 106, 107, 108, 900]
    write_pair([{"f": time * US} for time in old], [{"f": (time + 50) * US} for time in old])
    change = rows(ftr)["f"]["total"]
    pulled_in = [min(max(time, 102), 107) * US for time in old]
    margin = 2.228139 * math.sqrt(2 * statistics.variance(pulled_in) * 9 / (6 * 5))
    assert brief(change)[:3] == (104500, 154500, 50000) and change["verdict"] == "real"
    assert change["change_high"] == pytest.approx(50000 + margin, abs=0.02)
    assert change["change_low"] == pytest.approx(50000 - margin, abs=0.02)


def noisy_series(generator, times):
    """A series has a speed, and so has a run. Functions jitter, and now and then are held up."""
    speed = generator.lognormvariate(0, 0.04)
    factors = [speed * (1 + generator.expovariate(15)) for _ in range(10)]
    return [{name: time * factor * generator.lognormvariate(0, 0.02)
             * (1 + generator.expovariate(1) * (generator.random() < 0.03))
             for name, time in times.items()} for factor in factors]


@pytest.mark.parametrize("count, tries", [(4, 20), (1000, 10)])
def test_noise_is_not_flagged_and_a_slowdown_is(optimised_ftr, count, tries):
    generator = random.Random(count)
    times = {f"f{rank}": 10 * MS / rank for rank in range(1, count + 1)}
    alarms = found = 0
    for _ in range(tries):
        write_pair(noisy_series(generator, times), noisy_series(generator, times))
        alarms += bool(real(optimised_ftr.json(*PAIR, "--only", "real")))
        write_runs("new", noisy_series(generator, {**times, "f3": times["f3"] * 1.2}))
        found += ("f3", "self") in real(optimised_ftr.json(*PAIR, "--only", "real"))
    assert alarms <= tries / 10 and found >= tries * 0.9


def test_only_real_changes_fail(ftr):
    def series(factor, **changes):
        return [{name: (100 + run) * US * factor * changes.get(name, 1) for name in "abcde"}
                for run in range(10)]

    write_pair(series(1), series(1.2))
    text = ftr(*PAIR, "--fail-above", "total=5%", status=4).stdout
    assert "the machine may account for it" in text and "about 20% more time" in text
    write_pair(series(1), series(2))
    assert "total of the whole program" in ftr(*PAIR, "--fail-above", "total=5%", status=3).stderr
    write_pair(series(1), series(1.1, c=1.2, d=1.02))
    assert real(ftr.json(*PAIR)) == {("c", "self"), ("c", "total")}
    assert real(ftr.json(*PAIR, "--min-change", "40%")) == set()


def test_preemption_is_no_change(ftr):
    for path, held_up, slowed in [("old", 0, 0), ("new", 300, 20)]:
        trace = Trace()
        for start in range(0, 10000, 1000):
            middle = start + 100 + held_up
            waits = [Preempted(start + 50, start + 50 + held_up)] if held_up else []
            (trace.next_run() if start else trace).thread(
                call("held_up", start, middle, *waits),
                call("slowed", middle, middle + 100 + slowed))
        trace.write(path)
    assert {name for name, _ in real(ftr.json(*PAIR))} == {None, "slowed"}
    assert "preempted for 0% of its time, and new for 58%" in ftr(*PAIR).stdout


def test_counts_that_vary_are_noise(ftr):
    write_pair([{"steady": [9] * 100, "flips": [9] * (3 + (run < 2))} for run in range(10)],
               [{"steady": [9] * 101, "flips": [9] * (3 + (run < 8))} for run in range(10)])
    found = rows(ftr)
    assert found["steady"]["calls"]["verdict"] == "real"
    assert brief(found["flips"]["calls"])[:3] == (3.2, 3.8, 0.6)
    assert found["flips"]["calls"]["verdict"] == "noise"


def test_one_run_on_a_side_is_not_judged(ftr):
    write_pair([{"f": 10}] * 5, {"f": 20})
    assert not ftr.json(*PAIR)["noise_judged"]
    assert "needs two runs" in ftr(*PAIR, "--only", "real", status=1).stderr
    Path("new").unlink()
    assert "cannot open new" in ftr(*PAIR, status=1).stderr


def test_long_lists_of_options_are_cut_but_compared_whole(ftr):
    for name in "ab":
        write(call("main", 0, US), path=name, filters=["-P", "f"] * 20 + ["-U", name])
    result = ftr("diff", "a", "b")
    assert "-P f and 18 more words\n" in result.stdout and "instrumentation" in result.stderr


def test_steady_function_among_unsteady_ones(ftr):
    """The others show the drift, and their swings must not hide a change in one that has none."""
    def series(loop, swings):
        return [{"loop": loop + run * 100, "a": swing * MS, "b": swing * 2 * MS}
                for run, swing in enumerate(swings)]

    swings = [1, 1.3, 0.8, 1.2, 0.9, 1.4, 1.1, 0.7, 1.25, 0.85]
    write_pair(series(MS, swings), series(1.2 * MS, [swing * 1.05 for swing in swings]))
    assert real(ftr.json(*PAIR)) == {("loop", "total"), ("loop", "self")}


@pytest.mark.parametrize("factor, flagged", [(1, {"stray", "planted"}), (1.3, {"planted"})])
def test_small_rows_are_not_trusted_after_a_drift(ftr, factor, flagged):
    def series(factor, stray, planted):
        return [{name: time * factor * (1 + (run % 5 - 2) / 100) for name, time in
                 ({f"f{i}": MS for i in range(20)} | {"stray": stray, "planted": planted}).items()}
                for run in range(10)]

    write_pair(series(1, 30 * US, 400 * US), series(factor, 90 * US, 800 * US))
    assert {name for name, _ in real(ftr.json(*PAIR))} == flagged
