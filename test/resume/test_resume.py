"""A prompt session comes back, however it ended; and what earlier releases stored still opens."""
import os
import pathlib
import shutil
import signal
import unittest
from unittest import mock

from harness import BUILD, INPUTS, MLIRSH, ROOT, STATIC_OPT, Case, call, opt, records, shell
from prompted import Prompted

LOOPS = INPUTS / "loops.mlir"
FILES = INPUTS / "files"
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

    def test_a_recorded_program_is_not_run_unasked(self):
        listed = self.work(f"record echo >> runs; {STATIC_OPT} m.mlir --cse -o /dev/null", "print", flags=())[-1]
        self.fails(shell("print", flags=["--resume"]), "`reload` runs the program again")
        self.assertEqual(pathlib.Path("runs").read_text(), "\n")
        self.assertEqual(self.resumed("reload", "print")[-1], listed)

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

    def refuses(self, *commands, words="--force"):
        self.fails(shell(*commands, flags=["--resume"]), words)

    def test_an_edited_part_is_still_a_part(self):
        shutil.copy(FILES / "parts.mlir", ".")
        os.environ["EDITOR"] = "sed -i s/@two/@edited/"
        self.work("load parts.mlir --chunk 2", "edit 0")
        self.refuses("save parts.mlir")
        self.resumed("save parts.mlir --force")
        self.assertRegex(pathlib.Path("parts.mlir").read_text(), r"(?s)RUN.*@one\(.*@edited\(.*@three\(")

    def test_reload_after_an_edit(self):
        self.work("add cse,sccp", "edit 1")
        self.assertIn("@edited", self.resumed("reload", "print")[1])
        self.write("m.mlir", "func.func private @new()")
        self.assertEqual(self.resumed("reload", "show")[1], "builtin.module(cse,sccp)\n")

    def test_a_large_source_comes_back_as_it_was_loaded(self):
        for lines in (100000, 500000):
            for change in (lambda: self.write("big.mlir", "func.func private @other()"), lambda: os.unlink("big.mlir")):
                self.write("big.mlir", LOOPS.read_text() + "// padding\n" * lines)
                with Prompted("big.mlir", home=self.state) as prompt:
                    prompt.ask("add cse")
                    expected = prompt.ask("run")[1]
                    change()
                    prompt.leave()
                for _ in range(2):
                    self.assertEqual(self.resumed("run"), [expected])
                self.write("big.mlir", "// mine")
                self.refuses("save big.mlir")
                self.resumed("load m.mlir")
                self.assertLess(self.stored_bytes(), 20000)

    def test_inputs_and_outputs_are_remembered(self):
        shutil.copy(FILES / "a.mlir", ".")
        self.work("load a.mlir", "save o.mlir", "load o.mlir", "load m.mlir", "add cse")
        self.refuses("save a.mlir")
        self.resumed("save o.mlir")

    def test_a_step_whose_option_has_gone(self):
        shutil.copy(FILES / "op.pdl.mlir", ".")
        questions = ["show", "run", "goto good", "run", "undo"]
        before = self.work("define p < op.pdl.mlir", "add p{OP=muli}", "mark good",
                           "! sed -i 's/${OP:-ori}/ori/' op.pdl.mlir", "reload", "export script s", *questions)[-5:]
        self.assertEqual((before[0], "arith.ori" in before[1], "arith.ori" in before[3]),
                         ("builtin.module(p{OP=muli})\n", True, False))
        for _ in range(2):
            self.assertEqual(self.resumed(*questions), before)
        self.assertEqual([each["output"] for each in records("source s", *questions)[-5:]], before)

    def test_a_module_that_the_settings_would_now_refuse(self):
        shutil.copy(FILES / "unregistered.mlir", ".")
        self.work("set allow-unregistered-dialect on", "load unregistered.mlir", "mark u", "save u.mlirbc",
                  "load u.mlirbc", "mark bytecode", "set allow-unregistered-dialect off", "load m.mlir", "add cse",
                  "export script s")
        questions = ["show", "set allow-unregistered-dialect on", "goto u", "run", "goto bytecode", "run"]
        for answers in (self.resumed(*questions), [each["output"] for each in records("source s", *questions)[-6:]]):
            self.assertEqual((answers[0], "foo.bar" in answers[3], answers[5]),
                             ("builtin.module(cse)\n", True, answers[3]))

    def test_a_script_holds_marks_and_no_module(self):
        script = self.succeeds(shell("add sccp", "load m.mlir", "mark a", "undo", "export script -"))
        answers = records(script, "show", "print", "goto a", "run")[-4:]
        self.assertEqual([each["ok"] and each["output"] for each in answers],
                         ["builtin.module(sccp)\n", False, "", opt(LOOPS, "builtin.module(sccp)").stdout])

    def test_a_script_holds_a_program_of_several_lines(self):
        os.environ["EDITOR"] = "cp program"
        self.write("program", "sed 's/@twice/@one/' |\n  sed 's/@\\(one\\)/@\\1_more/'\n")
        script = self.succeeds(shell("define p ! cat", "edit p", "add p", "export script -", flags=["m.mlir"]))
        self.assertIn("@one_more", self.succeeds(shell(script)))

    def test_what_is_missing_is_named_and_the_rest_comes_back(self):
        shutil.copy(FILES / "a.mlir", ".")
        self.work("load a.mlir", "add sccp", "mark lost", "load m.mlir", "add cse")
        entry, = self.state.glob("mlirsh/sessions/*")
        copy, = (path for path in entry.glob("text-*") if "my comment" in path.read_text())
        copy.unlink()
        self.assertIn("addi", self.resumed("goto lost", "print 0", "undo")[1])  # The file itself will do.
        copy.unlink()
        os.rename("a.mlir", "away")
        stored = {path: path.read_bytes() for path in entry.iterdir()}
        for _ in range(2):
            done = shell("show", flags=["--resume"])
            self.fails(done, "a.mlir is missing", f"stays in {entry}")
            self.assertEqual(done.stdout, "builtin.module(sccp,cse)\n")
            self.resumed("run")
        self.assertEqual(list(self.state.glob("mlirsh/sessions/*")), [entry])
        self.resumed("add inline")
        self.assertEqual({path: path.read_bytes() for path in entry.iterdir()}, stored)
        self.assertIn(f"--resume {entry}", shell("show", flags=["--resume"]).stderr)
        os.rename("away", "a.mlir")
        self.assertIn("addi", self.succeeds(shell("goto lost", "print 0", flags=["--resume", entry])))

    def test_a_plugin_that_is_gone_or_broken(self):
        shutil.copy(BUILD / "test" / "examples" / "plugin" / "libdemo.so", "p.so")
        self.work("add expand-scale", flags=["m.mlir", "--load-pass-plugin=p.so", "--load-dialect-plugin=p.so"])
        os.unlink("p.so")
        done = shell("show", "print 0", flags=["--resume"])
        self.fails(done, "p.so is missing", "no such pass")
        self.assertRegex(done.stdout, r"(?s)expand-scale.*@twice")
        self.write("p.so", "broken")
        self.assertIn("expand-scale", shell("show", flags=["--resume"]).stdout)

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
        for script in ("script-1.mlirsh", "script-2.mlirsh", "script-3.mlirsh", "session-2.mlirsh"):
            with self.subTest(script):
                *_, shown, ran = records(f"source {STORED / script}", "show", "run")
                self.assertEqual(shown["output"], "builtin.module(cse,sccp,rename,any(canonicalize))\n")
                self.assertIn('sym_name = "renamed"', ran["output"])
        self.assertIn("first", call(MLIRSH, "-f", STORED / "script-2.mlirsh", "-c", "mark").stdout)

    def resume(self, stored, *commands):
        return records(*commands, flags=["--resume", shutil.copytree(STORED / stored, self.folder / stored)])

    def test_sessions(self):
        for stored in ("session-2-stale", "session-3"):
            with self.subTest(stored):
                answers = self.resume(stored, "show", "run", "goto good", "run", "set allow-unregistered-dialect on",
                                      "goto u", "run")
                self.assertEqual([each["command"] for each in answers if not each["ok"]], [])
                shown, ran, _, good, _, _, unregistered = (each["output"] for each in answers[-7:])
                self.assertEqual((shown, "arith.ori" in ran, "arith.ori" not in good, "foo.bar" in unregistered),
                                 ("builtin.module(p{OP=muli})\n", True, True, True))

    def test_marks_of_format_2_do_not_get_another_module(self):
        os.mkdir("saved")
        self.write("saved/session.mlirsh", f"load {LOOPS}\nmark a\nload gone.mlir\nclear\nadd cse\n")
        *_, shown, ran, _, marked = records("show", "run", "goto a", "run", flags=["--resume", "saved"])
        self.assertEqual((shown["output"], ran["ok"], marked["ok"]), ("builtin.module(cse)\n", False, True))

    def test_the_rc_and_history_files(self):
        shutil.copytree(STORED / "home-1", self.folder / "mlirsh")
        with Prompted(home=self.folder) as prompt:
            self.assertEqual(prompt.ask("set timeout"), (True, "timeout 10\n"))
            prompt.ask("\x10\x10")
            prompt.settle()
            self.assertEqual(prompt.ask("show"), (True, "builtin.module(func.func(cse,sccp))\n"))


if __name__ == "__main__":
    unittest.main()
