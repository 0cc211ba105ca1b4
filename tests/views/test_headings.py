"""A heading has at most four short lines, and the rest follows the figures."""

import itertools

import pytest

from support.tracefile import MS, Sample, Trace, call

VIEWS = ["report", "report --slowest 1 main", "report --histogram main", "report --task",
         "report --relative-to work --compensate", "graph", "graph work", "graph --reverse",
         "callers work", "pairs", "diff --all ftr.data ftr.data"]


def heading(text):
    lines = itertools.takewhile(lambda line: line.startswith("#"), text.splitlines())
    return [line for line in lines if not line.endswith(" FUNCTION")]


@pytest.mark.parametrize("view", VIEWS)
def test_a_trace_with_much_to_say(ftr, view):
    trace = Trace(("app", *["an argument"] * 40)).cost(20)
    for run in range(3):
        start = run * 200 * MS
        (trace.next_run() if run else trace).thread(
            call("main", start, start + 100 * MS, call("work", start + MS, start + 50 * MS),
                 Sample(start + 60 * MS, "memcpy", MS)), tracer_time=80 * MS)
    trace.write(lost=7, notes=["the moon was full"], filters=["-N", "boring"])
    text = ftr(*view.split(), "-t", "1ns").stdout
    lines = heading(text)
    assert len(lines) <= 4 and max(map(len, lines)) <= 100
    assert lines[-1].startswith("# See the end for: ") and "losses, warnings" in lines[-1]
    assert all(words in text for words in ["Lost 21 calls", "the moon was full", "-N boring"])


def test_what_fits_stays_in_the_heading(ftr):
    Trace().cost(20).thread(call("main", 0, 100 * MS)).write(filters=["-N", "boring"])
    assert [line.split(":")[0] for line in heading(ftr("report").stdout)] == [
        "# Command", "# Total", "# Recorded with", "# Overhead"]
    assert heading(ftr("report", "-D1").stdout)[3] == \
        "# Recorded with: -N boring  |  Shown with: -D 1"


@pytest.mark.parametrize("view", ["graph work", "callers work", "report --slowest 1 work"])
def test_an_empty_trace_gives_its_one_reason(optimised_ftr, view):
    recorded = optimised_ftr("record", "-F", "main", "-L", "true.c", "true").stderr
    assert recorded.count("warning") == 1 and "no instrumentation" in recorded
    [reason] = optimised_ftr(*view.split(), status=1).stderr.splitlines()
    assert "is empty" in reason and "no instrumentation" in reason
