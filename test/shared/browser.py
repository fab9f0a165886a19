"""Headless Chromium on a local file, driven through the DevTools protocol on a pair of pipes."""
import json
import os
import subprocess

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--window-size=1200,900",
         "--remote-debugging-pipe"] + ["--no-sandbox"] * (os.geteuid() == 0)


class Browser:
    def __init__(self, profile):
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *FLAGS,
             f"--user-data-dir={profile}"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.events, self.session = [], {}
        target = self.ask("Target.createTarget", url="about:blank")
        self.session = self.ask("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.ask(f"{domain}.enable")

    def close(self):
        self.process.communicate(b'{"id": 1, "method": "Browser.close"}\0')

    def receive(self):
        text = bytearray()
        while (byte := self.process.stdout.read(1)) != b"\0":
            if not byte:
                raise AssertionError("Chromium has ended")
            text += byte
        self.events.append(json.loads(text))
        return self.events[-1]

    def ask(self, method, **parameters):
        message = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (answer := self.receive()):
            pass
        if "error" in answer:
            raise AssertionError(answer["error"])
        return answer["result"]

    def seen(self, method):
        """The events of a kind since the page was opened."""
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path):
        self.events = []
        self.ask("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, script):
        answer = self.ask("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(answer["result"]["description"])
        return answer["result"].get("value")

    def texts(self, selector):
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)")

    def click(self, selector, text=""):
        """With the mouse, on the first such element that holds the text."""
        x, y = self.evaluate(f"""{{
            const element = [...document.querySelectorAll({json.dumps(selector)})]
                .find(e => e.textContent.includes({json.dumps(text)}));
            element.scrollIntoView({{block: "center"}});
            const box = element.getClientRects()[0];
            [box.x + box.width / 2, box.y + box.height / 2] }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.ask("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, key):
        text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
        for kind in ("keyDown", "keyUp"):
            self.ask("Input.dispatchKeyEvent", type=kind, key=key, text=text if kind == "keyDown" else "")
