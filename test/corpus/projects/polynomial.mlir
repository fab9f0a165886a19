// x * y + x - y, on secret integers.
func.func @polynomial(%x: i16 {secret.secret}, %y: i16 {secret.secret}) -> i16 {
  %product = arith.muli %x, %y : i16
  %sum = arith.addi %product, %x : i16
  %result = arith.subi %sum, %y : i16
  return %result : i16
}
