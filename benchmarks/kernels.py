"""A swept matmul against OpenBLAS, and `sweep` against a shell loop."""
import os
import pathlib
import re
import sys

import find_shared  # noqa: F401
from harness import INPUTS, OPT, ROOT, RUNNER, RUNTIME, call, records
from measure import report, row, script, timed

MATMUL = INPUTS / "kernels" / "matmul.mlir"
SCHEDULE = ROOT / "examples" / "kernel.transform.mlir"
ROWS, COLUMNS = "1 2 4 8 16 32", "8 16 32 64"
START = [f"load {MATMUL}", f"define tile < {SCHEDULE}", "add tile"]
SWEEP = f"sweep 1 M={ROWS.replace(' ', ',')} N={COLUMNS.replace(' ', ',')}"

SGEMM = """
import ctypes, statistics, timeit
blas, one = ctypes.CDLL("libopenblas.so.0"), ctypes.c_float(1)
memory = [(ctypes.c_float * (512 * 512 + 16))(*[1] * 512 * 512) for _ in range(3)]
a, b, c = (ctypes.c_void_p(ctypes.addressof(each) + 63 & ~63) for each in memory)
print(statistics.median(timeit.repeat(
    lambda: blas.cblas_sgemm(101, 111, 111, 512, 512, 512, one, a, 512, b, 512, ctypes.c_float(0), c, 512),
    number=4, repeat=41)) / 4)
"""
# It gives the least time of ten calls.
MAIN = """
func.func private @rtclock() -> f64
func.func @main() -> f32 {
  %one = arith.constant 1.0 : f32
  %empty = tensor.empty() : tensor<512x512xf32>
  %a = linalg.fill ins(%one : f32) outs(%empty : tensor<512x512xf32>) -> tensor<512x512xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %least = scf.for %i = %c0 to %c10 step %c1 iter_args(%best = %one) -> f32 {
    %start = func.call @rtclock() : () -> f64
    %c = func.call @mm(%a, %a) : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
    %end = func.call @rtclock() : () -> f64
    %cell = tensor.extract %c[%i, %i] : tensor<512x512xf32>
    %wide = arith.subf %end, %start : f64
    %seconds = arith.truncf %wide : f64 to f32
    %used = arith.minimumf %seconds, %cell : f32
    %next = arith.minimumf %best, %used : f32
    scf.yield %next : f32
  }
  return %least : f32
}
"""
LOOP = """
for m in {rows}; do for n in {columns}; do
  sed "s/\\${{M:-[0-9]*}}/$m/; s/\\${{N:-[0-9]*}}/$n/" {schedule} >variant.mlir
  seconds=$({opt} timed.mlir '--pass-pipeline=builtin.module({steps})' |
    {runner} -O3 -entry-point-result=f32 --shared-libs={runtime})
  echo "$seconds M=$m N=$n"
done; done | sort -g >ranking
"""


def openblas_seconds():
    """OpenBLAS takes a processor that is newer than itself for an older one, so its kernels are also tried by name."""
    has_avx512 = "avx512f" in pathlib.Path("/proc/cpuinfo").read_text()
    return min(float(call(sys.executable, "-c", SGEMM, check=True,
                          env=dict(os.environ, OPENBLAS_NUM_THREADS="1", **choice)).stdout)
               for choice in [{}] + [{"OPENBLAS_CORETYPE": "SkylakeX"}] * has_avx512)


def median_of_bench(*commands):
    return records(*START, *commands, "bench")[-1]["result"]["timings"][0]["median"]


def kernels(models):
    ours, theirs = median_of_bench(SWEEP), openblas_seconds()
    report("The 512x512 matmul that `sweep` picks from 24, against OpenBLAS", ours * 1000, theirs * 1000, "ms",
           theirs / ours)
    pathlib.Path("timed.mlir").write_text(MATMUL.read_text() + MAIN)
    lowering = [each["text"] for each in records("load timed.mlir", *START[1:], "lower")[-1]["result"]["added"]]
    steps = ["transform-preload-library{transform-library-paths=variant.mlir}", "transform-interpreter", *lowering]
    loop = LOOP.format(rows=ROWS, columns=COLUMNS, schedule=SCHEDULE, opt=OPT, steps=",".join(steps), runner=RUNNER,
                       runtime=RUNTIME)
    row("That sweep, against a loop over mlir-opt and mlir-runner", script(*START, SWEEP), timed("sh", "-c", loop), 5)
    ranking = re.findall(r"(?m)^\d\S+ (.*)$", pathlib.Path("ranking").read_text())
    assert len(ranking) == 24, ranking
    theirs = median_of_bench(f"replace 1 tile{{{ranking[0]}}}")
    report("Its matmul, against the one that the loop picks", ours * 1000, theirs * 1000, "ms", theirs / ours)
