// Prints: 30 3 1 14
func.func @main() {
  %m = memref.alloc() : memref<4x4xi32, affine_map<(d0, d1) -> (d0 floordiv 2, d1, d0 mod 2)>>
  %zero = arith.constant 0 : i32
  affine.parallel (%i, %j) = (0, 0) to (4, 4) {
    %n = affine.apply affine_map<(a, b) -> (a * 4 + b)>(%i, %j)
    %v = arith.index_cast %n : index to i32
    affine.store %v, %m[%i, %j] : memref<4x4xi32, affine_map<(d0, d1) -> (d0 floordiv 2, d1, d0 mod 2)>>
  }
  %trace = affine.for %i = 0 to 4 iter_args(%sum = %zero) -> i32 {
    %v = affine.load %m[%i, %i] : memref<4x4xi32, affine_map<(d0, d1) -> (d0 floordiv 2, d1, d0 mod 2)>>
    %next = arith.addi %sum, %v : i32
    affine.yield %next : i32
  }
  vector.print %trace : i32
  %flat = arith.index_cast %trace : i32 to index
  %parts:2 = affine.delinearize_index %flat into (4, 9) : index, index
  vector.print %parts#0 : index
  %least = affine.min affine_map<(a) -> (a, 1)>(%parts#1)
  vector.print %least : index
  %again = affine.linearize_index [%parts#0, %least] by (5, 3) : index
  %more = affine.apply affine_map<(a) -> (a + 4)>(%again)
  vector.print %more : index
  return
}
