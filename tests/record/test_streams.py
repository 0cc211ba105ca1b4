"""Standard input across several runs, and a standard error that nobody reads."""

import os
import random
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from support.building import build

# Each makes three runs.
SERIES = {"repeat": ["--repeat", "3"], "warmup": ["--warmup", "2"]}
each_series = pytest.mark.parametrize("series", SERIES.values(), ids=SERIES)


def script(text):
    """A command that also makes calls, so that its trace is not empty."""
    return ["sh", "-c", f"{build('leaves.c')}; {text}"]


def channel(kind):
    """Files for reading and for writing."""
    ends = os.pipe() if kind == "pipe" else [end.detach() for end in socket.socketpair()]
    return open(ends[0], "rb"), open(ends[1], "wb")


@each_series
@pytest.mark.parametrize("kind", ["pipe", "socket"])
def test_every_run_reads_the_whole_input(ftr, series, kind):
    data = random.Random(1).randbytes(1_000_000)
    reader, writer = channel(kind)

    def write():
        with writer:
            writer.write(data)

    threading.Thread(target=write, daemon=True).start()
    with reader:
        said = ftr("record", *series, *script("cat >>seen"), stdin=reader).stderr
    assert Path("seen").read_bytes() == 3 * data and "input" not in said


@each_series
@pytest.mark.parametrize("kind", ["pipe", "socket"])
@pytest.mark.parametrize("reading, seen, left", [
    ("true", "", b"one\ntwo\n"), ("read line; echo $line", "one\n", b"two\n")],
    ids=["nothing", "line"])
def test_what_no_run_reads_stays_in_an_open_input(ftr, series, kind, reading, seen, left):
    reader, writer = channel(kind)
    with reader, writer:
        os.write(writer.fileno(), b"one\ntwo\n")
        ftr("record", *series, *script(f"{reading} >>seen"), stdin=reader)
        assert os.read(reader.fileno(), 100) == left
    assert Path("seen").read_text() == 3 * seen


def test_later_run_may_read_further(ftr):
    reading = "echo >>runs; for run in $(seq $(wc -l <runs)); do read line; echo $line; done"
    result = ftr("record", "--repeat", "3", *script(reading), input="a\nb\nc\nd\n")
    assert result.stdout.split() == list("aababc")


def test_endless_input(ftr):
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as source:
        result = ftr("record", "--repeat", "2", *script("head -n 1"), stdin=source.stdout)
    assert result.stdout == "y\ny\n"


def test_terminal_stays_a_terminal(ftr):
    ours, theirs = os.openpty()
    with open(ours), open(theirs) as terminal:
        ftr("record", "--repeat", "2", *script("test -t 0"), stdin=terminal)


def test_input_that_cannot_be_kept_is_an_error_only_if_it_is_read(ftr):
    options = {"input": "text", "env": {**os.environ, "TMPDIR": "absent"}}
    ftr("record", "--repeat", "2", *script("true"), **options)
    result = ftr("record", "--repeat", "2", *script("cat"), status=125, **options)
    assert result.stdout == "text"
    assert "cannot keep standard input for the next run, in $TMPDIR: No such" in result.stderr


@pytest.mark.parametrize("command, status", [
    ("record ./leaves", 0), ("record false", 1), ("record ./absent", 127), ("record --what", 2),
    ("record --max-overhead 10% ./leaves", 0), ("live ./leaves", 0), ("report -F absent", 0),
    ("report -d absent", 1), ("view --no-open", 0), ("merge -o all ftr.data", 0),
    ("compare -n 2 ./leaves false", 1)])
@pytest.mark.parametrize("how", ["unread", "closed"])
def test_status_does_not_depend_on_stderr(optimised_ftr, command, status, how):
    optimised_ftr("record", build("leaves.c"))
    reader, writer = channel("pipe")
    reader.close()
    with writer:
        optimised_ftr(*command.split(), stderr=writer, status=status,
                      preexec_fn=(lambda: os.close(2)) if how == "closed" else None)


@pytest.mark.parametrize("action", [signal.SIG_DFL, signal.SIG_IGN])
def test_program_inherits_sigpipe_as_it_was(ftr, action):
    ftr("record", "sh", "-c", "kill -PIPE $$", status=0 if action else 128 + signal.SIGPIPE,
        preexec_fn=lambda: signal.signal(signal.SIGPIPE, action), restore_signals=False)
