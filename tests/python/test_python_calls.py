"""Which calls a Python trace has, and under which callers."""

import pstats
import re
from pathlib import Path

import pytest

from support.building import build
from support.pythons import (OTHERS, SYSTEM, VARIED, functions, labelled, minor, needs, outline,
                             own_calls, untraced)
from support.views import nodes_by_path, rows

# It calls every kind of built-in, and reaches Python code in every way.
BUILTINS = """
import collections, itertools, marshal, math, time
class Stack(list):
    def append(self, item): super().append(item)
    def __add__(self, other): return len(self)
    @property
    def top(self): return self.__getitem__(-1)
def call(function, *arguments): return function(*arguments)
def nest(depth): return depth and sum(map(nest, [depth - 1] * 2))
def main():
    stack = Stack()
    for number in range(300):
        stack.append(number)
        call(nest if number < 200 else abs, 1)
        stack + stack.top
    sorted(stack, key=lambda item: math.sqrt(item))
    marshal.loads(marshal.dumps(dict.fromkeys("ab")))
    str.maketrans("a", "b"), str.upper("a"), collections.deque().append(1)
    list(itertools.chain.from_iterable([])), nest(4), time.sleep(0)
    try:
        math.sqrt(-1)
    except ValueError:
        next(item for item in stack)
"""


def test_counts_equal_cprofile(optimised_ftr, python):
    printed = untraced(python, "-m", "cProfile", "-o", "profile", VARIED).stdout
    expected = {(line, name.split(".")[-1]): figures[1] for (file, line, name), figures
                in pstats.Stats("profile").stats.items() if file == VARIED}
    result = optimised_ftr("record", "--python", python, VARIED)
    found = functions(optimised_ftr, "varied.py")
    assert result.stdout == printed and "warning" not in result.stderr
    assert {(row["line"], row["name"].split(".")[-1]): row["calls"] for row in found} == expected
    assert expected[6, "fib"] == 177
    assert {row["name"] for row in found} >= {
        "Shape.Corner.angle.<locals>.half.<locals>.<lambda>", "Shape.area.<locals>.<genexpr>",
        "Shape.Corner", "main.<locals>.<lambda>", "größe"}


def counts_of(path):
    """Calls and primitive calls, in all and from each caller. Classes' names are left out."""
    def name(key):
        words = key[2].strip("<>").split()
        # cProfile names a method that a subclass overrides by the subclass's function.
        word = words[1 if words[0] in ("method", "function") else -1]
        return key[1], word.split(".")[-1].strip("'<>")

    return sorted((name(key), figures[:2], sorted((name(caller), arc[:2])
                                                  for caller, arc in figures[4].items()))
                  for key, figures in pstats.Stats(path).stats.items() if "_lsprof" not in key[2])


def test_builtins_and_callers_equal_cprofile(optimised_ftr, run, python):
    run(BUILTINS + "import gc; gc.disable(); main()")
    optimised_ftr("dump", "-F", "main", "-o", "ours.pstats")
    Path("app.py").write_text(BUILTINS + """import cProfile, gc; gc.disable()
profiler = cProfile.Profile(); profiler.runcall(main); profiler.dump_stats("theirs")""")
    untraced(python, "app.py")
    assert counts_of("ours.pstats") == counts_of("theirs")
    assert pstats.Stats("ours.pstats").stats.keys() >= {
        ("~", 0, "<built-in method time.sleep>"), ("~", 0, "<method 'append' of 'list' objects>"),
        ("~", 0, "<method 'append' of 'collections.deque' objects>")}
    assert labelled(optimised_ftr, "-F", "main").items() >= {
        "builtins.list.append": 300, "builtins.abs": 100, "marshal.loads": 1, "math.sqrt": 301,
        "builtins.dict.fromkeys": 1, "builtins.str.maketrans": 1, "builtins.str.upper": 1,
        "collections.deque.append": 1, "itertools.chain.from_iterable": 1}.items()


@pytest.mark.parametrize("python", [path for path in [SYSTEM, *OTHERS] if minor(path) >= 12])
def test_functions_that_cython_makes(optimised_ftr, run, python):
    """Built for profiling, they also report calls that have no frame."""
    headers = untraced(python, "-c", "import sysconfig; print(sysconfig.get_path('include'))")
    build("python/like_cython.c", style=None, output="like_cython.so",
          flags=[f"-I{headers.stdout.strip()}", "-shared", "-fPIC"])
    run("""
        import like_cython, types
        def leaf(): pass
        def main():
            like_cython.apply(leaf)
            types.MethodType(like_cython.apply, leaf)()
            leaf()
        main()
        """)
    one = ["  like_cython.apply", "    profiled", "      leaf"]
    one = one if minor(python) >= 13 else ["  like_cython.apply", "    leaf"]
    assert outline(optimised_ftr, "-F", "main") == ["main", *one, *one, "  leaf"]


COLLECTING = """
    import gc, sys
    class Cycle:
        def __del__(self): pass
    def main():
        cycle = Cycle()
        cycle.self = cycle
        del cycle
        gc.collect()
    def churn():
        before = sum(generation["collections"] for generation in gc.get_stats())
        gc.enable()
        kept = [[] for _ in range(100000)]
        gc.disable()
        print(sum(generation["collections"] for generation in gc.get_stats()) - before)
    gc.disable()
    main(), churn()
    """


def test_collections_are_calls(optimised_ftr, run):
    collections = int(run(COLLECTING).stdout)
    assert outline(optimised_ftr, "-F", "main") == [
        "main", "  gc.collect", "    <garbage collection>", "      Cycle.__del__"]
    assert labelled(optimised_ftr, "-F", "churn")["<garbage collection>"] == collections > 0


@pytest.mark.parametrize("when", ["recording", "reading"])
def test_no_builtins(optimised_ftr, run, when):
    run(COLLECTING, record=["--no-builtins"] * (when == "recording"))
    assert outline(optimised_ftr, "-F", "main", *["--no-builtins"] * (when == "reading")) == [
        "main", "  Cycle.__del__"]


@pytest.mark.parametrize("when", ["recording", "reading"])
def test_no_libcall_leaves_the_users_code(optimised_ftr, run, when):
    Path("env/site-packages").mkdir(parents=True)
    Path("env/site-packages/installed.py").write_text("def apply(function): function()")
    Path("mine.py").write_text("def leaf(): len('')")
    run("""
        import dataclasses, mine, sys, textwrap
        sys.path.append(sys.path[0] + "/env/site-packages")
        import installed
        Point = dataclasses.dataclass(type("Point", (), {"__annotations__": {"x": int}}))
        def main():
            textwrap.fill("a b", 1), installed.apply(mine.leaf), Point(1)
        main()
        """, record=["--no-libcall"] * (when == "recording"))
    assert outline(optimised_ftr, *["--no-libcall"] * (when == "reading")) == [
        "<module>", "  import dataclasses", "  import mine", "    mine.<module>",
        "  import textwrap", "  import installed", "  main", "    mine.leaf", "    Point.__init__"]


def paths(ftr, *options):
    return {" ".join(path): node["calls"] for path, node in nodes_by_path(ftr, *options)}


PAUSED = {
    "coroutine": ("async def", "await Pause()", "task(n)", "other.send(None)"),
    "generator": ("def", "yield", "task(n)", "other.send(None)"),
    "greenlet": ("def", "hub.switch()", "greenlet.greenlet(lambda n=n: task(n))", "other.switch()")}


@pytest.mark.parametrize("kind", PAUSED)
def test_a_condition_holds_for_a_call_that_goes_on(optimised_ftr, run, python, kind):
    define, pause, create, resume = PAUSED[kind]
    if kind == "greenlet":
        needs(python, "greenlet")
    run(f"""
        {"import greenlet; hub = greenlet.getcurrent()" * (kind == "greenlet")}
        class Pause:
            def __await__(self): yield
        def leaf(n): pass
        {define} task(n):
            n *= 10
            leaf(n)
            {pause}
            leaf(n + 1)
        for other in [{create} for n in (1, 2, 3)] * 2:
            try:
                {resume}
            except StopIteration:
                pass
        """, site=True, record=["-A", "leaf", "-F", "task@if:arg1==2"])
    assert re.findall(r"leaf\((\d+)\)", optimised_ftr("replay").stdout) == ["20", "21"]


@pytest.mark.parametrize("own_tracer", ["", "greenlet.settrace(lambda *_: None)"])
@pytest.mark.parametrize("options", [[], ["--no-builtins"]])
def test_greenlets_have_their_own_stacks(optimised_ftr, run, python, own_tracer, options):
    needs(python, "greenlet")
    run(f"""
        import greenlet
        def leaf(): pass
        def pause(_=None): hub.switch()
        def task():
            for _ in range(3):
                pause()
                leaf()
        def sorting():
            sorted([1, 2], key=lambda item: pause() or leaf() or item)
        def doomed():
            try:
                pause()
            finally:
                leaf()
        def main():
            others = [greenlet.greenlet(work) for work in (task, task, sorting)]
            while not all(other.dead for other in others):
                for other in others:
                    other.dead or other.switch()
                leaf()
            last = greenlet.greenlet(doomed)
            last.switch()
            last.throw()
        hub = greenlet.getcurrent()
        {own_tracer}
        main()
        """, site=True, record=options)
    found = paths(optimised_ftr, "--no-libcall", "-H", r"^import |<genexpr>|<listcomp>")
    assert found == {
        "<module>": 1, "<module> main": 1, "<module> main leaf": 4, "task": 2, "task pause": 6,
        "task leaf": 6, "sorting": 1, "sorting sorting.<locals>.<lambda>": 2,
        "sorting sorting.<locals>.<lambda> pause": 2, "sorting sorting.<locals>.<lambda> leaf": 2,
        "doomed": 1, "doomed pause": 1, "doomed leaf": 1}
    assert "inferred" not in optimised_ftr("replay").stdout


@pytest.mark.parametrize("patterns", [".@gevent", ".@gevent;.@greenlet"])
def test_greenlets_among_machine_calls(optimised_ftr, patterns):
    needs(SYSTEM, "gevent")
    Path("app.py").write_text("""import gevent
def leaf(): pass
def task():
    for _ in range(20): gevent.sleep(0), leaf()
gevent.joinall([gevent.spawn(task) for _ in range(3)])""")
    optimised_ftr("record", "-P", patterns, "app.py", env={"PATH": "/usr/bin"})
    assert optimised_ftr.calls("--frames", "native")
    assert paths(optimised_ftr, "--no-libcall", "--frames", "python", "-H", "^import |<listcomp>") \
        == {"<module>": 1, "task": 3, "task leaf": 60}


def test_a_greenlet_that_sleeps_does_not_get_the_hubs_wait(optimised_ftr):
    needs(SYSTEM, "gevent")
    Path("app.py").write_text("""import gevent
def sleeper(): gevent.sleep(0.05)
gevent.joinall([gevent.spawn(sleeper) for _ in range(3)])""")
    optimised_ftr("record", SYSTEM, "app.py")
    assert rows(optimised_ftr)["sleeper"]["calls"] == 3
    # The hub waits after the last of them has gone to sleep, and before the first wakes.
    text = optimised_ftr("dump", "--no-sched").stdout
    asleep = text[:text.index("sleeper [resumed]")].rsplit("sleeper [inferred] [suspended]")[-1]
    times = [(int(line.split()[0]), line) for line in asleep.splitlines()[1:]]
    _, waiting = max((later - time, line) for (time, line), (later, _) in zip(times, times[1:]))
    assert "loop.run" in waiting


def test_workers_add_nothing_to_their_parents_calls(optimised_ftr, run):
    result = run("""
        import multiprocessing
        def work(number): return number
        def main():
            with multiprocessing.get_context("fork").Pool(3) as pool:
                assert pool.map(work, range(30)) == [*range(30)]
        main()
        """)
    assert "was in" not in result.stderr + optimised_ftr("replay").stdout
    assert "warning" not in result.stderr and own_calls(optimised_ftr)["work"] == 30
    main = rows(optimised_ftr, "-F", "__main__.main", "--no-samples")["main"]
    assert main["total_ns"] == main["total_max_ns"]
    assert paths(optimised_ftr, "--no-libcall")["<forked child> work"] == 30


def test_a_pools_end_saves_no_snapshot(run):
    result = run("""
        import multiprocessing, time
        with multiprocessing.get_context("fork").Pool(2) as pool:
            pool.map(abs, range(9))
        time.sleep(0.3)
        """, record=["--ring", "4M"])
    assert not Path("ftr.data.1").exists(), result.stderr


def test_a_worker_that_crashes_is_still_shown(run):
    result = run("""
        import os
        def work(): os.kill(os.getpid(), 11)
        os.waitpid(os.fork() or work(), 0)
        """)
    assert "was killed by SIGSEGV" in result.stderr and "#1  work" in result.stderr


def test_deep_recursion_and_deep_imports(optimised_ftr, run):
    for number in range(300):
        Path(f"link{number}.py").write_text(f"import link{number + 1}" * (number < 299))
    result = run("""
        import sys, threading
        sys.setrecursionlimit(20000)
        def descend(depth): depth and descend(depth - 1)
        threading.stack_size(256 << 20)
        threading.Thread(target=lambda: (descend(5000), __import__("link0"))).start()
        """)
    assert "0 lost" in result.stderr and own_calls(optimised_ftr)["descend"] == 5001
    assert labelled(optimised_ftr, "--group-by", "import")["import link299"] == 1


def test_triggers_act_while_recording(optimised_ftr, run):
    result = run("""
        def before(): pass
        def start(): pass
        def between(): pass
        def stop(): pass
        before(), start(), between(), stop(), before()
        """, record=["--trace", "off", "-T", "start@trace_on", "-T", "stop@trace_off"])
    assert "warning" not in result.stderr
    assert labelled(optimised_ftr) == {"start": 1, "between": 1}


def test_values(optimised_ftr, run, python):
    run(r"""
        import collections, weakref
        class Loud(list):
            def __len__(self): raise SystemExit(1)
            __repr__ = __str__ = __iter__ = __getattribute__ = __len__
        class Number(int):
            __repr__ = __index__ = __int__ = Loud.__len__
        class Plain: pass
        def show(*_): pass
        def one(value): return value
        def two(first, second=2, *, third): raise KeyError
        def numbers(limit): yield limit
        def frees(value):
            reference = weakref.ref(value)
            del value
            return reference() is None
        for value in (None, True, -7, 10 ** 30, 10 ** 9999, 0.1, 2.0, 1 - 2j, Number(3),
                      'é"\n\0\udc80', "x" * 40, b"\xff", Loud([1, 2]), (), {1: 2}, {1},
                      collections.deque("abc"), Plain(), Plain):
            one(value)
        try:
            two(1, third="c")
        except KeyError:
            [*numbers(5)], frees([Plain()].pop())
        """, record=["-A", "one;numbers;frees", "-A", "two@arg1,arg3", "-R", "two;numbers;frees",
                     "--string-limit", "16"])
    lines = optimised_ftr("replay", "-f", "none", "--no-libcall", "--no-comment").stdout.split("\n")
    assert [line.strip()[4:-2] for line in lines if " one(" in line] == [
        "None", "True", "-7", "1" + "0" * 30, "<int>", "0.1", "2.0", "1-2j", "3",
        r'"é\"\n\x00\udc80"', '"' + "x" * 16 + '"...', r'b"\xff"', "<Loud len=2>", "<tuple len=0>",
        "<dict len=1>", "<set len=1>", "<collections.deque len=3>", "<Plain>", "<class Plain>"]
    raised = "<raised KeyError>" if minor(python) >= 12 else "<raised>"
    # Before 3.11 a caller keeps its arguments alive.
    assert [line.strip() for line in lines if " = " in line] == [
        f'two(1, "c") = {raised};', "numbers(5) = 5;", "/* resumed */ numbers(5) = None;",
        f"frees(<Plain>) = {minor(python) >= 11};"]


def test_values_leave_the_program_as_it_is(optimised_ftr, run):
    result = run("""
        import signal, sys
        def one(value): return lambda: value
        def body(*_): pass
        def alarm(*_): raise KeyError
        kept = []
        sys.settrace(lambda frame, *_: kept.append(frame.f_locals))
        one(-3 ** 99)
        sys.settrace(None)
        exec(body.__code__)
        signal.signal(signal.SIGALRM, alarm)
        for _ in range(20):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.001)
                while True: one(1 << 1000)
            except KeyError:
                pass
        print(kept[0]["value"])
        """, record=["-A", "one;body"])
    assert result.stdout == f"{-3 ** 99}\n"
    assert f"one({-3 ** 99})" in optimised_ftr("replay", "-F", "one").stdout


def test_setting_no_profiler_ends_nothing(optimised_ftr, run):
    result = run("import sys\ndef work(): pass\nsys.setprofile(None)\nwork()")
    assert "warning" not in result.stderr and own_calls(optimised_ftr) == {"work": 1}


def test_values_that_cannot_be_had(ftr):
    Path("app.py").write_text("def wide(%s): len('')\nwide(*['x' * 5000] * 70)"
                              % ", ".join(f"a{number}" for number in range(70)))
    said = ftr("record", "-A", "wide;len", "-R", "wide@retval/x", "--string-limit", "4096",
               SYSTEM, "-S", "app.py").stderr
    assert "values of builtins.len: those of built-ins" in said
    assert "values of wide: Python's are shown by their types" in said
    row, = ftr.json("report", "--group-by", "value", "-F", "wide", "-D", "1")["functions"]
    assert row["arguments"] == ['"' + "x" * 4096 + '"...'] * 7 + ["..."]


def test_a_generator_has_its_own_arguments_in_any_thread(optimised_ftr, run):
    """Each frame takes the address of the last, and every other one is closed before it begins."""
    run("""
        import threading
        def leaf(n): pass
        def task(n):
            yield
            leaf(n)
        for n in 1, 2, 3:
            other = task(n)
            next(other)
            thread = threading.Thread(target=list, args=[other])
            thread.start()
            thread.join()
            del thread, other
            task(100).close()
        """, record=["-A", "task", "-A", "leaf"])
    replay = optimised_ftr("replay", "-f", "none", "-F", "task").stdout
    assert re.findall(r"task\((\d*)\) {\n *leaf\((\d)\)", replay) == [(n, n) for n in "123"]
    assert [replay.count(f"task({n})") for n in "123"] == [2, 2, 2]
    weight = optimised_ftr.json("report", "--weight", "task@arg1,if:arg1<100")["total_weight"]
    assert weight == 1 + 2 + 3
