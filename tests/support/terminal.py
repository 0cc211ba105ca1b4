"""Runs commands in a shell under a private tmux server, and waits for what the screen shows."""

import errno
import os
import re
import shlex
import subprocess
import time
import tty
from pathlib import Path

from support.running import TIME_LIMIT


class Terminal:
    def __init__(self, ftr, width=80, height=24):
        self.ftr = ftr
        self.answers = 0
        self.tmux("-f", "/dev/null", "new-session", "-d", "-x", str(width), "-y", str(height),
                  "PS1='ready> ' HISTFILE= exec bash --norc --noprofile --noediting")

    def tmux(self, *arguments):
        """The socket's path is relative, since an absolute one can be too long."""
        environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "SHELL": "/bin/sh"}
        return subprocess.run(["tmux", "-u", "-S", "tmux.socket", *arguments], env=environment,
                              check=True, stdout=subprocess.PIPE, encoding="utf-8",
                              timeout=TIME_LIMIT).stdout

    def close(self):
        self.tmux("kill-server")

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def until(self, is_done):
        deadline = time.monotonic() + TIME_LIMIT
        while not (result := is_done()):
            assert time.monotonic() < deadline, self.screen()
            time.sleep(0.01)
        return result

    def wait(self, *texts, without=None):
        """Runs of blanks count as one. Returns the screen in that form."""
        def look():
            screen = re.sub(" +", " ", self.screen())
            is_gone = not without or without not in screen
            return is_gone and all(text in screen for text in texts) and screen
        return self.until(look)

    def press(self, keys, *texts, without=None):
        self.tmux("send-keys", *keys.split())
        return self.wait(*texts, without=without)

    def run(self, command, *texts):
        self.wait("ready>")
        self.tmux("send-keys", "-l", command + "\n")
        return self.wait(*texts)

    def start(self, arguments="", *texts, before=""):
        """Notes its process id, its stderr, and the terminal's modes before it."""
        # Some versions of ncurses keep memory that delscreen does not free.
        Path("leaks").write_text("leak:libncursesw\n")
        Path("start").write_text(f"stty -g >modes; echo $$ >pid; {before}\n"
                                 "export LSAN_OPTIONS=suppressions=leaks:print_suppressions=0\n"
                                 f"exec {shlex.quote(self.ftr.path)} tui {arguments} 2>stderr\n")
        return self.run("sh start", *(texts or ["? help"]))

    def resize(self, width, height):
        self.tmux("resize-window", "-x", str(width), "-y", str(height))

    def wait_for_shell(self):
        """Returns the status, having checked that the terminal is as it was."""
        flags = "#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}"
        self.until(lambda: self.tmux("display-message", "-p", flags) == "010\n")
        self.until(lambda: self.screen().rstrip().endswith("ready>"))
        # The last answer stays on the screen until the shell clears it, so each has a number.
        self.answers += 1
        echo = f"echo status=$s/$(({self.answers}))."
        screen = self.run(f"s=$?; clear; stty -g | cmp - modes && {echo}", f"/{self.answers}.")
        return int(re.search(rf"status=(\d+)/{self.answers}", screen)[1])

    def quit(self):
        self.tmux("send-keys", "q")
        assert self.wait_for_shell() == 0, Path("stderr").read_text()
        assert Path("stderr").read_text() == ""


PAGER = 'echo "$LESS" > less-options; cat > paged'


def environment(**variables):
    kept = {name: value for name, value in os.environ.items()
            if name not in ("NO_COLOR", "LESS")}
    return {**kept, "TERM": "xterm", "PAGER": PAGER, **variables}


def on_terminal(ftr, *arguments, status=0, unset=(), **variables):
    """What reaches the screen. It must fit in the terminal's buffer."""
    screen, terminal = os.openpty()
    tty.setraw(terminal)
    env = {name: value for name, value in environment(**variables).items() if name not in unset}
    with open(screen, "rb", buffering=0) as reader:
        with open(terminal, "wb") as writer:
            ftr(*arguments, stdout=writer, stderr=writer, status=status, env=env)
        shown = b""
        try:
            while part := reader.read(4096):
                shown += part
        except OSError as error:
            assert error.errno == errno.EIO
    return shown.decode()
