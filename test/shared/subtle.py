"""Pairs of functions that differ only in a flag, on a rare input, beside a narrow float, or by one term of a sum.

Each is wrong by its construction.
"""
import random


def function(arguments, result, *lines):
    return f"func.func @f({arguments}){' -> ' + result if result else ''} {{\n" + "\n".join(lines) + "\n}\n"


def in_a_form(chance, type_, lines):
    """`lines` compute %r from %a and %b. The solver takes the first form, and only testing the others."""
    form = chance.randrange(3)
    if form == 0:
        return function(f"%a: {type_}, %b: {type_}", type_, *lines, f"return %r : {type_}")
    if form == 1:
        buffer = f"memref<4x{type_}>"
        return function(f"%x: {buffer}, %b: {type_}, %y: {buffer}", "", f"%t = memref.alloc() : {buffer}",
                        "affine.for %i = 0 to 4 {", f"%a = affine.load %x[%i] : {buffer}", *lines,
                        f"affine.store %r, %t[%i] : {buffer}", "}", f"memref.copy %t, %y : {buffer} to {buffer}",
                        "return")
    tensor = f"tensor<?x{type_}>"
    return function(f"%x: {tensor}, %b: {type_}", tensor,
                    "%y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = [\"parallel\"]}",
                    f"outs(%x : {tensor}) {{ ^bb0(%a: {type_}):", *lines, f"linalg.yield %r : {type_}",
                    f"}} -> {tensor}", f"return %y : {tensor}")


def flags(chance):
    if chance.random() < 0.3:
        type_, flag = chance.choice(("f32", "f64")), chance.choice(("fastmath<nnan>", "fastmath<ninf>"))
        name, last = chance.choice(("addf", "subf", "mulf")), "maxnumf"
    else:
        type_, flag = chance.choice(("i8", "i16", "i32", "i64")), chance.choice(("overflow<nsw>", "overflow<nuw>"))
        name, last = chance.choice(("addi", "subi", "muli")), chance.choice(("xori", "maxsi", "addi"))
    return in_a_form(chance, type_, [f"%s = arith.{name} %a, %b FAULT : {type_}",
                                     f"%r = arith.{last} %s, %b : {type_}"]), "", flag


def rare_constant(chance):
    """A limit that only the faulty function names, or a predicate that is wrong only at it."""
    type_, limit = chance.choice(("i32", "i64")), chance.randrange(10**5, 2**30)
    lines = [f"%k = arith.constant {limit} : {type_}", f"%s = arith.xori %a, %b : {type_}"]
    if chance.random() < 0.5:
        return in_a_form(chance, type_, [*lines, f"%c = arith.cmpi FAULT, %a, %k : {type_}",
                                         f"%r = arith.select %c, %s, %b : {type_}"]), "slt", "sle"
    return (in_a_form(chance, type_, ["FAULT"]), f"%r = arith.xori %a, %b : {type_}",
            "\n".join([*lines, f"%c = arith.cmpi eq, %a, %k : {type_}", f"%r = arith.select %c, %b, %s : {type_}"]))


def narrow_float(chance):
    """An f32 result is a little off, in a function that has a narrow float too."""
    narrow, scale = chance.choice(("f8E4M3FN", "f8E5M2", "bf16", "f16")), chance.choice((0.5, 1.25, 3.0))
    return function(f"%w: {narrow}, %x: f32", "f32", f"%e = arith.extf %w : {narrow} to f32",
                    f"%k = arith.constant {scale} : f32", "%m = arith.mulf %e, %x : f32", "FAULT",
                    "return %r : f32"), "%r = arith.mulf %m, %k : f32", chance.choice((
                        "%r = arith.addf %m, %k : f32",
                        f"%j = arith.constant {scale * 1.0001} : f32\n%r = arith.mulf %m, %j : f32",
                        "%t = arith.truncf %m : f32 to f16\n%u = arith.extf %t : f16 to f32\n"
                        "%r = arith.mulf %u, %k : f32"))


def lost_term(chance):
    narrow, length = chance.choice(("bf16", "f16", "f32")), chance.choice((16, 100, 256, 1000))
    wide, buffer = chance.choice((narrow, "f32")), f"memref<{length}x{narrow}>"
    widen = f"arith.extf %{{}} : {narrow} to {wide}" if wide != narrow else f"arith.bitcast %{{}} : {wide} to {wide}"
    return function(
        f"%a: {buffer}, %b: {buffer}", wide, f"%zero = arith.constant 0.0 : {wide}",
        f"%r = affine.for %k = FAULT iter_args(%sum = %zero) -> {wide} {{", f"%x = affine.load %a[%k] : {buffer}",
        f"%y = affine.load %b[%k] : {buffer}", "%p = " + widen.format("x"), "%q = " + widen.format("y"),
        f"%m = arith.mulf %p, %q : {wide}", f"%s = arith.addf %sum, %m : {wide}", f"affine.yield %s : {wide}", "}",
        f"return %r : {wide}"), f"0 to {length}", chance.choice((f"1 to {length}", f"0 to {length - 1}"))


KINDS = (flags, rare_constant, narrow_float, lost_term)


def pairs(seed, count):
    """The kind of each, the right function and the wrong one."""
    chance = random.Random(seed)
    for number in range(count):
        kind = KINDS[number % len(KINDS)]
        text, right, wrong = kind(chance)
        yield kind.__name__.replace("_", " "), text.replace("FAULT", right), text.replace("FAULT", wrong)
