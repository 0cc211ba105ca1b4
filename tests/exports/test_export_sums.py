"""Folded stacks, callgrind, pprof and Graphviz, each through its real reader."""

import re
import subprocess
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import tracefile
from support.running import TIME_LIMIT
from support.sum_traces import (ODD_NAMES, reported, write_chain, write_odd_names, write_recursive,
                                write_repeated, write_sampled)
from support.tracefile import US, call

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
SVG = "{http://www.w3.org/2000/svg}"
FORMATS = ["folded", "svg", "callgrind", "pprof", "graphviz", "mermaid"]
CASES = pytest.mark.parametrize("write, options", [
    (write_recursive, []), (lambda: write_recursive(cost=200), ["-N", "odd", "-D", "3"]),
    (write_repeated, []), (write_sampled, [])], ids=["plain", "filtered", "repeated", "sampled"])


def read(*command):
    """Readers pass over what they cannot parse, so any complaint is a failure."""
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=TIME_LIMIT)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def number(text):
    return int(text.replace(",", ""))


def folded(ftr, *options):
    lines = ftr("dump", "--format", "folded", *options).stdout.splitlines()
    return {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in lines)}


def flamegraph_frames(path):
    """The name and the total of each frame but the root."""
    picture = ElementTree.fromstring(read("perl", FLAMEGRAPH, "--minwidth", "0", path))
    frames = [re.fullmatch(r"(.*) \(([\d,]+) samples, .*", title.text).groups()
              for title in picture.iter(SVG + "title")]
    return [(name, number(total)) for name, total in frames if name != "all"]


@CASES
def test_folded(ftr, write, options):
    write()
    stacks, selves = folded(ftr, *options), Counter()
    for stack, time in stacks.items():
        selves[stack.split(";")[-1].removesuffix(" [sampled]")] += time
    assert selves == reported(ftr, "self_ns", *options)
    ftr("dump", "-o", "a.folded", *options)
    assert ("main", reported(ftr, "total_ns", *options)["main"]) in flamegraph_frames("a.folded")


def test_folded_options(ftr):
    write_sampled()
    assert folded(ftr) == {"main": 20 * US, "main;work": 20 * US,
                           "main;work;memcpy [sampled]": 60 * US}
    assert folded(ftr, "--no-samples") == {"main": 20 * US, "main;work": 80 * US}
    write_recursive()
    assert folded(ftr, "fact", "--merge-recursion") == {"fact": 19 * US, "fact;leaf": US}
    assert folded(ftr, "fact", "--min-percent", "30") == {"fact": 4 * US, "fact;fact": 16 * US}
    assert sum(folded(ftr, "--sample-time", "10us").values()) == 11
    assert "'fact'" in ftr("dump", "--flame-graph", "fakt", status=1).stderr


def test_folded_names(ftr):
    write_odd_names()
    ftr("dump", "-o", "a.folded")
    changed = {"a;b": "a:b", "f 12": "f_12", "a&amp;b": "a&amp:b"}
    names = [changed.get(name, name) for name in ODD_NAMES.values()]
    assert folded(ftr) == dict.fromkeys(names, US)
    # flamegraph.pl makes angle brackets round.
    assert sorted(flamegraph_frames("a.folded")) == sorted(
        (name.translate(str.maketrans("<>", "()")), US) for name in names)


def test_deep_recursion_is_merged_aloud(optimised_ftr):
    write_chain(["f", "g"] * 10_000)
    result = optimised_ftr("dump", "--flame-graph")
    assert result.stdout == "f 20000\nf;g 20000\n"
    assert "recursion is merged" in result.stderr
    assert "recursion is merged" in optimised_ftr("dump", "-o", "a.pprof").stderr
    for name in "a.svg", "a.callgrind", "a.dot":
        optimised_ftr("dump", "-o", name)
        assert Path(name).stat().st_size < 10**6


def test_long_stacks_are_cut_aloud(optimised_ftr):
    write_chain([f"function_number_{i}" for i in range(11_000)])
    errors = optimised_ftr("dump", "--flame-graph", stdout=subprocess.DEVNULL).stderr
    assert "below depth 9,999" in errors
    threshold = re.search("too much for a viewer.* -t (.*) would fit", errors)[1]
    assert not optimised_ftr("dump", "--flame-graph", "-t", threshold,
                             stdout=subprocess.DEVNULL).stderr


def annotated(*options):
    return read("callgrind_annotate", "--auto=no", "--threshold=100", "--show-percs=no", *options,
                "callgrind.out")


def callgrind_costs(*options):
    rows = re.findall(r"^ *([\d,]+) +[^: ]+:(.*) \[.*\]$", annotated(*options), re.M)
    return {name: number(cost) for cost, name in rows if name != "<program>"}


@CASES
def test_callgrind(ftr, write, options):
    write()
    ftr("dump", "-o", "callgrind.out", *options)
    assert callgrind_costs() == reported(ftr, "self_ns", *options)
    assert callgrind_costs("--inclusive=yes") == reported(ftr, "total_ns", *options)
    calls = Counter()
    for name, count in re.findall(r"> +\S+:(\w+) \((\d+)x\)", annotated("--tree=calling")):
        calls[name] += int(count)
    samples = {"memcpy": 3} if write == write_sampled else {}
    assert calls == reported(ftr, "calls", *options) | samples


def test_callgrind_lines(ftr):
    write_recursive()
    ftr("dump", "-o", "callgrind.out")
    text = Path("callgrind.out").read_text()
    assert "calls=1 10\n3 30000\n" in text and "calls=1 10\n4 2000\n" in text
    assert "/src/app.c:even [/bin/app]" in annotated()
    # KCachegrind leaves a function's calls of itself out of its total.
    assert re.search(r"^ *0 +> +\S+:fact \(2x\)", annotated("--tree=calling"), re.M)


def test_callgrind_names(ftr):
    write_odd_names()
    ftr("dump", "-o", "callgrind.out")
    assert callgrind_costs() == dict.fromkeys(ODD_NAMES.values(), US)


def pprof_top(*options):
    """Flat and cumulative values by name."""
    text = read("go", "tool", "pprof", "-top", "-nodefraction=0", *options, "a.pb.gz")
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$", text, re.M)
    return [{row[2]: int(row[column]) for row in rows if int(row[column])} for column in (0, 1)]


@CASES
def test_pprof(ftr, write, options):
    write()
    ftr("dump", "-o", "a.pb.gz", *options)
    assert pprof_top("-unit=ns") == [reported(ftr, member, *options)
                                     for member in ("self_ns", "total_ns")]
    assert pprof_top("-sample_index=calls")[0] == reported(ftr, "calls", *options)


def test_pprof_names_and_lines(ftr):
    write_odd_names()
    ftr("dump", "-o", "a.pb.gz")
    assert pprof_top("-unit=ns")[0] == dict.fromkeys(ODD_NAMES.values(), US)
    write_recursive()
    ftr("dump", "-o", "a.pb.gz")
    assert "even /src/app.c:10" in pprof_top("-unit=ns", "-lines")[0]


def drawn():
    """The lines of the title, of each box by name, and of each arrow by its ends' names."""
    picture = ElementTree.fromstring(read("dot", "-Tsvg", "a.dot"))
    parts = {"graph": {}, "node": {}, "edge": {}}
    for group in picture.iter(SVG + "g"):
        parts[group.get("class")][group.findtext(SVG + "title")] = [
            text.text.strip() for text in group.findall(SVG + "text")]
    names = {key: lines[0] for key, lines in parts["node"].items()}
    return (parts["graph"]["calls"], {lines[0]: lines[1:] for lines in parts["node"].values()},
            {tuple(map(names.get, key.split("->"))): lines for key, lines in parts["edge"].items()})


@CASES
def test_graphviz(ftr, write, options):
    write()
    assert not ftr("dump", "-o", "a.dot", *options).stderr
    boxes = drawn()[1]
    assert {name: [line.split(" (")[0] for line in boxes[name]] for name in boxes} == {
        row["name"]: [f"total {row['total_ns'] / US:.3f} us", f"self {row['self_ns'] / US:.3f} us",
                      {None: "sampled", 1: "1 call"}.get(row["calls"], f"{row['calls']} calls")]
        for row in ftr.json("report", *options)["functions"]}


def test_arrows_count_recursion_once(ftr):
    write_recursive()
    ftr("dump", "-o", "a.dot")
    arrows = drawn()[2]
    assert arrows["even", "odd"] == ["50.000 us", "2 calls"]
    assert arrows["fact", "fact"] == ["16.000 us", "2 calls"]
    ftr("dump", "-o", "a.dot", "--min-percent", "25")
    assert set(drawn()[2]) == {("main", "even"), ("even", "odd"), ("odd", "even")}


def test_diagram_prunes_itself_and_stays_connected(ftr):
    tracefile.write(call("main", 0, 10**6, *(
        call(f"wrapper{i}", 10_000 * i, 10_000 * i + 100 * i + 1,
             call(f"work{i}", 10_000 * i, 10_000 * i + 100 * i)) for i in range(100))))
    assert "Showing 30 of 201 functions" in ftr("dump", "-o", "a.dot").stderr
    title, _, arrows = drawn()
    assert "Showing 30 of 201 functions" in title[1]
    assert set(arrows) == {("main", f"work{i}") for i in range(71, 100)}
    assert Path("a.dot").read_text().count("style=dashed") == 29
    assert ftr("dump", "--graphviz", "--all").stdout.count("->") == 200


def test_graphviz_names(ftr):
    write_odd_names()
    ftr("dump", "-o", "a.dot")
    title, boxes, _ = drawn()
    assert set(boxes) == set(ODD_NAMES.values())
    assert title[0] == "app '</title>' '\"\\'"
    tracefile.Trace(["é" * 9000]).thread(call("é" * 20_000, 0, 5), call("\uffff", 5, 9)).write()
    ftr("dump", "-o", "a.dot")
    assert set(drawn()[1]) == {"é" * 40 + "…", "\\uffff"}


@pytest.mark.parametrize("name", FORMATS)
def test_no_calls(ftr, name):
    write_recursive()
    ftr("dump", "--format", name, "-t", "1s", "-o", "out")
    assert b"main" not in Path("out").read_bytes()


@pytest.mark.parametrize("name", FORMATS)
def test_losses_are_told(ftr, name):
    tracefile.write_sample(lost=7, notes=["a thread had no buffer"])
    told = ftr("dump", "--format", name, "-o", "out").stderr
    if name == "pprof":
        told = read("go", "tool", "pprof", "-comments", "out")
    elif name != "folded":
        told = Path("out").read_text()
    assert "Lost 7 calls" in told and "a thread had no buffer" in told
