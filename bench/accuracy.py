"""How near ftr's times come to those of the same work with no instrumentation."""

import json
import os
import statistics
import subprocess
import sys
from collections import Counter
from typing import Any

from harness import ROOT, build, build_cpython, ms, quietly, row
from overlap import Profile, agreement, sampled

TRIES = 10
LEAST_SCRIPT_SECONDS = 0.3


def untraced_main(timer: str, *program: str) -> float:
    result = subprocess.run(program, env=os.environ | {"LD_PRELOAD": timer}, check=True, text=True,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(result.stderr) / 1e9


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

    def calls(self, *record: str) -> dict[tuple[str, str], int]:
        quietly(self.ftr, "record", *record)
        calls: Counter[tuple[str, str]] = Counter()
        for function in self.json("report")["functions"]:
            calls[function["module"], function["name"]] += function["calls"] or 0
        return calls

    def budget(self) -> None:
        program = [build_cpython("plain"), *long_script()]
        record = "--max-overhead", "40%", *program
        self.overlap("a CPU-bound script, `--max-overhead 40%`", sampled(program, 10), 85, *record)

        timer = build("main_timer.c", "-fPIC")
        truths, shown, taken = [], [], []
        for _ in range(TRIES):
            truths.append(untraced_main(timer, *program))
            quietly(self.ftr, "record", *record)
            shown.append(self.totals()["main"])
            taken.append(self.totals("--no-compensate", "--time=cpu")["main"])
        truth = statistics.median(truths)
        near("its `main`", statistics.median(shown), truth, 0.2)
        near("its `main` on the CPU, with the tracer's time", statistics.median(taken), truth, 0.4)

        # The interpreter's calls depend on its hash seed and on its addresses.
        steady = "--", "env", "PYTHONHASHSEED=0", "setarch", "-R", *program
        timed, again = (self.calls("--aggregate", "-P", ".@python", *steady) for _ in range(2))
        counted = self.calls("--max-overhead", "40%", "-P", ".@python", *steady)
        stable = [key for key in timed if timed[key] == again[key]]
        exact = sum(counted[key] == timed[key] for key in stable)
        row("its functions with exact counts", f"{exact:,}", f"{len(stable):,}", "", "all",
            exact == len(stable) > 0)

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
