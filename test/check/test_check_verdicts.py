"""Kinds of function on which `check` could blame a correct pass, or compare nothing."""
import unittest

import planted
from harness import Case, Live, records

CALLER = """func.func private @elsewhere(i32, f32) -> i32
func.func @f(%a: i32, %x: f32) {
  %zero = arith.constant 0 : i32
  %b = arith.addi %a, %zero : i32
  %r = call @elsewhere(%b, %x) : (i32, f32) -> i32
  return
}"""


class Verdicts(Case):
    def check(self, source, pipeline):
        return records(f"add {pipeline}", "check", flags=[self.write("in.mlir", source)])[-1]

    def test_the_calls_of_an_undefined_function_are_compared(self):
        self.assertEqual(self.check(CALLER, "sccp,canonicalize,cse")["result"]["functions"][0]["compared"], 4000)
        with Live() as live:
            row = planted.check_against(live, "in.mlir", self.write("bad.mlir", CALLER.replace("0 :", "1 :")))
        self.assertEqual(row["state"], "differs")
        self.assertIn("undefined @elsewhere 1", row["reason"])

    def test_a_call_that_a_step_adds_gets_no_stand_in(self):
        checked = self.check("""func.func @f(%x: f32) -> f32 {
          %r = math.exp %x fastmath<afn> : f32
          return %r : f32
        }""", "convert-math-to-xevm")
        self.assertIn("does not link", checked["error"]["message"])

    def test_a_narrow_float_may_overflow_a_little_sooner(self):
        checked = self.check("""func.func @f(%x: f8E5M2, %n: i32) -> f8E5M2 {
          %r = math.fpowi %x, %n : f8E5M2, i32
          return %r : f8E5M2
        }""", "math-extend-to-supported-types{target-type=f32}")
        self.assertTrue(checked["ok"], checked.get("error"))

    def test_a_normalised_layout_is_not_blamed(self):
        checked = self.check("""!turned = memref<4x4xi32, affine_map<(i, j) -> (j, i)>>
        func.func @f(%m: !turned) -> i32 {
          %r = affine.load %m[0, 1] : !turned
          return %r : i32
        }""", "normalize-memrefs")
        self.assertEqual(checked["error"]["kind"], "unsupported")

    def test_row_major_intrinsics_are_not_blamed(self):
        checked = self.check("""!m = vector<2x2xf32>
        func.func @f(%a: !m, %b: !m, %c: !m) -> !m {
          %r = vector.contract {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
            affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}
            %a, %b, %c : !m, !m into !m
          return %r : !m
        }""", "convert-vector-to-llvm{vector-contract-lowering=llvmintr}")
        self.assertIn("row-major", checked["error"]["message"])

    def test_complex_division_may_ignore_special_values(self):
        checked = self.check("""func.func @f(%a: complex<f32>, %b: complex<f32>) -> complex<f32> {
          %r = complex.div %a, %b : complex<f32>
          return %r : complex<f32>
        }""", "convert-complex-to-standard{complex-range=basic}")
        self.assertTrue(checked["ok"], checked.get("error"))

    def test_a_result_with_an_impossible_size_is_set_aside(self):
        checked = self.check("""func.func @f(%t: tensor<?x2xf32>, %n: index) -> tensor<?x?xf32> {
          %zero = arith.constant 0.0 : f32
          %r = tensor.pad %t low[0, 0] high[0, %n] {
          ^bb0(%i: index, %j: index):
            tensor.yield %zero : f32
          } : tensor<?x2xf32> to tensor<?x?xf32>
          return %r : tensor<?x?xf32>
        }""", "convert-tensor-to-linalg")
        self.assertTrue(checked["ok"], checked.get("error"))

    def test_a_tensor_with_a_hidden_layout_is_not_executed(self):
        path = self.write("in.mlir", """
        func.func @f(%t: tensor<4xf32> {bufferization.buffer_layout = affine_map<(i) -> (i + 5)>}) -> tensor<4xf32> {
          return %t : tensor<4xf32>
        }""")
        self.assertIn("buffer layout", records("exec", flags=[path])[-1]["error"]["message"])


if __name__ == "__main__":
    unittest.main()
