"""What ftr record does to the trace's path, and to the files that are there."""

import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from support.building import build
from support.marks import needs_root
from support.recording import record
from support.running import TIME_LIMIT, wait_until
from support.steered import Steered

OUTPUTS = [[], ["--aggregate"], ["--ring", "1M"]]
each_output = pytest.mark.parametrize("output", OUTPUTS, ids=["file", "aggregate", "ring"])


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_last_trace_is_kept_as_old(ftr):
    program = build("leaves.c")
    for count in "1", "2", "3":
        record(ftr, program, count)
    assert sorted(files()) == ["ftr.data", "ftr.data.old", "leaves"]
    assert (ftr.calls()["leaf"], ftr.calls("-d", "ftr.data.old")["leaf"]) == (3, 2)


@pytest.mark.parametrize("program, status, cause", [
    ("./missing", 127, "No such file"),
    ("missing", 127, "not found in PATH"),
    ("./orphan", 127, "interpreter is missing"),
    ("./plain", 126, "Permission denied"),
    ("/tmp", 126, "Is a directory"),
])
def test_program_that_cannot_run_leaves_the_trace_alone(ftr, program, status, cause):
    record(ftr, build("leaves.c"))
    Path("plain").write_text("#!/bin/sh\n")
    Path("orphan").write_text("#!/no/such/shell\n")
    Path("orphan").chmod(0o755)
    before = files()
    message = ftr("record", program, status=status, env={"PATH": "/usr/bin"}).stderr
    assert re.fullmatch(f"ftr: cannot run {program}: .*{cause}.*\n", message)
    assert files() == before


@pytest.mark.parametrize("name", ["ftr.data", "ftr.data.old"])
@pytest.mark.parametrize("kind", ["file", "link", "folder", "pipe"])
def test_only_traces_are_replaced(ftr, name, kind):
    Path("thesis").write_text("precious")
    if name != "ftr.data":
        ftr("record", "true")
    make = {"file": lambda: shutil.copy("thesis", name), "link": lambda: os.symlink("thesis", name),
            "folder": lambda: os.mkdir(name), "pipe": lambda: os.mkfifo(name)}
    make[kind]()
    before = files()
    message = ftr("record", "touch", "ran", status=125).stderr
    assert re.fullmatch(f"ftr: {name} exists and is not an ftr trace.*\n", message)
    assert files() == before and os.path.lexists(name)


def test_missing_folder_is_refused_before_the_run(ftr):
    message = ftr("record", "-d", "no/trace", "touch", "ran", status=125).stderr
    assert message == "ftr: cannot write no/trace: No such file or directory\n"
    assert not files()


@each_output
def test_empty_traces_push_no_good_one_out(ftr, output):
    program = build("leaves.c")
    ftr("record", *output, program, "7")
    for _ in range(3):
        ftr("record", *output, "false", status=1)
        assert (ftr.calls(), ftr.calls("-d", "ftr.data.old")["leaf"]) == ({}, 7)
    ftr("record", *output, program, "8")
    assert (ftr.calls()["leaf"], ftr.calls("-d", "ftr.data.old")["leaf"]) == (8, 7)


# Other processes use the path meanwhile

@each_output
@pytest.mark.parametrize("name", ["ftr.data", "./link", "../{folder}/ftr.data"])
def test_second_recording_on_a_path_is_refused(optimised_ftr, output, name):
    ftr, name = optimised_ftr, name.format(folder=Path.cwd().name)
    os.symlink("ftr.data", "link")
    with Steered(ftr, *output, build("obedient.c")) as first:
        message = ftr("record", "-d", name, "touch", "ran", status=125).stderr
        assert message.startswith(f"ftr: another ftr is recording to {name};")
        ftr("record", "-d", "another", "true")
        first.end()
    assert not Path("ran").exists() and ftr.calls()["main"] == 1


def test_path_is_free_once_the_trace_is_finished(ftr):
    with Steered(ftr, build("obedient.c")) as first:
        first.control("finish")
        record(ftr, build("leaves.c"))
        first.end()
    assert "leaf" in ftr.calls() and "leaf" not in ftr.calls("-d", "ftr.data.old")


def test_of_many_recordings_at_once_none_is_lost(optimised_ftr):
    script = f"{build('leaves.c')} $0; read line || true"
    recorders = [subprocess.Popen([optimised_ftr.path, "record", "sh", "-c", script, str(count)],
                                  stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
                 for count in range(1, 9)]
    wait_until(lambda: sum(recorder.poll() == 125 for recorder in recorders) == 7)
    [winner] = [recorder for recorder in recorders if recorder.poll() is None]
    for recorder in recorders:
        recorder.communicate(timeout=TIME_LIMIT)
    assert winner.returncode == 0
    assert optimised_ftr.calls()["leaf"] == recorders.index(winner) + 1


def record_with_accident(ftr, output, accident, **options):
    """The program makes 4 calls before the accident, and 5 after it."""
    os.mkdir("out")
    os.mkdir("tmp")
    program = build("leaves.c")
    # Its trace gets its name a moment after the program has started.
    script = f"{program} 4; until test -e out/t; do :; done; {accident}; {program} 5"
    return ftr("record", "-d", "out/t", *output, "sh", "-c", script,
               env={**os.environ, "TMPDIR": "tmp"}, **options).stderr


@each_output
@pytest.mark.parametrize("accident", ["rm out/t", "mv out/t moved", "rm -r out; mkdir out"])
def test_trace_is_put_back(ftr, output, accident):
    record_with_accident(ftr, output, accident)
    assert ftr.calls("-d", "out/t")["leaf"] == 9
    assert (os.listdir("out"), os.listdir("tmp")) == (["t"], [])


@each_output
@pytest.mark.parametrize("accident", [
    "echo precious >new; mv new out/t", "rm out/t; mkdir out/t", "rm -r out", "mv out moved"])
def test_trace_that_cannot_be_put_back_is_found(ftr, output, accident):
    said = record_with_accident(ftr, output, accident, status=125)
    [place] = re.findall(r"; the trace is in (.*)\n\Z", said)
    assert ftr.calls("-d", place)["leaf"] == 9 and mode_of(place) == 0o600
    assert "precious" not in accident or Path("out/t").read_text() == "precious\n"


@each_output
def test_what_is_written_into_the_trace_stays(ftr, output):
    said = record_with_accident(ftr, output, "echo precious >out/t", status=125)
    assert Path("out/t").read_text() == "precious\n"
    if output:
        assert ftr.calls("-d", said.split()[-1])["leaf"] == 9
    else:
        assert "the trace is lost: another program wrote to out/t" in said


# Permissions

def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@each_output
def test_traces_are_private(ftr, output):
    program = build("leaves.c")
    ftr("record", *output, program, umask=0)
    assert mode_of("ftr.data") == 0o600
    os.chmod("ftr.data", 0o644)
    ftr("merge", "-o", "merged", "ftr.data", umask=0)
    ftr("record", *output, program, umask=0)
    assert mode_of("ftr.data") == mode_of("merged") == 0o600


def test_snapshots_are_private(ftr):
    ftr("record", "--ring", "1M", "-T", "main@snapshot", build("leaves.c"), umask=0)
    assert mode_of("ftr.data.1") == 0o600


def test_temporary_traces_are_private(ftr):
    os.mkdir("tmp")
    ftr("live", "sh", "-c", f"{build('leaves.c')}; find tmp -type f -printf '%m\\n' >>modes",
        env={**os.environ, "TMPDIR": "tmp"}, umask=0)
    assert set(Path("modes").read_text().split()) == {"600"}


@pytest.mark.parametrize("command", [["view", "--no-open"], ["dump", "--format", "chrome"]])
@pytest.mark.parametrize("trace, umask, before, after", [
    (0o600, 0o022, None, 0o600), (0o640, 0o022, None, 0o640), (0o644, 0o022, None, 0o644),
    (0o644, 0o077, None, 0o600), (0o600, 0o022, 0o666, 0o600), (0o644, 0o022, 0o600, 0o600)])
def test_export_is_no_more_readable_than_its_trace(optimised_ftr, command, trace, umask, before,
                                                   after):
    optimised_ftr("record", build("leaves.c"))
    os.chmod("ftr.data", trace)
    if before:
        Path("out").touch()
        os.chmod("out", before)
    optimised_ftr(*command, "-o", "out", umask=umask)
    assert mode_of("out") == after


def test_comparison_is_as_private_as_either_trace(ftr):
    for _ in range(2):
        ftr("record", build("leaves.c"))
    os.chmod("ftr.data", 0o644)
    ftr("diff", "--format", "json", "-o", "out", umask=0)
    assert mode_of("out") == 0o600


@needs_root
def test_export_is_not_opened_to_another_group(ftr):
    ftr("record", build("leaves.c"))
    os.chown("ftr.data", -1, 4711)
    os.chmod("ftr.data", 0o640)
    ftr("view", "--no-open", umask=0)
    assert mode_of("ftr.html") == 0o600
