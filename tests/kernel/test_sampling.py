"""Recording samples, of programs that know where they spend their time."""

import os
import re
import resource
import shutil
import signal
import subprocess
from collections import Counter, namedtuple
from pathlib import Path

import pytest

from support import trace_bytes as tb
from support.building import build
from support.marks import needs_perf
from support.paths import BUILD, PROGRAMS
from support.running import TIME_LIMIT, limited, wait_until, wait_until_asleep
from support.tracefile import CALL_LINES, FUNCTIONS, MODULES, SAMPLED_ADDRESSES, SAMPLES, SITES

Sample = namedtuple("Sample", "thread function module in_tracer line weight")
SOURCE = (PROGRAMS / "kernel/sampled.c").read_text().splitlines()
HOT_LINE = next(number for number, line in enumerate(SOURCE, 1) if "the hot line" in line)
NO_KERNEL = "(ftr: the kernel was not sampled: .*\n)?"


def table(kind, fields):
    """The first fields of the trace's records, by number."""
    return {number: [field if isinstance(field, int) else field.decode()
                     for field in record[:fields]]
            for number, record in tb.table(Path("ftr.data").read_bytes(), kind).items()}


def samples():
    modules, functions, addresses = table(MODULES, 1), table(FUNCTIONS, 4), table(SAMPLED_ADDRESSES,
                                                                                  5)
    found = []
    for head, body in tb.bodies(Path("ftr.data").read_bytes(), SAMPLES):
        numbers = tb.varints(body)
        for address, weight in zip(numbers[1::4], numbers[3::4]):
            function, _, flags, _, line = addresses[address]
            module, _, _, name = functions[function]
            if name != "[blocked]":
                found.append(Sample(head[0], name, os.path.basename(modules[module][0]),
                                    bool(flags & 1), line, weight))
    return found


def threads_of(function):
    return {sample.thread for sample in samples() if sample.function == function}


def plain(*flags):
    return build("kernel/sampled.c", style=None, flags=list(flags))


def test_sites_have_the_lines_of_their_calls(ftr):
    ftr("record", "--no-libcall", build("kernel/sampled.c", style="pg"), "faults")
    functions, sites = table(FUNCTIONS, 4), table(SITES, 1)
    assert {functions[sites[site][0]][3]: SOURCE[line - 1].strip()
            for site, _, line in table(CALL_LINES, 3).values()} == {
                "touch_pages": "touch_pages();"}


@needs_perf
@pytest.mark.parametrize("flags", [[], ["-static"], ["-no-pie"]])
def test_a_program_needs_no_instrumentation(ftr, flags):
    said = ftr("record", "--sample", plain(*flags), "main").stderr
    count = len(samples())
    assert re.fullmatch(rf"{NO_KERNEL}ftr: 0 calls, {count} samples, 1 thread, .* 0 lost\n", said)
    assert Sample(1, "in_main", "sampled", False, HOT_LINE, 250_000) in samples()
    assert {sample.line - HOT_LINE for sample in samples() if sample.function == "in_main"} <= {
        -1, 0, 1}
    info = ftr.json("info")
    assert info["sampling"]["events"].pop()["name"] == "blocked"
    assert info["sampling"] == {"lost_samples": 0, "events": [
        {"name": "cpu-clock", "hz": 4000, "samples": count, "weight": count * 250_000,
         "tracer_samples": sum(sample.in_tracer for sample in samples())}]}
    assert [(thread["name"], thread["samples"]) for thread in info["threads"]] == [
        ("sampled", count)]
    assert [(process["command"][1], process["ended_by"]) for process in info["processes"]] == [
        ("main", "exit")]
    assert f": {count} of cpu-clock at 4,000 Hz" in ftr("info").stdout


@needs_perf
@pytest.mark.parametrize("style", [None, "pg", "cyg"])
def test_threads_forks_and_execs_have_one_record_each(ftr, style):
    said = ftr("record", "--sample", build("kernel/sampled.c", style=style), "family").stderr
    info = ftr.json("info")
    assert f"{len(info['threads'])} threads" in said
    (worker,), (child,), (again,) = map(threads_of, ["in_thread", "in_child", "in_main"])
    assert threads_of("before_hooks") == {worker}
    worker, child, again = (info["threads"][number - 1] for number in (worker, child, again))
    assert worker["name"] == "worker" and child["pid"] == again["pid"] != worker["pid"]
    assert all(bool(thread["calls"]) == bool(style) for thread in (worker, child, again))
    assert [process["ended_by"] for process in info["processes"]] == ["exit", "exec", "exit"]
    assert len({(row["tid"], row["process"]) for row in info["threads"]}) == len(info["threads"])
    functions = [tuple(function) for function in table(FUNCTIONS, 4).values()]
    assert len({(module, address, name) for module, address, _, name in functions}) == len(
        functions)
    assert [os.path.basename(row["path"]) for row in info["modules"]].count("libc.so.6") <= 1


@needs_perf
def test_runs_accumulate_and_warm_ups_do_not(ftr):
    ftr("record", "--hz", "1000", "--repeat", "2", "--warmup", "1", plain(), "main")
    assert threads_of("in_main") == {1, 2}
    assert {sample.weight for sample in samples()} == {1_000_000}
    assert [process["run"] for process in ftr.json("info")["processes"]] == [1, 2]
    for view in "report", "graph", "callers in_main", "dump --format callgrind":
        text = ftr(*view.split()).stdout
        assert "Means of 2 runs" in text and "Medians" not in text and "TOTAL \u00b1" not in text


@needs_perf
@pytest.mark.parametrize("options", [[], ["--force"]], ids=["no calls", "library calls"])
def test_a_filter_of_record_is_said_to_leave_samples_alone(ftr, options):
    said = ftr("record", "--sample", *options, "-F", "in_main", plain(), "main").stderr
    assert "give them when reading" in said and "matches no" not in said


@needs_perf
def test_every_page_fault_is_taken(ftr):
    ftr("record", "--sample-event", "page-faults", plain(), "faults")
    (_, count), = Counter(sample for sample in samples()
                          if sample.function == "touch_pages").most_common(1)
    assert count == 300


@needs_perf
def test_plts_and_the_vdso_are_named(optimised_ftr):
    optimised_ftr("record", "--sample-event", "page-faults", plain(), "plt")
    assert threads_of("getppid@plt")
    optimised_ftr("record", "--sample", plain(), "clock")
    assert {sample.function for sample in samples() if sample.module == "[vdso]"} - {"[unknown]"}


@needs_perf
@pytest.mark.parametrize("style, flags, options", [
    ("pg", [], []), (None, [], ["-P", "tiny"]), ("pg", ["-static", BUILD / "libmcount.a"], [])])
def test_the_tracers_code_is_flagged(optimised_ftr, style, flags, options):
    optimised_ftr("record", "--hz", "10000", *options,
                  build("kernel/sampled.c", style=style, flags=flags), "calls")
    tracer = {sample.function for sample in samples() if sample.in_tracer}
    program = {sample.function for sample in samples() if not sample.in_tracer}
    assert "return_hook" in tracer - program and not {"main", "tiny"} & tracer
    assert not [name for name in program if name in ("[unknown]", "[anonymous code]")]


@needs_perf
def test_compiled_code_is_named_by_its_perf_map(ftr):
    os.unlink(ftr("record", "--sample", plain(), "jit").stdout.strip())
    assert {sample.function for sample in samples() if sample.module == "[anon]"} == {
        "made at run time", "[anonymous code]"}


@needs_perf
def test_libraries_that_reuse_an_address_are_told_apart(ftr):
    Path("plugin.c").write_text("static void inner(long n) { for (volatile long i = n; i--;); }\n"
                                "void spin(long n) { inner(n); }\n")
    for name, flags in ("a.so", []), ("b.so", ["-s", "-Wl,--build-id=none"]):
        build(Path("plugin.c"), style=None, flags=["-shared", "-fPIC", *flags], output=name)
    ftr("record", "--sample", plain(), "plugins", "./a.so", "./b.so")
    places = [(sample.module, sample.function) for sample in samples()
              if sample.module in ("a.so", "b.so") and sample.function in ("inner", "")]
    assert places == sorted(places) and set(places) == {("a.so", "inner"), ("b.so", "")}


@pytest.fixture
def server():
    """It does some work for each byte of its input, and ends with that."""
    shutil.copy(plain(), "server")
    with subprocess.Popen(["./server", "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as process:
        assert process.stdout.readline() == b"ready\n"
        yield process
    assert process.returncode == 0


def ask(server):
    server.stdin.write(b".")
    assert server.stdout.readline() == b"done\n"


def attach(ftr, server, *options):
    recorder = subprocess.Popen([ftr.path, "record", "-p", str(server.pid), *options], text=True,
                                stderr=subprocess.PIPE,
                                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert "Ctrl-C" in recorder.stderr.readline()
    return recorder


@needs_perf
@pytest.mark.parametrize("interrupted", [True, False])
def test_a_running_process_is_sampled_with_all_that_it_starts(ftr, server, interrupted):
    os.unlink("server")
    recorder = attach(ftr, server)
    ask(server)
    if interrupted:
        recorder.send_signal(signal.SIGINT)
    else:
        server.stdin.close()
    assert re.fullmatch(f"{NO_KERNEL}ftr: 0 calls, .* 0 lost\n",
                        recorder.communicate(timeout=TIME_LIMIT)[1])
    assert recorder.returncode == 0
    assert [len(threads_of(name)) for name in ("in_thread", "in_child")] == [1, 1]
    info = ftr.json("info")
    assert info["complete"] and info["command"] == ["./server", "serve"]
    assert info["processes"][0]["ended_by"] == ("unknown" if interrupted else "exit")
    assert server.pid in {info["threads"][n - 1]["pid"] for n in threads_of("in_main")}
    if interrupted:
        ask(server)


@needs_perf
def test_an_idle_process_shows_where_it_is_blocked(ftr, server):
    for tid in os.listdir(f"/proc/{server.pid}/task"):
        wait_until_asleep(tid)
    idle = ["record", "-p", str(server.pid), "--duration", "30ms"]
    assert "warning" not in ftr(*idle).stderr
    stacks = ftr("dump", "--format", "folded").stdout.replace(" [sampled]", "").splitlines()
    assert all(";[blocked] " in stack for stack in stacks)
    assert any(re.match("main;.*read", stack) for stack in stacks), stacks
    assert not ftr.json("report", "--time", "cpu")["functions"]
    assert "no samples" in ftr(*idle, "--no-sched").stderr
    ask(server)


@needs_perf
def test_a_killed_recorder_leaves_named_samples(ftr, server):
    recorder = attach(ftr, server)
    ask(server)
    wait_until(lambda: "in_main" in ftr("report").stdout)
    recorder.kill()
    recorder.communicate()
    result = ftr("report")
    assert "in_main" in result.stdout and "incomplete" in result.stderr
    ask(server)


@needs_perf
def test_lost_samples_are_counted(ftr):
    script = "kill -STOP $PPID; " + '"$0" faults; ' * 100 + "kill -CONT $PPID"
    cpu = str(min(os.sched_getaffinity(0)))
    said = ftr("record", "--sample-event", "page-faults", "--no-libcall", "--cpu", cpu, "sh", "-c",
               script, plain("-static")).stderr
    sampling = ftr.json("info")["sampling"]
    assert f"lost at least {sampling['lost_samples']:,} samples" in said
    assert sampling["lost_samples"] + sampling["events"][0]["samples"] >= 100 * 300


def refusal(ftr, *options):
    said = ftr("record", *options, status=125).stderr
    assert not Path("ftr.data").exists() and not Path("ran").exists()
    return said


@needs_perf
def test_only_a_process_can_be_attached_to(ftr, server):
    thread = next(tid for tid in os.listdir(f"/proc/{server.pid}/task") if int(tid) != server.pid)
    assert "is a thread" in refusal(ftr, "-p", thread)
    assert "there is none" in refusal(ftr, "-p", "2000000000")


@needs_perf
def test_a_rate_above_the_kernels_limit_is_refused(ftr):
    limit = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    if limit >= 100_000:
        pytest.skip("the kernel allows every rate that ftr does")
    assert "perf_event_max_sample_rate" in refusal(ftr, "--hz", str(limit + 1), "touch", "ran")


@needs_perf
@pytest.mark.skipif(any(Path("/sys/bus/event_source/devices").glob("cpu*")),
                    reason="this machine has hardware counters")
def test_a_missing_hardware_counter_is_named(ftr):
    assert "no hardware counter" in refusal(ftr, "--sample-event", "cycles", "touch", "ran")


@pytest.mark.parametrize("limit", [7, 8])
def test_too_few_descriptors_are_named(optimised_ftr, server, limit):
    assert "ulimit -Hn" in optimised_ftr("record", "-p", str(server.pid), "--duration", "1ms",
                                         status=125,
                                         preexec_fn=limited(resource.RLIMIT_NOFILE, limit)).stderr


@pytest.mark.parametrize("options, words", [
    (["-p", "2000000000", *option], f"{option[0]} cannot go with -p")
    for option in (["--repeat", "2"], ["--warmup", "1"], ["--cpu", "0"], ["-U", "."], ["-F", "f"],
                   ["--max-overhead", "5%"])] + [
    (["-p", "2000000000", "true"], "cannot go with a program"),
    (["--duration", "1s", "true"], "needs -p"),
    (["-p", "2000000000", "--duration", "0"], "needs a time"),
    (["--hz", "0", "true"], "--hz"),
    (["--sample-event", "x", "true"], "page-faults")])
def test_options_that_cannot_work_are_refused(optimised_ftr, options, words):
    assert words in optimised_ftr("record", *options, status=2).stderr
