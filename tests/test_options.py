"""The command line: help, refusals, and live."""

import os
import re
import shlex
from pathlib import Path

import pytest

import tracefile
from conftest import build

COMMANDS = ["record", "replay", "report", "graph", "info", "live", "check"]
THREE_CALLS = ["main() {", "  outer() {", "    inner();", "  } /* outer */", "} /* main */"]

# The arguments, the exit status, and what the message must say.
REFUSALS = [
    *((f"{command} --bogus", 2, "unknown option '--bogus'") for command in COMMANDS),
    ("--bogus", 2, "unknown option '--bogus'"),
    ("replay -Z", 2, "unknown option '-Z'"),
    ("replay --dep 3", 2, "unknown option '--dep'"),
    ("replay --no", 2, "unknown option '--no'"),
    ("replay --sort self", 2, "unknown option '--sort'"),
    ("replay -D", 2, "--depth needs a value"),
    ("replay --no-merge=1", 2, "--no-merge takes no value"),
    *((f"replay -D '{depth}'", 2, f"bad value '{depth}' for --depth")
      for depth in ["0", "-1", "3x", "", " 3", "99999999999999999999999"]),
    ("replay --tid 100,", 2, "bad value '' for --tid"),
    ("replay --tid 7", 1, "has no thread 7"),
    ("replay -f tid,nope", 2, "bad value 'nope' for --output-fields; choose from duration, tid"),
    ("replay -d ''", 2, "--data needs a value"),
    ("replay --color=pink", 2, "bad value 'pink' for --color"),
    ("replay --demangle maybe", 2, "choose from simple, full, no"),
    ("replay ftr.data", 2, "a trace is named with -d"),
    ("report -s nope", 2, "bad value 'nope' for --sort"),
    ("report -s avg", 2, "bad value 'avg' for --sort"),
    ("report -s " + ",".join(["self"] * 17), 2, "at most 16 keys"),
    ("report -f tid", 2, "bad value 'tid'"),
    ("report --task --avg-self", 2, "cannot go with"),
    ("report --format xml", 2, "choose from text, json, csv"),
    ("graph --format csv", 2, "choose from text, json"),
    ("graph -s nope", 2, "bad value 'nope' for --sort"),
    *((f"graph --min-percent '{percent}'", 2, "from 0 to 100")
      for percent in ["-1", "101", "nan", "", "1x"]),
    ("graph --all --min-percent 1", 2, "cannot go with --all"),
    ("graph --format json --min-percent 1", 2, "cannot go with --format json"),
    ("graph main run", 2, "unexpected argument 'run'"),
    ("graph nope", 1, "no call of 'nope'"),
    *((command, 2, "needs a program") for command in ["record", "live", "check"]),
    ("record --clock sundial true", 2, "bad value 'sundial' for --clock"),
    ("record ./missing", 127, "cannot run ./missing"),
    ("record no-such-program", 127, "not found in PATH"),
    ("record ./text", 126, "Permission denied"),
    ("live ./missing", 127, "cannot run ./missing"),
    ("reprot", 127, "neither an ftr command nor a program"),
    ("local-script", 127, "put ./ before it"),
    ("-d ftr.data info", 2, "options go after the command"),
    ("check ./missing", 1, "cannot read ./missing"),
    ("check text", 1, "not an ELF program"),
    ("check .", 1, "not an ELF program"),
    ("check ./local-script", 1, "it is a script"),
    *((f"{command} -d text", 1, "text is not an ftr trace")
      for command in ["replay", "report", "graph", "info"]),
    ("report -d missing", 1, "cannot open missing"),
    ("report -d .", 1, "it is a directory"),
    ("report -d empty", 1, "it is empty"),
]


@pytest.mark.parametrize("arguments, status, cause", REFUSALS, ids=[row[0] for row in REFUSALS])
def test_a_refusal_is_one_line(ftr, arguments, status, cause):
    tracefile.write_sample()
    Path("text").write_text("This is no trace, and no program either.\n")
    Path("empty").touch()
    Path("local-script").write_text("#!/bin/sh\n")
    os.chmod("local-script", 0o755)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = ftr(*shlex.split(arguments), status=status)
    assert result.stdout == ""
    assert re.fullmatch(r"ftr: .*\n", result.stderr) and cause in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("command", COMMANDS)
def test_help(ftr, command):
    text = ftr(command, "--help").stdout
    options, examples = text.split("\nExamples:\n")
    assert options.startswith(f"usage: ftr {command} ") and f"ftr {command} " in examples
    assert "--no-pager" in options and "--color" in options
    assert ("-d, --data" in options) == (command != "check")
    assert max(map(len, text.splitlines())) <= 80
    assert ftr("help", command).stdout == text


def test_general_help_and_version(ftr):
    text = ftr("--help").stdout
    assert all(f"\n  {command} " in text for command in COMMANDS) and "Examples:" in text
    assert ftr(status=2).stderr == text
    assert re.fullmatch(r"ftr \d+\.\d+\.\d+\n", ftr("--version").stdout)


def test_data_names_the_trace(ftr):
    tracefile.write_sample(path="other")
    for spelling in ["-d", "other"], ["-dother"], ["--data", "other"], ["--data=other"]:
        assert ftr.calls(*spelling)["read"] == 3


def test_options_after_the_program_are_its_own(ftr):
    assert ftr("record", "echo", "-d", "x", "--help").stdout == "-d x --help\n"
    assert os.listdir() == ["ftr.data"]


@pytest.mark.parametrize("command", [["live"], []])
def test_live_replays_and_leaves_nothing(ftr, command):
    program = build("three_calls.c")
    result = ftr(*command, "-f", "none", program, "7", status=7,
                 env={**os.environ, "TMPDIR": os.getcwd()})
    assert (result.stdout.splitlines(), result.stderr) == (
        [*THREE_CALLS[:2], "    inner() {", "      strtol();", "    } /* inner */",
         *THREE_CALLS[3:]], "")
    assert os.listdir() == ["three_calls"]


def test_a_program_alone_means_live(ftr):
    assert "|     inner();\n" in ftr(build("three_calls.c")).stdout


def test_live_keeps_a_named_trace(ftr):
    assert ftr("live", "-d", "kept", "-D", "1", "-f", "none",
               build("three_calls.c")).stdout == "main();\n"
    assert ftr("replay", "-d", "kept", "-f", "none").stdout.splitlines() == THREE_CALLS
