"""An allocation that fails. The sanitizer build cannot run this; see test/CMakeLists.txt."""
import unittest

from harness import FAULTY, Case, records, triggering


class Allocation(Case):
    def test_one_that_fails(self):
        path = self.write("m.mlir", triggering("allocate"))
        answer = records("set job-memory 1G", "add faulty-allocate", "run", flags=[path], program=FAULTY)[-1]
        self.assertEqual(answer["error"]["kind"], "memory")


if __name__ == "__main__":
    unittest.main()
