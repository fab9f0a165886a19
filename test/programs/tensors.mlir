// Prints: ( 9, 4, 8, 1, 2, 9 ) ( 0, 1, 4, 9 ) 3
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %nine = arith.constant 9 : i32
  %start = arith.constant dense<[1, 2]> : tensor<2xi32>
  %doubled = scf.for %i = %c0 to %c2 step %c1 iter_args(%t = %start) -> tensor<2xi32> {
    %sum = arith.addi %t, %t : tensor<2xi32>
    %fresh = bufferization.alloc_tensor() copy(%sum) : tensor<2xi32>
    scf.yield %fresh : tensor<2xi32>
  }
  %both = tensor.concat dim(0) %doubled, %start : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %padded = tensor.pad %both low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %nine : i32
  } : tensor<4xi32> to tensor<6xi32>
  %all = vector.transfer_read %padded[%c0], %nine : tensor<6xi32>, vector<6xi32>
  vector.print %all : vector<6xi32>
  %empty = tensor.empty() : tensor<4xi32>
  %squares = scf.forall (%i) in (4) shared_outs(%out = %empty) -> tensor<4xi32> {
    %n = arith.index_cast %i : index to i32
    %square = arith.muli %n, %n : i32
    %cell = tensor.from_elements %square : tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %cell into %out[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  %read = vector.transfer_read %squares[%c0], %nine : tensor<4xi32>, vector<4xi32>
  vector.print %read : vector<4xi32>
  %none = arith.constant dense<0> : tensor<i32>
  %total = linalg.reduce { arith.addi } ins(%start : tensor<2xi32>) outs(%none : tensor<i32>) dimensions = [0]
  %three = tensor.extract %total[] : tensor<i32>
  vector.print %three : i32
  return
}
