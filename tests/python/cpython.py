"""The main job, on real CPython builds. `make test-cpython` runs these."""

import bisect
import collections
import os
import re
import subprocess

import pytest

from support.building import build
from support.paths import ROOT

MODULES = ["test_exceptions", "test_generators", "test_threading", "test_signal", "test_subprocess"]


@pytest.fixture(params=["cyg", "pg", "plain"])
def style(request):
    return request.param


@pytest.fixture
def python(style):
    command = [ROOT / "examples/cpython/build", "--modules", style]
    return subprocess.check_output(command, text=True).strip()


@pytest.fixture
def record(style):
    return ["record", "-P", "."] if style == "plain" else ["record"]


def independent_counts(python):
    """By name, from counts.txt and nm; None stands for all functions outside the executable."""
    listing = subprocess.check_output(["nm", "--defined-only", python], text=True)
    rows = map(str.split, listing.splitlines())
    symbols = sorted((int(address, 16), name) for address, kind, name in rows if kind in "tTW")
    starts = [start for start, _ in symbols]
    counts = collections.Counter()
    for address, count in (map(int, line.split()) for line in open("counts.txt")):
        counts[symbols[bisect.bisect(starts, address) - 1][1] if address else None] += count
    return counts


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_every_count_equals_an_independent_one(optimised_ftr, python):
    counter = build("python/hook_counter.c", style=None, flags=["-O2", "-shared", "-fPIC"])
    optimised_ftr("record", "--no-libcall", python, "-c", "pass",
                  env={**os.environ, "LD_PRELOAD": counter})
    traced = collections.Counter()
    for row in optimised_ftr.json("report")["functions"]:
        traced[row["name"] if os.path.samefile(row["module"], python) else None] += row["calls"]
    assert len(traced) > 1000
    assert traced == independent_counts(python)


@pytest.mark.parametrize("style", ["plain"])
def test_nearly_every_function_is_patched(optimised_ftr, python):
    listing = subprocess.check_output(["nm", "-S", "--defined-only", python], text=True)
    rows = [row for row in map(str.split, listing.splitlines()) if len(row) == 4]
    functions = {int(address, 16) for address, size, kind, name in rows
                 if kind in "tTW" and int(size, 16) >= 16 and ".cold" not in name}
    patching = optimised_ftr.json("check", "-P", ".", python)["modules"][0]["patching"]
    assert patching["matched"] >= len(functions) > 4000
    assert sum(row["size"] >= 16 for row in patching["skipped"]) <= 0.05 * len(functions)


def test_the_views_agree(optimised_ftr, python, record):
    optimised_ftr(*record, python, "-c", "pass")
    report, graph = optimised_ftr.json("report"), optimised_ftr.json("graph")
    for key, whole in ("calls", report["calls"]), ("self_ns", report["total_ns"]):
        assert sum(row[key] for row in report["functions"]) == whole
        assert sum(node[key] for node in graph["nodes"]) == whole
    assert optimised_ftr.json("info")["calls"] == report["calls"]
    assert "} /* Py_BytesMain */" in optimised_ftr("replay", "--depth", "5").stdout
    assert optimised_ftr("graph").stdout.count("\n") < 4000


@pytest.mark.parametrize("style", ["plain"])
def test_the_hottest_lines_are_sampled_by_perf_too(optimised_ftr, python):
    command = [python, "-c", "for _ in range(5): x = 10; x**10**6"]
    optimised_ftr("record", "--sample", "--hz", "4000", *command)
    x_mul, = optimised_ftr.json("annotate", "x_mul")["functions"]
    assert x_mul["inlined_in"] and not x_mul["symbols"]
    ours = collections.Counter({line["line"]: line["samples"] for line in x_mul["lines"]})

    subprocess.run(["perf", "record", "-q", "-e", "cpu-clock:u", "-F", "4000", *command],
                   check=True)
    report = subprocess.check_output(["perf", "report", "--stdio", "-n", "--sort", "srcline",
                                      "--symbols", ",".join(x_mul["inlined_in"])], text=True)
    theirs = collections.Counter()
    for count, line in re.findall(r"(\d+) +longobject\.c:(\d+)", report):
        theirs[int(line)] += int(count)
    for one, other in (ours, theirs), (theirs, ours):
        (first, _), (second, _) = one.most_common(2)
        assert other[first] and other[second]


def outcomes(output):
    summary = re.findall(r"^(Ran \d+ tests|OK.*|FAILED.*|(?:FAIL|ERROR): .*)", output, re.M)
    assert summary, output
    return sorted(summary)


@pytest.mark.parametrize("module", MODULES)
def test_own_tests_pass_as_they_do_untraced(optimised_ftr, python, record, module):
    command = [python, "-m", "test", "-v", module]
    untraced = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    traced = optimised_ftr(*record, *command, status=None, timeout=3600)
    info = optimised_ftr.json("info")
    os.remove("ftr.data")
    assert outcomes(traced.stdout) == outcomes(untraced.stdout)
    assert traced.returncode == untraced.returncode
    assert info["complete"] and info["calls"] and not info["lost_calls"]
