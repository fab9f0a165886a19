"""Runs real models against PyTorch's answers, and finds faults that are planted in them.

FOLDER is what export_models.py has written. torch-mlir-opt must be on the path.

Usage: models.py FOLDER [NAME...]
"""
import pathlib
import re
import sys
import tempfile
import time

import find_shared  # noqa: F401
from harness import FAULTY, Live
from network import line_of_marked, mark_each
from projects import TO_LINALG, expect, output


def timed(shell, command):
    started = time.monotonic()
    return shell.ask(command), time.monotonic() - started


def judge_results(model, check):
    with Live("--opt", "torch-mlir-opt") as shell:
        shell.ok(f"load {model}.mlirbc")
        checked, seconds = timed(shell, f"{check} --expect {model}.out.npy --atol 1e-3 --rtol 0")
    expect(checked["ok"], checked.get("error"))
    print(f"{model.name}: at most {checked['result']['steps'][0]['error']:.2g} from PyTorch, in {seconds:.1f} s")


def as_linalg(model, path):
    """Gives the number of ops that faulty-negate can strike."""
    passes = f"builtin.module({TO_LINALG},func.func(tm-tensor-bufferize,tm-tensor-to-loops))"
    output("torch-mlir-opt", f"{model}.mlirbc", f"--pass-pipeline={passes}", "-o", path)
    ops, start, weights = path.read_bytes().partition(b"{-#")
    marked, count = mark_each("arith.mulf", re.sub(r"(= bufferization\.to_tensor %\w+)", r"\1 restrict", ops.decode()))
    path.write_bytes(marked.encode() + start + weights)
    return count


def judge_faults(path, count, check):
    with Live(program=FAULTY) as shell:
        shell.ok(f"load {path}")
        shell.ok("set elide 16")
        shell.ok("mark whole")
        for index in 2, count // 2, count - 1:
            shell.ok("goto whole")
            shell.ok(f"add faulty-negate{{mark={index}}}")
            checked, finding = timed(shell, check)
            wanted = line_of_marked(shell.ok("print")["output"], index)
            found = checked["result"].get("first_wrong", {}).get("line")
            expect(found == wanted, f"the fault is on line {wanted}, and not {found}: {checked['output']}")
            reduced, reducing = timed(shell, "reduce")
            lines = reduced["result"].get("lines")
            expect(lines and lines < 30, f"it was reduced to {lines} lines: {reduced.get('error')}")
            print(f"  line {found}: found in {finding:.1f} s, and reduced to {lines} lines in {reducing:.1f} s")


def main(folder, *names):
    for name in names or ("resnet-50", "distilgpt2"):
        model = pathlib.Path(folder).resolve() / name
        check = f"check {model}.in.npy"
        judge_results(model, check)
        with tempfile.TemporaryDirectory() as scratch:
            path = pathlib.Path(scratch) / "model.mlir"
            judge_faults(path, as_linalg(model, path), check)


if __name__ == "__main__":
    main(*sys.argv[1:])
