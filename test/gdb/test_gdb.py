"""The pretty printers, and the gdb command."""
import os
import pathlib
import re
import shutil
import unittest

from demo_plugin import DEMO, plugin_flags
from harness import BUILD, FAULTS, FAULTY, MLIRSH, ROOT, Case, call

GDB = ["gdb", "-q", "-nx", "-batch", "-ix", ROOT / "gdb" / "mlir_printers.py"]
DEBUGGEE = BUILD / "test" / "debuggee"
OP = '%cst = arith.constant {tag = "x"} dense<7> : tensor<2xi8>'
SAME = {"type": "tensor<2xi8>", "attribute": "5 : index", "named": 'tag = "x"',
        "cpp.name": "arith.constant", "cpp.dictionary": '{tag = "x"}', "cpp.string": '"word"',
        "c.identifier": '"word"', "c.string": '"long"', "c.null": "<null>",
        "c.unmapped": "<damaged>", "c.wrong": "<damaged>"}
LIVE = {"op": OP, "value": OP, "location": 'loc("in.mlir":2:6)', "c.manager": "builtin.module(cse)"}
DEAD = {"op": 'arith.constant at loc("in.mlir":2)', "location": 'loc("in.mlir":2)',
        "value": "result 0 of arith.constant : tensor<2xi8>", "c.manager": "builtin.module(...)"}


class Printers(Case):
    def check(self, expected, *arguments):
        names = {f"{side}.{name}" if "." not in name else name: text
                 for name, text in expected.items() for side in ("c", "cpp")}
        prints = [word for name in names for word in ("-ex", f"print {name}")]
        output = self.succeeds(call(*GDB, *arguments, "-ex", "frame function main", *prints))
        shown = re.findall(r"(?m)^\$\d+ = (.*)", re.sub(r"<damaged: \w+>", "<damaged>", output))
        self.assertEqual(dict(zip(names, shown)), names)

    def test_live_and_from_a_core_file(self):
        self.check(SAME | LIVE, DEBUGGEE, "-ex", "run", "-ex", "generate-core-file core")
        self.check(SAME | DEAD, DEBUGGEE, "core")


class Command(Case):
    CRASH = ["-c", "add cse,faulty-crash", "-c", "gdb -batch -ex 'print pass_manager' "
             "-ex 'call (void)mlirOperationDump(module)' -ex continue -ex backtrace", "-c", "show"]

    def check_crash(self, done):
        self.assertRegex(self.succeeds(done), r"(?s)= builtin.module\(func.func\(faulty-crash.*"
                                              r"SIGFPE.*faulty::Crash.*\nbuiltin.module\(cse,")
        self.assertIn("func.func @clear", done.stderr)

    def test_on_a_crash(self):
        self.check_crash(call(FAULTY, FAULTS / "crash.mlir", *self.CRASH))

    def test_as_a_user_who_is_not_root(self):
        for part in ("test/mlirsh-faulty", "share/mlirsh/gdb/mlir_printers.py"):
            pathlib.Path(part).parent.mkdir(parents=True)
            shutil.copy(BUILD / part, part)
        shutil.copy(FAULTS / "crash.mlir", "m.mlir")
        self.folder.chmod(0o755)
        nobody = {"user": 65534, "group": 65534} if os.geteuid() == 0 else {}
        self.check_crash(call("test/mlirsh-faulty", "m.mlir", *self.CRASH,
                              env=dict(os.environ, HOME=str(self.folder)), **nobody))

    def test_a_breakpoint_in_a_plugin_with_commands_on_standard_input(self):
        done = call(MLIRSH, DEMO, *plugin_flags(), "-c", "add expand-scale", "-c", "gdb 1", "-c", "run",
                    stdin="break demo::ScaleToMultiply::matchAndRewrite\ncontinue\nprint op\nquit\n")
        self.assertRegex(self.succeeds(done), r'(?s)\$1 = %0 = "demo.scale"\(%arg0\).*arith.muli')


if __name__ == "__main__":
    unittest.main()
