"""ftr info, on traces with chosen times and on a real one."""

import os
from pathlib import Path

import pytest

from support import tracefile
from support.building import build, pg_style
from support.paths import ROOT
from support.steered import Steered
from support.tracefile import (GAP_DISK, GAP_MAX_SIZE, GAP_OFF, MS, SYSCALL, US, Blocked, Function,
                               Preempted, Sum, Trace, call)


def items(ftr):
    pairs = (line[1:].partition(": ") for line in ftr("info").stdout.splitlines())
    return {key.strip(): value for key, _, value in pairs if value}


def test_wall_time_is_accounted_for(ftr):
    """Overlapping threads count once."""
    trace = Trace().thread(call("f", 10 * US, 30 * US), call("f", 60 * US, 70 * US))
    trace.thread(call("g", 20 * US, 45 * US), tid=101).write(wall=100 * US)
    times = ftr.json("info")["times"]
    assert [times[f"{part}_ns"] // US for part in ("wall", "before", "inside", "between", "after")
            ] == [100, 10, 45, 15, 30]
    assert items(ftr).items() >= {
        "elapsed time": "100.000 us", "exec and loader": "10.000 us (10.00%)",
        "in traced calls": "45.000 us (45.00%)", "between calls": "15.000 us (15.00%)",
        "after last call": "30.000 us (30.00%)"}.items()


def test_system_calls_outside_calls_do_not_move_the_phases(ftr):
    def system(name, start):
        return call(Function(name, module="[kernel]", style=SYSCALL), start, start + 5)

    tracefile.write(system("sys_execve", 0), call("main", 10, 70, system("sys_read", 20)),
                    system("sys_exit_group", 95))
    times = ftr.json("info")["times"]
    assert [times[f"{part}_ns"] for part in ("before", "inside", "between", "after")] == [
        10, 60, 0, 30]
    assert times["before_is_loading"]


@pytest.mark.parametrize("first, filters", [
    ("f", ["-F", "f"]), (Function("g", module="/l.so"), [])])
def test_a_late_first_call_is_not_blamed_on_the_loader(ftr, first, filters):
    tracefile.write(call(first, 10, 20), filters=filters)
    assert "before first call" in items(ftr)
    assert not ftr.json("info")["times"]["before_is_loading"]


def states(ftr):
    """In milliseconds. Each written run has 3 of user time and 2 of system time."""
    info = ftr.json("info")
    parts = [info["wall_split"][f"{part}_ns"]
             for part in ("user", "system", "blocked", "preempted", "other", "parallel")]
    assert sum(parts[:-1]) == info["times"]["wall_ns"]
    return [part / MS for part in parts]


def test_states_add_up_over_runs(ftr):
    trace = Trace().thread(call("f", MS, 12 * MS, Blocked(2 * MS, 6 * MS),
                                Preempted(7 * MS, 8 * MS)))
    trace.next_run(20 * MS).thread(call("f", 20 * MS, 27 * MS, Blocked(21 * MS, 23 * MS))).write()
    assert states(ftr) == [6, 4, 6, 1, 2, 0]
    assert items(ftr)["all blocked"] == "6.000 ms (31.58%)"


def test_the_program_waits_only_when_all_its_threads_do(ftr):
    trace = Trace().thread(call("main", 0, 10 * MS, Blocked(MS, 10 * MS)))
    trace.thread(call("work", 2 * MS, 9 * MS, Blocked(3 * MS, 7 * MS), Preempted(7 * MS, 8 * MS)),
                 tid=101).write()
    assert states(ftr) == [1.8, 1.2, 6, 1, 0, 2]


def test_without_context_switches_the_rest_is_just_off_the_cpu(ftr):
    tracefile.write(call("f", 0, 8 * MS))
    assert states(ftr) == [3, 2, 0, 0, 3, 0]
    assert items(ftr)["off cpu"] == "3.000 ms (37.50%)" and "all blocked" not in items(ftr)


def test_samples_tell_the_tracers_set_up(ftr):
    def in_tracer(time):
        return tracefile.Sample(time, "hook", weight=5, flags=tracefile.ADDRESS_IN_TRACER)

    tracefile.write(tracefile.Sample(1, "loader"), in_tracer(9), call("f", 10, 30, in_tracer(20)))
    assert ftr.json("info")["times"]["set_up_ns"] == 5
    assert items(ftr)["tracer's set-up"].startswith("0.005 us")


def test_without_calls_all_time_comes_before_the_first(ftr):
    Trace().write(wall=500)
    times = ftr.json("info")["times"]
    assert (times["before_ns"], times["inside_ns"], times["after_ns"]) == (500, 0, 0)


def test_what_the_trace_says_is_shown(ftr):
    trace = Trace(["app", "two words"]).thread(call("f", 0, 9, call("g", 1, 2)))
    trace.thread(call(Function("h", module="/lib/h.so"), 0, 9), tid=101, name="worker")
    trace.write(status=3, lost=7)
    assert items(ftr).items() >= {
        "cmdline": "app 'two words'", "directory": "/home/me", "hostname": "box",
        "cpu info": "Fast CPU", "memory info": "8.0 GB", "recorded on": "1970-01-02T00:00:00Z",
        "exit status": "exited with status 3", "cpu time": "3.000 ms user, 2.000 ms system",
        "calls": "3", "lost calls": "7", "processes": "1", "threads": "2"}.items()
    info = ftr.json("info")
    assert (info["exit_status"], info["signal"], info["losses"]["no_buffer"]) == (3, None, 7)
    assert [(thread["tid"], thread["name"], thread["calls"]) for thread in info["threads"]] == [
        (100, "app", 2), (101, "worker", 1)]
    assert [(module["path"], module["functions"]) for module in info["modules"]] == [
        ("/bin/app", 2), ("/lib/h.so", 1)]


def test_a_signal(ftr):
    tracefile.write_sample(signal=9)
    assert items(ftr)["exit status"] == "killed by SIGKILL (Killed)"
    info = ftr.json("info")
    assert (info["exit_status"], info["signal"]) == (None, 9)


def test_an_unfinished_trace_claims_no_ending(ftr):
    tracefile.write_sample(finished=False)
    assert items(ftr).items() >= {"exit status": "not seen to end", "lost calls": "unknown",
                                  "calls": "7"}.items()
    assert ftr.json("info")["complete"] is False


def test_a_real_run(ftr):
    program = build("three_calls.c", style="pg")
    ftr("record", program, "5", status=5)
    info = ftr.json("info")
    assert (info["command"], info["directory"]) == ([program, "5"], os.getcwd())
    assert (info["exit_status"], info["calls"], info["complete"]) == (5, 4, True)
    assert info["machine"]["host"] == os.uname().nodename
    assert info["file_bytes"] == os.path.getsize("ftr.data")
    assert [module["hooks"] for module in info["modules"]
            if module["path"] == os.path.abspath(program)] == [
        [{"pg": "mcount"}.get(pg_style(), "fentry"), "libcall"]]
    assert info["times"]["wall_ns"] == sum(
        info["times"][f"{part}_ns"] for part in ("before", "inside", "between", "after"))


def test_filters_are_named(ftr):
    tracefile.write_sample()
    assert "recorded with" not in ftr("info").stdout
    assert ftr.json("info")["recorded_with"] == ftr.json("info")["shown_with"] == []
    tracefile.write_sample(filters=["-N", "a b"])
    assert "# recorded with       : -N 'a b'\n" in ftr("info").stdout
    assert ftr.json("info")["recorded_with"] == ["-N", "a b"]
    for view in "report", "graph":
        heading = ftr.json(view, "-H", "run")
        assert (heading["recorded_with"], heading["shown_with"]) == (["-N", "a b"], ["-H", "run"])
    assert "Recorded with: -N 'a b'" in ftr("report", "--format", "csv").stderr


def phases(ftr):
    times = ftr.json("info")["times"]
    parts = [times[f"{part}_ns"]
             for part in ("before", "inside", "between", "after", "off", "ended")]
    assert sum(parts) == times["wall_ns"]
    return [part / US for part in parts]


def gaps(ftr, *keys):
    return [tuple(gap[key] for key in keys) for gap in ftr.json("info")["gaps"]]


def test_gaps_are_no_time_between_calls(ftr):
    """The last call goes on beyond the time until which every thread is whole."""
    trace = Trace().thread(call("f", 10 * US, 20 * US), call("f", 60 * US, 80 * US))
    trace.gap(GAP_OFF, 0, 8 * US).gap(GAP_OFF, 25 * US, 55 * US).gap(GAP_MAX_SIZE, 75 * US)
    trace.write(wall=100 * US)
    assert phases(ftr) == [2, 30, 10, 0, 38, 20]
    assert gaps(ftr, "cause", "start_ns", "end_ns", "duration_ns", "stretches", "trace") == [
        ("off", 0, 8 * US, 8 * US, 1, None), ("off", 25 * US, 55 * US, 30 * US, 1, None),
        ("max_size", 75 * US, 100 * US, 25 * US, 1, None)]
    assert items(ftr).items() >= {
        "before first call": "2.000 us (2.00%)", "tracing off": "38.000 us (38.00%)",
        "after early end": "20.000 us (20.00%)",
        "ended early": "at 75.000 us, by --max-size"}.items()


def test_joined_gaps_count_by_their_sum(ftr):
    trace = Trace().thread(*(call("f", start * US, (start + 10) * US) for start in (0, 30, 60)))
    trace.gap(GAP_OFF, 12 * US, 58 * US, 5, 27 * US).gap(GAP_OFF, 90 * US).write(wall=100 * US)
    assert phases(ftr) == [0, 30, 13, 20, 37, 0]
    assert gaps(ftr, "stretches", "duration_ns") == [(5, 27 * US), (1, 10 * US)]


def test_an_aggregate_has_gaps_too(ftr):
    Trace().paths(Sum("f", [10 * US], [10 * US])).gap(GAP_OFF, 60 * US).write(wall=100 * US)
    assert items(ftr)["tracing off"] == "40.000 us (40.00%)"


def test_merged_gaps_keep_their_trace_and_end_with_it(ftr):
    Trace().thread(call("f", 0, 16 * US)).gap(GAP_DISK, 16 * US).write("a", wall=40 * US)
    trace = Trace().thread(call("g", 0, 24 * US), call("g", 64 * US, 80 * US))
    trace.gap(GAP_OFF, 32 * US, 56 * US).write("b")
    ftr("merge", "-o", "both", "a", "b")
    ftr("merge", "-o", "ftr.data", "both")
    assert gaps(ftr, "cause", "start_ns", "end_ns", "trace") == [
        ("disk", 16 * US, 40 * US, "a"), ("off", 32 * US, 56 * US, "b")]
    assert phases(ftr) == [0, 40, 8, 0, 16, 16]
    assert items(ftr)["ended early"] == "a at 16.000 us, because the disk was nearly full"


@pytest.mark.parametrize("mode", [[], ["--aggregate"], ["--ring=8M"]])
def test_many_disabled_intervals_take_few_gaps(optimised_ftr, mode):
    optimised_ftr("record", *mode, build("flicker.c", flags=[f"-I{ROOT}/include"]))
    info = optimised_ftr.json("info")
    assert [gap["stretches"] for gap in info["gaps"]] == [1] * 64 + [3000 - 65, 1]
    edges = [gap[edge] for gap in info["gaps"] for edge in ("start_ns", "end_ns")]
    assert edges == sorted(edges)
    assert 0 < info["times"]["off_ns"] <= sum(gap["duration_ns"] for gap in info["gaps"])


def test_a_trace_that_was_off_and_then_filled_is_sound(ftr):
    """Each off rewrites the note about the gaps, which must not upset the last note's number."""
    Path("fill.c").write_text("""#include <stdio.h>
#include <unistd.h>
static void work(void) {}
int main(void) {
    do { printf("%d\\n", getpid()); fflush(stdout); } while (getchar() != EOF);
    for (int i = 0; i < 3000000; i++) work();
    return 7;
}""")
    with Steered(ftr, "--max-size", "64kB", build(Path("fill.c"))) as program:
        program.do("off on off on off on")
        program.end()
    info = ftr.json("info")
    assert info["complete"] and info["times"]["ended_ns"] > 0
    assert [gap["cause"] for gap in info["gaps"]] == ["off"] * 3 + ["max_size"]
    assert "to the end" not in info["warnings"][0]


def test_control_finish_is_a_gap(ftr):
    with Steered(ftr, build("obedient.c")) as program:
        program.control("finish")
        program.end()
    assert gaps(ftr, "cause") == [("control",)]


def test_a_finish_trigger_is_a_gap_in_each_run(ftr):
    ftr("record", "--repeat=2", "--warmup=1", "-T", "step@finish", build("turns.c"), "a", "9")
    info = ftr.json("info")
    assert [(gap["cause"], gap["end_ns"]) for gap in info["gaps"]] == [
        ("trigger", run["start_ns"] + run["wall_ns"]) for run in info["runs"]]
    assert len(info["runs"]) == 2 and info["times"]["ended_ns"] > 0


def test_the_hooks_column_fits_its_longest_list(ftr):
    tracefile.write(call("main", 0, 9, call(Function("f", style=tracefile.LIBCALL), 1, 2)),
                    call(Function("g", module="/lib/other.so"), 10, 11))
    titles, *rows = ftr("info").stdout.split("# modules\n# =======\n")[1].splitlines()
    assert "cyg,libcall" in rows[0]
    assert {row.index("/") for row in rows} == {titles.index("PATH")}
