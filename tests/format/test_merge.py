"""merge: traces of simultaneous processes become one."""

import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.running import limited
from support.sum_traces import on, write_pair
from support.tracefile import (MS, SECOND, US, Blocked, Counter, From, Function, Pause, Preempted,
                               Sample, Trace, TracerWork, call)

STAND_IN = 5000001


def merge(ftr, *inputs, output="ftr.data", **options):
    return ftr("merge", "-o", output, *inputs, **options)


def test_inputs_add_up_and_are_no_repeats(ftr):
    write_pair()
    assert merge(ftr, "a", "b").stderr.startswith("ftr: 5 calls, 2 threads, 2 hosts, ")
    report = ftr.json("report")
    assert "runs" not in report
    assert {row["name"]: (row["calls"], row["total_ns"]) for row in report["functions"]} == {
        "main": (2, 112 * US), "work": (2, 24 * US), "init": (1, 8 * US)}


def test_equal_pids_stay_apart(ftr):
    write_pair()
    merge(ftr, "a", "b")
    assert [(row["pid"], row["host"], row["trace"], row["self_ns"])
            for row in ftr.json("report", "--group-by", "process")["processes"]] == [
        (100, "east", "a", 80 * US), (STAND_IN, "west", "b", 40 * US)]
    assert ftr.calls("--tid", "100") == {"main": 1, "work": 1}
    assert ftr.calls("--tid", str(STAND_IN)) == {"init": 1, "main": 1, "work": 1}
    info = ftr("info").stdout
    assert "east, west" in info and "app (b, pid 100 on west)" in info


def test_exports_are_aligned_by_wall_time(ftr):
    write_pair()
    merge(ftr, "a", "b")
    ftr("dump", "--chrome", "-o", "out.json")
    events = json.loads(Path("out.json").read_text())["traceEvents"]
    assert {event["pid"]: event["ts"] for event in events
            if event.get("name") == "work" and event["ph"] in "BX"} == {100: 16, STAND_IN: 24}
    assert [event["args"]["name"] for event in events if event.get("name") == "process_name"] == [
        "app (a on east)", "app (b on west)"]


def write_rich(path, host, later, first, cost):
    leaf = From(Function("leaf", "/src/a.c", 3), "/src/a.c", 8 + cost)
    trace = on(host, later).cost(cost, cost / 2).cost_sample(40 * US, 2 * cost)
    trace.thread(call(first, 0, 8 * US), call(
        "main", 8 * US, 800 * US, Blocked(16 * US, 24 * US), Preempted(32 * US, 40 * US),
        call(leaf, 48 * US, 64 * US, arguments=(cost, "x" * 200), result=host, callers=("main",)),
        Pause(72 * US, 80 * US), TracerWork(88 * US, 96 * US),
        Sample(104 * US, first + "_sampled", 8 * US, file="/src/" + host, line=cost),
        call(leaf, 160 * US, 168 * US)), tracer_time=US)
    trace.write(path)


@pytest.mark.parametrize("view", [
    "replay -f duration", "replay -f duration --compensate", "replay -f duration --time cpu",
    "report -f all --format csv", "report --group-by line --format csv",
    "callers leaf",
])
def test_each_part_reads_as_it_did_alone(ftr, view):
    def read(*options):
        text = ftr(*view.split(), *options).stdout
        return [line for line in text.splitlines() if not line.startswith("#")]

    write_rich("a", "east", 0, "one", 16)
    write_rich("b", "west", 24 * US, "two", 160)
    write_rich("c", "north", 8 * US, "three", 80)
    merge(ftr, "b", "c", output="bc")
    merge(ftr, "a", "bc")
    for path, tid in ("a", 100), ("b", STAND_IN), ("c", STAND_IN + 1):
        assert read("--tid", str(tid)) == read("-d", path) != []


def test_losses_failures_and_warnings_are_kept(ftr):
    write_pair(status=3, lost=5, notes=["careful"], filters=["-D", "9"], waits=1)
    result = merge(ftr, "b", "a")
    assert "a was recorded with other filters than b: none" in result.stderr
    assert "only some of the merged traces have context switches" in result.stderr
    assert "b: careful" in ftr("report").stdout and "status 3" in ftr("info").stdout
    assert "Lost 5 calls" in ftr("report", "--format", "csv").stderr


def test_an_exit_that_is_flagged_as_resumed_uncounts_no_call(ftr):
    write_pair()
    tracefile.Trace().thread(tracefile.call("odd", 0, 1000, exit_flags=tracefile.RESUMED)).write(
        "b")
    merge(ftr, "a", "b")
    assert ftr.json("info")["calls"] == sum(ftr.calls().values())


def test_an_incomplete_input_is_remembered(ftr):
    write_pair(finished=False)
    assert merge(ftr, "a", "b").stderr.count("b is incomplete") == 1
    assert "b was incomplete or damaged" in ftr("report").stdout and ftr.calls()["work"] == 2


def test_clocks_that_disagree(ftr):
    on("east").thread(call("main", 0, MS)).write("a")
    on("west", SECOND + MS).thread(call("main", 0, MS)).write("b")
    assert "began 1.000 s after another had ended" in " ".join(merge(ftr, "a", "b").stderr.split())


@pytest.mark.parametrize("arguments, status, cause", [
    ("a b", 2, "needs -o FILE"), ("-o all", 2, "needs the traces"), ("-o - a", 2, "name a file"),
    ("-o a b", 1, "a exists"), ("-o all a missing", 1, "cannot open missing"),
    ("-o all a ./a", 1, "are the same file"), ("-o all a repeated", 1, "has 2 runs"),
    ("-o all a sampled", 1, "not sampled alike"), ("-o all a late", 1, "decades apart"),
    ("-o no/all a", 1, "cannot write no/all"),
])
def test_a_refusal_leaves_nothing(ftr, arguments, status, cause):
    write_pair()
    Trace().thread(call("f", 0, 8)).next_run().thread(call("f", 8, 16)).write("repeated")
    Trace().thread(Sample(8, "f", counter=Counter(hz=99))).write("sampled")
    on("west", 2**62).write("late")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in ftr("merge", *arguments.split(), status=status).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_more_inputs_than_descriptors(ftr):
    names = [f"run.{i}" for i in range(50)]
    for name in names:
        on(name).thread(call("main", 0, 80)).write(name)
    merge(ftr, *names, preexec_fn=limited(resource.RLIMIT_NOFILE, 20))
    assert ftr.calls() == {"main": 50} and "run.7 and 42 more" in ftr("info").stdout


def test_ranks_under_open_mpi(optimised_ftr):
    ftr = optimised_ftr
    program = build("ranks.c", compiler="mpicc")
    subprocess.run(["mpirun", "--allow-run-as-root", "--oversubscribe", "--host", "localhost:4",
                    "--mca", "plm_rsh_agent", "false", "--mca", "pml", "ob1",
                    "--mca", "btl", "self,vader",
                    "--mca", "mpi_yield_when_idle", "1",
                    "-n", "4", ftr.path, "record", "-d", "run.%q{OMPI_COMM_WORLD_RANK}.ftr",
                    program], check=True, timeout=120, stdin=subprocess.DEVNULL)
    assert "not simultaneous" not in merge(ftr, *sorted(Path().glob("run.*.ftr"))).stderr
    rows = ftr.json("report", "--group-by", "process", "-F", "step", "-s", "calls")["processes"]
    assert [(row["trace"], row["host"], row["calls"]) for row in rows] == [
        (f"run.{rank}.ftr", os.uname().nodename, 100 * (rank + 1)) for rank in (3, 2, 1, 0)]
    assert ftr.calls()["MPI_Barrier"] == 8
