"""`record -p --python` on an interpreter that is running already."""

import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.marks import needs_attach
from support.paths import PROGRAMS
from support.pythons import functions, needs, outline
from support.steered import Running, attached, changed_files

pytestmark = needs_attach
SERVER = PROGRAMS / "attach/server.py"


def counts(ftr):
    calls = {row["name"]: row["calls"] for row in functions(ftr, "server.py")}
    return [calls.get("handle_request", 0), calls.get("leaf", 0)]


def get(leaves):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect("http.sock")
        client.sendall(b"GET /%d HTTP/1.0\r\n\r\n" % leaves)
        return int(client.makefile().read().split()[-1])


def test_old_and_new_threads_are_traced_each_time(optimised_ftr, python):
    with Running(python, SERVER) as app:
        hooks = app.ask("hooks")
        for leaves in 3, 4:
            app.wait_until_blocked()
            with attached(optimised_ftr, app.pid, "--python") as recorder:
                assert [app.ask(str(leaves)), app.ask("older"), get(10)] == [
                    str(leaves), "True", 10]
            assert "warning" not in recorder.said and counts(optimised_ftr) == [3, leaves + 12]
            replay = optimised_ftr("replay", "--tid", str(app.pid), "-f", "none").stdout
            assert "/* resumed */ serve() {" in replay
            assert "    handle_request" in outline(optimised_ftr, "--tid", str(app.pid))
            assert "older" in optimised_ftr("report", "--task").stdout
            assert app.ask("5") == "5" and app.ask("hooks") == hooks
        assert not changed_files(app.pid) and app.end() == "ok\n"


def test_a_server_fails_no_request(optimised_ftr, python):
    with Running(python, SERVER) as app, ThreadPoolExecutor(2) as clients:
        is_over = False

        def ask_on():
            answers = {get(50)}
            while not is_over:
                answers.add(get(50))
            return answers

        answers = [clients.submit(ask_on) for _ in range(2)]
        try:
            with attached(optimised_ftr, app.pid, "--python") as recorder:
                recorder.kill()
            for options in [], ["-a"], ["--no-builtins"], ["-l"], []:
                optimised_ftr("record", "-p", str(app.pid), "--python", "--duration", "30ms",
                              *options)
        finally:
            is_over = True
        assert [each.result() for each in answers] == [{50}] * 2 and app.end() == "ok\n"


def test_a_hubs_wait_in_compiled_code_is_no_greenlets(optimised_ftr, python):
    needs(python, "greenlet")
    Path("app.py").write_text("""if True:
        import greenlet, sys
        def wait(): greenlet.greenlet(sys.stdin.buffer.readline).switch()
        print("ready", flush=True)
        while sys.stdin.buffer.readline():
            print("waiting", flush=True)
            wait()
            print("done", flush=True)
        """)
    with Running(python, "app.py") as app, attached(optimised_ftr, app.pid, "--python"):
        assert [app.ask(""), app.ask("")] == ["waiting", "done"]
    assert "wait: suspended" in optimised_ftr("replay").stdout


def test_the_programs_own_greenlet_tracer_stays(optimised_ftr, python):
    needs(python, "greenlet")
    Path("app.py").write_text("""if True:
        import greenlet, sys
        def mine(*event): earlier and earlier(*event)
        def line(text): print(text, flush=True); sys.stdin.readline()
        line("ready")
        line("attached")
        earlier = greenlet.settrace(mine)
        line("set")
        greenlet.greenlet(int).switch()
        line(greenlet.gettrace() is mine)
        """)
    with Running(python, "app.py") as app:
        with attached(optimised_ftr, app.pid, "--python"):
            assert [app.ask(""), app.ask("")] == ["attached", "set"]
        assert app.ask("") == "True"


def test_a_condition_on_calls_from_before_the_attach_is_said_to_fail(optimised_ftr, python):
    Path("app.py").write_text("""if True:
        import sys
        class Pause:
            def __await__(self): yield
        def generator(n): yield; yield
        async def coroutine(n): await Pause(); await Pause()
        async def bare(): await Pause(); await Pause()
        paused = [generator(1), coroutine(1), bare()]
        for text in "ready", "done":
            [each.send(None) for each in paused]
            print(text, flush=True)
            sys.stdin.readline()
        """)
    with Running(python, "app.py") as app, attached(optimised_ftr, app.pid, "--python", "-a"):
        assert app.ask("") == "done"
    for name in "generator", "coroutine", "bare":
        said = optimised_ftr("report", "-F", f"__main__.{name}@if:arg1==1", status=None).stderr
        assert (f"call of {name} has no known arguments" in said) == (name != "bare")
