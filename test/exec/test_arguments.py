"""The types that exec passes and returns, and the forms in which their values are typed."""
import math
import re
import struct
import unittest

from harness import MLIRSH, Case, Live, call, opt, records

SMALL_FLOATS = ("f8E5M2", "f8E4M3", "f8E3M4", "f8E4M3FN", "f8E8M0FNU", "f8E5M2FNUZ", "f8E4M3FNUZ",
                "f8E4M3B11FNUZ", "f6E2M3FN", "f6E3M2FN", "f4E2M1FN")


def identity(*types):
    names = [f"%a{i}" for i in range(len(types))]
    parameters = ", ".join(f"{name}: {kind}" for name, kind in zip(names, types))
    return f"func.func @f({parameters}) -> ({', '.join(types)}) {{ return {', '.join(names)} : {', '.join(types)} }}"


def printing(kind):
    """The program's own view of an argument, which does not depend on how mlirsh reads results."""
    return f"func.func @f(%v: {kind}) {{ vector.print %v : {kind}\n return }}"


def numbers(text):
    return [float(word) for word in re.findall(r"-?(?:inf|nan|\d[\d.e+-]*)", text.split(" : ")[0])]


def npy(dtype, shape, data, fortran=False, version=1):
    header = repr({"descr": dtype, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY" + bytes([version, 0]) + struct.pack("<H" if version == 1 else "<I", len(header)) + header + data


class Arguments(Case):
    def run_all(self, ir, *lines):
        return records(*(f"exec @f {line}" for line in lines), flags=[self.write("f.mlir", ir)])[1:]

    def results(self, ir, line=""):
        record, = self.run_all(ir, line)
        self.assertTrue(record["ok"], record)
        return record["result"]["results"]

    def printed(self, ir, line):
        return self.succeeds(call(MLIRSH, self.write("f.mlir", ir), "-c", f"exec @f {line}"))

    def refuses(self, kind, reasons):
        for (line, reason), record in zip(reasons.items(), self.run_all(identity(kind), *reasons), strict=True):
            with self.subTest(kind=kind, line=line):
                self.assertFalse(record["ok"])
                self.assertIn(reason, record["error"]["message"])


class Types(Arguments):
    def test_the_program_sees_each_lane(self):
        for kind, line in {
                "vector<3xi16>": "[1, -2, 3]", "vector<8xi1>": "[1, 0, 0, 1, 1, 1, 0, 0]",
                "vector<2x3xi1>": "[[1, 0, 0], [0, 1, 1]]", "vector<2x3xf32>": "[[1, 2, 3], [4, 5, 6.5]]",
                "vector<16xf64>": str(list(range(16))), "vector<f32>": "2.5", "vector<5xi4>": "[1, -2, 3, -8, 7]",
                "vector<3xi24>": "[-1, 70000, 3]",
                "vector<2x2x3xindex>": "[[[1,2,3],[4,5,6]],[[7,8,9],[1,3,5]]]"}.items():
            with self.subTest(kind):
                self.assertEqual(numbers(self.printed(printing(kind), line)), numbers(line))

    def test_mixed_results(self):
        constants = ["true", "dense<[1, -2, 3]> : vector<3xi16>", "-5 : i8",
                     f"dense<{list(range(16))}> : vector<16xi64>",
                     "dense<[true, false, true]> : vector<3xi1>", "70000 : i24",
                     "dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>", "1.500000e+00 : f6E2M3FN",
                     "dense<7> : vector<i16>", "dense<[1, 2]> : tensor<2xi8>", "dense<[-1, 2, 3]> : vector<3xi4>",
                     "2.500000e-01 : bf16", "-9 : i40"]
        types = ", ".join(text.split(" : ")[1] if " : " in text else "i1" for text in constants)
        body = "\n".join(f"%c{i} = arith.constant {text}" for i, text in enumerate(constants))
        names = ", ".join(f"%c{i}" for i in range(len(constants)))
        self.assertEqual(self.results(f"func.func @f() -> ({types}) {{ {body}\n return {names} : {types} }}"),
                         [text if "dense" in text else text.split(" : ")[0] for text in constants])

    def test_complex(self):
        ir = """func.func @f(%k: i8, %a: complex<f32>, %m: memref<?xcomplex<f64>>) -> (i8, complex<f32>, f64) {
          %one = arith.constant 1 : index
          %square = complex.mul %a, %a : complex<f32>
          %z = memref.load %m[%one] : memref<?xcomplex<f64>>
          %im = complex.im %z : complex<f64>
          return %k, %square, %im : i8, complex<f32>, f64 }"""
        self.assertEqual(self.results(ir, "1 (1, 2) [(1, 2), (3, 4)]"),
                         ["1", "(-3.000000e+00, 4.000000e+00)", "4.000000e+00"])
        self.assertEqual(self.results(ir, "1 (0,0) dense<(5, 6)> : tensor<3xcomplex<f64>>")[2], "6.000000e+00")

    def test_memrefs_of_vectors(self):
        for item, line, second in (("vector<3xi16>", "[[1, 2, 3], [4, 5, 6]]", [4, 5, 6]),
                                   ("vector<3xi1>", "[[1, 0, 0], [0, 1, 1]]", [0, 1, 1]),
                                   ("vector<2x3xf32>", "[[[0,0,0],[0,0,0]], [[1,2,3],[4,5,6]]]", [1, 2, 3, 4, 5, 6]),
                                   ("vector<32xf64>", str([[0] * 32, list(range(32))]), list(range(32)))):
            ir = f"""func.func @f(%m: memref<?x{item}>) {{
              %one = arith.constant 1 : index
              %v = memref.load %m[%one] : memref<?x{item}>
              vector.print %v : {item}
              return }}"""
            with self.subTest(item):
                seen, after = self.printed(ir, line).split("%arg0 = ")
                self.assertEqual(numbers(seen), second)
                self.assertEqual(numbers(after.replace("true", "1").replace("false", "0")), numbers(line))

    def test_every_small_float_is_what_mlir_says(self):
        for kind in SMALL_FLOATS:
            count = 1 << int(kind[1])
            patterns = "[" + ", ".join(f"0x{bits:X}" for bits in range(count)) + "]"
            tensor = f"tensor<{count}x{kind}>"
            constants = "\n".join(f"%c{bits} = arith.constant 0x{bits:X} : {kind}" for bits in range(count))
            parsed = self.succeeds(opt(self.write("c.mlir", constants), "builtin.module()"))
            words = re.findall(r"constant (\S+)", parsed)
            with self.subTest(kind):
                text, = self.results(identity(tensor), patterns)
                for number, word in zip(numbers(text), words, strict=True):
                    if word.startswith("0x"):  # That is how MLIR prints what is not finite.
                        self.assertFalse(math.isfinite(number))
                    else:
                        self.assertTrue(math.isclose(number, float(word), rel_tol=1e-5), (number, word))
                self.assertEqual(self.results(identity(tensor), text), [text])

    def test_small_floats_reach_the_program(self):
        ir = """func.func @f(%a: f8E4M3FN, %v: vector<3xf4E2M1FN>) -> (i8, vector<3xi4>) {
          %x = arith.bitcast %a : f8E4M3FN to i8
          %y = arith.bitcast %v : vector<3xf4E2M1FN> to vector<3xi4>
          return %x, %y : i8, vector<3xi4> }"""
        self.assertEqual(self.results(ir, "448 [0.5, 6, -0.0]"), ["126", "dense<[1, 7, -8]> : vector<3xi4>"])

    def test_rounding_is_to_the_nearest_even(self):
        text, = self.results(identity("tensor<?xf16>"), "[2049, 2051, 65519, 65520, 2.9e-8, 3e-8, 0.1]")
        self.assertEqual(struct.pack("<7e", *numbers(text)),
                         struct.pack("<7e", 2048, 2052, 65504, math.inf, 0, 2 ** -24, 0.1))

    def test_a_refusal_says_why(self):
        for kind, reason in {"i128": "1 to 64 bits", "vector<[4]xf32>": "scalable", "memref<*xf32>": "rank",
                             "!llvm.ptr": "only numbers"}.items():
            self.refuses(kind, {"": reason})


class Literals(Arguments):
    def test_special_floats(self):
        self.assertEqual(self.results(identity(*["f32"] * 5), "-0.0 -inf inf nan 0x3F800000"),
                         ["-0.000000e+00", "-inf", "inf", "nan", "1.000000e+00"])

    def test_limits_of_integers(self):
        self.assertEqual(self.results(identity("i8", "i8", "i64", "i64"), "255 -128 -9223372036854775808 0x10 : i64"),
                         ["-1", "-128", "-9223372036854775808", "16"])

    def test_forms_of_a_vector(self):
        line = '7 [7, 7] dense<7> : vector<2xi8> dense<"0x0707">'
        self.assertEqual(self.results(identity(*["vector<2xi8>"] * 4), line), ["dense<[7, 7]> : vector<2xi8>"] * 4)

    def test_bytes_of_booleans(self):
        some, every = self.results(identity(*["tensor<10xi1>"] * 2), 'dense<"0x0502"> dense<"0xFF">')
        self.assertEqual([i for i, word in enumerate(some.split(",")) if "true" in word], [0, 2, 9])
        self.assertEqual(every.count("true"), 10)

    def test_a_type_gives_sizes(self):
        first, second = self.results(identity("tensor<?x?xf32>", "memref<?xi32>"), "tensor<6x3xf32> memref<9xi32>")
        self.assertTrue(first.endswith("tensor<6x3xf32>") and second.endswith("tensor<9xi32>"))
        self.assertGreater(len(set(numbers(first))), 1)

    def test_empty(self):
        self.assertEqual(self.results(identity("tensor<?xi8>", "tensor<?x2xi8>"), "[] dense<> : tensor<0x2xi8>"),
                         ["dense<> : tensor<0xi8>", "dense<> : tensor<0x2xi8>"])

    def test_a_shared_buffer(self):
        ir = """func.func @f(%a: memref<i32>, %b: memref<i32>) -> i32 {
          %nine = arith.constant 9 : i32
          memref.store %nine, %a[] : memref<i32>
          %v = memref.load %b[] : memref<i32>
          return %v : i32 }"""
        self.assertEqual([self.results(ir, line) for line in ("1 2", "1 %0")], [["2"], ["9"]])

    def test_mistakes(self):
        self.refuses("i8", {"256": "out of range", "-129": "out of range", "1.5": "not an integer",
                            "1 : i16": "another type", "%0": "only a memref or tensor"})
        self.refuses("f4E2M1FN", {"nan": "out of range", "inf": "out of range", "7": "out of range"})
        self.refuses("complex<f32>", {"1": "expected '('", "(1, x)": "x is not a number"})
        self.refuses("tensor<?x2xi32>", {
            "[[1, 2], [3]]": "dimension 1 has size 1, not 2", "[1, 2]": "expected '['", "tensor<4xi32>": "rank 2",
            "tensor<4x2xf32>": "another element type", "[[1, 2]] : tensor<3x2xi32>": "dimension 0 has size 3, not 1",
            "dense<>x": "expected the end", "tensor<4611686018427387904x2xi32>": "memory"})


class NumPy(Arguments):
    def test_orders_and_dtypes(self):
        for name, contents in {
                "plain.npy": npy("<f4", (2, 3), struct.pack("<6f", 1, 2, 3, 4, 5, -6)),
                "with space.npy": npy(">f8", (2, 3), struct.pack(">6d", 1, 2, 3, 4, 5, -6), version=2),
                "columns.npy": npy("<f2", (2, 3), struct.pack("<6e", 1, 4, 2, 5, 3, -6), fortran=True),
                "whole.npy": npy(">i2", (2, 3), struct.pack(">6h", 1, 2, 3, 4, 5, -6))}.items():
            self.write(name, contents)
            with self.subTest(name):
                for text in self.results(identity("tensor<?x?xf32>", "vector<2x3xi8>", "memref<?xvector<3xbf16>>"),
                                         f'"{name}" ' * 3):
                    self.assertEqual(numbers(text), [1, 2, 3, 4, 5, -6])

    def test_complex_bool_and_scalar(self):
        self.write("c.npy", npy("<c8", (1,), struct.pack("<2f", 1, 2)))
        self.write("b.npy", npy("|b1", (2,), b"\1\0"))
        self.write("s.npy", npy("<u8", (), b"\xff" * 8))
        self.assertEqual(self.results(identity("tensor<?xcomplex<f64>>", "tensor<2xi1>", "i64"), "c.npy b.npy s.npy"),
                         ["dense<[(1.000000e+00, 2.000000e+00)]> : tensor<1xcomplex<f64>>",
                          "dense<[true, false]> : tensor<2xi1>", "-1"])

    def test_mistakes(self):
        files = {"inexact.npy": (npy("<f8", (2,), struct.pack("<2d", 1, 0.1)), "[1] is 1.000000e-01, which f32 cannot"),
                 "rank.npy": (npy("<f4", (1, 1), bytes(4)), "shape (1, 1)"),
                 "short.npy": (npy("<f4", (10 ** 17,), bytes(4)), "cut short"),
                 "objects.npy": (npy("|O", (1,), bytes(8)), "dtype"),
                 "complex.npy": (npy("<c8", (1,), bytes(8)), "complex numbers"),
                 "header.npy": (npy("<f4", (1,), bytes(4))[:30], "damaged"),
                 "text.npy": (b"1 2 3\n", "not a NumPy array")}
        for name, (contents, _) in files.items():
            self.write(name, contents)
        reasons = {name: reason for name, (_, reason) in files.items()}
        self.refuses("tensor<?xf32>", {"missing.npy": "No such file", **reasons})

    def test_tab_offers_arrays(self):
        for name in ("my weights.npy", "my notes.txt"):
            self.write(name, "")
        self.assertEqual(self.succeeds(call(MLIRSH, "--complete", r"exec @f [1, 2] my\ ")), "my\\ weights.npy\n")

    def test_a_changed_file_is_read_again(self):
        with Live(self.write("f.mlir", identity("i8"))) as live:
            live.receive()
            for number in (1, 2):
                self.write("n.npy", npy("|i1", (), bytes([number])))
                self.assertEqual(live.ok("exec n.npy")["result"]["results"], [str(number)])


if __name__ == "__main__":
    unittest.main()
