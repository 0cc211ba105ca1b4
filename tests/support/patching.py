"""Shared by the tests of -P and -U."""

import collections

from support.running import untraced

# The compiler's start-up files add these.
START_UP = {"_init", "_fini", "frame_dummy", "register_tm_clones", "deregister_tm_clones",
            "__do_global_dtors_aux", "_dl_relocate_static_pie", "__gmon_start__", "atexit"}
EVERYTHING = ["-P", "."]


def record(ftr, *arguments, may_warn=False):
    """Records a run that must end well and lose nothing, and returns the program's output."""
    result = ftr("record", *arguments)
    assert result.stderr.endswith(" 0 lost\n") and "ended without" not in result.stderr
    assert may_warn or "warning" not in result.stderr, result.stderr
    return result.stdout


def own_calls(ftr):
    return {name: count for name, count in ftr.calls("--no-libcall").items()
            if name not in START_UP}


def source_calls(ftr):
    """With clones counted as the functions that they were made from."""
    counts = collections.Counter()
    for name, count in own_calls(ftr).items():
        counts[name.partition(".")[0]] += count
    return dict(counts)


def skipped(ftr, program, options=EVERYTHING):
    """The reasons for leaving functions of the executable alone, by name."""
    patching = ftr.json("check", *options, program)["modules"][0]["patching"]
    assert patching["matched"] == patching["patched"] + len(patching["skipped"])
    return {row["name"]: row["reason"] for row in patching["skipped"]}


FIXED = "-fno-pie -no-pie"
# Every call in the source stays a call, so all builds must agree.
LITERAL = ["-fno-inline", "-fno-optimize-sibling-calls"]


def check_verdicts(ftr, program):
    rows = [line.split() for line in untraced(program).splitlines()]
    assert len(rows) > 20 and all(outcome == "right" for _, _, outcome in rows)
    reasons = skipped(ftr, program)
    assert {name: (reasons.get(name, "patched"), verdict) for name, verdict, _ in rows
            if verdict not in ("either", reasons.get(name, "patched"))} == {}
    output = record(ftr, *EVERYTHING, program)
    assert [line.split() for line in output.splitlines()] == rows
    calls = own_calls(ftr)
    assert not calls.keys() & reasons.keys()
    assert {name: calls.get(name) for name, _, _ in rows
            if name not in reasons and calls.get(name) != 2} == {}
