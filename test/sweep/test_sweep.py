"""Options of defined passes, `sweep`, and the guide to kernels."""
import os
import unittest

from harness import INPUTS, ROOT, Case, call, records, shell, wait_until
from prompted import Prompted

DOUBLE = """func.func @f(%x: i32) -> i32 {
  %two = arith.constant 2 : i32
  %y = arith.muli %x, %two : i32
  return %y : i32
}
"""
REWRITE = """pdl.pattern : benefit(${B:-1}) {
  %t = type
  %x = operand
  %y = operand
  %old = operation "arith.muli"(%x, %y : !pdl.value, !pdl.value) -> (%t : !pdl.type)
  rewrite %old {
    %new = operation "arith.${OP:-addi}"(%x, %x : !pdl.value, !pdl.value) -> (%t : !pdl.type)
    replace %old with %new
  }
} // ${OP}
"""
DROP = """pdl.pattern : benefit(1) {
  %t = type
  %x = operand
  %y = operand
  %old = operation "linalg.${OP:-fill}"(%x, %y : !pdl.value, !pdl.value) -> (%t : !pdl.type)
  rewrite %old { replace %old with (%y : !pdl.value) }
}
"""
START = ["load f.mlir", "define swap < swap.mlir"]


class Sweep(Case):
    def setUp(self):
        super().setUp()
        self.write("f.mlir", DOUBLE)
        self.write("swap.mlir", REWRITE)

    def output(self, *commands):
        done = shell(*commands)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_options_of_a_script(self):
        self.assertIn("arith.addi", self.output(*START, "add swap", "run"))
        self.assertIn("arith.shli", self.output(*START, "add swap{OP={shli}}", "run"))
        self.assertIn("addi by default", self.output(*START, "help swap"))
        self.assertIn("no option 'PO'", shell(*START, "add swap{PO=shli}").stderr)

    def test_options_pass_through_pipelines_and_exports(self):
        lines = [*START, "define a swap{OP=${X:-addi}}", "define b a{X=${Y:-addi}},cse", "add b{Y=shli}"]
        self.output(*lines, "export script s.mlirsh", "export command s.sh")
        self.assertIn("arith.shli", self.output((self.folder / "s.mlirsh").read_text(), "run"))
        self.assertIn("arith.shli", call("sh", "s.sh").stdout)

    def test_a_pipeline_is_its_passes_with_the_values(self):
        load, define = f"load {INPUTS}/loops.mlir", "define t affine-loop-tile{tile-size=${N:-2}}"
        for given, size in (("", 2), ("{N=4}", 4)):
            self.assertEqual(self.output(load, define, f"add t{given}", "run"),
                             self.output(load, f"add affine-loop-tile{{tile-size={size}}}", "run"))
        self.assertFalse(records(load, define, "add t{N=many}")[-1]["ok"])

    def test_a_wrong_variant_never_wins(self):
        for by in ("time", "arith.addi"):
            sweep = f"sweep 1 OP=subi,nothing,addi --by {by}"
            *_, swept, kept, _, undone = records(*START, "add swap{OP=shli}", sweep, "run", "undo", "run")
            self.assertEqual([(row["options"], row["state"]) for row in swept["result"]["variants"]],
                             [("OP=addi", "ranked"), ("OP=subi", "differs"), ("OP=nothing", "failed")])
            self.assertIn("arith.addi", kept["output"])
            self.assertIn("arith.shli", undone["output"])

    def test_a_heavy_variant_that_leaves_memory_unwritten_differs(self):
        self.write("m.mlir", (ROOT / "examples" / "kernel.mlir").read_text().replace("128", "256"))
        self.write("drop.mlir", DROP)
        *_, swept = records("load m.mlir", "define drop < drop.mlir", "add drop", "sweep 1 OP=fill,copy")
        self.assertEqual([(row["options"], row["state"], row["compared"]) for row in swept["result"]["variants"]],
                         [("OP=copy", "ranked", True), ("OP=fill", "differs", False)])

    def test_more_variants_than_run_at_once(self):
        benefits = ",".join(map(str, range(1, 11)))
        rows = records(*START, "add swap", f"sweep 1 B={benefits} OP=subi,addi")[-1]["result"]["variants"]
        self.assertEqual([(row["options"][-4:], row["compared"]) for row in rows],
                         [("addi", True)] * 10 + [("subi", False)] * 10)

    def test_an_interrupt_keeps_the_best_so_far(self):
        def interrupt():
            wait_until(lambda: os.path.exists("now"))
            prompt.interrupt()

        with Prompted() as prompt:
            stall = 'define stall ! ir=$(cat); case $ir in *shli*) touch now; sleep 99;; esac; echo "$ir"'
            for command in (*START, stall, "add swap{OP=subi},stall"):
                self.assertTrue(prompt.ask(command)[0])
            _, table = prompt.ask("sweep 1 OP=addi,shli B=1,2,3,4,5,6,7,8", interrupt)
            self.assertEqual(table.count("untried"), 8, table)
            self.assertIn("OP=addi", prompt.ask("show")[1])

    def test_refusals_leave_the_step(self):
        for words, message in (("OP=subi,xori", "no variant works"), ("Q=1", "no option 'Q'"), ("OP", "is not like"),
                               ("OP=a,,b", "is not like"), ("OP={a", "is not like"), ("B=1 B=2", "twice"),
                               ("B=1 --by tiem", "no op matches"), ("B=1 @g", "no function @g")):
            *_, swept, after = records(*START, "add swap{OP=shli}", f"sweep 1 {words}", "run")
            self.assertIn(message, swept["error"]["message"])
            self.assertIn("arith.shli", after["output"])

    def test_pdll(self):
        self.write("p.pdll", "Pattern => replace op<arith.muli>(x: Value, y: Value) with op<arith.${OP:-addi}>(x, x);")
        self.write("bad.pdll", "Pattern {")
        lines = ["load f.mlir", "define p < p.pdll", "add p{OP=shli}"]
        self.assertIn("arith.shli", self.output(*lines, "run", "export command s.sh"))
        self.assertIn("arith.shli", call("sh", "s.sh").stdout)
        self.assertIn("bad.pdll cannot be compiled", shell("define p < bad.pdll").stderr)

    def test_editing_a_definition(self):
        editor = dict(os.environ, EDITOR="sed -i s/addi/shli/")
        for define in ("define p swap{OP=addi}", f"define p <<END\n{REWRITE}END", "define p < swap.mlir"):
            self.assertIn("arith.shli", shell(*START, define, "add p", "edit p", "run", env=editor).stdout)
        self.assertIn("neither a step", shell(*START, "edit cse", env=editor).stderr)

    def test_the_guide(self):
        (self.folder / "examples").mkdir()
        for name in ("kernel.mlir", "kernel.transform.mlir"):
            self.write(f"examples/{name}", (ROOT / "examples" / name).read_text().replace("128", "16"))
        lines = (ROOT / "docs" / "running.md").read_text().split("```")[1].replace("M=2,4", "M=2").strip()
        done = records(lines)
        self.assertEqual([record.get("error") for record in done if not record["ok"]], [])
        self.assertEqual([row["compared"] for row in done[3]["result"]["variants"]], [True, True])


if __name__ == "__main__":
    unittest.main()
