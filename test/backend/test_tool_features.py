"""The commands that watch, explain and execute, beside a tool."""
import shutil
import unittest
from pathlib import Path

from harness import OPT, Case, call, records, shell

FLANG = Path("/usr/lib/llvm-22/bin")
TEXT = """func.func @f(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %a = arith.addi %x, %zero : i32
  %b = arith.muli %a, %two : i32
  return %b : i32
}
"""
ILLEGAL = """func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = math.exp %x : tensor<4xf32>
  return %0 : tensor<4xf32>
}
"""


class Beside(Case):
    def flags(self, text, tool=OPT):
        return ["--opt", tool, "--outside", self.write("t.mlir", text)]

    def run_shell(self, *commands, text=TEXT, tool=OPT):
        return shell(*commands, flags=self.flags(text, tool))

    def ask(self, *commands, text=TEXT, tool=OPT):
        return records(*commands, flags=self.flags(text, tool))[1:]

    def wrapper(self, body):
        path = self.write("my-opt", f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path


class Watching(Beside):
    def test_dumps_are_the_tools(self):
        done = self.run_shell("add canonicalize,cse", "ir-printing before after-change", "run")
        real = call(OPT, "t.mlir", "--canonicalize", "--cse", "--mlir-print-ir-before-all",
                    "--mlir-print-ir-after-all", "--mlir-print-ir-after-change")
        self.assertEqual(self.succeeds(done), real.stdout)
        self.assertIn(real.stderr, done.stderr)

    def test_a_watched_failure_has_its_step_and_its_ir(self):
        _, _, ran, left = self.ask("add cse,one-shot-bufferize", "ir-printing after", "run",
                                   "print failed", text=ILLEGAL)
        self.assertEqual(ran["error"]["step"], 2)
        self.assertRegex(left["output"], r"(?s)^module \{.*math.exp.*\}\n$")

    def test_patterns_are_only_tried(self):
        done = self.run_shell("add func.func(canonicalize),convert-arith-to-llvm",
                              "debug push pass-manager dialect-conversion", "run")
        self.succeeds(done)
        self.assertIn("[pass-manager] Canonicalizer runs on func.func @f", done.stderr)
        self.assertRegex(done.stderr, r"\[dialect-conversion\] tried .*MulIOp.* on .*arith.muli")
        self.assertNotIn("MulIMulIConstant", done.stderr)
        self.assertNotIn("ExecutionContext", done.stderr)

    def test_debug_types_need_a_tool_that_has_them(self):
        self.assertIn("without assertions", self.run_shell("debug push mine").stderr)
        tool = self.wrapper(f"""for word; do shift; case $word in
  --help*) echo '  --debug-only=<debug string>'; set -- "$@" "$word";;
  --debug-only=*) echo "got $word" >&2;;
  *) set -- "$@" "$word";;
esac; done; exec {OPT} "$@" """)
        done = self.run_shell("add cse", "debug push mine", "run", tool=tool)
        self.assertIn("got --debug-only=mine", done.stderr)
        self.assertNotIn("without assertions", done.stderr)

    def test_blame_names_steps(self):
        _, made, gone, kept = self.ask("add cse,canonicalize,convert-arith-to-llvm", "blame llvm.mul",
                                       "blame arith.addi", "blame arith.constant 2")
        group, = made["result"]["present"]
        self.assertEqual([(link["op"], link["step"]) for link in group["chain"]],
                         [("llvm.mul", 3), ("arith.muli", 0)])
        self.assertEqual(group["lines"], [5])
        self.assertEqual([each["step"] for each in gone["result"]["removed"]], [2])
        self.assertEqual([each["lines"] for each in kept["result"]["present"]], [[3]])

    def test_inspect_is_as_with_linked_dialects(self):
        commands = [f"inspect {line}" for line in (2, 4, 5, 6)]
        self.assertEqual(self.succeeds(self.run_shell(*commands)),
                         self.succeeds(shell(*commands, flags=[self.folder / "t.mlir"])))

    @unittest.skipUnless(shutil.which("gdb"), "needs gdb")
    def test_gdb_runs_the_tool(self):
        done = self.run_shell("add cse,print-op-stats", "gdb 2 -batch -ex continue")
        self.assertRegex(done.stdout + done.stderr, r"arith.muli +, 1")

    def test_a_refusal_says_what_would_work(self):
        script = self.write("s.mlir", "module {}")
        self.fails(self.run_shell(f"define p < {script}"), "mlirsh_add_shell")


class FileCheck(Beside):
    TEST = """// RUN: my-opt %s -test-greedy-patterns | FileCheck %s
// CHECK: test.op_b
func.func @f(%x: i32) -> i32 {
  %a = "test.op_a"(%x) {attr = 10 : i32} : (i32) -> i32
  return %a : i32
}
"""

    def test_the_tool_runs_the_line(self):
        self.succeeds(self.run_shell("filecheck --all", text=self.TEST))
        self.fails(self.run_shell("filecheck --all", text=self.TEST.replace("op_b", "op_c")), "op_c")

    def test_the_sessions_pipeline_stands_in(self):
        self.succeeds(self.run_shell("add cse,test-greedy-patterns", "filecheck", text=self.TEST))
        self.fails(self.run_shell("add cse", "filecheck", text=self.TEST), "test.op_b")

    def test_the_tool_does_not_stand_in_for_another_driver(self):
        text = self.TEST.replace("my-opt", "mlir-transform-opt")
        self.fails(self.run_shell("filecheck --all", text=text), "cannot follow mlir-transform-opt")

    def test_a_line_may_not_write_files(self):
        text = self.TEST.replace("%s -test", "%s --log-actions-to=written -test")
        self.fails(self.run_shell("filecheck --all", text=text), "writes a file")
        self.assertFalse((self.folder / "written").exists())


class Executing(Beside):
    def test_exec_before_and_after_lowering(self):
        before, _, after, _ = self.ask("exec @f 21", "lower", "exec @f 21", "save t.ll")
        self.assertIn("42", before["output"])
        self.assertEqual(after["output"], before["output"])
        self.assertIn("define i32 @f", (self.folder / "t.ll").read_text())

    def test_check_finds_the_step(self):
        *_, checked = self.ask("define p ! sed s/arith.muli/arith.addi/", "add canonicalize,p", "check")
        self.assertEqual([row["state"] for row in checked["result"]["steps"]],
                         ["reference", "proved", "differs"])

    def test_foreign_attributes_are_left_behind(self):
        text = "module attributes {test.a = #test.smpla} {" + TEXT + "}"
        self.assertIn("42", self.succeeds(self.run_shell("exec @f 21", text=text)))

    def test_a_print_that_is_not_ours_is_refused(self):
        tool = self.wrapper(f"""case "$*" in *generic*|*bytecode*|*help*) exec {OPT} "$@";; esac
{OPT} "$@" | sed 's/arith.muli/arith.muli novel/'""")
        self.fails(self.run_shell("exec @f 21", tool=tool), "cannot read it", "mlirsh_add_shell")

    @unittest.skipUnless((FLANG / "bbc").exists(), "needs flang-22")
    def test_fortran(self):
        source = self.write("t.f90", """integer function total(n) bind(c)
  integer, value :: n
  integer :: a(4)
  a = n
  where (a > 1) a = a + 1
  total = a(1) + a(4)
end function
""")
        text = self.succeeds(call(FLANG / "bbc", "-emit-hlfir", source, "-o", "-"))
        lowered, _ = self.ask("lower", "save t.ll", text=text, tool=FLANG / "fir-opt")
        self.assertEqual(lowered["result"]["added"][-1]["text"], "fir-to-llvm-ir")
        self.assertIn("@total", (self.folder / "t.ll").read_text())


if __name__ == "__main__":
    unittest.main()
