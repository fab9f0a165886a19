func.func @maybe_square(%row: memref<12xf32>, %on: i1, %other: f32) {
  affine.for %k = 0 to 12 {
    %x = affine.load %row[%k] : memref<12xf32>
    %y = scf.if %on -> f32 {
      %sq = arith.mulf %x, %x : f32
      scf.yield %sq : f32
    } else {
      scf.yield %other : f32
    } {faulty.invalid}
    affine.store %y, %row[%k] : memref<12xf32>
  }
  return
}
