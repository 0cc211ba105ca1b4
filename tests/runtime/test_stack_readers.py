"""Code that reads return addresses off the stack finds them as they are untraced."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.building import LIBRARY, build
from support.marks import runtime_only
from support.running import untraced

WAYS = {"pg": ("pg", []), "cyg": ("cyg", []), "patched": (None, ["-P", "."])}
each_way = pytest.mark.parametrize("style, options", WAYS.values(), ids=WAYS)


def steady(report):
    """Without what differs between any two runs, or ftr's own lines."""
    lines = [line for line in report.splitlines()
             if not line.startswith("ftr: ") and "<unknown module>" not in line]
    text = re.split("Shadow bytes", "\n".join(lines))[0]
    return re.sub(r"(?<!\+)0x[0-9a-f]+|==\d+==|[pt]id=\d+(, running|, finished)?", "", text)


def check_same_report(ftr, options, command, expected, **variables):
    environment = {**os.environ, "UBSAN_OPTIONS": "print_stacktrace=1", **variables}
    bare = subprocess.run(command, capture_output=True, text=True, env=environment)
    if expected not in bare.stderr:
        pytest.skip(f"this sanitizer does not work here: {bare.stderr:.100}")
    traced = subprocess.run([ftr.path, "record", *options, *command], capture_output=True,
                            text=True, env=environment)
    assert (traced.returncode, steady(traced.stderr)) == (bare.returncode, steady(bare.stderr))
    assert ftr.calls().items() >= {"main": 1, "err": 1, "grab": 1}.items()


@each_way
@pytest.mark.parametrize("compiler, flags, bug, expected", [
    ("gcc", "-fsanitize=address", "freed", "heap-use-after-free"),
    ("gcc", "-fsanitize=address", "leak", "Direct leak of 77"),
    ("gcc", "-fsanitize=address -DOWN_OPTIONS", "freed", "heap-use-after-free"),
    ("gcc", "-fsanitize=address -static-libasan", "freed", "heap-use-after-free"),
    ("gcc", "-fsanitize=leak", "leak", "Direct leak of 77"),
    ("gcc", "-fsanitize=thread", "race", "data race"),
    ("gcc", "-fsanitize=undefined", "overflow", "signed integer overflow"),
    ("clang", "-fsanitize=address", "freed", "heap-use-after-free"),
    ("clang", "-fsanitize=memory -fsanitize-memory-track-origins", "uninitialised",
     "use-of-uninitialized-value")])
def test_sanitizer_reports_the_same(optimised_ftr, style, options, compiler, flags, bug, expected):
    program = build("runtime/sanitized.c", style=style, compiler=compiler, flags=flags.split())
    if compiler == "clang" and options:
        options = ["-P", "^(main|err|grab)$"]
    check_same_report(optimised_ftr, options, [program, bug], expected)


@runtime_only
def test_sanitized_program_that_a_script_starts(ftr):
    program = build("runtime/sanitized.c", style="pg",
                    flags=["-fsanitize=address", "-DOWN_OPTIONS"])
    Path("known").write_text("leak:err\n")
    environment = {**os.environ, "LSAN_OPTIONS": "suppressions=known",
                   "ASAN_OPTIONS": "color=never"}
    ftr("record", "sh", "-c", f"{program} leak", env=environment)
    ftr("record", "sh", "-c", f"{program} freed 2>/dev/null", env=environment, status=33)


def test_generated_code_finds_its_frames(ftr):
    assert ftr("record", build("runtime/generated_caller.c", style="pg")).stdout == "found\n" * 2
    assert ftr.calls()["called_back"] == 2


MACHINES = {
    "go": 'const char info[] __attribute__((section(".go.buildinfo"), used)) = "x";',
    "ocaml": "void caml_start_program(void) {}",
    "stripped ocaml": 'const char *variable = "CAMLRUNPARAM";',
    "ghc": "void stg_returnToStackTop(void) {}",
    "dart": "const char _kDartIsolateSnapshotInstructions[1];",
}


@pytest.mark.parametrize("machine", MACHINES)
def test_machine_in_a_file_finds_its_frames(ftr, machine):
    Path("machine.c").write_text(MACHINES[machine] + """
        int run(void *(*native)(void)) {
            char *address = native();
            return address > (char *)run && address < (char *)run + 100;
        }""")
    Path("native.c").write_text("""
        int run(void *(*native)(void));
        void *native(void) { return __builtin_return_address(0); }
        int main(void) { return !run(native); }""")
    flags = [*LIBRARY, *(["-s"] if "stripped" in machine else [])]
    library = build(Path("machine.c"), style=None, flags=flags, output="libmachine.so")
    ftr("record", "-P", ".@libmachine", build(Path("native.c"), style="pg", flags=[library]))
    assert ftr.own_calls() == {"main": 1, "native": 1}


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_v8_finds_its_frames(optimised_ftr):
    Path("app.js").write_text("const f = n => n ? f(n - 1) : new Error().stack.split('\\n').length;"
                              "let sum = 0; for (let i = 0; i < 3000; i++) sum += f(5);"
                              "console.log(sum, JSON.stringify([new Array(1e6).fill({}).length]));")
    patterns = [option for module in ("", "@libnode") for option in (
        "-P", f"^Builtins_|^v8::internal::(Runtime_|Builtin_|Heap::Collect){module}")]
    result = optimised_ftr("record", "--no-libcall", *patterns, "node", "app.js")
    assert result.stdout == untraced("node", "app.js")
    assert not [name for name in optimised_ftr.calls() if name.startswith("Builtins_")]


def test_one_option_changes_no_return_address_and_a_crash_names_it(ftr):
    Path("picky.c").write_text("""
        #include <stdlib.h>
        extern char __executable_start[], etext[];
        void check(void) {
            char *from = __builtin_return_address(0);
            if (from < __executable_start || from > etext) abort();
        }
        int main(void) { for (int i = 0; i < 3; i++) check(); }""")
    program = build(Path("picky.c"), style="pg")
    assert "try -e" in ftr("record", program, status=134).stderr
    assert "try -e" not in ftr("record", "-e", program).stderr
    assert ftr.calls()["check"] == 3
    assert re.search(r"check \[end inferred\]$", ftr("report").stdout, re.MULTILINE)
    assert re.search(r"check \[end inferred\]$", ftr("graph").stdout, re.MULTILINE)


@pytest.mark.parametrize("flags, options", [([], ["-e"]), (["-fsanitize=address"], [])])
def test_call_that_has_returned_is_no_parent(optimised_ftr, flags, options):
    Path("phases.c").write_text("""
        #include <stdlib.h>
        void bye(void) {}
        void leaf(void) {}
        __attribute__((constructor)) void first(void) { atexit(bye); }
        int main(void) { leaf(); leaf(); }""")
    program = build(Path("phases.c"), style="pg", flags=flags)
    optimised_ftr("record", "--no-libcall", *options, program)
    lines = [re.sub(r" /\*.*", "", line) for line in optimised_ftr.replay("-H", "^_")]
    assert lines == ["first();", "main() {", "  leaf();", "  leaf();", "}", "bye();"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_saved_registers_hide_no_leak(optimised_ftr, level):
    Path("leak.c").write_text("""
        #include <stdlib.h>
        __attribute__((noipa)) char *make(int size) { return malloc(size); }
        __attribute__((noipa)) void use(char *text) { text[0] = 1; }
        __attribute__((noipa)) void work(void) { use(make(40)); }
        __attribute__((noipa)) void other(void) {}
        int main(void) { work(); other(); }""")
    program = build(Path("leak.c"), style=None, flags=[level, "-fsanitize=address"])
    if "Direct leak" not in subprocess.run([program], capture_output=True, text=True).stderr:
        pytest.skip("the leak is not found untraced")
    traced = subprocess.run([optimised_ftr.path, "record", "-P", ".", program], capture_output=True)
    assert traced.returncode == 1 and b"Direct leak of 40" in traced.stderr


@pytest.mark.skipif(not shutil.which("luajit"), reason="needs LuaJIT")
def test_luajit_catches_its_errors(optimised_ftr):
    command = "luajit", "-e", "for i = 1, 200 do print(pcall(function() return nil + i end)) end"
    assert optimised_ftr("record", "-P", ".", *command).stdout == untraced(*command)
    assert optimised_ftr.calls()["luaL_openlibs"] == 1
