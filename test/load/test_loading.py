"""Reproducers and logs."""
import unittest

from harness import FAULTY, FAULTY_PLUGIN, INPUTS, Case, opt, records, shell, triggering

LOOPS = INPUTS / "loops.mlir"


class Reproducers(Case):
    def test_a_crash_reproducer_brings_its_pipeline(self):
        opt(self.write("m.mlir", triggering("fail")), "builtin.module(cse,func.func(faulty-fail))", FAULTY_PLUGIN,
            "--mlir-pass-pipeline-crash-reproducer=r.mlir")
        self.fails(shell("add sccp", "load r.mlir", "run", program=FAULTY), "step 2, func.func(faulty-fail")

    def test_an_unknown_pass_leaves_the_module(self):
        self.write("r.mlir", """func.func private @f()
            {-# external_resources: {mlir_reproducer: {pipeline: "builtin.module(mine)"}} #-}""")
        done = shell("load r.mlir", "run")
        self.assertIn("@f", self.succeeds(done))
        self.assertIn("warning", done.stderr)


class Logs(Case):
    CALLER = """func.func @caller(%x: i32) -> i32 {
      %m = arith.index_cast %x : i32 to index
      %n = affine.apply affine_map<(d0) -> (d0 + 1)>(%m)
      "vector.print"(%n) : (index) -> ()
      %y = call @twice(%x) : (i32) -> i32
      return %y : i32
    }"""

    def log(self, pipeline, *flags):
        path = self.write("m.mlir", LOOPS.read_text() + self.CALLER)
        done = opt(path, f"builtin.module({pipeline})", "--mlir-disable-threading", *flags)
        return self.write("log", "noise before\n" + done.stderr + done.stdout)

    def test_lone_functions_and_nested_passes(self):
        log = self.log("sccp,func.func(cse),symbol-dce,inline", "--mlir-print-ir-after-all")
        _, listed, printed, counted, scale, whole, refused = records(
            f"load --log {log}", "list", "print 2 @caller", "stats 2", "diff 2 @scale", "diff 3", "run")
        steps = [(row["text"], row.get("state")) for row in listed["result"]["steps"]]
        self.assertEqual(steps, [("sccp", None), ("cse on 3 ops", "changed"), ("symbol-dce", "unchanged"),
                                 ("inline", "changed")])
        self.assertTrue(printed["output"].startswith("func.func @caller"))
        self.assertEqual(counted["result"]["ops"]["func.call"], 1)
        self.assertEqual(scale["result"], {"removed": 3, "added": 1})
        self.assertEqual(whole["result"], {"removed": 0, "added": 0})
        self.assertIn("read-only", refused["error"]["message"])

    def test_stats_compare_a_function_with_itself(self):
        log = self.log("cse,func.func(cse)", "--mlir-print-ir-after-all")
        self.assertEqual(records(f"load --log {log}", "stats 1 2")[1]["result"]["difference"], {})

    def test_dumps_before_give_step_0_and_the_result_is_not_a_dump(self):
        log = self.log("cse", "--mlir-print-ir-before-all", "--mlir-print-ir-after-all")
        _, changed, last = records(f"load --log {log}", "diff", "print")
        self.assertEqual(changed["result"]["removed"], 5)
        self.assertEqual(last["output"].count("module {"), 1)

    def states(self, log):
        return [row.get("state") for row in records(f"load --log {log}", "list")[1]["result"]["steps"]]

    def test_every_way_of_printing_tells_the_same(self):
        for flags in ([], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"],
                      ["--mlir-print-op-generic", "--mlir-print-debuginfo"], ["--mlir-print-ir-before-all"]):
            with self.subTest(flags):
                log = self.log("cse,func.func(cse),symbol-dce,cse", "--mlir-print-ir-after-all", *flags)
                self.assertEqual(self.states(log)[1:], ["unchanged"] * 3)
                _, part, whole, last = records(f"load --log {log}", "stats 1 2", "diff 3", "stats 3 4")
                self.assertEqual((part["result"]["difference"], whole["output"], last["result"]["difference"]),
                                 ({}, "", {}))

    def test_a_function_dumped_before_its_pass(self):
        log = self.log("func.func(cse)", "--mlir-print-ir-before-all", "--mlir-print-ir-after-all")
        self.assertEqual(self.states(log), ["changed"])

    def test_the_first_module_after_lone_functions(self):
        log = self.log("func.func(sccp),lower-affine", "--mlir-print-ir-after-all")
        changed = records(f"load --log {log}", "diff")[1]
        self.assertRegex(changed["output"], r"(?m)^-.*affine.for")
        self.assertIn("only some symbols", changed["diagnostics"][0]["message"])

    def test_a_declaration_in_generic_form(self):
        self.write("m.mlir", "func.func private @f()")
        done = opt("m.mlir", "builtin.module(cse,func.func(cse),cse)", "--mlir-print-ir-after-all",
                   "--mlir-print-op-generic")
        self.assertEqual(self.states(self.write("log", done.stderr)), [None, "unchanged", "unchanged"])

    def test_functions_of_one_name_are_not_mixed_up(self):
        self.write("m.mlir", "module @a { func.func @f() { return } } module @b { func.func @f(%x: i8) { return } }")
        done = opt("m.mlir", "builtin.module(cse,builtin.module(func.func(cse)))", "--mlir-print-ir-after-all")
        self.assertEqual(self.states(self.write("log", done.stderr)), [None, "unchanged"])

    def test_what_is_no_log(self):
        self.fails(shell(f"load --log {LOOPS}"), "IR Dump After")

    def test_a_log_is_recognised(self):
        log = self.log("cse,cse", "--mlir-print-ir-after-all")
        self.assertEqual(self.succeeds(shell(f"load {log}", "list")).count("cse"), 2)
        one = self.write("one.mlir", opt(LOOPS, "builtin.module(cse)", "--mlir-print-ir-after-all").stderr)
        self.assertIn("module", self.succeeds(shell(f"load {one}", "add cse", "run")))


if __name__ == "__main__":
    unittest.main()
