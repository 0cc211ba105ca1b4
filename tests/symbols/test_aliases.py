"""One address with several names answers to each."""

import csv
import io
from pathlib import Path

import pytest

from support.building import program
from support.marks import needs_perf
from support.running import untraced
from support.views import labels

ALIASED = """
int compute_checksum(int x) { return x * 9; }
int csum(int) __attribute__((alias("compute_checksum")));
int __lib_reserve(int x) { return x - 2; }
int reserve(int) __attribute__((alias("__lib_reserve")));
int reserve64(int) __attribute__((alias("__lib_reserve")));
int main(void) { return compute_checksum(1) - 9 + reserve(2); }
"""
FOLDED = """
static __attribute__((noinline)) int count_apples(int x) { return x * 7 + 3; }
static __attribute__((noinline)) int count_oranges(int x) { return x * 7 + 3; }
static __attribute__((noinline)) int count_lemons(int x) { return x * 7 + 3; }
int main(int n, char **v) {
    int sum = count_apples(n) + count_lemons(n + 9);
    for (int i = 0; i < 5; i++) sum += count_oranges(n + i);
    return !sum;
}
"""
CHOSEN = """
volatile int is_fast = 1;
static int add_fast(int x) { for (volatile int i = 0; i < x; i++); return x; }
static int add_slow(int x) { return x + is_fast; }
static void *choose(void) { return is_fast ? (void *)add_fast : (void *)add_slow; }
int add(int) __attribute__((ifunc("choose")));
int main(int n, char **v) { return !add(n > 1 ? 100000000 : 7); }
"""


@pytest.mark.parametrize("name", ["csum", "compute_checksum", "^compute_"])
def test_an_alias_when_recording(ftr, name):
    ftr("record", "-P", name, "-A", name, program(ALIASED))
    assert ftr.replay("--no-libcall") == ["csum(1); /* or compute_checksum */"]
    hooked = program(ALIASED, style="pg")
    for option in "-U", "-N", "-H":
        assert "warning" not in ftr("record", option, name, hooked).stderr
        assert ftr.own_calls() == {"main": 1, "reserve": 1}


def test_an_alias_when_reading(ftr):
    ftr("record", program(ALIASED, style="pg"))
    assert "return x * 9" in ftr("annotate", "compute_checksum", "--all").stdout
    Path("app").unlink()
    assert ftr.own_calls("-F", "compute_checksum") == {"csum": 1}
    assert ftr.own_calls("-F", "__lib_reserve") == {"reserve": 1}
    for command in "graph", "callers":
        assert ftr(command, "compute_checksum").stdout.count("csum (or compute_checksum)")
    assert labels(ftr) == {"main", "csum (or compute_checksum)", "reserve"}


def test_a_folded_row_names_them_all(ftr):
    app = program(FOLDED, "-O2", style="pg")
    if len({line.split()[0] for line in untraced("nm", app).splitlines() if "count_" in line}) > 1:
        pytest.skip("this compiler did not fold them")
    ftr("record", app)
    (label,) = labels(ftr) - {"main"}
    names = {"count_apples", "count_oranges", "count_lemons"}
    assert all(label.count(name) == 1 for name in names)
    for pattern in label, *names:
        assert list(ftr.own_calls("-F", pattern).values()) == [7]
    (row,) = ftr.json("report", "-F", label)["functions"]
    assert {row["name"], *row["folded"]} == names
    (row,) = csv.DictReader(io.StringIO(ftr("report", "-F", label, "--format", "csv").stdout))
    assert {row["name"], *row["folded"].split(";")} == names
    ftr("record", "-d", "second", app)
    ftr("merge", "-o", "merged", "ftr.data", "second")
    assert label in labels(ftr, "-d", "merged")


def test_the_variants_of_a_constructor_are_no_fold(ftr):
    ftr("record", program("struct A { A(); ~A(); }; A::A() {} A::~A() {} int main() { A a; }",
                          name="app.cpp", style="pg"))
    assert labels(ftr) == {"main", "A::A", "A::~A"}
    assert ftr.own_calls("-F", "_ZN1AC1Ev") == ftr.own_calls("-F", "_ZN1AC2Ev") == {"A::A": 1}


@pytest.mark.parametrize("flags", [["-O0"], ["-O1"], ["-O1", "-fno-pie", "-no-pie"]], ids=str)
def test_an_ifunc_stands_for_its_variants(ftr, flags):
    ftr("record", "--no-libcall", "-P", "add", program(CHOSEN, *flags))
    assert ftr.calls() == ftr.calls("-F", "add") == {"add_fast": 1}
    assert "add_fast" in ftr("graph", "add").stdout
    assert labels(ftr) == {"add_fast"}


@needs_perf
def test_a_sampled_function_has_its_aliases(ftr):
    ftr("record", "--sample", program(CHOSEN), "long")
    assert "add_fast" in ftr("report", "-F", "add").stdout
    assert "add_fast" not in ftr("report", "-N", "add").stdout
