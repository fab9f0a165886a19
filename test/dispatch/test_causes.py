"""A failure ends with its cause and the next step."""
import re
import unittest

from harness import OPT, Case, call, records, shell

BACK_ENDS = [], ["--opt", OPT, "--outside"]
ADDF = """func.func @f(%x: f32) -> f32 {
  %s = arith.addf %x, %x : f32
  return %s : f32
}
"""


class Loading(Case):
    def failure(self, contents, flags=()):
        self.write("in", contents)
        return records("load in", flags=flags)[0]["error"]["message"]

    def bytecode(self, text, *flags):
        call(OPT, "--emit-bytecode", "-o", "made", *flags, stdin=text, check=True)
        return (self.folder / "made").read_bytes()

    def newer(self, text):
        return re.sub(rb"MLIR\d\d", b"MLIR99", self.bytecode(text), count=1)

    def newer_with_a_property(self):
        """The last section has the ops' properties, and its last entry is the addf's. That gains a field."""
        whole = self.newer(ADDF)

        def number(value):
            return bytes([value << 1 | 1])

        start = next(at for at in reversed(range(len(whole) - 1))
                     if whole[at:at + 2] == b"\x08" + number(len(whole) - at - 2))
        self.assertEqual(whole[-2:-1], number(1))
        section = whole[start + 2:-2] + number(2) + whole[-1:] * 2
        return whole[:start + 1] + number(len(section)) + section

    def test_invalid_text(self):
        for flags in BACK_ENDS:
            self.assertRegex(self.failure("func.func @f() -> i32 { return }", flags), r"has 0 operands.*\ncorrect it")

    def test_an_unknown_dialect_comes_without_the_list_of_all(self):
        for flags in BACK_ENDS:
            done = shell(f"load {self.write('in', 'toy.print')}", flags=flags)
            self.fails(done, "dialect is not loaded")
            self.assertNotIn("affine", done.stderr)

    def test_bytecode_with_an_unknown_dialect(self):
        message = self.failure(self.bytecode('"toy.print"() : () -> ()', "--allow-unregistered-dialect"))
        self.assertRegex(message, r"dialect 'toy' is unknown\n.*--opt")
        self.assertNotIn("damaged", message)

    def test_newer_bytecode_that_would_lose_a_property(self):
        for flags in BACK_ENDS:
            self.assertRegex(self.failure(self.newer_with_a_property(), flags), r"newer MLIR.*\nMLIR 99 .*--opt")
        self.write("t.mlir", ADDF)
        self.fails(shell("define p ! cat in", "add p", "run", flags=["t.mlir"]), "newer MLIR")

    def test_newer_bytecode_that_is_read_whole(self):
        self.write("in", self.newer(ADDF))
        for flags in BACK_ENDS:
            self.assertEqual(self.succeeds(shell("load in", "print", flags=flags)), call(OPT, stdin=ADDF).stdout)

    def test_newer_bytecode_that_cannot_be_read(self):
        message = self.failure(self.newer(ADDF)[:-9])
        self.assertRegex(message, "MLIR 99 .*--opt")

    def test_a_crash_of_the_verifier(self):
        text = """func.func @f() {
          affine.for %i = 0 to 3 { %x = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%x] }
          return
        }"""
        for flags in BACK_ENDS:
            message = self.failure(text, flags)
            self.assertIn("the verifier crashed", message.splitlines()[-1])
            self.assertNotIn("nesting", message)


class Steps(Case):
    def test_a_failed_step_names_its_first_error(self):
        self.write("t.mlir", ADDF)
        for flags in BACK_ENDS:
            for commands, cause in ((["add transform-interpreter"], "could not find a nested named sequence"),
                                    (["define p ! echo no licence >&2; exit 3", "add p"], "no licence")):
                with self.subTest((flags, cause)):
                    message = records(*commands, "run", flags=[*flags, "t.mlir"])[-1]["error"]["message"]
                    self.assertRegex(message, f"^step 1, .*failed.*: {cause}")


if __name__ == "__main__":
    unittest.main()
