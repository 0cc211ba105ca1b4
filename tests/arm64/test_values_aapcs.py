"""Arguments and return values on Arm64, against what the programs say that they pass."""

from pathlib import Path

import pytest

from support.cross import ARM64_PROGRAMS, IS_FULL, arm64, build, native
from support.signatures import FLOATS, INTEGERS, SEED, Program
from support.values import VALUES, expected, is_true_of, pick, trace, without_addresses

PASSING = ARM64_PROGRAMS / "passing.c"
EVERY_BUILD = [(compiler, level, style) for compiler in ("gcc", "clang")
               for level in ("-O0", "-O2") for style in ("pg", None)]


def builds(*usual):
    return pytest.mark.parametrize("compiler, level, style", EVERY_BUILD if IS_FULL else usual)


def ftr(command, *arguments):
    return (arm64 if command == "record" else native)(command, *arguments)


def make(*sources, flags=(), **options):
    standard = ["-std=gnu++17"] if sources[0].suffix == ".cpp" else []
    return build(*sources, flags=["-w", "-Wno-psabi", *standard, *flags], **options)


def automatic(source, compiler, level, style):
    program = make(source, compiler=compiler, style=style,
                   flags=[level, "-mbranch-protection=standard"])
    calls, said = trace(ftr, "-a", "--no-libcall", *([] if style else ["-P", "."]), program)
    return without_addresses(calls), said


def untrue(calls, truths):
    assert len(calls) == len(truths)
    return [pair for pair in zip(calls, truths) if not is_true_of(*pair)]


def check(source, compiler, level, style):
    """Optimised code may have used up an argument before it calls _mcount."""
    calls, said = automatic(source, compiler, level, style)
    truths = expected(source)
    if (level, style) == ("-O2", "pg") and calls != truths:
        assert untrue(calls, truths) == [] and "record with -P" in said
        assert sum("?" in call for call in calls) <= len(calls) / 3
    else:
        assert calls == truths


@builds(("gcc", "-O0", "pg"), ("clang", "-O2", None))
@pytest.mark.parametrize("source", [VALUES / "types.c", PASSING], ids=lambda path: path.name)
def test_c_types(source, compiler, level, style):
    check(source, compiler, level, style)


@builds(("gcc", "-O2", None))
def test_classes(compiler, level, style):
    check(VALUES / "classes.cpp", compiler, level, style)


@builds(("gcc", "-O0", "pg"), ("gcc", "-O2", None))
def test_references_globals_and_the_standard_library(compiler, level, style):
    calls, _ = automatic(VALUES / "library.cpp", compiler, level, style)
    assert untrue(calls[:-1], expected("library.cpp")) == []
    assert calls[:-1] == expected("library.cpp") or (level, style) == ("-O2", "pg")


@builds(("gcc", "-O0", None), ("clang", "-O0", None))
def test_types_that_compilers_differ_over(compiler, level, style):
    calls, _ = automatic(VALUES / "newer.c", compiler, level, style)
    truths = expected("newer.c")
    assert len(calls) >= 3 and untrue(calls, truths[:len(calls)]) == []
    assert calls[:3] == truths[:3] or (level, style) == ("-O2", "pg")


@builds(("gcc", "-O2", "pg"), ("clang", "-O2", None))
def test_optimised_functions_show_nothing_false(compiler, level, style):
    calls, _ = automatic(VALUES / "optimised.c", compiler, level, style)
    truths = expected("optimised.c")
    assert untrue(calls, truths) == []
    assert calls[0] == truths[0] and calls[1].endswith(", 12) = 24")


class ArmProgram(Program):
    """With enough parameters to fill the registers, and many structs of floats alone."""

    scalars = INTEGERS * 2 + FLOATS * 2 + ["__int128"]
    max_parameters = 18

    def add_struct(self, name):
        if self.random.random() < 0.4:
            self.scalars = [self.random.choice(FLOATS)]
        super().add_struct(name)
        self.scalars = ArmProgram.scalars


@builds(("gcc", "-O0", None), ("clang", "-O0", "pg"))
def test_every_value_is_found_where_the_abi_holds(compiler, level, style):
    truths = ArmProgram(f"{SEED} {compiler} {style}", private=False).truths
    calls, _ = automatic(Path("random.c"), compiler, level, style)
    assert untrue(calls, truths) == []
    assert calls == truths or level == "-O2"


@builds(("gcc", "-O2", "pg"), ("clang", "-O2", None))
def test_no_value_is_false_where_it_does_not(compiler, level, style):
    truths = ArmProgram(f"{SEED} {compiler} {level} {style}", private=True).truths
    calls, _ = automatic(Path("random.c"), compiler, level, style)
    assert untrue(calls, truths) == []
    assert "".join(calls).count("?") < "".join(truths).count(",") / 2


def test_specs_without_types_follow_the_prologue():
    """gcc has put the return address in x0, and the arguments in its frame."""
    program = make(VALUES / "specs.c", VALUES / "opaque.c", style="pg", flags=["-g0"])
    calls, _ = trace(
        ftr, "-A", "t_numbers@arg1,arg2,arg4/c,arg5/s,arg6/p,arg8,fparg1,fparg2/32,arg1/x%X2,"
        "fparg1/32%v1", "-R", "t_numbers@retval", "-R", "t_mixed@retval/f",
        "-A", "t_node@arg1+16/s,arg1+0x20/f", "-A", "t_text@arg1/s", program,
        only="t_n|t_m|t_text")
    assert calls == ['t_node("tag", 0.5)',
                     """t_numbers(-1, 255, 'd', "e", &t_node, 8, 1.5, 2.5, 0x10000000000, 2.5)"""
                     " = -5", "t_mixed() = 0.25", 't_text("end")', 't_text("ends"...)']


def test_specs_count_members_and_not_the_address_of_a_result():
    calls, _ = trace(
        ftr, "-A", "t_quads@fparg4,fparg2/128%v2", "-R", "t_quads@retval.b",
        "-A", "t_no_overtaking@fparg3,fparg9,fparg10,fparg1/32%stack+4", "-A", "t_even@arg4",
        "-A", "t_nested@arg1", "-R", "t_nested@retval.a", "-P", "t_.*", make(PASSING, style=None),
        only="t_quads|t_no|t_even|t_nested")
    assert calls == ["t_quads(4.5, 3) = 2", "t_even(3)", "t_no_overtaking(3, 3, 4, 4)",
                     "t_nested(2) = 2", "t_nested(1) = 1", "t_nested(0) = 0"]


def test_an_argument_that_is_gone_is_not_guessed_at():
    program = make(VALUES / "optimised.c", style="pg", flags=["-O2", "-g0"])
    shown, said = pick(ftr, program, "t_global", "arg1,arg1%x0,arg2")
    assert shown == "(?, ?, 51)" and "record with -P" in said


def test_libc_is_known_with_this_machines_constants():
    program = make(VALUES / "libc.c", style="pg", flags=["-g0", "-fno-builtin", "-lm"])
    truths = expected("libc.c")
    names = "|".join(truth.partition("(")[0] + r"\(" for truth in truths)
    assert without_addresses(trace(ftr, "-a", program, only=names)[0]) == truths


@pytest.mark.parametrize("spec, reason", [
    ("arg1%rdi", "x0 to x8"), ("fparg1/80", "32, 64 or 128"), ("fparg1/128%x0", "does not fit")])
def test_bad_specs_are_refused(spec, reason):
    result = arm64("record", "-A", f"f@{spec}", "true", status=2)
    assert spec in result.stderr and reason in result.stderr
