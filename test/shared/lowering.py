"""Judges `lower` and `exec` by LLVM's own tools."""
import re

from harness import TRANSLATE, call, masked, opt, records, run_lowered


def lowering_problems(path, entry=None, result="void", expected=None):
    """What is wrong with lowering a file and, given an entry point, with executing it."""
    answers = records("lower", "show", "clear", *([f"exec @{entry}"] if entry else []), flags=[path])
    if not answers[1]["ok"]:
        return [f"lower: {answers[1]['error']['message']}"]
    lowered = opt(path, answers[2]["result"]["pipeline"])
    if lowered.returncode or call(TRANSLATE, "--mlir-to-llvmir", stdin=lowered.stdout).returncode:
        return [f"{answers[2]['output']} does not work outside mlirsh"]
    if not entry:
        return []
    outputs = {"mlir-runner": run_lowered(lowered.stdout, entry, result).stdout,
               "exec": answers[4]["output"] if answers[4]["ok"] else str(answers[4]["error"])}
    return [f"{way} prints {output[:300]!r}" for way, output in outputs.items()
            if not re.fullmatch(expected, masked(output))]
