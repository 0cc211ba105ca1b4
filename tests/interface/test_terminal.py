"""Paging and colour, which are for terminals only, and readers that stop early."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.terminal import PAGER, environment, on_terminal

READERS = ["replay", "report", "graph", "info", "callers main", "pairs"]
COLOUR = re.compile("\033\\[[0-9;]*m")


@pytest.fixture(autouse=True)
def sample(in_empty_folder):
    tracefile.write_sample()


@pytest.mark.parametrize("command", [*READERS, "annotate main"])
def test_only_a_terminal_gets_pager_and_colour(ftr, command):
    if command.startswith("annotate"):
        ftr("record", build("three_calls.c"), "0")
    plain = ftr(*command.split(), env=environment()).stdout
    assert "\033" not in plain and not Path("paged").exists()
    assert on_terminal(ftr, *command.split()) == ""
    paged = Path("paged").read_text()
    assert paged != plain and COLOUR.sub("", paged) == plain


def test_ways_to_have_no_pager(ftr):
    assert "main" in on_terminal(ftr, "report", "--no-pager")
    assert "main" in on_terminal(ftr, "report", PAGER="")
    assert on_terminal(ftr, "report", TERM="dumb") == ftr("report").stdout
    assert not Path("paged").exists()


def test_less_is_the_default_and_leaves_a_short_text_on_the_screen(ftr):
    Path("less").write_text(f"#!/bin/sh\n{PAGER}\n")
    os.chmod("less", 0o755)
    on_terminal(ftr, "report", unset=["PAGER"], PATH=f"{os.getcwd()}:{os.environ['PATH']}")
    assert "main" in Path("paged").read_text()
    assert set(Path("less-options").read_text()) >= set("FRX")


def test_less_passes_colour_on_with_the_users_own_options(ftr):
    on_terminal(ftr, "report", LESS="-i")
    assert Path("less-options").read_text() == "-R -i\n"


def test_a_missing_pager_is_an_error(ftr):
    assert "ftr: cannot run the pager" in on_terminal(ftr, "report", status=1, PAGER="./missing")


def test_quitting_the_pager_early_is_no_error(ftr):
    tracefile.write_long()
    assert on_terminal(ftr, "replay", "-f", "none", PAGER="head -n 1") == "main() {\n"


@pytest.mark.parametrize("option, variables, coloured", [
    ([], {"NO_COLOR": "1"}, False),
    ([], {"NO_COLOR": ""}, True),
    (["--color=no"], {}, False),
    (["--color", "no"], {}, False),
    (["--color"], {"NO_COLOR": "1"}, True),
    (["--format", "json"], {}, False),
    (["--format", "csv", "--color"], {}, False),
])
def test_colour_choices(ftr, option, variables, coloured):
    shown = on_terminal(ftr, "report", "--no-pager", *option, **variables)
    assert "main" in shown and ("\033" in shown) == coloured


def test_colour_can_be_forced_into_a_pipe(ftr):
    assert COLOUR.search(ftr("replay", "--color=yes").stdout)


@pytest.mark.parametrize("arguments", ["replay", "report", "report --format csv", "graph --all",
                                       "graph --format json"])
def test_quiet_under_head(ftr, arguments):
    tracefile.write_long()
    with subprocess.Popen(["head", "-n", "1"], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL) as head:
        assert ftr(*arguments.split(), stdout=head.stdin).stderr == ""


def test_a_failed_write_is_an_error(ftr):
    with open("/dev/full", "w") as full:
        assert ftr("report", stdout=full, status=1).stderr == (
            "ftr: cannot write the output: No space left on device\n")
