"""What `check` proves, what it refutes, and what it must do neither to."""
import os
import unittest

from harness import INPUTS, OPT, Case, records

VERDICTS = INPUTS / "verdicts"


def function(arguments, result, *lines):
    return "\n".join([f"func.func @f({arguments}) -> {result} {{", *lines, f"return %r : {result}", "}"])


def scalar(*lines):
    return function("%a: i32, %b: i32", "i32", "%zero = arith.constant 0 : i32", "%one = arith.constant 1 : i32",
                    *lines)


SUM = scalar("%r = arith.addi %a, %b : i32")
LEAST = scalar("%r = arith.minsi %a, %b : i32")
LESS = "%less = arith.cmpi slt, %a, %b : i32"
CHOICE = scalar(LESS, "%r = scf.if %less -> i32 { scf.yield %a : i32 } else { scf.yield %b : i32 }")
LOOP = scalar("%n = arith.constant 5 : i32",
              "%r = scf.for %i = %zero to %n step %one iter_args(%s = %a) -> i32 : i32 {",
              "%t = arith.xori %i, %b : i32", "%u = arith.addi %s, %t : i32", "scf.yield %u : i32 }")
AFFINE_LOOP = function("%a: index", "index", "%r = affine.for %i = 1 to 12 step 2 iter_args(%s = %a) -> index {",
                       "%t = affine.apply affine_map<(d0)[s0] -> (d0 * 2 + s0)>(%i)[%a]",
                       "%u = arith.xori %s, %t : index", "affine.yield %u : index }")
SWITCH = function("%a: index, %b: i32", "i32", "%r = scf.index_switch %a -> i32",
                  "case 2 { scf.yield %b : i32 }", "case 5 { %c = arith.constant 9 : i32 scf.yield %c : i32 }",
                  "default { %c = arith.constant 1 : i32 scf.yield %c : i32 }")
NARROW_INDEX = "%a = arith.index_cast %n : i16 to index\n"
CALLEE = "\nfunc.func private @g(%x: i32, %y: i32) -> i32 { %r = arith.subi %x, %y : i32 return %r : i32 }"


class Proving(Case):
    def after(self, source, pipeline, arguments="", flags=()):
        checked = records(f"add {pipeline}", f"check {arguments}", flags=[*flags, self.write("in.mlir", source)])[-1]
        return checked["result"]["steps"][-1]

    def against(self, reference, other, arguments=""):
        checked = records(f"load {self.write('reference.mlir', reference)}", "mark reference",
                          f"load {self.write('other.mlir', other)}", f"check {arguments} --against reference")[-1]
        return checked["result"]["steps"][-1]

    def assert_proved(self, row):
        self.assertEqual(row["state"], "proved", row)

    def assert_refuted(self, row, *words):
        self.assertEqual(row["state"], "differs", row)
        for word in words:
            self.assertIn(word, row["reason"])


class Faults(Proving):
    def edited(self, name, old, new):
        source = (VERDICTS / f"{name}.mlir").read_text()
        self.assertIn(old, source)
        return self.against(source, source.replace(old, new))

    def test_rare_equality(self):
        row = self.edited("rare-equality", "slt", "sle")
        self.assert_refuted(row, "was false, is true")
        a, b = map(int, row["exec"].split()[2:])
        self.assertEqual((a * 977 + b * b) % 2**64, 1000003)

    def test_next_is_greater(self):
        row = self.edited("next-is-greater", "%x, %c :", "%x, %c overflow<nsw> :")
        self.assert_refuted(row, "arith.addi at ", "other.mlir:3:8", "nsw")
        self.assertEqual(row["exec"], "exec @f 2147483647")

    def test_masked_shift(self):
        self.assert_refuted(self.edited("masked-shift", "%r, %k", "%r, %s"), "arith.shli", "width")

    def test_trunc_trunc_nsw(self):
        row = self.after((VERDICTS / "trunc-trunc-nsw.mlir").read_text(), "canonicalize")
        self.assert_refuted(row, "arith.trunci", "nsw")

    def test_narrow_keeps_nsw(self):
        row = self.after((VERDICTS / "narrow-keeps-nsw.mlir").read_text(),
                         "arith-int-range-narrowing{int-bitwidths-supported=16}")
        self.assert_refuted(row, "arith.muli", "nsw")

    def test_index_ceildiv_min(self):
        row = self.after((VERDICTS / "index-ceildiv-min.mlir").read_text(), "canonicalize")
        self.assert_refuted(row, f"was {-2**61}, is {2**61}")


class Refinement(Proving):
    def test_a_step_may_remove_poison_but_not_add_it(self):
        flagged = SUM.replace("%b :", "%b overflow<nuw> :")
        self.assert_proved(self.against(flagged, SUM))
        self.assert_refuted(self.against(SUM, flagged), "nuw")

    def test_poison_that_reaches_nothing_is_allowed(self):
        self.assert_proved(self.against(SUM, scalar(
            "%p = ub.poison : i32", "%s = arith.addi %a, %b : i32", "%same = arith.cmpi eq, %a, %a : i32",
            "%r = arith.select %same, %s, %p : i32")))

    def test_a_division_may_not_be_hoisted(self):
        test, division = "%safe = arith.cmpi ne, %b, %zero : i32", "%q = arith.divui %a, %b : i32"
        choice = "%r = scf.if %safe -> i32 {{ {} scf.yield %q : i32 }} else {{ scf.yield %a : i32 }}"
        self.assert_refuted(self.against(scalar(test, choice.format(division)),
                                         scalar(test, division, choice.format(""))), "divides by zero")

    def test_a_branch_on_poison_is_undefined(self):
        self.assert_refuted(self.against(SUM, scalar(
            "%s = arith.addi %a, %b overflow<nsw> : i32", "%c = arith.cmpi eq, %s, %a : i32", "scf.if %c {}",
            "%r = arith.addi %a, %b : i32")), "scf.if")

    def test_a_factor_cancels_only_if_the_product_does_not_wrap(self):
        first = scalar("%r = arith.addi %a, %zero : i32")
        for flag, op in (("nuw", "divui"), ("nsw", "divsi")):
            source = scalar(f"%p = arith.muli %a, %b overflow<{flag}> : i32", f"%r = arith.{op} %p, %b : i32")
            self.assert_proved(self.against(source, first))
            self.assert_refuted(self.against(source.replace(flag, "none"), first))

    def test_exact(self):
        for op in ("divui", "divsi", "shrui", "shrsi"):
            plain = scalar("%k = arith.constant 4 : i32", f"%r = arith.{op} %a, %k : i32")
            self.assert_refuted(self.against(plain, plain.replace("%a, %k", "%a, %k exact")), "exact")

    def test_a_source_that_is_never_defined_proves_nothing(self):
        source = scalar("%z = arith.subi %a, %a : i32", "%r = arith.divui %b, %z : i32")
        self.assertNotIn(self.against(source, SUM)["state"], ("proved", "differs"))

    def test_given_arguments_are_fixed(self):
        self.assert_proved(self.against(SUM, scalar("%r = arith.addi %b, %one : i32"), "@f 1"))
        self.assert_refuted(self.against(SUM, scalar("%r = arith.addi %b, %one : i32"), "@f 2"))


class Ops(Proving):
    def test_branches(self):
        self.assert_proved(self.against(LEAST, CHOICE))
        self.assert_refuted(self.against(LEAST, CHOICE.replace("slt", "ult")))
        for source in (CHOICE, SWITCH.replace("%a: index", "%n: i16").replace("%r =", NARROW_INDEX + "%r =")):
            self.assert_proved(self.after(source, "convert-scf-to-cf"))
        self.assert_refuted(self.against(SWITCH, SWITCH.replace("case 5", "case 123456789")))

    def test_loops(self):
        unrolled = [f"%k{i} = arith.constant {i} : i32 %t{i} = arith.xori %k{i}, %b : i32 "
                    f"%s{i + 1} = arith.addi %s{i}, %t{i} : i32" for i in range(5)]
        self.assert_proved(self.against(LOOP, scalar(*unrolled).replace("%s0", "%a").replace("%s5", "%r")))
        self.assert_refuted(self.against(LOOP, LOOP.replace("constant 5", "constant 4")))
        for pipeline in ("func.func(affine-loop-unroll{unroll-factor=4})", "lower-affine"):
            self.assert_proved(self.after(AFFINE_LOOP, pipeline))

    def test_a_long_loop_is_only_tested(self):
        source = LOOP.replace("constant 5", "constant 500")
        self.assertEqual(self.against(source, source.replace("%s, %t", "%t, %s"))["state"], "same")

    def test_calls(self):
        source = scalar("%r = call @g(%a, %b) : (i32, i32) -> i32") + CALLEE
        self.assert_proved(self.after(source, "inline"))
        self.assert_refuted(self.against(source, source.replace("%x, %y :", "%y, %x :")))

    def test_affine_maps_are_proved_for_small_indices(self):
        source = function("%a: index", "index", "%t = affine.apply affine_map<(d0) -> (d0 * 4 + 2)>(%a)",
                          "%r = affine.apply affine_map<(d0) -> (d0 floordiv 4)>(%t)")
        row = self.after(source, "canonicalize")
        self.assert_proved(row)
        self.assertIn("2^20", row["reason"])

    def test_a_divisor_below_1_refutes_nothing(self):
        self.assert_proved(self.against(
            function("%a: index, %s: index", "index", "%z = arith.constant 0 : index",
                     "%r = affine.apply affine_map<(d0)[s0] -> (d0 floordiv s0)>(%z)[%s]"),
            function("%a: index, %s: index", "index", "%r = arith.constant 0 : index")))

    def test_vectors(self):
        row, grid = "vector<2xi8>", "vector<2x2xi8>"
        source = function(f"%v: {row}, %x: i8", row, f"%g = vector.broadcast %v : {row} to {grid}",
                          f"%h = vector.insert %x, %g[1, 0] : i8 into {grid}",
                          f"%w = vector.extract %h[1] : {row} from {grid}",
                          f"%s = vector.shuffle %v, %w [3, 2] : {row}, {row}",
                          f"%k = arith.constant dense<[1, -2]> : {row}", f"%r = arith.addi %s, %k : {row}")
        by_hand = function(f"%v: {row}, %x: i8", row, f"%e = vector.extract %v[1] : i8 from {row}",
                           "%one = arith.constant 1 : i8", "%two = arith.constant 2 : i8",
                           "%p = arith.addi %e, %one : i8", "%q = arith.subi %x, %two : i8",
                           f"%r = vector.from_elements %p, %q : {row}")
        self.assert_proved(self.against(source, by_hand))
        refuted = self.against(source, by_hand.replace("constant 2", "constant 3"))
        self.assert_refuted(refuted, "element [1]: was -2, is -3")
        self.assertEqual(records(refuted["exec"], flags=["reference.mlir"])[-1]["ok"], True)

    def test_a_reduction(self):
        reduced = function("%v: vector<2xi32>", "i32", "%r = vector.reduction <minsi>, %v : vector<2xi32> into i32")
        parts = [f"%e{i} = vector.extract %v[{i}] : i32 from vector<2xi32>" for i in range(2)]
        self.assert_proved(self.against(reduced, function("%v: vector<2xi32>", "i32", *parts,
                                                          "%r = arith.minsi %e1, %e0 : i32")))

    def test_with_no_defined_result_it_says_how_little_is_proved(self):
        source = "func.func @f(%a: i32, %b: i32) { %r = arith.addi %a, %b : i32 return }"
        poison = scalar("%r = ub.poison : i32")
        for row in (self.after(source, "canonicalize"), self.against(poison, SUM)):
            self.assert_proved(row)
            self.assertIn("all that is proved is that it adds no undefined behaviour", row["reason"])
        self.assert_refuted(self.against(source, source.replace("addi", "divui")), "divides by zero")
        self.assert_refuted(self.against(SUM, poison), "poison")
        self.assertNotEqual(self.against(poison, SUM.replace("addi", "divui"))["state"], "proved")

    def test_poison_in_one_result_excuses_no_other(self):
        source = function("%a: i32, %b: i32", "vector<2xi32>", "%s = arith.addi %a, %b overflow<nuw> : i32",
                          "%t = arith.addi %b, %a : i32",
                          "%w = arith.cmpi ult, %t, %a : i32", "%e = arith.select %w, %b, %a : i32",
                          "%r = vector.from_elements %s, %e : vector<2xi32>")
        self.assert_proved(self.against(source, source.replace("nuw", "none")))
        self.assertNotEqual(self.against(source, source.replace("%s, %e", "%s, %a"))["state"], "proved")

    def test_one_lane_stands_for_a_long_or_scalable_vector(self):
        for kind in ("vector<[4]xi32>", "vector<32x32xi32>", "tensor<1000x1000xi32>"):
            source = function(f"%a: {kind}, %b: {kind}", kind, f"%s = arith.addi %a, %b : {kind}",
                              f"%r = arith.subi %s, %b : {kind}")
            self.assert_proved(self.after(source, "canonicalize"))
            self.assertNotEqual(self.against(source, source.replace("%s, %b", "%s, %a"))["state"], "proved")

    def test_lanes_that_differ_are_not_taken_for_one(self):
        kind = "vector<300xi32>"
        zeros = function("", kind, f"%r = arith.constant dense<0> : {kind}")
        self.assert_refuted(self.against(zeros, zeros.replace("<0>", f"<{[0] * 299 + [1]}>")))
        first = function(f"%v: {kind}", "i32", f"%r = vector.extract %v[0] : i32 from {kind}")
        self.assert_refuted(self.against(first, first.replace("[0]", "[299]")))

    def test_i0(self):
        source = function("%a: i8", "i8", "%z = arith.trunci %a : i8 to i0", "%r = arith.extsi %z : i0 to i8")
        self.assert_proved(self.against(source, function("%a: i8", "i8", "%r = arith.constant 0 : i8")))


def floats(*lines):
    return function("%a: f32, %b: f32", "f32", *lines)


class Floats(Proving):
    def assert_only_tested(self, reference, other):
        self.assertEqual(self.against(reference, other)["state"], "same")

    def test_identities(self):
        for lines in (["%n = arith.negf %a : f32", "%r = arith.negf %n : f32"],
                      ["%w = arith.extf %a : f32 to f64", "%r = arith.truncf %w : f64 to f32"],
                      ["%m = arith.negf %a : f32", "%n = arith.negf %b : f32", "%r = arith.divf %m, %n : f32"],
                      ["%k = arith.constant 0.0 : f32", "%r = arith.maxnumf %k, %a : f32"]):
            self.assert_proved(self.after(floats(*lines), "canonicalize"))
        for op in ("addf", "mulf"):
            source = floats(f"%r = arith.{op} %a, %b : f32")
            self.assert_proved(self.against(source, source.replace("%a, %b :", "%b, %a :")))

    def test_only_a_negative_zero_adds_nothing(self):
        source = floats("%k = arith.constant -0.0 : f32", "%r = arith.addf %a, %k : f32")
        first = floats("%r = arith.maximumf %a, %a : f32")
        self.assert_proved(self.against(source, first))
        self.assertNotEqual(self.against(source.replace("-0.0", "0.0"), first)["state"], "proved")

    def test_a_step_may_remove_a_flag_but_not_add_it(self):
        plain = floats("%r = arith.mulf %a, %b : f32")
        for flag in "nnan ninf nsz reassoc contract arcp afn fast".split():
            flagged = plain.replace("%b :", f"%b fastmath<{flag}> :")
            self.assert_proved(self.against(flagged, plain))
            self.assertNotEqual(self.against(plain, flagged)["state"], "proved", flag)

    def test_either_zero_is_not_one_of_them(self):
        fixed = floats("%r = arith.maximumf %a, %b fastmath<nnan> : f32")
        free = fixed.replace("maximumf", "maxnumf")
        self.assertNotEqual(self.against(fixed, free)["state"], "proved")

    def test_the_bits_of_a_nan_are_not_fixed(self):
        start = ("%a: f32", "i32", "%k = arith.constant 1.0 : f32", "%p = arith.mulf %a, %k : f32")
        self.assertNotEqual(self.against(function(*start, "%r = arith.bitcast %a : f32 to i32"),
                                         function(*start, "%r = arith.bitcast %p : f32 to i32"))["state"], "proved")

    def test_a_difference_is_left_to_testing(self):
        source = floats("%s = arith.addf %a, %b fastmath<fast> : f32", "%r = arith.addf %s, %b fastmath<fast> : f32")
        self.assert_only_tested(source, source.replace("%s, %b", "%s, %a").replace("%a, %b fast", "%b, %b fast"))

    def test_rounding_modes(self):
        kind = "vector<4xbf16>"  # Two ties, an overflow, and a number below the least.
        numbers = "%k = arith.constant dense<[0x3F808000, 0xBF808000, 0x7F7FFFFF, 0x80000001]> : vector<4xf32>"
        for mode, bits in (("to_nearest_even", "0x3F80, 0xBF80, 0x7F80, 0x8000"),
                           ("downward", "0x3F80, 0xBF81, 0x7F7F, 0x8001"),
                           ("upward", "0x3F81, 0xBF80, 0x7F80, 0x8000"),
                           ("toward_zero", "0x3F80, 0xBF80, 0x7F7F, 0x8000"),
                           ("to_nearest_away", "0x3F81, 0xBF81, 0x7F80, 0x8000")):
            self.assert_proved(self.against(
                function("", kind, f"%r = arith.constant dense<[{bits}]> : {kind}"),
                function("", kind, numbers, f"%r = arith.truncf %k {mode} : vector<4xf32> to {kind}")))


class Hosts(Proving):
    def test_without_the_library_it_is_only_tested(self):
        source = self.write("in.mlir", scalar("%s = arith.addi %a, %b : i32", "%r = arith.subi %s, %b : i32"))
        self.write("libz3.so.4", "")
        for folder, state in ((self.folder, "same"), (self.folder / "none", "proved")):
            checked = records("add canonicalize", "check", flags=[source],
                              env={**os.environ, "LD_LIBRARY_PATH": str(folder)})[-1]
            self.assertEqual(checked["result"]["steps"][-1]["state"], state)

    def test_a_partial_step(self):
        source = scalar("%s = arith.addi %a, %zero : i32", "%t = arith.addi %s, %b : i32",
                        "%r = arith.subi %t, %b : i32")
        self.assert_proved(self.after(source, "canonicalize", "--against 1.1"))

    def test_beside_a_tool(self):
        self.assert_proved(self.after(CHOICE, "convert-scf-to-cf", flags=["--opt", OPT, "--outside"]))


if __name__ == "__main__":
    unittest.main()
