"""Runs ftr and other programs, and waits for what they do."""

import json
import resource
import subprocess
import time
from pathlib import Path

TIME_LIMIT = 120
READING = {"replay", "report", "graph", "callers", "pairs", "annotate", "dump", "info", "check"}


class Ftr:
    def __init__(self, path, reader=None):
        """Another ftr may stand in for the commands that only read."""
        self.path, self.reader = str(path), str(reader or path)

    def __call__(self, *arguments, status=0, **options):
        """Runs ftr and checks its exit status, unless that is None. Output must be UTF-8."""
        options = {"stdin": None if "input" in options else subprocess.DEVNULL,
                   "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8",
                   "timeout": TIME_LIMIT, **options}
        path = self.reader if arguments and arguments[0] in READING else self.path
        result = subprocess.run([path, *arguments], **options)
        assert "Sanitizer" not in str(result.stderr), result.stderr
        assert "runtime error" not in str(result.stderr), result.stderr
        assert status is None or result.returncode == status, result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").stdout)

    def replay(self, *arguments, fields="none"):
        """Its lines, without the heading."""
        text = self("replay", "-f", fields, *arguments).stdout
        return [line for line in text.splitlines() if not line.startswith("#")]

    def calls(self, *arguments):
        """Call counts by function name."""
        counts = {}
        for row in self.json("report", *arguments)["functions"]:
            counts[row["name"]] = counts.get(row["name"], 0) + (row["calls"] or 0)
        return counts

    def own_calls(self, *arguments):
        """The same, without library calls."""
        return self.calls("--no-libcall", *arguments)


def untraced(*command, **options):
    """The output of a run that must succeed."""
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True,
                          encoding="utf-8", **options).stdout


def wait_until(condition):
    deadline = time.monotonic() + TIME_LIMIT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def limited(which, size):
    """A preexec_fn that sets a resource limit."""
    return lambda: resource.setrlimit(which, (size, size))


def wait_until_asleep(pid):
    wait_until(lambda: ") S " in Path(f"/proc/{pid}/stat").read_text())
