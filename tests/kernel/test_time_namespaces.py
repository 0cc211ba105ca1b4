"""Times, waits and samples where CLOCK_MONOTONIC has an offset: for ftr, the program or both."""

import os
import subprocess
import time

import pytest

from support.building import build
from support.marks import needs_perf
from support.running import TIME_LIMIT
from support.tracefile import MS


def inside(offset):
    as_root = ["--map-root-user"] if os.geteuid() else []
    return ["unshare", *as_root, "--time", "--fork", f"--monotonic={offset}"]


# What goes before ftr, before the program, and after it.
PLACES = {
    "ftr ahead": (inside(1000), [], []),
    "ftr behind": (inside(-1), [], []),
    "program ahead": ([], inside(1000), []),
    "program behind": ([], inside(-1), []),
    "apart": (inside(2000), inside(1000), []),
    "child": (inside(0), [], ["3000"]),
}


@pytest.fixture(params=PLACES)
def record(request, ftr):
    """Records, and returns the report's rows by name and the longest that a call can have taken."""
    outer, inner, arguments = PLACES[request.param]
    program = [*inner, build("kernel/time_namespace.c"), *arguments]
    if subprocess.run([*outer, *program], capture_output=True).returncode:
        pytest.skip("the kernel refuses time namespaces")

    def run(*options):
        start = time.monotonic_ns()
        subprocess.run([*outer, ftr.path, "record", "--no-libcall", *options, *program], check=True,
                       timeout=TIME_LIMIT)
        longest = time.monotonic_ns() - start
        rows = ftr.json("report", "--no-compensate")["functions"]
        return {row["name"]: row for row in rows}, longest

    return run


every_clock = pytest.mark.parametrize("clock", ["auto", "mono"])


@every_clock
def test_calls_have_their_durations(record, clock):
    rows, longest = record("--clock", clock)
    assert 99 * MS < rows["nap"]["total_ns"] < longest
    assert 49 * MS < rows["spin"]["total_ns"] < longest


@needs_perf
@every_clock
def test_waits_and_samples_fall_into_their_calls(ftr, record, clock):
    """The offsets are much longer than the calls, so one that was overlooked would leave none."""
    record("--clock", clock, "--sample")
    nap, = ftr.json("report", "-F", "nap", "-f", "total-blocked", "--no-samples")["functions"]
    assert nap["total_blocked_ns"] > 0
    assert ftr.json("annotate", "-F", "spin", "spin")["functions"][0]["samples"] > 0
