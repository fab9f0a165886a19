"""suggest, lower, bisect and reduce."""
import concurrent.futures
import os
import re
import signal
import unittest

from harness import (FAULTS, FAULTY, FAULTY_PLUGIN, INPUTS, OPT, REPORTS, ROOT, TRANSLATE, Case, Live, call, opt,
                     records, shell, triggering, wait_until)
from lowering import lowering_problems

LOOPS = INPUTS / "loops.mlir"
MATMUL = ROOT / "examples" / "matmul.mlir"
PROGRAMS = ROOT / "test" / "programs"
PROGRAMS_FOR_21 = {"decompose", "pack", "tensors", "tosa"}
PROGRAMS_FOR_22 = {"math"}


class Suggest(Case):
    def test_it_lists_exactly_the_passes_that_change_the_ir(self):
        environment = dict(os.environ, TMPDIR=str(self.folder))
        _, passes, found = records("passes", "suggest --all", flags=[LOOPS], env=environment)
        self.assertEqual((os.listdir(), found["log"], found["diagnostics"]), ([], "", []))
        texts = [each["text"] for each in found["result"]["suggestions"]]
        listed = {re.sub(r".*\(|[{)].*", "", text) for text in texts}
        source = call(OPT, LOOPS).stdout

        def changes(name):
            for pipeline in (name, f"func.func({name})"):
                done = opt(LOOPS, f"builtin.module({pipeline})", env=environment)
                if not re.search("unable to schedule|did you intend to nest", done.stderr):
                    return done.returncode == 0 and done.stdout != source
            return False
        names = [each["name"] for each in passes["result"]["passes"]]
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            self.assertEqual(listed, {name for name, yes in zip(names, pool.map(changes, names)) if yes})
        self.assertEqual(texts[:3], ["lower-affine", "canonicalize", "inline"])
        self.succeeds(shell(*(f"add {text}" for text in texts)))

    def test_for_an_op(self):
        lines = self.succeeds(shell("suggest affine.for", flags=[LOOPS])).split("\n")
        self.assertRegex(lines[0], r"^lower-affine +19 -> \d+ ops: -1 affine.for")
        self.assertFalse([line for line in lines if line.startswith("cse ")])

    def test_passes_that_hang_or_crash_do_not_stop_it(self):
        hung = self.succeeds(shell("set timeout 0.1", "suggest", flags=[FAULTS / "hang.mlir"], program=FAULTY))
        self.assertRegex(hung, r"(?m)^faulty-hang +timed out")
        found = records("suggest", flags=[FAULTS / "crash.mlir"], program=FAULTY)[1]["result"]
        self.assertIn("func.func(faulty-crash)", [each["text"] for each in found["unfinished"]])

    def test_a_failure_to_legalize_names_the_pass_that_helps(self):
        self.fails(shell("add tosa-to-linalg", "run", flags=[REPORTS / "tosa-pool-not-legalized.mlir"]),
                   "insert 1 func.func(tosa-to-linalg-named)")


class Lower(Case):
    def assert_print_right(self, names):
        for name in sorted(names):
            with self.subTest(name):
                path = PROGRAMS / f"{name}.mlir"
                words = path.read_text().split("\n")[0].removeprefix("// Prints:").split()
                expected = r"\s+".join(map(re.escape, words)) + r"\s*"
                self.assertEqual(lowering_problems(path, "main", "void", expected), [])

    def test_programs(self):
        names = {path.stem for path in PROGRAMS.glob("*.mlir")} - PROGRAMS_FOR_21 - PROGRAMS_FOR_22
        self.assertGreater(len(names), 10)
        self.assert_print_right(names)

    def test_programs_for_mlir_21(self):
        self.assert_print_right(PROGRAMS_FOR_21)

    def test_programs_for_mlir_22(self):
        self.assert_print_right(PROGRAMS_FOR_22)

    def test_no_step_is_spare(self):
        steps = [each["text"] for each in records("lower", flags=[MATMUL])[1]["result"]["added"]]
        self.assertFalse({"canonicalize", "cse", "inline"} & set(steps))
        for spare in range(len(steps)):
            rest = ",".join(steps[:spare] + steps[spare + 1:])
            done = shell(f"add {rest}", "run", flags=[MATMUL])
            self.assertTrue(done.returncode or call(TRANSLATE, "--mlir-to-llvmir", stdin=done.stdout).returncode)

    def test_other_targets(self):
        for path, target, absent in ((MATMUL, "affine", "linalg"), (MATMUL, "scf", "linalg"),
                                     (LOOPS, "cf", "scf"),
                                     (REPORTS / "tosa-pool-not-legalized.mlir", "linalg", "tosa")):
            self.succeeds(shell(f"lower {target}", f"assert {target} >= 1", f"assert {absent} == 0",
                                "assert llvm == 0", flags=[path]))

    def test_emitc(self):
        self.succeeds(shell("lower emitc", "assert emitc >= 1", "assert arith == 0", "assert llvm == 0", flags=[LOOPS]))

    def test_stuck(self):
        path = self.write("m.mlir", LOOPS.read_text().replace("return\n", '"my.op"() : () -> ()\nreturn\n'))
        _, stuck, shown = records("lower", "show", flags=[path, "--allow-unregistered-dialect"])
        self.assertRegex(stuck["error"]["message"], r"this far: .*lower-affine.*\n.*remain: my.op \(1\)")
        self.assertEqual(shown["output"], "builtin.module()\n")

    def test_two_passes_that_undo_each_other_are_given_up(self):
        stuck = records("lower vector", flags=[LOOPS])[1]["error"]["message"]
        self.assertIn(stuck.count("convert-scf-to-cf"), (1, 2))


class Bisect(Case):
    def test_the_first_failing_step_even_if_later_ones_pass(self):
        found = records("add cse,lower-affine,convert-scf-to-cf,cse", "bisect ! ! grep -q scf.for",
                        "bisect ! true", "bisect ! false", "bisect ! no-such-program", flags=[LOOPS])
        self.assertEqual([each["result"].get("step") for each in found[2:5]], [2, None, 0])
        self.assertFalse(found[5]["ok"])


def padding(count):
    return "".join(f"  %p{i} = arith.constant {i} : i32\n  vector.print %p{i} : i32\n" for i in range(count))


class Reduce(Case):
    def reduce(self, text, pipeline, *setup):
        """The reduced IR, its pipeline and the failure that it keeps."""
        path = self.write("big.mlir", text)
        *_, reduced, printed, _, restored = records(*setup, f"add {pipeline}", "reduce", "print 0",
                                                    "undo", "print 0", flags=[path], program=FAULTY)
        self.assertTrue(reduced["ok"], reduced)
        self.assertEqual(restored["output"], call(OPT, path).stdout)
        # A miscompiled @main keeps its constants, so that it can still be run.
        most = 16 if reduced["result"]["failure"]["kind"] == "check" else 15
        self.assertLessEqual(reduced["result"]["lines"], most, printed["output"])
        small = self.write("small.mlir", printed["output"])
        return small, reduced["result"]["pipeline"], reduced["result"]["failure"]

    def test_a_crash_among_other_functions_and_passes(self):
        text = LOOPS.read_text() + triggering("crash") + MATMUL.read_text()
        small, pipeline, _ = self.reduce(text, "cse,convert-scf-to-cf,strip-debuginfo,faulty-crash{signal=11},cse")
        self.assertEqual(pipeline, "builtin.module(func.func(faulty-crash{signal=11}))")
        self.assertEqual(opt(small, pipeline, FAULTY_PLUGIN).returncode, -signal.SIGSEGV)

    def test_inside_one_large_function(self):
        text = triggering("crash")
        text = text.replace("  affine.for", padding(700) + "  affine.for %o = 0 to 3 {\n  affine.for")
        small, pipeline, _ = self.reduce(text.replace("  return", "  }\n  return"), "cse,faulty-crash")
        self.assertEqual(opt(small, pipeline, FAULTY_PLUGIN).returncode, -signal.SIGFPE)

    def test_among_many_blocks(self):
        blocks = "".join(f"  cf.br ^b{i}(%z : i16)\n^b{i}(%v{i}: i16):\n" for i in range(40))
        text = triggering("crash").replace("  affine.for", blocks + "  affine.for")
        self.reduce(text, "faulty-crash")

    def test_an_error_a_hang_and_a_miscompile(self):
        for text, pipeline, kind in (
                ((FAULTS / "invalid.mlir").read_text(), "faulty-invalid", "verifier"),
                (triggering("fail"), "faulty-fail", "pass"),
                (triggering("hang"), "symbol-dce,faulty-hang", "timeout"),
                ((FAULTS / "miscompile.mlir").read_text(), "cse,faulty-miscompile", "check")):
            with self.subTest(kind):
                limit = ["set timeout 0.5"] * (kind == "timeout")
                self.assertEqual(self.reduce(LOOPS.read_text() + text, pipeline, *limit)[2]["kind"], kind)

    def test_a_program_keeps_its_own_message(self):
        script = "define p ! if grep -q memref.store; then echo boom; else echo other; fi >&2; exit 3"
        self.assertEqual(self.reduce(LOOPS.read_text(), "p", script)[2]["cause"], "boom")

    def test_a_miscompiled_main_gains_no_arguments(self):
        done = shell("add faulty-miscompile", "reduce", "print 0", flags=[FAULTS / "miscompile.mlir"], program=FAULTY)
        self.assertIn("@main()", self.succeeds(done))

    def test_it_is_offered_and_needs_a_failure(self):
        self.fails(shell("apply faulty-crash", flags=[FAULTS / "crash.mlir"], program=FAULTY), "`reduce`")
        self.assertTrue(records("apply faulty-crash", "reduce",
                                flags=[FAULTS / "crash.mlir"], program=FAULTY)[-1]["ok"])
        self.fails(shell("add cse", "reduce", flags=[MATMUL]), "nothing to reduce")

    def test_interrupted_it_keeps_the_best_so_far(self):
        # The pass fails while @scale is there, and blocks once the search has got into its body.
        self.write("pass", """ir=$(cat)
            case $ir in *memref.store*) exit 1;; *@scale*) touch stuck; sleep 99;; esac
            echo "$ir"
            """)
        with Live(LOOPS, "-c", "define p ! sh pass", "-c", "add cse,p", "-i") as live:
            for _ in range(3):
                live.receive()
            live.send("reduce")
            wait_until(lambda: os.path.exists("stuck"))
            live.process.send_signal(signal.SIGINT)
            reduced = live.receive()
        self.assertIn("the best so far", reduced["log"])
        self.assertLess(reduced["result"]["lines"], 16)
        self.assertEqual(reduced["result"]["pipeline"], "builtin.module(p)")


if __name__ == "__main__":
    unittest.main()
