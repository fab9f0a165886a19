// Prints: 6 42
async.func @answer(%x: i32) -> !async.value<i32> {
  %seven = arith.constant 7 : i32
  %y = arith.muli %x, %seven : i32
  return %y : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %token, %value = async.execute -> !async.value<i32> {
    %sum = scf.for %i = %c0 to %c4 step %c1 iter_args(%s = %zero) -> i32 {
      %n = index.casts %i : index to i32
      %t = arith.addi %s, %n : i32
      scf.yield %t : i32
    }
    async.yield %sum : i32
  }
  %six = async.await %value : !async.value<i32>
  vector.print %six : i32
  %later = async.call @answer(%six) : (i32) -> !async.value<i32>
  %result = async.await %later : !async.value<i32>
  vector.print %result : i32
  return
}
