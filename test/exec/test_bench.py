"""What `bench` counts, and what it frees."""
import unittest

from harness import Case, records

PRODUCT = """func.func private @product(%a: memref<4x8xf32>, %b: memref<8x2xf32>, %c: memref<4x2xf32>) {
  linalg.matmul ins(%a, %b : memref<4x8xf32>, memref<8x2xf32>) outs(%c : memref<4x2xf32>)
  return
}
func.func @f(%a: memref<4x8xf32>, %b: memref<8x2xf32>, %c: memref<4x2xf32>, %n: index, %flag: i1) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  BODY
  return
}
"""
CALL = "func.call @product(%a, %b, %c) : (memref<4x8xf32>, memref<8x2xf32>, memref<4x2xf32>) -> ()"
RESULTS = """memref.global @g : memref<4xf32> = dense<1.0>
func.func @f(%a: memref<4xf32>) -> (memref<4xf32>, memref<4xf32>, memref<64000000xi8>, memref<64000000xi8>) {
  %g = memref.get_global @g : memref<4xf32>
  %fresh = memref.alloc() : memref<64000000xi8>
  %one = arith.constant 1 : i8
  linalg.fill ins(%one : i8) outs(%fresh : memref<64000000xi8>)
  return %a, %g, %fresh, %fresh : memref<4xf32>, memref<4xf32>, memref<64000000xi8>, memref<64000000xi8>
}
"""


class Bench(Case):
    def operations(self, body, *commands):
        path = self.write("m.mlir", PRODUCT.replace("BODY", body))
        timing = records(*commands, "bench @f", flags=[path])[-1]["result"]["timings"][0]
        return "gflops" in timing and round(timing["gflops"] * 1e9 * timing["median"])

    def test_operations_are_counted_in_the_source(self):
        self.assertEqual(self.operations(CALL, "lower"), 2 * 4 * 8 * 2)
        self.assertEqual(self.operations(f"scf.for %i = %c0 to %c5 step %c2 {{ {CALL} }}"), 3 * 2 * 4 * 8 * 2)

    def test_no_count_is_guessed(self):
        for body in ("", f"scf.if %flag {{ {CALL} }}", f"scf.for %i = %c0 to %n step %c2 {{ {CALL} }}",
                     CALL + "\nlinalg.softmax dimension(1) ins(%a : memref<4x8xf32>) outs(%a : memref<4x8xf32>)"):
            self.assertIs(self.operations(body), False, body)

    def test_each_result_that_a_call_allocates_is_freed_once(self):
        done = records("set job-memory 800M", "bench", flags=[self.write("m.mlir", RESULTS)])[-1]
        self.assertTrue(done["ok"], done)


if __name__ == "__main__":
    unittest.main()
