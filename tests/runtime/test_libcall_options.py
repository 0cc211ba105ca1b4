"""The options for library calls, and programs that were never rebuilt."""

import os
import re
import shutil
from pathlib import Path

from support import tracefile
from support.libcalls import (CALLBACK_PATHS, LIBC, LIBCALLEE, build_callee, build_caller,
                              calls_into, paths, record, replay)
from support.running import untraced
from support.tracefile import LIBCALL, Function, call


# Options

def test_program_without_hooks_needs_force(ftr):
    assert "--force" in ftr("record", build_caller("callback.c")).stderr
    assert ftr.calls() == {}


def test_hooks_in_a_library_alone_turn_on_no_library_calls(optimised_ftr):
    program = build_caller("linking.c")
    build_callee(style="pg")
    record(optimised_ftr, "", program, may_warn="only calls in libraries were traced")
    assert calls_into(optimised_ftr, LIBC) == {}


def test_no_libcall_when_recording_or_reading(ftr):
    program = build_caller("callback.c", style="cyg")
    own = ["main() {", "  callback();", "} /* main */"]
    record(ftr, "", program)
    assert replay(ftr, "--no-libcall") == own
    assert ftr.calls("--no-libcall") == {"main": 1, "callback": 1}
    record(ftr, "--no-libcall", program)
    assert replay(ftr) == own
    assert ftr("live", "--no-libcall", "-f", "none", program).stdout.splitlines() == own


def test_no_libcall_keeps_a_librarys_instrumented_functions(optimised_ftr):
    program = build_caller("callback.c", style="pg")
    build_callee(style="pg")
    record(optimised_ftr, "", program)
    assert paths(optimised_ftr, "--no-libcall") == {**CALLBACK_PATHS, "main/relay/once": 1}


def test_time_by_module(optimised_ftr):
    record(optimised_ftr, "", build_caller("linking.c", style="cyg"))
    rows = optimised_ftr.json("report", "--group-by", "module")["modules"]
    assert {row["name"]: row["calls"] for row in rows} == {"linking": 9, LIBCALLEE: 22, LIBC: 11}


def in_libc(name):
    return Function(name, module="/lib/libc.so.6", style=LIBCALL)


def times(ftr, *options):
    return {row["name"]: (row["calls"], row["total_ns"], row["self_ns"])
            for row in ftr.json("report", *options)["functions"]}


def test_callbacks_move_up_and_dropped_time_is_the_callers(ftr):
    tracefile.write(
        call("main", 0, 100,
             call(in_libc("qsort"), 10, 70,
                  call("compare", 20, 30, call(in_libc("strcmp"), 22, 26)),
                  call(in_libc("memcpy"), 30, 35),
                  call("compare", 40, 45)),
             call(in_libc("puts"), 80, 90)))
    assert times(ftr)["main"] == (1, 100, 30)
    assert times(ftr, "--no-libcall") == {"main": (1, 100, 85), "compare": (2, 15, 15)}
    assert paths(ftr, "--no-libcall") == {"main": 1, "main/compare": 2}
    assert replay(ftr, "--no-libcall") == ["main() {", *["  compare();"] * 2, "} /* main */"]
    assert times(ftr, "--no-libcall", "-D", "2") == times(ftr, "--no-libcall")
    assert times(ftr, "--no-libcall", "-D", "1") == {"main": (1, 100, 100)}


def test_no_libcall_over_long_runs_of_library_calls(ftr):
    copies = [call(in_libc("memcpy"), 10 + 2 * i, 11 + 2 * i) for i in range(10000)]
    tracefile.write(call(in_libc("qsort"), 0, 30000, *copies, call("f", 25000, 25007)),
                    call("g", 30000, 30001))
    assert times(ftr, "--no-libcall") == {"f": (1, 7, 7), "g": (1, 1, 1)}
    assert replay(ftr, "--no-libcall") == ["f();", "g();"]


def test_no_libcall_may_leave_nothing(ftr):
    tracefile.write(call(in_libc("puts"), 0, 10))
    assert not (replay(ftr, "--no-libcall") or times(ftr, "--no-libcall") or
                paths(ftr, "--no-libcall"))
    assert ftr.json("report", "--task", "--no-libcall")["calls"] == 0


# Programs that were never rebuilt

NEVER_SHOWN = {"__libc_start_main", "__cxa_finalize", "__tls_get_addr", "mcount", "__fentry__",
               "__cyg_profile_func_enter", "__cyg_profile_func_exit"}


def test_ls(ftr):
    os.mkdir("folder")
    for name in "abc":
        Path("folder", name).touch()
    lines = ftr("--force", "-f", "none", "ls", "folder").stdout.splitlines()
    assert lines[:3] == ["a", "b", "c"]
    # The three files, "." and "..", and the end.
    assert sum(bool(re.fullmatch(r" *readdir(64)?\(\);", line)) for line in lines) == 6


def record_system_program(ftr, *command, **how):
    output = record(ftr, "--force -l", *command, **how)
    calls = ftr.calls()
    assert not NEVER_SHOWN & set(calls)
    assert not [row for row in ftr.json("report")["functions"]
                if not row["module"] or "libmcount" in row["module"]]
    return output, calls


def test_sqlite(optimised_ftr):
    command = ["sqlite3", "-init", "/dev/null", ":memory:"]
    output, calls = record_system_program(optimised_ftr, *command, """
        create table t as with recursive c(x) as (select 1 union all select x + 1 from c limit 1000)
            select x, printf('%05d', x * 7 % 1000) as text from c;
        create index i on t(text);
        select count(*), sum(x), max(text), avg(x) from t;""")
    assert output == "1000|500500|00999|500.5\n"
    assert calls["malloc"]
    assert ("sqlite3_step" in calls) == ("libsqlite3" in untraced("ldd", shutil.which("sqlite3")))


def test_git(optimised_ftr):
    env = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    Path("file").write_text("one\ntwo\n")
    for arguments in ["init", "-q"], ["add", "file"], [*identity, "commit", "-qm", "First"]:
        optimised_ftr("record", "--force", "-l", "git", *arguments, env=env)
    Path("file").write_text("one\nthree\n")
    for arguments, expected in [("log -p --stat", "+two\n"), ("diff", "-two\n+three\n"),
                                ("grep --threads=2 -P t.r", "file:three\n"), ("fsck", "")]:
        output, calls = record_system_program(optimised_ftr, "git", *arguments.split(), env=env)
        assert expected in output and calls["malloc"]


def test_bash(optimised_ftr):
    output, calls = record_system_program(optimised_ftr, "bash", "-c", """
        factorial() { (($1 < 2)) && { echo 1; return; }; echo $(($1 * $(factorial $(($1 - 1))))); }
        factorial 5
        trap 'echo trapped' USR1; kill -USR1 $$
        printf '%s\\n' b a | sort | while read -r line; do echo "<$line>"; done
        (: $((1 / 0))) 2>/dev/null || printf '%.2f\\n' 2.5
        exit 4""", status=4, env={"PATH": os.environ["PATH"]})
    assert output == "120\ntrapped\n<a>\n<b>\n2.50\n"
    assert calls["fork"] == 8 and calls["execve"] == 1
