"""What attaching costs a running CPython: how long it is stopped, and its speed afterwards."""

import re
import statistics
import subprocess

from harness import ms, row

ATTACHES = 15
ROUNDS = 400
# It answers each line with the CPU time of a fixed piece of work.
SERVICE = """
import sys, time
for _ in sys.stdin:
    start = time.process_time()
    sorted(str(n * n) for n in range(20000))
    print(time.process_time() - start, flush=True)
"""


def work(service: "subprocess.Popen[str]") -> float:
    assert service.stdin and service.stdout
    print(file=service.stdin, flush=True)
    return float(service.stdout.readline())


def relative_time(service: "subprocess.Popen[str]", twin: "subprocess.Popen[str]") -> float:
    return statistics.median(work(service) / work(twin) for _ in range(ROUNDS))


def visit(ftr: str, service: "subprocess.Popen[str]") -> tuple[float, str]:
    """Returns how long the service was stopped, and how many of its functions were patched."""
    with subprocess.Popen([ftr, "record", "-p", str(service.pid), "-P", "."], text=True,
                          stderr=subprocess.PIPE) as recorder:
        assert recorder.stderr
        stopped = re.search(r"stopped for ([\d.]+) (ms|us)", recorder.stderr.readline())
        work(service)
        recorder.terminate()
        patched = re.search(r"patched ([\d,]+)", recorder.stderr.read())
    assert stopped and patched
    return float(stopped[1]) / (1e3 if stopped[2] == "ms" else 1e6), patched[1]


def measure_attaching(ftr: str, python: str) -> None:
    # On one CPU, the two share its changes of speed.
    service, twin = (subprocess.Popen(["taskset", "-c", "0", python, "-c", SERVICE], text=True,
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                     for _ in range(2))
    with service, twin:
        before = relative_time(service, twin)
        visits = [visit(ftr, service) for _ in range(ATTACHES)]
        after = relative_time(service, twin) / before
    first, later = visits[0][0], statistics.median(stop for stop, _ in visits[1:])
    row(f"`record -p -P .` stops a running CPython, to patch {visits[0][1]} functions", ms(first),
        f"(later attaches: {ms(later)})", "", "under 20 ms", max(first, later) < 0.02)
    row(f"its speed after {ATTACHES} attaches, beside a twin", "", "", f"{after:.3f}x the time",
        "within 1%", abs(after - 1) <= 0.01)
