"""ftr graph reversed, with recursion merged, and with sampled leaves."""

import random
from collections import Counter

import pytest

from support import tracefile
from support.tracefile import US, Blocked, Sample, Trace, call
from support.views import nodes_by_path, shape


def paths(ftr, *arguments, keys=("calls", "total_ns", "self_ns")):
    return {" ".join(path): tuple(node.get(key) for key in keys)
            for path, node in nodes_by_path(ftr, *arguments)}


def nest(names, start=0, *innermost):
    """Each call has 2 ns to itself, and the last has room for more."""
    end, calls = start + 2 * len(names) + 100 * bool(innermost), innermost
    for depth in reversed(range(len(names))):
        calls = [call(names[depth], start + depth, end - depth, *calls)]
    return calls[0]


def test_reverse(ftr):
    tracefile.write_sample()
    assert shape(ftr, "--reverse", "read") == [
        "(3) read", "├─(2) parse", "│ └─(2) main", "└─(1) run", "  └─(1) main"]
    assert paths(ftr, "--reverse", "run") == {"run": (1, 60 * US, 19 * US),
                                              "run main": (1, 60 * US, 19 * US)}
    assert list(paths(ftr, "--reverse", "-D", "1")) == ["step", "parse", "run", "main", "read"]
    assert "#  SELF TIME   SELF %   FUNCTION" in ftr("graph", "--reverse").stdout
    assert list(paths(ftr, "--reverse", "read", "--min-percent", "5")) == [
        "read", "read parse", "read parse main"]
    assert "did you mean 'read'" in ftr("graph", "--reverse", "raed", status=1).stderr


def test_reverse_counts_recursion_once(ftr):
    tracefile.write(nest("mfgfh"))
    assert paths(ftr, "--reverse", "f") == {
        "f": (2, 8, 4), "f m": (1, 4, 2), "f g": (1, 4, 2), "f g f": (1, 4, 2),
        "f g f m": (1, 4, 2)}
    assert paths(ftr, "--reverse", "--merge-recursion", "g") == {
        "g": (1, 6, 2), "g f": (1, 6, 2), "g f m": (1, 6, 2)}
    assert list(paths(ftr, "--reverse", "--merge-recursion", "h")) == ["h", "h f", "h f m"]


def test_merge(ftr):
    tracefile.write(nest("mababac"))
    assert shape(ftr, "--merge-recursion")[2:] == [
        "  └─(3) a [2 recursive]", "    ├─(2) b [back to a]", "    └─(1) c"]
    assert paths(ftr, "--merge-recursion", "-D", "2") == {"m": (1, 14, 2), "m a": (3, 12, 12)}
    assert paths(ftr, "--merge-recursion", "b") == {
        "b": (2, 10, 4), "b a": (2, 6, 4), "b a c": (1, 2, 2)}


def test_work_stays_under_a_hub(ftr):
    operations = [call(f"op{i}", 10 + i, 11 + i) for i in range(32)]
    tracefile.write(nest(["main", "apply", "eval"], 0, *operations,
                         nest(["apply", "sort", "apply", "eval", "op0"], 50)))
    found = paths(ftr, "--merge-recursion")
    assert found["main apply eval"][:2] == (2, 102)
    assert found["main apply eval op0"] == (2, 3, 3)
    assert found["main apply eval apply"] == (2, 6, 4)
    assert found["main apply eval apply sort"] == (1, 2, 2)


@pytest.mark.parametrize("seed", range(3))
def test_against_a_model(ftr, seed):
    chance = random.Random(seed)
    stacks = [chance.choices("abcde", k=chance.randint(1, 14)) for _ in range(60)]
    tracefile.write(*(nest(stack, 100 * i) for i, stack in enumerate(stacks)))
    merged, upwards = Counter(), Counter()
    for stack in stacks:
        path = []
        for depth, name in enumerate(stack):
            path = path[:path.index(name) + 1] if name in path else [*path, name]
            merged[" ".join(path)] += 1
            upwards.update(" ".join(reversed(stack[top:depth + 1])) for top in range(depth + 1))
    for options, model in (["--merge-recursion"], merged), (["--reverse", "--all"], upwards):
        assert paths(ftr, *options, keys=("calls", "self_ns")) == {
            path: (calls, 2 * calls) for path, calls in model.items()}


def test_waits_follow_their_time(ftr):
    tracefile.write(nest("aba", 0, call("c", 10, 50, Blocked(20, 30)), Blocked(60, 65)))
    keys = ("total_blocked_ns",)
    assert paths(ftr, "--merge-recursion", keys=keys) == {"a": (15,), "a b": (0,), "a c": (10,)}
    assert paths(ftr, "--reverse", "-D", "1", keys=keys) == {"a": (5,), "b": (0,), "c": (10,)}


def test_medians_and_compensation(ftr):
    trace = Trace()
    for run, names in enumerate(["mff", "mfff", "mffffffff"]):
        if run:
            trace.next_run()
        trace.cost(1, deviation=0.2).thread(nest(names, 100 * run))
    trace.write()
    assert paths(ftr, "--merge-recursion", keys=("calls", "recursive_calls"))["m f"] == (3, 2)
    assert paths(ftr, "--reverse", "f", "--no-compensate")["f f"] == (2, 4, 4)
    total = ftr.json("graph", "--compensate")["total_ns"]
    assert paths(ftr, "--compensate", "--merge-recursion")["m"][1] == total
    assert paths(ftr, "--compensate", "--reverse", "m")["m"][1] == total


def test_deep_recursion(optimised_ftr):
    tracefile.write(nest("ab" * 30000))
    assert list(paths(optimised_ftr, "--merge-recursion")) == ["a", "a b"]
    assert "paths: those under" in optimised_ftr("graph", "--reverse").stdout
    assert "too large" in optimised_ftr("graph", "--reverse", "--all", status=1).stderr
    tracefile.write(nest("a" * 2000 + "b"))
    assert len(shape(optimised_ftr, "--reverse", "--all", "b")) == 2001


def test_sampled_leaves(ftr):
    Trace().thread(Sample(1, "relocate", 7), call(
        "main", 10, 110,
        call("work", 20, 100, Sample(30, "memcpy", 30), Sample(40, "work", 10), Blocked(50, 90)))
    ).write()
    assert paths(ftr, keys=("calls", "total_ns", "self_ns", "sampled")) == {
        "main": (1, 100, 20, None), "main work": (1, 80, 50, None),
        "main work memcpy": (0, 30, 30, True), "relocate": (0, 7, 7, True)}
    assert ftr.json("graph")["total_ns"] == 107
    assert shape(ftr, "--reverse", "memcpy") == ["memcpy [sampled]", "└─work", "  └─main"]
    assert "backtrace #0: time 0.030 us" in ftr("graph", "--all", "memcpy").stdout
    assert "0.030 us   37.50%           -  memcpy  [sampled]" in ftr("callers", "work").stdout
    assert "memcpy" not in ftr("callers", "work", "--no-samples").stdout
    assert list(paths(ftr, "--no-samples")) == ["main", "main work"]
    assert paths(ftr, "-D", "2") == paths(ftr)
    assert "has no hooks" in ftr("callers", "memcpy", "--no-samples", status=1).stderr


def test_samples_alone(ftr):
    Trace().thread(Sample(1, "b", 10), Sample(2, "a", 30), Sample(3, "a", 30)).write()
    assert list(paths(ftr).items()) == [("a", (0, 60, 60)), ("b", (0, 10, 10))]
    assert "no calls here, only samples" in ftr("pairs").stdout


def test_samples_of_all_runs_split_each(ftr):
    trace = Trace()
    for run, name in enumerate(["memcpy", "main", "main", "main"]):
        if run:
            trace.next_run()
        trace.thread(call("main", 100 * run, 100 * run + 80, Sample(100 * run + 9, name, 80)))
    trace.write()
    assert paths(ftr) == {"main": (1, 80, 60), "main memcpy": (0, 20, 20)}
