"""What is particular to the runtime on Arm64."""

import os
import re
import signal
import subprocess

import pytest

from support.cross import arm64, build, native
from support.paths import BUILD, ROOT, TRIPLET

both_returns = pytest.mark.parametrize("style", ["cyg", "pg"])
PROTECTED = "-mbranch-protection=pac-ret+leaf+bti"


def record(*arguments, **emulator):
    """Gives the program's output. Keywords are the emulator's settings."""
    settings = ["env", *(f"QEMU_{name.upper()}={value}" for name, value in emulator.items())]
    result = subprocess.run([*settings, arm64.path, "record", *arguments], capture_output=True,
                            encoding="utf-8", timeout=120)
    assert result.returncode == 0, result.stderr
    assert native.json("info")["lost_calls"] == 0
    return result.stdout


def outline(*options):
    lines = native("replay", "-f", "tid", "--no-sched", *options).stdout.splitlines()
    return [line.split("| ", 1)[1] for line in lines if not line.startswith("#")]


def tool(name, *arguments):
    return subprocess.run([f"{TRIPLET}-{name}", *arguments], stdout=subprocess.PIPE,
                          encoding="utf-8", check=True).stdout


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ["-O0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]),
    ("gcc", ["-O2", "-march=armv8.3-a+sve", PROTECTED]),
    ("gcc", ["-O2", "-fstack-protector-all", "-fstack-clash-protection",
             "-mbranch-protection=pac-ret+b-key"]),
    ("clang", ["-O0", "-march=armv8.3-a+sve", PROTECTED]),
    ("clang", ["-Os", "-mbranch-protection=pac-ret+b-key"]),
], ids=lambda value: value if isinstance(value, str) else value[0])
def test_every_shape_of_frame_returns_through_its_stub(compiler, flags):
    assert record("--no-libcall", build("frames.c", style="pg", compiler=compiler,
                                        flags=flags)) == "1000\n"
    lines = outline()
    assert (lines.count("    leaf();"), lines.count("      leaf();")) == (900, 100)
    assert not [line for line in lines if "inferred" in line or "resumed" in line]


def test_a_prologue_that_is_not_understood_does_no_harm():
    # This moves parts of prologues into functions of their own.
    flags = ["-Oz", "-mbranch-protection=pac-ret"]
    program = build("frames.c", style="pg", compiler="clang", flags=flags)
    assert record("--no-libcall", program) == "1000\n"
    assert outline().count("    leaf();") == 900
    assert "  } /* medium: inferred */" in outline()


def test_a_return_that_is_guarded_otherwise_is_left_alone_and_inferred():
    flags = ["-fsanitize=shadow-call-stack", "-ffixed-x18", "-fno-exceptions", "-Wl,--wrap=main"]
    program = build("leaves.c", "shadow_call_stack.S", style="pg", flags=flags)
    record("--no-libcall", program, "2")
    assert outline()[1] == "  leaf(); /* inferred */"


@pytest.mark.parametrize("mode", [[], ["streaming"]], ids=["sve", "sme"])
def test_library_calls_keep_every_register(mode):
    build("registers.S", style=None, flags=["-DLIBRARY", "-shared"], output="libnothing.so")
    program = build("register_driver.c", "registers.S", flags=["./libnothing.so", "-Wl,-z,now"])
    assert record(program, "5000", *mode) == "0\n"
    assert native.calls()["nothing"] == 5000


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_returns_into_code_with_landing_pads(compiler):
    program = build("guarded.c", style="pg", compiler=compiler, flags=[PROTECTED, "-Wl,-z,now"])
    assert record(program) == "1000\n"
    assert native.calls().items() >= {"middle": 1000, "leaf": 1000, "getpid": 1000}.items()
    arm64("record", program, "astray", status=128 + signal.SIGILL)


@pytest.mark.parametrize("style, flags", [("cyg", []), ("pg", [PROTECTED])], ids=["cyg", "pg"])
def test_signal_handlers_unwind_through_hooks_stubs_and_thunks(style, flags):
    program = build("unwound_hooks.c", style=style, flags=["-O2", "-fno-builtin", *flags])
    # Otherwise signals arrive only at branches.
    astray, calls = map(int, record(program, singlestep=1).split())
    assert astray == 0
    assert native.calls().items() >= {"leaf": calls, "labs": calls}.items()


@pytest.mark.parametrize("emulator", [{"cpu": "cortex-a53"}, {"pagesize": 65536}],
                         ids=["armv8.0", "64K"])
def test_other_machines(emulator):
    record(build("leaves.c", style="pg", flags=[PROTECTED]), "5000", **emulator)
    assert native.calls() == {"main": 1, "strtol": 1, "leaf": 5000}
    assert not [line for line in outline() if "inferred" in line]


@both_returns
def test_static_program(style):
    flags = [PROTECTED, "-static", BUILD / "libmcount.a"]
    record(build("record/static_family.c", style=style, flags=flags))
    assert native.calls() == {"main": 1, "in_thread": 1, "in_child": 1}


@both_returns
def test_calls_before_constructors(style):
    record(build("record/early_calls.c", style=style))
    assert native.own_calls().items() >= {"before_init": 1, "leaf": 2, "chosen": 1}.items()


def test_tail_calls_to_the_loader():
    build("named_plugin.c", style=None, flags=["-shared", "-fPIC"], output="plugin.so")
    assert record(build("record/tail_loader.c", style="pg",
                        flags=["-O2", PROTECTED])) == "loaded found\n"


@both_returns
def test_dlopen_encloses_its_constructors_and_no_more(style):
    build("loading.c", style=style, flags=["-DPLUGIN", "-shared", "-fPIC"], output="plugin.so")
    record(build("loading.c", style=style, flags=["-rdynamic"]))
    assert [line.split("(")[0] for line in outline() if "(" in line] == [
        "main", "  dlopen", "    start", "      called_back", "  afterwards"]


@pytest.mark.parametrize("how", ["vfork", "_Fork"])
def test_child_continues_its_parents_calls(how):
    record(build("starter.c", style="pg", flags=[PROTECTED]), how, build("leaves.c", style="pg"))
    assert native.own_calls() == {"main": 2, "start": 1, "replace": 1, "in_child": 1, "leaf": 5,
                                  "afterwards": 10000}


@pytest.mark.parametrize("style, compiler, switch", [("pg", "gcc", 0), ("pg", "clang", 1),
                                                     ("cyg", "gcc", 2)])
def test_fibers(style, compiler, switch):
    record(build("runtime/fiber_ring.c", style=style, compiler=compiler,
                 flags=["-O2", "-Wl,-z,now", *([f"-DASSEMBLY={switch}"] if switch else [])]))
    names = [re.sub(r"\(.*", "", line) for line in outline("--no-libcall") if "resumed" not in line]
    assert (names.count("  even_body"), names.count("    take_turn")) == (500, 4000)
    assert names.count("      work") == names.count("      pass_on") == 4000


@both_returns
def test_tracing_turns_exactly_on_a_coarse_clock(style):
    record(build("flashing.c", style=style, flags=[f"-I{ROOT}/include"]))
    assert native.calls() == {"main": 1, "seen": 2000}


@pytest.mark.parametrize("clock", ["arch_sys_counter", "mono"])
def test_clocks_and_calibration(clock):
    record("--clock", clock, build("leaves.c", style="pg"), "20000")
    info = native.json("info")
    assert info == arm64.json("info")
    assert (info["machine"]["architecture"], info["machine"]["clock"]) == ("aarch64", clock)
    assert 0 < info["times"]["inside_ns"] < info["times"]["wall_ns"]
    cost, = (cost for cost in info["hook_costs"] if cost["hook"] == "mcount")
    assert cost["samples"] and cost["inside_ps"] <= cost["call_ps"] > 0


def test_a_fork_that_nothing_announces_is_exact_or_reported():
    stderr = arm64("record", build("raw_fork.c")).stderr
    assert "MADV_WIPEONFORK" in stderr or len(native.json("info")["processes"]) == 2


def test_the_program_outlives_a_killed_recorder():
    with subprocess.Popen([arm64.path, "record", build("orphaned.c")], stdout=subprocess.PIPE,
                          start_new_session=True) as recorder:
        try:
            recorder.wait()
            assert recorder.communicate(timeout=120)[0] == b"done\n"
        except subprocess.TimeoutExpired:
            os.killpg(recorder.pid, signal.SIGKILL)
            raise


def test_the_runtime_calls_only_libc_and_has_no_vector_code_but_its_saves():
    runtime = BUILD / "libmcount.so"
    needed = re.findall(r"NEEDED.*\[(.*)\]", tool("readelf", "-d", runtime))
    assert set(needed) - {"ld-linux-aarch64.so.1"} == {"libc.so.6"}
    assert "__aarch64_have_lse_atomics" not in tool("nm", runtime)
    functions = re.findall(r"<(\S+)>:\n(.*?)\n\n", tool("objdump", "-d", "--no-show-raw-insn",
                                                        runtime), re.S)
    users = {name for name, code in functions if re.search(r"\t\w+\t[qvz]\d+[.,]", code)}
    assert users - {"arch_read_register"} == {"arch_call_saving_vectors",
                                              "call_saving_scalable_vectors"}
    assert "BTI" in tool("readelf", "-n", BUILD / "libmcount.a")


def test_attaching_is_refused():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as running:
        said = arm64("record", "-p", str(running.pid), "-P", ".", status=125).stderr
    assert "ftr attaches only on x86-64" in said
