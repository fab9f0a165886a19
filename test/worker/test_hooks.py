"""The replaced functions of MLIR: each is checked and probed, and what needs a missing one says so."""
import pathlib
import re
import unittest

from harness import BUILD, INPUTS, LLVM, ROOT, Case, call, opt

PROGRAMS = BUILD / "test" / "hooks"
LOOPS = INPUTS / "loops.mlir"
REWRITES = {
    "APPLY": "mlir::PatternApplicator::matchAndRewrite",
    "FOLD": "mlir::Operation::fold(results)",
    "FOLD_WITH": "mlir::Operation::fold(operands, results)",
}
DIALECT_USE = {
    "MAKE_OP": "mlir::Operation::create",
    "FIND_TYPE": "mlir::AbstractType::lookup",
    "MAKE_ATTRIBUTE": "mlir::detail::AttributeUniquer::initializeAttributeStorage",
    "FIND_DIALECT": "mlir::MLIRContext::getLoadedDialect",
}


class Probes(Case):
    def answers(self, program):
        return self.succeeds(call(PROGRAMS / program)).splitlines()

    def test_every_hook_fires_in_both_links(self):
        for program in ("probe-static", "probe-shared"):
            self.assertEqual(self.answers(program), ["works"] * 3)

    def test_a_missing_hook_is_named_and_fails_only_its_group(self):
        for group, functions in ((0, REWRITES), (2, DIALECT_USE)):
            for key, name in functions.items():
                with self.subTest(key):
                    answers = self.answers(f"probe-without-{key}")
                    self.assertRegex(answers.pop(group), f"^unsupported: .* {re.escape(name)} ")
                    self.assertEqual(answers, ["works"] * 2)


class Configuring(Case):
    def configure(self, hidden, *options):
        """The warnings and the build file, with an nm that does not show one symbol in one file."""
        library, symbol = hidden
        nm = self.write("nm", f'#!/bin/sh\ncase "$*" in *{library}*) nm "$@" | grep -v {symbol};; *) nm "$@";; esac\n')
        nm.chmod(0o755)
        done = call("cmake", "-S", ROOT, "-B", "build", "-G", "Ninja", f"-DMLIR_DIR={LLVM}/lib/cmake/mlir",
                    f"-DCMAKE_NM={nm}", *options)
        self.succeeds(done)
        return " ".join(done.stderr.split()), pathlib.Path("build/build.ninja").read_text()

    def test_a_function_that_either_library_lacks_is_not_replaced(self):
        for library, lacking in (("libMLIRRewrite.a", "MLIRRewrite"), ("libMLIR.so", "libMLIR.so")):
            warnings, rules = self.configure((library, "15matchAndRewrite"))
            self.assertIn(f"{lacking} does not define {REWRITES['APPLY']}", warnings)
            self.assertEqual(warnings.count("does not define"), 1)
            self.assertFalse("15matchAndRewrite" in rules)

    def test_constructors_do_not_wait_unless_every_way_in_is_watched(self):
        warnings, rules = self.configure(("libLLVMMC.a", "14RegisterTarget"))
        self.assertIn("LLVMMC does not define llvm::TargetRegistry::RegisterTarget", warnings)
        self.assertEqual([word in rules for word in ("late-constructors.ld", "LateStart.cpp.o", "start-up.ld")],
                         [False, False, True])

    def test_each_trick_has_an_option(self):
        tricks = {"BUFFERIZATION_SHORTCUT": "Shortcuts.cpp.o", "LATE_CONSTRUCTORS": "late-constructors.ld",
                  "GATHER_START_UP": "start-up.ld"}
        for off in tricks:
            _, rules = self.configure(("no-library", "-"), *(f"-DMLIRSH_{each}={each != off}" for each in tricks))
            self.assertEqual([each for each, file in tricks.items() if file not in rules], [off])


class WithoutHooks(Case):
    def shell(self, *commands, path=LOOPS):
        return call(PROGRAMS / "mlirsh-without-hooks", path, stdin="\n".join(commands) + "\n")

    def test_a_run_gives_what_mlir_opt_gives(self):
        self.assertEqual(self.succeeds(self.shell("add canonicalize,lower-affine", "run")),
                         opt(LOOPS, "builtin.module(canonicalize,lower-affine)").stdout)

    def test_a_trace_of_rewrites_says_what_is_missing(self):
        for topic in ("greedy-rewriter", "dialect-conversion", "pattern-application"):
            with self.subTest(topic):
                self.fails(self.shell("add canonicalize,lower-affine", f"debug push {topic}", "run"), REWRITES["APPLY"])

    def test_a_trace_of_passes_needs_no_hook(self):
        done = self.shell("add canonicalize", "debug push pass-manager", "run --quiet")
        self.assertIn("[pass-manager] step 1: canonicalize runs on", self.succeeds(done) + done.stderr)

    def test_blame_says_what_is_missing(self):
        self.fails(self.shell("add canonicalize", "run --quiet", "blame arith.addi"), REWRITES["APPLY"])

    def test_a_result_is_not_reused_without_a_step_that_lent_it_a_dialect(self):
        path = self.write("m.mlir", "func.func @f(%x: i32) -> i32 { return %x : i32 }\n")
        leaner, lender = "convert-to-llvm{filter-dialects=math}", "convert-complex-to-standard"
        self.assertEqual(opt(path, f"builtin.module(cse,{leaner})").returncode, 1)
        both = (f"add cse,{leaner},{lender}", "run")
        self.succeeds(self.shell(*both, path=path))
        self.fails(self.shell(*both, "remove", "run --quiet", path=path), "math")


if __name__ == "__main__":
    unittest.main()
