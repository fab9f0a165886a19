"""Spoils copies of lit tests, has `filecheck --update` repair them, and asks the real lit.

Real lit executes the RUN lines, so give this only tests that you trust.
"""
import argparse
import collections
import difflib
import pathlib
import random
import re
import sys
import tempfile

import find_shared  # noqa: F401
from harness import OPT, records
from lit_config import CONFIG
from lit_tests import DIRECTIVE, lit_passes, place, spoil

ANY_DIRECTIVE = re.compile(rb"\s*//.*?[\w-]+(\{LITERAL\})?:")


def other_words(text, chance):
    """A few directives with one name or number changed, as if the pass had printed something else before."""
    found = list(DIRECTIVE.finditer(text))
    for line in sorted(chance.sample(found, min(3, len(found))), key=lambda each: -each.start()):
        bare = re.sub(rb"\[\[.*?\]\]+|\{\{.*?\}\}+", lambda hole: b" " * len(hole[0]), line[2])
        words = list(re.finditer(rb"\w+", bare))
        if words:
            end = line.start(2) + chance.choice(words).end()
            text = text[:end] + b"9" + text[end:]
    return text


def another_pass(text, chance):
    added = chance.choice((b" --canonicalize", b" --cse"))
    return re.sub(rb"(RUN: mlir-opt (?!.*pass-pipeline)[^|\n]*?) *\| *FileCheck",
                  rb"\1" + added + b" | FileCheck", text)


def one_directive(text, chance):
    return (spoil(text, chance) or (text,))[0]


def without_checks(text):
    return [re.split(rb"\s*// *[\w-]+:", line)[0].rstrip()
            for line in text.splitlines() if not ANY_DIRECTIVE.match(line)]


def changed_lines(before, after):
    return sum(line[:1] in "+-" for line in difflib.unified_diff(
        before.decode(errors="replace").splitlines(), after.decode(errors="replace").splitlines(), n=0)) - 2


def update(path):
    """Only mlir-opt itself has MLIR's test passes."""
    for flags in ([], ["--opt", OPT]):
        answer = records(f"load {path} --run", "filecheck --all --update", flags=flags)[-1]
        if answer["ok"] or answer["error"]["kind"] == "check":
            break
    return answer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--sample", type=int, default=200, help="how many spoilt files")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="show each repair")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    files = [path for path in sorted(options.folder.resolve().rglob("*.mlir"))
             if b"| FileCheck" in path.read_bytes() and "Integration" not in path.parts]
    chance.shuffle(files)
    tally = collections.defaultdict(collections.Counter)
    with tempfile.TemporaryDirectory() as folder:
        suite = pathlib.Path(folder).resolve()
        (suite / "lit.cfg.py").write_text(CONFIG)
        tests = []
        for source in files[:3 * options.sample]:
            how, text = chance.choice((other_words, another_pass, one_directive)), source.read_bytes()
            tests.append((source, how.__name__, place(suite, source, text), place(suite, source, how(text, chance))))
        passes = lit_passes(suite, [path for test in tests for path in test[2:]])
        spoilt = [(source, how, copy, copy.read_bytes()) for source, how, whole, copy in tests
                  if passes[whole] and not passes[copy]][:options.sample]
        answers = {copy: update(copy) for _, _, copy, _ in spoilt}
        passes = lit_passes(suite, list(answers))
        for source, how, copy, before in spoilt:
            answer, after = answers[copy], copy.read_bytes()
            if not answer["ok"]:
                result = "refused" if after == before else "wrong"
            else:
                result = "repaired" if passes[copy] and without_checks(before) == without_checks(after) else "wrong"
            tally[how][result] += 1
            tally[how]["lines"] += changed_lines(before, after) if result == "repaired" else 0
            if result != "repaired" or options.verbose:
                print(f"{result}: {how}: {source}: {answer.get('output') or answer['error']['message'][:300]}")
    for how, counts in tally.items():
        print(f"{how}: {counts['repaired']} repaired, with {counts['lines']} lines of diff; "
              f"{counts['refused']} refused; {counts['wrong']} wrong")
    return any(counts["wrong"] for counts in tally.values())


if __name__ == "__main__":
    sys.exit(main())
