"""Compares mlirsh with mlir-opt, byte for byte, on every case of a corpus folder.

Usage: parity.py CORPUS
"""
import pathlib
import re
import sys
import tempfile

import find_shared  # noqa: F401
from harness import FILECHECK, call, cases, judge_cases, opt, records, shell

# A pass that is not deterministic gives mlir-opt itself more than one answer.
ORACLE_TRIES = 20
# `export test` is tried only up to this many bytes of IR, to keep FileCheck quick.
FILECHECK_LIMIT = 100_000


def answers(case):
    """mlirsh's IR for each way of giving the pipeline."""
    load, add = f"load {case['path']}", f"add {case['pipeline']}"
    _, _, listed, shown = records(load, add, "list", "show")
    yield "pipeline", shell(load, add, "run").stdout
    if case.get("flags"):
        yield "flags", shell(load, f"add {case['flags']}", "run").stdout
    stepped = [command for step in listed["result"]["steps"]
               for command in (f"add builtin.module({step['text']})", "run --quiet")]
    # A step may fail until a later one brings the dialect that it leans on.
    yield "steps", shell(load, *stepped, "run", flags=["--keep-going"]).stdout
    yield "show", opt(case["path"], shown["result"]["pipeline"]).stdout


def passes_its_own_test(case, ir):
    if len(ir) > FILECHECK_LIMIT:
        return True
    with tempfile.TemporaryDirectory() as folder:
        shell(f"load {case['path']}", f"add {case['pipeline']}", f"export test {folder}/t.mlir")
        prefix = re.findall(r"--check-prefix=\w+", pathlib.Path(folder, "t.mlir").read_text().split("\n")[0])
        return call(FILECHECK, f"{folder}/t.mlir", *prefix, stdin=ir).returncode == 0


def mismatches(case):
    first = opt(case["path"], case["pipeline"])
    if first.returncode:
        return [f"{case['name']}: mlir-opt itself fails"]
    right, wrong = {first.stdout}, []
    for way, answer in answers(case):
        for _ in range(ORACLE_TRIES):
            if answer not in right:
                right.add(opt(case["path"], case["pipeline"]).stdout)
        if answer not in right:
            wrong.append(f"{case['name']}: differs as {way}")
    if len(right) == 1 and not passes_its_own_test(case, first.stdout):
        wrong.append(f"{case['name']}: `export test` does not accept mlir-opt's IR")
    return wrong


def main(corpus):
    everything = [case for part in ("models", "parity", "programs")
                  for case in cases(pathlib.Path(corpus) / part)]
    return judge_cases("parity", mismatches, everything)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
