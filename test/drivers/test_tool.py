"""--opt, with mlir-opt as the tool."""
import unittest

from harness import FAULTY_PLUGIN, INPUTS, MLIRSH, OPT, Case, call, records, shell, triggering

LOOPS = INPUTS / "loops.mlir"


class Tool(Case):
    TEXT = """func.func @f(%x: i32) -> i32 {
      %a = "test.op_a"(%x) {attr = 10 : i32} : (i32) -> i32
      %b = test.constant {value = 4 : i32} : i32
      %dead = arith.constant 1 : i8
      return %a : i32
    }"""

    def ask(self, *commands, text=None, flags=()):
        self.write("t.mlir", text or self.TEXT.replace('test.constant {value = 4 : i32} : i32',
                                                       '"test.constant"() {value = 4 : i32} : () -> i32'))
        return records(*commands, flags=["--opt", OPT, *flags, "t.mlir"])[1:]

    def test_builtin_types_that_hold_a_dialects_own(self):
        text = """func.func private @f(vector<4x!llvm.ptr>, memref<4x!test.memref_element>,
          memref<4xf32, strided<[2]>, #gpu.address_space<workgroup>>,
          memref<4xvector<2x!llvm.ptr>, affine_map<(d0) -> (d0 + 1)>>)"""
        self.assertEqual(self.ask("run", text=text)[0]["output"], call(OPT, "t.mlir").stdout)

    def test_its_own_dialect_and_passes(self):
        _, ran, changed, counted, found, exported, dumped, refused = self.ask(
            "add -test-greedy-patterns -affine-loop-tile", "run", "diff 1", "stats", "find test.* 0",
            "export command -", "dump", "blame test.op_b")
        expected = call(OPT, "t.mlir", "-test-greedy-patterns").stdout
        self.assertIn("test.op_b", expected)
        self.assertEqual(ran["output"], expected)
        self.assertRegex(changed["output"], r"\n\+.*test.op_b")
        self.assertEqual(counted["result"]["ops"]["test.op_b"], 1)
        self.assertEqual([(each["line"], each["symbol"]) for each in found["result"]["matches"]],
                         [(3, "f"), (4, "f")])
        self.assertEqual(call("sh", "-c", exported["output"]).stdout, expected)
        self.assertIn("Pass Manager with 2 passes", dumped["output"])
        self.assertIn("cannot work with --opt", refused["error"]["message"])
        self.assertIn("test-greedy-patterns\n", call(MLIRSH, "--opt", OPT, "--complete", "add test-gr").stdout)

    def test_searches(self):
        suggested, _, bisected = self.ask("suggest test.op_a", "add cse,test-greedy-patterns",
                                          "bisect ! grep -q op_a")
        self.assertIn("test-greedy-patterns", suggested["output"])
        self.assertEqual(bisected["result"]["step"], 2)
        text = LOOPS.read_text() + triggering("crash")
        _, crashed, reduced = self.ask("add cse,func.func(faulty-crash)", "run", "reduce", text=text,
                                       flags=[FAULTY_PLUGIN])
        self.assertEqual((crashed["error"]["kind"], crashed["error"]["step"]), ("crash", 2))
        self.assertLessEqual(reduced["result"]["lines"], 8)

    def test_a_tool_that_is_missing_or_no_opt(self):
        self.fails(shell("show", flags=["--opt", "no-such-opt"]), "cannot start no-such-opt")
        self.fails(shell("show", flags=["--opt", "true"]), "not like mlir-opt")


if __name__ == "__main__":
    unittest.main()
