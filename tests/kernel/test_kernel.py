"""Page faults and samples in the kernel, on written traces and on real programs."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support.building import build
from support.marks import needs_perf, perf_refusal
from support.tracefile import (ADDRESS_IN_TRACER, EVERY_FAULT, US, Function, Sample, Trace, call,
                               write)

MEMSET = Function("memset", module="/lib/libc.so")


def fault(time, function, **more):
    return Sample(time, function, counter=EVERY_FAULT, **more)


def faults(rows):
    return [(row["name"], row["total_faults"], row["self_faults"]) for row in rows]


def write_nested():
    write(fault(1, "loader"),
          call("main", 10, 100, fault(11, "main"),
               call("quiet", 12, 19),
               call("f", 20, 90, fault(21, "f"), fault(22, "hook", flags=ADDRESS_IN_TRACER),
                    call("f", 30, 80, fault(31, "f"), fault(32, MEMSET), fault(33, MEMSET),
                         fault(34, MEMSET)))))


def test_a_report_counts_each_fault_once_and_none_of_the_tracers(ftr):
    write_nested()
    assert faults(ftr.json("report", "-s", "total-faults,name")["functions"]) == [
        ("main", 6, 1), ("f", 5, 2), ("memset", 3, 3), ("loader", 1, 1), ("quiet", 0, 0)]
    assert faults(ftr.json("report", "--group-by", "module")["modules"]) == [
        ("app", 7, 4), ("libc.so", 3, 3)]
    assert faults(ftr.json("report", "--task")["threads"]) == [("app", 7, 7)]
    titles, first = ftr("report", "--format", "csv").stdout.splitlines()[:2]
    assert "calls,total_faults,self_faults,name" in titles and ",3,3,memset," in first
    assert "self time" not in ftr("report", "--group-by", "line", "--top", "1").stdout


@pytest.mark.parametrize("options, nodes", [
    ([], [("main", 6, 1), ("quiet", 0, 0), ("f", 5, 1), ("f", 4, 1), ("memset", 3, 3)]),
    (["-D", "2", "-s", "total-faults"], [("main", 6, 1), ("f", 5, 2), ("memset", 3, 3),
                                         ("quiet", 0, 0)]),
    (["-D", "1", "f"], [("f", 5, 2), ("memset", 3, 3)]),
    (["--no-samples", "f"], [("f", 5, 1), ("f", 4, 4)]),
    (["--merge-recursion", "f"], [("f", 5, 2), ("memset", 3, 3)])])
def test_a_graph_has_them_by_path(ftr, options, nodes):
    write_nested()
    graph = ftr.json("graph", *options)
    assert faults(graph["nodes"]) == nodes and graph["total_faults"] == 7
    assert re.search(r" 5 +[125] : .*\) f", ftr("graph", *options).stdout)


def test_runs_give_medians(ftr):
    trace = Trace()
    for run, count in enumerate([2, 9, 3]):
        start = run * US
        trace.thread(call("main", start, start + 99, call(
            "f", start + 1, start + 50, *(fault(start + 2 + i, "f") for i in range(count)))))
        if run < 2:
            trace.next_run()
    trace.write()
    assert faults(ftr.json("report")["functions"]) == [("f", 3, 3), ("main", 3, 0)]
    assert faults(ftr.json("graph")["nodes"]) == [("main", 3, 0), ("f", 3, 3)]


@pytest.mark.parametrize("view", ["report", "graph"])
@pytest.mark.parametrize("option", ["-f", "-s"])
def test_the_fields_need_faults(optimised_ftr, view, option):
    write(call("main", 0, 9))
    assert "--faults" in optimised_ftr(view, option, "self-faults", status=1).stderr


@needs_perf
@pytest.mark.parametrize("options", [[], ["--sample"], ["--sample-event", "page-faults"]])
def test_recorded_faults_are_exact(ftr, options):
    said = ftr("record", "--faults", *options, build("kernel/sampled.c", style="pg"),
               "faults").stderr
    assert " page faults, " in said and (" sample" in said.split(" calls, ")[1]) == (
        options == ["--sample"])
    assert ("touch_pages", 300) == next(
        (row["name"], row["self_faults"])
        for row in ftr.json("report", "--group-by", "line", "-s", "self-faults")["lines"])
    assert re.search(r"% +\d+ +pages\[i", ftr("annotate", "--sample-event", "page-faults",
                                              "touch_pages").stdout)


def sample_dd(ftr):
    """What record said, whether it sampled the kernel, and the kernel's samples by module."""
    said = ftr("record", "--sample", "--faults", "--no-libcall", "dd", "if=/dev/zero",
               "of=/dev/null", "bs=4M", "count=200").stderr
    report = ftr.json("report", "--group-by", "module")
    return said, report["sampling"]["kernel"], [
        row["samples"] for row in report["modules"] if row["name"] == "[kernel]"]


@needs_perf
@pytest.mark.skipif(not perf_refusal(with_kernel=True), reason="this user may sample the kernel")
def test_the_setting_that_hides_the_kernel_is_named(ftr):
    said, has_kernel, samples = sample_dd(ftr)
    assert not has_kernel and not samples and said.count("kernel.perf_event_paranoid") == 1


@pytest.mark.skipif(bool(perf_refusal(with_kernel=True)), reason="the kernel may not be sampled")
def test_the_kernel_is_sampled(ftr):
    said, has_kernel, [samples] = sample_dd(ftr)
    assert has_kernel and samples and "paranoid" not in said
    rows = ftr.json("report", "-s", "self-faults")["functions"]
    # The kernel's faults on the buffer count for who gave it. Since 2.41, glibc has one such place.
    assert re.search("read|syscall_cancel", rows[0]["name"])
    with open("/proc/kallsyms") as symbols:
        has_addresses = int(symbols.readline().split()[0], 16) > 0
    names = {row["name"] for row in rows if row["module"] == "[kernel]"} - {"[kernel]"}
    assert bool(names) == has_addresses


@pytest.mark.parametrize("option", ["--sample", "--faults"])
def test_a_refusal_names_the_setting(optimised_ftr, option):
    result = subprocess.run([build("kernel/waiting.c"), "without-perf", optimised_ftr.path,
                             "record", option, "touch", "ran"], capture_output=True, text=True)
    assert result.returncode == 125 and not os.path.exists("ran")
    assert result.stderr.count("kernel.perf_event_paranoid") == 1


@needs_perf
def test_live_and_compare_sample_too(optimised_ftr):
    program = build("kernel/sampled.c", style=None)
    assert "only samples" in optimised_ftr("live", "--sample", program, "main").stdout
    said = optimised_ftr("compare", "--sample", "--repeat", "2", f"{program} main",
                         f"{program} main").stdout
    assert said.count("# Samples give") == 1


def test_inlined_code_with_no_source_is_found_and_listed_briefly(ftr):
    Path("gone.c").write_text("#include <unistd.h>\n"
                              "static inline __attribute__((always_inline)) int mine(void)\n"
                              "{\n\n\nreturn getpid();\n\n}\nint main(void) { return !mine(); }")
    ftr("record", build(Path("gone.c"), style="pg"))
    os.unlink("gone.c")
    assert "'ftr annotate'" in ftr("callers", "mine", status=1).stderr
    assert re.findall(r"^ .* (\d+)( +-> \w+)?$", ftr("annotate", "mine").stdout, re.M) == [
        ("6", "  -> getpid")]
