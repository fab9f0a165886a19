"""Modules with large constants, and answers that come from kept work."""
import os
import pathlib
import unittest

import generate
from harness import ATTACHED, FAULTY, MLIRSH, OPT, Case, Live, call, children, kill, records, shell

BUFFERIZE = "one-shot-bufferize{bufferize-function-boundaries}"
HOLDERS = {
    "inline": 'func.func @f() -> T { %c = arith.constant dense<"0xDIGITS"> : T return %c : T }',
    "resource": 'func.func @f() -> T { %c = arith.constant dense_resource<w> : T return %c : T }\n'
                '{-# dialect_resources: {builtin: {w: "0x01000000DIGITS"}} #-}',
    "attribute": 'func.func @f() attributes {a.b = [{c = dense<"0xDIGITS"> : T}]} { return }',
    "after a region": 'func.func @f() { scf.execute_region { scf.yield } {a.b = dense<"0xDIGITS"> : T} return }',
    "type": 'func.func @f(%x: tensor<4xf32, dense<"0xDIGITS"> : T>) { return }',
}


def holding(kind, size=70000, last="7A"):
    digits = "".join(f"{i % 97:02X}" for i in range(size - 1)) + last
    return HOLDERS[kind].replace("T ", f"tensor<{size}xi8> ").replace("T}", f"tensor<{size}xi8>}}").replace(
        "T>", f"tensor<{size}xi8>>").replace("DIGITS", digits)


def changed_lines(record):
    return [line for line in record["output"].split("\n")[2:] if line[:1] in ("+", "-")]


class Elided(Case):
    def test_it_prints_what_mlir_opt_does_around_the_limit(self):
        for size in (*range(116, 138), 2000):
            path = self.write("m.mlir", holding("resource", size))
            for settings, limit in ((["set elide 64"], 256), (["set elide-resources 263"], 263)):
                self.assertEqual(self.succeeds(shell(*settings, "run", flags=[path])),
                                 call(OPT, path, f"--mlir-elide-resource-strings-if-larger={limit}").stdout, size)

    def test_resources_stay_if_asked(self):
        run_line = "// RUN: mlir-opt %s --mlir-elide-elementsattrs-if-larger=8\n"
        path = self.write("m.mlir", run_line + holding("resource"))
        for commands in ([f"load {path} --run"], [f"load {path}", "set elide 8", "set elide-resources off"]):
            self.assertEqual(self.succeeds(shell(*commands, "run")), call(OPT, path).stdout)

    def test_a_diff_shows_a_changed_value_and_no_other(self):
        for kind in HOLDERS:
            for size, flags in ((2000, []), (70000, []), (2000, ["--opt", OPT, "--outside"])):
                with self.subTest(kind=kind, size=size, flags=flags):
                    self.write("a.mlir", holding(kind, size))
                    self.write("b.mlir", holding(kind, size) + "\n")
                    self.write("c.mlir", holding(kind, size, last="7B"))
                    done = records("set elide 64", "define same ! cat", "define other ! sed 's/7A\"/7B\"/'",
                                   "load c.mlir", "mark c", "load b.mlir", "mark b", "load a.mlir",
                                   "diff b", "apply same", "diff b @f", "diff c", "diff c @f", "apply other",
                                   flags=flags)
                    self.assertEqual([len(changed_lines(each)) for each in done[-6:]], [0, 0, 0, 2, 2, 2])
                    self.assertLess(max(len(each["output"]) for each in done), 1000)

    def test_new_bytes_for_a_resource_are_a_change(self):
        for marks in "faulty.reweigh", "faulty.reweigh, faulty.in_place":
            self.write("m.mlir", holding("resource").replace("arith.constant", f"arith.constant {{{marks}}}"))
            for program, flags in (FAULTY, []), (MLIRSH, ATTACHED):
                done = records("set elide 64", "apply faulty-reweigh", "apply faulty-reweigh", "diff 0 2",
                               flags=[*flags, "m.mlir"], program=program)
                self.assertEqual([len(changed_lines(each)) for each in done[-3:]], [2, 2, 2])

    def test_a_changed_value_is_a_change_on_the_page(self):
        self.write("m.mlir", holding("inline"))
        self.succeeds(shell("define other ! sed 's/7A\"/7B\"/'", "add other", "export html x.html", flags=["m.mlir"]))
        self.assertIn("&minus;1 +1", pathlib.Path("x.html").read_text())

    def test_without_eliding_what_is_shown_is_whole(self):
        generate.Network(8, inline=True).write("m.mlir")
        whole, some, applied = records("print", "print --lines 2-20", f"apply {BUFFERIZE}", flags=["m.mlir"])[1:]
        self.assertEqual(some["output"].split("\n")[:-1], whole["output"].split("\n")[1:20])
        self.assertNotIn("__elided__", applied["output"])
        self.assertIn("-" + max(whole["output"].split("\n"), key=len), changed_lines(applied))


class Saving(Case):
    def test_both_forms_are_those_of_mlir_opt_though_the_file_changes(self):
        for inline in (True, False):
            generate.Network(28, inline).write("m.mlir")
            self.succeeds(call(OPT, "m.mlir", "--emit-bytecode", "-o", "m.mlirbc"))
            self.succeeds(call(OPT, "m.mlirbc", "--canonicalize", "--emit-bytecode", "-o", "expected.mlirbc"))
            self.succeeds(call(OPT, "m.mlirbc", "--canonicalize", "-o", "expected.mlir"))
            with Live("m.mlirbc") as live:
                live.receive()
                with open("m.mlirbc", "r+b") as file:
                    file.write(bytes(os.path.getsize("m.mlirbc")))
                for command in ("add canonicalize", "save x.mlirbc", "save x.mlir"):
                    live.ok(command)
            for extension in ("mlir", "mlirbc"):
                self.succeeds(call("cmp", f"x.{extension}", f"expected.{extension}"))

    def test_a_failure_leaves_the_old_file_alone(self):
        self.write("m.mlir", holding("inline"))
        self.write("x.mlir", "old")
        self.fails(shell("define bad ! false", "add bad", "save x.mlir", flags=["m.mlir"]))
        self.assertEqual((sorted(os.listdir()), pathlib.Path("x.mlir").read_text()), (["m.mlir", "x.mlir"], "old"))

    def test_a_file_larger_than_memory_is_refused(self):
        os.truncate(self.write("m.mlir", "x"), 1 << 42)
        self.fails(shell("load m.mlir"), "larger than the limit")


class KeptWork(Case):
    QUESTIONS = ["find memref.alloc", "find linalg", "inspect 130", "inspect 131", "blame memref.alloc", "blame 131",
                 "blame linalg", "find arith.constant 1", "inspect 9 1", "blame tensor.empty 1"]

    def test_later_answers_are_those_of_a_new_shell(self):
        generate.Network(2, inline=False).write("m.mlir")
        done = []
        with Live("m.mlir") as live:
            live.receive()
            for change in (f"add canonicalize,{BUFFERIZE}", "replace 1 cse", "set generic on"):
                done.append(change)
                live.ok(change)
                for number, question in enumerate(self.QUESTIONS):
                    if number == 3 and len(done) == 2:
                        kill(children(live.process.pid))
                    fresh = records(*done, question, flags=["m.mlir"])[-1]
                    answer = live.ask(question)
                    self.assertEqual((answer["ok"], answer["output"]), (fresh["ok"], fresh["output"]), question)

    def test_blame_runs_the_steps_once_until_their_result_is_new(self):
        self.write("m.mlir", holding("inline"))
        with Live("m.mlir") as live:
            live.receive()
            for command in ("define counted ! echo >> runs; cat", "add counted", "blame func.func"):
                live.ok(command)
            runs = os.path.getsize("runs")
            live.ok("blame arith.constant")
            self.assertEqual(os.path.getsize("runs"), runs)
            live.ok("reload")
            live.ok("blame arith.constant")
            self.assertEqual(os.path.getsize("runs"), 2 * runs)


if __name__ == "__main__":
    unittest.main()
