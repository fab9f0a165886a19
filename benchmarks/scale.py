"""Times mlirsh at a usual size and at ten times that, and prints a Markdown table."""
import os
import pathlib
import resource
import tempfile

import find_shared  # noqa: F401
import generate
from benchmark import SMALL
from harness import memory_by_process
from measure import Session
from weights import write_bytecode


def measure(commands):
    """Seconds (of user code), memory of all processes in MB, processes and descriptors, after the commands."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    session = Session()
    seconds = sum(session.time(*commands[at:at + 500]) for at in range(0, len(commands), 500))
    memory = memory_by_process(session.process.pid)
    descriptors = len(os.listdir(f"/proc/{session.process.pid}/fd"))
    session.close()
    computing = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    return (f"{seconds:.2f} s ({computing:.2f} s), {sum(memory):,.0f} MB, {len(memory)} processes, "
            f"{descriptors} descriptors")


def ops(count):
    pathlib.Path("m.mlir").write_text(generate.module(count // 100 // generate.OPS_A_LOOP, loops=100))
    return ["load m.mlir", "add canonicalize,cse,lower-affine,convert-scf-to-cf", "run", "stats", "diff 2"]


def weights(megabytes):
    write_bytecode("m.mlirbc", round(64 * (megabytes / 94) ** 0.5), inline=False)
    return ["set elide 64", "load m.mlirbc", "apply canonicalize", "add cse,symbol-dce", "run", "save out.mlirbc"]


def rewrites(count):
    pathlib.Path("m.mlir").write_text(generate.rewrites(count // 2, guilty=0))
    return ["load m.mlir", "add convert-arith-to-llvm", "rewrites 1", f"diff 1.{count // 2}", "blame llvm.mul"]


def steps(count):
    return [f"load {SMALL}", *["add cse", "run --quiet"] * count]


def commands(count):
    return [f"load {SMALL}", *["add cse", "run", "stats", "undo", "mark m"] * (count // 5)]


def main():
    print("| Input | Usual size | Ten times that |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for label, make, size in (("100,000 ops", ops, 100_000), ("450 MB of weights", weights, 450),
                                  ("10,000 rewrites in a step", rewrites, 10_000),
                                  ("200 steps, each added and run", steps, 200), ("10,000 commands", commands, 10_000)):
            print(f"| {label} | {measure(make(size))} | {measure(make(10 * size))} |", flush=True)


if __name__ == "__main__":
    main()
