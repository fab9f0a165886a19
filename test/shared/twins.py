"""The property that a resumed session is the session.

Two shells get the same random commands, each in a folder with the same files. One lives throughout. The other is ended
in every way and resumed, and files change while it is away. Their answers and their folders must stay the same. So
must the answers of a third shell, which runs what `export script` wrote.
"""
import os
import pathlib
import re
import shutil
import signal
import tempfile

from harness import INPUTS, records
from prompted import Prompted

FILES = INPUTS / "files"
PADDING = "// padding\n" * 400000  # Such a file is copied in the background.
EDITOR = """#!/bin/sh
if grep -q BROKEN "$1"; then sed -i /BROKEN/d "$1"
elif test -e spoil; then echo BROKEN >> "$1"
else sed -i 's/func.func \\(private \\)*@/&x/' "$1"; fi
"""
MODULES = ["a.mlir", "parts.mlir", "out.mlir", "unregistered.mlir", "big.mlir", "test.mlir"]
QUESTIONS = ["show", "run", "mark", "set", "debug", "ir-printing", "print 0", "print failed", "filecheck", "anchor"]
CHANGES = [
    *["load {module}"] * 3, *["load parts.mlir --chunk {part}"] * 2,
    "load test.mlir --run", "load --log passes.log", "load out.mlirbc", "save out.mlirbc", "reload", "reload",
    "save {module}", "save {module}", "save {module} --force", "print > {module}", "print >> out.mlir",
    "export script op.pdl.mlir", "edit 0", "edit", "edit --discard", "add cse", "add p", "add p{{OP=muli}}", "add q",
    "add func.func(q)", "add foo.bar(cse)", "add fails", "remove", "clear", "anchor func.func", "anchor builtin.module",
    "define p < op.pdl.mlir", "define p < op.pdl.mlir", "define p ! cat", "define p sccp", "define q p{{OP=subi}},cse",
    "define q canonicalize", "define fails ! false", "mark {mark}", "mark {mark}", "goto {mark}", "goto {mark}",
    "set allow-unregistered-dialect {switch}", "set allow-unregistered-dialect {switch}", "set generic {switch}",
    "set verifier {switch}", "set tolerance 0.123456789", "debug push pass-manager", "debug pop"]


def fill(folder):
    shutil.copytree(FILES, folder)
    text = (FILES / "a.mlir").read_text()
    (folder / "big.mlir").write_text(text + PADDING)
    (folder / "test.mlir").write_text('// RUN: mlir-opt %s -allow-unregistered-dialect -cse | FileCheck %s\r\n'
                                      '// CHECK: a.b\r\n"a.b"() : () -> ()\r\n')
    (folder / "passes.log").write_text(f"// -----// IR Dump After CSE (cse) //----- //\nmodule {{\n{text}}}\n")


def change_by_hand(chance, folders):
    name = chance.choice([*MODULES, "op.pdl.mlir", "op.pdl.mlir", "spoil"])
    how = chance.choice(["edit", "edit", "remove", "restore"])
    for folder in folders:
        path, original = folder / name, FILES / name
        if how == "remove":
            path.unlink(missing_ok=True)
        elif how == "restore" and original.exists():
            shutil.copy(original, path)
        else:
            old = path.read_text() if path.exists() else ""
            new = old.replace("${OP:-ori}", "ori") if name == "op.pdl.mlir" else old.replace("addi", "andi")
            path.write_text(new + "// mine\n")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def answer(shell, command):
    ok, output = shell.ask(command)
    return ok, output, re.findall(rb"(?m)^error: .*", shell.screen.replace(b"/steady/", b"/resumed/"))


def check_export(shell, folder):
    ok, script = shell.ask("export script -")
    assert ok, shell.screen
    marks = [line.split()[0] for line in shell.ask("mark")[1].splitlines()]
    questions = ["show", "anchor", "run", "set"]
    there = records(script.removesuffix("run\n"), *questions, *(f"diff {mark} {mark}" for mark in marks), cwd=folder)
    failed = [each for each in there[:-len(questions) - len(marks)] if not each["ok"]]
    assert not failed, (failed, script[-1500:])
    for each in there[-len(questions) - len(marks):]:
        assert shell.ask(each["command"]) == (each["ok"], each["output"]), (each, shell.screen, script[-1500:])


def check(chance, count):
    with tempfile.TemporaryDirectory() as top:
        top = pathlib.Path(top)
        folders = [top / "steady", top / "resumed"]
        for folder in folders:
            fill(folder)
        (top / "editor").write_text(EDITOR)
        (top / "editor").chmod(0o755)
        os.environ.update(EDITOR=str(top / "editor"), VISUAL="")
        flags, commands, history = [], ["define fails ! false", "load a.mlir"], []
        with Prompted(cwd=folders[0]) as steady:
            while len(history) < count:
                with Prompted(*flags, home=top, cwd=folders[1]) as resumed:
                    assert b"missing" not in resumed.screen, resumed.screen
                    commands += [chance.choice(CHANGES + QUESTIONS + ["by hand"] * 6).format(
                        module=chance.choice(MODULES), part=chance.randint(1, 3), mark=chance.choice("ab"),
                        switch=chance.choice(["on", "off"])) for _ in range(chance.choice([1, 3, 12]))]
                    for command in commands:
                        history.append(command)
                        if command == "by hand":
                            change_by_hand(chance, folders)
                            continue
                        answers = answer(steady, command), answer(resumed, command)
                        assert answers[0] == answers[1], (history[-40:], str(answers)[:3000])
                        assert contents(folders[0]) == contents(folders[1]), history[-40:]
                    if chance.random() < 0.3:
                        check_export(resumed, folders[1])
                        check_export(steady, folders[0])
                    resumed.await_copies()
                    if chance.random() < 0.3:
                        change_by_hand(chance, folders)
                    ending = chance.choice([None, signal.SIGKILL, signal.SIGHUP, signal.SIGTERM])
                    history.append(f"ended by {ending}")
                    if ending:
                        resumed.end(ending)
                    else:
                        resumed.leave()
                if chance.random() < 0.3:
                    change_by_hand(chance, folders)
                flags, commands = ["--resume"], chance.sample(QUESTIONS, 3)
    print(f"{count} commands gave the same answers and files in a shell that was resumed again and again")
