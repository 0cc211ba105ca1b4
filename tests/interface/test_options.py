"""The command line: help, refusals, option files, and live."""

import os
import re
import shlex
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.views import options_of

COMMANDS = ["record", "replay", "report", "graph", "annotate", "callers", "pairs",
            "diff", "compare", "info", "live", "check", "view", "dump", "tui", "merge",
            "control", "top"]
THREE_CALLS = ["main() {", "  outer() {", "    inner();", "  } /* outer */", "} /* main */"]

# The arguments, the exit status, and what the message must say.
REFUSALS = [
    *((f"{command} --bogus", 2, "unknown option '--bogus'") for command in COMMANDS),
    ("--bogus", 2, "unknown option '--bogus'"),
    ("record --buffer=1M true", 2, "no option '--buffer'; ftr has no such setting"),
    ("-ak true", 2, "live has no option '-k'; for the kernel, record with --syscalls"),
    ("replay --disabled", 2, "unknown option '--disabled'"),
    ("replay --dis", 2, "unknown option '--dis'"),
    ("script -S x.py", 1, "cannot read x.py"),
    *((f"script {script}", 2, "needs a Python script") for script in ["", "-S x.lua"]),
    ("recv", 2, "'ftr merge'"),
    ("replay -Q", 2, "unknown option '-Q'"),
    ("replay -é", 2, "unknown option '-é'"),
    ("replay -- --no-merge", 2, "unexpected argument '--no-merge'"),
    ("replay --opt-file", 2, "--opt-file needs a value"),
    ("replay --opt-file=", 2, "--opt-file needs a value"),
    ("replay --opt-file missing", 2, "cannot read missing: No such file"),
    ("replay --opt-file .", 2, "cannot read .: Is a directory"),
    ("replay --opt-file ftr.data", 2, "ftr.data is not text"),
    ("replay --opt-file /dev/zero", 2, "more than 1 MB"),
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
    ("replay --demangle maybe", 2, "choose from short, simple, full, no"),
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
    ("callers", 2, "needs a function"),
    ("callers main --top 0", 2, "bad value '0' for --top"),
    ("pairs --all --top 3", 2, "cannot go with --all"),
    ("graph nope", 1, "no call of 'nope'"),
    *((f"annotate --source-map {text}", 2, "give OLD=NEW") for text in ["src", "=src"]),
    ("annotate --top 0", 2, "bad value '0' for --top"),
    ("annotate --top 2 main", 2, "--top cannot go with"),
    ("annotate ''", 2, "name is empty"),
    ("annotate main", 1, "cannot read /bin/app: No such file"),
    *((command, 2, "needs a program") for command in ["record", "live", "check"]),
    *((arguments, 2, "needs two traces") for arguments in ["diff", "diff ftr.data"]),
    ("diff a b c", 2, "unexpected argument 'c'"),
    ("diff ftr.data text", 1, "text is not an ftr trace"),
    ("diff ftr.data ftr.data --tid 100,7", 1, "has no thread 7"),
    ("diff a b --all --top 3", 2, "cannot go with --all"),
    ("diff --fail-above 5%", 2, "as in calls=1%,total=5%"),
    ("diff --fail-above time=5%", 2, "choose from total, self, calls"),
    *((f"diff --fail-above total={percent}", 2, "give a percentage")
      for percent in ["", "-1", "nan", "5%%"]),
    ("compare true", 2, "needs two commands"),
    ("compare -n 0 a b", 2, "bad value '0' for --repeat"),
    ("compare --tid 1 a b", 2, "cannot go with compare"),
    ("compare '' b", 2, "a command is empty"),
    ("compare a 'b \"c'", 2, "check its quotes"),
    *((f"compare a '{command}'", 2, "needs a shell") for command in ["b > c", "b $(touch c)"]),
    ("compare ./missing ./missing", 1, "cannot run ./missing"),
    ("record --clock sundial true", 2, "bad value 'sundial' for --clock"),
    ("record ./missing", 127, "cannot run ./missing"),
    ("record no-such-program", 127, "not found in PATH"),
    ("record ./text", 126, "Permission denied"),
    ("live ./missing", 127, "cannot run ./missing"),
    ("reprot", 127, "neither an ftr command nor a program"),
    ("check ./missing", 1, "cannot read ./missing"),
    ("check text", 1, "not an ELF program"),
    ("check .", 1, "not an ELF program"),
    ("check ./local-script", 1, "it is a script"),
    *((f"{command} -d text", 1, "text is not an ftr trace")
      for command in ["replay", "report", "graph", "info"]),
    ("report -d missing", 1, "cannot open missing"),
    ("report -d .", 1, "it is a directory"),
    ("report -d empty", 1, "it is empty; if it is being recorded"),
    ("merge -o all missing", 1, "cannot open missing: No such file or directory\n"),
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
    usage, _, examples, options = text.split("\n\n", 3)
    assert usage.startswith(f"usage: ftr {command} ") and f"ftr {command} " in examples
    assert "--no-pager" in options and "--color" in options and "--opt-file" in options
    assert ("-d, --data" in options) == (
        command not in ["check", "diff", "compare", "merge", "control", "top"])
    assert max(map(len, text.splitlines())) <= 80
    assert ftr("help", command).stdout == text
    assert all(len(re.findall(r"(?m)^  (-., |    )--", group)) < 20
               for group in options.split("\n\n"))


def test_help_begins_with_the_common_options(ftr):
    assert [option.name for option in options_of(ftr, "record")][:3] == [
        "--data", "--patch", "--filter"]
    assert "\n\nCommon options:\n  -d, --data" in ftr("record", "--help").stdout


@pytest.mark.parametrize("command", ["report", "graph", "callers read", "diff ftr.data ftr.data"])
def test_sort_keys_have_the_same_names_everywhere(ftr, command):
    tracefile.write_sample()
    shown = {key: ftr(*command.split(), "-s", key).stdout
             for key in ["calls", "call", "name", "func"]}
    assert shown["calls"] == shown["call"] and shown["name"] == shown["func"]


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
    assert (result.stdout.replace("__isoc23_", "").splitlines(), result.stderr) == (
        [*THREE_CALLS[:2], "    inner() {", "      strtol();", "    } /* inner */",
         *THREE_CALLS[3:]], "")
    assert os.listdir() == ["three_calls"]


def test_a_program_alone_means_live(ftr):
    """The call has a body if it was preempted."""
    assert "|     inner()" in ftr(build("three_calls.c")).stdout


def test_live_keeps_a_named_trace(ftr):
    assert ftr("live", "-d", "kept", "--no-comment", "-D", "3", "-f", "none",
               build("three_calls.c")).stdout.endswith("    inner();\n  }\n}\n")
    assert ftr("replay", "-d", "kept", "-f", "none").stdout.splitlines() == THREE_CALLS


def test_operands_may_stand_among_options(ftr):
    tracefile.write_sample()
    expected = ftr("graph", "-D", "1", "--all", "run").stdout
    assert ftr("graph", "-D1", "run", "--all").stdout == expected
    assert ftr("graph", "--all", "--depth=1", "--", "run").stdout == expected
    assert ftr("record", "--force", "-ld", "other", "--", "echo", "--").stdout == "--\n"
    assert Path("other").exists()


OPTIONS = "# Two levels.\n-D 2\n\n-f none  # no columns\n--no-comment\n"
SAVED_AS = {
    "lf": OPTIONS.encode(),
    "crlf": OPTIONS.replace("\n", "\r\n").encode(),
    "cr": OPTIONS.replace("\n", "\r").encode(),
    "bom": OPTIONS.encode("utf-8-sig"),
    "joined-boms": "-D 2\n".encode("utf-8-sig") + "-f none --no-comment".encode("utf-8-sig"),
    "utf-16-le": ("\ufeff" + OPTIONS.replace("\n", "\r\n")).encode("utf-16-le"),
    "utf-16-be": ("\ufeff" + OPTIONS).encode("utf-16-be"),
    "latin-1-comment": ("# Zoë's\n" + OPTIONS).encode("latin-1"),
    "one-line": b"-D2 --output-fields=none --no-comment",
    "spaces": " \t-D\t2  \n  -f\u00a0none \t\n\f--no-comment ".encode(),
    "quotes": b"""-D '2' --output-fields="no"ne '--no-comment'""",
    "continued": b"-D 2 \\\n -f \\  \r\n no\\\nne --no-comment \\",
    "value-below": b"-D\n# levels\n2\n-f\nnone\n--no-comment\n",
    "comment-with-backslash": b"# C:\\\n-D 2 -f none --no-comment #",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_an_option_file_as_people_save_it(ftr, form):
    tracefile.write_sample()
    Path("options").write_bytes(SAVED_AS[form])
    assert ftr("replay", "--opt-file", "options").stdout == "main() {\n  parse();\n  run();\n}\n"


@pytest.mark.parametrize("written, meant", [
    (r"a\.b\(\)\\", r"a\.b\(\)\\"), (r"'a\\ #b'", r"a\\ #b"), (r'"a\.\\ \"b"', r'a\.\ "b'),
    (r"a\ b\'\#", "a b'#"), ("a#b", "a#b"), ("\"it's\"", "it's"), ("$HOME*~", "$HOME*~"),
    ('"a \\\nb"', "a b"), ("größe", "größe"),
])
def test_quoting_in_an_option_file(ftr, written, meant):
    tracefile.write_sample(path=meant)
    Path("options").write_text(f"-d {written}\n", encoding="utf-8")
    assert ftr.calls("--opt-file", "options")["read"] == 3


def test_an_option_file_acts_where_it_is_named(ftr):
    tracefile.write_sample()
    Path("one").write_text("-D 1")
    Path("both").write_text("--opt-file one -D 9 --opt-file=one")
    Path("empty").touch()
    assert len(ftr.calls("-D", "2", "--opt-file", "one", "--opt-file", "empty")) == 1
    assert len(ftr.calls("--opt-file", "one", "-D", "2")) == 3
    assert len(ftr.calls("--opt-file", "both")) == 1
    assert ftr("graph", "run", "--opt-file", "one").stdout == ftr("graph", "-D1", "run").stdout
    assert ftr("replay", "--opt-file", "/dev/stdin", input="-D1 -fnone").stdout == "main();\n"


def test_every_command_takes_an_option_file(ftr):
    program = build("three_calls.c")
    Path("options").write_text("-d kept --color\n")
    ftr("record", "--opt-file", "options", program)
    for command in "replay", "report", "graph", "info":
        assert "\x1b[" in ftr(command, "--opt-file", "options").stdout
    assert "inner" in ftr("--opt-file", "options", program).stdout
    Path("options").write_text("--format json\n")
    assert ftr("check", program, "--opt-file", "options").stdout.startswith("{")


FILE_REFUSALS = [
    (b"\n\n--bogus", "options:3: unknown option '--bogus'"),
    (b"\r\n#\r\r--clock\r\nsundial", "options:5: bad value 'sundial' for --clock"),
    (b"--force \\\n--clock=x", "options:2: bad value 'x' for --clock"),
    (b"--force\n-d\n", "options:2: --data needs a value"),
    (b"-d ''", "options:1: --data needs a value"),
    (b"--force\ntouch stray", "options:2: 'touch' is not an option"),
    (b"-- touch stray", "options:1: '--' is not an option"),
    (b"\n-d 'a\nb'", "options:2: the quote ' is not closed"),
    (b'-d "a\\"', 'options:1: the quote " is not closed'),
    (b"\n--opt-file missing", "options:2: cannot read missing"),
    (b"--opt-file ./options", "options:1: ./options includes itself"),
    (b"--opt-file back", "back:2: options includes itself"),
    (b"--opt-file good\n--bogus", "options:2: unknown option"),
    (b"--opt-file large\n" * 11, "options:10: cannot read large: option files hold more than 1 MB"),
    (b"--opt-file 0", "nested more than 16 deep"),
    ("--force".encode("utf-16-le"), "options is not text"),
    ("--force".encode("utf-16")[:-1], "options is not text"),
]


@pytest.mark.parametrize("content, cause", FILE_REFUSALS, ids=[row[1] for row in FILE_REFUSALS])
def test_a_mistake_in_an_option_file_has_its_place(ftr, content, cause):
    Path("options").write_bytes(content)
    Path("back").write_text("\n--opt-file options")
    Path("good").write_text("--force")
    Path("large").write_text("#" * 100_000)
    for number in range(20):
        Path(str(number)).write_text(f"--opt-file {number + 1}")
    result = ftr("record", "--opt-file", "options", "echo", "ran", status=2)
    assert re.fullmatch(r"ftr: .*\n", result.stderr) and cause in result.stderr
    assert result.stdout == "" and not Path("stray").exists()


def test_later_messages_do_not_blame_an_option_file(ftr):
    Path("options").write_text("-d missing")
    assert ftr("info", "--opt-file", "options", status=1).stderr.startswith("ftr: cannot open")
    assert ftr("info", "--opt-file", "options", "-Q", status=2).stderr.startswith("ftr: unknown")


def test_a_long_option_has_its_help_on_the_next_line(ftr):
    assert "PATTERN@ACTION\n" + " " * 30 + "filter" in ftr("record", "--help").stdout
