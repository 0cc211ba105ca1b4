"""Each caveat reaches each output in the same words, alone and among others.

The kinds come from caveats.h, and the commands and their formats from ftr itself. So a new one of
any of them fails here until it is covered, or is listed as an exception with its reason.
"""

import gzip
import html
import random
import re
from pathlib import Path

import pytest

from support import tracefile
from support.paths import ROOT
from support.terminal import Terminal
from support.tracefile import MS, US, Function, Sample, Sum, Trace, call

WORDS = {
    "UNUSED_SAMPLES": "Samples are left out here",
    "IDLE_RUNS": "Only 1 of 2 runs had selected calls",
    "RECORDED_WITH": "Recorded with: -N boring",
    "SHOWN_WITH": "Shown with: -F main",
    "OVERHEAD": "of the CPU time was the tracer's",
    "AGGREGATE": "call paths, with no timeline",
    "JOINED_THREADS": "each stand for many that ended",
    "MERGED_PATHS": "other totals lack their callees",
    "SNAPSHOT": "Snapshot: taken on a whim",
    "INCOMPLETE": "damaged",  # beside CSV, the warning that comes with opening the trace
    "LOST_CALLS": "Lost 7 calls: ",
    "LOST_SAMPLES": "Lost 5 samples",
    "NAMELESS_SAMPLES": "sampled functions of libbare.so",
    "RECORDER": "the moon was full",
    "COMPARISON": "was ended early by --max-size",
    "COUNTED": "the budget stopped timing 1 function",
}
IMPLIES = {"IDLE_RUNS": "SHOWN_WITH", "JOINED_THREADS": "AGGREGATE", "MERGED_PATHS": "AGGREGATE"}
OF_SAMPLES = {"UNUSED_SAMPLES", "LOST_SAMPLES", "NAMELESS_SAMPLES"}
OF_AGGREGATES = {"AGGREGATE", "JOINED_THREADS", "MERGED_PATHS"}
OF_TIMES = {"OVERHEAD"}

# The ways to run each command. Each is run in every format that the command has.
READERS = {
    "report": ["", "--group-by thread", "--group-by syscall", "--histogram main",
               "--slowest 1 main"],
    "graph": ["", "--reverse"], "callers": ["main"], "pairs": [""], "annotate": ["script"],
    "replay": [""], "info": [""], "dump": [""], "view": ["-o -"], "diff": ["ftr.data ftr.data"],
    "script": ["-S hooks.py"],
}
# The terminal has a test of its own below, and compare prints through the code of diff.
OTHER_COMMANDS = {"tui", "compare", "record", "live", "check", "merge", "control", "top"}

# What an output leaves out on purpose, by a pattern for its command line.
EXCEPTIONS = {
    # These have only stderr, which is kept for what the user has not typed and cannot see.
    "csv|jsonl|^script|folded|pstats": {"UNUSED_SAMPLES", "SHOWN_WITH", "AGGREGATE",
                                        "NAMELESS_SAMPLES", *OF_TIMES},
    # These list events as they were recorded, and have no medians.
    "replay|raw|chrome|perfetto|dump.*(csv|jsonl)|^script": {"UNUSED_SAMPLES", "IDLE_RUNS",
                                                             *OF_TIMES},
    "pairs": {"UNUSED_SAMPLES", *OF_TIMES},  # it shows no times
    "annotate": {"UNUSED_SAMPLES", "IDLE_RUNS"},  # it uses all samples, and sums over the runs
    "info": {"UNUSED_SAMPLES", "IDLE_RUNS", "SHOWN_WITH"},  # it takes no filters
    "info.*text": {"RECORDED_WITH", "LOST_SAMPLES", *OF_TIMES},  # these are among its items
    "tui": {"UNUSED_SAMPLES"},
    "^(?!diff)": {"COMPARISON"},
}
NEEDS_A_TIMELINE = "replay|pairs|raw|chrome|perfetto|syscall|--slowest|dump.*(csv|jsonl)|^script"
NO_SUCH_FORMAT = "(--histogram|--slowest).*csv"


def write_calls(trace, kinds, tracer_time):
    script = Function("script", str(Path("app.py").absolute()), 1, "[python]", tracefile.PYTHON)
    Path("hooks.py").write_text("def uftrace_end():\n    pass\n")
    Path("app.py").write_text("def script():\n    pass\n")
    if "AGGREGATE" in kinds:
        merged = [Sum(None, [], [], Sum("rare", [US], [US]))] * ("MERGED_PATHS" in kinds)
        trace.paths(Sum("main", [MS], [MS // 2], Sum(script, [MS // 2], [MS // 2]), *merged))
        process, tid, *rest, _ = trace.tables[tracefile.THREADS][0]
        trace.tables[tracefile.THREADS][0] = (process, tid * ("JOINED_THREADS" not in kinds),
                                              *rest, tracer_time)
        return
    sampled = Function("", module="/lib/libbare.so") if "NAMELESS_SAMPLES" in kinds else "strlen"
    trace.thread(call("main", 0, MS, call(script, US, 500 * US),
                      call(Function("SYS_read", style=tracefile.SYSCALL), 600 * US, 700 * US),
                      *[Sample(800 * US, sampled, US)] * bool(kinds & OF_SAMPLES)),
                 tracer_time=tracer_time)


def write(kinds):
    """A trace with just these caveats. Returns the options that it must be read with."""
    trace = Trace()
    if "OVERHEAD" in kinds:
        trace.cost(20, deviation=10)
    write_calls(trace, kinds, 900 * US)
    if "COUNTED" in kinds:
        trace.site(Function("brief", site_flags=tracefile.SITE_COUNTED))
    if "IDLE_RUNS" in kinds and "AGGREGATE" in kinds:
        trace.next_run().paths(Sum("other", [MS], [MS]))
    elif "IDLE_RUNS" in kinds:
        trace.next_run().thread(call("other", MS, MS + US))
    if "COMPARISON" in kinds:
        trace.gap(tracefile.GAP_MAX_SIZE, MS)
    trace.write(filters=["-N", "boring"] * ("RECORDED_WITH" in kinds),
                notes=["the moon was full"] * ("RECORDER" in kinds))

    # The fields that Trace.write does not set, or sets in every run.
    snapshot = (0, "", 4, "on a whim", 10**6, 0, MS) * ("SNAPSHOT" in kinds)
    trace.tables[tracefile.RUNS] = [run + snapshot for run in trace.tables[tracefile.RUNS]]
    end = trace.tables[tracefile.ENDS][0]
    trace.tables[tracefile.ENDS][0] = (*end[:7], 7 * ("LOST_CALLS" in kinds), *end[8:],
                                       5 * ("LOST_SAMPLES" in kinds))
    tables = [tracefile.block(kind, b"".join(tracefile.record(number, *fields)
                                             for number, fields in enumerate(records, 1)))
              for kind, records in trace.tables.items() if records]
    Path("ftr.data").write_bytes(b"".join([tracefile.header(), *tables, *trace.blocks,
                                           b"torn" * ("INCOMPLETE" in kinds)]))
    return "-F main" * ("SHOWN_WITH" in kinds)


def random_kinds(seed):
    """An aggregate has no samples, and is no snapshot."""
    chance = random.Random(seed)
    barred = OF_SAMPLES | {"SNAPSHOT"} if seed % 2 else OF_AGGREGATES
    return [kind for kind in WORDS if kind not in barred and chance.random() < 0.6]


def with_implied(kinds):
    return {*kinds, *(IMPLIES[kind] for kind in kinds if kind in IMPLIES)}


ALONE = [pytest.param(with_implied([kind]), id=kind.lower()) for kind in WORDS]
TOGETHER = [pytest.param(with_implied(random_kinds(seed)), id=f"seed{seed}") for seed in range(8)]


def offered(ftr, *words):
    """What completion offers for the last word."""
    lines = ftr("--complete", *words).stdout.splitlines()[2:]
    return [line.partition("\t")[0] for line in lines]


def outputs(ftr, kinds):
    for command, modes in READERS.items():
        options = offered(ftr, command, "--")
        formats = offered(ftr, command, "--format", "") if "--format" in options else [""]
        unsampled = "UNUSED_SAMPLES" in kinds and "--no-samples" in options
        for line in (f"{command} {mode}{name and ' --format '}{name}"
                     for mode in modes for name in formats):
            if re.search(NO_SUCH_FORMAT, line) or "AGGREGATE" in kinds and (
                    re.search(NEEDS_A_TIMELINE, line)
                    or "SHOWN_WITH" in kinds and re.search("--histogram|thread", line)):
                continue
            per_call = re.search("chrome|perf|dump.*(csv|jsonl)", line)
            yield line + " --no-samples" * (unsampled and not per_call)


def words_of(result):
    """All that it wrote, without the markup that breaks a sentence into lines."""
    output = gzip.decompress(result.stdout) if result.stdout[:2] == b"\x1f\x8b" else result.stdout
    text = html.unescape((output + result.stderr).decode(errors="replace"))
    text = re.sub(r"#(\d+);", lambda entity: chr(int(entity[1])), text)
    text = re.sub(r"<(script type=.module.|style)>.*?</(script|style)>", "", text, flags=re.S)
    return " ".join(re.sub(r"\\[ln]|</?(tspan|text)\b[^>]*>", " ", text).split())


def mistakes(line, text, kinds):
    """The caveats that the text lacks, and those that it has for no reason."""
    excepted = {kind for pattern, some in EXCEPTIONS.items() if re.search(pattern, line)
                for kind in some}
    found = {kind for kind, words in WORDS.items() if words in text}
    # Some views never use samples, and so say that of any trace that has them.
    allowed = kinds | ({"UNUSED_SAMPLES"} if kinds & OF_SAMPLES else set())
    return [*(f"{line} lacks {kind}" for kind in kinds - excepted - found),
            *(f"{line} has {kind}" for kind in found - allowed)]


def test_every_kind_and_every_command_is_covered(ftr):
    header = (ROOT / "tracer/view/caveats.h").read_text()
    assert set(re.findall(r"\bCAVEAT_(\w+) = ", header)) == {*WORDS, "OF_VIEW"}
    assert set(offered(ftr, "")) == {*READERS, *OTHER_COMMANDS, "help"}
    assert {"report  --format csv", "dump  --format perfetto", "view -o -",
            "diff ftr.data ftr.data --format svg"} < set(outputs(ftr, set()))


@pytest.mark.parametrize("kinds", ALONE + TOGETHER)
def test_every_output_carries_them(ftr, kinds):
    filters, wrong = write(kinds), []
    for line in outputs(ftr, kinds):
        result = ftr(*line.split(), *filters.split() * ("info" not in line), encoding=None)
        wrong += mistakes(line, words_of(result), kinds)
    assert not wrong, "; ".join(wrong)


def test_the_terminal_carries_them(ftr):
    for kinds in (set(WORDS) - OF_AGGREGATES, OF_AGGREGATES):
        terminal = Terminal(ftr, 250, 60)
        try:
            terminal.start(write(kinds))
            assert mistakes("tui", terminal.press("5", "About the figures", "The recording"),
                            kinds) == []
        finally:
            terminal.close()
            Path("tmux.socket").unlink(missing_ok=True)


def test_stderr_warns_of_the_overhead_where_compensated_figures_rest_on_it(ftr):
    write(OF_TIMES)
    assert ftr("report", "--format", "csv").stderr == ""
    warnings = ftr("report", "--format", "csv", "--compensate").stderr
    assert all(WORDS[kind] in warnings for kind in OF_TIMES)
