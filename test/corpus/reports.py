"""Runs the real bug reports of test/reports. mlirsh must do what mlir-opt does today, and outlive it.

A report that MLIR has fixed still passes, since both then give the same IR. The usage cases are in
test/engine/faults.mlirsh: on those mlirsh does more than mlir-opt.

Usage: reports.py
"""
import resource
import subprocess
import sys

import find_shared  # noqa: F401
from harness import OPT, REPORTS, call, cases, opt, records, run_lowered

SECONDS = 5
MEMORY = 1 << 30


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


def fate_in_mlir_opt(case):
    """How the run ends, and its IR or its signal."""
    try:
        done = opt(case["path"], case["pipeline"], "--mlir-disable-threading", timeout=SECONDS, preexec_fn=limit_memory)
    except subprocess.TimeoutExpired:
        return "runs away", None
    if "out of memory" in done.stderr or "bad_alloc" in done.stderr:
        return "runs away", None
    if done.returncode < 0:
        return "crashes", -done.returncode
    return ("fails", None) if done.returncode else ("succeeds", done.stdout)


def fate_in_mlirsh(record):
    if record["ok"]:
        return "succeeds", record["output"]
    kind = record["error"]["kind"]
    if kind == "crash":
        return "crashes", record["error"].get("signal")
    # Which of the two limits a pass reaches first depends on the machine.
    return {"timeout": "runs away", "memory": "runs away", "pass": "fails", "verifier": "fails"}.get(kind, kind), None


def printed(ir):
    return run_lowered(call(OPT, "--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts",
                            stdin=ir, check=True).stdout, check=True).stdout


def problems(case, fate):
    add, source = f"add {case['pipeline']}", call(OPT, case["path"]).stdout
    *_, ran, after = records(f"set timeout {SECONDS}", f"set job-memory {MEMORY >> 20}M", add, "run", "print 0",
                             flags=[case["path"]])
    if fate_in_mlirsh(ran) != fate:
        yield f"mlir-opt gives {fate}, and mlirsh {fate_in_mlirsh(ran)}"
    if after["output"] != source:
        yield "the shell has lost the source"
    if case["kind"] == "miscompile" and fate[0] == "succeeds":
        expected = None if printed(source) == printed(fate[1]) else "check"
        if records(add, "check", flags=[case["path"]])[-1].get("error", {}).get("kind") != expected:
            yield "`check` disagrees with mlir-runner"


def main():
    reports = [case for case in cases(REPORTS) if case["kind"] != "usage"]
    failed = 0
    for case in reports:
        fate = fate_in_mlir_opt(case)
        found = list(problems(case, fate))
        print(f"{case['name']}: mlir-opt {fate[0]}", *found, sep="\n  ")
        failed += bool(found)
    print(f"reports: {len(reports) - failed} passed, {failed} failed")
    return bool(failed) or not reports


if __name__ == "__main__":
    sys.exit(main())
