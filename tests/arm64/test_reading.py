"""Each machine's ftr reads the other's traces, and both read Arm64 binaries."""

import collections
import re

import pytest

from support.views import WORK, annotated, calls
from support.checking import HOOKS, MAIN, compile_text, counts, functions, link
from support.cross import IS_FULL, arm64, build, native
from support.golden import TRACES, check_answers, saved_answers
from support.paths import ROOT

RICHEST = {"merged", "values", "samples", "aggregate-pruned"}


@pytest.mark.parametrize("trace", [trace for trace in TRACES if IS_FULL or trace.stem in RICHEST],
                         ids=lambda trace: f"{trace.parent.name}-{trace.stem}")
def test_golden_traces_give_the_same_answers(trace):
    check_answers(arm64, trace, trace.read_bytes(), saved_answers(trace))


def test_a_trace_from_arm64_reads_the_same_on_both():
    arm64("record", "-a", build(ROOT / "tests/traces/subject.c", style="pg",
                                flags=[f"-I{ROOT}/include"]), "family")
    for command in "replay", "graph", "report -f all --compensate", "dump --format chrome":
        assert arm64(*command.split()).stdout == native(*command.split()).stdout


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("style, flags", [
    ("cyg", ["-O2", "-fno-plt"]), ("pg", ["-O2", "-mbranch-protection=standard"])])
def test_check(compiler, style, flags):
    source = MAIN + functions("a", 3)
    program = link(compile_text("with.c", source, style, flags, compiler=compiler),
                   compile_text("without.c", functions("b", 2), None, flags, compiler=compiler))
    here, there = native.json("check", program), arm64.json("check", program)
    assert "another CPU" in here["obstacle"] and there["obstacle"] is None
    module = here["modules"][0]
    assert module == there["modules"][0] and module["hooks"] == [HOOKS[style]]
    assert [counts(source) for source in module["sources"]] == [(4, 4), (0, 2)]


@pytest.mark.parametrize("compiler, style", [("gcc", "pg"), ("clang", "pg"), ("gcc", None)])
def test_annotate(compiler, style):
    program = build("views/annotated.c", style=style, compiler=compiler,
                    flags=["-O2", "-mbranch-protection=standard"])
    arm64("record", *([] if style else ["-P", "."]), program)
    work = annotated(native, "work", "--disassemble")
    assert work == annotated(arm64, "work", "--disassemble")
    assert calls(work) == WORK
    made = collections.Counter()
    for instruction in work["instructions"]:
        assert not instruction["calls"] or re.match(r"blr?\b", instruction["text"])
        made[instruction["target"]] += instruction["calls"]
    assert +made == {"leaf": 9, None: 21, "jumper": 7, "rare": 1, "getppid": 1, "qsort": 1,
                     "tree": 1}
    assert calls(annotated(native, "jumper")) == {"jump-leaf": {"leaf": 5},
                                                  "jump-other": {"other": 2}}
