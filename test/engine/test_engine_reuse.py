"""The engine does no work twice, and limits the memory of the programs that a job starts."""
import unittest

from harness import Case, records, shell

FUNCTION = """func.func @f(%x: i32) -> i32 {
  return %x : i32
}
"""
# Notes each run, and fails if the function was made private.
REFUSE = """input=$(cat)
case $input in *private*) echo ran >> refusals; exit 1;; esac
printf '%s\\n' "$input"
"""


class Reuse(Case):
    def test_a_failing_variant_runs_once(self):
        self.write("f.mlir", FUNCTION)
        self.write("refuse.sh", REFUSE)
        for threads in 1, 2:
            with self.subTest(threads=threads):
                refusals = self.write("refusals", "")
                swept = records(f"set threads {threads}", "load f.mlir", "define refuse ! sh refuse.sh",
                                "add symbol-privatize{exclude=f}", "add refuse",
                                "sweep 1 exclude=f,g --by func.*")[-1]
                self.assertEqual([row["state"] for row in swept["result"]["variants"]], ["ranked", "failed"])
                self.assertEqual(refusals.read_text(), "ran\n")

    def test_a_program_of_a_run_line_has_the_limit_of_its_job(self):
        self.write("t.mlir", "// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func("
                             "affine-loop-unroll{unroll-factor=1000000}))' | FileCheck %s\n"
                             "// CHECK: func\n"
                             "func.func @f(%m: memref<?xindex>) {\n"
                             "  affine.for %i = 0 to 3000000 { affine.store %i, %m[%i] : memref<?xindex> }\n"
                             "  return\n}\n")
        self.fails(shell("load t.mlir", "set job-memory 200M", "filecheck --all"), "ran out of memory")


if __name__ == "__main__":
    unittest.main()
