"""ftr replay, on traces with chosen times."""

import pytest

from support import tracefile
from support.tracefile import MS, SECOND, US, Function, Trace, call


def lines(ftr, *arguments):
    return ftr("replay", *arguments).stdout.splitlines()


def write_two_threads():
    trace = Trace()
    trace.thread(call("main", 0, 90, call("a", 20, 25), call("c", 60, 65)))
    trace.thread(call("work", 10, 70, call("b", 30, 35)), tid=101, name="worker")
    trace.thread(call("late", 80, 85), tid=102).write()


def test_layout(ftr):
    tracefile.write_sample()
    assert lines(ftr) == [
        "# DURATION     TID     FUNCTION",
        "            [   100] | main() {",
        "            [   100] |   parse() {",
        "   2.000 us [   100] |     read();",
        "   6.000 us [   100] |     read();",
        "  30.000 us [   100] |   } /* parse */",
        "            [   100] |   run() {",
        "   1.000 us [   100] |     read();",
        "  40.000 us [   100] |     step();",
        "  60.000 us [   100] |   } /* run */",
        " 100.000 us [   100] | } /* main */",
    ]


def test_depth_makes_leaves_of_the_last_level(ftr):
    tracefile.write_sample()
    assert lines(ftr, "-D", "2", "-f", "duration")[1:] == [
        "            | main() {",
        "  30.000 us |   parse();",
        "  60.000 us |   run();",
        " 100.000 us | } /* main */",
        "# Shown with: -D 2",
    ]
    assert lines(ftr, "--depth=1", "-f", "none") == ["main();"]


def test_no_merge_and_no_comment(ftr):
    tracefile.write(call("main", 0, 9, call("f", 1, 2)))
    assert lines(ftr, "-f", "none", "--no-merge") == [
        "main() {", "  f() {", "  } /* f */", "} /* main */"]
    assert lines(ftr, "-f", "none", "--no-comment") == ["main() {", "  f();", "}"]


def test_threads_are_merged_by_time(ftr):
    write_two_threads()
    assert lines(ftr, "-f", "tid")[1:] == [
        " [   100] | main() {",
        " [   101] | work() {",
        " [   100] |   a();",
        " [   101] |   b();",
        " [   100] |   c();",
        " [   101] | } /* work */",
        " [   102] | late();",
        " [   100] | } /* main */",
    ]


def test_many_threads_are_merged_by_time(ftr):
    trace = Trace()
    for thread in range(37):
        times = range(thread * 5 % 37, 37 * 20, 37)
        trace.thread(*(call(f"at_{time}", time, time) for time in times), tid=200 + thread)
    trace.write()
    assert lines(ftr, "-f", "none") == [f"at_{time}();" for time in range(37 * 20)]


@pytest.mark.parametrize("option", [["--tid", "101,102"], ["--tid", "102", "--tid=101"]])
def test_tid(ftr, option):
    write_two_threads()
    assert lines(ftr, "-f", "none", *option) == ["work() {", "  b();", "} /* work */", "late();"]


def test_every_field(ftr):
    tracefile.write(call("main", 1 * US, 9 * US,
                         call(Function("f", module="/lib/libf.so"), 3 * US, 4 * US)))
    title, *rows = (" ".join(line.split()) for line in lines(ftr, "-f", "all"))
    assert title == ("# DURATION TID ADDRESS TIMESTAMP TIMEDELTA ELAPSED TASK NAME MODULE NAME"
                     " FUNCTION")
    assert rows == [
        "[ 100] 1000 5.000001000 0.000 us app app | main() {",
        "1.000 us [ 100] 2000 5.000003000 2.000 us 2.000 us app libf.so | f();",
        "8.000 us [ 100] 1000 5.000009000 6.000 us 8.000 us app app | } /* main */",
    ]
    assert lines(ftr, "-f", "+module") == lines(ftr, "-f", "module,tid,duration")


def test_units(ftr):
    durations = {0: "0.000 us", 999_999: "999.999 us", MS: "1.000 ms", SECOND - 1: "999.999 ms",
                 SECOND: "1.000  s", 1200 * SECOND: "20.000  m", 72000 * SECOND: "20.000  h",
                 50 * 86400 * SECOND: "50  d"}
    trace = Trace()
    for number, duration in enumerate(durations):
        trace.thread(call("f", number, number + duration), tid=100 + number)
    trace.write()
    assert lines(ftr, "-f", "duration")[1:] == [
        f" {text:>10} | f();" for text in durations.values()]


def test_ends_that_no_hook_saw_are_marked(ftr):
    tracefile.write(
        call("main", 0, 50,
             call("jumps", 1, 2, exit_flags=tracefile.INFERRED),
             call("fiber", 3, 4, exit_flags=tracefile.INFERRED | tracefile.SUSPENDED),
             call("fiber", 5, 6, entry_flags=tracefile.RESUMED),
             exit_flags=tracefile.INFERRED | tracefile.UNFINISHED))
    assert lines(ftr, "-f", "none") == [
        "main() {", "  jumps(); /* inferred */", "  fiber(); /* suspended */",
        "  /* resumed */ fiber();", "} /* main: unfinished */"]


def test_the_stack_of_a_crash_comes_last(ftr):
    Trace().thread(call("main", 0, 9, call("f", 1, 9)), died_in=["f", "main"]).write(signal=11)
    assert lines(ftr)[-3:] == [
        "process 100 was killed by SIGSEGV (Segmentation fault); thread 100 (app) was in:",
        "  #0  f", "  #1  main"]


def test_deep_calls_show_their_depth_as_a_number(ftr):
    inner = call("f", 50_000, 50_000)
    for depth in reversed(range(1, 50_000)):
        inner = call("f", depth, 100_000 - depth, inner)
    tracefile.write(inner)
    shown = lines(ftr, "-f", "none")
    assert shown[999:1001] == ["  " * 999 + "f() {", "[depth 1001] f() {"]
    assert shown[49_999:50_001] == ["[depth 50000] f();", "[depth 49999] } /* f */"]
    assert shown[-1001:-999] == ["[depth 1001] } /* f */", "  " * 999 + "} /* f */"]


def test_srcline(ftr):
    tracefile.write_with_sources()
    assert lines(ftr, "-f", "none", "--srcline") == [
        "main() { /* src/app.c:7 */", r"  min(); /* /home/menu/a\x1b.h:3, inferred */",
        "  puts();", "} /* main */"]
    assert lines(ftr, "-f", "none", "--srcline", "--no-comment")[1:] == [
        r"  min(); /* /home/menu/a\x1b.h:3 */", "  puts();", "}"]


@pytest.mark.parametrize("view", ["replay", "report", "graph"])
def test_srcline_without_sources_gives_the_remedy(ftr, view):
    tracefile.write_sample()
    assert "# The trace has no source lines: build with -g" in ftr(view, "--srcline").stdout
    tracefile.write_with_sources()
    assert "-g" not in ftr(view, "--srcline").stdout


def test_column_view(ftr):
    write_two_threads()
    assert lines(ftr, "-f", "tid", "--column-view")[1:] == [
        " [   100] | main() {",
        " [   101] |                 work() {",
        " [   100] |   a();",
        " [   101] |                   b();",
        " [   100] |   c();",
        " [   101] |                 } /* work */",
        " [   102] |                                 late();",
        " [   100] | } /* main */",
    ]
    assert lines(ftr, "-f", "none", "--column-offset", "3", "--tid", "101,102") == [
        "work() {", "  b();", "} /* work */", "      late();"]
    assert lines(ftr, "-f", "none", "--column-offset", "1000")[-2] == "late();"
    for offset in "0", "1001", "x":
        assert "for --column-offset" in ftr("replay", "--column-offset", offset, status=2).stderr


def test_task_newline(ftr):
    write_two_threads()
    assert lines(ftr, "-f", "none", "--task-newline", "--tid", "100,102") == [
        "main() {", "  a();", "  c();", "", "late();", "", "} /* main */"]


def test_elapsed_agrees_with_the_time_range(ftr):
    trace = Trace().thread(call("early", 1 * US, 2 * US))
    trace.thread(call("main", 3 * US, 20 * US, call("f", 5 * US, 6 * US)), tid=101).write()
    assert lines(ftr, "-f", "elapsed", "--tid", "101")[1] == "   2.000 us | main() {"
    assert lines(ftr, "-f", "elapsed", "-F", "f")[1] == "   4.000 us | f();"
    assert lines(ftr, "-f", "elapsed", "-r", "3us~8us")[1:] == [
        "   3.000 us | main() {", "   4.000 us |   f();", "   8.000 us | } /* main: clipped */",
        "# Shown with: -r '3us~8us'"]


@pytest.mark.parametrize("view", ["replay", "report", "graph"])
def test_filters_are_named(ftr, view):
    tracefile.write_sample()
    assert " with: " not in ftr(view).stdout
    tracefile.write_sample(filters=["-N", "a\x1b", "-t", "1us"])
    assert ("# Recorded with: -N 'a\\x1b' -t 1us\n# Shown with: -F 'r.*'\n"
            in ftr(view, "-F", "r.*").stdout)
