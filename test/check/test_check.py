"""The verdicts of `check`, and the arguments that `exec` chooses."""
import unittest

from harness import INPUTS, Case, records, shell


def path_of(name):
    return INPUTS / "check" / f"{name}.mlir"


def states(record):
    return [row["state"] for row in record["result"]["steps"]]


class Verdicts(Case):
    def check(self, name, pipeline, arguments="", *setup):
        path = path_of(name) if isinstance(name, str) else name
        return records(*setup, f"add {pipeline}", f"check {arguments}", flags=[path])[-1]

    def assert_shows(self, path, record, *steps):
        """The `exec` line of a difference gives other output after the steps than before."""
        line = record["result"]["steps"][-1]["exec"]
        self.assertIn(line, record["error"]["message"])
        _, before, *_, after = records(line, *steps, line, flags=[path])
        self.assertTrue(before["ok"], before)
        self.assertNotEqual(before["output"], after.get("output"))

    def assert_not_blamed(self, name, pipeline):
        record = self.check(name, pipeline)
        self.assertEqual((record["ok"], states(record)), (True, ["reference", "same"]))
        self.assertGreater(record["result"]["functions"][0]["compared"], 500)

    def test_blame_says_what_the_guards_cannot_see(self):
        self.write("m.mlir", """func.func @f(%m: memref<4xi32>, %on: vector<4xi1>, %v: vector<4xi32>) -> vector<4xi32> {
          %zero = arith.constant 0 : index
          %read = vector.maskedload %m[%zero], %on, %v : memref<4xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
          %sum = arith.addi %read, %v : vector<4xi32>
          return %sum : vector<4xi32>
        }""")
        record = records("define bug ! sed s/addi/subi/", "add bug", "check", flags=["m.mlir"])[-1]
        self.assertEqual(states(record), ["reference", "differs"])
        self.assertIn("unless the input breaks a precondition of vector.maskedload", record["error"]["message"])

    def test_correct_passes_are_not_blamed(self):
        self.assert_not_blamed("conv", "convert-linalg-to-affine-loops")
        self.assert_not_blamed("unrolled", "affine-loop-unroll{unroll-factor=4}")

    def test_an_expanded_tanh_is_not_blamed(self):
        self.assert_not_blamed("half-tanh", "math-expand-ops")

    def test_a_folded_cast_of_a_size_is_not_blamed(self):
        self.assert_not_blamed("cast-size", "canonicalize")

    def test_a_schedule_may_reorder_a_sum(self):
        schedule = f"define s < {INPUTS}/kernels/matmul.transform.mlir"
        smaller = (INPUTS / "kernels" / "matmul.mlir").read_text().replace("512", "64")
        record = self.check(self.write("m.mlir", smaller), "s", "", schedule)
        self.assertEqual(states(record), ["reference", "same"])

    def test_planted_faults(self):
        for name, edit in (("compare-zero", "s/sge/sgt/"), ("truncate", "s/i16/i8/"),
                           ("maximum", "s/maximumf/maxnumf/"),
                           ("printed-small", "s/addf/subf/"), ("empty-main", "s/addi/subi/"),
                           ("all-nan", "s/arith.addf/arith.mulf/"), ("vector-argument", "s/addi/subi/")):
            with self.subTest(name):
                plant = f"define bug ! sed '{edit}'"
                record = self.check(name, "bug", "", plant)
                self.assertEqual((record["error"]["step"], states(record)), (1, ["reference", "differs"]))
                self.assert_shows(path_of(name), record, plant, "add bug")

    def test_a_fault_past_the_unroll_factor(self):
        record = self.check("unrolled", "affine-loop-unroll{unroll-factor=4},bug", "",
                            "define bug ! sed '0,/arith.addf/s//arith.subf/'")
        self.assertEqual(states(record), ["reference", "same", "differs"])
        self.assertRegex(record["error"]["message"], r"argument 1, element \[0\]: was .*\n(  .*\n)+exec @f 4 ")

    def test_the_sign_of_zero_counts_unless_it_is_waived(self):
        for flags, state in (("", "differs"), ("fastmath<nsz>", "same")):
            path = self.write("z.mlir", f"""func.func @f(%x: f32) -> f32 {{ %z = arith.constant 0.0 : f32
                                            %r = arith.addf %x, %z {flags} : f32 return %r : f32 }}""")
            record = self.check(path, "bug", "", "define bug ! sed 's/return %0/return %arg0/'")
            self.assertEqual(states(record)[1], state)

    def test_a_shift_that_a_step_makes_too_far(self):
        plant = "define bug ! sed 's/andi %arg1, %c63/ori %arg1, %c255/'"
        record = self.check("narrow-shift", "bug", "@flag_bit", plant)
        self.assertIn("arith.shrui", record["error"]["message"])

    def test_one_buffer_as_two_arguments_only_when_asked(self):
        plant = "define bug ! sed '0,/affine.load %arg1/s//affine.load %arg0/'"
        for arguments, state in (("memref<6xi32> %0", "same"), ("", "differs")):
            record = self.check("fusion-aliased-arguments", "bug", f"@bump_then_mirror {arguments}", plant)
            self.assertEqual(states(record)[1], state)

    def test_a_fault_of_the_lowering_is_not_the_steps(self):
        fold = "define fold ! sed 's/4294967299/8/g'"  # Any bound past the last lane gives the same mask.
        error = self.check("create-mask-large", "fold", "@main", fold)["error"]
        self.assertEqual((error["kind"], error["pass"], error.get("step")), ("check", "convert-vector-to-llvm", None))

    def test_a_step_that_the_reference_uses_is_not_the_same(self):
        record = self.check("masked-maximum", "convert-vector-to-llvm")
        self.assertEqual(states(record), ["reference", "shared"])
        self.assertIn("not independently checked", record["output"])

    def test_a_function_that_cannot_run_blocks_no_other(self):
        text = path_of("compare-zero").read_text() + path_of("scalable").read_text() + """
          func.func @stuck(%a: i32) -> i32 { %r = emitc.add %a, %a : (i32, i32) -> i32 return %r : i32 }"""
        record = self.check(self.write("m.mlir", text), "bug", "", "define bug ! sed s/sge/sgt/")
        self.assertEqual(record["error"]["cause"], "@f")
        reasons = {each["name"]: each.get("reason") for each in record["result"]["functions"]}
        self.assertIn("scalable", reasons["paint"])
        self.assertIn("emitc.add", reasons["stuck"])

    def test_comparing_nothing_is_no_success(self):
        for body in ("func.func @f() { %c = arith.constant 1 : i32 return }",
                     """func.func @f() -> i32 { %c = arith.constant 1 : i32 %m = memref.alloca() : memref<i32>
                        %v = memref.load %m[] : memref<i32> return %v : i32 }""",
                     """func.func @f(%a: i32) -> i32 { %c = arith.constant 1 : i32 %z = arith.subi %a, %a : i32
                        %v = arith.divui %a, %z : i32 return %v : i32 }""", path_of("scalable").read_text()):
            with self.subTest(body):
                error = self.check(self.write("m.mlir", body), "cse")["error"]
                self.assertEqual(error["kind"], "unsupported")
                self.assertIn("nothing could be compared", error["message"])
        self.fails(shell("check", flags=[path_of("truncate")]), "no steps")

    def test_it_is_repeatable(self):
        first, second = (self.check("conv", "convert-linalg-to-affine-loops")["result"] for _ in range(2))
        self.assertEqual(first, second)
        self.assertGreater(first["functions"][0]["set_aside"], 0)

    def test_against_a_step_or_a_mark(self):
        *_, there_and_back, _, wrong = records(
            "define there ! sed s/sge/sgt/", "define back ! sed s/sgt/sge/", "add there", "mark wrong", "add back",
            "check --against 0", "show", "check --against wrong", flags=[path_of("compare-zero")])
        self.assertEqual(states(there_and_back), ["reference", "proved"])
        self.assertEqual((wrong["error"]["kind"], wrong["error"].get("step")), ("check", None))
        self.assertIn("exec @f 0", wrong["error"]["message"])


class Choosing(Case):
    def test_arguments_that_fit(self):
        for command in ("exec", "bench"):
            self.assertIn("@f tensor<1024xf32>", shell(command, flags=[path_of("writes-past-end")]).stderr)
        record = records("exec", flags=[path_of("reads-past-end")])[-1]
        again = records(f"exec @f {record['result']['arguments']}", flags=[path_of("reads-past-end")])[-1]
        self.assertEqual(record["output"], again["output"])

    def test_given_arguments_that_do_not(self):
        self.fails(shell("exec [1,2] 2", flags=[path_of("reads-past-end")]), "memref.load", ":2:", "out of bounds")
        self.fails(shell("bench @f tensor<8xf32>", flags=[path_of("writes-past-end")]), "affine.store", "out of bounds")


if __name__ == "__main__":
    unittest.main()
