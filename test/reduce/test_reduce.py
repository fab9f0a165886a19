"""What `reduce` keeps and shrinks, and the stack of a crash."""
import json
import re
import unittest

from harness import FAULTY, FAULTY_PLUGIN, INPUTS, MLIRSH, OPT, Case, call, records, shell, triggering

CASES = INPUTS / "reduce"
LOOPS = INPUTS / "loops.mlir"


class Stack(Case):
    def crash(self, text, *commands, flags=(), program=FAULTY):
        error = records(f"load {self.write('m.mlir', text)}", *commands, flags=flags, program=program)[-1]["error"]
        self.assertEqual(error["kind"], "crash")
        for name in error["stack"]:
            self.assertRegex(error["message"], rf"(?m) {re.escape(name)}( at \S+:\d+)?$")
        return error

    def test_in_a_pass_that_is_linked_or_a_plugin(self):
        for program, flags in ((FAULTY, []), (MLIRSH, [FAULTY_PLUGIN])):
            with self.subTest(program):
                stack = self.crash(triggering("crash"), "apply faulty-crash", flags=flags, program=program)["stack"]
                self.assertRegex(stack[0], r"^faulty::\w+::\w+$")
                self.assertTrue(all(name.startswith("faulty::") for name in stack), stack)

    def test_on_a_thread(self):
        text = "".join(triggering("crash").replace("@clear", f"@f{i}") for i in range(8))
        self.assertIn("faulty::", self.crash(text, "set threads 2", "apply faulty-crash")["stack"][0])

    def test_in_the_verifier_of_the_job_or_of_its_fork(self):
        large = "".join(f"func.func private @f{i}()\n" for i in range(6000))
        for padding in ("", large):
            error = self.crash(triggering("verifier") + padding, "add faulty-verifier,cse", "run")
            self.assertEqual(error["stack"][0], "faulty::FaultyDialect::verifyOperationAttribute")
            self.assertIn("while verifying", error["message"])

    def test_an_overflow_shows_the_recursion(self):
        error = self.crash("module attributes {a.b = " + "[" * 10**6)
        self.assertIn("the stack overflowed", error["message"])
        self.assertIn("mlir::detail::Parser::parseAttribute", error["stack"])

    def test_after_a_real_pass(self):
        error = self.crash((CASES / "coalesce-yields-iv.mlir").read_text(), "add affine-loop-coalescing", "run",
                           program=MLIRSH)
        self.assertIn("mlir::verify", error["stack"])

    def test_other_failures_have_none(self):
        path = self.write("m.mlir", triggering("fail"))
        self.assertNotIn("stack", records("apply faulty-fail", flags=[path], program=FAULTY)[-1]["error"])

    def test_gdb_stops_at_a_crash_in_the_verifier(self):
        done = shell("add faulty-verifier", "gdb 1 -batch -ex continue -ex backtrace",
                     flags=[self.write("m.mlir", triggering("verifier"))], program=FAULTY)
        self.assertIn("verifyOperationAttribute", self.succeeds(done))


class Reducing(Case):
    def reduce(self, path, *commands, program=MLIRSH):
        """The result of the last command, which is a `reduce`, and the source that it leaves."""
        *_, reduced, printed = records(*commands, "print 0", flags=[path], program=program)
        self.assertTrue(reduced["ok"], reduced)
        return reduced["result"], printed["output"]


class Shrinking(Reducing):
    def test_a_crash_keeps_its_stack_and_loses_its_sizes(self):
        path = self.write("m.mlir", triggering("crash"))
        before = records("apply faulty-crash", flags=[path], program=FAULTY)[-1]["error"]
        result, text = self.reduce(path, "add faulty-crash", "reduce", program=FAULTY)
        self.assertEqual((result["failure"]["stack"], result["finished"]), (before["stack"], True))
        self.assertIn("memref<1xi16>", text)

    def test_a_miscompile_loses_its_caller_and_its_shapes(self):
        result, text = self.reduce(CASES / "specialize-unsigned.mlir", "add linalg-specialize-generic-ops", "reduce")
        self.assertEqual((result["failure"]["kind"], text.count("func.func")), ("check", 1))
        self.assertNotRegex(text, r"[2-9]x")
        self.assertIn("arith.extui", text)

    def test_a_miscompile_does_not_become_undefined_behaviour(self):
        _, text = self.reduce(CASES / "drift.mlir", f"define p ! {OPT} --mem2reg | sed s/arith.muli/arith.addi/",
                              "add p", "reduce")
        self.assertIn("arith.muli", text)

    def test_a_callee_is_merged(self):
        path = self.write("m.mlir", """
            func.func private @inner(%a: i32) -> i32 {
              %0 = arith.addi %a, %a {faulty.miscompile} : i32
              return %0 : i32
            }
            func.func @main() {
              %c = arith.constant 900 : i32
              %0 = call @inner(%c) : (i32) -> i32
              vector.print %0 : i32
              return
            }""")
        _, text = self.reduce(path, "add faulty-miscompile", "check @main", "reduce", program=FAULTY)
        self.assertNotIn("@inner", text)
        self.assertIn("arith.constant 1 : i32", text)

    def test_literals_keep_their_signature(self):
        path = self.write("m.mlir", """
            func.func @f(%unused: i32, %a: tensor<8xi32>) -> tensor<8xi32> {
              %0 = arith.addi %a, %a {faulty.miscompile} : tensor<8xi32>
              %1 = arith.muli %0, %a : tensor<8xi32>
              return %1 : tensor<8xi32>
            }""")
        _, text = self.reduce(path, "add faulty-miscompile", "check @f 5", "reduce", program=FAULTY)
        self.assertIn("@f(%arg0: i32, %arg1: tensor<8xi32>)", text)
        self.assertNotIn("arith.muli", text)

    def test_trip_counts_and_lists_of_elements(self):
        path = self.write("m.mlir", """
            func.func @f() {
              affine.for %i = 0 to 500 {
                %c = arith.constant dense<[[7, 8, 9], [10, 11, 12]]> : vector<2x3xi32>
              }
              return
            }""")
        _, text = self.reduce(path, "reduce ! ! tr -d '\\n' | grep -q 'affine.for.*dense'")
        self.assertIn("= 0 to 1 {", text)
        self.assertIn("dense<1> : vector<1x1xi32>", text)


class Command(Reducing):
    def test_it_judges_the_result(self):
        result, text = self.reduce(LOOPS, "add cse,lower-affine,symbol-dce", "reduce ! ! grep -q scf.for")
        self.assertEqual(result["pipeline"], "builtin.module(lower-affine)")
        self.assertIn("affine.for", text)
        self.assertLessEqual(result["lines"], 7)

    def test_the_source_stays_acceptable(self):
        self.assertIn("affine.for", self.reduce(LOOPS, "add lower-affine", "reduce ! grep -q affine.for")[1])

    def test_the_status_stays(self):
        result, text = self.reduce(LOOPS, "reduce ! grep -q memref.store && exit 3; exit 4")
        self.assertIn("memref.store", text)
        self.assertIn("status 3", result["failure"]["message"])

    def test_it_ends_though_the_command_hangs(self):
        result, text = self.reduce(LOOPS, "set timeout 1", "reduce ! test -e ran && sleep 9999; touch ran; exit 1")
        self.assertEqual((result["finished"], text), (False, call(OPT, LOOPS).stdout))

    def test_mistakes(self):
        self.fails(shell("reduce ! true", flags=[LOOPS]), "the command succeeds")
        self.fails(shell("reduce ! no-such-program", flags=[LOOPS]), "could not be run", "no-such-program")
        self.fails(shell("reduce !", flags=[LOOPS]), "usage")

    def test_the_sandbox_refuses_it(self):
        self.write("m.mlir", LOOPS.read_text())
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call",
                   "params": {"name": "reduce", "arguments": {"command": "! touch ran; false"}}}
        reply = json.loads(call(MLIRSH, "--mcp", "m.mlir", stdin=json.dumps(request) + "\n").stdout)
        self.assertEqual(reply["result"]["structuredContent"]["error"]["kind"], "denied")
        self.assertFalse((self.folder / "ran").exists())


if __name__ == "__main__":
    unittest.main()
