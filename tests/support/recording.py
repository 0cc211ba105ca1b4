"""Shared by the tests of plain recordings."""

import re

import pytest

both_returns = pytest.mark.parametrize("style", ["cyg", "pg"])

SUMMARY = (r"(ftr: threads waited .* for the recorder.*\n)?"  # on a busy machine
           r"ftr: [\d,]+ calls?, [\d,]+ threads?, [\d.]+ \w+ in ftr\.data, 0 lost\n")


def record(ftr, *command, **options):
    """Records a run that must draw no warning, and returns the program's output."""
    result = ftr("record", *command, **options)
    assert re.fullmatch(SUMMARY, result.stderr)
    return result.stdout


def outline(ftr, *options):
    """The replay's lines, without columns, comments or library calls."""
    lines = ftr.replay("--no-comment", "--no-libcall", *options)
    return [line.rstrip() for line in lines if line.strip()]


def own_calls_by_thread(ftr):
    return [row["calls"] for row in ftr.json("report", "--task", "--no-libcall")["threads"]]
