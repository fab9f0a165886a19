"""The guards that tell valid arguments from those on which a program is undefined."""
import collections
import unittest

from harness import Case, shell

# A function body, with arguments on which it is defined and others on which it is not.
Example = collections.namedtuple("Example", "parameters result body valid invalid op problem")
PRELUDE = """memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>
memref.global "private" @counter : memref<i32> = dense<0>
func.func @f({parameters}) -> {result} {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %ones = arith.constant dense<1> : vector<4xi32>
{body}
  return %r : {result}
}}
"""
BOUNDS = "is out of bounds"
SIZES = "gets sizes that do not fit"
FILLED = """%m = memref.alloc() {alignment = 64} : memref<6xi32>
linalg.fill ins(%one : i32) outs(%m : memref<6xi32>)
"""
MASK = "%k = vector.create_mask %n : vector<4xi1>\n%at = arith.constant 4 : index\n"
SUM = "\n%r = vector.reduction <add>, %v : vector<4xi32> into i32"


def binary(op, valid, invalid, problem, kind="i8", flags=""):
    return Example(f"%a: {kind}, %b: {kind}", kind, f"%r = {op} %a, %b {flags} : {kind}", valid, invalid, op, problem)


def cast(op, source, result, valid, invalid, problem, flags=""):
    return Example(f"%a: {source}", result, f"%r = {op} %a {flags} : {source} to {result}", valid, invalid, op, problem)


def indexed(body, valid, invalid, op, problem=BOUNDS):
    return Example("%n: index", "i32", body, valid, invalid, op, problem)


MEMORY = [
    indexed("""%m = memref.alloca() : memref<2x2xi32>
        linalg.fill ins(%one : i32) outs(%m : memref<2x2xi32>)
        %r = affine.load %m[0, symbol(%n)] : memref<2x2xi32>""", "1", "2", "affine.load"),
    indexed(FILLED + "%v = vector.load %m[%n] : memref<6xi32>, vector<4xi32>" + SUM, "2", "3", "vector.load"),
    indexed(FILLED + MASK + """%v = vector.maskedload %m[%at], %k, %ones
        : memref<6xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>""" + SUM, "2", "3", "vector.maskedload"),
    indexed(FILLED + MASK + """vector.compressstore %m[%at], %k, %ones : memref<6xi32>, vector<4xi1>, vector<4xi32>
        %r = memref.load %m[%c0] : memref<6xi32>""", "2", "3", "vector.compressstore"),
    indexed(FILLED + MASK + """%i = arith.constant dense<[1, -4, 2, 0]> : vector<4xi32>
        %v = vector.gather %m[%at][%i], %k, %ones
        : memref<6xi32>, vector<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>""" + SUM,
            "2", "3", "vector.gather"),
    indexed(FILLED + """%s = memref.subview %m[0] [5] [1] : memref<6xi32> to memref<5xi32, strided<[1]>>
        %v = vector.transfer_read %s[%n], %one {in_bounds = [true]} : memref<5xi32, strided<[1]>>, vector<4xi32>"""
            + SUM, "1", "2", "vector.transfer_read"),
    indexed(FILLED + """%s = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [%n]
        : memref<6xi32> to memref<2xi32, strided<[?]>>
        %t = memref.alloca() : memref<2xi32>
        memref.copy %s, %t : memref<2xi32, strided<[?]>> to memref<2xi32>
        %r = memref.load %t[%c1] : memref<2xi32>""", "5", "6", "memref.copy"),
    indexed(FILLED + """scf.for %i = %c0 to %n step %c1 {
        memref.dealloc %m : memref<6xi32> }
        %r = memref.load %m[%c0] : memref<6xi32>""", "0", "1", "memref.load", "uses freed memory"),
    indexed("""%m = memref.get_global @table : memref<2xi32>
        scf.for %i = %c0 to %n step %c1 {
        memref.store %one, %m[%i] : memref<2xi32> }
        %r = memref.load %m[%c0] : memref<2xi32>""", "0", "1", "memref.store", "writes to a constant"),
    indexed("""%t = tensor.splat %one[%n] : tensor<?xi32>
        %u = tensor.cast %t : tensor<?xi32> to tensor<3xi32>
        %r = tensor.extract %u[%c0] : tensor<3xi32>""", "3", "4", "tensor.cast", SIZES),
    indexed("""%w = arith.constant dense<2> : tensor<2x3xi32>
        %r = tensor.extract %w[%c0, %n] : tensor<2x3xi32>""", "2", "3", "tensor.extract"),
    indexed("""%w = arith.constant dense<2> : tensor<2x3xi32>
        %u = tensor.insert %one into %w[%c0, %n] : tensor<2x3xi32>
        %r = tensor.extract %u[%c0, %c0] : tensor<2x3xi32>""", "2", "3", "tensor.insert"),
    indexed("""%w = arith.constant dense<2> : tensor<2x3xi32>
        %u = tensor.extract_slice %w[0, %n] [1, 2] [1, 1] : tensor<2x3xi32> to tensor<2xi32>
        %r = tensor.extract %u[%c0] : tensor<2xi32>""", "1", "2", "tensor.extract_slice"),
    indexed("""%t = arith.constant dense<1> : tensor<2xi32>
        %w = arith.constant dense<2> : tensor<2x3xi32>
        %u = tensor.insert_slice %t into %w[0, %n] [1, 2] [1, 1] : tensor<2xi32> into tensor<2x3xi32>
        %r = tensor.extract %u[%c0, %c1] : tensor<2x3xi32>""", "1", "2", "tensor.insert_slice"),
    indexed("""%t = tensor.splat %one[%n] : tensor<?xi32>
        %w = tensor.splat %one[%c1] : tensor<?xi32>
        %u = linalg.copy ins(%t : tensor<?xi32>) outs(%w : tensor<?xi32>) -> tensor<?xi32>
        %r = tensor.extract %u[%c0] : tensor<?xi32>""", "1", "0", "linalg.copy", SIZES),
    indexed("""%t = tensor.splat %one[%n] : tensor<?xi32>
        %u = tensor.expand_shape %t [[0, 1]] output_shape [%c1, 2] : tensor<?xi32> into tensor<?x2xi32>
        %r = tensor.extract %u[%c0, %c0] : tensor<?x2xi32>""", "2", "4", "tensor.expand_shape", SIZES),
]
ARITHMETIC = [
    binary("arith.divsi", "7 2", "7 0", "divides by zero"),
    binary("arith.remui", "7 2", "7 0", "divides by zero"),
    binary("arith.divsi", "-127 -1", "-128 -1", "divides the smallest integer by -1"),
    binary("arith.divui", "[4,4] [1,2]", "[4,4] [1,0]", "divides by zero", "vector<2xi8>"),
    binary("arith.shrui", "1 7", "1 8", "shifts by the width"),
    binary("arith.addi", "126 1", "127 1", "overflows", flags="overflow<nsw>"),
    binary("arith.muli", "[1,15] [1,17]", "[1,16] [1,16]", "overflows", "vector<2xi8>", "overflow<nuw>"),
    binary("arith.shli", "1 6", "1 7", "overflows", flags="overflow<nsw>"),
    binary("arith.subf", "inf 1.0", "inf inf", "meets a NaN", "f32", "fastmath<nnan>"),
    binary("arith.mulf", "2.0 3.0", "300.0 300.0", "meets an infinity", "f16", "fastmath<ninf>"),
    cast("arith.fptosi", "f32", "i8", "-128.5", "-129.0", "converts a number"),
    cast("arith.fptosi", "f64", "i64", "-9223372036854775808.0", "nan", "converts a number"),
    cast("arith.fptoui", "f32", "i8", "255.5", "256.0", "converts a number"),
    Example("%v: vector<2xi32>, %n: index", "i32", "%r = vector.extract %v[%n] : i32 from vector<2xi32>",
            "[1,2] 1", "[1,2] 2", "vector.extract", "has a position"),
    # Poison that is not selected does no harm, also when a loop carries it.
    indexed("""%far = arith.index_cast %n : index to i32
        %s = scf.for %i = %c0 to %n step %c1 iter_args(%x = %one) -> i32 {
        %y = arith.shli %x, %far : i32
        scf.yield %y : i32 }
        %limit = arith.constant 40 : i32
        %small = arith.cmpi ult, %far, %limit : i32
        %r = arith.select %small, %s, %one : i32""", "40", "39", "arith.shli", "shifts by the width"),
    Example("%b: i1", "i32", """%p = ub.poison : i32
        cf.cond_br %b, ^end(%p : i32), ^end(%one : i32)
        ^end(%s : i32):
        %r = arith.addi %s, %one : i32""", "false", "true", "arith.addi", "uses a value that is poison"),
    Example("%b: i1", "i32", 'cf.assert %b, "no good"\n%r = arith.extui %b : i1 to i32',
            "true", "false", "cf.assert", "fails: no good"),
    Example("%a: i8, %b: i8, %s: i8", "i8", """%r = scf.for %i = %a to %b step %s iter_args(%x = %a) -> i8 : i8 {
        scf.yield %i : i8 }""", "0 126 3", "0 127 3", "scf.for", "fails: its step"),
    indexed("""%r = scf.for %i = %c1 to %c0 step %n iter_args(%x = %one) -> i32 {
        scf.yield %x : i32 }""", "1", "0", "scf.for", "fails: its step"),
]


def source_of(example):
    return PRELUDE.format(**example._asdict())


def reason_of(example):
    """A pattern for the op, its line and its problem."""
    word = example.op.removeprefix("func.") + " "
    line = next(number for number, text in enumerate(source_of(example).split("\n"), 1) if word in text)
    return rf"{example.op} at \S*k.mlir:{line}:\d+ {example.problem}"


class Guards(Case):
    def run_on(self, source, *commands):
        return shell("add symbol-dce", *commands, flags=(self.write("k.mlir", source),))

    def compare(self, examples):
        for example in examples:
            with self.subTest(op=example.op, arguments=example.invalid):
                self.succeeds(self.run_on(source_of(example), f"check @f {example.valid}"))
                done = self.run_on(source_of(example), f"check @f {example.invalid}")
                self.fails(done)
                self.assertRegex(done.stderr, reason_of(example))

    def test_memory(self):
        self.compare(MEMORY)

    def test_arithmetic(self):
        self.compare(ARITHMETIC)

    def test_exact_division(self):
        self.compare([binary("arith.divui", "6 2", "7 2", "has a remainder", flags="exact")])

    def test_truncation_that_must_not_overflow(self):
        self.compare([cast("arith.trunci", "i32", "i8", "-128", "128", "overflows", "overflow<nsw>")])

    def test_exec_refuses_to_overrun_an_argument(self):
        source = PRELUDE.format(parameters="%m: memref<?xi32>", result="i32",
                                body="%v = vector.load %m[%c0] : memref<?xi32>, vector<4xi32>" + SUM)
        self.assertIn("10", self.succeeds(self.run_on(source, "exec @f [1,2,3,4]")))
        self.fails(self.run_on(source, "exec @f [1,2,3]"), "vector.load", BOUNDS)

    def test_printing_reads_the_memref(self):
        source = "func.func private @printMemrefI32(memref<*xi32>)\n" + source_of(indexed(FILLED + """
            %s = memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [1] : memref<6xi32> to memref<?xi32>
            %u = memref.cast %s : memref<?xi32> to memref<*xi32>
            func.call @printMemrefI32(%u) : (memref<*xi32>) -> ()
            %r = memref.load %m[%c0] : memref<6xi32>""", "6", "7", "func.call"))
        self.succeeds(self.run_on(source, "check @f 6"))
        self.fails(self.run_on(source, "check @f 7"), "func.call", BOUNDS)

    def test_each_input_starts_from_the_same_globals(self):
        source = PRELUDE.format(parameters="%a: i32", result="i32", body="""
            %m = memref.get_global @counter : memref<i32>
            %old = memref.load %m[] : memref<i32>
            memref.store %one, %m[] : memref<i32>
            %extra = arith.ori %old, %old : i32
            %r = arith.addi %a, %extra : i32""")
        # The planted change shows only if the counter is ever 1.
        self.succeeds(self.run_on(source, "define change ! sed s/arith.ori/arith.xori/", "add change", "check"))


if __name__ == "__main__":
    unittest.main()
