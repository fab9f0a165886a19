// Prints: 9
// Without convert-elementwise-to-linalg this still lowers, but the product is lost.
ml_program.global private mutable @state(dense<3> : tensor<1xi32>) : tensor<1xi32>

func.func @main() {
  %old = ml_program.global_load @state : tensor<1xi32>
  %square = arith.muli %old, %old : tensor<1xi32>
  ml_program.global_store @state = %square : tensor<1xi32>
  %new = ml_program.global_load @state : tensor<1xi32>
  %c0 = arith.constant 0 : index
  %value = tensor.extract %new[%c0] : tensor<1xi32>
  vector.print %value : i32
  return
}
