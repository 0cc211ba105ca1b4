"""Builds test programs. Many tests build the same few, so the workers of a run share a cache."""

import functools
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.paths import PROGRAMS, TRIPLET

STYLES = {"cyg": ["-finstrument-functions"], "pg": ["-pg"],
          **({} if TRIPLET else {"fentry": ["-pg", "-mfentry"]})}
LIBRARY = ["-shared", "-fPIC"]
LINKERS = ["bfd", "gold", "lld", "mold"]

cache_folder = None


def key_of(command, inputs):
    """None if a file in the test's folder may be a source, whose path the program would hold."""
    digest = hashlib.sha256(repr(command).encode())
    for path in inputs:
        if not path.is_file() or not (data := path.read_bytes()).startswith(b"\x7fELF"):
            return None
        digest.update(os.fsencode(path) + data)
    return digest.hexdigest()


def inputs():
    return sorted(path for path in Path().iterdir() if not path.name.startswith("ftr.data"))


def run_compiler(command, output):
    """Runs a compiler, unless it has run with these words and among the same files."""
    before = inputs()
    key = cache_folder and key_of(command, before)
    if key and (cache_folder / key).exists():
        output.unlink(missing_ok=True)
        shutil.copy(cache_folder / key, output)
        return
    subprocess.run([*command, "-o", output], check=True)
    if key and set(inputs()) == {*before, output}:
        os.replace(shutil.copy(output, cache_folder / f"{key}.{os.getpid()}"), cache_folder / key)


def compiler_command(compiler, is_cpp):
    name = {"gcc": "g++", "clang": "clang++"}[compiler] if is_cpp else compiler
    if not TRIPLET:
        return [name]
    return [f"{TRIPLET}-{name}"] if compiler == "gcc" else [name, f"--target={TRIPLET}"]


def build(*sources, style="cyg", compiler="gcc", flags=(), output=None):
    """Builds files from tests/programs, or given by Path, and returns "./OUTPUT"."""
    if "-fuse-ld=gold" in flags and not shutil.which("ld.gold"):
        pytest.skip("binutils no longer has gold")
    paths = [source if isinstance(source, Path) else PROGRAMS / source for source in sources]
    command = compiler_command(compiler, paths[0].suffix == ".cpp")
    output = output or paths[0].stem
    hooks = STYLES[style] if style else []
    run_compiler([*command, "-g", "-D_GNU_SOURCE", "-pthread", *hooks, *paths, *flags],
                 Path(output))
    return f"./{output}"


@functools.cache
def pg_style(compiler="gcc"):
    """The style that plain -pg gives: some builds of gcc 16 default to -mfentry."""
    code = subprocess.run([*compiler_command(compiler, False), "-pg", "-S", "-o-", "-xc", "-"],
                          input=b"void f(void) {}", capture_output=True, check=True).stdout
    return "fentry" if b"__fentry__" in code else "pg"


def program(text, *flags, name="app.c", style=None):
    Path(name).write_text(text)
    return build(Path(name).resolve(), style=style, flags=flags)
