"""Values as each language's programmers think of them, and types that compilers differ over."""

import re
import shutil
import subprocess

import pytest

from support.building import LIBRARY
from support.running import untraced
from support.values import (ADDRESS, VALUES, assert_nothing_false, every_rustc, expected, make,
                            patching, trace, trace_rust, without_addresses)

levels = pytest.mark.parametrize("level", ["-O0", "-O2"])


def compiles(*command):
    return not subprocess.run([*command, "-o", "probe", "-"], input=b"int main() {}",
                              capture_output=True).returncode


@levels
@pytest.mark.parametrize("compiler, library", [
    ("gcc", []), ("clang", []), ("clang", ["-stdlib=libc++"])])
def test_references_and_the_standard_library(ftr, compiler, library, level):
    if library and not compiles("clang++", *library, "-xc++", "-include", "string"):
        pytest.skip("libc++ is not installed")
    program = make("library.cpp", compiler=compiler, flags=[level, *library])
    calls, _ = trace(ftr, "-a", program, only="t_|__cxa_throw")
    calls = [call.replace("std::__1::", "std::") for call in without_addresses(calls)]
    assert_nothing_false(calls[:-4], expected("library.cpp"))
    assert "".join(calls).count("?") <= (4 if (compiler, level) == ("clang", "-O2") else 0)
    # Each library has its own names for a list's members.
    assert calls[-4].startswith("t_bits({size = 70}, {size = 2}, ") and '"' not in calls[-4]
    assert [call.split(", ")[1] for call in calls[-3:]] == [
        "std::out_of_range", "space::Failure", "unsigned long"]


def test_fields_that_gcc_need_not_store_are_unknown(optimised_ftr):
    truths = expected("unread.cpp")
    calls, said = trace(optimised_ftr, "-a", make("unread.cpp", flags=["-O2"]))
    assert_nothing_false(calls, truths)
    assert calls[0] == "t_first({x = 1, y = ?}) = 1" and calls[3] == truths[3]
    assert "never reads; build with -O0" in said
    calls, _ = trace(optimised_ftr, "-a", make("unread.cpp", flags=["-O0"]))
    assert calls == truths


def test_a_thrown_type_needs_no_symbols(optimised_ftr):
    program = make("library.cpp", flags=["-s"])
    calls, _ = trace(optimised_ftr, "-A", "__cxa_throw", program, only="__cxa_throw")
    assert calls[1].split(", ")[1] == "space::Failure"


def test_specs_for_references(optimised_ftr):
    calls, _ = trace(optimised_ftr, "-A", "t_references@arg1/x,arg2->y,arg2/p,arg4/s",
                     make("library.cpp"), only="t_references")
    assert calls == ['t_references(0x5, 4, &space::origin, "text")']


@levels
@pytest.mark.parametrize("compiler", ["gcc", "clang", "clang-19"])
def test_types_that_compilers_differ_over(optimised_ftr, compiler, level):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    program = make("newer.c", compiler=compiler, flags=[level, "-latomic"])
    calls, said = trace(optimised_ftr, "-a", program)
    truths = expected("newer.c")
    assert calls[:3] == truths[:3]
    if compiler == "gcc":
        has_bit_int = "__BITINT_MAXWIDTH__" in untraced("gcc", "-dM", "-E", "-xc", "-")
        assert calls[3:] == truths[3:] * has_bit_int
    else:
        assert_nothing_false(calls, truths)
        assert calls[3].endswith(", 9) = 9") and calls[4] == truths[4]
        assert calls[5] == truths[5] or "_BitInt" in said


@pytest.mark.parametrize("style, flags", [("fentry", []), ("pg", ["-no-pie"]), (None, ["-O2"])])
def test_pointers_to_globals_have_names(ftr, style, flags):
    plugin = make("globals.c", flags=[*LIBRARY, "-DPLUGIN"], output="plugin.so")
    program = make("globals.c", style=style, flags=flags)
    calls, _ = trace(ftr, "-a", *patching(style), program, plugin,
                     only="t_|pthread_mutex_lock|fflush")
    assert without_addresses(calls) == [
        *(call for name in ("&table", "&table+8000") for call in (
            "pthread_mutex_lock(&db_lock) = 0", f"t_pointer(1, {name}, 2) = {name}",
            "t_pointer(3, ADDRESS, 4) = ADDRESS")),
        "t_holder({inner = &table+8, other = NULL})", "fflush(stdout) = 0",
        "t_plugin() = &plugin_total"]


def test_a_variable_without_a_symbol_is_shown_by_its_address(optimised_ftr):
    plugin = make("globals.c", flags=[*LIBRARY, "-DPLUGIN"], output="plugin.so")
    calls, _ = trace(optimised_ftr, "-a", make("globals.c", flags=["-s"]), plugin,
                     only="pthread_mutex_lock")
    assert re.fullmatch(rf"pthread_mutex_lock\({ADDRESS}\) = 0", calls[0])


@every_rustc
def test_rust_debug_builds(ftr, rustc):
    calls, _ = trace_rust(ftr, rustc, VALUES / "enums.rs", 0)
    assert calls[:-1] == expected("enums.rs")
    assert calls[-1].startswith('t_later(7, "soon") = ') and "Unresumed {" in calls[-1]


@every_rustc
def test_rust_closures_and_coroutines(optimised_ftr, rustc):
    trace_rust(optimised_ftr, rustc, VALUES / "enums.rs", 0)
    calls, _ = trace(optimised_ftr, "-a", "-P", "^enums::(main|t_later)", "./app",
                     only=r"\{+closure")
    calls = [call[call.index("("):] for call in calls]
    assert calls[:2] == ['(1, "x") = 11', "(2, 0.5) = 2.5"]
    # In rustc 1.63 a future wraps a generator, and 1.85 describes none of a poll's parameters.
    assert (calls[2] in ('(Unresumed {id = 7, text = "soon"}) = Ready(11)', "() = ?")
            or calls[2].endswith(" = Complete(11)"))


@every_rustc
def test_optimised_rust_shows_nothing_false(optimised_ftr, rustc):
    calls, said = trace_rust(optimised_ftr, rustc, VALUES / "enums.rs", 2)
    assert_nothing_false(calls[:-1], expected("enums.rs"))
    assert calls[0].startswith('t_check(42, "abc")') and "-O0" not in said


@pytest.mark.skipif(not shutil.which("gfortran"), reason="gfortran is not installed")
@levels
def test_fortran(ftr, level):
    subprocess.run(["gfortran", "-g", "-pg", "-mfentry", level, "-fno-inline", "-fno-ipa-cp",
                    "-fno-ipa-sra", "-o", "app", VALUES / "solver.f90"], check=True)
    calls, _ = trace(ftr, "-a", "./app", only=r"\w*?t_(scalars|texts|optional|arrays)")
    assert [call[call.index("t_"):] for call in without_addresses(calls)] == expected("solver.f90")


@pytest.mark.parametrize("first, second, shown", [
    ("arg1,arg2", "arg2/x", "(-1, 0xff)"),
    ("arg2/x,arg1", "arg1,arg2,arg2/x", "(0xff, -1)"),
])
def test_a_value_that_two_patterns_name_is_shown_once(optimised_ftr, first, second, shown):
    calls, _ = trace(optimised_ftr, "-A", f"^t_num@{first}", "-A", f"t_numbers@{second}",
                     make("specs.c", "opaque.c"), only="t_numbers")
    assert calls == ["t_numbers" + shown]
