"""The plugin of examples/plugin, and a module in its dialect."""
from harness import BUILD, ROOT

DEMO = ROOT / "examples" / "plugin" / "demo.mlir"
PLUGIN = BUILD / "test" / "examples" / "plugin" / "libdemo.so"


def plugin_flags(path=PLUGIN):
    return [f"--load-pass-plugin={path}", f"--load-dialect-plugin={path}"]
