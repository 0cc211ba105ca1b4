"""Whatever name ftr prints works as a pattern, and its advice fits the program."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import tracefile
from support.building import LIBRARY, build, program
from support.marks import needs_perf
from support.tracefile import Function, call
from support.views import labels

needs_rust = pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")

OVERLOADS = """
namespace { int hidden(int x) { return x; } }
struct Bits { int operator|(int x) const { return x; } int operator|(long) const { return 1; } };
int add(int a, int b) { return a + b; }
int add(int (*f)(int), char **) { return f(1); }
int main() {
    auto f = [](int x) { return x - 1; };
    return f(1) + add(0, 0) + add(hidden, nullptr) + (Bits() | 0) + (Bits() | 0L) - 2;
}
"""
CRATE = """
trait Shape { fn area(&self) -> u32; }
struct Sq(u32);
impl Shape for Sq { fn area(&self) -> u32 { self.0 * self.0 } }
impl Shape for u8 { fn area(&self) -> u32 { 1 } }
impl Shape for [u8; 2] { fn area(&self) -> u32 { 2 } }
impl Drop for Sq { fn drop(&mut self) {} }
fn main() { let f = |x: u32| Sq(x).area() + 1u8.area() + [1u8, 2].area(); f(2); }
"""
SPIN = "long kernel(long n) { volatile long s = 0; for (long i = 0; i < n; i++) s += i; return s; }"


def rust(*flags):
    Path("app.rs").write_text(CRATE)
    subprocess.run(["rustc", "-g", *flags, "app.rs"], check=True)
    return "./app"


def library(text, name="libfoo.so"):
    Path("foo.c").write_text(text)
    return build(Path("foo.c").resolve(), style=None, flags=LIBRARY, output=name)


def with_library(text, *flags):
    return program(text, "-L.", "-lfoo", f"-Wl,-rpath,{Path.cwd()}", *flags)


def check_each_label(ftr, app, everything, *options):
    """Each label, as printed, must choose its own row and no other."""
    ftr("record", "-d", "all", *everything, app)
    printed = labels(ftr, "-d", "all", *options)
    for label in printed:
        assert len(labels(ftr, "-d", "all", "-H", label, *options)) == len(printed) - 1, label
        assert ftr("graph", "-d", "all", *options, label).stdout
        assert "patched 1 of 1 " in ftr("record", "-P", label, app).stderr, label
    return printed


@pytest.mark.parametrize("style", ["simple", "full", "no"])
@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_cxx(optimised_ftr, style, debug):
    app = program(OVERLOADS.replace("} int op", "}\nint op"), debug, name="app.cpp")
    printed = check_each_label(optimised_ftr, app, ["-P", "."], "--demangle", style)
    assert len(printed) == 7
    if (style, debug) == ("simple", "-g0"):
        assert {"add(int, int)", "add(int (*)(int), char**)"} < printed


@needs_rust
@pytest.mark.parametrize("style", ["simple", "full"])
@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_a_crate_includes_its_trait_methods(optimised_ftr, flags, style):
    printed = check_each_label(optimised_ftr, rust(*flags), ["-P", "^app::", "-U", "^core::"],
                               "--demangle", style)
    assert [sum(word in label for label in printed) for word in ("::area", "::drop", "closure")] \
        == [3, 1, 1]


@needs_rust
@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_a_crate_includes_its_impls_for_foreign_types(optimised_ftr, flags):
    Path("app.rs").write_text("""
        pub struct W;
        impl From<W> for u32 { fn from(_: W) -> u32 { (|| 1)() } }
        mod inner { impl From<crate::W> for String { fn from(_: crate::W) -> Self { "".into() } } }
        fn main() { let _ = (u32::from(W), String::from(W)); }""")
    subprocess.run(["rustc", *flags, "app.rs"], check=True)
    optimised_ftr("record", "--no-libcall", "-P", "^app::", "-U", "^(core|alloc)::", "./app")
    assert sorted(re.sub(r".*::\W*([a-z]+).*", r"\1", name) for name in optimised_ftr.calls()) \
        == ["closure", "from", "from", "main"]
    optimised_ftr("record", "--no-libcall", "-P", "^app::inner::", "./app")
    assert ["String" in name for name in optimised_ftr.calls()] == [True]


def test_namesakes_in_files_and_modules(ftr):
    text = "static int helper(void) { return 0; } int %s(void) { return helper(); }"
    library(text % "in_library")
    Path("other.c").write_text(text % "other")
    app = with_library("int other(void), in_library(void);" + text % "first" +
                       "int main(void) { return first() + other() + other() + in_library(); }",
                       Path("other.c").resolve())
    ftr("record", "-P", "helper;helper@libfoo", "-N", "helper (app.c)", "--no-libcall", app)
    assert labels(ftr) == {"helper (other.c)", "helper (foo.c)"}
    assert ftr.calls("-F", "helper (other.c)") == {"helper": 2}
    assert ftr.calls("-F", f"helper ({Path.cwd().name}/other.c:1)") == {"helper": 2}
    assert ftr.calls("-F", "helper (foo.c in libfoo.so)") == {"helper": 1}
    assert "helper was called, but is not in 'x.c'" in ftr("report", "-F", "helper (x.c)").stderr
    ftr("record", "-P", "helper (libfoo.so)", "--no-libcall", app)
    assert ftr.calls() == {"helper": 1}


@pytest.mark.parametrize("name", ["memcpy@plt", "[unknown]", "<[u8; 4] as a::B>::c", "import a"])
def test_odd_names(ftr, name):
    tracefile.write(call("main", 0, 800, call(Function(name), 80, 160), call("known", 240, 320)))
    assert ftr.calls("-F", name) == {name: 1}
    assert set(ftr.calls("-T", f"{name}@hide;main@hide")) == {"known"}


def test_an_expression_with_a_blank_is_no_label(ftr):
    tracefile.write(call("import a", 0, 80), call("import b", 80, 160), call("import c", 160, 240))
    assert set(ftr.calls("-F", "import (a|b)")) == {"import a", "import b"}


@needs_perf
def test_a_sampled_library_behind_a_link(ftr):
    os.symlink(library("static " + SPIN + "long run(long n) { return kernel(n); }", "libreal-1.so"),
               "libfoo.so")
    subprocess.run(["strip", "libreal-1.so"], check=True)
    app = with_library("long run(long); int main(void) { return !run(100000000); }")
    ftr("record", "--sample", app)
    report = ftr("report").stdout
    name, module = re.search(r"(lib(?:real-1|foo)\.so\+0x\w+) \[sampled in (.*)\]", report).groups()
    assert re.search(f"# Shown by address: .*{module}.* no symbol", report)
    assert module in ftr("report", "-F", ".@nosuch").stderr
    for pattern in name, "run@libreal-1.so", "run@libfoo":
        assert "patched 1 of 1 " in ftr("record", "-P", pattern, app).stderr
        assert list(ftr.own_calls("-F", pattern).values()) == [1]


@pytest.mark.parametrize("flags", [[], ["-s"]], ids=["symbols", "stripped"])
def test_a_function_of_a_library_needs_its_module(ftr, flags):
    library(SPIN)
    app = with_library("long kernel(long); int main(void) { return kernel(0); }", *flags)
    for command in "record", "check":
        said = ftr(command, "-P", "kernel", app).stderr
        assert "-P 'kernel@libfoo.so'" in said and "stripped" not in said


def test_a_thin_shell_names_its_library(ftr):
    library("".join(SPIN.replace("kernel", f"kernel{i}") for i in range(60)))
    app = with_library("long kernel0(long); int main(void) { return kernel0(0); }")
    advice = "add -P '.@libfoo.so'"
    for options in [], ["-P", "."]:
        assert advice in ftr("record", *options, app).stderr
        assert advice in ftr("check", *options, app).stdout
    assert "add -P '^(main|ker)@libfoo.so'" in ftr("record", "-P", "^(main|ker)", app).stderr
    for options in ["-P", "main"], ["-P", ".", "-P", ".@libfoo.so"]:
        assert "its libraries" not in ftr("record", *options, app).stderr
    assert "its libraries" not in ftr("record", "-P", ".", program("int main() {}")).stderr


@needs_rust
@pytest.mark.parametrize("flags", [[], ["-Cstrip=symbols"]], ids=["symbols", "stripped"])
def test_advice_for_rust(optimised_ftr, flags):
    app = rust(*flags)
    for said in optimised_ftr("record", app).stderr, optimised_ftr("check", app).stdout:
        assert "add -P ." in said and "-finstrument-functions" not in said and "-pg" not in said


@pytest.mark.parametrize("how, reason", [
    (["-s"], "it is stripped"), (["-x"], "it is stripped"),
    (["-N", "helper"], "symbol table leaves them out"), (["-K", "helper", "-K", "main"], None)])
def test_a_reason_comes_only_with_an_address(ftr, how, reason):
    app = program("static int helper(void) { return 0; } int main(void) { return helper(); }",
                  style="pg")
    subprocess.run(["strip", *how, app], check=True)
    said = ftr("record", app).stderr
    assert ("helper" in ftr.calls()) == (not reason) == ("by address" not in said)
    assert not reason or reason in said
