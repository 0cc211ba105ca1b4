"""Names, files and lines: from the binary into the trace, and from the trace to the screen."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.paths import PROGRAMS
from support.tracefile import call

# The symbol, its simple name and its full name.
SYMBOLS = [
    ("plain", "plain", "plain"),
    ("plain.part.0", "plain.part.0", "plain.part.0"),
    ("_Znonsense", "_Znonsense", "_Znonsense"),
    ("_ZN2ns1fEi", "ns::f", "ns::f(int)"),
    ("_ZNK3BoxIiE3getEv", "Box::get", "Box<int>::get() const"),
    ("_Z3maxIiET_S0_S0_", "max", "int max<int>(int, int)"),
    ("_ZN3BoxIiED2Ev", "Box::~Box", "Box<int>::~Box()"),
    ("_ZN1AclEv", "A::operator()", "A::operator()()"),
    ("_ZN1AltERKS_", "A::operator<", "A::operator<(A const&)"),
    ("_ZN1ArSEi", "A::operator>>=", "A::operator>>=(int)"),
    ("_ZN1AlsIcEEvT_", "A::operator<<", "void A::operator<< <char>(char)"),
    ("_Znam", "operator new[]", "operator new[](unsigned long)"),
    ("_Z1fi.constprop.0.isra.0", "f.constprop.0.isra.0", "f(int).constprop.0.isra.0"),
    ("_Z1fB5cxx11v", "f", "f[abi:cxx11]()"),
    ("_ZZ4mainENKUliE_clEi", "main::{lambda#1}::operator()",
     "main::{lambda(int)#1}::operator()(int) const"),
    ("_ZZNKR1A1fEvENKUlvE_clEv", "A::f::{lambda#1}::operator()",
     "A::f() const &::{lambda()#1}::operator()() const"),
    ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write",
     "core::fmt::write::h0123456789abcdef"),
    ("_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE", "app::main::{{closure}}",
     "app::main::{{closure}}::h0123456789abcdef"),
    ("_ZN5alloc3vec12Vec$LT$T$GT$4push17h0123456789abcdefE.llvm.123", "alloc::vec::Vec::push",
     "alloc::vec::Vec<T>::push::h0123456789abcdef"),
    ("_RINvC3app4swapFEuEB2_", "app::swap", "app[0]::swap::<fn()>"),
]


def own_rows(ftr):
    return ftr.json("report", "--no-libcall")["functions"]


def record(ftr, program):
    """The report's rows, without library calls."""
    ftr("record", program)
    return own_rows(ftr)


def places(rows):
    return sorted((row["name"], row["file"], row["line"], row["calls"]) for row in rows)


@pytest.mark.parametrize("mode, column", [("no", 0), ("simple", 1), ("full", 2)])
def test_demangling(ftr, mode, column):
    tracefile.write(*(call(row[0], time, time) for time, row in enumerate(SYMBOLS)))
    names = [row[column] for row in SYMBOLS]
    assert sorted(ftr.calls("--demangle", mode)) == sorted(set(names))
    assert [node["name"] for node in ftr.json("graph", "--demangle", mode)["nodes"]] == names
    with_parameters = [name for name in names if mode == "full" and re.search(r"\)(?!>)", name)]
    assert ftr("replay", "-f", "none", "--demangle", mode).stdout.splitlines() == [
        f"{name};" if name in with_parameters else f"{name}();" for name in names]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_cxx(ftr, compiler):
    rows = record(ftr, build("symbols/mangled.cpp", compiler=compiler))
    calls = ftr.calls()
    assert calls.items() >= {
        "geo::Box::Box": 3, "geo::Box::~Box": 3, "geo::Box::operator()": 1,
        "geo::Box::operator<<": 1, "geo::Box::operator->": 1, "geo::Box::operator bool": 1,
        "(anonymous namespace)::hidden": 1, "tagged": 1, "cloned.isra.0": 1, "apply": 2,
        "Runner::run::{lambda#1}::operator()": 1}.items()
    names = [row["name"] for row in rows]
    assert (names.count("geo::Box::get"), names.count("overloaded")) == (2, 2)
    assert {row["instance"] for row in rows if row["name"] == "geo::Box::get"} == {"int", "long"}
    joined = ftr.json("report", "--demangle", "simple")["functions"]
    assert [row["calls"] for row in joined if row["name"] == "geo::Box::get"] == [2]
    assert ftr.calls("--demangle", "full").keys() >= {
        "geo::Box<int>::get() const", "geo::Box<long>::get() const", "overloaded(double)"}
    assert ftr.json("graph", "_Z10overloadedd")["nodes"][0]["name"] == "overloaded"


def test_rust(ftr):
    # The variable unlocks the flag on stable compilers. Some, like 1.63, forget to run its pass.
    subprocess.run(["rustc", "-g", "-Zinstrument-mcount", "-Cpasses=ee-instrument<post-inline>",
                    PROGRAMS / "symbols/shapes.rs"], check=True,
                   env={**os.environ, "RUSTC_BOOTSTRAP": "1"})
    assert "warning" not in ftr("record", "./shapes").stderr
    assert ftr.calls().items() >= {
        "shapes::main": 1, "shapes::twice": 2, "<shapes::Square as shapes::Shape>::area": 1}.items()


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5 -O2"), ("gcc", "-gz -no-pie"),
    ("clang", "-gdwarf-4 -O2"), ("clang", "-gdwarf-5"), ("gcc", "-gsplit-dwarf"),
])
def test_statics_are_apart_and_a_headers_copies_are_one(ftr, compiler, flags):
    Path("sub").mkdir()
    Path("both.h").write_text("\n\nstatic void shared(void) {}\n")
    Path("a.c").write_text('#include "both.h"\nstatic void own(void) {}\nvoid b(void);\n'
                           "int main(void) { own(); shared(); b(); }\n")
    Path("sub/b.c").write_text('#include "../both.h"\n\nstatic void own(void) {}\n'
                               "void b(void) { own(); own(); shared(); }\n")
    rows = record(ftr, build(Path("a.c"), Path("sub/b.c"), compiler=compiler, flags=flags.split()))
    a, b, header = map(os.path.abspath, ["a.c", "sub/b.c", "both.h"])
    assert places(rows) == [("b", b, 4, 1), ("main", a, 4, 1), ("own", a, 2, 1), ("own", b, 3, 2),
                            ("shared", header, 3, 2)]
    text = ftr("report").stdout
    assert " 1  own (a.c)" in text and " 2  own (b.c)" in text


def test_statics_are_apart_without_debug_information(ftr):
    Path("a.c").write_text("static void own(void) {} void b(void); int main(void) { own(); b(); }")
    Path("b.c").write_text("static void own(void) {} void b(void) { own(); own(); }")
    rows = record(ftr, build(Path("a.c"), Path("b.c"), flags=["-g0"]))
    assert places(rows)[2:] == [("own", "a.c", None, 1), ("own", "b.c", None, 2)]


@pytest.mark.parametrize("folder", [".", ".debug"])
def test_a_separate_debug_file(ftr, folder):
    program = build("three_calls.c")
    whole = places(record(ftr, program))
    Path(folder).mkdir(exist_ok=True)
    subprocess.run(["objcopy", "--only-keep-debug", program, f"{folder}/it.debug"], check=True)
    subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={folder}/it.debug", program],
                   check=True)
    assert places(record(ftr, program)) == whole
    assert [(name, file) for name, file, _, _ in whole] == [
        (name, str(PROGRAMS / "three_calls.c")) for name in ("inner", "main", "outer")]


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_a_stripped_program_is_shown_by_address(ftr, style):
    program = build("three_calls.c", style=style)
    symbols = subprocess.check_output(["nm", program], text=True)
    addresses = re.findall(r"^0*(\w+) . (?:main|outer|inner)$", symbols, re.MULTILINE)
    subprocess.run(["strip", program], check=True)
    assert "it is stripped" in ftr("record", program).stderr
    assert ftr.calls() == {f"three_calls+0x{address}": 1 for address in addresses}


def test_the_trace_needs_no_binary(ftr):
    program = build("three_calls.c")
    ftr("record", "--no-sched", program, "0")
    rows = ftr.json("report")["functions"]
    replay = ftr("replay").stdout
    os.remove(program)
    assert "inner() {" in replay and "strtol();" in replay
    assert (ftr.json("report")["functions"], ftr("replay").stdout) == (rows, replay)
    Path("other.c").write_text("static void other(void) {} int main(void) { other(); }")
    build(Path("other.c"), output="three_calls")
    assert (ftr.json("report")["functions"], ftr("replay").stdout) == (rows, replay)
