"""`rewrites`, and N.K as a place."""
import os
import unittest

from harness import FAULTS, FAULTY, FAULTY_PLUGIN, INPUTS, OPT, ROOT, Case, records, shell, triggering

FOLDS = """func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %a = arith.addi %x, %zero : i32
  %b = arith.muli %a, %a : i32
  %dead = arith.muli %b, %b : i32
  return %b : i32
}
func.func @g(%x: i32) -> i32 {
  %a = arith.muli %x, %x : i32
  %b = arith.muli %x, %x : i32
  %c = arith.xori %a, %b : i32
  return %c : i32
}
"""


def listed(record, key="name"):
    return [each.get(key) for each in record["result"]["rewrites"]]


class Rewrites(Case):
    def ask(self, *commands, text=FOLDS, **options):
        return records(*commands, flags=[self.write("m.mlir", text)], **options)[2:]

    def test_each_rewrite_is_a_place(self):
        found, diff, found_op, stats, _, inspected = self.ask(
            "add canonicalize", "rewrites 1", "diff 1.1", "find arith.addi 1.1", "stats 1.0 1.2", "save k.mlir 1.1",
            "inspect 4 1.1")
        self.assertEqual(listed(found), ["fold", "erase dead op", "erase dead op"])
        self.assertRegex(found["output"], r"^1\.1 +fold on arith.addi in @f at m.mlir:3:8; erased arith.addi\n")
        self.assertIn("-    %0 = arith.addi", diff["output"])
        self.assertEqual((found_op["result"]["count"], sum(stats["result"]["difference"].values())), (0, -2))
        self.assertIn("arith.constant", (self.folder / "k.mlir").read_text())
        self.assertEqual(inspected["result"]["op"]["name"], "arith.muli")

    def test_filters_and_bad_places(self):
        by_op, by_symbol, past, no_step = self.ask("add canonicalize", "rewrites arith.mul*", "rewrites 1 @g",
                                                   "print 1.4", "print 2.1")
        self.assertEqual((listed(by_op, "op"), listed(by_symbol)), (["arith.muli"], []))
        self.assertIn("step 1 has 3", past["error"]["message"])
        self.assertIn("no step", no_step["error"]["message"])

    def test_a_pass_without_patterns_is_one_rewrite(self):
        self.assertEqual(listed(self.ask("add func.func(cse)", "rewrites")[-1]), ["cse"])
        _, found, after_cse, _, cse = self.ask("define both cse,canonicalize", "add both", "rewrites", "print 1.1",
                                               "replace 1 cse", "print")
        self.assertEqual(listed(found, "pass")[:2], ["cse", "canonicalize"])
        self.assertEqual(after_cse["output"], cse["output"])

    def test_a_conversion_ends_there_and_invalid_ir_is_marked(self):
        valid, invalid = self.ask("add convert-arith-to-llvm,convert-func-to-llvm", "print 1.3", "print 2.1")
        self.assertEqual((valid["output"].count("llvm."), valid["diagnostics"]), (2, []))
        self.assertIn("llvm.func @f(", invalid["output"])
        self.assertIn("func.return", invalid["output"])
        self.assertIn("2.1 is not valid", invalid["diagnostics"][0]["message"])

    def test_the_ops_of_a_transform_script(self):
        found = records(f"define s < {ROOT}/examples/tile.transform.mlir", "add s", "rewrites",
                        flags=[ROOT / "examples" / "matmul.mlir"])[-1]
        self.assertEqual(listed(found)[0], "transform.structured.match")
        self.assertRegex(listed(found, "script")[1], r"tile\.transform\.mlir:\d+$")

    def test_a_step_that_crashes_or_fails(self):
        for fault in ("crash", "fail"):
            text = FOLDS + triggering(fault).replace("@f(", "@h(")
            found, printed = self.ask(f"define p canonicalize,faulty-{fault}", "add p", "rewrites", "print 1.1",
                                      text=text, program=FAULTY)[-2:]
            self.assertGreaterEqual(found["result"]["count"], 3)
            self.assertIn("failure", found["result"])
            self.assertIn("%c0_i32", printed["output"])

    def test_patterns_that_undo_each_other(self):
        *_, found, diff, _, ran = records("add faulty-cycle", "rewrites", "diff 1.2", "set timeout 0.2", "run",
                                          flags=[FAULTY_PLUGIN, FAULTS / "patterns.mlir"])
        for words in (found["result"]["cycle"], ran["error"]["message"]):
            self.assertRegex(words, "DoubleToAdd on arith.muli and .*AddToDouble on arith.addi undo each other")
        self.assertLess(len(listed(found)), 10)
        self.assertGreater(diff["result"]["added"], 0)

    def test_summary(self):
        rows = self.ask("add convert-arith-to-llvm", "rewrites --summary")[-1]["result"]["patterns"]
        self.assertIn((4, 4), [(row["applied"], row["tried"]) for row in rows if "MulIOp" in row["name"]])

    def test_edit_goes_on_from_there(self):
        environment = dict(os.environ, EDITOR="sed -i s/muli/subi/", VISUAL="")
        ran = self.ask("add canonicalize", "edit 1.1", "run", env=environment)[-1]["output"]
        self.assertEqual((ran.count("arith.subi"), "arith.addi" in ran), (4, False))

    def test_gdb_stops_just_before_it(self):
        done = shell("add canonicalize", 'gdb 1.2 -batch -ex "call (void)mlirOperationDump(module)"',
                     flags=[self.write("m.mlir", FOLDS)])
        self.assertNotIn("arith.addi", done.stderr)
        self.assertEqual(done.stderr.count("arith.muli"), 4)

    def test_it_is_refused_where_passes_cannot_be_watched(self):
        self.fails(shell("add cse", "print 1.1", flags=["--opt", OPT, "--outside", INPUTS / "loops.mlir"]),
                   "inside a step")


if __name__ == "__main__":
    unittest.main()
