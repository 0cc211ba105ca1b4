"""record --syscalls on real programs, and its table on written traces."""

import collections
import csv
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support import tracefile
from support.building import build
from support.marks import needs_perf
from support.paths import BUILD
from support.running import TIME_LIMIT, wait_until
from support.tracefile import SYSCALL, UNFINISHED, US, Function, Trace, TracerWork, call

PYTHON = "/usr/bin/python3"
TRANSFERS = ["write-part", "writev-socket", "writev-pipe", "writev-terminal", "sendmsg-part",
             "recvmsg-part"]
SAMPLED = pytest.param(["--sample"], marks=needs_perf)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    output = tmp_path_factory.mktemp("syscalls") / "program"
    build("kernel/system_calls.c", output=output)
    return str(output)


def table(ftr, *arguments):
    rows = ftr.json("report", "--group-by", "syscall", *arguments)["syscalls"]
    return {row["name"]: row for row in rows}


def counts(ftr, *arguments):
    return {name: (row["calls"], row["errors"])
            for name, row in table(ftr, *arguments).items() if row["calls"]}


def lines(ftr, *arguments):
    return ftr.replay("--no-libcall", "--no-sched", *arguments)


def by_strace(*command):
    subprocess.run(["strace", "-f", "-c", "-U", "name,calls,errors", "-o", "counts", *command],
                   stdin=subprocess.DEVNULL, capture_output=True, check=True)
    rows = [line.split() + ["0"] for line in Path("counts").read_text().splitlines()[2:-2]]
    # Only newer versions count a call that has no name.
    return {row[0]: (int(row[1]), int(row[2])) for row in rows if not row[0].startswith("syscall_")}


def assert_equals_strace(ftr, expected):
    """The loader's own heap may need one more mapping, for its note of our libraries."""
    found = counts(ftr)
    assert found.pop("mmap", (0, 0))[0] - expected.pop("mmap", (0, 0))[0] in (0, 1)
    assert found == expected


def status_field(pid, name):
    return re.search(rf"{name}:\s+(\S+)", Path(f"/proc/{pid}/status").read_text())[1]


@pytest.mark.parametrize("options", [[], ["--python"], SAMPLED, ["--force"]])
def test_python_start_up_equals_strace(optimised_ftr, options):
    expected = by_strace(PYTHON, "-c", "pass")
    optimised_ftr("record", "--syscalls", *options, PYTHON, "-c", "pass")
    if "--python" in options:
        # Its tables lie on the program's heap, which so grows more often.
        expected["brk"] = counts(optimised_ftr)["brk"]
    assert_equals_strace(optimised_ftr, expected)


@pytest.mark.parametrize("style, flags, options", [
    ("cyg", [], []), ("cyg", [], ["--repeat", "3", "--warmup", "1"]), (None, [], ["-P", "."]),
    (None, ["-static"], [])])
def test_any_build_equals_strace(optimised_ftr, style, flags, options):
    built = build("kernel/system_calls.c", style=style, flags=flags)
    optimised_ftr("record", "--syscalls", *options, built, "plain")
    assert_equals_strace(optimised_ftr, {**by_strace(built, "plain"), "9999": (1, 1)})


def test_a_static_runtime_is_left_out(optimised_ftr):
    built = build("kernel/system_calls.c", flags=["-static", BUILD / "libmcount.a"])
    optimised_ftr("record", "--syscalls", built, "plain")
    assert counts(optimised_ftr, "-F", "^main$") == {
        "getpgid": (3, 0), "openat": (1, 1), "9999": (1, 1)}
    assert "shmat" not in counts(optimised_ftr)


def test_leaves_lie_under_their_callers(ftr, program):
    ftr("record", "--syscalls", "-a", program, "plain")
    shown = lines(ftr)
    assert shown[0].strip() == "sys_execve() = 0;"
    start = [line.strip() for line in shown].index("miss() {")
    assert shown[start + 1].strip() == r'sys_openat(AT_FDCWD, "no \"such\" file") = -ENOENT;'
    assert counts(ftr, "-F", "^ask$") == {"getpgid": (3, 0)}
    assert table(ftr)["exit_group"]["unfinished"] == 1
    info = ftr.json("info")
    assert len(info["threads"]) == len(info["processes"]) == 1


def test_filters_apply_while_recording(ftr, program):
    ftr("record", "--syscalls", "-F", "^plain$", "-N", "sys_9999", program, "plain")
    assert counts(ftr) == {"getpgid": (3, 0), "openat": (1, 1)}
    assert "such" not in "".join(lines(ftr))


def test_live_and_compare(optimised_ftr, program):
    result = optimised_ftr("live", "--no-sched", "--syscalls", program, "plain")
    assert result.stdout.count("sys_getpgid") == 3
    assert "sys_getpgid" in optimised_ftr("compare", "--syscalls", "--repeat", "2", "--format",
                                          "json", program, f"{program} plain").stdout


@pytest.mark.parametrize("options", [[], SAMPLED, ["--no-sched"]])
def test_threads_and_children(ftr, program, options):
    ftr("record", "--syscalls", *options, program, "family")
    found = counts(ftr)
    assert (found["getpgid"], found["vfork"], found["execve"]) == ((413, 0), (1, 0), (2, 0))
    assert counts(ftr, "-F", "^work$") == {"getpgid": (400, 0)}
    info = ftr.json("info")
    assert (len(info["processes"]), len(info["threads"])) == (4, 8)


@pytest.mark.parametrize("options", [[], ["--no-sched"]])
def test_a_crowd_of_threads_that_wake_at_once_and_in_turn(ftr, options):
    ftr("record", "--syscalls", *options, build("kernel/relay.c", style="pg"), "300")
    assert counts(ftr, "-F", "^ask$") == {"getpgid": (600, 0)}
    info = ftr.json("info")
    assert len(info["threads"]) == 301 and info["complete"]


def test_exec_from_a_thread(ftr, program):
    ftr("record", "--syscalls", program, "thread_exec")
    assert counts(ftr, "-F", "^replace$") == {"execve": (1, 0)}
    assert counts(ftr, "-F", "^ask$") == {"getpgid": (3, 0)}


def test_a_restarted_call(ftr, program):
    ftr("record", "--syscalls", program, "restart")
    assert table(ftr)["read"]["errors_by_name"] == {"ERESTARTSYS": 1}
    assert counts(ftr, "-F", "^feed$") == {"write": (1, 0)}


@pytest.mark.parametrize("way", ["ignored", "stop"])
def test_signals_act_as_usual(ftr, program, way):
    ftr("record", "--syscalls", program, way)


@pytest.mark.parametrize("way, ending", [
    ("epoll", "0 -"), ("sigtimedwait", "-1 EAGAIN"), ("read", "-1 EAGAIN"),
    ("recvmsg", "-1 EAGAIN"), ("write", "-1 EAGAIN"), ("accept", "-1 EAGAIN"),
    ("connect", "-1 EAGAIN"), ("aio", "0 -"), ("aio-part", "1 -"), ("uring", "-1 ETIME"),
    ("uring-part", "1 -"), ("terminal", "0 -"), ("master", "1 -"),
    *((way, "1048576 -") for way in [*TRANSFERS, "recv-part", "sendfile-part"])])
def test_ignored_signals_neither_cut_a_call_short_nor_prolong_it(ftr, way, ending):
    """The signals never stop, so a limit that began again with each would not be reached."""
    built = build("kernel/ignored_signals.c", style=None)
    alone = subprocess.run([built, way], capture_output=True, text=True)
    if alone.returncode == 77:
        pytest.skip("the kernel refuses this call")
    assert ftr("record", "--syscalls", built, way).stdout == alone.stdout == f"{ending} waited\n"


@pytest.mark.parametrize("way", ["epoll", "read", "connect", "terminal"])
def test_a_signal_with_a_handler_still_interrupts_a_wait(ftr, way):
    built = build("kernel/ignored_signals.c", style=None)
    assert ftr("record", "--syscalls", built, way, "handled").stdout == "-1 EINTR early\n"


@pytest.mark.parametrize("way", TRANSFERS)
def test_a_signal_with_a_handler_still_cuts_a_transfer_short(ftr, way):
    built = build("kernel/ignored_signals.c", style=None)
    count, *ending = ftr("record", "--syscalls", built, way, "handled").stdout.split()
    assert 0 < int(count) < 1 << 20 and ending == ["-", "early"]


@pytest.mark.parametrize("way", ["plain", "thread_exec", "narrow"])
def test_an_old_kernel_gives_the_same_calls(ftr, program, way):
    if subprocess.run([program, way], capture_output=True).returncode:
        pytest.skip("this kernel has no 32-bit calls")
    old = build("kernel/old_kernel.c", style=None, flags=["-lseccomp"])
    ftr("record", "--syscalls", "-a", "-d", "new", program, way)
    subprocess.run([old, ftr.path, "record", "--syscalls", "-a", program, way], check=True,
                   timeout=TIME_LIMIT)

    def steady(*arguments):
        """Where libraries are put decides how much the loader unmaps."""
        return ({name: count for name, count in counts(ftr, *arguments).items()
                 if name not in ("munmap", "futex")},
                [line.strip() for line in lines(ftr, *arguments) if "sys_openat" in line])

    assert steady() == steady("-d", "new") and all(steady())


def test_the_program_may_use_ptrace(ftr, program):
    said = ftr("record", "--syscalls", program, "debugger").stderr
    assert "asks to be traced by its parent" in said and "traces it itself" in said


def test_leak_sanitizer_still_works(optimised_ftr):
    built = build("three_calls.c", flags=["-fsanitize=leak"])
    done = subprocess.run([optimised_ftr.path, "record", "--syscalls", built], capture_output=True,
                          text=True, timeout=TIME_LIMIT)
    assert done.returncode == 0 and "starts a tracer of its own" in done.stderr


def test_32_bit_calls_have_their_own_names(ftr, program):
    if subprocess.run([program, "narrow"]).returncode:
        pytest.skip("this kernel has no 32-bit calls")
    ftr("record", "--syscalls", program, "narrow")
    assert counts(ftr, "-F", "^narrow$") == {"getpid": (1, 0)}


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_set_uid_programs_are_let_go(ftr):
    shutil.copy("/bin/grep", "grep")
    os.chown("grep", 65534, -1)
    os.chmod("grep", 0o4755)
    command = ["./grep", "TracerPid", "/proc/self/status"]
    for words in command, ["env", *command]:
        done = ftr("record", "--syscalls", *words)
        assert done.stdout.split() == ["TracerPid:", "0"] and "system calls" in done.stderr


def test_statuses(ftr):
    ftr("record", "--syscalls", "sh", "-c", "exit 3", status=3)
    ftr("record", "--syscalls", "sh", "-c", "kill -TERM $$", status=128 + signal.SIGTERM)
    Path("script").write_text("#!/no/such/interpreter\n")
    os.chmod("script", 0o755)
    assert "interpreter is missing" in ftr("record", "--syscalls", "./script", status=127).stderr


@needs_perf
def test_the_stops_are_no_waits(optimised_ftr, program):
    optimised_ftr("record", "--syscalls", program, "family")
    rows = optimised_ftr.json("report", "-F", "^work$", "-f", "total-blocked")["functions"]
    assert {row["name"]: row["total_blocked_ns"] for row in rows}["sys_getpgid"] == 0


def start(ftr, script):
    """The script first prints the pid of the process that matters."""
    recorder = subprocess.Popen([ftr.path, "record", "--syscalls", "sh", "-c", script], text=True,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)
    return recorder, int(recorder.stdout.readline())


def test_the_program_outlives_a_killed_recorder(ftr):
    recorder, _ = start(ftr, "echo $$; read line; echo $line")
    recorder.kill()
    recorder.wait()
    assert recorder.communicate("alive\n", timeout=TIME_LIMIT)[0] == "alive\n"


def test_a_daemon_is_let_go(ftr):
    recorder, pid = start(ftr, "exec 3<&0; (read line <&3; echo $line) & echo $!; wait")
    recorder.terminate()
    assert recorder.wait(TIME_LIMIT) == 128 + signal.SIGTERM
    assert status_field(pid, "TracerPid") == "0"
    assert recorder.communicate("alive\n", timeout=TIME_LIMIT)[0] == "alive\n"


def test_keys_of_the_terminal(ftr):
    recorder, pid = start(ftr, "trap 'exit 5' INT; echo $$; while read line; do :; done")
    os.killpg(recorder.pid, signal.SIGTSTP)
    assert os.WIFSTOPPED(os.waitpid(recorder.pid, os.WUNTRACED)[1])
    assert status_field(pid, "State") in "tT"
    os.killpg(recorder.pid, signal.SIGCONT)
    wait_until(lambda: status_field(pid, "State") == "S")
    os.killpg(recorder.pid, signal.SIGINT)
    recorder.communicate(timeout=TIME_LIMIT)
    assert recorder.returncode == 5


def test_refusals(optimised_ftr):
    done = subprocess.run(["strace", "-f", "-o", "log", optimised_ftr.path, "record", "--syscalls",
                           "touch", "ran"], capture_output=True, text=True, timeout=TIME_LIMIT)
    assert done.returncode == 125 and "already traces the program" in done.stderr
    done = subprocess.run(["strace", "-e", "inject=ptrace:error=EPERM", "-o", "log",
                           optimised_ftr.path, "record", "--syscalls", "touch", "ran"],
                          capture_output=True, text=True, timeout=TIME_LIMIT)
    assert done.returncode == 125 and "ptrace: Operation not permitted" in done.stderr
    assert not os.path.exists("ran") and not os.path.exists("ftr.data")


def leaf(name, start, end, *inner, **flags):
    return call(Function(f"sys_{name}", module="[kernel]", style=SYSCALL), start * US, end * US,
                *inner, **flags)


def write_calls():
    tracefile.write(
        leaf("openat", 0, 2, result="-ENOENT"),
        call("main", 10 * US, 100 * US,
             leaf("openat", 10, 14, result=3), leaf("openat", 20, 21, result="-EACCES"),
             leaf("openat", 30, 31, result="-ENOENT"), leaf("read", 40, 72, result=-5000),
             call("sys_own", 80 * US, 90 * US, result="-EIO")),
        leaf("exit_group", 100, 200, exit_flags=UNFINISHED))


def test_text(ftr):
    write_calls()
    text = ftr("report", "--group-by", "syscall").stdout.splitlines()
    assert "# 5 system calls in 40.000 us, of which 3 failed" in text
    assert [" ".join(line.split()) for line in text[-3:]] == [
        "32.000 us 80.00% 32.000 us 1 read",
        "8.000 us 20.00% 2.000 us 4 3 openat (2 ENOENT, 1 EACCES)",
        "# Not counted, since they never returned: 1 exit_group"]


def test_data(ftr):
    write_calls()
    assert table(ftr, "-F", "main")["openat"] == {
        "name": "openat", "total_ns": 6 * US, "calls": 3, "errors": 2, "unfinished": 0,
        "errors_by_name": {"EACCES": 1, "ENOENT": 1}}
    assert list(table(ftr, "-s", "name")) == ["exit_group", "openat", "read"]
    text = ftr("report", "--group-by", "syscall", "--format", "csv", "-s", "errors", "--top", "1")
    assert list(csv.reader(text.stdout.splitlines())) == [
        ["name", "total_ns", "calls", "errors", "unfinished", "errors_by_name"],
        ["openat", "8000", "4", "3", "0", "ENOENT=2 EACCES=1"]]


def test_compensation(ftr):
    trace = Trace()
    trace.cost(4 * US, 2 * US, style=SYSCALL)
    trace.thread(call("main", 0, 100 * US,
                      leaf("clone", 20, 50, TracerWork(30 * US, 40 * US), result=1)))
    trace.write()
    assert table(ftr, "--compensate")["clone"]["total_ns"] == 18 * US


def test_runs_give_medians(ftr):
    trace = Trace()
    for run, failures in enumerate([1, 9, 2]):
        if run:
            trace.next_run()
        trace.thread(*(leaf("read", 100 * run + i, 100 * run + i + 1, result="-EIO")
                       for i in range(failures)))
    trace.write()
    row = table(ftr)["read"]
    assert (row["calls"], row["total_ns"], row["errors_by_name"]) == (2, 2 * US, {"EIO": 2})


def test_strange_results_stay_text(ftr):
    tracefile.write(*(leaf("a\x1b", i, i + 1, result=f"-E{i}\x1b" + "X" * 99) for i in range(200)))
    assert "\x1b" not in ftr("report", "--group-by", "syscall").stdout
    row = table(ftr)["a\x1b"]
    assert row["errors"] == 200 and collections.Counter(row["errors_by_name"].values()) == {1: 160}


def test_bad_requests(ftr):
    tracefile.write(call("main", 0, US))
    assert "record with --syscalls" in ftr("report", "--group-by", "syscall", status=1).stderr
    for options in ["-f", "self"], ["--task"], ["--srcline"], ["-s", "self"]:
        ftr("report", "--group-by", "syscall", *options, status=2)


def test_no_call_is_made_that_the_programs_filter_may_forbid(ftr):
    built = build("kernel/ignored_signals.c", style=None)
    assert int(ftr("record", "--syscalls", built, "writev-sandbox").stdout.split()[0]) > 0
