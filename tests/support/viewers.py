"""The readers that scripts/install-viewers fetches. FTR_VIEWERS is the folder that it prints."""

import json
import os
import subprocess

import pytest

from support.paths import ROOT
from support.running import TIME_LIMIT

SCRIPTS = ROOT / "tests/viewers"
VIEWERS = os.environ.get("FTR_VIEWERS")

needs_viewers = pytest.mark.skipif(not VIEWERS, reason="run `make test-viewers`")


def node(script, *arguments):
    """Runs a script of tests/viewers, where require() finds the packages, and gives its output."""
    result = subprocess.run(["node", SCRIPTS / script, *arguments], capture_output=True,
                            encoding="utf-8", timeout=TIME_LIMIT,
                            env={**os.environ, "NODE_PATH": f"{VIEWERS}/node_modules"})
    assert result.returncode == 0, result.stderr
    return result.stdout


def perfetto(path, *queries):
    """The rows of each query, from Perfetto's trace processor."""
    return [json.loads(line)
            for line in node("perfetto-query.cjs", path, *queries).split("\n")[:-1]]
