"""A step is no witness for itself, even from inside a registered pipeline."""
import unittest

from harness import Case, shell

ADD = """func.func @f(%x: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.add %x, %x : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}
"""


class Pipelines(Case):
    def test_a_pass_of_the_lowering_inside_a_pipeline(self):
        output = self.succeeds(shell("add tosa-to-linalg-pipeline", "check", flags=[self.write("t.mlir", ADD)]))
        self.assertRegex(output, r"tosa-to-linalg-pipeline +not independently checked")

    def test_a_pipeline_with_other_passes(self):
        source = self.write("t.mlir", """func.func @f(%x: i32) -> i32 {
  %m = memref.alloc() : memref<i32>
  memref.store %x, %m[] : memref<i32>
  %r = memref.load %m[] : memref<i32>
  return %r : i32
}
""")
        output = self.succeeds(shell("add buffer-deallocation-pipeline", "check", flags=[source]))
        self.assertRegex(output, r"buffer-deallocation-pipeline +same")


if __name__ == "__main__":
    unittest.main()
