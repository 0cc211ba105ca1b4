"""record --python, on the system's interpreter and those that FTR_PYTHONS lists."""

import os
import re
import textwrap
from pathlib import Path

import pytest

from support.building import build
from support.paths import BUILD
from support.pythons import OTHERS, SYSTEM, functions, minor, outline, own_calls, untraced


def embedding(python):
    """Its prefix, its headers and its shared library."""
    prefix, headers, folder, version = untraced(python, "-c", """if 1:
        from sysconfig import get_config_vars
        print(*get_config_vars("prefix", "INCLUDEPY", "LIBDIR", "LDVERSION"))""").stdout.split()
    library = f"{folder}/libpython{version}.so.1.0"
    if not os.path.exists(library):
        pytest.skip("this build has no shared library")
    return prefix, headers, library


def test_imports_equal_importtime(optimised_ftr, python):
    listing = untraced(python, "-X", "importtime", "-c", "pass").stderr.splitlines()[1:]
    expected = [line.split("|")[2][1:] for line in listing]
    optimised_ftr("record", "--python", python, "-c", "pass")
    # importtime lists an import when it ends, indented by the imports around it.
    ended, stack = [], []
    for line in [*outline(optimised_ftr, "-r", "0~"), ""]:
        indent = len(line) - len(line.lstrip())
        while stack and stack[-1][0] >= indent:
            name = stack.pop()[1]
            ended.append("  " * len(stack) + name)
        if line.lstrip().startswith("import "):
            stack.append((indent, line.split()[1]))
    assert "encodings" in expected and ended == expected


def test_generators_and_exceptions_nest(optimised_ftr, run):
    run("""
        def leaf(): pass
        def numbers():
            yield leaf()
            raise KeyError
        def top():
            try:
                for _ in numbers(): leaf()
            except KeyError:
                leaf()
        top()
        """)
    assert outline(optimised_ftr, "-F", "top") == [
        "top", "  numbers", "    leaf", "  leaf", "  numbers", "  leaf"]


def test_imports_by_function_and_failed_ones(optimised_ftr, run):
    Path("plugin.py").touch()
    run("""
        import importlib
        for _ in range(3):
            importlib.import_module("plugin")
        try:
            import absent
        except ImportError:
            pass
        """)
    calls = optimised_ftr.calls()
    assert (calls["import plugin"], calls["import absent"]) == (1, 1)


def test_threads_and_forks(optimised_ftr, run):
    run("""
        import _thread, os, threading
        def step(): pass
        def work():
            for _ in range(100): step()
        def raw(lock):
            work()
            lock.release()
        def start_some():
            threads = [threading.Thread(target=work) for _ in range(4)]
            for thread in threads: thread.start()
            for thread in threads: thread.join()
        def in_child(depth):
            pid = os.fork()
            if pid:
                assert not os.waitpid(pid, 0)[1]
                return
            start_some()
            if depth: in_child(depth - 1)
            os._exit(0)
        start_some()
        in_child(1)
        lock = _thread.allocate_lock()
        lock.acquire()
        _thread.start_new_thread(raw, (lock,))
        lock.acquire()
        """)
    calls = own_calls(optimised_ftr)
    assert [calls[name] for name in ("step", "work", "raw", "in_child")] == [1300, 13, 1, 2]


def test_reused_code_addresses(optimised_ftr, run):
    result = run("""
        import gc
        addresses = set()
        for n in range(200):
            scope = {}
            exec(compile(f"def f{n}(): pass\\nf{n}()", "app.py", "exec"), scope)
            addresses.add(id(scope[f"f{n}"].__code__))
            scope.clear()
            gc.collect()
        print(len(addresses))
        """)
    assert int(result.stdout) < 200
    assert own_calls(optimised_ftr) == {f"f{n}": 1 for n in range(200)}


@pytest.mark.parametrize("options", [[], ["--no-builtins"]])
def test_a_new_profile_function_sees_what_it_would_untraced(run, python, options):
    result = run("""
        import sys
        def work(): pass
        def main():
            sys.setprofile(lambda frame, event, value: print(event, value))
            work()
            sys.setprofile(None)
        main()
        """, record=options)
    assert result.stdout == untraced(python, "-S", "app.py").stdout


def test_program_with_its_own_profiler(optimised_ftr, run, python):
    result = run("""
        import _lsprof, sys
        def work(): pass
        def main():
            work()
            print(sys.getprofile())
            profiler = _lsprof.Profiler()
            profiler.enable()
            work(), work()
            profiler.disable()
            print(sorted(entry.callcount for entry in profiler.getstats()))
            sys.setprofile(lambda frame, event, value: print(event))
            work()
            sys.setprofile(None)
        main()
        """)
    assert result.stdout == untraced(python, "-S", "app.py").stdout
    shares = minor(python) >= 12
    assert ("Python calls are missing" in result.stderr) != shares
    assert own_calls(optimised_ftr)["work"] == (4 if shares else 1)


@pytest.mark.parametrize("python", [path for path in [SYSTEM, *OTHERS] if minor(path) >= 12])
def test_program_with_every_monitoring_tool(run, python):
    result = run("""
        from sys import monitoring
        def work(): pass
        for tool in range(6):
            monitoring.use_tool_id(tool, "mine")
            print(monitoring.register_callback(tool, 1, lambda *_, tool=tool: print(tool)))
            monitoring.set_events(tool, 1)
        work()
        """)
    assert result.stdout == untraced(python, "-S", "app.py").stdout
    assert "Python calls are missing" in result.stderr


@pytest.mark.parametrize("python", [path for path in [SYSTEM, *OTHERS] if minor(path) >= 12])
def test_the_tool_looks_free(optimised_ftr, run, python):
    result = run("""
        from sys import monitoring
        def work(): pass
        for name in "get_tool", "get_events", "free_tool_id", "clear_tool_id", "use_tool_id":
            for arguments in (4,), ("4",), ():
                try:
                    if name != "use_tool_id" or arguments != (4,):
                        print(name, getattr(monitoring, name)(*arguments))
                except (AttributeError, TypeError) as error:
                    print(error)
        monitoring.use_tool_id(3, "mine")
        work()
        """)
    assert result.stdout == untraced(python, "-S", "app.py").stdout
    assert "warning" not in result.stderr and own_calls(optimised_ftr) == {"work": 1}


def test_threads_that_run_new_code_at_once(optimised_ftr, run):
    result = run("""
        import threading
        steps = [eval(compile("\\n" * n + "lambda: None", "app.py", "eval")) for n in range(500)]
        barrier = threading.Barrier(4)
        def work():
            barrier.wait()
            for step in steps: step()
        threads = [threading.Thread(target=work) for _ in range(4)]
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        """)
    rows = [row for row in functions(optimised_ftr, "app.py") if row["name"] == "<lambda>"]
    assert "warning" not in result.stderr and [row["calls"] for row in rows] == [4] * 500


def test_checking_allocator_and_finalisation(optimised_ftr, run):
    result = run("""
        import atexit
        class Last:
            def __del__(self): pass
        last = Last()
        atexit.register(lambda: None)
        raise SystemExit(7)
        """, "-X", "dev", "-X", "tracemalloc", status=7)
    assert "Fatal" not in result.stderr
    assert own_calls(optimised_ftr) == {"Last": 1, "Last.__del__": 1, "<lambda>": 1}


def test_embedding(optimised_ftr, python):
    """Threads that C starts, subinterpreters, and initialising again."""
    prefix, headers, library = embedding(python)
    program = build("python/embed.c", style=None,
                    flags=[f"-I{headers}", library, f"-Wl,-rpath,{prefix}/lib"])
    result = optimised_ftr("record", "--python", program,
                           env=os.environ | {"PYTHONHOME": str(prefix)})
    calls = optimised_ftr.calls()
    assert [calls.get(name) for name in ("visited", "in_second", "afterwards")] == [6, 2, 2]
    if minor(python) == 12:
        assert "3.12 does not report most imports" in result.stderr
    else:
        assert calls["import site"] == 4 and "warning" not in result.stderr


def test_children(optimised_ftr):
    Path("app.py").write_text(textwrap.dedent("""
        import multiprocessing, subprocess, sys
        def work(): pass
        if __name__ == "__main__":
            work()
            if sys.argv[1:]:
                subprocess.run([sys.executable, "app.py"], env={}, check=True)
                for method in "fork", "spawn":
                    child = multiprocessing.get_context(method).Process(target=work)
                    child.start()
                    child.join()
        """))
    optimised_ftr("record", "--python", "sh", "-c", f"ls | cat; {SYSTEM} app.py parent")
    assert own_calls(optimised_ftr) == {"work": 4}


@pytest.mark.parametrize("command, first_line, mode", [
    ("app.py", "", 0o644), ("./app.py", "", 0o755), ("app.py", f"#!{SYSTEM}", 0o755),
    ("./app", "#!/usr/bin/env python3", 0o755), ("./app", "#!/usr/bin/env -S python3 -S", 0o755),
    ("./app", f"#!/bin/sh\n'''exec' {SYSTEM} \"$0\" \"$@\"\n' '''", 0o755)])
def test_script_implies_it(ftr, command, first_line, mode):
    Path(command).write_text(f"{first_line}\nimport sys\ndef work(): print(sys.argv[1:])\nwork()")
    Path(command).chmod(mode)
    result = ftr("record", command, "a b", "-c", env=os.environ | {"PATH": "/usr/bin"})
    assert result.stdout == "['a b', '-c']\n" and "warning" not in result.stderr
    assert ftr.calls()["work"] == 1


@pytest.mark.parametrize("command, is_traced", [
    ([SYSTEM, "app.py"], True), ([SYSTEM, "-m", "app"], True), (["./python3", "app.py"], True),
    (["-D", "100", "--aggregate", SYSTEM, "app.py"], True),
    (["--no-python", SYSTEM, "app.py"], False), (["--no-python", "app.py"], False),
    (["--force", SYSTEM, "app.py"], False), (["-P", "^Py_Main$", SYSTEM, "app.py"], False),
    (["./python-host", "app.py"], False)])
def test_interpreter_implies_it(optimised_ftr, command, is_traced):
    Path("app.py").write_text("def work(): print('ran')\nwork()")
    for shim in map(Path, ["python3", "python-host"]):
        shim.write_text(f'#!/bin/sh\nexec {SYSTEM} "$@"\n')
        shim.chmod(0o755)
    assert optimised_ftr("record", *command).stdout == "ran\n"
    assert ("work" in optimised_ftr("report", status=None).stdout.split()) == is_traced


def test_interpreter_with_hooks_stays_as_it_is(optimised_ftr):
    Path("python3.c").write_text(
        "#include <Python.h>\nint main(int argc, char **argv) { return Py_BytesMain(argc, argv); }")
    _, headers, library = embedding(SYSTEM)
    program = build(Path("python3.c"), style="pg", flags=[f"-I{headers}", library])
    assert Path(program).name == "python3"
    optimised_ftr("record", program, "-S", "-c", "pass")
    assert "main" in optimised_ftr.calls() and "import encodings" not in optimised_ftr.calls()


def test_missing_script(ftr):
    assert "cannot run absent.py" in ftr("record", "absent.py", status=127).stderr


def test_live(optimised_ftr):
    Path("app.py").write_text("def work(): pass\nwork()")
    result = optimised_ftr("live", "--no-sched", "--python", "-F", "work", SYSTEM, "app.py")
    assert "work();" in result.stdout


def test_environment_is_unchanged(optimised_ftr):
    command = [SYSTEM, "-S", "-c", "import os; print(os.environ)"]
    for environment in {}, {"LD_PRELOAD": "libm.so.6"}:
        assert optimised_ftr("record", "--python", *command, env=environment).stdout == \
            untraced(*command, env=environment).stdout


@pytest.mark.parametrize("version, reason", [
    ("3.8.18 (default)", "Python 3.8.18: ftr traces CPython 3.9 and later"),
    ("3.40.0 (main)", "Python 3.40.0: it does not export Py")])
def test_unsupported_interpreter(optimised_ftr, version, reason):
    Path("other.c").write_text(
        f'const char *Py_GetVersion(void) {{ return "{version}"; }} int main(void) {{ return 3; }}')
    program = build(Path("other.c"), style=None, flags=["-rdynamic"])
    said = optimised_ftr("record", "--python", program, status=3).stderr
    assert reason in said and "no process ran" not in said


def test_program_without_python(ftr):
    assert "no process ran CPython" in ftr("record", "--python", "true").stderr


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_libpython_loaded_later(optimised_ftr, python, scope):
    """Twice, with the library unloaded between."""
    Path("host.c").write_text("""
        #include <dlfcn.h>
        int main(int argc, char **argv) {
            for (int round = 0; round < 2; round++) {
                void *python = dlopen(argv[1], RTLD_LAZY | %s);
                if (((int (*)(int, char **))dlsym(python, "Py_BytesMain"))(argc - 1, argv + 1))
                    return 1;
                dlclose(python);
            }
            return dlerror() != 0;
        }""" % scope)
    Path("app.py").write_text("def work(): pass\nwork()")
    prefix, _, library = embedding(python)
    optimised_ftr("record", "--python", build(Path("host.c"), style=None), library, "-S", "app.py",
                  env={"PYTHONHOME": prefix})
    assert own_calls(optimised_ftr) == {"work": 2}


def test_own_use_of_the_interpreter_is_not_recorded(optimised_ftr):
    Path("app.py").write_text("def work(): pass\nfor _ in range(5000): work()")
    optimised_ftr("record", "--python", "--force", "-l", "-P", "^(Py_DecRef|_PyCode_.etExtra)$",
                  SYSTEM, "-S", "app.py")
    calls = optimised_ftr.calls()
    assert calls["work"] == 5000 and calls.get("Py_DecRef", 0) < 5000
    assert not [name for name in calls if re.search("Code_.etExtra|ftr_synthetic|^empty$", name)]


def test_library_is_a_quiet_guest():
    library = BUILD / "libftr-python.so"
    exported = untraced("nm", "-D", "--defined-only", "--format=just-symbols", library).stdout
    needed = re.findall(r"NEEDED.*\[(.*)\]", untraced("readelf", "-d", library).stdout)
    assert exported.split() == ["ftr_python_attach", "ftr_python_is_starting",
                                "pthread_mutex_lock", "pthread_setspecific"]
    assert needed == ["libmcount.so", "libc.so.6"]
