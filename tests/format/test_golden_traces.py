"""Traces that earlier versions wrote give the same answers, and the format has room to grow."""

import hashlib
import re
import struct
from collections import Counter
from pathlib import Path

import pytest

from support import trace_bytes as tb, tracefile as tf
from support.golden import TRACES, answers_path, check_answers, saved_answers, to_text, unified_diff
from support.paths import ROOT

INFO, REPORT = "info --format json", "report -f all --format json"
CHANGELOG = (ROOT / "CHANGELOG.md").read_text()
ADDITION = tf.pack(300, "more")
NEW_KIND = 99
SMALL_BLOCK = 2000  # events

each_trace = pytest.mark.parametrize("trace", TRACES,
                                     ids=lambda trace: f"{trace.parent.name}-{trace.stem}")


@each_trace
def test_same_answers(ftr, trace):
    answers = saved_answers(trace)
    assert answers[INFO]["calls"] and answers[REPORT]["functions"]
    check_answers(ftr, trace, trace.read_bytes(), answers)


@pytest.mark.parametrize("version", re.findall(r"^## ([\d.]+)$", CHANGELOG, re.M))
def test_traces_of_a_release_are_frozen(version):
    folder = ROOT / "tests/traces" / version
    sums = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}"
            for path in folder.iterdir() if path.name != "SHA256SUMS"]
    assert sorted(sums) == sorted((folder / "SHA256SUMS").read_text().splitlines())


def test_an_aggregate_has_merged_calls():
    answers = saved_answers(ROOT / "tests/traces/0.1.0/aggregate-merged-paths.ftr")
    assert answers[INFO]["aggregate"]["merged_calls"] > 0


@each_trace
def test_the_text_of_the_answers_reads_back(trace):
    assert to_text(saved_answers(trace)) == answers_path(trace).read_text()


def test_only_added_members_are_no_difference():
    saved = {"report": {"rows": [{"calls": 1}]}}
    assert not unified_diff(saved, {"report": {"new": 0, "rows": [{"calls": 1, "new": 0}]}}, "a")
    for rows in [], [{}], [{"calls": 2}], [{"calls": True}], [{"calls": 1}] * 2, None:
        assert unified_diff(saved, {"report": {"rows": rows}}, "a")


def test_a_difference_is_shown_with_its_command_and_columns():
    def answers(calls):
        return {"report": {"rows": [{"name": "f", "calls": 1}, {"name": "g", "calls": calls}]}}

    assert unified_diff(answers(2), answers(3), "a.txt").splitlines() == [
        "--- a.txt", "+++ now", "@@ -4 +4 @@ $ report > rows:\tname\tcalls", '-\t"g"\t2',
        '+\t"g"\t3']


def grown_events(head, body):
    """Each event follows a reserved token and a new note, and calls have a new annotation."""
    events = []
    for time, site, flags, note, text in tb.events(head, body):
        events += [(time, 2 + len(events) % 13, tf.pack(tf.NOTE_MARK, ADDITION)),
                   (time, tf.TOKEN_NOTE, tf.pack(NEW_KIND, ADDITION)),
                   (time, tf.TOKEN_NOTE, tf.pack(note, text)) if note else
                   (time, tf.TOKEN_GENERAL,
                    tf.pack(flags | tf.ANNOTATED, site, tf.pack(NEW_KIND, ADDITION) + text))]
    return ([*head[:2], len(events), *head[3:]],
            tf.pack(tb.columns(body)[0]) + tf.event_columns(events, head[4]) + ADDITION)


def grown(data):
    """The same trace, with all that a later version may add to its format."""
    result = data[:tb.HEADER_SIZE]
    for kind, _, start, end, head in tb.blocks_of(data):
        body = data[start:end]
        # The zeroes stand for fields that this ftr knows, and the trace's did not.
        if kind in tb.LAYOUTS:
            body = b"".join(tf.pack(record + bytes(64) + ADDITION)
                            for record in tb.each(tb.Cursor.counted, body))
        elif kind == tf.EVENTS and head[2] <= SMALL_BLOCK:
            head, body = grown_events(head, body)
        elif kind == tf.PATHS:
            body = b"".join(tf.pack(NEW_KIND, ADDITION, item_kind, item + bytes(64) + ADDITION)
                            for item_kind, item in tb.items(body))
        result += tf.block(kind, body, tf.pack(*head) + ADDITION)
        result += b"".join(tf.block(new, ADDITION, ADDITION) for new in (63, 79, 65535))
    return result


@each_trace
def test_what_a_later_version_adds_is_skipped(optimised_ftr, trace):
    data, answers = grown(trace.read_bytes()), saved_answers(trace)
    answers[INFO]["file_bytes"] = len(data)
    check_answers(optimised_ftr, trace, data, answers)


def test_new_values_read_as_unknown(ftr):
    trace = tf.Trace().thread(tf.call(tf.Function("f", style=NEW_KIND), 0, 10))
    trace.cost(1, style=NEW_KIND).cost_sample(0, 1, style=NEW_KIND).gap(NEW_KIND, 20,
                                                                        30).write(wall=50)
    data = Path("ftr.data").read_bytes()
    for kind, field in (tf.RUNS, 18), (tf.PROCESSES, 7), (tf.ENDS, 1):
        fields = tb.table(data, kind)[1] + [0, 0]
        data += tf.block(kind, tf.record(1, *fields[:field], NEW_KIND, *fields[field + 1:]))
    Path("ftr.data").write_bytes(data)
    info = ftr.json("info")
    assert info["complete"] and ftr.calls() == ftr.calls("--compensate") == {"f": 1}
    assert info["gaps"][0]["cause"] == info["snapshot"]["reason"] == "unknown"
    assert info["processes"][0]["ended_by"] == "unknown" and info["exit_status"] is None


@each_trace
def test_the_description_is_enough_to_count_and_time_calls(trace):
    data, calls, totals = trace.read_bytes(), Counter(), Counter()
    functions, sites = tb.table(data, tf.FUNCTIONS), tb.table(data, tf.SITES)
    unit, = struct.unpack_from("<I", data, 12)
    stacks = {}

    def name(site):
        return functions[sites[site][0]][3].decode()

    for head, body in tb.bodies(data, tf.EVENTS):
        stack = stacks.setdefault(head[0], [])
        assert len(stack) == head[6]
        for event in tb.events(head, body):
            if event.site:
                stack.append(event)
                calls[name(event.site)] += not event.flags & tf.RESUMED
            elif not event.note:
                entry = stack.pop()
                totals[name(entry.site)] += (event.time - entry.time) * unit
    for _, body in tb.bodies(data, tf.PATHS):
        for kind, item in tb.items(body):
            _, site, _, count, *_ = tb.varints(item) + [0]
            if kind == tf.ITEM_PATH and site:
                calls[name(site)] += count
    for thread in tb.table(data, tf.THREADS).values():
        counts = tb.varints(b"".join(thread[9:10]))
        for site, count in zip(counts[::2], counts[1::2], strict=True):
            calls[name(site)] += count
            totals.clear()  # Samples give a counted function its time.
    rows, runs = saved_answers(trace)[REPORT]["functions"], len(tb.table(data, tf.RUNS))

    def saved(function, member):
        return runs * sum(row[member] or 0 for row in rows if row["name"] == function)

    for function in {*calls, *(row["name"] for row in rows)}:
        assert calls[function] == saved(function, "calls")
    # It has no recursion. The report of several runs gives their median.
    if totals and runs == 1:
        assert totals["branch"] == saved("branch", "total_ns")


def test_all_of_the_format_occurs():
    files = [trace.read_bytes() for trace in TRACES]
    page = (ROOT / "docs/file-format.md").read_text()
    record_types = re.findall(r"^\| (\d+) \|", page.split("| Type | Record |")[1].split("\n\n")[0],
                              re.M)
    types = set(map(int, record_types + re.findall(r"\b[Tt]ype (\d+)", page)))
    assert types == {*tb.LAYOUTS, tf.EVENTS, tf.WAITS, tf.SAMPLES, tf.PATHS}
    assert types == {block.type for data in files for block in tb.blocks_of(data)}

    def values(kind, field):
        return {record[field] for data in files for record in tb.table(data, kind).values()}

    assert any(tb.is_sparse(body) for data in files for _, body in tb.bodies(data, tf.EVENTS))
    assert values(tf.SITES, 1) >= set(range(tf.CYG, tf.REGION + 1))
    assert values(tf.GAPS, 0) == set(range(tf.GAP_OFF, tf.GAP_TRIGGER + 1))
    events = {event[2:] for data in files for head, body in tb.bodies(data, tf.EVENTS)
              if head[2] <= SMALL_BLOCK for event in tb.events(head, body)}
    assert {note for _, note, _ in events} >= {tf.NOTE_TRACER_WORK, tf.NOTE_MARK}
    assert {kind for flags, _, text in events if flags for kind, _ in tb.items(text)} == {
        tf.ARGUMENT, tf.RESULT, tf.COLOR, tf.CALLERS, tf.OPERAND, tf.NUMBER}
    for flag in tf.RESUMED, tf.INFERRED, tf.SUSPENDED, tf.UNFINISHED:
        assert any(flags & flag for flags, _, _ in events), flag


@each_trace
def test_nothing_of_the_recording_machine_is_stored(trace):
    data = trace.read_bytes()
    texts = [field for kind in tb.LAYOUTS for record in tb.table(data, kind).values()
             for field in record if isinstance(field, bytes)]
    texts += [tb.columns(body)[3] for _, body in tb.bodies(data, tf.EVENTS)]
    for path in re.findall(rb"(?<![\w./>-])/[a-z]{3,}[\w/.-]*", b"\0".join(texts)):
        assert re.match(rb"/(srv|usr|lib|etc/ld\.so|dev/null|proc/self|absent)", path), path
    for run in tb.table(data, tf.RUNS).values():
        assert set(run[3].split(b", ")) <= {b"alpha", b"beta"}
        assert re.fullmatch(rb"[\d.]+", run[4]) and run[6] == b"Example CPU"
