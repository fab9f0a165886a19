"""`record`, judged by what the programs do and print without mlirsh."""
import contextlib
import os
import pathlib
import re
import signal
import sys
import unittest

from harness import (BUILD, INPUTS, LLVM, MLIRSH, OPT, ROOT, STATIC_OPT, Case, Live, call, records, shell,
                     triggering, wait_until)

LOOPS = INPUTS / "loops.mlir"
PASSES = "--inline --canonicalize --lower-affine --convert-scf-to-cf --cse"
TOOL = f"{STATIC_OPT} {LOOPS} {PASSES}"
PAUSE = 34  # The system call in which faulty-hang waits.
TWICE = """func.func @f(%a: i32) -> i32 {
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %a : i32
  %2 = arith.subi %0, %1 : i32
  return %2 : i32
}
"""
WEIGHTS = """func.func @w() -> tensor<1xi32> {
  %w = arith.constant {faulty.reweigh} dense_resource<w> : tensor<1xi32>
  return %w : tensor<1xi32>
}
{-# dialect_resources: {builtin: {w: "0x0400000007000000"}} #-}
"""


def dumps_of(*argv):
    """The whole module after each pass, by the program's own account."""
    log = call(*argv).stderr
    return [re.sub(r"\A.*\n", "", dump).strip() for dump in log.split("// -----// IR Dump After")[1:]]


def waiting_processes():
    """Checkpoints keep the working folder of their program."""
    found = []
    for link in pathlib.Path("/proc").glob("[0-9]*/cwd"):
        try:
            if os.readlink(link) == os.getcwd() and os.readlink(link.with_name("exe")) == STATIC_OPT:
                found.append(int(link.parent.name))
        except OSError:
            pass
    return found


def some_process_hangs():
    for pid in waiting_processes():
        with contextlib.suppress(OSError):
            if pathlib.Path(f"/proc/{pid}/syscall").read_text().startswith(f"{PAUSE} "):
                return True
    return False


class Recorded(Case):
    def steps(self, live, filters=""):
        return live.ok(f"list {filters}")["result"]["steps"]

    def number(self, live, text):
        return next(row["step"] for row in self.steps(live) if row["text"] == text)

    def error(self, live, command):
        record = live.ask(command)
        self.assertFalse(record["ok"], record)
        return record["error"]["message"]


class Tool(Recorded):
    def test_the_program_does_what_it_would(self):
        self.assertEqual(self.succeeds(shell(flags=["-c", "", "--record", *TOOL.split()])), call(*TOOL.split()).stdout)
        self.fails(shell(f"record {TOOL} -o /dev/null; exit 3"), "exited with status 3", "no pass had failed")

    def test_each_step_is_the_programs_own_dump(self):
        wanted = dumps_of(*TOOL.split(), "--mlir-print-ir-after-all", "--mlir-print-ir-module-scope",
                          "--mlir-disable-threading")
        with Live() as live:
            live.ok(f"record {TOOL}")
            rows = [row for row in self.steps(live) if "seconds" in row]
            for order in rows, reversed(rows):
                for row in order:
                    self.assertEqual(live.ok(f"print {row['step']}")["output"].strip(), wanted[rows.index(row)], row)
            self.assertEqual(len(rows), len(wanted))
            self.assertEqual([row["state"] == "changed" for row in rows[3:]],
                             [old != new for old, new in zip(wanted[2:], wanted[3:])])
            self.assertIn("top-down=true", rows[0]["options"])
            self.assertEqual(rows[0]["inside"], self.number(live, "inline"))

    def test_answers_are_those_of_a_pipeline(self):
        commands = ("diff 1", "rewrites 2", "diff 2.1", "print 1.1", "stats 0 2", "find cf.* 2", "print 1 @scale",
                    "save /dev/stdout 1", "bisect ! ! grep -q cf.br")
        recorded = records(f"record {STATIC_OPT} {LOOPS} --lower-affine --convert-scf-to-cf", *commands)
        computed = records(f"load {LOOPS}", "add lower-affine,convert-scf-to-cf", *commands)
        for command, ours, theirs in zip(commands, recorded[1:], computed[2:]):
            with self.subTest(command):
                self.assertEqual((ours["ok"], ours["output"]), (True, theirs["output"]))

    def test_inspect(self):
        *_, found, shown = records(f"record {TOOL}", "find arith.mulf 0", "inspect 8 0")
        self.assertEqual(found["result"]["matches"][0]["line"], 8)
        self.assertRegex(shown["output"], r"(?s)arith\.mulf.*operands.*%1\b.*memref\.load")

    def test_filters_and_the_history_of_an_op(self):
        tool = f"{STATIC_OPT} {LOOPS} --affine-scalrep --lower-affine --convert-scf-to-cf"
        self.write("log", call(*tool.split(), "--mlir-print-ir-before-all", "--mlir-print-ir-after-all",
                               "--mlir-disable-threading").stderr)
        for start in f"record {tool}", "load log":
            with self.subTest(start), Live() as live:
                live.ok(start)
                self.assertEqual([row["text"] for row in self.steps(live, "convert-*")], ["convert-scf-to-cf"])
                self.assertEqual({row["state"] for row in self.steps(live, "--changed")}, {"changed"})
                self.assertEqual(len(self.steps(live, "@twice")), 1)
                history = live.ok("blame scf.for")["result"]["history"]
                self.assertEqual([(row["text"], row["change"]) for row in history],
                                 [("lower-affine", 1), ("convert-scf-to-cf", -1)])
        *_, slowest = records(f"record {TOOL}", "list --slowest")
        seconds = [row["seconds"] for row in slowest["result"]["steps"]]
        self.assertEqual(seconds, sorted(seconds, reverse=True))

    def test_goto_makes_a_live_module(self):
        with Live() as live:
            live.ok(f"record {TOOL}")
            step, count = self.number(live, "lower-affine"), len(self.steps(live))
            self.assertIn("`goto N`", self.error(live, "add cse"))
            live.ok(f"goto {step}")
            live.ok("add convert-scf-to-cf,cse")
            self.assertEqual(live.ok("run")["output"], call(*TOOL.split()).stdout)
            live.ok("undo")
            live.ok("undo")
            self.assertEqual(len(self.steps(live)), count)

    def test_goto_has_the_programs_own_passes(self):
        self.write("in.mlir", WEIGHTS + TWICE.replace("%a, %a :", "%a, %a {faulty.miscompile} :", 1))
        with Live() as live:
            live.ok(f"record {STATIC_OPT} in.mlir --symbol-dce --cse")
            live.ok("goto 1")
            self.assertIn("did you mean 'faulty-miscompile'", self.error(live, "add faulty-miscompiel"))
            self.assertRegex(self.error(live, "add faulty-crash{signs=1}"), "has no option|refuses this pipeline")
            live.ok("add faulty-miscompile,faulty-crash{signal=6},canonicalize")
            self.assertEqual(live.ok("run")["output"],
                             call(STATIC_OPT, "in.mlir", "--faulty-miscompile", "--canonicalize").stdout)
            self.assertIn("arith.subi", live.ok("diff 1.1")["output"])
            self.assertIn("step 1", self.error(live, "check @f"))
            live.ok("define mark ! sed s/faulty.reweigh/faulty.fail/")
            live.ok("clear")
            live.ok("add mark,faulty-fail")
            self.assertIn("is refused on purpose", self.error(live, "run"))
            live.ok(f"load {LOOPS}")
            self.assertIn("faulty-hang", self.error(live, "add faulty-hang"))

    def test_goto_in_a_pipeline(self):
        *_, inside, _, went, _, _, shown = records("add lower-affine,convert-scf-to-cf,cse", "print 2.1", "goto 2.1",
                                                   "run", "undo", "goto 1", "show", flags=[LOOPS])
        self.assertEqual(went["output"], inside["output"])
        self.assertEqual(shown["output"], "builtin.module(lower-affine)\n")

    def test_two_runs_are_lined_up(self):
        def log(name, passes):
            self.write(name, call(OPT, LOOPS, *passes.split(), "--mlir-print-ir-after-all").stderr)
            return [f"load {name}"]
        starts = {"recording": lambda name, passes: [f"record {STATIC_OPT} {LOOPS} {passes}"], "log": log,
                  "pipeline": lambda name, passes: [f"load {LOOPS}", "clear", f"add {passes}"]}
        for kind, start in starts.items():
            with self.subTest(kind):
                *_, lined, same = records(*start("a", "--symbol-dce --lower-affine --convert-scf-to-cf"), "mark a",
                                          *start("b", "--symbol-dce --lower-affine --cse --convert-scf-to-cf"),
                                          "mark b", "diff a b --steps", "diff b --steps")
                self.assertEqual(lined["result"]["changes"], [{"change": "added", "b": 3}])
                self.assertEqual(lined["result"]["differs"], {"a": 2, "b": 3})
                self.assertRegex(lined["output"], r"(?m)^-.*arith\.mulf")
                self.assertEqual((same["result"]["changes"], same["result"]["differs"]), ([], None))
        *_, lined = records(f"record {STATIC_OPT} {LOOPS} --canonicalize", "mark a",
                            f"record {STATIC_OPT} {LOOPS} --canonicalize=top-down=false", "diff a --steps")
        self.assertEqual(lined["result"]["changes"], [{"change": "options", "a": 1, "b": 1}])

    def test_new_bytes_of_a_resource_are_a_change(self):
        command = f"record {STATIC_OPT} in.mlir --symbol-dce --faulty-reweigh"
        for marks in "faulty.reweigh", "faulty.reweigh, faulty.in_place":
            self.write("in.mlir", WEIGHTS.replace("faulty.reweigh", marks))
            recorded, listed, diff = records(command, "list", "diff")
            self.assertEqual([row["state"] for row in listed["result"]["steps"]], ["unchanged", "changed"])
            self.assertIn('w: "0x', diff["output"])
            self.assertNotIn("cannot tell", str(recorded))
        self.write("in.mlir", WEIGHTS.replace("1xi32", "100000xi32").replace("07000000", "07000000" * 100000))
        self.assertIn("cannot tell", str(records(f"{command} -o out.mlir")))

    def test_a_report(self):
        self.succeeds(shell(f"record {TOOL}", "export html report.html"))
        page = pathlib.Path("report.html").read_text()
        self.assertRegex(page, r"(?s)id=step-5\.1>.*AffineForLowering")
        self.assertIn("canonicalize on @twice", page)

    def test_child_processes_are_followed(self):
        _, listed = records(f"record {STATIC_OPT} {LOOPS} --cse | {STATIC_OPT} --lower-affine", "list")
        self.assertEqual([row["text"] for row in listed["result"]["steps"]],
                         ["cse", "(a new run of passes)", "lower-affine"])

    def test_watch_records_again(self):
        self.write("in.mlir", TWICE)
        with Live() as live:
            live.ok(f"record {STATIC_OPT} in.mlir --cse -o /dev/null")
            live.send("watch print")
            self.assertIn("@f", "".join(live.receive()["output"] for _ in range(2)))
            os.replace(self.write("new", TWICE.replace("@f", "@g")), "in.mlir")
            self.assertIn("@g", "".join(live.receive()["output"] for _ in range(2)))
            live.process.send_signal(signal.SIGINT)

    def test_reload_records_again_and_a_script_holds_the_command(self):
        self.write("in.mlir", TWICE)
        with Live() as live:
            live.ok(f"record {STATIC_OPT} in.mlir --cse")
            self.write("in.mlir", TWICE.replace("@f", "@g"))
            self.assertIn("@f", live.ok("print")["output"])
            self.assertIn("--force", self.error(live, "save in.mlir"))
            live.ok("reload")
            self.assertIn("@g", live.ok("print")["output"])
            live.ok("export script again.mlirsh")
        self.assertRegex(self.succeeds(shell(flags=["-f", "again.mlirsh"])), r"1  cse .* changed")


class Ending(Recorded):
    def test_a_crash_or_failure_keeps_the_recording(self):
        for fault, words in ("crash", "faulty::Crash::strike"), ("fail", "it failed in step 2"):
            with self.subTest(fault), Live() as live:
                self.write("in.mlir", triggering(fault))
                message = self.error(live, f"record {STATIC_OPT} in.mlir --cse --faulty-{fault}")
                self.assertRegex(message, f"step 2, faulty-{fault}")
                self.assertIn(words, message)
                self.assertEqual(self.steps(live)[-1]["state"], "failed")
                self.assertIn(f"faulty.{fault}", live.ok("print 1")["output"])
                live.ok("export reproducer bug.mlir --force")
                self.assertEqual(call(STATIC_OPT, "bug.mlir").returncode, 0)
                self.assertEqual(call(STATIC_OPT, "bug.mlir", "--run-reproducer").returncode,
                                 call(STATIC_OPT, "in.mlir", f"--faulty-{fault}").returncode)

    def test_an_interrupt_keeps_it_too(self):
        self.write("in.mlir", triggering("hang"))
        with Live() as live:
            live.send(f"record {STATIC_OPT} in.mlir --cse --faulty-hang")
            wait_until(some_process_hangs)
            live.process.send_signal(signal.SIGINT)
            self.assertIn("it was in step 2, faulty-hang", live.receive()["error"]["message"])

    def test_the_pattern_is_named(self):
        for how in "hang", "crash", "fail":
            with self.subTest(how), Live() as live:
                self.write("in.mlir", TWICE.replace("%a, %a :", f'%a, %a {{faulty.pattern = "{how}"}} :', 1))
                live.send(f"record {STATIC_OPT} in.mlir --symbol-dce --faulty-pattern")
                if how == "hang":
                    wait_until(some_process_hangs)
                    live.process.send_signal(signal.SIGINT)
                self.assertRegex(live.receive()["error"]["message"], "faulty-pattern on @f, in the pattern .*Misbehave")
        self.write("in.mlir", TWICE.replace("%a, %a :", "%a, %a {faulty.narrow} :", 1))
        self.fails(shell(f"record {STATIC_OPT} in.mlir --symbol-dce --faulty-narrow"), "rewrite 2.1", "NarrowResult")
        self.write("in.mlir", triggering("fail"))
        self.assertNotIn("pattern", shell(f"record {STATIC_OPT} in.mlir --canonicalize --faulty-fail").stderr)

    def test_an_attribute_that_depends_on_chance_is_not_shown(self):
        self.write("in.mlir", triggering("chance"))
        self.fails(shell(f"record {STATIC_OPT} in.mlir --faulty-chance", "print"), "does not repeat the recording")

    def test_it_says_why_nothing_was_recorded(self):
        self.fails(shell(f"record {STATIC_OPT} {LOOPS} -o /dev/null"), "ran no pass")
        self.fails(shell(f"record {BUILD}/test/stripped-opt {LOOPS} --cse -o /dev/null"), "none of MLIR's symbols",
                   "--mlir-print-ir-after-all")

    def test_a_plain_mcp_server_starts_no_program(self):
        done = call(MLIRSH, "--mcp", "--record", "touch", "made")
        self.assertIn("--mcp-allow-all", done.stdout + done.stderr)
        self.assertFalse(os.path.exists("made"))

    def test_no_process_outlives_the_shell(self):
        with Live() as live:
            live.ok(f"record {TOOL}")
            live.ok("diff")
            self.assertTrue(waiting_processes())
        wait_until(lambda: not waiting_processes())

    def test_checkpoints_stay_within_the_limit(self):
        with Live() as live:
            live.ok("set memory 1M")
            live.ok(f"record {TOOL}; {TOOL}; {TOOL}")
            wait_until(lambda: len(waiting_processes()) == 1)
            self.assertIn("raise `set memory`", self.error(live, "print 1"))
            self.assertEqual(live.ok("print")["output"], call(*TOOL.split()).stdout)
            for _ in range(3):
                live.ok("reload")
            wait_until(lambda: len(waiting_processes()) == 1)

    def test_a_pass_whose_options_mlir_cannot_print(self):
        *_, listed = records(f"record {STATIC_OPT} {LOOPS} --llvm-use-default-visibility", "list")
        self.assertEqual([row["text"] for row in listed["result"]["steps"]], ["llvm-use-default-visibility"])


class Driver(Recorded):
    def record(self, live):
        self.write("in.mlir", TWICE)
        library = BUILD / "test" / "faulty" / "libdriver.so"
        self.write("driver.py", f"import ctypes\nexit(ctypes.CDLL('{library}').compile(b'in.mlir'))")
        return live.ok(f"record {sys.executable} driver.py")

    def test_each_change_belongs_to_the_step_that_made_it(self):
        with Live() as live:
            output = self.record(live)["output"]
            self.assertEqual(live.ok("print")["output"].strip(), output.strip())
            for text, added in (("around (in part)", ["before"]), ("cse on @f", []), ("around", ["before", "after"]),
                                ("outside", ["outside"]), ("(a new run of passes)", ["renamed"])):
                diff = live.ok(f"diff {self.number(live, text)}")["output"]
                self.assertEqual(re.findall(r"(?m)^\+ .*@(\w+)|^\+module @(\w+)", diff),
                                 [(name, "") if name != "renamed" else ("", name) for name in added], diff)

    def test_a_replay_changes_no_file(self):
        with Live() as live:
            self.record(live)
            for row in self.steps(live):
                live.ok(f"diff {row['step']}")
        self.assertEqual(pathlib.Path("effects").read_text(), "pass\nprogram\n")

    def test_a_replay_that_differs_says_so(self):
        with Live() as live:
            self.record(live)
            self.write("setting", "")
            self.write("flag", "")
            self.assertNotIn("@configured", live.ok(f"print {self.number(live, 'configured')}")["output"])
            self.assertIn("does not repeat the recording", self.error(live, "print"))


class Flang(Recorded):
    def test_its_steps_are_its_own_dumps(self):
        command = [LLVM / "bin" / "flang", "-O2", "-S", "-emit-llvm", ROOT / "test/corpus/projects/norm.f90", "-o"]
        wanted = dumps_of(*command, "plain.ll", *(word for flag in ("print-ir-after-all", "print-ir-module-scope",
                                                                    "disable-threading")
                                                  for word in ("-mmlir", f"--mlir-{flag}")))
        with Live() as live:
            live.ok(f"record {' '.join(map(str, command))} recorded.ll")
            self.assertEqual(pathlib.Path("recorded.ll").read_text(), pathlib.Path("plain.ll").read_text())
            rows = [row for row in self.steps(live) if "seconds" in row][-len(wanted):]
            self.assertEqual([live.ok(f"print {row['step']}")["output"].strip() for row in rows], wanted)
            self.assertRegex(live.ok("blame hlfir.sum")["output"], "-1  simplify-hlfir-intrinsics on @")
            match, = live.ok("find hlfir.sum 0")["result"]["matches"]
            self.assertIn("hlfir.sum", live.ok("print 0")["output"].splitlines()[match["line"] - 1])


if __name__ == "__main__":
    unittest.main()
