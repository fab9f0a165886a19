func.func @square(%x: i16) -> i16 {
  %y = arith.muli %x, %x {faulty.hang} : i16
  return %y : i16
}
