"""A prompt session comes back, however it ended; and what earlier releases stored still opens."""
import os
import shutil
import signal
import unittest
from unittest import mock

from harness import BUILD, INPUTS, MLIRSH, ROOT, Case, call, opt, records, shell
from prompted import Prompted

LOOPS = INPUTS / "loops.mlir"
STORED = ROOT / "test" / "stored"


class Resume(Case):
    def setUp(self):
        super().setUp()
        self.state = self.folder / "state"
        self.enterContext(mock.patch.dict(os.environ, XDG_STATE_HOME=str(self.state),
                                          EDITOR="sed -i s/@twice/@edited/"))
        shutil.copy(LOOPS, "m.mlir")

    def work(self, *commands, flags=("m.mlir",), ending=signal.SIGKILL):
        """Types commands at a prompt, ends it by a signal, and gives what each printed."""
        with Prompted(*flags, home=self.state) as prompt:
            answers = [prompt.ask(command) for command in commands]
            self.assertEqual([command for command, (ok, _) in zip(commands, answers) if not ok], [], prompt.screen)
            prompt.end(ending)
        return [output for _, output in answers]

    def resumed(self, *commands):
        return self.work(*commands, flags=["--resume"])

    def stored_bytes(self):
        return sum(path.stat().st_size for path in self.state.glob("mlirsh/sessions/*/*"))

    def test_everything_comes_back(self):
        shutil.copy(ROOT / "examples" / "double.pdl.mlir", "p.mlir")
        questions = ["show", "run", "mark", "set", "debug", "diff good 'the file'", "print 0"]
        for ending in (signal.SIGKILL, signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM):
            before = self.work("define d < p.mlir", "define tidy cse", "add d,tidy", "mark 'the file'", "edit 1",
                               "define tidy canonicalize", "mark good", "define p ! cat", "add p", "set debug-info on",
                               "debug push pass-manager", *questions, ending=ending)[-len(questions):]
            self.assertIn("@edited", before[1])
            self.assertEqual(self.resumed(*questions), before)
        os.unlink("m.mlir")
        os.unlink("p.mlir")
        self.assertEqual(self.resumed(*questions), before)

    def test_leaving_says_so_only_if_there_is_work(self):
        for commands, says in ((["add cse"], True), (["print"], False)):
            with Prompted("m.mlir", home=self.state) as prompt:
                for command in commands:
                    prompt.ask(command)
                self.assertEqual(b"--resume" in prompt.leave(), says)
        self.assertEqual(self.resumed("show"), ["builtin.module(cse)\n"])

    def test_lit_tests_logs_and_anchors(self):
        self.write("log", opt(LOOPS, "builtin.module(cse)", "--mlir-print-ir-after-all").stderr)
        self.write("f.mlir", "func.func private @f()")
        self.write("t.mlir", b"// RUN: mlir-opt %s -split-input-file -allow-unregistered-dialect -cse"
                             b" | FileCheck %s\r\n"
                             b'// -----\r\n// CHECK: a.b\r\n"a.b"() : () -> ()\r\n')
        questions = ["goto test", "filecheck", "set", "goto log", "list", "set", "goto function", "show", "run"]
        before = self.work("load t.mlir:3 --run", "mark test", "load --log log", "mark log", "load f.mlir",
                           "anchor func.func", "add cse", "mark function", *questions)[-len(questions):]
        self.assertEqual(self.resumed(*questions), before)

    def test_a_large_file_is_copied_only_once_it_changes(self):
        self.write("big.mlir", LOOPS.read_text() + "// padding\n" * 100000)
        expected = self.work("load big.mlir", "add cse", "run")[-1]
        self.assertLess(self.stored_bytes(), 1000)
        self.resumed("! echo wrong > big.mlir", "show")
        for _ in range(2):
            self.assertEqual(self.resumed("run"), [expected])
        self.resumed("load m.mlir")
        self.assertLess(self.stored_bytes(), 10000)

    def test_a_session_that_does_not_come_back_whole_is_kept(self):
        self.write("big.mlir", LOOPS.read_text() + "// padding\n" * 100000)
        self.work("load big.mlir", "add cse")
        os.rename("big.mlir", "away")
        self.fails(shell("show", flags=["--resume"]), "big.mlir", "stays in")
        os.rename("away", "big.mlir")
        self.assertEqual(self.succeeds(shell("show", flags=["--resume"])), "builtin.module(cse)\n")

    def test_plugins_come_along(self):
        plugin = BUILD / "test" / "examples" / "plugin" / "libdemo.so"
        before = self.work("add expand-scale", "run", flags=[
            ROOT / "examples" / "plugin" / "demo.mlir",
            f"--load-pass-plugin={plugin}", f"--load-dialect-plugin={plugin}"])
        self.assertEqual(self.resumed("run"), before[-1:])

    def test_two_shells_in_one_folder(self):
        with Prompted("m.mlir", home=self.state) as first, Prompted("m.mlir", home=self.state) as second:
            first.ask("add cse")
            second.ask("add sccp")
        with Prompted("--resume", home=self.state) as first, Prompted("--resume", home=self.state) as second:
            self.assertEqual({first.ask("show")[1], second.ask("show")[1]},
                             {"builtin.module(cse)\n", "builtin.module(sccp)\n"})

    def test_the_store_is_private_bounded_and_by_folder(self):
        for _ in range(70):
            self.work("add cse")
        self.assertEqual(len(list(self.state.glob("mlirsh/sessions/*"))), 64)
        self.assertEqual({path.stat().st_mode & 0o077 for path in self.state.glob("mlirsh/sessions/**/*")}, {0})
        self.fails(shell("show", flags=["--resume"], cwd=self.state), "no session to resume", status=2)


class Stored(Case):
    def test_scripts(self):
        for script in ("script-1.mlirsh", "script-2.mlirsh", "session-2.mlirsh"):
            with self.subTest(script):
                *_, shown, ran = records(f"source {STORED / script}", "show", "run")
                self.assertEqual(shown["output"], "builtin.module(cse,sccp,rename,any(canonicalize))\n")
                self.assertIn('sym_name = "renamed"', ran["output"])
        self.assertIn("first", call(MLIRSH, "-f", STORED / "script-2.mlirsh", "-c", "mark").stdout)

    def test_the_rc_and_history_files(self):
        shutil.copytree(STORED / "home-1", self.folder / "mlirsh")
        with Prompted(home=self.folder) as prompt:
            self.assertEqual(prompt.ask("set timeout"), (True, "timeout 10\n"))
            prompt.ask("\x10\x10")
            prompt.settle()
            self.assertEqual(prompt.ask("show"), (True, "builtin.module(func.func(cse,sccp))\n"))


if __name__ == "__main__":
    unittest.main()
