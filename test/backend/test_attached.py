"""--opt with a tool that links MLIR statically. It has mlirsh's own MLIR, so the linked back end knows the answers."""
import os
import pathlib
import re
import shutil
import signal
import unittest

from harness import (ATTACHED, BUILD, FAULTS, FAULTY, INPUTS, ROOT, STATIC_OPT, Case, Live, call, kill, records,
                     shell, triggering, wait_until)

STRIPPED_OPT = BUILD / "test" / "stripped-opt"
PROGRAMS = ROOT / "test" / "programs"
LOOPS = INPUTS / "loops.mlir"
LOWERING = "canonicalize,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts"
WEIGHTS = f"""func.func @f() -> (tensor<600xi32>, tensor<300xi32>) {{
  %blob = arith.constant dense_resource<blob> : tensor<600xi32>
  %dense = arith.constant dense<{list(range(300))}> : tensor<300xi32>
  %sum = arith.addi %dense, %dense : tensor<300xi32>
  return %blob, %sum : tensor<600xi32>, tensor<300xi32>
}}
{{-# dialect_resources: {{builtin: {{blob: "0x04000000{'07000000' * 600}"}}}},
    external_resources: {{mine: {{a: true}}}} #-}}"""


def processes_of(program):
    found = []
    for link in pathlib.Path("/proc").glob("[0-9]*/exe"):
        try:
            if os.readlink(link).startswith(str(program)):
                found.append(int(link.parent.name))
        except OSError:
            pass
    return found


class Attached(Case):
    def where(self, *flags):
        return self.succeeds(shell(flags=["--version", "--opt", *flags])).split("), ", 1)[1].strip()

    def script(self, body):
        self.write("tool", f"#!/bin/sh\n{body}\n").chmod(0o755)
        return "./tool"

    def assert_as_linked(self, path, *commands):
        def told(record):
            # mlirsh does not look up the lines of its own program.
            message = record.get("error", {}).get("message", "")
            return record["ok"], record["output"], re.sub(r" at \S+\.cpp:\d+", "", message)
        linked = records(*commands, flags=[path], program=FAULTY)
        attached = records(*commands, flags=[*ATTACHED, path])
        self.assertEqual(len(linked), len(commands) + 1)
        for command, ours, theirs in zip(("load", *commands), linked, attached, strict=True):
            with self.subTest(command):
                self.assertEqual(told(theirs), told(ours))
        return attached[1:]


class Choosing(Attached):
    def test_it_attaches_with_all_that_it_has(self):
        self.assertEqual(self.where(STATIC_OPT), f"attached to {STATIC_OPT}")

    def test_it_follows_launchers(self):
        for body in (f'exec {STATIC_OPT} "$@"', f'{STATIC_OPT} "$@"; exit $?',
                     f"""exec python3 -c 'import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))' \\
                         {STATIC_OPT} "$@" """):
            self.assertEqual(self.where(self.script(body)), "attached to ./tool")

    def test_it_says_why_it_stays_beside(self):
        for flags, reason in (([STRIPPED_OPT], "symbols"), ([STATIC_OPT, "--outside"], "--outside"),
                              ([STATIC_OPT, "--", "--mlir-timing"], "flags"),
                              ([self.script(f'{STATIC_OPT} "$@" | sed s/probe.end/probe.fin/')], "probe|prints")):
            self.assertRegex(self.where(*flags), f"^beside .*, since .*({reason})")
        self.assertEqual(self.succeeds(shell("add cse", "run", flags=["--opt", STRIPPED_OPT, LOOPS])),
                         call(STATIC_OPT, LOOPS, "-cse").stdout)

    def test_what_lacks_a_symbol_is_turned_off(self):
        call("objcopy", "--wildcard", "-N", "_ZN4mlir15simplifyRegions*", "-N", "*printCustomOrGenericOp*",
             "-N", "*printAttributeImpl*", STATIC_OPT, "lacking", check=True)
        self.assertRegex(self.where("./lacking"), "^attached .* without its rewrites, since mlir::simplifyRegions")
        commands = "add canonicalize", "diff", "find func.*"
        *answers, blamed, listed = records(*commands, "blame func.func", "rewrites",
                                           flags=["--opt", "./lacking", LOOPS])
        self.assertEqual([each["output"] for each in answers],
                         [each["output"] for each in records(*commands, flags=[LOOPS])])
        self.assertTrue(blamed["result"]["present"])
        self.assertIn("mlir::simplifyRegions", listed["error"]["message"])


class Answers(Attached):
    def test_the_ir_is_the_tools(self):
        self.write("w.mlir", WEIGHTS)
        for flags in ([], ["--mlir-print-debuginfo", "--mlir-print-op-generic"],
                      ["--mlir-elide-elementsattrs-if-larger=4"]):
            done = shell("add canonicalize", "run", "save --force o.mlirbc", flags=[*ATTACHED, "w.mlir", "--", *flags])
            self.assertEqual(self.succeeds(done), call(STATIC_OPT, "w.mlir", "-canonicalize", *flags).stdout)
            call(STATIC_OPT, "w.mlir", "-canonicalize", "--emit-bytecode", "-o", "real.mlirbc", check=True)
            self.assertEqual(pathlib.Path("o.mlirbc").read_bytes(), pathlib.Path("real.mlirbc").read_bytes())

    def test_steps_and_rewrites(self):
        for name in "affine", "control", "memref":
            with self.subTest(name):
                self.assert_as_linked(PROGRAMS / f"{name}.mlir", f"add {LOWERING}", "stats", "diff 2", "find *.func 2",
                                      *(f"rewrites {step}" for step in range(1, 6)), "print 3.1", "diff 4.3",
                                      "blame llvm.*", "blame arith.*", "why 4 2", "inspect 4 2")

    def test_a_transform_script(self):
        self.assert_as_linked(PROGRAMS / "schedule.mlir", "add transform-interpreter", "rewrites", "diff 1.1",
                              "blame scf.*")

    def test_patterns_without_names_and_cycles(self):
        self.assert_as_linked(FAULTS / "patterns.mlir", "add func.func(faulty-patterns)", "rewrites", "clear",
                              "set timeout 1", "add func.func(faulty-cycle)", "rewrites")

    def test_elided_constants_are_told_apart(self):
        *_, changed = self.assert_as_linked(self.write("w.mlir", WEIGHTS), "set elide 8", "add cse,canonicalize",
                                            "print", "diff 1", "diff 2 > /dev/null", "diff 0 1")
        folded = self.succeeds(shell("set elide 8", "add canonicalize", "diff", flags=[*ATTACHED, "w.mlir"]))
        self.assertEqual(len(set(re.findall(r"^[-+].*(__elided__:\d+)", folded, re.M))), 2, folded)

    def test_states_of_steps(self):
        listed = records("add cse,strip-debuginfo,cse,canonicalize,canonicalize", "run", "list",
                         flags=[*ATTACHED, self.write("w.mlir", WEIGHTS)])[-1]["result"]["steps"]
        self.assertEqual([row["state"] == "changed" and "only" not in row for row in listed],
                         [False, False, False, True, False])

    def test_debug_topics(self):
        commands = f"add {LOWERING}", "debug push pattern-application failed-patterns", "run"
        linked, attached = (shell(*commands, flags=[*flags, LOOPS]) for flags in ([], ATTACHED))
        self.assertEqual(self.succeeds(attached), linked.stdout)
        self.assertEqual(sorted(attached.stderr.splitlines()), sorted(linked.stderr.splitlines()))

    def test_timing_and_expanding_a_pipeline(self):
        _, _, _, ran, expanded = records("add buffer-deallocation-pipeline", "timing on", "run", "expand 1",
                                         flags=[*ATTACHED, LOOPS])
        self.assertIn("expand-realloc", str(ran["result"]["timing"]))
        self.assertIn("expand-realloc", str(expanded["result"]))

    def test_check_and_bisect_name_the_rewrite(self):
        _, _, checked, bisected = records("add func.func(faulty-patterns)", "check", "bisect ! grep -q arith.addi",
                                          flags=[*ATTACHED, FAULTS / "patterns.mlir"])
        _, _, *linked = records("add func.func(faulty-patterns)", "check", "bisect ! grep -q arith.addi",
                                flags=[FAULTS / "patterns.mlir"], program=FAULTY)
        for ours, theirs in zip((checked, bisected), linked):
            self.assertEqual(ours["result"]["rewrite"]["name"], theirs["result"]["rewrite"]["name"])

    def test_gdb_cannot_stop_at_a_rewrite(self):
        *_, refused = records("add lower-affine", "gdb 1.1 -batch", flags=[*ATTACHED, LOOPS])
        self.assertIn("cannot stop at a rewrite; use `gdb 1`", refused["error"]["message"])

    def test_searches_and_programs(self):
        text = self.write("t.mlir", LOOPS.read_text() + triggering("crash"))
        _, suggested, _, _, ran, _, reduced = records(
            "suggest affine.for", "define p ! sed s/affine.for/affine.for/", "add p,cse", "run",
            "add func.func(faulty-crash)", "reduce", flags=[*ATTACHED, text])
        self.assertIn("lower-affine", suggested["output"])
        self.assertEqual(ran["output"], call(STATIC_OPT, text, "-cse").stdout)
        self.assertLessEqual(reduced["result"]["lines"], 8)

    def test_a_file_that_a_pass_reads_is_watched(self):
        script = """module attributes {transform.with_named_sequence} {
          transform.named_sequence @__transform_main(%r: !transform.any_op {transform.readonly}) {
            transform.annotate %r "mine.NAME" : !transform.any_op
            transform.yield } }"""
        with Live(*ATTACHED) as live:
            live.ok(f"load {LOOPS}")
            for name in "first", "second.longer":
                self.write("s.mlir", script.replace("NAME", name))
                if name == "first":
                    live.ok("add transform-preload-library{transform-library-paths=s.mlir},transform-interpreter")
                self.assertIn(name, live.ok("run")["output"])


class Surviving(Attached):
    def own_tool(self):
        """A program that only this test runs."""
        return shutil.copy(STATIC_OPT, self.folder / "my-opt")

    def test_failures_are_as_in_any_job(self):
        for fault, setting in ("crash", ""), ("exit", ""), ("fail", ""), ("invalid", ""), ("hang", "timeout 0.5"):
            with self.subTest(fault):
                self.assert_as_linked(self.write("t.mlir", triggering(fault)), f"set {setting or 'timeout 100'}",
                                      f"add cse,func.func(faulty-{fault})", "run", "print 1", "print failed")

    def test_a_crash_has_its_stack(self):
        error = records("add func.func(faulty-crash)", "run", flags=[*ATTACHED, FAULTS / "crash.mlir"])[-1]["error"]
        self.assertRegex(error["message"], r"SIGFPE(?s:.*)\n +in +\S")

    def test_the_memory_limit(self):
        _, _, _, ran, printed = records("set job-memory 300M", "add func.func(faulty-memory)", "run", "print 0",
                                        flags=[*ATTACHED, self.write("t.mlir", triggering("memory"))])
        self.assertEqual((ran["error"]["kind"], printed["ok"]), ("memory", True))

    def test_no_process_outlives_a_job_or_the_shell(self):
        tool = self.own_tool()
        for ending in signal.SIGINT, signal.SIGKILL, signal.SIGALRM:
            with Live("--opt", tool) as live:
                live.ok(f"load {self.write('t.mlir', triggering('hang'))}")
                live.ok("add func.func(faulty-hang)")
                live.ok(f"set timeout {0.5 if ending == signal.SIGALRM else 600}")
                idle = set(processes_of(tool))
                live.send("run")
                wait_until(lambda: set(processes_of(tool)) - idle)
                if ending == signal.SIGALRM:
                    self.assertEqual(live.receive()["error"]["kind"], "timeout")
                    wait_until(lambda: set(processes_of(tool)) <= idle)
                    live.ok("print 0")
                else:
                    live.process.send_signal(ending)
            wait_until(lambda: not processes_of(tool))

    def test_reload_attaches_to_a_new_build(self):
        tool = self.own_tool()
        with Live("--opt", self.script(f'exec {tool} "$@"')) as live:
            live.ok(f"load {LOOPS}")
            live.ok("add canonicalize")
            before = live.ok("rewrites")["output"]
            for change in (lambda: (os.remove(tool), self.own_tool()), lambda: kill(processes_of(tool))):
                old = set(processes_of(tool))
                change()
                live.ask("print")
                live.ok("reload")
                self.assertEqual(live.ok("rewrites")["output"], before)
                wait_until(lambda: not old & set(processes_of(tool)))

    def test_the_agent_is_not_passed_on(self):
        tool = self.own_tool()
        with Live("--opt", tool) as live:
            live.ok(f"load {self.write('t.mlir', triggering('environment'))}")
            live.ok("add func.func(faulty-environment)")
            log = live.ok("run")["log"]
        self.assertIn("PATH=", log)
        self.assertNotRegex(log, "LD_PRELOAD|MLIRSH_AGENT")


if __name__ == "__main__":
    unittest.main()
