"""Lit tests, and pasted commands."""
import os
import unittest

from harness import INPUTS, Case, records, shell

LIT = INPUTS / "lit.mlir"
LOOPS = INPUTS / "loops.mlir"


class Lit(Case):
    def test_run_lines(self):
        self.assertEqual(self.succeeds(shell(f"load {LIT}:15 --run", "show", "filecheck")),
                         "builtin.module(canonicalize{top-down=false},cse)\n")
        self.assertEqual(self.succeeds(shell(f"load {LIT} --chunk 1 --run 2", "show", "filecheck")),
                         "builtin.module(canonicalize{max-iterations=3})\n")
        self.fails(shell(f"load {LIT}:15 --run 4"), "has 3 RUN lines")

    def test_a_failing_check_points_at_its_line_and_nothing_is_executed(self):
        self.fails(shell(f"load {LIT}:15 --run 3", "filecheck"), "lit.mlir:11:", "CHECK-NEXT")
        self.assertEqual(os.listdir(), [])

    def test_flags_and_line_numbers(self):
        self.succeeds(shell(f"load {LIT} --chunk 2 --run", "filecheck"))
        self.fails(shell(f"load {LIT} --chunk 2"), "lit.mlir:25:")

    def test_expected_diagnostics(self):
        self.succeeds(shell(f"load {LIT}:33 --run", "filecheck"))
        self.fails(shell(f"load {LIT}:39 --run", "filecheck"), "this never comes", "not produced")

    def test_a_split_file_that_does_not_load_whole(self):
        self.fails(shell(f"load {LIT}"), "--chunk", "4 parts")
        self.fails(shell(f"load {LIT} --chunk 5"), "only 4 parts")

    def run_line(self, *lines, check="CHECK: func.func @f"):
        os.makedirs("sub", exist_ok=True)
        self.write("sub/t.mlir", "".join(f"// RUN: {line}\n" for line in lines)
                   + f"// {check}\nfunc.func @f() {{ return }}\n")
        return shell("load sub/t.mlir --run", "filecheck", "show")

    def test_less_usual_run_lines(self):
        for line in ("mlir-opt %s -cse -mlir-print-op-generic | mlir-opt | FileCheck %s",
                     "mlir-opt %s -mlir-elide-elementsattrs-if-larger 2 -cse | FileCheck %s",
                     "%if asserts %{ mlir-opt %s -cse | FileCheck %s %} %else %{ mlir-opt %s -sccp %}"):
            done = self.run_line(line)
            self.assertEqual((self.succeeds(done), done.stderr), ("builtin.module(cse)\n", ""))
        self.succeeds(self.run_line("mlir-opt %s -o %t", "FileCheck %s --check-prefix=A < %t", check="A: @f"))
        self.assertIn("print-value-users", self.run_line("mlir-opt %s -mlir-print-value-users | FileCheck %s").stderr)

    def test_what_passes_print_and_failures_that_are_expected(self):
        self.succeeds(self.run_line("mlir-opt %s -print-op-stats 2>&1 | FileCheck %s", check="CHECK: func.func , 1"))
        self.fails(self.run_line("mlir-opt %s -print-op-stats | FileCheck %s", check="CHECK: func.func , 1"))
        line = "not mlir-opt %s -transform-interpreter 2>&1 | FileCheck %s"
        self.succeeds(self.run_line(line, check="CHECK: error: could not find a nested named sequence"))
        self.fails(self.run_line("not mlir-opt %s -cse | FileCheck %s"), "expects a failure")
        self.fails(self.run_line("mlir-opt %s -transform-interpreter | FileCheck %s"), "step 1")

    def test_printing_flags_that_have_no_setting(self):
        self.succeeds(self.run_line("mlir-opt %s -cse -mlir-print-ir-after-all -o /dev/null 2>&1 | FileCheck %s",
                                    check="CHECK: IR Dump After CSE"))
        self.succeeds(self.run_line("mlir-opt %s -mlir-print-skip-regions | FileCheck %s", check="CHECK: module {...}"))
        self.run_line("mlir-opt %s -cse -mlir-print-ir-after-all -mlir-print-ir-tree-dir=made | FileCheck %s")
        self.assertEqual(os.listdir(), ["sub"])

    def test_what_it_cannot_follow_is_named(self):
        self.fails(self.run_line("mlir-opt %s | mlir-translate -mlir-to-cpp | FileCheck %s"), "-mlir-to-llvmir")
        self.fails(self.run_line("mlir-opt other.mlir | sed s/@f/@g/ | FileCheck %s", check="CHECK: @g"),
                   "ignored: other.mlir | sed")

    def test_variables_outlive_a_label_unless_the_run_line_says_otherwise(self):
        check = "CHECK: [[TOP:mod]]ule\n// CHECK-LABEL: func.func\n// CHECK-NOT: [[TOP]]"
        self.succeeds(self.run_line("mlir-opt %s | FileCheck %s", check=check))
        self.fails(self.run_line("mlir-opt %s | FileCheck %s -enable-var-scope", check=check), "undefined")

    def test_settings_come_and_go_with_their_test(self):
        self.write("t.mlir", "// RUN: mlir-opt %s -mlir-print-op-generic -mlir-print-debuginfo\n")
        found = records("load t.mlir --run", "set debug-info off", "set generic", f"load {LOOPS}", "set generic",
                        "undo", "reload", "set generic", "set debug-info")
        self.assertEqual([each["output"] for each in found if each["output"]],
                         ["generic on\n", "generic off\n", "generic on\n", "debug-info on\n"])

    def test_reload_keeps_the_part_when_lines_move(self):
        self.write("t.mlir", "func.func private @a()\n// -----\nfunc.func private @b()\n")
        self.assertIn("@b", self.succeeds(shell("load t.mlir:3", "! sed -i '1i //\\n//' t.mlir", "reload", "run")))

    def test_a_part_of_typed_text(self):
        loaded, printed = records("load --chunk 2 <<END", "wrong", "// -----", "func.func private @b()", "END", "run")
        self.assertEqual(loaded["command"], "load --chunk 2 <<END")
        self.assertIn("@b", printed["output"])

    def test_the_folder_of_the_test(self):
        self.write("lib.mlir", "module {}")
        done = self.run_line("mlir-opt %s -transform-preload-library=transform-library-paths=%p/../lib.mlir"
                             " | FileCheck %s")
        self.assertIn("=sub/../lib.mlir", self.succeeds(done))

    def test_windows_line_ends(self):
        path = self.write("t.mlir", b"\xef\xbb\xbf" + LIT.read_bytes().replace(b"\n", b"\r\n"))
        self.succeeds(shell(f"load {path}:15 --run", "filecheck", f"load {path}:33 --run",
                            "filecheck"))


if __name__ == "__main__":
    unittest.main()
