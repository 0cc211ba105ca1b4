"""How near ftr's times come to those of the same work with no instrumentation."""

import json
import os
import statistics
import subprocess
import sys
from typing import Any

from harness import ROOT, build, build_cpython, ms, quietly, row
from overlap import Profile, agreement, sampled

PHASES = {"core initialisation": "pyinit_core", "encodings": "_PyUnicode_InitEncodings",
          "finalisation": "Py_FinalizeEx", "garbage collection": "gc_collect_main"}
PERF_RUNS = 300
TRIES = 10
LEAST_SCRIPT_SECONDS = 0.3


def untraced_main(timer: str, *program: str) -> float:
    result = subprocess.run(program, env=os.environ | {"LD_PRELOAD": timer}, check=True, text=True,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(result.stderr) / 1e9


def perf_shares(*program: str) -> dict[str, float]:
    """Of the samples under main, the percentage that is under each phase."""
    loop = f'for i in $(seq {PERF_RUNS}); do "$@"; done'
    quietly("perf", "record", "-q", "-o", "perf.data", "-e", "cpu-clock", "-F", "1000", "-m", "8M",
            "--call-graph", "dwarf,65528", "sh", "-c", loop, "sh", *program)
    listing = quietly("perf", "script", "-i", "perf.data", "--no-inline", "--max-stack", "1024",
                      "-F", "ip,sym")
    stacks = [{line.split()[-1].split(".")[0] for line in sample.splitlines() if line.strip()}
              for sample in listing.split("\n\n")]
    stacks = [stack for stack in stacks if "Py_BytesMain" in stack or "Py_RunMain" in stack
              or "pymain_init" in stack]
    return {name: 100 * sum(name in stack for stack in stacks) / len(stacks)
            for name in PHASES.values()}


def near(figure: str, ours: float, truth: float, share: float) -> None:
    row(figure, ms(ours), ms(truth), f"{ours / truth - 1:+.0%}", f"within {share:.0%}",
        abs(ours / truth - 1) <= share)


def long_script() -> list[str]:
    """The CPU-bound script, with work for long enough."""
    timer, plain = build("main_timer.c", "-fPIC"), build_cpython("plain")
    script = [str(ROOT / "bench/workload.py"), "25000"]
    while min(untraced_main(timer, plain, *script) for _ in range(3)) < LEAST_SCRIPT_SECONDS:
        script[1] = str(int(script[1]) * 5 // 4)
    return script


class Accuracy:
    def __init__(self, ftr: str) -> None:
        self.ftr = ftr

    def json(self, *arguments: str) -> Any:
        return json.loads(quietly(self.ftr, arguments[0], "--format=json", *arguments[1:]))

    def totals(self, *options: str) -> dict[str, float]:
        """Seconds by name. A clone lies inside its function, or stands in for it."""
        totals: dict[str, float] = {}
        for function in self.json("report", *options)["functions"]:
            name = function["name"].split(".")[0]
            totals[name] = max(totals.get(name, 0), function["total_ns"] / 1e9)
        return totals

    def budget(self) -> None:
        program = build_cpython("plain"), "-c", "pass"
        timer = build("main_timer.c", "-fPIC")
        ours, truths = [], []
        for _ in range(5):
            truths += [untraced_main(timer, *program) for _ in range(15)]
            quietly(self.ftr, "record", "--max-overhead", "10%", "--repeat", "30", *program)
            truths += [untraced_main(timer, *program) for _ in range(15)]
            ours.append(self.totals())
        near("CPython `-c pass`, `--max-overhead 10% --repeat 30`: `main`",
             statistics.median(totals["main"] for totals in ours), statistics.median(truths), 0.15)
        shares = perf_shares(*program)
        for phase, name in PHASES.items():
            share = statistics.median(100 * totals.get(name, 0) / totals["main"] for totals in ours)
            row(f"its share in {phase}", f"{share:.1f}%", f"{shares[name]:.1f}% (perf)",
                f"{share - shares[name]:+.1f} points", "within 3", abs(share - shares[name]) <= 3)

    def overlap(self, figure: str, truth: Profile, target: int, *record: str,
                rounds: int = 3) -> None:
        """Each recording is judged alone, and the middle one is shown."""
        tries = []
        for _ in range(rounds):
            quietly(self.ftr, "record", *record)
            tries.append(agreement(truth, self.ftr))
        found = statistics.median_low(tries)
        row(f"{figure}: overlap with perf", f"{found.overlap:.1f}", "",
            f"{found.time:.2f}x the time", str(target), found.overlap >= target)
        if "--no-samples" not in record:
            row("its ten hottest that are not among perf's thirty", str(len(found.strangers)), "",
                " ".join(found.strangers), "at most 2", len(found.strangers) <= 2)

    def start_up(self) -> None:
        truth = sampled([build_cpython("plain"), "-c", "pass"], 200)
        for style, flag, target, unsampled in (("cyg", "-finstrument-functions", 62, 56),
                                               ("pg", "-pg", 74, 72)):
            program = build_cpython(style), "-c", "pass"
            self.overlap(f"CPython `-c pass`, `{flag}`", truth, target, *program, rounds=5)
            self.overlap("the same with no samples", truth, unsampled, "--no-samples", *program,
                         rounds=5)

    def script(self) -> None:
        script = long_script()
        truth = sampled([build_cpython("plain"), *script], 10)
        for style, flag, target in ("cyg", "-finstrument-functions", 68), ("pg", "-pg", 80):
            self.overlap(f"a CPU-bound script, `{flag}`", truth, target, build_cpython(style),
                         *script, rounds=1)

    def sqlite(self) -> None:
        program = build("queries.c", libraries=("-l:libsqlite3.a", "-lm"))
        self.overlap("SQLite, `-P .`", sampled([program], 20), 80, "-P", ".", program)

    def halves(self) -> None:
        plain = build("equal_halves.c")
        untraced = statistics.median(int(calls) / int(loop) for loop, calls in
                                     (quietly(plain).split() for _ in range(TRIES)))
        for flag in "-pg", "-finstrument-functions":
            program, ratios = build("equal_halves.c", flag), []
            for _ in range(TRIES):
                quietly(self.ftr, "record", program)
                totals = self.totals()
                ratios.append(totals["through_calls"] / totals["in_a_loop"])
            ratio = statistics.median_low(ratios)
            row(f"a million calls beside one loop, `{flag}`", f"{ratio:.2f}x", f"{untraced:.2f}x",
                f"{ratio - 1:+.0%}", "within 20%", abs(ratio - 1) <= 0.2)

    def flagged(self, old: str, new: str) -> set[str]:
        for data, command in ("old.data", old), ("new.data", new):
            quietly(self.ftr, "record", "-d", data, "--repeat", "10", *command.split())
        rows = self.json("diff", "old.data", "new.data")["functions"]
        if not rows:
            sys.exit("bench: the comparison is empty")
        return {function["name"] for function in rows
                if "real" in (function["total"]["verdict"], function["self"]["verdict"])}

    def noise(self) -> None:
        program = build("equal_halves.c", "-pg")
        python = f"{build_cpython('pg')} -c pass"
        for name, command in ("a small program", program), ("CPython `-c pass`", python):
            quiet = sum(not self.flagged(command, command) for _ in range(TRIES))
            row(f"{name} compared with itself, ten repeats", f"{quiet} of {TRIES}", "",
                "flag nothing", "9 of 10", quiet >= 9)
        found = sum("in_a_loop" in self.flagged(program, f"{program} 120") for _ in range(TRIES))
        row("a function of the small program made 20% slower", f"{found} of {TRIES}", "",
            "find it", "9 of 10", found >= 9)
