"""Drives headless Chromium over its debugging pipe."""

import json
import os
import subprocess
import tempfile

FLAGS = """--headless --no-sandbox --disable-gpu --remote-debugging-pipe --window-size=1200,600
    --disable-background-networking --disable-component-update --no-first-run --no-proxy-server
    --host-resolver-rules=MAP*~NOTFOUND"""


class Chromium:
    def __init__(self, *more_flags):
        self.home = tempfile.TemporaryDirectory(prefix="vsperf-chromium-")
        flags = [flag.replace("MAP*~", "MAP * ~") for flag in [*FLAGS.split(), *more_flags]]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags,
             f"--user-data-dir={self.home.name}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            env={**os.environ, "HOME": self.home.name},
        )  # fmt: skip
        self.received, self.events, self.count, self.session = b"", [], 0, {}

    def close(self):
        self.process.stdin.write(b'{"id":0,"method":"Browser.close"}\0')
        self.process.communicate()
        self.home.cleanup()

    def receive(self):
        while b"\0" not in self.received:
            more = self.process.stdout.read1()
            assert more, "Chromium has gone"
            self.received += more
        message, self.received = self.received.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **parameters):
        self.count += 1
        request = {"id": self.count, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.count:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def open(self, url):
        self.session, self.events = {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Network":
            self.call(f"{domain}.enable")
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self.events.append(self.receive())

    def close_page(self):
        self.call("Page.close")

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, script):
        answer = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def click(self, x, y):
        for kind in "mouseMoved", "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key * (len(key) == 1))
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)
