"""Steps a program through the pipeline of Flang, IREE, torch-mlir or HEIR, and judges mlirsh by that project's tool.

Flang is Debian's flang-22. The others are their makers' wheels, which pip installs into the folder of --venv.
"""
import argparse
import dataclasses
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

import find_shared  # noqa: F401
from harness import BUILD, INPUTS, LLVM, MLIRSH, ROOT, Live, call, records

PROGRAMS = ROOT / "test" / "corpus" / "projects"
VERDICTS = INPUTS / "verdicts"
TO_LINALG = "torch-backend-to-linalg-on-tensors-backend-pipeline"


@dataclasses.dataclass
class Project:
    tool: str
    way: str  # As --version says it.
    wheel: str
    program: str
    pipeline: list  # As the tool's flags.
    lowering: str  # A step of the pipeline,
    removed: str  # an op that it removes,
    made: str  # and one that no earlier step makes.
    suggested: str  # A pass that removes that op too.
    compiler: list = None  # A driver that logs its passes, and the first pass that makes an llvm.func.
    to_llvm: str = None
    unfolds: bool = False  # Its named pipelines can be read back from --dump-pass-pipeline, pass by pass.


PROJECTS = {
    "flang": Project(
        "fir-opt", "inside", None, "norm.f90",
        [f"--{name}" for name in """canonicalize simplify-hlfir-intrinsics inline-elementals canonicalize cse
            opt-bufferization inline-hlfir-assign lower-hlfir-ordered-assignments lower-hlfir-intrinsics bufferize-hlfir
            convert-hlfir-to-fir cse canonicalize simplify-intrinsics fir-polymorphic-op cfg-conversion abstract-result
            cg-rewrite external-name-interop target-rewrite fir-to-llvm-ir""".split()],
        "simplify-hlfir-intrinsics", "hlfir.sum", "fir.do_loop", "lower-hlfir-intrinsics",
        ["flang", "-O2", "-S", "-emit-llvm", "-mmlir"], "fir-to-llvm-ir"),
    "iree": Project(
        "iree-opt", "attached to", "iree-base-compiler", "layer.mlir",
        ["--iree-common-input-transformation-pipeline", "--iree-abi-transformation-pipeline",
         "--iree-global-optimization-transformation-pipeline", "--iree-dispatch-creation-pipeline",
         "--iree-flow-transformation-pipeline"],
        "iree-flow-transformation-pipeline", "flow.dispatch.workgroups", "flow.executable",
        "iree-flow-outline-dispatch-regions",
        ["iree-compile", "--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu",
         "--iree-llvmcpu-target-cpu=generic"], "iree-convert-to-llvm"),
    "torch-mlir": Project(
        "torch-mlir-opt", "attached to", "torch-mlir", "layer.torch.mlir", [f"--{TO_LINALG}"],
        "convert-torch-to-linalg", "torch.aten.mm", "linalg.matmul", "convert-torch-to-linalg", unfolds=True),
    "heir": Project(
        "heir-opt", "beside", "heir-py", "polynomial.mlir",
        ["--annotate-module=backend=openfhe scheme=bgv", "--mlir-to-bgv"],
        "secret-to-bgv", "mgmt.relinearize", "bgv.relinearize", "secret-to-bgv", unfolds=True),
}


def expect(holds, problem):
    if not holds:
        raise AssertionError(problem)


def output(*argv, **options):
    done = call(*argv, **options)
    expect(done.returncode == 0, f"{shlex.join(map(str, argv))[:300]}: {done.stderr[-1000:]}")
    return done


class Trial:
    """One project, with a shell that holds its program and pipeline."""

    def __init__(self, project, tools, module, shell):
        self.project, self.tools, self.module, self.shell = project, tools, module, shell
        self.tool = tools / project.tool
        shell.ok(f"load {module}")
        shell.ok(f"add {self.unfolded() if project.unfolds else shlex.join(project.pipeline)}")
        self.steps = [row["text"] for row in shell.ok("list")["result"]["steps"]]
        self.lowering = next(number for number, text in enumerate(self.steps, 1) if project.lowering in text)

    def unfolded(self):
        dump = output(self.tool, self.module, *self.project.pipeline, "--dump-pass-pipeline").stderr
        return re.sub(r"\n *", "", re.search(r"(?ms)^builtin\.module\(.*?^\)", dump)[0])

    def by_tool(self, count, *flags):
        return output(self.tool, self.module, f"--pass-pipeline=builtin.module({','.join(self.steps[:count])})",
                      *flags).stdout

    def count(self, op, step):
        return self.by_tool(step, "--mlir-print-op-generic").count(f'"{op}"(')

    def keep(self, count):
        self.shell.ok("clear")
        self.shell.ok(f"add {','.join(self.steps[:count])}")

    def way(self):
        said = output(MLIRSH, "--opt", self.tool, "--version").stdout.strip().split("), ", 1)[1]
        wanted = f"{self.project.way} {self.tool}"
        expect(said.startswith(wanted) if self.project.way == "beside" else said == wanted, said)
        return said

    def rewrites(self):
        step = self.lowering
        count = len(self.shell.ok(f"rewrites {step}")["result"]["rewrites"])
        prints = [self.shell.ok(f"print {step}.{number}")["output"] for number in range(count + 1)]
        expect(prints[0] == self.by_tool(step - 1) and prints[-1] == self.by_tool(step), "its ends are not the tool's")
        return f"step {step} has {count}, with {len(set(prints))} prints; the first and last are the tool's"

    def steps_match(self):
        expect(self.shell.ok("run")["output"] == output(self.tool, self.module, *self.project.pipeline).stdout,
               "the result is not the tool's")
        for number, text in enumerate(["the source", *self.steps]):
            expect(self.shell.ok(f"print {number}")["output"] == self.by_tool(number),
                   f"step {number}, {text}, is not the tool's")
        return f"{len(self.steps)} steps are the tool's, byte for byte"

    def diff(self):
        lines = self.shell.ok(f"diff {self.lowering}")["output"].splitlines()
        for sign, op, step in (("-", self.project.removed, self.lowering - 1), ("+", self.project.made, self.lowering)):
            shown = {line[1:] for line in lines if line[0] == sign and op in line}
            expect(shown and shown <= set(self.by_tool(step).splitlines()), f"it lacks the tool's {sign}{op}")
        return f"{self.project.lowering} turns {self.project.removed} into {self.project.made}"

    def blame(self):
        project, step = self.project, self.lowering
        present = self.shell.ok(f"blame {project.made} {step}")["result"]["present"]
        expect({group["chain"][0]["step"] for group in present} == {step}, f"{project.made}: {present}")
        expect(sum(group["count"] for group in present) == self.count(project.made, step), f"{project.made}: {present}")
        removed = self.shell.ok(f"blame {project.removed} {step}")["result"]["removed"]
        expect(sum(group["count"] for group in removed if group["step"] == step)
               == self.count(project.removed, step - 1), f"{project.removed}: {removed}")
        return f"step {step} made {project.made} and removed {project.removed}"

    def suggest(self):
        self.keep(self.lowering - 1)
        found = [each["text"] for each in self.shell.ok(f"suggest {self.project.removed}")["result"]["suggestions"]]
        expect(any(self.project.suggested in text for text in found), f"{self.project.suggested} is not in {found}")
        before = self.by_tool(self.lowering - 1, "--mlir-print-op-generic")
        after = output(self.tool, f"--pass-pipeline=builtin.module({found[0]})", "--mlir-print-op-generic",
                       stdin=before).stdout
        op = f'"{self.project.removed}"('
        expect(after.count(op) < before.count(op), f"{found[0]} removes no {self.project.removed} in the tool")
        return f"{len(found)} found, the first {found[0]}"

    def reduce(self):
        """From just before the lowering, so that each try starts the tool for few passes."""
        start = self.module.with_name("start.mlir")
        # HEIR misreads its own custom form of secret.generic.
        start.write_text(self.by_tool(self.lowering - 1, "--mlir-print-op-generic"))
        for command in ("clear", f"load {start}", f"add {','.join(self.steps[self.lowering - 1:self.lowering + 1])}"):
            self.shell.ok(command)
        result = self.shell.ok(f"reduce ! ! grep -qF {self.project.made}")["result"]
        small, lines = self.shell.ok("print 0")["output"], self.by_tool(self.lowering - 1).strip().count("\n") + 1
        expect(small.strip().count("\n") + 1 == result["lines"] < lines, f"{lines} lines became {result['lines']}")
        expect(self.project.made in output(self.tool, f"--pass-pipeline={result['pipeline']}", stdin=small).stdout,
               f"the tool makes no {self.project.made} of the result")
        return f"{lines} lines to {result['lines']}, in {result['pipeline']}"

    def log(self):
        compiler, *flags = self.project.compiler
        path = self.module.with_name("compiler.log")
        path.write_text(output(self.tools / compiler, *flags, "--mlir-print-ir-after-all",
                               PROGRAMS / self.project.program, "-o", os.devnull, cwd=path.parent).stderr)
        load, host = f"load --log {path}", ["--opt", self.tool]
        _, listed, bisected = records(load, "list", "bisect ! ! grep -qF llvm.func", flags=host)
        rows, step = listed["result"]["steps"], bisected["result"]["step"]
        expect(rows[step - 1]["text"].split()[0] == self.project.to_llvm, bisected["output"])
        # The module that is put together from parts must be the one that the next, idle pass dumped whole.
        step = next(row["step"] for row, after in zip(rows, rows[1:]) if " on " in row["text"]
                    and row.get("state") == "changed" and " on " not in after["text"]
                    and after.get("state") == "unchanged")
        _, whole, parts, counted, _, live = records(load, f"print {step + 1}", f"print {step}", f"stats {step}",
                                                    f"edit {step}", "run", flags=host,
                                                    env={**os.environ, "VISUAL": "true"})
        expect(live["output"] == output(self.tool, stdin=whole["output"]).stdout, f"edit {step} gives another module")
        returns = sum(count for op, count in counted["result"]["ops"].items() if op.endswith(".return"))
        expect(returns == len(re.findall(r"(?m)^ +(\w+\.)?return\b", parts["output"])) > 0, f"stats {step} miscounts")
        return f"{path.read_text().count('IR Dump After')} dumps are {len(rows)} steps"

    def on(self, name, *commands):
        return records(*commands, flags=["--keep-going", "--opt", self.tool, VERDICTS / name])

    def shared_lowering(self):
        checked = self.on("torch-tanh.mlir", f"add {TO_LINALG}", "check")[-1]
        expect("not independently checked" in checked["output"], checked["output"])
        return f"{TO_LINALG} is not its own witness"

    def both_sides(self):
        steps = "func.func(torch-decompose-complex-ops),torch-backend-to-tosa-backend-pipeline"
        *_, before, _, after, checked = self.on("torch-amax-inf.mlir", "exec @top -inf", f"add {steps}",
                                                "exec @top -inf", "check")
        expect("[-inf, -inf]" in before["output"] and "-3.4028235e+38" in after["output"], f"{before} {after}")
        expect("was -inf" in checked.get("error", {}).get("message", ""), str(checked))
        return "`check` finds that the max of -inf is finite after the lowering to TOSA"

    def consistent_shapes(self):
        *_, reduced, small = self.on("pool-ceil.mlir", f"add torch-onnx-to-torch-backend-pipeline,{TO_LINALG}",
                                     "reduce", "print 0")
        expect(reduced["ok"], reduced)
        pool = next(line for line in small["output"].splitlines() if "pool" in line.lower() and "torch." in line
                    and "func.func" not in line)
        expect("[1,2,5]" in pool and "[1,2,4]" in pool and "torch.constant.int 2" in small["output"], small["output"])
        return "the pool keeps the sizes and the window that fit each other"


def installed(venv, wheel, program):
    """The folder of programs of a virtual environment that has the wheel, of which `program` is one."""
    if not (venv / "bin" / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    if not (venv / "bin" / program).exists():
        subprocess.run([venv / "bin" / "pip", "install", "--quiet", wheel], check=True)
    return venv / "bin"


def tools_of(project, venv):
    return installed(venv, project.wheel, project.tool) if project.wheel else LLVM / "bin"


def failures_of(name, venv, folder):
    project = PROJECTS[name]
    tools, module = tools_of(project, venv), folder / "program.mlir"
    if project.program.endswith(".f90"):
        output(tools / "bbc", "-emit-hlfir", PROGRAMS / project.program, "-o", module, cwd=folder)
    else:
        module.write_text((PROGRAMS / project.program).read_text())
    failures = 0
    with Live("--opt", tools / project.tool, cwd=folder) as shell:
        trial = Trial(project, tools, module, shell)
        for check in (trial.way, trial.steps_match, trial.diff, trial.blame,
                      *([trial.rewrites] if project.way != "beside" else []), trial.suggest, trial.reduce,
                      *([trial.log] if project.compiler else []),
                      *([trial.shared_lowering, trial.both_sides, trial.consistent_shapes]
                        if name == "torch-mlir" else [])):
            try:
                verdict = check()
            except AssertionError as problem:
                verdict = f"FAILED: {problem}"
                failures += 1
            print(f"{name} {check.__name__}: {verdict}", flush=True)
    return failures


def chosen(description, names):
    """The projects that the command line names, and the folder of their wheels."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=f"{', '.join(names)}; all by default")
    parser.add_argument("--venv", type=pathlib.Path, default=BUILD / "wheels", help="made if it is missing")
    arguments = parser.parse_args()
    for name in set(arguments.projects) - set(names):
        parser.error(f"there is no project '{name}'")
    return arguments.projects or names, arguments.venv.resolve()


def judge_each(description, checks):
    """Gives each chosen check a new shell, the wheels and a folder. The result is the exit status."""
    names, venv = chosen(description, checks)
    failures = 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder, Live(cwd=folder) as shell:
            try:
                verdict = checks[name](shell, venv, pathlib.Path(folder))
            except AssertionError as problem:
                verdict = f"FAILED: {problem}"
                failures += 1
        print(f"{name}: {verdict}", flush=True)
    return 1 if failures else 0


def main():
    names, venv = chosen(__doc__, PROJECTS)
    failures = 0
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            failures += failures_of(name, venv, pathlib.Path(folder))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
