"""Whatever bytes a name holds, it stays text: on the terminal, in JSON and in CSV."""

import csv
import io
import os
import shlex
import unicodedata
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.tracefile import Function, Trace, call

# The bytes, how a terminal shows them, and what JSON decodes to.
ODD = {
    "quotes": (b"a \"b\", 'c' \\", "a \"b\", 'c' \\", "a \"b\", 'c' \\"),
    "lines": (b"a\nb\r\tc", r"a\nb\x0d\tc", "a\nb\r\tc"),
    "escapes": (b"\033[2J\a\x7f\xc2\x9b", r"\x1b[2J\x07\x7f\xc2\x9b", "\033[2J\a\x7f\x9b"),
    "direction": ("a\u202e\u200f".encode(), r"a\xe2\x80\xae\xe2\x80\x8f", "a\u202e\u200f"),
    "invalid": (b"\xff\xc0\x80\xed\xa0\x80\xe2\x82", *[r"\xff\xc0\x80\xed\xa0\x80\xe2\x82"] * 2),
    "valid": ("é日本🙂".encode(), "é日本🙂", "é日本🙂"),
    "format": (b"%s%n", "%s%n", "%s%n"),
}


def assert_harmless(text):
    assert not [c for c in text if c != "\n" and unicodedata.category(c) in ("Cc", "Cf")]


def read_csv(ftr, *arguments):
    text = ftr("report", "--format", "csv", *arguments).stdout
    assert_harmless(text)
    return list(csv.DictReader(io.StringIO(text), strict=True))


@pytest.mark.parametrize("raw, shown, decoded", ODD.values(), ids=ODD)
def test_every_text_in_a_trace(ftr, raw, shown, decoded):
    function = Function(raw, raw, 1, raw)
    trace = Trace([raw, raw]).thread(call(function, 0, 9, call("f", 1, 2)), name=raw,
                                     died_in=[function])
    trace.write(signal=11, notes=[raw])
    for arguments, count in [(["replay", "-f", "all"], 10), (["report"], 2), (["graph"], 3),
                             (["report", "--task"], 2), (["graph", raw], 4), (["info"], 3),
                             (["graph", "--min-percent", "100"], 3)]:
        text = ftr(*arguments).stdout
        assert_harmless(text)
        assert text.count(shown) >= count, arguments
    for command in "report", "graph", "info":
        assert_harmless(ftr(command, "--format", "json").stdout)
    report = ftr.json("report")
    assert (report["command"], report["warnings"]) == ([decoded] * 2, [decoded])
    assert [report["functions"][0][key] for key in ("name", "file", "module")] == [decoded] * 3
    assert ftr.json("info")["threads"][0]["name"] == decoded
    assert [read_csv(ftr)[0][key] for key in ("name", "file", "module")] == [shown] * 3
    assert read_csv(ftr, "--task")[0]["name"] == shown


def test_a_spreadsheet_finds_no_formula(ftr):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", '=A1&",x"']
    tracefile.write(*(call(Function(name, name, 1), 0, 0) for name in names))
    assert sorted((row["name"], row["file"]) for row in read_csv(ftr)) == sorted(
        ("'" + name, "'" + name) for name in names)


def test_the_command_can_be_pasted_into_a_shell(ftr):
    words = ["app", "two words", "", "it's", "$HOME", "*", 'a"b']
    Trace(words).write()
    assert shlex.split(ftr("report").stdout.splitlines()[0].partition(": ")[2]) == words


def test_columns_count_characters(ftr):
    Trace().thread(call("f", 0, 1), name="café").thread(call("f", 2, 3), tid=101).write()
    assert len({line.index("|") for line in ftr("replay", "-f", "task").stdout.splitlines()[1:]}
               ) == 1


def test_a_name_longer_than_the_output_buffer(ftr):
    name = "x" * 200_000
    tracefile.write(call(name, 0, 1))
    assert ftr("replay", "-f", "none").stdout == f"{name}();\n"
    assert ftr.calls() == {name: 1}


def test_messages_stay_on_one_line(ftr):
    tracefile.write_sample()
    odd = b"a\n\033\xff"
    for status, *arguments in [(1, "report", "-d", odd), (2, "report", b"--" + odd),
                               (2, "report", "-s", odd), (1, "graph", odd), (127, "record", odd),
                               (1, "check", odd), (127, odd)]:
        result = ftr(*arguments, status=status)
        assert result.stderr.count("\n") == 1
        assert r"a\n\x1b\xff" in result.stderr


def test_from_a_real_program(ftr):
    odd, shown, decoded = os.fsdecode(b'a "\n\033\xff'), r'a "\n\x1b\xff', 'a "\n\033\\xff'
    Path(odd).mkdir()
    Path(odd, "main.c").write_text("#include <sys/prctl.h>\n"
                                   "int main(int n, char **v) { prctl(PR_SET_NAME, v[1]); }\n")
    program = build(Path(odd, "main.c"), output=f"{odd}/app")
    summary = ftr("record", "-d", f"{odd}/trace", program, odd).stderr
    assert summary.count("\n") == 1 and f"{shown}/trace" in summary
    info = ftr.json("info", "-d", f"{odd}/trace")
    assert info["command"] == [f"./{decoded}/app", decoded]
    assert info["threads"][0]["name"] == decoded
    row = ftr.json("report", "-d", f"{odd}/trace")["functions"][0]
    assert (row["file"], row["module"]) == (f"{os.getcwd()}/{decoded}/main.c",
                                            f"{os.getcwd()}/{decoded}/app")
    for arguments in ["info", "-d", f"{odd}/trace"], ["check", program]:
        text = ftr(*arguments).stdout
        assert_harmless(text)
        assert f"{shown}/app" in text
