"""Executing and checking Flang's procedures, and linking static libraries."""
import unittest

from harness import INPUTS, LLVM, Case, call, shell

SCALE = (INPUTS / "verdicts" / "scale.f90").read_text()
MODULE = """module m
  real :: k = 2.0
contains
  subroutine bump(n, x)
    integer :: n
    real :: x(2, 3)
    x(2, 1) = x(1, 3) * k
    n = n + 41
  end subroutine
end module
"""
PRINTS = """subroutine show(x)
  real(8) :: x(2)
  print '(a, f4.1)', 'norm', norm2(x)
end subroutine
"""
GROWS = """integer function grow(n)
  integer :: n
  integer, allocatable :: a(:)
  allocate(a(2))
  a = 1
  a = [a, n, 5]
  grow = sum(a) + size(a)
end function
"""
LOGICALS = """logical function flip(l)
  logical :: l(3)
  flip = l(2)
  l = .not. l
end function
"""


@unittest.skipUnless((LLVM / "bin" / "bbc").exists(), "needs Flang")
class Inside(Case):
    flags = []

    def on(self, fortran, *commands):
        self.succeeds(call(LLVM / "bin" / "bbc", "-emit-hlfir", self.write("t.f90", fortran), "-o", "t.mlir"))
        return shell(*commands, flags=[*self.flags, "--opt", LLVM / "bin" / "fir-opt", "t.mlir"])

    def test_a_function_that_the_lowering_renames(self):
        self.assertEqual(self.succeeds(self.on(SCALE, "exec @_QPf1 2 3")), "78\n")

    def test_a_function_that_a_step_renames(self):
        output = self.succeeds(self.on(SCALE, "add canonicalize", "lower llvm", "exec @_QPf1 2 3", "exec @f1_ 2 3",
                                       "check"))
        self.assertEqual(output.splitlines()[:2], ["78", "78"])
        self.assertRegex(output, r"canonicalize +same")
        self.assertRegex(output, r"external-name-interop +not independently checked")
        self.assertRegex(output, r"fir-to-llvm-ir +not independently checked")

    def test_references_keep_the_order_of_subscripts(self):
        for steps in ([], ["lower llvm"]):
            output = self.succeeds(self.on(MODULE, *steps, "exec @_QMmPbump 1 [[1, 2, 3], [4, 5, 7]]"))
            self.assertIn("%arg0 = dense<42>", output)
            self.assertIn("[6.000000e+00, 5.000000e+00, 7.000000e+00]]", output)

    def test_a_reference_is_an_output(self):
        self.fails(self.on(MODULE, "define wrong ! sed 's/constant 41 /constant 40 /'", "add wrong", "check"),
                   "changes what @_QMmPbump does", "argument 0")

    def test_logicals(self):
        self.assertEqual(self.succeeds(self.on(LOGICALS, "exec @_QPflip [false, true, false]")),
                         "1\n%arg0 = dense<[true, false, true]> : tensor<3xi1>\n")

    def test_what_is_printed_is_shown_and_compared(self):
        self.assertIn("norm 5.0\n", self.succeeds(self.on(PRINTS, "exec @_QPshow [3, 4]")))
        self.fails(self.on(PRINTS, "define wrong ! sed 's/\"norm\"/\"form\"/'", "add wrong", "check"),
                   "and now prints: form")

    def test_the_runtime_frees_what_the_program_allocated(self):
        self.assertRegex(self.succeeds(self.on(GROWS, "add canonicalize", "check @_QPgrow 3")), r"canonicalize +same")

    def test_an_array_of_unknown_size_is_refused(self):
        self.fails(self.on("subroutine s(x)\n  real :: x(:)\n  x = 1\nend subroutine\n", "exec @_QPs"),
                   "!fir.box<!fir.array<?xf32>> cannot be passed")


class Beside(Inside):
    flags = ["--outside"]


class StaticLibrary(Case):
    def test_it_is_linked(self):
        self.succeeds(call("cc", "-fPIC", "-c", self.write("triple.c", "int triple(int x) { return 3 * x; }\n")))
        self.succeeds(call("ar", "rc", "libtriple.a", "triple.o"))
        source = self.write("t.mlir", """func.func private @triple(i32) -> i32
func.func @f(%x: i32) -> i32 {
  %r = call @triple(%x) : (i32) -> i32
  return %r : i32
}
""")
        self.assertEqual(self.succeeds(shell("exec @f 14", flags=["--shared-libs=libtriple.a", source])), "42\n")


if __name__ == "__main__":
    unittest.main()
