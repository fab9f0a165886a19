"""`check` finds faults that are planted in generated functions, and blames no correct pass."""
import random
import unittest

import planted
from harness import Case, Live, records

FLOAT_OPS = ("addf", "subf", "mulf", "divf", "maximumf", "minimumf")


def float_ops(chance, element, names, choices=FLOAT_OPS):
    """Ops that compute %last from `names`."""
    lines = [f"%k = arith.constant {chance.choice((0.0, -0.0, 1.0, 2.0, 0.375, -1.5))} : {element}"]
    names = ["%k", *names]
    for result in ("%t0", "%t1", "%last"):
        lines.append(f"{result} = arith.{chance.choice(choices)} {names[-1]}, {chance.choice(names)} : {element}")
        names.append(result)
    return "\n".join(lines)


def scalar_floats(chance, name):
    element = chance.choice(("f32", "f64", "f16"))
    return f"""func.func @{name}(%a: {element}, %b: {element}) -> {element} {{
      {float_ops(chance, element, ["%a", "%b"])}
      %same = arith.negf %last : {element}
      %r = arith.negf %same : {element}
      return %r : {element}
    }}\n"""


def reduction(chance, name):
    element, size = chance.choice(("f32", "f64")), chance.choice((7, 32, 100))
    return f"""func.func @{name}(%x: memref<{size}x{element}>, %b: {element}) -> {element} {{
      %zero = arith.constant 0.0 : {element}
      %r = affine.for %i = 0 to {size} iter_args(%sum = %zero) -> {element} {{
        %a = affine.load %x[%i] : memref<{size}x{element}>
        {float_ops(chance, element, ["%b", "%a"], FLOAT_OPS[:3])}
        %next = arith.addf %sum, %last : {element}
        affine.yield %next : {element}
      }}
      return %r : {element}
    }}\n"""


def dynamic_shapes(chance, name):
    element = chance.choice(("f32", "f64"))
    matrix = f"tensor<?x?x{element}>"
    return f"""func.func @{name}(%x: {matrix}, %y: {matrix}, %z: {matrix}) -> {matrix} {{
      %p = linalg.matmul ins(%x, %y : {matrix}, {matrix}) outs(%z : {matrix}) -> {matrix}
      %r = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
                           iterator_types = ["parallel", "parallel"]}} ins(%p : {matrix}) outs(%z : {matrix}) {{
      ^bb0(%a: {element}, %b: {element}):
        {float_ops(chance, element, ["%b", "%a"], FLOAT_OPS[:3])}
        linalg.yield %last : {element}
      }} -> {matrix}
      return %r : {matrix}
    }}\n"""


def integers(chance, name):
    while True:
        ops = planted.function(chance)
        if planted.evaluate(ops, (3, 2, 1)) is not None:
            return planted.text(ops, name)


class Properties(Case):
    def test_planted_faults_are_found_with_inputs_that_show_them(self):
        faults, missed = list(planted.real_faults(seed=1, count=40)), []
        with Live() as live:
            for fault in faults:
                good, bad = (self.write(f"{name}.mlir", planted.text(getattr(fault, name))) for name in ("good", "bad"))
                row = planted.check_against(live, good, bad)
                if row["state"] != "differs":
                    missed.append(good.read_text() + bad.read_text())
                    continue
                arguments = [int(word) for word in row["exec"].split()[2:]]
                before, after = planted.evaluate(fault.good, arguments), planted.evaluate(fault.bad, arguments)
                self.assertNotIn(before, (None, after), good.read_text() + row["exec"])
                if after is not None:
                    self.assertEqual(live.ok(row["exec"])["result"]["results"], [str(after)])
                live.ok(f"load {good}")
                self.assertEqual(live.ok(row["exec"])["result"]["results"], [str(before)])
        self.assertLessEqual(len(missed), len(faults) // 20, "\n".join(missed))

    def test_correct_passes_are_compared_and_not_blamed(self):
        chance = random.Random(1)
        for generate, count, pipeline in (
                (integers, 12, "sccp,canonicalize,cse,loop-invariant-code-motion,arith-expand"),
                (scalar_floats, 8, "canonicalize,cse"),
                (reduction, 4, "affine-super-vectorize{virtual-vector-size=8 vectorize-reductions},canonicalize"),
                (reduction, 4, "affine-loop-unroll{unroll-factor=4},affine-loop-invariant-code-motion"),
                (dynamic_shapes, 2, "linalg-generalize-named-ops,one-shot-bufferize{bufferize-function-boundaries},"
                                    "convert-linalg-to-affine-loops,affine-loop-tile{tile-size=3}")):
            with self.subTest(pipeline):
                path = self.write("all.mlir", "".join(generate(chance, f"f{number}") for number in range(count)))
                checked = records(f"add {pipeline}", "check", flags=[path])[-1]
                self.assertTrue(checked["ok"], checked.get("error"))
                self.assertTrue({"same", "proved"} & {row["state"] for row in checked["result"]["steps"]})
                self.assertEqual([each["proved"] or each["compared"] > 10 for each in checked["result"]["functions"]],
                                 [True] * count)


if __name__ == "__main__":
    unittest.main()
