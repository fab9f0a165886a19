"""The shell inside a project's own program, by --opt."""
import os
import platform
import shutil
import unittest

from harness import BUILD, INPUTS, LLVM, OPT, Case, Live, call, records, shell

FIR_OPT = str(LLVM / "bin" / "fir-opt")
PROJECT = BUILD / "test" / "examples" / "project"
LOOPS = INPUTS / "loops.mlir"
DOUBLE = """func.func @f(%x: i32) -> i32 {
  %r = arith.addi %x, %x : i32
  return %r : i32
}
"""


def names(record, key):
    return {each["name"] if isinstance(each, dict) else each for each in record["result"][key]}


class Preloaded(Case):
    def where(self, *flags):
        return self.succeeds(shell(flags=["--version", "--opt", *flags]))

    def test_it_says_where_it_runs(self):
        script = self.write("wrapper", f'#!/bin/sh\nexec {OPT} "$@"\n')
        os.chmod(script, 0o755)
        self.assertIn(f"inside {OPT}", self.where(OPT))
        for tool in script, PROJECT / "my-opt":
            self.assertIn(f"attached to {tool}", self.where(tool))
        for flags, reason in (([OPT, "--outside"], "--outside"), ([OPT, "--", "--verify-each=0"], "flags")):
            self.assertRegex(self.where(*flags), f"beside .*, since .*{reason}")

    def test_flang_gives_the_same_ir_and_can_be_watched(self):
        call(LLVM / "bin" / "bbc", "-emit-hlfir", INPUTS / "tool" / "arrays.f90", "-o", "arrays.mlir", check=True)
        passes = (INPUTS / "tool" / "flang-passes.txt").read_text().split()
        expected = call(FIR_OPT, "arrays.mlir", *passes, check=True).stdout
        _, _, ran, blamed = records(f"add {' '.join(passes)}", "run", "blame fir.do_loop 9",
                                    flags=["--opt", FIR_OPT, "arrays.mlir"])
        self.assertEqual(ran["output"], expected)
        self.assertTrue(any("pattern" in link for group in blamed["result"]["present"] for link in group["chain"]))

    def test_it_offers_exactly_the_tools_passes_and_dialects(self):
        passes, dialects = records("passes", "dialects", flags=["--opt", FIR_OPT])
        listed = call(FIR_OPT, "--show-dialects").stdout.split(":")[1].strip().split(",")
        self.assertEqual(names(dialects, "dialects"), set(listed))
        self.assertIn("cg-rewrite", names(passes, "passes"))
        self.assertNotIn("tosa-to-linalg", names(passes, "passes"))

    def test_the_tools_flags(self):
        flags = ["--opt", OPT, LOOPS, "--", "--mlir-print-op-generic"]
        self.assertEqual(self.succeeds(shell("run", flags=flags)), call(OPT, LOOPS, flags[-1]).stdout)
        self.assertIn("-f SCRIPT -- --mlir-print-op-generic", self.succeeds(shell("export script -", flags=flags)))
        self.fails(shell("run", flags=["--opt", OPT, "--", "--cse"]), "use `add`")
        self.fails(shell(flags=["--opt", OPT, "--", "x.mlir"]), "before it", status=2)

    def test_a_tool_with_a_sanitizer_runs_beside(self):
        compiler = LLVM / "bin" / "clang"
        call(compiler, "-std=c++17", "-fno-rtti", "-c", f"-I{LLVM}/include", INPUTS / "tool" / "small-opt.cpp",
             check=True)
        runtime = os.path.dirname(call(compiler, f"-print-file-name=libclang_rt.asan-{platform.machine()}.so").stdout)
        self.write("t.mlir", "// RUN: small-opt %s -cse | FileCheck %s\n// CHECK: @f\nfunc.func @f() { return }\n")
        for linking in [], ["-shared-libasan", f"-Wl,-rpath,{runtime}"]:
            with self.subTest(linking):
                call(compiler, "--driver-mode=g++", "-fsanitize=address", *linking, "small-opt.o", "-o", "small-opt",
                     *(min((LLVM / "lib").glob(f"lib{name}.so*")) for name in ("MLIR", "LLVM")),
                     f"-Wl,-rpath,{LLVM}/lib", check=True)
                self.assertRegex(self.where("./small-opt"), "beside .*sanitizer")
                ran = shell("load t.mlir --run", "filecheck", "run", flags=["--opt", "./small-opt"])
                self.assertEqual(self.succeeds(ran), call(OPT, "t.mlir").stdout)

    def test_programs_get_the_users_environment(self):
        self.assertNotRegex(self.succeeds(shell("! env", flags=["--opt", OPT])), "LD_PRELOAD|MLIRSH_INSIDE")

    def test_a_rebuilt_tool_is_used_after_reload(self):
        shutil.copy(FIR_OPT, "tool")
        environment = dict(os.environ, LD_LIBRARY_PATH=str(LLVM / "lib"))
        with Live("--opt", "./tool", self.write("d.mlir", DOUBLE), env=environment) as talk:
            talk.receive()
            self.assertFalse(talk.ask("add tosa-to-arith")["ok"])
            os.unlink("tool")
            os.symlink(OPT, "tool")
            self.assertIn("changed on disk", str(talk.ask("show")))
            self.assertIn("no longer runs inside it", str(talk.ok("reload")))
            talk.ok("add tosa-to-arith")
            self.assertIn("arith.addi", talk.ok("run")["output"])


if __name__ == "__main__":
    unittest.main()
