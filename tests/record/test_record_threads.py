"""Recording threads, small stacks and signal handlers."""

import re

import pytest

from support.building import build
from support.marks import every_style, runtime_only
from support.recording import SUMMARY, own_calls_by_thread, record

STEPS = 130  # of interrupted_hooks.c


def test_thread_names(ftr):
    record(ftr, build("record/named_threads.c"))
    names = sorted(thread["name"] for thread in ftr.json("info")["threads"])
    assert names == ['by "main"', "by itself, at l", "named_threads"]


@pytest.mark.parametrize("ftr, style, threads, calls", [
    ("optimised", "cyg", 3000, 400), ("optimised", "pg", 8, 20000), ("sanitized", "cyg", 200, 200),
], indirect=["ftr"])
def test_threads_alive_at_once_on_the_smallest_stacks(ftr, style, threads, calls):
    result = ftr("record", build("record/crowd.c", style=style), str(threads), str(calls),
                 status=None)
    if result.returncode == 77:
        pytest.skip("this user may not have that many threads")
    assert result.returncode == 0 and re.fullmatch(SUMMARY, result.stderr)
    assert sorted(own_calls_by_thread(ftr)) == [1] + [2 * calls + 1] * threads
    assert ftr.calls()["pthread_barrier_wait"] == threads


@every_style
@pytest.mark.parametrize("clock", ["auto", "mono"])
@runtime_only
def test_small_signal_stack(ftr, style, clock):
    program = build("record/small_altstack.c", style=style, flags=["-Wl,-z,now"])
    record(ftr, "--clock", clock, program)
    assert ftr.own_calls() == {"on_signal": 1, "leaf": 10000}


@pytest.mark.parametrize("ftr, style, calls", [
    ("optimised", "cyg", 1), ("optimised", "pg", 1), ("optimised", "pg", 40000),
    ("sanitized", "cyg", 5000), ("optimised", None, 1), ("optimised", None, 40000),
], indirect=["ftr"])
@pytest.mark.parametrize("ending", ["return", "jump"])
def test_handler_at_every_instruction_of_the_hooks(ftr, style, calls, ending):
    patches = [] if style else ["-P", "^(victim|interruption|leaf)$"]
    app = build("record/interrupted_hooks.c", style=style)
    # The hooks of raise() would be stepped through too, and a trap in their slow path is fatal.
    output = ftr("record", "--no-libcall", *patches, app, ending, str(calls)).stdout
    bodies, interruptions = map(int, output.split())
    counts = ftr.calls()
    assert interruptions == counts["interruption"] == STEPS and ftr.json("info")["lost_calls"] == 0
    assert counts["leaf"] == STEPS * calls
    # A jump may come between the entry hook and the body.
    assert bodies <= counts["victim"] <= STEPS + 1
    assert ending == "jump" or bodies == STEPS + 1
