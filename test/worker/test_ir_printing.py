"""IR printing equals that of mlir-opt's flags, and watching a run never changes its IR."""
import pathlib
import unittest

from harness import FAULTS, FAULTY, FAULTY_PLUGIN, INPUTS, Case, opt, shell

LOOPS = INPUTS / "loops.mlir"
PIPELINE = "builtin.module(func.func(cse,sccp),inline,buffer-deallocation-pipeline,lower-affine)"
AFTER = "--mlir-print-ir-after-all"
FLAGS = {
    "before": ["--mlir-print-ir-before-all"],
    "after": [AFTER],
    "before after": ["--mlir-print-ir-before-all", AFTER],
    "after-change": [AFTER, "--mlir-print-ir-after-change"],
    "after module-scope": [AFTER, "--mlir-print-ir-module-scope"],
    "after debug-info": [AFTER, "--mlir-print-debuginfo"],
    "after generic": [AFTER, "--mlir-print-op-generic"],
}


def tree(folder):
    return {str(path.relative_to(folder)): path.read_text()
            for path in pathlib.Path(folder).rglob("*.mlir")}


class IrPrinting(Case):
    def dumps(self, path, pipeline, words):
        # The first run fills the cache, which the second must not use.
        return shell(f"add {pipeline}", "run --quiet", f"ir-printing {words}", "run --quiet",
                     "ir-printing off", "run --quiet", flags=[path]).stderr

    def test_dumps(self):
        for words, flags in FLAGS.items():
            with self.subTest(words):
                expected = opt(LOOPS, PIPELINE, "--mlir-disable-threading", *flags).stderr
                self.assertIn("IR Dump", expected)
                self.assertEqual(self.dumps(LOOPS, PIPELINE, words), expected)

    def test_eliding(self):
        path = self.write("w.mlir", """module attributes {
            a.b = dense<[1, 2, 3]> : tensor<3xi8>, a.c = dense_resource<blob> : tensor<2xi32>} {}
            {-# dialect_resources: {builtin: {blob: "0x040000000100000002000000"}} #-}""")
        for words, flag in (("elide-elements=2", "--mlir-elide-elementsattrs-if-larger=2"),
                            ("elide-resources=2", "--mlir-elide-resource-strings-if-larger=2")):
            dumps = self.dumps(path, "cse", f"after {words}")
            self.assertEqual(dumps, opt(path, "builtin.module(cse)", AFTER, flag).stderr)
            self.assertNotEqual(dumps, self.dumps(path, "cse", "after"))

    def test_after_failure(self):
        path = FAULTS / "invalid.mlir"
        pipeline = "builtin.module(cse,func.func(faulty-invalid))"
        expected = opt(path, pipeline, FAULTY_PLUGIN, "--mlir-print-ir-after-failure").stderr
        done = shell(f"add {pipeline}", "ir-printing after-failure", "run", flags=[path], program=FAULTY)
        self.fails(done, expected[expected.index("// -----// IR Dump"):], "step 2", "verifier")
        self.assertEqual(done.stderr.count("IR Dump"), 1)

    def test_file_tree(self):
        self.dumps(LOOPS, PIPELINE, "before after dir=ours")
        opt(LOOPS, PIPELINE, "--mlir-disable-threading", *FLAGS["before after"],
            "--mlir-print-ir-tree-dir=theirs")
        self.assertGreater(len(tree("theirs")), 10)
        self.assertEqual(tree("ours"), tree("theirs"))

    def test_tracing_changes_nothing(self):
        pipeline = PIPELINE[:-1] + ",convert-scf-to-cf,convert-to-llvm,canonicalize)"
        done = shell(f"add {pipeline}", "debug push pass-manager failed-patterns", "run",
                     flags=[LOOPS])
        self.assertEqual(self.succeeds(done), opt(LOOPS, pipeline).stdout)
        self.assertIn("[pattern-application]", done.stderr)


if __name__ == "__main__":
    unittest.main()
