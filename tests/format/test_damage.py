"""Readers give what is sound in a cut or damaged trace, and warn once."""

import json
import random
import subprocess
from pathlib import Path

import pytest

from support import trace_bytes as tb, tracefile as tf
from support.building import build
from support.paths import BUILD
from support.running import Ftr, wait_until

VIEWS = ["replay", "report", "graph", "info"]
OTHER_VIEWS = ["annotate main", "callers leaf", "pairs", "view -o -"]


class Sample:
    """A real trace, and what is true of it."""

    def __init__(self, folder, rounds):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            Ftr(BUILD / "ftr")("record", build("two_threads.c"), str(rounds))
        self.data = (folder / "ftr.data").read_bytes()
        self.blocks = tb.blocks_of(self.data)
        self.calls = {"main": 1, "run": 2, "branch": 2 * rounds, "leaf": 4 * rounds,
                      "strtol": 1, "pthread_create": 1, "pthread_join": 1}
        assert self.calls_in(self.blocks) == sum(self.calls.values())

    @staticmethod
    def calls_in(blocks):
        return sum(block.head[3] for block in blocks if block.type == tf.EVENTS)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return Sample(tmp_path_factory.mktemp("small"), 3)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return Sample(tmp_path_factory.mktemp("large"), 30000)


def warnings_in(result):
    lines = result.stderr.splitlines()
    assert all(line.startswith("ftr: warning: ") for line in lines), result.stderr
    return len(lines)


def count_calls(ftr, view, truth, warnings=1):
    """The number of calls that a view shows. No function may have more than is true."""
    if view == "replay":
        result = ftr(view, "-f", "none")
        assert result.stdout.count("{\n") == result.stdout.count("} /*")
        assert ("incomplete or damaged" in result.stdout) == bool(warnings)
        assert warnings_in(result) == warnings
        return (result.stdout.count("() {") + result.stdout.count("();") -
                result.stdout.count("/* resumed */"))
    result = ftr(view, "--format", "json")
    answer = json.loads(result.stdout)
    assert warnings_in(result) == warnings
    assert answer["complete"] == (not warnings)
    if view == "info":
        return answer["calls"]
    rows = answer["functions" if view == "report" else "nodes"]
    for name, count in truth.items():
        assert sum(row["calls"] for row in rows if row["name"] == name) <= count
    return sum(row["calls"] for row in rows)


def check_cut(ftr, sample, size, views, tail=b""):
    Path("ftr.data").write_bytes(sample.data[:size] + tail)
    sound = sample.calls_in(block for block in sample.blocks if block.end <= size)
    for view in views:
        assert count_calls(ftr, view, sample.calls) == sound, (view, size)


def check_flip(ftr, sample, offset, views):
    data = bytearray(sample.data)
    data[offset] ^= 1 << offset % 8
    Path("ftr.data").write_bytes(data)
    sound = sample.calls_in(b for b in sample.blocks if not b.start <= offset < b.end)
    for view in views:
        assert count_calls(ftr, view, sample.calls) == sound, (view, offset)


def test_cut_at_every_byte(optimised_ftr, small):
    for size in range(tb.HEADER_SIZE, len(small.data)):
        check_cut(optimised_ftr, small, size, [VIEWS[size % len(VIEWS)]])


def test_cut_or_damaged_in_the_header(optimised_ftr, small):
    for at in range(tb.HEADER_SIZE):
        for data in small.data[:at], small.data[:at] + b"\xee" + small.data[at + 1:]:
            if data != small.data:
                Path("ftr.data").write_bytes(data)
                result = optimised_ftr(VIEWS[at % len(VIEWS)], status=1)
                assert not result.stdout and len(result.stderr.splitlines()) == 1


def test_many_blocks_cut(ftr, large):
    assert sum(block.type == tf.EVENTS for block in large.blocks) >= 6
    for size in random.Random(1).sample(range(tb.HEADER_SIZE, len(large.data)), 3):
        check_cut(ftr, large, size, VIEWS)


def test_cut_between_blocks_before_the_writers_reserve(optimised_ftr, small):
    for block in small.blocks:
        check_cut(optimised_ftr, small, block.start, VIEWS, tail=bytes(192))


def test_each_block_damaged(optimised_ftr, small):
    for block in small.blocks:
        for offset in block.start, block.start + 13, block.body - 1, block.end - 1:
            check_flip(optimised_ftr, small, offset, VIEWS)


def test_many_blocks_damaged(ftr, large):
    for offset in random.Random(2).sample(range(tb.HEADER_SIZE, len(large.data)), 3):
        check_flip(ftr, large, offset, VIEWS)


def test_whole_block_missing(optimised_ftr, large):
    for number, block in enumerate(large.blocks):
        if block.type == tf.EVENTS:
            Path("ftr.data").write_bytes(large.data[:block.start] + large.data[block.end:])
            sound = large.calls_in(large.blocks) - large.calls_in([block])
            for view in VIEWS[1 + number % 2], "info":
                assert count_calls(optimised_ftr, view, large.calls) == sound


def test_still_being_written(optimised_ftr):
    Path("wait.c").write_text("""
        #include <unistd.h>
        void step(void) {}
        int main(void) { char c; for (int i = 0; i < 100000; i++) step(); return read(0, &c, 1); }
    """)
    truth = {"main": 1, "step": 100000, "read": 1}
    command = [optimised_ftr.path, "record", build(Path("wait.c"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE):
        wait_until(lambda: "step" in optimised_ftr("report", status=None).stdout)
        for view in "report", "graph", "replay", "info":
            result = optimised_ftr(view)
            assert "still being recorded" in result.stdout and result.stderr == ""
            assert "damaged" not in result.stdout and "incomplete or" not in result.stdout
        assert "still being recorded" in optimised_ftr("report", "--format", "csv").stderr
        assert optimised_ftr.json("report")["complete"] is False
        assert 0 < optimised_ftr.calls()["step"] <= truth["step"]
    assert count_calls(optimised_ftr, "report", {}, warnings=0) == sum(truth.values())


def test_unknown_blocks_are_skipped(ftr, small):
    stranger = tf.block(999, small.data[small.blocks[0].start:], head=b"more")
    Path("ftr.data").write_bytes(small.data[:tb.HEADER_SIZE] + b"".join(
        stranger + small.data[block.start:block.end] for block in small.blocks) + stranger)
    for view in VIEWS:
        assert count_calls(ftr, view, small.calls, warnings=0) == sum(small.calls.values())


@pytest.mark.parametrize("view", OTHER_VIEWS)
def test_other_views_survive_damage_to_any_block(ftr, small, view):
    for block in small.blocks:
        data = bytearray(small.data)
        data[block.end - 1] ^= 1
        Path("ftr.data").write_bytes(data)
        result = ftr(*view.split(), status=None)
        assert "ftr: warning: " in result.stderr, block
        # A view of one function is refused once the damage has taken its code, or its calls.
        is_refused = (view == "annotate main" and block.type == tf.MODULES
                      or view == "callers leaf" and "leaf" not in ftr.calls())
        assert result.returncode == is_refused, block


@pytest.mark.parametrize("view", VIEWS + OTHER_VIEWS)
def test_newer_version_is_refused(ftr, small, view):
    Path("new.data").write_bytes(tf.header(version=7) + small.data[tb.HEADER_SIZE:])
    result = ftr(*view.split(), "-d", "new.data", status=1)
    assert "new.data has format 7; this ftr reads up to 2" in result.stderr
