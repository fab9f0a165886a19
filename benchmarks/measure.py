"""Timing programs and sessions in alternating pairs, and printing the rows of a table."""
import os
import pathlib
import statistics
import subprocess
import tempfile
import time

from harness import MLIRSH, OPT, records

GROUPS = []


def group(function):
    GROUPS.append(function)
    return function


def timed(*argv, stdin=None, may_fail=False):
    """A function that gives the seconds of one run of a program."""
    def run():
        words = [str(word) for word in argv]
        streams = [(os.POSIX_SPAWN_OPEN, 0, stdin or os.devnull, os.O_RDONLY, 0),
                   (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0), (os.POSIX_SPAWN_DUP2, 1, 2)]
        environment = dict(os.environb)
        started = time.perf_counter()  # subprocess would add a millisecond of its own.
        status = os.waitpid(os.posix_spawnp(words[0], words, environment, file_actions=streams), 0)[1]
        seconds = time.perf_counter() - started
        assert may_fail or status == 0, argv
        return seconds
    return run


def script(*commands, flags=(), program=MLIRSH):
    path = tempfile.mkstemp(dir=".")[1]
    pathlib.Path(path).write_text("\n".join(commands) + "\n")
    return timed(program, *flags, stdin=path)


def mlir_opt(path, steps, *flags, **options):
    return timed(OPT, path, f"--pass-pipeline=builtin.module({','.join(steps)})", *flags, **options)


def total(*runs):
    return lambda: sum(run() for run in runs)


class Session:
    """A shell that stays open, so that one command can be timed."""

    def __init__(self, *commands, flags=()):
        self.process = subprocess.Popen([MLIRSH, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.DEVNULL, bufsize=0)
        self.time(*commands)

    def time(self, *commands):
        started, tail = time.perf_counter(), b""
        self.process.stdin.write(("\n".join(commands) + "\nset tolerance\n").encode())
        while b"tolerance 0.0001" not in tail:
            piece = os.read(self.process.stdout.fileno(), 1 << 20)
            assert piece, commands
            tail = (tail + piece[-300:])[-300:]
        return time.perf_counter() - started

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def after(setup, *commands, flags=()):
    """Times commands the first time that they are given, in a new shell that has done `setup`."""
    def run():
        session = Session(*setup, flags=flags)
        seconds = session.time(*commands)
        session.close()
        return seconds
    return run


def row(work, ours, theirs, pairs=5):
    samples = [(ours(), theirs()) if turn % 2 else (theirs(), ours())[::-1] for turn in range(pairs)]
    # Within a pair, a change in the machine's speed mostly cancels out.
    report(work, *(statistics.median(side) * 1000 for side in zip(*samples)), "ms",
           statistics.median(slow / fast for fast, slow in samples))


def report(work, ours, theirs, unit, ratio):
    print(f"| {work} | {ours:,.{2 if ours < 100 else 0}f} {unit} | {theirs:,.{1 if theirs < 100 else 0}f} {unit} "
          f"| {ratio:,.{2 if ratio < 100 else 0}f} |", flush=True)


class Model:
    def __init__(self, name, path, pipeline):
        self.name, self.path = name, path
        listed = records(f"add {pipeline}", "list")[1]["result"]["steps"]
        self.steps = [each["text"] for each in listed]
        self.load = [f"load {path}", f"add {pipeline}"]
        self.ran = [*self.load, "run --quiet"]

    def stepped(self):
        return [self.load[0], *(line for step in self.steps for line in (f"add {step}", "run --quiet"))]

    def up_to(self, step, *flags):
        return mlir_opt(self.path, self.steps[:step], *flags)
