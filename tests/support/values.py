"""Records arguments and return values, and reads what the programs' comments expect of them."""

import os
import re
import shutil
import subprocess

import pytest

from support.building import build
from support.paths import PROGRAMS

VALUES = PROGRAMS / "values"
ADDRESS = "0x[0-9a-f]{6,}"


def make(*names, style="fentry", flags=(), **options):
    standard = ["-std=gnu++17"] if names[0].endswith(".cpp") else []
    return build(*(VALUES / name for name in names), style=style,
                 flags=["-w", "-Wno-psabi", *standard, *flags], **options)


def trace(ftr, *arguments, only="t_"):
    """The calls as replay shows them, without clones' suffixes, and what record said."""
    said = ftr("record", *arguments).stderr
    replay = ftr("replay", "--no-comment").stdout
    lines = (line.partition("| ")[2].strip() for line in replay.splitlines())
    calls, open_calls = [], []
    for line in lines:
        if line.endswith(" {"):
            open_calls.append(len(calls))
            calls.append(line[:-2])
        elif line.startswith("}"):
            calls[open_calls.pop()] += re.sub(r";? /\*.*|;$", "", line[1:])
        elif line.endswith(";"):
            calls.append(line[:-1])
    calls = [re.sub(r"^(\w+)(\.\w+)+", r"\1", call) for call in calls]
    # Rust's newer mangling puts a method's type in brackets.
    calls = [re.sub(r"^<([\w:]+)>", r"\1", call) for call in calls]
    return [call for call in calls if re.match(rf"(\w+::)*~?({only})", call)], said


def expected(name):
    unwrapped = re.sub(r"\n\s+\*(/)?", lambda end: " */" if end[1] else "",
                       (VALUES / name).read_text())
    calls = re.findall(r"/\* shows: (.*) \*/", unwrapped)
    return [re.sub(r"\((.*)\) = same$", r"(\1) = \1", call) for call in calls]


def without_addresses(calls):
    return [re.sub(ADDRESS, "ADDRESS", call) for call in calls]


def is_true_of(shown, truth):
    """Whether it is the truth, but for the values that are not known."""
    value = r"[^,{}()]+|\w* ?\{.*\}|\w*\(.*\)"
    return re.fullmatch(re.escape(shown).replace(r"\?", f"(?:{value})"), truth)


def patching(style):
    return [] if style else ["-P", "."]


def pick(ftr, program, function, specs, *options):
    """What the specs show of a function's first call, and what record said."""
    flag = "-R" if specs.startswith("retval") else "-A"
    calls, said = trace(ftr, flag, f"{function}@{specs}", *options, program, only=function)
    return calls[0].removeprefix(function), said


# The system's own may be much older than the first in PATH.
RUST_COMPILERS = sorted({os.path.realpath(path): path for path in (
    shutil.which("rustc"), shutil.which("rustc", path="/usr/bin")) if path}.values())
every_rustc = pytest.mark.parametrize("rustc", RUST_COMPILERS)


def assert_nothing_false(calls, truths):
    assert len(calls) == len(truths)
    assert [pair for pair in zip(calls, truths) if not is_true_of(*pair)] == []


def trace_rust(ftr, rustc, source, level):
    subprocess.run([rustc, "-g", "--edition=2021", f"-Copt-level={level}", "-o", "app", source],
                   check=True)
    calls, said = trace(ftr, "-a", "--no-libcall", "-P", r"(^|::)t_\w+$", "./app")
    return [re.sub(r"^(\w+::)+", "", call) for call in without_addresses(calls)], said
