"""Several runs in one trace, and pinning."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support.building import build
from support.tracefile import MCOUNT, US, Trace, call

CPUS = sorted(os.sched_getaffinity(0))


def write_runs(**options):
    trace = Trace().cost(10, samples=30).thread(call("main", 5 * US, 25 * US), tracer_time=US)
    trace.next_run(100 * US).cost(20, samples=10).cost(7, style=MCOUNT)
    trace.thread(call("main", 102 * US, 132 * US), tracer_time=4 * US).write(**options)


def test_info_sums_runs_and_lists_them(ftr):
    write_runs(wall=140 * US, lost=3, status=4)
    info = ftr.json("info")
    assert [info["times"][f"{part}_ns"] for part in ("wall", "before", "inside", "between", "after")
            ] == [65 * US, 7 * US, 50 * US, 0, 8 * US]
    assert [(run["wall_ns"], run["calls"], run["lost_calls"], run["exit_status"])
            for run in info["runs"]] == [(25 * US, 1, 3, 0), (40 * US, 1, 3, 4)]
    assert info["lost_calls"] == 6 and "Lost 6 calls" in ftr("replay").stdout
    assert [(cost["hook"], cost["call_ps"]) for cost in info["hook_costs"]] == [
        ("cyg", 12500), ("mcount", 7000)]
    text = " ".join(ftr("info").stdout.split())
    assert "cost of cyg : 12.5 ns a call" in text and "own time : 5.000 us (10.00% of" in text
    share = ftr("report").stdout.partition("# Overhead: ")[2].split()[0]
    assert f"({share} of their CPU time)" in text
    assert "# 2 40.000 us 5.000 ms 1 exited with status 4" in text


def test_a_last_run_without_an_end_is_incomplete(ftr):
    write_runs(finished=False)
    assert "incomplete" in ftr("info").stderr


def test_replay_says_where_runs_begin(ftr):
    write_runs()
    assert ftr("replay", "-f", "none").stdout == "# Run 1 of 2\nmain();\n# Run 2 of 2\nmain();\n"


def calls_by_run(ftr):
    info = ftr.json("info")
    assert info["complete"] and not info["lost_calls"]
    return [run["calls"] for run in info["runs"]]


@pytest.mark.parametrize("style, options", [("cyg", []), ("pg", []), (None, ["-P", "."])])
def test_each_run_reads_the_input_and_warm_ups_are_left_out(ftr, style, options):
    Path("input").write_text("skipped\nwork 30000\n")
    with open("input", "rb", buffering=0) as file:
        file.seek(8)
        result = ftr("record", "--repeat", "3", "--warmup", "2", "--no-libcall", *options,
                     build("record/puppet.c", style=style), stdin=file)
    assert result.stdout.count("done") == 5
    assert calls_by_run(ftr) == [30003] * 3
    info = ftr.json("info")
    assert [process["run"] for process in info["processes"]] == [1, 2, 3]
    assert (info["warmups"], len(info["threads"]), info["warnings"]) == (2, 3, [])
    assert ftr("replay", "-f", "none", "-D", "1").stdout.count("main();") == 3


@pytest.mark.parametrize("options", [["-T", "work@finish"], ["-T", "work@trace_off"],
                                     ["--trace", "off", "-T", "work@trace_on"]])
def test_triggers_begin_afresh(ftr, options):
    Path("input").write_text("work 5\n")
    counts = []
    for repeats in "1", "3":
        with open("input") as file:
            ftr("record", "--repeat", repeats, *options, build("record/puppet.c"), stdin=file)
        counts.append(calls_by_run(ftr))
    assert counts[0][0] and counts[1] == counts[0] * 3


def on_second_run(action):
    return "sh", "-c", f"{build('leaves.c')}; if [ -e seen ]; then {action}; fi; touch seen"


@pytest.mark.parametrize("action, status", [("exit 3", 3), ("kill -KILL $$", 137)])
def test_a_failing_run_is_the_last(ftr, action, status):
    result = ftr("record", "--repeat", "5", *on_second_run(action), status=status)
    assert "run 2 of 5 failed" in result.stderr
    assert len(calls_by_run(ftr)) == 2


def test_a_failing_warm_up_keeps_the_old_trace(ftr):
    write_runs()
    before = Path("ftr.data").read_bytes()
    result = ftr("record", "--warmup", "3", *on_second_run("exit 3"), status=3)
    assert "warm-up run 2 failed" in result.stderr
    assert [path.read_bytes() for path in Path().glob("ftr.data*")] == [before]


def test_a_program_that_vanishes(ftr):
    Path("once").write_text(f"#!/bin/sh\n{build('leaves.c')}; rm once\n")
    os.chmod("once", 0o755)
    ftr("record", "--repeat", "2", "./once", status=127)
    assert len(calls_by_run(ftr)) == 1


def test_an_interrupted_run_is_the_last_even_if_it_succeeds(ftr):
    with subprocess.Popen([ftr.path, "record", "--repeat", "9", build("record/puppet.c")],
                          text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:
        print(f"catch {signal.SIGTERM:d}", file=recorder.stdin, flush=True)
        assert recorder.stdout.readline().startswith("done")
        recorder.terminate()
        assert recorder.stdout.readline() == "15\n"
        recorder.communicate()
    assert (recorder.returncode, len(calls_by_run(ftr))) == (0, 1)


def test_every_run_starts_as_the_first(ftr):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 300))

    script = "ulimit -n; ls /proc/self/fd; grep 'Sig[BI]' /proc/self/status"
    once = subprocess.check_output(["sh", "-c", script], text=True, preexec_fn=limit)
    assert ftr("record", "--repeat", "3", "sh", "-c", script, preexec_fn=limit).stdout == once * 3


def test_the_program_is_pinned_and_the_recorder_keeps_off(ftr):
    script = "grep -h Cpus_allowed: /proc/$$/status /proc/$PPID/status"
    output = ftr("record", "--cpu", str(CPUS[-1]), "sh", "-c", script).stdout
    masks = [int(line.split()[1].replace(",", ""), 16) for line in output.splitlines()]
    assert masks == [1 << CPUS[-1], sum(1 << cpu for cpu in CPUS[:-1] or CPUS)]
    assert ftr.json("info")["pinned_cpus"] == str(CPUS[-1])


@pytest.mark.parametrize("option, value", [
    *(("--cpu", value) for value in ["x", "-1", "1-0", "0,", "0-", "0 1", "9" * 30, "0,1023"]),
    ("--repeat", "0"), ("--repeat", "10001"), ("--warmup", "-1")])
def test_bad_values_are_refused(ftr, option, value):
    assert f"'{value}' for {option}" in ftr("record", option, value, "true", status=2).stderr
