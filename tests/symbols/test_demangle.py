"""The names that the symbols of today's C++ and Rust compilers are given."""

import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.paths import PROGRAMS
from support.running import limited
from support.tracefile import call

# The symbol, its simple name and its full name. Compilers made these.
SYMBOLS = [
    # Cython's. A serial number may look like the length of a scope.
    ("__pyx_f_3pkg_5_libs_5Shape_get_item", "pkg._libs.Shape.get_item", "pkg._libs.Shape.get_item"),
    ("__pyx_pw_3pkg_3lib_3map_infer", "pkg.lib.map_infer", "pkg.lib.map_infer [wrapper]"),
    ("__pyx_pf_3pkg_5Shape_12__init__.isra.0", *["pkg.Shape.__init__.isra.0"] * 2),
    ("__pyx_fuse_1_0__pyx_f_3pkg_join", "pkg.join", "pkg.join [fused 1_0]"),
    ("__pyx_getprop_3pkg_5Shape_area", "pkg.Shape.area", "pkg.Shape.area [getter]"),
    ("__pyx_gb_3pkg_4walk_2generator", "pkg.walk.generator", "pkg.walk.generator [body]"),
    ("__pyx_tp_dealloc_3pkg_Shape", *["pkg.Shape.tp_dealloc"] * 2),
    *((symbol,) * 3 for symbol in ("__pyx_pymod_exec_lib", "__pyx_f_9pkg_x", "__pyx_fuse_0")),
    # Constraints, and the declarations of template parameters.
    ("_Z7deducedITnDaLi0EEiv", "deduced", "int deduced<0>()"),
    ("_Z11constrainedITkSt8integraliEiT_", "constrained", "int constrained<int>(int)"),
    ("_Z8requiredIiQgtstT_Li1EEiS0_", "required", "int required<int>(int)"),
    ("_ZN6HolderIiEF10befriendedES0_", "Holder::befriended",
     "Holder<int>::befriended[friend](Holder<int>)"),
    # In a constraint, clang counts the function's own class as two substitutions.
    ("_ZN1SIiLi3EE1bIcQ1DIS_IT_XT0_EETL0__EEEvS2_1XIS2_ES7_", "S::b",
     "void S<int, 3>::b<char>(char, X<char>, X<char>)"),
    ("_ZN1SIiLi3EE1dITk1DIS_IT_Li1EEEcEEvS3_1XIS3_ES6_", "S::d",
     "void S<int, 3>::d<char>(char, X<char>, X<char>)"),
    # One function, by gcc and by clang.
    *((f"_Z3srnI1QEvT_PDtsrNS1_1AE1xE1XIS1_E{last}", "srn",
       "void srn<Q>(Q, decltype (Q::A::x)*, X<Q>, X<Q>)") for last in ("S6_", "S5_")),
    # One substituted T_ stands for an argument of each template in turn.
    ("_ZZ1fIiEvT_ENKUlS0_E_clIcEEDaS0_", "f::{lambda#1}::operator()",
     "auto f<int>(int)::{lambda(auto:1)#1}::operator()<char>(char) const"),
    ("_ZZ4mainENKUlTyTniRAT0__T_E_clIiLi2EEEDaS1_", "main::{lambda#1}::operator()",
     "auto main::{lambda<typename $T0, int $N1>($T0 (&) [$N1])#1}::operator()<int, 2>"
     "(int (&) [2]) const"),
    ("_ZZ4mainENKUliE_cvPFviEEv", "main::{lambda#1}::operator void (*)(int)",
     "main::{lambda(int)#1}::operator void (*)(int)() const"),
    ("_ZNK5PointcvPT_IcEEv", "Point::operator char*", "Point::operator char*<char>() const"),
    ("_ZNH5Point6itselfERS_", "Point::itself", "Point::itself(this Point&)"),
    ("_ZNK3geoW3geoW6shapes2Sq4areaEv", "geo::Sq@geo.shapes::area",
     "geo::Sq@geo.shapes::area() const"),
    ("_Z5exactDB7_DU9_PS_DF16_", "exact",
     "exact(_BitInt(7), unsigned _BitInt(9), _BitInt(7)*, _Float16)"),
    ("_Z2rfILDmdm1n1S1mEEvS1_", "rf", "void rf<^^n::S::m>(n::S)"),
    ("_Z1fIJEJicEEvDpT_DpOT0_", "f", "void f<int, char>(int&&, char&&)"),
    ("_Z1gIRiEvOT_", "g", "void g<int&>(int&)"),
    ("_Z1hPDoFvvEM1QKFivREPA2_A3_i", "h",
     "h(void (*)() noexcept, int (Q::*)() const &, int (*) [2][3])"),
    ("_Z6chooseIiEPFviET_", "choose", "void (*choose<int>(int))(int)"),
    ("_ZNSsC1Ev", "std::basic_string::basic_string",
     "std::basic_string<char, std::char_traits<char>, std::allocator<char> >::basic_string()"),
    ("_ZThn8_NK1A1fEv", "non-virtual thunk to A::f const", "non-virtual thunk to A::f() const"),
    # A dot may be inside a name.
    ("_Z4workPZ4workvE14_Z4workv.Frame.actor", "work.Frame.actor",
     "work(work()::_Z4workv.Frame*).actor"),
    ("_Z4take8._anon_1i.isra.0", "take.isra.0", "take(._anon_1, int).isra.0"),
    # Rust's constants of any type.
    ("_RINvC3app1fKVNtB2_1PS1xRe6162_1yTc41_b1_EEEB2_", "app::f",
     "app[0]::f::<app[0]::P { x: \"ab\", y: ('A': char, true: bool) }>"),
]


def names_of(ftr, symbols, mode):
    tracefile.write(*(call(symbol, time, time) for time, symbol in enumerate(symbols)))
    return [node["name"] for node in ftr.json("graph", "--demangle", mode)["nodes"]]


def symbols_in(*arguments):
    listing = subprocess.check_output(["nm", *arguments], text=True)
    return sorted(set(re.findall(r" [TtWw] (_[ZR][^@\n]+)", listing)))


@pytest.mark.parametrize("mode, column", [("simple", 1), ("full", 2)])
def test_names(ftr, mode, column):
    assert names_of(ftr, [row[0] for row in SYMBOLS], mode) == [row[column] for row in SYMBOLS]


@pytest.mark.parametrize("compiler", ["g++", "clang++", "clang++-19"])
def test_every_symbol_of_a_modern_program(ftr, compiler):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    subprocess.run([compiler, "-std=c++2b", "-w", "-c", PROGRAMS / "symbols/modern.cpp"],
                   check=True)
    symbols = symbols_in("modern.o")
    simple, full = (set(names_of(ftr, symbols, mode)) for mode in ("simple", "full"))
    assert not [name for name in simple | full if name.startswith("_Z")]
    assert simple >= {"sfinae", "constrained", "required", "trailing", "deduced", "abbreviated",
                      "several", "valued", "Holder::member", "Point::itself", "resumable"}
    assert full >= {"int sfinae<int, 0>(int)", "int trailing<int>(int)", "int deduced<&Point::x>()",
                    "int several<1, (char)99>()", "int Holder<int>::member<int>(int)"}


def test_the_standard_library_reads_as_in_gnu_tools(ftr):
    library = subprocess.check_output(["g++", "-print-file-name=libstdc++.so"], text=True).strip()
    symbols = symbols_in("-D", library)
    theirs = subprocess.check_output(["c++filt", "--no-verbose"], input="\n".join(symbols),
                                     text=True).splitlines()
    assert len(symbols) > 3000
    assert set(names_of(ftr, symbols, "full")) >= set(theirs) - set(symbols)


def test_a_name_that_grows_exponentially(optimised_ftr):
    Path("pairs.cpp").write_text("""
        template <class A, class B> struct P {};
        template <int N> struct T { using t = P<typename T<N - 1>::t, typename T<N - 1>::t>; };
        template <> struct T<0> { using t = int; };
        template <class X> void f(X *) {}
        int main() { f((T<16>::t *)0); }""")
    optimised_ftr("record", build(Path("pairs.cpp"), flags=["-g0"]))
    assert optimised_ftr.calls() == {"main": 1, "f": 1}
    pairs = "P<...>"
    for _ in range(3):
        pairs = f"P<{pairs}, {pairs} >"
    assert f"void f<{pairs} >({pairs}*)" in optimised_ftr.calls("--demangle", "full")


@pytest.mark.parametrize("mode, starts", [
    ("simple", ["f", "<((((("]), ("full", ["void f<P<P<P<P<...>", "<((((("])])
def test_names_that_no_memory_could_hold(optimised_ftr, mode, starts):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    cxx = "_Z1fI1PI" + "S0_I" * 34 + "iiE" + "".join(f"S{c}_E" for c in digits[1:35]) + "EvPT_"
    # Each tuple holds the next one twice. A reference is the place, less one, in base 62.
    places = "0123456789abcdefghijklmnopqrstuvwxyz" + digits[10:]
    rust = "_RNvMC1a" + "T" * 50 + "u" + "".join(f"B{c}_E" for c in places[55:5:-1]) + "1f"
    tracefile.write(call(cxx, 0, 1), call(rust, 2, 3))
    text = optimised_ftr("replay", "-f", "none", "--demangle", mode,
                         preexec_fn=limited(resource.RLIMIT_DATA, 1 << 28)).stdout
    assert len(text) < 1000
    assert [line[:len(start)] for line, start in zip(text.splitlines(), starts)] == starts


@pytest.mark.parametrize("scheme", ["legacy", "v0"])
def test_rust(ftr, scheme):
    # The variable unlocks the choice of scheme on stable compilers.
    subprocess.run(["env", "RUSTC_BOOTSTRAP=1", "rustc", "-Zunstable-options", "--emit=obj",
                    f"-Csymbol-mangling-version={scheme}", PROGRAMS / "symbols/mangled.rs"],
                   check=True)
    symbols = symbols_in("mangled.o")
    assert set(names_of(ftr, symbols, "simple")) >= {
        "mangled::größe", "mangled::面积", "mangled::generic", "mangled::constant",
        "<mangled::Maß as mangled::Shape>::area"}
    full = {re.sub(r"\[[0-9a-f]+\]|::h[0-9a-f]{16}$", "", name)
            for name in names_of(ftr, symbols, "full")}
    assert full >= {"legacy": {"<mangled::Maß<T> as mangled::Shape>::area"}, "v0": {
        "<mangled::Maß<fn()> as mangled::Shape>::area",
        "<(u8, [i16; 3: usize]) as mangled::Shape>::area",
        "mangled::constant::<-3: i32, 'é': char, true: bool>",
        "mangled::generic::<for<'a> unsafe extern \"C\" fn(&'a mut u8) -> *const str>",
        "mangled::generic::<&dyn core::ops::function::Fn<(u8,), Output = u8> + core::marker::Send>",
    }}[scheme]
