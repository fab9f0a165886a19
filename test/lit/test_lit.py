"""Lit tests, and pasted commands."""
import json
import os
import unittest

from harness import BUILD, INPUTS, MLIRSH, ROOT, Case, call, records, shell

LIT = INPUTS / "lit.mlir"
DEMO = ROOT / "examples" / "plugin" / "demo.mlir"
SAMPLES = INPUTS / "lit"
LOOPS = INPUTS / "loops.mlir"


class Lit(Case):
    def test_run_lines(self):
        self.assertEqual(self.succeeds(shell(f"load {LIT}:15 --run", "show", "filecheck")),
                         "builtin.module(canonicalize{top-down=false},cse)\n")
        self.assertEqual(self.succeeds(shell(f"load {LIT} --chunk 1 --run 2", "show", "filecheck")),
                         "builtin.module(canonicalize{max-iterations=3})\n")
        self.fails(shell(f"load {LIT}:15 --run 4"), "has 3 RUN lines")

    def test_a_failing_check_points_at_its_line_and_nothing_is_executed(self):
        self.fails(shell(f"load {LIT}:15 --run 3", "filecheck"), "lit.mlir:11:", "CHECK-NEXT")
        self.assertEqual(os.listdir(), [])

    def test_flags_and_line_numbers(self):
        self.succeeds(shell(f"load {LIT} --chunk 2 --run", "filecheck"))
        self.fails(shell(f"load {LIT} --chunk 2"), "lit.mlir:25:")

    def test_expected_diagnostics(self):
        self.succeeds(shell(f"load {LIT}:33 --run", "filecheck"))
        self.fails(shell(f"load {LIT}:39 --run", "filecheck"), "this never comes", "not produced")

    def test_a_split_file_that_does_not_load_whole(self):
        self.fails(shell(f"load {LIT}"), "--chunk", "4 parts")
        self.fails(shell(f"load {LIT} --chunk 5"), "only 4 parts")

    def run_line(self, *lines, check="CHECK: func.func @f"):
        os.makedirs("sub", exist_ok=True)
        self.write("sub/t.mlir", "".join(f"// RUN: {line}\n" for line in lines)
                   + f"// {check}\nfunc.func @f() {{ return }}\n")
        return shell("load sub/t.mlir --run", "filecheck", "show")

    def test_less_usual_run_lines(self):
        for line in ("mlir-opt %s -cse -mlir-print-op-generic | mlir-opt | FileCheck %s",
                     "mlir-opt %s -mlir-elide-elementsattrs-if-larger 2 -cse | FileCheck %s",
                     "%if system-linux && !system-windows %{ mlir-opt %s -cse | FileCheck %s %}"
                     " %else %{ mlir-opt %s -sccp %}"):
            done = self.run_line(line)
            self.assertEqual((self.succeeds(done), done.stderr), ("builtin.module(cse)\n", ""))
        self.succeeds(self.run_line("mlir-opt %s -o %t", "FileCheck %s --check-prefix=A < %t", check="A: @f"))
        self.assertIn("skip-regions", self.run_line("mlir-opt %s -mlir-print-skip-regions").stderr)

    def test_what_passes_print_and_failures_that_are_expected(self):
        self.succeeds(self.run_line("mlir-opt %s -print-op-stats 2>&1 | FileCheck %s", check="CHECK: func.func , 1"))
        self.fails(self.run_line("mlir-opt %s -print-op-stats | FileCheck %s", check="CHECK: func.func , 1"))
        line = "not mlir-opt %s -transform-interpreter 2>&1 | FileCheck %s"
        self.succeeds(self.run_line(line, check="CHECK: error: could not find a nested named sequence"))
        self.fails(self.run_line("not mlir-opt %s -cse | FileCheck %s"), "expects a failure")
        self.fails(self.run_line("mlir-opt %s -transform-interpreter | FileCheck %s"), "named sequence")

    def test_printing_flags_that_have_no_setting(self):
        self.succeeds(self.run_line("mlir-opt %s -cse -mlir-print-ir-after-all -o /dev/null 2>&1 | FileCheck %s",
                                    check="CHECK: IR Dump After CSE"))
        self.succeeds(self.run_line("mlir-opt %s -mlir-print-skip-regions | FileCheck %s", check="CHECK: module {...}"))
        self.run_line("mlir-opt %s -cse -mlir-print-ir-after-all -mlir-print-ir-tree-dir=made | FileCheck %s")
        self.assertEqual(os.listdir(), ["sub"])

    def test_what_it_cannot_follow_is_named(self):
        for line, word in (("mlir-opt %s | sed s/@f/@g/ | FileCheck %s", "sed"),
                           ("mlir-opt %s | FileCheck %s; touch executed", "touch"),
                           ("mlir-opt other.mlir | FileCheck %s", "other.mlir"),
                           ("my-opt %s | FileCheck %s", "my-opt"),
                           ("mlir-opt %s --test-patterns | FileCheck %s", "test-patterns"),
                           ("not mlir-opt %s -p 'builtin.module(test-patterns)'", "test-patterns"),
                           ("mlir-opt %s --mlir-generate-reproducer=made | FileCheck %s", "writes a file"),
                           ("mlir-opt --show-dialects | FileCheck %s", "--show-dialects"),
                           ("mlir-opt %s | FileCheck %s --novel", "--novel"),
                           ("mlir-opt %s %{flags} | FileCheck %s", "%{flags}"),
                           ("%if gpu %{ mlir-opt %s | FileCheck %s %}", "gpu"),
                           ("mlir-opt %s | FileCheck %s\n// REQUIRES: gpu", "gpu"),
                           ("mlir-opt %s | FileCheck %s\n// UNSUPPORTED: system-linux", "system-linux"),
                           ("mlir-opt %s | FileCheck %s\n// XFAIL: *", "XFAIL"),
                           ("mlir-opt %s | FileCheck %s\ntest.op", "test.op")):
            with self.subTest(line):
                self.run_line(line)
                found = records("load sub/t.mlir --run", "filecheck")
                failure = next(each["error"] for each in found if not each["ok"])
                self.assertEqual(failure["kind"], "unsupported")
                self.assertIn(word, failure["message"])
                self.assertEqual(os.listdir(), ["sub"])

    def test_files_that_lit_would_not_find_as_written(self):
        for *lines, word in (
                ("mlir-opt %s -o %t", "not mlir-opt %s -p 'builtin.module(nope)' -o %t", "removed"),
                ("mlir-opt %s -o %T/x", "cat %T/x > %t", "%T"),
                ("mlir-opt %s > %t/x", "cat %t/x > %t", "the output"),
                ("mlir-opt %s > %t", "cat %t > %t", "reads and writes"),
                ("mlir-opt %s > %t", "cat %t | mlir-opt -o %t", "reads and writes"),
                ("mlir-opt %s -o %t | FileCheck %s < %t", "reads and writes"),
                ("mlir-opt %s > %t 2> %t", "twice")):
            with self.subTest(lines):
                self.run_line(*lines, "FileCheck %s < %t")
                failure = records("load sub/t.mlir", "filecheck --all")[-1]["error"]
                self.assertEqual(failure["kind"], "unsupported")
                self.assertIn(word, failure["message"])

    def test_a_file_may_be_written_again(self):
        self.run_line("not mlir-opt %s -p 'builtin.module(nope)' -o %t", "mlir-opt %s > %t && mlir-opt %t -o %t",
                      "FileCheck %s < %t")
        self.succeeds(shell("load sub/t.mlir", "filecheck --all"))

    def test_the_shell_of_lit(self):
        for line, status in (("false || mlir-opt %s | FileCheck %s", 0), ("false && true", 1), ("false; true", 0),
                             ("false | true", 1), ("not not mlir-opt %s", 0), ("not --crash mlir-opt %s", 1),
                             ("env A=b mlir-opt < %s > %t && FileCheck --input-file %t %s", 0),
                             ("mlir-opt %s -emit-bytecode | mlir-opt | FileCheck %s", 0),
                             ("mlir-opt %s 2>&1 >/dev/null | count 0", 0), ("mlir-opt %s | count 0", 1),
                             ("mlir-opt %s -o kept.mlir; cat kept.mlir | FileCheck %s", 0)):
            with self.subTest(line):
                self.assertEqual(self.run_line(line).returncode, status)
                self.assertEqual(os.listdir(), ["sub"])

    def test_translations(self):
        self.succeeds(self.run_line("mlir-translate %s -mlir-to-cpp | FileCheck %s", check="CHECK: void f()"))
        self.succeeds(self.run_line("mlir-opt %s -convert-to-llvm | mlir-translate -mlir-to-llvmir | FileCheck %s",
                                    check="CHECK: define void @f"))

    def test_the_runner_takes_only_lowered_ir_and_its_own_flags(self):
        def verdict(passes, flags, number=7):
            self.write("t.mlir", f"// RUN: mlir-opt %s {passes} | mlir-runner -e f {flags} | FileCheck %s\n"
                                 f"// CHECK: {number}\nfunc.func @f() {{ %0 = arith.constant 7 : i32\n"
                                 "vector.print %0 : i32\nreturn }\n")
            return shell("load t.mlir --run", "filecheck").returncode
        lower = "-convert-vector-to-llvm -convert-to-llvm"
        void, library = "-entry-point-result=void ", "-shared-libs=%mlir_c_runner_utils "
        self.assertEqual([verdict(lower, void + library), verdict(lower, void + library, 8), verdict(lower, void),
                          verdict(lower, library), verdict("-cse", void + library)], [0, 1, 1, 1, 1])

    def test_all_names_the_line_and_the_parts(self):
        parts = [f"// CHECK-LABEL: @{name}\nfunc.func private @{name}()\n" for name in "abcd"]
        text = "// RUN: mlir-opt %s\n// RUN: mlir-opt %s -split-input-file | FileCheck %s\n"
        text += "// -----\n".join(parts)
        self.write("t.mlir", text)
        self.succeeds(shell("load t.mlir --chunk 2", "filecheck --all"))
        self.write("t.mlir", text.replace(": @b", ": @x").replace(": @d", ": @y"))
        self.fails(shell("load t.mlir --run", "filecheck --all"), "RUN line 2", "parts 2, 4")
        self.assertEqual([shell(f"load t.mlir --chunk {part} --run 2", "filecheck").returncode
                          for part in (1, 2, 3, 4)], [0, 1, 0, 1])

    def test_a_part_that_is_left_out_leaves_no_empty_module(self):
        script = ("module attributes {transform.with_named_sequence} {\n"
                  "transform.named_sequence @__transform_main(%a: !transform.any_op) { transform.yield } }\n")
        self.write("t.mlir", "// RUN: mlir-opt %s -split-input-file -transform-interpreter\n"
                   + "// -----\n".join(["wrong\n", script, "wrong\n", script]))
        self.assertEqual([shell(f"load t.mlir --chunk {part} --run", "filecheck").returncode
                          for part in (1, 2, 3, 4)], [1, 0, 1, 0])

    def test_an_edited_pipeline_takes_the_place_of_the_run_lines(self):
        self.run_line("mlir-opt %s -cse | mlir-opt | FileCheck %s", check="CHECK: llvm.func @f")
        found = records("load sub/t.mlir --run", "filecheck", "add convert-func-to-llvm", "filecheck",
                        "add transform-interpreter", "filecheck")
        self.assertEqual([each["ok"] for each in found[1::2]], [False, True, False])
        self.assertIn("step 3", found[-1]["error"]["message"])
        self.write("t.mlir", "// CHECK: llvm.func @f\nfunc.func @f() { return }\n")
        self.fails(shell("load t.mlir", "filecheck"), "FileCheck failed")
        self.succeeds(shell("load t.mlir", "add convert-func-to-llvm", "filecheck"))

    def test_plugins_take_part(self):
        plugin = BUILD / "test" / "examples" / "plugin" / "libdemo.so"
        flags = [f"--load-pass-plugin={plugin}", f"--load-dialect-plugin={plugin}"]
        for factor, status in ((5, 0), (6, 1)):
            self.write("t.mlir", "// RUN: demo-opt %s -expand-scale=factor=5 | FileCheck %s\n"
                                 f"// CHECK: arith.constant {factor}\n" + DEMO.read_text())
            self.assertEqual(shell("load t.mlir --run", "filecheck", flags=flags).returncode, status)

    def test_a_spin_ends_at_the_time_limit(self):
        self.write("t.mlir", "// RUN: mlir-runner %s -e f -entry-point-result=void\n"
                             "llvm.func @f() { llvm.br ^again\n^again: llvm.br ^again }\n")
        self.assertEqual(records("load t.mlir --run", "set timeout 0.2", "filecheck")[-1]["error"]["kind"], "timeout")

    def test_the_sandbox_reads_no_other_file(self):
        def ask(line):
            self.run_line(line)
            calls = [{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": given}}
                     for name, given in (("load", {"file": "sub/t.mlir", "run": 1}), ("filecheck", {}))]
            done = call(MLIRSH, "--mcp", stdin="".join(json.dumps(each) + "\n" for each in calls))
            return json.loads(done.stdout.splitlines()[-1])["result"]["structuredContent"]
        self.assertTrue(ask("mlir-opt %s -cse -o %t && FileCheck %s < %t")["ok"])
        self.assertIn("--mcp-allow-all", ask(f"cat {LOOPS} | FileCheck %s")["error"]["message"])

    def test_variables_end_at_a_label_unless_the_run_line_says_otherwise(self):
        check = "CHECK: [[TOP:mod]]ule\n// CHECK-LABEL: func.func\n// CHECK-NOT: [[TOP]]"
        self.succeeds(self.run_line("mlir-opt %s | FileCheck %s -enable-var-scope=false", check=check))
        self.fails(self.run_line("mlir-opt %s | FileCheck %s", check=check), "undefined")

    def test_settings_come_and_go_with_their_test(self):
        self.write("t.mlir", "// RUN: mlir-opt %s -mlir-print-op-generic -mlir-print-debuginfo\n")
        found = records("load t.mlir --run", "set debug-info off", "set generic", f"load {LOOPS}", "set generic",
                        "undo", "reload", "set generic", "set debug-info")
        self.assertEqual([each["output"] for each in found if each["output"]],
                         ["generic on\n", "generic off\n", "generic on\n", "debug-info on\n"])

    def test_reload_keeps_the_part_when_lines_move(self):
        self.write("t.mlir", "func.func private @a()\n// -----\nfunc.func private @b()\n")
        self.assertIn("@b", self.succeeds(shell("load t.mlir:3", "! sed -i '1i //\\n//' t.mlir", "reload", "run")))

    def test_a_part_of_typed_text(self):
        loaded, printed = records("load --chunk 2 <<END", "wrong", "// -----", "func.func private @b()", "END", "run")
        self.assertEqual(loaded["command"], "load --chunk 2 <<END")
        self.assertIn("@b", printed["output"])

    def test_the_folder_of_the_test(self):
        self.write("lib.mlir", "module {}")
        done = self.run_line("mlir-opt %s -transform-preload-library=transform-library-paths=%p/../lib.mlir"
                             " | FileCheck %s")
        self.assertIn("=sub/../lib.mlir", self.succeeds(done))

    def test_windows_line_ends(self):
        path = self.write("t.mlir", b"\xef\xbb\xbf" + LIT.read_bytes().replace(b"\n", b"\r\n"))
        self.succeeds(shell(f"load {path}:15 --run", "filecheck", f"load {path}:33 --run",
                            "filecheck"))


class Samples(Case):
    def verdict(self, name, choice=""):
        loaded, judged = records(f"load {SAMPLES / name}.mlir {choice} --run", "filecheck")
        self.assertTrue(loaded["ok"], name)
        return "passed" if judged["ok"] else judged["error"]["kind"]

    def test_what_lit_fails(self):
        for case in (["no-module-root"], ["semicolon"], ["not-filecheck"], ["unused-prefix"], ["no-output"],
                     ["not-reaches-next-part", "--chunk 1"], ["not-reaches-next-part", "--chunk 2"]):
            with self.subTest(case):
                self.assertEqual(self.verdict(*case), "check")

    def test_what_lit_passes(self):
        for case in (["and-chain"], ["only-stderr"], ["elide-zero"], ["comment-prefixes"], ["fs-sep"], ["irdl-flag"],
                     ["ignored-flag"], ["marker-mid-line"], ["marker-mid-line", "--chunk 2"],
                     ["var-from-earlier-part", "--chunk 2"], ["same-opens-part", "--chunk 2"]):
            with self.subTest(case):
                self.assertEqual(self.verdict(*case), "passed")

    def test_run_follows_printing_flags(self):
        for name, word in (("printing-flag", "%flour"), ("elide-zero", "__elided__")):
            self.assertIn(word, self.succeeds(shell(f"load {SAMPLES / name}.mlir --run", "run")))


class Pasted(Case):
    def test_what_is_read(self):
        wanted = "builtin.module(cse,canonicalize{top-down=false max-iterations=2})\n"
        options = "top-down=false max-iterations=2"
        flags = f"--cse --canonicalize='{options}'"
        for text in (f"mlir-opt a.mlir \u2013cse \u2014canonicalize=\u201c{options}\u201d",
                     f"\u2013cse\u00a0\u2212\u2212canonicalize=\u2018{options}\u2019\u200b",
                     f"me@box:~/llvm$ bin/mlir-opt a.mlir {flags} # it's slow",
                     f"(venv) [me@box llvm]$ mlir-opt {flags}",
                     f"% time mlir-opt $DIR/a.mlir \\ {flags} -o $OUT", f"`mlir-opt {flags}`",
                     f"// RUN: mlir-opt %s {flags} 2>&1 | FileCheck %s", f"cd build && $MLIR_OPT {flags} > out.mlir",
                     f"mlir-opt a.mlir -cse -o b.mlir && mlir-opt b.mlir --canonicalize='{options}'"):
            with self.subTest(text):
                self.assertEqual(self.succeeds(shell(f"add {text}", "show")), wanted)

    def test_what_is_refused(self):
        for text, word in (("mlir-opt a.mlir \u2013cse $PASSES", "$PASSES"), ("mlir-opt `cat flags`", "`cat"),
                           ('mlir-opt a.mlir --affine-loop-tile "tile-size=4"', "tile-size=4"),
                           ('--affine-loop-tile="tile-size=$N"', "--affine-loop-tile=tile-size=$N"),
                           ("mlir-opt a.mlir cse", "cse"),
                           ("--cse please", "please"), ("int-range-opt", "int-range-opt"),
                           ("mlir-opt @flags", "@flags"),
                           ("mlir-opt a.mlir b.mlir", "b.mlir"), ("Try mlir-opt --cse", "Try"),
                           ("mlir-opt a.mlir -cse; mlir-opt a.mlir -sccp", ";"),
                           ("mlir-opt a.mlir -cse && mlir-opt b.mlir -sccp", "&&")):
            with self.subTest(text):
                self.fails(shell(f"add {text}"), f"'{word}'")


if __name__ == "__main__":
    unittest.main()
