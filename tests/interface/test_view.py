"""ftr view: the file, the browser that it starts, and the data in the page."""

import json
import os
import re
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.sum_traces import write_pair
from support.tracefile import MS, SECOND, US, Blocked, Preempted, Sample, Trace, call


def grouped(numbers, size):
    return [tuple(numbers[i:i + size]) for i in range(0, len(numbers), size)]


def page_data(ftr, *options):
    page = ftr("view", "-o", "-", *options).stdout
    data = json.loads(re.search('<script id="data"[^>]*>(.*?)</script>', page, re.S)[1])
    data["functions"] = [dict(zip(data["columns"], row)) for row in data["functions"]]
    data["names"] = {0: None} | {row["id"]: row["name"] for row in data["functions"]}
    return data


def paths(data, flame):
    """Calls, total and self by path. Merged paths end in None."""
    found = []
    for parent, function, *figures in grouped(data[flame]["nodes"], 5):
        found.append((found[parent][0] + (data["names"][function],) if found else (), figures))
    return dict(found)


def graph_paths(graph):
    found = {None: ()}
    for node in graph["nodes"]:
        found[node["id"]] = (*found[node["parent"]], node["name"])
    return {found[node["id"]]: [node["calls"], node["total_ns"], node["self_ns"]]
            for node in graph["nodes"]}


def spans(data):
    """Thread, level, name, calls, start and duration."""
    return [(thread, level, data["names"][function], *rest)
            for thread, level, function, *rest in grouped(data["timeline"]["calls"], 6)]


def write_varied():
    """Three runs with recursion, waits, samples and a cost."""
    trace = Trace()
    for run, extra in enumerate([0, 9 * US, 2 * US]):
        at = run * MS
        (trace.next_run(at) if run else trace).cost(100, 40, deviation=5).thread(
            call("main", at, at + 100 * US + extra,
                 Sample(at + 2 * US, "memcpy", US), Sample(at + 3 * US, "main", US),
                 call("a", at + 10 * US, at + 60 * US + extra,
                      call("b", at + 11 * US + extra, at + 50 * US,
                           call("a", at + 30 * US, at + 40 * US,
                                Blocked(at + 32 * US, at + 36 * US)))),
                 call("b", at + 80 * US, at + 90 * US - extra)))
    trace.write()


@pytest.mark.parametrize("options", ["", "--compensate", "-D 2", "-N b", "-F a -t 20us",
                                     "--time cpu", "--no-samples", "--tid 101", "-r 20us~85us"])
def test_figures_are_those_of_report_and_graph(ftr, options):
    write_varied()
    options = options.split()
    data = page_data(ftr, *options)
    report = ftr.json("report", "-f", "all", *options)
    keys = [key for key in data["columns"] if key.endswith("_ns") or key in ("name", "calls")]
    assert {"name", "calls", "total_ns", "self_ns", "total_p99_ns"} <= set(keys)
    assert ([[row[key] for key in keys] for row in data["functions"]]
            == [[row[key] for key in keys] for row in report["functions"]])
    assert all(data["summary"][key] == report[key] for key in ("total_ns", "calls", "overhead"))
    flames = {"top_down": [], "merged": ["--merge-recursion"], "bottom_up": ["--reverse"]}
    # In those two, graph's --depth counts the levels that it shows.
    for flame in ["top_down"] if "-D" in options else flames:
        expected = graph_paths(ftr.json("graph", *flames[flame], *options))
        assert {path: figures for path, figures in paths(data, flame).items() if path} == expected


def test_the_timeline_has_each_threads_calls_and_waits(ftr):
    Trace().thread(
        call("main", 5, 10 * SECOND, call("nap", 10, 9 * SECOND, Blocked(20, 9 * SECOND - 5)))
    ).thread(call("work", 105, 205, Preempted(115, 145)), tid=101, name="worker").write()
    data = page_data(ftr)
    assert spans(data) == [(0, 1, "nap", 1, 5, 9 * SECOND - 10),
                           (0, 0, "main", 1, 0, 10 * SECOND - 5), (1, 0, "work", 1, 100, 100)]
    assert [(thread, kind, *times) for thread, kind, _, *times in grouped(
        data["timeline"]["waits"], 5)] == [(0, 0, 15, 9 * SECOND - 25), (1, 1, 110, 30)]
    assert [(thread["name"], thread["tid"]) for thread in data["timeline"]["threads"]] == [
        ("app", 100), ("worker", 101)]
    assert data["timeline"]["threshold_ns"] == data["top_down"]["threshold_ns"] == 0


def test_merging_keeps_every_call_and_all_the_time(optimised_ftr):
    Path("many.c").write_text("""
        void left(int), right(int);
        void left(int n) { if (n) left(n - 1), right(n - 1); }
        void right(int n) { if (n) left(n - 1), right(n - 1); }
        int main(void) { left(16); }""")
    optimised_ftr("record", "--no-libcall", build(Path("many.c")))
    data = page_data(optimised_ftr)
    threshold, found = data["timeline"]["threshold_ns"], spans(data)
    assert len(found) <= 101_000 and sum(span[3] for span in found) == 2**17
    assert min(duration for _, _, name, _, _, duration in found if name) >= threshold > 0
    ends = {}
    for _, level, _, _, start, duration in found:
        assert start >= ends.get(level, 0)
        ends[level] = start + duration
    nodes = grouped(data["top_down"]["nodes"], 5)
    assert min(node[3] for node in nodes if node[1]) >= data["top_down"]["threshold_ns"] > 0
    assert sum(self if function else total
               for _, function, _, total, self in nodes[1:]) == data["summary"]["total_ns"]


def test_it_writes_the_page_and_says_where(ftr):
    tracefile.write_sample()
    said = ftr("view", env={}).stderr
    assert re.fullmatch(rf"ftr: wrote {re.escape(os.path.abspath('ftr.html'))} \(.*B\)\n", said)
    assert Path("ftr.html").read_text() == ftr("view", "-o", "-").stdout
    assert sorted(os.listdir()) == ["ftr.data", "ftr.html"]


def test_a_failure_leaves_the_files_as_they_were(ftr):
    tracefile.write_sample()
    Path("ftr.html").write_text("old")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "trace" in ftr("view", "-o", "ftr.data", status=1).stderr
    assert "No such file" in ftr("view", "-o", "missing/page.html", status=1).stderr
    assert "No space left" in ftr("view", "-o", "/dev/full", status=1).stderr
    assert "no thread 7" in ftr("view", "--tid", "7", status=1).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_it_opens_a_browser_only_if_there_is_one(ftr):
    tracefile.write_sample()
    name = "a 'b' $(c).html"
    echo = {"BROWSER": "echo opened"}
    assert ftr("view", "-o", name, env=echo).stdout == f"opened {os.path.abspath(name)}\n"
    for mark in ("%s", "'%s'", '"%s"'):
        browsers = {"BROWSER": f"no-such-browser::false:printf [%b] {mark} last:echo too far"}
        assert ftr("view", "-o", name, env=browsers).stdout == f"[{os.path.abspath(name)}][last]"
    assert ftr("view", "--no-open", env=echo).stdout == ""
    assert ftr("view", "-o", "/dev/null", env=echo).stdout == ""
    assert "the browser failed" in ftr("view", env={"BROWSER": "false"}).stderr
    assert "warning" not in ftr("view", env={"DISPLAY": ":9", "PATH": "."}).stderr

    os.mkfifo("opened")
    Path("xdg-open").write_text('#!/bin/sh\necho "$1" > opened\n')
    os.chmod("xdg-open", 0o755)
    path = {"PATH": f"{os.getcwd()}:{os.defpath}"}
    ftr("view", "-o", "no-display.html", env=path)
    ftr("view", "-o", "declined.html", env=path | {"DISPLAY": ":9", "BROWSER": ""})
    ftr("view", env=path | {"DISPLAY": ":9"})
    assert Path("opened").read_text() == os.path.abspath("ftr.html") + "\n"


@pytest.mark.parametrize("name, kind", [
    ("x.svg", "svg"), ("x.JSON.gz", "chrome"), ("callgrind.out.1", "callgrind")])
def test_the_name_of_an_export_is_refused(ftr, name, kind):
    tracefile.write_sample()
    error = ftr("view", "-o", name, status=2).stderr
    assert f"the format {kind}; 'ftr dump -o' writes that" in error and not os.path.exists(name)


def test_a_merged_trace_shows_its_hosts(ftr):
    write_pair()
    assert "origin" not in page_data(ftr, "-d", "a")["timeline"]["threads"][0]
    ftr("merge", "-o", "ftr.data", "a", "b")
    data = page_data(ftr)
    assert data["summary"]["merged_hosts"] == "east, west"
    assert {thread["origin"] for thread in data["timeline"]["threads"]} == {
        "a on east", "b on west"}
