"""ftr record: the program sees what it does untraced, and its end is passed on."""

import os
import re
import resource
import signal
from pathlib import Path

import pytest

from support.building import LIBRARY, build
from support.marks import runtime_only
from support.recording import SUMMARY, record
from support.running import Ftr, untraced


def test_standard_streams_are_the_programs(ftr):
    data = bytes(range(256)) * 1000
    result = ftr("record", "sh", "-c", f"{build('leaves.c')}; cat; echo oops >&2", input=data,
                 encoding=None)
    assert result.stdout == data
    assert re.fullmatch("oops\n" + SUMMARY, result.stderr.decode())


def unusual_state():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGRTMIN])
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, 300))
    os.umask(0o027)
    os.close(0)


@pytest.mark.parametrize("prepare", [None, unusual_state])
def test_program_inherits_what_it_would_untraced(ftr, prepare):
    command = [build("record/surroundings.c"), "-d", "two words", ""]
    options = {"env": {"A": "1", "DEBUGINFOD_URLS": "", "Z": "x y"}, "preexec_fn": prepare}
    assert record(ftr, *command, **options) == untraced(*command, **options)


@pytest.mark.parametrize("preload", [None, "", "./plugin.so", "libm.so.6 ./plugin.so"])
@pytest.mark.parametrize("wrapper", [[], ["/usr/bin/env"]])
@runtime_only
def test_own_preload_is_kept_and_ours_is_hidden(ftr, preload, wrapper):
    build("named_plugin.c", flags=LIBRARY, style=None, output="plugin.so")
    command = [*wrapper, build("record/surroundings.c")]
    env = {"A": "1"} if preload is None else {"A": "1", "LD_PRELOAD": preload, "Z": "2"}
    assert record(ftr, *command, env=env) == untraced(*command, env=env)


@runtime_only
def test_own_preload_is_loaded_and_traced(ftr):
    build("named_plugin.c", flags=LIBRARY, output="plugin.so")
    build("named_plugin.c", flags=[*LIBRARY, "-DNAME=preloaded"], output="other.so")
    program = build("plugin_user.c", flags=["./plugin.so"])
    record(ftr, program, env={"LD_PRELOAD": "./other.so"})
    assert ftr.own_calls() == {"main": 1, "plugin_run": 1, "preloaded": 1}


def test_closed_standard_streams_do_not_spoil_the_trace(ftr):
    ftr("record", "true", preexec_fn=lambda: os.closerange(0, 3))
    info = ftr.json("info")
    assert (info["complete"], info["exit_status"], len(info["warnings"])) == (True, 0, 1)


@runtime_only
def test_gprof_is_not_started(ftr):
    program = build("record/surroundings.c", style="pg")
    output = record(ftr, program)
    assert "timer 0\n" in output and "caught" not in output
    assert not Path("gmon.out").exists()
    assert "timer 0\n" not in untraced(program)


@pytest.mark.parametrize("status", [0, 1, 42, 255])
def test_exit_status_is_the_programs(ftr, status):
    record(ftr, build("leaves.c"), "3", str(status), status=status)
    assert ftr.json("info")["exit_status"] == status


def test_summary_line(ftr):
    result = ftr("record", "--no-libcall", "-d", "my trace", build("record/crowd.c"), "2", "1000")
    size = re.fullmatch(r"ftr: 4,003 calls, 3 threads, ([\d.]+) (k?)B in my trace, 0 lost\n",
                        result.stderr)
    assert float(size[1]) * (1000 if size[2] else 1) == pytest.approx(
        os.path.getsize("my trace"), rel=0.08)


def test_children_of_the_shell_are_not_waited_for(ftr):
    script = f'exec "$0" record {build("leaves.c")} > >(cat)'
    assert re.fullmatch(SUMMARY, Ftr("bash")("-c", script, ftr.path).stderr)
