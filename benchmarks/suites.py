"""Commands on whole suites of MLIR's own tests. MLIR_TESTS names the folder mlir/test of LLVM's sources."""
import os
import pathlib
import shutil
import subprocess
import sys

from harness import LLVM, OPT, call, records
from lit_config import CONFIG
from measure import report, row, script, timed

FUZZED = ["Dialect/{Arith,Index,Affine,SCF,Vector,Tensor,MemRef,Math,Linalg,Complex,ControlFlow,Tosa,Bufferization}",
          "Conversion/{Arith*,Math*,Index*,Affine*,Vector*,SCF*,Complex*,Tosa*,MemRefToLLVM}", "Transforms"]
FUZZ_SECONDS = 600
HANG_SECONDS = 20


def mlir_tests(name):
    if "MLIR_TESTS" not in os.environ:
        print(f"{name}: set MLIR_TESTS to the folder mlir/test of LLVM's sources", file=sys.stderr)
        return None
    return pathlib.Path(os.environ["MLIR_TESTS"])


def suites(models):
    if not (tests := mlir_tests("suites")):
        return
    for folder in "Dialect", "Conversion", "Transforms":
        shutil.copytree(tests / folder, f"suite/{folder}", ignore=shutil.ignore_patterns("lit.*"))
    pathlib.Path("suite/lit.cfg.py").write_text(CONFIG)
    rows = records("filecheck --tests suite", timeout=None)[0]["result"]["tests"]
    files = [each["test"] for each in rows if each["state"] == "passed"]
    row(f"`filecheck --tests` on {len(files):,} of MLIR's tests, against lit",
        script(f"filecheck --tests {' '.join(files)}"), timed(LLVM / "bin" / "lit", "-q", *files), 3)


def is_confirmed(finding):
    """Whether mlir-opt itself crashes, hangs or leaves invalid IR."""
    try:
        done = call(OPT, finding["file"], "--run-reproducer", "--allow-unregistered-dialect", timeout=HANG_SECONDS)
    except subprocess.TimeoutExpired:
        return finding["kind"] in ("hang", "memory")
    if finding["kind"] == "invalid":
        return finding["message"].split("rejects: ")[-1][:40] in done.stderr
    return done.returncode < 0


def fuzzing(models):
    """It leaves the findings in FUZZ_FINDINGS if that is set, since a miscompile has to be confirmed by reading it."""
    if not (tests := mlir_tests("fuzzing")):
        return
    paths = " ".join(f"{tests}/{each}" for each in FUZZED)
    found = records(f"fuzz --for {FUZZ_SECONDS} --out {os.environ.get('FUZZ_FINDINGS', 'findings')} --tests {paths}",
                    timeout=None)[0]["result"]
    for count, target in ("variants", 500), ("judged", 40):
        rate = found["totals"][count] / found["totals"]["seconds"]
        report(f"`fuzz` on MLIR's tests, {count} a second, against the aim", rate, target, "/s", rate / target)
    others = [each for each in found["findings"] if each["kind"] != "miscompile"]
    confirmed = [each for each in others if is_confirmed(each)]
    report("Its crashes, hangs and invalid IR that mlir-opt confirms", len(confirmed), len(others), "findings",
           len(confirmed) / max(len(others), 1))
    print(f"fuzzing: {len(found['findings']) - len(others)} miscompiles; not confirmed: "
          f"{[each['file'] for each in others if each not in confirmed]}", file=sys.stderr)
