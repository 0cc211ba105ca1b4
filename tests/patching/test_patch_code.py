"""-P on code of every kind: it runs as before and is counted exactly, or is left alone."""

import re
from pathlib import Path

import pytest

from support.building import LINKERS, build
from support.patching import (EVERYTHING, FIXED, LITERAL, START_UP, check_verdicts, own_calls,
                              record, skipped, source_calls)
from support.paths import PROGRAMS
from support.running import untraced

AVX = ["-mavx"] if "avx" in Path("/proc/cpuinfo").read_text().split() else []


# Assembly

def prologues(kind, flags=""):
    return build("patching/prologue_driver.c", style=None, output=kind,
                 flags=[PROGRAMS / f"patching/prologues_{kind}.S", *AVX, *flags.split()])


@pytest.mark.parametrize("kind", ["moved", "skipped"])
def test_prologues(ftr, kind):
    check_verdicts(ftr, prologues(kind))


@pytest.mark.parametrize("kind", ["moved", "skipped"])
def test_prologues_at_fixed_addresses(optimised_ftr, kind):
    check_verdicts(optimised_ftr, prologues(kind, FIXED))


@pytest.mark.parametrize("flags", [
    "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold", "-Wl,-z,pack-relative-relocs",
    "-Wl,-z,noseparate-code", f"-fuse-ld=lld {FIXED}"])
def test_jump_targets_however_they_are_linked(optimised_ftr, flags):
    """lld leaves a table of addresses as zeros; packed relocations name no addresses."""
    check_verdicts(optimised_ftr, prologues("skipped", flags))


def test_reasons_for_functions_that_only_assembly_reaches(optimised_ftr):
    program = prologues("skipped")
    reasons = skipped(optimised_ftr, program)
    readers = ["reads_at_once", "reads_past_a_frame", "reads_by_frame_pointer", "reads_by_popping",
               "reads_in_cold_part", "reads_by_adding", "reads_into_a_vector",
               "jumps_to_a_reader"]
    wanted = {**dict.fromkeys(["_start", "has_a_frame", "returns_by_register"], "not_called"),
              **dict.fromkeys(readers, "reads_return_address"), "no_rules_but_called": None}
    assert {name: reasons.get(name) for name in wanted} == wanted
    assert not [name for name in reasons if ".cold" in name]


def test_jump_from_a_function_that_was_not_chosen(optimised_ftr):
    options = ["-P", "sharing_tail;from_cold_part"]
    assert skipped(optimised_ftr, prologues("skipped"), options) == {
        "sharing_tail": "jump_target", "from_cold_part": "jump_target"}


def test_check_lists_what_record_counts(ftr):
    program = prologues("skipped")
    patching = ftr.json("check", *EVERYTHING, program)["modules"][0]["patching"]
    text = ftr("check", *EVERYTHING, program).stdout
    listing = map(str.split, untraced("nm", "-S", "--defined-only", program).splitlines())
    symbols = {row[3]: (int(row[0], 16), int(row[1], 16)) for row in listing if len(row) == 4}
    assert {row["name"] for row in patching["skipped"]} - START_UP
    for row in patching["skipped"]:
        assert re.search(rf"\b{row['name']}\b", text)
        if row["name"] not in START_UP:
            assert (int(str(row["address"]), 0), row["size"]) == symbols[row["name"]]
    assert re.search(rf"ftr: patched {patching['patched']} of {patching['matched']} functions in "
                     rf"\S*skipped; skipped {len(patching['skipped'])}\b",
                     ftr("record", *EVERYTHING, program).stderr)


LARGE_MODEL = """
#include <stdio.h>
int total = 4;
int add(int i) { return total += i; }
int say(void) { return printf("%d\\n", total); }
int choose(int i) {
    switch (i) {
    case 0: return add(3); case 1: return say(); case 2: total ^= 9; case 3: total *= 3;
    case 4: total -= 5; case 5: total <<= 1;
    }
    return total;
}
int main(void) { for (int i = 0; i < 7; i++) choose(i); say(); return 0; }
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fcf-protection", "-O0 -Wl,-z,now",
                                   "-O0 -no-pie", "-O0 -fuse-ld=lld"])
def test_the_large_code_model(optimised_ftr, compiler, flags):
    """Each function finds its data from its own address, which a moved lea must still give."""
    Path("large.c").write_text(LARGE_MODEL)
    untraced(compiler, "-mcmodel=large", "-fPIC", *LITERAL, *flags.split(), "large.c", "-o", "app")
    assert record(optimised_ftr, *EVERYTHING, "./app") == untraced("./app")
    assert source_calls(optimised_ftr) == {"main": 1, "choose": 7, "add": 1, "say": 2}


def test_text_relocations(optimised_ftr):
    Path("value.c").write_text("static int value = 7;\n"
                               "int plugin_run(void) { return *(volatile int *)&value; }\n")
    library = build(Path("value.c"), style=None, output="plugin.so",
                    flags=["-O2", "-shared", "-fno-pic", "-mcmodel=large", "-Wl,-z,notext"])
    program = build("plugin_user.c", style=None, flags=[library])
    modules = optimised_ftr.json("check", "-P", "plugin_run@plugin", program)["modules"]
    assert [(row["name"], row["reason"]) for module in modules if module["patching"]
            for row in module["patching"]["skipped"]] == [("plugin_run", "text_relocations")]
    optimised_ftr("record", "-P", "main", "-P", "plugin_run@plugin", program)
    assert own_calls(optimised_ftr) == {"main": 1}


# Compiled code

@pytest.fixture
def reference(optimised_ftr, known={}):
    """The calculator's output, and its counts when built with -pg."""
    def measure(compiler):
        if compiler not in known:
            program = build("patching/calculator.c", style="pg", compiler=compiler, flags=LITERAL)
            known[compiler] = record(optimised_ftr, program), source_calls(optimised_ftr)
        return known[compiler]
    return measure


def check_calculator(ftr, reference, compiler, flags):
    output, counts = reference(compiler)
    assert counts["fibonacci"] == sum(map(int, re.findall(r"(\d+) steps", output)))
    program = build("patching/calculator.c", style=None, compiler=compiler,
                    flags=[*LITERAL, *flags.split()])
    assert record(ftr, *EVERYTHING, program) == output
    if "-Os" in flags and skipped(ftr, program).get("parse_number") == "jump_target":
        # Its loop begins at its third byte.
        counts = {name: count for name, count in counts.items() if name != "parse_number"}
    assert source_calls(ftr) == counts


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [
    "-O0", "-O2", "-Os", f"-O2 {FIXED}", f"-Os {FIXED}", "-O2 -fcf-protection -fno-plt",
    "-O2 -fpatchable-function-entry=5", "-O2 -fpatchable-function-entry=5,2",
    "-O2 -fpatchable-function-entry=5 -fcf-protection",
    f"-O0 -fpatchable-function-entry=7,2 -fcf-protection {FIXED}"])
def test_counts_equal_those_with_pg(optimised_ftr, reference, compiler, flags):
    check_calculator(optimised_ftr, reference, compiler, flags)


@pytest.mark.parametrize("flags", [
    f"-O2 -pg -mfentry -mnop-mcount {FIXED}",
    f"-O2 -pg -mfentry -mnop-mcount -fcf-protection {FIXED}",
    *(f"-O1 -fuse-ld={linker} {sled}" for linker in LINKERS[1:]
      for sled in ("-fpatchable-function-entry=5", FIXED))])
def test_counts_with_other_sleds_and_linkers(optimised_ftr, reference, flags):
    check_calculator(optimised_ftr, reference, "gcc", flags)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-O3"), ("clang", "-O3"), ("clang", "-O2 -mretpoline"),
    ("gcc", "-O2 -mindirect-branch=thunk -mfunction-return=thunk -fcf-protection=none"),
    ("gcc", "-O2 -mindirect-branch=thunk-inline -mfunction-return=thunk-inline "
            "-fcf-protection=none"),
    ("gcc", "-O2 -fno-asynchronous-unwind-tables"),
    ("clang", "-O2 -fbasic-block-sections=all")])
def test_freely_optimised_program_is_undisturbed(optimised_ftr, reference, compiler, flags):
    program = build("patching/calculator.c", style=None, compiler=compiler, flags=flags.split())
    assert record(optimised_ftr, *EVERYTHING, program, may_warn=True) == reference(compiler)[0]


@pytest.mark.parametrize("flags", ["-fpatchable-function-entry=5",
                                   f"-pg -mfentry -mnop-mcount {FIXED}"])
def test_sled_makes_room_where_there_was_none(optimised_ftr, flags):
    Path("tight.c").write_text("""
        __attribute__((noipa)) void empty(void) {}
        __attribute__((noipa)) void spin(volatile int *n) { while (--*n); }
        int main(void) { int n = 5; empty(); spin(&n); return n; }""")
    record(optimised_ftr, *EVERYTHING,
           build(Path("tight.c"), style=None, flags=["-Os", *flags.split()]))
    assert own_calls(optimised_ftr) == {"main": 1, "empty": 1, "spin": 1}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fpatchable-function-entry=5"])
def test_return_address_is_the_callers(optimised_ftr, compiler, flags):
    program = build("patching/caller_askers.c", style=None, compiler=compiler, flags=flags.split())
    assert untraced(program) == record(optimised_ftr, *EVERYTHING, program) == "1 1 1 1 1\n"
    assert skipped(optimised_ftr, program)["plainly"] == "reads_return_address"
    assert own_calls(optimised_ftr)["main"] == 1


# Unwinding

CALLERS = ["direct_call", "register_call", "memory_call"]
LOADS = ["first_load", "later_load"]
STATIC_LIBGCC = ["-static-libgcc", "-static-libstdc++"]
CAUGHT = "cleaned 42\ncaught\n"
# What the program prints, and the functions that must have been patched for that to show anything.
UNWINDING = {
    "throw": (CAUGHT * 3 + "6\n", [*CALLERS, "catches_own_call"]),
    "cancel": ("cleaned 42\n" * 3, CALLERS),
    "backtrace": ("".join(f"act {name} guarded attempt\ncleaned 42\n" for name in CALLERS),
                  CALLERS),
    "fault-backtrace": ("found\n" * 2, LOADS),
    "fault-throw": (CAUGHT * 2 + "5\n", LOADS),
    "step": ("sampled, 0 lost\n", [*CALLERS[1:], *LOADS, "branch", "large_frame"]),
    "profile": ("sampled, 0 lost\n", LOADS),
}


@pytest.mark.loader
@pytest.mark.parametrize("how, flags", [
    *((how, []) for how in UNWINDING),
    *((how, STATIC_LIBGCC) for how in ("throw", "fault-throw", "fault-backtrace", "step")),
], ids=lambda value: value if isinstance(value, str) else "static" if value else "shared")
def test_unwinding_from_moved_instructions(optimised_ftr, how, flags):
    program = build("patching/unwinding.cpp", style=None, flags=[
        PROGRAMS / "patching/unwound_prologues.S", "-O2", "-fnon-call-exceptions", "-rdynamic",
        *flags])
    output, names = UNWINDING[how]
    assert untraced(program, how) == output
    assert record(optimised_ftr, *EVERYTHING, program, how) == output
    assert set(names) <= set(own_calls(optimised_ftr))


@pytest.mark.parametrize("flags", [[], STATIC_LIBGCC], ids=["shared", "static"])
def test_throw_with_the_unwinder_itself_patched(optimised_ftr, flags):
    program = build("throws.cpp", style=None, flags=flags)
    assert record(optimised_ftr, "-P", ".@*", program, may_warn=True) == "6 6\n"
    calls = own_calls(optimised_ftr)
    assert (calls["thrower"], calls["Guard::~Guard"], calls["__cxa_throw"]) == (3, 6, 3)
