"""What the drivers share: running mlirsh and its oracles."""
import concurrent.futures
import contextlib
import csv
import json
import os
import pathlib
import re
import select
import signal
import subprocess
import tempfile
import time
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
INPUTS = ROOT / "test" / "inputs"
REPORTS = ROOT / "test" / "reports"
FAULTS = ROOT / "test" / "faulty"
BUILD = pathlib.Path(os.environ.get("MLIRSH_BUILD", ROOT / "build")).resolve()
os.environ["XDG_CACHE_HOME"] = str(BUILD / "test" / "cache")
MLIRSH = str(BUILD / "bin" / "mlirsh")
FAULTY = str(BUILD / "test" / "mlirsh-faulty")  # The same static program, with the faulty passes linked in.
FAULTY_PLUGIN = f"--load-pass-plugin={BUILD}/test/faulty/libfaulty.so"
STATIC_OPT = str(BUILD / "test" / "static-opt")  # A tool with those passes, which links MLIR statically.
ATTACHED = ("--opt", STATIC_OPT)
LLVM = pathlib.Path(os.environ.get("LLVM_PREFIX", "/usr/lib/llvm-22"))
OPT = str(LLVM / "bin" / "mlir-opt")
RUNNER = str(LLVM / "bin" / "mlir-runner")
TRANSLATE = str(LLVM / "bin" / "mlir-translate")
FILECHECK = str(LLVM / "bin" / "FileCheck")
RUNTIME = ",".join(str(min((LLVM / "lib").glob(f"lib{name}.so*"))) for name in (
    "mlir_runner_utils", "mlir_c_runner_utils", "mlir_async_runtime", "omp"))
os.environ["PATH"] += f":{LLVM}/bin"  # An exported command names mlir-opt without its folder.
DEADLINE = 600  # The seconds after which a program is taken to hang. CTest gives a whole driver 900.


def call(*argv, stdin="", **options):
    """Runs a program to its end. Text comes back exactly, with no newline translation."""
    done = subprocess.run([str(word) for word in argv], capture_output=True,
                          input=stdin if isinstance(stdin, bytes) else stdin.encode(),
                          timeout=options.pop("timeout", DEADLINE), **options)
    done.stdout = done.stdout.decode(errors="surrogateescape")
    done.stderr = done.stderr.decode(errors="surrogateescape")
    return done


def shell(*commands, flags=(), program=MLIRSH, **options):
    return call(program, *flags, stdin="\n".join(commands) + "\n", **options)


def records(*commands, flags=(), **options):
    """The JSON record of each command."""
    done = shell(*commands, flags=("--json", "--keep-going", *flags), **options)
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def opt(path, pipeline, *flags, **options):
    return call(OPT, path, f"--pass-pipeline={pipeline}", *flags, **options)


def triggering(fault):
    """A function on which the pass faulty-FAULT goes wrong."""
    return (FAULTS / "crash.mlir").read_text().replace("faulty.crash", f"faulty.{fault}")


def run_lowered(ir, entry="main", result="void", **options):
    return call(RUNNER, "-O0", "-e", entry, f"--entry-point-result={result}",
                f"--shared-libs={RUNTIME}", stdin=ir, **options)


def masked(output):
    return re.sub(r"0x[0-9a-f]{6,}", "ADDRESS", output)


def cases(folder):
    with open(pathlib.Path(folder) / "cases.tsv", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            yield dict(row, path=str(pathlib.Path(folder).resolve() / f"{row['name']}.mlir"))


def judge_cases(title, problems_of, chosen):
    """Prints the problems of each case, and a summary. Gives the exit status."""
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = [lines for lines in pool.map(problems_of, chosen) if lines]
    for lines in failures:
        print("\n".join(lines))
    print(f"{title}: {len(chosen) - len(failures)} passed, {len(failures)} failed")
    return bool(failures) or not chosen


def children(pid):
    listing = pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text()
    return [int(word) for word in listing.split()]


def kill(pids):
    """One process's end may end others, which are then gone before their turn."""
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def memory_by_process(pid):
    """The PSS, in MB, of a shell and of each of its children that still lives."""
    sizes = []
    for each in (pid, *children(pid)):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            sizes += re.findall(r"^Pss: +(\d+)", pathlib.Path(f"/proc/{each}/smaps_rollup").read_text(), re.M)
    return [int(size) / 1024 for size in sizes]


def wait_until(condition):
    """For what another process brings about, and gives no sign of."""
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("it never came about")
        time.sleep(0.002)


def readable(files, deadline):
    """Those that have something to read, or none once time.monotonic() has passed the deadline."""
    left = deadline - time.monotonic()
    return select.select(files, [], [], left)[0] if left > 0 else []


def await_exit(process, after):
    try:
        return process.wait(DEADLINE)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        raise AssertionError(f"the shell had not ended {DEADLINE} s after {after}") from None


class Live:
    """A --json shell that stays open between commands."""

    def __init__(self, *flags, program=MLIRSH, **options):
        self.process = subprocess.Popen([program, "--json", "--keep-going", *map(str, flags)],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self.asked, self.unread = "its start", bytearray()

    def send(self, command):
        self.asked = repr(command[:500])
        self.process.stdin.write(command.encode() + b"\n")
        self.process.stdin.flush()

    def receive(self):
        deadline, searched = time.monotonic() + DEADLINE, 0
        while (end := self.unread.find(b"\n", searched)) < 0:
            searched = len(self.unread)
            if not readable([self.process.stdout], deadline):
                self.process.kill()
                raise AssertionError(f"the shell had not answered {DEADLINE} s after {self.asked}")
            piece = os.read(self.process.stdout.fileno(), 1 << 16)
            if not piece:
                raise AssertionError(f"the shell ended without an answer after {self.asked}")
            self.unread += piece
        line = self.unread[:end]
        del self.unread[:end + 1]
        return json.loads(line)

    def ask(self, command):
        self.send(command)
        return self.receive()

    def ok(self, command):
        record = self.ask(command)
        if not record["ok"]:
            raise AssertionError(f"{command}: {record['error']['message']}\n{record['log']}")
        return record

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        if kind:
            self.process.kill()
        self.process.stdin.close()
        await_exit(self.process, "the end of its input")
        self.process.stdout.close()


class Case(unittest.TestCase):
    """A test that runs in a new, empty folder."""

    maxDiff = 4000

    def run(self, result=None):
        """Leaves out a case that CTest lists on its own; see mlirsh_set_apart in test/CMakeLists.txt."""
        if f"MLIRSH_NOT_RUN_{type(self).__name__}_{self._testMethodName}" in os.environ:
            return result
        return super().run(result)

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        self.folder = pathlib.Path(folder.name)
        os.chdir(self.folder)

    def write(self, name, contents):
        path = self.folder / name
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def succeeds(self, done):
        self.assertEqual(done.returncode, 0, done.stderr[-3000:])
        return done.stdout

    def fails(self, done, *words, status=1):
        self.assertEqual(done.returncode, status, done.stderr[-3000:])
        for word in words:
            self.assertIn(word, done.stderr)
