"""One small function for each scalar op and element type."""
import dataclasses

UNARY = """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log10 log1p log2
    round roundeven rsqrt sin sinh sqrt tan tanh trunc""".split()
FLOAT_OPS = {
    **{name: f"%r = math.{name} %x : T" for name in UNARY},
    **{name: f"%r = math.{name} %x, %y : T" for name in "atan2 copysign powf".split()},
    **{name: f"%r = arith.{name} %x, %y : T" for name in "addf divf remf maximumf minnumf".split()},
    **{name: f"%c = math.{name} %x : T\n%r = arith.select %c, %x, %y : BOOL, T"
       for name in "isfinite isinf isnan isnormal".split()},
    "fptosi": "%n = arith.fptosi %y : T to INT\n%r = arith.sitofp %n : INT to T",
    "extsi": "%c = arith.cmpf ult, %x, %y : T\n%n = arith.extsi %c : BOOL to INT\n%r = arith.sitofp %n : INT to T",
    "sitofp": "%c = arith.cmpf one, %x, %y : T\n%r = arith.sitofp %c : BOOL to T",
    "uitofp": "%c = arith.cmpf oge, %x, %y : T\n%r = arith.uitofp %c : BOOL to T",
    "negf": "%r = arith.negf %x : T",
    "fma": "%r = math.fma %x, %y, %x : T",
    "clampf": "%h = math.absf %y : T\n%l = arith.negf %h : T\n%r = math.clampf %x to [%l, %h] : T",
    "sincos": "%s, %c = math.sincos %x : T\n%r = arith.subf %s, %c : T",
    "fpowi": "%n = arith.fptosi %y : T to INT\n%r = math.fpowi %x, %n : T, INT",
}
INTEGER_OPS = {
    **{name: f"%r = math.{name} %x : T" for name in "absi ctlz ctpop cttz".split()},
    **{name: f"%r = arith.{name} %x, %y : T"
       for name in "addi muli divsi divui remsi remui floordivsi ceildivsi maxsi minui xori".split()},
    **{name: f"%n = math.ctpop %y : T\n%s = math.ctpop %n : T\n%r = arith.{name} %x, %s : T"
       for name in "shli shrsi shrui".split()},
    "ipowi": "%r = math.ipowi %x, %y : T",
}
COMPLEX_OPS = {
    **{name: f"%r = complex.{name} %x, %y : T" for name in "add mul div".split()},
    **{name: f"%r = complex.{name} %x : T" for name in "exp sqrt".split()},
}
FLOATS = ("f32", "f64", "f16", "bf16", "vector<4xf32>")
INTEGERS = ("i32", "i64", "i16", "i8", "i1", "index", "vector<4xi32>")
COMPLEX = ("complex<f32>", "complex<f64>")
LENGTH = 12


@dataclasses.dataclass(frozen=True)
class Elementwise:
    """@f(a, b) sets each b[i] to op(a[i], b[i])."""
    op: str
    type: str

    @property
    def text(self):
        def like(element):
            return f"vector<4x{element}>" if self.type.startswith("vector") else element
        body = {**FLOAT_OPS, **INTEGER_OPS, **(COMPLEX_OPS if self.type in COMPLEX else {})}[self.op]
        body = body.replace("BOOL", like("i1")).replace("INT", like("i32")).replace("T", self.type)
        buffer = f"memref<{LENGTH}x{self.type}>"
        return f"""func.func @f(%a: {buffer}, %b: {buffer}) {{
  affine.for %i = 0 to {LENGTH} {{
    %x = affine.load %a[%i] : {buffer}
    %y = affine.load %b[%i] : {buffer}
    {body}
    affine.store %r, %b[%i] : {buffer}
  }}
  return
}}
"""


def every_case():
    groups = ((FLOAT_OPS, FLOATS), (INTEGER_OPS, INTEGERS), (COMPLEX_OPS, COMPLEX))
    return [Elementwise(op, type) for ops, types in groups for type in types for op in ops]
