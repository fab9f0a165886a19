"""ResNet-50, with weights and without."""
import os
import subprocess
import time

import find_shared  # noqa: F401
import generate
from harness import MLIRSH, OPT, call, records
from measure import after, mlir_opt, report, row, script

THREE = ["canonicalize", "cse", "symbol-dce"]
BUFFERIZE = "one-shot-bufferize{bufferize-function-boundaries}"
ELIDING = ["--mlir-elide-elementsattrs-if-larger=64", "--mlir-elide-resource-strings-if-larger=256"]


def write_bytecode(path, width, inline):
    generate.Network(width, inline).write("network.mlir")
    call(OPT, "network.mlir", "--emit-bytecode", "-o", path, check=True)
    os.remove("network.mlir")


def peak_megabytes(*argv):
    """Of the largest process. mlirsh's workers share the shell's pages."""
    return int(call("/usr/bin/time", "-f", "%M", *argv).stderr.split()[-1]) / 1024


def removing(path, run):
    """Otherwise each run would pay for freeing the file of the one before."""
    def once():
        seconds = run()
        os.remove(path)
        return seconds
    return once


def weights(models):
    for kind, inline in (("resources", False), ("inline constants", True)):
        write_bytecode("heavy.mlirbc", 112, inline)
        write_bytecode("light.mlirbc", 2, inline)
        name = f"{os.path.getsize('heavy.mlirbc') >> 20} MB of {kind}"
        start, flags = ["load heavy.mlirbc", f"add {','.join(THREE)}"], ["--emit-bytecode", "-o", "out.mlirbc"]
        for where, inside in (("", []), (", inside mlir-opt", ["--opt", OPT])):
            row(f"Load, three passes and save, {name}{where}",
                removing("out.mlirbc", script(*start, "save out.mlirbc", flags=inside)),
                removing("out.mlirbc", mlir_opt("heavy.mlirbc", THREE, *flags)), 9)
        ours = peak_megabytes(MLIRSH, *(word for line in (*start, "save out.mlirbc") for word in ("-c", line)))
        theirs = peak_megabytes(OPT, "heavy.mlirbc", *(f"--{each}" for each in THREE), *flags)
        report(f"Its peak of memory, {name}", ours, theirs, "MB", theirs / ours)
        row(f"The same, printed with constants elided, {name}", script("set elide 64", *start, "run"),
            mlir_opt("heavy.mlirbc", THREE, *ELIDING), 9)
        for before, command in (([], "apply canonicalize"), ([f"add {BUFFERIZE}", "run --quiet"], "diff"),
                                ([], "find arith.constant"), ([], "inspect 7")):
            row(f"`{command.split()[0]}`, against tiny weights, {name}",
                *(after(["set elide 64", f"load {size}.mlirbc", *before], command) for size in ("heavy", "light")))


def first_line_of_suggest(path):
    started = time.perf_counter()
    with subprocess.Popen([MLIRSH, path, "-c", "suggest"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as shell:
        assert shell.stdout.readline()
        seconds = time.perf_counter() - started
        shell.stdout.read()
    return seconds


def again(models):
    model = models["ResNet-50"]
    found = records(*model.load, "find llvm.fmul")[-1]["result"]["matches"]
    for first, second in (("find llvm.fadd", "find llvm.fmul"), ("blame llvm.fadd", "blame llvm.fmul"),
                          (f"inspect {found[0]['line']}", f"inspect {found[-1]['line']}")):
        row(f"A second, different `{first.split()[0]}`, against the first, {model.name}",
            after([*model.ran, first], second), after(model.ran, first))
    row(f"The first line of `suggest`, against the last, {model.name}", lambda: first_line_of_suggest(model.path),
        script(model.load[0], "suggest"))
