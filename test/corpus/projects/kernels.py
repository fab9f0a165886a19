"""Compiles two Triton kernels for a GPU that need not be there. With files as arguments, counts their ops instead."""
import collections
import json
import sys

import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget

TARGET = GPUTarget("cuda", 80, 32)


@triton.jit
def square(x):
    return x * x


@triton.jit
def normalize(a, b, n):
    i = tl.program_id(0) * 128 + tl.arange(0, 128)
    x = tl.load(a + i, mask=i < n)
    tl.store(b + i, square(x) / tl.sum(x, 0), mask=i < n)


@triton.jit
def gram(a, b, n):
    tile = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    total = tl.zeros((16, 16), tl.float32)
    for k in range(n):
        x = tl.load(a + k * 256 + tile)
        total += tl.dot(x, tl.trans(x))
    tl.store(b + tile, total)


def ops_in(path):
    context = ir.context()
    ir.load_dialects(context)
    triton.compiler.make_backend(TARGET).load_dialects(context)
    names = []
    ir.parse_mlir_module(path, context).walk(lambda op: names.append(op.get_name()))
    return collections.Counter(names)


if sys.argv[1:]:
    print(json.dumps([ops_in(path) for path in sys.argv[1:]]))
else:
    for kernel in (normalize, gram):
        triton.compile(triton.compiler.ASTSource(kernel, {"a": "*fp32", "b": "*fp32", "n": "i32"}), target=TARGET)
