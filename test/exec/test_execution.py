"""exec, bench and check."""
import os
import unittest

from harness import FAULTS, FAULTY, ROOT, Case, masked, opt, records, run_lowered, shell

MATMUL = ROOT / "examples" / "matmul.mlir"
KERNELS = """
func.func @mixed(%b: i1, %n: i8, %h: f16, %t: tensor<?x2xbf16>, %d: f64)
    -> (i1, i8, f16, tensor<?x2xbf16>, f64) {
  %twice = arith.addi %n, %n : i8
  return %b, %twice, %h, %t, %d : i1, i8, f16, tensor<?x2xbf16>, f64
}
func.func @bump(%m: memref<2xi32, strided<[3], offset: 2>>, %i: index) {
  %old = memref.load %m[%i] : memref<2xi32, strided<[3], offset: 2>>
  %new = arith.muli %old, %old : i32
  memref.store %new, %m[%i] : memref<2xi32, strided<[3], offset: 2>>
  return
}
func.func @crash(%n: i64) -> i32 {
  vector.print %n : i64
  %p = llvm.inttoptr %n : i64 to !llvm.ptr
  %v = llvm.load volatile %p : !llvm.ptr -> i32
  return %v : i32
}
func.func @spin(%go: i1) {
  cf.br ^again
^again:
  cf.cond_br %go, ^again, ^done
^done:
  return
}
func.func @second(%a: tensor<?xi32>, %b: tensor<?xi32>, %c: tensor<?xi32>) -> tensor<?xi32> {
  return %b : tensor<?xi32>
}
func.func @wide(%v: i128) { return }
"""
SUM = """
func.func @sum(%m: memref<COUNTxf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %sum = affine.for %i = 0 to COUNT iter_args(%s = %zero) -> f32 {
    %x = affine.load %m[%i] : memref<COUNTxf32>
    %t = arith.addf %s, %x : f32
    affine.store %t, %m[%i] : memref<COUNTxf32>
    affine.yield %t : f32
  }
  return %sum : f32
}"""


class Exec(Case):
    def test_it_prints_what_mlir_runner_does_and_changes_nothing(self):
        _, ran, shown, _, lowered = records("exec", "show", "lower", "show", flags=[MATMUL],
                                            env=dict(os.environ, HOME=str(self.folder)))
        expected = run_lowered(opt(MATMUL, lowered["result"]["pipeline"]).stdout).stdout
        self.assertEqual(masked(ran["output"]), masked(expected))
        self.assertEqual((shown["output"], os.listdir()), ("builtin.module()\n", []))

    def test_arguments_and_results(self):
        path = self.write("k.mlir", KERNELS)
        for setup in ([], ["lower"]):
            *_, mixed, bump, first, second, wrong, vector = records(
                *setup, "exec @mixed -O2 true -3 0.5 dense<[[1, 2], [3, 4], [5, 6.5]]> 1e3",
                "exec @bump dense<[5, 7]> : tensor<2xi32> 1", "exec @mixed", "exec @mixed",
                "exec @bump dense<[1, 2, 3]>", "exec @wide", flags=[path])
            self.assertEqual(mixed["result"]["results"], [
                "true", "-6", "5.000000e-01",
                "dense<[[1.000000e+00, 2.000000e+00], [3.000000e+00, 4.000000e+00], "
                "[5.000000e+00, 6.500000e+00]]> : tensor<3x2xbf16>", "1.000000e+03"])
            self.assertEqual(bump["output"], "%arg0 = dense<[5, 49]> : tensor<2xi32>\n")
            self.assertEqual(first["output"], second["output"])
            self.assertIn("tensor<4x2xbf16>", first["output"])
            self.assertEqual((wrong["error"]["kind"], vector["error"]["kind"]), ("usage", "unsupported"))

    def prints(self, text):
        return self.succeeds(shell("exec", flags=[self.write("m.mlir", text)])).strip()

    def test_a_destructor_runs(self):
        destructor = """llvm.func @printI64(i64)
          llvm.mlir.global_dtors dtors = [@last], priorities = [0 : i32], data = [#llvm.zero]
          llvm.func @last() { %n = llvm.mlir.constant(7 : i64) : i64 llvm.call @printI64(%n) : (i64) -> () llvm.return }
          llvm.func @main() { llvm.return }"""
        self.assertEqual(self.prints(destructor), "7")

    def test_a_matrix_intrinsic(self):
        matrix = """%a = arith.constant dense<[0., 1., 2., 3.]> : vector<4xf64>
          %v = llvm.intr.matrix.multiply %a, %a {lhs_rows = 2 : i32, lhs_columns = 2 : i32, rhs_columns = 2 : i32}
            : (vector<4xf64>, vector<4xf64>) -> vector<4xf64>
          vector.print %v : vector<4xf64>"""
        self.assertEqual(self.prints(f"func.func @main() {{ {matrix} return }}"), "( 2, 3, 6, 11 )")

    def test_a_narrow_float_is_printed(self):
        narrow = "%v = arith.constant 1.5 : f8E4M3FN vector.print %v : f8E4M3FN"
        self.assertEqual(self.prints(f"func.func @main() {{ {narrow} return }}"), "1.5")

    def test_a_double_reads_back_the_same(self):
        path = self.write("m.mlir", "func.func @f(%x: f64) -> f64 { return %x : f64 }")
        for number in (0.1, 16777217.5, 0.1 + 0.2):
            self.assertEqual(float(self.succeeds(shell(f"exec {number}", flags=[path]))), number)

    def test_a_dynamic_size_follows_the_other_literals(self):
        flags = [self.write("k.mlir", KERNELS)]
        for first in ("[1,2,3,4,5,6]", "dense<1> : tensor<6xi32>"):
            self.assertIn("[7, 7, 7, 7, 7, 7]", self.succeeds(shell(f"exec @second {first} 7", flags=flags)))
        self.fails(shell("exec @second [1,2] 7 [1,2,3]", flags=flags), "argument 2 needs its own")

    def test_a_crash_or_a_spin_costs_only_that_command(self):
        _, crash, _, spin, _, fine = records("exec @crash 8", "set timeout 0.3", "exec @spin true", "set timeout off",
                                             "exec @bump dense<2> 0", flags=[self.write("k.mlir", KERNELS)])
        self.assertEqual((crash["error"]["kind"], crash["output"]), ("crash", "8\n"))
        self.assertEqual(spin["error"]["kind"], "timeout")
        self.assertIn("[4, 2]", fine["output"])


class Bench(Case):
    def test_marks_side_by_side(self):
        self.write("short.mlir", SUM.replace("COUNT", "10"))
        self.write("long.mlir", SUM.replace("COUNT", "100000"))
        record = records("load short.mlir", "mark short", "load long.mlir", "mark long",
                         "bench short long -O1")[-1]
        short, long = record["result"]["timings"]
        self.assertEqual((short["name"], short["samples"]), ("short", long["samples"]))
        self.assertGreaterEqual(short["samples"], 5)
        self.assertLessEqual(short["min"], short["median"])
        self.assertRegex(record["output"], r"\nlong .*\+- .*x (slower|faster)")


class Check(Case):
    def check(self, path, pipeline, *setup):
        record = records(*setup, f"add {pipeline}", "check", flags=[path], program=FAULTY)[-1]
        return [row["state"] for row in record["result"]["steps"]], record.get("error", {})

    def test_the_step_that_miscompiles(self):
        states, error = self.check(FAULTS / "miscompile.mlir", "sccp,faulty-miscompile,canonicalize")
        self.assertEqual((error["step"], error["pass"], states[-1]), (2, "faulty-miscompile", "differs"))
        self.assertIn("-30", error["message"])

    def test_miscompiled_results_memory_and_termination(self):
        path = self.write("s.mlir", SUM.replace("COUNT", "8"))
        for edit in ("s/return %0/return %cst/", "/affine.store/d", "s/0 to 8/0 to 800000000/"):
            with self.subTest(edit):
                _, error = self.check(path, "symbol-dce,bad,lower-affine", f"define bad ! sed '{edit}'")
                self.assertEqual((error["kind"], error["step"]), ("check", 2))

    def kernel(self, types, body, edit, *literals):
        """The error of `check` when a pass makes a sed edit to a function of %a and %b."""
        path = self.write("k.mlir", f"func.func @f(%a: {types}, %b: {types}) -> {types} {{ {body} : {types} "
                                    f"return %r : {types} }}")
        return records(f"define bad ! sed '{edit}'", "add bad", f"check {' '.join(literals)}",
                       flags=[path])[-1].get("error", {})

    def test_faults_that_only_some_arguments_show(self):
        small = "%c = arith.constant dense<1.0e-6> : tensor<4xf32> %r = arith.mulf %a, %c"
        for types, body, edit in (("i32", "%r = arith.divsi %a, %b", "s/divsi/divui/"),
                                  ("f32", "%r = arith.maximumf %a, %b", "s/return %0/return %arg0/"),
                                  ("f32", "%r = arith.maximumf %a, %b", "s/return %0/return %arg1/"),
                                  ("tensor<4xf32>", small, "s/mulf %arg0/mulf %arg1/")):
            with self.subTest(edit):
                self.assertEqual(self.kernel(types, body, edit).get("step"), 1)

    def test_arguments_that_are_given(self):
        case = ("i32", "%r = arith.addi %a, %b", "s/addi/muli/")
        self.assertEqual(self.kernel(*case, "2", "2"), {})
        self.assertEqual(self.kernel(*case, "2", "3")["step"], 1)
        self.assertEqual(self.kernel(*case, "two")["kind"], "usage")

    def test_tolerance(self):
        path = self.write("s.mlir", SUM.replace("COUNT", "8"))
        nudge = "define nudge ! sed s/0.000000e+00/0.00001/"
        self.assertEqual(self.check(path, "nudge", nudge)[1]["step"], 1)
        self.assertEqual(self.check(path, "nudge", nudge, "set tolerance 1e-3"), (["reference", "same"], {}))

    def test_tensors_compare_with_their_memrefs(self):
        record = records("lower", "check @matmul", flags=[MATMUL])[-1]
        self.assertEqual({row["state"] for row in record["result"]["steps"][1:]}, {"shared"})

    def test_timers_and_unwritten_memory_raise_no_alarm(self):
        path = self.write("n.mlir", """func.func private @rtclock() -> f64
          func.func private @printI64(i64)
          func.func @main() {
            %t = call @rtclock() : () -> f64
            %bits = arith.bitcast %t : f64 to i64
            %m = memref.alloc() : memref<i64>
            %junk = memref.load %m[] : memref<i64>
            vector.print %bits : i64
            vector.print %junk : i64
            %later = call @rtclock() : () -> f64
            %taken = arith.subf %later, %t : f64
            %scale = arith.constant 1.0e3 : f64
            %milliseconds = arith.mulf %taken, %scale : f64
            vector.print %milliseconds : f64
            return
          }""")
        self.assertEqual(self.check(path, "symbol-dce,convert-to-llvm")[1], {})

    def test_only_addresses_and_thread_ids_are_masked(self):
        program = """llvm.func @printf(!llvm.ptr, ...) -> i32
          llvm.func @mlirAsyncRuntimePrintCurrentThreadId()
          llvm.mlir.global constant @format("FORM\\0A\\00")
          llvm.func @main() {
            %format = llvm.mlir.addressof @format : !llvm.ptr
            %n = llvm.mlir.constant(NUMBER : i64) : i64
            llvm.call @printf(%format, %n) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
            llvm.call @mlirAsyncRuntimePrintCurrentThreadId() : () -> ()
            llvm.return
          }"""
        for form, number, step in (("%ld", 0x7f << 40, 1), ("0x%lx", 0x12345e00, 1), ("0x%lx", 0x7e << 56, 1),
                                   ("%p", 0x7f << 40, None)):
            with self.subTest(form=form, number=number):
                path = self.write("p.mlir", program.replace("FORM", form).replace("NUMBER", str(number)))
                _, error = self.check(path, "bad", f"define bad ! sed s/{number}/{number + 16}/")
                self.assertEqual(error.get("step"), step, error)

    def test_a_step_that_cannot_be_executed_is_unchecked(self):
        path = self.write("s.mlir", SUM.replace("COUNT", "8"))
        states, error = self.check(path, "lower-affine,convert-arith-to-emitc,cse")
        self.assertEqual((states, error), (["reference", "shared", "unchecked", "unchecked"], {}))


if __name__ == "__main__":
    unittest.main()
