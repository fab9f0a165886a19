"""Logs as people copy them, and finding symbols and distinct attributes in printed IR."""
import unittest

from harness import INPUTS, Case, opt, records, shell

PIPELINE = "builtin.module(func.func(canonicalize,cse),lower-affine,symbol-dce)"


def prefixed(prefix):
    return lambda log: "".join(prefix(n) + line for n, line in enumerate(log.splitlines(True), 7))


def trimmed(form):
    return lambda log: "".join(line.rstrip() + "\n" for line in form(log).splitlines())


def stamp(n):
    return f"2026-03-01T10:{n // 60:02}:{n % 60:02}.{n * 7919:07}Z "


FORMS = {
    "GitHub": prefixed(stamp),
    "from the middle of a line": lambda log: prefixed(stamp)(log)[len(stamp(0)):],
    "gh run view": prefixed(lambda n: f"build (22)\tRun tests\t{stamp(n)}"),
    "GitLab": prefixed(lambda n: f"{stamp(n)}01{'OE'[n % 2]} "),
    "Jenkins": prefixed(lambda n: f"[{stamp(n)[:-1]}] "),
    "journal": prefixed(lambda n: f"{'Jan 31' if n < 12 else 'Feb  1'} 23:59:{n % 60:02} host opt[41]: "),
    "BuildKit": prefixed(lambda n: f"#12 {n * 0.77:.3f} "),
    "CTest": prefixed(lambda n: "1: "),
    "CTest in CI": trimmed(prefixed(lambda n: f"{stamp(n)}12: ")),
    "CTest in parallel": prefixed(lambda n: "2: } other output\n1: "),
    "cat -n": prefixed(lambda n: f"{n:6}\t"),
    "numbered": prefixed(lambda n: f"{n}: "),
    "lit": trimmed(prefixed(lambda n: "# | ")),
    "mail": trimmed(prefixed(lambda n: "> > ")),
    "indented": trimmed(prefixed(lambda n: "    ")),
    "colour": lambda log: prefixed(lambda n: "\x1b[0;31m")(log).replace("\n", "\x1b(B\x1b[m\x1b[K\r\n"),
    "CRLF": lambda log: log.replace("\n", "\r\n"),
    "padded": lambda log: "".join(f"{line:200}\n" for line in log.splitlines()),
    "web page": lambda log: log.replace("  ", "\xa0 "),
    "dots": lambda log: "compiling..." + log,
}


class CopiedLogs(Case):
    def setUp(self):
        super().setUp()
        self.log = opt(INPUTS / "loops.mlir", PIPELINE, "--mlir-print-ir-after-all", "--mlir-print-ir-before-all",
                       "--mlir-disable-threading").stderr

    def read(self, log):
        self.write("log", log)
        last = self.log.count("IR Dump After")
        printed = self.succeeds(shell("load --log log", "list", "print 1", f"diff {last - 1}", "save out.mlir --force"))
        return printed, (self.folder / "out.mlir").read_bytes()

    def test_each_form_reads_as_the_clean_log(self):
        clean = self.read(self.log)
        self.assertEqual(opt("out.mlir", "builtin.module()").stdout, opt(INPUTS / "loops.mlir", PIPELINE).stdout)
        for name, form in FORMS.items():
            with self.subTest(name):
                self.assertEqual(self.read(form(self.log)), clean)

    def test_what_cannot_be_cleaned_is_refused(self):
        for log, words in (
                (FORMS["GitHub"](self.log).replace("(%arg0", "\n(%arg0", 1), "lacks the prefix"),
                (FORMS["CTest"](self.log) + prefixed(lambda n: "2: ")(self.log), "another test"),
                (prefixed(lambda n: "<" + "xyz"[n % 3] * n + "> ")(self.log), "before a dump's heading"),
                ('{"log": "' + self.log.replace("\n", "\\n") + '"}\n', "before a dump's heading")):
            with self.subTest(words):
                self.fails(shell(f"load --log {self.write('log', log)}"), words)


class Symbols(Case):
    MODULE = r"""omp.private {type = private} @x : i32
    "func.func"() <{sym_name = "é", function_type = () -> ()}> ({
      %unused = arith.constant 1 : i32
      func.return
    }) : () -> ()
    func.func @"a \22b\22\\"() {
      %unused = arith.constant 2 : i32
      return
    }
    """
    REMOVED = {"@x": 0, '@"é"': 1, r'@"\C3\A9"': 1, "@'a \"b\"\\'": 1}

    def check(self, *commands):
        answers = records(*commands, *(f"diff {symbol}" for symbol in self.REMOVED), "diff @y")
        self.assertEqual([each.get("result", {}).get("removed") for each in answers[len(commands):]],
                         [*self.REMOVED.values(), None])
        self.assertIn("no symbol @y", answers[-1]["error"]["message"])

    def test_in_a_module(self):
        path = self.write("m.mlir", self.MODULE)
        self.check(f"load {path}", "add cse")
        self.check(f"load {path}", "set generic on", "add cse")

    def test_in_a_log(self):
        done = opt(self.write("m.mlir", self.MODULE), "builtin.module(cse)", "--mlir-print-ir-before-all",
                   "--mlir-print-ir-after-all")
        self.check(f"load --log {self.write('log', done.stderr)}")


class Distinct(Case):
    def changes(self, before, after, attribute):
        for name, ops in (("a", before), ("b", after)):
            self.write(name, "".join(f'"d.{op[0]}"() {{k = {attribute % op[1]}}} : () -> ()\n' for op in ops.split()))
        result = records("load a", "mark a", "load b", "mark b", "diff a b",
                         flags=["--allow-unregistered-dialect"])[-1]["result"]
        return result["removed"], result["added"]

    def test_only_sharing_counts(self):
        for attribute, aliases in (("distinct[%s]<>", 0), ("distinct[%s]<1>", 1),
                                   ("#llvm.access_group<id = distinct[%s]<>>", 1)):
            with self.subTest(attribute):
                self.assertEqual(self.changes("a0 b1 c2 d1", "b1 c2 d1", attribute), (1 + aliases, 0))
                self.assertEqual(self.changes("a0 b1 c0", "a0 b1 c1", attribute), (1, 1))
                self.assertEqual(self.changes("a0 b0", "a0 b1", attribute), (1, 1 + aliases))
                self.assertEqual(self.changes("a0 b1", "a0 b0", attribute), (1 + aliases, 1))

    def test_in_a_log(self):
        dump = '// -----// IR Dump After P (p) //----- //\nmodule {\n%s}\n\n'
        log = "".join(dump % "".join(f'  "d.op"() {{k = distinct[{n}]<>}} : () -> ()\n' for n in numbers)
                      for numbers in ("010", "535", "533"))
        answers = records(f"load --log {self.write('log', log)}", "list", "diff 2")
        self.assertEqual([step["state"] for step in answers[1]["result"]["steps"][1:]], ["unchanged", "changed"])
        self.assertEqual(answers[2]["result"], {"removed": 0, "added": 0})


if __name__ == "__main__":
    unittest.main()
