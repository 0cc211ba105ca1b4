"""The native stacks that samples get, on the CPU and blocked."""

import re

import pytest

from support.building import build
from support.marks import needs_attach, needs_perf

pytestmark = [needs_perf, needs_attach]


def stacks(ftr, *options):
    return ftr("dump", "--format", "folded", *options).stdout.replace(" [sampled]", "")


def has(text, pattern):
    return re.search(f"^{pattern}[; ]", text, re.M)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O2"), ("clang", "-O2"), ("gcc", "-O0"),
    ("gcc", "-O0 -fno-asynchronous-unwind-tables -g0")])
def test_a_program_without_hooks(ftr, compiler, flags):
    ftr("record", "--sample", build("kernel/stacks.c", style=None, compiler=compiler,
                                    flags=flags.split()), "1")
    found = stacks(ftr)
    assert has(found, r"main;sorter;(.*;)?order;spin") and has(found, "main;deep;spin")
    assert has(found, r"in_thread;.*;handler;spin")
    assert "-g0" in flags or has(found, r"main;sleeper;usleep;.*;\[blocked\]")


@pytest.mark.parametrize("style, options", [("cyg", []), ("pg", []), (None, ["-P", "^sorter$"])])
def test_frames_lie_below_traced_calls(ftr, style, options):
    flags = ["-O1", *["-finstrument-functions-exclude-function-list=order,spin"] * (style == "cyg")]
    ftr("record", "--sample", "--no-libcall", *options,
        build("kernel/stacks.c", style=style, flags=flags), "1")
    assert ftr.calls()["sorter"] == 1
    if style == "pg":
        assert has(stacks(ftr), "main;sorter;order;spin")
    else:
        assert has(stacks(ftr), f"{'main;' * bool(style)}sorter;(qsort.*;)order;spin")
    assert not has(stacks(ftr), ".*(sorter.*sorter|main.*;main)")


def test_a_deep_stack_is_cut_and_said_to_be(ftr):
    ftr("record", "--sample", build("kernel/stacks.c", style=None, flags=["-O2"]), "100")
    assert has(stacks(ftr), r"\[stack cut\];deep;spin") and not has(stacks(ftr), "main;deep;spin")
    assert "# Under [stack cut]: " in ftr("report").stdout
