"""`fuzz`, and --tests."""
import os
import pathlib
import re
import unittest

from harness import ATTACHED, FAULTY, FAULTY_PLUGIN, INPUTS, Case, Live, records, shell

SEEDS = """func.func @scale(%x: i32) -> i32 {
  %c = arith.constant 2 : i32
  %r = arith.muli %x, %c : i32
  return %r : i32
}
func.func @nothing(%x: i32) -> i32 {
  %r = arith.subi %x, %x : i32
  return %r : i32
}
"""
TEST = """// RUN: mlir-opt %s --split-input-file --PASS | FileCheck %s
// CHECK-LABEL: @add
// CHECK: arith.addi
func.func @add(%x: i32, %y: i32) -> i32 {
  %r = arith.addi %x, %y {faulty.miscompile} : i32
  return %r : i32
}
// -----
// CHECK-LABEL: @same
func.func @same(%x: i32) -> i32 {
  return %x : i32
}
"""


class Fuzzing(Case):
    def live(self, passes, *flags, text=SEEDS):
        self.write("in.mlir", text)
        live = self.enterContext(Live(*flags, program=FAULTY))
        for command in "set timeout 120", "load in.mlir", f"add {passes}":
            live.ok(command)
        return live

    def test_it_finds_what_check_misses_and_saves_each_fault_once(self):
        live = self.live("faulty-forgetful")
        live.ok("check")
        before = live.ok("run")["output"]
        found = live.ask("fuzz --variants 400 --out found")
        self.assertEqual(found["error"]["kind"], "check")
        findings = found["result"]["findings"]
        self.assertEqual(len({(each["kind"], each["culprit"]) for each in findings}), len(findings))
        self.assertEqual(sorted(os.listdir("found")), sorted(os.path.basename(each["file"]) for each in findings))
        self.assertEqual(live.ok("run")["output"], before)
        for kind, culprit, command, failure in (("miscompile", "MultiplyToShift", "check", "check"),
                                                ("invalid", "SubtractItself", "run", "verifier")):
            finding = next(each for each in findings if each["kind"] == kind and culprit in each["culprit"])
            live.ok(f"load {finding['file']}")
            self.assertEqual(live.ask(command)["error"]["kind"], failure)

    def test_right_patterns_give_nothing_and_a_seed_gives_the_same(self):
        live = self.live("faulty-never")
        runs = []
        for seed in 1, 1, 2:
            live.ok(f"set seed {seed}")
            totals = live.ok("fuzz --variants 100")["result"]["totals"]
            runs.append([totals[key] for key in ("variants", "changed", "judged", "rewrites")])
        self.assertEqual(runs[0], runs[1])
        self.assertNotEqual(runs[0], runs[2])
        self.assertGreater(runs[0][2], 0)
        self.assertFalse(os.path.exists("findings"))

    def test_a_crash_is_one_finding_and_replaces_no_file(self):
        os.mkdir("findings")
        self.write("findings/crash-1.mlir", "mine")
        live = self.live("faulty-crash", text=SEEDS.replace("%x, %x :", "%x, %x {faulty.crash} :"))
        findings = live.ask("fuzz --variants 100")["result"]["findings"]
        self.assertEqual([each["file"] for each in findings], ["findings/crash-2.mlir"])
        self.assertEqual(pathlib.Path("findings/crash-1.mlir").read_text(), "mine")

    def test_a_pass_that_runs_away_is_stopped_early(self):
        live = self.live("faulty-memory", text=SEEDS.replace("%x, %x :", "%x, %x {faulty.memory} :"))
        finding, = live.ask("fuzz --variants 30")["result"]["findings"]
        self.assertRegex(finding["message"], "the limit is 384")

    def test_a_crash_on_a_program_that_is_undefined_is_dropped(self):
        live = self.live("faulty-crash", text="""func.func @f() {
          "cf.br"()[^next] {faulty.crash} : () -> ()
        ^next:
          llvm.unreachable
        }""")
        self.assertEqual(live.ask("run")["error"]["kind"], "crash")
        self.assertEqual(live.ok("fuzz --variants 2")["result"]["findings"], [])

    def test_a_body_that_cannot_be_written_is_not_blamed_on_a_pass(self):
        live = self.live("convert-linalg-to-loops", text="""func.func @f(%a: memref<2xi32>, %b: memref<i32>) {
          linalg.dot ins(%a, %a : memref<2xi32>, memref<2xi32>) outs(%b : memref<i32>)
          return
        }""")
        self.assertGreater(live.ok("fuzz --variants 60")["result"]["totals"]["judged"], 0)

    def test_in_an_attached_tool(self):
        findings = self.live("faulty-forgetful", *ATTACHED).ask("fuzz --variants 150")["result"]["findings"]
        self.assertIn("invalid", [each["kind"] for each in findings])

    def test_what_cannot_be_meant_is_refused(self):
        self.write("in.mlir", SEEDS)
        self.fails(shell("fuzz", flags=["in.mlir"]), "no steps")
        self.fails(shell("add cse", "fuzz --variants 0", flags=["in.mlir"]), "at least 1")
        self.fails(shell("fuzz --tests none/*.mlir"), "no test at none/*.mlir")
        self.fails(shell("fuzz --tests in.mlir"), "it runs no pass")
        self.fails(shell("check @f --tests in.mlir"), "no other argument")


class Suites(Case):
    def setUp(self):
        super().setUp()
        os.makedirs("tests/more")
        self.write("tests/good.mlir", TEST.replace("PASS", "cse"))
        self.write("tests/more/bad.mlir", TEST.replace("PASS", "faulty-miscompile"))
        self.write("tests/more/other.mlir", "// RUN: other-tool %s\n")

    def states(self, *commands):
        with Live(program=FAULTY) as live:
            *_, record = [live.ask(command) for command in commands]
        return record["ok"], {row["test"]: row["state"] for row in record["result"]["tests"]}

    def test_filecheck(self):
        self.assertEqual(self.states("filecheck --tests tests"), (False, {
            "tests/good.mlir": "passed", "tests/more/bad.mlir": "failed", "tests/more/other.mlir": "unjudged"}))
        self.assertEqual(self.states("filecheck --tests tests/g* tests/good.mlir"),
                         (True, {"tests/good.mlir": "passed"}))
        self.assertFalse(self.states("filecheck --tests tests/more/other.mlir")[0])

    def test_check_names_parts_as_load_takes_them(self):
        ok, states = self.states("check --tests tests")
        self.assertEqual((ok, [name for name, state in states.items() if state == "failed"]),
                         (False, ["tests/more/bad.mlir --chunk 1 --run 1"]))
        self.assertEqual(list(states.values()).count("passed"), 3)

    def test_the_sessions_pipeline_stands_in(self):
        self.assertFalse(self.states("add faulty-miscompile", "check --tests tests/good.mlir")[0])

    def test_coverage_has_three_kinds_of_pattern(self):
        with Live(program=FAULTY) as live:
            def coverage(passes, *changes):
                parts = [SEEDS.replace("-> i32 {", "-> i32 attributes {faulty.patterns} {").replace(*each)
                         for each in changes]
                self.write("t.mlir", f"// RUN: mlir-opt %s --split-input-file {passes}\n" + "// -----\n".join(parts))
                rows = live.ok("rewrites --summary --tests t.mlir")["result"]["patterns"]
                return {row["name"].removeprefix("faulty::"): (row["applied"], row["tried"], row.get("reason"))
                        for row in rows}

            self.assertEqual(coverage("--faulty-patterns", ("2 :", "3 :"), ("2 :", "5 :")),
                             {"DoubleToAdd": (0, 2, None), "AddToSubtract": (0, 0, None), "AddToShift": (0, 0, None)})
            self.assertEqual(coverage("--faulty-patterns", ("i32", "i64"), ("2 :", "3 :"))["DoubleToAdd"], (1, 2, None))
            self.assertIn("no operation that defines", coverage("--canonicalize", ("", ""))["MulIMulIConstant"][2])

    def test_fuzz(self):
        with Live(program=FAULTY) as live:
            live.ok("set timeout 120")
            found = live.ask("fuzz --variants 60 --tests tests/more")["result"]
        self.assertIn("faulty-miscompile", [each["culprit"] for each in found["findings"]])


class Explaining(Case):
    def test_a_line_of_the_file_is_followed(self):
        self.write("in.mlir", "// A comment\n\n" + SEEDS)
        with Live() as live:
            live.ok("load in.mlir")
            live.ok("add convert-arith-to-llvm")
            self.assertEqual([live.ok(f"inspect in.mlir:5 {step}")["result"]["op"]["name"] for step in (0, 1)],
                             ["arith.muli", "llvm.mul"])
            self.assertIn("arith.muli", live.ok("blame ./in.mlir:5")["output"])
            self.assertEqual(live.ok("why in.mlir:9 0")["result"]["op"], "arith.subi")
            self.assertEqual(live.ok("exec @scale 4 --at in.mlir:4")["output"], "2\n")
            for line, reason in ("in.mlir:1", "no op has"), ("other.mlir:5", "not from other.mlir"), ("x", "FILE:LINE"):
                self.assertIn(reason, live.ask(f"inspect {line}")["error"]["message"])

    def test_the_handles_of_a_script(self):
        script = (INPUTS / "kernels" / "matmul.transform.mlir").read_text()
        self.write("script.mlir", re.sub(r"(?s)\) \{\n.*transform.yield", """) {
          %found = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
          %tiled,
            %loops:2 = transform.structured.tile_using_for %found tile_sizes [1, 1, 0]
            : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
          transform.structured.vectorize %loops#1 : !transform.any_op
          transform.yield""", re.sub(r"@__transform_main\(%\w+", "@__transform_main(%root", script)))
        with Live() as live:
            for command in f"load {INPUTS}/kernels/matmul.mlir", "define script < script.mlir", "add script":
                live.ok(command)
            self.assertRegex(live.ask("run")["error"]["message"],
                             r"script.mlir:\d+:\d+, in transform.structured.vectorize; its handle held scf.for")
            loops = live.ok("find scf.for 1.2")["result"]["matches"]
            self.assertEqual([live.ok(f"inspect {name} 1.2")["result"]["matches"] for name in ("%loops", "%loops#1")],
                             [loops[:1], loops[1:2]])
            self.assertEqual(live.ok("inspect %found 1.1")["result"]["matches"],
                             live.ok("find linalg.matmul 0")["result"]["matches"])
            self.assertIn("%loops#0, %loops#1, %root, %tiled", live.ask("inspect %found 1.2")["error"]["message"])

    def test_a_crash_has_its_line_and_its_op(self):
        self.write("in.mlir", TEST.replace("faulty.miscompile", 'faulty.pattern = "abort"'))
        source = (INPUTS.parent / "faulty" / "Faulty.cpp").read_text().split("\n")
        for flags in [FAULTY_PLUGIN], ATTACHED:
            message = records("load in.mlir", "add faulty-pattern", "run", flags=flags)[-1]["error"]["message"]
            self.assertIn("abort()", source[int(re.search(r"Misbehave.* at .*Faulty.cpp:(\d+)", message)[1]) - 1])
            self.assertRegex(message, "Misbehave on arith.addi at .*in.mlir:5")

    def test_a_run_line_may_load_the_plugin_that_is_loaded(self):
        for name, is_ignored in ("libfaulty", False), ("libother", True):
            self.write("in.mlir", TEST.replace("--PASS", f"--load-pass-plugin=%libs/{name}%shlibext --cse"))
            self.assertEqual("ignores" in shell("load in.mlir --run", flags=[FAULTY_PLUGIN]).stderr, is_ignored)

    def test_ops_have_help(self):
        one, dialect, linalg, typo = records("help arith.addi", "help scf", "help linalg.matmul", "help arith.addii")
        for words in "Integer addition", "$lhs `,` $rhs", "  lhs: ", "overflowFlags: ":
            self.assertIn(words, one["output"])
        self.assertEqual(one["result"]["passes"], ["convert-to-llvm", "cse", "canonicalize"])
        self.assertNotIn("<td>", one["output"] + linalg["output"])
        self.assertIn("scf.for", [op["name"] for op in dialect["result"]["ops"]])
        self.assertIn("did you mean 'arith.addi'", typo["error"]["message"])

    def test_an_issue_has_what_it_takes_to_see_the_fault(self):
        self.write("in.mlir",
                   "// ```\n" + TEST.split("// -----")[0].replace("miscompile}", "miscompile, faulty.crash}"))
        with Live(program=FAULTY) as live:
            live.ok("load in.mlir")
            for step, words in ("faulty-miscompile", "exec @add"), ("faulty-crash", "The stack"):
                live.ok(f"add {step}")
                issue = live.ok("export issue -")["output"]
                for wanted in words, "````mlir\n// ```", "input.mlir", f"func.func({step})", "mlirsh 0.":
                    self.assertIn(wanted, issue)
                live.ok("undo")
            live.ok("add cse")
            self.assertIn("nothing to report", live.ask("export issue -")["error"]["message"])


if __name__ == "__main__":
    unittest.main()
