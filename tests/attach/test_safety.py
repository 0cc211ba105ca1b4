"""Attaching leaves a program as it was, wherever its threads are and whenever ftr dies."""

import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.building import build, program
from support.marks import needs_attach, needs_root
from support.running import TIME_LIMIT, wait_until
from support.steered import Running, attached, changed_files

pytestmark = needs_attach
ALL = ["-P", ".", "--max-overhead", "off"]


def delicate(*places):
    app = Running(build("attach/delicate.c", style=None, flags=["-O1"]), *places)
    if "vectors" not in places:
        threads = 1 + len(places) + len({"write", "receive"} & set(places))
        wait_until(lambda: len(os.listdir(f"/proc/{app.pid}/task")) == threads)
        app.wait_until_blocked()
    return app


def visit(ftr, app, *options, duration="1ms", **others):
    return ftr("record", "-p", str(app.pid), *(options or ALL), "--duration", duration, **others)


def memory_of(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return [int(re.search(rf"{name}:\s*(\d+)", status)[1]) for name in ("VmSize", "RssAnon")]


@pytest.mark.slow
def test_200_attaches_to_a_busy_program(optimised_ftr):
    choices = [ALL, ["-P", "."], ["-P", "fib", "-l", "-a"], ["-P", ".", "-P", ".@libstdc++"],
               ["--force", "--syscalls"]]
    with Running(build("attach/busy.cpp", style=None, flags=["-O2"])) as app:
        for round_ in range(200):
            options = choices[round_ // 4 % len(choices)] if round_ % 4 == 0 else ALL
            said = visit(optimised_ftr, app, *options, duration="3ms").stderr
            assert " 0 lost" in said and not re.search(
                "crash|warning: (?!the overhead|functions of)", said), said
        assert app.end() == "ok\n"


def test_attaching_again_takes_no_more_memory(optimised_ftr):
    with Running(build("attach/service.c", style=None, flags=["-O2"])) as app:
        sizes = []
        for _ in range(12):
            app.wait_until_blocked()
            with attached(optimised_ftr, app.pid, *ALL):
                app.ask("work 50")
            sizes.append((memory_of(app.pid), os.listdir(f"/proc/{app.pid}/fd")))
        assert sizes[2:] == [sizes[2]] * 10


@pytest.mark.parametrize("places, function", [
    (["prologue"], "blocks_early"), (["handler", "poll"], "faults_early")])
def test_a_thread_within_a_patch_goes_on_in_its_trampoline(ftr, places, function):
    with delicate(*places) as app, attached(ftr, app.pid, *ALL):
        assert app.end() == "ok\n"
    assert ftr.calls()[function] == 1


def test_a_trampoline_stays_while_a_thread_is_in_it(optimised_ftr):
    with delicate("prologue") as app:
        visit(optimised_ftr, app)
        assert not changed_files(app.pid)
        assert app.end() == "ok\n"


@pytest.mark.parametrize("places", ["poll", "epoll", "socket", "write", "receive", "vectors",
                                    "fiber poll"])
def test_threads_notice_nothing(ftr, places):
    with delicate(*places.split()) as app:
        for _ in range(3):
            visit(ftr, app)
        assert not changed_files(app.pid) and app.end() == "ok\n"


def test_a_sleep_keeps_the_rest_of_its_time(optimised_ftr):
    """It would never end if each attach began it anew."""
    source = """#include <stdio.h>
        #include <unistd.h>
        int main(void) { puts("ready"); fflush(stdout); return usleep(999999); }"""
    with Running(program(source)) as app:
        while app.process.poll() is None:
            visit(optimised_ftr, app, status=None)
        assert app.process.returncode == 0


def test_a_signal_during_the_stop_ends_a_pause(optimised_ftr):
    source = """#include <signal.h>
        #include <stdio.h>
        #include <unistd.h>
        static void take(int number) {}
        int main(void) { signal(SIGUSR1, take); puts("ready"); fflush(stdout); pause(); }"""
    with Running(program(source)) as app:
        app.wait_until_blocked()
        recorder = subprocess.Popen(
            ["strace", "-o", "/dev/null", "-e", "inject=pwrite64:delay_exit=300000:when=4",
             optimised_ftr.path, "record", "-p", str(app.pid), *ALL], stderr=subprocess.DEVNULL)
        wait_until(lambda: not re.search(r"SigBlk:\s*0+\n",
                                         Path(f"/proc/{app.pid}/status").read_text()))
        app.process.send_signal(signal.SIGUSR1)
        assert app.process.wait(TIME_LIMIT) == 0
        recorder.wait(TIME_LIMIT)


def steps_of(ftr, app, call):
    """The numbers of the calls that come straight after ftr has changed something."""
    visit(Wrapped(ftr, "-o", "steps", "-e", f"trace={call}"), app)
    calls = [line for line in Path("steps").read_text().splitlines() if line.startswith(call)]
    return [number + 1 for number, line in enumerate(["", *calls[:-1]]) if "_GET" not in line]


class Wrapped:
    def __init__(self, ftr, *strace):
        self.command = ["strace", *strace, ftr.path]

    def __call__(self, *arguments):
        return subprocess.run([*self.command, *arguments], capture_output=True, timeout=TIME_LIMIT)


@pytest.mark.slow
@pytest.mark.parametrize("place, call", [("vectors", "ptrace"), ("poll", "pwrite64")])
def test_ftr_is_killed_at_each_step(optimised_ftr, place, call):
    with delicate(place) as app:
        steps = steps_of(optimised_ftr, app, call)
    assert len(steps) > 20
    # A thread that is left waiting takes a second to go on, so the ends are awaited together.
    with contextlib.ExitStack() as stack:
        apps = {}
        for step in steps:
            apps[step] = app = stack.enter_context(delicate(place))
            visit(Wrapped(optimised_ftr, "-o", "/dev/null", "-e", f"trace={call}", "-e",
                          f"inject={call}:signal=KILL:when={step}"), app)
            app.process.stdin.close()
            app.process.stdin = None
        assert [step for step, app in apps.items() if app.end() != "ok\n"] == []


def test_the_next_attach_clears_up_after_a_killed_recorder(ftr):
    with Running(build("attach/service.c", style=None, flags=["-O2"])) as app:
        with attached(ftr, app.pid, *ALL) as recorder:
            app.ask("work 10")
            recorder.kill()
        assert app.ask("work 50000000") == "50000000" and changed_files(app.pid) == ["service"]
        with attached(ftr, app.pid, *ALL):
            app.ask("work 3")
        assert ftr.calls()["leaf"] == 3 and not changed_files(app.pid)


def test_a_stopped_recorder_does_not_hold_the_program_up_for_ever(optimised_ftr):
    with Running(build("attach/service.c", style=None, flags=["-O2"])) as app:
        with attached(optimised_ftr, app.pid, *ALL) as recorder:
            app.ask("work 1")
            recorder.send_signal(signal.SIGSTOP)
            assert app.ask("work 30000000") == "30000000"
            recorder.send_signal(signal.SIGCONT)
        assert "the trace ends early: ftr was stopped" in recorder.said


def refusal(ftr, app, *options):
    said = visit(ftr, app, *options, status=125).stderr
    assert said.count("\n") == 1 and not Path("ftr.data").exists()
    return said


def test_a_thread_that_may_hold_a_lock_is_not_borrowed(optimised_ftr):
    source = """#include <link.h>
        #include <stdio.h>
        static int wait_for_end(struct dl_phdr_info *info, size_t size, void *data)
        { puts("ready"); fflush(stdout); return getchar(); }
        int main(void) { dl_iterate_phdr(wait_for_end, NULL); }"""
    with Running(program(source)) as app:
        assert "within 5 s, no thread was surely outside malloc" in refusal(optimised_ftr, app)
        assert "libmcount" not in Path(f"/proc/{app.pid}/maps").read_text() and app.end() == ""


def test_each_refusal_names_its_cause(ftr):
    with Running(build("attach/service.c", style=None, flags=["-static"], output="static")) as app:
        assert "statically linked" in refusal(ftr, app)
    with Running(build("attach/service.c", style=None)) as app:
        assert "has no CPython" in refusal(ftr, app, "--python")
        app.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: ") T " in Path(f"/proc/{app.pid}/stat").read_text())
        assert "kill -CONT" in refusal(ftr, app)
        app.process.send_signal(signal.SIGCONT)
        with subprocess.Popen(["strace", "-o", "/dev/null", "-p", str(app.pid)],
                              stderr=subprocess.PIPE) as other:
            other.stderr.readline()
            for options in ALL, ["--syscalls"]:
                assert f"process {other.pid}, a debugger" in refusal(ftr, app, *options)
            other.terminate()
        assert app.end() == "ok\n"


def test_another_c_library_is_refused(ftr):
    source = r"""void _start(void) {
        __asm__ volatile("syscall" : : "a"(1), "D"(1), "S"("ready\n"), "d"(6));
        for (;;) __asm__ volatile("mov $34, %eax; syscall"); }"""
    with Running(program(source, "-nostdlib", "-pie")) as app:
        assert "another C library" in refusal(ftr, app)


SANDBOXED = """#include <seccomp.h>
    #include <stdio.h>
    int main(int argc, char **argv) {
        scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
        seccomp_rule_add(filter, SCMP_ACT_KILL_PROCESS, seccomp_syscall_resolve_name(argv[1]), 0);
        seccomp_load(filter);
        puts("ready"); fflush(stdout); getchar(); }"""


@needs_root
@pytest.mark.skipif("Seccomp:\t0" not in Path("/proc/self/status").read_text(),
                    reason="only a process without a filter can read another's")
def test_a_seccomp_filter_is_read_before_anything_runs(ftr):
    with Running(program(SANDBOXED, "-lseccomp"), "shmat") as app:
        assert "its seccomp filter forbids shmat" in refusal(ftr, app) and app.end() == ""
    with Running("./app", "reboot") as app:
        visit(ftr, app)
        assert app.end() == ""


@needs_root
def test_a_program_that_locks_its_future_memory_is_refused(optimised_ftr):
    source = """#include <stdio.h>
        #include <sys/mman.h>
        int main(void) { mlockall(MCL_FUTURE); puts("ready"); fflush(stdout); getchar(); }"""
    with Running(program(source)) as app:
        assert "mlockall" in refusal(optimised_ftr, app) and app.end() == ""


def test_a_library_that_was_open_at_the_attach_may_be_closed(optimised_ftr):
    source = """
        #include <dlfcn.h>
        #include <stdio.h>
        __attribute__((weak)) void nowhere(void);
        int main(int count, char **words) {
            void *library = dlopen("libz.so.1", RTLD_NOW);
            setbuf(stdout, NULL);
            puts("ready");
            getchar();
            if (count > 1) nowhere(); /* An import that is never bound is sought in each file. */
            dlclose(library);
            library = dlopen("libz.so.1", RTLD_NOW); /* Now it is the loader's last file. */
            puts(library && !dlclose(library) ? "closed" : "failed");
            getchar();
        }"""
    with Running(program(source, "-Wl,-z,lazy")) as app:
        app.wait_until_blocked()
        with attached(optimised_ftr, app.pid, "--force"):
            assert app.ask("") == "closed"


def test_a_library_that_is_being_loaded_again_is_waited_for(optimised_ftr):
    build("attach/reloaded.c", style=None, flags=["-DLIBRARY", "-shared", "-fPIC"],
          output="libslow.so")
    with Running(build("attach/reloaded.c", style=None)) as app:
        with attached(optimised_ftr, app.pid, "-P", "work@libslow", "-l") as recorder:
            assert app.ask("") == "worked"
    assert "warning" not in recorder.said and optimised_ftr.calls()["work"] == 1


def test_stubs_between_libcs_frames_do_not_bar_the_next_attach(optimised_ftr):
    with Running(build("attach/service.c", style=None, flags=["-O2"])) as app:
        for options in ["-P", ".@libc"], ALL:
            app.wait_until_blocked()
            with attached(optimised_ftr, app.pid, *options):
                app.ask("work 1")
