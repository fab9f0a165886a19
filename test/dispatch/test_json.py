"""--json, the framing of --mcp, and that each command's example works."""
import json
import os
import unittest

from harness import FAULTS, FAULTY, INPUTS, MLIRSH, ROOT, Case, call, records, shell, triggering


class Json(Case):
    def test_each_kind_of_failure(self):
        found = records(
            "add csee", "load missing.mlir", "load <<END", "nonsense", "END", "set timeout 0.2",
            f"load {self.write('m.mlir', triggering('fail'))}", "apply faulty-fail",
            f"load {FAULTS}/invalid.mlir", "apply faulty-invalid",
            f"load {FAULTS}/crash.mlir", "apply faulty-crash",
            f"load {FAULTS}/hang.mlir", "apply faulty-hang", "assert arith == 9", program=FAULTY)
        failed = [record for record in found if not record["ok"]]
        self.assertEqual([record["error"]["kind"] for record in failed],
                         ["usage", "io", "parse", "pass", "verifier", "crash", "timeout", "check"])
        self.assertEqual({key: failed[5]["error"][key] for key in ("step", "pass", "signal")},
                         {"step": 1, "pass": "faulty-crash", "signal": 8})
        diagnostic = failed[4]["diagnostics"][0]
        self.assertEqual((diagnostic["severity"], diagnostic["line"], len(diagnostic["notes"])),
                         ("error", 5, 2))

    def test_nothing_but_json_is_printed(self):
        done = call(MLIRSH, "--json", INPUTS / "loops.mlir", "--keep-going",
                    stdin=b"add print-op-stats\ntiming on\nrun\n! echo out; echo err >&2\n\xff\n")
        lines = [json.loads(line) for line in done.stdout.split("\n")[:-1]]
        self.assertEqual((len(lines), done.stderr, done.returncode), (6, "", 1))
        self.assertIn("Operations encountered", lines[3]["log"])
        self.assertEqual((lines[4]["output"], lines[4]["log"], lines[4]["where"]),
                         ("out\n", "err\n", "<stdin>:4"))

    def test_examples_bind(self):
        os.mkdir("test")
        self.write("test/fold.mlir", "// RUN: mlir-opt %s | FileCheck %s\n// CHECK: @f\n"
                   + "\n" * 117 + "func.func private @f()\n")
        self.write("lower.mlirsh", "lower\n")
        crash = [f"load {FAULTS}/crash.mlir", "insert 1 faulty-crash"]
        needs = {"option": ["replace 2 affine-loop-tile"], "expand": ["replace 3 buffer-deallocation-pipeline"],
                 "redo": ["undo"], "goto": ["mark tiled"], "filecheck": ["load test/fold.mlir --run"],
                 "blame": [f"load {INPUTS}/pad.mlir", "add convert-tensor-to-linalg,one-shot-bufferize"],
                 "reduce": crash, "gdb": crash}
        for command in records("help")[0]["result"]["commands"]:
            if command["name"] in ("browse", "watch"):  # They need a user; other tests act as one.
                continue
            with self.subTest(command["example"]):
                lines = ["add cse,canonicalize,symbol-dce", *needs.get(command["name"], []), command["example"]]
                self.succeeds(shell(*lines, flags=[ROOT / "examples" / "matmul.mlir"], program=FAULTY,
                                    env=dict(os.environ, EDITOR="true", XDG_STATE_HOME=str(self.folder))))


class Mcp(Case):
    def test_messages_that_are_wrong(self):
        done = call(MLIRSH, "--mcp", stdin="\n".join([
            "{", "[]", '{"id": 1, "method": "ping"}', '{"jsonrpc": "2.0", "id": 2, "method": "x"}',
            '{"jsonrpc": "2.0", "method": "notifications/x"}', "",
            '{"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": 4}',
            '{"jsonrpc": "2.0", "id": "v", "method": "initialize", "params": {"protocolVersion": "1"}}']))
        *wrong, last = [json.loads(line) for line in self.succeeds(done).split("\n")[:-1]]
        self.assertEqual([(reply["id"], reply["error"]["code"]) for reply in wrong],
                         [(None, -32700), (None, -32600), (1, -32600), (2, -32601), (3, -32602)])
        self.assertEqual((last["id"], last["result"]["protocolVersion"]), ("v", "2025-11-25"))

    def test_a_ping_and_a_cancellation_that_come_with_the_request(self):
        messages = [{"id": 1, "method": "tools/call", "params": {"name": "run"}}, {"id": 2, "method": "ping"},
                    {"method": "notifications/cancelled", "params": {"requestId": 1}},
                    {"id": 3, "method": "tools/call", "params": {"name": "show"}}]
        self.write("m.mlir", triggering("hang"))
        done = call(FAULTY, "--mcp", "m.mlir", "-c", "add faulty-hang", timeout=60,
                    stdin="".join(json.dumps(dict(each, jsonrpc="2.0")) + "\n" for each in messages))
        self.assertEqual([json.loads(line)["id"] for line in self.succeeds(done).splitlines()], [2, 3])


if __name__ == "__main__":
    unittest.main()
