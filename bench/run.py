"""Measures ftr's speed beside uftrace, and the accuracy of its times, and prints tables, of which
docs/performance.md quotes a part.

usage: run.py FTR [GROUP]...

speed:     fib threads short cpython libcall patch budgeted sampled dropped filters values scale
           python exports tui page window crowd aggregate dormant attach questions
size:      big growth
accuracy:  start_up script sqlite halves budget noise
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from accuracy import Accuracy, long_script
from attach import measure_attaching
from growth import Growth
from harness import (ROOT, ROUNDS, Job, build, build_cpython, cpu_time, ms, peak_memory, quietly,
                     race, remove, row, run_once, time_to_show)
from python import compare_with_cprofile
from questions import measure_questions

MB = 1e6
# With the tests' driver. A page is open once its first frame has been drawn.
DRAW_PAGE = """
import time
from support import browser
for _ in range(5):
    tab = browser.Browser()
    start = time.perf_counter()
    tab.open("ftr.html")
    print(time.perf_counter() - start)
    assert tab.texts(".function") and not tab.errors, "the page was not drawn"
    tab.close()
"""

Options = tuple[str, ...]
NO_LIBCALL = ("--no-libcall",)
PATCH = (*NO_LIBCALL, "-P", ".")
HOOKS = "-pg", "-finstrument-functions"
# These keep every call of fib, so that only their own cost shows.
IDLE_FILTERS = ("-F main", "-F fib", "-D 1000", "-t 1ns", "-C fib", "-N printf", "-H printf",
                "-Z 1", "-L fib.c", "-T main@trace_on", "-T fib@depth=1000")


def faster(work: str, ours: float, theirs: float, target: float) -> None:
    row(work, ms(ours), ms(theirs), f"{theirs / ours:.2f}x faster", f"{target:g}x",
        theirs / ours >= target)


def count_functions(program: str, least_size: int) -> int:
    listing = subprocess.check_output(["nm", "-S", "--defined-only", program], text=True)
    rows = [row for row in map(str.split, listing.splitlines()) if len(row) == 4]
    return len({address for address, size, kind, name in rows
                if kind in "tTW" and int(size, 16) >= least_size and ".cold" not in name})


def size_of(program: str, function: str) -> int:
    listing = subprocess.check_output(["nm", "-S", "--defined-only", program], text=True)
    return next(int(row[1], 16) for row in map(str.split, listing.splitlines())
                if row[3:] == [function])


def uftrace_traces_python() -> bool:
    """The "python3" among an older one's features is its scripting."""
    version = subprocess.check_output(["uftrace", "--version"], text=True)
    return [int(number) for number in re.findall(r"\d+", version)[:2]] >= [0, 14]


class Bench:
    def __init__(self, ftr: str) -> None:
        self.ftr = ftr

    def ours(self, *program: str, options: Options = NO_LIBCALL, data: str = "ftr.data") -> Job:
        return Job([self.ftr, "record", "--no-event", "-d", data, *options, *program], data)

    def theirs(self, *program: str, options: Options = NO_LIBCALL) -> Job:
        return Job(["uftrace", "record", "--no-event", *options, *program], "uftrace.data")

    def calls(self, data: str = "ftr.data") -> int:
        """Also makes sure that speed was not bought with lost calls."""
        info = json.loads(subprocess.check_output([self.ftr, "info", "-d", data, "--format=json"]))
        if info["lost_calls"] or not info["complete"] or not info["calls"]:
            sys.exit(f"bench: {data} is not a whole trace")
        return int(info["calls"])

    def record(self, work: str, target: float, *program: str, options: Options = NO_LIBCALL,
               rounds: int = ROUNDS) -> None:
        ours, theirs = race(self.ours(*program, options=options),
                            self.theirs(*program, options=options), rounds=rounds)
        faster(f"record {work} ({self.calls():,} calls)", ours, theirs, target)

    def beside_clock(self, program: list[str], limit: float | None, cpu_limit: float | None = None,
                     rounds: int = 11, floor: list[str] | None = None) -> None:
        """The floor is a build with -finstrument-functions."""
        jobs = self.ours(*program), Job(floor or program,
                                        environment={"LD_PRELOAD": build("clock_only.c", "-fPIC")})
        figures = [("the same, beside hooks that only read the clock", limit,
                    race(*jobs, rounds=rounds))]
        if cpu_limit:
            times = [[cpu_time(partial(run_once, job)) for job in jobs] for _ in range(rounds)]
            figures.append(("the CPU time of program and recorder together", cpu_limit,
                            [statistics.median(column) for column in zip(*times)]))
        for work, most, (ours, least) in figures:
            row(work, ms(ours), f"(clock: {ms(least)})", f"{ours / least:.2f}x the time",
                f"at most {most}x" if most else "", ours / least <= (most or 0))

    def fib(self) -> None:
        cyg, pg = ([build("fib.c", hooks), "34"] for hooks in reversed(HOOKS))
        self.record("`fib(34)`, `-finstrument-functions`", 3.5, *cyg)
        self.beside_clock(cyg, 1.15, cpu_limit=1.5)
        self.record("`fib(34)`, `-pg`", 3.2, *pg)
        self.beside_clock(pg, 1.25, floor=cyg)

    def threads(self) -> None:
        program = build("fib.c", "-finstrument-functions")
        self.record("`fib(33)` on each of two threads", 3, program, "33", "2")
        shares, costs = [], []
        for _ in range(3):
            run_once(self.ours(program, "33", "8"))
            usage = json.loads(quietly(self.ftr, "info", "--format=json"))["recorder"]
            shares.append(usage["serial_ns"] / usage["cpu_ns"])
            costs.append(usage["cpu_ns"] / self.calls())
        share = statistics.median(shares)
        row("the recorder's CPU time under eight such threads",
            f"{statistics.median(costs):.1f} ns a call", "", f"{share:.1%} serial", "under 10%",
            share < 0.1)

    def budgeted(self) -> None:
        program = [build_cpython("plain"), *long_script()]
        ours, theirs = race(self.ours(*program, options=("--max-overhead", "40%")),
                            self.theirs(*program, options=("-P", ".")), rounds=3)
        remove("uftrace.data")
        faster("record a CPU-bound script, `--max-overhead 40%` beside `-P .`", ours, theirs, 12)

    def sampled(self) -> None:
        program = [build_cpython("plain"), *long_script()]
        ours, theirs, untraced = race(
            Job([self.ftr, "record", "--sample", *program], "ftr.data"),
            Job(["perf", "record", "-qN", "-e", "cpu-clock", "-F", "4000", "--call-graph", "dwarf",
                 *program], "perf.data"), Job(program), rounds=5)
        row("record that script, `--sample` beside `perf record --call-graph dwarf`", ms(ours),
            f"(perf: {ms(theirs)}; untraced: {ms(untraced)})", f"{ours / theirs:.2f}x perf's time",
            "", False)
        row("size of that trace", f"{os.path.getsize('ftr.data') / MB:.2f} MB",
            f"(perf: {os.path.getsize('perf.data') / MB:.1f} MB)", "", "", False)

    def short(self) -> None:
        self.record("a short program", 1, build("steps.c", "-finstrument-functions"), "10",
                    rounds=51)
        program = build("steps.c", "-finstrument-functions")
        ours, theirs = race(Job([self.ftr, "record", program, "10"], "ftr.data"),
                            Job(["uftrace", "record", program, "10"], "uftrace.data"), rounds=51)
        faster("the same, with each tool's defaults", ours, theirs, 1)

    def cpython(self) -> None:
        program = [build_cpython("cyg"), "-c", "pass"]
        self.record("CPython `-c pass`", 4, *program, rounds=11)
        self.beside_clock(program, None)
        ours = os.path.getsize("ftr.data")
        theirs = sum(path.stat().st_size for path in Path("uftrace.data").iterdir())
        row("size of that trace", f"{ours / MB:.1f} MB", f"{theirs / MB:.1f} MB",
            f"{theirs / ours:.1f}x smaller", "50x", theirs / ours >= 50)
        for command, target in ("report", 50), ("replay -D 5", 50), ("graph --all", 15), \
                ("replay", 15):
            # uftrace never folds.
            other = command.removesuffix(" --all").split()
            times = race(Job([self.ftr, *command.split()]), Job(["uftrace", *other]), rounds=5)
            faster(f"`{command}` of it", times[0], times[1], target)

    def exports(self) -> None:
        program = [build_cpython("cyg"), "-c", "pass"]
        race(self.ours(*program), self.theirs(*program), rounds=1)
        for name, option in ("chrome", "--chrome"), ("folded", "--flame-graph"):
            ours, theirs = race(Job([self.ftr, "dump", option]), Job(["uftrace", "dump", option]),
                                rounds=5)
            faster(f"`dump` of CPython's {self.calls():,} calls as `{name}`", ours, theirs, 8)
        sizes = []
        for path in "trace.pftrace", "trace.json":
            peak = peak_memory(Job([self.ftr, "dump", "-o", path], path)) / MB
            row(f"peak memory of `dump -o {path}`", f"{peak:.0f} MB", "", "", "under 100 MB",
                peak < 100)
            sizes.append(os.path.getsize(path) / MB)
            os.remove(path)
        perfetto, chrome = sizes
        row("size of `perfetto`", f"{perfetto:.0f} MB", f"(our `chrome`: {chrome:.0f} MB)",
            f"{perfetto / chrome:.2f}x the size", "at most 0.25x", perfetto <= chrome / 4)

    def page(self) -> None:
        race(self.ours(build_cpython("cyg"), "-c", "pass"),
             Job([self.ftr, "view", "--no-open"]), rounds=1)
        size = os.path.getsize("ftr.html") / MB
        row(f"`view` of CPython's {self.calls():,} calls", f"{size:.1f} MB", "", "", "under 10 MB",
            size < 10)
        times = subprocess.check_output([sys.executable, "-c", DRAW_PAGE],
                                        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")})
        taken = statistics.median(map(float, times.split()))
        row("drawing that page, in a Chromium that has just started", ms(taken), "", "",
            "under 2 s", taken < 2)

    def tui(self) -> None:
        race(self.ours(build_cpython("cyg"), "-c", "pass"), rounds=1)
        taken = time_to_show([self.ftr, "tui"], "? help")
        row(f"first screen of `tui` on CPython's {self.calls():,} calls", ms(taken), "", "",
            "at most 500 ms", taken <= 0.5)

    def libcall(self) -> None:
        calls = 10_000_000
        self.record("library calls, `--force`", 3, build("libcalls.c", "-fno-builtin"), str(calls),
                    options=("--force",))
        if self.calls() < calls:
            sys.exit("bench: library calls are missing from the trace")

    def patch(self) -> None:
        self.record("`fib(34)`, `-P .`", 3, build("fib.c"), "34", options=PATCH)
        python = build_cpython("plain")
        self.record("plain CPython `-c pass`, `-P .`", 2, python, "-c", "pass", options=PATCH,
                    rounds=11)
        check = subprocess.check_output([self.ftr, "check", "-P", ".", "--format=json", python])
        skipped = json.loads(check)["modules"][0]["patching"]["skipped"]
        functions = count_functions(python, 16)
        patched = functions - sum(function["size"] >= 16 for function in skipped)
        row("its functions of 16 bytes or more", f"{patched:,} of {functions:,}", "",
            f"{patched / functions:.1%} patched", "95%", patched / functions >= 0.95)

    def dropped(self) -> None:
        for hooks in HOOKS:
            program = [build("fib.c", hooks), "34"]
            filters = [("-H", "fib"), ("-L", "fib.c@hide"),
                       ("-Z", str(size_of(program[0], "fib") + 1))]
            # Library calls are recorded, so that no trace is empty.
            jobs = [self.ours(*program, options=options, data=f"{options[0][1]}.data")
                    for options in filters]
            alone, whole, *times = race(Job(program), self.ours(*program, options=()), *jobs)
            calls = self.calls()
            for options, job, taken in zip(filters, jobs, times):
                if self.calls(job.writes) > 10:
                    sys.exit(f"bench: {options[0]} has not dropped fib")
                share = (taken - alone) / (whole - alone)
                row(f"a call dropped by `{options[0]}`, `{hooks}`",
                    f"{(taken - alone) / calls * 1e9:.1f} ns",
                    f"(recorded: {(whole - alone) / calls * 1e9:.1f} ns)",
                    f"{share:.2f}x the cost", "under 1/3", share < 1 / 3)

    def filters(self) -> None:
        program = [build("fib.c", "-pg"), "34"]
        jobs = [self.ours(*program, options=tuple(options.split()), data=f"{number}.data")
                for number, options in enumerate(IDLE_FILTERS)]
        plain, *times = race(self.ours(*program, options=()), *jobs, rounds=11)
        for options, job, taken in zip(IDLE_FILTERS, jobs, times):
            # -t may drop a few calls that fell within one tick of the clock.
            if self.calls(job.writes) < 0.99 * self.calls():
                sys.exit(f"bench: {options} has dropped calls of fib")
            row(f"record `fib(34)`, `-pg`, with `{options}`", ms(taken),
                f"(no filter: {ms(plain)})", f"{taken / plain:.2f}x the time", "at most 1.05x",
                taken / plain <= 1.05)

    def values(self) -> None:
        self.record("`fib(32)`, `-pg`, with its argument and result", 2.5, build("fib.c", "-pg"),
                    "32", options=(*NO_LIBCALL, "-A", "fib@arg1", "-R", "fib@retval"))
        top = subprocess.check_output([self.ftr, "replay", "-D", "3"], text=True)
        if "fib(32)" not in top or "= 2178309;" not in top:
            sys.exit("bench: the values are missing from the trace")

    def attach(self) -> None:
        measure_attaching(self.ftr, build_cpython("plain"))

    def questions(self) -> None:
        measure_questions(self.ftr)

    def python(self) -> None:
        compare_with_cprofile(self.ftr)
        work = "`fib(30)`, as a Python script"
        if uftrace_traces_python():
            self.record(work, 1, str(ROOT / "bench/calls.py"))
        else:
            row(f"record {work}", "", "(traces no Python before 0.14)", "not measured", "", False)

    def scale(self) -> None:
        program = build("steps.c", "-finstrument-functions")
        traces = {"small.data": 20_000_000, "large.data": 200_000_000}
        records = [self.ours(program, str(calls), data=data) for data, calls in traces.items()]
        reports = [Job([self.ftr, "report", "-d", data]) for data in traces]
        for name, jobs in ("record", records), ("report", reports):
            small, large = race(*jobs, rounds=3)
            row(f"`{name}`, 20 and 200 million calls", f"{ms(small)}, {ms(large)}", "",
                f"{large / small:.2f}x the time", "at most 11x", large / small <= 11)
            peaks = [peak_memory(job) / MB for job in jobs]
            row("its peak memory", f"{peaks[0]:.0f} MB, {peaks[1]:.0f} MB", "", "",
                "under 100 MB", max(peaks) < 100)
        if any(self.calls(data) != calls for data, calls in traces.items()):
            sys.exit("bench: a trace has the wrong number of calls")

    def window(self, calls: int = 1_000_000_000) -> None:
        record = self.ours(build("steps.c", "-finstrument-functions"), str(calls))
        race(record, rounds=1)
        if self.calls() != calls:
            sys.exit("bench: the trace has the wrong number of calls; is the disk nearly full?")
        report = json.loads(subprocess.check_output([self.ftr, "report", "--format=json"]))
        middle = max(function["total_ns"] for function in report["functions"]) // 2
        replay = [self.ftr, "replay", "-r", f"{middle}ns~{middle + 1_000_000}ns"]
        if b"step" not in subprocess.check_output(replay):
            sys.exit("bench: the window has no calls")
        taken, = race(Job(replay))
        row(f"`replay` of 1 ms in the middle of {calls:,} calls", ms(taken), "", "",
            "under 200 ms", taken < 0.2)
        os.remove(record.writes)

    def aggregate(self, number: int = 43, timed: int = 36) -> None:
        """The comparison is of a shorter run, whose ordinary trace fits any disk."""
        program, options = build("fib.c", "-finstrument-functions"), (*NO_LIBCALL, "--aggregate")
        record = self.ours(program, str(number), options=options)
        peak, size = peak_memory(record) / MB, os.path.getsize(record.writes) / MB
        small, large = 0, 1
        for _ in range(number):
            small, large = large, small + large
        wrong = self.calls() - (2 * large - 1 + 2)  # with main and work
        row(f"`--aggregate`, `fib({number})`: {self.calls():,} calls",
            f"{size:.3f} MB on disk, {peak:.0f} MB of memory", "", f"{wrong:,} miscounted",
            "under 1 MB and 100 MB; none", size < 1 and peak < 100 and not wrong)
        ours, ordinary = race(self.ours(program, str(timed), options=options),
                              self.ours(program, str(timed)))
        row(f"`--aggregate`, `fib({timed})`", ms(ours), f"(ordinary: {ms(ordinary)})",
            f"{ours / ordinary:.2f}x the time", "at most 1x", ours <= ordinary)

    def crowd(self) -> None:
        threads, calls_each = 64, 2 * 1_346_269 - 1  # fib(31) is 1,346,269
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
        record = self.ours(build("fib.c", "-finstrument-functions"), "30", str(threads))
        race(Job(["taskset", "-c", cores, *record.command], record.writes), rounds=1)
        report = json.loads(subprocess.check_output([self.ftr, "report", "--format=json"]))
        kept = sum(entry["calls"] for entry in report["functions"] if entry["name"] == "fib")
        missing = threads * calls_each - kept
        row(f"`fib(30)` on each of {threads} threads, on CPUs {cores}", f"{kept:,} calls", "",
            f"{missing:,} missing", "none", not missing and not report["lost_calls"])

    def dormant(self) -> None:
        """Patched code is compared with code that has no hook at all."""
        for name, program, options, limit in (
                ("-finstrument-functions", build("fib.c", "-finstrument-functions"), (), 1.3),
                ("-P .", build("fib.c"), PATCH, None)):
            ours, alone = race(self.ours(program, "40", options=("--trace", "off", *options)),
                               Job([program, "40"]))
            row(f"`fib(40)`, `{name}`, tracing off", ms(ours), f"(without ftr: {ms(alone)})",
                f"{ours / alone:.2f}x the time", f"at most {limit}x" if limit else "",
                ours / alone <= (limit or 0))


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    bench, accuracy = Bench(os.path.abspath(sys.argv[1])), Accuracy(os.path.abspath(sys.argv[1]))
    growth = Growth(os.path.abspath(sys.argv[1]))
    # No row has a cache of plans, but for those that make their own.
    os.environ["FTR_CACHE_DIR"] = ""
    tables: dict[str, list[Callable[[], None]]] = {
        "work | ftr | uftrace": [bench.fib, bench.threads, bench.short, bench.cpython,
                                 bench.libcall, bench.patch, bench.budgeted, bench.sampled,
                                 bench.dropped,
                                 bench.filters,
                                 bench.values, bench.scale, bench.python, bench.exports,
                                 bench.tui,
                                 bench.page, bench.window, bench.crowd,
                                 bench.aggregate, bench.dormant, bench.attach, bench.questions],
        "work | CPU time | beside": [growth.big, growth.growth],
        "figure | ftr | untraced": [accuracy.start_up, accuracy.script, accuracy.sqlite,
                                    accuracy.halves, accuracy.budget, accuracy.noise],
    }
    known = {group.__name__ for groups in tables.values() for group in groups}
    wanted = set(sys.argv[2:]) or known
    if not wanted <= known:
        sys.exit(__doc__)
    if not shutil.which("uftrace") or not shutil.which("perf"):
        sys.exit("bench: uftrace or perf is missing; run 'make setup'")
    with tempfile.TemporaryDirectory(prefix="ftr-bench-") as folder:
        os.chdir(folder)
        for titles, groups in tables.items():
            chosen = [group for group in groups if group.__name__ in wanted]
            if chosen:
                print(f"\n| {titles} | result | target | met |\n|---|---|---|---|---|---|")
            for group in chosen:
                group()


if __name__ == "__main__":
    main()
