"""The line that says how far a trace's times can be trusted."""

import re

import pytest

from support import tracefile
from support.tracefile import (ADDRESS_IN_TRACER, DEFAULT_CLOCK, INTERRUPT, MCOUNT, MS, PYTHON, US,
                               Blocked, Function, Preempted, Sample, Trace, call)

MAIN = Function("main", style=MCOUNT)


def line(ftr, *options, command="report"):
    """The line, and the sentences that add to it."""
    lines = ftr(command, *options).stdout.splitlines()
    [first] = [text for text in lines[:4] if "Overhead" in text]
    assert len(first) <= 100
    return " ".join([first, *(text[2:] for text in lines
                              if re.search("^# .*(preempted|tracing mode|For truer)", text))])


def write(*inside, tracer_time, function=MAIN, length=100 * MS, **options):
    Trace().cost(20, style=MCOUNT).cost(5 * US, style=INTERRUPT, samples=0).thread(
        call(function, 0, length, *inside), tracer_time=tracer_time).write(**options)


def samples(count, in_tracer):
    return [Sample(i * 100 * MS // count + 1, "main", 100 * MS // count, counter=DEFAULT_CLOCK,
                   flags=ADDRESS_IN_TRACER * (i < in_tracer)) for i in range(count)]


def test_a_slight_overhead_needs_no_more_words(ftr):
    write(tracer_time=2 * MS, waits=1)
    assert line(ftr) == "# Overhead: 2.00% of the CPU time was the tracer's, and is taken out."
    assert line(ftr, "--no-compensate").endswith("the tracer's, and is in these times.")
    assert line(ftr, command="graph") == line(ftr)
    assert ftr.json("report")["overhead"] == {
        "recorded_ns": 100 * MS, "tracer_ns": 2 * MS, "tracer_percent": 2, "error_ns": MS,
        "cpu_ns": 100 * MS, "tracer_cpu_ns": 2 * MS, "preempted_ns": 0, "compensated": True,
        "uncertain": False}


def test_a_trace_without_costs_has_no_such_line(ftr):
    tracefile.write_sample()
    assert "overhead" not in ftr.json("report") and "Overhead" not in ftr("report").stdout


def test_idle_threads_do_not_dilute_the_share(ftr):
    Trace().cost(20).thread(call("busy", 0, 10 * MS), tracer_time=4 * MS, tid=1).thread(
        call("idle", 0, 900 * MS, Blocked(0, 900 * MS)), tid=2).write()
    assert line(ftr).startswith("# Overhead: 40.00% ")


def test_without_waits_the_kernels_sum_tells_what_was_idle(ftr):
    write(tracer_time=MS)  # The processes took 5 ms of the CPU.
    assert line(ftr).startswith("# Overhead: 20.00% ")


@pytest.mark.parametrize("in_tracer, share, words", [
    (40, "20.80%", "short times are estimates."),
    (160, "80.20%",
     "trust shares more than times. "
     "For truer self times: ftr record --max-overhead 40% --warmup 1 app")])
def test_many_samples_tell_the_share_with_their_own_cost(ftr, in_tracer, share, words):
    write(*samples(200, in_tracer), tracer_time=MS, waits=1)
    assert line(ftr).startswith(f"# Overhead: {share} ") and line(ftr).endswith(words)


def test_the_advice_fits_the_recording(ftr):
    write(tracer_time=80 * MS, waits=1)
    assert "by timestamps alone" in line(ftr) and "For truer self times: ftr record" in line(ftr)
    write(tracer_time=80 * MS, waits=1, function="main")
    assert "For truer self times, on an ordinary build: ftr record" in line(ftr)
    write(tracer_time=80 * MS, waits=1, filters=["-N", "a b"])
    assert line(ftr).endswith("ftr record --max-overhead 40% --warmup 1 -N 'a b' app")
    write(tracer_time=80 * MS, waits=1, filters=["-N", "a\nb"])
    assert line(ftr).endswith("ftr record --max-overhead 40% --warmup 1 ...")
    write(tracer_time=80 * MS, waits=1, filters=["--max-overhead", "10%"])
    assert "For truer self times" not in line(ftr)
    write(tracer_time=800 * MS, waits=1, length=1000 * MS)
    assert line(ftr).endswith("ftr record --max-overhead 40% app")
    write(Blocked(100 * MS, 900 * MS), tracer_time=80 * MS, length=900 * MS)  # A server idles.
    assert line(ftr).endswith("ftr record --max-overhead 40% app")
    write(tracer_time=80 * MS, waits=1, filters=["--allocations"])
    assert "For truer self times" not in line(ftr)
    write(tracer_time=80 * US, waits=1, length=100 * US)
    assert line(ftr).endswith("so short a run is rough.")


def test_preemption_is_told_unless_it_is_left_out(ftr):
    write(Preempted(10 * MS, 40 * MS), tracer_time=MS)
    assert line(ftr).endswith(
        " About 30% of the time shown was preempted, which --time cpu leaves out.")
    assert "preempted" not in line(ftr, "--time", "cpu")
    write(Preempted(10 * MS, 40 * MS), tracer_time=50 * MS)  # 35 ms of that is on the CPU.
    assert "About 46% of" in line(ftr) and "About 30% of" in line(ftr, "--no-compensate")


def test_an_interpreters_tracing_mode_is_told(ftr):
    write(call(Function("f", style=PYTHON), 10, 20), tracer_time=MS, waits=1)
    assert line(ftr).endswith("Python ran in its slower tracing mode, which stays in.")
