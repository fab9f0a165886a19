"""Pipes, redirections and `watch`."""
import os
import signal
import unittest

from harness import BUILD, MLIRSH, ROOT, Case, Live, call, records, shell

TEXT = "func.func @f(%x: i32) -> i32 { %r = arith.addi %x, %x : i32 return %r : i32 }\n"


class Pipes(Case):
    def shell(self, *commands):
        return shell(*commands, flags=["--color=always", self.write("m.mlir", TEXT)])

    def test_a_program_gets_plain_text(self):
        self.assertEqual(self.succeeds(self.shell("print | grep -c 'arith.addi %arg0' | cat")), "1\n")
        self.assertEqual(records("exec 4 | tr 8 9", flags=["m.mlir"])[-1]["output"], "9\n")
        self.fails(self.shell("print | false"), "status 1")

    def test_files(self):
        self.assertEqual(self.succeeds(self.shell("exec 1 > 'a b'", "exec 2 > 'a b'", "exec 3 >> 'a b'")), "")
        self.assertEqual((self.folder / "a b").read_text(), "4\n6\n")
        self.fails(self.shell("print 9 > 'a b'"), "no step")
        self.assertEqual((self.folder / "a b").read_text(), "4\n6\n")

    def test_an_input_is_not_replaced(self):
        for sign in (">", ">>"):
            self.fails(self.shell(f"stats {sign} m.mlir"), "m.mlir")
            self.assertEqual((self.folder / "m.mlir").read_text(), TEXT)

    def test_the_standard_streams_by_name(self):
        self.write("m.mlir", TEXT)
        for path, fd in (("/dev/stdout", 1), ("out", 1), ("/dev/stderr", 2)):
            commands = " ".join(f"-c 'exec {number} > {path}'" for number in (1, 2))
            self.succeeds(call("sh", "-c", f"(echo 0 >&{fd}; {MLIRSH} m.mlir {commands}; echo 6 >&{fd}) {fd}> out"))
            self.assertEqual((self.folder / "out").read_text(), "0\n2\n4\n6\n")
        self.assertEqual(records("exec 1 > /dev/stdout", flags=["m.mlir"])[-1]["output"], "2\n")

    def test_commands_that_read_the_signs_themselves(self):
        self.succeeds(self.shell("assert arith.addi > 0", "define p ! cat | cat", "add p", "run"))
        self.assertEqual(os.listdir(), ["m.mlir"])

    def test_plain_mcp_refuses(self):
        self.write("s", "print | touch made\n")
        done = shell(flags=["--mcp", self.write("m.mlir", TEXT), "-f", "s"])
        self.assertIn("--mcp-allow-all", done.stdout + done.stderr)
        self.assertNotIn("made", os.listdir())


class Watch(Case):
    def test_it_follows_renames_and_outlives_failures(self):
        with Live(self.write("m.mlir", TEXT)) as live:
            live.receive()
            live.send("watch exec 3")

            def result():
                return live.receive()["ok"] and live.receive()["output"]

            self.assertEqual(result(), "6\n")
            for text, expected in (("broken", False), (TEXT.replace("addi", "muli"), "9\n")):
                os.replace(self.write("new", text), "m.mlir")
                self.assertEqual(result(), expected)
            live.process.send_signal(signal.SIGINT)
            self.assertTrue(live.receive()["ok"])
            self.assertEqual(live.ok("exec 2")["output"], "4\n")

    def test_it_outlives_a_plugin_that_is_half_written(self):
        plugin = self.write("p.so", (BUILD / "test" / "examples" / "plugin" / "libdemo.so").read_bytes())
        rebuilt = (BUILD / "test" / "libdemo-rebuilt.so").read_bytes()
        with Live(ROOT / "examples" / "plugin" / "demo.mlir", "--load-pass-plugin=p.so",
                  "--load-dialect-plugin=p.so") as live:
            live.receive()
            live.ok("add expand-scale")
            live.send("watch")
            self.assertTrue(live.receive()["ok"])
            self.assertIn("constant 2", live.receive()["output"])
            for length in (0, 100, 8192):
                plugin.write_bytes(rebuilt[:length])
                self.assertFalse(live.receive()["ok"])
            plugin.write_bytes(rebuilt)
            self.assertTrue(live.receive()["ok"])
            self.assertIn("constant 3", live.receive()["output"])
            live.process.send_signal(signal.SIGINT)
            self.assertTrue(live.receive()["ok"])


if __name__ == "__main__":
    unittest.main()
