"""The C, objects, SPIR-V and PTX of math ops and element types: right for their consumer, or refused."""
import ctypes
import itertools
import math
import os
import pathlib
import re
import struct
import unittest

from elementwise import FLOAT_OPS, INTEGER_OPS, LENGTH, Elementwise
from harness import INPUTS, LLVM, Case, Live, call, shell

CC = LLVM / "bin" / "clang"
CODES = {"f16": "e", "f32": "f", "f64": "d", "i1": "?", "i8": "b", "i16": "h", "i32": "i", "i64": "q", "index": "q"}
FLOATS = ([0.0, -0.0, 1e-9, 0.5, -0.5, 2.5, -3.5, 8, math.inf, -math.inf, math.nan, 1e-40],
          [1, -2, 3, 0.25, -1, 2, 3, -0.5, 2, 3, 1, 7])
INTEGERS = ([0, 1, -1, 5, -7, 100, -128, 127, 64, -3, 2, 9], [1, 2, 3, -2, 2, -7, 5, -1, 3, -2, 4, 1])
SHADER = ("#spirv.target_env<#spirv.vce<v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]>, "
          "#spirv.resource_limits<>>")
ROOTS = """gpu.func @roots(%a: memref<8xf32>) kernel
    attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>} {
  %i = gpu.thread_id x
  %x = memref.load %a[%i] : memref<8xf32>
  %y = math.sqrt %x : f32
  memref.store %y, %a[%i] : memref<8xf32>
  gpu.return
}"""


def cases(ops, *types):
    return [Elementwise(op, type) for type in types for op in (ops.split() if isinstance(ops, str) else ops)]


class Consumers(Case):
    def setUp(self):
        super().setUp()
        self.numbers = itertools.count()

    def live(self, **variables):
        return self.enterContext(Live(env={**os.environ, **variables}))

    def save(self, session, text, extension):
        """The name of a new file, and the record of the `save`."""
        stem = f"m{next(self.numbers)}"
        session.ok(f"load {self.write(stem + '.mlir', text)}")
        return stem + extension, session.ask(f"save {stem}{extension}")

    def saved(self, session, text, extension):
        name, record = self.save(session, text, extension)
        self.assertTrue(record["ok"], record)
        return name

    def refusal(self, session, text, extension):
        name, record = self.save(session, text, extension)
        self.assertFalse(record["ok"] or os.path.exists(name))
        return record["error"]["message"]

    def results(self, name, type):
        """Links with libm alone, and runs @f."""
        self.succeeds(call(CC, "-shared", "-fPIC", "-Werror", "-Wl,-z,defs", name, "-lm", "-o", f"{name}.so"))
        layout = f"{LENGTH}{CODES[type]}"
        buffers = [ctypes.create_string_buffer(struct.pack(layout, *values))
                   for values in (FLOATS if type.startswith("f") else INTEGERS)]
        shape = [ctypes.c_long(number) for number in (0, LENGTH, 1)]
        descriptors = [field for each in buffers for field in (each, each, *shape)]
        ctypes.CDLL(self.folder / f"{name}.so").f(*(buffers if name.endswith(".c") else descriptors))
        return struct.unpack_from(layout, buffers[1])

    def assert_near(self, got, wanted):
        for one, other in zip(got, wanted, strict=True):
            self.assertTrue(repr(one) == repr(other) or
                            (isinstance(one, float) and other and math.isclose(one, other, rel_tol=5e-7)),
                            f"{got} is not {wanted}")


class C(Consumers):
    def test_it_computes_what_the_object_does(self):
        session = self.live()
        integer_ops = [op for op in INTEGER_OPS if op != "ipowi"]
        for case in (cases(FLOAT_OPS, "f32") + cases("tanh remf isnormal", "f64", "f16") +
                     cases(integer_ops, "i8", "index") + cases("ctlz absi", "i16", "i32", "i64") +
                     cases("maxsi minui", "i1")):
            with self.subTest(case):
                self.assert_near(*(self.results(self.saved(session, case.text, extension), case.type)
                                   for extension in (".c", ".o")))

    def test_tosa_with_buffers_between_its_ops(self):
        name = self.saved(self.live(), (INPUTS / "kernels" / "tosa-to-c.mlir").read_text(), ".c")
        self.succeeds(call(CC, "-shared", "-fPIC", name, "-o", "blend.so"))
        a, b, out = ((ctypes.c_float * 12)(*values) for values in (range(12), [1] * 12, ()))
        ctypes.CDLL("./blend.so").blend(a, b, out)
        self.assertEqual(list(out), [3 * x - 2 for x in range(12)])

    def test_symbols_after_their_uses_and_with_a_librarys_name(self):
        text = """func.func @div(%i: index) -> i32 { %y = call @select(%i) : (index) -> i32 return %y : i32 }
        func.func private @select(%i: index) -> i32 {
          %g = memref.get_global @table : memref<2xi32>
          %y = memref.load %g[%i] : memref<2xi32>
          return %y : i32
        }
        memref.global "private" constant @table : memref<2xi32> = dense<[4, 9]>"""
        session = self.live()
        self.succeeds(call(CC, "-c", self.saved(session, text, ".cpp")))
        self.succeeds(call(CC, "-shared", "-fPIC", self.saved(session, text, ".c"), "-o", "div.so"))
        self.assertEqual(ctypes.CDLL("./div.so").div(ctypes.c_size_t(1)), 9)

    def test_names_that_no_compiler_takes(self):
        session = self.live()
        for name in ("a.b", "double", "tanh", "expf"):
            self.assertIn(f"rename @{name}", self.refusal(session, f"func.func @{name}() {{ return }}", ".c"))

    def test_bf16_names_the_compilers_that_have_it(self):
        done = shell("save x.c", flags=[self.write("m.mlir", Elementwise("addf", "bf16").text)])
        self.assertIn("needs GCC 13", done.stderr)


class Objects(Consumers):
    def test_a_runtime_library_is_named(self):
        text = "func.func @main() { %x = arith.constant 1.5 : f32 vector.print %x : f32 return }"
        done = shell("save x.o", flags=[self.write("m.mlir", text)])
        folder, library = re.search(r"link it with -L(\S+) (-l\w+)", done.stderr).groups()
        self.succeeds(call(CC, "x.o", f"-L{folder}", library, f"-Wl,-rpath,{folder}"))
        self.assertEqual(call("./a.out").stdout, "1.5\n")

    def test_kernels_are_not_left_out_silently(self):
        self.assertIn("save a .ptx", self.refusal(self.live(), f"gpu.module @k {{ {ROOTS} }}", ".ll"))


class Spirv(Consumers):
    def disassembled(self, session, text, environment="spv1.0"):
        name = self.saved(session, text, ".spv")
        self.succeeds(call("spirv-val", "--target-env", environment, name))
        return self.succeeds(call("spirv-dis", name))

    def test_math_is_valid_and_keeps_types_and_lengths(self):
        session = self.live()
        names = {"f16": "half", "f32": "float", "f64": "double", "i8": "uchar", "i16": "ushort", "i32": "uint",
                 "i64": "ulong", "index": "ulong", "vector<4xf32>": "v4float", "vector<4xi32>": "v4uint"}
        float_ops = [op for op in FLOAT_OPS if op not in ("cbrt", "erfc", "sitofp")]
        for case in (cases(float_ops, "f32") + cases("sqrt trunc isnormal", "f16", "f64", "vector<4xf32>") +
                     cases("absi ctlz cttz", "i8", "i16", "i32", "i64", "index", "vector<4xi32>")):
            with self.subTest(case):
                arrays = re.findall(r"OpTypeArray %(\w+) %uint_(\d+)", self.disassembled(session, case.text))
                self.assertEqual(arrays, [(names[case.type], str(LENGTH))])

    def test_the_formulas_compute_the_op(self):
        """No device is at hand, so the formula runs on the host, with libm for OpenCL's instructions."""
        session = self.live()
        for case in (cases("exp2 log2 log10 expm1 log1p trunc copysign isnormal sincos fpowi", "f32") +
                     cases("ctlz cttz absi", "i8", "i64")):
            with self.subTest(case):
                wanted = self.results(self.saved(session, case.text, ".o"), case.type)
                session.ok("lower spirv")
                steps = [row["text"] for row in session.ok("list")["result"]["steps"]]
                printed = session.ok(f"print {steps.index('gpu.module(math-formulas)') + 1}")["output"]
                session.ok("clear")
                aliases = "\n".join(re.findall(r"(?m)^#map.*", printed))
                head, body = re.search(r"(?s)gpu\.func @\w+(\(.*?\)).*?\n(.*)gpu\.return", printed).groups()
                body = re.sub(r"gpu\.block_id +x", "affine.apply affine_map<(i) -> (i)>(%i)", body)
                for theirs, ours in (("CL.fabs", "absf"), ("CL.pow", "powf"), ("BitCount", "ctpop"), ("CL.", "")):
                    body = body.replace(f"spirv.{theirs}", f"math.{ours}")
                text = f"{aliases} func.func @f{head} {{ affine.for %i = 0 to {LENGTH} {{ {body} }} return }}"
                self.assert_near(self.results(self.saved(session, text, ".o"), case.type), wanted)

    def test_a_type_that_would_become_another_is_refused(self):
        session = self.live()
        for case in cases("addf", "bf16", "f8E5M2", "f128", "vector<4xbf16>") + cases("addi", "i4", "i24", "i128"):
            with self.subTest(case):
                self.assertRegex(self.refusal(session, case.text, ".spv"), r"(?s)has no \w+ \(used at .*in the place")

    def test_a_target_for_shaders_gets_glsl(self):
        session = self.live()
        for text in (f"gpu.module @k [{SHADER}] {{ {ROOTS} }}",
                     f"module attributes {{spirv.target_env = {SHADER}}} {{ gpu.module @k {{ {ROOTS} }} }}"):
            self.assertRegex(self.disassembled(session, text, "vulkan1.1"), r"(?s)GLSL\.std\.450.*LocalSize 8.* Sqrt")
            self.assertIn("capability Float64", self.refusal(session, text.replace("f32", "f64"), ".spv"))


class Rocdl(Consumers):
    def test_ops_that_its_conversion_lacks(self):
        for case in cases("isinf isnormal", "f32") + cases("ipowi", "i32"):
            self.succeeds(shell("lower rocdl", "assert math == 0", flags=[self.write("m.mlir", case.text)]))


class Ptx(Consumers):
    """test/corpus/ptx.py gives these to ptxas, with NVIDIA's libdevice."""

    def library(self, function):
        text = ('target triple = "nvptx64-nvidia-cuda"\n'
                f"define float @{function}(float %x) {{ %y = fmul float %x, 3.0 ret float %y }}\n"
                "define float @unused(float %x) { ret float %x }\n")
        self.succeeds(call(LLVM / "bin" / "llvm-as", "-o", "library.bc", stdin=text))
        return self.folder / "library.bc"

    def ptx(self, session, text):
        code = pathlib.Path(self.saved(session, text, ".ptx")).read_text()
        self.assertNotRegex(code, r"\.extern|unused")
        return code

    def test_exact_ops_need_no_library(self):
        session = self.live(MLIRSH_LIBDEVICE=str(self.library("other")))
        ops = "rsqrt absf fma floor ceil round roundeven trunc copysign isnan isinf isfinite isnormal fpowi"
        for case in cases(ops, "f32", "f64") + cases("absi ipowi", "i32") + cases("div", "complex<f32>"):
            with self.subTest(case):
                self.assertIn(".entry f_kernel", self.ptx(session, case.text))
        for case in cases("sqrt", "f32", "f16", "bf16", "vector<4xf32>"):
            self.assertIn("sqrt.rn.f32", self.ptx(session, case.text))

    def test_the_others_come_from_libdevice_or_are_refused(self):
        session = self.live(MLIRSH_LIBDEVICE=str(self.library("__nv_expf")))
        self.assertIn("0f40400000", self.ptx(session, Elementwise("exp", "f32").text))
        self.assertRegex(self.refusal(session, Elementwise("tanh", "f32").text, ".ptx"),
                         r"(?s)__nv_tanhf.*MLIRSH_LIBDEVICE")

    def test_libdevice_is_found_in_a_toolkit(self):
        os.makedirs("cuda[1]/nvvm/libdevice")
        self.library("__nv_expf").rename("cuda[1]/nvvm/libdevice/libdevice.10.bc")
        session = self.live(MLIRSH_LIBDEVICE="", CUDA_ROOT=str(self.folder / "cuda[1]"))
        self.assertIn("0f40400000", self.ptx(session, Elementwise("exp", "f32").text))

    def test_a_bad_library_is_named(self):
        for path in (self.write("text.bc", "words"), self.folder / "absent.bc"):
            self.assertIn(f"cannot read {path}",
                          self.refusal(self.live(MLIRSH_LIBDEVICE=str(path)), Elementwise("exp", "f32").text, ".ptx"))

    def test_a_kernels_own_library(self):
        calling = ROOTS.replace("math.sqrt %x : f32", "llvm.call @mine(%x) : (f32) -> f32")
        body = f"llvm.func @mine(f32) -> f32 {calling}"
        session = self.live()
        self.assertIn("need mine", self.refusal(session, f"gpu.module @k {{ {body} }}", ".ptx"))
        target = f'#nvvm.target<link = ["{self.library("mine")}"]>'
        self.assertIn("0f40400000", self.ptx(session, f"gpu.module @k [{target}] {{ {body} }}"))

    def test_a_name_that_ptx_does_not_allow(self):
        text = Elementwise("addf", "f32").text.replace("@f", "@a.b")
        self.assertIn("'a.b_kernel'", self.refusal(self.live(), text, ".ptx"))


if __name__ == "__main__":
    unittest.main()
