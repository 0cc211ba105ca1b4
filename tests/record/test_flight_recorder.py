"""record --ring: what a snapshot holds, when one is saved, and what it says of itself."""

import os
import subprocess
from pathlib import Path

import pytest

from support.building import build, program
from support.paths import ROOT

SLOW = ["-T", "request@snapshot,time=20ms"]
EACH = ["-T", "request@snapshot"]


def record(ftr, *arguments, options=(), **keywords):
    return ftr("record", "--ring", "64k", "--no-libcall", *options, build("record/flight.c"),
               *arguments, **keywords)


def info(ftr, path="ftr.data"):
    assert ftr("report", "-d", path).stderr == ""
    facts = ftr.json("info", "-d", path)
    assert facts["complete"] and facts["lost_calls"] == 0
    return facts


def row(ftr, path, name):
    rows = ftr.json("report", "--no-compensate", "-d", path)["functions"]
    return next(row for row in rows if row["name"] == name)


def numbered():
    return sorted(int(path.suffix[1:]) for path in Path().glob("ftr.data.[0-9]*"))


def test_every_call_is_kept_or_counted_as_overwritten(optimised_ftr):
    ftr = optimised_ftr
    ticks = int(record(ftr, "plain").stdout)
    facts = info(ftr)
    snapshot = facts["snapshot"]
    assert (snapshot["reason"], snapshot["ring_bytes"]) == ("exit", 64000)
    assert snapshot["overwritten_calls"] > 0 and facts["calls"] > 0
    assert snapshot["overwritten_calls"] + facts["calls"] == ticks + len(["main", "churn", "churn"])
    assert facts["file_bytes"] < 70000 and numbered() == []
    assert "resumed" in ftr("replay", "-D", "2").stdout
    for command in "report", "graph", "replay", "info":
        assert "# Snapshot: taken at exit" in ftr(command).stdout
    assert "Snapshot: taken at exit" in ftr("report", "--format", "csv").stderr


def test_a_ring_that_is_large_enough_has_everything(optimised_ftr):
    ftr = optimised_ftr
    ticks = int(record(ftr, "plain", options=["--ring", "100M"]).stdout)
    assert ftr.calls() == {"main": 1, "churn": 2, "tick": ticks}
    assert info(ftr)["snapshot"]["from_ns"] == 0


def test_a_ring_holds_what_a_file_of_its_size_would(optimised_ftr):
    ftr, built = optimised_ftr, build("record/short_threads.c")
    ftr("record", "--no-sched", "-d", "all", built)
    ftr("record", "--no-sched", "--ring", str(os.path.getsize("all") * 5 // 4), built)
    assert ftr.calls() == ftr.calls("-d", "all") and ftr.calls()["leaf"] == 30000


def test_a_slow_call_is_whole_with_its_short_callees(ftr):
    assert "ftr.data.1 is a snapshot, taken when request returned" in record(
        ftr, "slow", "50", options=SLOW).stderr
    call = info(ftr, "ftr.data.1")["snapshot"]["call"]
    assert call["whole"] and call["name"] == "request" and call["duration_ns"] >= 29_000_000
    assert ftr.calls("-d", "ftr.data.1", "-F", "request") == {
        "request": 1, "step": 2, "churn": 1, "tick": 50}
    assert row(ftr, "ftr.data.1", "request")["total_ns"] == call["duration_ns"]


def test_a_call_that_is_quick_enough_saves_nothing(optimised_ftr):
    ftr = optimised_ftr
    record(ftr, "slow", options=["-T", "request@snapshot,time=60m"])
    assert numbered() == []


def test_a_call_that_outgrows_the_ring_is_said_to(optimised_ftr):
    ftr = optimised_ftr
    assert "needs a larger --ring" in record(ftr, "slow", "2000000", options=SLOW).stderr
    assert not info(ftr, "ftr.data.1")["snapshot"]["call"]["whole"]


def test_deep_stacks_are_resumed_and_ended(ftr):
    record(ftr, "deep", "1000", options=EACH)
    info(ftr, "ftr.data.1")
    lines = ftr("dump", "-d", "ftr.data.1", "--flame-graph").stdout.splitlines()
    assert {line.count("descend") for line in lines if ";request" in line} == {1001}


@pytest.mark.parametrize("filters", [[], ["-t", "1ms"]])
def test_an_idle_thread_keeps_its_stack(ftr, filters):
    record(ftr, "idle", options=SLOW + filters)
    assert len(info(ftr, "ftr.data.1")["threads"]) == 2
    assert row(ftr, "ftr.data.1", "idle")["total_ns"] >= 29_000_000


def test_a_storm_is_limited_and_earlier_snapshots_stay(ftr):
    errors = record(ftr, "storm", "500", options=EACH + ["--max-snapshots", "3"]).stderr
    assert numbered() == [1, 2, 3] and "skipped 497 snapshots" in errors
    assert [ftr.calls("-d", f"ftr.data.{n}")["step"] for n in numbered()] == [2, 4, 6]
    first = Path("ftr.data.1").read_bytes()
    assert "one a minute" in record(ftr, "storm", "500", options=EACH).stderr
    assert 13 <= len(numbered()) <= 15 and Path("ftr.data.1").read_bytes() == first


@pytest.mark.parametrize("mode", ["--ring=64k", "--aggregate"])
def test_a_last_save_that_fails_is_reported_and_not_summed_up(ftr, mode):
    Path("gone").mkdir()
    errors = ftr("record", mode, "-d", "gone/trace", "mv", "gone", "away", status=125).stderr
    assert "gone/trace can no longer be written" in errors and "0 lost" not in errors
    rescued = Path(errors.split("the trace is in ")[1].strip())
    assert ftr.json("info", "-d", rescued)["complete"]
    rescued.unlink()


def test_merge_warns_of_snapshots_that_overlap(optimised_ftr):
    ftr = optimised_ftr
    for name in "a", "b":
        record(ftr, "storm", "1", options=[*EACH, "-d", name, "--ring", "100M"])
    assert "a.1 and a are snapshots of one recording that overlap" in ftr(
        "merge", "-o", "ftr.data", "a.1", "b", "a").stderr
    assert ftr("report").stdout.count("count twice") == 1
    record(ftr, "storm", "1", options=[*EACH, "-d", "c"])
    assert "count twice" not in ftr("merge", "-o", "apart", "c.1", "c").stderr


def test_a_crash_is_saved_with_its_stack(optimised_ftr):
    ftr = optimised_ftr
    assert "#0  crash" in record(ftr, "crash", status=139).stderr
    assert info(ftr)["snapshot"]["reason"] == "crash" and numbered() == []


def test_a_child_that_crashes_has_a_snapshot(ftr):
    record(ftr, "child", options=["--ring", "1M"])
    assert info(ftr, "ftr.data.1")["snapshot"]["reason"] == "crash"
    assert ftr.calls("-d", "ftr.data.1")["crash"] == 1


def test_threads_and_children_that_are_overwritten_are_forgotten(optimised_ftr):
    record(optimised_ftr, "brief", "600")
    facts = info(optimised_ftr)
    # How many of the 1,200 remain depends on the order in which the recorder takes their events.
    assert len(facts["threads"]) < 1200
    # Of a thread whose events were taken in two turns, only the last returns may remain.
    assert sum(not thread["calls"] for thread in facts["threads"]) < 10
    # The latest 256 processes may stay without a thread.
    with_threads = {thread["process"] for thread in facts["threads"]}
    assert len(facts["processes"]) - len(with_threads) <= 256 and numbered() == []


def test_ftr_saves_when_asked_and_when_told_to_end(ftr):
    with subprocess.Popen([ftr.path, "record", "--ring", "64k", build("record/flight.c"), "stay"],
                          stdout=subprocess.PIPE) as recorder:
        recorder.stdout.readline()
        answer = ftr("control", str(recorder.pid), "snapshot")
        recorder.terminate()
    assert str(Path("ftr.data.1").resolve()) in answer.stdout
    assert info(ftr, "ftr.data.1")["snapshot"]["reason"] == "request"
    assert ftr.calls("-d", "ftr.data.1")["tick"] > 0
    assert recorder.returncode == 143
    assert "SIGTERM" in info(ftr)["snapshot"]["cause"]


def test_a_region_can_be_the_trigger_and_the_program_can_ask(ftr):
    Path("asks.c").write_text("""#include <ftr.h>
void before(void) {}
void after(void) {}
int main(void) { { FTR_REGION("job"); before(); } before(); ftr_snapshot(); after(); }
""")
    program = build(Path("asks.c"), flags=[f"-I{ROOT}/include"])
    ftr("record", "--ring", "64k", "-T", "job@snapshot", program)
    paths = {info(ftr, f"ftr.data.{n}")["snapshot"]["reason"]: f"ftr.data.{n}" for n in numbered()}
    assert ftr.calls("-d", paths["trigger"], "-F", "job") == {"job": 1, "before": 1}
    assert ftr.calls("-d", paths["request"])["before"] == 2
    assert "has no --ring" in ftr("record", program).stderr


def test_a_python_function_can_be_the_trigger(optimised_ftr):
    Path("job.py").write_text("def inner(): pass\ndef handle(): inner()\nhandle()\n")
    optimised_ftr("record", "--ring", "1M", "-T", "handle@snapshot", "--python",
                  "/usr/bin/python3", "-S", "job.py")
    assert info(optimised_ftr, "ftr.data.1")["snapshot"]["call"]["name"] == "handle"
    assert optimised_ftr.calls("-d", "ftr.data.1", "-F", "handle") == {"handle": 1, "inner": 1}


@pytest.mark.parametrize("arguments, message", [
    ("record -T f@snapshot true", "needs --ring"),
    ("record --max-snapshots 2 true", "needs --ring"),
    ("record --ring 1k true", "at least 64kB"),
    ("record --ring 1M --max-size 1M true", "--max-size cannot go with --ring"),
    ("record --ring 1M --aggregate true", "--aggregate cannot go with --ring"),
    ("record --ring 1M --repeat 2 true", "--repeat cannot go with --ring"),
    ("compare --ring 1M true true", "--ring cannot go with compare"),
    ("replay -T f@snapshot", "snapshots are taken when recording"),
])
def test_refusals(ftr, arguments, message):
    assert message in ftr(*arguments.split(), status=2).stderr


def test_the_example_catches_one_request_in_100000(optimised_ftr):
    ftr = optimised_ftr
    output = subprocess.run([ROOT / "examples/server/run"], env=os.environ | {"FTR": ftr.path},
                            stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "100,000 requests answered" in output and 'handle_request("PRICE 1000\\n")' in output

    # A stall makes other requests slow too. The culprit's snapshot is the first that has it.
    paths = sorted(Path().glob("server.ftr.[0-9]*"), key=lambda path: int(path.suffix[1:]))
    path = next(path for path in paths if "back_off" in ftr.calls("-d", path))
    facts = info(ftr, path)
    call, calls = facts["snapshot"]["call"], ftr.calls("-d", path)
    assert call["whole"] and call["duration_ns"] >= row(ftr, path, "back_off")["total_ns"] > 2.9e7
    assert calls["back_off"] == 2 and calls["handle_request"] < 73_422
    assert facts["snapshot"]["overwritten_calls"] > 0


def test_a_ring_that_has_overwritten_calls_passes_no_limit(ftr):
    app = program("void f(void) {} int main(void) { for (int i = 0; i < 1e6; i++) f(); }",
                  style="pg")
    ftr("record", "--ring", "64k", app)
    result = ftr("diff", "--fail-above", "calls=1%", "ftr.data", "ftr.data", status=1)
    assert "too low" in result.stderr
