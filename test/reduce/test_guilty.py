"""From the guilty step to the guilty rewrite."""
import unittest

import generate
from harness import FAULTS, FAULTY, FAULTY_PLUGIN, INPUTS, MLIRSH, OPT, Case, call, records, shell

PATTERNS = FAULTS / "patterns.mlir"
ADD = "add cse,func.func(faulty-patterns)"
NO_SUBTRACTION = "bisect ! ! grep -q arith.subi"
BESIDE = ["--opt", OPT, "--outside"]


def last(path, *commands, program=FAULTY, flags=()):
    return records(f"load {path}", *commands, program=program, flags=flags)[-1]


class Guilty(Case):
    def names_the_subtraction(self, record, unit="rewrite"):
        found = record["result"]["rewrite"]
        self.assertIn("AddToSubtract", found["name"])
        self.assertEqual((found["step"], found["unit"], found["op"]), (2, unit, "arith.addi"))
        self.assertIn("patterns.mlir:4:", found["location"])
        self.assertEqual((found["first"], found["removed"], found["added"]), (found["last"], 1, 1))
        self.assertRegex(found["diff"], r"\n-.*arith.addi.*\n\+.*arith.subi")
        return found

    def test_check_names_the_pattern(self):
        for program, flags in ((FAULTY, []), (MLIRSH, [FAULTY_PLUGIN])):
            record = last(PATTERNS, ADD, "check", program=program, flags=flags)
            found = self.names_the_subtraction(record)
            self.assertEqual((record["error"]["kind"], record["error"]["step"]), ("check", 2))
            self.assertIn(f"rewrite 2.{found['last']}: ", record["output"])
            self.assertIn(found["diff"], last(PATTERNS, ADD, f"diff 2.{found['last']}")["output"])

    def test_bisect_names_the_pattern(self):
        record = last(PATTERNS, ADD, NO_SUBTRACTION)
        self.names_the_subtraction(record)
        self.assertEqual((record["ok"], record["result"]["step"]), (True, 2))

    def test_check_names_a_canonicalization_while_mlir_has_its_fault(self):
        path = INPUTS / "check" / "which-pattern.mlir"
        record = last(path, "add canonicalize", "check")
        if "index.sub" in call(OPT, path, "--canonicalize", check=True).stdout:
            self.assertTrue(record["ok"])
            return
        found = record["result"]["rewrite"]
        self.assertEqual((found["op"], found["name"]), ("index.cmp", "index::CmpOp::canonicalize"))
        self.assertIn("which-pattern.mlir:12:", found["location"])
        listed = last(path, "add canonicalize", "rewrites 1 index.cmp")["output"]
        self.assertEqual(listed.split()[0], f"1.{found['last']}")
        self.assertIn(found["name"], listed)

    def test_a_command_that_cannot_tell_leaves_a_range(self):
        self.write("many.mlir", generate.rewrites(20, guilty=10))
        # Only the first and the last IR have 19 multiplications, or none.
        self.write("judge", "case $(grep -c arith.muli) in 19) exit 0;; 0) exit 1;; *) exit 125;; esac")
        record = last("many.mlir", "add func.func(faulty-patterns)", "bisect ! sh judge")
        found = record["result"]["rewrite"]
        self.assertGreaterEqual(found["last"] - found["first"], 18)
        self.assertNotIn("name", found)
        self.assertIn(f"one of the rewrites 1.{found['first']} to 1.{found['last']}", record["output"])

    def test_executions_are_few(self):
        self.write("many.mlir", generate.rewrites(200, guilty=77))
        found = last("many.mlir", "add func.func(faulty-patterns)", "check")["result"]["rewrite"]
        self.assertIn("AddToSubtract", found["name"])
        self.assertGreaterEqual(found["of"], 200)
        self.assertIn(found["executions"], (7, 8))

    def test_a_pass_without_patterns_is_its_own_rewrite(self):
        found = last(FAULTS / "miscompile.mlir", "add func.func(faulty-miscompile)", "check")["result"]["rewrite"]
        self.assertEqual((found["of"], found["last"], found["executions"]), (1, 1, 0))
        self.assertIn("arith.subi", found["diff"])

    def test_a_verifier_failure_names_the_pattern(self):
        self.write("narrow.mlir", generate.rewrites(9, guilty=4).replace("faulty.patterns", "faulty.narrow"))
        for commands in (["add func.func(faulty-narrow)", "run"], ["apply func.func(faulty-narrow)"]):
            done = shell("load narrow.mlir", *commands, program=FAULTY)
            self.fails(done, "left IR that the verifier rejects", "NarrowResult on arith.addi", "i7")
            self.assertEqual(done.stdout, "")
            record = last("narrow.mlir", *commands)
            self.assertEqual(record["error"]["kind"], "verifier")
            self.assertIn("NarrowResult", record["result"]["rewrite"]["name"])

    def test_beside_a_tool_attempts_are_counted(self):
        for command in ("check", NO_SUBTRACTION):
            record = last(PATTERNS, ADD, command, program=MLIRSH, flags=[*BESIDE, FAULTY_PLUGIN])
            self.names_the_subtraction(record, "attempt")
            self.assertIn("does not stop folds", record["output"])

    def test_beside_a_tool_no_pattern_is_blamed_for_a_fold(self):
        self.write("fold.mlir", """func.func @f(%x: i32, %y: i32) -> (i32, i32) {
          %zero = arith.constant 0 : i32
          %a = arith.xori %x, %zero : i32
          %b = arith.addi %x, %y : i32
          return %a, %b : i32, i32
        }""")
        found = last("fold.mlir", "add canonicalize", "bisect ! grep -q xori", program=MLIRSH,
                     flags=BESIDE)["result"]["rewrite"]
        self.assertEqual((found["first"], found["last"]), (0, 0))
        self.assertGreater(found["of"], 0)


if __name__ == "__main__":
    unittest.main()
