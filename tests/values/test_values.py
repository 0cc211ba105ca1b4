"""Arguments and return values, against what the programs' comments say that they pass."""

import subprocess
from pathlib import Path

import pytest

from support.values import (VALUES, expected, is_true_of, make, patching, pick, trace,
                            without_addresses)

BUILDS = [(compiler, level, style) for compiler in ("gcc", "clang") for level in ("-O0", "-O2")
          for style in ("pg", "fentry", None)]
matrix = pytest.mark.parametrize("compiler, level, style", BUILDS)


@matrix
@pytest.mark.parametrize("name", ["types.c", "classes.cpp"])
def test_types_come_from_dwarf(optimised_ftr, name, compiler, level, style):
    program = make(name, compiler=compiler, style=style, flags=[level])
    calls, said = trace(optimised_ftr, "-a", *patching(style), program)
    truths = expected(name)
    if (name, compiler, level, style) == ("types.c", "clang", "-O0", "pg"):
        # The prologue loads a stack argument into xmm0.
        truths = [truth.replace("t_doubles(1,", "t_doubles(?,") for truth in truths]
        assert "-mfentry" in said
    assert without_addresses(calls) == truths


@pytest.mark.parametrize("name, compiler, flags", [
    ("types.c", "gcc", ["-gdwarf-2"]),
    ("types.c", "gcc", ["-O2", "-flto"]),
    ("types.c", "gcc", ["-gsplit-dwarf"]),
    ("types.c", "clang", ["-O2", "-gdwarf-4", "-gz"]),
    ("classes.cpp", "gcc", ["-fdebug-types-section"]),
])
def test_forms_of_dwarf(optimised_ftr, name, compiler, flags):
    calls, _ = trace(optimised_ftr, "-a", make(name, compiler=compiler, flags=flags))
    assert without_addresses(calls) == expected(name)


@pytest.mark.parametrize("name", ["types.c", "classes.cpp"])
def test_separate_debug_file(ftr, name):
    program = make(name)
    subprocess.run(["objcopy", "--only-keep-debug", program, "apart"], check=True)
    subprocess.run(["objcopy", "--strip-debug", "--add-gnu-debuglink=apart", program], check=True)
    calls, _ = trace(ftr, "-a", program)
    assert without_addresses(calls) == expected(name)


@matrix
def test_optimised_functions_show_nothing_false(optimised_ftr, compiler, level, style):
    program = make("optimised.c", compiler=compiler, style=style, flags=[level])
    calls, said = trace(optimised_ftr, "-a", *patching(style), program)
    calls, truths = without_addresses(calls), expected("optimised.c")
    assert len(calls) == len(truths)
    assert [call for call, truth in zip(calls, truths) if not is_true_of(call, truth)] == []
    if level == "-O0":
        assert calls[:-1] == truths[:-1]
    else:
        assert calls[:2] == [truths[0], "t_unused(?, 12) = 24"]
        assert said.count("name a register") in (1, 2, 3) and "-O0" in said


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_specs_follow_a_parameter_that_has_moved(optimised_ftr, compiler):
    program = make("optimised.c", compiler=compiler, flags=["-O2"])
    calls, _ = trace(optimised_ftr, "-A", "t_unused@arg1,arg2,arg1/d32%rdi", program,
                     only="t_unused")
    assert calls == ["t_unused(?, 12, 12)"]


def test_the_remedy_for_clones_works(optimised_ftr):
    program = make("optimised.c", flags=["-O2", "-fno-ipa-sra", "-fno-ipa-cp",
                                         "-fno-partial-inlining"])
    assert without_addresses(trace(optimised_ftr, "-a", program)[0]) == expected("optimised.c")


def test_a_clone_without_dwarf_is_not_guessed_at(optimised_ftr):
    program = make("optimised.c", flags=["-O2", "-g0"])
    calls, said = trace(optimised_ftr, "-A", "t_unused@arg1", program, only="t_unused")
    assert calls == ["t_unused(?)"] and "-fno-ipa-sra" in said


@pytest.mark.parametrize("compiler, level", [("gcc", "-O0"), ("clang", "-O2")])
def test_libc_is_known_without_dwarf(ftr, compiler, level):
    program = make("libc.c", compiler=compiler, flags=[level, "-g0", "-fno-builtin", "-lm"])
    truths = expected("libc.c")
    names = "|".join(truth.partition("(")[0] + r"\(" for truth in truths)
    calls, _ = trace(ftr, "-a", program, only=names)
    assert without_addresses(calls) == truths


def test_cyg_hooks_come_too_late(ftr):
    calls, said = trace(ftr, "-a", "-A", "t_int@arg1", make("types.c", style="cyg"))
    assert "t_int()" in calls and all(call.endswith("()") for call in calls)
    assert said.count("-finstrument-functions") == 1 and "-pg" in said


@pytest.mark.parametrize("level", ["-g0", "-g1"])
def test_a_lack_of_types_is_mentioned_for_named_functions(optimised_ftr, level):
    program = make("optimised.c", flags=[level])
    assert "values of" not in trace(optimised_ftr, "-a", program)[1]
    calls, said = trace(optimised_ftr, "-A", "t_kept", program, only="t_kept")
    assert calls == ["t_kept()"] and "build with -g" in said


def test_a_missing_dwo_file_is_named(optimised_ftr):
    subprocess.run(["gcc", "-w", "-g", "-gsplit-dwarf", "-pg", VALUES / "optimised.c"], check=True)
    for split in Path().glob("*.dwo"):
        split.unlink()
    said = trace(optimised_ftr, "-A", "t_kept", "./a.out")[1].partition("values of t_kept")[2]
    assert ".dwo" in said and "build with -g," not in said


TYPED = [
    ("t_numbers", "arg1,arg2,arg3,arg4,arg5,arg7,arg8,fparg1,fparg2",
     """(-1, 255, 1099511627776, 'd', "e", 7, 8, 1.5, 2.5)"""),
    ("t_numbers", "arg1/x,arg1/u,arg2/o,arg2/i8,arg4/d,arg6/p,fparg2/x",
     "(0xffffffff, 4294967295, 0377, -1, 100, &t_node, 0x40200000)"),
    ("t_numbers", "retval", "() = -5"),
    ("t_mixed", "arg1,fparg1,arg2,arg1.real", "(3, 0.25, 4, 0.25)"),
    ("t_mixed", "retval", "() = 0.25"),
    ("t_node", "arg1->name,arg1->tag/s,arg1->flags,arg1->inner.weight,arg1->anonymous/x",
     '("first", "tag", 9, 0.5, 0x4d)'),
    ("t_node", "arg1->next->name/s,arg1->next->next,arg1->next->next->id,arg1->opaque->secret",
     '("last", NULL, ?, 99)'),
    ("t_node", "retval->next->id", "() = 2"),
]
UNTYPED = [
    ("t_numbers", "arg1/i32,arg2,arg3,arg4/c,arg5/s,arg6/p,arg7/d32,arg8,fparg1,fparg2/32",
     """(-1, 255, 0x10000000000, 'd', "e", &t_node, 7, 8, 1.5, 2.5)"""),
    ("t_numbers", "arg1/x16%rsi,arg1%RDX,arg1/u8%stack+1,arg1%stack+2,fparg1/f32%xmm1",
     "(0xff, 0x10000000000, 7, 8, 2.5)"),
    ("t_numbers", "retval", "() = -5"),
    ("t_numbers", "arg2/s,arg2+8/d32", "(0xff, ?)"),
    ("t_mixed", "retval/f", "() = 0.25"),
    ("t_node", "arg1+0/d32,arg1+16/s,arg1+0x20/f,arg1+40", '(1, "tag", 0.5, 77)'),
]


@pytest.mark.parametrize("flags, cases", [(["-O2"], TYPED), (["-g0"], UNTYPED)])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_specs(optimised_ftr, compiler, flags, cases):
    program = make("specs.c", "opaque.c", compiler=compiler, style="pg", flags=flags)
    for function, specs, shown in cases:
        assert pick(optimised_ftr, program, function, specs)[0] == shown


def test_specs_that_do_not_fit_the_function(ftr):
    program = make("specs.c", "opaque.c")
    for function, specs, shown, reason in [
        ("t_node", "arg1->nmae", "(?)",
         "no field 'nmae'; the fields are id, flags, name, tag, next, inner, anonymous, opaque"),
        ("t_node", "arg1->id->more", "(?)", "has no fields"),
        ("t_node", "arg1" + "->next" * 7, "(?)", "too long"),
        ("t_node", "arg2", "(?)", "no such argument"),
        ("t_node", "retval/f", "() = ?", "not a float"),
        ("t_text", "retval", "()", "no result"),
    ]:
        calls, said = pick(ftr, program, function, specs)
        assert calls == shown and reason in said


def test_specs_for_classes(optimised_ftr):
    program = make("classes.cpp")
    assert pick(optimised_ftr, program, "t_empty", "arg2.id,arg2.extra")[0] == "(1, 2)"
    subprocess.run(["strip", "--strip-debug", program], check=True)
    assert pick(optimised_ftr, program, "t_strings", "arg2/S,arg4/S")[0] == r'("x", "a\x00b")'


def test_a_byte_is_read_anew_at_the_same_address(optimised_ftr):
    calls, _ = trace(optimised_ftr, "-A", "t_byte@arg1+0/c", make("specs.c", "opaque.c"))
    assert [call for call in calls if "t_byte" in call] == [f"t_byte('{c}')" for c in "abcdef"]


def test_strings_are_cut_at_the_limit(ftr):
    words = ["12345", "123456", "1234é", "\u202e"]
    calls, _ = trace(ftr, "-A", "t_text", "--string-limit", "5", make("specs.c", "opaque.c"),
                     *words, only="t_text")
    assert calls == [f"t_text({text})" for text in (
        '"12345"', '"12345"...', '"1234"...', r'"\xe2\x80\xae"', '"end"', '"ends"...')]


def test_many_long_strings_stay_within_bounds(ftr):
    calls, said = trace(ftr, "-A", "t_text@" + ",".join(f"arg1+{i}/s" for i in range(10)),
                        "--string-limit", "4096", make("specs.c", "opaque.c"), "\1" * 5000,
                        only="t_text")
    values = calls[0][len("t_text("):-1].split(", ")
    assert values[0] == '"' + r"\x01" * 4096 + '"...' and values[7:] == ["?"] * 3
    assert all(value.endswith('"...') for value in values[:7]) and "--string-limit" in said


@pytest.mark.parametrize("spec, reason", [
    ("arg0", "numbered from 1"),
    ("arg", "numbered from 1"),
    ("arg99999999999999999999", "numbered from 1"),
    ("arg1/q", "the formats are"),
    ("arg1/", "the formats are"),
    ("arg1/d12", "8, 16, 32 or 64"),
    ("arg1/s8", "take no size"),
    ("arg1/f", "fparg1"),
    ("fparg1/16", "32, 64 or 80"),
    ("fparg1/s", "format f"),
    ("fparg1+8", "needs a pointer"),
    ("fparg1/80%xmm0", "does not fit"),
    ("arg1+", "an offset is"),
    ("arg1+8->a", "not both"),
    ("arg1->", "name is missing"),
    ("arg1%rbx", "the places are"),
    ("arg1%stack+0", "numbered from 1"),
    ("arg1/s+8", "the order is"),
])
def test_bad_specs_are_refused(ftr, spec, reason):
    result = ftr("record", "-A", f"f@{spec}", "true", status=2)
    assert spec in result.stderr and reason in result.stderr


def test_values_of_calls_that_a_filter_drops_take_no_room(optimised_ftr):
    Path("dropped.c").write_text("""
        __attribute__((noipa)) void dropped(const char *text) {}
        __attribute__((noipa)) void kept(const char *text) {}
        int main(int argc, char **argv)
        {
            for (int i = 0; i < 200000; i++)
                (i % 50000 ? dropped : kept)("text");
        }""")
    program = make(str(Path("dropped.c").resolve()), style="pg")
    calls, _ = trace(optimised_ftr, "-a", "-F", "kept", "--no-samples", program, only="")
    assert calls == ['kept("text")'] * 4
    assert Path("ftr.data").stat().st_size < 30_000
