"""Runs the snippets of docs/building.md as they stand, with an installed ftr."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.installing import PLAIN, install, run
from support.paths import ROOT
from support.running import Ftr

RECIPES = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", (ROOT / "docs/building.md").read_text(),
                          re.MULTILINE))
STEP = "__attribute__((noinline)) void step(void) { __asm__ volatile(\"\"); }\n"
SOURCES = {
    "app.c": f"#include <ftr.h>\n{STEP}"
             'int main(void) { FTR_REGION("work"); for (int i = 0; i < 7; i++) step(); }\n',
    "fast.c": f"#include <Python.h>\n{STEP}"
              'static PyModuleDef module = { PyModuleDef_HEAD_INIT, "fast" };\n'
              "PyMODINIT_FUNC PyInit_fast(void) {\n"
              "for (int i = 0; i < 7; i++) step();\nreturn PyModule_Create(&module); }\n",
    "setup.py": "from setuptools import Extension, setup\n"
                "setup(name='fast', ext_modules=[Extension('fast', ['fast.c'])])\n",
    "main.py": "def work():\n    import fast\nwork()\n",
    "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\n',
    "src/main.rs": '#[inline(never)] fn step(i: u32) { println!("{}", i); }\n'
                   "#[inline(never)] fn work() { for i in 0..7 { step(i); } }\n"
                   "fn main() { work(); }\n",
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(tmp_path_factory.mktemp("prefix"))


def nightly_environment():
    rustup = shutil.which("rustup")
    if not rustup or b"nightly-" not in subprocess.check_output([rustup, "toolchain", "list"]):
        pytest.skip("needs rustup's nightly toolchain")
    return {**os.environ, "PATH": f"{Path(rustup).parent}:{PLAIN['PATH']}", "MAKEFLAGS": ""}


@pytest.mark.parametrize("title", RECIPES)
def test_recipe(prefix, title):
    environment = nightly_environment() if "nightly" in title else {**PLAIN, "HOME": os.getcwd()}
    environment["PATH"] = f"{prefix}/bin:{environment['PATH']}"
    environment["PKG_CONFIG_PATH"] = f"{prefix}/share/pkgconfig"
    shown = re.findall(r"in `(.*)`:\n\n```\w+\n([^`]*)```", RECIPES[title])
    os.mkdir("src")
    for name, text in [*SOURCES.items(), *shown]:
        Path(name).write_text(text)
    [script] = re.findall(r"```sh\n([^`]*)```", RECIPES[title])
    run("sh", "-ec", script, env=environment)

    crate = "app::" if "Cargo" in title else ""
    calls = Ftr(prefix / "bin/ftr").calls("-F", f"{crate}work")
    assert (calls[f"{crate}work"], calls[f"{crate}step"]) == (1, 7)
