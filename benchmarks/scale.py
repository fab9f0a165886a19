"""Times mlirsh at a usual size and at ten times that, and prints a Markdown table."""
import os
import pathlib
import resource
import tempfile

import generate
from benchmark import SMALL, Session
from harness import memory_by_process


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
    generate.write_weights("m.mlir", megabytes)
    return ["load m.mlir", "add symbol-dce,lower-affine", "run", "stats", "save m.mlirbc"]


def steps(count):
    return [f"load {SMALL}", *["add cse", "run --quiet"] * count]


def commands(count):
    return [f"load {SMALL}", *["add cse", "run", "stats", "undo", "mark m"] * (count // 5)]


def main():
    print("| Input | Usual size | Ten times that |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for label, make, size in (("100,000 ops", ops, 100_000), ("50 MB of weights", weights, 50),
                                  ("200 steps, each added and run", steps, 200), ("10,000 commands", commands, 10_000)):
            print(f"| {label} | {measure(make(size))} | {measure(make(10 * size))} |", flush=True)


if __name__ == "__main__":
    main()
