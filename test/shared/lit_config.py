"""A lit.cfg.py under which the real lit runs MLIR's tests."""
import os

from harness import LLVM

CONFIG = f"""
import lit.formats
config.name = "sample"
config.test_format = lit.formats.ShTest(execute_external=False)
config.suffixes = [".mlir"]
config.environment["PATH"] = "{LLVM}/bin:/usr/bin:/bin"
config.environment["FILECHECK_OPTS"] = "-enable-var-scope --allow-unused-prefixes=false"
config.environment["JITDUMPDIR"] = config.environment["HOME"] = __file__.rpartition("/")[0]
config.available_features |= {{"system-linux", "host-supports-jit", "target={os.uname().machine}-pc-linux-gnu"}}
for name in ("runner_utils", "c_runner_utils", "async_runtime", "float16_utils", "apfloat_wrappers"):
    config.substitutions.append(("%mlir_" + name, "{LLVM}/lib/libmlir_" + name + ".so"))
"""
