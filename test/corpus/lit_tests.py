"""Compares `filecheck` with real lit and FileCheck on a folder of lit tests.

Each sampled test is judged whole (`filecheck --all`) and by parts, and again with one CHECK line spoilt.
Lit has no verdict on a part, so a part is compared only where one follows: every part of a file that passes
must pass, and the part whose spoilt line made the file fail must fail under some RUN line.
Real lit executes the RUN lines, so give this only tests that you trust.
"""
import argparse
import collections
import json
import pathlib
import random
import re
import sys
import tempfile

import find_shared  # noqa: F401
from harness import LLVM, call, records
from lit_config import CONFIG

MARKER = re.compile(rb"// -----(?=[^0])")
DIRECTIVE = re.compile(rb"// *CHECK(-NEXT|-SAME|-DAG|-LABEL|-NOT)?:(.*\w.*)")


def spoil(text, chance):
    """The text with one directive changed, and that directive's part; or None."""
    found = list(DIRECTIVE.finditer(text))
    if not found:
        return None
    line = chance.choice(found)
    spoilt = chance.choice((line[0] + b" spoilt", b"// CHECK-NOT:" + line[2], b"// CHECK-NEXT: {{^spoilt}}"))
    return text[:line.start()] + spoilt + text[line.end():], len(MARKER.findall(text[:line.start()])) + 1


def place(suite, source, text):
    """Writes a test into a folder of its own, among links to its neighbours."""
    folder = pathlib.Path(tempfile.mkdtemp(dir=suite))
    for neighbour in source.parent.iterdir():
        if neighbour != source and not neighbour.name.startswith("lit."):
            (folder / neighbour.name).symlink_to(neighbour)
    (folder / source.name).write_bytes(text)
    return folder / source.name


def lit_passes(suite, paths):
    call(LLVM / "bin" / "lit", "-q", "-o", suite / "results.json", *paths)
    tests = json.loads((suite / "results.json").read_text())["tests"]
    return {suite / test["name"].split(" :: ")[1]: test["code"] == "PASS" for test in tests}


def ours(load, command):
    """The verdict, which is pass, fail or unsupported, and the reason."""
    for record in records("set timeout 20", load, command):
        if not record["ok"]:
            return "unsupported" if record["error"]["kind"] == "unsupported" else "fail", record["error"]["message"]
    return "pass", ""


def part_verdict(path, part, runs):
    found = [ours(f"load {path} --chunk {part} --run {run}", "filecheck") for run in range(1, runs + 1)]
    return min(found, key=lambda each: ("fail", "unsupported", "pass").index(each[0]))


def run_lines(text):
    return max(1, len(re.findall(rb"RUN:.*(?<![\\\s])[ \t\r]*$", text, re.M)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--sample", type=int, default=100, help="how many files")
    parser.add_argument("--parts", type=int, default=3, help="how many parts of each")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="also list what is unsupported")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    files = [path for path in sorted(options.folder.resolve().rglob("*.mlir")) if b"RUN:" in path.read_bytes()]
    tally = collections.defaultdict(collections.Counter)

    def compare(kind, name, passes, verdict, reason):
        result = ("unsupported" if verdict == "unsupported" else "agree" if passes == (verdict == "pass")
                  else "false failure" if passes else "false pass")
        tally[kind][result] += 1
        if result.startswith("false") or (options.verbose and result != "agree"):
            print(f"{result}: {kind}: {name}: {reason[:160]!r}", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        suite = pathlib.Path(folder).resolve()
        (suite / "lit.cfg.py").write_text(CONFIG)
        tests = []
        for source in chance.sample(files, min(options.sample, len(files))):
            text = source.read_bytes()
            spoilt, part = spoil(text, chance) or (None, 0)
            tests.append((source, text, place(suite, source, text), spoilt and place(suite, source, spoilt), part))
        passes = lit_passes(suite, [path for test in tests for path in test[2:4] if path])
        for source, text, path, spoilt, part in tests:
            compare("files", source, passes[path], *ours(f"load {path} --run", "filecheck --all"))
            if not passes[path]:
                continue
            count = len(MARKER.findall(text)) + 1
            for each in chance.sample(range(1, count + 1), min(options.parts, count)) if count > 1 else ():
                compare("parts", f"{source} part {each}", True, *part_verdict(path, each, 1))
            if spoilt:
                compare("spoilt files", source, passes[spoilt], *ours(f"load {spoilt} --run", "filecheck --all"))
            if spoilt and count > 1:
                compare("spoilt parts", f"{source} part {part}", passes[spoilt],
                        *part_verdict(spoilt, part, run_lines(text)))
    for kind, counts in tally.items():
        judged = counts.total() - counts["unsupported"]
        print(f"{kind}: {counts['agree']} of {judged} verdicts agree, with {counts['false pass']} false passes; "
              f"{counts['unsupported']} unsupported")
    return any(counts["false pass"] for counts in tally.values())


if __name__ == "__main__":
    sys.exit(main())
