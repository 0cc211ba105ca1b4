"""--weight, and record --allocations."""

import re

import pytest

from support.building import build, program
from support.paths import PROGRAMS, REQUESTS


def weights(ftr, *options):
    return {row["name"]: (row["total_weight"], row["self_weight"])
            for row in ftr.json("report", *options)["functions"]}


def test_a_value_is_the_metric_of_every_view(ftr):
    ftr("record", "-a", build(REQUESTS, style="pg", flags=["-fno-builtin"]))
    weight = "--weight", "malloc@arg1"
    assert weights(ftr, *weight) == {"main": (550, 0), "handle": (550, 0), "store": (550, 0),
                                     "malloc": (550, 550)}
    assert weights(ftr, "--weight", "calloc@arg1*arg2;store@arg1")["handle"] == (1960, 0)
    assert weights(ftr, "--weight", 'handle@arg2,if:arg1=="GET"')["handle"] == (705, 705)
    assert {node["name"]: node["total_weight"] for node in ftr.json("graph", *weight)["nodes"]
            if node["total_weight"]} == dict.fromkeys(["main", "handle", "store", "malloc"], 550)
    assert re.search(r"550 +100.00% +2 +store", ftr("callers", "malloc", *weight).stdout)
    assert ftr("dump", "--format=folded", *weight).stdout == "main;handle;store;malloc 550\n"
    assert "550" in ftr("dump", "--format=svg", *weight).stdout
    assert "no arg2 of malloc" in ftr("report", "--weight", "malloc@arg2", status=1).stderr


def test_a_result_can_be_the_weight(ftr):
    ftr("record", "-a", program("int take(int n) { return n; }\n"
                                "int main(void) { take(3); take(-1); take(4); }", style="pg"))
    assert weights(ftr, "--weight", "take@retval")["take"] == (7, 7)


@pytest.mark.parametrize("style", [None, "pg", "cyg"])
def test_the_malloc_family(ftr, style):
    app = program("#include <stdlib.h>\n#include <string.h>\n"
                  "void *each(void) { void *p = realloc(malloc(1), 20); calloc(30, 10);\n"
                  "posix_memalign(&p, 64, 4000); aligned_alloc(16, 50000);\n"
                  "return reallocarray(0, 600, 1000); }\n"
                  'void *copy(void) { return strdup("abcdef"); }\n'
                  "int main(void) { each(); copy(); }", "-fno-builtin", "-w", style=style)
    ftr("record", "--allocations", app)
    found = weights(ftr, "--weight", "bytes")
    assert (found["each"], found["copy"]) == ((654321, 0), (7, 0))
    assert "654.3 kB" in ftr("report", "--weight", "bytes").stdout


@pytest.mark.parametrize("style, level", [("pg", "-O0"), ("cyg", "-O2"), (None, "-O2")])
def test_new_is_charged_to_the_users_own_line(ftr, style, level):
    source = PROGRAMS / "containers.cpp"
    [line] = [number for number, text in enumerate(source.read_text().splitlines(), 1)
              if "// reserves" in text]
    ftr("record", "--allocations", build(source, style=style, flags=["-std=c++17", level]))
    options = "--weight", "bytes", "-H", "^std::|^__gnu_cxx::"
    found = weights(ftr, *options)
    assert (found["fill"][0], found["each_new"][0]) == (4000, 300 + 8 + 64)
    assert re.search(rf"4.0 kB .* fill +\S*containers.cpp:{line}\b",
                     ftr("callers", "operator new", *options).stdout)


def test_bytes_needs_allocations(ftr):
    ftr("record", "-a", build(REQUESTS, style="pg"))
    assert "record with --allocations" in ftr("report", "--weight", "bytes", status=1).stderr


@pytest.mark.parametrize("options", ["-D 1", "-t 1s", "--my-code", "-H malloc", "-C fill"])
def test_a_filter_of_record_loses_no_bytes(ftr, options):
    app = build(PROGRAMS / "containers.cpp", style="pg", flags=["-std=c++17"])
    ftr("record", "--allocations", app)
    expected = weights(ftr, "--weight", "bytes")["main"][0]
    ftr("record", "--allocations", *options.split(), app)
    assert weights(ftr, "--weight", "bytes")["main"][0] == expected > 4000


def test_counted_calls_are_said_to_weigh_nothing(ftr):
    ftr("record", "-a", "--max-overhead", "1%", program(
        "int take(int n) { return n; } int main(void) { for (int i = 0; i < 3e6; i++) take(1); }"))
    assert "a budget counted calls of take" in ftr("report", "--weight", "take@arg1").stderr
