"""--my-code, and how the instances of templates and lambdas are told apart."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.building import build
from support.tracefile import Function, Sample, Trace, call
from support.values import every_rustc
from support.views import labels

CPP = """#include <algorithm>
#include <map>
#include <string>
#include <vector>
template <class T> T twice(T x) { return x + x; }
template <class K, class V> struct Cache { static V get(K key) { return std::map<K, V>()[key]; } };
int main() {
  std::vector<int> v(2);
  std::sort(v.begin(), v.end(), [](int a, int b) { return a > b; });
  twice(1), twice(2), twice(0.5), twice(std::string("a"));
  Cache<int, std::vector<int>>::get(1), Cache<int, std::vector<char>>::get(1);
}
"""
RUST = """struct Square(u32);
impl std::fmt::Display for Square {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { write!(f, "{}", self.0) }
}
fn twice<T: std::ops::Add<Output = T> + Copy>(x: T) -> T { x + x }
fn main() {
    let all: Vec<u32> = (0..3).map(|x| twice(x)).collect();
    println!("{} {}", Square(all[1]), twice(0.5));
}
"""


def build_cpp(compiler="gcc", flags=()):
    Path("app.cpp").write_text(CPP)
    return build(Path("app.cpp").resolve(), style="pg", compiler=compiler, flags=flags)


@pytest.mark.parametrize("compiler, closure", [("gcc", "{lambda#1}"), ("clang", "$_0")])
def test_cpp(ftr, compiler, closure):
    app = build_cpp(compiler)
    expected = {"main", "twice (with int)", "twice (with double)", "twice (with basic_string)",
                "Cache::get (with _, vector<int, allocator>)",
                "Cache::get (with _, vector<char, allocator>)",
                f"main::{closure}::operator() (app.cpp:9)"}
    ftr("record", "--my-code", app)
    assert labels(ftr) == expected
    ftr("record", app)
    assert labels(ftr, "--my-code") == expected
    assert ftr.json("report", "--my-code")["total_ns"] == ftr.json("report")["total_ns"]


@pytest.mark.parametrize("flags", [[], ["-g0"]])
def test_every_label_chooses_its_own_row(optimised_ftr, flags):
    ftr = optimised_ftr
    ftr("record", build_cpp(flags=flags))
    instances = sorted(label for label in labels(ftr) if " (with " in label)
    assert len(instances) > 40 and max(map(len, instances)) < 160
    for label in instances[::5]:
        assert labels(ftr, "-F", label, "-D1") >= {label}
        assert len(ftr.json("callers", label)["functions"]) == 1
    assert ftr.calls("-F", "twice (with int)") == {"twice": 2}
    assert ftr.calls("-D1", "-F", "Cache::get (with _, vector<char, allocator>)") == \
        {"Cache::get": 1}
    assert set(ftr.calls("--my-code")) == {"main", "twice", "Cache::get",
                                           "main::{lambda#1}::operator()"}


@every_rustc
@pytest.mark.parametrize("flags", [[], ["-g"]])
def test_rust(optimised_ftr, rustc, flags):
    Path("app.rs").write_text(RUST)
    subprocess.run([rustc, *flags, "-Csymbol-mangling-version=v0", "app.rs"], check=True)
    optimised_ftr("record", "-P", ".", "./app")
    assert {label.replace(" (app.rs:7)", "") for label in labels(optimised_ftr, "--my-code")} == {
        "main", "app::main", "app::main::{closure#0}", "app::twice (with u32)",
        "app::twice (with f64)", "<app::Square as core::fmt::Display>::fmt"}


def test_python(optimised_ftr):
    Path("app.py").write_text("import json\ndef work():\n    return json.dumps(len('a'))\nwork()\n")
    optimised_ftr("record", sys.executable, "app.py")
    assert set(optimised_ftr.calls("--my-code")) - {"import json"} == {"<module>", "work"}


def test_sampled_code(ftr):
    foreign = [Function("schedule", module="[kernel]"), Function("time", module="[vdso]"),
               Function("strcmp@plt"), Function("strcmp", module="/usr/lib/libc.so.6")]
    Trace().thread(call("main", 0, 1000, *(
        Sample(100 * i, function, 50) for i, function in enumerate(["mine", *foreign], 1)))).write()
    assert len(ftr.json("report")["functions"]) == 6
    assert {row["name"] for row in ftr.json("report", "--my-code")["functions"]} == {"main", "mine"}


def test_a_script_needs_no_number_beside_generated_code(optimised_ftr):
    Path("app.py").write_text("exec('a = 1')\nexec('b = 2')\n")
    optimised_ftr("record", "--no-libcall", sys.executable, "app.py")
    assert labels(optimised_ftr) >= {"<module> (app.py:1)", "<module> (<string>:1 #1)",
                                     "<module> (<string>:1 #2)"}


def test_the_crates_within_rusts_standard_library(ftr):
    crate, namespace = "_ZN6object4read17h0123456789abcdefE", "_ZN6object5writeEv"
    Trace().thread(call("main", 0, 100, call(crate, 0, 10), call(namespace, 10, 20))).write()
    assert set(labels(ftr, "--my-code")) == {"main", "object::write"}
