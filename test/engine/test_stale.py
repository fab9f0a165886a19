"""No answer comes from a file or a state that is gone, and no file of the user's is lost."""
import json
import os
import random
import shutil
import signal
import unittest

from harness import (ATTACHED, BUILD, FAULTS, FAULTY, INPUTS, MLIRSH, OPT, ROOT, Case, Live, call, opt, records, shell,
                     wait_until)

LOOPS = INPUTS / "loops.mlir"
SUM = "func.func @f(%x: i32) -> i32 { %y = arith.addi %x, %x : i32 return %y : i32 }\n"
SCHEDULE = """module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %ops = transform.structured.match ops{["arith.addi"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.annotate %ops "NAME" : !transform.any_op
    transform.debug.emit_remark_at %ops, "seen" : !transform.any_op
    transform.yield
  }
}"""


def npy(number):
    header = b"{'descr': '<i4', 'fortran_order': False, 'shape': (), }".ljust(117) + b"\n"
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + number.to_bytes(4, "little")


class Files(Case):
    def setUp(self):
        super().setUp()
        self.write("m.mlir", SUM)

    def live(self, *commands, flags=()):
        live = self.enterContext(Live("m.mlir", *flags))
        live.receive()
        for command in commands:
            live.ok(command)
        return live

    def schedule(self, name, path="t.mlir"):
        self.write(path, SCHEDULE.replace("NAME", name))

    def program(self, name, text):
        self.write(name, f"#!/bin/sh\n{text}\n").chmod(0o755)


class Stale(Files):
    def test_the_file_of_a_pass_option(self):
        os.mkdir("library")
        for path, named in (("t.mlir", "t.mlir"), ("library/a.mlir", "library")):
            self.schedule("old", path)
            live = self.live(f"add transform-preload-library{{transform-library-paths={named}}},transform-interpreter")
            self.assertIn("{old}", live.ok("run")["output"])
            self.assertTrue(all(row["reused"] for row in live.ok("run")["result"]["timing"]))
            self.schedule("new", path)
            self.assertNotIn("state", live.ok("list")["result"]["steps"][1])
            self.assertIn("{new}", live.ok("print")["output"])

    def test_whatever_a_program_reads(self):
        self.program("f.sh", "echo >> calls; if test -e off; then cat; else sed -f rules; fi")
        self.write("rules", "s/addi/subi/")
        live = self.live("define f ! ./f.sh", "add cse,f,sccp")
        for change, wanted, calls in ((lambda: None, "subi", 1), (lambda: self.write("other", ""), "subi", 1),
                                      (lambda: self.write("rules", "s/addi/muli/"), "muli", 2),
                                      (lambda: self.write("off", ""), "addi", 3),
                                      (lambda: self.program("f.sh", "echo >> calls; sed s/addi/shli/"), "shli", 4)):
            change()
            self.assertIn(f"arith.{wanted}", live.ok("print 2")["output"])
            self.assertEqual(os.path.getsize("calls"), calls)

    def test_a_daemon_that_a_program_started_can_still_open_files(self):
        os.mkfifo("go")
        self.program("f.sh", "setsid -f sh -c ': > up; read word < go; cat m.mlir > copy' 9<&- >/dev/null 2>&1\n"
                             "until test -e up; do :; done; cat")
        self.succeeds(shell("define f ! ./f.sh", "apply f", flags=["m.mlir"]))
        self.write("go", "\n")
        wait_until(lambda: os.path.exists("copy") and os.path.getsize("copy") == len(SUM))

    def test_a_copied_file_stays_and_its_change_is_told_once(self):
        self.write("t.mlir", SCHEDULE.replace('"arith.addi"', '"func.func", "arith.addi"').replace(
            "transform.yield", "%a = transform.split_handle %ops : (!transform.any_op) -> !transform.any_op\n"
                               "transform.yield"))
        live = self.live("define t < t.mlir", "add t")
        os.utime("m.mlir")
        self.assertEqual(live.ok("show")["diagnostics"], [])
        self.write("t.mlir", "// other\n" * 20)
        self.write("m.mlir", "")
        told = [each["message"] for each in live.ok("show")["diagnostics"]]
        self.assertEqual([message.split(";")[0] for message in told],
                         ["m.mlir has changed on disk", "t.mlir has changed on disk"])
        self.assertEqual(live.ok("show")["diagnostics"], [])
        self.assertIn("split_handle", [each for each in live.ask("run")["diagnostics"]
                                       if each.get("file") == "t.mlir"][0]["quote"])

    def test_a_plugin_stays_until_reload(self):
        shutil.copy(BUILD / "test" / "examples" / "plugin" / "libdemo.so", "p.so")
        shutil.copy(ROOT / "examples" / "plugin" / "demo.mlir", "m.mlir")
        live = self.live("add expand-scale", "run", flags=["--load-pass-plugin=p.so", "--load-dialect-plugin=p.so"])
        shutil.copy(BUILD / "test" / "libdemo-rebuilt.so", "p.so")
        kept = live.ok("run --fresh")
        self.assertIn("constant 2", kept["output"])
        self.assertIn("p.so has changed", kept["diagnostics"][0]["message"])
        live.ok("reload")
        self.assertIn("constant 3", live.ok("run")["output"])

    def test_tracing_what_a_step_reads_closes_no_other_file(self):
        self.write("m.mlir", "func.func private @f()")
        chance = random.Random(1)
        live = self.live("define p ! cat")
        for _ in range(150):
            live.ok(chance.choice(["add p", "add p", "add cse", "add p,cse,p", "run --quiet", "run --fresh --quiet"]))
            if chance.random() < 0.5:
                self.assertIn("@f", live.ok("print")["output"])
            if chance.random() < 0.15:
                live.ok("clear")
                live.ok("reload")

    def test_a_mark_keeps_its_definitions(self):
        self.schedule("old")
        live = self.live("define s < t.mlir", "define p ! sed s/@f/@a/", "add s,p", "mark old")
        self.schedule("new")
        for command in ("reload", "define p ! sed s/@f/@b/", "define later cse", "mark new"):
            live.ok(command)
        self.assertRegex(live.ok("diff old new")["output"], r"(?s)-.*@a.*-.*{old}.*\+.*@b.*\+.*{new}")
        live.ok("goto old")
        self.assertRegex(live.ok("run")["output"], r"(?s)@a.*{old}")
        live.ok("help later")
        live.ok("undo")
        self.assertRegex(live.ok("run")["output"], r"(?s)@b.*{new}")
        script = live.ok("export script -")["output"]
        os.unlink("t.mlir")
        self.assertRegex(self.succeeds(shell(script, "goto old", "run")), r"(?s)@b.*{new}.*@a.*{old}")

    def test_a_failure_belongs_to_its_module(self):
        failing = ["add faulty-invalid", f"load {FAULTS}/invalid.mlir", "run"]
        self.assertTrue(records(*failing, "remove", "print failed", program=FAULTY)[-1]["ok"])
        for change in (["load m.mlir", "run"], ["replace 1 cse"]):
            last = records(*failing, *change, "print failed", program=FAULTY)[-1]
            self.assertEqual(last["error"]["message"], "no step has failed")

    def test_the_arguments_of_check_belong_to_their_module(self):
        last = records("load m.mlir", "add faulty-miscompile", "check @f",
                       f"load {FAULTS}/miscompile.mlir", "reduce", program=FAULTY)[-1]
        self.assertEqual(last["result"]["failure"]["kind"], "check")


class AsMlirOpt(Files):
    def test_a_step_that_changes_only_locations_is_verified(self):
        self.write("l.mlir", "llvm.func @g() { llvm.return }\n"
                             "llvm.func @f() { llvm.call @g() : () -> ()\n llvm.return }")
        steps = "strip-debuginfo,ensure-debug-info-scope-on-llvm-func"
        self.assertEqual(opt("l.mlir", f"builtin.module({steps})").returncode, 1)
        *_, ran, listed = records(f"add {steps}", "run", "list", flags=["l.mlir"])
        self.assertEqual((ran["error"]["kind"], ran["error"]["step"]), ("verifier", 2))
        self.assertEqual(listed["result"]["steps"][0]["state"], "changed")

    def test_a_dialect_goes_with_the_step_that_loaded_it(self):
        leaner, lender = "convert-to-llvm{filter-dialects=math}", "convert-complex-to-standard"
        self.assertEqual(opt("m.mlir", f"builtin.module(cse,{leaner},{lender})").returncode, 0)
        self.assertEqual(opt("m.mlir", f"builtin.module(cse,{leaner})").returncode, 1)
        for flags in ([], ["--opt", OPT], ATTACHED):
            for first in ([f"add cse,{leaner},{lender}", "run", "remove"],
                          [f"add cse,{lender}", "run", "remove", f"add {leaner}"]):
                with self.subTest(first, flags=flags):
                    *_, alone, _, again = records(*first, "run", f"add {lender}", "run", flags=["m.mlir", *flags])
                    self.assertEqual((alone["ok"], again["ok"]), (False, True))

    def test_steps_that_owe_nothing_to_a_removed_one_are_reused(self):
        last = records("add canonicalize,lower-affine,convert-to-llvm", "run", "replace 3 cse", "run",
                       flags=[LOOPS])[-1]
        self.assertEqual([row["reused"] for row in last["result"]["timing"]], [True, True, False])

    def test_any_as_the_root(self):
        for text in ("any(func.func(cse))", "any(inline,symbol-dce)", "any(cse,convert-func-to-llvm)"):
            self.assertEqual(self.succeeds(shell(f"add {text}", "run", flags=[LOOPS])), opt(LOOPS, text).stdout)
        nested = ["add builtin.module(any(func.func(cse)))", "export script -"]
        self.assertIn("builtin.module(any(func.func(cse)))\n",
                      shell(shell(*nested, flags=[LOOPS]).stdout, "show").stdout)

    def test_a_reproducer_on_a_function(self):
        self.write("r.mlir", SUM + '{-# external_resources: {mlir_reproducer: {pipeline: "func.func(cse)"}} #-}')
        self.assertEqual(self.succeeds(shell("load r.mlir", "run")),
                         call(OPT, "r.mlir", "--run-reproducer", "--no-implicit-module").stdout)

    def test_renumbered_distinct_attributes_are_no_change(self):
        self.write("d.mlir", "module attributes {a.b = distinct[0]<1>, a.c = distinct[1]<1>} {}")
        listed = records(r"define p ! sed 's/\[0\]/[7]/'", r"define q ! sed 's/\[1\]/[0]/'", "add p,q", "run", "list",
                         flags=["d.mlir"])[-1]
        self.assertEqual([row["state"] for row in listed["result"]["steps"]], ["unchanged", "changed"])

    def test_an_exported_command_fails_where_the_session_does(self):
        for program in ("exit 3", "true"):
            self.succeeds(shell(f"define r ! {program}", "add cse,r,cse", "export command q.sh", flags=["m.mlir"]))
            done = call("sh", "q.sh")
            self.assertEqual((done.stdout, done.returncode != 0), ("", True))

    def test_a_step_that_times_out_has_its_row(self):
        done = shell("define slow ! sleep 100", "set timeout 0.2", "timing on", "add cse,slow", "run", flags=["m.mlir"])
        self.assertRegex(done.stderr, r"\n +2 .*%  slow  \(until it failed\)")


class Edits(Files):
    def session(self, editor, *commands):
        return records(*commands, flags=["m.mlir"],
                       env=dict(os.environ, EDITOR=editor, XDG_STATE_HOME=str(self.folder)))

    def test_an_editor_that_saves_and_fails(self):
        self.program("editor", 'grep -q subi "$1" && exit; sed -i s/addi/subi/ "$1"; exit 1')
        _, failed, again, result = self.session("./editor", "edit", "edit", "run")
        self.assertIn("the edit is kept", failed["error"]["message"])
        self.assertIn("subi", result["output"])

    def test_with_no_terminal_and_no_editor(self):
        self.assertIn("$EDITOR", self.session("", "edit 0")[-1]["error"]["message"])

    def test_reload_after_an_edit(self):
        *_, kept, _, reloaded, shown, fresh, _, undone = self.session(
            "sed -i s/addi/subi/", "add cse,sccp,symbol-dce", "edit 2", "reload", "print 0",
            "! sed -i s/addi/muli/ m.mlir", "reload", "show", "print 0", "undo", "print 0")
        self.assertIn("subi", kept["output"])
        self.assertIn("`undo` brings <edit> back", reloaded["diagnostics"][0]["message"])
        self.assertEqual(shown["output"], "builtin.module(cse,sccp,symbol-dce)\n")
        self.assertEqual(("muli" in fresh["output"], "subi" in undone["output"]), (True, True))

    def test_a_rejected_edit_belongs_to_its_module(self):
        self.write("a.mlir", "func.func private @a()")
        *_, edited, result = self.session("sed -i 's/WRONG/addi/; t; s/addi/WRONG/; s/@a(/@edited(/'",
                                          "edit", "load a.mlir", "edit", "run")
        self.assertEqual(result["output"].strip(), "module {\n  func.func private @edited()\n}")


class Saving(Files):
    def test_inputs_need_force(self):
        self.schedule("x")
        self.schedule("y", "u.mlir")
        self.write("b.mlir", SUM)
        os.link("m.mlir", "link.mlir")
        for target in ("m.mlir", "link.mlir", "./t.mlir", "u.mlir", "script"):
            for command in ("save", "export script"):
                self.write("script", "load m.mlir\nload b.mlir\ndefine t < t.mlir\n"
                                     "add transform-preload-library{transform-library-paths=u.mlir}\nrun --quiet\n"
                                     f"{command} {target}\n")
                before = (self.folder / target).read_text()
                self.fails(call(MLIRSH, "-f", "script"), "--force")
                self.assertEqual((self.folder / target).read_text(), before)
        self.succeeds(shell("load m.mlir", "load b.mlir", "save m.mlir --force"))

    def test_a_script_replaces_its_own_output(self):
        self.write("script", "load m.mlir\nsave out.mlir\nload out.mlir\n")
        for _ in range(2):
            self.succeeds(shell("source script", "source script"))

    def test_dumps_do_not_replace_the_loaded_one(self):
        dump = ["add cse", "ir-printing after dir=d", "run"]
        self.succeeds(shell(*dump, flags=["m.mlir"]))
        self.fails(shell(*dump, flags=list(self.folder.glob("d/*/*.mlir"))), "could replace")

    def test_the_other_parts_stay(self):
        self.write("s.mlir", f"// first\n// -----\n{SUM}// -----\n// last\n")
        self.succeeds(shell("load s.mlir:3", "save s.mlir --force", "add convert-to-llvm", "save s.mlir --force"))
        self.assertRegex((self.folder / "s.mlir").read_text(),
                         r"(?s)^// first\n// -----\nmodule {\n  llvm.func @f.*}\n+// -----\n// last\n$")
        self.fails(shell("load s.mlir:3", "export script s.mlir --force"), "other parts")
        self.fails(shell("load s.mlir:3", "! sed -i '1i // -----' s.mlir", "save s.mlir --force"), "may have moved")

    def test_what_was_only_added_to_is_not_the_sessions_own(self):
        shutil.copy(INPUTS / "files" / "parts.mlir", ".")
        self.fails(shell("print >> parts.mlir", "load parts.mlir --chunk 2", "save parts.mlir", flags=["m.mlir"]),
                   "--force")
        self.fails(shell("load parts.mlir --chunk 2", "save parts.mlir --force", "load m.mlir", "save parts.mlir"),
                   "--force")
        self.assertIn("CHECK: @three", (self.folder / "parts.mlir").read_text())
        self.succeeds(shell("print >> new", "stats >> new", "load m.mlir", "save new", flags=["m.mlir"]))

    def test_a_hand_edit_of_an_output_is_kept(self):
        for edit, is_own in ((lambda text: text.replace("addi", "subi"), False), (lambda text: text, True)):
            live = self.live("save o.mlir --force", "load o.mlir")
            edited = self.write("o.mlir", edit((self.folder / "o.mlir").read_text())).read_text()
            self.assertEqual(live.ask("save o.mlir")["ok"], is_own)
            self.assertEqual((self.folder / "o.mlir").read_text(), edited)

    def test_what_all_parts_share_stays(self):
        head = "// REQUIRES: x86\n// DEFINE: %{a} = -cse\n// RUN: mlir-opt %s \\\n// RUN: %{a}\n"
        self.write("s.mlir", f"{head}{SUM}// -----\n// last\n")
        self.succeeds(shell("load s.mlir --chunk 1", "save s.mlir --force", "save s.mlir --force"))
        self.assertEqual((self.folder / "s.mlir").read_text(),
                         head + call(OPT, "m.mlir").stdout + "// -----\n// last\n")

    def test_all_that_a_command_reads_is_an_input(self):
        self.write("w.npy", npy(3))
        self.write("included.pdll", "Pattern => erase op<no.such>;")
        self.write("p.pdll", '#include "included.pdll"')
        self.write("checks", "// CHECK: addi\n")
        self.write("t.mlir", f"// RUN: mlir-opt %s | FileCheck %S/checks\n{SUM}")
        shutil.copy(BUILD / "test" / "examples" / "plugin" / "libdemo.so", "library")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        for commands in (["exec @f w.npy > w.npy"], ["check @f w.npy", "stats > w.npy"], ["filecheck", "save checks"],
                         ["save library"], ["define p < p.pdll", "save included.pdll"]):
            self.fails(shell("add cse", *commands, flags=["t.mlir", "--shared-libs=library"]), "--force")
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)

    def test_watch_follows_an_array(self):
        self.write("w.npy", npy(3))
        live = self.live()
        live.send("watch exec @f w.npy")
        self.assertEqual([live.receive()["output"] for _ in range(2)], ["", "6\n"])
        os.replace(self.write("new", npy(4)), "w.npy")
        self.assertEqual([live.receive()["output"] for _ in range(2)], ["", "8\n"])
        live.process.send_signal(signal.SIGINT)

    def test_the_sandbox_replaces_only_its_own_files(self):
        self.write("notes.txt", "mine")
        calls = [json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call",
                             "params": {"name": "save", "arguments": {"file": name, "force": True}}})
                 for name in ("notes.txt", "new.mlir", "new.mlir")]
        answers = map(json.loads, shell(*calls, flags=["--mcp", "m.mlir"]).stdout.splitlines())
        self.assertEqual([each["result"]["isError"] for each in answers], [True, False, False])
        self.assertEqual((self.folder / "notes.txt").read_text(), "mine")

    def test_links_owners_and_mounts_stay(self):
        expected = call(OPT, "m.mlir").stdout
        linked, owned, mounted = (self.write(name, "x" * 999) for name in ("linked", "owned", "mounted"))
        os.link("linked", "twin")
        if os.geteuid() == 0:
            os.chown(owned, 12345, 12345)
        owner = owned.stat().st_uid
        self.succeeds(shell("save twin", "save owned", flags=["m.mlir"]))
        self.write("point", "")
        self.succeeds(call("unshare", "-rm", "sh", "-c",
                           f"mount --bind mounted point && {MLIRSH} m.mlir -c 'save point'"))
        self.assertEqual([path.read_text() for path in (linked, owned, mounted)], [expected] * 3)
        self.assertEqual(owned.stat().st_uid, owner)

    def test_a_format_that_it_cannot_write(self):
        for name in ("x.a", "x.so", "x.cu", "x.cubin", "x.h", "x.npy", "x.vmfb"):
            self.fails(shell(f"save {name}", flags=["m.mlir"]), "cannot write the format")
        self.assertEqual(os.listdir(), ["m.mlir"])


if __name__ == "__main__":
    unittest.main()
