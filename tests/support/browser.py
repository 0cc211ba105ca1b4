"""Drives headless browsers. Tests get Chromium as the fixture `browser`, and `firefox` too."""

import base64
import json
import os
import select
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

from support.running import TIME_LIMIT, wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--remote-debugging-pipe"]
KEY_CODES = {"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36,
             "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
CONTROL, SHIFT = 2, 8


class Tab:
    """What both browsers do in one way."""

    def settle(self):
        """Waits until the next frame has been drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map(element => element.textContent)")

    def box(self, selector):
        """With x, y, width and height."""
        return self.evaluate(f"document.querySelector({json.dumps(selector)})"
                             ".getBoundingClientRect().toJSON()")

    def click(self, selector):
        box = self.box(selector)
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def back(self):
        self.evaluate("new Promise(done => { onpopstate = () => done(); history.back(); })")
        self.settle()


class Browser(Tab):
    """Chromium, through its debugging pipe. Console messages and exceptions gather in errors, and
    addresses in requests."""

    def __init__(self):
        program = shutil.which("chromium")
        assert program, "chromium is not on PATH; run make setup"
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # It reads descriptor 3 and writes 4. As root it will not start with its sandbox.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", program, *FLAGS,
             f"--user-data-dir={self.profile.name}", *["--no-sandbox"] * (os.geteuid() == 0)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.last_id, self.session = b"", 0, {}
        self.errors, self.requests, self.is_loaded = [], [], False
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.stdin.close()
        self.process.wait(TIME_LIMIT)
        self.process.stdout.close()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], TIME_LIMIT)[0], "Chromium hangs"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        if event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded",
                     "Page.javascriptDialogOpening"):
            self.errors.append(message["params"])
        elif event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        elif event == "Page.loadEventFired":
            self.is_loaded = True
        return message

    def send(self, method, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path, width=1280, height=800, theme="light"):
        address = Path(path).resolve().as_uri()
        self.resize(width, height)
        self.set_theme(theme)
        self.is_loaded = False
        self.send("Page.navigate", url=address)
        while not self.is_loaded:
            self.receive()
        self.settle()
        self.requests = [other for other in self.requests if other != address]

    def reload(self):
        self.is_loaded = False
        self.send("Page.reload")
        while not self.is_loaded:
            self.receive()
        self.settle()
        self.requests = [other for other in self.requests if not other.startswith("file:")]

    def resize(self, width, height):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def set_theme(self, theme):
        self.send("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": theme}])

    def evaluate(self, script):
        """The value of a JavaScript expression, as JSON would have it. A promise is awaited."""
        answer = self.send("Runtime.evaluate", expression=script, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def mouse(self, kind, x, y, **more):
        self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def click_at(self, x, y, count=1):
        self.mouse("mouseMoved", x, y)
        for number in range(1, count + 1):
            for kind in "mousePressed", "mouseReleased":
                self.mouse(kind, x, y, button="left", clickCount=number)
        self.settle()

    def drag(self, start, end):
        self.mouse("mouseMoved", *start)
        self.mouse("mousePressed", *start, button="left", clickCount=1)
        self.mouse("mouseMoved", *end, button="left", buttons=1)
        self.mouse("mouseReleased", *end, button="left", clickCount=1)
        self.settle()

    def press(self, *keys, modifiers=0):
        """Each is a character, or a name such as "Enter"; press(*"text") types."""
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0),
                     "modifiers": modifiers}
            self.send("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.send("Input.dispatchKeyEvent", type="keyUp", **event)
        self.settle()

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.send("Page.captureScreenshot")["data"]))


class Firefox(Tab):
    """Through Marionette, whose messages are JSON with the length before it."""

    KEYS = {"Enter": "\ue007", "Escape": "\ue00c", "ArrowDown": "\ue015"}

    def __init__(self):
        program = shutil.which("firefox-esr") or shutil.which("firefox")
        assert program, "firefox is not on PATH; run make setup"
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self.profile.name)
        # With no DNS, it reaches none of its services.
        (folder / "user.js").write_text('user_pref("marionette.port", 0);\n'
                                        'user_pref("network.dns.disabled", true);\n')
        self.process = subprocess.Popen(
            [program, "--headless", "--marionette", "--no-remote", "--profile", folder],
            env={**os.environ, "HOME": str(folder)}, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        port = folder / "MarionetteActivePort"
        wait_until(lambda: port.exists() and port.read_text())
        self.socket = socket.create_connection(("127.0.0.1", int(port.read_text())), TIME_LIMIT)
        self.stream = self.socket.makefile("rwb")
        self.receive()
        self.send("NewSession")

    def close(self):
        self.stream.close()
        self.socket.close()
        self.process.terminate()
        self.process.wait(TIME_LIMIT)
        self.profile.cleanup()

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has ended"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def open(self, path, width=1280, height=900):
        self.send("SetWindowRect", width=width, height=height)
        self.send("Navigate", url="about:blank")
        self.send("Navigate", url=Path(path).resolve().as_uri())
        self.settle()

    def reload(self):
        self.send("Refresh")
        self.settle()

    def evaluate(self, script):
        return self.send("ExecuteScript", script=f"return {script}", args=[])["value"]

    def act(self, kind, actions):
        self.send("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])
        self.settle()

    def use_mouse(self, *steps):
        """Each step is a point, or "Down" or "Up"."""
        self.act("pointer", [{"type": f"pointer{step}", "button": 0} if isinstance(step, str) else
                             {"type": "pointerMove", "x": int(step[0]), "y": int(step[1])}
                             for step in steps])

    def mouse(self, kind, x, y):
        self.use_mouse((x, y))

    def click_at(self, x, y, count=1):
        self.use_mouse((x, y), *["Down", "Up"] * count)
        # Otherwise the next click would count as a further one of these.
        self.send("ReleaseActions")

    def drag(self, start, end):
        self.use_mouse(start, "Down", end, "Up")

    def press(self, *keys):
        self.act("key", [{"type": kind, "value": self.KEYS.get(key, key)}
                         for key in keys for kind in ("keyDown", "keyUp")])
