"""Each program in cases/ that the emulator can run untraced. The others are listed as skipped."""

import platform

import pytest

from support import run_cases
from support.cross import IS_FULL, arm64, native
from support.paths import ROOT

PROTECTIONS = ["none", "standard", "pac-ret+leaf+b-key", "none", "pac-ret+leaf+bti"]
ALL_CASES = sorted(ROOT.glob("tests/cases/[!.]*.c*"))
STYLES = "cyg,pg,patchable"


def options_for(machine, protection="none", *more):
    return run_cases.parse_options([arm64.path, f"--reader={native.path}", f"--machine={machine}",
                                    f"--styles={STYLES}",
                                    f"--flags=-mbranch-protection={protection}", *more])


def variants_of(case, machine="aarch64"):
    return [variant[1:] for variant in run_cases.variants(options_for(machine), case)]


CASES = [case for case in ALL_CASES if variants_of(case)]


def chosen_variants(case):
    """By default, -finstrument-functions or a patch, and -pg, with one compiler and one level.

    Those two take turns from case to case, and so do the protections.
    """
    number = CASES.index(case)
    variants = variants_of(case)
    if not IS_FULL:
        builds = sorted({variant[:2] for variant in variants})
        variants = [variant for variant in variants if variant[:2] == builds[number % len(builds)]]
        others = [variant for variant in variants if variant[2] != "pg"]
        variants = [variant for variant in variants if variant[2] == "pg"]
        variants += others and [others[number % len(others)]]
    return [(variant, PROTECTIONS[(number + i) % len(PROTECTIONS)])
            for i, variant in enumerate(variants)]


def skip_unless_emulated_faithfully(case, compiler, level):
    if not variants_of(case, platform.machine()):
        return
    wanted = run_cases.untraced(case, platform.machine(), compiler, level)
    try:
        got = run_cases.untraced(case, "aarch64", compiler, level)
    except run_cases.Misbehaved as failure:
        got = str(failure)
    if got != wanted:
        pytest.skip(f"the emulator cannot run {case.name} bare: {got!r:.80}, not {wanted!r:.80}")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(case):
    chosen = chosen_variants(case)
    skip_unless_emulated_faithfully(case, *chosen[0][0][:2])
    problems = [run_cases.attempt(options_for("aarch64", protection), case, *variant)
                for variant, protection in chosen]
    assert not any(problems), "\n".join(filter(None, problems))


@pytest.mark.parametrize("name", ["fork", "recursion", "signal_storm", "tail_calls"])
def test_case_under_a_tight_budget(name):
    case = ROOT / f"tests/cases/{name}.c"
    skip_unless_emulated_faithfully(case, "gcc", "O2")
    options = options_for("aarch64", "standard", "--budget=0.01%", "--warmups=1")
    problems = [run_cases.attempt(options, case, "gcc", "O2", style) for style in STYLES.split(",")]
    assert not any(problems), "\n".join(filter(None, problems))


def test_each_style_meets_each_protection():
    pairs = {(variant[2], protection)
             for case in CASES for variant, protection in chosen_variants(case)}
    assert pairs == {(style, protection)
                     for style in STYLES.split(",") for protection in PROTECTIONS}
