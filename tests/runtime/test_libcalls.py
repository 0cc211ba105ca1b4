"""Library calls: each is counted once, under its imported name, and the program is undisturbed."""

import os
import re
import shutil
import signal
import subprocess

import pytest

from support.building import LINKERS
from support.libcalls import (BINDINGS, CALLBACK_PATHS, CALLEE, LAYOUTS, LAZY, LIBC, LIBCALLEE,
                              LINKING_OUTPUT, LINKING_PATHS, NOW, PIE, SOURCES, all_hold,
                              both_compilers, build, build_callee, build_caller, build_library,
                              calls_into, check_linking, every_binding, every_layout, every_linker,
                              forced, paths, paths_from, record, replay)
from support.marks import every_style

# Compilers and linkers


@every_linker
@every_layout
def test_layouts(optimised_ftr, linker, layout):
    check_linking(optimised_ftr, build_caller("linking.c", f"-fuse-ld={linker}", *LAYOUTS[layout]))


@pytest.mark.parametrize("linker, layout, level", [
    ("bfd", "lazy", "-Os"), ("lld", "fixed-lazy", "-O2"), ("bfd", "no-plt", "-O0"),
    ("gold", "no-plt", "-Os"), ("lld", "no-plt", "-O2"), ("mold", "no-plt", "-O2"),
    ("bfd", "fixed-no-plt", "-O2")])
def test_layouts_from_clang(optimised_ftr, linker, layout, level):
    check_linking(optimised_ftr, build_caller("linking.c", f"-fuse-ld={linker}", *LAYOUTS[layout],
                                              level, compiler="clang"))


@pytest.mark.parametrize("linker, option", [
    ("bfd", "ibtplt"), ("lld", "force-ibt"), ("mold", "ibt"), ("lld", "retpolineplt")])
@pytest.mark.parametrize("layout", ["lazy", "now", "fixed-lazy"])
def test_hardened_plts(optimised_ftr, linker, option, layout):
    check_linking(optimised_ftr, build_caller("linking.c", f"-fuse-ld={linker}", "-fcf-protection",
                                              f"-Wl,-z,{option}", *LAYOUTS[layout]))


@pytest.mark.loader
def test_holes_between_segments(optimised_ftr):
    check_linking(optimised_ftr, build_caller("linking.c", "-Wl,-z,max-page-size=0x200000"))


@every_binding
def test_stripped_program(ftr, binding):
    check_linking(ftr, build_caller("linking.c", "-s", *BINDINGS[binding]))


@pytest.mark.parametrize("variable", ["LD_BIND_NOW", "LD_BIND_NOT"])
def test_binding_chosen_by_the_environment(optimised_ftr, variable):
    check_linking(optimised_ftr, build_caller("linking.c", *BINDINGS["lazy"]), env={variable: "1"})


@both_compilers
@every_style
@pytest.mark.parametrize("binding", ["lazy", "no-plt"])
def test_calls_nest_under_their_callers(optimised_ftr, compiler, style, binding):
    program = build_caller("linking.c", *BINDINGS[binding], style=style, compiler=compiler)
    assert record(optimised_ftr, "", program) == LINKING_OUTPUT
    assert paths(optimised_ftr) == LINKING_PATHS
    assert "inferred" not in "".join(replay(optimised_ftr))


@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
def test_rust(optimised_ftr):
    build_callee()
    subprocess.run(["rustc", "-O", SOURCES / "caller.rs", "-L.", "-lcallee",
                    "-Clink-arg=-Wl,-rpath,$ORIGIN"], check=True)
    assert record(optimised_ftr, "--force", "./caller") == "201\n"
    assert calls_into(optimised_ftr, LIBCALLEE) == {"once": 1, "looped": 100}


@both_compilers
@pytest.mark.parametrize("linker, layout", [
    *(("bfd", layout) for layout in ["lazy", "no-plt", "fixed-lazy", "fixed-no-plt"]),
    ("lld", "no-plt"), ("mold", "lazy")])
def test_function_pointers_stay_equal(optimised_ftr, compiler, linker, layout):
    program = build_caller("pointers.c", f"-fuse-ld={linker}", *LAYOUTS[layout], compiler=compiler)
    assert all_hold(record(optimised_ftr, "--force", program))
    calls = calls_into(optimised_ftr, LIBCALLEE)
    # At a fixed address, a function's PLT entry is its address, so every call goes through it.
    assert calls.pop("pointed", 0) == (3 if layout == "fixed-lazy" else 0)
    # Without a PLT, clang calls these through the very register that it keeps as a value.
    if compiler == "gcc" or "no-plt" not in layout:
        assert calls == {"taken": 10, "looped": 10, "tail": 10, "other_tail": 10,
                         "address_of_taken": 1, "apply": 1}


@every_binding
@pytest.mark.parametrize("clock", ["auto", "mono"])
def test_arguments_and_results(optimised_ftr, binding, clock):
    library = build_library("registers_library.c", "libregisters.so")
    program = build("registers.c", *BINDINGS[binding], library)
    wrong, has_avx = record(optimised_ftr, f"--force --clock {clock}", program).split()
    assert wrong == "0"
    names = "sum_doubles weigh_longs divide turn widen swap reverse".split()
    assert calls_into(optimised_ftr, "libregisters.so") == {
        "vector_count": 40000, **dict.fromkeys(names + ["weigh_quads"] * int(has_avx), 20000)}


# The loader

@every_binding
@pytest.mark.parametrize("style", [None, "pg"])
def test_loader_sees_the_real_caller(optimised_ftr, binding, style):
    os.mkdir("near")
    for name in "first", "second":
        build_library("../named_plugin.c", f"near/{name}.so")
    program = build_caller("loader.c", *BINDINGS[binding], "-Wl,-rpath,$ORIGIN/near", style=style)
    assert all_hold(record(optimised_ftr, forced(style), program, may_warn="dlmopen"))
    assert calls_into(optimised_ftr, LIBC).items() >= {
        "dlsym": 1, "dlvsym": 1, "dlopen": 3, "dlmopen": 1, "dlerror": 1, "printf": 7}.items()
    assert not [line for line in replay(optimised_ftr) if "inferred" in line]


@every_binding
def test_loader_calls_end_when_they_return(ftr, binding):
    build_library("../named_plugin.c", "plugin.so")
    program = build("loading.c", *BINDINGS[binding], style="pg")
    ftr("record", "-a", program)
    lines = [re.sub(r"0x\w+", "0x", line) for line in replay(ftr, "-D", "2", "--no-sched")]
    assert [line.strip() for line in lines if re.match("  dl", line)] == [
        'dlopen("./absent.so", RTLD_NOW) = NULL;', 'dlopen("./plugin.so", RTLD_NOW) = 0x;',
        'dlsym(0x, "absent") = NULL;']
    assert "end inferred" not in ftr("report").stdout


@pytest.mark.loader
@pytest.mark.parametrize("options", ["", "--no-libcall"])
def test_constructor_unwinds_through_dlopen(optimised_ftr, options):
    build_library("constructor.cpp", "plugin.so", "-DPLUGIN")
    program = build("constructor.cpp", "-rdynamic", style="pg")
    assert record(optimised_ftr, options, program) == "found main\ncaught 7\n"


@every_binding
@pytest.mark.parametrize("options", ["--force", "--force -l"])
def test_interposed_function_belongs_to_the_preloaded_library(optimised_ftr, binding, options):
    env = {"LD_PRELOAD": build_library("interposer.c", "interposer.so")}
    program = build_caller("linking.c", *BINDINGS[binding])
    assert record(optimised_ftr, options, program, env=env).startswith("once 1001\n")
    assert calls_into(optimised_ftr, "interposer.so") == {"once": 1}
    assert "once" not in calls_into(optimised_ftr, LIBCALLEE)


def build_late():
    """The program is linked with a library that then loses the function."""
    build_library("../named_plugin.c", "libearly.so")
    program = build("late.c", *BINDINGS["lazy"], "./libearly.so", style="pg")
    os.rename("libearly.so", "later.so")
    build_library("interposer.c", "libearly.so")
    return program


def test_missing_function_that_is_never_called(ftr):
    record(ftr, "", build_late())
    assert paths(ftr) == {"main": 1}


def test_missing_function_fails_as_it_does_untraced(ftr):
    message = ftr("record", build_late(), "call", status=127).stderr
    assert "./late: symbol lookup error: ./late: undefined symbol: plugin_run\n" in message


@pytest.mark.parametrize("steps", ["./later.so call call", "./later.so call close call"])
def test_function_that_a_later_dlopen_supplies(ftr, steps):
    """Binding to a library keeps it loaded, so the call after dlclose works too."""
    assert record(ftr, "", build_late(), *steps.split()) == "7\n7\n"
    assert calls_into(ftr, "later.so") == {"plugin_run": 2}


def test_library_that_is_closed_before_the_first_call_is_not_bound(optimised_ftr):
    program = build_late()
    shutil.copy("later.so", "last.so")
    assert record(optimised_ftr, "", program, "./later.so", "close", "./last.so", "call") == "7\n"
    assert calls_into(optimised_ftr, "last.so") == {"plugin_run": 1}


@pytest.mark.parametrize("linker, layout", [
    *(("bfd", layout) for layout in LAYOUTS), *((linker, "lazy") for linker in LINKERS[1:])])
def test_weak_functions(optimised_ftr, linker, layout):
    program = build_caller("weak.c", f"-fuse-ld={linker}", *LAYOUTS[layout])
    assert record(optimised_ftr, "--force", program) == "7 -1\n"
    assert paths(optimised_ftr) == {"optional": 1, "printf": 1}


def test_threads_race_to_bind(optimised_ftr):
    slow = build_library("slow_binding.c", "slow.so")
    program = build_caller("race.c", *BINDINGS["lazy"], style="pg")
    assert record(optimised_ftr, "", program, env={"LD_PRELOAD": slow}) == "21400\n" * 8
    assert paths_from(optimised_ftr, "race") == {
        "race": 8, "race/pthread_barrier_wait": 40,
        **{f"race/{name}": 800 for name in ["once", "looped", "tail", "picked", "versioned"]}}
    assert calls_into(optimised_ftr, "slow.so") == {"picked": 800}


# Calls that return twice or never

CHILDREN = {"looped": 3, "_exit": 3, "waitpid": 3, "once": 3, "printf": 1}
THREAD = {"pthread_create": 1, "pthread_join": 1, "apply": 1, "once": 1, "printf": 1}
EXIT = {"__cxa_atexit": 1, "exit": 1, "once": 1, "dprintf": 1}
# The exit status and all library calls.
ESCAPES = {
    "longjmp": (0, {"_setjmp": 3, "apply": 3, "longjmp": 3, "once": 3, "printf": 1}),
    "retries": (0, {"_setjmp": 1, "longjmp": 2, "once": 3, "printf": 1}),
    "siglongjmp": (0, {"signal": 1, "__sigsetjmp": 3, "raise": 3, "siglongjmp": 3, "once": 3,
                       "printf": 1}),
    "setcontext": (0, {"getcontext": 1, "setcontext": 2, "once": 3, "printf": 1}),
    "swapcontext": (0, {"getcontext": 1, "makecontext": 1, "swapcontext": 6, "looped": 3, "once": 3,
                        "printf": 1}),
    "fork": (0, {"fork": 3, **CHILDREN}),
    "vfork": (0, {"vfork": 3, **CHILDREN}),
    "exec": (3, {"execl": 1, **EXIT}),
    "exit": (3, EXIT),
    "abort": (-signal.SIGABRT, {"once": 1, "abort": 1}),
    "pthread_exit": (0, {"pthread_exit": 1, **THREAD}),
    "cancel": (0, {"pthread_self": 1, "pthread_cancel": 1, "pause": 1, **THREAD}),
    "backtrace": (0, {"apply": 1, "backtrace": 1, "printf": 1}),
}


def record_escape(ftr, way, style, binding="lazy", options=""):
    program = build_caller("escapes.c", "-fexceptions", *BINDINGS[binding], style=style)
    record(ftr, f"{forced(style)} {options}", program, way, status=ESCAPES[way][0])


@pytest.mark.parametrize("way", ESCAPES)
@pytest.mark.parametrize("style, binding", [(None, "lazy"), ("cyg", "no-plt"), ("fentry", "now")])
def test_escapes(optimised_ftr, way, style, binding):
    record_escape(optimised_ftr, way, style, binding)
    assert calls_into(optimised_ftr, LIBC, LIBCALLEE) == ESCAPES[way][1]


@pytest.mark.parametrize("way", ESCAPES)
def test_escapes_with_nested_calls(optimised_ftr, way):
    record_escape(optimised_ftr, way, None, options="-l")
    assert calls_into(optimised_ftr, LIBCALLEE) == {
        name: count for name, count in ESCAPES[way][1].items()
        if name in ("apply", "once", "looped")}


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_second_return_of_setjmp_is_resumed(ftr, style):
    record_escape(ftr, "longjmp", style)
    assert paths(ftr) == {"main": 1, "main/printf": 1, "main/with_longjmp": 1, **{
        f"main/with_longjmp/{path}": 3
        for path in ["_setjmp", "apply", "apply/jump_out", "apply/jump_out/longjmp", "once"]}}
    assert [line for line in replay(ftr) if "_setjmp" in line] == [
        "    _setjmp();", "    /* resumed */ _setjmp();"] * 3


def test_second_return_of_setjmp_has_its_value(ftr):
    ftr("record", "-R", "setjmp$@retval/d32", build("loading.c", style="pg"), "jump")
    assert [line.strip() for line in replay(ftr) if "setjmp" in line] == [
        "_setjmp() = 0;", "/* resumed */ _setjmp() = 42;"]


@pytest.mark.parametrize("way", ["fork", "vfork"])
def test_child_returns_from_its_parents_call(optimised_ftr, way):
    record_escape(optimised_ftr, way, "pg")
    assert paths(optimised_ftr) == {"main": 1, "main/printf": 1, f"main/with_{way}": 1, **{
        f"main/with_{way}/{name}": 3 for name in [way, "looped", "_exit", "waitpid", "once"]}}


def test_exit_handlers_run_inside_exit(optimised_ftr):
    record_escape(optimised_ftr, "exit", "pg")
    assert paths(optimised_ftr)["main/with_exit/exit/at_exit/once"] == 1


@pytest.mark.parametrize("compiler, style, binding, options", [
    ("gcc", None, "lazy", "--force"), ("gcc", None, "no-plt", "--force -l"),
    ("gcc", "pg", "now", ""), ("gcc", "cyg", "lazy", "-l"), ("clang", "cyg", "no-plt", "")])
def test_exceptions(optimised_ftr, compiler, style, binding, options):
    program = build_caller("throws.cpp", *BINDINGS[binding], style=style, compiler=compiler)
    assert record(optimised_ftr, options, program) == "12\n"
    assert calls_into(optimised_ftr, LIBCALLEE) == {"apply": 6, "looped": 3, "once": 3, "tail": 1}
    top = "main/" if style else ""
    inner = "main/apply/rethrower/apply/thrower/" if style else "apply/apply/"
    assert paths(optimised_ftr).items() >= {
        f"{top}apply": 3, f"{top}once": 3, f"{top}tail": 1, f"{top}printf": 1,
        f"{top}std::locale::locale": 1,
        f"{inner}__cxa_throw": 3, f"{inner}looped": 3}.items()


# Libraries' own functions and calls

NESTED_PATHS = {**CALLBACK_PATHS, "main/relay/strlen": 1, "main/relay/once": 1}


@every_style
@pytest.mark.parametrize("style_of_program, binding", [("cyg", "lazy"), ("pg", "no-plt")])
@pytest.mark.parametrize("options", ["", "-l"])
def test_call_into_an_instrumented_library_shows_once(optimised_ftr, style, style_of_program,
                                                      binding, options):
    program = build_caller("callback.c", *BINDINGS[binding], style=style_of_program)
    build_callee(style=style)
    record(optimised_ftr, options, program)
    assert paths_from(optimised_ftr, "main") == (NESTED_PATHS if options else
                                                 {**CALLBACK_PATHS, "main/relay/once": 1})


def test_function_without_hooks_in_an_instrumented_library(optimised_ftr):
    program = build_caller("callback.c", style="cyg")
    build_callee("-finstrument-functions-exclude-function-list=relay", style="cyg")
    record(optimised_ftr, "", program)
    assert paths(optimised_ftr) == {**CALLBACK_PATHS, "main/relay/once": 1}


@every_binding
@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_nested_calls_of_a_startup_library(optimised_ftr, binding, style):
    program = build_caller("callback.c", style=style)
    build_callee(*(flag for flag in BINDINGS[binding] if flag not in PIE))
    record(optimised_ftr, "", program)
    assert paths(optimised_ftr) == CALLBACK_PATHS
    record(optimised_ftr, "--nest-libcall", program)
    assert paths_from(optimised_ftr, "main") == NESTED_PATHS


@pytest.mark.parametrize("style, mode, flags", [
    (None, "lazy", LAZY), (None, "now", LAZY), (None, "deep", LAZY), ("cyg", "lazy", NOW),
    ("pg", "lazy", LAZY), ("pg", "now", ["-fno-plt"])])
def test_nested_calls_of_a_plugin(optimised_ftr, style, mode, flags):
    """Only the plugin's own scope has libcallee.so."""
    build_callee()
    plugin = build_library("plugin.c", "plugin.so", *flags, *CALLEE)
    program = build("host.c", style=style)
    command = [program, "1", mode, plugin]
    assert record(optimised_ftr, forced(style), *command) == "4\n"
    assert calls_into(optimised_ftr, LIBCALLEE) == {}
    record(optimised_ftr, forced(style) + " -l", *command)
    assert calls_into(optimised_ftr, LIBCALLEE) == {"tail": 1, "once": 1, "looped": 1,
                                                    "other_tail": 1}


def test_calls_after_dlsym_are_not_its_callees(optimised_ftr):
    build_callee()
    plugin = build_library("plugin.c", "plugin.so", *CALLEE)
    record(optimised_ftr, "--force -l", build("host.c"), "1", "now", plugin)
    assert paths(optimised_ftr).items() >= {"dlopen/tail": 1, "dlsym": 1, "once": 1, "looped": 1,
                                            "dlclose/other_tail": 1}.items()


def test_runtimes_own_calls_are_not_shown(optimised_ftr):
    """The program looks up no symbol, which is what libc makes this call for."""
    record(optimised_ftr, "--force -l", build_caller("callback.c"))
    assert "_dl_find_dso_for_object" not in optimised_ftr.calls()


@pytest.mark.loader
def test_plugins_take_turns_at_one_address(ftr):
    build_callee()
    build_callee(output="libsecond.so")
    first = build_library("plugin.c", "first.so", *LAZY, *CALLEE)
    second = build_library("plugin.c", "second.so", "-fno-plt", "-Dlooped=taken", "./libsecond.so")
    assert record(ftr, "-l", build("host.c", style="pg"), "200", "lazy", first, second) == "2200\n"
    shared = {"tail": 200, "once": 200, "other_tail": 200}
    assert calls_into(ftr, LIBCALLEE) == {"looped": 200, **shared}
    assert calls_into(ftr, "libsecond.so") == {"taken": 200, **shared}


@pytest.mark.parametrize("mode, output, module", [("lazy", "1004\n", "interposer.so"),
                                                  ("deep", "4\n", LIBCALLEE)])
def test_plugin_binds_in_its_own_order(optimised_ftr, mode, output, module):
    build_callee()
    env = {"LD_PRELOAD": build_library("interposer.c", "interposer.so", *CALLEE)}
    plugin = build_library("plugin.c", "plugin.so", *LAZY, *CALLEE)
    assert record(optimised_ftr, "--force -l", build("host.c"), "1", mode, plugin,
                  env=env) == output
    assert calls_into(optimised_ftr, module)["once"] == 1
