"""--opt, with mlir-opt as the tool."""
import os
import re
import signal
import unittest

from harness import FAULTY_PLUGIN, INPUTS, MLIRSH, OPT, Case, call, records, shell, triggering

LOOPS = INPUTS / "loops.mlir"
DEAD = """func.func @f() {
  %dead = arith.constant 1 : i8
  return
}
"""
PRINTS = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.print
    transform.yield
  }
}
"""


class Tool(Case):
    TEXT = """func.func @f(%x: i32) -> i32 {
      %a = "test.op_a"(%x) {attr = 10 : i32} : (i32) -> i32
      %b = test.constant {value = 4 : i32} : i32
      %dead = arith.constant 1 : i8
      return %a : i32
    }"""

    def ask(self, *commands, text=None, flags=()):
        self.write("t.mlir", text or self.TEXT.replace('test.constant {value = 4 : i32} : i32',
                                                       '"test.constant"() {value = 4 : i32} : () -> i32'))
        return records(*commands, flags=["--opt", OPT, "--outside", *flags, "t.mlir"])[1:]

    def test_builtin_types_that_hold_a_dialects_own(self):
        text = """func.func private @f(vector<4x!llvm.ptr>, memref<4x!test.memref_element>,
          memref<4xf32, strided<[2]>, #gpu.address_space<workgroup>>,
          memref<4xvector<2x!llvm.ptr>, affine_map<(d0) -> (d0 + 1)>>)"""
        self.assertEqual(self.ask("run", text=text)[0]["output"], call(OPT, "t.mlir").stdout)

    def test_its_own_dialect_and_passes(self):
        _, ran, changed, counted, found, exported, dumped, blamed = self.ask(
            "add -test-greedy-patterns -affine-loop-tile", "run", "diff 1", "stats", "find test.* 0",
            "export command -", "dump", "blame test.op_b")
        expected = call(OPT, "t.mlir", "-test-greedy-patterns").stdout
        self.assertIn("test.op_b", expected)
        self.assertEqual(ran["output"], expected)
        self.assertRegex(changed["output"], r"\n\+.*test.op_b")
        self.assertEqual(counted["result"]["ops"]["test.op_b"], 1)
        self.assertEqual([(each["line"], each["symbol"]) for each in found["result"]["matches"]],
                         [(3, "f"), (4, "f")])
        self.assertEqual(call("sh", "-c", exported["output"]).stdout, expected)
        self.assertIn("Pass Manager with 2 passes", dumped["output"])
        self.assertIn("made in step 1", blamed["output"])
        self.assertIn("test-greedy-patterns\n", call(MLIRSH, "--opt", OPT, "--complete", "add test-gr").stdout)

    def test_searches(self):
        suggested, _, bisected = self.ask("suggest test.op_a --all", "add cse,test-greedy-patterns",
                                          "bisect ! grep -q op_a")
        self.assertIn("test-greedy-patterns", suggested["output"])
        self.assertEqual(bisected["result"]["step"], 2)
        text = LOOPS.read_text() + triggering("crash")
        _, crashed, reduced = self.ask("add cse,func.func(faulty-crash)", "run", "reduce", text=text,
                                       flags=[FAULTY_PLUGIN])
        self.assertEqual((crashed["error"]["kind"], crashed["error"]["step"]), ("crash", 2))
        self.assertLessEqual(reduced["result"]["lines"], 8)

    def wrapper(self, script):
        """A tool that is a shell script around mlir-opt."""
        self.write("tool", f'#!/bin/sh\nOPT="{OPT}"\n{script}\n')
        os.chmod("tool", 0o755)
        return ["--opt", "./tool", "--outside"]

    def beside(self, *commands, text, tool=None):
        self.write("t.mlir", text)
        return records(*commands, flags=[*(tool or ["--opt", OPT]), "--outside", "t.mlir"])[1:]

    def test_reduce_keeps_the_aliases_that_attributes_need(self):
        text = (INPUTS / "tool-aliases.mlir").read_text()
        *_, reduced = self.beside("define p ! ! grep -q tbaa_tag && echo 'module {}'", "add p", "reduce", text=text)
        self.assertLessEqual(reduced["result"]["lines"], 10)

    def test_locations_name_the_file_and_strings_stay(self):
        text = 'module attributes {a.src = "<stdin>"} {}'
        _, ran = self.beside("set debug-info on", "run", text=text)
        self.assertEqual(ran["output"], call(OPT, "t.mlir", "--mlir-print-debuginfo").stdout)

    def test_a_reproducer_brings_its_pipeline(self):
        text = DEAD + """{-# external_resources: {mlir_reproducer: {
          pipeline: "builtin.module(cse)", disable_threading: true, verify_each: true}} #-}"""
        self.assertEqual(self.beside("run", text=text)[0]["output"], call(OPT, "t.mlir", "--run-reproducer").stdout)

    def test_a_nested_program_gets_only_its_ops(self):
        text = "func.func @x_a(){return}\nmodule @in { func.func @x_c(){return} }"
        ran = self.beside(f"define p ! sed s/@x_/@y_/ | {OPT}", "add func.func(p)", "run", text=text)[-1]
        self.assertEqual(re.findall(r"@\w+", ran["output"]), ["@y_a", "@in", "@x_c"])

    def test_only_a_change_of_a_resource_is_a_change(self):
        text = """func.func @f() -> tensor<1xi32> {
          %0 = arith.constant dense_resource<blob> : tensor<1xi32>
          return %0 : tensor<1xi32>
        }
        {-# dialect_resources: {builtin: {blob: "0x0400000007000000"}} #-}"""
        listed = self.beside("define p ! sed s/07000000/08000000/", "add cse,strip-debuginfo,p", "run", "list",
                             text=text)[-1]
        self.assertEqual([row["state"] == "changed" and "only" not in row for row in listed["result"]["steps"]],
                         [False, False, True])

    def test_diagnostics_are_records(self):
        self.write("bad.mlir", "func.func @f() -> i32 {\n  return\n}")
        failed = self.beside("load bad.mlir", text=DEAD)[0]
        first = failed["diagnostics"][0]
        self.assertEqual((first["severity"], first["file"], first["line"]), ("error", "bad.mlir", 2))
        self.assertIn("see current operation", first["notes"][0]["message"])

    def test_a_message_keeps_each_character(self):
        self.write("Å….mlir", '"Åà….op"() : () -> ()')
        first = self.beside("load Å….mlir", text=DEAD)[0]["diagnostics"][0]
        self.assertEqual((first["file"], first["line"]), ("Å….mlir", 1))
        self.assertIn(first["message"], call(OPT, "Å….mlir").stderr.split("error: ")[1].split("\n"))

    def test_what_a_pass_prints_is_no_part_of_the_ir(self):
        self.write("t.mlir", PRINTS)
        expected = call(OPT, "t.mlir").stdout
        for commands in ["run"], ["print"], ["ir-printing after", "run"]:
            with self.subTest(commands):
                done = shell("add transform-interpreter", *commands, flags=["--opt", OPT, "--outside", "t.mlir"])
                self.assertEqual(self.succeeds(done), expected)
                self.assertEqual(done.stderr.count("IR printer"), 1)

    def test_a_tool_that_cannot_open_our_files(self):
        tool = self.wrapper("""for word; do shift; set -- "$@" "$(echo "$word" | sed s,/proc/,/absent/,)"; done
          exec "$OPT" "$@" """)
        self.assertEqual(self.beside("add cse", "run", text=DEAD, tool=tool)[-1]["output"],
                         call(OPT, "t.mlir", "-cse").stdout)

    def test_a_tool_that_writes_nothing_fails_the_step(self):
        self.write("t.mlir", DEAD)
        for said in "", "echo done;":
            tool = self.wrapper(f'case "$*" in *cse*) {said} exit 0;; esac; exec "$OPT" "$@"')
            for command in "run", "save o.mlir":
                with self.subTest((said, command)):
                    self.fails(shell("add cse", command, flags=[*tool, "t.mlir"]), "step 1, cse", "wrote no IR")
                    self.assertFalse(os.path.exists("o.mlir"))

    def test_a_tool_that_does_not_start_says_why(self):
        tool = self.wrapper("echo 'libMine.so: cannot open shared object file' >&2; exit 127")
        self.assertIn("libMine.so", shell("passes", flags=tool).stderr)

    def test_a_pipeline_with_an_unregistered_pass_is_not_expanded(self):
        tool = self.wrapper("""{ "$OPT" "$@" 2>&1 >&3 | sed s/expand-realloc/hidden-pass/ >&2; } 3>&1""")
        error = self.beside("add buffer-deallocation-pipeline", "expand 1", text=DEAD, tool=tool)[-1]["error"]
        self.assertEqual(error["kind"], "unsupported")
        self.assertIn("hidden-pass is not registered", error["message"])

    def test_exec_does_not_try_every_pass_of_a_large_tool(self):
        tool = self.wrapper("""echo >> calls; case "$*" in
          *--help*) "$OPT" "$@" | awk '{ print } /^    Passes:/ {
            for (i = 0; i < 400; i++) print "      --toy-" i " - A pass" }';;
          *) exec "$OPT" --allow-unregistered-dialect "$@";; esac""")
        text = 'func.func @f() { "toy.print"() : () -> ()\n return }'
        error = self.beside("exec @f", text=text, tool=tool)[-1]["error"]
        self.assertRegex(error["message"], r"(?s)toy.print.*lower llvm")
        self.assertLess(os.path.getsize("calls"), 20)

    def test_a_crash_behind_a_launcher(self):
        for status, number in (250, 6), (139, 11):
            tool = self.wrapper(f'case "$*" in *cse*) exit {status};; esac; exec "$OPT" "$@"')
            error = self.beside("add cse", "run", text=DEAD, tool=tool)[-1]["error"]
            self.assertEqual(error["kind"], "crash")
            self.assertIn(signal.Signals(number).name, error["message"])

    def test_types_that_this_mlir_does_not_know(self):
        tool = self.wrapper("""case "$*" in
          *--help*) "$OPT" "$@" | grep -v generate-reproducer;;
          *op-generic*) "$OPT" "$@" | sed s/i8/f3E1M1/g;;
          *) exec "$OPT" "$@";; esac""")
        before, _, ran, after = self.beside("find arith.constant", "add cse", "run", "stats", text=DEAD, tool=tool)
        self.assertEqual([(each["line"], each["symbol"]) for each in before["result"]["matches"]], [(3, "f")])
        self.assertEqual(ran["output"], call(OPT, "t.mlir", "-cse").stdout)
        self.assertEqual(after["result"]["ops"]["func.return"], 1)

    def test_time_is_that_of_the_passes(self):
        tool = self.wrapper("""case "$*" in *--mlir-timing*) "$OPT" "$@" 2>/dev/null; cat >&2 <<END
===---===
   ... Execution time report ...
===---===
  ----User Time----  ----Wall Time----  ----Name----
    9.0000 ( 10.0%)    9.0000 ( 10.0%)  Parser
   50.0000 ( 50.0%)   25.0000 ( 50.0%)  'func.func' Pipeline
   50.0000 ( 50.0%)   25.0000 ( 50.0%)    CSE
   90.0000 (100.0%)   90.0000 (100.0%)  Total
END
          ;; *) exec "$OPT" "$@";; esac""")
        ran = self.beside("add cse", "run", text=DEAD, tool=tool)[-1]
        self.assertEqual(ran["result"]["timing"][0]["seconds"], 25)

    def test_calls_of_the_tool(self):
        tool = self.wrapper('echo >> calls; exec "$OPT" "$@"')
        self.write("t.mlir", DEAD)
        for last, count in ([], 3), (["list"], 6):  # Help and loading, and then one call or one a step and a print.
            self.write("calls", "")
            ran = shell("add cse,canonicalize,symbol-dce", "run", *last, flags=[*tool, "t.mlir"])
            self.assertIn(call(OPT, "t.mlir", "-cse").stdout, ran.stdout)
            self.assertEqual(os.path.getsize("calls"), count)

    def test_the_tools_own_flags_come_along(self):
        tool = self.wrapper("""for word; do shift; case $word in
            --tidy=yes) set -- "$@" --mlir-print-op-generic;;
            --help) echo '  --tidy=<string> - Tidy'; set -- "$@" --help;;
            *) set -- "$@" "$word";; esac; done; exec "$OPT" "$@" """)
        text = "// RUN: my-opt %s --tidy=yes -cse\n" + DEAD
        for command in "add my-opt t.mlir --tidy yes -cse", "load t.mlir --run":
            plain, _, ran, exported, script = self.beside("run", command, "run", "export command -",
                                                          "export script -", text=text, tool=tool)
            self.assertNotIn('"func.func"', plain["output"])
            self.assertEqual(ran["output"], call("./tool", "t.mlir", "--tidy=yes", "-cse").stdout)
            self.assertEqual(call("sh", "-c", exported["output"]).stdout, ran["output"])
            self.assertIn("--tidy=yes", script["output"])

    def test_with_the_verifier_off_invalid_ir_goes_on(self):
        flags = ["--opt", OPT, FAULTY_PLUGIN]
        text = """func.func @f() attributes {faulty.signature} { return }
          func.func @g() { call @f() : () -> () return }"""
        ran = self.beside("verifier off", "add func.func(faulty-signature),symbol-privatize", "run",
                          text=text, tool=flags)[-1]
        self.assertIn("(index) -> ()", ran["output"])
        self.assertEqual(ran["output"], call(OPT, FAULTY_PLUGIN, "t.mlir", "--verify-each=false", "--pass-pipeline="
                                             "builtin.module(func.func(faulty-signature),symbol-privatize)").stdout)
        # Bytecode would give another value to this use outside its value's region.
        ran = self.beside("verifier off", "add func.func(faulty-invalid),symbol-privatize", "run",
                          text=triggering("invalid"), tool=flags)[-1]
        self.assertIn('"affine.store"(%0, %arg0, %arg1)', ran["output"])

    def test_a_tool_that_is_missing_or_no_opt(self):
        self.fails(shell("show", flags=["--opt", "no-such-opt"]), "cannot start no-such-opt")
        self.fails(shell("show", flags=["--opt", "true"]), "not like mlir-opt")


if __name__ == "__main__":
    unittest.main()
