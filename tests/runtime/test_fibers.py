"""Programs that leave calls without returning: fibers, exceptions and panics."""

import os
import re
import shutil
import subprocess
from collections import Counter, namedtuple

import pytest

from support.building import build
from support.marks import every_style
from support.paths import PROGRAMS

SWITCHES = {"ucontext": [], "trampoline": ["-DASSEMBLY=1"], "return": ["-DASSEMBLY=2"]}
RUSTC = "/usr/bin/rustc" if os.path.exists("/usr/bin/rustc") else shutil.which("rustc")

two_builds = pytest.mark.parametrize("compiler, level", [("gcc", "-O2"), ("clang", "-O0")])
other_builds = pytest.mark.parametrize("compiler, level", [("gcc", "-O0"), ("clang", "-O2")])

Replay = namedtuple("Replay", "calls parents depth resumed suspended")


def trace(ftr, *command):
    """Checks that the program is undisturbed, and sums up its replay without library calls."""
    untraced = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True)
    assert ftr("record", *command).stdout == untraced.stdout
    return sum_up(ftr, "--no-libcall")


def sum_up(ftr, *options):
    """Also checks that the views agree."""
    calls, parents, resumed, stacks = Counter(), {}, Counter(), {}
    depth = suspended = 0
    for line in ftr("replay", "-f", "tid", *options).stdout.splitlines():
        if line.startswith("#") or re.search(r"/\* (waiting for|blocked|preempted)", line):
            continue
        tid, text = (part.strip() for part in line.split("|", 1))
        text = text.split("] ", 1)[1] if text.startswith("[depth ") else text
        stack = stacks.setdefault(tid, [None])
        suspended += text.endswith("suspended */")
        if text.startswith("}"):
            stack.pop()
            continue
        name = text.replace("/* resumed */ ", "").split("(")[0]
        if text.startswith("/* resumed */"):
            resumed[name] += 1
        else:
            calls[name] += 1
            parents.setdefault(name, set()).add(stack[-1])
        depth = max(depth, len(stack))
        if text.endswith("{"):
            stack.append(name)
    assert all(stack == [None] for stack in stacks.values())
    assert sum(ftr.calls(*options).values()) == sum(calls.values())
    return Replay(calls, parents, depth, resumed, suspended)


def build_fibers(source, switch, style, compiler, level, *flags):
    # Lazy binding saves the vector registers, which a small stack has no room for.
    return build(source, style=style, compiler=compiler,
                 flags=[level, "-Wl,-z,now", *SWITCHES[switch], *flags])


@every_style
@other_builds
@pytest.mark.parametrize("switch", SWITCHES)
def test_symmetric_switches(optimised_ftr, switch, style, compiler, level):
    program = build_fibers("runtime/fiber_ring.c", switch, style, compiler, level)
    for order in [], ["descending"]:
        replay = trace(optimised_ftr, program, *order)
        assert replay.calls == {"main": 1, "even_body": 500, "odd_body": 500, "take_turn": 4000,
                                "pass_on": 4000, "work": 4001}
        assert replay.depth == 4
        assert replay.parents["even_body"] == replay.parents["odd_body"] == {"main"}
        assert replay.parents["take_turn"] == {"even_body", "odd_body"}
        assert replay.parents["work"] == {"take_turn", "main"}
        assert replay.resumed == {"even_body": 1500, "odd_body": 1500, "take_turn": 3000,
                                  "pass_on": 3000}
        assert replay.suspended == 3 * 4000


@every_style
def test_swapcontext_is_suspended_with_its_fiber(optimised_ftr, style):
    trace(optimised_ftr, build_fibers("runtime/fiber_ring.c", "ucontext", style, "gcc", "-O2"))
    replay = sum_up(optimised_ftr)
    assert (replay.calls["swapcontext"], replay.resumed["swapcontext"]) == (4001, 3000)
    assert replay.parents["swapcontext"] == {"main", "pass_on"}
    assert replay.parents["even_body"] == replay.parents["odd_body"] == {"swapcontext"}
    assert replay.parents["work"] == {"take_turn", "main"}
    assert replay.depth == 6


@every_style
def test_stacks_cut_from_the_threads_own(optimised_ftr, style):
    """Such fibers look like callbacks or longjmps, but only until the first one comes back."""
    program = build_fibers("runtime/fiber_ring.c", "trampoline", style, "gcc", "-O2", "-DSTORAGE=")
    for order in [], ["descending"]:
        assert trace(optimised_ftr, program, *order).calls["take_turn"] == 4000
        lines = optimised_ftr("replay", "--no-libcall", "-f", "none").stdout.splitlines()
        indents = [line.index("work") for line in lines if "work" in line]
        assert max(indents[1000:]) <= 2 * 7  # the first may stay open under the others


@every_style
@two_builds
def test_fibers_that_move_between_threads(optimised_ftr, style, compiler, level):
    switch = "ucontext" if compiler == "gcc" else "trampoline"
    replay = trace(optimised_ftr,
                   build_fibers("runtime/fiber_threads.c", switch, style, compiler, level))
    assert replay.calls == {"main": 1, "worker": 3, "resume": 1200, "body": 20, "take_turn": 1200,
                            "yield": 1200, "work": 1180}
    assert replay.depth <= 5
    assert replay.parents["resume"] == {"worker"}
    assert replay.parents["yield"] == {"take_turn"}
    assert replay.resumed["yield"] == 1180
    assert replay.suspended >= 2 * 1200


@every_style
@two_builds
@pytest.mark.parametrize("switch", ["ucontext", "trampoline"])
def test_fibers_that_copy_their_stacks(optimised_ftr, switch, style, compiler, level):
    program = build_fibers("runtime/fiber_copy.c", switch, style, compiler, level)
    for place in [], ["on the thread's stack"]:
        replay = trace(optimised_ftr, program, *place)
        assert replay.calls == {"main": 1, "resume": 1000, "body": 50, "descend": 1500,
                                "yield": 1000, "work": 1425}
        assert replay.depth == 6
        assert replay.parents["resume"] == {"main"}
        assert replay.parents["work"] == replay.parents["yield"] == {"descend"}
        assert replay.resumed == {"body": 950, "descend": 1425, "yield": 950}
        # Until a stack has come back, leaving it may have been a longjmp.
        assert replay.suspended >= 950 + 1425 + 950


@every_style
@pytest.mark.parametrize("compiler, level", [("clang", "-O0"), ("clang", "-O2"), ("gcc", "-O2")])
def test_exceptions_out_of_inlined_functions(optimised_ftr, style, compiler, level):
    program = build("runtime/throw_inlined.cpp", style=style, compiler=compiler, flags=[level])
    replay = trace(optimised_ftr, program)
    inlined = {"attempt": 900, "outer": 1800, "inner": 1800} if style == "cyg" else {}
    assert replay.calls == {"main": 1, "loop": 1, "check": 1800, "work": 1, **inlined}
    # No hook shows that one inlined call is over when a different one begins in its frame.
    assert replay.depth <= (8 if inlined else 3)
    assert replay.parents["check"] == {"inner" if inlined else "loop"}
    assert replay.parents["work"] == {"main"}
    assert not replay.resumed and not replay.suspended


@pytest.mark.skipif(not RUSTC, reason="needs rustc")
@pytest.mark.parametrize("style, rust_hooks, level", [
    ("pg", False, 2), ("fentry", False, 0), ("cyg", False, 2), ("pg", True, 0), ("pg", True, 2)])
def test_rust_panics(optimised_ftr, style, rust_hooks, level):
    build("runtime/panic_through.c", style=style, flags=["-c", "-O2", "-fPIC"], output="through.o")
    hooks = ["-Zinstrument-mcount", "-Cforce-frame-pointers"] if rust_hooks else []
    environment = {**os.environ, "RUSTC_BOOTSTRAP": "1"}
    # Releases that have this option forget to run the pass that inserts the hooks. It must come
    # last, or the optimiser inlines the hook calls and turns some into jumps.
    if hooks and b"new-llvm-pass-manager" in subprocess.check_output([RUSTC, "-Zhelp"],
                                                                     env=environment):
        hooks += ["-Cno-prepopulate-passes", "-Cpasses=ee-instrument<post-inline>"]
    subprocess.run([RUSTC, PROGRAMS / "runtime/panic.rs", f"-Copt-level={level}", *hooks,
                    "-Clink-arg=through.o", "-Clink-arg=-lc"], env=environment, check=True)
    replay = trace(optimised_ftr, "./panic")
    assert replay.calls["c_outer"] == replay.calls["c_inner"] == 200
    assert replay.parents["c_inner"] == {"c_outer"}
    assert replay.depth <= (40 if rust_hooks else 2)
    assert not replay.resumed and not replay.suspended
    if rust_hooks:
        assert replay.calls["rust_attempt"] == replay.calls["rust_callback"] == 200
        assert replay.parents["rust_callback"] == {"c_inner"}
        assert len(replay.parents["rust_attempt"]) == 1
