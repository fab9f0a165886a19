"""A `define !` program runs again when a path that it looked at has changed, and only then."""
import os
import shlex
import unittest

from harness import Case, Live


class Looks(Case):
    def setUp(self):
        super().setUp()
        self.write("m.mlir", 'module attributes {a.seen = "SEEN"} {}')
        for folder in "one", "two":
            os.mkdir(folder)
            self.write(f"{folder}/file", folder)

    def outputs(self, look, change):
        """What the step gives before and after `change`, and how often the program ran."""
        self.write("runs", "")
        with Live("m.mlir") as live:
            live.receive()
            live.ok(f'define p ! echo >> runs; sed "s|SEEN|$({look})|"')
            live.ok("add p")
            before = live.ok("print")["output"]
            live.ok(f"! sh -c {shlex.quote(change)}")
            return before, live.ok("print")["output"], os.path.getsize("runs")

    def test_each_way_to_look(self):
        for start, look, change in (
                ("ln -s absent link", "readlink link", "ln -sfn other link"),
                ("ln -s one link", "readlink link", "ln -sfn two link"),
                ("ln -s one link", "realpath link/file", "ln -sfn two link"),
                ("ln -s one link", "cd -P link && cat file", "ln -sfn two link"),
                ("ln -s one link", "stat -c %i link/", "ln -sfn two link"),
                ("true", "test -L link && echo yes", "ln -s absent link"),
                ("true", "test -x one/file && echo yes", "chmod +x one/file"),
                ("true", "stat -c %a one", "chmod 701 one"),
                ("true", "stat -c %Y one", "touch -d 2001-01-01 one"),
                ("true", "echo one/*", "touch one/more")):
            with self.subTest(look):
                os.system(f"rm -f link; {start}")
                before, after, runs = self.outputs(look, change)
                self.assertNotEqual(before, after)
                self.assertEqual(runs, 2)

    def test_other_files_do_not_matter(self):
        before, after, runs = self.outputs("realpath one/file", "touch new one/new")
        self.assertEqual((after, runs), (before, 1))


if __name__ == "__main__":
    unittest.main()
