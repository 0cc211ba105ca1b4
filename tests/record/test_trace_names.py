"""The codes in the name of a trace that is being recorded."""

import os
import subprocess

import pytest

from support.running import TIME_LIMIT


@pytest.mark.parametrize("command", ["record", "live"])
def test_codes_are_expanded_once(ftr, command):
    with subprocess.Popen([ftr.path, command, "-d", "%h.%p.%q{RANK}.100%%", "true"],
                          env={**os.environ, "RANK": "7%p"}, stdin=subprocess.DEVNULL) as process:
        assert process.wait(TIME_LIMIT) == 0
    name = f"{os.uname().nodename}.{process.pid}.7%p.100%"
    assert os.listdir() == [name]
    assert ftr.json("report", "-d", name)["command"] == ["true"]


@pytest.mark.parametrize("command", ["record", "live"])
@pytest.mark.parametrize("pattern, cause", [
    ("%q{FTR_UNSET}", "variable FTR_UNSET, which is not set"),
    ("%q{EMPTY}", "variable EMPTY, which is empty"),
    *((pattern, "a variable's name in braces") for pattern in ["%q", "%qA}", "%q{A", "%q{}"]),
    ("a%z", "unknown code '%z' in 'a%z'"),
    ("%é", "unknown code '%é'"),
    ("a%", "unknown code '%'"),
])
def test_a_bad_name_runs_nothing(ftr, command, pattern, cause):
    result = ftr(command, "-d", pattern, "touch", "ran", status=2, env={**os.environ, "EMPTY": ""})
    assert cause in result.stderr and os.listdir() == []
