"""record --aggregate, and merge --aggregate: the same numbers as a timeline, or a refusal."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from support.building import build
from support.paths import ROOT
from support.running import wait_until
from support.tracefile import (RESUMED, US, Blocked, From, Function, Pause, Preempted, Sum, Trace,
                               call, write_sample)

NAMES = ["parse", "read", "step", "walk"]


def random_call(chance, resumed, start, above=()):
    """Times are whole microseconds. Only walk recurses, and from one site."""
    name = chance.choice([name for name in NAMES if name == "walk" or name not in above])
    if "walk" in above and name != "walk":
        above = (*above, *NAMES, *NAMES)
    function = Function(name, f"/src/{name}.c", 1, f"/lib/{name[0]}.so")
    now, callees = start + chance.randrange(1, 50) * US, []
    for _ in range(chance.randrange(4) if len(above) < 4 else 0):
        callees.append(random_call(chance, resumed, now, (*above, name)))
        now = callees[-1].end + US
        if chance.random() < 0.3:
            callees.append(chance.choice([Blocked, Preempted, Pause])(now, now + 7 * US))
            now += 8 * US
    return call(From(function, "/src/app.c", 5 if name == "walk" else chance.randrange(5, 7)),
                start, now, *callees,
                entry_flags=RESUMED if name != "walk" and chance.random() < resumed else 0)


def write_both(ftr, resumed=0.05):
    chance, trace = random.Random(1), Trace().cost(200, inside=80)
    for tid in 100, 101:
        calls = [random_call(chance, resumed, 8 * US)]
        for _ in range(40):
            calls.append(random_call(chance, resumed, calls[-1].end + 3 * US))
        trace.thread(*calls, tid=tid, tracer_time=US)
    trace.write("given")
    ftr("merge", "-o", "timeline", "given")
    ftr("merge", "-o", "aggregate", "--aggregate", "given")


def lines(ftr, path, command):
    """Sorted, since the order of first calls is known only among the calls from one site."""
    text = ftr(*command.split(), "-d", path).stdout
    text = re.sub(r"[-+| ]+", " ", text)
    return sorted(line for line in text.splitlines()
                  if "An aggregate of" not in line and line.strip(" :"))


SAME = ["report -f all", "report --task", "report --group-by module -f all", "report --avg-self",
        "report --group-by process", "report --tid 101 -f all", "report --histogram walk",
        "report --histogram read -s self", "report -F step", "report -N read -f +self-avg",
        "report -H step -D 2 -f +total-blocked", "report -D 1",
        "report -L walk.c", "report --time cpu",
        "report --relative-to step",
        "graph --all", "graph --all --reverse read", "graph --all --merge-recursion",
        "callers walk", "callers read", "dump --format folded --all"]
COMPENSATED = ["report -f +total-blocked", "report -H step", "graph --all", "callers read",
               "graph --compensate --time cpu -F walk"]


@pytest.mark.parametrize("commands, resumed", [
    ([f"{command} --no-compensate" for command in SAME], 0.05), (COMPENSATED, 0)])
def test_commands_give_the_same_numbers(optimised_ftr, commands, resumed):
    write_both(optimised_ftr, resumed)
    for command in commands:
        assert lines(optimised_ftr, "aggregate", command) == \
            lines(optimised_ftr, "timeline", command), command


def test_other_commands_take_an_aggregate(ftr):
    write_both(ftr)
    for ending in "svg", "pprof", "callgrind", "dot", "mmd":
        ftr("dump", "-d", "aggregate", "-o", f"out.{ending}")
        assert Path(f"out.{ending}").stat().st_size
    ftr("view", "-d", "aggregate", "-o", "out.html")
    assert '"aggregate"' in Path("out.html").read_text()
    old, new = (ftr.json("info", "-d", path) for path in ("timeline", "aggregate"))
    assert (new["calls"], new["waits"]) == (old["calls"], old["waits"])
    assert "inside_ns" not in new["times"] and "aggregate" not in old
    same, mixed = (ftr.json("diff", "--no-compensate", "timeline", path)
                   for path in ("timeline", "aggregate"))
    assert mixed["functions"] == same["functions"]


@pytest.mark.parametrize("command", [
    "replay", "pairs", "dump", "dump --chrome", "dump -o out.pftrace", "report -t 1us",
    "graph -r 1us~2us", "report -T run@time=1us", "report -T run@trace_off",
    "report --slowest 1 run", "report --group-by value", "report --group-by syscall",
    "graph -C read", "report --task -F run", "report --task -H main"])
def test_what_needs_a_timeline_says_so(optimised_ftr, command):
    write_sample(path="given")
    optimised_ftr("merge", "--aggregate", "-o", "ftr.data", "given")
    result = optimised_ftr(*command.split(), status=1)
    assert "needs a timeline, and ftr.data is an aggregate" in result.stderr and not result.stdout


def test_histograms_cannot_be_filtered(optimised_ftr):
    write_sample(path="given")
    optimised_ftr("merge", "--aggregate", "-o", "ftr.data", "given")
    for command in "-F run -f total-max", "-D 2 --histogram run", "--compensate -s self-p50":
        assert "one histogram for each" in optimised_ftr("report", *command.split(),
                                                         status=1).stderr
    assert "max" not in json.dumps(optimised_ftr.json("report", "-F", "run")["functions"])


def test_merging_aggregates(ftr):
    write_sample(path="a")
    write_sample(path="b")
    ftr("merge", "--aggregate", "-o", "small", "a")
    assert "give --aggregate" in ftr("merge", "-o", "ftr.data", "small", "b", status=1).stderr
    ftr("merge", "--aggregate", "-o", "ftr.data", "small", "b")
    assert ftr.calls() == {"main": 2, "parse": 2, "run": 2, "read": 6, "step": 2}


def test_the_format_as_it_is_described(ftr):
    Trace().paths(Sum("main", [100], [40], Sum("work", [10, 50], [10, 30], Sum(
        None, [], [], Sum("rare", [20], [20]))))).write()
    report = ftr.json("report")
    assert report["aggregate"] == {"paths": 4, "merged_calls": 1} and report["complete"]
    assert "\n60,50,40,2,work," in ftr("report", "--format", "csv", "-f",
                                       "total,total-max,self,call").stdout
    assert "with 1 call, are flattened under <merged paths>" in ftr("graph").stdout


def test_absurd_sums_are_damage(ftr):
    Trace().paths(Sum("main", [9], [9]), Sum("long", [2**63], [2**63])).write()
    assert "damaged" in ftr("report", "-f", "all").stderr
    assert ftr.calls() == {"main": 1}


@pytest.mark.parametrize("options, cause", [
    ("--aggregate --sample", "--sample"), ("--aggregate --faults", "--faults"),
    ("--aggregate -A f@arg1", "-A"), ("--aggregate --max-size 1M", "--max-size"),
    ("--max-paths 500", "needs --aggregate"), ("--aggregate --max-paths 5", "at least 100")])
def test_refused_record_options(optimised_ftr, options, cause):
    assert cause in optimised_ftr("record", *options.split(), "true", status=2).stderr
    assert "live replays" in optimised_ftr("live", "--aggregate", "true", status=2).stderr


def test_recursion_from_two_sites_has_few_paths(ftr):
    ftr("record", "--aggregate", "--no-libcall", "--repeat", "2", "--warmup", "1",
        build(ROOT / "bench/fib.c"), "22")
    report = ftr.json("report")
    assert ftr.calls() == {"main": 1, "work": 1, "fib": 2 * 28657 - 1}
    assert report["aggregate"] == {"paths": 2 * (3 + 2 * 21), "merged_calls": 0}
    assert report["complete"] and sorted(os.listdir()) == ["fib", "ftr.data"]


def test_sites_of_recursion_are_timed_together(ftr):
    def fib(line, start, levels):
        half = 8 * 3**levels
        callees = [fib(2, start + 8, levels - 1), fib(3, start + half, levels - 1)
                   ] if levels else []
        return call(From("fib", "/fib.c", line), start, start + 2 * half, *callees)

    Trace().thread(fib(1, 0, 4)).write("given")
    ftr("merge", "--aggregate", "-o", "ftr.data", "given")
    for command in "report -f all", "graph", "callers fib --no-sites":
        assert lines(ftr, "ftr.data", command) == lines(ftr, "given", command)
    assert re.search(r" 30 +fib +several sites", ftr("callers", "fib").stdout)


def test_the_rarest_paths_are_merged(ftr):
    result = ftr("record", "--aggregate", "--max-paths", "200", "--no-libcall",
                 build("record/many_paths.c"), "12")
    assert "more than 200 call paths" in result.stderr
    assert ftr.calls() == {"main": 1, "hot": 10000, "left": 2**12, "right": 2**12 - 1,
                           "<merged paths>": 0}
    report = ftr.json("report")
    assert report["aggregate"]["paths"] <= 200 and 0 < report["aggregate"]["merged_calls"] < 2**13
    assert report["complete"] and ftr.calls("-D", "2")["hot"] == 10000


def test_merged_functions_keep_their_totals(optimised_ftr):
    ftr = optimised_ftr
    ftr("record", "-d", "given", "--no-libcall", build("record/many_paths.c"), "18")
    ftr("merge", "--aggregate", "-o", "ftr.data", "given")
    assert ftr.json("report")["aggregate"]["merged_calls"]
    report = "report -f total,total-avg,total-p90,self,self-max,call --format csv --no-compensate"
    assert [line for line in lines(ftr, "ftr.data", report) if "<merged" not in line] == \
        lines(ftr, "given", report)
    rows = {row["name"]: row for row in ftr.json("report")["functions"]}
    assert rows["main"]["total_ns"] >= sum(row["self_ns"] for row in rows.values()) * 0.99
    assert "has merged paths" in ftr("report", "-f", "total-cpu", status=1).stderr


def test_filters_of_record(optimised_ftr):
    result = optimised_ftr("record", "--aggregate", "-C", "parse", build("record/per_request.c"),
                           "threads", "3")
    assert optimised_ftr.calls() == {"handle": 3, "parse": 6}
    assert "9 calls" in result.stderr and "no calls" not in result.stderr


def test_deep_recursion(optimised_ftr):
    optimised_ftr("record", "--aggregate", "--no-libcall", build("record/many_paths.c"), "50000",
                  "deep")
    assert optimised_ftr.calls() == {"main": 1, "hot": 60000, "descend": 50000}
    assert optimised_ftr.json("report")["aggregate"] == {"paths": 100002, "merged_calls": 0}


@pytest.mark.parametrize("kind", ["threads", "forks"])
def test_a_thread_or_a_child_for_each_request(ftr, kind):
    ftr("record", "--aggregate", "--no-libcall", build("record/per_request.c"), kind, "300")
    assert ftr.calls() == {"main": 1, "handle": 300, "parse": 600}
    info = ftr.json("info")
    assert info["complete"] and len(info["threads"]) < 210 and len(info["processes"]) < 210
    assert " more threads>" in ftr("report", "--task").stdout


def test_a_killed_recorder_leaves_its_last_save(optimised_ftr):
    ftr = optimised_ftr
    with subprocess.Popen([ftr.path, "record", "--aggregate", build("record/per_request.c")],
                          stdin=subprocess.PIPE) as recorder:
        wait_until(lambda: " read\n" in ftr("report", status=None).stdout)
        recorder.kill()
    assert ftr.own_calls() == {"main": 1, "serve": 1, "handle": 1, "parse": 2}
    assert not ftr.json("report")["complete"]
