"""The properties of rewrites, on the test programs."""
import random
import unittest

from harness import ATTACHED, ROOT, Case
from inside_steps import broken


class Properties(Case):
    def test_attached(self):
        self.test_programs(ATTACHED)

    def test_programs(self, flags=()):
        for name in ("affine", "control", "tosa"):
            with self.subTest(name):
                setup = [f"load {ROOT}/test/programs/{name}.mlir", "lower", "insert 1 canonicalize"]
                self.assertEqual(broken(setup, random.Random(name), 2, flags), [])


if __name__ == "__main__":
    unittest.main()
