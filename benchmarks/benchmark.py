"""Times mlirsh against LLVM's own tools, in alternating pairs, and prints a Markdown table.

Usage: benchmark.py CORPUS [WORD...]    Only the groups named by a WORD are run, if any is given.
"""
import os
import pathlib
import re
import sys
import tempfile

import find_shared  # noqa: F401
import generate
from harness import (ATTACHED, FAULTY, FAULTY_PLUGIN, FILECHECK, INPUTS, LLVM, MLIRSH, OPT, ROOT, RUNNER, RUNTIME,
                     STATIC_OPT, call, cases, memory_by_process, records, triggering)
from kernels import kernels
from measure import GROUPS, Model, Session, after, group, mlir_opt, report, row, script, timed, total
from projects import attached, executed, recorded
from proofs import proofs
from suites import fuzzing, suites
from weights import again, weights

SMALL = INPUTS / "loops.mlir"
SMALL_FUNCTION = """
func.func @sum(%a: i32, %b: i32) -> i32 {
  %two = arith.constant 2 : i32
  %four = arith.addi %two, %two : i32
  %r = affine.for %i = 0 to 20 iter_args(%sum = %a) -> i32 {
    %scaled = arith.muli %b, %four : i32
    %again = arith.muli %b, %four : i32
    %index = arith.index_cast %i : index to i32
    %mixed = arith.xori %index, %again : i32
    %term = arith.maxsi %scaled, %mixed : i32
    %next = arith.addi %sum, %term : i32
    affine.yield %next : i32
  }
  return %r : i32
}
func.func @main() -> i32 {
  %three = arith.constant 3 : i32
  %r = call @sum(%three, %three) : (i32, i32) -> i32
  return %r : i32
}
"""
# Each of them changes SMALL_FUNCTION.
TEN_STEPS = ["cse", "sccp", "func.func(affine-loop-invariant-code-motion)",
             "func.func(affine-loop-unroll{unroll-factor=3})", "lower-affine", "canonicalize", "arith-expand",
             "convert-scf-to-cf", "convert-arith-to-llvm", "convert-cf-to-llvm"]


@group
def small(models):
    baseline = mlir_opt(SMALL, ["canonicalize", "cse"])
    commands = [f"load {SMALL}", "add canonicalize,cse", "run"]
    row("Small one-shot, pipe", script(*commands), baseline, 101)
    row("Small one-shot, -c", timed(MLIRSH, *(word for line in commands for word in ("-c", line))), baseline, 101)
    row("Small one-shot, --json", script(*commands, flags=["--json"]), baseline, 101)
    calls = [f'{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"{name}","arguments":{given}}}}}'
             for name, given in (("load", '{"file":"small.mlir"}'), ("add", '{"pipeline":"canonicalize,cse"}'),
                                 ("run", "{}"))]
    pathlib.Path("small.mlir").write_text(SMALL.read_text())
    row("Small one-shot, --mcp", script(*calls, flags=["--mcp"]), baseline, 101)
    row("Tab, against the shell's start-up", timed(MLIRSH, "--complete", "add func.func(to-ll"),
        timed(MLIRSH, "-c", "quit"), 101)
    row("`passes`, against --list-passes", script("passes"), timed(OPT, "--list-passes"), 51)
    lit = INPUTS / "lit.mlir"
    part = pathlib.Path("part.mlir")
    part.write_text(lit.read_text().split("// -----")[0])
    row("`filecheck`, against mlir-opt and FileCheck", script(f"load {part} --run", "filecheck"),
        timed("sh", "-c", f"{OPT} {part} -canonicalize -cse | {FILECHECK} {part}"), 51)


@group
def cold(models):
    for model in models.values():
        row(f"Cold run, {model.name}", script(*model.load, "run"), model.up_to(None), 11)


@group
def stepped(models):
    for model in (models["DeepSeek"], models["MobileNet"], models["ResNet-50"]):
        baseline = total(*(mlir_opt(f"{number}.mlir" if number else model.path, [step], "-o", f"{number + 1}.mlir")
                           for number, step in enumerate(model.steps)))
        row(f"Stepped, {model.name}", script(*model.stepped(), "run"), baseline, 5)
        row(f"Stepped, against its passes alone, {model.name}", after(model.load[:1], *model.stepped()[1:]),
            lambda: sum(each["seconds"] for each in records(*model.stepped(), "list")[-1]["result"]["steps"]))


@group
def reuse(models):
    for model in (models["DeepSeek"], models["MobileNet"]):
        last = len(model.steps)
        other = [*model.load, f"replace {last} symbol-dce", "run --quiet"]
        change = [f"replace {last} {model.steps[-1]}", "run"]
        timing = records(*other, *change[:1], "run --quiet")[-1]["result"]["timing"]
        assert [each["step"] for each in timing if not each["reused"]] == [last]
        row(f"Change the last pass and print, {model.name}", after(other, *change), model.up_to(None))
        row(f"The same with --json, {model.name}", after(other, *change, flags=["--json"]), model.up_to(None))
        session = Session(*model.ran, "mark all")
        row(f"Undo, goto and rerun, {model.name}",
            lambda: session.time("remove", "undo", "goto all", "run --quiet"), model.up_to(None), 3)
        session.close()


@group
def seeing(models):
    for model in (models["DeepSeek"], models["MobileNet"]):
        last = len(model.steps)
        for step in (1, last // 2, last - 3, last):
            baseline = total(model.up_to(step - 1, "-o", "a"), model.up_to(step, "-o", "b"),
                             timed("diff", "-u", "a", "b", may_fail=True))
            row(f"`diff {step}`, {model.name}", after(model.ran, f"diff {step}"), baseline, 3)
        for step in (1, last):
            row(f"`stats {step}`, {model.name}", after(model.ran, f"stats {step}"), model.up_to(step), 3)
            row(f"`find *.*add* {step}`, {model.name}", after(model.ran, f"find *.*add* {step}"),
                model.up_to(step), 7 if step == 1 else 3)
        plain = after(model.load, "run --quiet")
        row(f"`blame`, against a plain run, {model.name}", after(model.ran, "blame memref.copy"), plain, 3)
        row(f"Traced, against a plain run, {model.name}",
            after([*model.load, "debug push pass-manager greedy-rewriter dialect-conversion"], "run --quiet"), plain, 3)


def attempts(model, last):
    """How many times mlir-opt tries a pattern up to a step."""
    done = call(OPT, model.path, f"--pass-pipeline=builtin.module({','.join(model.steps[:last])})", "-o", os.devnull,
                "--mlir-disable-threading", "--mlir-debug-counter=apply-pattern-skip=0", "--mlir-print-debug-counter")
    return int(re.findall(r"apply-pattern *: *\{(\d+)", done.stderr)[-1])


def rewrite_count(model, step):
    return len(re.findall(rf"^ *{step}\.\d+\b", records(*model.load, f"rewrites {step}")[-1]["output"], re.M))


@group
def inside(models):
    for model in (models["DeepSeek"], models["MobileNet"]):
        counts = {step: rewrite_count(model, step) for step in range(1, len(model.steps) + 1)}
        late = max((step for step in counts if step > len(counts) // 2), key=counts.get)
        for step in sorted({max(counts, key=counts.get), late}):
            before = [model.load[0], *(f"add {each}" for each in model.steps[:step - 1]), "run --quiet",
                      f"add {model.steps[step - 1]}"]
            row(f"`rewrites {step}`, against that step, {model.name}", after(before, f"rewrites {step}"),
                after(before, "run --quiet"), 3)
        middle = counts[late] // 2
        # The counter also counts the attempts of earlier steps, and a conversion that it cuts short fails.
        earlier = attempts(model, late - 1)
        limit = (earlier + attempts(model, late)) // 2
        baseline = total(*(mlir_opt(model.path, model.steps[:late], "--mlir-disable-threading", "-o", name,
                                    f"--mlir-debug-counter=apply-pattern-skip=0,apply-pattern-count={count}",
                                    may_fail=True) for name, count in (("a", limit), ("b", limit + 1))),
                         timed("diff", "-u", "a", "b", may_fail=True))
        for way, k in (("next", middle + 1), ("previous", middle - 1)):
            row(f"`diff {late}.{k}`, the {way} rewrite, {model.name}",
                after([*model.ran, f"diff {late}.{middle}"], f"diff {late}.{k}"), baseline, 3)
    pathlib.Path("guilty.mlir").write_text(generate.rewrites(10_000, guilty=6_180))
    found = records("load guilty.mlir", "add func.func(faulty-patterns)", "check",
                    program=FAULTY)[-1]["result"]["rewrite"]
    assert "AddToSubtract" in found["name"]
    report(f"`check` finds one rewrite among {found['of']:,}, against trying each", found["executions"], found["of"],
           "executions", found["of"] / found["executions"])


@group
def log(models):
    model = models["DeepSeek"]
    dumps = call(OPT, model.path, f"--pass-pipeline=builtin.module({','.join(model.steps)})",
                 "--mlir-print-ir-after-all", "-o", "last.mlir").stderr
    pathlib.Path("log").write_text(dumps[:dumps.index("// -----// IR Dump", 50 << 20)])
    grep = timed("sh", "-c", "grep -c 'IR Dump' log > count")
    row("`load --log` of 50 MB, against 5 greps and a parse", script("load --log log"),
        total(*[grep] * 5, timed(OPT, "last.mlir", "--emit-bytecode")))


@group
def search(models):
    names = [each["name"] for each in records("passes")[0]["result"]["passes"]]
    row("`suggest`, against a loop over mlir-opt", script(f"load {SMALL}", "suggest"),
        total(*(timed("env", "TMPDIR=.", OPT, SMALL, f"--{name}", may_fail=True) for name in names)), 3)
    programs = ROOT / "test" / "programs"
    for name, path in (("a small program", programs / "tosa.mlir"),
                       *((name, models[name].path) for name in ("DeepSeek", "MobileNet"))):
        steps = [each["text"] for each in records("lower", flags=[path])[1]["result"]["added"]]
        row(f"`lower`, against one run of what it finds, {name}", script(f"load {path}", "lower"),
            mlir_opt(path, steps), 3)

    text = pathlib.Path(models["MobileNet"].path).read_text()
    split = text.rindex("  func.func")
    pathlib.Path("planted.mlir").write_text(text[:split] + triggering("crash") + text[split:])
    steps = ["cse", "symbol-dce", "strip-debuginfo", "canonicalize", "func.func(faulty-crash)"]
    commands = ["load planted.mlir", f"add {','.join(steps)}", "reduce"]
    assert records(*commands, program=FAULTY)[-1]["result"]["lines"] <= 15
    row("`reduce` of a crash in MobileNet, against one run", script(*commands, program=FAULTY),
        mlir_opt("planted.mlir", steps, FAULTY_PLUGIN, may_fail=True), 3)

    model = models["MobileNet"]
    row("`bisect`, MobileNet", script(*model.load, "bisect ! ! grep -q llvm.func"),
        total(*(model.up_to(step) for step in range(len(model.steps) - 1))), 3)


@group
def execute(models):
    path = ROOT / "examples" / "matmul.mlir"
    steps = [each["text"] for each in records("lower", flags=[path])[1]["result"]["added"]]
    line = f"{OPT} {path} '--pass-pipeline=builtin.module({','.join(steps)})'"
    baseline = timed("sh", "-c", f"{line} | {RUNNER} -entry-point-result=void --shared-libs={RUNTIME}")
    commands = [f"load {path}", f"add {','.join(steps)}"]
    row("`exec`, against mlir-opt and mlir-runner", script(*commands, "exec"), baseline, 21)
    row("`check`, against those for each step", script(*commands, "check"), total(*[baseline] * (len(steps) + 1)))
    pathlib.Path("small.mlir").write_text(SMALL_FUNCTION)
    lowering = ["lower-affine", "convert-scf-to-cf", "convert-to-llvm", "reconcile-unrealized-casts"]
    each_step = [timed("sh", "-c", f"{OPT} small.mlir '--pass-pipeline=builtin.module("
                       f"{','.join(TEN_STEPS[:count] + lowering)})' | {RUNNER} -entry-point-result=i32")
                 for count in range(len(TEN_STEPS) + 1)]
    row("`check` of a small function through ten steps",
        script("load small.mlir", f"add {','.join(TEN_STEPS)}", "check @sum"), total(*each_step))


@group
def tool(models):
    fir_opt = LLVM / "bin" / "fir-opt"
    call(LLVM / "bin" / "bbc", "-emit-hlfir", INPUTS / "tool" / "arrays.f90", "-o", "arrays.mlir", check=True)
    passes = (INPUTS / "tool" / "flang-passes.txt").read_text().split()
    stepping = total(timed(fir_opt, "arrays.mlir", "-o", "0.mlir"), *(
        timed("sh", "-c", f"{fir_opt} arrays.mlir {' '.join(passes[:n])} -o {n}.mlir; diff {n - 1}.mlir {n}.mlir; :")
        for n in range(1, len(passes) + 1)))
    generate.write_weights("weights.mlir", 50)
    three = ["canonicalize", "cse", "symbol-dce"]
    model = models["DeepSeek"]
    for where, more in (("Inside", []), ("Beside", ["--outside"])):
        flang, upstream = ["--opt", fir_opt, *more], ["--opt", OPT, *more]
        row(f"{where} fir-opt: a whole pipeline",
            script("load arrays.mlir", f"add {' '.join(passes)}", "run", flags=flang),
            timed(fir_opt, "arrays.mlir", *passes), 11)
        row(f"{where} fir-opt: stepping with diffs",
            script("load arrays.mlir", *(f"apply {each}" for each in passes), flags=flang), stepping, 3)
        row(f"{where} mlir-opt: change the last pass and print, DeepSeek",
            after(model.ran, f"replace {len(model.steps)} cse", "run", flags=upstream),
            mlir_opt(model.path, [*model.steps[:-1], "cse"]), 3)
        row(f"{where} mlir-opt: 50 MB of weights through three passes",
            script("load weights.mlir", f"add {','.join(three)}", "run", flags=upstream),
            mlir_opt("weights.mlir", three), 3)
    row("Attached to a tool: change the last pass and print, DeepSeek",
        after(model.ran, f"replace {len(model.steps)} cse", "run", flags=ATTACHED),
        timed(STATIC_OPT, model.path, f"--pass-pipeline=builtin.module({','.join([*model.steps[:-1], 'cse'])})"), 3)


@group
def memory(models):
    for model in (models["DeepSeek"], models["MobileNet"]):
        session = Session(*model.stepped(), "run")
        ours = sum(memory_by_process(session.process.pid))
        session.close()
        peak = int(call("/usr/bin/time", "-f", "%M", OPT, model.path, "-o", os.devnull,
                        f"--pass-pipeline=builtin.module({','.join(model.steps)})").stderr) / 1024
        report(f"Memory after stepping, {model.name}", ours, peak, "MB", peak / ours)


GROUPS.extend((kernels, weights, again, proofs, suites, fuzzing, attached, executed, recorded))


def main(corpus, *words):
    deepseek, mobilenet = cases(pathlib.Path(corpus) / "models")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        pathlib.Path("huge.mlir").write_text(generate.module(functions=1, loops=4000))
        pathlib.Path("many.mlir").write_text(generate.module(functions=4000, loops=1))
        generate.Network(2, inline=False).write("resnet.mlir")
        models = {model.name: model for model in (
            Model("DeepSeek", deepseek["path"], deepseek["pipeline"]),
            Model("MobileNet", mobilenet["path"], mobilenet["pipeline"]),
            Model("ResNet-50", "resnet.mlir", mobilenet["pipeline"]),
            Model("one huge function", "huge.mlir", generate.PIPELINE),
            Model("4,000 functions", "many.mlir", generate.PIPELINE))}
        print("| Work | mlirsh | Baseline | Ratio |\n|---|--:|--:|--:|")
        for each in GROUPS:
            if not words or each.__name__ in words:
                each(models)


if __name__ == "__main__":
    main(*sys.argv[1:])
