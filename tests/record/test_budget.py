"""report --suggest on traces with chosen times, and record --max-overhead on real programs."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.building import build
from support.running import TIME_LIMIT
from support.tracefile import (CYG, LIBCALL, MCOUNT, MS, PATCH, US, Function, Preempted, Trace,
                               TracerWork, call)

HOOK = 100
LIBC = "/lib/libc.so.6"
# What a pilot finds depends on the machine. These budgets are so far out that the choice does not.
AMPLE, SCANT = "1000%", "0.00001%"


def write(*callees, style=PATCH, main=None, **thread):
    """Each callee is a function, a count and a length. main takes 1 ms besides its hooks."""
    calls, time = [], US
    for function, count, length in callees:
        function = Function(function, style=style) if isinstance(function, str) else function
        for _ in range(count):
            calls.append(call(function, time, time + length))
            time += length + 2 * HOOK
    trace = Trace().cost(HOOK, style=style)
    trace.thread(call(main or Function("main", style=style), 0, MS + HOOK * len(calls), *calls),
                 **thread).write()


def suggest(ftr, share, *arguments):
    return ftr("report", f"--suggest={share}", *arguments).stdout


def options(ftr, share, *arguments):
    text = re.sub(r"(?m)(^| +)# .*", "", suggest(ftr, share, *arguments))
    return [line for line in text.split("\n") if line]


def test_long_functions_come_first(ftr):
    """With cache misses and the margin, a call costs 320 ns, so 2.12% is 66 calls."""
    write(("short", 40, 200), ("long", 50, 5000), ("frequent", 100, 2000), ("rare", 15, 300))
    assert options(ftr, "2.12%") == ["--no-libcall", "-P main", "-P long", "-P rare"]
    assert "# Keeps 3 of 5 functions, with 66 of 206 calls." in suggest(ftr, "2.12%")
    assert "# Expected overhead: 2.1% of 1.000 ms" in suggest(ftr, "2.12%")
    assert "-P rare" not in options(ftr, "2.1%")
    assert len(options(ftr, "7.8%")) == 6


def test_own_time_is_taken_at_its_least(ftr):
    write(("f", 50, 5000), tracer_time=500 * US)
    assert "% of 750.000 us" in suggest(ftr, "1%")


def test_first_visits_and_preemption(ftr):
    """Each site costs 2 * (3 us + 160 ns), of a program that takes 1 ms."""
    callees = [item for i in range(1, 4) for item in (
        TracerWork(i * 100 * US, i * 100 * US + 4 * US),
        call(Function(f"f{i}", style=PATCH), i * 100 * US + 4 * US, i * 110 * US + 4 * US))]
    Trace().cost(HOOK, style=PATCH).thread(
        call(Function("main", style=PATCH), 0, 5 * MS + 12 * US + 3 * HOOK, *callees,
             Preempted(MS, 5 * MS))).write()
    assert options(ftr, "1.33%") == ["--no-libcall", "-P main", "-P f3"]
    assert "call site costs 3.000 us" in suggest(ftr, "1%")


def test_each_style_has_its_option(ftr):
    write(("hot", 1000, 100), ("cold", 1, 9000), style=MCOUNT)
    assert options(ftr, "1%") == ["--no-libcall", "-U hot"]
    write(("hot", 2000, 100), ("cold", 1, 9000), style=CYG)
    assert options(ftr, "2%") == ["--no-libcall", "-H hot"]
    assert "Over budget" not in suggest(ftr, "2%")
    assert "hooks that cannot be removed cost 1.6% by themselves" in suggest(ftr, "0.5%")
    assert options(ftr, "0.5%") == ["--no-libcall", "-H hot"]


def test_library_calls(ftr):
    write((Function("read", module=LIBC, style=LIBCALL), 1, 9000),
          (Function("strlen", module=LIBC, style=LIBCALL), 1000, 100),
          (Function("inflate", module="/lib/libz.so.1", style=PATCH), 1, 500))
    assert options(ftr, "2%")[-3:] == ["-P main", "-P inflate@libz.so.1", "-H strlen"]
    assert options(ftr, "1%") == ["--no-libcall", "-P main", "-P inflate@libz.so.1"]


def test_a_name_stands_for_its_clones_and_namesakes(ftr):
    write(("f", 1, 9000), ("f.part.0", 100, 200), ("g", 1, 500),
          (Function("g", "/b.c", 1, style=PATCH), 1, 500))
    assert options(ftr, "1%") == ["--no-libcall", "-P main", "-P g"]


def test_filters_say_what_is_worth_keeping(ftr):
    write(("a", 1, 9000), ("hot", 1000, 100))
    assert options(ftr, "1%", "-H", "a") == ["--no-libcall", "-P main"]
    assert options(ftr, "1%", "-F", "hot") == ["--no-libcall", "-P hot"]


def test_rules_match_exactly(ftr):
    names = ["_ZN2ns4TreeixEi", "_ZN12_GLOBAL__N_11fEv", "_ZN2ns3addEii", "_Znwm", "a+b", "it's #1",
             "x;y@z", "new\nline", "a\\b", "$[{(|", "caf\u00e9"]
    others = ["aab", "a+bc", "x", "_ZN2ns6addAllEv"]
    write(*((name, 200, 100) for name in names), *((name, 1, 900) for name in others), style=CYG)
    Path("options").write_text(suggest(ftr, "2%"))
    result = ftr("report", "--opt-file", "options", "--demangle", "no", "--format", "json")
    assert not result.stderr
    assert set(ftr.calls("--opt-file", "options", "--demangle", "no")) == {"main", *others}


def test_a_trace_without_costs_is_refused(ftr):
    Trace().thread(call("main", 0, 100)).write()
    result = ftr("report", "--suggest", status=1)
    assert "does not say what its hooks cost" in result.stderr and not result.stdout


@pytest.mark.parametrize("value", ["0", "-5%", "ten", "", "10%%", "nan", "1e1", "1001"])
def test_bad_budgets(ftr, value):
    assert "give a percentage" in ftr("record", "--max-overhead", value, "true", status=2).stderr


@pytest.fixture
def temporary(monkeypatch):
    """Must be left empty."""
    os.mkdir("tmp")
    monkeypatch.setenv("TMPDIR", os.path.abspath("tmp"))
    yield
    assert not os.listdir("tmp")


@pytest.mark.parametrize("style", [None, "pg", "cyg"])
def test_record_keeps_the_long_functions(optimised_ftr, temporary, style):
    ftr, program = optimised_ftr, build("record/budget.c", style=style)
    Path("input").write_text("skipped\nread\n")
    with open("input", "rb", buffering=0) as file:
        file.seek(len("skipped\n"))
        result = ftr("record", "--max-overhead", AMPLE, program, stdin=file)
    assert result.stdout == "read\n"
    assert Path("runs").read_text() == "run\n" * 2
    assert "runs the program twice" in result.stderr
    assert re.search(r"kept \d+ of \d+ functions; measured overhead: [\d.]+%", result.stderr)
    assert "% of the program's own time" in result.stderr
    assert "matched no" not in result.stderr
    assert ftr.own_calls().items() >= {"main": 1, "phase": 1, "rest": 1}.items()
    assert ftr.json("info")["recorded_with"] == ["--max-overhead", AMPLE]


@pytest.mark.parametrize("style", [None, "pg", "cyg"])
def test_record_drops_the_short_function(optimised_ftr, temporary, style):
    optimised_ftr("record", "--max-overhead", SCANT, "-F", "phase",
                  build("record/budget.c", style=style))
    calls = optimised_ftr.own_calls()
    assert calls["phase"] == 1 and "tiny" not in calls


def test_with_repeats_and_filters(ftr, temporary):
    program = build("record/budget.c", style=None)
    ftr("record", "--max-overhead", SCANT[:-1], "--repeat", "2", "-F", "phase", "-U", "rest",
        program)
    assert Path("runs").read_text() == "run\n" * 3
    assert list(ftr.own_calls()) == ["phase"] and ftr.json("graph")["runs"] == 2


def test_live(ftr, temporary):
    result = ftr("live", "--max-overhead", SCANT, "-F", "phase",
                 build("record/budget.c", style=None), input="")
    assert "phase()" in result.stdout and "tiny" not in result.stdout


def test_a_failing_pilot_stops_it(ftr, temporary):
    result = ftr("record", "--max-overhead", "10%", build("record/budget.c"), "3", status=3)
    assert "the pilot ended with status 3" in result.stderr
    assert Path("runs").read_text() == "run\n" and not Path("ftr.data").exists()
    ftr("record", "--max-overhead", "10%", "./absent", status=127)


def test_a_request_to_end_reaches_the_pilot(ftr, temporary):
    command = [ftr.path, "record", "--max-overhead", "10%", "sh", "-c", "echo up >&2; read x"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"up\n" in process.stderr
        process.terminate()
        assert process.wait(TIME_LIMIT) == 128 + signal.SIGTERM
    assert not Path("ftr.data").exists()


def test_an_excess_is_not_rounded_away(ftr):
    messages = ftr("record", "--max-overhead", SCANT, build("record/budget.c", style="pg"),
                   stdin=subprocess.DEVNULL).stderr
    assert "over the budget" in messages
    assert any(map(float, re.findall(r"([\d.]+)% (?:of the program's|more)", messages)))
