"""Durations are the program's own, and timestamps as recorded: the arithmetic."""

import json
import random
import re
from collections import Counter
from dataclasses import replace

import pytest

from support.tracefile import (ADDRESS_IN_TRACER, COUNTER_HAS_KERNEL, DEFAULT_CLOCK, INTERRUPT, MS,
                               SITE_INLINED, SITE_UNTIMED, UNTIMED, US, Blocked, Function, Pause,
                               Sample, Trace, TracerWork, call)
from support.views import nodes_by_path

GET = Function("get", site_flags=SITE_INLINED | SITE_UNTIMED)
PUT = Function("put", site_flags=SITE_INLINED | SITE_UNTIMED)
PERIOD = 10 * US


def times(ftr, *options):
    rows = ftr.json("report", *options)["functions"]
    return {row["name"]: (row["total_ns"], row["self_ns"]) for row in rows}


def replayed(ftr, *options):
    """The columns of each line, without blanks."""
    return [line.replace(" ", "") for line in ftr("replay", *options).stdout.splitlines()
            if not line.startswith("#")]


def sample(time, function, weight=PERIOD):
    return Sample(time, function or "hook", weight, counter=DEFAULT_CLOCK,
                  flags=0 if function else ADDRESS_IN_TRACER)


def write_paused():
    Trace().cost(40, 10).thread(
        call("main", 0, 9000, TracerWork(100, 2100), call("first", 3000, 3100),
             call("stalled", 4000, 8000, Blocked(4600, 7400), Pause(4500, 7500)))).write()


def test_replay_has_own_durations_at_recorded_times(ftr):
    write_paused()
    assert replayed(ftr, "-f", "duration,elapsed", "--no-comment") == [
        "0.000us|main(){", "0.090us3.000us|first();", "4.000us|stalled(){", "0.990us8.000us|}",
        "3.910us9.000us|}"]
    assert "4.000us8.000us|}" in replayed(ftr, "-f", "duration,elapsed", "--no-comment",
                                          "--no-compensate")
    assert replayed(ftr, "-f", "duration", "-F", "stalled")[1:] == [
        "3.000us|/*waitingfortherecorder*/", "0.990us|}/*stalled*/"]


def test_a_wait_in_the_tracer_takes_nothing_from_a_later_one(ftr):
    Trace().cost(0).thread(call(
        "main", 0, 9000, call("first", 1000, 3000, Blocked(1600, 2400), TracerWork(1500, 2500)),
        call("second", 4000, 8000, Blocked(5000, 7000)))).write()
    assert replayed(ftr, "-f", "duration")[1:6] == [
        "|first(){", "1.000us|}/*first*/", "|second(){", "2.000us|/*blocked*/",
        "4.000us|}/*second*/"]


def test_filters_go_by_the_recorded_clock(ftr):
    write_paused()
    assert times(ftr, "-t", "2us") == {"main": (3910, 2920), "stalled": (990, 990)}
    assert set(times(ftr, "-t", "2us", "--compensate")) == {"main"}
    assert times(ftr, "-r", "3us~3.1us") == {"main": (90, 0), "first": (90, 90)}
    rows = ftr.json("report", "-t", "2us", "-f", "total-blocked")["functions"]
    assert [row["total_blocked_ns"] for row in rows] == [0, 0]


def test_the_slowest_call_has_its_own_time_and_its_recorded_range(ftr):
    write_paused()
    found, = ftr.json("report", "--slowest", "1", "stalled")["slowest"]
    assert (found["total_ns"], found["start_ns"], found["range"]) == (990, 4000, "4.000us~8.000us")
    assert times(ftr, "-r", found["range"])["stalled"] == (990, 990)


def test_slices_stay_on_the_recorded_clock(ftr):
    write_paused()

    def ends(*options):
        trace = json.loads(ftr("dump", "--format", "chrome", *options).stdout)
        return max(event.get("ts", 0) + event.get("dur", 0) for event in trace["traceEvents"])

    assert (ends(), ends("--no-compensate"), ends("--compensate")) == (9, 9, 3.91)


@pytest.mark.parametrize("options", [[], ["-t", "1ns"], ["-H", "nothing"], ["-D", "9"]])
def test_an_untimed_call_has_only_its_callees_time(ftr, options):
    Trace().cost(40, 10).cost(8, 4, style=UNTIMED).thread(call(
        "main", 0, 1000, call(PUT, 0, 0),
        call(GET, 0, 700, call("grow", 200, 300),
             call(PUT, 300, 700, call("grow", 600, 700))))).write()
    assert times(ftr, *options) == {"main": (886, 706), "get": (180, 0), "put": (90, 0),
                                    "grow": (180, 180)}
    assert times(ftr, *options, "--no-compensate") == {
        "main": (1000, 800), "get": (200, 0), "put": (100, 0), "grow": (200, 200)}


def test_hidden_callees_stay_in_an_untimed_calls_total(ftr):
    Trace().cost(0).thread(call("main", 0, 1000, call(GET, 0, 304, call("grow", 200, 304)))).write()
    assert times(ftr, "-D", "2") == {"main": (1000, 896), "get": (104, 104)}
    assert replayed(ftr, "-f", "duration")[3].startswith("0.104us|}")
    ftr("merge", "--aggregate", "-o", "sums", "ftr.data")
    assert times(ftr, "-d", "sums") == times(ftr) == {
        "main": (1000, 896), "get": (104, 0), "grow": (104, 104)}


def test_the_hooks_of_many_untimed_calls_all_come_out(ftr):
    Trace().cost(40, 10).cost(8, 4, style=UNTIMED).thread(
        call("main", 0, 9000, *[call(GET, 0, 0)] * 1000)).write()
    assert times(ftr) == {"main": (990, 990), "get": (0, 0)}


def test_a_samples_interrupt_comes_out_of_the_call_that_it_hit(ftr):
    Trace().cost(0).cost(2 * US, style=INTERRUPT, samples=0).thread(call(
        "main", 0, 100 * US, call("hit", 10 * US, 20 * US, sample(15 * US, "hit")),
        call("in_hook", 30 * US, 33 * US, sample(31 * US, None)),
        call("in_pause", 40 * US, 60 * US, sample(45 * US, "memset"),
             TracerWork(42 * US, 52 * US)))).write()
    assert times(ftr, "--no-samples") == {"main": (85 * US, 67 * US), "hit": (8 * US, 8 * US),
                                          "in_hook": (0, 0), "in_pause": (10 * US, 10 * US)}


def short_calls(name, start, count, own_share, extra=()):
    """Calls of 100 ns, 40 of which the hooks are thought to take. Samples give them this share."""
    chance = random.Random(name)
    end = start + 100 * count
    return [*(call(name, at, at + 100) for at in range(start, end, 100)), *extra,
            *(sample(at + 50, name if chance.random() < own_share else None)
              for at in range(start, end, PERIOD))]


def write_mixed(trace=None, start=0):
    """`cheap` truly takes 20 ns and `dear` 90, though both measure 60. `long` has no short gap."""
    trace = trace or Trace()
    return trace.cost(40, 40).thread(call(
        "main", start, start + 6 * MS,
        call("a", start, start + 2 * MS, *short_calls("cheap", start, 20_000, 0.2)),
        call("b", start + 2 * MS, start + 4 * MS,
             *short_calls("dear", start + 2 * MS, 20_000, 0.9)),
        call("long", start + 4 * MS, start + 6 * MS,
             *(sample(start + at, "long") for at in range(4 * MS + 5, 6 * MS, PERIOD)))))


def test_samples_correct_short_calls_and_leave_long_ones(ftr):
    write_mixed().write()
    measured, corrected = times(ftr, "--no-samples"), times(ftr)
    assert measured["cheap"][1] == measured["dear"][1] == pytest.approx(1200 * US, abs=100)
    assert corrected["cheap"][1] == pytest.approx(400 * US, rel=0.15)
    assert corrected["dear"][1] == pytest.approx(1800 * US, rel=0.05)
    assert corrected["long"][1] == pytest.approx(measured["long"][1], abs=500)
    assert corrected["a"][0] == corrected["a"][1] + corrected["cheap"][0]
    assert corrected["main"][0] == sum(own for _, own in corrected.values())


def test_default_samples_add_no_row_or_column(ftr):
    write_mixed().write()
    assert set(times(ftr)) == {"main", "a", "b", "cheap", "dear", "long"}
    for command in "report", "graph", "replay -D 1", "info", "dump -D 1", "callers a":
        assert not re.search("Samples|SAMPLES|sampled| sample ", ftr(*command.split()).stdout)


def test_corrected_sums_agree_in_every_view_and_under_filters(ftr):
    write_mixed().write()
    report = times(ftr)
    assert {path[-1]: (node["total_ns"], node["self_ns"])
            for path, node in nodes_by_path(ftr)} == report
    assert times(ftr, "-D", "2")["a"][0] == times(ftr, "-H", "cheap")["a"][0] == report["a"][0]
    assert times(ftr, "-t", "1us")["a"][0] == times(ftr, "--compensate")["a"][0] == report["a"][0]
    assert ftr.json("callers", "dear")["functions"][0]["self_ns"] == report["dear"][1]
    assert f"main;b;dear {report['dear'][1]}\n" in ftr("dump", "--format", "folded").stdout


def test_single_calls_are_compensated_only(ftr):
    write_mixed().write()
    row, = ftr.json("report", "-F", "cheap", "-f", "all")["functions"]
    assert row["total_max_ns"] == 60 and row["total_avg_ns"] >= 59 and row["total_ns"] < 600 * US
    assert replayed(ftr, "-f", "duration", "-D", "2")[1] == "1.199ms|a();"
    assert ["not single calls" in ftr("report", *options.split()).stdout
            for options in ("--avg-total", "", "--avg-total --no-samples")] == [True, False, False]


def test_an_aggregate_is_corrected_alike(ftr):
    write_mixed().write()
    ftr("merge", "--aggregate", "-o", "sums", "ftr.data")
    for name, (_, own) in times(ftr).items():
        assert times(ftr, "-d", "sums")[name][1] == pytest.approx(own, rel=0.1, abs=20 * US)


@pytest.mark.parametrize("options", [[], ["--no-compensate"]])
def test_an_aggregate_has_the_same_single_calls(ftr, options):
    def figures(*more):
        return {row["name"]: [row[f"{figure}_{kind}_ns"] for figure in ("total", "self")
                              for kind in ("min", "avg", "max")]
                for row in ftr.json("report", "-f", "all", *options, *more)["functions"]}

    Trace().cost(48, 16).cost(16, 8, style=UNTIMED).thread(call(
        "main", 0, 9600, TracerWork(96, 2096), call("leaf", 3200, 3296), call(GET, 3296, 3296),
        call("outer", 4000, 8000, call("leaf", 4400, 4800), Pause(5600, 7200)))).write()
    ftr("merge", "--aggregate", "-o", "sums", "ftr.data")
    assert figures("-d", "sums") == figures()
    assert figures()["leaf"][:3] == ([96, 248, 400] if options else [80, 232, 384])


def test_one_long_call_among_short_ones_keeps_its_time(ftr):
    slow = call("f", 2 * MS, 3 * MS, *(sample(at, "f") for at in range(2 * MS + 5, 3 * MS, PERIOD)))
    Trace().cost(40, 40).thread(
        call("main", 0, 3 * MS, call("often", 0, 2 * MS, *short_calls("f", 0, 20_000, 0.2)),
             call("once", 2 * MS, 3 * MS, slow))).write()
    totals = {path[-1]: node["total_ns"] for path, node in nodes_by_path(ftr)}
    assert totals["once"] == pytest.approx(MS, abs=US) and totals["often"] < 600 * US


def test_time_that_no_sample_could_see_is_not_taken_away(ftr):
    """As in a kernel that may not be sampled: the samples cover only the hooks."""
    calls = [call("getpid", at, at + 200) for at in range(0, 4 * MS, 200)]
    seen = [sample(at + 50, None) for at in range(0, 4 * MS, 5 * PERIOD)]
    Trace().cost(40, 40).thread(call("main", 0, 5 * MS, *calls, *seen, *(
        sample(at, "main") for at in range(4 * MS + 5, 5 * MS, PERIOD)))).write()
    assert times(ftr)["getpid"][1] == pytest.approx(3200 * US, rel=0.02)


def test_samples_that_are_missing_at_random_are_made_up_for(ftr):
    calls = short_calls("cheap", 0, 60_000, 0.2)
    everywhere = replace(DEFAULT_CLOCK, flags=DEFAULT_CLOCK.flags | COUNTER_HAS_KERNEL)
    kept = [replace(each, counter=everywhere) for each in calls[60_000::2]]
    Trace().cost(40, 40).thread(call("main", 0, 6 * MS, *calls[:60_000], *kept)).write()
    assert times(ftr)["cheap"][1] == pytest.approx(1200 * US, rel=0.2)


def test_each_run_is_corrected_by_its_own_samples(ftr):
    write_mixed().write("one")
    trace = write_mixed().next_run().cost(40, 40)
    trace.thread(call("main", 7 * MS, 9 * MS, *short_calls("cheap", 7 * MS, 20_000, 0.9)), tid=7)
    trace.write()
    assert times(ftr, "-F", "a")["cheap"] == times(ftr, "-d", "one")["cheap"]
    assert times(ftr, "--tid", "7")["cheap"][1] > 1700 * US


def test_a_comparison_corrects_both_sides_or_neither(ftr):
    write_mixed().write()
    Trace().cost(40, 40).thread(call("cheap", 0, 100)).write("unsampled")

    def cheap(old):
        rows = ftr.json("diff", old, "ftr.data", "--all")["functions"]
        return next(row["self"]["new"] for row in rows if row["name"] == "cheap")

    assert cheap("ftr.data") == times(ftr)["cheap"][1]
    assert cheap("unsampled") == times(ftr, "--no-samples")["cheap"][1]


def random_call(chance, start, depth):
    """With untimed calls, pauses and waits. Returns the call, whose end is its last time."""
    inside, now = [], start
    for _ in range(chance.randrange(4) if depth else 0):
        kind, gap = chance.random(), chance.choice([8, 40, 400])
        if kind < 0.2:
            inside.append(chance.choice([Blocked, TracerWork])(now + 8, now := now + 8 + gap))
            now += 8
            inside.append(call("leaf", now, now := now + 24))
            continue
        callee = random_call(chance, now + gap, depth - 1)
        inside.append(call(GET, now, callee.end, callee) if kind < 0.5 else callee)
        now = callee.end
    return call(f"f{chance.randrange(4)}", start, now + chance.choice([8, 200]), *inside)


@pytest.mark.parametrize("seed", range(4))
def test_single_calls_add_up_to_the_report(ftr, seed):
    chance, calls = random.Random(seed), []
    for _ in range(60):
        calls.append(random_call(chance, calls[-1].end + 16 if calls else 0, 4))
    Trace().cost(30, 12).cost(6, 3, style=UNTIMED).thread(
        call("main", 0, calls[-1].end + 8, *calls)).write()
    own, stack = Counter(), [["", 0]]
    for line in ftr("replay", "-f", "duration", "--no-comment").stdout.splitlines()[1:]:
        duration, text = (part.strip() for part in line.split("|"))
        if "(" in text:
            stack.append([text.split("(")[0], 0])
        if not text.endswith("{"):
            number, unit = duration.split() if duration else ("0", "us")
            name, in_callees = stack.pop()
            total = round(float(number) * {"us": US, "ms": MS}[unit])
            own[name] += total - in_callees
            stack[-1][1] += total
    assert own["get"] == 0
    for options in [], ["-t", "1ns"]:
        assert {name: each[1] for name, each in times(ftr, "--no-samples", *options).items()} == own
