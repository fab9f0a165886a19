"""Records real compilers, and compares sampled steps with those programs' own dumps.

All are their makers' wheels, which pip installs into the folder of --venv. No GPU is needed.
"""
import os
import random
import re
import shlex
import sys

import find_shared  # noqa: F401
from harness import call
from projects import PROGRAMS, PROJECTS, expect, installed, judge_each, output

SAMPLES = 25


def dumps_in(log, when):
    """Each dump's heading and IR."""
    return [(heading, text.strip()) for heading, _, text in
            (dump.partition("\n") for dump in log.split("// -----// IR Dump ")[1:]) if heading.startswith(when)]


def passes_of(shell):
    return [row for row in shell.ok("list")["result"]["steps"] if "seconds" in row]


def blamed_for(shell, op):
    return [row["text"].split()[0] for row in shell.ok(f"blame {op}")["result"]["history"] if row.get("change", 0) > 0]


def expect_rewrites(shell, name):
    step = next(row["step"] for row in passes_of(shell) if row["text"].startswith(name) and row["state"] == "changed")
    count = shell.ok(f"rewrites {step}")["result"]["count"]
    expect(count > 1 and shell.ok(f"diff {step}.1")["output"], f"step {step}, {name}, has no rewrite to show")


def iree(shell, venv, folder):
    compiler, *flags = PROJECTS["iree"].compiler
    command = [installed(venv, PROJECTS["iree"].wheel, compiler) / compiler, *flags, PROGRAMS / "layer.mlir", "-o"]
    output(*command, folder / "plain.vmfb")
    shell.ok(f"record {shlex.join(map(str, command))} {folder}/recorded.vmfb")
    expect((folder / "plain.vmfb").read_bytes() == (folder / "recorded.vmfb").read_bytes(), "the output differs")
    log = output(*command, os.devnull, "--mlir-print-ir-after-all", "--mlir-print-ir-module-scope",
                 "--mlir-disable-threading").stderr
    dumps = [text for heading, text in dumps_in(log, "After") if "Adaptor" not in heading]
    rows = passes_of(shell)
    expect(len(rows) == len(dumps), f"{len(rows)} passes, but {len(dumps)} dumps")
    for index in random.Random(1).sample(range(len(rows)), SAMPLES):
        expect(shell.ok(f"print {rows[index]['step']}")["output"].strip() == dumps[index], f"{rows[index]} differs")
    expect(blamed_for(shell, "vector.contract") == ["iree-codegen-generic-vectorization"], "it blames another pass")
    expect_rewrites(shell, "iree-vm-conversion")
    step = next(row["step"] for row in rows if row["text"] == "iree-flow-outline-dispatch-regions")
    wanted = shell.ok(f"print {step}")["output"]
    shell.ok(f"goto {step - 1}")
    shell.ok("add iree-flow-outline-dispatch-regions")
    expect(shell.ok("print")["output"] == wanted, "the program's own pass gives other IR on a live module")
    return f"{len(rows)} passes, of which {SAMPLES} were compared"


def triton(shell, venv, folder):
    command = [installed(venv, "triton", "proton") / "python", PROGRAMS / "kernels.py"]
    environment = {**os.environ, "MLIR_ENABLE_DUMP": "1", "TRITON_CACHE_DIR": str(folder / "other")}
    dumps = dumps_in(output(*command, env=environment).stderr, "Before")
    line = f"record TRITON_CACHE_DIR={folder}/cache {shlex.join(map(str, command))}"
    shell.ok(line)
    shell.ok("set debug-info on")
    shell.ok("set location-names on")
    rows = shell.ok("list")["result"]["steps"]
    # The dumps are of what each pass was given. Nested passes are left out on both sides.
    given = [min([row["step"], *(inner["step"] for inner in rows if inner.get("inside") == row["step"])]) - 1
             for row in rows if "seconds" in row and " on " not in row["text"] and "inside" not in row]
    known = {text for _, text in dumps}
    for step in random.Random(1).sample(given, SAMPLES):
        printed = shell.ok(f"print {step}")["output"].strip()
        expect(any(text.startswith(printed) for text in known), f"step {step} is none of Triton's dumps")
    expect("tritongpu-coalesce" in blamed_for(shell, "ttg.convert_layout"), "it blames another pass")
    expect_rewrites(shell, "convert-triton-to-tritongpu")
    expect("ran no pass" in shell.ask(line)["error"]["message"], "a warm cache goes unmentioned")
    return f"{len(rows)} steps, of which {SAMPLES} were compared"


def recorded_script(shell, venv, wheel, name):
    """Gives what the script prints, which must not change."""
    python = installed(venv, wheel, "python") / "python"
    if call(python, "-c", f"import {name}").returncode:
        output(python, "-m", "pip", "install", "--quiet", wheel)
    plain = output(python, PROGRAMS / f"with_{name}.py").stdout
    expect(shell.ok(f"record {python} {PROGRAMS}/with_{name}.py")["output"] == plain, "the output differs")
    return plain


def printing_its_module(wheel, name):
    def judge(shell, venv, _):
        plain = recorded_script(shell, venv, wheel, name)
        expect(shell.ok("print")["output"].strip() == plain.strip(), "the last step is not the program's result")
        expect(shell.ok("print 0")["output"].strip() != plain.strip(), "the source is the result")
        return f"{len(passes_of(shell))} passes, and the last gives the program's result"
    return judge


def jax(shell, venv, _):
    recorded_script(shell, venv, "jax", "jax")
    history = shell.ok("blame math.tanh")["result"]["history"]
    step = next(row["step"] for row in history if row.get("change", 0) < 0)
    expect(re.search(r"(?m)^-.*math\.tanh", shell.ok(f"diff {step}")["output"]), f"step {step} removes no math.tanh")
    return f"{len(passes_of(shell))} passes; step {step} lowers math.tanh"


CHECKS = {"iree": iree, "triton": triton, "jax": jax, "torch-mlir": printing_its_module("torch-mlir", "torch_mlir"),
          "circt": printing_its_module("circt", "circt")}


if __name__ == "__main__":
    sys.exit(judge_each(__doc__, CHECKS))
