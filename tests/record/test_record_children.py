"""Recording the processes that a program starts."""

import ctypes
import os
import re
from pathlib import Path

import pytest

from support.building import build
from support.marks import needs_root, runtime_only
from support.recording import SUMMARY, both_returns, outline, own_calls_by_thread, record
from support.running import untraced

NOBODY = "65534"
has_pidfd_spawn = hasattr(ctypes.CDLL(None), "pidfd_spawn")
needs_pidfd_spawn = pytest.mark.skipif(not has_pidfd_spawn, reason="needs glibc 2.39")
PIDFD_WAYS = [pytest.param(how, marks=needs_pidfd_spawn) for how in ("pidfd_spawn", "pidfd_spawnp")]


@pytest.mark.parametrize("how", [
    "execve", "execl", "execle", "execlp", "execvp", "fexecve", "execveat", "clearenv", "system",
    "popen", "posix_spawn", "posix_spawnp", "syscall", *PIDFD_WAYS])
@runtime_only
def test_started_program_is_followed(ftr, how):
    build("leaves.c", output="two words")
    searches = how in ("execlp", "execvp", "posix_spawnp", "pidfd_spawnp", "system")
    record(ftr, build("starter.c"), how, "two words" if searches else "./two words",
           env={"PATH": os.getcwd()})
    calls = ftr.calls()
    assert (calls["main"], calls["leaf"], calls["afterwards"]) == (2, 5, 10000)


@pytest.mark.parametrize("how", ["execve", "system", "posix_spawn"])
@runtime_only
@pytest.mark.parametrize("environment", [
    {"A": "'"}, {"ASAN_OPTIONS": ""}, {"ASAN_OPTIONS": "verify_asan_link_order=false"}])
def test_started_program_sees_no_variables_of_ours(ftr, how, environment):
    command = [build("starter.c"), how, build("record/surroundings.c")]
    assert record(ftr, *command, env=environment) == untraced(*command, env=environment)


@pytest.mark.loader
@runtime_only
def test_program_finds_only_the_functions_that_libc_has(ftr):
    Path("probe.c").write_text("""
        #include <dlfcn.h>
        #include <stdio.h>
        int pidfd_spawnp(void) __attribute__((weak));
        int main(void) {
            printf("%s ", dlerror() ? "error" : "none");
            printf("%d %d\\n", !!pidfd_spawnp, !!dlsym(RTLD_DEFAULT, "pidfd_spawn"));
        }""")
    program = build(Path("probe.c"))
    assert record(ftr, program) == untraced(program)


@pytest.mark.loader
@runtime_only
@pytest.mark.parametrize("name", ["-x", "+x", "--"])
def test_shell_command_that_looks_like_an_option(ftr, name):
    """glibc runs it since 2.38, and before that the shell refuses it."""
    Path(name).write_text("#!/bin/sh\necho ran\n")
    Path(name).chmod(0o755)
    Path("shell.c").write_text("""
        #include <stdio.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            int status = system(argv[1]);
            printf("%d %d\\n", status, pclose(popen(argv[1], "w")));
        }""")
    command, environment = [build(Path("shell.c")), name], {"PATH": os.getcwd()}
    assert ftr("record", *command, env=environment).stdout == untraced(*command, env=environment)


@runtime_only
def test_vfork_child_leaves_the_shadow_stack_to_its_parent(ftr):
    program = build("record/vfork_stepper.c", style=None, flags=["-Wl,-z,now"])
    assert ftr("record", program).stdout == "0 returns without a call\n"


@both_returns
@pytest.mark.parametrize("how", ["fork", "_Fork", "vfork"])
def test_child_continues_its_parents_calls(ftr, style, how):
    record(ftr, build("starter.c", style=style), how, build("leaves.c", style=style))
    assert ftr.own_calls() == {"main": 2, "start": 1, "replace": 1, "in_child": 1, "leaf": 5,
                               "afterwards": 10000}
    parent, child, program = ftr.json("info")["threads"]
    assert sorted(own_calls_by_thread(ftr)) == [2, 6, 10002]
    assert ftr.calls().items() >= {how: 1, "execve": 1, "wait": 1}.items()
    assert parent["pid"] != child["pid"] == program["pid"]
    assert "      in_child();" in outline(ftr, "--tid", str(child["tid"]))


@both_returns
@pytest.mark.parametrize("flags, processes", [
    ("0", 4), ("CLONE_VM", 4), ("CLONE_VM|CLONE_VFORK", 4),
    ("CLONE_VM|CLONE_SIGHAND|CLONE_THREAD", 1)])
def test_children_of_clone_have_their_own_calls(ftr, style, flags, processes):
    record(ftr, "--no-libcall", build("record/cloner.c", style=style, flags=[f"-DFLAGS=({flags})"]))
    assert sorted(own_calls_by_thread(ftr)) == [20001, 20001, 20001, 20002]
    assert [process["ended_by"] for process in ftr.json("info")["processes"]] == [
        "exit"] * processes


def test_command_substitution_by_wordexp_is_reported(ftr):
    Path("expand.c").write_text("#include <wordexp.h>\n"
                                "int main(int n, char **v) { wordexp_t w; wordexp(v[1], &w, 0); }")
    record(ftr, build(Path("expand.c")), "$((1 + 2)) $HOME")
    assert "not traced: /bin/sh" in ftr("record", "./expand", "$(true)").stderr


def test_failed_exec_is_no_loss(ftr):
    record(ftr, build("starter.c"), "vfork", "./missing", status=1)
    assert [process["ended_by"] for process in ftr.json("info")["processes"]] == ["exit"] * 2


@pytest.mark.parametrize("how", ["execve", "posix_spawn", "system", PIDFD_WAYS[0]])
def test_program_that_cannot_be_followed_is_reported(ftr, how):
    Path("wrapper").write_text(f"#!/bin/sh\nexec {build('leaves.c', flags=['-static'])}\n")
    Path("wrapper").chmod(0o755)
    result = ftr("record", build("starter.c"), how, "./wrapper")
    assert result.stderr.count("not traced: ./leaves is statically linked") == 1


@runtime_only
@pytest.mark.parametrize("how, name", [("execve", "alien"), ("execvp", "alien"),
                                       ("posix_spawnp", "alien"), ("posix_spawn", "./alien")])
def test_runtime_is_not_offered_to_another_libcs_loader(ftr, how, name):
    os.symlink("/lib64/ld-linux-x86-64.so.2", "ld-other.so")
    build("leaves.c", flags=["-Wl,--dynamic-linker=./ld-other.so"], output="alien")
    result = ftr("record", build("starter.c"), how, name, env={"PATH": "/usr/bin::/bin"})
    assert f"not traced: {name} was built for another C library" in result.stderr
    assert "leaf" not in ftr.calls()


@needs_root
@pytest.mark.parametrize("how, name", [("execve", "/bin/true"), ("posix_spawn", "/bin/true"),
                                       ("system", "/bin/sh")])
def test_changed_user(ftr, how, name):
    result = ftr("record", build("starter.c"), how, "/bin/true", NOBODY)
    assert re.fullmatch(f"ftr: warning: not traced: {name} .*another user.*\n{SUMMARY}",
                        result.stderr)
    assert ftr.calls()["afterwards"] == 10000
