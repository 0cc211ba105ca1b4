"""ftr check, and what record says of a trace that is thin or empty."""

import os
import subprocess
from pathlib import Path

import pytest

from support.building import build, pg_style
from support.checking import HOOKS, MAIN, compile_text, counts, functions, link
from support.paths import BUILD, ROOT

FLAGS = {"cyg": "-finstrument-functions", "pg": "-pg", "fentry": "-pg -mfentry"}


def script(text):
    Path("script").write_text(f"#!/bin/sh\n{text}\n")
    os.chmod("script", 0o755)
    return "./script"


def warnings(ftr, *command):
    """Those that record prints, which the trace must keep too."""
    lines = ftr("record", *command).stderr.splitlines()
    printed = [line.partition("warning: ")[2] for line in lines if "ftr: warning: " in line]
    assert ftr.json("info")["warnings"] == printed
    return printed


def bare_sources(ftr, program):
    listing = ftr("check", program).stdout.partition("  Functions  File\n")[2]
    return [line.replace(f"{os.getcwd()}/", "").strip() for line in listing.splitlines()]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("style", HOOKS)
@pytest.mark.parametrize("flags", ["-fPIE -pie", "-O2 -fno-pie -no-pie", "-O2 -fno-plt"])
def test_hooks_are_found(optimised_ftr, compiler, style, flags):
    compiling = [flag for flag in flags.split() if flag not in ("-pie", "-no-pie")]
    program = link(compile_text("with.c", MAIN + functions("a", 3), style, compiling,
                                compiler=compiler),
                   compile_text("without.c", functions("b", 2), None, compiling, compiler=compiler),
                   flags=flags.split())
    check = optimised_ftr.json("check", program)
    module = check["modules"][0]
    assert check["obstacle"] is None
    style = pg_style(compiler) if style == "pg" else style
    assert (module["hooks"], module["flags"]) == ([HOOKS[style]], FLAGS[style])
    assert counts(module) == (4, 6)
    assert [(source["path"], *counts(source)) for source in module["sources"]] == [
        (os.path.abspath("with.c"), 4, 4), (os.path.abspath("without.c"), 0, 2)]


@pytest.mark.parametrize("style, flags", [
    ("cyg", "-mcmodel=large"), ("cyg", "-mcmodel=large -fno-pie -no-pie"),
    ("pg", "-mcmodel=large"), ("cyg", "-static"), ("pg", "-static")])
def test_hooks_that_are_called_in_other_ways(optimised_ftr, style, flags):
    program = build("three_calls.c", style=style, flags=flags.split())
    module = optimised_ftr.json("check", program)["modules"][0]
    assert module["hooks"] == [HOOKS[pg_style() if style == "pg" else style]]
    assert [counts(source) for source in module["sources"]
            if str(source["path"]).endswith("three_calls.c")] == [(3, 3)]


def test_a_hook_that_comes_after_another_call(ftr):
    """gcc copies the argument with memcpy first."""
    Path("app.c").write_text(MAIN + "struct big { char a[100000]; };\n"
                             "int f(struct big big, int n) { return big.a[n]; }")
    program = build(Path("app.c"), flags=["-fstack-protector-all"])
    assert counts(ftr.json("check", program)["modules"][0]) == (2, 2)


def test_text(ftr):
    program = link(compile_text("with.c", MAIN, "pg"),
                   compile_text("without.c", functions("b", 3), None))
    lines = ftr("check", program).stdout.splitlines()
    assert lines[2].split() == [HOOKS[pg_style()], "1", "4", "25.00%", "./app"]
    assert lines[-3:] == [
        f"Source files of ./app without hooks; compile them with {FLAGS[pg_style()]}:",
        "  Functions  File", f"          3  {os.getcwd()}/without.c"]


@pytest.mark.parametrize("flags, text", [
    ("-fcf-protection -Wl,-z,ibtplt", MAIN + functions("a", 1)),
    ("-s", MAIN + functions("a", 1)),
    ("-s -no-pie", MAIN + functions("a", 1)),
    ("-pg", MAIN + functions("a", 1)),
    ("", MAIN + "int bits(long n) { return __builtin_popcountl(n); }"),
    ("", "#include <stdlib.h>\nvoid last(void) {} int main(void) { atexit(last); }"),
    ("-fsanitize=address", MAIN + "int f(int n) { int a[9] = { 0 }; return a[n]; }"),
], ids=["ibt", "stripped", "stripped-no-pie", "two-styles", "libgcc", "atexit", "asan"])
def test_what_the_tools_add_is_not_counted(ftr, flags, text):
    Path("app.c").write_text(text)
    program = build(Path("app.c"), flags=flags.split())
    assert counts(ftr.json("check", program)["modules"][0]) == (2, 2)
    assert bare_sources(ftr, program) == []


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_cxx_is_fully_instrumented(optimised_ftr, compiler):
    Path("app.cpp").write_text("""
        struct A { virtual void a() {} };
        struct B { virtual void b() {} };
        struct C : A, B { C() {} ~C() {} void b() override {} } global;
        thread_local C local;
        int main() { local.a(); }""")
    program = build(Path("app.cpp"), compiler=compiler, flags=["-O2"])
    instrumented, total = counts(optimised_ftr.json("check", program)["modules"][0])
    assert instrumented == total > 0
    assert warnings(optimised_ftr, program) == []


def test_a_shared_inline_function_hides_no_file(ftr):
    inline = "inline int both() { return 0; }\n"
    program = link(compile_text("with.cpp", inline + "int main() { return both(); }"),
                   compile_text("without.cpp", inline + "int f() { return both(); }", None))
    assert bare_sources(ftr, program) == ["1  without.cpp"]


def test_files_of_one_name_in_two_folders(ftr, monkeypatch):
    for folder, text, style in ("x", MAIN, "cyg"), ("y", functions("f", 1), None):
        Path(folder).mkdir()
        with monkeypatch.context() as patch:
            patch.chdir(folder)
            compile_text("util.c", text, style)
    assert bare_sources(ftr, link(Path("x/util.c.o"), Path("y/util.c.o"))) == ["1  y/util.c"]


def test_without_debug_information(ftr):
    program = link(compile_text("with.c", MAIN, flags=["-g0"]),
                   compile_text("without.c", functions("b", 2), None, ["-g0"]))
    assert bare_sources(ftr, program) == ["2  (unknown: stripped, or built without -g)"]


def test_libraries(ftr):
    for name, style in ("hooked", "pg"), ("plain", None):
        Path(f"{name}.c").write_text(functions(name, 2))
        build(Path(f"{name}.c"), style=style, flags=["-shared", "-fPIC"], output=f"lib{name}.so")
    Path("app.c").write_text("int hooked0(int), plain0(int);\n"
                             "int main(void) { return hooked0(0) + plain0(0); }")
    program = build(Path("app.c"), style=None,
                    flags=["-L.", "-lhooked", "-lplain", "-Wl,-rpath,$ORIGIN"])
    modules = {Path(module["path"]).name: (module["hooks"], *counts(module))
               for module in ftr.json("check", program)["modules"]}
    assert modules.items() >= {"app": ([], 0, 1), "libhooked.so": ([HOOKS[pg_style()]], 2, 2),
                               "libplain.so": ([], 0, 2)}.items()
    assert "libc.so.6" in modules
    assert ftr.json("check", "libplain.so")["obstacle"] is None
    [warning] = warnings(ftr, program)
    assert "./app is not instrumented, so only calls in libraries" in warning


def test_an_object_file_is_refused(ftr):
    assert "not an ELF program" in ftr("check", compile_text("a.c", MAIN), status=1).stderr


@pytest.mark.parametrize("hooked, bare, debug, share", [
    (3, [400], "-g", "% of its functions"),
    (3, [40], "-g0", "90% of its functions"),
    (0, [1, 1], "-g", "66% of its functions"),
    (0, [1, 1], "-g0", "66% of its functions"),
    (9, [1, 1, 1], "-g", "75% of its source files"),
    (9, [2], "-g", None),
    (9, [], "-g", None),
])
def test_a_thin_trace(ftr, hooked, bare, debug, share):
    program = link(compile_text("main.c", MAIN + functions("a", hooked), flags=[debug]),
                   *(compile_text(f"bare{i}.c", functions(f"b{i}_", count), None, [debug])
                     for i, count in enumerate(bare)))
    found = warnings(ftr, program)
    assert len(found) == bool(share)
    assert all("is not instrumented" in text and share in text and "ftr check" in text
               for text in found)


@pytest.mark.parametrize("count, debug", [(20, "-g"), (3, "-g0")])
def test_functions_that_opt_out_make_no_trace_thin(ftr, count, debug):
    text = MAIN + functions("a", count, "__attribute__((no_instrument_function))")
    assert warnings(ftr, link(compile_text("main.c", text, flags=[debug]))) == []


@pytest.mark.parametrize("compiler, flag", [("gcc", "-static-libstdc++"),
                                            ("clang", "-fsanitize=undefined")])
def test_the_toolchains_libraries_make_no_trace_thin(optimised_ftr, compiler, flag):
    Path("app.cpp").write_text("#include <stdexcept>\n"
                               'int main() { try { throw std::range_error(""); } catch (...) {} }')
    assert warnings(optimised_ftr, build(Path("app.cpp"), compiler=compiler, flags=[flag])) == []


def test_empty_without_instrumentation(ftr):
    program = build("three_calls.c", style=None)
    [warning] = warnings(ftr, program)
    assert "has no instrumentation" in warning and "-finstrument-functions" in warning
    assert "compile them with -finstrument-functions or -pg" in ftr("check", program).stdout


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_empty_because_static(ftr, flag):
    program = build("three_calls.c", flags=[flag])
    [warning] = warnings(ftr, program)
    assert "statically linked" in warning and "libmcount.a" in warning
    assert "statically linked" in ftr.json("check", program)["obstacle"]
    cause, summary = warnings(ftr, script(f"{program}; true"))
    assert "statically linked" in cause and "could not be traced" in summary


def test_static_with_the_runtime_is_no_obstacle(ftr):
    program = build("three_calls.c", flags=["-static", BUILD / "libmcount.a"])
    check = ftr.json("check", program)
    assert (check["obstacle"], check["modules"][0]["instrumented"]) == (None, 3)
    assert warnings(ftr, program) == []


def test_empty_because_setuid(ftr):
    """Only root can give a file away; for anyone else, the system's su belongs to another user."""
    command = ["/bin/su", "--version"]
    if os.getuid() == 0:
        command = [build("three_calls.c")]
        os.chown(command[0], 65534, -1)
        os.chmod(command[0], 0o4755)
    [warning] = warnings(ftr, *command)
    assert "is setuid" in warning
    assert "is setuid" in ftr.json("check", command[0])["obstacle"]


def test_empty_because_32_bit(ftr):
    Path("old.s").write_text(".globl _start\n_start: mov $1, %eax; xor %ebx, %ebx; int $0x80\n")
    subprocess.run(["gcc", "-m32", "-nostdlib", "-static", "old.s", "-o", "old"], check=True)
    assert "Cannot be traced: ./old is a 32-bit program" in ftr("check", "./old").stdout
    # The status depends on whether the kernel runs such programs.
    assert "is a 32-bit program" in ftr("record", "./old", status=None).stderr


def test_empty_because_of_a_wrapper_script(ftr):
    [warning] = warnings(ftr, script(build("three_calls.c", style=None)))
    assert "./script is a script" in warning and "-finstrument-functions" in warning
    assert warnings(ftr, script(build("three_calls.c"))) == []


@pytest.mark.parametrize("how", ["plain", "deep", "apart"])
def test_a_plugin_that_cannot_see_the_hooks_is_reported(ftr, how):
    build("patching/isolated.c", flags=["-shared", "-fPIC"], output="plugin.so")
    result = ftr("record", build("patching/isolated.c"), how)
    assert result.stdout == "42\n"
    assert ("not traced: ./plugin.so" in result.stderr) == (how == "apart")
    assert ("answer" in ftr.calls()) == (how != "apart")


@pytest.mark.parametrize("style, hooks", [(None, "ftr.h"), ("cyg", "cyg")])
def test_regions_are_foretold(ftr, style, hooks):
    source = '#include <ftr.h>\nint main(void) { FTR_REGION("all"); return 0; }\n'
    program = link(compile_text("main.c", source, style, [f"-I{ROOT}/include"]))
    text = ftr("check", program).stdout
    assert text.splitlines()[2].split()[0] == hooks
    assert "app uses ftr.h, so 'ftr record' gives its regions" in text
    assert ("Its functions need hooks" in text) == (not style)
    first, *libraries = ftr.json("check", program)["modules"]
    assert first["uses_api"] and not any(library["uses_api"] for library in libraries)
    ftr("record", program)
    assert ftr.calls() == ({"main": 1, "all": 1} if style else {"all": 1})
