"""Runs the cmocka programs that are built from tests/unit."""

import subprocess

import pytest

from support.paths import BUILD, ROOT
from support.running import TIME_LIMIT


@pytest.mark.parametrize("folder", [BUILD, BUILD / "sanitized"], ids=["optimised", "sanitized"])
@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c")))
def test_unit(name, folder):
    result = subprocess.run([folder / "tests/unit" / name], stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, encoding="utf-8", timeout=TIME_LIMIT)
    assert result.returncode == 0, result.stdout
