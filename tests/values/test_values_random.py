"""Seeded random signatures, where the compilers are the model of the ABI and of its exceptions."""

from pathlib import Path

import pytest

from support.building import build
from support.signatures import SEED, Program
from support.values import is_true_of, patching, trace


def compare(ftr, compiler, level, style, private):
    truths = Program(f"{SEED} {compiler} {level} {style}", private).truths
    program = build(Path("random.c"), compiler=compiler, style=style, flags=[level, "-Wno-psabi"])
    calls, _ = trace(ftr, "-a", *patching(style), program)
    assert len(calls) == len(truths)
    return calls, truths


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_value_is_found_where_the_abi_holds(optimised_ftr, compiler):
    calls, truths = compare(optimised_ftr, compiler, "-O0", "fentry", private=False)
    assert calls == truths


@pytest.mark.parametrize("compiler, level, style", [
    ("gcc", "-O2", "pg"), ("gcc", "-O3", None), ("clang", "-O2", "pg"), ("clang", "-O3", None)])
def test_no_value_is_false_where_it_does_not(optimised_ftr, compiler, level, style):
    calls, truths = compare(optimised_ftr, compiler, level, style, private=True)
    assert [pair for pair in zip(calls, truths) if not is_true_of(*pair)] == []
    assert "".join(calls).count("?") < "".join(truths).count(",") / 2
