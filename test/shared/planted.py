"""Generated integer functions, small faults planted in them, and an evaluator that tells which faults are real.

A value is a 32-bit pattern. A function has a few ops, perhaps a loop with a few more, and a few after it.
"""
import collections
import operator
import random

Op = collections.namedtuple("Op", "result name operands detail", defaults=[None])
Loop = collections.namedtuple("Loop", "start step body")
Fault = collections.namedtuple("Fault", "kind good bad")

ARGUMENTS = ("a", "b", "c")
MOST_TRIPS = 15
CONSTANTS = (0, 1, 2, 3, 5, 7, 8, 31, 100, 127, 255, 1000, 65535, -1, -2, -128, 2**31 - 1, -2**31)


class Undefined(Exception):
    pass


def signed(value, bits=32):
    return (value + 2**(bits - 1)) % 2**bits - 2**(bits - 1)


def divide(a, b):
    if b == 0 or (a, b) == (-2**31, -1):
        raise Undefined
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(a, b):
    return a - divide(a, b) * b


def shifting(function):
    def shift(a, b):
        if not 0 <= b < 32:
            raise Undefined
        return function(a, b)
    return shift


def on_signed(function):
    return lambda a, b: function(signed(a), signed(b))


PLAIN = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "andi": operator.and_,
         "ori": operator.or_, "xori": operator.xor, "shli": shifting(operator.lshift)}
SIGNLESS = {"div": divide, "rem": remainder, "min": min, "max": max, "shr": shifting(operator.rshift)}
BINARY = {**PLAIN, **{f"{name}ui": each for name, each in SIGNLESS.items()},
          **{f"{name}si": on_signed(each) for name, each in SIGNLESS.items()}}
ORDERS = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")}
PREDICATES = {"eq": operator.eq, "ne": operator.ne, **{f"u{name}": each for name, each in ORDERS.items()},
              **{f"s{name}": on_signed(each) for name, each in ORDERS.items()}}


def evaluate_ops(ops, values):
    for op in ops:
        operands = [values[name] for name in op.operands]
        if op.name == "constant":
            value = op.detail
        elif op.name == "copy":
            value = operands[0]
        elif op.name == "select":
            value = operands[2] if PREDICATES[op.detail](*operands[:2]) else operands[3]
        elif op.name == "extsi":
            value = signed(operands[0], op.detail)
        elif op.name == "extui":
            value = operands[0] % 2**op.detail
        elif op.name == "for":
            value = operands[1]
            for index in range(op.detail.start, operands[0] & MOST_TRIPS, op.detail.step):
                values.update(i=index, carried=value)
                value = evaluate_ops(op.detail.body, values)
        else:
            value = BINARY[op.name](*operands)
        values[op.result] = value % 2**32
    return values[ops[-1].result]


def evaluate(ops, arguments):
    """None where the function is undefined."""
    try:
        return signed(evaluate_ops(ops, {name: value % 2**32 for name, value in zip(ARGUMENTS, arguments)}))
    except Undefined:
        return None


def op_text(op):
    result, operands = f"%{op.result}", [f"%{name}" for name in op.operands]
    if op.name == "constant":
        return f"{result} = arith.constant {signed(op.detail)} : i32"
    if op.name == "copy":
        return f"{result} = arith.bitcast {operands[0]} : i32 to i32"
    if op.name == "select":
        return (f"{result}_if = arith.cmpi {op.detail}, {operands[0]}, {operands[1]} : i32\n"
                f"{result} = arith.select {result}_if, {operands[2]}, {operands[3]} : i32")
    if op.name in ("extsi", "extui"):
        return (f"{result}_low = arith.trunci {operands[0]} : i32 to i{op.detail}\n"
                f"{result} = arith.{op.name} {result}_low : i{op.detail} to i32")
    if op.name == "for":
        return (f"%start = arith.constant {op.detail.start} : i32\n%step = arith.constant {op.detail.step} : i32\n"
                f"%most = arith.constant {MOST_TRIPS} : i32\n%end = arith.andi {operands[0]}, %most : i32\n"
                f"{result} = scf.for %i = %start to %end step %step iter_args(%carried = {operands[1]}) -> i32 "
                f": i32 {{\n{block_text(op.detail.body, 'scf.yield')}}}")
    return f"{result} = arith.{op.name} {', '.join(operands)} : i32"


def block_text(ops, terminator):
    return "".join(op_text(op) + "\n" for op in ops) + f"{terminator} %{ops[-1].result} : i32\n"


def text(ops, name="f"):
    return f"func.func @{name}(%a: i32, %b: i32, %c: i32) -> i32 {{\n{block_text(ops, 'return')}}}\n"


def chain(chance, prefix, names, count):
    """Ops of which each uses the one before, so that none is dead. `names` gets their results."""
    ops = []
    for number in range(count):
        result, last = f"{prefix}{number}", names[-1]
        name = chance.choice([*BINARY, *PLAIN, *["select"] * 6, "extsi", "extui"])
        other = chance.choice(names[:-1])
        if name in ("extsi", "extui"):
            ops.append(Op(result, name, (last,), chance.choice((8, 16))))
        else:
            if chance.random() < 0.5:
                other = f"{result}_k"
                ops.append(Op(other, "constant", (),
                              chance.randrange(1, 31) if name.startswith("sh") else chance.choice(CONSTANTS)))
            ops.append(Op(result, name, (last, other, *chance.sample(names, 2)), chance.choice(list(PREDICATES)))
                       if name == "select" else Op(result, name, (last, other)))
        names.append(result)
    return ops


def function(chance):
    names = list(ARGUMENTS)
    ops = chain(chance, "x", names, chance.randint(2, 4))
    if chance.random() < 0.5:
        body = chain(chance, "y", [*names, "i", "carried"], chance.randint(1, 2))
        body.append(Op("next", chance.choice(("addi", "xori", "subi")), (body[-1].result, "i")))
        ops.append(Op("loop", "for", (chance.choice(ARGUMENTS), names[-1]),
                      Loop(chance.randint(0, 2), chance.randint(1, 3), body)))
        names.append("loop")
    return ops + chain(chance, "z", names, chance.randint(1, 2))


def op_faults(op, chance):
    """The kind of each fault that the op can have, with the op that has it."""
    if op.name == "constant":
        yield "constant", op._replace(detail=op.detail + chance.choice((1, -1)))
        return
    yield "dropped op", Op(op.result, "copy", op.operands[-1:] if op.name == "for" else op.operands[:1])
    if op.name == "for":
        yield "constant", op._replace(detail=op.detail._replace(start=op.detail.start + 1))
        yield "constant", op._replace(detail=op.detail._replace(step=op.detail.step + 1))
        for kind, body in faults_of(op.detail.body, chance):
            yield kind, op._replace(detail=op.detail._replace(body=body))
        return
    if op.name.endswith(("si", "ui")):
        yield "signedness", op._replace(name=op.name[:-2] + {"si": "ui", "ui": "si"}[op.name[-2:]])
    if op.name in ("extsi", "extui"):
        yield "width", op._replace(detail=chance.choice((op.detail - 1, op.detail + 1, 24)))
        return
    yield "swapped operands", op._replace(operands=(op.operands[1], op.operands[0], *op.operands[2:]))
    if op.name == "select":
        yield "predicate", op._replace(detail=chance.choice(list(PREDICATES)))
        yield "predicate", op._replace(detail=op.detail.translate(str.maketrans("te", "et"))
                                       if len(op.detail) == 3 else {"eq": "ule", "ne": "ugt"}[op.detail])
    else:
        yield "operator", op._replace(name=chance.choice(list(BINARY)))


def faults_of(ops, chance):
    for index, op in enumerate(ops):
        for kind, faulty in op_faults(op, chance):
            yield kind, [*ops[:index], faulty, *ops[index + 1:]]


def is_real(fault, chance):
    """Whether one of some thousands of inputs gives two defined results that differ."""
    def number():
        return chance.choice((chance.choice(CONSTANTS) + chance.randint(-1, 1), chance.randint(-4, 33),
                              chance.getrandbits(32)))
    for _ in range(2000):
        arguments = [number() for _ in ARGUMENTS]
        results = {evaluate(ops, arguments) for ops in (fault.good, fault.bad)}
        if len(results - {None}) == 2:
            return True
    return False


def real_faults(seed, count):
    chance = random.Random(seed)
    while count:
        good = function(chance)
        by_kind = collections.defaultdict(list)
        for kind, bad in faults_of(good, chance):
            by_kind[kind].append(bad)
        kind = chance.choice(list(by_kind))
        fault = Fault(kind, good, chance.choice(by_kind[kind]))
        if is_real(fault, chance):
            count -= 1
            yield fault


def check_against(live, good, bad, function=""):
    """The row of a `check` of one file against another."""
    for command in (f"load {good}", "mark good", f"load {bad}"):
        live.ok(command)
    steps = live.ask(f"check {function} --against good")["result"].get("steps")
    return steps[-1] if steps else {"state": "unchecked"}
