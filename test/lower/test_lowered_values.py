"""What `lower` and `exec` give links, keeps within its stack, and computes what the IR says."""
import cmath
import math
import re
import struct
import unittest

from harness import INPUTS, Case, records, shell
from lowering import lowering_problems

FAULTS = INPUTS / "lowering"
# Each type with the relative error of a few roundings.
FLOATS = {"f16": 4e-3, "bf16": 3e-2, "f32": 1e-6, "f64": 1e-14}
X, Y = 0.625, 1.75
REAL = {name: ([X], getattr(math, name)(X)) for name in """acos asin asinh atan atanh cbrt ceil cos cosh erf erfc exp
        exp2 expm1 floor log log10 log1p log2 sin sinh sqrt tan tanh trunc""".split()} | {
    "absf": ([-X], X), "acosh": ([Y], math.acosh(Y)), "atan2": ([X, Y], math.atan2(X, Y)),
    "copysign": ([X, -Y], -X), "fma": ([X, Y, X], X * Y + X), "powf": ([X, Y], X ** Y), "round": ([2.5], 3),
    "roundeven": ([2.5], 2), "rsqrt": ([X], X ** -0.5)}
Z, W = complex(X, Y), complex(1.5, -0.5)
COMPLEX = {name: ([Z], getattr(cmath, name)(Z)) for name in "cos exp log sin sqrt tan tanh".split()} | {
    "add": ([Z, W], Z + W), "sub": ([Z, W], Z - W), "mul": ([Z, W], Z * W), "div": ([Z, W], Z / W),
    "pow": ([Z, W], Z ** W), "neg": ([Z], -Z), "conj": ([Z], Z.conjugate()), "sign": ([Z], Z / abs(Z)),
    "expm1": ([Z], cmath.exp(Z) - 1), "log1p": ([Z], cmath.log(1 + Z)), "rsqrt": ([Z], Z ** -0.5),
    "atan2": ([Z, W], -1j * cmath.log((W + 1j * Z) / cmath.sqrt(Z * Z + W * W)))}


class Program:
    """A function whose numbers all come from its arguments, so that nothing is folded."""

    def __init__(self, element, shape=""):
        self.element, self.shape = element, shape
        self.type = f"vector<{shape}x{element}>" if shape else element
        self.lines, self.arguments, self.results = [], [], []

    def op(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def number(self, value):
        if isinstance(value, complex):
            return self.op(f"complex.create {self.number(value.real)}, {self.number(value.imag)} "
                           f": complex<{self.element}>")
        self.arguments.append(value)
        name = f"%a{len(self.arguments) - 1}"
        return self.op(f"vector.broadcast {name} : {self.element} to {self.type}") if self.shape else name

    def expect(self, label, text, expected):
        value = self.op(text)
        if isinstance(expected, complex):
            self.expect(label, f"complex.re {value} : complex<{self.element}>", expected.real)
            self.expect(label, f"complex.im {value} : complex<{self.element}>", expected.imag)
            return
        if self.shape:
            place = ", ".join("1" for _ in self.shape.split("x"))
            value = self.op(f"vector.extract {value}[{place}] : {self.element} from {self.type}")
        self.results.append((label, value, expected))

    def apply(self, dialect, table, names=None):
        kind = f"complex<{self.element}>" if dialect == "complex" else self.type
        for name in names or table:
            operands, expected = table[name]
            self.expect(name, f"{dialect}.{name} {', '.join(map(self.number, operands))} : {kind}", expected)
        return self

    def text(self):
        parameters = ", ".join(f"%a{i}: {self.element}" for i in range(len(self.arguments)))
        types = ", ".join(self.element for _ in self.results)
        return "\n".join([f"func.func @f({parameters}) -> ({types}) {{", *self.lines,
                          f"return {', '.join(value for _, value, _ in self.results)} : {types} }}"])


class Values(Case):
    def results(self, path, *commands):
        answers = records(*commands, flags=[path])
        self.assertEqual([each["error"] for each in answers if not each["ok"]], [])
        return answers[-1]["result"]["results"]

    def error(self, path, *commands):
        return records(*commands, flags=[path])[-1].get("error", {}).get("message", "no error")


class Math(Values):
    def verify(self, program, slack=1):
        got = self.results(self.write("m.mlir", program.text()), "lower",
                           f"exec @f {' '.join(map(str, program.arguments))}")
        pairs = zip(program.results, got, strict=True)
        self.assertEqual([(label, text, expected) for (label, _, expected), text in pairs
                          if not math.isclose(float(text), expected, rel_tol=slack * FLOATS[program.element])], [])

    def test_every_math_op(self):
        for element in FLOATS:
            for shape in ("", "4", "2x2"):
                with self.subTest(element=element, shape=shape):
                    program = Program(element, shape).apply("math", REAL)
                    x, y, kind = program.number(X), program.number(Y), program.type
                    program.expect("clampf", f"math.clampf {program.number(3.0)} to [{x}, {y}] : {kind}", Y)
                    for width in ("i8", "i32", "i64"):
                        integers = kind.replace(element, width)
                        power = program.op(f"arith.fptosi {program.number(-3.0)} : {kind} to {integers}")
                        program.expect("fpowi", f"math.fpowi {y}, {power} : {kind}, {integers}", Y ** -3)
                    if "x" not in shape:  # MLIR lowers these in one dimension only.
                        program.lines.append(f"%sin, %cos = math.sincos {x} : {kind}")
                        program.expect("sincos", f"arith.divf %sin, %cos : {kind}", math.tan(X))
                        for test, expected in (("isnan", Y), ("isfinite", X)):
                            operands = f"{program.op(f'math.{test} {x} : {kind}')}, {x}, {y}"
                            program.expect(test, f"arith.select {operands} : {kind.replace(element, 'i1')}, {kind}",
                                           expected)
                    self.verify(program)

    def test_each_way_to_libm(self):
        for names in (["erf"], ["rsqrt", "asinh"], ["copysign", "cbrt"], ["rsqrt", "expm1"]):
            with self.subTest(names):
                self.verify(Program("f32").apply("math", REAL, names))

    def test_the_classes_of_a_float_beside_libm(self):
        path = self.write("m.mlir", """func.func @f(%x: f32) -> (i1, i1, f32) {
          %a = math.isinf %x : f32  %b = math.isnormal %x : f32  %c = math.erf %x : f32
          return %a, %b, %c : i1, i1, f32 }""")
        self.assertEqual(self.results(path, "lower", "exec inf"), ["true", "false", "1.000000e+00"])

    def test_small_arguments_are_not_lost(self):
        small = REAL | {"expm1": ([1e-10], 1e-10), "log1p": ([1e-10], 1e-10)}
        for names in (["expm1"], ["log1p"], ["log1p", "copysign"], ["expm1", "log1p", "copysign"]):
            with self.subTest(names):
                self.verify(Program("f32").apply("math", small, names))

    def test_every_complex_op(self):
        for element in FLOATS:
            with self.subTest(element):
                program = Program(element).apply("complex", COMPLEX)
                z, kind = program.number(Z), f"complex<{element}>"
                program.expect("abs", f"complex.abs {z} : {kind}", abs(Z))
                program.expect("angle", f"complex.angle {z} : {kind}", cmath.phase(Z))
                three = program.op("arith.constant 3 : i32")
                program.expect("powi", f"complex.powi {z}, {three} : {kind}, i32", Z ** 3)
                self.verify(program, slack=8)


class Names(Values):
    def test_a_definition_with_the_name_of_a_math_function(self):
        variable = self.write("g.mlir", """memref.global @exp : memref<f64> = dense<2.0>
          func.func @f(%x: f64) -> f64 { %y = math.exp %x : f64 return %y : f64 }""")
        for path, call, expected, name in ((FAULTS / "libm-name.mlir", "exec @wave 0.0", 1, "@coshf"),
                                           (FAULTS / "libm-name.mlir", "exec @coshf 0.0", 99, "@coshf"),
                                           (FAULTS / "libm-recursion.mlir", "exec 2", math.asinh(2), "@asinhf"),
                                           (variable, "exec 1", math.e, "@exp")):
            with self.subTest(call):
                self.assertAlmostEqual(float(self.results(path, call)[0]), expected, 6)
                self.assertIn(f"own {name}", self.error(path, "lower"))
        self.assertEqual(self.results(FAULTS / "libm-name.mlir", "add convert-to-llvm", "exec @wave 0"),
                         ["1.000000e+00"])

    def test_a_definition_with_the_name_of_a_runtime_function(self):
        for name in ("malloc", "free", "memcpy", "printI64", "printf"):
            path = self.write("m.mlir", f"""func.func @{name}(%x: i64) -> i64 {{
                %y = arith.addi %x, %x : i64 return %y : i64 }}
              func.func @main(%a: memref<?xi64>, %n: index) {{
                %b = memref.alloc(%n) : memref<?xi64>
                memref.copy %a, %b : memref<?xi64> to memref<?xi64>
                %one = arith.constant 1 : index
                %x = memref.load %b[%one] : memref<?xi64>
                %y = call @{name}(%x) : (i64) -> i64
                vector.print %y : i64
                memref.dealloc %b : memref<?xi64>
                return
              }}""")
            with self.subTest(name):
                self.assertRegex(self.succeeds(shell("exec @main [20,21] 2", flags=[path])), "^42\n")
                self.assertIn("no error" if name == "printf" else f"own @{name}", self.error(path, "lower"))

    def test_public_is_not_private(self):
        self.assertEqual(self.results(FAULTS / "public.mlir", "exec 4"), ["4"])


class Stack(Values):
    LOOPS = {"scf.for": "scf.for %i = %c0 to %n step %c1 { BODY }",
             "affine.for": "affine.for %i = 0 to %n { BODY }",
             "scf.forall": "scf.forall (%i) in (%n) { BODY }",
             "scf.parallel": "scf.parallel (%i) = (%c0) to (%n) step (%c1) { scf.if %yes { BODY } }"}
    TRANSFER = """%v = vector.transfer_read %a[%c0, %c0], %x : memref<8x32xf32>, vector<8x32xf32>
                  vector.transfer_write %v, %b[%c0, %c0] : vector<8x32xf32>, memref<8x32xf32>"""

    def verify(self, loop, body):
        path = self.write("m.mlir", f"""func.func @main() {{
          %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %n = arith.constant 20000 : index
          %yes = arith.cmpi ult, %c0, %n : index  %x = arith.constant 7.0 : f32
          %a = memref.alloca() : memref<8x32xf32>  %b = memref.alloca() : memref<8x32xf32>
          linalg.fill ins(%x : f32) outs(%a : memref<8x32xf32>)
          {self.LOOPS[loop].replace("BODY", body)}
          %y = memref.load %b[%c1, %c1] : memref<8x32xf32>
          vector.print %y : f32
          return }}""")
        self.assertEqual(lowering_problems(path, "main", "void", "7\n"), [])

    def test_a_transfer_in_a_loop(self):
        for loop in self.LOOPS:
            with self.subTest(loop):
                self.verify(loop, self.TRANSFER)

    def test_an_alloca_in_a_loop(self):
        self.verify("scf.for", """%t = memref.alloca() : memref<8x32xf32>
                                  memref.copy %a, %t : memref<8x32xf32> to memref<8x32xf32>
                                  memref.copy %t, %b : memref<8x32xf32> to memref<8x32xf32>""")

    def test_a_vectorised_matmul(self):
        product, = self.results(FAULTS / "matmul.mlir", f"define s < {FAULTS / 'matmul.transform.mlir'}", "add s",
                                "exec @mm 1 2")
        self.assertEqual(set(re.findall(r"\d\.\d+e.\d+", product)), {"1.024000e+03"})


class Softmax(Values):
    def test_on_memrefs(self):
        kind = "memref<?x2xf32, strided<[1, ?]>>"
        expected = [1 / (1 + math.e), 1 / (1 + 1 / math.e), 0.5, 0.5]
        for output, index in (("%out", 1), ("%in", 0)):
            path = self.write("m.mlir", f"""func.func @f(%in: {kind}, %out: {kind}) {{
              linalg.softmax dimension(1) ins(%in : {kind}) outs({output} : {kind}) return }}""")
            got = records("exec [[1,2],[3,3]]", flags=[path])[-1]["result"]["memrefs"][index]
            self.assertEqual([round(float(each), 5) for each in re.findall(r"\d\.\d+e.\d+", got)],
                             [round(each, 5) for each in expected])
            lowered = records("lower", "exec [[1,2],[3,3]]", flags=[path])
            self.assertEqual((lowered[1]["ok"], lowered[2]["result"]["memrefs"][index]), (True, got))


class Arguments(Values):
    def element(self, layout, shape="2x3"):
        kind = f"memref<{shape}xi32, {layout}>"
        return self.write("m.mlir", f"""func.func @f(%a: {kind}, %i: index, %j: index) -> i32 {{
          %x = memref.load %a[%i, %j] : {kind} return %x : i32 }}""")

    def test_strided_layouts(self):
        for layout in ("[1, ?]", "[?, ?], offset: ?", "[?, 2]", "[-3, -1], offset: 5", "[-3, 1], offset: ?",
                       "[?, -1]", "[-1, ?], offset: -40", "[1, 2], offset: 7"):
            for shape in ("2x3", "?x?"):
                with self.subTest(layout=layout, shape=shape):
                    path = self.element(f"strided<{layout}>", shape)
                    answer = records("exec [[1,2,3],[4,5,6]] 0 1", flags=[path])[-1]
                    self.assertEqual(answer["output"], "2\n%arg0 = dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>\n")

    def test_elements_do_not_overlap(self):
        path = self.element("strided<[2, 1]>", "?x?")
        self.assertIn("overlap", self.error(path, "exec [[1,2,3],[4,5,6]] 0 1"))
        self.assertIn("tensor<2x2xi32>", records("exec 1 0 0", flags=[path])[-1]["output"])
        self.assertEqual(self.results(self.element("strided<[0, 1]>"), "exec [[1,2,3],[1,2,3]] 1 2"), ["3"])

    def test_floats_read_back(self):
        for element, code, numbers in (("f32", "f", (16777215, 0.1, 1 / 3, 1e-45, 3.4028234e38, -math.inf)),
                                       ("f16", "e", (2047, 0.1, 6e-8, math.inf))):
            path = self.write("m.mlir", f"func.func @f(%x: {element}) -> {element} {{ return %x : {element} }}")
            for number in numbers:
                printed, = self.results(path, f"exec @f {number}")
                self.assertEqual(struct.pack(code, float(printed)), struct.pack(code, number))
                self.assertEqual(self.results(path, f"exec @f {printed}"), [printed])

    def test_filecheck_sees_the_digits_of_mlir_runner(self):
        self.write("t.mlir", """// RUN: mlir-opt %s -convert-to-llvm | mlir-runner -e main | FileCheck %s
          // CHECK: 1.677722e+07
          func.func @main() -> f32 { %x = arith.constant 16777215.0 : f32 return %x : f32 }""")
        self.succeeds(shell("load t.mlir --run", "filecheck"))

    def test_another_convention_is_refused(self):
        narrow = "add convert-arith-to-llvm{index-bitwidth=32},convert-func-to-llvm{index-bitwidth=32}"
        self.assertIn("index width", self.error(FAULTS / "two-indices.mlir", narrow, "exec"))
        self.assertEqual(self.results(FAULTS / "two-indices.mlir", "exec"), ["5", "7"])
        bare = "convert-func-to-llvm{use-bare-ptr-memref-call-conv}"
        for text, step in (("func.func @f(%m: memref<2xf32>) { return }", bare),
                           ("llvm.func x86_regcallcc @f(%x: i32) -> i32 { llvm.return %x : i32 }", "cse")):
            self.assertIn("calling convention", self.error(self.write("m.mlir", text), f"add {step}", "exec"))


if __name__ == "__main__":
    unittest.main()
