"""The parts of a C++20 coroutine that clang gives no entry hook."""

from collections import Counter

import pytest

from support.building import build


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_resumed_coroutine_is_the_parent_of_its_callees(ftr, level):
    ftr("record",
        build("runtime/resumed_coroutines.cpp", compiler="clang", flags=["-std=c++20", level]))
    stack, paths = {}, Counter()
    for line in ftr("dump", "-H", "^(std|Task)::|^operator").stdout.splitlines():
        if line.split()[2:3] == ["entry"]:
            depth, name = line.split()[3:5]
            stack[int(depth)] = name
            if "[resumed]" not in line:
                paths[" ".join(stack[level] for level in range(1, int(depth) + 1))] += 1
    outer, inner = "finish numbers", "finish numbers finish numbers"
    assert paths == {
        "": 1, "numbers": 1, "finish": 1, "finish between": 4,
        f"{outer} called": 3, f"{outer} inlined": 1, f"{outer} usleep": 3,
        f"{outer} numbers": 3, f"{outer} finish": 3, f"{outer} finish between": 12,
        f"{inner} called": 9, f"{inner} inlined": 3, f"{inner} usleep": 9}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_coroutine_that_jumps_to_another_is_not_its_parent(ftr, level):
    ftr("record", build("runtime/transfers.cpp", compiler="clang", flags=["-std=c++20", level]))
    names = [node["name"] for node in ftr.json("graph", "-C", "usleep")["nodes"]]
    assert "inner" not in names and names[-2:] == ["outer", "usleep"] and names.count("outer") == 1
