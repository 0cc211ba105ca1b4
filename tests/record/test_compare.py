"""ftr compare: how it runs the commands. test_diff.py has the arithmetic."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from support.building import build
from support.running import TIME_LIMIT, wait_until


@pytest.fixture(autouse=True)
def leaves_no_files(in_empty_folder, monkeypatch):
    build("turns.c")
    Path("tmp").mkdir()
    monkeypatch.setenv("TMPDIR", "tmp")
    yield
    assert not list(Path("tmp").iterdir()) and not Path("ftr.data").exists()


def log():
    return Path("log").read_text().splitlines()


def test_they_take_turns(ftr):
    result = ftr.json("compare", "-n", "3", "./turns 'a a' 10", r"./turns b\;b 15", "-F", "step")
    assert log() == ["a a", "b;b", "b;b", "a a"] * 2
    assert result["paired"] and result["old"]["runs"] == result["new"]["runs"] == 3
    (step,) = result["functions"]
    assert [step["calls"][key] for key in ("old", "new", "verdict")] == [10, 15, "real"]
    assert step["total"]["change_low"] <= step["total"]["change_high"]


def test_it_writes_to_a_file_and_refuses_a_bad_one_before_any_run(ftr):
    arguments = ["compare", "-n1", "--warmup=0", "./turns a 10", "./turns b 15", "-o"]
    for path, cause in ("none/a.svg", "No such file"), ("tmp", "Is a directory"):
        assert f"cannot write {path}: {cause}" in ftr(*arguments, path, status=1).stderr
    assert not Path("log").exists()
    assert not ftr(*arguments, "change.json").stdout
    assert json.loads(Path("change.json").read_text())["paired"]


def test_output_and_limits(ftr):
    arguments = ["compare", "-n2", "--warmup=0", "./turns a 10", "./turns b 15"]
    result = ftr(*arguments, "--fail-above", "calls=40%", status=3)
    assert result.stderr == "ftr: calls of step: 10 -> 15, +50.0%; the limit is +40%\n"
    assert "to stdout" not in result.stdout and "paired by turn" in result.stdout
    result = ftr(*arguments, "--show-output")
    assert result.stderr.count("to std") == 8 and "to stdout" not in result.stdout


def test_a_failing_run_stops_it(ftr):
    result = ftr("compare", "./turns a 1", "./turns b -1", status=1)
    assert "a run of ./turns b -1 failed: exited with status 7" in result.stderr
    assert log() == ["a", "b"] and result.stdout == ""
    assert "true made no calls" in ftr("compare", "true", "true", status=1).stderr


def test_a_signal_ends_it(ftr):
    with subprocess.Popen([ftr.path, "compare", "./turns a 0", "./turns b 1"]) as process:
        wait_until(Path("log").exists)
        process.terminate()
        assert process.wait(TIME_LIMIT) == -signal.SIGTERM


def test_a_budget_needs_one_warm_up(ftr):
    result = ftr("compare", "-n2", "--warmup=0", "--max-overhead", "50%", "./turns a 10",
                 "./turns b 15")
    assert log() == ["a", "b", "b", "a", "a", "b"]
    assert result.stdout.count("# Recorded with: --max-overhead 50%") == 1
    ftr("compare", "--max-overhead", "50%", "./turns a -1", "./turns b 1", status=1)


def test_diff_notices_unlike_instrumentation(ftr):
    ftr("record", "-d", "old", "./turns", "a", "1")
    ftr("record", "-d", "new", "-U", "step", "-l", "--force", "./turns", "a", "1")
    assert "instrumentation: none, and -U step -l --force" in ftr("diff", "old", "new").stderr


def test_a_run_that_fills_its_trace_passes_no_limit(ftr):
    result = ftr("compare", "-n2", "--warmup=0", "--max-size=64kB", "--fail-above", "calls=10%",
                 "./turns a 10", "./turns b 3000000", status=1)
    assert "a recording of ./turns b 3000000 was ended early by --max-size" in result.stderr
    assert "turns a" not in result.stderr and "needs whole traces" in result.stderr
