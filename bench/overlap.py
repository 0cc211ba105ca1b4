"""Holds a trace's self times against perf's samples of the ordinary build.

The overlap is the sum, over functions, of the smaller of the two shares: 100 means equal profiles.
Two perf profiles of CPython overlap by 91 to 94. Time in the kernel goes to the function that
entered it, inlined code to its host, and all of libc is one row. perf must be able to sample the
kernel.
"""

import json
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from harness import quietly

HZ = 10_000
LIBC = "<libc>"
Profile = Counter[str]


class Agreement(NamedTuple):
    overlap: float
    strangers: list[str]  # those of ftr's ten hottest that are not among perf's thirty
    time: float  # ftr's sum, as a multiple of perf's


def without_clone_suffix(name: str) -> str:
    return name.split(".")[0]


def sampled(command: list[str], runs: int) -> Profile:
    """Nanoseconds of one run, by function. The runs should take about 3 s in all."""
    program = Path(shutil.which(command[0]) or command[0]).resolve()
    loop = f"for i in $(seq {runs}); do {shlex.join(command)} >/dev/null; done"
    quietly("perf", "record", "-qN", "-e", "cpu-clock", "-F", str(HZ), "-g", "-o", "perf.data",
            "sh", "-c", loop)
    script = quietly("perf", "script", "-i", "perf.data", "--no-inline", "-F", "comm,ip,sym,dso")
    profile: Profile = Counter()
    for sample in script.split("\n\n"):
        comm, _, stack = sample.strip().partition("\n")
        frames = re.findall(r"^\s*(?!ffff)[0-9a-f]+ (.*) \((.*)\)$", stack, re.M)
        if comm.strip() != Path(command[0]).name[:15] or not frames:
            continue
        name, module = frames[0]
        if module == str(program) and "@plt" not in name:
            profile[without_clone_suffix(name)] += 10**9 // HZ // runs
        elif "libc.so" in module and name not in ("_exit", "_Exit"):
            profile[LIBC] += 10**9 // HZ // runs
    return profile


def reported(ftr: str, *options: str) -> Profile:
    profile: Profile = Counter()
    for row in json.loads(quietly(ftr, "report", "--format", "json", *options))["functions"]:
        module = row["module"] or ""
        if row["name"] != "<tracer>" and "ld-linux" not in module:
            name = LIBC if "libc.so" in module else without_clone_suffix(row["name"])
            profile[name] += row["self_ns"] or 0
    return profile


def hottest(profile: Profile, count: int) -> list[str]:
    return [name for name, _ in profile.most_common(count + 1) if name != LIBC][:count]


def agreement(truth: Profile, ftr: str, *options: str) -> Agreement:
    """Of ftr.data, as `report` shows it with the options."""
    by_host = reported(ftr, *options, "--no-inline")
    ours, theirs = by_host.total(), truth.total()
    return Agreement(100 * sum(min(truth[name] / theirs, by_host[name] / ours) for name in truth),
                     [name for name in hottest(reported(ftr, *options), 10)
                      if name not in hottest(truth, 30)], ours / theirs)
