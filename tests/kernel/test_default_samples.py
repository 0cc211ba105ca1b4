"""The samples that every recording takes, to apportion time."""

import re
import subprocess
from pathlib import Path

import pytest

from support import trace_bytes as tb, tracefile as tf
from support.building import build
from support.marks import needs_perf, runtime_only

pytestmark = runtime_only


def busy():
    return build("views/many_leaves.c", style="pg", flags=["-O2"])


def has_samples():
    """Of the counter that only apportions time, which is written with its first sample."""
    data = Path("ftr.data").read_bytes()
    return (any(counter[1] & tf.COUNTER_ONLY_APPORTIONS
                for counter in tb.table(data, tf.COUNTERS).values())
            and (any(block.type == tf.SAMPLES for block in tb.blocks_of(data))
                 or any(kind == tf.ITEM_SAMPLES for _, body in tb.bodies(data, tf.PATHS)
                        for kind, _ in tb.items(body))))


@needs_perf
@pytest.mark.parametrize("mode", [[], ["--aggregate"], ["--ring", "16M"], ["--faults"],
                                  ["--repeat", "2"]])
def test_every_kind_of_recording_has_them(ftr, mode):
    assert "sample" not in ftr("record", *mode, busy()).stderr
    assert has_samples()
    assert "--faults" in mode or set(ftr.calls()) == {
        row["name"] for row in ftr.json("report")["functions"] if row["calls"]}


@needs_perf
def test_system_calls_rule_them_out(ftr):
    ftr("record", "--syscalls", busy())
    assert not has_samples()


@needs_perf
def test_they_add_no_function_module_process_or_thread(ftr):
    def facts(*options):
        ftr("record", *options, "sh", "-c", f"{busy()}; env -i /bin/sleep 0.01")
        info = ftr.json("info")
        return ([row["name"] for row in ftr.json("report", "-s", "name")["functions"]],
                [len(info[key]) for key in ("modules", "processes", "threads")], "sampling" in info)

    assert facts() == facts("--no-samples")
    assert not has_samples()


@needs_perf
def test_the_hooks_reading_of_the_clock_is_the_tracers(ftr):
    ftr("record", "--clock", "mono", "--hz", "10000", busy())
    rows = ftr.json("report", "--no-compensate")["functions"]
    assert "<tracer>" in {row["name"] for row in rows}
    assert "[vdso]" not in {row["module"] for row in rows}


def test_a_refusal_is_no_error(ftr):
    result = subprocess.run([build("kernel/waiting.c"), "without-perf", ftr.path, "record", busy()],
                            check=True, capture_output=True, encoding="utf-8")
    assert not re.search("sampl|warning", result.stderr) and not has_samples()


@needs_perf
def test_traces_with_and_without_them_merge(ftr):
    ftr("record", "-d", "with", busy())
    ftr("record", "-d", "without", "--no-samples", busy())
    ftr("merge", "-o", "ftr.data", "with", "without")

    def leaf(path):
        return ftr.json("report", "-d", path, "-F", "leaf")["total_ns"]

    assert leaf("ftr.data") == pytest.approx(leaf("with") + leaf("without"), abs=1000)


def test_no_samples_excludes_asking_for_them(ftr):
    assert "cannot go with" in ftr("record", "--no-samples", "--sample", "true", status=2).stderr
