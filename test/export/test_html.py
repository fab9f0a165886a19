"""The page of `export html`, as Chromium shows it and as it answers the mouse."""
import re
import tempfile
import unittest

from browser import Browser
from firefox import Firefox
from harness import FAULTS, FAULTY, INPUTS, LLVM, OPT, Case, call, shell, triggering, wait_until

LOOPS = INPUTS / "loops.mlir"
LOWERING = "add cse,lower-affine,cse,convert-scf-to-cf,convert-arith-to-llvm"
MARKUP = "</script></pre></div><img src=x><script>document.title='run'</script>&amp;"


def additions(count):
    """A function in which canonicalize folds so many additions away."""
    lines = [f"  %v{i + 1} = arith.addi %v{i}, %zero : i32\n" for i in range(count)]
    return ("func.func @f(%v0: i32) -> i32 {\n  %zero = arith.constant 0 : i32\n"
            f"{''.join(lines)}  return %v{count} : i32\n}}\n")


class Page(Case):
    @classmethod
    def setUpClass(cls):
        profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(profile.cleanup)
        cls.browser = Browser(profile.name)
        cls.addClassCleanup(cls.browser.close)

    def show(self, source, *commands, flags=(), **options):
        self.succeeds(shell(*commands, "export html r.html", flags=[*flags, source], **options))
        self.browser.open(self.folder / "r.html")
        return self.browser

    def tearDown(self):
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        self.assertEqual(self.browser.seen("Log.entryAdded"), [])
        requests = self.browser.seen("Network.requestWillBeSent")
        urls = [each["request"]["url"] for each in requests]
        self.assertEqual([url for url in urls if not url.startswith("data:")],
                         [(self.folder / "r.html").as_uri()])

    def marked(self, selector):
        """The sign and the op of each such row."""
        return [row[0] + re.search(r"[a-z]+\.\w+", row)[0] for row in self.browser.texts(selector)]

    def test_steps(self):
        text = self.show(LOOPS, "add cse,cse").texts("body")[0]
        for part in ("Ops by dialect", "2 cse unchanged", "-    %c7_i32 = arith.constant 7 : i32"):
            self.assertIn(part, text)

    def test_a_click_marks_where_an_op_came_from_and_what_it_became(self):
        page = self.show(LOOPS, LOWERING)
        page.click("#step-2 > pre ins", "scf.for")
        self.assertEqual(self.marked("pre .chosen"), ["+scf.for", "-scf.for"] * 2)
        self.assertEqual(self.marked("#step-2 .origin"), ["-affine.for"])
        self.assertIn("+cf.cond_br", self.marked("#step-4 .outcome"))
        self.assertIn("+llvm.icmp", self.marked("#step-5 .outcome"))
        self.assertNotIn("+llvm.fmul", self.marked("#step-5 .outcome"))
        self.assertEqual(page.texts("#trail .origin"),
                         ["Came from affine.for: in the source, gone after step 2"])
        page.click("#step-5 > pre ins", "llvm.icmp")
        self.assertEqual([text.split(":")[0] for text in page.texts("#trail div")],
                         ["Came from affine.for", "Came from scf.for", "Came from arith.cmpi",
                          "This is llvm.icmp"])
        page.click("#step-2 > summary")
        page.click("#step-4 > summary")
        page.click("#trail a", "scf.for")
        self.assertTrue(page.evaluate("document.getElementById('step-2').open"))
        page.click("#trail button")
        self.assertEqual(page.texts(".chosen, .origin, .outcome"), [])

    def test_ops_of_one_name_are_told_apart(self):
        page = self.show(LOOPS, "set debug-info on", "add convert-arith-to-llvm")
        page.click("#step-1 > pre del", "arith.constant 7")
        self.assertEqual(["(7 : i32)" in row for row in page.texts("pre .outcome")], [True])

    def test_users_text_stays_text(self):
        ir = (f'func.func private @"{MARKUP}\\22\\FF"()\n'
              f'"x.{MARKUP}\\22\\FF"() : () -> ()\n')
        source = self.write("<img src=x>'\"\udcff.mlir", ir)
        page = self.show(source, "add symbol-dce", flags=["--allow-unregistered-dialect"])
        page.click("#step-1 > pre span", '"x.')
        self.assertIn(f'x.{MARKUP}"\\FF', page.texts("#trail .chosen")[0])
        self.assertIn(MARKUP, page.texts("#step-1 > pre del")[0])
        self.assertTrue(page.evaluate("document.title").endswith("<img src=x>'\"\\FF.mlir"))
        self.assertEqual((len(page.texts("script")), page.texts("img")), (1, []))

    def test_a_failed_pipeline_is_reported_as_far_as_it_went(self):
        page = self.show(FAULTS / "crash.mlir", "add cse,faulty-crash,cse", program=FAULTY)
        self.assertIn("SIGFPE", page.texts("body > pre.failed")[0])
        self.assertRegex(page.texts("body > pre.failed")[0], r"\n  in   .*\n  from ")
        self.assertEqual(page.texts("td.failed"), ["failed\n", "not run\n"])

    def lines(self, wanted):
        """The reader's lines, once one of them has the text."""
        wait_until(lambda: wanted in "".join(self.browser.texts("#lines > *")))
        return self.browser.texts("#lines > *")

    def test_a_failure_has_its_diagnostics_and_its_input(self):
        source = self.write("m.mlir", additions(1) + triggering("fail"))
        page = self.show(source, "define talk ! echo said-before >&2; cat", "add talk,canonicalize,faulty-fail",
                         program=FAULTY)
        log, = page.texts("body > pre.log")
        self.assertRegex(log, r"m.mlir:\d+:\d+: error: ")
        self.assertNotIn("said-before", log)
        self.assertEqual(page.texts("#step-1 .log"), ["said-before\n"])
        page.click("body > p a", "input")
        self.assertNotIn("addi %arg0", "".join(self.lines("return %arg0")))

    def test_every_step_can_be_read_whole_and_searched(self):
        source = self.write("m.mlir", additions(3000).replace("constant 0", "constant 5"))
        steps = "add cse,convert-arith-to-llvm,cse"
        page = self.show(source, steps)
        self.assertEqual(page.texts("#step-2 > pre"), [])
        for step in range(4):
            printed = self.succeeds(shell(steps, f"print {step}", flags=[source])).rstrip().split("\n")
            page.evaluate(f"location.hash = '#ir-{step}:2990'")
            wait_until(lambda: page.evaluate("which.value") == str(step))
            shown = self.lines(printed[2989])
            first = int(page.evaluate("document.querySelector('#lines > *').dataset.line"))
            self.assertLess(len(shown), 60)
            self.assertEqual([line[1:] for line in shown if line.strip()], printed[first - 1:first - 1 + len(shown)])
        page.evaluate("location.hash = '#ir-0'")
        self.lines("arith.constant")
        page.press("/")
        page.ask("Input.insertText", text="llvm.add %2999,")
        page.press("Enter")
        self.lines("llvm.add %2999,")
        self.assertEqual(page.texts("#hits a"), ["step 2 (1)", "step 3 (1)"])
        self.assertEqual(page.texts("#lines .current mark"), ["llvm.add %2999,"])
        page.evaluate("needle.value = ''")
        page.click("#step-2 > summary")
        page.click("#step-2 .long a")
        self.lines("-    %0 = arith.addi")

    def test_it_can_be_run_again(self):
        page = self.show(LOOPS, "define tidy canonicalize,cse", "add tidy,lower-affine")
        self.assertRegex(page.texts("#versions")[0], r"mlirsh \d.*MLIR \d")
        self.write("input.mlir", page.evaluate("unpack('source').text()"))
        done = call("sh", "-c", page.texts("#command")[0], env={"PATH": f"{LLVM}/bin:/usr/bin:/bin"})
        self.assertEqual(self.succeeds(done), shell("add canonicalize,cse,lower-affine", "run", flags=[LOOPS]).stdout)
        page.click("#copy")
        self.assertEqual(page.evaluate("getSelection().toString()").strip(), page.texts("#command")[0].strip())

    def test_a_link_opens_its_step_at_the_top_and_back_returns(self):
        page = self.show(LOOPS, LOWERING)

        def is_at_top(name):
            return page.evaluate(f"byId('{name}').open && Math.abs(byId('{name}').getBoundingClientRect().top) < 20")

        page.click("#table a", "convert-arith-to-llvm")
        wait_until(lambda: is_at_top("step-5"))
        page.evaluate("location.hash = '#step-5.2'")
        wait_until(lambda: is_at_top("step-5.2"))
        page.evaluate("history.back()")
        wait_until(lambda: is_at_top("step-5"))
        self.assertEqual(page.texts("body")[0].count("not valid"), len(page.texts("[id^=rewrites] > .note")))

    def test_the_keyboard_and_a_narrow_window(self):
        page = self.show(LOOPS, LOWERING)
        page.evaluate("document.querySelector('#step-2 .op[tabindex=\"0\"]').focus()")
        page.press("ArrowDown")
        page.press("Enter")
        self.assertEqual(page.texts("#step-2 > pre .chosen"), page.texts("#step-2 > pre .op")[1:2])
        page.ask("Emulation.setDeviceMetricsOverride", width=420, height=800, deviceScaleFactor=1, mobile=False)
        self.addCleanup(page.ask, "Emulation.clearDeviceMetricsOverride")
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        self.assertLessEqual(page.evaluate("document.documentElement.scrollWidth"), 420)

    def test_the_removed_one_of_two_equal_constants_has_its_own_history(self):
        page = self.show(LOOPS, "add cse")
        page.click("#step-1 > pre del", "arith.constant 7")
        self.assertEqual(page.texts("#trail .chosen"), ["This is arith.constant: in the source, gone after step 1"])

    def test_the_table_and_the_chart(self):
        page = self.show(LOOPS, "add strip-debuginfo,cse")
        rows = page.evaluate(
            "[...byId('table').rows].slice(1).map(row => [...row.cells].map(c => c.textContent.trim()))")
        self.assertEqual([row[1] for row in rows], ["source", "strip-debuginfo", "cse"])
        self.assertEqual(int(rows[2][3]), int(rows[2][2]) - int(rows[0][2]))
        self.assertEqual((rows[1][4], page.texts("#step-1 > summary")),
                         ("locations only", ["1 strip-debuginfo locations only"]))
        self.assertEqual(page.texts("#chart svg:first-of-type title"), [f"{row[0]} {row[1]}: {row[2]}" for row in rows])

    def test_a_large_step_is_not_looked_into(self):
        weights = f'memref.global @w : memref<600000xi8> = dense<"0x{"0102" * 300000}">\n'
        for ir in (additions(1000), additions(1) + weights):
            page = self.show(self.write("m.mlir", ir), "add canonicalize")
            self.assertEqual(page.texts(".op, details details"), [])
            self.assertIn("0 of the 1 steps", page.texts("#changes + .note")[0])
            self.assertIn("at most 1,000 ops", page.texts("#step-1 .note")[0])

    def test_each_rewrite_has_the_name_and_diff_that_the_shell_gives(self):
        page = self.show(LOOPS, "add cse,canonicalize,lower-affine")
        for step in (2, 3):
            listed = self.succeeds(shell("add cse,canonicalize,lower-affine", f"rewrites {step}",
                                         flags=[LOOPS]))
            lines = re.findall(rf"^ *({step}\.\d+) (.*)", listed, re.M)
            self.assertTrue(lines)
            self.assertEqual(len(page.texts(f"#rewrites-{step} > details")), len(lines))
            for place, line in lines:
                inside = f"[id='step-{place}']"
                self.assertIn(page.texts(f"{inside} code")[0], line)
                diff = shell("add cse,canonicalize,lower-affine", f"diff {place}", flags=[LOOPS])
                self.assertEqual(page.texts(f"{inside} :is(ins, del)"),
                                 re.findall(r"^[-+] .*", diff.stdout, re.M))
        visible = "document.querySelector('#rewrites-3 ins').checkVisibility()"
        self.assertFalse(page.evaluate(visible))
        page.click("#rewrites-3 > summary")
        page.click("#rewrites-3 > details > summary", "3.1")
        self.assertTrue(page.evaluate(visible))

    def test_rewrites_past_the_limit_get_a_note(self):
        page = self.show(self.write("m.mlir", additions(205)), "add canonicalize")
        self.assertEqual(len(page.texts("#rewrites-1 > details")), 200)
        self.assertIn("The first 200 are shown", page.texts("#rewrites-1 > .note")[0])

    def test_a_step_that_fails_has_its_rewrites(self):
        for fault in ("crash", "fail"):
            source = self.write("m.mlir", additions(1) + triggering(fault))
            page = self.show(source, f"define both canonicalize,faulty-{fault}", "add both",
                             program=FAULTY)
            self.assertIn("up to the failure", page.texts("#rewrites-1 > summary")[0])
            self.assertIn("arith.addi", page.texts("#rewrites-1 del")[0])

    def test_the_rewrite_that_breaks_the_ir_is_marked(self):
        page = self.show(FAULTS / "invalid.mlir", "add faulty-invalid", program=FAULTY)
        self.assertIn("not valid here", page.texts("[id='step-1.1'] .failed")[0])
        self.assertTrue(page.texts("[id='step-1.1'] ins"))

    def test_the_text_of_a_rewrite_stays_text(self):
        ir = additions(1).replace("%zero : i32", f'%zero : i32 loc("{MARKUP}\\FF":1:2)')
        page = self.show(self.write("m.mlir", ir), "add canonicalize")
        self.assertIn(MARKUP, "".join(page.texts("#rewrites-1 summary")))
        self.assertEqual((len(page.texts("script")), page.texts("img")), (1, []))

    def test_ops_are_followed_beside_a_tool(self):
        page = self.show(LOOPS, "add lower-affine", flags=[f"--opt={self.write_tool()}"])
        page.click("#step-1 > pre ins", "scf.for")
        self.assertEqual(self.marked("pre .origin"), ["-affine.for"])
        self.assertIn("Not shown", page.texts("#step-1 > .note")[0])

    def write_tool(self):
        tool = self.write("tool", f'#!/bin/sh\nexec {OPT} "$@"\n')
        tool.chmod(0o755)
        return tool


class InFirefox(Case):
    def test_reading_searching_and_marking(self):
        self.succeeds(shell(LOWERING, "export html r.html", flags=[LOOPS]))
        page = Firefox(self.enterContext(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.addCleanup(page.close)
        page.ask("Navigate", url=(self.folder / "r.html").as_uri())
        wait_until(lambda: "affine.for" in "".join(page.texts("#lines > *")))
        page.act("ElementSendKeys", "#needle", text="llvm.icmp\ue007")
        wait_until(lambda: page.texts("#lines .current mark") == ["llvm.icmp"])
        self.assertRegex("".join(page.texts("#hits a")), r"^step 5 \(\d\)$")
        page.act("ElementClick", "#step-2 > pre ins.op")
        self.assertIn("made by step 2", page.texts("#trail .chosen")[0])


if __name__ == "__main__":
    unittest.main()
