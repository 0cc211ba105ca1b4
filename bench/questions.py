"""The speed of a row for each call, of a script, and of a condition."""

import json
import sys
from pathlib import Path

from harness import Job, build, ms, peak_memory, quietly, race, remove, row

COUNTING = """
calls = 0
def uftrace_entry(context):
    global calls
    calls += 1
def uftrace_end():
    print(calls)
"""


def calls_in(ftr: str, data: str) -> int:
    return int(json.loads(quietly(ftr, "report", "-d", data, "--format", "json"))["calls"])


def measure_rows(ftr: str, fib: str) -> None:
    jobs = []
    for data, number in ("small.data", "30"), ("large.data", "35"):
        quietly(ftr, "record", "-d", data, fib, number)
        jobs.append(Job([ftr, "dump", "-d", data, "--format", "jsonl"]))
    calls, [seconds] = calls_in(ftr, "large.data"), race(jobs[1], rounds=3)
    small, large = map(peak_memory, jobs)
    row(f"`dump --format jsonl`, {calls / 1e6:.0f} million calls", ms(seconds), "",
        f"{calls / seconds / 1e6:.1f} million a second", "5 million", calls / seconds >= 5e6)
    row("its memory, beside that for a tenth of them", f"{large / 1e6:.0f} MB",
        f"({small / 1e6:.0f} MB)", f"{large / small:.1f}x", "bounded", large < 2 * small)


def measure_script(ftr: str, fib: str) -> None:
    Path("counting.py").write_text(COUNTING)
    remove("uftrace.data")
    jobs = []
    for tool in ftr, "uftrace":
        quietly(tool, "record", "--no-libcall", fib, "28")
        jobs.append(Job([tool, "script", "-S", "counting.py"]))
    if len({quietly(*job.command) for job in jobs}) != 1:
        sys.exit("bench: the two scripts count different calls")
    ours, theirs = race(*jobs, rounds=3)
    row("a script that counts the calls of `fib(28)`", ms(ours), ms(theirs),
        f"{theirs / ours:.1f}x", "1x", theirs >= ours)


def measure_conditions(ftr: str, fib: str) -> None:
    """In fib, no call can be dropped by its result until the outermost one has returned."""
    flat = build("lookups.c", "-pg")
    for name, command, option, value in [("fib", [fib, "32"], "-A", "arg1"),
                                         ("look_up", [flat], "-R", "retval"),
                                         ("fib", [fib, "32"], "-R", "retval")]:
        dropped, kept = race(*(Job([ftr, "record", *words, *command], "ftr.data") for words in (
            ["-F", f"{name}@if:{value}<0"], [option, f"{name}@{value}"])))
        row(f"record 7 million calls of `{name}`, all dropped by `@if:{value}<0`", ms(dropped),
            f"(with the value: {ms(kept)})", f"{dropped / kept:.2f}x the time", "at most 1x",
            dropped <= kept)


def measure_questions(ftr: str) -> None:
    fib = build("fib.c", "-pg")
    measure_rows(ftr, fib)
    measure_script(ftr, fib)
    measure_conditions(ftr, fib)
