"""Random commands against a model of the session, with mlir-opt as the judge of every answer.

Checkpoints are starved and killed from outside, interrupts arrive, files change on disk, and the shell
is killed and resumed. All that is done with MLIR linked in and attached to a tool, with recordings in between.
Then twins.py compares a resumed shell with one that never ended.

Usage: test/run test/engine/test_model.py [COMMANDS [SEED]]
"""
import functools
import os
import pathlib
import random
import re
import signal
import sys
import tempfile

import generate
import twins
from harness import ATTACHED, FAULTS, FAULTY, FAULTY_PLUGIN, INPUTS, MLIRSH, ROOT, STATIC_OPT, children, kill, opt
from prompted import Prompted

# Large enough that its steps are verified in other processes, and one of the steps breaks it.
LARGE = tempfile.NamedTemporaryFile("w", suffix=".mlir")
print(generate.module(130, 1), (FAULTS / "invalid.mlir").read_text(), file=LARGE, flush=True)
SOURCES = [INPUTS / "loops.mlir", INPUTS / "pad.mlir", ROOT / "examples" / "matmul.mlir",
           FAULTS / "invalid.mlir", FAULTS / "crash.mlir", LARGE.name]
STEPS = ["cse", "canonicalize", "sccp", "symbol-dce", "inline", "lower-affine", "convert-scf-to-cf",
         "convert-tensor-to-linalg", "convert-linalg-to-loops", "convert-arith-to-llvm", "func.func(cse)",
         "one-shot-bufferize{bufferize-function-boundaries}", "func.func(affine-loop-tile{tile-size=4})",
         "func.func(faulty-crash)", "func.func(faulty-invalid)"]
FOLDER = tempfile.TemporaryDirectory()
CHANGING = pathlib.Path(FOLDER.name) / "changing.mlir"  # A source, which stays as it was loaded.
LIBRARY = pathlib.Path(FOLDER.name) / "library.mlir"  # A file that a step reads when it runs.
STEPS += [f"transform-preload-library{{transform-library-paths={LIBRARY}}}", "transform-interpreter"] * 3
RECORDED = "a recording, which has been undone"
SCHEDULE = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.annotate %root "mark.VERSION" : !transform.any_op
    transform.yield
  }
}"""


def pipeline(steps):
    return f"builtin.module({','.join(steps)})"


@functools.lru_cache(maxsize=None)
def oracle(source, steps, generic, library):
    done = opt(source, pipeline(steps), FAULTY_PLUGIN, *["--mlir-print-op-generic"] * generic)
    return None if done.returncode else done.stdout


class Model:
    def __init__(self, chance):
        self.chance, self.generic = chance, False
        self.plan, self.undo, self.redo, self.marks = (SOURCES[0], ()), [], [], {}
        self.change_files()

    def change_files(self):
        self.on_disk, self.library = self.chance.choice(SOURCES[:5]), self.chance.choice("ab")
        CHANGING.write_text(self.on_disk.read_text())
        LIBRARY.write_text(SCHEDULE.replace("VERSION", self.library))

    def commit(self, source, steps):
        self.undo = self.undo[-999:] + [self.plan]
        self.plan, self.redo = (source, tuple(steps)), []
        return True

    def travel(self, source, destination):
        if not source:
            return False
        destination.append(self.plan)
        self.plan = source.pop()
        return True

    def edit(self):
        """A command that changes the session, and whether it should succeed."""
        chance, (source, steps) = self.chance, self.plan
        steps, step, name = list(steps), chance.choice(STEPS), chance.choice("abc")
        at, to = chance.randint(1, len(steps) + 1), chance.randint(1, max(len(steps), 1))
        exists = at <= len(steps)
        rest = steps[:at - 1] + steps[at:]
        kind = chance.choice(["add", "insert"] * (len(steps) < 5) * 2 + [
            "replace", "remove", "move", "undo", "undo", "redo", "mark", "goto", "load", "set"])
        if kind in ("add", "insert"):
            at = len(steps) + 1 if kind == "add" else at
            return (f"add {step}" if kind == "add" else f"insert {at} {step}",
                    self.commit(source, steps[:at - 1] + [step] + steps[at - 1:]))
        if kind == "replace":
            return f"replace {at} {step}", exists and self.commit(source, rest[:at - 1] + [step] + rest[at - 1:])
        if kind == "remove":
            return f"remove {at}", exists and self.commit(source, rest)
        if kind == "move":
            return f"move {at} {to}", exists and self.commit(source, rest[:to - 1] + [steps[at - 1]] + rest[to - 1:])
        if kind == "redo" and self.redo[-1:] == [RECORDED]:
            return "show", True
        if kind in ("undo", "redo"):
            return kind, self.travel(*((self.undo, self.redo) if kind == "undo" else (self.redo, self.undo)))
        if kind == "mark":
            self.marks[name] = self.plan
            return f"mark {name}", True
        if kind == "goto":
            return f"goto {name}", name in self.marks and self.commit(*self.marks[name])
        if kind == "load":
            source = chance.choice(SOURCES + [CHANGING] * 3)
            return f"load {source}", self.commit(self.on_disk if source == CHANGING else source, steps)
        if chance.random() < 0.5:
            return f"set memory {chance.choice(['1K', '3M', 'auto'])}", True
        self.generic = not self.generic
        return f"set generic {'on' if self.generic else 'off'}", True


def disturb(shell, chance):
    victims = random.Random(chance.random())  # How many children there are must not steer later commands.
    kill(pid for pid in children(shell.pid) if pid != shell.tool and victims.random() < 0.5)


def check_run(shell, model, chance):
    source, steps = model.plan
    step = chance.choice([len(steps), chance.randint(0, len(steps))])
    command = chance.choice(["run {}", "print {}", "run {} --fresh"]).format(step)
    trouble = chance.choice([None, None, None, lambda: disturb(shell, chance), shell.interrupt])
    ok, output = shell.ask(command, trouble)
    if trouble and not output:  # It may have been cut short, but the next try must not suffer for it.
        ok, output = shell.ask(command)
    expected = oracle(source, steps[:step], model.generic, model.library)
    assert (ok, output) == (expected is not None, expected or ""), (
        command, model.plan, ok, output[-500:], shell.screen[-500:])


def check_find(shell, model, chance):
    source, steps = model.plan
    step, op = chance.randint(0, len(steps)), chance.choice(["arith.constant", "arith.addi", "llvm.add"])
    ok, output = shell.ask(f"find {op} {step}")
    expected = oracle(source, steps[:step], model.generic, model.library)
    lines = [number for number, line in enumerate((expected or "").split("\n"), 1) if re.search(rf'= "?{op}\b', line)]
    assert (ok, [int(line.split()[0]) for line in output.splitlines()]) == (expected is not None, lines), (
        op, step, model.plan, shell.screen[-500:])


def check_recording(shell, model, chance):
    source, steps = model.plan
    expected = oracle(source, steps, model.generic, model.library)
    if expected is None or not steps:
        return
    assert shell.ask(f"record {STATIC_OPT} {source} -o {os.devnull} '--pass-pipeline={pipeline(steps)}'")[0], (
        model.plan, shell.screen[-500:])
    assert shell.ask("print") == (True, expected), (model.plan, shell.screen[-500:])
    assert shell.ask("undo")[0]
    model.redo = [RECORDED]


def live_one_life(shell, model, chance, count):
    for _ in range(count):
        if chance.random() < 0.05:
            disturb(shell, chance)
        if chance.random() < 0.1:
            model.change_files()
        if chance.random() < 0.35:
            chance.choice([check_run] * 6 + [check_find] * 3 + [check_recording])(shell, model, chance)
            continue
        command, should_succeed = model.edit()
        if command == "undo" and not should_succeed:
            continue  # That would take back the first load.
        assert shell.ask(command)[0] == should_succeed, (command, model.plan)
    descriptors = len(os.listdir(f"/proc/{shell.pid}/fd"))
    assert descriptors < 80 and len(children(shell.pid)) < 80, descriptors


def live(chance, left, program, *flags):
    model, flags = Model(chance), (*flags, SOURCES[0])
    with tempfile.TemporaryDirectory() as home:
        while left:
            life = min(left, chance.choice([3, 30, 30, 300]))
            with Prompted(*flags, home=home, program=program) as shell:
                shell.tool = children(shell.pid)[0] if program == MLIRSH else None  # Only `reload` starts it again.
                shell.ask("set memory 3M")
                live_one_life(shell, model, chance, life)
                shell.end(chance.choice([signal.SIGKILL, signal.SIGHUP]))
            left, flags, model.undo, model.redo = left - life, ["--resume"], [], []


def main(count=1200, seed=1):
    chance = random.Random(int(seed))
    attached = int(count) // 3
    live(chance, int(count) - attached, FAULTY)
    live(chance, attached, MLIRSH, *ATTACHED)
    print(f"{count} commands agreed with mlir-opt, on {oracle.cache_info().currsize} different questions")
    twins.check(chance, int(count) // 2)


if __name__ == "__main__":
    main(*sys.argv[1:])
