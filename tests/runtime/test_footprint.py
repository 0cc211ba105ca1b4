"""The runtime's memory, as collectors, mlockall and resource limits see it."""

import ctypes
import os
import resource
from pathlib import Path

import pytest

from support.building import build
from support.recording import both_returns, record
from support.running import limited, untraced

MEGABYTE = 1 << 20
MCL_CURRENT, MCL_FUTURE, MCL_ONFAULT = 1, 2, 4


def both_ways(ftr, *command, **options):
    """The number that the program prints, untraced and then traced."""
    numbers = int(untraced(*command, **options)), int(record(ftr, *command, **options))
    assert ftr.calls()["work"] == 100001
    return numbers


@both_returns
def test_collector_has_little_more_to_scan(optimised_ftr, style):
    bare, traced = both_ways(optimised_ftr, build("runtime/footprint.c", style=style), "roots")
    assert traced - bare < 256


def lock_limit(size):
    def apply():
        """Root is held to the limit once it lacks the capability to exceed it."""
        drop_from_bounding_set, ipc_lock = 24, 14
        if not os.geteuid():
            ctypes.CDLL(None).prctl(drop_from_bounding_set, ctypes.c_ulong(ipc_lock), 0, 0, 0)
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (size, size))

    if size > resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] >= 0:
        pytest.skip("'ulimit -l' is too low")
    return apply


@pytest.mark.parametrize("flags", [MCL_CURRENT, MCL_CURRENT | MCL_FUTURE,
                                   MCL_CURRENT | MCL_ONFAULT])
@pytest.mark.parametrize("how", ["lock", "lock-raw"])
def test_mlockall_locks_the_programs_memory_alone(optimised_ftr, how, flags):
    command = build("runtime/footprint.c"), how, str(flags)
    bare, traced = both_ways(optimised_ftr, *command, preexec_fn=lock_limit(8 * MEGABYTE))
    assert bare > 0 and abs(traced - bare) < 256


def test_mlockall_fails_where_it_would(optimised_ftr):
    command = build("runtime/footprint.c"), "lock", str(MCL_CURRENT)
    assert both_ways(optimised_ftr, *command, preexec_fn=lock_limit(MEGABYTE)) == (-1, -1)


@both_returns
@pytest.mark.parametrize("megabytes", [200, 500, 1100, 4000])
@pytest.mark.parametrize("which", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["as", "data"])
def test_little_is_taken_of_an_inherited_limit(optimised_ftr, style, which, megabytes):
    bare, traced = both_ways(optimised_ftr, build("runtime/footprint.c", style=style), "allocate",
                             preexec_fn=limited(which, megabytes * MEGABYTE))
    assert bare - traced <= megabytes / 5


@both_returns
def test_nothing_is_taken_of_a_limit_that_the_program_sets(optimised_ftr, style):
    program = build("runtime/footprint.c", style=style)
    for command in ([program, "allocate", str(50 * MEGABYTE)],
                    ["sh", "-c", f"ulimit -v 50000; {program} allocate"]):
        bare, traced = both_ways(optimised_ftr, *command)
        assert abs(bare - traced) <= 1
    script = f"ulimit -v 60000; ulimit -S -v 50000; ulimit -H -v 55000; {program} limit"
    assert both_ways(optimised_ftr, "sh", "-c", script) == (50000 * 1024, 50000 * 1024)


@pytest.mark.parametrize("flags", ["-pie -fPIE", "-no-pie -fno-PIE"])
def test_program_with_gigabytes_of_data_is_patched(optimised_ftr, flags):
    Path("grid.c").write_text("static char grid[3UL << 30]; int small = 1;\n"
                              "int work(int n) { grid[n] = small; return grid[2 * n]; }\n"
                              "int main(int n, char **v) { return work(n); }")
    program = build(Path("grid.c"), style=None, flags=["-mcmodel=medium", *flags.split()])
    optimised_ftr("record", "-P", ".", program)
    assert optimised_ftr.calls()["work"] == 1


@pytest.mark.parametrize("descriptors", range(9, 16))
def test_few_descriptors_cut_no_trace_short(optimised_ftr, descriptors):
    result = optimised_ftr("record", build("three_calls.c"),
                           preexec_fn=limited(resource.RLIMIT_NOFILE, descriptors))
    assert "ends early" not in result.stderr and optimised_ftr.json("info")["calls"] == 3
