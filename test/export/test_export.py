"""Each form of export does what it says, and `edit` goes on from the edited IR."""
import os
import pathlib
import random
import re
import unittest

from harness import FILECHECK, INPUTS, LLVM, MLIRSH, OPT, Case, call, opt, records, shell

LOOPS = INPUTS / "loops.mlir"
PIPELINE = 'builtin.module(symbol-privatize{exclude="scale,twice"},func.func(cse),lower-affine,' \
           'convert-scf-to-cf)'
HOSTILE = """func.func private @"</pre><script>document.title='run'</script>"() attributes {
  a = "CHECK: $(touch x) `y` 'z' {{w}} [[v]] END", b = [[1], {c = [[2]]}]}
// END
"""


class Export(Case):
    def export(self, form, source=LOOPS, *setup):
        return self.succeeds(shell(*setup, f"add {PIPELINE}", f"export {form} -", flags=[source]))

    def test_script_needs_no_other_file(self):
        source = self.write("m.mlir", LOOPS.read_text() + HOSTILE)
        expected = opt(source, PIPELINE, "--mlir-print-op-generic").stdout
        script = self.export("script", source, "set generic on", "define same ! cat", "add same")
        source.unlink()
        self.assertEqual(self.succeeds(call(MLIRSH, stdin=script)), expected)

    def test_command_is_quoted(self):
        source = self.write("it's $(touch x) a.mlir", LOOPS.read_text() + HOSTILE)
        expected = opt(source, PIPELINE).stdout
        self.assertEqual(self.succeeds(call("sh", "-c", self.export("command", source))), expected)
        typed = shell("load <<STOP", source.read_text(), "STOP", f"add {PIPELINE}",
                      "export command -")
        self.assertEqual(self.succeeds(call("sh", "-c", typed.stdout)), expected)
        self.assertFalse(os.path.exists("x"))

    def test_reproducer(self):
        self.write("r.mlir", self.export("reproducer"))
        expected = opt(LOOPS, PIPELINE).stdout
        self.assertEqual(self.succeeds(call(OPT, "--run-reproducer", "r.mlir")), expected)
        self.assertEqual(shell("load r.mlir", "run").stdout, expected)

    def test_lit_test_runs(self):
        for source in (LOOPS, self.write("h.mlir", LOOPS.read_text() + HOSTILE)):
            test = self.write("t.mlir", self.export("test", source))
            line = test.read_text().split("\n")[0].removeprefix("// RUN: ").replace("%s", "t.mlir")
            self.succeeds(call("bash", "-o", "pipefail", "-c", line,
                               env={"PATH": f"{LLVM}/bin:/usr/bin:/bin"}))
            self.succeeds(shell("load t.mlir --run", "filecheck"))

    def test_lit_test_of_ops_that_print_a_space_at_the_end(self):
        self.succeeds(shell("lower", "export test t.mlir", "load t.mlir --run", "filecheck",
                            flags=[self.write("m.mlir", "func.func @f(%m: memref<2xf32>) -> memref<2xf32> {"
                                                        "return %m : memref<2xf32> }")]))
        self.assertIn("llvm.insertvalue", pathlib.Path("t.mlir").read_text())

    def test_lit_test_of_an_op_of_several_lines(self):
        source = self.write("m.mlir", "func.func @f(%x: i32) { cf.switch %x : i32, [default: ^a, 1: ^b]"
                                      "^a: return ^b: return }")
        self.succeeds(shell("export test t.mlir", "load t.mlir --run", "filecheck", flags=[source]))

    def test_lit_test_takes_other_names_but_no_other_ir(self):
        test = self.write("t.mlir", self.export("test"))
        right = opt(LOOPS, PIPELINE).stdout
        renamed = re.sub(r"([%^])(\w+)", r"\1x\2", right)
        self.succeeds(call(FILECHECK, test, stdin=renamed))
        uses = [use for use in re.finditer(r"%\w+(?=[,\])]| :)|i32|f32|arith\.\w+", right)]
        for use in random.Random(4).sample(uses, 25):
            other = "%arg1" if use[0] == "%arg0" else "%arg0" if "%" in use[0] else use[0] + "8"
            wrong = right[:use.start()] + other + right[use.end():]
            self.assertEqual(call(FILECHECK, test, stdin=wrong).returncode, 1, wrong)

    def test_the_loaded_file_is_not_replaced(self):
        source = self.write("m.mlir", LOOPS.read_text())
        self.fails(shell("export test m.mlir", flags=[source]), "--force")


class Edit(Case):
    def session(self, editor, *commands):
        os.mkdir("tmp")
        environment = dict(os.environ, EDITOR=editor, TMPDIR=f"{self.folder}/tmp",
                           XDG_STATE_HOME=str(self.folder))
        answers = records("add cse,canonicalize", *commands, flags=[LOOPS], env=environment)[2:]
        self.assertEqual(os.listdir("tmp"), [])
        return answers

    def test_the_later_steps_follow(self):
        _, shown, result, _, before = self.session("sed -i 's/constant 1 /constant 21 /'",
                                                   "edit 1", "show", "run", "undo", "show")
        self.assertEqual(shown["output"], "builtin.module(canonicalize)\n")
        self.assertIn("constant 42", result["output"])
        self.assertEqual(before["output"], "builtin.module(cse,canonicalize)\n")

    def test_an_edit_that_does_not_parse_is_opened_again(self):
        editor = "sed -i 's/BROKEN/addi/; t; s/arith.addi/arith.BROKEN/; s/@twice/@edited/'"
        refused, shown, again, result = self.session(editor, "edit 1", "show", "edit", "run")
        self.assertEqual(refused["error"]["kind"], "parse")
        self.assertEqual(shown["output"], "builtin.module(cse,canonicalize)\n")
        self.assertIn("BROKEN", (self.folder / "mlirsh" / "rejected-edit.mlir").read_text())
        self.assertTrue(again["ok"])
        self.assertIn("@edited", result["output"])


if __name__ == "__main__":
    unittest.main()
