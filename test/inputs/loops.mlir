func.func @scale(%row: memref<16xf32>, %by: f32) {
  %zero = arith.constant 0 : index
  %unused = arith.constant 7 : i32
  affine.for %i = 0 to 16 {
    %at = arith.addi %i, %zero : index
    %x = memref.load %row[%at] : memref<16xf32>
    %a = arith.mulf %x, %by : f32
    %b = arith.mulf %x, %by : f32
    %sum = arith.addf %a, %b : f32
    memref.store %sum, %row[%at] : memref<16xf32>
  }
  return
}

func.func @twice(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %also = arith.constant 1 : i32
  %a = arith.addi %x, %one : i32
  %b = arith.addi %a, %also : i32
  return %b : i32
}
