"""Checks the properties of rewrites on a seeded sample of the parity cases of a corpus folder.

Usage: rewrites.py CORPUS [CASES [SEED]]
"""
import pathlib
import random
import sys

import find_shared  # noqa: F401
from harness import cases, judge_cases
from inside_steps import broken

STEPS_OF_A_CASE = 3


def main(corpus, count="30", seed="1"):
    everything = list(cases(pathlib.Path(corpus) / "parity"))
    chosen = random.Random(seed).sample(everything, min(int(count), len(everything)))

    def failures_of(case):
        setup = [f"load {case['path']}", f"add {case['pipeline']}"]
        return [f"{case['name']}: {line}"
                for line in broken(setup, random.Random(seed + case["name"]), STEPS_OF_A_CASE)]

    return judge_cases("rewrites", failures_of, chosen)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
