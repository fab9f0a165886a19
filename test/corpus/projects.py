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

from harness import BUILD, LLVM, ROOT, Live, call, records

PROGRAMS = ROOT / "test" / "corpus" / "projects"


@dataclasses.dataclass
class Project:
    tool: str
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
        "fir-opt", None, "norm.f90",
        [f"--{name}" for name in """canonicalize simplify-hlfir-intrinsics inline-elementals canonicalize cse
            opt-bufferization inline-hlfir-assign lower-hlfir-ordered-assignments lower-hlfir-intrinsics bufferize-hlfir
            convert-hlfir-to-fir cse canonicalize simplify-intrinsics fir-polymorphic-op cfg-conversion abstract-result
            cg-rewrite external-name-interop target-rewrite fir-to-llvm-ir""".split()],
        "simplify-hlfir-intrinsics", "hlfir.sum", "fir.do_loop", "lower-hlfir-intrinsics",
        ["flang", "-O2", "-S", "-emit-llvm", "-mmlir"], "fir-to-llvm-ir"),
    "iree": Project(
        "iree-opt", "iree-base-compiler", "layer.mlir",
        ["--iree-common-input-transformation-pipeline", "--iree-abi-transformation-pipeline",
         "--iree-global-optimization-transformation-pipeline", "--iree-dispatch-creation-pipeline",
         "--iree-flow-transformation-pipeline"],
        "iree-flow-transformation-pipeline", "flow.dispatch.workgroups", "flow.executable",
        "iree-flow-outline-dispatch-regions",
        ["iree-compile", "--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu",
         "--iree-llvmcpu-target-cpu=generic"], "iree-convert-to-llvm"),
    "torch-mlir": Project(
        "torch-mlir-opt", "torch-mlir", "layer.torch.mlir", ["--torch-backend-to-linalg-on-tensors-backend-pipeline"],
        "convert-torch-to-linalg", "torch.aten.mm", "linalg.matmul", "convert-torch-to-linalg", unfolds=True),
    "heir": Project(
        "heir-opt", "heir-py", "polynomial.mlir", ["--annotate-module=backend=openfhe scheme=bgv", "--mlir-to-bgv"],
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


def tools_of(project, venv):
    if not project.wheel:
        return LLVM / "bin"
    if not (venv / "bin" / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    if not (venv / "bin" / project.tool).exists():
        subprocess.run([venv / "bin" / "pip", "install", "--quiet", project.wheel], check=True)
    return venv / "bin"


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
        for check in (trial.steps_match, trial.diff, trial.blame, trial.suggest, trial.reduce,
                      *([trial.log] if project.compiler else [])):
            try:
                verdict = check()
            except AssertionError as problem:
                verdict = f"FAILED: {problem}"
                failures += 1
            print(f"{name} {check.__name__}: {verdict}", flush=True)
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=f"{', '.join(PROJECTS)}; all by default")
    parser.add_argument("--venv", type=pathlib.Path, default=BUILD / "wheels", help="made if it is missing")
    arguments = parser.parse_args()
    for name in set(arguments.projects) - set(PROJECTS):
        parser.error(f"there is no project '{name}'")
    failures = 0
    for name in arguments.projects or PROJECTS:
        with tempfile.TemporaryDirectory() as folder:
            failures += failures_of(name, arguments.venv.resolve(), pathlib.Path(folder))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
