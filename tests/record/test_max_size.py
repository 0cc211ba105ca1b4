"""Recordings that end at --max-size, while the program runs on."""

import os

import pytest

from support.building import build
from support.marks import needs_perf
from support.paths import ROOT

EARLY = "the trace ends early: it reached --max-size"
ROUNDS = "1000000"


def check_early_end(ftr, size):
    assert os.path.getsize("ftr.data") <= size
    report = ftr.json("report")
    assert report["complete"] and report["lost_calls"] == 0
    assert EARLY in report["warnings"][-1] and "no room" not in report["warnings"][-1]
    info = ftr("info")
    assert EARLY in info.stdout and not info.stderr


@pytest.mark.parametrize("style, text, size, options", [
    ("cyg", "64KiB", 65536, []), ("pg", "0.5MB", 500000, []),
    pytest.param("pg", "1m", 1000000, ["--sample"], marks=needs_perf),
    ("cyg", "200000", 200000, ["-N", "leaf"]), ("cyg", "100 kB", 100000, ["--syscalls"])])
def test_the_trace_ends_and_the_program_does_not(ftr, style, text, size, options):
    result = ftr("record", "--max-size", text, *options, "sh", "-c",
                 f"{build('two_threads.c', style=style)} {ROUNDS} && echo done; exit 7", status=7)
    assert result.stdout == "done\n" and EARLY in result.stderr
    assert "without exit" not in result.stderr
    check_early_end(ftr, size)
    assert os.path.getsize("ftr.data") > size / 2
    rows = ftr.json("report")["functions"]
    calls = {row["name"]: row["calls"] for row in rows}
    assert calls["main"] == 1 and 0 < calls["branch"] < 2 * int(ROUNDS)
    if "-N" not in options:
        assert 0 <= 2 * calls["branch"] - calls["leaf"] <= 4
    assert all(row["line"] for row in rows if row["name"] == "main")
    replay = ftr("replay", "-D", "1").stdout
    assert EARLY in replay and "unfinished" in replay


def test_a_trace_that_fits_is_whole(ftr):
    assert "early" not in ftr("record", "--max-size", "64k", build("two_threads.c"), "9").stderr
    assert ftr.calls()["leaf"] == 36 and not ftr.json("report")["warnings"]


def test_system_calls_end_and_the_program_is_let_go(optimised_ftr):
    script = "dd if=/dev/zero of=/dev/null bs=1 count=200000; grep TracerPid /proc/self/status"
    result = optimised_ftr("record", "--syscalls", "--max-size", "64k", "sh", "-c", script)
    assert result.stdout.split() == ["TracerPid:", "0"] and "200000+0 records out" in result.stderr
    check_early_end(optimised_ftr, 64000)


def test_later_processes_take_no_room(optimised_ftr):
    program = build("two_threads.c")
    script = f"{program} {ROUNDS}; for i in $(seq 100); do {program} 1 {'x' * 500}; done"
    optimised_ftr("record", "--max-size", "64k", "sh", "-c", script)
    check_early_end(optimised_ftr, 64000)
    assert optimised_ftr.calls()["main"] == 1


def test_no_run_follows(ftr):
    result = ftr("record", "--max-size", "100k", "--repeat", "3", "--warmup", "1", "sh", "-c",
                 f"{build('two_threads.c')} 300000; echo ran")
    assert result.stdout == "ran\n" * 2 and "run 1 of 3 filled the trace" in result.stderr
    check_early_end(ftr, 100000)


def test_live_and_compare_say_so(optimised_ftr):
    program = build("two_threads.c")
    assert EARLY in optimised_ftr("live", "--max-size", "64k", program, "300000").stdout
    command = f"{program} 300000"
    result = optimised_ftr("compare", "--max-size", "64k", "-n", "2", command, command)
    assert EARLY in result.stdout


@pytest.mark.parametrize("text", ["", "M", "-1M", "1e9", "0x100000", "nan", "1.2.3M", "5X", "1iB",
                                  "9999999999T", "0", "63999", "62KiB"])
def test_bad_sizes(optimised_ftr, text):
    cause = "must be at least 64kB" if text in ("0", "63999", "62KiB") else "needs a size"
    assert cause in optimised_ftr("record", "--max-size", text, "true", status=2).stderr


def test_many_threads(optimised_ftr):
    optimised_ftr("record", "--max-size", "64k", build(ROOT / "bench/fib.c"), "22", "64")
    check_early_end(optimised_ftr, 64000)
