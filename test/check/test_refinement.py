"""A step may add no poison that reaches an output, and may round otherwise only where the source lets it."""
import re
import unittest

import planted
import subtle
from harness import INPUTS, Case, Live, records, shell

VERDICTS = INPUTS / "verdicts"


class Pairs(Case):
    def row(self, good, bad, arguments="@f"):
        with Live() as live:
            return planted.check_against(live, self.write("good.mlir", good), self.write("bad.mlir", bad), arguments)

    def assert_state(self, state, template, right, wrong, reason="", arguments="@f"):
        row = self.row(template.replace("FAULT", right), template.replace("FAULT", wrong), arguments)
        self.assertEqual(row["state"], state, row)
        self.assertIn(reason, row.get("reason", ""))


THROUGH_MEMORY = """func.func private @sum(%a: i8, %b: i8) -> i8 {
  %s = arith.addi %a, %b FAULT : i8
  return %s : i8
}
func.func @f(%a: i8, %b: i8, %out: memref<i8>) {
  %t = memref.alloca() : memref<2xi8>
  %u = memref.alloc() : memref<2xi8>
  %s = call @sum(%a, %b) : (i8, i8) -> i8
  affine.store %s, %t[0] : memref<2xi8>
  affine.store %a, %t[1] : memref<2xi8>
  memref.copy %t, %u : memref<2xi8> to memref<2xi8>
  %r = affine.load %u[PLACE] : memref<2xi8>
  memref.store %r, %out[] : memref<i8>
  return
}"""


class Poison(Pairs):
    def test_it_is_followed_through_calls_and_memory(self):
        self.assert_state("differs", THROUGH_MEMORY.replace("PLACE", "0"), "", "overflow<nsw>", "though it is nsw")

    def test_it_may_be_stored_where_nothing_reads_it(self):
        self.assert_state("same", THROUGH_MEMORY.replace("PLACE", "1"), "", "overflow<nsw>")

    def test_a_step_may_remove_it(self):
        self.assert_state("same", THROUGH_MEMORY.replace("PLACE", "0"), "overflow<nsw>", "")

    def test_the_step_that_adds_it_is_blamed_and_not_a_later_one(self):
        path = self.write("f.mlir", THROUGH_MEMORY.replace("PLACE", "0").replace("FAULT", ""))
        checked = records("define bug ! sed '/arith.addi/s/ : i8/ overflow<nuw> : i8/'", "add bug,inline", "check",
                          flags=[path])[-1]
        self.assertEqual(checked["error"]["step"], 1)


TWO_OUTPUTS = """func.func @f(%v: vector<8xf32>, %x: f32) -> (f32, f32) {
  %sum = vector.reduction <add>, %v : vector<8xf32> into f32
  FAULT
  return %sum, %third : f32, f32
}"""
SUM = """func.func @f(%m: memref<1024xTYPE>) -> TYPE {
  %zero = arith.constant 0.0 : TYPE
  %r = affine.for %i = 0 to 1024 iter_args(%sum = %zero) -> TYPE {
    %x = affine.load %m[FAULT] : memref<1024xTYPE>
    %s = arith.addf %sum, %x : TYPE
    affine.yield %s : TYPE
  }
  return %r : TYPE
}"""
MAXIMUM = """func.func @f(%t: tensor<2x3xf32>) -> tensor<2xf32> {
  %least = arith.constant dense<FAULT> : tensor<2xf32>
  %r = linalg.reduce { arith.maximumf } ins(%t : tensor<2x3xf32>) outs(%least : tensor<2xf32>) dimensions = [1]
  return %r : tensor<2xf32>
}"""
CONVOLUTION = """func.func @f(%x: tensor<1x6x6x2xf32>, %w: tensor<2x3x3x2xf32>, %y: tensor<1x4x4x2xf32>)
    -> tensor<1x4x4x2xf32> {
  %r = linalg.conv_2d_nhwc_fhwc ins(%x, %w : tensor<1x6x6x2xf32>, tensor<2x3x3x2xf32>)
       outs(%y : tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  return %r : tensor<1x4x4x2xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %conv = transform.structured.match ops{["linalg.conv_2d_nhwc_fhwc"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %done = transform.structured.winograd_conv2d %conv {fmr = 1 : i32} : (!transform.any_op) -> !transform.any_op
    %all = transform.structured.match ops{["linalg.winograd_filter_transform", "linalg.winograd_input_transform",
        "linalg.winograd_output_transform"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.foreach %all : !transform.any_op {
    ^bb0(%op: !transform.any_op):
      %parts = transform.structured.decompose_winograd_op %op : (!transform.any_op) -> !transform.any_op
    }
    transform.yield
  }
}"""


class Rounding(Pairs):
    def test_fp8_weight(self):
        checked = records(f"define twice < {VERDICTS / 'twice.pdll'}", "add twice", "check",
                          flags=[VERDICTS / "fp8-weight.mlir"])[-1]
        self.assertEqual(checked["result"]["steps"][-1]["state"], "differs")

    def test_fp8_terms_of_a_sum_are_exact(self):
        source = SUM.replace("1024xTYPE", "1024xf8E4M3FN").replace("%x = affine", "%w = affine").replace(
            "%s = ", "%x = arith.extf %w : f8E4M3FN to f32\n%s = ").replace("TYPE", "f32")
        self.assert_state("differs", source.replace("FAULT", "%i").replace("%i = 0", "%i = FAULT"), "0", "1")

    def test_a_sum_is_followed_beside_a_memref_that_is_returned(self):
        source = SUM.replace("FAULT", "%i").replace("%i = 0", "%i = FAULT").replace("@f", "private @sum").replace(
            ") -> TYPE {\n  %zero", ") -> (memref<1024xTYPE>, TYPE) {\n  %zero").replace(
            "return %r :", "return %m, %r : memref<1024xTYPE>,") + """
            func.func @f(%m: memref<1024xTYPE>) -> TYPE {
              %n, %r = call @sum(%m) : (memref<1024xTYPE>) -> (memref<1024xTYPE>, TYPE)
              %x = affine.load %n[5] : memref<1024xTYPE>
              %s = arith.addf %r, %x : TYPE
              return %s : TYPE
            }"""
        numbers = ", ".join(str(0.1 + i % 7) for i in range(1024))
        self.assert_state("differs", source.replace("TYPE", "f32"), "0", "2", arguments=f"@f dense<[{numbers}]>")

    def test_bf16_matmul(self):
        source = (VERDICTS / "bf16-matmul.mlir").read_text().replace("%i = 0 to 256", "%i = 0 to 4")
        self.assert_state("differs", source.replace("%k = 0", "%k = FAULT"), "0", "1")

    def test_a_reduction_loosens_no_other_output(self):
        self.assert_state("differs", TWO_OUTPUTS, "%k = arith.constant 3.0 : f32 %third = arith.divf %x, %k : f32",
                          "%k = arith.constant 0.333333343 : f32 %third = arith.mulf %x, %k : f32", "result 1")

    def test_a_sum_may_be_reversed(self):
        for type_ in ("bf16", "f16", "f32", "f64"):
            with self.subTest(type_):
                self.assert_state("same", SUM.replace("TYPE", type_), "%i", "1023 - %i")

    def test_a_sum_that_rounding_swamps_is_unchecked(self):
        numbers = ", ".join(["1.1"] * 900 + ["-8.0"] * 124)
        self.assert_state("unchecked", SUM.replace("TYPE", "bf16"), "%i", "1023 - %i", "rounding",
                          f"@f dense<[{numbers}]>")

    def test_unchanged_arithmetic_gives_the_same_bits(self):
        source = SUM.replace("FAULT", "%i").replace("0.0 :", "FAULT :").replace("TYPE", "f32")
        self.assert_state("differs", source, "100.0", "100.00001")

    def test_a_large_print_hides_no_other(self):
        source = """func.func @f() {
          %large = arith.constant 1.0e9 : f32
          vector.print %large : f32
          %z = complex.constant [1.0 : f32, 0.0 : f32] : complex<f32>
          %t = complex.FAULT %z : complex<f32>
          %r = complex.re %t : complex<f32>
          vector.print %r : f32
          return
        }"""
        self.assertIn(self.row(source.replace("FAULT", "tanh"), source.replace("FAULT", "sin"))["state"],
                      ("differs", "unchecked"))
        self.assert_state("differs", source.replace("FAULT", "tanh").replace("[1.0", "[FAULT"), "1.0", "2.0")

    def test_a_maximum_does_not_round(self):
        self.assert_state("differs", MAXIMUM, "0xFF800000", "-3.40282347e+38", "was -inf")

    def test_winograd_is_not_blamed(self):
        checked = records("add transform-interpreter", "check", flags=[self.write("w.mlir", CONVOLUTION)])[-1]
        self.assertEqual(checked["result"]["steps"][-1]["state"], "same", checked.get("error"))


class Planted(Case):
    def test_subtle_faults_are_found(self):
        with Live() as live:
            for kind, good, bad in subtle.pairs(seed=1, count=24):
                with self.subTest(kind):
                    row = planted.check_against(live, self.write("good.mlir", good), self.write("bad.mlir", bad))
                    self.assertEqual(row["state"], "differs", bad)


class Inputs(Pairs):
    def test_a_large_constant_of_a_step_is_no_size(self):
        path = self.write("f.mlir", """func.func @f(%m: memref<?x?xi32>, %a: i32) -> i32 {
          %r = arith.addi %a, %a : i32 return %r : i32 }""")
        checked = records("define big ! sed 's/return/%k = arith.constant 1000 : index return/'", "add big", "check",
                          flags=[path])[-1]
        self.assertGreater(checked["result"]["functions"][0]["compared"], 500)

    def test_a_size_just_past_a_steps_constant_is_tried(self):
        for limit in 100, 1024:
            self.assert_state("differs", """func.func @f(%m: memref<?xi32>, %x: i32) {
              %c0 = arith.constant 0 : index
              %n = memref.dim %m, %c0 : memref<?xi32>
              %end = FAULT
              affine.for %i = 0 to %end { affine.store %x, %m[%i] : memref<?xi32> }
              return
            }""", "affine.apply affine_map<()[n] -> (n)>()[%n]", f"affine.min affine_map<()[n] -> (n, {limit})>()[%n]")

    def test_open_strides_and_offsets_vary_and_exec_takes_them(self):
        for layout in "[?, 1]", "[8, 1], offset: ?", "[?, ?], offset: ?":
            kind = f"memref<2x3xi32, strided<{layout}>>"
            plain = "memref<2x3xi32, strided<[8, 1]>>" if "8" in layout else "memref<2x3xi32>"
            path = self.write("f.mlir", f"""func.func @f(%m: {kind}) -> i32 {{
              %r = affine.load %m[1, 1] : {kind} return %r : i32 }}""")
            cast = (f"%p = memref.reinterpret_cast %arg0 to offset: [0], sizes: [2, 3], "
                    f"strides: [{8 if '8' in layout else 3}, 1] "
                    f": {kind} to {plain} %0 = affine.load %p[1, 1] : {plain}")
            with self.subTest(layout), Live() as live:
                for command in f"load {path}", f"define bug ! sed 's/%0 = affine.load.*/{cast}/'", "add bug":
                    live.ok(command)
                line = re.search("exec @f .*", live.ask("check")["error"]["message"])[0]
                wrong = live.ok(line)["output"]
                live.ok("clear")
                self.assertNotEqual(live.ok(line)["output"], wrong)


COUNTER = """memref.global VISIBILITY @g : memref<SIZExi32> = dense<0>
func.func @f(%x: i32) -> i32 {
  %g = memref.get_global @g : memref<SIZExi32>
  FAULT
  return %x : i32
}"""
SHIFT = """func.func @f(%m: memref<16xi32>) {
  FAULT {
    %v = affine.load %m[%i - DISTANCE] : memref<16xi32>
    %w = arith.addi %v, %v : i32
    affine.store %w, %m[%i] : memref<16xi32>
  }
  return
}"""


class Effects(Pairs):
    def test_a_public_variable_is_an_output(self):
        for size in "2", "5000":
            text, store = COUNTER.replace("SIZE", size), f"affine.store %x, %g[1] : memref<{size}xi32>"
            self.assert_state("differs", text.replace("VISIBILITY", ""), store, "")
            self.assert_state("same", text.replace("VISIBILITY", ""), store, f"{store} {store}")
            self.assert_state("same", text.replace("VISIBILITY", '"private"'), store, "")

    def test_a_loop_may_become_parallel_only_if_its_order_does_not_matter(self):
        for distance, state in ("0", "same"), ("3", "differs"):
            self.assert_state(state, SHIFT.replace("DISTANCE", distance), "affine.for %i = 3 to 14 step 3",
                              "affine.parallel (%i) = (3) to (14) step (3)")

    def test_a_race_that_the_source_has_is_not_the_steps(self):
        path = self.write("f.mlir", """func.func @f(%a: memref<4xi32>, %b: memref<i32>) {
          linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
                          iterator_types = ["parallel"]} ins(%a : memref<4xi32>) outs(%b : memref<i32>) {
          ^bb0(%x: i32, %y: i32):
            linalg.yield %x : i32
          }
          return
        }""")
        self.succeeds(shell("add convert-linalg-to-parallel-loops", "check", flags=[path]))

    def test_a_result_may_not_lie_in_the_stack(self):
        self.assert_state("differs", """func.func @f(%x: i32) -> memref<i32> {
          %m = memref.FAULT() : memref<i32>
          memref.store %x, %m[] : memref<i32>
          return %m : memref<i32>
        }""", "alloc", "alloca")

    def test_an_argument_that_the_source_frees_is_no_output(self):
        self.assert_state("same", """func.func @f(%m: memref<i32>, %x: i32) -> i32 {
          memref.dealloc %m : memref<i32>
          FAULT
          return %x : i32
        }""", "", "%unused = arith.addi %x, %x : i32")

    def test_what_shows_the_sign_of_a_free_zero_is_not_blamed(self):
        for shows in "arith.divf %one, %z", "math.copysign %one, %z":
            text = f"""func.func @f(%a: f32, %b: f32) -> f32 {{
              %one = arith.constant 1.0 : f32
              %z = FAULT : f32
              %r = {shows} : f32
              return %r : f32
            }}"""
            self.assert_state("same", text, "arith.maxnumf %a, %b", "arith.maxnumf %b, %a")
            self.assert_state("differs", text, "arith.maxnumf %a, %b", "arith.minnumf %a, %b")

    def test_a_rounding_mode_is_not_executed_as_another(self):
        path = self.write("f.mlir", """func.func @f(%a: f32) -> f16 {
          %r = arith.truncf %a toward_zero : f32 to f16 return %r : f16 }""")
        self.fails(shell("exec 1.0009", flags=[path]), "rounding mode")
        self.fails(shell("define bug ! sed 's/ toward_zero//'", "add bug", "check", flags=[path]),
                   "nothing could be compared")


class Wording(Pairs):
    def test_a_pass_with_inputs_set_aside_reads_as_one(self):
        path = self.write("f.mlir", """func.func @f(%m: memref<4xi32>, %i: index) -> i32 {
          %dead = arith.addi %i, %i : index
          %r = memref.load %m[%i] : memref<4xi32> return %r : i32 }""")
        self.assertRegex(shell("add canonicalize", "check", flags=[path]).stdout, r"\d+ set aside; it passes")

    def test_blame_names_the_ops_that_have_no_guards(self):
        path = self.write("f.mlir", """func.func @f(%a: tensor<2xi32>) -> tensor<2xi32> {
          %r = tosa.add %a, %a : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32> return %r : tensor<2xi32> }""")
        checked = records("define bug ! sed s/tosa.add/tosa.sub/", "add bug", "check", flags=[path])[-1]
        self.assertIn("a precondition of tosa.add", checked["error"]["message"])


if __name__ == "__main__":
    unittest.main()
