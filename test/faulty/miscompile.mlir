func.func @main() {
  %lo = arith.constant 1 : index
  %hi = arith.constant 4 : index
  %neg = arith.constant -5 : index
  %zero = arith.constant 0 : i64
  %sum = scf.for %k = %lo to %hi step %lo iter_args(%s = %zero) -> i64 {
    %m = arith.muli %k, %neg : index
    %w = arith.index_cast %m : index to i64
    %t = arith.addi %s, %w {faulty.miscompile} : i64
    scf.yield %t : i64
  }
  vector.print %sum : i64
  return
}
