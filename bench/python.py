"""Tracing Python, beside cProfile, on the system's interpreter and on later ones."""

import pstats
import sys
from pathlib import Path

from harness import ROOT, Job, ms, quietly, race, row

SYSTEM_PYTHON = "/usr/bin/python3"
LATER_VERSIONS = "3.12", "3.13", "3.14"
# Each has its target from 3.12 on. Before that, both tools are a profile function.
SCRIPTS = ("`fib(30)`", "calls.py", 0.6), ("a mixed script", "workload.py", 1)


def counts_from(path: str, script: str) -> list[tuple[int, int]]:
    """For each call that the script's functions make: the caller's line, and how many there are."""
    figures = pstats.Stats(path).stats.values()  # type: ignore[attr-defined]
    return sorted((line, arc[0]) for *_, callers in figures
                  for (file, line, _), arc in callers.items() if file == script)


def compare_with_cprofile(ftr: str) -> None:
    later = [path for path in quietly(str(ROOT / "scripts/install-pythons")).split()
             if Path(path).parent.parent.name in LATER_VERSIONS]
    for python in SYSTEM_PYTHON, *later:
        version = quietly(python, "-V").strip().rpartition(".")[0]
        for work, name, later_target in SCRIPTS:
            script, target = str(ROOT / "bench" / name), later_target if python in later else 1
            ours, profiled, alone = race(
                Job([ftr, "record", python, script], "ftr.data"),
                Job([python, "-m", "cProfile", "-o", "profile", script], "profile"),
                Job([python, script]), rounds=15)
            quietly(ftr, "dump", "-N", "<garbage collection>", "-o", "ftr.pstats")
            counts = counts_from("ftr.pstats", script)
            if not counts or counts != counts_from("profile", script):
                sys.exit(f"bench: the counts of {name} on {version} differ from cProfile's")
            row(f"{version}, {work} ({sum(count for _, count in counts):,} calls)", ms(ours),
                f"(cProfile: {ms(profiled)}; untraced: {ms(alone)})",
                f"{ours / profiled:.2f}x cProfile's time", f"at most {target:g}x",
                ours <= target * profiled)
