"""A shell that mlirsh_add_shell makes of a project's *-opt program."""
import unittest

from harness import BUILD, Case, call, records

PROJECT = BUILD / "test" / "examples" / "project"
DOUBLE = "func.func @f(%x: i32) -> i32 { %r = arith.addi %x, %x : i32 return %r : i32 }"


class AddedShell(Case):
    def test_it_is_the_tool_with_every_hook(self):
        path = self.write("d.mlir", DOUBLE)
        _, _, ran, blamed, passes, dialects, lowered = records(
            "add use-shifts", "run", "blame arith.shli", "passes", "dialects", "exec", flags=[path],
            program=PROJECT / "my-opt-shell")
        self.assertEqual(ran["output"], call(PROJECT / "my-opt", path, "--use-shifts").stdout)
        self.assertIn("DoubleByShift", blamed["result"]["present"][0]["chain"][0]["pattern"])
        self.assertEqual([each["name"] for each in passes["result"]["passes"]], ["canonicalize", "cse", "use-shifts"])
        self.assertEqual(len(dialects["result"]["dialects"]), 3)
        self.assertIn("arith.shli", lowered["error"]["message"])  # It has no pass that lowers it.


if __name__ == "__main__":
    unittest.main()
