"""Fixtures for all tests. Each test runs in an empty folder of its own."""

import inspect
import os
import re
import resource
import shutil
import signal

import pytest

from support import building
from support.browser import Browser, Firefox
from support.paths import BUILD, NATIVE_BUILD, TRIPLET
from support.running import Ftr

# These need the emulator, and run only when they are named.
collect_ignore = ["arm64"]

# The user's cache of plans is no place for fixtures that outlive a test, either.
os.environ["FTR_CACHE_DIR"] = ""
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
# A shell's background jobs inherit these as ignored, and so would the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP:
    signal.signal(number, signal.SIG_DFL)


def pytest_addoption(parser):
    parser.addoption("--sample", type=int, metavar="N",
                     help="run one in N of the tests that need only the optimised build")
    parser.addoption("--sample-sanitized", type=int, metavar="N",
                     help="run one in N of the sanitized repeats, but all those of the file format")


def pytest_collection_modifyitems(config, items):
    if step := config.getoption("sample"):
        items[:] = [item for item in items if not re.search("sanitized|fuzz", item.nodeid)][::step]
    if step := config.getoption("sample_sanitized"):
        repeats = [item for item in items if re.search(r"[\[-]sanitized[]-]", item.nodeid)
                   and not re.search("(format|unit)/", item.nodeid)]
        readers = [item for item in repeats if re.search("(views|exports)/", item.nodeid)]
        others = [item for item in repeats if item not in readers]
        left_out = set(repeats) - {*readers[::step], *others[::step]}
        items[:] = [item for item in items if item not in left_out]
    # A long test that began last would leave the other workers idle.
    items.sort(key=lambda item: not item.get_closest_marker("slow"))


def pytest_configure(config):
    config.addinivalue_line("markers", "loader: rests on the loader, so it runs on old glibc too")
    config.addinivalue_line("markers", "slow: takes many seconds, so it starts first")


@pytest.fixture(autouse=True, scope="session")
def shared_builds(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    building.cache_folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "builds"
    building.cache_folder.mkdir(exist_ok=True)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def plan_cache(tmp_path_factory, monkeypatch):
    """Each test begins with an empty cache of its own, which ftr makes if it has use for one."""
    folder = tmp_path_factory.getbasetemp() / "plan-cache"
    monkeypatch.setenv("FTR_CACHE_DIR", str(folder))
    yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture
def optimised_ftr():
    """For tests that a sanitizer would spoil, such as those that limit memory."""
    return Ftr(BUILD / "ftr", reader=NATIVE_BUILD / "ftr")


@pytest.fixture(params=os.environ.get("FTR_VARIANTS", "optimised" if TRIPLET else
                                      "optimised sanitized").split())
def ftr(request, optimised_ftr):
    """The command as it is shipped, and built with ASan and UBSan; or "threads", with TSan."""
    # TSan starts a thread in a forked child, which ptrace then holds up, and it defers signals.
    if request.param == "threads" and re.search(
            "syscalls|test_a_signal_ends_it|test_no_room_at_all",
            request.node.nodeid + inspect.getsource(request.function)):
        pytest.skip("ThreadSanitizer disturbs what this tests")
    return optimised_ftr if request.param == "optimised" else Ftr(BUILD / request.param / "ftr")


@pytest.fixture(scope="session")
def chromium():
    running = Browser()
    yield running
    running.close()


@pytest.fixture
def browser(chromium):
    """Fails the test if a page wrote to the console, threw, or asked for anything."""
    chromium.errors, chromium.requests = [], []
    yield chromium
    assert not chromium.errors + chromium.requests, chromium.errors + chromium.requests


@pytest.fixture(scope="session")
def firefox():
    tab = Firefox()
    yield tab
    tab.close()


def pytest_unconfigure(config):
    """Ends the output with the counts alone on a line."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        def count(*outcomes):
            return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

        skipped = f", {count('skipped')} skipped" if count("skipped") else ""
        print(f"{count('passed')} passed, {count('failed', 'error')} failed{skipped}")
