"""A recording in the background, of a program that obeys its input; see programs/obedient.c."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

from support.running import TIME_LIMIT, wait_until_asleep


class Steered:
    def __init__(self, ftr, *arguments, **options):
        self.ftr = ftr
        self.recorder = subprocess.Popen(
            [ftr.path, "record", *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.PIPE, encoding="utf-8", start_new_session=True, **options)
        self.pid = self.recorder.stdout.readline().strip()
        assert self.pid, self.recorder.stderr.read()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.recorder.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.recorder.pid, signal.SIGKILL)
        self.recorder.communicate(timeout=TIME_LIMIT)

    def control(self, request, **options):
        return self.ftr("control", self.pid, request, **options)

    def pause(self):
        self.recorder.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.recorder.pid, os.WSTOPPED)

    def do(self, script):
        """Words are requests to the recorder, or else a series of orders to the program.

        The recorder is paused for a series that starts with "!", so it writes no part alone.
        """
        for word in script.split():
            if word in ("on", "off"):
                self.control(word)
                continue
            if word.startswith("!"):
                self.pause()
                self.do(word[1:])
                self.recorder.send_signal(signal.SIGCONT)
                continue
            for order in word:
                self.recorder.stdin.write(order)
                self.recorder.stdin.flush()
                self.pid = self.recorder.stdout.readline().strip()

    def end(self):
        """Returns what the recorder said."""
        said = self.recorder.communicate(timeout=TIME_LIMIT)[1]
        assert self.recorder.returncode == 7, said
        assert "Sanitizer" not in said and "runtime error" not in said
        return said


class Running:
    """A program that ftr has not started. It says "ready", and answers each line of its input."""

    def __init__(self, *command, **options):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True, bufsize=1, **options)
        self.pid = self.process.pid
        assert self.process.stdout.readline() == "ready\n"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.communicate()

    def tell(self, line):
        self.process.stdin.write(line + "\n")

    def answer(self):
        return self.process.stdout.readline().rstrip("\n")

    def ask(self, line):
        self.tell(line)
        return self.answer()

    def end(self):
        """What it says once its input has ended."""
        said = self.process.communicate(timeout=TIME_LIMIT)[0]
        self.process.stdin = None
        assert self.process.returncode == 0, said
        return said

    def wait_until_blocked(self):
        for tid in os.listdir(f"/proc/{self.pid}/task"):
            wait_until_asleep(tid)


def changed_files(pid):
    """The files whose code in the process's memory is not what is on the disk."""
    changed = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            span, rights, offset, _, _, *path = line.split(maxsplit=5)
            start, end = (int(number, 16) for number in span.split("-"))
            if "x" in rights and path and os.path.isfile(path[0]):
                with open(path[0], "rb") as file:
                    code = os.pread(file.fileno(), end - start, int(offset, 16))
                if "w" in rights or os.pread(memory.fileno(), len(code), start) != code:
                    changed.append(os.path.basename(path[0]))
    return changed


@contextlib.contextmanager
def attached(ftr, pid, *options, wrapper=(), **others):
    """Records the process for as long as the block lasts. What ftr has said is then in .said."""
    recorder = subprocess.Popen([*wrapper, ftr.path, "record", "-p", str(pid), *options],
                                stderr=subprocess.PIPE, text=True, **others)
    try:
        first = recorder.stderr.readline()
        assert "Ctrl-C finishes" in first, first + recorder.stderr.read()
        yield recorder
    finally:
        recorder.send_signal(signal.SIGINT)
        recorder.said = recorder.communicate(timeout=TIME_LIMIT)[1]
    assert recorder.returncode in (0, -signal.SIGKILL), recorder.said
    assert "Sanitizer" not in recorder.said and "runtime error" not in recorder.said, recorder.said
