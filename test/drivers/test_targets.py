"""`lower` to targets other than llvm, and after a half-finished schedule."""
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


if __name__ == "__main__":
    unittest.main()
