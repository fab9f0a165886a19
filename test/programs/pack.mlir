// Prints: ( ( 1, 2 ), ( 3, 4 ) )
module attributes {transform.with_named_sequence} {
  func.func @main() {
    %c0 = arith.constant 0 : index
    %pad = arith.constant 0 : i32
    %flat = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
    %empty = tensor.empty() : tensor<2x2xi32>
    %packed = linalg.pack %flat inner_dims_pos = [0] inner_tiles = [2] into %empty : tensor<4xi32> -> tensor<2x2xi32>
    %v = vector.transfer_read %packed[%c0, %c0], %pad : tensor<2x2xi32>, vector<2x2xi32>
    vector.print %v : vector<2x2xi32>
    return
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %pack = transform.structured.match ops{["linalg.pack"]} in %root : (!transform.any_op) -> !transform.op<"linalg.pack">
    %a, %b, %c = transform.structured.lower_pack %pack : (!transform.op<"linalg.pack">)
        -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transform.op<"linalg.transpose">)
    transform.yield
  }
}
