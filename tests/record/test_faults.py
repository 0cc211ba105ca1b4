"""ftr record when things go wrong: for the program, for the recorder, or for the disk."""

import fcntl
import os
import pty
import re
import resource
import select
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest

from support.building import STYLES, build
from support.paths import ROOT
from support.running import TIME_LIMIT, Ftr, limited, wait_until, wait_until_asleep

ENDING_SIGNALS = [signal.SIGINT, signal.SIGTERM]
# The recorder passes signals on in order of number, so this one comes after any duplicate.
LAST_SIGNAL = signal.SIGRTMAX
# What puppet.c has called, apart from leaf, when it waits for the line after its first "work":
# main, obey, work, strtol, strcmp, getpid, printf, fflush, and scanf twice.
OTHER_CALLS = 10


def read_line(pipe):
    line = b""
    while not line.endswith(b"\n"):
        assert select.select([pipe], [], [], TIME_LIMIT)[0]
        byte = pipe.read(1)
        assert byte, line
        line += byte
    return line.decode().rstrip()


class Run:
    """ftr recording puppet.c, in a session of their own that has a terminal."""

    def __init__(self, ftr):
        self.keyboard, self.terminal = pty.openpty()
        self.recorder = subprocess.Popen(
            [ftr.path, "record", build("record/puppet.c")], bufsize=0, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True,
            preexec_fn=self.prepare)

    def prepare(self):
        fcntl.ioctl(self.terminal, termios.TIOCSCTTY, 0)
        for number in signal.SIGINT, signal.SIGQUIT:
            signal.signal(number, signal.SIG_DFL)
        # The session's leader takes the terminal with it, and its group gets this.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    def send(self, word, number=0):
        self.recorder.stdin.write(f"{word} {number:d}\n".encode())

    def answer(self):
        return read_line(self.recorder.stdout)

    def tell(self, word, number=0):
        """Returns the pid of the process that obeyed."""
        self.send(word, number)
        done, pid = self.answer().split()
        assert done == "done"
        return int(pid)

    def signal(self, number, route):
        if route == "recorder":
            self.recorder.send_signal(number)
        elif route == "group":
            os.killpg(self.recorder.pid, number)
        else:
            os.write(self.keyboard, {signal.SIGINT: b"\x03", signal.SIGQUIT: b"\x1c"}[number])

    def expect_no_more_signals(self):
        self.signal(LAST_SIGNAL, "recorder")
        assert int(self.answer()) == LAST_SIGNAL

    def finish(self, status=0):
        """Closes stdin, and returns the rest of stdout and stderr."""
        output, errors = self.recorder.communicate(timeout=TIME_LIMIT)
        assert self.recorder.returncode == status, errors
        assert b"Sanitizer" not in errors and b"runtime error" not in errors
        return output.decode(), errors.decode()

    def close(self):
        self.recorder.kill()
        with self.recorder:
            os.close(self.keyboard)
            os.close(self.terminal)


@pytest.fixture
def run(ftr):
    started = Run(ftr)
    yield started
    started.close()


def segments_made_by(pid):
    header, *rows = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()]
    return [row for row in (dict(zip(header, row)) for row in rows) if int(row["cpid"]) == pid]


def stack_in(text):
    return re.findall(r"#\d+ +(\w+)", text)


# The program dies

@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGKILL])
def test_death_keeps_every_call_and_shows_the_stack(ftr, style, number):
    result = ftr("record", build("record/puppet.c", style=style), status=128 + number,
                 input=f"work 54321\ndie {number:d}\n")
    assert ftr.own_calls() == {"main": 1, "obey": 2, "work": 1, "leaf": 54321, "die": 1}
    for text in result.stderr, ftr("replay", "-D", "3").stdout:
        assert f"killed by {number.name}" in text
        assert stack_in(text) == ["raise", "die", "obey", "main"]
    info = ftr.json("info")
    assert (info["complete"], info["signal"], info["lost_calls"]) == (True, number, 0)


def test_death_of_a_child_is_shown_too(ftr):
    result = ftr("record", build("record/puppet.c"), input=f"die-in-child {signal.SIGABRT:d}\n")
    assert stack_in(result.stderr) == ["raise", "die", "die_in_child", "obey", "main"]
    assert [process["ended_by"] for process in ftr.json("info")["processes"]] == ["exit", "signal"]


def test_kill_from_outside(ftr, run):
    pid = run.tell("work", 1000)
    wait_until_asleep(pid)
    os.kill(pid, signal.SIGKILL)
    reading, caller = stack_in(run.finish(128 + signal.SIGKILL)[1])
    assert reading.endswith("scanf") and caller == "main"
    assert ftr.calls()["leaf"] == 1000


# Signals

@pytest.mark.parametrize("ftr, own_group", [("optimised", False), ("sanitized", False),
                                            ("optimised", True)], indirect=["ftr"])
@pytest.mark.parametrize("number, route", [
    *((number, route) for number in ENDING_SIGNALS for route in ("recorder", "group")),
    (signal.SIGINT, "keyboard"), (signal.SIGQUIT, "keyboard"), (signal.SIGALRM, "group"),
    (signal.SIGRTMIN, "group")])
def test_signal_arrives_once(ftr, run, number, route, own_group):
    run.tell("catch", number)
    run.tell("catch", LAST_SIGNAL)
    if own_group:
        run.tell("own-group")
    # The second must not be taken for an echo of the first.
    for each in route, "recorder":
        run.signal(number, each)
        assert int(run.answer()) == number
        run.expect_no_more_signals()
    run.tell("work", 1000)
    assert run.finish()[0] == "end\n"
    calls = ftr.calls()
    assert (calls["on_signal"], calls["leaf"]) == (4, 1000)


@pytest.mark.parametrize("number, route", [
    (signal.SIGINT, "keyboard"), (signal.SIGINT, "recorder"), (signal.SIGTERM, "recorder"),
    (signal.SIGTERM, "group")])
def test_fatal_signal_completes_the_trace(ftr, run, number, route):
    wait_until_asleep(run.tell("work", 12345))
    calls = 12345 + OTHER_CALLS
    run.signal(number, route)
    run.recorder.wait(TIME_LIMIT)
    assert f"{calls:,} calls" in run.finish(128 + number)[1]
    info = ftr.json("info")
    assert (info["complete"], info["signal"], info["calls"]) == (True, number, calls)


def test_programs_signal_to_its_group_arrives_once(run):
    run.tell("catch", signal.SIGUSR1)
    run.tell("catch", LAST_SIGNAL)
    run.send("signal-group", signal.SIGUSR1)
    assert int(run.answer()) == signal.SIGUSR1
    assert run.answer().startswith("done")
    run.expect_no_more_signals()
    run.finish()


def test_programs_signal_to_its_parent_reaches_ours(run):
    arrived = []
    previous = signal.signal(signal.SIGUSR1, lambda *_: arrived.append(True))
    try:
        run.tell("signal-parent", signal.SIGUSR1)
        wait_until(lambda: arrived)
        assert run.finish()[0] == "end\n"
    finally:
        signal.signal(signal.SIGUSR1, previous)


# The recorder dies

def test_killed_recorder(ftr, run):
    run.tell("work", 1000)
    [segment] = segments_made_by(run.recorder.pid)
    assert int(segment["perms"], 8) & 0o777 == 0o600
    wait_until(lambda: ftr("info", status=None).returncode == 0 and
               ftr.json("info")["calls"] == 1000 + OTHER_CALLS)
    run.recorder.kill()
    run.recorder.wait()
    # More than the buffers hold.
    run.tell("work", 2_000_000)
    assert run.finish(-signal.SIGKILL) == ("end\n", "")
    assert not ftr.json("info")["complete"]
    assert ftr.calls()["leaf"] == 1000
    wait_until(lambda: not segments_made_by(run.recorder.pid))


def test_recorder_killed_while_the_program_waits_for_it(run):
    pid = run.tell("work", 1)
    run.recorder.send_signal(signal.SIGSTOP)
    run.send("work", 2_000_000)
    # Having read the line, the program can sleep only for want of a buffer.
    wait_until(lambda: fcntl.ioctl(run.recorder.stdin, termios.FIONREAD, bytes(4)) == bytes(4))
    wait_until_asleep(pid)
    run.recorder.kill()
    assert run.finish(-signal.SIGKILL)[0] == f"done {pid}\nend\n"


def test_a_long_wait_for_the_recorder_is_told(run):
    pid = run.tell("work", 1)
    run.recorder.send_signal(signal.SIGSTOP)
    run.send("work", 2_000_000)
    wait_until(lambda: fcntl.ioctl(run.recorder.stdin, termios.FIONREAD, bytes(4)) == bytes(4))
    wait_until_asleep(pid)
    time.sleep(0.3)
    run.recorder.send_signal(signal.SIGCONT)
    assert "in all for the recorder" in run.finish(0)[1]


# Daemons

def start_daemon(run):
    pid = run.tell("daemon")
    assert re.fullmatch(rf"ftr: the program has ended; waiting for puppet \(pid {pid}\).*Ctrl-C.*",
                        read_line(run.recorder.stderr))
    run.tell("work", 1000)
    return pid


def test_daemon_is_traced_to_its_end(ftr, run):
    start_daemon(run)
    run.finish()
    assert ftr.calls()["leaf"] == 1000
    assert [process["ended_by"] for process in ftr.json("info")["processes"]] == ["exit"] * 2


@pytest.mark.parametrize("number, route", [(signal.SIGINT, "keyboard"),
                                           (signal.SIGTERM, "recorder")])
def test_wait_for_a_daemon_can_be_ended(ftr, run, number, route):
    pid = start_daemon(run)
    run.signal(number, route)
    assert run.recorder.wait(TIME_LIMIT) == 0
    assert run.tell("work", 2_000_000) == pid
    output, errors = run.finish()
    assert output == "end\n" and not stack_in(errors)
    assert ftr.json("info")["complete"]
    assert ftr.calls()["leaf"] == 1000
    wait_until(lambda: not segments_made_by(run.recorder.pid))


def test_daemon_that_is_not_waited_for_is_named(run):
    run.tell("catch", signal.SIGTERM)
    run.signal(signal.SIGTERM, "recorder")
    assert int(run.answer()) == signal.SIGTERM
    pid = run.tell("daemon")
    run.recorder.wait(TIME_LIMIT)
    assert f"no longer tracing puppet (pid {pid})" in run.finish()[1]


# The file cannot grow

CALLS = 2_000_000
MAX_BYTES = 64 * 1024


def check_cut_trace(ftr, result, cause):
    assert result.stdout.endswith("end\n")
    assert f"{cause}; the trace ends early" in result.stderr
    info = ftr.json("info")
    lost = info["losses"]["not_written"]
    # The last call is puts.
    assert lost > 0 and info["calls"] + lost == CALLS + OTHER_CALLS + 1
    assert f"lost {lost:,} calls" in result.stderr
    assert sum(ftr.calls().values()) == info["calls"]


def test_file_size_limit(ftr):
    result = ftr("record", build("record/puppet.c"), input=f"work {CALLS}\n", status=125,
                 preexec_fn=limited(resource.RLIMIT_FSIZE, MAX_BYTES))
    check_cut_trace(ftr, result, "File too large")


def test_no_room_at_all_leaves_the_last_trace(ftr):
    ftr("record", build("leaves.c"))
    result = ftr("record", "echo", "ran", status=125, preexec_fn=limited(resource.RLIMIT_FSIZE, 0))
    assert (result.stdout, result.stderr) == ("", "ftr: cannot write ftr.data: File too large\n")
    assert sorted(os.listdir()) == ["ftr.data", "leaves"]
    assert ftr.calls()["leaf"] == 3


def test_full_disk(ftr):
    os.mkdir("disk")
    private = ["--mount", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c"]
    mount = f"mount -t tmpfs -o size={MAX_BYTES} none disk"
    if Ftr("unshare")(*private, mount, status=None).returncode:
        pytest.skip("this user may not mount a file system, even in a namespace")
    script = f'{mount}; "$0" record -d disk/ftr.data "$1"; s=$?; cp disk/ftr.data .; exit $s'
    result = Ftr("unshare")(*private, script, ftr.path, build("record/puppet.c"),
                            input=f"work {CALLS}\n", status=0)
    assert result.stdout.endswith("end\n")
    report = ftr.json("report")
    assert report["complete"] and report["lost_calls"] == 0
    assert "ends early: the disk is nearly full (3.3 kB is kept free)" in report["warnings"][0]
    assert MAX_BYTES / 2 < os.path.getsize("ftr.data") <= MAX_BYTES * 0.95
    assert [gap["cause"] for gap in ftr.json("info")["gaps"]] == ["disk"]


# The program overwrites the shared memory

@pytest.mark.parametrize("part, patterns", [
    ("header", "0 0xffffffff"), ("bitmaps", "0 random"), ("chunks", "0 small"),
    ("names", "0 small random"), ("events", "0 small random"), ("all", "1 2 random")])
def test_scribbles_harm_neither_side(ftr, part, patterns):
    program = build("record/scribbler.c", flags=[f"-I{ROOT}/include"])
    for pattern in patterns.split():
        assert ftr("record", program, pattern, part).stdout == "survived\n", pattern
        info = ftr.json("info")
        assert info["complete"], pattern
        # It makes 60,004 calls, and a few can vanish where they look like a signal's holes.
        if part in ("header", "all") or part in ("chunks", "events") and info["calls"] < 59000:
            assert info["losses"]["overwritten"], pattern
        assert sum(ftr.calls().values()) == info["calls"], pattern
