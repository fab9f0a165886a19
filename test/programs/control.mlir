// Prints: 8 20 6
ml_program.global private mutable @count(dense<5> : tensor<i32>) : tensor<i32>

func.func @main() {
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i32
  %power = scf.while (%n = %one) : (i32) -> i32 {
    %small = arith.cmpi slt, %n, %five : i32
    scf.condition(%small) %n : i32
  } do {
  ^bb0(%n: i32):
    %twice = arith.shli %n, %one : i32
    scf.yield %twice : i32
  }
  vector.print %power : i32
  %which = arith.index_cast %power : i32 to index
  %picked = scf.index_switch %which -> i32
  case 8 {
    %twenty = arith.constant 20 : i32
    scf.yield %twenty : i32
  }
  default {
    scf.yield %one : i32
  }
  vector.print %picked : i32
  %positive = arith.cmpi sgt, %picked, %one : i32
  cf.assert %positive, "it is positive"
  %stored = ml_program.global_load @count : tensor<i32>
  %value = tensor.extract %stored[] : tensor<i32>
  %six = arith.addi %value, %one : i32
  vector.print %six : i32
  return
}
