"""Plugins, IRDL, defined passes and embedding."""
import os
import shutil
import unittest

from demo_plugin import DEMO, PLUGIN, plugin_flags
from harness import BUILD, FAULTS, FAULTY, INPUTS, MLIRSH, OPT, ROOT, Case, Live, call, opt, records, shell

LOOPS = INPUTS / "loops.mlir"
EXAMPLES = ROOT / "examples"


class Plugins(Case):
    def test_the_answer_is_mlir_opts(self):
        pipeline = "builtin.module(func.func(expand-scale{factor=5}))"
        done = shell("add -expand-scale=factor=5", "show", "run", flags=[DEMO, *plugin_flags()])
        self.assertEqual(self.succeeds(done), pipeline + "\n" + opt(DEMO, pipeline, *plugin_flags()).stdout)

    def test_they_take_part_in_everything(self):
        _, helped, dialects, suggested, lowered, ran, _, traced = records(
            "help expand-scale", "dialects", "suggest demo", "lower", "exec 21",
            "debug push demo greedy-rewriter", "run 1", flags=[DEMO, *plugin_flags()])
        self.assertEqual(helped["result"]["pass"]["options"][0]["default"], "2")
        self.assertIn("demo", dialects["result"]["dialects"])
        self.assertTrue(suggested["output"].startswith("func.func(expand-scale)"))
        self.assertEqual(lowered["result"]["added"][0]["text"], "func.func(expand-scale)")
        self.assertEqual(ran["output"], "42\n")
        self.assertRegex(traced["log"], r"scaling by 2\n(.* is in .*\n)?.greedy-rewriter. demo::ScaleToMultiply on")
        self.assertEqual(call(MLIRSH, *plugin_flags(), "--complete", "add expand-scale{f").stdout, "factor\n")

    def test_only_the_pushed_debug_type_prints(self):
        done = shell("add expand-scale", "debug push nothing-has-this", "run", flags=[DEMO, *plugin_flags()])
        self.assertIn("without assertions", done.stderr)
        self.assertNotIn("scaling by", done.stderr)

    def test_reload_after_a_rebuild(self):
        shutil.copy(PLUGIN, "p.so")
        with Live(DEMO, *plugin_flags("p.so")) as live:
            live.receive()
            for command in ("add expand-scale", "mark m", "set generic on"):
                live.ok(command)
            self.assertIn("value = 2", live.ok("run")["output"])
            os.unlink("p.so")
            shutil.copy(BUILD / "test" / "libdemo-rebuilt.so", "p.so")
            live.ok("reload")
            self.assertIn("value = 3", live.ok("run")["output"])
            live.ok("goto m")
            self.assertIn("value = 3", live.ok("print")["output"])
            self.assertIn("default: 3", live.ok("help expand-scale")["output"])

    def test_a_bad_plugin(self):
        self.write("bad.so", "text")
        self.fails(shell("show", flags=["--load-pass-plugin=bad.so"]), "cannot load the pass plugin")

    def test_irdl(self):
        self.write("d.mlir", "irdl.dialect @mine { irdl.operation @op {\n"
                             "%t = irdl.is i32\n irdl.results(r: %t) } }")
        flags = ["--irdl-file=d.mlir"]
        self.write("m.mlir", '%0 = "mine.op"() : () -> i32')
        self.assertEqual(shell("load m.mlir", "run", flags=flags).stdout, call(OPT, "m.mlir", *flags).stdout)
        self.assertIn("mine\n", shell("dialects", flags=flags).stdout)
        self.write("m.mlir", '%0 = "mine.op"() : () -> i8')
        self.fails(shell("load m.mlir", flags=flags), "expected 'i32'")


class Define(Case):
    def test_a_pipeline_is_one_step_that_mlir_opt_can_still_run(self):
        _, _, _, listed, shown, _, _, again = records(
            "define tidy cse,affine-loop-tile", "add tidy,func.func(tidy)", "list", "show",
            "define tidy sccp", "remove", "run", flags=[LOOPS])
        self.assertEqual(len(listed["result"]["steps"]), 2)
        self.assertEqual(shown["output"], "builtin.module(cse,func.func(affine-loop-tile,cse,affine-loop-tile))\n")
        self.assertEqual(again["output"], opt(LOOPS, "builtin.module(sccp)").stdout)
        self.fails(shell("define cse sccp"), "already a registered")

    def test_a_program_is_a_pass_like_any_other(self):
        setup = ["define swap ! sed s/addi/subi/ | tee -a seen", "add cse,swap,func.func(swap),canonicalize"]
        done = shell(*setup, "timing on", "run", "run --quiet", "ir-printing after", "run 2 --quiet",
                     "help swap", flags=[LOOPS])
        self.assertNotIn("addi", self.succeeds(done).split("swap")[0])
        self.assertRegex(done.stderr, r"(?s)%  swap\n.*IR Dump After swap \(swap\)")
        self.assertEqual((self.folder / "seen").read_text().count("module {"), 2)
        command = self.succeeds(shell(*setup, "export command -", flags=[LOOPS]))
        self.assertTrue(done.stdout.startswith(self.succeeds(call("sh", "-c", command))))

    def test_a_program_that_fails(self):
        for command, words in (("echo no luck >&2; exit 3", ["no luck", "status 3"]),
                               ("echo nonsense", ["does not parse"]), ("true", ["printed no IR"])):
            self.fails(shell(f"define p ! {command}", "apply p", flags=[LOOPS]), "step 1, p, failed", *words)

    def test_a_program_never_sees_invalid_ir(self):
        padding = "".join(f"func.func private @f{i}()\n" for i in range(3000))
        path = self.write("m.mlir", padding + (FAULTS / "invalid.mlir").read_text())
        self.fails(shell("define p ! touch ran; cat", "add faulty-invalid,p", "run",
                         flags=[path], program=FAULTY), "verifier")
        self.assertFalse(os.path.exists("ran"))

    def test_a_program_keeps_resources(self):
        path = self.write("w.mlir", """module attributes {a.c = dense_resource<blob> : tensor<1xi32>} {}
            {-# dialect_resources: {builtin: {blob: "0x0400000001000000"}} #-}""")
        self.assertEqual(shell("define p ! cat", "add p,p", "run", flags=[path]).stdout, call(OPT, path).stdout)

    def test_patterns_follow_their_file_at_reload(self):
        script = self.write("my patterns.mlir", (EXAMPLES / "double.pdl.mlir").read_text())
        self.write("m.mlir", "func.func @f(%x: i32) -> i32 { %y = arith.addi %x, %x : i32 return %y : i32 }")
        with Live("m.mlir") as live:
            live.receive()
            live.ok("define double < 'my patterns.mlir'")
            live.ok("add double")
            self.assertIn("arith.shli", live.ok("run")["output"])
            script.write_text(script.read_text().replace("shli", "shrui"))
            live.ok("reload")
            result = live.ok("run")["output"]
            self.assertIn("arith.shrui", result)
            self.assertEqual(call("sh", "-c", live.ok("export command -")["output"]).stdout, result)

    def test_a_transform_script(self):
        self.succeeds(shell(f"define tile < {EXAMPLES}/tile.transform.mlir", "add tile",
                            "assert scf.for == 1", "check", flags=[EXAMPLES / "matmul.mlir"]))
        self.fails(shell(f"define p < {LOOPS}"), "neither")


class Embedding(Case):
    def test_a_pass_in_c(self):
        done = call(BUILD / "test" / "examples" / "embedded" / "my-shell", LOOPS,
                    stdin="add count-ops,canonicalize\nshow\ndebug push greedy-rewriter\nrun\n")
        self.assertRegex(self.succeeds(done), r"(?s)func.func\(count-ops\).*attributes {ops = 6 : i64}")
        self.assertIn("AddIAddConstant", done.stderr)


if __name__ == "__main__":
    unittest.main()
