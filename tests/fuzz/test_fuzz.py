"""A short, repeatable round of the fuzzer. `make fuzz` runs a long one."""

import subprocess

import pytest

from support.paths import BUILD
from support.running import TIME_LIMIT


@pytest.mark.slow
def test_seeded_round():
    result = subprocess.run(
        [BUILD / "fuzz/tests/fuzz/fuzz_readers", "-seed=1", "-runs=5000", "-max_len=600",
         "-len_control=0", "-malloc_limit_mb=256", "-close_fd_mask=3"],
        stderr=subprocess.PIPE, encoding="utf-8", errors="replace", timeout=5 * TIME_LIMIT)
    assert result.returncode == 0, result.stderr[-5000:]
