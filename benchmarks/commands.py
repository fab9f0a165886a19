"""Times every command through each way in, on a small module and on ResNet-50, and prints a Markdown table.

Usage: commands.py [COMMAND...]
"""
import json
import os
import pathlib
import pty
import select
import statistics
import subprocess
import sys
import tempfile
import time

import find_shared  # noqa: F401
import generate
from harness import FILECHECK, MLIRSH, OPT, ROOT, RUNNER, RUNTIME, TRANSLATE, records
from measure import Session, timed

STEPS = ["cse", "canonicalize", "one-shot-bufferize{bufferize-function-boundaries}", "convert-linalg-to-loops"]
RUN = f"{OPT} m.mlir '--pass-pipeline=builtin.module({','.join(STEPS)})'"
SETUP = [("load m.mlir", {"file": "m.mlir"}), ("set pager off", {"name": "pager", "value": "off"}),
         (f"add {','.join(STEPS)}", {"pipeline": ",".join(STEPS)}), ("run --quiet", {"quiet": True}),
         ("mark m", {"name": "m"})]
UNDO, DEALLOCATE = ("undo", {}), "buffer-deallocation-pipeline"
# A line, its arguments under --mcp, the shell line that it replaces, and what else has to come first.
COMMANDS = [
    ("load copy.mlir", {"file": "copy.mlir"}, f"{OPT} m.mlir"),
    ("reload", {}, f"{OPT} m.mlir"),
    ("print", {}, RUN),
    ("emit llvm", {"format": "llvm"}, f"{RUN} | LOWER | {TRANSLATE} --mlir-to-llvmir"),
    ("save out.mlirbc", {"file": "out.mlirbc"}, f"{RUN} --emit-bytecode -o out.mlirbc"),
    ("add cse", {"pipeline": "cse"}),
    ("insert 1 cse", {"step": 1, "pipeline": "cse"}),
    ("replace 1 sccp", {"step": 1, "pipeline": "sccp"}),
    ("remove", {}),
    ("move 1 2", {"from": 1, "to": 2}),
    ("clear", {}),
    ("option 2 top-down=false", {"step": 2, "option": "top-down=false"}),
    ("expand 5", {"step": 5}, None, (f"add {DEALLOCATE}", {"pipeline": DEALLOCATE})),
    ("anchor", {}),
    UNDO,
    ("redo", {}, None, UNDO),
    ("mark n", {"name": "n"}),
    ("goto m", {"name": "m"}, None, UNDO),
    ("show", {}),
    ("list", {}, f"{RUN} --mlir-timing"),
    ("dump", {}, f"{RUN} --dump-pass-pipeline"),
    ("run --fresh", {"fresh": True}, RUN),
    ("timing on", {"state": "on"}),
    ("verifier on", {"state": "on"}),
    ("ir-printing after", {"what": ["after"]}),
    ("debug push patterns", {"action": "push", "topics": ["patterns"]}),
    ("set seed 2", {"name": "seed", "value": "2"}),
    ("apply lower-affine,convert-scf-to-cf", {"pipeline": "lower-affine,convert-scf-to-cf"},
     f"{RUN} -o a; {OPT} a --lower-affine --convert-scf-to-cf | diff -u a -"),
    ("diff 4", {"a": 4}, f"{RUN.replace(',' + STEPS[-1], '')} -o a; {RUN} | diff -u a -"),
    ("stats", {}, f"{RUN} | {OPT} --print-op-stats"),
    ("find memref.load", {"pattern": "memref.load"}, f"{RUN} | grep -n memref.load"),
    ("blame memref.alloc", {"subject": "memref.alloc"}, f"{RUN} --mlir-print-ir-after-all --mlir-print-debuginfo"),
    ("why 7", {"line": 7}, f"{RUN} --mlir-print-ir-after-all --mlir-print-debuginfo"),
    ("assert linalg == 0", {"pattern": "linalg", "relation": "==", "count": 0}, f"{RUN} | grep -c linalg"),
    ("filecheck", {}, f"{RUN} | {FILECHECK} m.mlir"),
    ("inspect 7", {"line": 7}, f"{RUN} --mlir-print-op-generic --mlir-print-debuginfo"),
    ("rewrites 4", {"step": 4}, RUN),
    ("edit", None, f"{RUN} -o a; {OPT} a"),
    ("export html out.html", {"form": "html", "file": "out.html"}, f"{RUN} --mlir-print-ir-after-all"),
    ("suggest", {}),
    ("lower", {}, f"{RUN} | LOWER"),
    ("bisect ! grep -q linalg", {"command": "grep -q linalg"}),
    ("reduce ! ! grep -q memref.alloc", {"command": "! ! grep -q memref.alloc"}),
    ("exec", {}, f"{RUN} | LOWER | RUNNER"),
    ("bench", {}),
    ("check", {}, f"for step in 0 1 2 3 4; do {RUN} | LOWER | RUNNER; done"),
    ("sweep 2 top-down=true,false", {"step": 2, "choices": ["top-down=true,false"]}),
    ("fuzz --variants 20", {"variants": 20}),
    (f"record {RUN} -o /dev/null", {"command": f"{RUN} -o /dev/null"}, RUN),
    ("define p cse", {"name": "p", "body": "cse"}),
    ("gdb 1 -batch", None),
    ("passes", {}, f"{OPT} --list-passes"),
    ("dialects", {}, f"{OPT} --show-dialects"),
    ("help canonicalize", {"subject": "canonicalize"}, f"{OPT} --help"),
    ("source empty", {"file": "empty"}),
    ("! true", {"command": "true"}),
]
UNTIMED = {"browse", "watch", "quit"}  # The user ends these.
# mlir-runner cannot pass arguments.
CALLER = """func.func @main() {
  %ones = arith.constant dense<1.0> : tensor<1x56x56x4xf32>
  %result = call @network(%ones) : (tensor<1x56x56x4xf32>) -> tensor<1x7x7x128xf32>
  %zero = arith.constant 0 : index
  %first = tensor.extract %result[%zero, %zero, %zero, %zero] : tensor<1x7x7x128xf32>
  vector.print %first : f32
  return
}
"""


class Piped(Session):
    def give(self, line, _):
        return self.time(line)


class Json(Piped):
    FLAGS = ["--json"]

    def __init__(self):
        self.process = subprocess.Popen([MLIRSH, *self.FLAGS], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        stderr=subprocess.DEVNULL)

    def give(self, line, _):
        started = time.perf_counter()
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        text = self.process.stdout.readline()
        seconds = time.perf_counter() - started
        answer = json.loads(text)
        assert answer.get("ok") or not answer["result"].get("isError", True), text[:2000]
        return seconds


class Mcp(Json):
    FLAGS = ["--mcp", "--mcp-allow-all"]

    def give(self, line, arguments):
        call = {"name": line.split()[0].replace("!", "shell"), "arguments": arguments}
        return super().give(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}), None)


class Prompt:
    def __init__(self):
        self.terminal, far_end = pty.openpty()
        self.process = subprocess.Popen([MLIRSH], stdin=far_end, stdout=far_end, stderr=far_end, start_new_session=True,
                                        env=dict(os.environ, TERM="xterm", XDG_STATE_HOME=os.getcwd()))
        os.close(far_end)
        self.await_prompt()

    def await_prompt(self):
        tail = b""
        while b"\x1b[?2004h" not in tail:  # Readline turns bracketed paste on for each prompt.
            assert select.select([self.terminal], [], [], 600)[0], tail
            tail = tail[-8:] + os.read(self.terminal, 1 << 16)

    def give(self, line, _):
        started = time.perf_counter()
        os.write(self.terminal, line.encode() + b"\n")
        self.await_prompt()
        return time.perf_counter() - started

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


def median(measure):
    first = measure()
    return first if first > 1 else statistics.median([first, measure(), measure()])


def first_time(way, line, arguments, before):
    session = way()
    for each in (*SETUP, *before):
        session.give(*each)
    seconds = session.give(line, arguments)
    session.close()
    return seconds


def cells(lowering, line, arguments, alternative=None, *before):
    ways = (Prompt, Piped, Json, Mcp)[:3 if arguments is None else 4]
    times = [median(lambda: first_time(way, line, arguments, before)) for way in ways]
    shown = [f"{each * 1000:,.{1 if each < 0.1 else 0}f}" for each in times] + [""] * (4 - len(ways))
    if not alternative:
        return [*shown, ""]
    alternative = alternative.replace("LOWER", f"{OPT} '--pass-pipeline=builtin.module({lowering})'").replace(
        "RUNNER", f"{RUNNER} -entry-point-result=void --shared-libs={RUNTIME}")
    ratio = median(timed("sh", "-c", alternative, may_fail="diff" in alternative or "grep" in alternative)) / max(times)
    return [*shown, f"**{ratio:,.{1 if ratio < 100 else 0}f}**"]


def prepare(folder, text):
    """Gives the steps that lower the module."""
    os.mkdir(folder)
    os.chdir(folder)
    text = f"// RUN: mlir-opt %s {RUN.split(maxsplit=2)[2]} | FileCheck %s\n// CHECK: memref.alloc\n{text}"
    for name, contents in (("m.mlir", text), ("copy.mlir", text), ("empty", "")):
        pathlib.Path(name).write_text(contents)
    return ",".join(each["text"] for each in records(SETUP[0][0], SETUP[2][0], "lower")[-1]["result"]["added"])


def main(*chosen):
    names = {each["name"] for each in records("help all")[0]["result"]["commands"]}
    assert names == {each[0].split()[0] for each in COMMANDS} | UNTIMED, names
    os.environ.update(EDITOR="sed -i 1s/$/\\ /", VISUAL="")
    with tempfile.TemporaryDirectory() as top:
        generate.Network(4, inline=False, seed=7).write(f"{top}/large")
        large = CALLER + pathlib.Path(f"{top}/large").read_text().replace("@main", "private @network")
        small = (ROOT / "examples" / "matmul.mlir").read_text()
        lowerings = {f"{top}/{number}": prepare(f"{top}/{number}", text) for number, text in enumerate((small, large))}
        print("| Command |" + " Prompt | Pipe | JSON | MCP | Ratio |" * 2 + "\n|---|" + "--:|" * 10)
        for command in COMMANDS:
            if chosen and command[0].split()[0] not in chosen:
                continue
            row = []
            for folder, lowering in lowerings.items():
                os.chdir(folder)
                row += cells(lowering, *command)
            print(f"| `{command[0].split()[0]}` | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
