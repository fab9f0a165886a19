func.func @clear(%row: memref<12xi16>) {
  %z = arith.constant 0 : i16
  affine.for %k = 0 to 12 {
    affine.store %z, %row[%k] {faulty.crash} : memref<12xi16>
  }
  return
}
