"""A small model with weights, and its answer as plain Python works it out."""
import array
import ast
import itertools
import math
import pathlib
import random
import re
import struct

BODY = """
  %w@ = arith.constant dense_resource<w@> : tensor<NxNxf32>
  %z@ = linalg.fill ins(%zero : f32) outs(%empty : T) -> T
  %m@ = linalg.matmul ins(%IN, %w@ : T, tensor<NxNxf32>) outs(%z@ : T) -> T
  %s@ = linalg.generic #each ins(%m@ : T) outs(%empty : T) {
  ^bb0(%a: f32, %o: f32):
    %scaled = arith.mulf %a, %half : f32
    linalg.yield %scaled : f32
  } -> T
  %x@ = linalg.generic #both ins(%s@, %IN : T, T) outs(%empty : T) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %square = math.absf %a : f32
    %root = math.sqrt %square : f32
    %sum = arith.subf %root, %b : f32
    linalg.yield %sum : f32
  } -> T"""
START = """#id = affine_map<(i, j) -> (i, j)>
#each = {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
#both = {indexing_maps = [#id, #id, #id], iterator_types = ["parallel", "parallel"]}
func.func @main(%x: T) -> T {
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %empty = tensor.empty() : T"""


def npy(shape, numbers, dtype="<f4"):
    header = repr({"descr": dtype, "fortran_order": False, "shape": shape}).encode() + b"\n"
    code = {"<f4": "f", "<f8": "d", "<i8": "q"}[dtype]
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + array.array(code, numbers).tobytes()


def read_npy(path):
    """Its header and its bytes."""
    data = pathlib.Path(path).read_bytes()
    start = 10 + struct.unpack("<H", data[8:10])[0]
    return ast.literal_eval(data[10:start].decode()), data[start:]


def mark_each(op, ir):
    """Numbers those ops for faulty-negate. Gives the IR and their count."""
    marks = itertools.count()
    return re.subn(rf"(= {op} [^:]*):", lambda found: f"{found[1]}{{faulty.negate = {next(marks)} : i64}} :", ir)


def line_of_marked(ir, mark):
    """That of the linalg op around it."""
    before = ir[:ir.index(f"faulty.negate = {mark} ")]
    return before[:before.rindex("linalg.generic")].count("\n") + 1


class Network:
    """With the usual width, its weights make it a model to mlirsh."""

    def __init__(self, layers=6, width=512, rows=2):
        chance = random.Random(1)
        self.width, self.shape = width, (rows, width)
        self.input = array.array("f", (chance.uniform(-1, 1) for _ in range(rows * width)))
        pool = array.array("f", (chance.gauss(0, width ** -0.5) for _ in range(width * width + layers)))
        self.weights = [pool[layer:layer + width * width] for layer in range(layers)]

    def text(self):
        layers = range(len(self.weights))
        ops = START + "".join(BODY.replace("IN", f"x{i - 1}" if i else "x").replace("@", str(i)) for i in layers)
        ops += f"\n  return %x{layers[-1]} : T\n}}\n"
        ops = re.sub(r"\bT\b", f"tensor<{self.shape[0]}xNxf32>", ops).replace("Nx", f"{self.width}x")
        blobs = ", ".join(f'w{i}: "0x04000000{self.weights[i].tobytes().hex()}"' for i in layers)
        return f"{ops}{{-# dialect_resources: {{builtin: {{{blobs}}}}} #-}}\n"

    def values(self):
        """After each layer."""
        rows = [self.input[at:at + self.width] for at in range(0, len(self.input), self.width)]
        for weights in self.weights:
            columns = [weights[j::self.width] for j in range(self.width)]
            rows = [[math.sqrt(abs(0.5 * sum(map(float.__mul__, row, column)))) - own
                     for column, own in zip(columns, row)] for row in rows]
            yield [number for row in rows for number in row]
