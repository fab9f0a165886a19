// Prints: ( 5, 5 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %five = arith.constant 5 : i32
  %empty = tensor.empty() : tensor<2xi32>
  %full = linalg.fill ins(%five : i32) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
  %v = vector.transfer_read %full[%c0], %five : tensor<2xi32>, vector<2xi32>
  vector.print %v : vector<2xi32>
  return
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %fill tile_sizes [1] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
