"""A recording in the background, of a program that obeys its input; see programs/obedient.c."""

import contextlib
import os
import signal
import subprocess

from support.running import TIME_LIMIT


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
