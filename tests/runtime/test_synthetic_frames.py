"""Synthetic frames, as an interpreter makes them: their nesting, and how commands show them."""

import re
import signal
from pathlib import Path

import pytest

from support.building import build
from support.paths import ROOT
from support.tracefile import PYTHON, Function, Trace, call
from support.views import nodes_by_path

MACHINERY = "trace_call;trace_return;announce;tidy"


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toys")
    for style in "cyg", "pg", None:
        build("runtime/synthetic_frames.c", style=style, flags=["-rdynamic", f"-I{ROOT}/include"],
              output=folder / str(style))
    return folder


def record(ftr, toys, script, *options, style="cyg", **more):
    """Returns the warnings. See tests/programs/runtime/synthetic_frames.c for the script."""
    result = ftr("record", "--no-libcall", *options, toys / str(style), script, **more)
    return re.sub(r"ftr: \S+ calls?, .*\n", "", result.stderr)


def paths(ftr, *options):
    """The calls of each path, without the main and eval that begin it."""
    found = {" ".join(path).removeprefix("main eval "): node["calls"]
             for path, node in nodes_by_path(ftr, "-N", MACHINERY, *options)}
    return {path: calls for path, calls in found.items() if path not in ("main", "main eval")}


@pytest.mark.parametrize("style", ["cyg", "pg", None])
def test_calls_nest_under_the_frame_that_outlives_them(ftr, toys, style):
    patching = [] if style else ["-P", "."]
    record(ftr, toys, "a.b..B(c.C)bBA.", *patching, style=style)
    found = paths(ftr, "-H", "^_|register_tm|frame_dummy")
    assert found == {"a": 1, "a work": 1, "a b": 2, "a b work": 2, "a eval": 1, "a eval c": 1,
                     "a eval c work": 1, "work": 1}


def test_a_program_without_hooks_is_no_fault(ftr, toys):
    assert not record(ftr, toys, "abBbBA", style=None)
    assert paths(ftr) == {"a": 1, "a b": 2}
    row = next(row for row in ftr.json("report")["functions"] if row["name"] == "b")
    assert (row["module"], row["file"], row["line"]) == ("[python]", "/lib/b.py", ord("b"))
    assert "python" in ftr("info").stdout
    assert ftr.calls("--compensate") == {"a": 1, "b": 2}


@pytest.mark.parametrize("script, expected", [
    ("abA.B", {"a": 1, "a b": 1, "work": 1}),
    ("(a" + "." * 300 + ").A", {"eval": 1, "eval a": 1, "eval a work": 300, "a": 0, "a work": 1}),
    ("a(b&.B).A", {"a": 1, "a eval": 1, "a eval b": 1, "a eval b work": 1, "a work": 1,
                   "<forked child>": 0, "<forked child> eval": 0, "<forked child> eval work": 1,
                   "<forked child> work": 1, "main <forked child>": 0}),
    ("a[b.])A", {"a": 1, "eval": 1, "eval b": 1, "eval b work": 1}),
    ("ab.$", {"a": 1, "a b": 1, "a b work": 1}),
    ("a<..>.A", {"a": 1, "a work": 1}),
    ("a<^>A", {"a": 1, "a handler": 1}),
])
def test_awkward_sequences(ftr, toys, script, expected):
    assert not record(ftr, toys, script)
    assert paths(ftr) == expected


def test_the_last_stack_has_both_kinds(ftr, toys):
    stack = re.findall(r"#\d+ +(\S+)", record(ftr, toys, "ab(cC(d!", status=128 + signal.SIGKILL))
    assert stack == ["d", "eval", "eval", "b", "a", "eval", "main"]


@pytest.mark.parametrize("options, expected", [
    (["--frames", "python"], {"a": 1, "a b": 1, "a a.method": 1}),
    (["--frames", "native"], {"work": 3}),
    (["-F", "b"], {"b": 1, "b work": 1}),
    (["-H", "a"], {"work": 1, "b": 1, "b work": 1, "a.method": 1, "a.method work": 1}),
    (["-N", "b;a.method"], {"a": 1, "a work": 1}),
    (["-D", "3"], {"a": 1}),
    (["-L", "b.py"], {"b": 1}),
])
def test_filters_mean_the_same_when_recording(ftr, toys, options, expected):
    script = "a.b.Bm.MA"
    record(ftr, toys, script)
    assert paths(ftr, *options) == expected
    assert not record(ftr, toys, script, *options)
    assert paths(ftr) == expected


def test_values_stay_with_their_calls(ftr, toys):
    assert not record(ftr, toys, "a.b.B.A" * 200, "-A", "work", "-R", "work", style="pg")
    assert ftr("replay", "--no-comment").stdout.count("work(7) = 8") == 600


def test_a_warning_is_given_once(ftr, toys):
    assert record(ftr, toys, "a??A").count("mind") == 1


def test_calls_without_room_for_their_names_are_counted(optimised_ftr, toys):
    record(optimised_ftr, toys, "a#A", style=None)
    assert optimised_ftr.json("info")["lost_calls"] == 1
    assert optimised_ftr.calls() == {"a": 1}


def test_runs_share_their_sites(ftr, toys):
    record(ftr, toys, "aAaA", "--repeat", "2", style=None)
    assert ftr.calls() == {"a": 2}


def test_a_budget_keeps_python_calls(ftr, toys):
    record(ftr, toys, "a" + "b.B" * 20000 + "A", "--max-overhead", "0.00001%")
    rows = {row["name"]: row for row in ftr.json("report")["functions"]}
    assert (rows["a"]["calls"], rows["b"]["calls"]) == (1, 20000) and "step" not in rows["b"]


def test_annotate_shows_a_python_function(ftr):
    source = ["@cached", "def parse(", "    text,", "):", '    """Says', "little.", '    """', "",
              "    return scan(text)", "", "def other(): pass"]
    Path("app.py").write_text("\n".join(source))
    parse = Function("parse", str(Path("app.py").resolve()), 1, "[python]", PYTHON)
    load = Function("import json", module="[python]", style=PYTHON)
    Trace().thread(call(load, 0, 12800, call(parse, 1280, 11520, call("scan", 2560, 3840)))).write()
    listing, = ftr.json("annotate", "parse")["functions"]
    assert [line["text"] for line in listing["lines"]] == source[:9]
    assert (listing["calls"], listing["total_ns"], listing["self_ns"]) == (1, 10240, 8960)
    assert [callee["name"] for callee in listing["unplaced"]] == ["scan"]
    assert "return scan(text)" in ftr("annotate", "--top", "1").stdout
    assert "has no source of its own" in ftr("annotate", "import json", status=1).stderr
