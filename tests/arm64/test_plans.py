"""Patches and library calls in Arm64 code."""

import pytest

from support import libcalls
from support.cross import build
from support.libcalls import LINKING_OUTPUT, LINKING_PATHS, check_linking
from support.patching import (EVERYTHING, FIXED, LITERAL, check_verdicts, own_calls, record,
                              skipped, source_calls)
from support.running import untraced

PROTECTED = "-mbranch-protection=standard"
SLED = "-fpatchable-function-entry=1"


@pytest.mark.parametrize("flags", ["", FIXED])
def test_prologues(ftr, flags):
    check_verdicts(ftr, build("patching/prologue_driver.c", "prologues.S", style=None,
                              flags=flags.split()))


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", f"-O2 {PROTECTED}"), ("gcc", f"-O0 {FIXED}"),
    ("gcc", "-O2 -fpatchable-function-entry=3,2"), ("clang", f"-Os {PROTECTED} -fuse-ld=lld"),
    ("clang", f"-O2 {SLED} -mbranch-protection=pac-ret+leaf+b-key")])
def test_counts_equal_those_with_pg(ftr, compiler, flags):
    output = record(ftr,
                    build("patching/calculator.c", style="pg", compiler=compiler, flags=LITERAL))
    counts = source_calls(ftr)
    program = build("patching/calculator.c", style=None, compiler=compiler,
                    flags=[*LITERAL, *flags.split()])
    assert record(ftr, *EVERYTHING, program) == output
    # The rest are libgcc's, for long double.
    assert {name: count for name, count in source_calls(ftr).items() if name[:2] != "__"} == counts


def test_outlined_code_is_undisturbed(ftr):
    program = build("patching/calculator.c", style=None, compiler="clang", flags=["-Oz"])
    assert record(ftr, *EVERYTHING, program) == untraced(program)
    assert skipped(ftr, program)["OUTLINED_FUNCTION_0"] == "not_called"


@pytest.mark.parametrize("compiler, flags", [("gcc", ["-O2", PROTECTED]), ("clang", ["-O0", SLED])])
def test_return_address_is_the_callers(ftr, compiler, flags):
    program = build("patching/caller_askers.c", style=None, compiler=compiler, flags=flags)
    assert record(ftr, *EVERYTHING, program) == "1 1 1 1 1\n"
    assert skipped(ftr, program)["plainly"] == "reads_return_address"


def test_throw_with_every_library_patched(ftr):
    program = build("throws.cpp", style=None, flags=[PROTECTED])
    assert record(ftr, "-P", ".@*", program, may_warn=True) == "6 6\n"
    calls = own_calls(ftr)
    assert (calls["thrower"], calls["Guard::~Guard"], calls["__cxa_throw"]) == (3, 6, 3)


def test_signal_handlers_unwind_through_trampolines(ftr, monkeypatch):
    program = build("unwound_hooks.c", style=None, flags=["-O2", "-fno-builtin", PROTECTED])
    monkeypatch.setenv("QEMU_SINGLESTEP", "1")
    astray, calls = map(int, record(ftr, "-P", "leaf", program).split())
    assert (astray, ftr.calls()["leaf"]) == (0, calls)


def test_unpatch_removes_a_compiled_hook(ftr):
    record(ftr, "-U", "leaf", build("leaves.c", style="pg", flags=[PROTECTED]))
    assert own_calls(ftr) == {"main": 1}


@pytest.mark.parametrize("compiler, linker, layout, flags", [
    ("gcc", "bfd", "lazy", []), ("gcc", "bfd", "no-plt", []), ("gcc", "gold", "fixed-now", []),
    ("gcc", "bfd", "lazy", [PROTECTED]),
    ("clang", "lld", "lazy", [PROTECTED]), ("clang", "mold", "now", [])],
    ids=lambda value: value if isinstance(value, str) else len(value))
def test_library_calls(ftr, compiler, linker, layout, flags):
    check_linking(ftr, libcalls.build_caller("linking.c", f"-fuse-ld={linker}", *flags,
                                             *libcalls.LAYOUTS[layout], compiler=compiler))


@pytest.mark.parametrize("style, binding", [("cyg", "lazy"), ("pg", "no-plt")])
def test_library_calls_nest_under_their_callers(ftr, style, binding):
    program = libcalls.build_caller("linking.c", *libcalls.BINDINGS[binding], style=style)
    assert libcalls.record(ftr, "", program) == LINKING_OUTPUT
    assert libcalls.paths(ftr) == LINKING_PATHS


@pytest.mark.parametrize("binding", ["lazy", "no-plt"])
def test_function_pointers_stay_equal(ftr, binding):
    program = libcalls.build_caller("pointers.c", *libcalls.BINDINGS[binding])
    assert libcalls.all_hold(libcalls.record(ftr, "--force", program))
