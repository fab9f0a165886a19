"""Seeded modules of any size."""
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
