"""Each kind of program and library is recorded, and all its calls are counted."""

import re
import sysconfig
from pathlib import Path

import pytest

from support.building import LIBRARY, build
from support.marks import every_style, runtime_only
from support.paths import BUILD
from support.recording import both_returns, outline, record
from support.running import untraced


@every_style
@pytest.mark.parametrize("flags", [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"]], ids=" ".join)
@runtime_only
def test_executable_and_shared_library(ftr, style, flags):
    build("named_plugin.c", style=style, flags=LIBRARY, output="plugin.so")
    record(ftr, build("plugin_user.c", style=style, flags=[*flags, "./plugin.so"]))
    assert outline(ftr) == ["main() {", "  plugin_run() {", "    inner();", "  }", "}"]
    modules = {row["name"]: Path(row["module"]).name for row in ftr.json("report")["functions"]}
    assert modules == {"main": "plugin_user", "plugin_run": "plugin.so", "inner": "plugin.so"}


@pytest.mark.loader
@both_returns
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_plugin_is_overwritten_reloaded_and_deleted(ftr, style, build_id):
    flags = [*LIBRARY, f"-Wl,--build-id={build_id}"]
    for name, output in ("first", "plugin.so"), ("second", "2.so"), ("third", "3.so"):
        build("named_plugin.c", style=style, flags=[*flags, f"-DNAME={name}"], output=output)
    record(ftr, build("plugin_host.c"), "2.so", "3.so")
    assert ftr.own_calls() == {"main": 1, "run_plugin": 3, "overwrite": 2, "plugin_run": 3,
                               "first": 1, "second": 1, "third": 1}


def test_executable_is_overwritten_between_runs(ftr):
    build("leaves.c", output="app")
    build("leaves.c", flags=["-Dleaf=other"], output="next")
    record(ftr, "sh", "-c", "./app && cat next > app && ./app")
    assert ftr.own_calls() == {"main": 2, "leaf": 3, "other": 3}


@both_returns
@runtime_only
def test_extension_under_the_systems_python(ftr, style):
    build("record/python_extension.c", style=style, output="extension.so",
          flags=[*LIBRARY, "-I" + sysconfig.get_path("include")])
    script = "import extension; print(extension.triangle(100), extension.triangle(3))"
    assert ftr("record", "--no-python", "/usr/bin/python3", "-c", script).stdout == "5050 6\n"
    assert ftr.own_calls() == {"PyInit_extension": 1, "triangle": 2, "add": 103}


@every_style
@pytest.mark.parametrize("linking", ["-static", "-static-pie"])
@runtime_only
def test_static_program(ftr, style, linking):
    program = build("record/static_family.c", style=style, flags=[linking, BUILD / "libmcount.a"])
    record(ftr, program, "word")
    assert ftr.own_calls() == {"main": 1, "in_thread": 1, "in_child": 1}
    assert [(process["command"], process["ended_by"]) for process in
            ftr.json("info")["processes"]] == [([program, "word"], "exit")] * 2
    untraced(program)
    assert not Path("gmon.out").exists()


@every_style
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@runtime_only
def test_nested_function(ftr, style, level):
    record(ftr, build("record/nested_function.c", style=style, flags=[level]))
    assert [re.sub(r"\.\w+", "", line) for line in outline(ftr)] == [
        "main() {", *["  add();"] * 4, "}"]


@every_style
@runtime_only
def test_tail_calls_to_the_loader(ftr, style):
    build("named_plugin.c", style=None, flags=LIBRARY, output="plugin.so")
    assert record(ftr,
                  build("record/tail_loader.c", style=style, flags=["-O2"])) == "loaded found\n"
    assert outline(ftr) == ["main() {", "  load();", "  find_next();", "}"]


@pytest.mark.parametrize("flags, wrapper", [
    (["-Wl,--no-as-needed", "-l:libunwind.so.8"], []),
    (["-Wl,--no-as-needed", "-l:libunwind.so.8"], ["env"]),
    (["-static-libgcc", "-static-libstdc++"], []),
    (["-static", BUILD / "libmcount.a"], []),
], ids=["libunwind", "libunwind-in-child", "static-libgcc", "static"])
@runtime_only
def test_throw_with_other_unwinders(ftr, flags, wrapper):
    program = build("throws.cpp", style="pg", flags=flags)
    assert ftr("record", *wrapper, program).stdout == "6 6\n"
    assert ftr.own_calls() == {"main": 1, "middle": 3, "thrower": 3, "Guard::~Guard": 6}


@runtime_only
def test_throw_in_a_plugin_that_brings_libunwind(ftr):
    build("throws.cpp", style="pg", output="plugin.so",
          flags=["-shared", "-fPIC", "-Wl,--no-as-needed", "-l:libunwind.so.8"])
    Path("host.c").write_text("""
        #include <dlfcn.h>
        int main(void) { return ((int (*)(void))dlsym(dlopen("./plugin.so", 2), "main"))(); }""")
    assert ftr("record", build(Path("host.c"), style="pg")).stdout == "6 6\n"
    assert ftr.own_calls() == {"main": 2, "middle": 3, "thrower": 3, "Guard::~Guard": 6}


@pytest.mark.parametrize("compiler, style", [("gcc", "pg"), ("clang", "cyg")])
@runtime_only
def test_program_built_with_asan(ftr, style, compiler):
    options = {"style": style, "compiler": compiler, "flags": ["-fsanitize=address"]}
    ftr("record", build("starter.c", **options), "vfork", build("leaves.c", **options))
    calls = ftr.calls()
    assert (calls["leaf"], calls["in_child"], calls["afterwards"]) == (5, 1, 10000)


@pytest.mark.loader
@every_style
@runtime_only
def test_calls_before_constructors(ftr, style):
    record(ftr, build("record/early_calls.c", style=style))
    calls = ftr.own_calls()
    assert calls.pop("resolve", 0) + calls.pop("indirect", 0) == 1
    assert calls == {"before_init": 1, "leaf": 2, "main": 1, "chosen": 1}


@both_returns
@runtime_only
def test_static_program_survives_hooks_in_a_resolver(ftr, style):
    record(ftr,
           build("record/early_calls.c", style=style, flags=["-static", BUILD / "libmcount.a"]))
    assert ftr.own_calls() == {"before_init": 1, "leaf": 1, "main": 1, "chosen": 1}


@every_style
def test_monotonic_clock(ftr, style):
    record(ftr, "--clock", "mono", build("leaves.c", style=style), "20000")
    info = ftr.json("info")
    assert info["machine"]["clock"] == "mono"
    assert 0 < info["times"]["inside_ns"] < info["times"]["wall_ns"]
    assert ftr.own_calls() == {"main": 1, "leaf": 20000}


@pytest.mark.loader
@runtime_only
def test_library_that_is_not_linked_at_zero(ftr):
    Path("far.c").write_text("int far(int n) { return n; }")
    Path("near.c").write_text("int far(int); int main(void) { return far(0) + far(0); }")
    build(Path("far.c"), flags=[*LIBRARY, "-Wl,-Ttext-segment=0x30000000"], output="libfar.so")
    record(ftr, build(Path("near.c"), flags=["./libfar.so"]))
    assert ftr.calls() == {"main": 1, "far": 2}


@pytest.mark.loader
@runtime_only
@pytest.mark.parametrize("options", [[], ["-P", ".@*plugin*"]], ids=["hooks", "patches"])
def test_threads_load_and_unload_at_once(ftr, options):
    Path("plugin.c").write_text("int plugin_run(void) { static volatile int n; return n += 2; }")
    plugins = [build(Path("plugin.c"), style=None if options else "cyg", flags=LIBRARY,
                     output=f"plugin{i}.so") for i in range(4)]
    assert ftr("record", *options, build("record/busy_loaders.c"), "200",
               *plugins).stdout == "done\n"
    assert ftr.own_calls()["plugin_run"] == 4 * 200
