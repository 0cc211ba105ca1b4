"""-P and -U: which functions they choose, in which files and processes."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.building import LIBRARY, build
from support.patching import EVERYTHING, own_calls, record, skipped
from support.running import untraced

GETS = {"get", "get.part.0"}
PUTS = {"put", "put.isra.0"}
SHOP = {"shop::open", "shop::Till::open"}
NAMES = {"main", "get_all", "forget", *GETS, *PUTS, *SHOP}
LEAVES = {"main": 1, "leaf": 3}
PLUGIN = {"on_load": 1, "plugin_run": 1, "on_unload": 1, "set_value": 2}


def plain(source, *flags, **options):
    return build(source, style=None, flags=flags, **options)


def plugin(name="libfoo.so.1", *flags, style=None):
    return build("patching/lively_plugin.c", style=style, flags=[*LIBRARY, *flags], output=name)


# Patterns

@pytest.mark.parametrize("options, names", [
    ("-P .", NAMES),
    ("-P get", GETS),
    ("--patch put", PUTS),
    ("-P get_all -P forget", {"get_all", "forget"}),
    ("-P main;^for", {"main", "forget"}),
    ("-P g.t", {*GETS, "get_all", "forget"}),
    ("-P get$", {*GETS, "forget"}),
    ("--match regex -P ^(main|p.t)$", {"main", *PUTS}),
    ("--match glob -P get*", {*GETS, "get_all"}),
    ("-P ?et --match glob", GETS),
    ("--match glob -P get", GETS),
    ("-P shop::open", {"shop::open"}),
    ("-P ^shop::", SHOP),
    ("--match glob -P *::open", SHOP),
    ("-P . -U get", NAMES - GETS),
    ("-P . --unpatch get;put", NAMES - GETS - PUTS),
    ("-U get -P .", NAMES),
    ("-P . -U g.t -P forget", NAMES - GETS - {"get_all"}),
    ("-P get@pattern_names", GETS),
    ("-P . -U get@pattern_names", NAMES - GETS),
])
def test_patterns(optimised_ftr, options, names):
    record(optimised_ftr, *options.split(), plain("pattern_names.cpp"))
    assert own_calls(optimised_ftr) == {name: 1 + (name == "shop::open") for name in names}


def test_check_and_live_take_patterns_too(ftr):
    program = plain("pattern_names.cpp")
    options = ["--match", "glob", "-P", "*get*", "-U", "get"]
    executable, *libraries = ftr.json("check", *options, program)["modules"]
    assert executable["patching"] == {"matched": 2, "patched": 2, "skipped": []}
    assert {library["patching"] for library in libraries} == {None}
    output = ftr("live", "--no-libcall", "--no-comment", *options, program).stdout
    assert re.findall(r"(\w+)\(\);", output) == ["get_all", "forget"]


@pytest.mark.parametrize("command", ["record", "live", "check"])
@pytest.mark.parametrize("options", [["-P", "get("], ["-U", "main;[a"], ["--match", "fuzzy"]],
                         ids=" ".join)
def test_bad_pattern_is_refused_before_the_run(ftr, command, options):
    message = ftr(command, *options, "touch", *["ran"] * (command != "check"), status=2).stderr
    assert options[1].split(";")[-1] in message
    assert not os.listdir()


@pytest.mark.parametrize("pattern", ["lea", "^leaves", "leaf@libnone", "puts"])
def test_pattern_that_matches_nothing(ftr, pattern):
    message = ftr("record", "-P", "main", "-P", pattern, plain("leaves.c")).stderr
    [warning] = re.findall("ftr: warning: .*", message)
    assert pattern in warning
    assert own_calls(ftr) == {"main": 1}


# Functions that have hooks

@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("style", ["cyg", "pg", "fentry"])
def test_hooked_functions_are_counted_once(optimised_ftr, compiler, style):
    record(optimised_ftr, *EVERYTHING, build("leaves.c", style=style, compiler=compiler))
    assert own_calls(optimised_ftr) == LEAVES


@pytest.mark.parametrize("style", ["pg", "fentry"])
@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""), ("gcc", "-fno-pie -no-pie"), ("gcc", "-fcf-protection"), ("clang", "")])
def test_unpatch_removes_a_compiled_hook(optimised_ftr, style, compiler, flags):
    program = build("leaves.c", style=style, compiler=compiler, flags=flags.split())
    record(optimised_ftr, "-U", "leaf", program)
    assert own_calls(optimised_ftr) == {"main": 1}
    record(optimised_ftr, "-U", ".", "-P", "leaf", program)
    assert own_calls(optimised_ftr) == {"leaf": 3}


def test_an_xray_build(optimised_ftr):
    app = build("leaves.c", style=None, compiler="clang",
                flags=["-fxray-instrument", "-fxray-instruction-threshold=1"])
    record(optimised_ftr, "-P", "leaf", app)
    assert own_calls(optimised_ftr) == {"leaf": 3}
    assert "inferred" not in optimised_ftr("replay").stdout


def test_sled_does_nothing_unless_chosen(optimised_ftr):
    record(optimised_ftr, "-P", "leaf", plain("leaves.c", "-fpatchable-function-entry=5"))
    assert own_calls(optimised_ftr) == {"leaf": 3}


# Libraries

@pytest.mark.parametrize("module, files", [
    ("libfoo.so.1", ["libfoo.so.1"]),
    ("libfoo.so", ["libfoo.so.1"]),
    ("libfoo", ["libfoo.so.1", "libfoo-2.so"]),
    ("libfoob*", ["libfoobar.so"]),
    ("*", ["libfoo.so.1", "libfoo-2.so", "libfoobar.so"]),
])
def test_module_names(optimised_ftr, module, files):
    libraries = [plugin(name) for name in ("libfoo.so.1", "libfoo-2.so", "libfoobar.so")]
    record(optimised_ftr, "-P", f"set_value@{module}", plain("patching/reloader.c"), "1",
           *libraries)
    rows = optimised_ftr.json("report", "--no-libcall")["functions"]
    assert {Path(row["module"]).name: row["calls"] for row in rows} == dict.fromkeys(files, 2)


def test_default_modules(ftr):
    command = [plain("plugin_user.c", plugin())]
    record(ftr, *EVERYTHING, *command)
    assert own_calls(ftr) == {"main": 1}
    record(ftr, *EVERYTHING, "-P", ".@libfoo", "-U", "^on_|main", *command)
    assert own_calls(ftr) == {"plugin_run": 1, "set_value": 2}


def test_unpatch_reaches_a_library(optimised_ftr):
    record(optimised_ftr, "-U", "set_value", plain("patching/reloader.c"), "2", plugin(style="pg"))
    assert own_calls(optimised_ftr) == {"on_load": 2, "plugin_run": 2, "on_unload": 2}


LIBRARY_KINDS = ["-O0", "-fpatchable-function-entry=5", "-Wl,-z,now", "-fuse-ld=gold",
                 "-fuse-ld=lld", "-fuse-ld=mold"]


@pytest.mark.parametrize("flag", LIBRARY_KINDS)
def test_library_loaded_at_the_start(optimised_ftr, flag):
    record(optimised_ftr, "-P", ".@libfoo", plain("plugin_user.c", plugin("libfoo.so.1", flag)))
    assert own_calls(optimised_ftr) == PLUGIN
    # It is also a library call, and must show once.
    assert optimised_ftr.calls()["plugin_run"] == 1


@pytest.mark.loader
@pytest.mark.parametrize("flag", LIBRARY_KINDS)
def test_library_loaded_later(optimised_ftr, flag):
    record(optimised_ftr, "-P", ".@libfoo", plain("patching/reloader.c"), "2",
           plugin("libfoo.so.1", flag))
    assert own_calls(optimised_ftr) == {name: 2 * count for name, count in PLUGIN.items()}


@pytest.mark.loader
@pytest.mark.parametrize("at_start", [True, False])
def test_library_without_start_files(optimised_ftr, at_start):
    """Nothing announces it, so its constructors may be missed."""
    library = plugin("libfoo.so.1", "-nostartfiles")
    command = [plain("plugin_user.c", library)] if at_start else [plain("patching/reloader.c"), "1",
                                                                  library]
    record(optimised_ftr, "-P", ".@libfoo", *command, may_warn=True)
    calls = own_calls(optimised_ftr)
    assert calls["plugin_run"] == calls["on_unload"] == 1


@pytest.mark.parametrize("flag", ["-fplt", "-fno-plt", "-mtls-dialect=gnu2"])
def test_moved_look_up_of_a_thread_local(optimised_ftr, flag):
    Path("local.c").write_text("__thread int value = 7; int plugin_run(void) { return value; }")
    library = build(Path("local.c"), style=None, flags=[*LIBRARY, "-O2", flag])
    record(optimised_ftr, "-P", ".@local", plain("patching/reloader.c"), "1", library)
    assert own_calls(optimised_ftr) == {"plugin_run": 1}


def test_library_loaded_by_a_program_linked_with_pg(optimised_ftr):
    """Its own __gmon_start__ comes before any other."""
    record(optimised_ftr, "-P", ".@libfoo", build("patching/reloader.c", style="pg"), "1", plugin())
    assert own_calls(optimised_ftr) == {"main": 1, "count_mappings": 2, "run_plugin": 1, **PLUGIN}


def test_dependency_of_a_library_loaded_later(optimised_ftr):
    outer = plain("named_plugin.c", *LIBRARY, "-Wl,--no-as-needed", plugin(), output="outer.so")
    record(optimised_ftr, "-P", ".@libfoo", plain("patching/reloader.c"), "3", outer)
    assert own_calls(optimised_ftr) == {"on_load": 3, "on_unload": 3, "set_value": 6}


@pytest.mark.loader
def test_libraries_that_take_turns_at_one_address(ftr):
    libraries = [plugin("liba.so"), plugin("libb.so", "-O2", "-fno-inline", "-Dset_value=other"),
                 plugin("unchosen.so")]
    gained = record(ftr, "-P", "set_value@liba", "-P", "^other@libb", plain("patching/reloader.c"),
                    "150", *libraries)
    assert own_calls(ftr) == {"set_value": 300, "other": 300}
    assert int(gained) < 50


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_overwritten_library_gets_a_new_plan(optimised_ftr, build_id):
    flags = [*LIBRARY, f"-Wl,--build-id={build_id}"]
    plain("named_plugin.c", *flags, "-DNAME=first", output="plugin.so")
    plain("named_plugin.c", *flags, "-DNAME=other", "-fomit-frame-pointer", output="2.so")
    record(optimised_ftr, "-P", ".@plugin", plain("plugin_host.c", output="host"), "2.so")
    assert own_calls(optimised_ftr) == {"plugin_run": 2, "first": 1, "other": 1}


@pytest.mark.loader
@pytest.mark.parametrize("options", ["-P .@libc", "-P .@* --nest-libcall"])
def test_all_of_libc(optimised_ftr, options):
    program = plain("patching/libc_user.c")
    assert record(optimised_ftr, *options.split(), program, may_warn=True) == untraced(program)
    calls = optimised_ftr.calls()
    # Either alias may give the name.
    assert sum(calls.get(name, 0) for name in ("strverscmp", "__strverscmp")) == 400


def test_no_page_is_left_writable_and_executable(optimised_ftr):
    maps = record(optimised_ftr, "-P", ".@libc", "cat", "/proc/self/maps", may_warn=True)
    assert "r-xp" in maps and "rwx" not in maps


# Processes

@pytest.mark.parametrize("how", ["fork", "vfork"])
def test_child_and_the_program_it_starts(ftr, how):
    record(ftr, *EVERYTHING, plain("starter.c"), how, plain("leaves.c"))
    assert own_calls(ftr) == {"main": 2, "start": 1, "replace": 1, "in_child": 1, "leaf": 5,
                              "afterwards": 10000}


def test_program_run_again_by_a_script(optimised_ftr):
    program = plain("leaves.c")
    result = optimised_ftr("record", "-P", "leaf", "sh", "-c", f"{program} & {program} 4; wait")
    assert own_calls(optimised_ftr) == {"leaf": 7}
    assert result.stderr.count("ftr: patched 1 of 1 function") == 1


@pytest.mark.loader
def test_fork_while_a_library_is_being_planned(optimised_ftr):
    result = optimised_ftr("record", "-P", ".@libstdc++", plain("patching/fork_during_load.c"))
    # glibc itself leaves its lock held in a child that is forked at just the wrong moment.
    assert int(result.stdout) <= 2


# Stripped files

def strip(program):
    subprocess.run(["objcopy", "--only-keep-debug", program, "names.debug"], check=True)
    subprocess.run(["objcopy", "--strip-all", "--add-gnu-debuglink=names.debug", program],
                   check=True)
    return program


def test_stripped_program_with_a_debug_file(ftr):
    program = plain("patching/calculator.c", "-O2")
    output = record(ftr, *EVERYTHING, program)
    calls, reasons = own_calls(ftr), skipped(ftr, program)
    assert record(ftr, *EVERYTHING, strip(program)) == output
    assert (own_calls(ftr), skipped(ftr, program)) == (calls, reasons)


@pytest.mark.parametrize("debug_file", ["missing", "stale"])
def test_stripped_program_has_names_only_for_its_exports(optimised_ftr, debug_file):
    program = strip(plain("leaves.c", "-rdynamic"))
    os.remove("names.debug")
    if debug_file == "stale":
        shutil.copy(plain("patching/calculator.c", "-O2"), "names.debug")
    optimised_ftr("record", *EVERYTHING, program)
    calls = own_calls(optimised_ftr)
    assert calls.pop("main") == 1 and 3 in calls.values()
    assert all(name.startswith("leaves+0x") for name in calls)


def test_among_thousands_of_names_the_last_that_matches_decides(ftr):
    names = [f"f{number}" for number in range(2000)]
    Path("many.c").write_text(
        "".join(f"volatile int {name}_; void {name}(void) {{ {name}_++; }}\n" for name in names)
        + "int main(void) {" + "".join(f"{name}();" for name in names) + "}")
    record(ftr, "-P", ";".join(names[::2]), "-U", "0$", "-P", ";".join(names[::100]),
           "-U", ";".join(f"^{name}$" for name in names[::200]),
           plain(Path("many.c").resolve()))
    assert own_calls(ftr) == {name: 1 for n, name in enumerate(names)
                              if n % 2 == 0 and (n % 10 or n % 200 == 100)}
