"""ftr tui, as its user sees it."""

import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.marks import needs_perf
from support.sum_traces import write_pair
from support.terminal import Terminal
from support.tracefile import MS, PYTHON, US, Function, Sample, Trace, call


@pytest.fixture
def terminal(ftr):
    terminal = Terminal(ftr)
    yield terminal
    terminal.close()


def test_tree_folds_and_sorts(terminal):
    tracefile.write_sample()
    terminal.start()
    assert terminal.wait("1/7").splitlines()[2:10] == [
        " Total time Total % Calls Function",
        " 100.000 us 100.00% 1 ▾ app",
        " 100.000 us 100.00% 1 ▾ main",
        " 60.000 us 60.00% 1 ├─▾ run",
        " 40.000 us 40.00% 1 │ ├─· step",
        " 1.000 us 1.00% 1 │ └─· read",
        " 30.000 us 30.00% 1 └─▾ parse",
        " 8.000 us 8.00% 2 · read"]
    terminal.press("j Down Enter", "▸ run", "run: self 19.000 us, depth 2", "3/5", without="step")
    terminal.press("n Left", "▸ parse", "4/4")
    terminal.press("h H", "step: self 40.000 us", "4/6")
    terminal.press("Home C", "▸ main", "1/2")
    terminal.press("E", "1/7")
    terminal.press("l l Right", "step: self")
    terminal.press("u u c", "2/4")
    terminal.press("e s", "by self time", "Self time", "22.000 us 1 ├─▾ parse")
    terminal.press("S S", "by first call", "├─▾ parse", "└─▾ run")
    terminal.quit()


def test_views_follow_the_function_and_go_back(terminal):
    tracefile.write_sample()
    terminal.start()
    terminal.press("3", "Move the cursor to a function")
    terminal.press("End r", "5 functions, 7 calls, 100.000 us", "9.000 us 9.00% 3 read", "5/5")
    terminal.press("Enter", "read: 3 calls, total 9.000 us", "8.000 us 88.89% 2 parse")
    terminal.press("j j Enter", "run: 1 call", "19.000 us 31.67% <self>", "66.67% 1 step")
    terminal.press("g", "Call tree under run", "1/3")
    terminal.press("End b", "Paths that reach read", "8.000 us 8.00% 2 ├─▾ parse")
    terminal.press("Home l t", "Call tree, by", "parse: self", "6/7")
    terminal.press("BSpace BSpace BSpace BSpace", "read: 3 calls", "3/5")
    terminal.press("BSpace s", "by self", "step: app", "1/5")
    terminal.press("f", "Total avg", "3.000 us 1.000 us 6.000 us 3 read")
    terminal.press("BSpace", "Call tree, by", "read: self 8.000 us", "7/7")
    terminal.press("B", "Self time, and the paths", "40.000 us 40.00% 1 ├─▾ step")
    terminal.press("?", "expand the hottest path")
    terminal.press("q", "Self time, and the paths")
    terminal.quit()


def test_search_opens_folds_and_goes_round(terminal):
    tracefile.write_sample()
    terminal.start("--color=no")
    assert not re.search(r"\x1b\[3[1-7]m", terminal.screen("-e"))
    terminal.press("C / r e x BSpace a Enter", "read: self 1.000 us", "5/6")
    terminal.press("n", "read: self 8.000 us", "7/7")
    terminal.press("n", "read: self 1.000 us")
    terminal.press("N", "read: self 8.000 us")
    terminal.press("/ R e a Enter", "No match for 'Rea'")
    terminal.press("R / p a r Enter", "parse: app", "4/5")
    terminal.quit()


def test_warnings_and_errors_stay_inside(terminal):
    tracefile.write_sample(lost=3, notes=["the moon was full"])
    terminal.start("-N step -N nothing", "(warnings)", "-N step", "warning:", "? help")
    terminal.press("j a", "cannot read /bin/app: No such file", "Call tree", without="· step")
    terminal.press("5", "Lost 3 calls", "the moon was full", "Messages", "cannot read /bin/app")
    terminal.quit()


def test_source_and_instructions(terminal, ftr):
    Path("app.c").write_text("int leaf(int n) { return n + 1; }\n"
                             "int main(void)\n{\n" + "\n" * 60 +
                             "\tfor (int i = 0; i < 1234; i++)\n"
                             "\t\tleaf(i);\n}\n")
    ftr("record", build(Path("app.c")))
    terminal.start("main", "Call tree under main")
    screen = terminal.press("a", "Source of main", "CALLS TIME LINE", "goes on to leaf")
    assert re.search(r"1,234 [\d.]+ .s 65 leaf\(i\);", screen)
    terminal.press("Enter", "Source of leaf", "return n + 1")
    terminal.press("BSpace d", "Instructions of main", "<leaf>")
    os.rename("app.c", "moved.c")
    terminal.press("a", "Source of main", "Cannot read")
    terminal.press("w", "1,234 leaf app.c:65")
    terminal.quit()


def test_samples_python_and_repeats(terminal):
    Path("a.py").write_text("def work():\n    return 6 * 7\n")
    work = Function("work", os.path.abspath("a.py"), 1, "[python]", PYTHON)
    trace = Trace()
    for run, length in enumerate([10, 20, 90]):
        start = 100 * MS * run
        if run:
            trace.next_run(start)
        trace.thread(call("main", start, start + (length + 1) * MS,
                          call(work, start, start + length * MS,
                               Sample(start + MS, "crunch", MS))))
    trace.write()
    terminal.start("", "medians of 3 runs", "21.000 ms 100.00% 1 ▾ main", "- · crunch [sampled]")
    terminal.press("End w", "Paths that reach crunch", "work")
    terminal.press("j a", "Source of work", "return 6 * 7")
    terminal.press("r", "3 runs", "crunch [sampled]", "work: ")
    terminal.quit()


@needs_perf
def test_every_view_of_threads_that_have_only_samples(terminal, ftr):
    Path("spin.c").write_text("#include <time.h>\n"
                              "int main(void) { while (clock() < CLOCKS_PER_SEC / 20) {} }\n")
    subprocess.run(["cc", "-g", "spin.c", "-o", "spin"], check=True)
    ftr("record", "--sample", "./spin")
    terminal.start("", "▾ main")
    terminal.press("5", "Summary of")
    terminal.press("R", "0 calls")
    terminal.press("B", "Self time, and the paths")
    terminal.quit()


def test_compensation_is_the_reports(terminal, ftr):
    Trace().cost(1000, 400).thread(call("main", 0, 100 * US, call("f", 10 * US, 20 * US))).write()
    time = re.search(r"([\d.]+ us).* f$", ftr("report").stdout, re.M)[1]
    assert time == "9.600 us"
    terminal.start("", time)
    terminal.press("R", "2 functions", time)
    terminal.quit()
    Trace().cost(1000, 400).thread(call("main", 0, 4 * US), tracer_time=US).write()
    terminal.start("", " 25% taken out")
    terminal.quit()
    terminal.start("--no-compensate", " 25% overhead")
    terminal.quit()


def test_deep_recursion_scrolls_sideways(terminal, ftr):
    Path("deep.c").write_text("void side(void) {}\nvoid bottom(void) {}\n"
                              "void dive(int n) { side(); if (n) dive(n - 1); else bottom(); }\n"
                              "int main(void) { dive(49999); }\n")
    ftr("record", "--no-libcall", build(Path("deep.c")))
    terminal.start()
    terminal.press("S / b o t Enter", "└─· bottom", "depth 50,002", "(scrolled 99,9")
    terminal.press("Home E", "1/100,003", without="scrolled")
    terminal.press("]", "(scrolled 8 columns)")
    terminal.press("m", "recursion merged", "dive [49,999 recursive]")
    terminal.press("BSpace / b o t Enter b", "Paths that reach bottom")
    terminal.quit()


@pytest.mark.parametrize("before, shown", [
    ("", ["▾ main", "日本語é", "語…"]),
    ("export LC_ALL=C NO_COLOR=1", ["- main", "|-. ", r"\u65e5\u672c\u8a9e\u00e9"])])
def test_names_stay_text(terminal, before, shown):
    names = ["日本語é", "a\x1b[2Jb", os.fsdecode(b"bad\xff"), "%s%n", "語" * 60]
    tracefile.write(call("main", 0, 100, *(call(name, 10 * i, 10 * i + 5)
                                           for i, name in enumerate(names))))
    terminal.start("", *shown, r"a\x1b[2Jb", r"bad\xff", "%s%n", "1/7", before=before)
    assert bool(re.search(r"\x1b\[3[1-7]m", terminal.screen("-e"))) == (not before)
    assert terminal.screen().splitlines()[10] == ""
    terminal.quit()


def test_any_size_and_any_keys(terminal):
    tracefile.write_sample()
    terminal.start()
    terminal.resize(120, 40)
    terminal.wait("Self time")
    terminal.resize(30, 4)
    terminal.press("End", "8.000 us · read", "7/7", without="Total")
    keys = [*"12345twadgbGRB?HlhunpecECsSmfjk[]z<>/", "Enter", "BSpace", "NPage", "End", "C-u"]
    for width, height in (1, 1), (2, 3), (9, 7), (41, 12):
        terminal.resize(width, height)
        terminal.press(" ".join(random.Random(width).choices(keys, k=150)))
    terminal.resize(80, 24)
    terminal.press("Enter / z z Enter", "No match for 'zz'")
    terminal.press("G", "Call tree, by", "1 Tree")
    terminal.quit()


def test_an_empty_trace(terminal):
    Trace().write()
    terminal.start("", "There are no calls to show")
    terminal.press("H Enter E s / a Enter B R s f End Enter w", "0 functions", "Move the cursor")
    terminal.quit()


def test_suspending_and_interrupting_restore_the_terminal(terminal):
    tracefile.write_sample()
    terminal.start()
    terminal.press("j", "2/7")
    terminal.press("C-z")
    assert terminal.wait_for_shell() == 128 + signal.SIGTSTP
    terminal.resize(110, 30)
    terminal.run("fg", "Self time", "2/7")
    terminal.press("Down", "3/7")
    terminal.press("C-c")
    assert terminal.wait_for_shell() == 128 + signal.SIGINT
    terminal.start()
    os.kill(int(Path("pid").read_text()), signal.SIGTERM)
    assert terminal.wait_for_shell() == 128 + signal.SIGTERM


@pytest.mark.parametrize("before", ["", "trap '' HUP"])
@pytest.mark.parametrize("ftr", ["optimised"], indirect=True)
def test_a_hang_up_ends_it(terminal, before):
    """The leak checker stops the process at exit, and hangs if the hang-up's SIGCONT comes then."""
    def has_ended():
        try:
            return ") Z " in Path(f"/proc/{pid}/stat").read_text()
        except (FileNotFoundError, ProcessLookupError):
            return True

    tracefile.write_sample()
    terminal.start(before=before)
    pid = int(Path("pid").read_text())
    terminal.tmux("new-window", "cat", ";", "kill-window", "-t", ":0")
    terminal.until(has_ended)
    assert Path("stderr").read_text() == ""


def test_refusals(ftr):
    tracefile.write_sample()
    assert "needs a terminal" in ftr("tui", status=1).stderr
    assert "missing" in ftr("tui", "-d", "missing", status=1).stderr
    master, slave = os.openpty()
    for name, arguments, message in [("", [], "TERM is not set"),
                                     ("nonesuch", [], "not a known terminal"),
                                     ("dumb", [], "cannot move its cursor"),
                                     ("xterm", ["pars"], "did you mean 'parse'"),
                                     ("xterm", ["step", "-N", "step"], "not in the call tree")]:
        assert message in ftr("tui", *arguments, status=1, stdin=slave, stdout=slave,
                              env=os.environ | {"TERM": name}).stderr
    os.close(master)
    os.close(slave)


def test_a_merged_trace_shows_its_hosts(ftr, terminal):
    write_pair()
    ftr("merge", "-o", "ftr.data", "a", "b")
    terminal.start()
    terminal.wait("app on east, west")
    terminal.press("5 End", "(a, pid 100 on east)", "(b, pid 100 on west)")
    terminal.quit()


def test_the_last_set_of_columns_has_the_fields_of_no_other(terminal):
    tracefile.write_sample()
    terminal.resize(250, 24)
    terminal.start()
    terminal.press("2 f f f", "Total p50")
    terminal.press("f", "Total stdv", "Self p99", "Inlined", "Size", without="Total p50")
    terminal.press("f", "Total time", without="Inlined")
    terminal.quit()
