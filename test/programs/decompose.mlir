// Prints: ( 0.5, 0.5 ) 3 2 ( 1, 3, 6 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %equal = arith.constant dense<4.0> : tensor<2xf32>
  %pair = tensor.empty() : tensor<2xf32>
  %shares = linalg.softmax dimension(0) ins(%equal : tensor<2xf32>) outs(%pair : tensor<2xf32>) -> tensor<2xf32>
  %read = vector.transfer_read %shares[%c0], %zero : tensor<2xf32>, vector<2xf32>
  vector.print %read : vector<2xf32>

  %row = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %square = tensor.empty() : tensor<2x2xi32>
  %tiles = linalg.pack %row inner_dims_pos = [0] inner_tiles = [2] into %square : tensor<4xi32> -> tensor<2x2xi32>
  %third = tensor.extract %tiles[%c1, %c0] : tensor<2x2xi32>
  vector.print %third : i32
  %flat = tensor.empty() : tensor<4xi32>
  %again = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [2] into %flat : tensor<2x2xi32> -> tensor<4xi32>
  %second = tensor.extract %again[%c1] : tensor<4xi32>
  vector.print %second : i32

  %terms = arith.constant dense<[1, 2, 3]> : vector<3xi32>
  %start = arith.constant dense<0> : vector<i32>
  %sums:2 = vector.scan <add>, %terms, %start {inclusive = true, reduction_dim = 0} : vector<3xi32>, vector<i32>
  vector.print %sums#0 : vector<3xi32>
  return
}
