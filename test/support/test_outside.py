"""Containers, signals, other programs' needs, and MCP clients that cancel or leave."""
import json
import os
import pathlib
import resource
import signal
import subprocess
import sys
import time
import unittest
import unittest.mock

from harness import FAULTY, INPUTS, MLIRSH, OPT, Case, Live, call, children, records, shell, triggering, wait_until
from prompted import Prompted

LOOPS = INPUTS / "loops.mlir"
UNSHARE = ("unshare", "--map-root-user")


def state(pid):
    try:
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "Z"


class World(Case):
    SLEEPER = "sleep 600 & echo $! > pid.new; mv pid.new pid; wait"

    def sleeper(self):
        wait_until(lambda: os.path.exists("pid"))
        return int(pathlib.Path("pid").read_text())

    def script(self, name, body):
        path = self.write(name, f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path


class Programs(World):
    def test_one_that_is_built_with_a_sanitizer(self):
        self.write("a.c", "int main(void) { return 0; }")
        self.succeeds(call("cc", "-fsanitize=address", "a.c", "-o", "sanitized"))
        tool = self.script("tool", f'./sanitized && exec {OPT} "$@"')
        self.succeeds(shell(f"define p ! {tool}", "add p", "run", flags=[LOOPS]))
        self.succeeds(shell("add cse", "run", flags=["--opt", tool, LOOPS]))

    def test_the_users_own_limit_reaches_it(self):
        limit = 9 << 43  # AddressSanitizer needs terabytes of address space to start.
        done = shell("set job-memory 500M", "define p ! ulimit -d >&2; cat", "add p", "run", flags=[LOOPS],
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, -1)))
        self.assertIn(str(limit >> 10), done.stderr)

    def test_one_that_eats_memory_is_stopped(self):
        eat = f"{sys.executable} -c 'import time; a = b\"x\" * (600 << 20); time.sleep(600)'; exit"
        tool = self.script("tool", f'case "$*" in *cse*) {eat};; esac; exec {OPT} "$@"')
        for commands, flags in (([f"define p ! {eat}", "add p"], []), (["add cse"], ["--opt", tool, "--outside"]),
                                (["define p ! head -c 600M /dev/zero; sleep 600", "add p"], [])):
            answer = records("set job-memory 400M", "set timeout 20", *commands, "run", flags=[*flags, LOOPS])[-1]
            self.assertEqual(answer["error"]["kind"], "memory", commands)

    def test_a_crash_is_not_judged_by_what_was_printed(self):
        text = triggering("crash") + 'func.func private @"out of memory"()'
        answer = records("ir-printing before module-scope", "add faulty-crash", "run",
                         flags=[self.write("m.mlir", text)], program=FAULTY)[-1]
        self.assertEqual(answer["error"]["kind"], "crash")
        tool = self.script("tool", f'case "$*" in *cse*) echo out of memory >&2; kill -FPE $$;; esac; exec {OPT} "$@"')
        self.assertEqual(records("add cse", "run", flags=["--opt", tool, "--outside", LOOPS])[-1]["error"]["kind"],
                         "crash")

    def test_it_stops_and_continues_with_the_shell(self):
        with Live(LOOPS, preexec_fn=os.setpgrp) as live:
            live.receive()
            live.ok(f"define p ! {self.SLEEPER}; cat")
            live.send("apply p")
            pid = self.sleeper()
            for _ in range(2):
                os.killpg(live.process.pid, signal.SIGTSTP)
                wait_until(lambda: state(pid) == state(live.process.pid) == "T")
                wait_until(lambda: all(state(each) in "TZ" for each in children(live.process.pid)))
                os.killpg(live.process.pid, signal.SIGCONT)
                wait_until(lambda: state(pid) == "S")
            os.kill(pid, signal.SIGKILL)
            self.assertTrue(live.receive()["ok"])


class Containers(World):
    def test_process_one_ends_on_a_signal(self):
        for number in (signal.SIGTERM, signal.SIGHUP):
            with subprocess.Popen([*UNSHARE, "--pid", "--kill-child", MLIRSH, "--json", LOOPS],
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE) as outer:
                outer.stdout.readline()
                os.kill(children(outer.pid)[0], number)
                self.assertEqual(outer.wait(60), 128 + number)

    def test_the_memory_of_a_control_group(self):
        for membership, limit in (("0::/a/b", "a/memory.max"), ("3:memory:/a", "memory/a/memory.limit_in_bytes")):
            self.write("membership", membership + "\n")
            mock = ("mount --bind membership /proc/$$/cgroup && mount -t tmpfs mock /sys/fs/cgroup && "
                    f"mkdir -p /sys/fs/cgroup/a/b /sys/fs/cgroup/memory/a && echo {600 << 20} > /sys/fs/cgroup/{limit}"
                    ' && exec "$@"')
            done = call(*UNSHARE, "--mount", "sh", "-c", mock, "sh", MLIRSH, LOOPS,
                        stdin="set timeout 20\ndefine p ! head -c 400M /dev/zero; sleep 600\napply p\n")
            self.fails(done, "the limit is 300")

    def test_relative_xdg_folders_are_ignored(self):
        for folder, command in (("relative/mlirsh", "add cse"), ("home/.config/mlirsh", "add sccp")):
            os.makedirs(folder)
            self.write(f"{folder}/rc", command + "\n")
        with unittest.mock.patch.dict(os.environ, HOME=str(self.folder / "home")), Prompted(home="relative") as prompt:
            self.assertEqual(prompt.ask("show"), (True, "builtin.module(sccp)\n"))
        self.assertEqual(os.listdir("relative/mlirsh"), ["rc"])
        self.assertTrue(os.path.exists("home/.local/state/mlirsh/history"))


def request(number, name, /, **arguments):
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


def cancellation(number):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}


def lines(*messages):
    return "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in messages)


class Mcp(World):
    def batch(self, *messages, flags=()):
        done = call(MLIRSH, "--mcp", *flags, stdin=lines(*messages), timeout=60)
        return [json.loads(line) for line in self.succeeds(done).splitlines()]

    def start(self, *messages):
        self.server = self.enterContext(subprocess.Popen([MLIRSH, "--mcp", "--mcp-allow-all"], text=True,
                                                         stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self.addCleanup(self.server.kill)
        self.send(*messages)

    def send(self, *messages):
        self.server.stdin.write(lines(*messages))
        self.server.stdin.flush()

    def test_a_request_that_cannot_be_read_is_answered_by_its_id(self):
        values = ['"a\\u0000"', '"\\ud800\\\\"', "9" * 30, "1e999", "[" * 5000 + "]" * 5000, f'"{"x" * (65 << 20)}"']
        messages = [f'{{"params":{{"id":0,"a":"\\",}}","x":{value}}},"method":"ping","jsonrpc":"2.0", "id" : {number}}}'
                    for number, value in enumerate(values, 1)]
        odd = [10 ** 30, "a\0", "\ud800"]
        answers = self.batch(*messages, *(request(each, "show") for each in odd))
        self.assertEqual([each["id"] for each in answers if "error" in each], [1, 2, 3, 4, 5, 6, *odd])

    def test_cancelling_a_program_and_a_request_that_waits(self):
        self.start(request(1, "shell", command=self.SLEEPER), request(2, "shell", command="touch made"))
        pid = self.sleeper()
        self.send(cancellation(2), cancellation(1), request(3, "show"))
        wait_until(lambda: state(pid) == "Z")
        self.assertEqual(json.loads(self.server.stdout.readline())["id"], 3)
        self.assertFalse(os.path.exists("made"))

    def test_closing_the_input_stops_a_call(self):
        endless = "func.func @main() {\ncf.br ^a\n^a:\ncf.br ^a\n}"
        self.start(request(1, "set", name="timeout", value="600"), request(2, "load", text=endless),
                   request(3, "exec"), request(4, "shell", command="touch made"))
        for _ in range(2):
            self.assertFalse(json.loads(self.server.stdout.readline())["result"]["isError"])
        time.sleep(2)  # Input that ends at once is a batch.
        self.server.stdin.close()
        self.assertEqual(self.server.wait(60), 0)
        self.assertFalse(os.path.exists("made"))

    def test_a_batch_is_answered_while_anyone_reads(self):
        self.start(request(1, "shell", command="sleep 1; echo late"), request(2, "shell", command=self.SLEEPER))
        self.server.stdin.close()
        self.assertEqual(json.loads(self.server.stdout.readline())["result"]["content"][0]["text"], "late\n")
        self.sleeper()
        self.server.stdout.close()
        self.assertEqual(self.server.wait(60), 0)

    def test_passes_are_read_only_in_the_sandbox_alone(self):
        for flags, expected in (([], True), (["--mcp-allow-all"], False)):
            tools = self.batch({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, flags=flags)[0]["result"]["tools"]
            hints = {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in tools}
            self.assertEqual([hints[name] for name in ("run", "diff", "show", "add")],
                             [expected, expected, True, False])

    def test_requests_that_name_their_revision(self):
        def ask(method, **meta):
            params = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}}
            return self.batch({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})[0]

        found = ask("server/discover", protocolVersion="2026-07-28", clientCapabilities={})["result"]
        self.assertEqual((found["resultType"], found["supportedVersions"][0]), ("complete", "2026-07-28"))
        error = ask("tools/list", protocolVersion="2099-01-01", clientCapabilities={})["error"]
        self.assertEqual((error["code"], error["data"]),
                         (-32022, {"supported": found["supportedVersions"], "requested": "2099-01-01"}))
        self.assertEqual(ask("tools/list", protocolVersion="2026-07-28")["error"]["code"], -32602)
        self.assertNotIn("resultType", ask("tools/list")["result"])


if __name__ == "__main__":
    unittest.main()
