"""The command line, the streams, exit statuses, and reading and writing files."""
import os
import re
import unittest

from harness import INPUTS, MLIRSH, OPT, TRANSLATE, Case, Live, call, opt, shell

LOOPS = INPUTS / "loops.mlir"


class Streams(Case):
    def test_standard_output_is_only_the_ir(self):
        done = shell("add cse,print-op-stats", "timing on", "run", flags=[LOOPS])
        self.assertEqual(self.succeeds(done), opt(LOOPS, "builtin.module(cse)").stdout)
        self.assertIn("Operations encountered", done.stderr)

    def test_commands_and_scripts_run_in_order(self):
        script = self.write("s", "add sccp\n")
        done = call(MLIRSH, "-c", "add cse", "-f", script, "-c", "add inline", "-i", stdin="show\n")
        self.assertEqual(self.succeeds(done), "builtin.module(cse,sccp,inline)\n")

    def test_exit_statuses(self):
        script = self.write("s", "show\n\nnonsense\nshow\n")
        stopped = call(MLIRSH, "-f", script)
        self.fails(stopped, f"{script}:3: error")
        self.assertEqual(stopped.stdout.count("builtin.module"), 1)
        went_on = call(MLIRSH, "--keep-going", "-f", script)
        self.fails(went_on)
        self.assertEqual(went_on.stdout.count("builtin.module"), 2)
        self.fails(shell(f"source {script}"), f"{script}:3", "<stdin>:1")
        self.fails(call(MLIRSH, "--nonsense"), "--nonsense", status=2)
        self.fails(call(MLIRSH, "a", "b"), "only one FILE", status=2)
        self.fails(call(MLIRSH, "--color=purple"), "purple", status=2)
        self.fails(call(MLIRSH, "missing.mlir"), "missing.mlir: No such file")

    def test_module_from_standard_input(self):
        done = call(MLIRSH, "-", "-c", "run", stdin=LOOPS.read_bytes())
        self.assertEqual(self.succeeds(done), call(OPT, LOOPS).stdout)

    def test_a_program_does_not_eat_the_script(self):
        self.assertEqual(self.succeeds(shell("! cat", *["#" * 99] * 999, "show")),
                         "builtin.module()\n")

    def test_unregistered_dialects(self):
        path = self.write("u.mlir", '"mine.op"() : () -> ()\n')
        self.fails(call(MLIRSH, path), "--allow-unregistered-dialect")
        self.assertIn("mine.op", self.succeeds(
            call(MLIRSH, path, "-allow-unregistered-dialect", "-c", "run")))

    def test_printing_settings_match_the_flags(self):
        for name, flag in (("generic", "op-generic"), ("debug-info", "debuginfo")):
            self.assertEqual(shell(f"set {name} on", "add cse", "run", flags=[LOOPS]).stdout,
                             opt(LOOPS, "builtin.module(cse)", f"--mlir-print-{flag}").stdout)

    def test_passes_that_hold_pipelines_of_their_own(self):
        pipelines = ["inline{op-pipelines=func.func(cse,canonicalize)}", "inline{default-pipeline=cse}",
                     "composite-fixed-point-pass{pipeline=func.func(cse,sccp)}", "buffer-deallocation-pipeline"]
        path = self.write("two.mlir", f"module @a {{{LOOPS.read_text()}}}\n{LOOPS.read_text()}")
        for pipeline in pipelines:
            expected = self.succeeds(opt(path, f"builtin.module({pipeline})"))
            for setting in ("set threads 1", "set threads 3", "debug push pass-manager"):
                with self.subTest(pipeline=pipeline, setting=setting):
                    done = shell("set timeout 20", setting, f"add {pipeline}", "run", flags=[path])
                    self.assertEqual(self.succeeds(done), expected)

    def test_passes_that_call_into_llvm(self):
        path = INPUTS / "targets.mlir"
        for name in ("gpu-module-to-binary{format=isa}", "gpu-module-to-binary{format=llvm}",
                     "llvm-target-to-data-layout", "llvm-target-to-target-features"):
            with self.subTest(name):
                ours, theirs = (re.sub(r"InMs = \d+", "", self.succeeds(done)) for done in (
                    shell(f"add {name}", "run", flags=[path]), opt(path, f"builtin.module({name})")))
                self.assertEqual(ours, theirs)

    def test_external_resources_are_printed_back(self):
        path = self.write("r.mlir", 'module {}\n{-# external_resources: {a: {b: true}} #-}\n')
        self.assertEqual(shell("run", flags=[path]).stdout, call(OPT, path).stdout)

    def test_the_file_is_read_only_by_load_and_reload(self):
        path = self.write("m.mlir", "func.func private @old()")
        with Live(path) as live:
            live.receive()
            live.ok("add cse")
            path.write_text("func.func private @new()")
            self.assertIn("@old", live.ok("run --fresh")["output"])
            live.ok("reload")
            self.assertIn("@new", live.ok("run")["output"])
            path.write_text("broken")
            self.assertEqual(live.ask("reload")["error"]["kind"], "parse")
            self.assertIn("@new", live.ok("run")["output"])
            live.ok("undo")
            self.assertIn("@old", live.ok("run")["output"])

    def test_changing_the_last_step_reruns_only_that_step(self):
        with Live(LOOPS) as live:
            live.receive()
            live.ok("add cse,canonicalize,sccp")
            live.ok("run")
            live.ok("replace 3 lower-affine")
            timing = live.ok("run")["result"]["timing"]
        self.assertEqual([row["reused"] for row in timing], [True, True, False])


class Saving(Case):
    def test_each_form(self):
        pipeline = "builtin.module(lower-affine,convert-scf-to-cf,convert-to-llvm," \
                   "reconcile-unrealized-casts)"
        self.succeeds(shell(f"add {pipeline}", "save a.mlir", "save a.mlirbc", "save a.ll",
                            "save first.mlir 0", flags=[LOOPS]))
        expected = opt(LOOPS, pipeline).stdout
        self.assertEqual((self.folder / "a.mlir").read_text(), expected)
        self.assertEqual(call(OPT, "a.mlirbc").stdout, expected)
        self.assertEqual(shell("load a.mlirbc", "run").stdout, expected)
        self.assertEqual((self.folder / "a.ll").read_text(),
                         call(TRANSLATE, "--mlir-to-llvmir", "a.mlir").stdout)
        self.assertEqual((self.folder / "first.mlir").read_text(), call(OPT, LOOPS).stdout)

    def test_it_never_elides(self):
        path = self.write("w.mlir", "%w = arith.constant dense<[1, 2, 3]> : tensor<3xi8>")
        self.assertIn("elided", shell("set elide 2", "save o.mlir", "run", flags=[path]).stdout)
        self.assertIn("[1, 2, 3]", (self.folder / "o.mlir").read_text())

    def test_the_loaded_file_needs_force_under_any_name(self):
        path = self.write("m.mlir", LOOPS.read_text())
        path.chmod(0o640)
        os.symlink(path, "link.mlir")
        self.fails(shell("save link.mlir", flags=[path]), "--force")
        self.succeeds(shell("save link.mlir --force", flags=[path]))
        self.assertTrue(os.path.islink("link.mlir"))
        self.assertEqual(path.read_text(), call(OPT, LOOPS).stdout)
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)

    def test_a_failure_leaves_the_old_file(self):
        old = self.write("old.ll", "kept")
        self.fails(shell("load <<END", '"some.op"() : () -> ()', "END", "save old.ll",
                         flags=["--allow-unregistered-dialect"]), "some.op")
        self.assertEqual(old.read_text(), "kept")
        self.assertEqual(os.listdir(), ["old.ll"])


if __name__ == "__main__":
    unittest.main()
