"""Command lines as uftrace's users type them."""

import os
import re
from pathlib import Path

import pytest

from support import tracefile
from support.building import LIBRARY, build, program
from support.paths import REQUESTS
from support.tracefile import US, call


@pytest.fixture
def app():
    return build(REQUESTS, style="pg", flags=["-fno-builtin"])


def test_a_bare_name_is_looked_for_here_after_path(ftr, app):
    ftr("record", "requests")
    assert ftr.calls()["handle"] == 4
    assert "handle();" in ftr("-D2", "--no-sched", "requests").stdout
    Path("bin").mkdir()
    build("leaves.c", output="bin/requests")
    ftr("record", "requests", env={**os.environ, "PATH": f"{Path.cwd()}/bin"})
    assert ftr.calls()["leaf"] == 3
    Path("script.sh").touch()
    assert "Permission denied" in ftr("record", "script.sh", status=126).stderr


def test_options_before_the_command(ftr, app):
    ftr("-d", "report", "-F", "store", "-a", "record", app)
    assert ftr("-d", "report", "--depth=1", "-f", "none", "replay", "--no-comment").stdout.count(
        "store(") == 2


@pytest.mark.parametrize("options, expected", [
    ("-F malloc@plt", {"malloc": 2}),
    ("-F store -N .@plt", {"store": 2}),
    ("-F store@requ -D1", {"store": 2}),
    ("-F handle@depth=1", {"handle": 4}),
    ("-F main -D2 -N ^[a-z] -F main -F handle", {"main": 1, "handle": 4}),
    ("--disable -T store@trace-on -T free@trace-off", {"store": 2, "malloc": 2}),
    ("--no-libcall -T handle@size=100000", {"main": 1}),
    ("--max-stack 1", {"main": 1}),
])
@pytest.mark.parametrize("when", ["recording", "reading"])
def test_filters(ftr, app, options, expected, when):
    recording, reading = (options.split(), []) if when == "recording" else ([], options.split())
    assert "warning" not in ftr("record", *recording, app).stderr
    assert {name: count for name, count in ftr.calls(*reading).items() if count} == expected


def test_a_whole_module_name_wins_over_a_beginning(ftr):
    libraries = []
    for name in "libmore.so", "libmo.so":
        Path("library.c").write_text(f"static int work(void) {{ return 0; }}\n"
                                     f"int {name[3:-3]}(void) {{ return work(); }}")
        libraries.append(Path(build(Path("library.c").resolve(), style="pg", flags=LIBRARY,
                                    output=name)).resolve())
    app = program("int more(void), mo(void); int main(void) { more(); mo(); }", *libraries,
                  style="pg")
    for module, expected in [("libmo", ["libmo.so"]), ("libmor", ["libmore.so"]),
                             ("lib", ["libmo.so", "libmore.so"])]:
        ftr("record", "-F", f"work@{module}", app)
        assert sorted(Path(row["module"]).name
                      for row in ftr.json("report")["functions"]) == expected, module


def test_options_of_record_and_replay(ftr, app):
    def stack_address():
        ftr("record", "--srcline", "--demangle", "full", "--no-randomize-addr", "-T",
            "handle@auto-args", app)
        return re.search(r'handle\("GET", 5, (0x\w+)', ftr("replay").stdout)[1]

    assert stack_address() == stack_address()
    assert "malloc@libc.so.6()" in ftr("replay", "--libname", "--format", "normal").stdout
    for command in ["report"], ["graph"], ["info"], ["diff"]:
        assert ftr(*command, "--format", "normal").stdout == ftr(*command).stdout
    assert ftr("dump", "--format", "flame-graph").stdout == ftr("dump", "--flame-graph").stdout


def test_fields_of_graph(ftr):
    tracefile.write(call("main", 0, 100 * US, call("get", 0, 10 * US),
                         call("get", 20 * US, 50 * US)))
    text = ftr("graph", "-f", "total-time,self-time,total-avg,total-min,total-max").stdout
    assert re.search(r"40.000 us +20.000 us +10.000 us +30.000 us +40.000 us :.*\(2\) get", text)


def test_tasks(ftr, app):
    ftr("record", app, "wait")
    main, other = (thread["tid"] for thread in ftr.json("info")["threads"])
    assert re.search(rf"{main}  requests\n.*{other}    requests", ftr("graph", "--task").stdout)
    text = ftr("info", "--task").stdout
    assert re.search(rf"{other} +{main} +\d+ +requests", text) and "kernel" not in text


def test_columns_of_report_diff(ftr):
    tracefile.write(call("main", 0, 90 * US, call("a", 0, 10 * US), call("b", 10 * US, 20 * US)))
    tracefile.write(call("main", 0, 90 * US, call("a", 0, 30 * US), call("b", 30 * US, 40 * US),
                         call("b", 40 * US, 60 * US)), path="new")

    def rows(*options):
        lines = ftr("report", "--diff", "new", *options).stdout.splitlines()
        return [" ".join(line.split()) for line in lines if not line.startswith("#")][2:]

    assert rows("-f", "total,call", "-s", "total,call")[:2] == ["+20.000 us +1 b", "+20.000 us 0 a"]
    assert rows("--avg-total")[:2] == ["+20.000 us +20.000 us +20.000 us a",
                                       "+5.000 us 0.000 us +10.000 us b"]
