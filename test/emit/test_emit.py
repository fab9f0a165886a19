"""Each format of `emit` and `save`, given to the program that reads it."""
import json
import os
import pathlib
import re
import unittest

from harness import INPUTS, LLVM, MLIRSH, TRANSLATE, Case, call, records, shell

SUMS = """func.func @sum(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %sum = scf.for %i = %zero to %n step %one iter_args(%s = %zero) -> i32 : i32 {
    %t = arith.addi %s, %i : i32
    scf.yield %t : i32
  }
  return %sum : i32
}
func.func @twice(%x: i32) -> i32 { %y = arith.addi %x, %x : i32 return %y : i32 }
"""
CALLER = '#include <stdio.h>\nint sum(int), twice(int);\nint main() { printf("%d %d", sum(10), twice(21)); }\n'
NVVM = """gpu.module @kernels [#nvvm.target<chip = "sm_80">] {
  llvm.func @mark(%to: !llvm.ptr) attributes {gpu.kernel, nvvm.kernel} {
    %id = nvvm.read.ptx.sreg.tid.x : i32
    llvm.store %id, %to : i32, !llvm.ptr
    llvm.return
  }
}
"""
SPIRV = """spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
  spirv.func @main() "None" { spirv.Return }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
"""
CC = LLVM / "bin" / "clang"


class Emit(Case):
    def setUp(self):
        super().setUp()
        self.write("m.mlir", SUMS)

    def do(self, *commands, file="m.mlir"):
        return self.succeeds(shell(*commands, flags=[file]))

    def run_with(self, caller, name):
        self.succeeds(call(CC, self.write("main" + (".cpp" if name.endswith(".cpp") else ".c"), caller), name))
        return self.succeeds(call("./a.out"))

    def test_code_links_into_a_program(self):
        self.do("save x.o", "save y.o -O3", "save x.s -O2", "save x.bc -O1", "save x.ll")
        for name in ("x.o", "y.o", "x.s", "x.bc", "x.ll"):
            self.assertEqual(self.run_with(CALLER, name), "45 42", name)
        self.succeeds(call(LLVM / "bin" / "llvm-dis", "x.bc", "-o", "-"))

    def test_without_a_level_it_is_the_plain_translation(self):
        self.do("lower", "save low.mlir")
        self.assertEqual(self.do("emit llvm"), self.succeeds(call(TRANSLATE, "--mlir-to-llvmir", "low.mlir")))

    def test_a_level_optimises(self):
        self.assertIn("add i32", self.do("emit llvm @twice"))
        optimised = self.do("emit llvm @twice -O2")
        self.assertIn("shl i32", optimised)
        self.assertNotIn("@sum", optimised)

    def test_only_a_copy_is_lowered(self):
        _, before, emitted, after = records("print", "emit asm", "print", flags=["m.mlir"])
        self.assertTrue(emitted["ok"])
        self.assertEqual(before["output"], after["output"])

    def test_the_c_agrees_with_exec(self):
        self.write("f.mlir", SUMS.splitlines()[-1])
        answer = self.do("save x.c", "save x.cpp", "exec @twice 21", file="f.mlir").split()[0]
        for name in ("x.c", "x.cpp"):
            caller = '#include <stdio.h>\nint twice(int);\nint main() { printf("%d", twice(21)); }\n'
            self.assertEqual(self.run_with(caller, name), answer)

    def test_ptx_is_for_the_chip_of_the_module(self):
        self.assertRegex(self.do("emit ptx -O2", file=self.write("k.mlir", NVVM)),
                         r"(?s)\.target sm_80.*\.entry mark.*%tid\.x")

    def test_the_spirv_is_valid(self):
        self.assertIn("spirv.EntryPoint", self.do("save x.spv", "emit spirv", file=self.write("k.mlir", SPIRV)))
        self.succeeds(call("spirv-val", "x.spv"))

    def test_a_kernel_is_lowered_for_each_gpu(self):
        self.assertRegex(self.do("save x.spv", "emit ptx -O3", file=INPUTS / "kernels" / "saxpy-gpu.mlir"),
                         r"(?s)\.entry saxpy_kernel.*mul[.a-z]*\.f32")
        self.succeeds(call("spirv-val", "x.spv"))

    def test_several_modules_of_kernels(self):
        matmul = INPUTS / "kernels" / "matmul.mlir"
        ptx = self.do("emit ptx", file=matmul)
        self.assertEqual((ptx.count(".version"), len(set(re.findall(r"\.entry (\w+)", ptx)))), (1, 2))
        self.fails(shell("save x.spv", flags=[matmul]), "holds one spirv.module")

    def test_a_sandbox_starts_no_graphviz(self):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call",
                   "params": {"name": "save", "arguments": {"file": "x.svg"}}}
        self.assertIn("the sandbox forbids", call(MLIRSH, "--mcp", "m.mlir", stdin=json.dumps(request) + "\n").stdout)
        self.assertEqual(os.listdir(), ["m.mlir"])

    def test_graphviz_draws_the_graph(self):
        self.assertIn("scf.for", self.succeeds(call("dot", "-Tsvg", stdin=self.do("emit dot"))))
        self.do("save x.svg")
        self.assertRegex(pathlib.Path("x.svg").read_text(), r"(?s)<svg.*scf\.for")

    def test_bad_requests(self):
        for command, words in (("emit wasm", "wasm"), ("emit asm @twic", "'twice'"), ("emit dot -O2", "-O is"),
                               ("save x.mlir -O2", "-O is")):
            self.assertIn(words, records(command, flags=["m.mlir"])[1]["error"]["message"])
        self.assertEqual(os.listdir(), ["m.mlir"])


if __name__ == "__main__":
    unittest.main()
