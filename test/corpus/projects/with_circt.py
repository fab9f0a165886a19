"""Runs passes on a small circuit through CIRCT's Python bindings."""
import circt
from circt.ir import Context, Module
from circt.passmanager import PassManager

with Context() as context:
    circt.register_dialects(context)
    module = Module.parse("""hw.module @top(in %a: i8, out b: i8) {
      %zero = hw.constant 0 : i8
      %sum = comb.add %a, %zero : i8
      hw.output %sum : i8
    }""")
    PassManager.parse("builtin.module(hw.module(canonicalize,cse))").run(module.operation)
    print(module)
