"""What the definitions of ops require, and what the lowering of a guarded copy must leave alone."""
import pathlib
import unittest

from harness import Case, shell

INPUTS = pathlib.Path(__file__).parents[1] / "inputs" / "verdicts"
ROW = "%t = tensor.splat %one[%n] : tensor<?xi32>\n"
GRID = "%m = memref.alloca() : memref<4x4xi32>\nlinalg.fill ins(%one : i32) outs(%m : memref<4x4xi32>)\n"
# The op, a body that computes %r from %n, an %n for which it is defined, and one for which it is not.
EXAMPLES = [
    ("affine.apply", "%r = affine.apply affine_map<()[s0] -> (7 mod s0)>()[%n]", 1, -1),
    ("affine.min", "%r = affine.min affine_map<()[s0] -> (3, 7 ceildiv s0)>()[%n]", 1, -1),
    ("affine.linearize_index", "%r = affine.linearize_index disjoint [%c0, %n] by (4, 8) : index", 7, 8),
    ("affine.linearize_index", "%r = affine.linearize_index [%c0, %c0] by (%n, 4611686018427387904) : index", 1, 2),
    ("vector.reduction", """%v = arith.constant dense<1.0> : vector<2xf32>
        %i = arith.index_cast %n : index to i32
        %x = arith.sitofp %i : i32 to f32
        %y = arith.divf %x, %x : f32
        %s = vector.reduction <add>, %v, %y fastmath<nnan> : vector<2xf32> into f32""", 1, 0),
    ("affine.delinearize_index", "%q, %r = affine.delinearize_index %c0 into (%n) : index, index", 1, -1),
    ("memref.load", GRID + """scf.for %i = %c0 to %n step %c1 {
        %x = memref.load %m[%c0, %i] : memref<4x4xi32> }""", 4, 5),
    ("memref.subview", GRID + """%s = memref.subview %m[0, 2] [1, %n] [1, 1]
        : memref<4x4xi32> to memref<1x?xi32, strided<[4, 1], offset: 2>>""", 2, 3),
    ("memref.subview", GRID + """%s = memref.subview %m[0, %n] [1, %c0] [1, 1]
        : memref<4x4xi32> to memref<1x?xi32, strided<[4, 1], offset: ?>>
        %w = memref.subview %m[0, 0] [1, %n] [1, 1] : memref<4x4xi32> to memref<1x?xi32, strided<[4, 1]>>""", 4, 5),
    ("memref.collapse_shape", GRID + """%s = memref.subview %m[0, 0] [2, %n] [1, 1]
        : memref<4x4xi32> to memref<2x?xi32, strided<[4, 1]>>
        %c = memref.collapse_shape %s [[0, 1]] : memref<2x?xi32, strided<[4, 1]>> into memref<?xi32, strided<[?]>>""",
     4, 3),
    ("memref.cast", GRID + """%s = memref.subview %m[%n, 0] [2, 4] [1, 1]
        : memref<4x4xi32> to memref<2x4xi32, strided<[4, 1], offset: ?>>
        %u = memref.cast %s : memref<2x4xi32, strided<[4, 1], offset: ?>> to memref<*xi32>
        %c = memref.cast %u : memref<*xi32> to memref<2x4xi32>""", 0, 1),
    ("memref.dim", GRID + "%r = memref.dim %m, %n : memref<4x4xi32>", 1, 2),
    ("memref.view", """%b = memref.alloca() : memref<16xi8>
        %v = memref.view %b[%n][] : memref<16xi8> to memref<2xi32>""", 8, 12),
    ("tensor.reshape", ROW + """%s = arith.constant dense<[2, 3]> : tensor<2xi32>
        %u = tensor.reshape %t(%s) : (tensor<?xi32>, tensor<2xi32>) -> tensor<?x?xi32>""", 6, 7),
    ("tensor.concat", ROW + "%u = tensor.concat dim(0) %t, %t : (tensor<?xi32>, tensor<?xi32>) -> tensor<4xi32>", 2, 1),
    ("tensor.pad", ROW + """%u = tensor.pad %t low[1] high[1] { ^bb0(%i: index):
        tensor.yield %one : i32 } : tensor<?xi32> to tensor<4xi32>""", 2, 1),
    ("arith.addi", ROW + """%w = tensor.splat %one[%c1] : tensor<?xi32>
        %u = arith.addi %t, %w : tensor<?xi32>""", 1, 2),
    ("linalg.conv_1d", ROW + """%w = arith.constant dense<1> : tensor<3xi32>
        %u = linalg.conv_1d ins(%t, %w : tensor<?xi32>, tensor<3xi32>) outs(%w : tensor<3xi32>) -> tensor<3xi32>""",
     5, 4),
    ("vector.transfer_read", GRID + """%k = vector.create_mask %n : vector<4xi1>
        %v = vector.transfer_read %m[%c0, %c1], %one, %k {in_bounds = [true]} : memref<4x4xi32>, vector<4xi32>""",
     3, 4),
    # No fold hides these, in MLIR or in LLVM's builder.
    ("arith.addi", """%most = arith.constant 2147483647 : i32
        %x = arith.addi %most, %one overflow<nsw> : i32
        %y = arith.index_cast %x : i32 to index
        %takes = arith.cmpi eq, %n, %c1 : index
        %r = arith.select %takes, %y, %c0 : index""", 0, 1),
    ("arith.divui", "%r = arith.divui %c0, %n : index", 1, 0),
]


def source_of(body):
    return f"""func.func @f(%n: index) -> index {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1 : i32
      {body}
      return {"%r" if "%r = " in body else "%n"} : index }}"""


class Preconditions(Case):
    def on(self, name, *commands):
        return shell(*commands, flags=(INPUTS / f"{name}.mlir",))

    def test_each_op_is_stopped_only_where_it_is_undefined(self):
        for op, body, valid, invalid in EXAMPLES:
            with self.subTest(op=op, invalid=invalid):
                flags = (self.write("k.mlir", source_of(body)),)
                self.succeeds(shell("add symbol-dce", f"check @f {valid}", flags=flags))
                self.fails(shell("add symbol-dce", f"check @f {invalid}", flags=flags), f"{op} at ")

    def test_a_correct_pass_is_not_blamed_for_an_undefined_input(self):
        for name, passes in (("linearize-disjoint", "canonicalize"), ("floordiv-symbol", "canonicalize"),
                             ("reshape-count", "canonicalize"), ("broadcast-empty", "canonicalize"),
                             ("pack-remainder", "canonicalize"), ("collapse-subview", "fold-memref-alias-ops")):
            with self.subTest(name):
                self.assertIn("same", self.succeeds(self.on(name, f"add {passes}", "check")))

    def test_no_step_is_blamed_for_an_access_that_may_be_misaligned(self):
        self.write("k.mlir", """func.func @f(%m: memref<8xf32>, %i: index) -> vector<4xf32> {
          %v = vector.load %m[%i] {alignment = 16} : memref<8xf32>, vector<4xf32>
          return %v : vector<4xf32> }""")
        done = shell("add convert-vector-to-llvm", "check", flags=["k.mlir"])
        self.assertIn("states an alignment", done.stdout)
        self.assertNotIn("changes what", done.stderr)

    def test_an_empty_tensor_has_no_contents(self):
        self.succeeds(self.on("returns-empty", "add linalg-generalize-named-ops,linalg-fuse-elementwise-ops", "check"))
        self.fails(self.on("returns-empty", "define change ! sed s/arith.addf/arith.subf/", "add change", "check"),
                   "result 0")

    def test_the_reference_does_not_share_a_wrong_fold(self):
        self.fails(self.on("index-ceildiv-min", "define change ! sed s/-9223372036854775808/9223372036854775807/g",
                           "add change", "check @blocks 0"), "was -2305843009213693952")

    def test_a_view_has_bounds_of_its_own(self):
        self.fails(self.on("subview-guard", "exec @window 7 5"), "memref.load", "is out of bounds")

    def test_no_fold_makes_the_source_undefined(self):
        self.succeeds(self.on("trunc-trunc-nsw", "add symbol-dce", "check @f 4294967296"))

    def test_the_reference_rounds_quotients_correctly(self):
        lines = [f"""%q{i} = {op}
            %ok{i} = arith.cmpi eq, %q{i}, {"%up" if "ceil" in op else "%down"} : index
            cf.assert %ok{i}, "wrong" """
                 for i, op in enumerate(("index.ceildivs %a, %b", "index.floordivs %a, %b",
                                         "arith.ceildivsi %a, %b : index", "arith.floordivsi %a, %b : index"))]
        source = "\n".join(["func.func @f(%a: index, %b: index, %up: index, %down: index) -> index {", *lines,
                            "return %a : index }"])
        pairs = ((7, 2), (-7, 2), (7, -2), (-7, -2), (6, -2), (0, 3), (-2**63, 3), (1 - 2**63, -1))
        self.succeeds(shell("add symbol-dce", *(f"check @f {a} {b} {-(-a // b)} {a // b}" for a, b in pairs),
                            flags=(self.write("k.mlir", source),)))


if __name__ == "__main__":
    unittest.main()
