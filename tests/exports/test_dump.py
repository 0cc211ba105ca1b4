"""dump: raw events, Chrome's JSON, the output file, and progress. tests/viewers has the rest."""

import gzip
import json
import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.paths import ROOT
from support.running import TIME_LIMIT, limited
from support.terminal import environment, on_terminal
from support.tracefile import Blocked, Pause, Sample, Trace, call


@pytest.fixture(autouse=True)
def sample(in_empty_folder):
    tracefile.write_sample()


def raw(ftr, *options):
    return [" ".join(line.split()) for line in ftr("dump", *options).stdout.splitlines()
            if line[0] != "#"]


def edges(ftr, *options):
    events = json.loads(ftr("dump", "--chrome", *options).stdout)["traceEvents"]
    return [(event["ph"], event["name"], round(event["ts"] * 1000))
            for event in events if event["ph"] != "M"]


def test_raw_events(ftr):
    trace = Trace().thread(call("main", 10, 90, Sample(15, "main", 7, offset=4),
                                call("a\nb", 20, 60, Blocked(30, 50), arguments=[1, 2], result=3),
                                exit_flags=tracefile.UNFINISHED))
    trace.thread(Sample(70, "spin"), tid=101).write()
    lines = ["0 100 entry 0 main", "5 100 sample 1 main at 0x1004, cpu-clock 7",
             "10 100 entry 1 a\\nb(1, 2)", "40 100 wait 2 blocked for 20 ns",
             "50 100 exit 1 a\\nb = 3", "80 100 exit 0 main [unfinished]",
             "60 101 sample 0 spin at 0x3000, cpu-clock 1"]
    assert raw(ftr) == lines
    assert raw(ftr, "--tid", "101") == lines[-1:]
    assert raw(ftr, "-D", "1", "--no-samples", "--no-sched") == [lines[0], lines[5]]
    assert [line for line in raw(ftr, "-r", "50ns~") if "sample" in line] == lines[-1:]


def test_chrome_takes_the_filters(ftr):
    assert edges(ftr, "-F", "run", "-t", "2us") == [
        ("B", "run", 35000), ("B", "step", 50000), ("E", "step", 90000), ("E", "run", 95000)]


def test_a_wait_is_shown_once_and_only_within_a_call(ftr):
    tracefile.write(call("f", 0, 100, Blocked(20, 60), Pause(40, 70)), Blocked(110, 120),
                    call("g", 130, 140))
    recorder = "<waiting for the recorder>"
    assert edges(ftr) == [("B", "f", 0), ("B", "<blocked>", 20), ("E", "<blocked>", 40),
                          ("B", recorder, 40), ("E", recorder, 70), ("E", "f", 100),
                          ("B", "g", 130), ("E", "g", 140)]


def test_the_depth_cap_and_losses_are_said(ftr):
    deep = call("leaf", 500, 501)
    for level in reversed(range(299)):
        deep = call("f", level, 1000 - level, deep)
    tracefile.write(deep, lost=2)
    result = ftr("dump", "--chrome")
    notes = json.loads(result.stdout)["metadata"]["notes"]
    assert "46 calls nested over 254 deep" in notes[0] and "lost 2 calls" in notes[1]
    assert result.stderr == "".join(f"ftr: warning: {note}\n" for note in notes)
    assert len(edges(ftr, "-D", "1000")) == 600
    assert "calls nest 300 deep" in ftr("dump", "--chrome", "-D", "1000").stderr


def test_a_timeline_of_nothing(ftr):
    assert edges(ftr, "-t", "1s") == []
    tracefile.write(Sample(70, "spin"))
    assert "only samples" in ftr("dump", "-o", "t.pftrace", status=1).stderr
    assert os.listdir() == ["ftr.data"]


def test_too_many_slices_come_with_a_filter_that_fits(optimised_ftr):
    ftr = optimised_ftr
    ftr("record", "--no-sched", "--no-libcall", build(ROOT / "bench/fib.c"), "30")
    warning = ftr("dump", "--chrome", stdout=subprocess.DEVNULL).stderr
    found = re.search(r": ([\d,]+) slices .*about ([\d,]+)\); -t (\w+) would leave ([\d,]+)\n",
                      warning)
    count, limit, left = (int(found[group].replace(",", "")) for group in (1, 2, 4))
    # Waits for the recorder are slices too, and the estimate keeps them all.
    with subprocess.Popen([ftr.path, "dump", "--chrome"], stdout=subprocess.PIPE) as dump:
        waits = int(subprocess.run(["grep", "-c", '"B","name":"<waiting'], stdin=dump.stdout,
                                   stdout=subprocess.PIPE).stdout)
    assert count - waits == sum(ftr.calls().values()) > limit
    assert left - waits == sum(ftr.calls("-t", found[3]).values()) and left <= limit
    assert ftr("dump", "--chrome", "-t", found[3], stdout=subprocess.DEVNULL).stderr == ""


def test_a_time_filter_keeps_the_wait_that_made_a_call_slow(ftr):
    tracefile.write(call("main", 0, 9000, call("quick", 100, 200, Pause(120, 180)),
                         call("held", 1000, 8000, Pause(2000, 7000))))
    assert ftr("replay").stdout.count("waiting for the recorder") == 2
    assert ftr("replay", "-t", "1us").stdout.count("waiting for the recorder") == 1


@pytest.mark.parametrize("name, format", [("a.txt", "raw"), ("a.JSON", "chrome"),
                                          ("a.b.pftrace", "perfetto")])
def test_the_ending_gives_the_format(ftr, name, format):
    expected = ftr("dump", "--format", format, "-o", "-", encoding=None).stdout
    assert ftr("dump", "-o", name).stdout == ftr("dump", "-o", f"{name}.gz").stdout == ""
    assert Path(name).read_bytes() == gzip.decompress(Path(f"{name}.gz").read_bytes()) == expected


@pytest.mark.parametrize("arguments, status, cause", [
    ("-o a.xyz", 2, "cannot tell the format"),
    ("--format xml", 2, "choose from raw, perfetto, chrome"),
    ("--chrome --format raw", 2, "cannot go together"),
    ("--chrome --all", 2, "--all cannot go with the format chrome"),
    ("--sample-time 0", 2, "bad value '0'"),
    ("--chrome out.json", 2, "the output with -o"),
    ("--chrome -o ftr.data", 1, "is a trace"),
    ("-o link.json", 1, "is a trace"),
    ("-o missing/a.json", 1, "cannot write missing/a.json: No such file"),
    ("--chrome -o .", 1, "Is a directory"),
    ("--chrome -o /dev/full", 1, "cannot write /dev/full: No space left"),
    ("-o a.json -d missing", 1, "cannot open missing"),
])
def test_refusals(ftr, arguments, status, cause):
    os.symlink("ftr.data", "link.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = ftr("dump", *arguments.split(), status=status)
    assert re.fullmatch(f"ftr: .*{cause}.*\n", result.stderr)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_binary_is_not_for_a_terminal(ftr):
    assert "name a file with -o" in on_terminal(ftr, "dump", "--format", "perfetto", status=1)


@pytest.mark.parametrize("name", ["a.json", "a.json.gz"])
def test_a_failed_write_leaves_the_old_file(ftr, name):
    Path(name).write_text("old")
    result = ftr("dump", "-o", name, status=1,
                 preexec_fn=limited(resource.RLIMIT_FSIZE, 100))
    assert result.stderr == f"ftr: cannot write {name}: File too large\n"
    assert Path(name).read_text() == "old" and sorted(os.listdir()) == [name, "ftr.data"]


def test_links_modes_and_standard_output_are_kept(ftr):
    Path("real").touch(0o600)
    os.symlink("real", "a.txt")
    ftr("dump", "-o", "a.txt")
    text = Path("real").read_text()
    assert "entry" in text and os.stat("real").st_mode & 0o777 == 0o600
    with open("real", "a") as file:
        ftr("dump", "--format", "raw", "-o", "/dev/stdout", stdout=file)
    assert Path("real").read_text() == 2 * text


def disturbed_dump(ftr, disturbance, **options):
    """strace causes the disturbance in the dump's first write, when it has more to read."""
    ftr("record", "--no-libcall", build(ROOT / "bench/fib.c"), "24")
    return subprocess.run(["strace", "-f", "-o", os.devnull, "-e", "trace=write", "-e",
                           f"inject=write:{disturbance}:when=1", ftr.path, "dump", "-o",
                           "a.json.gz"], env=environment(), timeout=TIME_LIMIT, **options)


def test_an_interrupted_dump_leaves_nothing(optimised_ftr):
    assert disturbed_dump(optimised_ftr, "signal=SIGTERM").returncode == -signal.SIGTERM
    assert sorted(os.listdir()) == ["fib", "ftr.data", "ftr.data.old"]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_work_shows_progress_on_a_terminal(optimised_ftr, is_terminal):
    screen, terminal = os.openpty() if is_terminal else os.pipe()
    disturbed_dump(optimised_ftr, "delay_exit=1100000", stderr=terminal, check=True)
    os.write(terminal, b"$")
    shown = b""
    while not shown.endswith(b"$"):
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    erase = r"\r\x1b\[K"
    line = rf"({erase}ftr: reading ftr.data: \d+%, \d+ s)+{erase}"
    assert re.fullmatch((line if is_terminal else "") + r"\$", shown.decode())
