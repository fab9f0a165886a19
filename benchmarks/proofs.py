"""How many of the functions that canonicalize changes in MLIR's arith and index tests `check` proves.

MLIR_TESTS names the folder mlir/test of LLVM's sources.
"""
import pathlib
import re
import subprocess

from harness import OPT, call, records
from measure import report
from suites import mlir_tests

FLAG = "--allow-unregistered-dialect"
SECONDS = 2  # Only the testing of what is not proved takes longer.
FUNCTION = re.compile(r"^  func\.func (?:private )?(@[\w.$]+)[^\n]*\{\n.*?^  \}", re.M | re.S)


def functions(text, *passes):
    return {found[1]: found[0] for found in
            FUNCTION.finditer(call(OPT, FLAG, "--mlir-print-local-scope", *passes, stdin=text).stdout)}


def changed_functions(tests):
    """The name of each, and a module that holds what it needs."""
    for path in sorted([*tests.glob("Dialect/Arith/*.mlir"), *tests.glob("Dialect/Index/*.mlir")]):
        if path.name.startswith("invalid"):
            continue
        for part in path.read_text().split("// -----"):
            before, after = functions(part), functions(part, "--canonicalize")
            for name, text in before.items():
                if after.get(name, text) != text:
                    yield name, part if "call @" in text else text


def verdict(name, module):
    pathlib.Path("proof.mlir").write_text(module)
    try:
        checked = records("load proof.mlir", "add canonicalize", f"check {name}", flags=[FLAG], timeout=SECONDS)[-1]
    except subprocess.TimeoutExpired:
        return {}
    return (checked.get("result", {}).get("steps") or [{}])[-1]


def proofs(models):
    if not (tests := mlir_tests("proofs")):
        return
    rows = [verdict(*each) for each in changed_functions(tests)]
    proved = [row for row in rows if row.get("state") == "proved"]
    with_result = [row for row in proved if "no result that is defined" not in row.get("reason", "")]
    for title, chosen in (("proved", proved), ("proved that have a defined result", with_result)):
        report(f"Functions {title}, of those that canonicalize changes in MLIR's arith and index tests",
               len(chosen), len(rows), "functions", len(chosen) / len(rows))
