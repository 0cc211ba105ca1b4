"""Files that are sound in form and absurd in content take little time and memory."""

import os
import resource
import struct
import subprocess
from pathlib import Path

import pytest

from support import tracefile as tf
from support.running import TIME_LIMIT

VIEWS = ["replay", "report", "graph", "info"]
MEMORY_LIMIT = 256 << 20
MAX_EVENTS = 1 << 17
ENTER, LEAVE = struct.pack("<H", tf.TOKEN_EXIT + 1), struct.pack("<H", tf.TOKEN_EXIT)


def events_body(tokens, opening=b"\0", extra=b"", delta=0):
    """The tokens are bytes, two for each event; all events are the same time apart."""
    deltas = bytes([delta * 0x11]) * ((len(tokens) // 2 + 1) // 2)
    return tf.pack(opening) + b"".join(map(tf.compressed, [tokens, deltas, extra]))


def events_block(body, events, calls=0, thread=1, sequence=0, times=(0, 0), depths=(0, 0, 0)):
    return tf.block(tf.EVENTS, body, tf.pack(thread, sequence, events, calls, *times, *depths))


def write_crafted(blocks, threads=1):
    """Puts the blocks into a trace that has one function, one site and some threads."""
    Path("ftr.data").write_bytes(
        tf.header(time_unit=8) + tf.block(tf.FUNCTIONS, tf.record(1, 0, 0, 0, b"f")) +
        tf.block(tf.SITES, tf.record(1, 1)) +
        tf.block(tf.THREADS, b"".join(tf.record(i, 0, i) for i in range(1, threads + 1))) +
        b"".join(blocks) + tf.block(tf.ENDS, tf.record(1)))


def run_in_little_memory(ftr, view, lines=20000):
    """Returns what it said. Reads only the start of the output, as a pager would."""
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
        resource.setrlimit(resource.RLIMIT_CPU, (TIME_LIMIT, TIME_LIMIT))

    with subprocess.Popen([ftr.path, view], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          preexec_fn=limit) as process:
        process.stdout.read(50 * lines)
        process.stdout.close()
        said = process.stderr.read().decode()
    assert process.returncode == os.EX_OK, (view, said)
    return said


def one_call(**summary):
    return events_block(events_body(ENTER + LEAVE), **{"events": 2, "calls": 1, **summary})


def endless_descent():
    step, body = MAX_EVENTS, events_body(ENTER * MAX_EVENTS)
    return [events_block(body, step, step, sequence=i, depths=(i * step, i * step, (i + 1) * step))
            for i in range(2000)]


def padded_blocks():
    body = events_body(ENTER + LEAVE, extra=bytes(16 << 20))
    return [events_block(body, 2, 1, sequence=i) for i in range(2000)]


ABSURD = {
    "body size": lambda: [tf.block(tf.NOTES, b"", size=0xffffffff)],
    "record number": lambda: [tf.block(tf.SITES, tf.record(1 << 60))],
    "gaps in every table": lambda: [tf.block(kind, tf.record(65000)) for kind in range(1, 10)],
    "empty records": lambda: [tf.block(tf.RUNS, b"".join(map(tf.record, range(1, 700000))))],
    "empty words": lambda: [tf.block(tf.PROCESSES, tf.record(i, 0, 0, 0, 0, bytes(1 << 18)))
                            for i in range(1, 31)],
    "thread number": lambda: [one_call(thread=1 << 40)],
    "event count": lambda: [one_call(events=1 << 40)],
    "time": lambda: [one_call(times=(0, (1 << 64) - 1))],
    "depth": lambda: [one_call(depths=(0xffffffff, 0xffffffff, 0xffffffff))],
    "site": lambda: [events_block(events_body(b"\0\0" + LEAVE, extra=tf.pack(0, 1 << 50)), 2, 1)],
    "column size": lambda: [events_block(events_body(bytes(8 << 20)), 2, 1)],
    "opening stack": lambda: [events_block(
        events_body(ENTER + LEAVE, opening=b"\0" + b"\1" * 8000000),
        2, 1, depths=[8000000] * 3)],
    "endless descent": endless_descent,
    "padded blocks": padded_blocks,
}


@pytest.mark.parametrize("kind", ABSURD)
def test_absurd_files_are_survived(optimised_ftr, kind):
    write_crafted(ABSURD[kind]())
    for view in VIEWS:
        said = run_in_little_memory(optimised_ftr, view)
        assert len(said.splitlines()) == said.count("ftr: warning: ") == 1, view


def test_calls_too_deep_for_the_default_can_be_asked_for(optimised_ftr):
    step, blocks = MAX_EVENTS, endless_descent()[:9]
    blocks += [events_block(events_body(LEAVE * step), step, sequence=9 + i,
                            depths=((9 - i) * step, (8 - i) * step, (8 - i) * step))
               for i in range(9)]
    write_crafted(blocks)
    assert "--depth" in optimised_ftr("report").stderr
    assert optimised_ftr.calls("--depth", "2000000") == {"f": 9 * step}


def test_many_threads_each_in_a_large_block(optimised_ftr):
    events, threads = MAX_EVENTS, 1000
    body = events_body((ENTER + LEAVE) * (events // 2), delta=1)
    write_crafted([events_block(body, events, events // 2, thread=i, times=(0, events))
                   for i in range(1, threads + 1)], threads)
    assert run_in_little_memory(optimised_ftr, "replay") == ""


def test_very_many_overlapping_threads(optimised_ftr):
    threads = 40000
    body = events_body(ENTER + LEAVE, delta=1)
    write_crafted([events_block(body, 2, 1, thread=i, times=(0, 2))
                   for i in range(1, threads + 1)], threads)
    assert run_in_little_memory(optimised_ftr, "replay") == ""
    assert run_in_little_memory(optimised_ftr, "info") == ""


def test_a_vast_tree_in_a_tiny_file_is_refused(optimised_ftr):
    step = MAX_EVENTS
    write_crafted(endless_descent()[:20])
    result = optimised_ftr("graph", "--depth", str(20 * step), status=1)
    assert "distinct call paths" in result.stderr
