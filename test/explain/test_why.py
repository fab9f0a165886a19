"""The names of patterns, the rewrites that blame cites, transform ops that match nothing, and why."""
import unittest

from harness import FAULTY, FAULTY_PLUGIN, INPUTS, OPT, REPORTS, ROOT, Case, records, shell

WHICH = INPUTS / "check" / "which-pattern.mlir"
CONFLICT = INPUTS / "kernels" / "read-after-write.mlir"
MISSPELT = INPUTS / "kernels" / "misspelt.transform.mlir"
MATMUL = ROOT / "examples" / "matmul.mlir"
BUFFERIZE = "one-shot-bufferize{bufferize-function-boundaries}"
ADD = """func.func @f(%x: i32, %y: i32) -> i32 {
  %r = arith.addi %x, %y {faulty.nameless} : i32
  return %r : i32
}
"""
PDL = """pdl.pattern NAME : benefit(1) {
  %t = type
  %a = operand
  %b = operand
  %add = operation "arith.addi"(%a, %b : !pdl.value, !pdl.value) -> (%t : !pdl.type)
  rewrite %add { replace %add with (%a : !pdl.value) }
}
"""
SLICE = """func.func @f(%t: tensor<8xf32>, %v: f32, %i: index) -> (f32, f32) {
  %s = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %u = tensor.insert %v into %s[%i] : tensor<4xf32>
  %x = tensor.extract %t[%i] : tensor<8xf32>
  %y = tensor.extract %u[%i] : tensor<4xf32>
  return %x, %y : f32, f32
}
"""


class Asking(Case):
    def last(self, path, *commands, flags=(), **options):
        answers = records(*commands, flags=[*flags, path], **options)
        self.assertTrue(answers[-1]["ok"], answers)
        return answers[-1]["result"]

    def why(self, path, op, *commands, **options):
        line = self.last(path, *commands, f"find {op}", **options)["matches"][0]["line"]
        return self.last(path, *commands, f"why {line}", **options)

    def tiling(self):
        return self.write("tile.mlir", MISSPELT.read_text().replace("matmull", "matmul"))


class Names(Asking):
    def maker_of_the_comparison(self, *flags):
        return self.last(WHICH, "add canonicalize", "blame index.cmp", flags=flags)["present"][0]["chain"][0]["pattern"]

    def test_a_canonicalize_method(self):
        for flags in ([], [FAULTY_PLUGIN]):
            self.assertEqual(self.maker_of_the_comparison(*flags), "index::CmpOp::canonicalize")

    def test_inside_a_tool(self):
        self.assertEqual(self.maker_of_the_comparison("--opt", OPT), "index::CmpOp::canonicalize")

    def test_functions_lambdas_and_classes(self):
        for how in ({"program": FAULTY}, {"flags": [FAULTY_PLUGIN]}):
            tried = self.why(self.write("add.mlir", ADD), "arith.addi", "add faulty-nameless", **how)["patterns"]
            self.assertEqual([(each["pattern"], each["reason"]) for each in tried], [
                ("faulty::declineInFunction", "it is not my turn"),
                ("a lambda in faulty::Nameless::strike", "it does not match"),
                ("faulty::AddToSubtract", "it does not match")])

    def test_pdl(self):
        for flags in ([], [FAULTY_PLUGIN]):
            for symbol, name in (("@drop_add", "drop_add"), ("", "p.mlir:1")):
                self.write("p.mlir", PDL.replace("NAME", symbol))
                gone = self.last(self.write("add.mlir", ADD), "define p < p.mlir", "add p", "blame arith.addi",
                                 flags=flags)["removed"][0]
                self.assertRegex(gone["pattern"], f"(^|/){name}$")

    def test_a_pat_with_no_name(self):
        path = self.write("g.mlir", "gpu.module @m {\n  func.func @f() {\n    gpu.barrier\n    return\n  }\n}\n")
        gone = self.last(path, "add gpu.module(convert-gpu-to-nvvm)", "blame gpu.barrier")["removed"][0]
        self.assertEqual(gone["pattern"], "GeneratedConvert0 (a Pat for gpu.barrier)")


class Blaming(Asking):
    def test_each_rewrite_is_the_one_that_is_listed(self):
        for steps in ("add canonicalize", "define p cse,canonicalize,convert-arith-to-llvm,canonicalize\nadd p"):
            listed = self.last(WHICH, steps, "rewrites 1")["rewrites"]
            blamed = self.last(WHICH, steps, "blame *.*")
            deeds = [(link, "made") for group in blamed["present"] + blamed["removed"] for link in group["chain"]]
            deeds += [(group, "erased") for group in blamed["removed"]]
            named = set()
            for deed, verb in deeds:
                for k in deed["rewrites"] if "pattern" in deed else []:
                    self.assertEqual(listed[k - 1]["name"], deed["pattern"].replace("a fold", "fold"))
                    if verb == "erased" and deed["op"] != "scf.yield":
                        self.assertIn(deed["op"], listed[k - 1]["erased"])
                    named.add(deed["pattern"])
            self.assertLessEqual({"a fold", "erase dead op", "index::CmpOp::canonicalize"}, named)
            self.assertTrue(all(group["rewrites"] for group in blamed["removed"]))

    def test_the_constant_of_a_fold(self):
        path = self.write("c.mlir", "func.func @f() -> i32 {\n  %a = arith.constant 2 : i32\n"
                          "  %b = arith.muli %a, %a : i32\n  return %b : i32\n}\n")
        made, source = self.last(path, "add canonicalize", "blame arith.constant")["present"][0]["chain"]
        self.assertEqual((made["pattern"], made["rewrite"], source["op"]), ("a fold", "1.1", "arith.muli"))

    def test_who_made_what_is_gone(self):
        gone = self.last(MATMUL, f"define t < {self.tiling()}", f"add t,{BUFFERIZE}",
                         "blame scf.for")["removed"][0]
        made = gone["chain"][0]
        self.assertEqual((gone["rewrite"], made["step"], made["pattern"]),
                         ("2.1", 1, "transform.structured.tile_using_for"))
        self.assertRegex(made["script"], "tile.mlir:4$")

    def test_a_script_in_the_module(self):
        path = self.write("both.mlir", self.tiling().read_text() + MATMUL.read_text())
        made = self.last(path, "add transform-interpreter", "blame scf.for")["present"][0]["chain"][0]
        self.assertRegex(made["script"], "both.mlir:4$")


class MatchingNothing(Asking):
    def test_it_is_reported_once(self):
        for commands in (["apply t"], ["add t", "run --quiet"], ["add func.func(t)", "run --quiet"]):
            done = shell(f"define t < {MISSPELT}", *commands, flags=[MATMUL])
            self.succeeds(done)
            self.assertRegex(done.stderr, r"misspelt.transform.mlir:3:\d+: warning: transform.structured.match matched")
            self.assertEqual(done.stderr.count("matched nothing"), 1)

    def test_a_match_in_one_function_is_enough(self):
        path = self.write("two.mlir", MATMUL.read_text() + ADD)
        done = shell(f"define t < {self.tiling()}", "apply func.func(t)", flags=[path])
        self.assertIn("scf.for", self.succeeds(done))
        self.assertNotIn("matched nothing", done.stderr)


class Why(Asking):
    def uses(self, answer, *roles):
        conflict, = answer["conflicts"]
        return [(conflict[role]["op"], conflict[role]["line"]) for role in roles]

    def test_a_copy_names_the_read_and_the_write(self):
        for op, later in (("memref.copy", ""), ("memref.alloc", ""), ("memref.copy", ",canonicalize")):
            self.assertEqual(self.uses(self.why(CONFLICT, op, f"add {BUFFERIZE}{later}"), "write", "read"),
                             [("tensor.insert", 2), ("tensor.extract", 4)])
        self.assertEqual(self.why(CONFLICT, "memref.store", f"add {BUFFERIZE}")["conflicts"], [])

    def test_the_copy_of_a_slice_that_is_written_later(self):
        answer = self.why(self.write("slice.mlir", SLICE), "memref.copy", f"add {BUFFERIZE}")
        self.assertEqual(self.uses(answer, "operand", "write", "read"),
                         [("tensor.extract_slice", 2), ("tensor.insert", 3), ("tensor.extract", 4)])

    def test_a_buffer_that_may_not_be_written(self):
        answer = self.why(CONFLICT, "memref.copy", "add one-shot-bufferize")
        self.assertEqual(self.uses(answer, "read_only"), [("func.func", 1)])

    def test_each_pattern_is_listed_once(self):
        answer = self.why(WHICH, "arith.addi", "add canonicalize")
        names = [each["pattern"] for each in answer["patterns"]]
        self.assertEqual(len(names), len(set(names)))
        self.assertIn("AddIAddConstant", names)
        self.assertEqual(answer["origin"]["chain"][0]["pattern"], "AddIAddConstant")

    def test_legality(self):
        self.assertEqual(self.why(WHICH, "index.cmp", "add convert-arith-to-llvm")["legality"], "unknown")
        self.assertEqual(self.why(WHICH, "llvm.add", "add convert-arith-to-llvm,convert-index-to-llvm")["legality"],
                         "legal")
        self.assertIsNone(self.why(WHICH, "index.cmp", "add cse")["legality"])

    def test_a_step_that_fails(self):
        answer = self.last(REPORTS / "tosa-pool-not-legalized.mlir", "add func.func(tosa-to-linalg)", "why 3")
        self.assertEqual((answer["op"], answer["legality"], answer["step_fails"]), ("tosa.max_pool2d", "illegal", True))

    def test_a_line_with_no_op(self):
        self.fails(shell("add cse", "why 999", flags=[WHICH]), "no op starts on line 999")


if __name__ == "__main__":
    unittest.main()
