"""`filecheck --update`, judged by the real FileCheck."""
import pathlib
import random
import re
import unittest

from harness import FILECHECK, INPUTS, OPT, Case, Live, call, records, shell

LOOPS = INPUTS / "loops.mlir"
RUN = "// RUN: mlir-opt %s --canonicalize --split-input-file | FileCheck %s\n"
BODY = """func.func @f(%a: i32, %b: i32) -> i32 {
  %sum = arith.addi %a, %b : i32  // A comment that stays.
  %two = arith.constant 2 : i32
  %r = arith.muli %sum, %two : i32
  return %r : i32
}
"""
RIGHT = """// CHECK-LABEL: func @f
//  CHECK-SAME:   (%[[A:.*]]: i32, %[[B:.*]]: i32)
//       CHECK:   %[[TWO:.*]] = arith.constant 2 : i32
//  CHECK-NEXT:   %[[SUM:.*]] = arith.addi %[[A]], %[[B]]
//  CHECK-NEXT:   %[[R:.*]] = arith.muli %[[SUM]], %[[TWO]] : i32
//       CHECK:   return %[[R]]
// OTHER: arith.subi
"""
LINES = RIGHT.splitlines(keepends=True)


class Update(Case):
    def updated(self, text, load="t.mlir --run", passes="--canonicalize"):
        path = pathlib.Path("t.mlir")
        path.write_bytes(text.encode())
        self.succeeds(shell(f"load {load}", "filecheck --update",
                            "filecheck" if "--run" in load else "filecheck --all"))
        if passes:
            printed = call(OPT, path, passes, "--split-input-file").stdout
            self.succeeds(call(FILECHECK, path, "--enable-var-scope", stdin=printed))
        return path.read_bytes().decode()

    def refused(self, text, reason, *commands):
        path = self.write("t.mlir", text)
        self.fails(shell(*commands, "filecheck --update"), reason)
        self.assertEqual(path.read_text(), text)

    def test_only_the_wrong_word_changes(self):
        for right, wrong in (("muli", "shli"), ("constant 2", "constant 3"), ("@f", "@old_f"),
                             ("TWO]] : i32", "TWO]] : i64"),
                             ("%[[A]], %[[B]]", "%[[B]], %[[A]]"), ("B:.*]]: i32", "B:.*]]: f32"),
                             ("CHECK:   return", "CHECK-NOT:   return")):
            with self.subTest(wrong):
                self.assertEqual(self.updated(RUN + RIGHT.replace(right, wrong) + BODY), RUN + RIGHT + BODY)

    def test_unordered_lines_that_differ_only_in_a_variable(self):
        right = RUN + """// CHECK: func @f(%[[A:.*]]: f32, %[[B:.*]]: f32)
        // CHECK-DAG: %[[X:.*]] = math.exp %[[A]] : f32
        // CHECK-DAG: %[[Y:.*]] = math.exp %[[B]] : f32
        // CHECK: return %[[X]], %[[Y]]
        func.func @f(%a: f32, %b: f32) -> (f32, f32) {
          %y = math.exp %b : f32
          %x = math.exp %a : f32
          return %x, %y : f32, f32
        }
        """
        self.assertEqual(self.updated(right.replace("[[A]] : f32", "[[A]] : f64")), right)

    def test_a_check_keeps_every_byte(self):
        right = RUN + RIGHT.replace("return %[[R]]", "return %[[R]]{{(\u00c5)?}} : i32") + BODY
        self.assertEqual(self.updated(right.replace("muli %[[", "shli %[[")), right)

    def test_a_test_that_passes_is_not_written(self):
        path = self.write("t.mlir", RUN + RIGHT + BODY)
        before = path.stat()
        self.assertEqual(self.succeeds(shell("load t.mlir --run", "filecheck --update")), "")
        self.assertEqual((path.stat().st_ino, path.stat().st_mtime_ns), (before.st_ino, before.st_mtime_ns))

    def test_lines_go_come_and_move(self):
        gone = "".join(LINES[:4] + ["//  CHECK-NEXT:   arith.xori\n"] + LINES[4:])
        self.assertEqual(self.updated(RUN + gone + BODY), RUN + RIGHT + BODY)
        added = self.updated(RUN + "".join(LINES[:3] + LINES[4:]) + BODY)
        self.assertRegex(added,
                         r"CHECK-NEXT:   %\[\[(\w+):.*\]\] = arith.addi %\[\[A\]\], %\[\[B\]\] : i32\n"
                         r".*muli %\[\[\1\]\]")
        plain = [line.replace(" CHECK-NEXT", "      CHECK") for line in LINES]
        self.assertEqual(self.updated(RUN + "".join(plain[i] for i in (0, 1, 3, 2, 4, 5, 6)) + BODY),
                         RUN + "".join(plain) + BODY)

    def test_a_check_that_matches_in_the_next_function_is_the_one_to_move(self):
        checks = "// CHECK: func @{0}\n// CHECK: arith.{1}\n// CHECK: arith.{2}\n// CHECK: arith.muli\n"
        second = checks.format("g", "constant", "addi") + BODY.replace("@f", "@g")
        self.assertEqual(self.updated(RUN + checks.format("f", "addi", "constant") + BODY + second),
                         RUN + checks.format("f", "constant", "addi") + BODY + second)

    def test_line_ends_and_ir_before_a_check_stay(self):
        right = (RUN + RIGHT + BODY).replace("\n", "\r\n").removesuffix("\r\n")
        self.assertEqual(self.updated(right.replace("muli %[[", "ori %[[")), right)
        behind = BODY.replace("return %r : i32", "return %r : i32 // CHECK: gone")
        self.assertEqual(self.updated(RUN + RIGHT + behind), RUN + RIGHT + BODY)

    def test_other_parts_stay(self):
        wrong = RIGHT.replace("muli", "shli") + BODY
        other = "// -----\n" + wrong.replace("@f", "@g")
        self.assertEqual(self.updated(RUN + wrong + other, "t.mlir --chunk 1 --run", None), RUN + RIGHT + BODY + other)

    def test_a_check_is_not_mended_from_another_part(self):
        first = "// CHECK-LABEL: func @f\n// CHECK: arith.addi\n" + BODY
        second = "// -----\n// CHECK: arith.xori\nfunc.func @g(%x: f32) -> f32 {\n  return %x : f32\n}\n"
        self.assertRegex(self.updated(RUN + first + second), r"-----\n// CHECK: return .* f32\n")

    def test_an_argument_that_takes_a_values_place_is_captured(self):
        body = "func.func @f(%x: i32, %y: i32) -> i32 {\n  %z = arith.subi %y, %x : i32\n"
        checks = "// CHECK-LABEL: func @f\n// CHECK: arith.subi\n"
        self.updated(RUN + checks + body + "  return %y : i32\n}\n")
        printed = call(OPT, "t.mlir", "--canonicalize").stdout
        self.assertEqual(call(FILECHECK, "t.mlir", stdin=printed.replace("return %arg1", "return %arg0")).returncode, 1)

    def test_a_test_without_checks_gets_them_with_each_function(self):
        text = self.updated(RUN + BODY + "// -----\n" + BODY.replace("@f", "@g"), "t.mlir")
        self.assertEqual(re.findall(r"^(?:// CHECK-LABEL:|func.func).*?@(\w)", text, re.M), list("ffgg"))
        self.assertRegex(text, r"%\[\[MULI_0:.*\]\] = arith.muli %\[\[ADDI_0\]\], %\[\[CONSTANT_0\]\]")

    def test_counts_and_forbidden_lines(self):
        self.assertIn("COUNT-3: arith.", self.updated(RUN + "// CHECK-COUNT-5: arith.\n" + BODY))
        strict = RUN.replace("%s\n", "%s --implicit-check-not=arith.muli\n")
        self.assertRegex(self.updated(strict + "// CHECK: addi\n// CHECK: return\n" + BODY),
                         "addi\n// CHECK: .*muli.*\n// CHECK: return")

    def test_refusals_change_nothing(self):
        wrong = RIGHT.replace("muli", "shli") + BODY
        self.refused(RUN + wrong, "not that of a RUN line", "load t.mlir --run", "add cse")
        self.refused(RUN + wrong.replace("return %r", "return %q"), "stays as it is", "load t.mlir --run")
        shared = RUN + RUN.replace("--canonicalize", "") + RIGHT + BODY
        self.refused(shared, "RUN line 1 would fail", "load t.mlir --run 2")
        path = self.write("t.mlir", RUN + wrong)
        with Live(cwd=self.folder) as live:
            live.ok("load t.mlir --run")
            path.write_text(RUN + wrong + "// More.\n")
            self.assertIn("changed on disk", live.ask("filecheck --update")["error"]["message"])
        self.assertEqual(path.read_text(), RUN + wrong + "// More.\n")

    def test_the_file_is_still_protected_afterwards(self):
        self.write("t.mlir", RUN + RIGHT.replace("muli", "shli") + BODY)
        self.fails(shell("load t.mlir --run", "filecheck --update", "save t.mlir"), "--force")

    def test_a_whole_suite(self):
        pathlib.Path("suite").mkdir()
        paths = [self.write(f"suite/{name}.mlir", RUN + RIGHT.replace("muli", name) + BODY) for name in ("muli", "ori")]
        answer, = records("filecheck --update --tests suite")
        self.assertEqual(answer["result"]["updated"], ["suite/ori.mlir"])
        self.assertIn("-//  CHECK-NEXT:   %[[R:.*]] = arith.ori", answer["output"])
        self.assertEqual({path.read_text() for path in paths}, {RUN + RIGHT + BODY})

    def test_any_other_pipeline_is_followed(self):
        chance = random.Random(7)
        choices = ["--cse", "--canonicalize", "--lower-affine", "--convert-scf-to-cf", "--convert-arith-to-llvm",
                   "--loop-invariant-code-motion", "--mlir-print-op-generic"]
        text = "// RUN: mlir-opt %s | FileCheck %s\n" + LOOPS.read_text()
        for _ in range(12):
            passes = chance.sample(choices, 3)
            text = self.updated(re.sub(r"%s.*\|", f"%s {' '.join(passes)} |", text, count=1), passes=None)
            self.succeeds(call(FILECHECK, "t.mlir", "--enable-var-scope", stdin=call(OPT, "t.mlir", *passes).stdout))
            self.assertEqual(re.sub(r"// (RUN|CHECK).*\n", "", text), LOOPS.read_text())


if __name__ == "__main__":
    unittest.main()
