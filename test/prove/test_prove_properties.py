"""The solver gives each op the meaning that `exec` does, on seeded random inputs.

A function is pinned to one input by a test of its arguments, so that they are still variables for the solver.
"""
import operator
import random
import unittest

from harness import Case, Live

PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge".split()
FLAGS = ["", "overflow<nsw>", "overflow<nuw>", "overflow<nsw, nuw>"]
ARITH = "andi ori xori shrui shrsi divui divsi ceildivui ceildivsi floordivsi remui remsi minsi minui maxsi maxui"
INDEX = "add sub mul and or xor shl shru shrs divu divs ceildivu ceildivs floordivs remu rems mins minu maxs maxu"
MAPS = ["d0 floordiv s0", "d0 ceildiv s0", "d0 mod s0", "d0 * 3 - s0 + d0 mod 4"]


def bodies():
    """The type of %a and %b, that of %r, and ops that make it. T stands for any integer type."""
    for op in ("addi", "subi", "muli", "shli"):
        yield from (("T", "T", f"%r = arith.{op} %a, %b {flags} : T") for flags in FLAGS)
    yield from (("T", "T", f"%r = arith.{op} %a, %b : T") for op in ARITH.split())
    yield from (("index", "index", f"%r = index.{op} %a, %b") for op in INDEX.split())
    for predicate in PREDICATES:
        yield "T", "i1", f"%r = arith.cmpi {predicate}, %a, %b : T"
        yield "index", "i1", f"%r = index.cmp {predicate}(%a, %b)"
    yield from (("i16", "i8", f"%r = arith.trunci %a {flags} : i16 to i8") for flags in FLAGS)
    yield from (("i8", "i32", f"%r = arith.{op} %a : i8 to i32") for op in ("extsi", "extui"))
    for op in ("arith.index_cast", "arith.index_castui", "index.casts", "index.castu"):
        yield "T", "index", f"%r = {op} %a : T to index"
        yield "index", "i8", f"%r = {op} %a : index to i8"
    yield from (("T", "T", f"%low, %r = arith.mul{sign}i_extended %a, %b : T") for sign in "su")
    yield "T", "i1", "%sum, %r = arith.addui_extended %a, %b : T, i1"
    yield from (("index", "index", f"%r = affine.apply affine_map<(d0)[s0] -> ({each})>(%a)[%b]") for each in MAPS)
    for op in ("min", "max"):
        yield "index", "index", f"%r = affine.{op} affine_map<(d0)[s0] -> (d0, 5, s0 - 2)>(%a)[%b]"


def number(chance, kind, body, is_second):
    if "affine" in body:
        return chance.randint(1 if is_second else -40, 40)
    half = 1 << (63 if kind == "index" else int(kind[1:]) - 1)
    return chance.choice([0, -1, -half, half - 1, chance.randint(-9, 9), chance.randint(1, 7),
                          chance.randrange(-half, half), chance.randrange(-half, half)])


def is_poison(kind, body, a, b):
    """By Python's integers, since `exec` gives some number in the place of poison."""
    op, width = body.split()[2].rpartition(".")[2], 64 if kind == "index" else int(kind[1:])
    if op.startswith("sh") and not 0 <= b < width:
        return True
    exact = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "shli": operator.lshift,
             "trunci": lambda a, _: a}.get(op)
    end = 1 << (8 if op == "trunci" else width)
    return ("nsw" in body and not -end // 2 <= exact(a, b) < end // 2
            or "nuw" in body and not 0 <= exact(a % 2**width, b % 2**width) < end)


def pinned(kind, result, body, a, b):
    return f"""func.func @f(%a: {kind}, %b: {kind}) -> {result} {{
      %x = arith.constant {a} : {kind}
      %y = arith.constant {b} : {kind}
      %is_x = arith.cmpi eq, %a, %x : {kind}
      %is_y = arith.cmpi eq, %b, %y : {kind}
      %both = arith.andi %is_x, %is_y : i1
      cf.cond_br %both, ^pinned, ^other
    ^pinned:
      {body}
      return %r : {result}
    ^other:
      %zero = arith.constant 0 : {result}
      return %zero : {result}
    }}"""


FORMATS = {"f16": (16, 10), "bf16": (16, 7), "f32": (32, 23), "f64": (64, 52)}  # All bits, and those of the fraction.
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
LANES = 64


def float_bodies():
    """The type of %a and %b, that of %r, and the op. A and R stand for vectors of those."""
    for kind in FORMATS:
        for op in "addf subf mulf divf remf minimumf maximumf minnumf maxnumf".split():
            yield kind, kind, f"arith.{op} %a, %b : A"
    yield "f32", "f32", "arith.negf %a : A"
    yield from (("f32", "i1", f"arith.cmpf {predicate}, %a, %b : A") for predicate in FLOAT_PREDICATES)
    for narrow, wide in (("f16", "f32"), ("bf16", "f32"), ("f32", "f64"), ("f16", "f64")):
        yield narrow, wide, "arith.extf %a : A to R"
        yield wide, narrow, "arith.truncf %a : A to R"
    for integer, kind in (("i8", "f32"), ("i32", "f16"), ("i32", "f32"), ("i64", "f32"), ("i64", "f64")):
        for sign in "su":
            yield integer, kind, f"arith.{sign}itofp %a : A to R"
            yield kind, integer, f"arith.fpto{sign}i %a : A to R"


def float_bits(chance, kind, result, body):
    if kind not in FORMATS:
        return chance.getrandbits(chance.choice([int(kind[1:]), chance.randint(1, int(kind[1:]))]))
    width, stored = FORMATS[kind]
    top = 2**(width - stored - 1) - 1
    bias, sign = top // 2, chance.getrandbits(1)
    exponent = chance.choice([0, 1, top - 1, top, chance.randint(0, top), bias + chance.randint(-14, 14),
                              bias, bias + 1])
    fraction = chance.choice([0, 2**stored - 1, chance.getrandbits(stored), chance.getrandbits(stored),
                              chance.getrandbits(stored) >> chance.randrange(stored) << chance.randrange(stored)])
    if "fpto" in body:  # Only numbers that fit.
        exponent, sign = min(chance.randint(bias - 2, bias + int(result[1:]) - 2), top - 1), sign and "si" in body
    if exponent == top and fraction:
        fraction |= 1 << stored - 1  # LLVM's versions disagree about signalling NaNs.
    if "numf" in body and not exponent:
        fraction |= 1  # Of two zeros, either may come.
    return sign << width - 1 | exponent << stored | fraction % 2**stored


def float_function(kind, result, body, a, b):
    """It returns the bits of each lane, and -1 for a NaN."""
    given, made = f"vector<{LANES}x{kind}>", f"vector<{LANES}x{result}>"
    bits = f"vector<{LANES}xi{FORMATS[result][0]}>" if result in FORMATS else made
    lines = [f"%{name} = arith.constant dense<[{', '.join(map(hex, lanes))}]> : {given}"
             for name, lanes in (("a", a), ("b", b))]
    lines.append(f"%r = {body.replace('A', given).replace('R', made)}")
    if result in FORMATS:
        lines += [f"%nan = arith.cmpf uno, %r, %r : {made}", f"%ones = arith.constant dense<-1> : {bits}",
                  f"%raw = arith.bitcast %r : {made} to {bits}",
                  f"%bits = arith.select %nan, %ones, %raw : vector<{LANES}xi1>, {bits}"]
    lines.append(f"return {'%bits' if result in FORMATS else '%r'} : {bits}")
    return "\n".join([f"func.func @f() -> {bits} {{", *lines, "}"]), bits


class Properties(Case):
    def state(self, live, reference, other):
        for command in (f"load {self.write('reference.mlir', reference)}", "mark reference",
                        f"load {self.write('other.mlir', other)}"):
            live.ok(command)
        return live.ask("check --against reference")["result"]["steps"][-1]["state"]

    def test_each_op_agrees_with_exec(self):
        chance, undefined = random.Random(1), 0
        with Live() as live:
            for parts in bodies():
                width = chance.choice(["i5", "i8", "i32", "i64"])
                kind, result, body = (part.replace("T", width) for part in parts)
                a, b = (number(chance, kind, body, is_second) for is_second in (False, True))
                with self.subTest(body=body, a=a, b=b):
                    function = pinned(kind, result, body, a, b)
                    live.ok(f"load {self.write('in.mlir', function)}")
                    done = live.ask(f"exec @f {a} {b}")
                    is_defined = done["ok"] and not is_poison(kind, body, a, b)
                    given = done["output"].split()[-1] if is_defined else "0"
                    value = {"true": 1, "false": 0}.get(given, given)
                    constant = pinned(kind, result, f"%r = arith.constant {value} : {result}", a, b)
                    self.assertEqual(self.state(live, constant, function), "proved" if is_defined else "differs")
                    undefined += not is_defined
        self.assertGreater(undefined, 5)

    def test_each_float_op_agrees_with_exec(self):
        chance = random.Random(1)
        with Live() as live:
            for parts in float_bodies():
                a, b = ([float_bits(chance, *parts) for _ in range(LANES)] for _ in "ab")
                with self.subTest(parts=parts):
                    function, bits = float_function(*parts, a, b)
                    live.ok(f"load {self.write('in.mlir', function)}")
                    given = live.ask("exec @f")["result"]["results"][0]
                    constant = f"func.func @f() -> {bits} {{ %r = arith.constant {given} return %r : {bits} }}"
                    self.assertEqual(self.state(live, constant, function), "proved")


if __name__ == "__main__":
    unittest.main()
