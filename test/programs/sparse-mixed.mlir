// Prints: 27 12
// The sparsifier lowers neither the power nor the reduction.
#Sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>

func.func @main() {
  %dense = arith.constant dense<[2, 0, 4, 0, 6]> : tensor<5xi32>
  %sparse = sparse_tensor.convert %dense : tensor<5xi32> to tensor<5xi32, #Sparse>
  %entries = sparse_tensor.number_of_entries %sparse : tensor<5xi32, #Sparse>
  %count = arith.index_cast %entries : index to i32
  %power = math.ipowi %count, %count : i32
  vector.print %power : i32

  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %values = sparse_tensor.values %sparse : tensor<5xi32, #Sparse> to memref<?xi32>
  %read = vector.transfer_read %values[%c0], %zero : memref<?xi32>, vector<3xi32>
  %sum = vector.multi_reduction <add>, %read, %zero [0] : vector<3xi32> to i32
  vector.print %sum : i32
  return
}
