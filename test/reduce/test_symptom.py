"""`reduce` keeps the kind of difference that `check` has found."""
import unittest

from harness import INPUTS, Case, shell


class Symptom(Case):
    def test_a_wrong_value_stays_a_wrong_value(self):
        done = shell("add sparsification-and-bufferization", "reduce", "check",
                     flags=[INPUTS / "verdicts" / "hoisted-scratch.mlir"])
        self.fails(done, "changes what @scratch does")
        self.assertRegex(done.stderr, r"result 0: was -?\d+, is -?\d+")


if __name__ == "__main__":
    unittest.main()
