"""Logs: their steps, the forms that people copy them in, and finding symbols and distinct attributes in printed IR."""
import os
import re
import unittest

from harness import INPUTS, LLVM, OPT, ROOT, Case, call, opt, records, shell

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
        printed = self.succeeds(shell("load --log log", "list", "print 1", "diff 3", "save out.mlir --force"))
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


FUNCTION = """func.func @%s(%%m: memref<8xi32, affine_map<(i) -> (i + %d)>>, %%x: i32) -> i32 {
  %%zero = arith.constant 0 : i32
  %%a = arith.addi %%x, %%zero : i32
  %%b = arith.muli %%a, %%a : i32
  %%c = arith.muli %%a, %%a : i32
  affine.for %%i = 0 to 8 { affine.store %%b, %%m[%%i] : memref<8xi32, affine_map<(i) -> (i + %d)>> }
  return %%c : i32
}
"""
AFTER = "--mlir-print-ir-after-all"
ONE_THREAD = "--mlir-disable-threading"
UNTOUCHED = {**os.environ, "VISUAL": "true"}


def functions(names):
    return "".join(FUNCTION % (name, ord(name), ord(name)) for name in names)


def dumps(*pairs):
    return "".join(f"// -----// IR Dump After P ({name}) //----- //\n{text}\n\n" for name, text in pairs)


class Steps(Case):
    PASSES = ["symbol-dce", "func.func(canonicalize)", "func.func(cse)", "func.func(canonicalize)",
              "func.func(lower-affine)", "symbol-dce"]

    def load(self, module, passes, *flags):
        done = opt(self.write("m.mlir", module), f"builtin.module({','.join(passes)})", *flags)
        self.succeeds(done)
        return f"load --log {self.write('log', done.stderr)}"

    def rows(self, load):
        return [(row["text"], row.get("state")) for row in records(load, "list")[1]["result"]["steps"]]

    def check_modules(self, load, passes):
        for step in range(1, len(passes) + 1):
            self.assertEqual(self.succeeds(shell(load, f"edit {step}", "run", env=UNTOUCHED)),
                             opt("m.mlir", f"builtin.module({','.join(passes[:step])})").stdout, step)

    def test_one_step_for_each_pass(self):
        for flags in ([], [ONE_THREAD], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"],
                      ["--mlir-print-ir-before-all"], ["--mlir-print-ir-module-scope", ONE_THREAD]):
            with self.subTest(flags):
                load = self.load(functions("fgh"), self.PASSES, AFTER, *flags)
                self.assertEqual(self.rows(load)[1:], [
                    ("canonicalize on 3 ops", "changed"), ("cse on 3 ops", "changed"),
                    ("canonicalize on 3 ops", "unchanged"), ("lower-affine on 3 ops", "changed"),
                    ("symbol-dce", "unchanged")])
                self.check_modules(load, self.PASSES)

    def test_dumps_before_only(self):
        load = self.load(functions("fg"), self.PASSES, "--mlir-print-ir-before-all")
        self.assertEqual([state for _, state in self.rows(load)],
                         ["unchanged", "changed", "changed", "unchanged", "changed"])
        self.check_modules(load, self.PASSES[:-1])

    def test_dumps_only_after_a_change(self):
        twice = "func.func @e(%x: i8) -> (i8, i8) { %a = arith.muli %x, %x : i8\n %b = arith.muli %x, %x : i8\n" \
                "return %a, %b : i8, i8 }\n"
        load = self.load(twice + functions("f"), ["func.func(canonicalize,cse)"], AFTER,
                         "--mlir-print-ir-after-change", ONE_THREAD)
        self.assertEqual([text for text, _ in self.rows(load)], ["canonicalize on @f", "cse on 2 ops"])

    def test_inner_modules(self):
        passes = ["cse", "builtin.module(func.func(canonicalize))", "builtin.module(cse)",
                  "builtin.module(func.func(canonicalize))", "builtin.module(lower-affine)", "cse"]
        for a, b in (("@a", "@b"), ("", "")):
            with self.subTest(a):
                load = self.load(f"module {a} {{ {functions('fg')} }} module {b} {{ {functions('h')} }}", passes, AFTER)
                self.assertEqual([text for text, _ in self.rows(load)], [
                    "cse", "canonicalize on 3 ops", "cse on 2 ops", "canonicalize on 3 ops", "lower-affine on 2 ops",
                    "cse"])
                self.check_modules(load, passes)

    def test_a_renamed_module_is_still_the_top_one(self):
        log = dumps(*((name, f"module @{name} {{\n  func.func private @f()\n}}") for name in "abb"))
        self.assertEqual(self.rows(f"load --log {self.write('log', log)}"),
                         [("a", None), ("b", "changed"), ("b", "unchanged")])

    def test_a_log_that_is_cut_anywhere(self):
        self.load(f"module {{ {functions('f')} }}", ["cse", "builtin.module(func.func(cse),cse)", "inline"], AFTER)
        log = (self.folder / "log").read_text()
        cuts = [self.write(f"cut{n}", log[:n]) for n in range(0, len(log), 23)]
        commands = [each for cut in cuts for each in (f"load --log {cut}", "list", "diff")]
        self.assertEqual(len(records(*commands)), len(commands))

    def test_namesakes_share_steps_and_are_not_guessed_at(self):
        load = self.load(f"module @a {{ {functions('f')} }} module @b {{ {functions('f')} }}",
                         ["symbol-dce", "builtin.module(func.func(canonicalize,cse))", "cse"], AFTER, ONE_THREAD)
        self.assertEqual(self.rows(load)[1:], [("canonicalize on 2 ops", None), ("cse on 2 ops", None), ("cse", None)])
        self.fails(shell(load, "edit 2", env=UNTOUCHED), "which of several like ops")

    def test_the_inliner_gets_its_own_work_and_no_more(self):
        module = functions("f") + "func.func @g(%x: i8) -> i8 { return %x : i8 }\n" \
            "func.func @h(%x: i8) -> i8 { %y = call @g(%x) : (i8) -> i8\n return %y : i8 }"
        for flags in ([], ["--mlir-print-ir-before-all"]):
            for passes, texts in ((["inline"], ["inline"]),
                                  (["func.func(canonicalize)", "inline"], ["canonicalize on 3 ops", "inline"])):
                load = self.load(module, ["symbol-dce", *passes], AFTER, *flags)
                self.assertEqual(self.rows(load)[1:], [(text, "changed") for text in texts])
                self.check_modules(load, ["symbol-dce", *passes])

    def test_flang_lowers_in_the_middle_of_its_nested_passes(self):
        high, low = "func.func @f() {\n  return\n}", "module {\n  llvm.func @f() {\n    llvm.return\n  }\n}"
        whole = "module {\n  " + high.replace("\n", "\n  ") + "\n}"
        log = dumps(("cse", whole), ("convert-math-to-funcs", whole), ("convert-math-to-llvm", high),
                    ("llvm-add-comdats", low), ("fir-to-llvm-ir", low))
        self.assertEqual(self.rows(f"load --log {self.write('log', log)}"),
                         [("cse", None), ("fir-to-llvm-ir", "changed")])

    def test_iree_does_so_in_each_of_its_executables(self):
        inner, outer = "iree-op-pipeline-adaptor", "iree-convert-to-llvm"
        log = dumps(*((name, f"my.executable @{op} {{\n}}") for name in (inner, inner, outer) for op in "ab"))
        self.assertEqual([text for text, _ in self.rows(f"load --log {self.write('log', log)}")],
                         [f"{inner} on 2 ops", f"{outer} on 2 ops"])

    def test_find_and_stats_are_about_what_print_shows(self):
        module = functions("f") + "func.func private @d()\nfunc.func @g() { call @d() : () -> ()\n return }"
        passes = ["func.func(cse,lower-affine)"]
        for flags in ([], ["--mlir-print-debuginfo"]):
            for host in ([], ["--outside", "--opt", OPT]):
                with self.subTest(flags=flags, host=host):
                    load = self.load(module, passes, AFTER, *flags)
                    _, printed, found, counted, changed = records(load, "print 1", "find func 1", "stats 1",
                                                                  "stats 1 2", flags=host)
                    lines = printed["output"].splitlines()
                    self.assertEqual([match["line"] for match in found["result"]["matches"]],
                                     [n for n, line in enumerate(lines, 1)
                                      if line.split()[0] in ("func.func", "return", "call", "func.call")])
                    self.assertEqual(counted["result"]["dialects"], {"func": 6, "arith": 3, "affine": 3})
                    self.assertEqual(changed["result"]["difference"]["scf.for"], 1)

    def test_before_only_gives_each_pass_its_own_work(self):
        module = functions("f") + "func.func private @dead() { return }\n" \
            "func.func @g(%x: i8) -> i8 { return %x : i8 }\n" \
            "func.func @h(%x: i8) -> i8 { %y = call @g(%x) : (i8) -> i8\n return %y : i8 }\n" \
            "gpu.module @k { gpu.func @e(%x: i8) { %y = arith.muli %x, %x : i8\n gpu.return } }"
        for passes in (["symbol-dce", "func.func(cse)", "func.func(lower-affine)", "gpu.module(canonicalize)"],
                       ["inline", "func.func(lower-affine)"],
                       ["cse", "inline", "func.func(canonicalize)", "func.func(lower-affine)"],
                       ["func.func(canonicalize)", "inline"]):
            for flags in ([ONE_THREAD], ["--mlir-print-ir-module-scope", ONE_THREAD]):
                with self.subTest(passes=passes, flags=flags):
                    load = self.load(module, [*passes, "cse"], "--mlir-print-ir-before-all", *flags)
                    names = [text.split()[0] for text, _ in self.rows(load)]
                    self.assertEqual(names, [each.split("(")[-1].rstrip(")") for each in passes])
                    self.check_modules(load, passes)

    def test_before_only_does_not_guess_what_the_last_module_pass_left(self):
        load = self.load(functions("f") + "memref.global \"private\" @dead : memref<i8>",
                         ["symbol-dce", "func.func(cse,canonicalize)"], "--mlir-print-ir-before-all")
        self.assertEqual(self.rows(load), [("symbol-dce", None), ("cse on @f", "changed")])
        self.assertEqual(records(load, "bisect ! grep -q @dead")[1]["result"]["untested"], [1, 2])

    def test_a_module_has_no_alias_from_another_step(self):
        module = "func.func @f(%i: index) -> index { %j = affine.apply affine_map<(i) -> (i * 3)>(%i)\n" \
            "return %j : index }"
        load = self.load(module, ["cse", "func.func(lower-affine)", "cse"], AFTER)
        self.assertEqual(records(load, "bisect ! grep -q affine_map")[1]["result"]["step"], 2)

    def test_diffs_leave_out_locations_unless_asked(self):
        load = self.load(functions("f"), ["symbol-dce", "cse", "strip-debuginfo"], AFTER, "--mlir-print-debuginfo")
        _, plain, idle, listed, exact, _, asked = records(load, "diff 2", "diff 3", "list", "diff 2 --exact",
                                                          "set debug-info on", "diff 3")
        self.assertEqual(plain["result"], {"removed": 2, "added": 1})
        self.assertNotIn("loc", plain["output"])
        self.assertEqual(idle["result"], {"removed": 0, "added": 0, "hidden": "locations"})
        self.assertEqual(listed["result"]["steps"][2]["only"], "locations")
        self.assertIn("loc(", exact["output"])
        self.assertIn("loc(unknown)", asked["output"])

    def test_bisect_gives_whole_modules(self):
        load = self.load(functions("fg") + "memref.global @kept : memref<i8>", self.PASSES, AFTER)
        _, found, never, early = records(load, "bisect ! grep -q affine.for", "bisect ! grep -q @kept",
                                         "bisect ! false")
        self.assertEqual((found["result"], never["result"]["step"]), ({"step": 5, "untested": [0]}, None))
        self.assertNotIn("as early as", found["output"])
        self.assertIn("as early as step 0", early["output"])

    def test_edit_needs_the_whole_module_and_can_be_undone(self):
        load = self.load(functions("fg"), ["func.func(cse)", "symbol-dce"], AFTER)
        _, refused, edited, applied, _, _, listed = records(load, "edit 1", "edit 2", "apply lower-affine", "undo",
                                                            "undo", "list", env=UNTOUCHED)
        self.assertIn("no pass up to there dumped all of it", refused["error"]["message"])
        self.assertTrue(edited["ok"] and applied["result"]["added"])
        self.assertEqual(listed["result"]["steps"][0]["text"], "cse on 2 ops")


class OtherCompilers(Case):
    def ask(self, log, *commands):
        answers = records(f"load --log {log}", *commands)[1:]
        self.assertEqual([each.get("error") for each in answers], [None] * len(commands))
        return answers

    def test_the_inliner_is_blamed_and_not_the_passes_that_it_runs(self):
        found, = self.ask(INPUTS / "logs" / "before-only.log", "bisect ! grep -q call")
        self.assertIn("step 1, inline,", found["output"])

    def test_an_alias_of_several_lines(self):
        log = INPUTS / "logs" / "long-alias.log"
        listed, changed = self.ask(log, "list", "diff 2")
        self.assertEqual([row["text"] for row in listed["result"]["steps"]], ["iree-util-fold-globals", "cse"])
        self.assertEqual(changed["result"], {"removed": 1, "added": 0})
        self.assertRegex(changed["output"], r"(?m)^- .*arith.addi")
        first = log.read_text().split("// -----// IR Dump After CSE")[0]
        changed, = self.ask(self.write("log", first + first.replace("dense<2>", "dense<3>")), "diff 2 @f")
        self.assertEqual(changed["result"], {"removed": 1, "added": 1})

    def test_an_attribute_is_the_same_however_it_is_spelt(self):
        op = "my.func @f() {\n  %%0 = my.constant layout(%s) = %s\n  my.return %%0\n}"
        weights = "#my.list<[\n    dense<1> : vector<4xi8>,\n]>"
        whole = f"#layout = #my.layout<1>\n#weights = {weights}\nmodule {{\n  " \
            + (op % ("#layout", "#weights")).replace("\n", "\n  ") + "\n}"
        log = dumps(("a", whole), ("b", op % ("<1>", weights)), ("c", whole), ("d", op % ("#my.other<1>", weights)))
        listed, counted = self.ask(self.write("log", log), "list", "stats 2")
        self.assertEqual([row.get("state") for row in listed["result"]["steps"]],
                         [None, "unchanged", "unchanged", "changed"])
        self.assertEqual(counted["result"]["ops"], {"my.func": 1, "my.constant": 1, "my.return": 1})

    def test_ops_are_found_and_counted_without_their_dialect(self):
        counted, changed, found = self.ask(INPUTS / "logs" / "triton.log", "stats", "stats 0 1", "find tt.get*")
        self.assertEqual(counted["result"]["ops"],
                         {"builtin.module": 1, "tt.func": 1, "tt.get_program_id": 1, "tt.return": 1})
        self.assertEqual(changed["result"]["difference"], {"tt.get_program_id": 1})
        self.assertEqual(found["result"]["matches"], [
            {"line": 3, "op": "tt.get_program_id", "symbol": "k", "text": "%0 = tt.get_program_id x : i32"}])

    def test_the_text_has_the_ops_that_a_parse_has(self):
        for path in sorted((ROOT / "test" / "programs").glob("*.mlir")):
            with self.subTest(path.name):
                text = re.sub(r"(?m)^module.*\n", r"\g<0>  my.op\n", opt(path, "builtin.module()").stdout)
                counted, = self.ask(self.write("log", dumps(("p", text))), "stats")
                true = {"my.op": 1, **records(f"load {path}", "stats")[1]["result"]["ops"]}
                implicit = r".*yield|.*scope.return" + ("|arith.*" if "linalg." in text else "")
                for op in {*true, *counted["result"]["ops"]}:
                    compare = self.assertLessEqual if re.fullmatch(implicit, op) else self.assertEqual
                    compare(counted["result"]["ops"].get(op, 0), true.get(op, 0), op)

    def test_a_thread_that_is_held_up_after_its_heading(self):
        head = "// -----// IR Dump Before P (%s) //----- //\n"
        f, g, h = (f"my.{op} {{\n  my.op\n}}\n\n" for op in ("func @f()", "global @g", "func @h()"))
        start = head % "a" + h + head % "c" + h
        end = head % "c" + f + head % "d" + g + head % "e" + "module {\n}\n"
        answers = [self.ask(self.write("log", start + middle + end), "list", "print 0", "print 1")
                   for middle in (head % "a" + f + head % "b" + g, head % "a" + head % "b" + g + f,
                                  head % "a" + head % "b" + f + g)]
        self.assertEqual(answers[1:], answers[:1] * 2)

    def test_a_second_kernel_is_not_the_work_of_a_pass(self):
        log = "".join(dumps((name, f"module {{\n  tt.func @{kernel}() {{\n  }}\n}}"))
                      for kernel in "kl" for name in "abcd").replace("After", "Before")
        listed, = self.ask(self.write("log", log), "list")
        self.assertEqual([(row["text"], row.get("state")) for row in listed["result"]["steps"][2:6]],
                         [("c", "unchanged"), ("d", None), ("(another module)", None), ("a", "unchanged")])

    @unittest.skipUnless((LLVM / "bin" / "flang").exists(), "Flang is not installed")
    def test_flang_tells_the_same_story_before_and_after_passes(self):
        stories = []
        for when in ("before", "after"):
            done = call(LLVM / "bin" / "flang", "-O2", "-S", "-emit-llvm", "-mmlir", f"--mlir-print-ir-{when}-all",
                        ROOT / "test" / "corpus" / "projects" / "norm.f90", "-o", os.devnull)
            self.succeeds(done)
            listed, *blamed = self.ask(self.write("log", done.stderr), "list", "bisect ! grep -q hlfir.sum",
                                       "bisect ! ! grep -q llvm.func")
            steps = [(row["text"].split()[0], row.get("state")) for row in listed["result"]["steps"]]
            self.assertEqual([steps[each["result"]["step"] - 1][0] for each in blamed],
                             ["simplify-hlfir-intrinsics", "fir-to-llvm-ir"])
            stories.append(steps)
        self.assertEqual(stories[0][1:], stories[1][1:-1])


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
