"""Tries `lower`, `exec` and `check` on the programs and models of a corpus folder.

mlir-opt must accept each pipeline that is found, and mlir-runner must print for its result what it
prints for the case's own pipeline.

Usage: programs.py CORPUS
"""
import concurrent.futures
import os
import pathlib
import re
import sys

import find_shared  # noqa: F401
from harness import cases, masked, opt, records, run_lowered
from lowering import lowering_problems


def reference_pattern(case):
    """mlir-runner's output; a line that shows memory which was never written may be anything."""
    ir = opt(case["path"], case["pipeline"]).stdout
    # glibc fills what it hands out, but not from its per-thread cache.
    heaps = [f"glibc.malloc.tcache_count=0:glibc.malloc.perturb={fill}" for fill in (1, 2)]
    runs = [masked(run_lowered(ir, case["entry"], case["result"],
                               env=dict(os.environ, GLIBC_TUNABLES=heap)).stdout).split("\n")
            for heap in heaps]
    return "\n".join(re.escape(a) if a == b else ".*" for a, b in zip(*runs))


def problems(case):
    if "entry" not in case:
        return lowering_problems(case["path"])
    found = lowering_problems(case["path"], case["entry"], case["result"], reference_pattern(case))
    checked = records(f"add {case['pipeline']}", f"check @{case['entry']}", flags=[case["path"]])[-1]
    return found + ([] if checked["ok"] else [f"check: {checked['error']['message']}"])


def main(corpus):
    everything = [case for part in ("models", "programs")
                  for case in cases(pathlib.Path(corpus) / part)]
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = [(case, found) for case, found in zip(everything, pool.map(problems, everything))
                    if found]
    for case, found in failures:
        print(case["name"], *found, sep="\n  ")
    print(f"programs: {len(everything) - len(failures)} passed, {len(failures)} failed")
    return bool(failures) or not everything


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
