"""What a diff calls context is the same on both sides, and where it says "no change" there is none."""
import html
import random
import re
import unittest

from harness import Case, Live, records, shell

LOOP = """func.func @f(%m: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %v = affine.load %m[%i] : memref<8xf32>
    affine.store %v, %m[%i] : memref<8xf32>
  }
  return
}
"""
ALWAYS = "func.func @f(%a: i32) -> i1 {\n%0 = arith.muli %a, %a : i32\n%1 = arith.cmpi sle, %a, %a : i32\n" \
    "return %1 : i1\n}"
PIPELINE = "canonicalize,cse,loop-invariant-code-motion,lower-affine,convert-scf-to-cf,convert-to-llvm"


def random_function(chance):
    """Few kinds of op, of which many fold, so that lines are alike and values are replaced."""
    def ops(values, prefix):
        for n in range(chance.randint(2, 6)):
            a, b, name = chance.choice(values), chance.choice(values), f"%{prefix}{n}"
            yield chance.choice([
                f"{name} = arith.constant {chance.randint(0, 2)} : i32",
                f"{name} = arith.{chance.choice(['addi', 'subi', 'muli', 'xori'])} {a}, {b} : i32",
                f"{name}c = arith.cmpi sle, {a}, {b} : i32\n{name} = arith.select {name}c, {a}, %x : i32"])
            values.append(name)
    values = ["%x", "%y"]
    lines = ["func.func @f(%m: memref<8xi32>, %x: i32, %y: i32) -> i32 {", *ops(values, "a")]
    inner = list(values)
    lines += ["affine.for %i = 0 to 8 {", *ops(inner, "b"), f"affine.store {inner[-1]}, %m[%i] : memref<8xi32>", "}"]
    return "\n".join([*lines, *ops(values, "c"), f"return {values[-1]} : i32", "}"])


def unnumbered(line):
    numbered = r"(%|%arg|\^bb|#map)\d+\b|(%\w+?)_\d+\b"
    return re.sub(numbered, lambda name: name[1] or name[2], line.split("//")[0]).split()


class Rows(Case):
    def test_a_use_of_a_replaced_value_has_changed(self):
        lines = self.succeeds(shell(f"load {self.write('m.mlir', ALWAYS)}", "apply canonicalize")).splitlines()
        self.assertIn("-    return %1 : i1", lines)
        self.assertIn("+    return %true : i1", lines)

    def test_a_renumbered_line_is_marked_and_not_counted(self):
        load = f"load {self.write('m.mlir', ALWAYS)}"
        _, unified, side, _ = records(load, "apply cse", "diff --side", "export html r.html")
        self.assertEqual(side["result"], {"removed": 1, "added": 0})
        self.assertIn("~    return %0 : i1", unified["output"].splitlines())
        self.assertRegex(side["output"], r"return %1 : i1 +~ +return %0 : i1")
        self.assertIn(">~    return %0 : i1<", (self.folder / "r.html").read_text())

    def test_a_change_that_the_custom_form_hides(self):
        _, _, *diffs, _ = records(f"load {self.write('m.mlir', LOOP)}", "add lower-affine", "diff 1.4", "diff 1.4 @f",
                                  "diff 1.4 --side", "export html r.html")
        for each in diffs:
            self.assertEqual(each["result"], {"removed": 1, "added": 1, "hidden": "generic"})
            self.assertRegex(each["output"], r'(?s)"affine.yield".*"scf.yield"')
        report = html.unescape((self.folder / "r.html").read_text())
        self.assertNotIn("No change", report)
        self.assertIn('"scf.yield"', report)

    def test_a_change_of_locations(self):
        _, *diffs, idle = records(f"load {self.write('m.mlir', LOOP)}", "apply strip-debuginfo", "diff 1 @f",
                                  "diff 1.1", "apply strip-debuginfo")
        self.assertEqual([each["result"].get("hidden") for each in (*diffs, idle)], ["locations"] * 3 + [None])


class Properties(Case):
    def check(self, live, before, after):
        answer = live.ok(f"diff {before} {after}")
        live.ok(f"set generic {'on' if answer['result'].get('hidden') == 'generic' or not answer['output'] else 'off'}")
        old, new = (live.ok(f"print {place}")["output"].splitlines() for place in (before, after))
        live.ok("set generic off")
        if not answer["output"]:
            self.assertEqual(old, new, f"{after} changed something")
        for line in answer["output"].splitlines()[2:]:
            sign, text = line[0], line[1:]
            if sign == "@":
                i, k = (int(number) - 1 for number in re.findall(r"[-+](\d+),", line))
                continue
            self.assertEqual(text, old[i] if sign == "-" else new[k], answer["output"])
            if sign == " ":
                self.assertEqual(old[i], new[k], answer["output"])
            if sign == "~":
                self.assertEqual(unnumbered(old[i]), unnumbered(new[k]), answer["output"])
            i, k = i + (sign != "+"), k + (sign != "-")

    def test_steps_and_rewrites_of_random_functions(self):
        for seed in range(6):
            chance = random.Random(seed)
            with self.subTest(seed=seed), Live() as live:
                live.ok(f"load {self.write('m.mlir', random_function(chance))}")
                live.ok(f"add {PIPELINE}")
                for step in range(1, PIPELINE.count(",") + 2):
                    self.check(live, step - 1, step)
                    count = len(live.ok(f"rewrites {step}")["result"]["rewrites"])
                    for k in chance.sample(range(count), min(count, 5)):
                        self.check(live, f"{step}.{k}", f"{step}.{k + 1}")


if __name__ == "__main__":
    unittest.main()
