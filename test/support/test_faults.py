"""A hostile machine, files as people save them, and input past the limits."""
import os
import pathlib
import re
import resource
import shutil
import signal
import subprocess
import unittest

import generate
from harness import (FAULTS, FAULTY, INPUTS, MLIRSH, OPT, Case, Live, call, children, memory_by_process, opt, records,
                     shell, triggering, wait_until)
from prompted import Prompted

LOOPS = INPUTS / "loops.mlir"


def alive(pid):
    try:
        return ") Z" not in pathlib.Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def limited(kind, value):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (value, value))}


class Machine(Case):
    def test_nothing_outlives_a_shell_that_is_killed(self):
        with Live(LOOPS) as live:
            live.receive()
            for command in ("add cse", "run", "define p ! sleep 99 & echo $! > pid.new; mv pid.new pid; wait"):
                live.ok(command)
            live.send("apply p")
            wait_until(lambda: os.path.exists("pid"))
            workers = children(live.process.pid) + [int(pathlib.Path("pid").read_text())]
            self.assertGreater(len(workers), 2)
            live.process.kill()
        wait_until(lambda: not any(map(alive, workers)))

    def test_a_full_disk(self):
        old = self.write("old.mlir", "kept")
        self.fails(shell("save /dev/full", flags=[LOOPS]), "No space left")
        with Live(LOOPS) as live:
            live.receive()
            live.ok("print")
            resource.prlimit(live.process.pid, resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
            self.assertIn("cannot write old.mlir", live.ask("save old.mlir")["error"]["message"])
        self.assertEqual((old.read_text(), os.listdir()), ("kept", ["old.mlir"]))
        self.fails(call("sh", "-c", f"{MLIRSH} {LOOPS} -c run > /dev/full"), "standard output: No space left")

    def test_a_closed_pipe_or_stream(self):
        read, write = os.pipe()
        os.close(read)
        for flags in ([], ["--json"], ["--keep-going"]):
            done = subprocess.run([MLIRSH, LOOPS, *flags, "-c", "run", "-c", "save later"], stdout=write,
                                  stderr=subprocess.PIPE, text=True)
            self.assertEqual((done.returncode, done.stderr, os.listdir()), (141, "", []))
        os.close(write)
        self.fails(call("sh", "-c", f"{MLIRSH} {LOOPS} -c run >&-"), "cannot write to standard output")
        self.assertIn("func.func", self.succeeds(call("sh", "-c", f"{MLIRSH} {LOOPS} -c run <&- 2>&-")))

    def test_two_tools(self):
        self.fails(call(MLIRSH, "--opt", "a-opt", "--opt=b-opt"), "only one --opt", status=2)

    def test_long_work_of_the_shell_itself_shows_progress(self):
        os.mkfifo("slow.mlir")
        writer = os.open("slow.mlir", os.O_RDWR)

        def answer_late():
            prompt.read_until(lambda _: re.search(rb"[-|/] load slow.mlir", prompt.screen))
            os.close(writer)

        with Prompted(term="vt100") as prompt:
            self.assertTrue(prompt.ask("load slow.mlir", answer_late)[0])

    def test_a_failed_fork(self):
        shutil.copy(MLIRSH, "mlirsh")
        shutil.copy(LOOPS, "m.mlir")
        self.folder.chmod(0o755)
        user = {"user": 54321, "group": 54321} if os.geteuid() == 0 else {}  # Root has no such limit.
        environment = dict(os.environ, ASAN_OPTIONS="detect_leaks=0")  # That check needs a thread.
        done = call("./mlirsh", "--keep-going", stdin="load m.mlir\nadd cse\nshow\n", env=environment, **user,
                    **limited(resource.RLIMIT_NPROC, 1))
        self.fails(done, "cannot fork a job")
        self.assertEqual(done.stdout, "builtin.module(cse)\n")

    def test_few_descriptors(self):
        path = self.write("m.mlir", generate.module(1, 130))
        steps = ",".join(["cse"] * 60)
        done = shell(f"add {steps}", "run", "run 30", flags=[path], **limited(resource.RLIMIT_NOFILE, 48))
        self.assertEqual(self.succeeds(done), opt(path, "builtin.module(cse)").stdout * 2)

    def test_a_vanished_file_or_folder(self):
        os.mkdir("gone")
        path = self.write("gone/m.mlir", LOOPS.read_text())
        with Live(path, cwd="gone") as live:
            live.receive()
            shutil.rmtree("gone")
            self.assertIn("No such file", live.ask("reload")["error"]["message"])
            self.assertIn("No such file", live.ask("save x.mlir")["error"]["message"])
            self.assertEqual(live.ok("run --fresh")["output"], call(OPT, LOOPS).stdout)

    def test_a_home_that_cannot_be_written(self):
        with Prompted(LOOPS, home=self.write("file", "") / "home") as prompt:
            self.assertEqual(prompt.ask("show"), (True, "builtin.module()\n"))
            self.assertIn(b"history is not being saved", prompt.screen)
            prompt.ask("add cse")
            self.assertNotIn(b"history", prompt.screen)

    def test_two_shells_share_one_history(self):
        with Prompted(home=self.folder) as first, Prompted(home=self.folder) as second:
            for number in range(20):
                (first, second)[number % 2].ask(f"mark m{number}")
        self.assertEqual((self.folder / "mlirsh" / "history").read_text().split("\n")[:20],
                         [f"mark m{number}" for number in range(20)])

    def test_a_lost_terminal(self):
        prompt = Prompted(LOOPS)
        self.addCleanup(prompt.home.cleanup)
        self.addCleanup(prompt.process.stdout.close)
        workers = children(prompt.pid)
        os.close(prompt.terminal)
        self.assertIn(prompt.process.wait(60), (0, -signal.SIGHUP))
        wait_until(lambda: not any(map(alive, workers)))

    def test_the_memory_budget_is_kept_and_changes_no_answer(self):
        path = self.write("m.mlir", generate.module(1, 600))
        with Live(path) as live:
            live.receive()
            live.ok(f"add {generate.PIPELINE}")
            expected = live.ok("run")["output"]
            self.assertGreater(len(children(live.process.pid)), 3)
            live.ok("set memory 1K")
            wait_until(lambda: not any(map(alive, children(live.process.pid))))
            self.assertEqual(live.ok("run --fresh")["output"], expected)
            self.assertEqual(live.ok("print 4")["output"], opt(
                path, "builtin.module(func.func(canonicalize,cse,loop-invariant-code-motion),lower-affine)").stdout)

    def test_a_checkpoint_gives_back_freed_memory_when_the_system_uses_huge_pages(self):
        path = self.folder / "m.mlir"
        generate.write_weights(path, 48)
        with (Live(path, env=dict(os.environ, MALLOC_CONF="thp:always")) as huge,
              Live(path, env=dict(os.environ, MALLOC_CONF="thp:never")) as plain):
            self.assertTrue(huge.receive()["ok"] and plain.receive()["ok"])
            wait_until(lambda: sum(memory_by_process(huge.process.pid))
                       < sum(memory_by_process(plain.process.pid)) + 20)


class Files(Case):
    def test_as_people_save_them(self):
        expected = opt(LOOPS, "builtin.module(cse)").stdout
        forms = {"crlf": lambda text: text.replace("\n", "\r\n"), "mark": lambda text: "\ufeff" + text,
                 "cr": lambda text: text.replace("\n", "\r"), "no newline": str.rstrip,
                 "tabs": lambda text: text.replace("  ", "\t").replace("add ", "add\t")}
        for name, change in forms.items():
            with self.subTest(name):
                self.write("modèle à deux.mlir", change(LOOPS.read_text()))
                script = self.write("script", change("load ~/'modèle à deux.mlir'\n  add \\\n cse\n\nrun\n"))
                for how in ({"stdin": script.read_bytes()}, {}):
                    done = call(MLIRSH, *([] if how else ["-f", script]), **how,
                                env=dict(os.environ, HOME=str(self.folder), LC_ALL="C"))
                    self.assertEqual(self.succeeds(done), expected)

    def test_what_is_not_a_module(self):
        call(OPT, LOOPS, "--emit-bytecode", "-o", "whole")
        bytecode = (self.folder / "whole").read_bytes()
        for contents, words in (
                (LOOPS.read_text().encode("utf-16"), "UTF-16"), (LOOPS.read_text().encode("utf-16-be"), "UTF-16"),
                ("; ModuleID = 'x'\ndefine void @f() {\n ret void\n}\n", "LLVM IR"), (b"BC\xc0\xde\x35\x14", "LLVM IR"),
                (bytecode[:len(bytecode) // 2], "truncated"), (bytecode[:4] + b"\xc7" + bytecode[5:], "newer"),
                ("toy.print", "dialect is not loaded"), ("(" * 10 + "module {" * 200000, "error")):
            self.fails(shell(f"load {self.write('bad', contents)}"), words)
        self.fails(shell("load ."), "folder")
        self.fails(call(MLIRSH, "-f", "."), "directory")
        self.fails(call(MLIRSH, stdin="show\n".encode("utf-16")), "UTF-16")


class Blame(Case):
    CALLED = """func.func @f(%a: i64) -> i64 attributes {faulty.signature} { return %a : i64 }
      %c = arith.constant 1 : i64
      %r = func.call @f(%c) : (i64) -> i64
    """

    def test_the_step_that_broke_a_group_of_nested_steps(self):
        for padding in ("", generate.module(200, 1).replace("@f", "@g")):
            flags = [self.write("m.mlir", self.CALLED + padding)]
            add = "add sccp,func.func(faulty-signature,cse,cse),symbol-dce,cse"
            self.fails(shell(add, "run", flags=flags, program=FAULTY), "step 2, func.func(faulty-signature), left IR")
            self.assertIn("step 2 is not valid", shell(add, "save x.mlir 2", flags=flags, program=FAULTY).stderr)

    def test_what_follows_invalid_ir_in_a_large_module_is_thrown_away(self):
        text = generate.module(400, 1) + (FAULTS / "invalid.mlir").read_text()
        done = shell("define mark ! touch made; cat",
                     "add faulty-invalid,print-op-stats,cse,mark", "run",
                     flags=[self.write("m.mlir", text)], program=FAULTY)
        self.fails(done, "step 1,")
        self.assertNotIn("Operations encountered", done.stderr)
        self.assertEqual((done.stdout, os.listdir()), ("", ["m.mlir"]))

    def test_a_crash_after_a_failure_in_a_watched_run(self):
        path = self.write("m.mlir", triggering("fail").replace("@clear", "@first") + triggering("crash"))
        self.fails(shell("add func.func(faulty-fail,faulty-crash)", "debug push pass-manager", "run",
                         flags=[path], program=FAULTY), "step 2, func.func(faulty-crash), crashed")

    def test_dumps_that_cannot_be_written(self):
        self.fails(shell("add cse", f"ir-printing after dir={LOOPS}", "run", flags=[LOOPS]), "cannot write the dumps")

    def test_reload_runs_a_changed_program_again(self):
        self.write("p", "sed s/@twice/@one/")
        done = shell("define p ! sh p", "add cse,p,cse", "run --quiet", "! sed -i s/one/two/ p", "reload", "run",
                     flags=[LOOPS])
        self.assertIn("@two", self.succeeds(done))


class Limits(Case):
    def refuses(self, done, words):
        self.fails(done, words)
        self.assertLess(len(done.stderr), 1500)

    def test_tab_stops_at_the_nesting_limit(self):
        for levels, offered in ((64, "canonicalize\n"), (65, "")):
            line = "add " + "inline{default-pipeline=" * levels + "canonicali"
            self.assertEqual(self.succeeds(call(MLIRSH, "--complete", line)), offered)

    def test_each_limit(self):
        cap = {} if os.environ.get("MLIRSH_SANITIZED") else limited(resource.RLIMIT_AS, 2 << 30)
        self.write("self", "source self\nsource self\n")
        for script, words in (("add " + "func.func(" * 99999 + "cse" + ")" * 99999, "limit of 64"),
                              ("add " + "cse," * 20000 + "cse", "20000 steps"), ("add " + "x" * (5 << 20), "4.0 MiB"),
                              ("add func.func(\n" + "cse,\n" * 1000000, "4.0 MiB"), ("source self", "limit of 32"),
                              ("add " + "y" * 100000, "unknown pass"), ("goto " + "y" * 100000, "no mark"),
                              ("load " + "y" * 100000, "too long"), ("source /dev/zero", "NUL bytes"),
                              ("load <<END\n" + "module {" * 500000 + "\nEND", "thousands of levels deep")):
            with self.subTest(words):
                self.refuses(shell(script, flags=["--keep-going"] * ("self" in script), **cap), words)

    def test_many_steps_and_commands_leak_nothing(self):
        with Live(LOOPS) as live:
            live.receive()
            for _ in range(300):
                live.ok("add cse")
                live.ok("run --quiet")
            self.assertLess(len(children(live.process.pid)), 70)
            self.assertLess(len(os.listdir(f"/proc/{live.process.pid}/fd")), 75)
            self.assertEqual(live.ok("print 7")["output"], opt(LOOPS, "builtin.module(cse)").stdout)

    def test_every_pass_in_one_shell(self):
        names = [each["name"] for each in records("passes")[0]["result"]["passes"]]
        commands = [line for name in names for line in (f"add {name}", "run --quiet", "clear")]
        answers = records("set timeout 5", *commands, "run", flags=[LOOPS],
                          env=dict(os.environ, TMPDIR=str(self.folder)))
        self.assertGreater(len(names), 240)
        self.assertEqual(answers[-1]["output"], call(OPT, LOOPS).stdout)


if __name__ == "__main__":
    unittest.main()
