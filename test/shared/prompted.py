"""A shell at its prompt, where Ctrl-C ends only the command. Its results come through a pipe."""
import contextlib
import os
import pty
import re
import select
import signal
import subprocess
import tempfile
import time

from harness import DEADLINE, MLIRSH, await_exit, readable, wait_until


class Prompted:
    def __init__(self, *flags, home=None, program=MLIRSH, cwd=None, term="dumb"):
        self.home = tempfile.TemporaryDirectory()
        home = str(home or self.home.name)
        self.terminal, far_end = pty.openpty()
        self.process = subprocess.Popen(
            [program, *map(str, flags)], stdin=far_end, stderr=far_end, stdout=subprocess.PIPE, start_new_session=True,
            cwd=cwd, env=dict(os.environ, TERM=term, XDG_STATE_HOME=home, XDG_CONFIG_HOME=home, INPUTRC=os.devnull))
        os.close(far_end)
        self.pid, self.screen, self.serial = self.process.pid, b"", 0
        self.ended, self.asked = False, "its start"
        self.read_until(lambda _: self.screen.endswith(b"> "))

    def read_until(self, done):
        output, deadline = b"", time.monotonic() + DEADLINE
        while not done(output):
            ready = readable([self.terminal, self.process.stdout], deadline)
            if not ready:
                self.process.kill()
                raise AssertionError(f"no prompt had come {DEADLINE} s after {self.asked}: {self.screen[-2000:]}")
            if self.terminal in ready:
                self.screen += os.read(self.terminal, 1 << 16)
            if self.process.stdout in ready:
                output += os.read(self.process.stdout.fileno(), 1 << 20)
        return output

    def at_prompt_after(self, text):
        return text in self.screen and self.screen.endswith(b"> ")

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)

    def ask(self, command, meanwhile=None):
        """Whether the command succeeded, and its standard output."""
        self.screen, self.asked = b"", repr(command[:500])
        os.write(self.terminal, command.encode() + b"\n")
        output = b""
        if meanwhile:
            output += self.read_until(lambda _: b"\n" in self.screen)
            meanwhile()
        output += self.read_until(lambda _: self.at_prompt_after(b"\n"))
        ok = not re.search(rb"(^|\n)error: ", self.screen)
        while select.select([self.process.stdout], [], [], 0)[0]:
            output += os.read(self.process.stdout.fileno(), 1 << 20)
        if meanwhile:
            self.settle()
        return ok, output.decode()

    def settle(self):
        """A late interrupt brings one more prompt, which must not be taken for the next answer."""
        self.serial += 1
        comment = b"#%d" % self.serial
        os.write(self.terminal, b"\n" + comment + b"\n")
        self.read_until(lambda _: self.at_prompt_after(comment + b"\r\n"))

    def await_copies(self):
        """A large file is saved on a thread of its own."""
        wait_until(lambda: len(os.listdir(f"/proc/{self.pid}/task")) == 1)

    def end(self, signal_number):
        self.process.send_signal(signal_number)
        await_exit(self.process, f"signal {signal_number}")
        self.ended = True

    def leave(self):
        """Types Ctrl-D, and gives what the shell says last."""
        self.screen = b""
        os.write(self.terminal, b"\x04")
        await_exit(self.process, "Ctrl-D")
        with contextlib.suppress(OSError):
            while True:
                self.screen += os.read(self.terminal, 1 << 16)
        return self.screen

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if kind:
            self.process.kill()
        elif self.process.poll() is None:
            os.write(self.terminal, b"quit\n")
        status = await_exit(self.process, "quit")
        self.process.stdout.close()
        os.close(self.terminal)
        self.home.cleanup()
        assert kind or self.ended or status == 0, status
