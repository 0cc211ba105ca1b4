"""Measures how the time of every command grows with each dimension of its input, and what a big
program costs to patch.

Figures are CPU times of the whole process tree. A command's time on the smallest input is its
start-up, and is taken from both sizes, or it would hide the growth.
"""

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import Job, cpu_time, ms, remove, row, run_once, time_to_show

# Ten times the input, with room for sorting, for caches that it outgrows, and for noise.
MAX_GROWTH = 25
# Work that takes less than this, or than this share of the start-up, is mostly noise.
LEAST_TIME = 0.005
LEAST_SHARE = 0.25
SMALLEST = 2
MAX_ROUNDS = 3
TIME_LIMIT = 60

# In these, {} stands for the dimension's options.
RECORDING = (
    "record {} ./hooked", "record -P . {} ./plain", "record -a {} ./hooked",
    "record --sample {} ./hooked", "record --aggregate {} ./hooked",
    "record --max-overhead 40% {} ./hooked", "live {} ./hooked",
    "compare -n 2 --warmup 0 {} ./hooked ./hooked")
FORMATS = "raw perfetto chrome folded svg callgrind pprof graphviz mermaid".split()
READING = (
    "replay {}", "replay -f +elapsed --srcline {}", "report {}", "report --format json {}",
    *(f"report --group-by {key} {{}}" for key in ("module", "file", "thread", "line")),
    "report --slowest 5 {} leaf", "graph {}", "graph --all {}", "graph {} leaf", "callers {} leaf",
    "callers {} work", "pairs {}", "annotate {}", "annotate {} work",
    "annotate --disassemble {} work",
    "diff {} ftr.data other.data", "diff --graph {} ftr.data other.data", "view --no-open {}",
    *(f"dump --format {name} -o dumped {{}}" for name in FORMATS))
OTHERS = ("info", "merge -o merged.data ftr.data other.data", "check ./hooked",
          "check -P . ./plain", "record -P . ./stripped", "record --syscalls ./hooked")

# The program waits for its input before and after its work, so that it can be watched.
PROGRAM = """\
#include <pthread.h>
#include <stdio.h>
static volatile long sum;
void leaf(int n) { sum += n; }
%s
int main(void) {
    getchar();
    work();
    for (int i = 0; i < 3000000; i++) sum++;
    puts("done");
    fflush(stdout);
    getchar();
}
"""


def calls(size: int) -> str:
    return f"void work(void) {{ for (int i = 0; i < {size}; i++) leaf(i); }}"


def functions(size: int) -> str:
    """Ten to a source file, and one of those has a jump table."""
    switch = "switch (n % 5) {" + "".join(f"case {i}: n *= {i + 2}; break;" for i in range(5)) + "}"
    return ("".join(f'#line {i % 10 + 1} "part{i // 10}.c"\n'
                    f"void f{i}(int n) {{ {'' if i % 10 else switch} leaf(n); }}\n"
                    for i in range(size))
            + '#line 1 "app.c"\nvoid (*table[])(int) = {'
            + ",".join(f"f{i}" for i in range(size))
            + f"}};\nvoid work(void) {{ for (int i = 0; i < {size}; i++) table[i](i); }}")


def threads(size: int) -> str:
    """They are all alive at once."""
    return f"""
static pthread_barrier_t all_alive;
void *run(void *unused) {{ leaf(1); pthread_barrier_wait(&all_alive); leaf(2); return unused; }}
void work(void) {{
    static pthread_t threads[{size}];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_barrier_init(&all_alive, NULL, {size});
    for (int i = 0; i < {size}; i++)
        if (pthread_create(&threads[i], &small, run, NULL)) __builtin_trap();
    for (int i = 0; i < {size}; i++) pthread_join(threads[i], NULL);
}}"""


def call_sites(size: int) -> str:
    return "void work(void) {\n" + "".join(f"leaf({i});\n" for i in range(size)) + "}"


def tail_calls(size: int) -> str:
    """One function jumps to them all."""
    return ('#pragma GCC optimize("O1,optimize-sibling-calls,no-inline")\n'
            + "".join(f"void f{i}(void) {{ sum += {i}; }}\n" for i in range(size))
            + "void pick(int i) { switch (i) {\n"
            + "".join(f"case {i}: f{i}(); return;\n" for i in range(size))
            + f"}} }}\nvoid work(void) {{ for (int i = 0; i < {size}; i++) pick(i); leaf(0); }}")


def source_lines(size: int) -> str:
    """They run often enough for samples to fall all over them."""
    return ("void work(void) {\nfor (int round = 0; round < 1000; round++) {\n"
            + "".join(f"sum += {i};\n" for i in range(size)) + "}\nleaf(0);\n}")


def write_patterns(size: int) -> None:
    """One for each function, of every kind that is not an expression; a tenth match nothing."""
    kinds = "-F f{}", "-N ^f{}$", "-H f{}", "-T f{}@depth=9", "-F f{}@hooked"
    Path("filters").write_text(
        "-F work\n-L app.c\n"
        + "".join(kinds[i % len(kinds)].format(i) + "\n" for i in range(size))
        + "".join(f"-L part{i}.c\n-N missing{i}\n" for i in range(size // 10)))
    Path("patches").write_text("".join(f"-P f{i}\n" for i in range(size))
                               + "".join(f"-P missing{i}\n" for i in range(size // 10)))
    Path("values").write_text("".join(f"-A f{i}@arg1\n" for i in range(size)))


def least_cpu_time(work: Callable[[], object]) -> float:
    """A long time varies little, and is not worth taking again."""
    times = [cpu_time(work)]
    while len(times) < MAX_ROUNDS and sum(times) < 0.5:
        times.append(cpu_time(work))
    return min(times)


class Growth:
    def __init__(self, ftr: str) -> None:
        self.ftr = ftr

    def run(self, command: str) -> None:
        name, *words = command.split()
        remove("merged.data")
        own_trace = ["-d", "timed.data"] if name == "record" and "-d" not in words else []
        subprocess.run([self.ftr, name, *own_trace, *words], stdin=subprocess.DEVNULL, check=True,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=TIME_LIMIT)

    def watch(self, options: list[str]) -> None:
        """A recording with top beside it, and a snapshot after its work."""
        command = [self.ftr, "record", "-d", "timed.data", "--ring", "64M", *options, "./hooked"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              stderr=subprocess.DEVNULL, bufsize=0) as recorder:
            assert recorder.stdin and recorder.stdout
            recorder.stdin.write(b"\n")
            recorder.stdout.readline()
            self.run(f"top -n 1 -i 100ms {recorder.pid}")
            self.run(f"control {recorder.pid} snapshot")

    def times(self, source: Callable[[int], str], size: int,
              with_patterns: bool) -> dict[str, float]:
        """By command."""
        Path("app.c").write_text(PROGRAM % source(size))
        builds = [subprocess.Popen(f"gcc -g -pthread app.c {flags}".split())
                  for flags in ("-o plain", "-pg -o hooked")]
        if any([build.wait() for build in builds]):
            sys.exit("bench: a generated program does not compile")
        subprocess.run(["strip", "-o", "stripped", "plain"], check=True)
        for data in "ftr.data", "other.data":
            self.run(f"record --sample -d {data} ./hooked")
        options = "--opt-file filters" if with_patterns else ""
        commands = [" ".join(command.format(options).split()) for command in RECORDING + READING]
        if with_patterns:
            write_patterns(size)
            commands += ["record --opt-file patches ./plain", "check --opt-file patches ./plain",
                         "record --opt-file values ./hooked"]
        else:
            commands += OTHERS
        works: dict[str, Callable[[], object]] = {
            command: partial(self.run, command) for command in commands}
        works["tui"] = partial(time_to_show, [self.ftr, "tui", *options.split()], "? help", 1)
        works["record --ring, top and control"] = partial(self.watch, options.split())
        return {command: least_cpu_time(work) for command, work in works.items()}

    def dimension(self, name: str, source: Callable[[int], str], size: int,
                  with_patterns: bool = False) -> None:
        """Prints the command that grows most, and any other that grows too much."""
        start_up, small, large = (self.times(source, each, with_patterns)
                                  for each in (SMALLEST, size, 10 * size))
        growths = {command: (large[command] - least)
                   / max(small[command] - least, LEAST_TIME, LEAST_SHARE * least)
                   for command, least in start_up.items()}
        for rank, command in enumerate(sorted(growths, key=growths.__getitem__, reverse=True)):
            if rank and growths[command] <= MAX_GROWTH:
                break
            place = "" if rank else f", the steepest of {len(growths)}"
            row(f"{size:,} and {10 * size:,} {name}: `{command}`{place}",
                f"{ms(small[command])}, {ms(large[command])}",
                f"(start-up: {ms(start_up[command])})", f"{growths[command]:.1f}x the CPU",
                f"at most {MAX_GROWTH}x", growths[command] <= MAX_GROWTH)

    def growth(self) -> None:
        self.dimension("calls", calls, 100_000)
        self.dimension("functions", functions, 3000)
        self.dimension("threads", threads, 200)
        self.dimension("patterns and functions", functions, 1500, with_patterns=True)
        self.dimension("call sites", call_sites, 3000)
        self.dimension("tail calls", tail_calls, 500)
        self.dimension("source lines", source_lines, 5000)

    def cold_and_warm(self, *arguments: str, rounds: int = 5) -> tuple[float, float]:
        job = Job([self.ftr, "record", *arguments], "ftr.data",
                  {"FTR_CACHE_DIR": os.path.abspath("plans")})
        times = []
        for _ in range(rounds):
            remove("plans")
            times.append([cpu_time(partial(run_once, job)) for _ in range(2)])
        cold, warm = (float(statistics.median(column)) for column in zip(*times))
        return cold, warm

    def big(self) -> None:
        """The only rows that use the cache of plans."""
        for program, options, share in (
                ("clang", "-P . -P .@libLLVM -P .@libclang-cpp", 5),
                ("clang", "-P llvm::sys::getDefaultTargetTriple@libLLVM", None),
                ("rustc", "--force -l", None)):
            work = f"a second `record {options} {program} --version`"
            if not shutil.which(program):
                row(work, "", f"(no {program})", "not measured", "", False)
                continue
            cold, warm = self.cold_and_warm(*options.split(), program, "--version")
            row(work, ms(warm), f"(empty cache: {ms(cold)})", f"{warm / cold:.2f}x the CPU",
                f"at most 1/{share}" if share else "", warm * (share or 0) <= cold)
