"""The recorder on several workers, as it is shipped and under ThreadSanitizer."""

import json
import os
import subprocess

import pytest

from support.building import build, program
from support.paths import ROOT
from support.running import wait_until

THREADS, ROUNDS = 6, 15
EXPECTED = {"work": THREADS, "one_round": THREADS * ROUNDS, "round": THREADS * ROUNDS,
            "thrower": THREADS * ROUNDS, "in_fiber": THREADS, "leaf": THREADS * ROUNDS * 5002}

pytestmark = pytest.mark.parametrize("ftr", ["optimised", "threads"], indirect=True)


def record_throng(ftr, style, *options, rounds=ROUNDS, **others):
    app = build("record/throng.cpp", style=style, flags=[
        "-O1", f"-I{ROOT}/include", "-finstrument-functions-exclude-file-list=/usr/include"])
    return ftr("record", *options, app, str(THREADS), str(rounds), **others)


@pytest.mark.parametrize("style, options", [
    ("cyg", ""), ("pg", ""), ("pg", "-A leaf@arg1 -A visit@arg1/p"), ("cyg", "--aggregate"),
    ("pg", "--aggregate --max-paths 100"), ("cyg", "-D 50 -N main"), ("pg", "--repeat 2"),
    ("pg", "--ring 64M --max-snapshots 3 -T thrower@snapshot"),
])
def test_every_call_is_kept(ftr, style, options):
    record_throng(ftr, style, *options.split())
    calls = ftr.calls()
    assert {name: calls[name] for name in EXPECTED} == EXPECTED
    assert ftr.json("info")["lost_calls"] == 0


@pytest.mark.parametrize("style", ["cyg", "pg"])
def test_calls_keep_their_parents(ftr, style):
    record_throng(ftr, style)
    names, callers = {}, {}
    for node in ftr.json("graph", "--no-libcall")["nodes"]:
        names[node["id"]] = node["name"]
        if node["name"] == "leaf":
            caller = names[node["parent"]].split("<")[0]
            callers[caller] = callers.get(caller, 0) + node["calls"]
    assert callers == {"round": THREADS * ROUNDS * 5000, "fresh": THREADS * ROUNDS,
                       "in_fiber": THREADS * ROUNDS}


def test_the_limit_on_size_holds(ftr):
    result = record_throng(ftr, "pg", "--max-size", "1M", "-A", "leaf@arg1", rounds=400)
    assert "reached --max-size" in result.stderr and os.path.getsize("ftr.data") <= 1 << 20
    assert "damaged" not in ftr("report").stderr


@pytest.mark.parametrize("cpus", [1, 2])
def test_a_backlog_gets_a_worker_for_each_cpu(ftr, optimised_ftr, cpus):
    allowed = sorted(os.sched_getaffinity(0))[:cpus]
    record_throng(ftr, "pg", rounds=100, preexec_fn=lambda: os.sched_setaffinity(0, allowed))
    usage = ftr.json("info")["recorder"]
    assert 0 < usage["serial_ns"] < usage["cpu_ns"] and 1 <= usage["workers"] <= len(allowed)
    # Under the sanitizer the recorder is many times slower than the program, and surely behind.
    assert usage["workers"] == len(allowed) or ftr.path == optimised_ftr.path


def test_lines_are_found_while_the_program_runs(ftr):
    def line_of_main():
        report = ftr("report", "--format=json", status=None)
        rows = [] if report.returncode else json.loads(report.stdout)["functions"]
        return [row["line"] for row in rows if row["name"] == "main"]

    app = program("#include <stdio.h>\n\nint main(void) { return getchar() != EOF; }", style="cyg")
    with subprocess.Popen([ftr.path, "record", app], stdin=subprocess.PIPE) as recorder:
        wait_until(lambda: line_of_main() == [3])
    assert recorder.returncode == 0
