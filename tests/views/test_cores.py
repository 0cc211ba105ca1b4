"""Reading uses every core, and its answers do not depend on that."""

import os
import random
import resource
from collections import Counter
from pathlib import Path

import pytest

from support import trace_bytes as tb, tracefile as tf
from support.building import build
from support.running import limited
from support.tracefile import Function, call
from support.views import nodes_by_path

TIMED = [Function(f"f{number}") for number in range(5)]
UNTIMED = [Function(f"inlined{number}", site_flags=tf.SITE_INLINED | tf.SITE_UNTIMED)
           for number in range(3)]
CALLER, TAIL = Function("caller", style=tf.MCOUNT), Function("tail", style=tf.MCOUNT, site_flags=1)
EVENTS_PER_BLOCK = 5003
EVENT_TIME = 26  # about, in nanoseconds
COMMANDS = [
    "report", "report --no-samples", "report --no-compensate", "report --compensate -t 2us",
    "report --time cpu -f all", "report -D 3", "report -r 1ms~5ms", "report --group-by thread",
    "report -N f1", "graph -D 4", "dump --format folded", "replay -D 3", "replay -t 5us",
    "replay --tid 1", "replay --compensate --tid 1 -f time,duration -D 4",
    "replay --time cpu --tid 1 -D 4"]


class Program:
    """Makes up one thread's calls, with all that a block may end in."""

    def __init__(self, seed):
        self.chance, self.now, self.calls = random.Random(seed), 0, Counter()

    def later(self):
        self.now += self.chance.choice([1, 9, 30, 200])
        return self.now

    def interruption(self):
        start, end = self.later(), self.later()
        return self.chance.choice([
            [tf.TracerWork(start, end)], [tf.Blocked(start, end)], [tf.Preempted(start, end)],
            [tf.Blocked(start, end), tf.Pause(start, end)], [tf.Mark(end, "here")],
            [tf.Sample(end, self.chance.choice(TIMED), 500, counter=tf.DEFAULT_CLOCK)]])

    def callees(self, depth):
        inside = []
        for _ in range(self.chance.randrange(4) if depth else 0):
            kind = self.chance.random()
            if kind < 0.1:
                inside += [*self.interruption(), self.timed(0)]
            elif kind < 0.13:
                start, callee = self.later(), self.timed(0, TAIL)
                inside.append(self.counted(call(CALLER, start, callee.end, callee)))
            else:
                inside.append((self.timed if kind < 0.5 else self.untimed)(depth - 1))
        return inside

    def counted(self, made):
        self.calls[made.function.name] += 1
        return made

    def timed(self, depth, function=None):
        start, inside = self.later(), self.callees(depth)
        arguments = (start,) if self.chance.random() < 0.01 else ()
        return self.counted(call(function or self.chance.choice(TIMED), start, self.later(),
                                 *inside, arguments=arguments))

    def untimed(self, depth):
        start, inside = self.now, self.callees(depth)
        return self.counted(call(self.chance.choice(UNTIMED), start, self.now, *inside))

    def loop(self, events):
        end = self.now + events * EVENT_TIME
        return list(iter(lambda: self.timed(7) if self.now < end else None, None))

    def outermost(self, events):
        """With no main, a stretch may end outside any call, or in one that has no host."""
        end, made = self.now + events * EVENT_TIME, [self.timed(0)]
        while self.now < end:
            made += [self.untimed(3), *self.interruption(), self.timed(1)]
        return made

    def main(self, events):
        """A tenth of it lies too deep for a block to list the open calls."""
        inside, start = self.loop(events * 0.45), self.later()
        deep = self.loop(events * 0.1)
        for _ in range(300):
            deep = [self.counted(call(TIMED[0], start, self.later(), *deep))]
        inside += deep + self.loop(events * 0.45)
        return self.counted(call(Function("main"), 0, self.later(), *inside))


def write_threads(path, sizes, per_block, seed=0):
    """Returns the calls of each function."""
    trace = tf.Trace().cost(30.3, 12.1).cost(6.7, 3, style=tf.UNTIMED).cost(20, 9, style=tf.MCOUNT)
    trace.cost(100, style=tf.INTERRUPT, samples=0)
    for number in range(1, 20):
        trace.cost_sample(number * max(sizes), 25 + number % 7 * 3)
    calls = Counter()
    for tid, events in enumerate(sizes, 1):
        program = Program(100 * seed + tid)
        made = program.outermost(events) if tid == len(sizes) else [program.main(events)]
        trace.thread(*made, tid=tid, per_block=per_block)
        calls += program.calls
    trace.write(path)
    return calls


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path = tmp_path_factory.mktemp("cores") / "ftr.data"
    return path, write_threads(path, [300_000, 100, 20_000, 300_000], EVENTS_PER_BLOCK)


@pytest.fixture
def calls(written):
    path, counts = written
    Path("ftr.data").write_bytes(path.read_bytes())
    return counts


def one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def refusing_threads():
    library = build("views/no_threads.c", style=None, flags=["-shared", "-fPIC"])
    return {**os.environ, "LD_PRELOAD": library}


def assert_same_on_one_core(ftr, commands):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("there is only one CPU")
    for command in commands:
        many, one = ftr(*command.split()), ftr(*command.split(), preexec_fn=one_core)
        assert many.stdout.count("\n") > 5 and many.stderr == one.stderr, command
        assert (many.stdout == one.stdout) is True, command


def test_one_core_gives_the_same_output(ftr, calls):
    assert_same_on_one_core(ftr, COMMANDS)


@pytest.mark.parametrize("options", [[], ["--no-samples"], ["--no-compensate"], ["--time", "cpu"],
                                     ["-D", "4"]], ids=" ".join)
def test_sums_by_stretch_agree_with_those_of_events_in_order(ftr, calls, options):
    """A filter takes the events in order, and so does the tree."""
    def sums(*more):
        return {row["name"]: (row["calls"], row["self_ns"], row["total_ns"])
                for row in ftr.json("report", *options, *more)["functions"]}

    report, own = sums(), Counter()
    assert report == sums("-H", "nothing")
    assert "-D" in options or {name: row[0] for name, row in report.items()} == calls
    for path, node in nodes_by_path(ftr, *options):
        own[path[-1]] += node["self_ns"]
    assert {name: row[1] for name, row in report.items()} == own


def test_a_threads_time_between_calls_is_whole(ftr, calls):
    """A column of waits needs the tree."""
    def totals(*options):
        return {row["tid"]: row["total_ns"]
                for row in ftr.json("report", "--group-by", "thread", *options)["threads"]}

    assert totals() == totals("-H", "nothing") == totals("-f", "total,total-blocked")


def test_a_shallow_replay_has_the_durations_of_a_whole_one(ftr, calls):
    def outer_calls(*options):
        lines = ftr.replay("--tid", "1", "--no-merge", "--no-comment", *options, fields="duration")
        return [line for line in lines if not line.split("|")[1].startswith(" " * 5)]

    assert outer_calls("-D", "2") == outer_calls()


def without_a_block(data, start, end, head):
    return data[:start - len(tf.pack(*head)) - 20] + data[end:]


def with_changed(change):
    """The block still passes its checksums, so only reading it shows the damage."""
    def damage(data, start, end, head):
        before = data[:start - len(tf.pack(*head)) - 20]
        body, head = change(data[start:end], head)
        return before + tf.block(tf.EVENTS, body, tf.pack(*head)) + data[end:]
    return damage


DAMAGES = {
    "missing": without_a_block,
    "cut short": lambda data, start, end, head: data[:start + 9],
    "no columns": with_changed(lambda body, head: (body[:200], head)),
    "wrong time": with_changed(lambda body, head: (body, [*head[:5], head[5] + 50, *head[6:]])),
    "wrong opening": with_changed(lambda body, head: (body[:2] + b"\2" + body[3:], head)),
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("sequence", [13, 14])
def test_damage_is_met_alike(ftr, calls, damage, sequence):
    data = Path("ftr.data").read_bytes()
    start, end, head = next((start, end, head) for kind, _, start, end, head in tb.blocks_of(data)
                            if kind == tf.EVENTS and head[:2] == [1, sequence])
    Path("ftr.data").write_bytes(DAMAGES[damage](data, start, end, head))
    assert bool(ftr("report").stderr) == (damage != "wrong opening")
    assert_same_on_one_core(ftr, ["report", "graph -D 4", "replay -D 3", "replay -t 5us"])


@pytest.mark.parametrize("command", ["report", "replay -D 3"])
def test_limits_that_leave_no_room_for_threads(optimised_ftr, calls, command):
    usual = optimised_ftr(*command.split()).stdout
    cramped = optimised_ftr(*command.split(), preexec_fn=limited(resource.RLIMIT_AS, 60 << 20))
    refused = optimised_ftr(*command.split(), env=refusing_threads())
    assert cramped.stdout == refused.stdout == usual
    assert refused.stderr == "refused\n" * (len(os.sched_getaffinity(0)) > 1)


def test_a_small_trace_makes_no_thread(optimised_ftr):
    write_threads("ftr.data", [30_000, 30_000], EVENTS_PER_BLOCK)
    for command in "report", "graph", "replay":
        assert not optimised_ftr(command, env=refusing_threads()).stderr
