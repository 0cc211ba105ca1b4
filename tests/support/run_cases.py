#!/usr/bin/env python3
"""Build small programs in every instrumentation style, trace them, and check the result.

A run passes when the traced program prints what it prints untraced, ends the same way,
and the trace holds exactly the calls that the case declares. cases/README.md describes
the declarations. Works with any tracer that has uftrace's record, report and replay.
"""

import argparse
import atexit
import collections
import concurrent.futures
import contextlib
import functools
import json
import os
import platform
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

# style -> (compiler flags, extra options for `record`)
STYLES = {
    "cyg": (["-finstrument-functions"], []),
    "pg": (["-pg"], []),
    "fentry": (["-pg", "-mfentry"], []),
    "patchable": (["-fpatchable-function-entry=5"], ["-P", "."]),
    "plain": ([], ["-P", "."]),
}
# machine -> its styles
MACHINES = {
    "x86_64": STYLES,
    "aarch64": {**{style: STYLES[style] for style in ("cyg", "pg", "plain")},
                "patchable": (["-fpatchable-function-entry=2"], ["-P", "."])},
}
COMPILERS = {"gcc": ("gcc", "g++"), "clang": ("clang", "clang++")}
DECLARATION = re.compile(r"^(?:// )?(calls|path|flags(?: on \w+)?|plugin|only|record): (.*)$",
                         re.M)
REPLAY_CALL = re.compile(r"\[\s*(\d+)\]\s*\| ( *)([^\s(}/][^(]*)\(.*(?:;| \{)")
REPORT_ROW = re.compile(r"^\s*(\d+)\s+(\S.*?)\s*$", re.M)
TIME_LIMIT = 120


class Failure(Exception):
    pass


class Misbehaved(Failure):
    """A program has hung or been silent, as opposed to failing to build."""


def declarations(text):
    found = collections.defaultdict(list)
    for key, value in DECLARATION.findall(text):
        found[key].append(value.strip())
    return found


def counts(lines):
    return {name: int(n) for name, n in (line.rsplit(None, 1) for line in lines)}


def run(command, folder):
    """Returns (shell-style exit status, stdout, stderr); kills its process group on a hang."""
    child = subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.PIPE, text=True, errors="replace", start_new_session=True)
    try:
        out, err = child.communicate(timeout=TIME_LIMIT)
    except subprocess.TimeoutExpired:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()
        raise Misbehaved(f"`{command[1] if command[1:] else command[0]}` hung") from None
    return (128 - child.returncode if child.returncode < 0 else child.returncode), out, err


def must(command, folder):
    status, out, err = run(command, folder)
    if status:
        raise Failure(f"`{shlex.join(command[:2])}` failed: {err.strip()[-200:]}")
    return out


def compiler_command(machine, compiler, is_cpp):
    name = COMPILERS[compiler][is_cpp]
    if machine == platform.machine():
        return [name]
    triplet = f"{machine}-linux-gnu"
    return [f"{triplet}-{name}"] if compiler == "gcc" else [name, f"--target={triplet}"]


def build(case, machine, compiler, level, style_flags, folder):
    """Compiles with the style's flags but links without them, so no gprof runtime starts.

    Both compilers would call the same linker, and gcc does so in less than half the time.
    """
    declared = declarations(case.read_text())
    cc = compiler_command(machine, compiler, case.suffix == ".cpp")
    link = compiler_command(machine, "gcc", case.suffix == ".cpp")
    flags = shlex.split(" ".join(declared["flags"] + declared[f"flags on {machine}"]))
    compile_ = [*cc, "-g", f"-{level}", "-pthread", *style_flags, *flags, "-c", str(case)]
    folder.mkdir()
    must([*compile_, "-o", "prog.o"], folder)
    must([*link, "-pthread", "prog.o", "-o", "prog", *flags, "-lm"], folder)
    for name in declared["plugin"]:
        must([*compile_, "-fPIC", f"-DPLUGIN_{name.upper()}", "-o", f"{name}.o"], folder)
        must([*link, "-shared", f"{name}.o", "-o", f"lib{name}.so"], folder)


def call_paths(replay, names):
    """Counts call paths in replay output, looking only at the functions in `names`."""
    stacks = collections.defaultdict(list)
    paths = collections.Counter()
    for line in replay.splitlines():
        call = REPLAY_CALL.search(line)
        if not call:
            continue
        stack, depth, name = stacks[call[1]], len(call[2]), call[3]
        while stack and stack[-1][0] >= depth:
            stack.pop()
        if name in names:
            stack.append((depth, name))
            paths["/".join(frame for _, frame in stack)] += 1
    return paths


def compare(kind, wanted, got):
    for name, n in wanted.items():
        if got.get(name, 0) != n:
            raise Failure(f"{kind} {name}: wanted {n}, trace has {got.get(name, 0)}")


@functools.cache
def bare_build(case, machine, compiler, level):
    """The folder of a build without hooks, which lasts as long as this process."""
    parent = tempfile.mkdtemp(prefix=f"case-{case.stem}-")
    atexit.register(shutil.rmtree, parent, ignore_errors=True)
    build(case, machine, compiler, level, [], Path(parent, "bare"))
    return Path(parent, "bare")


@functools.cache
def untraced(case, machine, compiler, level):
    """The exit status and the output that every style must match."""
    with tempfile.TemporaryDirectory(prefix=f"case-{case.stem}-") as folder:
        shutil.copytree(bare_build(case, machine, compiler, level), folder, dirs_exist_ok=True)
        status, out, _ = run(["./prog"], folder)
    if not out:
        raise Misbehaved("the case printed nothing untraced")
    return status, out


def check(options, case, compiler, level, style, folder):
    declared = declarations(case.read_text())
    flags, record_options = MACHINES[options.machine][style]
    wanted_status, wanted_out = untraced(case, options.machine, compiler, level)
    folder /= "traced"
    if flags := flags + options.flags.split():
        build(case, options.machine, compiler, level, flags, folder)
    else:
        shutil.copytree(bare_build(case, options.machine, compiler, level), folder)

    record_options = record_options + shlex.split(" ".join(declared["record"]))
    if options.budget:
        # Warm-ups put functions on their steps before the run, but only if they succeed.
        warmups = 0 if wanted_status else options.warmups
        record_options += ["--max-overhead", options.budget, "--warmup", str(warmups)]
        wanted_out *= warmups + 1
    record = [options.tracer, "record", "-d", "trace", *record_options, "./prog"]
    status, out, err = run(record, folder)
    if out != wanted_out:
        raise Failure(f"the program's output changed: {out[-60:]!r}, not {wanted_out[-60:]!r}")
    if status != wanted_status and not options.any_status:
        raise Failure(f"exit status {status}, not {wanted_status}")

    wanted_calls = counts(declared["calls"] + declarations(err)["calls"])
    wanted_paths = counts(declared["path"])
    if not wanted_calls and not wanted_paths:
        raise Failure("the case declared no calls")
    if options.budget:
        # A counted call has no path, and the calls of a function that is off are a lower bound.
        rows = json.loads(must([options.reader, "report", "-d", "trace", "--format=json"],
                               folder))["functions"]
        steps = {row["name"]: row["step"] for row in rows if "step" in row}
        wanted_calls = {name: n for name, n in wanted_calls.items() if steps.get(name) != "off"}
        if any(name in steps for path in wanted_paths for name in path.split("/")):
            wanted_paths = {}
    if wanted_calls:
        report = must([options.reader, "report", "-d", "trace", "-f", "call"], folder)
        got = collections.Counter()
        for n, name in REPORT_ROW.findall(report):
            got[name] += int(n)
        compare("calls of", wanted_calls, got)
    if wanted_paths:
        names = {name for path in wanted_paths for name in path.split("/")}
        replay = must([options.reader, "replay", "-d", "trace"], folder)
        compare("path", wanted_paths, call_paths(replay, names))


def attempt(options, case, *variant):
    label = f"{case.stem} [{' '.join([*variant, *options.flags.split()])}]"
    folder = Path(tempfile.mkdtemp(prefix=f"case-{case.stem}-"))
    try:
        check(options, case, *variant, folder)
        problem = None
    except Failure as failure:
        problem = f"{label}: {failure}" + (f" (kept in {folder})" if options.keep else "")
    if not (problem and options.keep):
        shutil.rmtree(folder, ignore_errors=True)
    return problem


def variants(options, case):
    """Each `only:` line lists alternatives; a variant must match every line."""
    limits = [set(line.split()) for line in declarations(case.read_text())["only"]]
    known = {*MACHINES, *COMPILERS, *STYLES, "O0", "O1", "O2", "O3", "Os"}
    if unknown := set().union(*limits) - known:
        sys.exit(f"{case.name}: unknown words after `only:`: {' '.join(sorted(unknown))}")
    # Neighbours run at once, so those that share an untraced run are kept apart.
    for style in options.styles.split(","):
        for compiler in options.compilers.split(","):
            for level in options.levels.split(","):
                if all(limit & {options.machine, compiler, level, style} for limit in limits):
                    yield case, compiler, level, style


def parse_options(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tracer", help="path of ftr (or uftrace)")
    parser.add_argument("cases", nargs="*", type=Path, help="default: all under cases/")
    parser.add_argument("--styles", help="default: all that the machine has")
    parser.add_argument("--compilers", default="gcc,clang")
    parser.add_argument("--levels", default="O0,O2")
    parser.add_argument("--machine", choices=MACHINES, default=platform.machine(),
                        help="cross-compile for it; its programs must be able to start here")
    parser.add_argument("--flags", default="", help="more compiler flags for the traced builds")
    parser.add_argument("--reader", help="another ftr, to read the traces with")
    parser.add_argument("--any-status", action="store_true",
                        help="for a tracer that does not pass the exit status on")
    parser.add_argument("--budget", help="record with this --max-overhead")
    parser.add_argument("--warmups", type=int, default=0, help="with --budget")
    parser.add_argument("--keep", action="store_true", help="keep the folders of failed runs")
    options = parser.parse_intermixed_args(arguments)
    options.tracer = os.path.abspath(shutil.which(options.tracer) or parser.error("no such tracer"))
    options.reader = os.path.abspath(options.reader or options.tracer)
    options.styles = options.styles or ",".join(MACHINES[options.machine])
    return options


def main():
    options = parse_options(sys.argv[1:])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # A looping run must not fill the disk.
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 << 30, 2 << 30))

    cases = options.cases or sorted(Path(__file__).parents[1].glob("cases/[!.]*.c*"))
    work = [variant for case in cases for variant in variants(options, case.resolve())]
    failed = 0
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        for problem in pool.map(lambda variant: attempt(options, *variant), work):
            if problem:
                failed += 1
                print(problem, flush=True)
    print(f"{len(work) - failed} passed, {failed} failed")
    return 1 if failed or not work else 0


if __name__ == "__main__":
    sys.exit(main())
