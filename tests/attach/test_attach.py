"""The calls that `record -p` and `top -P` give of a process that is running already."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.building import LIBRARY, build, program
from support.marks import needs_attach, needs_perf, needs_root
from support.paths import ROOT
from support.recording import outline
from support.running import TIME_LIMIT, untraced, wait_until
from support.steered import Running, attached, changed_files

pytestmark = needs_attach
ALL = ["-P", ".", "--max-overhead", "off"]


def service(*flags, style=None, compiler="gcc", wrapper=()):
    return Running(*wrapper, build("attach/service.c", style=style, compiler=compiler,
                                   flags=["-O2", *flags]))


def counts(ftr, *names):
    calls = ftr.calls()
    return [calls.get(name, 0) for name in names or ("handle_request", "leaf")]


@pytest.mark.parametrize("style, flags, compiler", [
    (None, "", "gcc"), (None, "-fno-plt -Wl,-z,now", "clang"), (None, "-no-pie -fno-pie", "gcc"),
    (None, "-fcf-protection -fno-omit-frame-pointer", "gcc"), ("cyg", "", "gcc"),
    ("pg", "", "gcc"), ("fentry", "", "gcc"), (None, "-fpatchable-function-entry=5", "gcc")])
def test_only_the_calls_while_attached_are_recorded(ftr, style, flags, compiler):
    with service(*flags.split(), style=style, compiler=compiler) as app:
        for leaves in 3, 4:
            assert app.ask("work 100") == "100"
            app.wait_until_blocked()
            with attached(ftr, app.pid, *ALL) as recorder:
                assert app.ask(f"work {leaves}") == str(leaves)
            assert "warning" not in recorder.said and not changed_files(app.pid)
            assert counts(ftr, "handle_request", "leaf", "main", "serve") == [1, leaves, 0, 0]
            assert [line for line in outline(ftr, "--no-merge") if "{" in line][:4] == [
                "/* resumed */ main() {", "  /* resumed */ serve() {", "    obey() {",
                "      handle_request() {"]
        assert app.ask("work 5") == "5" and app.end() == "ok\n"


def test_open_calls_are_resumed_and_their_returns_are_seen(ftr):
    with service() as app:
        app.wait_until_blocked()
        with attached(ftr, app.pid, *ALL) as recorder:
            assert app.end() == "ok\n"
            recorder.wait(TIME_LIMIT)
    assert [line.strip() for line in ftr.replay("--no-event", "-N", "__cxa.*")][:6] == [
        "/* resumed */ main() {", "/* resumed */ serve() {", "/* resumed */ fgets();",
        "} /* serve */", "puts();", "} /* main */"]
    assert ftr.json("info")["processes"][0]["ended_by"] == "exit"


@pytest.mark.parametrize("how", ["thread", "fork", "exec", "vfork", "spawn"])
def test_later_threads_and_children_are_traced(ftr, how):
    with service() as app, attached(ftr, app.pid, *ALL) as recorder:
        assert app.ask(f"{how} 7") == "7"
    assert counts(ftr) == [1, 7] and "warning" not in recorder.said


def test_a_child_that_is_still_starting_at_the_end_is_not_called_untraced(optimised_ftr):
    """The loader runs the resolver, which waits for the input's end, before any constructor."""
    source = """#include <stdio.h>
        #include <unistd.h>
        static void nothing(void) {}
        static void *choose(void) {
            for (long got = 1; got; )
                __asm__ volatile("syscall" : "=a"(got) : "a"(0), "D"(0), "S"(&(char){ 0 }), "d"(1)
                                 : "rcx", "r11", "memory");
            return nothing;
        }
        static void chosen(void) __attribute__((ifunc("choose")));
        int main(void) { chosen(); }"""
    os.rename(program(source), "slow")
    source = """#include <spawn.h>
        #include <stdio.h>
        #include <sys/wait.h>
        int main(void) {
            puts("ready"); fflush(stdout); getchar(); getchar();
            posix_spawn(NULL, "./slow", NULL, NULL, (char *[]){ "slow", NULL }, NULL);
            puts("started"); fflush(stdout); wait(NULL);
        }"""
    with Running(program(source)) as app:
        with attached(optimised_ftr, app.pid, "--force") as recorder:
            assert app.ask("x") == "started"
            time.sleep(0.2)
        assert "not traced" not in recorder.said and app.end() == ""


def test_a_library_that_is_loaded_later_is_patched(ftr):
    build("attach/service.c", style=None, flags=["-O2", *LIBRARY], output="libplugin.so")
    with service() as app, attached(ftr, app.pid, "-P", "leaf@libplugin"):
        assert [app.ask("plugin 3"), app.ask("work 9"), app.ask("plugin 4")] == ["3", "9", "4"]
    assert counts(ftr, "leaf") == [7]


@pytest.mark.parametrize("has_worked", [False, True])
def test_a_child_that_lives_on_is_restored_too(ftr, has_worked):
    with service() as app:
        with attached(ftr, app.pid, *ALL):
            worker = int(app.ask("worker 0"))
            assert changed_files(worker) == ["service"]
            assert not has_worked or app.ask("worker 6") == "6"
        assert counts(ftr, "leaf") == [6 * has_worked]
        assert not changed_files(worker) and "SYSV" not in Path(f"/proc/{worker}/maps").read_text()
        with attached(ftr, worker, *ALL):
            assert app.ask("worker 2") == "2"
        assert counts(ftr) == [1, 2]


def test_no_advice_starts_the_service_again(optimised_ftr):
    with Running(build("attach/service.c", style=None, flags=["-O2"])) as app:
        with attached(optimised_ftr, app.pid, "-P", ".", "--max-overhead", "off"):
            app.ask("work 3000000")
    text = optimised_ftr("report").stdout
    assert "# Recorded with: -P . --max-overhead off" in text and "ftr record" not in text


def test_force_traces_library_calls_alone(ftr):
    with service() as app, attached(ftr, app.pid, "--force"):
        app.ask("slow 1")
    assert counts(ftr, "usleep", "leaf") == [1, 0]


def test_filters_values_and_snapshots_work_as_at_a_launch(ftr):
    with service() as app, attached(ftr, app.pid, "-P", "^handle_", "-a", "--ring", "16M", "-T",
                                    "handle_request@snapshot,time=45ms", "--no-libcall"):
        app.ask("slow 2")
        wait_until(Path("ftr.data.1").exists)
    assert 'handle_request("slow", 2) = 2' in "".join(
        ftr.replay("-d", "ftr.data.1", "--no-event", "--no-comment"))


def test_an_aggregate_has_the_counts(ftr):
    with service() as app, attached(ftr, app.pid, *ALL, "--aggregate"):
        app.ask("work 1000")
    assert counts(ftr) == [1, 1000]


@pytest.mark.parametrize("style", [None, "pg"])
def test_the_default_budget_counts_and_leaves_no_mark(optimised_ftr, style):
    with service(style=style) as app:
        with attached(optimised_ftr, app.pid, "-P", "."):
            for _ in range(8):
                app.ask("work 4000000")
        assert not changed_files(app.pid)
        assert "--max-overhead 10%" in optimised_ftr("report").stdout
        assert re.search(r"leaf \[(counted|off)\]", optimised_ftr("report").stdout)
        with attached(optimised_ftr, app.pid, *ALL):
            app.ask("work 3")
        assert counts(optimised_ftr) == [1, 3]


def test_control_finds_the_recorder_by_the_process(ftr):
    with service() as app, attached(ftr, app.pid, *ALL, "--trace", "off") as recorder:
        app.ask("work 1")
        ftr("control", str(app.pid), "on")
        app.ask("work 2")
        assert "is recording it" in ftr("record", "-d", "other", "-p", str(app.pid), *ALL,
                                        status=125).stderr
        ftr("control", str(app.pid), "finish")
        assert not changed_files(app.pid) and recorder.wait(TIME_LIMIT) == 0
    assert counts(ftr) == [1, 2]


def test_a_process_whose_first_recording_was_finished_can_be_attached_to(ftr):
    with Running(ftr.path, "record", "-P", "leaf", build("attach/service.c", style=None),
                 stderr=subprocess.DEVNULL) as launched:
        pid = next(int(child) for child in untraced("pgrep", "-P", str(launched.pid), "service"
                                                    ).split())
        ftr("control", str(pid), "finish")
        with attached(ftr, pid, *ALL):
            launched.ask("work 3")
        assert counts(ftr) == [1, 3] and not changed_files(pid)
        assert launched.end() == "ok\n"


@pytest.mark.parametrize("options, flags", [([], ["-static"]), (ALL, [])])
def test_system_calls_are_traced(ftr, options, flags):
    with service(*flags) as app:
        app.wait_until_blocked()
        with attached(ftr, app.pid, "--syscalls", *options):
            assert [app.ask("slow 2"), app.ask("fork 1")] == ["2", "1"]
        assert app.end() == "ok\n"
    assert counts(ftr, "sys_clock_nanosleep", "sys_write", "sys_exit_group", "leaf") == [
        1, 2, 1, 3 if options else 0]


def test_top_attaches_and_detaches(ftr):
    with service() as app:
        top = subprocess.Popen([ftr.path, "top", "-P", ".", "-i", "20ms", "--format", "json",
                                str(app.pid)], stdout=subprocess.PIPE, text=True)
        text = ""
        while '"counted": true' not in text:
            app.ask("work 300000")
            text = os.read(top.stdout.fileno(), 1 << 20).decode()
            assert text
        top.send_signal(signal.SIGKILL)
        top.communicate()
        wait_until(lambda: "SYSV" not in Path(f"/proc/{app.pid}/maps").read_text())
        assert not changed_files(app.pid)
        assert json.loads(ftr("top", "-P", "leaf", "-i", "10ms", "-n", "1", "--format", "json",
                              str(app.pid)).stdout)["tracing"] == "on"


@needs_root
@needs_perf
@pytest.mark.parametrize("user", [[], ["setpriv", "--reuid=65534", "--regid=65534",
                                       "--clear-groups"]])
def test_a_process_in_a_container_is_traced_from_outside(ftr, user):
    build("attach/service.c", style=None, flags=["-O2"])
    os.chmod(".", 0o755)
    script = f'mount -t tmpfs none "{Path(ftr.path).parent}" && exec {" ".join(user)} ./service'
    with Running("unshare", "--mount", "--pid", "--ipc", "--net", "--kill-child", "--mount-proc",
                 "sh", "-c", script) as app:
        pid = int(untraced("pgrep", "-P", str(app.pid)))
        for _ in range(2):
            with attached(ftr, pid, *ALL) as recorder:
                assert [app.ask("slow 3"), app.ask("work 4")] == ["3", "4"]
            assert counts(ftr) == [2, 7] and "warning" not in recorder.said
            assert [thread["tid"] for thread in ftr.json("info")["threads"]] == [pid]
            nap, = ftr.json("report", "-F", "usleep", "-f", "total-blocked")["functions"]
            assert nap["total_blocked_ns"] > 0
        assert not changed_files(pid) and app.end() == "ok\n"


def test_the_example(optimised_ftr):
    output = untraced(ROOT / "examples/server/attach", env=os.environ | {"FTR": optimised_ftr.path})
    assert "100,000 requests answered" in output and 'handle_request("PRICE 1000\\n")' in output


@pytest.mark.skipif(not shutil.which("redis-server"), reason="Redis is not installed")
def test_redis_fails_no_request(optimised_ftr):
    place = ["-s", "redis.sock"]
    with subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", "redis.sock", "--save",
                           ""], stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(Path("redis.sock").exists)
            done = 0
            for _ in range(2):
                clients = subprocess.Popen(["redis-benchmark", *place, "-n", "60000", "-q", "incr",
                                            "visits"], stdout=subprocess.DEVNULL)
                while clients.poll() is None:
                    optimised_ftr("record", "-p", str(server.pid), "-P", ".", "--duration", "50ms")
                done += 60000
                assert clients.returncode == 0
                assert int(untraced("redis-cli", *place, "get", "visits")) == done
            with attached(optimised_ftr, server.pid, "-P", "incrCommand"):
                untraced("redis-benchmark", *place, "-n", "1000", "-q", "incr", "visits")
            assert counts(optimised_ftr, "incrCommand") == [1000]
            assert not changed_files(server.pid)
        finally:
            server.kill()
