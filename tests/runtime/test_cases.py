"""Every program in cases/, under gcc and clang, -O0 and -O2, and each style of hook or patch."""

import subprocess
import sys

import pytest

from support.paths import BUILD, ROOT
from support.run_cases import parse_options, variants

NATIVE = parse_options([str(BUILD / "ftr")])
CASES = [case for case in sorted(ROOT.glob("tests/cases/[!.]*.c*")) if any(variants(NATIVE, case))]


def run_cases(ftr, *arguments):
    result = subprocess.run([sys.executable, ROOT / "tests/support/run_cases.py", ftr, *arguments],
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case):
    run_cases(BUILD / "ftr", case)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case_with_sanitized_ftr(case):
    run_cases(BUILD / "sanitized/ftr", case, "--compilers=gcc", "--levels=O2",
              "--styles=cyg,pg,plain")


@pytest.mark.slow
@pytest.mark.parametrize("warmups", [0, 16])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case_under_a_tight_budget(case, warmups):
    """With no warm-up, steps are taken in mid-run. After many, nearly every function is counted."""
    run_cases(BUILD / "ftr", case, "--budget=0.01%", f"--warmups={warmups}", "--compilers=gcc",
              "--levels=O2", "--styles=cyg,pg,plain")
