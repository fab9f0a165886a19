"""Each way in which a pass goes wrong, in the static program and in the shared one that loads plugins."""
import signal
import unittest

from harness import FAULTS, FAULTY, FAULTY_PLUGIN, MLIRSH, OPT, Case, call, records, triggering

PATTERNS = FAULTS / "patterns.mlir"


class Static(Case):
    PROGRAM, FLAGS = FAULTY, []

    def records(self, path, *commands):
        return records(*commands, flags=[*self.FLAGS, path], program=self.PROGRAM)

    def failure(self, text, step, *setup):
        """The record of a run that fails in `step`, after which the shell must still give the right IR."""
        path = self.write("m.mlir", text)
        *_, failed, _, after = self.records(path, *setup, f"add symbol-dce,{step},cse", "run", "set timeout off",
                                            "print 1")
        self.assertEqual(failed["error"]["step"], 2, failed)
        self.assertEqual(after["output"], call(OPT, path).stdout)
        return failed

    def test_signals(self):
        for number in (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGBUS):
            error = self.failure(triggering("crash"), f"faulty-crash{{signal={number.value}}}")["error"]
            self.assertEqual((error["kind"], error["signal"]), ("crash", number))

    def test_an_exit(self):
        self.assertIn("status 3", self.failure(triggering("exit"), "faulty-exit")["error"]["message"])

    def test_a_hang(self):
        self.assertEqual(self.failure(triggering("hang"), "faulty-hang", "set timeout 0.5")["error"]["kind"], "timeout")

    def test_patterns_that_undo_each_other(self):
        error = self.failure(PATTERNS.read_text(), "faulty-cycle", "set timeout 0.5")["error"]
        self.assertEqual(error["kind"], "timeout")

    def test_eating_memory(self):
        error = self.failure(triggering("memory"), "faulty-memory", "set job-memory 400M")["error"]
        self.assertEqual(error["kind"], "memory")

    def test_a_failure_with_a_diagnostic(self):
        failed = self.failure(triggering("fail"), "faulty-fail")
        self.assertEqual((failed["error"]["kind"], failed["diagnostics"][0]["line"]), ("pass", 4))
        self.assertIn("refused on purpose", failed["diagnostics"][0]["message"])

    def test_invalid_ir(self):
        self.assertEqual(self.failure(triggering("invalid"), "faulty-invalid")["error"]["kind"], "verifier")

    def test_a_crash_in_the_verifier(self):
        error = self.failure(triggering("verifier"), "faulty-verifier")["error"]
        self.assertEqual((error["kind"], error["signal"]), ("crash", signal.SIGSEGV))

    def test_one_wrong_pattern_among_right_ones(self):
        *_, traced, _, checked = self.records(PATTERNS, "add cse,faulty-patterns", "debug push greedy-rewriter",
                                              "run", "debug pop", "check")
        for name in ("DoubleToAdd", "AddToSubtract", "AddToShift"):
            self.assertIn(f"faulty::{name}", traced["log"])
        self.assertEqual((checked["error"]["kind"], checked["error"]["step"]), ("check", 2))
        right = self.write("m.mlir", PATTERNS.read_text().replace("{faulty.patterns}", "")
                           .replace("faulty.cycle", "faulty.patterns"))
        self.assertTrue(self.records(right, "add faulty-patterns", "check")[-1]["ok"])


class Shared(Static):
    PROGRAM, FLAGS = MLIRSH, [FAULTY_PLUGIN]


if __name__ == "__main__":
    unittest.main()
