"""Compensation and --no-inline: the arithmetic on written traces, and what record measures."""

import random

import pytest

from support import tracefile
from support.building import STYLES, build, pg_style
from support.tracefile import (MCOUNT, SITE_INLINED, Blocked, Function, Pause, Trace, TracerWork,
                               call)

TAIL = 1


def times(ftr, *options):
    rows = ftr.json("report", *options)["functions"]
    return {row["name"]: (row["total_ns"], row["self_ns"]) for row in rows}


def test_each_part_of_a_hook_comes_out_of_its_owner(ftr):
    Trace().cost(40, 10).thread(
        call("main", 0, 1000, call("f", 100, 300, call("g", 150, 250)),
             call("g", 500, 520))).write()
    assert times(ftr, "--no-compensate") == {"main": (1000, 780), "f": (200, 100), "g": (120, 120)}
    assert times(ftr) == times(ftr, "--compensate")
    assert times(ftr) == {"main": (870, 710), "f": (150, 60), "g": (100, 100)}


def test_each_style_has_its_own_cost(ftr):
    Trace().cost(40, 10).cost(100, 60, style=MCOUNT).thread(
        call("main", 0, 1000, call(Function("f", style=MCOUNT), 200, 400))).write()
    assert times(ftr, "--compensate") == {"main": (890, 750), "f": (140, 140)}


def test_each_run_has_its_own_cost(ftr):
    trace = Trace().cost(40, 10).thread(call("first", 0, 1000))
    trace.next_run().cost(400, 100).thread(call("second", 2000, 3000)).write()
    assert "0.990 us" in ftr("replay", "--compensate", "-F", "first").stdout
    assert "0.900 us" in ftr("replay", "--compensate", "-F", "second").stdout


def test_cost_follows_the_cost_samples(ftr):
    trace = Trace().cost(40, 20).cost_sample(5000, 80)
    trace.thread(call("early", 0, 1000), tid=1).thread(call("late", 6000, 7000), tid=2).write()
    assert times(ftr, "--compensate") == {"early": (980, 980), "late": (960, 960)}


def test_the_cost_changes_between_consecutive_calls(ftr):
    Trace().cost(40, 20).cost_sample(5000, 80).cost_sample(8000, 20).thread(
        call("early", 0, 1000), call("late", 6000, 7000), call("last", 9000, 10000)).write()
    assert times(ftr, "--compensate") == {"early": (980, 980), "late": (960, 960),
                                          "last": (990, 990)}


def test_hooks_that_never_ran_cost_nothing(ftr):
    first, second = Function("first", style=MCOUNT), Function("next", style=MCOUNT, site_flags=TAIL)
    Trace().cost(40, 20).cost(40, 20, style=MCOUNT).thread(
        call(first, 0, 1000, call(second, 400, 1000))).thread(
        call("left", 0, 1000, exit_flags=tracefile.INFERRED), tid=2).write()
    assert times(ftr, "--compensate") == {"first": (960, 380), "next": (580, 580),
                                          "left": (990, 990)}


def test_pauses_come_out_where_they_were(ftr):
    Trace().cost(0).thread(
        call("main", 0, 9000, TracerWork(100, 2100),
             call("f", 3000, 8000, Pause(4000, 7000)))).write()
    assert times(ftr, "--compensate") == {"main": (4000, 2000), "f": (2000, 2000)}
    assert times(ftr, "--no-compensate") == {"main": (9000, 4000), "f": (5000, 5000)}


def test_a_wait_inside_a_pause_comes_out_once(ftr):
    Trace().cost(0).thread(call("main", 0, 9000, Blocked(500, 700), call(
        "f", 1000, 8000, Blocked(2100, 4900), Pause(2000, 5000)))).write()
    assert times(ftr, "--compensate", "--time", "cpu") == {"main": (5800, 1800), "f": (4000, 4000)}


def test_a_long_wait_is_whole(ftr):
    second = tracefile.SECOND
    Trace().cost(0).thread(call("main", 0, 11 * second, Blocked(second, 11 * second))).write()
    assert times(ftr, "--time", "cpu")["main"] == (second, second)
    assert times(ftr, "--compensate")["main"] == (11 * second, 11 * second)


def test_filters_judge_compensated_times(ftr):
    leaves = [call("leaf", 100 + 50 * i, 120 + 50 * i) for i in range(100)]
    Trace().cost(50, 20).thread(
        call("main", 0, 9000, call("busy", 50, 5200, *leaves), call("slow", 6000, 8000))).write()
    assert set(times(ftr, "-t", "1us")) == {"main", "busy", "slow"}
    assert set(times(ftr, "-t", "1us", "--compensate")) == {"main", "slow"}
    assert times(ftr, "--compensate", "-D", "2")["busy"] == (130, 130)


def random_calls(rng, start, end, depth):
    count = rng.randrange(4 if depth else 1)
    cuts = sorted(rng.randrange(start, end + 1) for _ in range(2 * count))
    return [call(f"f{rng.randrange(5)}", a, b, *random_calls(rng, a, b, depth - 1))
            for a, b in zip(cuts[::2], cuts[1::2])]


@pytest.mark.parametrize("seed", range(4))
def test_nothing_is_negative_and_sums_add_up(optimised_ftr, seed):
    rng = random.Random(seed)
    calls = [call("top", at, at + 2999, *random_calls(rng, at, at + 2999, 5))
             for at in range(0, 120_000, 3000)]
    Trace().cost(rng.choice([3, 30, 300]), 2).thread(call("main", 0, 120_000, *calls)).write()
    raw, compensated = times(optimised_ftr, "--no-compensate"), times(optimised_ftr)
    assert sum(own for _, own in compensated.values()) == compensated["main"][0] < raw["main"][0]
    assert all(0 <= own <= total <= raw[name][0] for name, (total, own) in compensated.items())


def test_trace_without_costs_says_so(ftr):
    tracefile.write(call("main", 0, 1000))
    assert "does not say what its hooks cost" in ftr("report", "--compensate").stderr


@pytest.mark.parametrize("style, options, name", [
    *((style, [], {"pg": "mcount"}.get(style, style)) for style in STYLES),
    ("pg", ["--clock", "mono"], "mcount"), (None, ["-P", "."], "patch"),
    (None, ["--force"], "libcall")])
def test_record_measures_the_hooks_in_use(optimised_ftr, style, options, name):
    optimised_ftr("record", *options, build("throws.cpp", style=style))
    costs = {cost["hook"]: cost for cost in optimised_ftr.json("info")["hook_costs"]}
    name = "fentry" if (name, pg_style()) == ("mcount", "fentry") else name
    assert set(costs) == {name, "libcall", *["untimed"] * (name == "cyg")}
    assert all(cost["samples"] and cost["inside_ps"] <= cost["call_ps"] for cost in costs.values())


@pytest.mark.parametrize("options", [[], ["-D", "1"], ["-N", "leaf"]])
def test_dropped_calls_are_compensated_too(optimised_ftr, options):
    optimised_ftr("record", "--no-libcall", *options, build("views/many_leaves.c", flags=["-O2"]))
    removed = (times(optimised_ftr, "--no-compensate")["main"][0]
               - times(optimised_ftr, "--no-samples")["main"][0])
    assert removed > 200_000  # No call of two hooks takes less than a nanosecond.


def test_no_inline_gives_the_time_to_the_host(ftr):
    inlined = Function("get", site_flags=SITE_INLINED)
    tracefile.write(call("main", 0, 1000, call(inlined, 100, 600, call("grow", 200, 300))))
    assert times(ftr, "--no-inline") == {"main": (1000, 900), "grow": (100, 100)}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_only_inlined_calls_are_hidden(ftr, compiler):
    program = build("views/inlined_calls.c", compiler=compiler, flags=["-O2"])
    ftr("record", "--no-libcall", program)
    assert ftr.calls() == {"main": 1, "twice": 13, "apart": 10}
    assert ftr.calls("--no-inline") == {"main": 1, "twice": 3, "apart": 10}
    ftr("record", "--no-libcall", "--no-inline", program)
    assert ftr.calls() == {"main": 1, "twice": 3, "apart": 10}


def test_triggers_act_within_their_own_run(ftr):
    def run(start):
        return call("main", start, start + 900, call("a", start + 100, start + 200),
                    call("stop", start + 300, start + 400), call("b", start + 500, start + 600))

    Trace().thread(run(0)).next_run().thread(run(1000)).write()
    for action, shown in ("finish", "stop"), ("trace_off", "a"):
        lines = ftr("replay", "-T", f"stop@{action}").stdout
        assert lines.count(" a()") == lines.count(f" {shown}()") == 2 and " b()" not in lines


def test_overhead_before_the_first_kept_call_is_not_counted(optimised_ftr):
    optimised_ftr("record", "-F", "usleep",
                  build("views/many_leaves.c", flags=["-O2", "-DTHEN_SLEEP"]))
    overhead = optimised_ftr.json("report")["overhead"]
    assert overhead["tracer_ns"] < overhead["recorded_ns"]
