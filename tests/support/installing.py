"""Runs make, and installs the build that is under test."""

import os
import subprocess
from pathlib import Path

from support.paths import BUILD, ROOT

# Without the settings of a make that runs the tests, or a user's own tools.
PLAIN = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}


def run(*command, env=PLAIN, status=0, **options):
    result = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True,
                            encoding="utf-8", **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def make(*arguments, **options):
    """Rebuilds nothing, since other tests are using the build."""
    return run("make", "-s", "-C", ROOT, "-o", "all", "-o", "man", f"BUILD={BUILD}", *arguments,
               env={"PATH": os.environ["PATH"]}, **options)


def install(prefix):
    prefix = Path(prefix).resolve()
    make("install", f"prefix={prefix}")
    return prefix
