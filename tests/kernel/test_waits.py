"""Time off the CPU: its arithmetic on written traces, and its recording."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import tracefile as tf
from support.building import build
from support.marks import needs_perf
from support.tracefile import MS, SECOND, US, Blocked, Pause, Preempted, Trace, call, write

# The kernel dates switches by this clock, so even the shortest wait falls into its own call.
ONE_CPU = ["--cpu", str(min(os.sched_getaffinity(0))), "--clock", "mono"]


def replay(ftr, *options):
    """Lines such as "2.000 us a();", with no indentation."""
    lines = ftr("replay", "-f", "duration", *options).stdout.splitlines()
    return [" ".join(line.replace("|", "").split()) for line in lines if "|" in line]


def totals(ftr, *options):
    return {row["name"]: row["total_ns"] for row in ftr.json("report", *options)["functions"]}


def write_sample(**options):
    write(Blocked(0, 5 * US),
          call("main", 10 * US, 110 * US,
               call("read", 20 * US, 60 * US, Blocked(25 * US, 55 * US)),
               Preempted(70 * US, 80 * US),
               Blocked(82 * US, 85 * US)),
          Blocked(120 * US, 130 * US), **options)


def test_replay_shows_waits_where_they_were(ftr):
    write_sample()
    assert replay(ftr) == ["main() {", "read() {", "30.000 us /* blocked */",
                           "40.000 us } /* read */", "3.000 us /* blocked */",
                           "10.000 us /* preempted */", "100.000 us } /* main */"]
    assert "/* preempted for 10.000 us */" in ftr("replay", "-f", "tid").stdout
    for options in ["--no-comment"], ["--no-sched"], ["--no-event"], ["-f", "none"]:
        text = ftr("replay", *options).stdout
        assert "read();" in text and "blocked" not in text


@pytest.mark.parametrize("options", [["-D", "1"], ["-N", "read"], ["-t", "50us"]])
def test_the_waits_of_hidden_calls_are_their_callers(ftr, options):
    write_sample()
    assert replay(ftr, *options)[1:3] == ["33.000 us /* blocked */", "10.000 us /* preempted */"]


@pytest.mark.parametrize("window, blocked", [("20us~", 25), ("~20us", 5), ("20us~27us", 7)])
def test_a_window_clips_waits(ftr, window, blocked):
    write_sample()
    assert replay(ftr, "-r", window)[2] == f"{blocked}.000 us /* blocked */"


def test_time_on_the_cpu(ftr):
    write_sample()
    assert totals(ftr, "--time", "cpu") == {"main": 57 * US, "read": 10 * US}
    assert totals(ftr, "--time", "cpu", "-D", "1") == {"main": 57 * US}
    assert ftr.json("info")["waits"] == {
        "state": "recorded", "remark": None, "on_cpu_ns": 57 * US, "blocked_ns": 33 * US,
        "preempted_ns": 10 * US, "lost_switches": 0}
    assert "#   blocked           : 33.000 us (33.00%)" in ftr("info").stdout


def test_a_wait_is_clamped_between_two_events(ftr):
    write(call("main", 0, 1000, call("a", 100, 200), call("b", 500, 600), Blocked(190, 520),
               Blocked(900, 5000), exit_flags=tf.INFERRED | tf.UNFINISHED))
    assert totals(ftr, "--time", "cpu") == {"main": 600, "a": 100, "b": 100}


def test_a_long_wait(ftr):
    write(call("main", 0, 100 * SECOND + MS, Blocked(MS, 100 * SECOND + MS)))
    assert totals(ftr, "--time", "cpu") == {"main": MS}
    assert ftr.json("info")["waits"]["blocked_ns"] == 100 * SECOND


def test_a_wait_for_the_recorder_is_shown_once(ftr):
    write(call("main", 0, 9 * US, Blocked(2 * US, 4 * US), Pause(US, 5 * US)))
    assert replay(ftr)[1:-1] == ["4.000 us /* waiting for the recorder */"]


def write_many(count=3000):
    write(call("main", 0, 100 * count,
               *(call("f", 100 * i, 100 * i + 50, Preempted(100 * i + 10, 100 * i + 30),
                      arguments=(i,), result=-i) for i in range(count))))


@pytest.mark.parametrize("options", [[], ["-F", "f"]])
def test_values_stay_with_their_calls(ftr, options):
    write_many()
    assert re.findall(r"f\((\d+)\) {\n.*preempted.*\n.*} = (-?\d+);",
                      ftr("replay", *options).stdout) == [(f"{i}", f"{-i}") for i in range(3000)]


def test_collapsed_calls_keep_their_waits(ftr):
    write_many()
    assert [line for line in replay(ftr, "--collapse-repeats", "--no-args") if "pree" in line] == [
        "0.020 us /* preempted */", "59.980 us /* preempted */"]


def test_a_damaged_block_takes_only_its_own_waits(ftr):
    write_many()
    data = bytearray(Path("ftr.data").read_bytes())
    data[data.index(bytes([80, 41]) * 100)] ^= 1
    Path("ftr.data").write_bytes(data)
    assert "damaged" in ftr("info").stderr
    assert ftr.json("info")["waits"]["preempted_ns"] == 2000 * 20


@pytest.mark.parametrize("body, span", [(tf.pack(2**63, 2**64 - 1), (0, 90)), (b"\x80", (0, 90)),
                                        (tf.pack(0, 200), (0, 90)), (tf.pack(0, 2), (90, 0))])
def test_senseless_waits_are_damage(ftr, body, span):
    trace = Trace().thread(call("main", 0, 100))
    trace.blocks.append(tf.block(tf.WAITS, body, head=tf.pack(1, 0, *span)))
    trace.write(waits=tf.WAITS_RECORDED)
    assert "damaged" in ftr("replay").stderr
    assert totals(ftr, "--time", "cpu") == {"main": 100}


@pytest.mark.parametrize("state, reason", [(0, "not recorded"), (tf.WAITS_OFF, "--no-sched"),
                                           (tf.WAITS_REFUSED, "the kernel said no")])
def test_time_on_the_cpu_needs_waits(ftr, state, reason):
    write(call("main", 0, 9), waits=state, waits_remark=reason * (state == tf.WAITS_REFUSED))
    assert reason in ftr("report", "--time", "cpu", status=1).stderr


def test_inlined_calls_are_marked(ftr):
    inlined = tf.Function("min", site_flags=tf.SITE_INLINED)
    write(call(inlined, 0, 9, call(inlined, 1, 2, exit_flags=tf.INFERRED)))
    assert ftr("replay", "-f", "none").stdout.splitlines() == [
        "min() {", "  min(); /* inlined, inferred */", "} /* min: inlined */"]


# Recording

def record(ftr, *options, mode):
    result = ftr("record", "--no-libcall", *options, build("kernel/waiting.c"), mode)
    return result, ftr.json("info")["waits"]


def waits_in(ftr, function):
    """For each call, the kinds of its waits."""
    kinds = {}
    replay = ftr("replay", "--no-compensate", "-F", function).stdout
    for tid, text in re.findall(r"\[ *(\d+)\] \| +(.*)", replay):
        if text.startswith(function):
            kinds.setdefault(tid, []).append(set())
        elif text.startswith("/*") and tid in kinds:
            kinds[tid][-1].add(text.split()[1])
    return [one for calls in kinds.values() for one in calls]


@needs_perf
@pytest.mark.parametrize("options", [[], ["--clock", "mono"], ["--repeat", "2", "--warmup", "1"]])
def test_waits_follow_threads_forks_and_execs(ftr, options):
    record(ftr, *options, mode="spread")
    naps = waits_in(ftr, "nap")
    assert len(naps) == 3 * len(ftr.json("info")["runs"])
    assert all("blocked" in kinds for kinds in naps)


@needs_perf
def test_preemption(ftr):
    record(ftr, *ONE_CPU, mode="compete")
    assert "preempted" in waits_in(ftr, "give_way")[0]


def exchanges_without_a_wait(ftr, count):
    """In each exchange the thread has to give its CPU to its partner."""
    exchanges = waits_in(ftr, "exchange")
    assert len(exchanges) == count and ftr.json("info")["complete"]
    return exchanges.count(set())


@needs_perf
def test_every_switch_is_recorded_or_counted_as_lost(ftr):
    result, waits = record(ftr, *ONE_CPU, mode="rally")
    missing = exchanges_without_a_wait(ftr, 5000)
    assert missing <= waits["lost_switches"] and missing < 5000
    assert ("context-switch record" in result.stderr) == (waits["lost_switches"] > 0)


@needs_perf
def test_lost_switches_are_reported(optimised_ftr):
    """The program stops the recorder, and then switches more often than the buffer holds."""
    result, waits = record(optimised_ftr, *ONE_CPU, mode="flood")
    assert 0 < exchanges_without_a_wait(optimised_ftr, 20000) <= waits["lost_switches"]
    assert f"lost at least {waits['lost_switches']:,} context-switch records" in result.stderr


@pytest.mark.parametrize("option", ["--no-sched", "--no-event"])
def test_they_can_be_left_out(ftr, option):
    assert record(ftr, option, mode="nap")[1] == {"state": "off", "remark": None}
    assert waits_in(ftr, "nap") == [set()]


def test_a_refusal_is_said_in_info_alone(optimised_ftr):
    program = build("kernel/waiting.c")
    result = subprocess.run([program, "without-perf", optimised_ftr.path, "record", program, "nap"],
                            check=True, capture_output=True, encoding="utf-8")
    assert "warning" not in result.stderr
    assert optimised_ftr.own_calls() == {"main": 1, "nap": 1}
    assert "the kernel refused perf_event_open" in optimised_ftr("info").stdout
