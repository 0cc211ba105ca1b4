"""Building and recording the programs that test library calls."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support import building
from support.building import LINKERS
from support.paths import PROGRAMS
from support.views import nodes_by_path

SOURCES = PROGRAMS / "libcalls"
# Every call in the source is to be a call of that name in the program.
LITERAL = ["-O2", "-fno-builtin", "-U_FORTIFY_SOURCE", "-fno-stack-protector"]
CALLEE = ["-L.", "-Wl,--no-as-needed", "-lcallee", "-Wl,-rpath,$ORIGIN"]
LIBC, LIBCALLEE = "libc.so.6", "libcallee.so"

PIE, FIXED = ["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"]
LAZY, NOW = ["-Wl,-z,lazy"], ["-Wl,-z,relro,-z,now"]
BINDINGS = {"lazy": PIE + LAZY, "now": PIE + NOW, "no-plt": PIE + NOW + ["-fno-plt"]}
LAYOUTS = {**BINDINGS, "fixed-lazy": FIXED + LAZY, "fixed-now": FIXED + NOW,
           "fixed-no-plt": FIXED + LAZY + ["-fno-plt"]}
CALLBACK_PATHS = {"main": 1, "main/apply": 1, "main/apply/callback": 1,
                  "main/apply/callback/once": 1, "main/relay": 1}

every_binding = pytest.mark.parametrize("binding", BINDINGS)
every_layout = pytest.mark.parametrize("layout", LAYOUTS)
every_linker = pytest.mark.parametrize("linker", LINKERS)
both_compilers = pytest.mark.parametrize("compiler", ["gcc", "clang"])


def build(source, *flags, style=None, **options):
    return building.build(f"libcalls/{source}", style=style, flags=[*LITERAL, *flags], **options)


def build_library(source, output, *flags, **options):
    return build(source, "-shared", "-fPIC", *flags, output=output, **options)


def build_callee(*flags, output=LIBCALLEE, **options):
    return build_library("callee.c", output, f"-Wl,--version-script={SOURCES}/callee.map", *flags,
                         **options)


def build_caller(source, *flags, **options):
    build_callee()
    return build(source, *flags, *CALLEE, **options)


def record(ftr, options, *command, status=0, may_warn=None, **how):
    """Checks that the run is as it is untraced and loses nothing, and returns its output."""
    untraced = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True,
                              encoding="utf-8", **how)
    assert untraced.returncode == status, untraced.stderr
    traced = ftr("record", *options.split(), *command,
                 status=status if status >= 0 else 128 - status, **how)
    assert traced.stdout == untraced.stdout
    assert traced.stderr.startswith(untraced.stderr)
    info = ftr.json("info")
    assert (info["complete"], info["lost_calls"]) == (True, 0)
    assert all(may_warn and may_warn in warning for warning in info["warnings"])
    return traced.stdout


def forced(style):
    return "" if style else "--force"


def calls_into(ftr, *modules):
    """Call counts by name, for the functions of the modules with these base names."""
    counts = Counter()
    for row in ftr.json("report")["functions"]:
        if Path(row["module"] or "").name in modules:
            counts[row["name"]] += row["calls"]
    return dict(counts)


def paths(ftr, *options):
    """Call counts by path, as in "main/f/g". Clones such as f.isra.0 go by their plain names."""
    counts = Counter()
    for path, node in nodes_by_path(ftr, *options):
        counts[re.sub(r"\.(isra|constprop|part)\.\d+", "", "/".join(path))] += node["calls"]
    return dict(counts)


def paths_from(ftr, root):
    return {path: count for path, count in paths(ftr).items() if path.split("/")[0] == root}


def replay(ftr, *options):
    return [line for line in ftr.replay(*options) if line.strip()]


def all_hold(output):
    return output and all(line.endswith(" 1") for line in output.splitlines())


LINKING_OUTPUT = "once 1\nloop 20\ntails 42\naddresses 13\nifunc 16\nversions 100 400\nlibc 13\n"
LINKING_PATHS = {
    "main": 1, "main/printf": 7, "main/once": 1, "main/picked": 2, "main/versioned": 3,
    "main/loop": 1, "main/loop/looped": 10,
    "main/forward": 2, "main/forward/tail": 2,
    "main/forward_if": 2, "main/forward_if/other_tail": 1,
    "main/compare_addresses": 1, "main/compare_addresses/address_of_taken": 1,
    "main/compare_addresses/keep_address": 1, "main/compare_addresses/taken": 2,
    "main/use_libc": 1, "main/use_libc/memcpy": 3, "main/use_libc/strlen": 1}
LINKING_LIBC = {"printf": 7, "memcpy": 3, "strlen": 1}
LINKING_CALLEE = {"once": 1, "looped": 10, "tail": 2, "other_tail": 1, "address_of_taken": 1,
                  "taken": 2, "picked": 2, "versioned": 3}


def check_linking(ftr, program, **how):
    assert record(ftr, "--force", program, **how) == LINKING_OUTPUT
    assert paths(ftr) == {**LINKING_LIBC, **LINKING_CALLEE}
    assert calls_into(ftr, LIBCALLEE) == LINKING_CALLEE
    assert calls_into(ftr, LIBC) == LINKING_LIBC
