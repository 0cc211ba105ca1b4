"""A call that is resumed has its arguments again, so conditions and weights take it as a whole."""

import json

import pytest

from support.building import build
from support.paths import ROOT

WAYS = ["fibers", "gap", "fork"]


def record(ftr, way, *options):
    return ftr("record", "--no-libcall", "-a", *options,
               build("values/resumed.c", style="fentry", flags=[f"-I{ROOT}/include"]), way)


def calls(ftr, *options):
    rows = map(json.loads, ftr("dump", "--format=jsonl", *options).stdout.splitlines())
    return sorted((row["function"], row.get("arguments", {}).get("arg1"))
                  for row in rows if row["function"] in ("before", "after"))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("option, numbers", [("-F", [2]), ("-N", [1, 3])])
def test_a_condition_holds_for_every_part(ftr, way, option, numbers):
    expected = [(name, number) for name in ("after", "before") for number in numbers]
    record(ftr, way)
    assert calls(ftr, option, "f@if:arg1==2") == expected
    record(ftr, way, option, "f@if:arg1==2")
    assert calls(ftr) == expected


def test_a_condition_on_the_result_chooses_the_part_that_returns(ftr):
    record(ftr, "fibers")
    assert calls(ftr, "-F", "f@if:arg1>1,if:retval<3") == [("after", 2)]


@pytest.mark.parametrize("way", WAYS)
def test_a_call_is_weighed_once(ftr, way):
    record(ftr, way)
    for value in "arg1", "retval":
        assert ftr.json("report", "--weight", f"f@{value}")["total_weight"] == 1 + 2 + 3


@pytest.mark.parametrize("way", ["copies", "threads"])
def test_arguments_that_are_in_doubt_are_unknown_and_that_is_told(ftr, way):
    record(ftr, way)
    resumed = [line for line in ftr("replay").stdout.splitlines() if "resumed */ f(" in line]
    assert len(resumed) == 3 and all("f()" in line for line in resumed)
    for result in ftr("report", "-F", "f@if:arg1==2"), record(ftr, way, "-F", "f@if:arg1==2"):
        assert result.stderr.count("a resumed call of f has no known arguments") == 1
