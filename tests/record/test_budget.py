"""record --max-overhead on real programs. views/test_counted.py has the arithmetic."""

import re
from pathlib import Path

import pytest

from support.building import STYLES, build, program
from support.marks import needs_perf
from support.paths import ROOT

CALLS = 1_000_000
# Timing tiny() costs several times a fifth of its own work, and counting it several times less. The
# other two budgets are so far out that no machine could change the steps.
ENOUGH_TO_COUNT, AMPLE, SCANT = "20%", "1000%", "0.0001%"

every_style = pytest.mark.parametrize("style", [*STYLES, None])


def budgeted(ftr, style, way, *options, budget=ENOUGH_TO_COUNT, **expected):
    app = build("record/budget.c", style=style, flags=["-O1", f"-I{ROOT}/include"])
    return ftr("record", "--max-overhead", budget, *options, app, way, **expected)


def rows(ftr, *options):
    return {row["name"]: row for row in ftr.json("report", *options)["functions"]}


def steps(ftr, *options):
    return {name: row["step"] for name, row in rows(ftr, *options).items() if "step" in row}


def paths(ftr):
    """The calls on each path that has any."""
    names, calls = {}, {}
    for node in ftr.json("graph", "--no-libcall")["nodes"]:
        names[node["id"]] = names.get(node["parent"], "") + "/" + node["name"]
        calls[names[node["id"]]] = node["calls"]
    return {path: count for path, count in calls.items() if count}


@every_style
def test_short_functions_come_to_be_counted(ftr, style):
    result = budgeted(ftr, style, "once")
    assert re.search(r"\d+ functions timed, 1 counted", result.stderr)
    assert steps(ftr) == {"tiny": "counted"}
    calls = paths(ftr)
    assert calls.pop("/<counted calls>/tiny") + calls.pop("/main/phase/tiny") == CALLS
    assert calls == {"/main": 1, "/main/phase": 1, "/main/phase/rest": 1, "/main/rest": 1}
    assert not [line for line in ftr.replay("-D2") if re.search("inferred|resumed", line)]


@needs_perf
def test_annotate_gives_a_counted_function_the_figures_of_report(ftr):
    budgeted(ftr, None, "once")
    listing, = ftr.json("annotate", "tiny")["functions"]
    row = rows(ftr)["tiny"]
    assert listing["calls"] == CALLS and listing["self_ns"] == pytest.approx(row["self_ns"], 0.01)


@every_style
def test_an_ample_budget_changes_nothing(ftr, style):
    budgeted(ftr, style, "once", budget=AMPLE)
    assert not steps(ftr) and paths(ftr)["/main/phase/tiny"] == CALLS


@every_style
@pytest.mark.parametrize("way, times, status", [("threads", 3, 0), ("children", 4, 0),
                                                ("killed", 1, 137)])
def test_counts_are_exact_in_each_thread(ftr, style, way, times, status):
    budgeted(ftr, style, way, status=status)
    assert steps(ftr) == {"tiny": "counted"} and ftr.calls()["tiny"] == times * CALLS
    each = [ftr.calls("--tid", str(row["tid"])).get("tiny", 0)
            for row in ftr.json("report", "--task")["threads"]]
    assert sum(each) == times * CALLS and all(count % CALLS == 0 for count in each)


@every_style
def test_a_recursion_that_is_counted_in_mid_call_ends_properly(ftr, style):
    budgeted(ftr, style, "recursion")
    assert steps(ftr) == {"descend": "counted"} and ftr.calls()["descend"] == 2**21 - 1
    assert not re.search("inferred|resumed", "".join(ftr.replay("-D25")))


@every_style
def test_nothing_is_counted_while_tracing_is_off(ftr, style):
    budgeted(ftr, style, "toggles", "--trace", "off")
    assert steps(ftr) == {"tiny": "counted"} and ftr.calls()["tiny"] == 3 * CALLS


@pytest.mark.parametrize("style", ["cyg", "pg", None])
@pytest.mark.parametrize("options", ["--aggregate", "--ring 64M", "--clock mono", "-e", "-a",
                                     "--max-size 50M"])
def test_other_ways_to_record(ftr, style, options):
    budgeted(ftr, style, "threads", *options.split())
    assert steps(ftr) == {"tiny": "counted"} and ftr.calls()["tiny"] == 3 * CALLS


@pytest.mark.parametrize("style", ["pg", None])
@pytest.mark.parametrize("option", ["-F tiny", "-A tiny@arg1", "-T tiny@color=red", "-N tiny"])
def test_what_the_user_names_stays_timed(ftr, style, option):
    result = budgeted(ftr, style, "once", *option.split(), budget=SCANT)
    assert not steps(ftr) and ftr.calls().get("tiny", 0) == CALLS * ("-N" not in option)
    assert "over the budget" in result.stderr


@every_style
def test_functions_are_turned_off_if_counting_is_too_dear(ftr, style):
    calls = int(budgeted(ftr, style, "long", budget=SCANT).stdout)
    found = rows(ftr)
    assert found["strlen"]["step"] == "off" and 0 < found["strlen"]["calls"] <= calls
    if style == "cyg":
        assert (found["tiny"]["step"], found["tiny"]["calls"]) == ("counted", calls)
    else:
        assert found["tiny"]["step"] == "off" and 0 < found["tiny"]["calls"] <= calls
        assert " tiny [off]\n" in ftr("report").stdout


def test_steps_are_taken_though_handlers_jump_out_of_hooks(optimised_ftr):
    app = build("record/interrupted.c", style="cyg")
    for _ in range(5):
        optimised_ftr("record", "--max-overhead", SCANT, app, "jump")
        assert steps(optimised_ftr).keys() >= {"outer", "inner"}


def test_signals_lose_nothing_where_exits_are_polled(optimised_ftr):
    app = build("record/interrupted.c", style="pg")
    for _ in range(5):
        result = optimised_ftr("record", "-e", app, "return")
        assert not optimised_ftr.json("info")["lost_calls"]
        assert optimised_ftr.calls()["on_alarm"] == int(result.stdout)


def test_the_program_runs_once_with_its_input(ftr):
    app = program("""#include <stdio.h>
        int main(void) { fputs("run\\n", fopen("runs", "a")); putchar(getchar()); return 3; }""")
    assert ftr("record", "--max-overhead", "10%", app, input="x", status=3).stdout == "x"
    assert Path("runs").read_text() == "run\n" and ftr.calls()["main"] == 1


@pytest.mark.parametrize("style", ["cyg", "pg", None])
def test_repeats_are_on_the_steps_that_the_warm_up_took(ftr, style):
    budgeted(ftr, style, "once", "--warmup", "1", "--repeat", "3")
    assert paths(ftr)["/<counted calls>/tiny"] == CALLS and rows(ftr)["tiny"]["calls_spread"] == 0
    assert not [line for line in ftr.replay() if "tiny" in line]


@pytest.mark.parametrize("style", ["cyg", "pg", None])
def test_compare_puts_both_sides_on_the_same_steps(ftr, style):
    app = build("record/budget.c", style=style, flags=["-O1", f"-I{ROOT}/include"])
    nodes = ftr.json("compare", "-n2", "--warmup=0", "--graph", "--no-libcall", "--max-overhead",
                     ENOUGH_TO_COUNT, f"{app} once", f"{app} recursion")["paths"]
    calls = {"/".join(node["path"]): (node["calls"]["old"], node["calls"]["new"]) for node in nodes}
    assert calls["<counted calls>/tiny"] == (CALLS, 0)
    assert calls["<counted calls>/descend"] == (0, 2**21 - 1)


def test_merged_traces_keep_their_counts(ftr):
    for name, style in ("a", "pg"), ("b", None):
        budgeted(ftr, style, "once", "-d", name)
    ftr("merge", "-o", "ftr.data", "a", "b")
    assert steps(ftr) == {"tiny": "counted"} and ftr.calls()["tiny"] == 2 * CALLS


def test_a_call_that_keeps_its_return_address_has_a_measured_cost(ftr):
    budgeted(ftr, "pg", "once", "-e", budget=AMPLE)
    assert "# Overhead:" in ftr("report").stdout


@needs_perf
def test_a_counted_library_call_gets_the_time_of_its_samples(ftr):
    app = program("""#include <string.h>
        #include <time.h>
        static char text[4000], *volatile pointer = text;
        static volatile size_t sum;
        int main(void) {
            memset(text, 'x', sizeof(text) - 1);
            while (clock() < CLOCKS_PER_SEC / 3)
                for (int i = 0; i < 100000; i++)
                    sum += strlen(pointer);
        }""", "-O1")
    ftr("record", "--max-overhead", "20%", app)
    found = rows(ftr, "--time=cpu")
    assert "step" in found["strlen"] and found["strlen"]["self_ns"] > found["main"]["self_ns"]


@needs_perf
@pytest.mark.parametrize("options", ["", "--aggregate", "--ring 64M"])
def test_samples_give_a_counted_function_its_time_under_its_caller(ftr, options):
    budgeted(ftr, None, "threads", *options.split(), budget="20%")
    nodes = {node["id"]: node for node in ftr.json("graph", "--time=cpu")["nodes"]}
    hottest = max(nodes.values(), key=lambda node: node["self_ns"])
    assert (hottest["name"], nodes[hottest["parent"]]["name"]) == ("tiny", "phase")
