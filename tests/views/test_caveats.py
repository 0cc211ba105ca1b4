"""Each caveat of a trace reaches each output, in the same words."""

import gzip
import html
import re
import shutil
from pathlib import Path

import pytest

from support import tracefile
from support.paths import ROOT

GOLDEN = ROOT / "tests/traces/0.1.0"
CAVEATS = {
    "aggregate-merged-paths": "other totals lack their callees",
    "snapshot": "Snapshot: taken",
    "truncated": "incomplete",
    "max-size": "the trace ends early",
    "lossy": "Lost 7 calls: ",
}
OUTPUTS = [
    "report", "report --format json", "report --format csv", "graph", "graph --format json",
    "callers main", "info", "view -o -", "diff ftr.data ftr.data",
    "diff ftr.data ftr.data --format json", "diff ftr.data ftr.data --format csv",
    *(f"dump --format {name}" for name in "folded svg callgrind pprof graphviz mermaid".split())]
TIMELINES = ["replay", "pairs", "dump --format raw", "dump --format chrome"]


def words_of(result):
    """All that it wrote, without the markup that breaks a sentence into lines."""
    output = gzip.decompress(result.stdout) if result.stdout[:2] == b"\x1f\x8b" else result.stdout
    text = html.unescape((output + result.stderr).decode(errors="replace"))
    text = re.sub(r"#(\d+);", lambda entity: chr(int(entity[1])), text)
    return " ".join(re.sub(r"\\[ln]|</?(tspan|text)\b[^>]*>", " ", text).split())


@pytest.mark.parametrize("name", CAVEATS)
def test_every_output_carries_it(ftr, name):
    if name == "lossy":
        tracefile.write_sample(lost=7)
    else:
        shutil.copy(GOLDEN / f"{name}.ftr", Path("ftr.data"))
    outputs = OUTPUTS if "aggregate" in name else OUTPUTS + TIMELINES
    assert [output for output in outputs
            if CAVEATS[name] not in words_of(ftr(*output.split(), encoding=None))] == []
