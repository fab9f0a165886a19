"""Runs every pass on every module of a corpus, inside one shell, which must neither die nor hang.

Usage: passes.py CORPUS [EVERY]    Takes every EVERYth module.
"""
import collections
import pathlib
import sys

import find_shared  # noqa: F401
from harness import Live, cases


def main(corpus, every=1):
    paths = [case["path"] for part in ("parity", "programs") for case in cases(pathlib.Path(corpus) / part)]
    fates = collections.Counter()
    with Live() as live:
        live.ok("set timeout 1")
        live.ok("set job-memory 2G")
        for path in paths[::int(every)]:
            live.ok(f"load {path}")
            source = live.ok("print")["output"]
            found = live.ok("suggest")["result"]
            fates["changed the IR"] += len(found["suggestions"])
            fates.update(each["error"]["kind"] for each in found["unfinished"])
            assert live.ok("run --fresh")["output"] == source, path
    print(f"{len(paths[::int(every)])} modules in one shell; tries by fate: {dict(fates)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
