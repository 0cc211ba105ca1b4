"""`-a -F` reads values only within the chosen calls, and loses none there."""

import subprocess
from pathlib import Path

import pytest

from support.paths import ROOT, TRIPLET
from support.values import make, patching, trace, without_addresses

QUICK = {"plain": "t_plain", "jumps": "t_jumps", "wrapped": "t_plain", "sorts": "qsort"}
CHOSEN = {**QUICK, "deep": "t_deep", "escapes": "t_escapes", "moves": "t_moves",
          "region": "t_region"}
styles = pytest.mark.parametrize("style", ["pg", "fentry", None])


def scopes(style):
    return make("scopes.c", style=style, flags=["-O2", f"-I{ROOT}/include"])


@styles
@pytest.mark.parametrize("way", CHOSEN)
def test_the_values_are_those_that_naming_each_function_gives(optimised_ftr, style, way):
    command = ["-F", CHOSEN[way], *patching(style), scopes(style), way]
    named, _ = trace(optimised_ftr, "-A", "^t_", "-R", "^t_", *command)
    automatic, _ = trace(optimised_ftr, "-a", *command)
    assert any(call.startswith('t_leaf("') for call in named)
    assert without_addresses(automatic) == without_addresses(named)


@pytest.mark.skipif(TRIPLET, reason="the emulator makes system calls of its own")
@styles
@pytest.mark.parametrize("way", QUICK)
def test_no_string_is_read_outside(optimised_ftr, style, way):
    subprocess.run(["strace", "-f", "--seccomp-bpf", "-o", "reads", "-e", "trace=process_vm_readv",
                    optimised_ftr.path, "record", "-a", "-F", QUICK[way], *patching(style),
                    scopes(style), way], check=True, capture_output=True)
    assert 3 <= Path("reads").read_text().count("process_vm_readv(") < 100
