"""The system's interpreter and those that FTR_PYTHONS lists, and what their traces show."""

import os
import re
import subprocess
from collections import Counter

import pytest

from support.paths import PROGRAMS

SYSTEM = "/usr/bin/python3"
VARIED = str(PROGRAMS / "python/varied.py")
OTHERS = os.environ.get("FTR_PYTHONS", "").split()


def untraced(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options)


def minor(python):
    return int(untraced(python, "-V").stdout.split(".")[1])


def functions(ftr, file):
    rows = ftr.json("report")["functions"]
    return [row for row in rows if (row["file"] or "").endswith(file)]


def own_calls(ftr):
    """Of the functions in app.py."""
    counts = Counter()
    for row in functions(ftr, "app.py"):
        if row["name"] != "<module>":
            counts[row["name"]] += row["calls"]
    return counts


def outline(ftr, *options):
    """Each call of a replay, indented by its depth."""
    text = ftr("replay", "-f", "none", "--no-merge", "--no-event", *options).stdout
    return [re.sub(r"(\(\))?( \{|;).*", "", line) for line in text.splitlines()
            if line.strip() and not line.lstrip().startswith(("}", "#", "/*"))]


def labelled(ftr, *options):
    """The calls of each row of a report, by its label."""
    lines = ftr("report", "-f", "calls", *options).stdout.splitlines()
    return {line.split(None, 1)[1]: int(line.split()[0]) for line in lines
            if line.split()[0].isdigit()}


def needs(python, module):
    if subprocess.run([python, "-c", f"import {module}"], capture_output=True).returncode:
        pytest.skip(f"this interpreter has no {module}")
