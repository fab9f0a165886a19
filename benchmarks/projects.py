"""Real models through the tools of torch-mlir and IREE, which have to be on the PATH.

MLIR_MODELS names a folder that test/corpus/export_models.py has filled.
"""
import contextlib
import os
import pathlib
import random
import re
import shutil
import statistics
import subprocess
import sys
import time

from harness import INPUTS, MLIRSH, Live, call, children, records
from measure import after, report, row, script, timed, total
from weights import ELIDING, removing

TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"
IREE_COMPILE = "iree-compile --iree-hal-target-device=local --iree-hal-local-target-device-backends=llvm-cpu"


def real_models():
    if "MLIR_MODELS" not in os.environ:
        print("set MLIR_MODELS to a folder that test/corpus/export_models.py has filled", file=sys.stderr)
        return []
    return sorted(pathlib.Path(os.environ["MLIR_MODELS"]).glob("*.mlirbc"))


def family(pid):
    with contextlib.suppress(OSError):
        return [pid, *(each for child in children(pid) for each in family(child))]
    return []


def peak_megabytes(*argv):
    """The most that a program and all that it starts hold together (PSS), as far as sampling sees."""
    peak = 0
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            sizes = []
            for pid in family(process.pid):
                with contextlib.suppress(OSError):
                    sizes += re.findall(r"^Pss: +(\d+)", pathlib.Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)
            peak = max(peak, sum(map(int, sizes)))
            time.sleep(0.001)
    return peak / 1024


def stripped_copy():
    launcher = pathlib.Path(shutil.which("torch-mlir-opt"))
    program, = launcher.parents[1].glob("lib/*/site-packages/torch_mlir/_mlir_libs/torch-mlir-opt")
    call("strip", program, "-o", "stripped-opt", check=True)
    return "./stripped-opt"


def attached(models):
    for path in real_models():
        commands = f"load {path}", f"add {TO_LINALG}", "save out.mlirbc"
        flags = path, f"--{TO_LINALG}", "--emit-bytecode", "-o", "out.mlirbc"
        for where, tool in ("Attached to", "torch-mlir-opt"), ("Beside a stripped", stripped_copy()):
            call(MLIRSH, "--opt", tool, "--version")
            row(f"{where} torch-mlir-opt: its pipeline on {path.stem}, saved as bytecode",
                removing("out.mlirbc", script(*commands, flags=["--opt", tool])),
                removing("out.mlirbc", timed(tool, *flags)), 9)
        opt = ["--opt", "torch-mlir-opt"]
        ours = peak_megabytes(MLIRSH, *opt, *(word for line in commands for word in ("-c", line)))
        theirs = peak_megabytes("torch-mlir-opt", *flags)
        report("Its peak of memory, attached", ours, theirs, "MB", theirs / ours)
        steps = [each["text"] for each in records(*commands[:2], "expand 1", "list", flags=opt)[-1]["result"]["steps"]]
        each_step = [timed("sh", "-c", f"torch-mlir-opt {path} '--pass-pipeline=builtin.module({','.join(steps[:n])})' "
                           f"{' '.join(ELIDING)} -o {n}.mlir; diff {n - 1}.mlir {n}.mlir; :")
                     for n in range(len(steps) + 1)]
        row(f"The same, stepped with diffs, against a process a step, {path.stem}",
            script("set elide 64", commands[0], *(f"apply {step}" for step in steps), flags=opt), total(*each_step), 1)
    if real_models():
        call(MLIRSH, "--opt", "iree-opt", "--version")
        seconds = script(f"load {INPUTS / 'tool' / 'two-matmuls.mlir'}", "suggest", flags=["--opt", "iree-opt"])()
        report("`suggest` with iree-opt, against a target of 5 s", seconds * 1000, 5000, "ms", 5 / seconds)


def executed(models):
    for path in (path for path in real_models() if path.stem == "resnet-50"):
        opt, given = ["--opt", "torch-mlir-opt"], path.with_suffix(".in.npy")
        run = f"exec {given} --out out.npy"
        # IREE cannot read the bytecode of this torch-mlir.
        call("torch-mlir-opt", path, "-o", "model.mlir", check=True)
        iree_run = timed("iree-run-module", "--module=out.vmfb", "--function=main", f"--input=@{given}",
                         "--output=@iree.npy")
        iree = total(timed(*IREE_COMPILE.split(), "--iree-llvmcpu-target-cpu=host", "model.mlir", "-o", "out.vmfb"),
                     iree_run)
        row("`exec` attached to torch-mlir-opt, against iree-compile and iree-run-module",
            script(f"load {path}", run, flags=opt), iree, 3)
        row("A second `exec`, against iree-run-module", after([f"load {path}", run], run, flags=opt), iree_run, 3)
        peak = peak_megabytes(MLIRSH, *opt, path, "-c", run)
        report("The peak of memory of `exec`, against a target", peak, 600, "MB", 600 / peak)
        call("torch-mlir-opt", path, f"--{TO_LINALG}", "-o", "linalg.mlir", check=True)
        call(MLIRSH, "linalg.mlir", "-c", "save linalg.mlirbc", check=True)
        fuse, bufferize = "linalg-fuse-elementwise-ops", "one-shot-bufferize{bufferize-function-boundaries}"
        for name, steps in (("buffers", f"{fuse},canonicalize,{bufferize}"),
                            ("loops", f"{fuse},{bufferize},convert-linalg-to-loops")):
            seconds = script("load linalg.mlirbc", f"add {steps}", f"check {given}")()
            report(f"`check` through three steps to {name}, against a target", seconds * 1000, 15000, "ms",
                   15 / seconds)


def recorded(models):
    """Triton's wheel has to be installed beside IREE's."""
    commands = {f"iree-compile on {path.stem}": f"{IREE_COMPILE} --iree-llvmcpu-target-cpu=generic {path} -o out.vmfb"
                for path in real_models() if path.stem == "minilm"}
    if commands:
        python = pathlib.Path(shutil.which("iree-compile")).with_name("python")
        commands["two Triton kernels"] = (f"TRITON_ALWAYS_COMPILE=1 {python} -W ignore "
                                          f"{INPUTS.parent}/corpus/projects/kernels.py")
    for name, command in commands.items():
        row(f"Recording {name}, against the plain run", script(f"record {command}"), timed("sh", "-c", command), 3)
        with Live() as shell:
            shell.ok(f"record {command}")
            shell.ok("set elide 64")
            changed = [each["step"] for each in shell.ok("list --changed")["result"]["steps"]]
            times = [[milliseconds_of(shell, f"diff {step}") for step in changed[index:index + 2]]
                     for index in random.Random(1).sample(range(len(changed) - 1), 20)]
        for what, each, target in zip(("any step", "the next step that changes"), zip(*times), (500, 50)):
            for figure in statistics.median, max:
                report(f"The diff of {what}, {figure.__name__}, against a target", figure(each), target, "ms",
                       target / figure(each))


def milliseconds_of(shell, command):
    started = time.perf_counter()
    shell.ok(command)
    return (time.perf_counter() - started) * 1000
