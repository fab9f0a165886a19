func.func @f(%x: i64, %y: i64) -> i64 {
  %two = arith.constant 2 : i64
  %a = arith.muli %x, %two {faulty.cycle} : i64
  %b = arith.addi %a, %y {faulty.patterns} : i64
  %c = arith.muli %b, %two : i64
  return %c : i64
}
