// Prints: ( 2, 0, 12 ) 2 0.842701
#rows = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>
func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f64
  %dense = arith.constant dense<[[0.0, 1.0], [0.0, 0.0], [4.0, 0.0]]> : tensor<3x2xf64>
  %a = sparse_tensor.convert %dense : tensor<3x2xf64> to tensor<3x2xf64, #rows>
  %x = arith.constant dense<[3.0, 2.0]> : tensor<2xf64>
  %zeros = arith.constant dense<0.0> : tensor<3xf64>
  %y = linalg.matvec ins(%a, %x : tensor<3x2xf64, #rows>, tensor<2xf64>) outs(%zeros : tensor<3xf64>) -> tensor<3xf64>
  %v = vector.transfer_read %y[%c0], %pad : tensor<3xf64>, vector<3xf64>
  vector.print %v : vector<3xf64>
  %entries = sparse_tensor.number_of_entries %a : tensor<3x2xf64, #rows>
  vector.print %entries : index
  %half = index.shru %entries, %c0
  %n = index.casts %half : index to i32
  %two = arith.sitofp %n : i32 to f32
  %one = arith.divf %two, %two : f32
  %erf = math.erf %one : f32
  vector.print %erf : f32
  bufferization.dealloc_tensor %a : tensor<3x2xf64, #rows>
  return
}
