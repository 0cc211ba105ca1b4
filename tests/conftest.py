"""Fixtures for all tests. Each test runs in an empty folder of its own."""

import ctypes
import functools
import json
import os
import platform
import re
import resource
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest

import build_cache

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("FTR_BUILD", "build")
PROGRAMS = ROOT / "tests/programs"
# Set by tests/arm64/run. Programs are then built for that machine, and its ftr is emulated.
TRIPLET = os.environ.get("FTR_TRIPLET")
NATIVE_BUILD = ROOT / os.environ.get("FTR_NATIVE_BUILD", "build") if TRIPLET else BUILD
STYLES = {"cyg": ["-finstrument-functions"], "pg": ["-pg"],
          **({} if TRIPLET else {"fentry": ["-pg", "-mfentry"]})}
LIBRARY = ["-shared", "-fPIC"]
TIME_LIMIT = 120
READING = {"replay", "report", "graph", "callers", "pairs", "annotate", "dump", "info", "check"}

# These need the emulator, and run only when they are named.
collect_ignore = ["arm64"]

every_style = pytest.mark.parametrize("style", STYLES)
# The runtime is the same in both builds, and such a test asks nothing new of the recorder.
runtime_only = pytest.mark.parametrize("ftr", ["optimised"], indirect=True)


@functools.cache
def perf_refusal():
    """Why the kernel lets this user open no perf event, or None. It is asked without ftr."""
    libc = ctypes.CDLL(None, use_errno=True)
    number = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    software, exclude_kernel_and_hypervisor = 1, 0x60
    event = struct.pack("=II32xQ16x", software, 64, exclude_kernel_and_hypervisor)
    descriptor = libc.syscall(number, event, 0, -1, -1, ctypes.c_ulong(0))
    if descriptor < 0:
        return os.strerror(ctypes.get_errno())
    os.close(descriptor)
    return None


needs_perf = pytest.mark.skipif(
    bool(perf_refusal()), reason=f"the kernel refuses perf events: {perf_refusal()}")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user")

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
# A shell's background jobs inherit these as ignored, and so would the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP:
    signal.signal(number, signal.SIG_DFL)


class Ftr:
    def __init__(self, path, reader=None):
        """Another ftr may stand in for the commands that only read."""
        self.path, self.reader = str(path), str(reader or path)

    def __call__(self, *arguments, status=0, **options):
        """Runs ftr and checks its exit status, unless that is None. Output must be UTF-8."""
        options = {"stdin": None if "input" in options else subprocess.DEVNULL,
                   "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8",
                   "timeout": TIME_LIMIT, **options}
        path = self.reader if arguments and arguments[0] in READING else self.path
        result = subprocess.run([path, *arguments], **options)
        assert "Sanitizer" not in str(result.stderr), result.stderr
        assert "runtime error" not in str(result.stderr), result.stderr
        assert status is None or result.returncode == status, result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").stdout)

    def replay(self, *arguments, fields="none"):
        """Its lines, without the heading."""
        text = self("replay", "-f", fields, *arguments).stdout
        return [line for line in text.splitlines() if not line.startswith("#")]

    def calls(self, *arguments):
        """Call counts by function name."""
        counts = {}
        for row in self.json("report", *arguments)["functions"]:
            counts[row["name"]] = counts.get(row["name"], 0) + row["calls"]
        return counts

    def own_calls(self, *arguments):
        """The same, without library calls."""
        return self.calls("--no-libcall", *arguments)


def pytest_addoption(parser):
    parser.addoption("--sample", type=int, metavar="N",
                     help="run one in N of the tests that need only the optimised build")


def pytest_collection_modifyitems(config, items):
    if step := config.getoption("sample"):
        items[:] = [item for item in items if not re.search("sanitized|fuzz", item.nodeid)][::step]


def pytest_configure(config):
    config.addinivalue_line("markers", "loader: rests on the loader, so it runs on old glibc too")


@pytest.fixture(autouse=True, scope="session")
def shared_builds(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    build_cache.folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "builds"
    build_cache.folder.mkdir(exist_ok=True)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def optimised_ftr():
    """For tests that a sanitizer would spoil, such as those that limit memory."""
    return Ftr(BUILD / "ftr", reader=NATIVE_BUILD / "ftr")


@pytest.fixture(params=["optimised"] if TRIPLET else ["optimised", "sanitized"])
def ftr(request, optimised_ftr):
    """The command as it is shipped, and built with ASan and UBSan."""
    return optimised_ftr if request.param == "optimised" else Ftr(BUILD / "sanitized/ftr")


def compiler_command(compiler, is_cpp):
    name = {"gcc": "g++", "clang": "clang++"}[compiler] if is_cpp else compiler
    if not TRIPLET:
        return [name]
    return [f"{TRIPLET}-{name}"] if compiler == "gcc" else [name, f"--target={TRIPLET}"]


def build(*sources, style="cyg", compiler="gcc", flags=(), output=None):
    """Builds files from tests/programs, or given by Path, and returns "./OUTPUT"."""
    if "-fuse-ld=gold" in flags and not shutil.which("ld.gold"):
        pytest.skip("binutils no longer has gold")
    paths = [source if isinstance(source, Path) else PROGRAMS / source for source in sources]
    command = compiler_command(compiler, paths[0].suffix == ".cpp")
    output = output or paths[0].stem
    hooks = STYLES[style] if style else []
    build_cache.make([*command, "-g", "-D_GNU_SOURCE", "-pthread", *hooks, *paths, *flags],
                     Path(output))
    return f"./{output}"


@functools.cache
def pg_style(compiler="gcc"):
    """The style that plain -pg gives: some builds of gcc 16 default to -mfentry."""
    code = subprocess.run([*compiler_command(compiler, False), "-pg", "-S", "-o-", "-xc", "-"],
                          input=b"void f(void) {}", capture_output=True, check=True).stdout
    return "fentry" if b"__fentry__" in code else "pg"


def untraced(*command, **options):
    """The output of a run that must succeed."""
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True,
                          encoding="utf-8", **options).stdout


def wait_until(condition):
    deadline = time.monotonic() + TIME_LIMIT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def pytest_unconfigure(config):
    """Ends the output with the counts alone on a line."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        def count(*outcomes):
            return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

        skipped = f", {count('skipped')} skipped" if count("skipped") else ""
        print(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
