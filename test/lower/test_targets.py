"""`lower` to targets other than llvm, and after a half-finished schedule; and short listings."""
import unittest

from harness import INPUTS, Case, records, shell

KERNELS = INPUTS / "kernels"


class Targets(Case):
    def test_kernels_for_llvm_gpus(self):
        for name, target in (("saxpy-gpu", "nvvm"), ("saxpy-gpu", "rocdl"), ("matmul", "nvvm")):
            with self.subTest(name=name, target=target):
                self.succeeds(shell(f"lower {target}", f"assert {target} >= 1", "assert gpu.func == 0",
                                    "assert arith == 0", "assert gpu.launch_func >= 1",
                                    flags=[KERNELS / f"{name}.mlir"]))

    def test_kernels_for_spirv(self):
        for name in ("saxpy-gpu", "matmul"):
            with self.subTest(name):
                self.succeeds(shell("lower spirv", "assert spirv.EntryPoint >= 1", "assert spirv.FMul == 1",
                                    flags=[KERNELS / f"{name}.mlir"]))

    def test_emitc(self):
        for name in ("affine-to-emitc", "matmul"):
            with self.subTest(name):
                self.succeeds(shell("lower emitc", "assert emitc.mul >= 1", "assert memref == 0",
                                    "assert builtin.unrealized_conversion_cast == 0",
                                    flags=[KERNELS / f"{name}.mlir"]))

    def test_casts_are_not_blamed(self):
        message = records("lower emitc", flags=[KERNELS / "saxpy-gpu.mlir"])[1]["error"]["message"]
        self.assertRegex(message, r"remain: .*gpu\.")
        self.assertNotRegex(message, r"remain: .*unrealized")

    def test_the_op_behind_a_cast_is_named(self):
        text = (KERNELS / "affine-to-emitc.mlir").read_text().replace("<8xf32>", "<80000xf32>")
        self.fails(shell("lower emitc", flags=[self.write("m.mlir", text)]), "in the way is memref.alloc at ")

    def test_half_finished_schedules(self):
        lines = (KERNELS / "matmul.transform.mlir").read_text().split("\n")
        for length, target in ((4, "llvm"), (7, "llvm"), (12, "llvm"), (5, "nvvm"), (5, "emitc"),
                               (4, "spirv"), (5, "spirv"), (5, "rocdl")):
            with self.subTest(length=length, target=target):
                path = self.write("s.mlir", "\n".join(lines[:length] + ["transform.yield }}"]))
                self.succeeds(shell(f"add transform-preload-library{{transform-library-paths={path}}}",
                                    "add transform-interpreter", f"lower {target}", f"assert {target} >= 1",
                                    flags=[KERNELS / "matmul.mlir"]))


class Listings(Case):
    def test_suggest_shows_what_matters(self):
        _, short, full = records("suggest", "suggest --all", flags=[INPUTS / "loops.mlir"])
        self.assertEqual(short["result"]["suggestions"], full["result"]["suggestions"])
        self.assertEqual(full["output"].count("\n"), len(full["result"]["suggestions"]))
        self.assertLess(short["output"].count("\n"), 24)
        self.assertRegex(short["output"], r"(?m)^canonicalize or inline ")

    def test_a_trace_gives_a_long_folder_once(self):
        folder = self.folder / "a-folder-with-quite-a-long-name"
        folder.mkdir()
        (folder / "m.mlir").write_text((INPUTS / "loops.mlir").read_text())
        trace = shell("add canonicalize", "debug push greedy-rewriter pass-manager", "run --quiet",
                      flags=[folder / "m.mlir"]).stderr
        self.assertEqual(trace.count(folder.name), 1)
        self.assertIn("fold on arith.addi at m.mlir:5:11", trace)


if __name__ == "__main__":
    unittest.main()
