"""Programs that restrict themselves with seccomp."""

import re
from pathlib import Path

import pytest

from support.building import build
from support.marks import runtime_only
from support.recording import SUMMARY, both_returns, record


def sandboxed(style="cyg"):
    return build("runtime/sandboxed.c", style=style, flags=["-lseccomp"])


@both_returns
@pytest.mark.parametrize("how, forbidden", [
    ("strict", "the clock"), ("clock", "the clock"), ("kill", "futex"), ("errno", "futex"),
    ("threads", "futex")])
def test_tracing_stops_and_the_program_lives(ftr, style, how, forbidden):
    if how == "strict" and "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        pytest.skip("a process under a filter cannot enter strict mode")
    result = ftr("record", sandboxed(style), how)
    assert result.stdout == "alive\n"
    assert re.fullmatch(r"ftr: warning: tracing of \./sandboxed \(pid \d+\) stopped after .*: it "
                        f"entered a sandbox that forbids {forbidden}\n{SUMMARY}", result.stderr)
    calls = ftr.calls()
    assert calls["before"] >= 100 and "after" not in calls


@both_returns
@runtime_only
@pytest.mark.parametrize("options", [[], ["-a"], ["--clock", "mono"]])
@pytest.mark.parametrize("how", ["some", "other", "refused"])
def test_tracing_goes_on_where_it_can(ftr, style, how, options):
    result = ftr("record", *options, sandboxed(style), how)
    assert result.stdout == "alive\n" and "sandbox that" not in result.stderr
    assert ftr.calls().items() >= {"before": 100, "after": 100000}.items()


@runtime_only
def test_next_program_is_followed_only_if_it_would_live(ftr):
    record(ftr, sandboxed(), "other", build("leaves.c"))
    assert ftr.calls()["leaf"] == 3
    assert "not traced: ./leaves" in ftr("record", sandboxed(), "some", "./leaves").stderr
