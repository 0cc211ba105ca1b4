"""ftr top."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support.building import build
from support.running import TIME_LIMIT
from support.steered import Steered
from support.terminal import Terminal


def refreshes_of(top):
    text = ""
    for line in top.stdout:
        text += line
        if line == "}\n":
            yield json.loads(text)
            text = ""


def test_open_calls_count_and_recursion_counts_once(ftr):
    with Steered(ftr, "--no-libcall", build("obedient.c")) as program:
        program.do("wd")
        figures = ftr.json("top", program.pid, "-i", "20ms", "-n", "1")
        text = ftr("top", program.pid, "-i", "20ms", "-n", "2", "-s", "name", "--top", "2").stdout
        program.end()
    assert (figures["tracing"], figures["threads"], figures["calls"]) == ("on", 1, 0)
    assert [(row["name"], row["self_percent"], row["total_percent"])
            for row in figures["functions"]] == [
                ("serve", 100, 100), ("dive", 0, 100), ("main", 0, 100)]
    assert all(abs(row["total_ns"] - figures["interval_ns"]) <= 1 for row in figures["functions"])
    assert re.findall(r"0 +0.00% +100.00% +(\w+)", text) == ["dive", "main"] * 2


@pytest.mark.parametrize("mode", [[], ["--ring", "1M"], ["--aggregate"]])
def test_refreshes_add_up_and_end_with_the_recording(ftr, mode):
    with Steered(ftr, *mode, build("obedient.c", style="pg")) as program, subprocess.Popen(
            [ftr.path, "top", program.pid, "-i", "20ms", "--format", "json"],
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as top:
        try:
            refreshes = refreshes_of(top)
            next(refreshes)
            program.do("wWlw off W")
            calls = 0
            while (figures := next(refreshes))["tracing"] == "on" or figures["functions"]:
                calls += sum(row["calls"] for row in figures["functions"] if row["name"] == "work")
            program.end()
            assert top.communicate(timeout=TIME_LIMIT)[1] == "ftr: the recording has ended\n"
        finally:
            top.kill()
    assert (calls, top.returncode) == (1000002, 0)


def test_on_a_terminal(optimised_ftr):
    with Steered(optimised_ftr, "--no-libcall", build("obedient.c")) as program:
        program.do("l")
        Path("start").write_text(f"stty -g >modes; exec {shlex.quote(optimised_ftr.path)} "
                                 f"top -i 50ms {program.pid} 2>stderr\n")
        terminal = Terminal(optimised_ftr)
        try:
            terminal.run("sh start", "Function\n 0 100.00% 100.00% serve", "q quit")
            terminal.press("n", "Function\n 0 0.00% 100.00% left")
            terminal.resize(60, 4)
            terminal.wait("left\nq quit")
            terminal.resize(80, 24)
            program.do("off")
            terminal.wait("tracing is off", without="serve")
            terminal.quit()
        finally:
            terminal.close()
