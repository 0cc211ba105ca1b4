"""Short inlined bodies, which are recorded without times."""

import csv

import pytest

from support.building import build
from support.paths import ROOT
from support.recording import record

MANY = 400_000


def inlined(compiler="gcc", level="-O2"):
    return build("record/inlined.c", compiler=compiler, flags=[level, f"-I{ROOT}/include"])


def rows(ftr, *options):
    return {row["name"]: row for row in ftr.json("report", *options)["functions"]}


def untimed(ftr):
    return {name: row["untimed"] for name, row in rows(ftr).items() if "untimed" in row}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("options", [[], ["--aggregate"], ["--clock", "mono"]], ids=str)
def test_only_short_bodies_with_no_loop_are_untimed(ftr, compiler, level, options):
    record(ftr, *options, inlined(compiler, level), str(MANY))
    assert untimed(ftr) == {"tiny": "always", "branching": "always"}
    paths, nodes = {}, ftr.json("graph", "--no-libcall")["nodes"]
    for node in nodes:
        paths[node["id"]] = paths.get(node["parent"], "") + "/" + node["name"]
    calls = {paths[node["id"]]: (node["calls"], node.get("untimed")) for node in nodes
             if "atoi" not in paths[node["id"]]}
    assert calls == {
        "/main": (1, None), "/main/slow": (3, None), "/main/host": (MANY, None),
        "/main/host/branching": (MANY, "always"), "/main/host/branching/tiny": (MANY, "always"),
        "/main/host/branching/callee": (MANY // 2, None), "/main/host/looping": (MANY, None),
        "/main/host/looping/tiny": (3 * MANY, "always")}


def test_an_untimed_event_has_the_time_of_the_one_before(ftr):
    record(ftr, inlined(), "100")
    events = [line.split() for line in ftr("dump").stdout.splitlines()
              if line[:1] != "#" and {"entry", "exit"} & set(line.split())]
    pairs = [(before[0], event[0]) for before, event in zip(events[-100:], events[-99:])
             if event[-1] in ("tiny", "branching")]
    assert len(pairs) > 50 and all(before == time for before, time in pairs)


def test_every_view_marks_them(ftr):
    record(ftr, inlined(), "100")
    assert " tiny [inlined] [untimed]\n" in ftr("report").stdout
    assert "(100) branching [inlined] [untimed]\n" in ftr("graph").stdout
    lines = {" ".join(line.split()) for line in ftr.replay(fields="duration")}
    assert "| tiny(); /* inlined, untimed */" in lines
    assert any(line.endswith("} /* looping: inlined */") for line in lines)
    table = csv.DictReader(ftr("report", "--format", "csv").stdout.splitlines())
    assert {row["name"] for row in table if row["untimed"] == "always"} == {"tiny", "branching"}
    assert "untimed" in {cost["hook"] for cost in ftr.json("info")["hook_costs"]}


@pytest.mark.parametrize("options, left", [
    (["--time-inlined"], []), (["-t", "1ns"], []), (["-T", "main@time=1ns"], []),
    (["-F", "main", "-F", "tiny"], ["branching"]), (["-C", "tiny"], ["branching"]),
    (["-T", "branching@color=red"], ["tiny"]), (["-A", "branching@arg1"], ["tiny"]),
    (["-R", "tiny@retval"], ["branching"]), (["-P", "host"], ["branching", "tiny"]),
    (["-H", "looping"], ["branching", "tiny"])], ids=str)
def test_what_the_user_names_stays_timed(ftr, options, left):
    ftr("record", *options, inlined(), "1000")
    assert sorted(untimed(ftr)) == left


@pytest.mark.parametrize("options", [[], ["-T", "absent@trace_on"]], ids=str)
def test_untimed_calls_fall_on_the_right_side_of_a_toggle(ftr, options):
    ftr("record", *options, inlined(), str(MANY), "toggles")
    assert rows(ftr)["toggled"]["calls"] == MANY // 2
    assert untimed(ftr)["toggled"] == "always"
