"""ftr control, and recordings with tracing off."""

import os
import re
import signal
import socket
import sys
from pathlib import Path

import pytest

from support.building import STYLES, build
from support.marks import needs_perf
from support.paths import ROOT
from support.steered import Steered
from support.tracefile import GAP_OFF, US, Trace, call

OBEDIENT_PYTHON = """
import os
def work(): pass
def serve():
    while True:
        print(os.getpid(), flush=True)
        order = os.read(0, 1)
        if order == b")": return
        if order == b"w": work()
        elif order == b"l": left()
        elif order == b"": os._exit(7)
def left(): serve()
serve()
"""


def record(ftr, script, *options, style="cyg"):
    with Steered(ftr, *options, build("obedient.c", style=style)) as program:
        program.do(script)
        return program.end()


def counted(ftr):
    return {name: calls for name, calls in ftr.own_calls().items() if calls}


def outline(ftr):
    """The calls as "main(serve(work work))", whether they are new or resumed."""
    text = ""
    for line in ftr("replay", "-f", "none", "--no-merge", "--no-libcall").stdout.splitlines():
        if call := re.match(r"\s*(?:/\* resumed \*/ )?(\w+)\(\)(;| \{)", line):
            text += " " + call[1] + ("(" if call[2] == " {" else "")
        elif re.match(r"\s*\}", line):
            text += ")"
    return text.replace("( ", "(").replace("()", "").strip()


def disabled_intervals(ftr):
    [note] = [note for note in ftr.json("report")["warnings"] if "was off" in note]
    return re.sub(r"[\d.]+ \w?s", "T", note)


@pytest.mark.parametrize("style", [*STYLES, None])
def test_only_calls_made_while_on_count(optimised_ftr, style):
    options = [] if style else ["-P", ".", "-U", "next_order"]
    record(optimised_ftr, "wW on www off Ww on ww", "--trace", "off", *options, style=style)
    assert counted(optimised_ftr) == {"work": 5}
    assert disabled_intervals(optimised_ftr) == "tracing was off from the start to T, from T to T"


@pytest.mark.parametrize("mode", ["--ring=1M", "--aggregate"])
def test_other_kinds_of_recording(optimised_ftr, mode):
    record(optimised_ftr, "lw on www off )Ww on ww", "--trace", "off", mode)
    assert counted(optimised_ftr) == {"work": 5}
    assert disabled_intervals(optimised_ftr) == "tracing was off from the start to T, from T to T"


def test_it_says_what_it_did_whichever_pid_it_is_given(ftr):
    with Steered(ftr, build("obedient.c")) as program:
        said = [ftr("control", pid, request).stdout for request in ("on", "off")
                for pid in (str(program.recorder.pid), program.pid)]
        assert "--ring" in program.control("snapshot", status=1).stderr
        program.end()
    assert said == ["tracing was already on\n"] * 2 + [
        "tracing is now off\n", "tracing was already off\n"]
    assert disabled_intervals(ftr) == "tracing was off from T to the end"
    assert "tracing was off from" in ftr("info").stdout


@pytest.mark.parametrize("style, after", [
    ("cyg", "right(serve(work)) work"), ("pg", "main(serve(work work))")])
def test_a_call_that_ended_while_off_is_not_resumed(ftr, style, after):
    """The frames of left and right are alike."""
    record(ftr, "lw off )r on !w)w", style=style)
    assert outline(ftr) == f"main(serve(left(serve(work)))) {after}"
    assert counted(ftr) == {"main": 1, "serve": 2, "left": 1, "work": 3}


def test_calls_that_return_after_the_on_enclose_what_came_before(ftr):
    record(ftr, "off d on !w)w")
    assert outline(ftr) == "main(serve) " + "dive(" * 900 + "serve(work" + ")" * 901 + " work"
    assert counted(ftr) == {"main": 1, "serve": 1, "work": 2}


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_no_disabled_time_is_charged(optimised_ftr, style):
    record(optimised_ftr, "l off WWW on w)", style=style)
    report = optimised_ftr.json("report")
    info = optimised_ftr.json("info")
    [gap] = info["gaps"]
    assert gap["duration_ns"] > 0
    assert sum(row["self_ns"] for row in report["functions"]) <= (
        info["times"]["wall_ns"] - gap["duration_ns"])


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_forks_and_execs_stay_disabled(ftr, style):
    record(ftr, "l off fw on ww off xw on wq w", style=style)
    assert counted(ftr) == {"main": 1, "serve": 2, "left": 1, "work": 4}


@pytest.mark.parametrize("options, script, calls", [
    ("--trace off -T wake@trace_on", "w on w off w+w", {"wake": 1, "work": 2}),
    ("-T hush@trace_off", "w-w on w off w on w", {"main": 1, "serve": 1, "work": 3}),
    ("--trace off -T hush@finish", "w on w-w", {"hush": 1, "work": 1}),
    ("-T hush@trace_off -T wake@trace_on", "- off w on w", {"main": 1, "serve": 1, "work": 1}),
])
def test_triggers_and_control_overrule_each_other(optimised_ftr, options, script, calls):
    record(optimised_ftr, script, *options.split())
    assert counted(optimised_ftr) == calls


def test_library_calls_and_system_calls(ftr):
    record(ftr, "ppp on pp off ppp on p", "--trace", "off", "--syscalls", "-A", "read@arg1")
    calls = ftr.calls()
    assert calls["getppid"] == calls["sys_getppid"] == 3


@needs_perf
def test_no_samples_are_kept_while_off(optimised_ftr):
    record(optimised_ftr, "W" * 10, "--trace", "off", "--sample")
    assert not optimised_ftr.json("report")["functions"]


def test_python_calls(optimised_ftr):
    Path("obedient.py").write_text(OBEDIENT_PYTHON)
    with Steered(optimised_ftr, "--trace", "off", "--python", sys.executable,
                 "obedient.py") as program:
        program.do("wl on !ww)w off w")
        program.end()
    assert outline(optimised_ftr) == "left(serve(work work)) work"


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_busy_threads_lose_nothing(optimised_ftr, style):
    record(optimised_ftr, "s" + " on w off" * 5, "--trace", "off", "-D", "1", style=style)
    info = optimised_ftr.json("info")
    assert info["complete"] and not info["lost_calls"]
    calls = counted(optimised_ftr)
    assert calls.pop("work") >= 5 and set(calls) <= {"spin"}


@pytest.mark.parametrize("options", [[], ["--syscalls"], ["--repeat", "3"], ["--ring", "1M"],
                                     ["--aggregate"]])
def test_finish_completes_the_trace_while_the_program_runs_on(ftr, options):
    with Steered(ftr, *options, build("obedient.c", style="pg")) as program:
        program.do("lww")
        assert program.control("finish").stdout == f"finished the trace {Path.cwd()}/ftr.data\n"
        trace = Path("ftr.data").read_bytes()
        assert ftr.json("info")["complete"] and ftr.calls()["work"] == 2
        assert "ftr control finished it" in ftr("report").stdout
        program.do("w)Wxw")
        assert "not being recorded" in program.control("on", status=1).stderr
        program.end()
    assert Path("ftr.data").read_bytes() == trace


def test_finish_does_not_end_a_full_trace_again(ftr):
    with Steered(ftr, "--max-size", "64k", build("obedient.c", style="pg")) as program:
        program.do("W")
        program.control("finish")
        assert program.end().count("ends early") == 1
    assert [gap["cause"] for gap in ftr.json("info")["gaps"]] == ["max_size"]


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_a_program_that_toggles_tracing_all_the_time(ftr, style):
    ftr("record", "-A", "seen@arg1", build("flicker.c", style=style, flags=[f"-I{ROOT}/include"]))
    calls = ftr.calls()
    assert calls["seen"] == 3000 and "unseen" not in calls
    assert "and so on: 3,000 times, for T in all" in disabled_intervals(ftr)


def test_a_stopped_recorder_does_not_obey_later(ftr):
    with Steered(ftr, build("obedient.c")) as program:
        program.pause()
        assert "it is stopped" in program.control("off", status=1).stderr
        os.kill(program.recorder.pid, signal.SIGCONT)
        assert "already on" in program.control("on").stdout


def address_of(pid):
    return f"\0ftr/{os.stat('/proc/self/ns/pid').st_ino}/{pid}"


def is_listening(pid):
    """/proc/net/unix can skip a socket while others come and go."""
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(address_of(pid)) == 0


def test_nothing_leaks_or_is_left_behind(optimised_ftr):
    with Steered(optimised_ftr, "--trace", "off", build("obedient.c")) as program:
        assert is_listening(program.recorder.pid)
        assert sorted(os.listdir(f"/proc/{program.pid}/fd")) == ["0", "1", "2"]
        assert os.listdir(f"/proc/{program.pid}/task") == [program.pid]
        program.recorder.kill()
        program.recorder.wait()
        assert not is_listening(program.recorder.pid)
        program.do("W")
        assert program.pid


def test_only_the_process_itself_counts_as_its_recorder(ftr):
    with Steered(ftr, build("obedient.c")) as program, socket.socket(socket.AF_UNIX) as other:
        other.bind(address_of(program.pid))
        other.listen()
        assert "now off" in program.control("off").stdout


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_each_end_refuses_another_user(optimised_ftr):
    with Steered(optimised_ftr, build("obedient.c")) as program, \
            open(optimised_ftr.path) as binary, socket.socket(socket.AF_UNIX) as client:
        result = optimised_ftr("control", program.pid, "off", status=1, user=65534,
                               executable=f"/proc/self/fd/{binary.fileno()}",
                               pass_fds=[binary.fileno()])
        assert "recorded by another user" in result.stderr
        address = address_of(program.recorder.pid)
        os.seteuid(65534)
        try:
            client.connect(address)
        finally:
            os.seteuid(0)
        assert b"another user" in client.makefile("rb").read()


@pytest.mark.parametrize("arguments, status, cause", [
    ("control", 2, "needs a process id"),
    ("control 1", 2, "needs a process id"),
    ("control on 1", 2, "'on' is not a process id"),
    ("control 0 on", 2, "'0' is not a process id"),
    ("control 1 pause", 2, "choose from on, off, snapshot, finish"),
    ("control 2147483647 on", 1, "there is no process"),
    ("control {me} on", 1, "is not being recorded"),
    ("top", 2, "needs a process id"),
    ("top -i 0 1", 2, "at least 10ms"),
    ("top {me}", 1, "is not being recorded"),
])
def test_refusals(ftr, arguments, status, cause):
    assert cause in ftr(*arguments.format(me=os.getpid()).split(), status=status).stderr


def test_disabled_time_does_not_dilute_the_overhead(ftr):
    def write(path, *gaps):
        trace = Trace().cost(200).thread(call("f", 16 * US, 24 * US), call("f", 104 * US, 112 * US),
                                         tracer_time=4 * US)
        for gap in gaps:
            trace.gap(GAP_OFF, *gap)
        trace.write(path)

    write("plain")
    write("off", (0, 8 * US), (24 * US, 104 * US), (120 * US,))
    write("joined", (24 * US, 104 * US, 5, 56 * US))
    ftr("merge", "-o", "both", "plain", "off")
    for path, span in ("plain", 96), ("off", 16), ("joined", 40), ("both", 112):
        assert f"Overhead: {400 * (1 + (path == 'both')) / span:.2f}%" in ftr(
            "report", "-d", path).stdout


def test_disabled_program_does_not_wait_for_a_stopped_recorder(optimised_ftr):
    plain = build("leaves.c", style=None)
    script = f"echo $$; read go; {plain}; {plain}; {build('three_calls.c')}; echo done; exit 7"
    with Steered(optimised_ftr, "--trace", "off", "-P", ".", "sh", "-c", script) as run:
        run.pause()
        print(file=run.recorder.stdin, flush=True)
        assert run.recorder.stdout.readline() == "done\n"
        run.recorder.send_signal(signal.SIGCONT)
        assert re.search(r"/leaves are missing: the recorder did not answer", run.end())


def test_the_times_of_a_gap_can_be_given_to_a_range(ftr):
    Path("late.c").write_text("#include <ftr.h>\n#include <unistd.h>\n"
                              "void late(void) { usleep(1000); }\n"
                              "int main(void) { usleep(50000); ftr_on(); late(); }\n")
    ftr("record", "--trace", "off", build(Path("late.c").absolute(), flags=[f"-I{ROOT}/include"]))
    end = ftr.json("info")["gaps"][0]["end_ns"]
    assert "late" in ftr.calls("-r", f"{end}ns~")
    assert "late" not in ftr.calls("-r", f"~{end - 99}ns")
