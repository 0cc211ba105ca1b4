"""The examples run, and show what their pages say."""

import os
import re
import subprocess

from support.marks import needs_perf
from support.paths import ROOT


def run(example, ftr):
    return subprocess.run([ROOT / "examples" / example / "run"], env=os.environ | {"FTR": ftr.path},
                          check=True, text=True, stdout=subprocess.PIPE).stdout


@needs_perf
def test_extension(optimised_ftr):
    output = run("extension", optimised_ftr)
    names = int(output.split(" corrected")[0].split()[-1])
    assert optimised_ftr.calls("--no-samples")["distance"] == names * names
    assert "spelling.c:44" in output
    assert "row[j] = least(" in output
    lines = optimised_ftr("report", "-F", "distance", "--compensate", "--group-by", "line").stdout
    assert re.search(r"spelling.c:(6|20|23) ", lines)
