"""conftest's build, for the many tests that want the same few programs."""

import functools
import shutil
import tempfile
from pathlib import Path

from conftest import build as build_afresh

FOLDER = tempfile.TemporaryDirectory()


@functools.lru_cache(maxsize=None)
def built(source, style, compiler, flags):
    output = Path(tempfile.mkdtemp(dir=FOLDER.name)) / "program"
    build_afresh(source, style=style, compiler=compiler, flags=flags, output=output)
    return output


def build(source, style="cyg", compiler="gcc", flags=(), output=None):
    """Flags may name files in the test's folder only if any test's file of that name would do."""
    output = output or Path(source).stem
    shutil.copy(built(source, style, compiler, tuple(flags)), output)
    return f"./{output}"
