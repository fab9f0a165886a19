"""Takes logs from Triton and iree-compile, and judges what mlirsh reads in them, without their dialects.

Both are their makers' wheels, which pip installs into the folder of --venv. No GPU is needed.
"""
import collections
import json
import os
import re
import struct
import sys

import find_shared  # noqa: F401
from harness import call
from projects import PROGRAMS, PROJECTS, expect, installed, judge_each, output

# What a custom form may leave out.
IMPLICIT = re.compile(r".*(\.yield|[._]end|terminator)$")

LAYERS = """func.func @layers(%%x: tensor<4x32xf32>) -> tensor<4x32xf32> {
  %%w1 = arith.constant dense<"0x%s"> : tensor<32x32xf32>
  %%w2 = arith.constant dense<"0x%s"> : tensor<32x32xf32>
  %%z = arith.constant dense<0.0> : tensor<4x32xf32>
  %%a = linalg.matmul ins(%%x, %%w1 : tensor<4x32xf32>, tensor<32x32xf32>)
    outs(%%z : tensor<4x32xf32>) -> tensor<4x32xf32>
  %%e = math.exp %%a : tensor<4x32xf32>
  %%b = linalg.matmul ins(%%e, %%w2 : tensor<4x32xf32>, tensor<32x32xf32>)
    outs(%%z : tensor<4x32xf32>) -> tensor<4x32xf32>
  return %%b : tensor<4x32xf32>
}
"""


def steps_of(shell, log):
    shell.ok(f"load --log {log}")
    return [(row["text"].split(" on ")[0], row.get("state")) for row in shell.ok("list")["result"]["steps"]]


def expect_blame(shell, steps, command, wanted):
    step = shell.ok(f"bisect ! {command}")["result"]["step"]
    expect(step and steps[step - 1][0] == wanted, f"`{command}` blames step {step}, and not {wanted}")
    return step


def expect_counts(shell, step, true, hidden=IMPLICIT):
    counted = shell.ok(f"stats {step}")["result"]["ops"]
    wrong = {op: (counted.get(op, 0), true.get(op, 0)) for op in {*counted, *true}
             if counted.get(op, 0) > true.get(op, 0) or counted.get(op, 0) < true.get(op, 0) and not hidden.match(op)}
    expect(not wrong, f"step {step}, counted and true: {wrong}")
    expect(shell.ok(f"find * {step}")["result"]["count"] == sum(counted.values()), f"find and stats differ at {step}")


def triton(shell, venv, folder):
    python, kernels = installed(venv, "triton", "proton") / "python", PROGRAMS / "kernels.py"
    log = folder / "triton.log"
    log.write_text(output(python, kernels, env={**os.environ, "MLIR_ENABLE_DUMP": "1",
                                                "TRITON_CACHE_DIR": str(folder / "cache")}).stderr)
    steps = steps_of(shell, log)
    names = [name for name, _ in steps]
    passes = re.findall(r"IR Dump Before \S+ \(?([\w-]+).*\('(?!tt\.func)", log.read_text())
    expect([name for name in names if name != "(another module)"] == passes[:-1], f"the steps are {names}")
    expect(names.count("(another module)") == 1, "the second kernel is taken for the work of a pass")
    expect_blame(shell, steps, "grep -q tt.call", "inline")
    expect_blame(shell, steps, "! grep -q ttg.blocked", "convert-triton-to-tritongpu")
    expect_blame(shell, steps, "! grep -q nvidia_mma", "tritongpu-accelerate-matmul")
    changed = [step for step, (_, state) in enumerate(steps, 1) if state == "changed"]
    for step in changed:
        expect("loc(" not in shell.ok(f"diff {step}")["output"], f"diff {step} shows locations")
        shell.ok(f"print {step} > {folder}/{step}.mlir")
    parsed = json.loads(output(python, kernels, *(f"{folder}/{step}.mlir" for step in changed)).stdout)
    for step, true in zip(changed, parsed):
        expect_counts(shell, step, true)
    return f"{len(steps)} steps; the ops of the {len(changed)} that changed the IR are those that Triton parses"


def iree(shell, venv, folder):
    tools = installed(venv, PROJECTS["iree"].wheel, "iree-opt")
    compiler, *flags = PROJECTS["iree"].compiler
    model = folder / "layers.mlir"
    model.write_text(LAYERS % tuple(struct.pack("1024f", *range(n, n + 1024)).hex() for n in (0, 1)))
    states = {}
    for when in ("before", "after"):
        log = folder / f"{when}.log"
        log.write_text(output(tools / compiler, *flags, f"--mlir-print-ir-{when}-all", model, "-o", os.devnull).stderr)
        expect("\n]>" in log.read_text(), "the log has no attribute of several lines")
        steps = steps_of(shell, log)
        expect_blame(shell, steps, "! grep -q util.composite", "iree-stream-pack-constants")
        expect_blame(shell, steps, "! grep -q vector.contract", "iree-codegen-generic-vectorization")
        expect_blame(shell, steps, "! grep -q llvm.func", "iree-convert-to-llvm")
        states[when] = collections.Counter(steps)
    names = {when: collections.Counter(name for name, _ in states[when].elements()) for when in states}
    # A pass that only runs others comes before them in one log, and after them in the other.
    for name in ("cse", "iree-util-fold-globals", "iree-stream-pack-constants", "inline"):
        expect(names["before"][name] == names["after"][name], f"{name}: {names['before'][name]} steps, and "
               f"{names['after'][name]} in the log of dumps after passes")
    whole = [row["step"] for row in shell.ok("list")["result"]["steps"]
             if row.get("state") == "changed" and " on " not in row["text"]]
    # The bodies of named linalg ops are implicit too.
    hidden = re.compile(IMPLICIT.pattern + r"|arith\.(add|mul)f")
    judged = 0
    for step in whole:
        generic = call(tools / "iree-opt", "--mlir-print-op-generic", stdin=shell.ok(f"print {step}")["output"])
        if generic.returncode == 0:  # IREE cannot read all that it prints.
            expect_counts(shell, step, collections.Counter(re.findall(r'"([\w.]+)"\(', generic.stdout)), hidden)
            judged += 1
    expect(judged > len(whole) / 2, f"iree-opt reads only {judged} of {len(whole)} modules")
    return (f"{len(steps)} steps, and both kinds of log blame the same passes; "
            f"the ops of {judged} of {len(whole)} whole modules are those that iree-opt parses, and it reads no others")


if __name__ == "__main__":
    sys.exit(judge_each(__doc__, {"triton": triton, "iree": iree}))
