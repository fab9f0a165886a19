"""--json, the framing of --mcp, and that each command's example is a valid line."""
import json
import unittest

from harness import INPUTS, MLIRSH, REPORTS, Case, call, records


class Json(Case):
    def test_each_kind_of_failure(self):
        found = records(
            "add csee", "load missing.mlir", "load <<END", "nonsense", "END", "set timeout 0.2",
            f"load {REPORTS}/tosa-pool-not-legalized.mlir", "apply tosa-to-linalg",
            f"load {REPORTS}/affine-licm-region-capture.mlir", "apply affine-loop-invariant-code-motion",
            f"load {REPORTS}/unroll-step-zero.mlir", "apply affine-loop-unroll",
            f"load {REPORTS}/canonicalize-self-use.mlir", "apply canonicalize", "assert arith == 9")
        failed = [record for record in found if not record["ok"]]
        self.assertEqual([record["error"]["kind"] for record in failed],
                         ["usage", "io", "parse", "pass", "verifier", "crash", "timeout", "check"])
        self.assertEqual({key: failed[5]["error"][key] for key in ("step", "pass", "signal")},
                         {"step": 1, "pass": "affine-loop-unroll", "signal": 8})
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
        commands = records("help")[0]["result"]["commands"]
        examples = [each["example"] for each in commands if each["name"] != "quit"]
        for example, record in zip(examples, records(*examples), strict=True):
            self.assertNotRegex(record.get("error", {}).get("message", ""), "usage:|unknown ", example)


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
        self.write("m.mlir", (REPORTS / "canonicalize-self-use.mlir").read_text())
        done = call(MLIRSH, "--mcp", "m.mlir", "-c", "add canonicalize", timeout=60,
                    stdin="".join(json.dumps(dict(each, jsonrpc="2.0")) + "\n" for each in messages))
        self.assertEqual([json.loads(line)["id"] for line in self.succeeds(done).splitlines()], [2, 3])


if __name__ == "__main__":
    unittest.main()
