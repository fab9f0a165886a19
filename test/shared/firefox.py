"""Headless Firefox on a local file, driven through Marionette on a port of the loopback address."""
import json
import os
import pathlib
import socket
import subprocess

from harness import wait_until


class Firefox:
    def __init__(self, profile):
        folder = pathlib.Path(profile)
        (folder / "user.js").write_text('user_pref("marionette.port", 0);\nuser_pref("network.dns.disabled", true);\n')
        self.process = subprocess.Popen(["firefox-esr", "--headless", "--marionette", "--profile", profile],
                                        env=dict(os.environ, HOME=profile), stdout=subprocess.DEVNULL,
                                        stderr=subprocess.DEVNULL)
        port = folder / "MarionetteActivePort"
        wait_until(lambda: port.exists() and port.read_text())
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
            self.stream = connection.makefile("rwb")
        self.receive()
        self.ask("NewSession")

    def close(self):
        self.stream.close()
        self.process.terminate()
        self.process.wait()

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise AssertionError(error)
        return result.get("value")

    def texts(self, selector):
        return self.ask("ExecuteScript", args=[selector],
                        script="return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)")

    def act(self, command, selector, **parameters):
        element, = self.ask("FindElement", using="css selector", value=selector).values()
        self.ask(command, id=element, **parameters)
