"""Gives ptxas the PTX of each math op on each element type, with libdevice and without.

Both come from Triton's wheel, which pip installs into the folder of --venv. No GPU is needed.
"""
import argparse
import os
import pathlib
import subprocess
import sys
import tempfile

import find_shared  # noqa: F401
from elementwise import Elementwise, every_case
from harness import BUILD, LLVM, call, judge_cases, shell

NOT_LOWERED = {Elementwise("ipowi", "index")}  # MLIR has no pass for it.


def nvidia_folder(venv):
    pattern = "lib/python3*/site-packages/triton/backends/nvidia"
    if not (venv / "bin" / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    if not any(venv.glob(pattern)):
        subprocess.run([venv / "bin" / "pip", "install", "--quiet", "triton"], check=True)
    return next(venv.glob(pattern))


def problems_of(case, nvidia, empty):
    """With an empty library in the place of libdevice, a refusal that asks for the real one is right too."""
    problems = []
    for library, level in ((nvidia / "lib" / "libdevice.10.bc", ""), (nvidia / "lib" / "libdevice.10.bc", "-O3"),
                           (empty, "")):
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "m.mlir").write_text(case.text)
            done = shell(f"save m.ptx {level}", flags=["m.mlir"], cwd=folder,
                         env={**os.environ, "MLIRSH_LIBDEVICE": str(library)})
            if done.returncode == 0:
                done = call(nvidia / "bin" / "ptxas", "-arch=sm_75", "m.ptx", cwd=folder)
            elif library == empty and "set MLIRSH_LIBDEVICE" in done.stderr:
                continue
            if done.returncode:
                problems.append(f"{case.op} on {case.type}, {library.name} {level}: {done.stderr.strip()[-300:]}")
    return problems


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", nargs="*", metavar="OP", help="such as sqrt; all by default")
    parser.add_argument("--venv", type=pathlib.Path, default=BUILD / "wheels", help="made if it is missing")
    arguments = parser.parse_args()
    cases = [case for case in every_case() if case not in NOT_LOWERED]
    for name in set(arguments.ops) - {case.op for case in cases}:
        parser.error(f"there is no op '{name}'")
    nvidia = nvidia_folder(arguments.venv.resolve())
    with tempfile.TemporaryDirectory() as folder:
        empty = pathlib.Path(folder, "empty.bc")
        subprocess.run([LLVM / "bin" / "llvm-as", "-o", empty], input=b"", check=True)
        return judge_cases("ptxas", lambda case: problems_of(case, nvidia, empty),
                           [case for case in cases if not arguments.ops or case.op in arguments.ops])


if __name__ == "__main__":
    sys.exit(main())
