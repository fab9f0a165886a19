"""Seeded modules of any size."""
import math
import random

PIPELINE = ("builtin.module(func.func(canonicalize,cse,loop-invariant-code-motion),lower-affine,convert-scf-to-cf,"
            "convert-arith-to-llvm,convert-cf-to-llvm,finalize-memref-to-llvm,convert-func-to-llvm,"
            "reconcile-unrealized-casts)")
OPS_A_LOOP = 13


def loop(chance):
    lines = [f"affine.for %i = 0 to {chance.randint(2, 64)} {{",
             "  %v0 = affine.load %m[%i] : memref<64xi32>",
             f"  %v1 = arith.constant {chance.randint(0, 9)} : i32"]
    for value in range(2, 10):
        lines.append(f"  %v{value} = arith.{chance.choice(['addi', 'muli', 'subi', 'xori'])} "
                     f"%v{value - 1}, %v{chance.randrange(value)} : i32")
    return "\n".join(lines) + "\n  affine.store %v9, %m[%i] : memref<64xi32>\n}\n"


def module(functions, loops, seed=1):
    chance = random.Random(seed)
    return "".join(f"func.func @f{number}(%m: memref<64xi32>) {{\n"
                   + "".join(loop(chance) for _ in range(loops)) + "return\n}\n" for number in range(functions))


def rewrites(count, guilty):
    """A function in which faulty-patterns rewrites `count` ops. It gets the one numbered `guilty` wrong."""
    lines = ["func.func @f(%s0: i32, %y: i32) -> i32 {", "  %two = arith.constant 2 : i32"]
    for n in range(1, count + 1):
        op = f"arith.addi %s{n - 1}, %y {{faulty.patterns}}" if n == guilty else f"arith.muli %s{n - 1}, %two"
        lines += [f"  %t{n} = {op} : i32", f"  %s{n} = arith.xori %t{n}, %s{n - 1} : i32"]
    return "\n".join([*lines, f"  return %s{count} : i32", "}", ""])


def write_weights(path, megabytes):
    with open(path, "w") as file:
        file.write(f"%w = arith.constant dense_resource<w> : tensor<{megabytes << 20}xi8>\n"
                   f'vector.print str "x"\n{{-# dialect_resources: {{builtin: {{w: "0x01000000')
        file.writelines("5A" * (1 << 20) for _ in range(megabytes))
        file.write('"}} #-}')


class Network:
    """ResNet-50 in linalg. `width` is 64 in the real one, whose weights take 94 MB."""

    def __init__(self, width, inline, seed=1):
        self.lines, self.blobs, self.inline, self.chance = [], [], inline, random.Random(seed)
        start = ("%input", 56, width)
        image = start
        for stage, blocks in enumerate((3, 4, 6, 3)):
            for block in range(blocks):
                image = self.bottleneck(image, width << stage, 2 if stage and not block else 1, not block)
        self.head = f"func.func @main(%input: {self.type_of(start)}) -> {self.type_of(image)} {{\n"
        self.tail = f"return {image[0]} : {self.type_of(image)}\n}}\n"

    @staticmethod
    def type_of(image):
        return f"tensor<1x{image[1]}x{image[1]}x{image[2]}xf32>"

    def op(self, *parts):
        name = f"%v{len(self.lines)}"
        self.lines.append([f"{name} = ", *parts, "\n"])
        return name

    def weights(self, *sizes):
        kind, size = f"tensor<{'x'.join(map(str, sizes))}xf32>", 4 * math.prod(sizes)
        # With this byte on top, each number is small and finite.
        data = bytearray(self.chance.randbytes(min(size, 1 << 16)))
        data[3::4] = b"\x3c" * (len(data) // 4)
        digits = [data.hex()] * (size // len(data)) + [data[:size % len(data)].hex()]
        if self.inline:
            return self.op('arith.constant dense<"0x', *digits, f'"> : {kind}'), kind
        self.blobs.append([f'{", " * bool(self.blobs)}w{len(self.blobs)}: "0x04000000', *digits, '"'])
        return self.op(f"arith.constant dense_resource<w{len(self.blobs) - 1}> : {kind}"), kind

    def elementwise(self, name, image, other, other_type, other_map):
        kind, whole = self.type_of(image), "affine_map<(n, h, w, c) -> (n, h, w, c)>"
        out = self.op(f"tensor.empty() : {kind}")
        return (self.op(f"linalg.generic {{indexing_maps = [{whole}, affine_map<(n, h, w, c) -> {other_map}>, {whole}],"
                        ' iterator_types = ["parallel", "parallel", "parallel", "parallel"]}'
                        f" ins({image[0]}, {other} : {kind}, {other_type}) outs({out} : {kind}) {{\n"
                        f"^bb0(%a: f32, %b: f32, %c: f32):\n%r = arith.{name} %a, %b : f32\n"
                        f"linalg.yield %r : f32\n}} -> {kind}"), *image[1:])

    def relu(self, image):
        return self.elementwise("maximumf", image, self.op("arith.constant 0.0 : f32"), "f32", "()")

    def layer(self, image, channels, window, stride=1):
        zero, result = self.op("arith.constant 0.0 : f32"), (None, image[1] // stride, channels)
        if window > 1:
            padded = (None, image[1] + 2, image[2])
            image = (self.op(f"tensor.pad {image[0]} low[0, 1, 1, 0] high[0, 1, 1, 0] {{\n^bb0(%a: index, %b: index, "
                             f"%c: index, %d: index):\ntensor.yield {zero} : f32\n}} : {self.type_of(image)} to "
                             f"{self.type_of(padded)}"), *padded[1:])
        kernel, kernel_type = self.weights(window, window, image[2], channels)
        kind = self.type_of(result)
        out = self.op(f"linalg.fill ins({zero} : f32) outs({self.op(f'tensor.empty() : {kind}')} : {kind}) -> {kind}")
        result = (self.op(f"linalg.conv_2d_nhwc_hwcf {{strides = dense<{stride}> : tensor<2xi64>}} ins({image[0]}, "
                          f"{kernel} : {self.type_of(image)}, {kernel_type}) outs({out} : {kind}) -> {kind}"),
                  *result[1:])
        for name in ("subf", "divf", "mulf", "addf"):
            result = self.elementwise(name, result, *self.weights(channels), "(c)")
        return result

    def bottleneck(self, image, channels, stride, widens):
        inner = self.relu(self.layer(self.relu(self.layer(image, channels, 1)), channels, 3, stride))
        inner = self.layer(inner, 4 * channels, 1)
        around = self.layer(image, 4 * channels, 1, stride) if widens else image
        return self.relu(self.elementwise("addf", inner, around[0], self.type_of(around), "(n, h, w, c)"))

    def write(self, path):
        resources = [["{-# dialect_resources: {builtin: {"], *self.blobs, ["}} #-}\n"]] if self.blobs else []
        with open(path, "w") as file:
            for parts in ([self.head], *self.lines, [self.tail], *resources):
                file.writelines(parts)
