"""scripts/check-layers, on small trees that break each rule."""
import os
import unittest

from harness import LLVM, ROOT, Case, call


def function(name, *callees):
    declarations = "".join(f"void {callee}(void);\n" for callee in callees)
    return f"{declarations}void {name}(void) {{ {''.join(f'{callee}();' for callee in callees)} }}\n"


CLEAN = {
    "lib/support/text.h": "typedef struct MlirStringRef Span;\n",
    "lib/support/text.c": '#include "lib/support/text.h"\n' + function("text"),
    "lib/worker/mlir/IR.c": function("mlirshAddition", "mlirContextCreate"),
    "lib/worker/worker.c": function("worker", "text", "mlirshAddition", "mlirContextCreate", "LLVMContextCreate"),
    "completions/complete.c": function("complete", "text"),
    "repl/start.c": function("mlirshMain", "worker", "complete"),
    "repl/main.c": function("start", "mlirshMain"),
}


class Layers(Case):
    def build(self, files):
        for name, text in {**CLEAN, **files}.items():
            built = self.folder / "build/CMakeFiles/mlirsh_objects.dir" / f"{name}.o"
            for path in (self.folder / name, built):
                path.parent.mkdir(parents=True, exist_ok=True)
            self.write(name, text)
            if not name.endswith(".h"):
                self.succeeds(call(LLVM / "bin/clang", "-I.", "-c", name, "-o", built))

    def offences(self, files):
        self.build(files)
        done = call(ROOT / "scripts/check-layers")
        self.assertEqual((done.returncode, done.stderr), (1 if done.stdout else 0, ""))
        return done.stdout

    def test_a_clean_tree(self):
        self.assertEqual(self.offences({}), "")

    def test_calls_of_mlir(self):
        found = self.offences({
            "repl/a.c": function("a", "mlirContextCreate"),
            "lib/workers/b.c": function("b", "LLVMContextCreate"),
            "completions/c.c": function("c", "mlirshAddition"),
            "lib/engine/d.cpp": "namespace mlir { void f(); }\nvoid d() { mlir::f(); }\n"})
        self.assertEqual([line.split(",")[0] for line in found.splitlines()], [
            "completions/c.c calls mlirshAddition", "lib/engine/d.cpp calls mlir::f()",
            "lib/workers/b.c calls LLVMContextCreate", "repl/a.c calls mlirContextCreate"])

    def test_a_cycle_of_files(self):
        found = self.offences({"repl/a.c": function("a", "b"), "repl/b.c": function("b", "c"),
                               "repl/c.c": function("c", "a", "text")})
        self.assertRegex(found, "^a cycle of files:")
        self.assertEqual(found.splitlines()[1:], [
            "  repl/a.c -> repl/b.c: repl/a.c uses b", "  repl/b.c -> repl/c.c: repl/b.c uses c",
            "  repl/c.c -> repl/a.c: repl/c.c uses a"])

    def test_a_cycle_of_folders_by_symbols(self):
        found = self.offences({"lib/support/up.c": function("up", "complete")})
        self.assertRegex(found, "^a cycle of folders:")
        self.assertIn("lib/support -> completions: lib/support/up.c uses complete", found)
        self.assertIn("completions -> lib/support: completions/complete.c uses text", found)

    def test_a_cycle_with_a_subfolder_by_an_include(self):
        found = self.offences({"lib/worker/worker.h": "", "lib/worker/mlir/IR.h": '#include "lib/worker/worker.h"\n'})
        self.assertRegex(found, "^a cycle of folders:")
        self.assertIn("lib/worker/mlir -> lib/worker: lib/worker/mlir/IR.h includes lib/worker/worker.h", found)

    def test_a_file_that_is_not_built_is_no_pass(self):
        self.build({})
        self.write("repl/new.c", function("new"))
        self.fails(call(ROOT / "scripts/check-layers"), "repl/new.c is not built", status=2)
        os.remove("repl/new.c")
        os.utime("build/CMakeFiles/mlirsh_objects.dir/repl/main.c.o", (0, 0))
        self.fails(call(ROOT / "scripts/check-layers"), "repl/main.c is not built", status=2)


if __name__ == "__main__":
    unittest.main()
