"""-pg hooks that gcc 16 has moved away from a function's entry."""

import subprocess
import sys

import pytest

from support.building import LIBRARY, build
from support.paths import BUILD, PROGRAMS, ROOT
from support.recording import record

ASSEMBLY = PROGRAMS / "runtime/late_hooks.S"
LATE = {"in_branch": 10, "in_cold_part": 10, "in_landing_pad": 10}
ORDINARY = {"main": 1, "thrower": 10}


@pytest.mark.parametrize("options", [[], ["--no-libcall"], ["-P", "."], ["-a"], ["-F", "main"]])
def test_every_call_is_counted(ftr, options):
    program = build("runtime/late_hooks.cpp", style="pg", flags=[ASSEMBLY])
    result = ftr("record", *options, program)
    assert result.stdout == "caught 5\n" and "warning" not in result.stderr
    assert ftr.own_calls().items() >= {**LATE, **ORDINARY}.items()
    assert ftr.own_calls("-F", "in_landing_pad") == {"in_landing_pad": 10, "thrower": 10}


def test_unpatch_leaves_the_function_out(ftr):
    program = build("runtime/late_hooks.cpp", style="pg", flags=[ASSEMBLY])
    assert record(ftr, "-U", "^in_", program) == "caught 5\n"
    assert ftr.own_calls() == ORDINARY


@pytest.mark.parametrize("where", ["library", "static"])
def test_program_runs_on_where_nothing_is_patched(ftr, where):
    if where == "library":
        flags = [build(ASSEMBLY, style=None, flags=[*LIBRARY, "-lstdc++"], output="liblate.so")]
    else:
        flags = [ASSEMBLY, "-static", BUILD / "libmcount.a"]
    program = build("runtime/late_hooks.cpp", style="pg", flags=flags)
    result = ftr("record", "--no-libcall", "env", program)
    assert result.stdout == "caught 5\n"
    assert "not traced: 3 functions of" in result.stderr and "-mfentry" in result.stderr
    assert ftr.own_calls() == ORDINARY


def test_this_systems_gcc():
    subprocess.run([sys.executable, ROOT / "tests/support/run_cases.py", BUILD / "ftr",
                    "--compilers=gcc", "--levels=O2", "--styles=pg", "--flags=-mno-fentry -w",
                    *ROOT.glob("tests/cases/*.cpp")], check=True)
