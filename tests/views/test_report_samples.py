"""ftr report on traces with samples, whose times are chosen."""

import csv

import pytest

from support import tracefile
from support.tracefile import (ADDRESS_IN_TRACER, FAULTS, MS, US, Blocked, Function, Sample, Trace,
                               call)

LIBC = "/lib/libc.so.6"
STRLEN = Function("strlen", module=LIBC)
RELOCATE = Function("relocate", module="/lib/ld.so")
HOOK = Function("hook", module="/lib/libmcount.so")


def samples(start, count, function, weight=US, **place):
    """One in the middle of each microsecond, from the given one on."""
    return [Sample((start + i) * US + US // 2, function, weight, **place) for i in range(count)]


def program(start=0):
    """10 us before main, whose own 40 us have no samples. Of work's 60 us, 20 are off the CPU."""
    return [*samples(start, 10, RELOCATE),
            call("main", (start + 10) * US, (start + 110) * US,
                 call("work", (start + 20) * US, (start + 80) * US,
                      *samples(start + 20, 24, STRLEN),
                      *samples(start + 44, 9, "work", file="/home/me/a.c", line=7),
                      *samples(start + 53, 3, "work", offset=4, file="/home/me/a.c", line=9),
                      *samples(start + 56, 4, HOOK, flags=ADDRESS_IN_TRACER),
                      Blocked((start + 60) * US, (start + 80) * US)))]


def column(ftr, key, *arguments, rows="functions"):
    return {row["name"]: row[key] for row in ftr.json("report", *arguments)[rows]}


def own(ftr, *arguments, **options):
    return {name: ns / US for name, ns in column(ftr, "self_ns", *arguments, **options).items()}


def compared(ftr, measure, *arguments, old="ftr.data"):
    result = ftr.json("diff", old, "ftr.data", *arguments)
    return {";".join(row.get("path", [row["name"]])): row[measure]["new"] / US
            for row in result["paths" if "--graph" in arguments else "functions"]}


def test_layout(ftr):
    tracefile.write(*program())
    assert ftr("report").stdout.splitlines()[1:] == [
        "# Total: 110.000 us, 2 calls, 5 functions, 1 thread",
        "# Samples: 50 of cpu-clock at 1,000 Hz, in user space; "
        "they add 10.000 us outside any call.",
        "  Total time  Total %   Self time   Self %       Calls     Samples  Function",
        "  ==========  =======  ==========  =======  ==========  ==========  " + 20 * "=",
        "  100.000 us   90.91%   40.000 us   36.36%           1           0  main",
        "   60.000 us   54.55%   32.000 us   29.09%           1          12  work",
        "   24.000 us   21.82%   24.000 us   21.82%           -          24  "
        "strlen [sampled in libc.so.6]",
        "   10.000 us    9.09%   10.000 us    9.09%           -          10  "
        "relocate [sampled in ld.so]",
        "    4.000 us    3.64%    4.000 us    3.64%           -           4  <tracer> [sampled]",
    ]


@pytest.mark.parametrize("options, expected", [
    ("--no-samples", {"main": 40, "work": 60}),
    ("--group-by value", {"main": 40, "work": 60}),
    ("--time cpu", {"main": 40, "work": 12, "strlen": 24, "<tracer>": 4, "relocate": 10}),
    ("-F work", {"work": 32, "strlen": 24, "<tracer>": 4}),
    ("-D 1", {"main": 72, "strlen": 24, "<tracer>": 4, "relocate": 10}),
    ("-N main", {"relocate": 10}),
    ("-H strlen -N relocate", {"main": 40, "work": 56, "<tracer>": 4}),
    ("-F strlen", {"strlen": 24}),
    ("-r 30us~40us", {"main": 0, "work": 6, "strlen": 4}),
    ("-r 30us~40us --time cpu", {"main": 0, "work": 6, "strlen": 4}),
    ("-r 45us~55us --time cpu", {"main": 5, "work": 1, "<tracer>": 4}),
])
def test_filters(ftr, options, expected):
    tracefile.write(*program())
    assert own(ftr, *options.split()) == expected
    if "--group-by" not in options:  # diff has no such option.
        assert compared(ftr, "self", *options.split()) == expected


def test_diff(ftr):
    tracefile.write(*program())
    assert compared(ftr, "total") == {
        "main": 100, "work": 60, "strlen": 24, "<tracer>": 4, "relocate": 10}
    assert compared(ftr, "calls")["work"] == 1 / US
    assert compared(ftr, "total", "--graph")["main;work;strlen"] == 24
    tracefile.write(call("main", 0, US), path="plain")
    assert compared(ftr, "self", old="plain") == {"main": 40, "work": 60}
    assert "Samples are left out" in ftr("diff", "plain", "ftr.data").stdout


def test_range_is_on_the_chosen_clock(ftr):
    Trace().cost(20 * US, 20 * US).thread(
        call("main", 10 * US, 70 * US,
             call("short", 10 * US, 30 * US, *samples(10, 20, HOOK, flags=ADDRESS_IN_TRACER)),
             Blocked(30 * US, 40 * US),
             *samples(40, 10, "early"), *samples(50, 20, "late"))).write()
    assert own(ftr, "--time", "cpu", "-r", "25us~35us") == {"main": 0, "early": 5, "late": 5}
    assert set(own(ftr, "--compensate", "-r", "12us~")) == {"main", "late"}


def test_split_is_proportional_and_exact(ftr):
    tracefile.write(call("main", 0, 100, *(Sample(i, name, 30) for i, name in enumerate("abc"))))
    assert column(ftr, "self_ns") == {"main": 0, "a": 33, "b": 33, "c": 34}


def test_time_that_samples_cannot_account_for_stays(ftr):
    tracefile.write(call("main", 0, MS, *samples(0, 4, STRLEN)))
    assert own(ftr) == {"main": 996, "strlen": 4}


def test_compensation_has_no_tracer(ftr):
    Trace().cost(8 * US, 8 * US).thread(
        call("main", 0, 20 * US, *samples(0, 8, HOOK, flags=ADDRESS_IN_TRACER),
             *samples(8, 9, STRLEN), *samples(17, 3, "main"))).write()
    assert own(ftr, "--no-compensate") == {"main": 3, "strlen": 9, "<tracer>": 8}
    assert own(ftr) == own(ftr, "--compensate") == {"main": 3, "strlen": 9}


def test_groups_count_nested_time_once(ftr):
    tracefile.write(call("main", 0, 40 * US, *samples(0, 10, STRLEN),
                         call(Function("qsort", module=LIBC), 10 * US, 30 * US,
                              call("compare", 10 * US, 30 * US, *samples(10, 20, STRLEN))),
                         *samples(30, 10, "unhooked")))
    assert own(ftr, "--group-by", "module", rows="modules") == {"app": 10, "libc.so.6": 30}
    assert column(ftr, "total_ns", "--group-by", "module", rows="modules") == {
        "app": 40 * US, "libc.so.6": 30 * US}


def test_library_call_shares_its_row_with_its_samples(ftr):
    imported = Function("strlen", module=LIBC, style=tracefile.LIBCALL)
    trace = Trace().thread(call("main", 0, 20 * US, *samples(0, 5, STRLEN), *samples(5, 5, "main"),
                                call(imported, 10 * US, 20 * US, *samples(10, 10, STRLEN))))
    trace.tables[tracefile.FUNCTIONS][trace.function(imported) - 1] = (
        trace.add(tracefile.MODULES, LIBC, "abcd"), 0, 0, "strlen", "")
    trace.write()
    assert [(row["name"], row["self_ns"], row["sampled_ns"], row["calls"], row["samples"])
            for row in ftr.json("report")["functions"]] == [
        ("main", 5 * US, 0, 1, 5), ("strlen", 15 * US, 5 * US, 1, 15)]


def test_lines(ftr):
    tracefile.write(*program())
    assert [(row["name"], row["line"], row["self_ns"] / US, row["samples"])
            for row in ftr.json("report", "--group-by", "line")["lines"]] == [
        ("strlen", None, 24, 24), ("relocate", None, 10, 10), ("work", 7, 9, 9),
        ("<tracer>", None, 4, 4), ("work", 9, 3, 3)]
    text = ftr("report", "--group-by", "line").stdout
    assert "9  a.c:7 (work)\n" in text and "strlen [no line in libc.so.6]\n" in text
    assert "# No line has the other 60.000 us" in text
    assert ftr("report", "--group-by", "line", "--top", "3").stdout.endswith(
        "# Left out: 2 lines, with 7 samples and 7.000 us of self time (6.36%).\n")


def test_runs_pool_their_samples(ftr):
    trace = Trace().thread(call("main", 0, 10 * US, *samples(0, 10, STRLEN)))
    trace.next_run().thread(call("main", 10 * US, 20 * US, *samples(10, 10, "main")))
    trace.next_run().thread(*samples(20, 3, RELOCATE),
                            call("main", 30 * US, 42 * US, *samples(30, 10, "main"))).write()
    assert column(ftr, "self_ns") == {"main": 6667, "strlen": 3333, "relocate": US}
    assert column(ftr, "samples") == {"main": 20, "strlen": 10, "relocate": 3}


def test_samples_only(ftr):
    Trace().cost(10).thread(*samples(0, 3, "a"), *samples(3, 1, "b")) \
        .thread(*samples(0, 2, "b"), tid=7, name="other").write()
    assert own(ftr) == {"a": 3, "b": 3}
    assert own(ftr, "--tid", "7") == {"b": 2}
    assert own(ftr, "-r", "2us~") == {"a": 1, "b": 1}
    assert own(ftr, "--task", rows="threads") == {"app": 4, "other": 2}
    assert "   Self time   Self %     Samples  Function\n" in ftr("report").stdout
    assert "only samples; 'ftr report'" in ftr("replay").stdout
    assert compared(ftr, "self") == {"a": 3, "b": 3}


def test_other_counters_split_no_time(ftr):
    tracefile.write(call("main", 0, 10 * US, *samples(0, 2, "main", 1, counter=FAULTS),
                         *samples(2, 3, STRLEN, 5, counter=FAULTS)))
    assert own(ftr) == {"main": 10, "strlen": 0}
    assert list(column(ftr, "count").items()) == [("strlen", 15), ("main", 2)]
    assert column(ftr, "count", "--group-by", "line", rows="lines") == {"strlen": 15, "main": 2}


def test_several_counters(ftr):
    tracefile.write(call("main", 0, 10 * US, *samples(0, 2, "main", 1, counter=FAULTS),
                         *samples(0, 10, STRLEN)))
    assert column(ftr, "samples") == {"main": 0, "strlen": 10}
    assert column(ftr, "count", "--sample-event", "page-faults") == {"main": 2, "strlen": 0}
    assert own(ftr, "--sample-event", "page-faults") == {"main": 0, "strlen": 10}
    assert "only of page-faults, cpu-clock" in ftr("report", "--sample-event", "x", status=1).stderr


def test_absurd_samples(ftr):
    trace = Trace().thread(call("main", 0, 10, Sample(1, "a", 0), Sample(2, "b", 2**64 - 1),
                                Sample(3, "c", counter=FAULTS)), Sample(20, "d", 0))
    del trace.tables[tracefile.SAMPLED_ADDRESSES][1:], trace.tables[tracefile.COUNTERS][1:]
    trace.write()
    assert column(ftr, "self_ns") == {"main": 0, "a": 0, "<unknown>": 10}
    for by in "module", "file", "thread", "line":
        assert ftr.json("report", "--group-by", by, "-f", "all")["total_ns"] == 10


def test_csv(ftr):
    tracefile.write(*program())
    assert [(row["name"], row["calls"], row["samples"], row["sampled"]) for row in
            csv.DictReader(ftr("report", "--format", "csv").stdout.splitlines())][1:3] == [
        ("work", "1", "12", "false"), ("strlen", "", "24", "true")]


def test_refusals(ftr):
    tracefile.write_sample()
    for options in "--group-by line", "-f samples", "--sample-event cpu-clock":
        assert "record with --sample" in ftr("report", *options.split(), status=1).stderr
    for options in ("--group-by line --no-samples", "--group-by line --avg-self",
                    "--group-by value --sample-event x", "--histogram main --sample-event x"):
        assert "cannot go with" in ftr("report", *options.split(), status=2).stderr
