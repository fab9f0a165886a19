"""Models: running them, judging them by known results, and finding the value that goes wrong."""
import array
import math
import os
import random
import re
import unittest

from harness import ATTACHED, FAULTY, LLVM, Case, Live, call, records, shell
from network import Network, line_of_marked, mark_each, npy, read_npy

NETWORK = Network()
IR, MARKS = mark_each("arith.subf", NETWORK.text())
VALUES = list(NETWORK.values())
STEPS = "linalg-fuse-elementwise-ops,one-shot-bufferize{bufferize-function-boundaries},convert-linalg-to-loops"
EXPECT = "check in.npy --expect out.npy --atol 1e-2"


class Model(Case):
    def setUp(self):
        super().setUp()
        self.write("m.mlir", IR)
        self.write("in.npy", npy(NETWORK.shape, NETWORK.input))
        self.write("out.npy", npy(NETWORK.shape, VALUES[-1], "<f8"))

    def live(self, *flags):
        live = self.enterContext(Live(*flags, program=FAULTY))
        live.ok("load m.mlir")
        live.ok("set elide 16")
        return live

    def close(self, path, wanted):
        header, data = read_npy(path)
        self.assertEqual((header["descr"], header["shape"]), ("<f4", NETWORK.shape))
        self.assertLess(max(abs(a - b) for a, b in zip(array.array("f", data), wanted)), 1e-2)


class Running(Model):
    def test_it_has_the_bits_of_plain_loops_wherever_the_weights_are(self):
        self.succeeds(shell("save m.mlirbc", "exec in.npy -O0 --out plain.npy", flags=["m.mlir"]))
        self.close("plain.npy", VALUES[-1])
        for flags in ["m.mlir"], ["m.mlirbc"], [*ATTACHED, "m.mlir"], [*ATTACHED, "m.mlirbc"], [*ATTACHED, "--outside",
                                                                                                "m.mlirbc"]:
            with self.subTest(flags):
                self.succeeds(shell("exec dense<1.0> --out other.npy", "exec in.npy --out got.npy", flags=flags))
                self.assertEqual(read_npy("got.npy"), read_npy("plain.npy"))
                self.assertNotEqual(read_npy("other.npy"), read_npy("plain.npy"))

    def test_an_attached_tool_hands_over_resources_of_any_size(self):
        for count in range(1, 13):
            self.write("r.mlir", f"""func.func @main() -> i32 {{
              %w = arith.constant dense_resource<w> : tensor<{count}xi32>
              %last = arith.constant {count - 1} : index
              %r = tensor.extract %w[%last] : tensor<{count}xi32>
              return %r : i32
            }}
            {{-# dialect_resources: {{ builtin: {{ w: "0x04000000{"07000000" * count}" }} }} #-}}""")
            self.assertEqual(self.succeeds(shell("exec", flags=[*ATTACHED, "r.mlir"])), "7\n", count)

    def test_two_values_are_not_written_to_one_file(self):
        self.fails(shell("exec in.npy --out x.npy,./x.npy", flags=["m.mlir"]), "twice")

    def test_sums_of_products_have_the_bits_of_plain_loops(self):
        chance = random.Random(2)
        for case in range(4):
            n, c, f, h, k, s = (chance.randint(*span) for span in ((1, 2), (3, 40), (3, 70), (5, 12), (1, 3), (1, 2)))
            wide = (h - 1) * s + k
            ops = {"conv_2d_nchw_fchw": ((n, c, wide, wide), (f, c, k, k), (n, f, h, h)),
                   "conv_2d_nhwc_hwcf": ((n, wide, wide, c), (k, k, c, f), (n, h, h, f)),
                   "depthwise_conv_2d_nhwc_hwc": ((n, wide, wide, 9 * f), (k, k, 9 * f), (n, h, h, 9 * f)),
                   "batch_matmul": ((n + 1, 3 * c, h), (n + 1, h, 3 * f), (n + 1, 3 * c, 3 * f))}
            name, shapes = list(ops.items())[case]
            a, b, out = (f"tensor<{'x'.join(map(str, shape))}xf32>" for shape in shapes)
            strides = f"{{strides = dense<{s}> : vector<2xi64>}}" if "conv" in name else ""
            self.write("p.mlir", f"""func.func @f(%a: {a}, %b: {b}, %c: {out}) -> {out} {{
              affine.for %i = 0 to 50000000 {{}}
              %0 = linalg.{name} {strides} ins(%a, %b : {a}, {b}) outs(%c : {out}) -> {out}
              return %0 : {out}
            }}""")
            with self.subTest(name):
                # Square roots, since sums of the usual made-up numbers are exact in any order.
                for key, shape in zip("abc", shapes):
                    self.write(f"{key}.npy", npy(shape, [chance.random() ** 0.5 for _ in range(math.prod(shape))]))
                _, quick, plain = records("exec a.npy b.npy c.npy", "exec a.npy b.npy c.npy -O1", flags=["p.mlir"])
                self.assertTrue(plain["ok"], plain)
                self.assertEqual(quick["output"], plain["output"])

    def test_any_value_can_be_seen(self):
        for flags in [], ATTACHED:
            with self.subTest(flags):
                live = self.live(*flags)
                line = live.ok("find linalg.generic")["result"]["matches"][3]["line"]
                self.assertNotIn("warning", str(live.ok(f"exec in.npy --at {line} --out inner.npy --force")))
                self.close("inner.npy", VALUES[1])
                inside = live.ok(f"exec in.npy --at {line + 4}")
                self.assertAlmostEqual(float(inside["output"]), VALUES[1][-1], 3)
                self.assertIn("1024 times", inside["log"] + str(inside))
                self.assertIn("no value", live.ask(f"exec in.npy --at {line + 5}")["error"]["message"])

    def test_an_argument_that_does_not_fit_names_the_op(self):
        self.write("m.mlir", """func.func @f(%t: tensor<4xf32>, %i: index) -> f32 {
          affine.for %k = 0 to 50000000 {}
          %0 = tensor.extract %t[%i] : tensor<4xf32>
          return %0 : f32
        }""")
        self.assertEqual(self.succeeds(shell("exec [1,2,3,4] 3", flags=["m.mlir"])), "4.000000e+00\n")
        self.fails(shell("exec [1,2,3,4] 4", flags=["m.mlir"]), "tensor.extract at m.mlir:3:", "out of bounds")

    def test_arrays_are_inputs_and_have_numpys_types(self):
        self.fails(shell("exec in.npy --out in.npy", flags=["m.mlir"]), "--force")
        self.fails(shell("exec in.npy --out a.npy,b.npy", flags=["m.mlir"]), "names 2 files")
        self.assertFalse(os.path.exists("a.npy"))
        self.write("m.mlir", """func.func @f(%a: i1, %b: i7, %c: bf16, %d: memref<2xf64>) -> (i1, i7, bf16) {
          return %a, %b, %c : i1, i7, bf16
        }""")
        self.succeeds(shell("exec true -3 1.5 [1,2] --out a.npy,b.npy,c.npy,d.npy", flags=["m.mlir"]))
        self.assertEqual([(header["descr"], data) for header, data in (read_npy(f"{name}.npy") for name in "abcd")],
                         [("<b1", b"\1"), ("<i1", b"\xfd"), ("<f4", array.array("f", [1.5]).tobytes()),
                          ("<f8", array.array("d", [1, 2]).tobytes())])

    def test_an_object_file_has_the_weights(self):
        self.write("main.c", """#include <stdio.h>
          typedef struct { float *a, *b; long rest[5]; } M;
          void _mlir_ciface_net(M *, M *);
          int main(void) {
            static float x[1024];
            M in = {x, x, {0, 2, 512, 512, 1}}, out;
            if (fread(x, 4, 1024, stdin) != 1024) return 1;
            _mlir_ciface_net(&out, &in);
            printf("%f", out.b[1023]);
          }""")
        callable_from_c = IR.replace("xf32> {\n", "xf32> attributes {llvm.emit_c_interface} {\n", 1)
        self.write("m.mlir", callable_from_c.replace("@main", "@net"))
        self.succeeds(shell("save m.o", flags=["m.mlir"]))
        self.succeeds(call(LLVM / "bin" / "clang", "main.c", "m.o", "-lm"))
        self.assertAlmostEqual(float(call("./a.out", stdin=NETWORK.input.tobytes()).stdout), VALUES[-1][-1], 2)

    def test_arguments_that_no_job_can_hold_are_refused_at_once(self):
        self.write("m.mlir", "func.func @f(%a: tensor<100000x100000xf64>) { return }")
        for command in "exec", "check":
            self.fails(shell("add cse", command, flags=["m.mlir"]), "would need about 223.5 GiB")


class Expecting(Model):
    def test_each_step_gets_its_error(self):
        live = self.live()
        live.ok(f"add {STEPS}")
        rows = live.ok(EXPECT)["result"]["steps"]
        self.assertEqual([row["state"] for row in rows], ["same"] * 4)
        self.assertEqual({0 < row["error"] < 1e-2 for row in rows}, {True})
        self.assertEqual([row["state"] for row in live.ok("check")["result"]["steps"]][:2], ["reference", "same"])

    def test_a_mask_widens_no_other_numbers_tolerance(self):
        self.write("same.mlir", "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }")
        for numbers, wrong in ([-1e9, 2, -1e9], [-1e9, 2.1, -1e9]), ([-1e4, -9997, 0.5], [-1e4, -9997, 0.6]):
            self.write("x.npy", npy((3,), numbers))
            self.write("near.npy", npy((3,), [each * (1 + 1e-5) for each in numbers]))
            self.write("far.npy", npy((3,), wrong))
            self.succeeds(shell("check x.npy --expect near.npy", flags=["same.mlir"]))
            self.fails(shell("check x.npy --expect far.npy", flags=["same.mlir"]), "1 of 3 elements differs")
        self.write("none.npy", npy((0,), []))
        self.fails(shell("check none.npy --expect none.npy", flags=["same.mlir"]), "nothing could be compared")

    def test_the_source_is_judged_too(self):
        wrong = list(VALUES[-1])
        wrong[515] += 0.5
        wrong[7] = float("nan")
        self.write("out.npy", npy(NETWORK.shape, wrong))
        self.fails(shell(EXPECT, flags=["m.mlir"]), "does not give the expected results", "2 of 1024 elements differ",
                   "largest error is 0.5 at [1, 3]", "NaNs: 0, where there should be 1", "importer")
        wrong[7] = VALUES[-1][7]
        self.write("out.npy", npy(NETWORK.shape, wrong))
        self.succeeds(shell("check in.npy --expect out.npy --atol 0.51", flags=["m.mlir"]))
        self.fails(shell("check in.npy --expect out.npy --atol 0.49", flags=["m.mlir"]), "1 of 1024")

    def test_what_cannot_be_meant_is_refused(self):
        self.write("short.npy", npy((2,), [1, 2]))
        for words, reason in (("--expect out.npy", "every argument"), ("in.npy --expect short.npy", "a result of type"),
                              ("in.npy --expect out.npy,out.npy", "names 2 files"), ("--atol -1", "not negative"),
                              ("in.npy --expect missing.npy", "missing.npy"), ("--expect out.txt", "end in .npy")):
            self.fails(shell(f"check {words}", flags=["m.mlir"]), reason)


class Finding(Model):
    def test_faults_are_found_at_their_op_and_reduced(self):
        live = self.live()
        live.ok("mark whole")
        for mark, before in (0, "cse"), (MARKS // 2, STEPS.split(",")[0]), (MARKS - 1, "canonicalize"):
            with self.subTest(mark):
                live.ok("goto whole")
                live.ok(f"add {before},faulty-negate{{mark={mark}}}")
                checked = live.ask(EXPECT if mark else "check in.npy")
                wrong = checked["result"]["first_wrong"]
                line = line_of_marked(live.ok("print")["output"], mark)
                self.assertEqual((wrong["op"], wrong["line"], wrong["type"]),
                                 ("linalg.generic", line, "tensor<2x512xf32>"))
                self.assertIn("exec @main in.npy\n", checked["error"]["message"])
                self.assertIn("while its operands agree", checked["output"])
        self.assertLess(live.ok("reduce")["result"]["lines"], 20)
        self.assertEqual(live.ask("check")["error"]["kind"], "check")

    def test_values_are_matched_across_fusion_and_bufferization(self):
        for flags, passes in ([], STEPS), (ATTACHED, STEPS.rsplit(",", 1)[0]):
            with self.subTest(passes):
                live = self.live(*flags)
                live.ok(f"define all {passes},faulty-negate{{mark=2}}")
                live.ok("add all")
                wrong = live.ask("check in.npy")["result"]["first_wrong"]
                self.assertRegex(wrong["location"], f"m.mlir:{line_of_marked(IR, 2)}:")
                self.assertIn("memref<2x512xf32", wrong["type"])

    def test_a_program_that_hands_on_no_location_and_makes_a_nan(self):
        live = self.live()
        live.ok("mark right")
        live.ok("define spoil ! awk '/math.absf/ && ++n == 4 {sub(/math.absf/, \"arith.negf\")} 1'")
        live.ok("add spoil")
        for command in "check in.npy", "check in.npy --against right":
            result = live.ask(command)["result"]
            line = line_of_marked(live.ok("print")["output"], 3)
            self.assertEqual((result["first_wrong"]["line"], result["first_nan"]["line"]), (line, line))

    def test_a_fault_that_only_the_real_inputs_show_is_reduced_with_them(self):
        self.write("m.mlir", re.sub(r"%half = .*", "%half = arith.constant 1.0e6 : f32", IR))
        self.write("clamp.sed", "/faulty.negate = 1 /s/\\(%[0-9]*\\) = arith.subf \\(%[0-9]*\\),\\(.*\\)/"
                                "%big = arith.constant 9.0 : f32\\n%less = arith.minimumf \\2, %big : f32\\n"
                                "\\1 = arith.subf %less,\\3/")
        live = self.live()
        live.ok("define clamp ! sed -f clamp.sed")
        live.ok("add clamp")
        self.assertFalse(live.ask("check in.npy")["ok"])
        self.assertLess(live.ok("reduce")["result"]["lines"], 30)


if __name__ == "__main__":
    unittest.main()
