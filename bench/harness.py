"""Building, timing and printing, for all the benchmarks.

The commands of a row take turns, so that noise falls on all alike; a figure is the median of
whole-process wall times.
"""

import os
import resource
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 7


@dataclass
class Job:
    command: list[str]
    writes: str = ""  # removed before each round, outside the timing
    environment: dict[str, str] = field(default_factory=dict)


def quietly(*command: str) -> str:
    return subprocess.run(command, check=True, text=True, errors="replace", stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL).stdout


def remove(path: str) -> None:
    if os.path.isdir(path):
        shutil.rmtree(path)
    elif os.path.exists(path):
        os.remove(path)


def run_once(job: Job) -> float:
    remove(job.writes)
    start = time.perf_counter()
    subprocess.run(job.command, env=os.environ | job.environment, check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def race(*jobs: Job, rounds: int = ROUNDS) -> list[float]:
    times = [[run_once(job) for job in jobs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def cpu_time(work: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_to_show(command: list[str], text: str, rounds: int = ROUNDS) -> float:
    """Until a program has written the text to its terminal. It is then quit with q."""
    times = []
    for _ in range(rounds):
        master, slave = os.openpty()
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=slave, stdout=slave,
                              env=os.environ | {"TERM": "xterm"}):
            os.close(slave)
            shown = b""
            while text.encode() not in shown:
                shown += os.read(master, 65536)
            times.append(time.perf_counter() - start)
            os.write(master, b"q")
        os.close(master)
    return statistics.median(times)


def peak_memory(job: Job) -> float:
    """Through time(1): a child of this process would start out with our own peak."""
    run_once(Job(["/usr/bin/time", "-f", "%M", "-o", "peak", *job.command], job.writes))
    return int(Path("peak").read_text()) * 1024


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms" if seconds < 0.1 else f"{seconds * 1000:,.0f} ms"


def row(work: str, ours: str, theirs: str, result: str, target: str, met: bool) -> None:
    verdict = "" if not target else "yes" if met else "NO"
    print(f"| {work} | {ours} | {theirs} | {result} | {target} | {verdict} |", flush=True)


def build(source: str, *flags: str, libraries: tuple[str, ...] = ()) -> str:
    program = f"./{Path(source).stem}{''.join(flags)}"
    compile_ = ["gcc", "-O2", "-g", f"-I{ROOT}/include", *flags, "-c", f"{ROOT}/bench/{source}"]
    subprocess.run([*compile_, "-o", "program.o"], check=True)
    link = ["-shared"] if "-fPIC" in flags else ["-pthread"]
    subprocess.run(["gcc", *link, "program.o", *libraries, "-o", program], check=True)
    return program


def build_cpython(style: str) -> str:
    return subprocess.check_output([ROOT / "examples/cpython/build", style], text=True).strip()
