"""Measures the verdicts of `check`: how many planted faults it finds, and how many correct passes it blames.

The passes are those of the cases in parity/ and programs/. Faults are planted in generated functions, where an
evaluator tells which are real or they are so by construction, and in programs/, where mlir-runner tells. It fails if
a pass is blamed that is not known to miscompile, or if it misses more than one fault in a hundred.

Usage: verdicts.py CORPUS [EVERY]    With EVERY, only each so-manyth case is tried.
"""
import collections
import pathlib
import random
import re
import subprocess
import sys
import tempfile

import find_shared  # noqa: F401
import planted
import subtle
from harness import Live, cases, masked, opt, records, run_lowered

# Cases for which mlir-opt and mlir-runner confirm the blame, with what goes wrong.
MISCOMPILES = {
    **{f"llvm-async-async-parallel-for-{name}": "async-parallel-for runs a loop whose upper bound is below its lower"
       for name in ("async-dispatch", "compute-fn", "seq-dispatch")},
    "llvm-complextolibm-convert-to-libm": "convert-complex-to-libm passes a complex<f32> against the x86-64 ABI",
}
GENERATED_FAULTS = 200
SECONDS = 60
SWAPS = {"arith.addf": "arith.subf", "arith.mulf": "arith.addf", "arith.subf": "arith.addf",
         "arith.addi": "arith.subi", "arith.muli": "arith.addi", "arith.subi": "arith.addi",
         "1.0": "2.0", "2.0": "3.0", "0.0": "1.0"}


def judge_passes(case, counts):
    try:
        *setup, checked = records(f"add {case['pipeline']}", "run", "check", flags=[case["path"]], timeout=SECONDS)
    except subprocess.TimeoutExpired:
        counts["slow"] += 1
        print(f"{case['name']}: takes more than {SECONDS} s", flush=True)
        return
    if not all(record["ok"] for record in setup):
        return
    counts["pipelines"] += 1
    if checked.get("error", {}).get("kind") == "check":
        counts["miscompiles" if case["name"] in MISCOMPILES else "blamed"] += 1
        print(f"{case['name']}: {MISCOMPILES.get(case['name'], checked['error']['message'])}", flush=True)
        return
    is_unchanged = all(row["state"] in ("reference", "unchanged") for row in checked["result"].get("steps", []))
    for function in checked["result"].get("functions", []):
        counts["functions"] += 1
        counts["executed"] += function["proved"] or function["inputs"] > 0
        counts["clean"] += function["proved"] or function["inputs" if is_unchanged else "compared"] > 0


def output_of(case, path):
    """None if the program cannot be lowered, fails or is slow."""
    lowered = opt(path, case["pipeline"])
    try:
        done = run_lowered(lowered.stdout, case["entry"], case["result"], timeout=5)
    except subprocess.TimeoutExpired:
        return None
    return None if lowered.returncode or done.returncode else masked(done.stdout)


def plant_in_program(case, path):
    """Writes the program with a fault that changes what it prints. False if the fault that was tried does not."""
    source = pathlib.Path(case["path"]).read_text()
    places = list(re.finditer(r"(?<![\w.])(" + "|".join(map(re.escape, SWAPS)) + ")", source))
    if not places:
        return False
    place = random.Random(case["name"]).choice(places)
    path.write_text(source[:place.start()] + SWAPS[place[0]] + source[place.end():])
    before, after = output_of(case, case["path"]), output_of(case, path)
    return None not in (before, after) and before != after and before == output_of(case, case["path"])


def planted_pairs(programs, generated, folder):
    good, bad = folder / "good.mlir", folder / "bad.mlir"
    for number, fault in enumerate(planted.real_faults(seed=2, count=generated)):
        good.write_text(planted.text(fault.good))
        bad.write_text(planted.text(fault.bad))
        yield f"generated function {number} ({fault.kind})", good, bad, "@f"
    for number, (kind, right, wrong) in enumerate(subtle.pairs(seed=2, count=generated)):
        good.write_text(right)
        bad.write_text(wrong)
        yield f"subtle function {number} ({kind})", good, bad, "@f"
    for case in programs:
        if plant_in_program(case, bad):
            yield case["name"], case["path"], bad, f"@{case['entry']}"


def main(corpus, every="1"):
    parity, programs = (list(cases(pathlib.Path(corpus) / part))[::int(every)] for part in ("parity", "programs"))
    counts = collections.Counter()
    for case in parity + programs:
        judge_passes(case, counts)
    print(f"correct pipelines blamed: {counts['blamed']} of {counts['pipelines']}; "
          f"known miscompiles: {counts['miscompiles']}; too slow: {counts['slow']}")
    print(f"functions compared and found clean: {counts['clean']} of {counts['functions']}, "
          f"of which {counts['executed']} could be executed or proved", flush=True)
    with tempfile.TemporaryDirectory() as folder, Live() as live:
        for name, *pair in planted_pairs(programs, GENERATED_FAULTS // int(every), pathlib.Path(folder)):
            row = planted.check_against(live, *pair)
            counts["planted"] += 1
            counts["found"] += row["state"] == "differs"
            if row["state"] != "differs":
                print(f"{name}: the fault is missed: {row.get('reason', row['state'])}", flush=True)
    print(f"planted faults found: {counts['found']} of {counts['planted']}")
    return bool(counts["blamed"]) or not counts["pipelines"] or counts["found"] < 0.99 * counts["planted"]


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
