// Calls each runtime library that the relocatable archive carries.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %cells = memref.alloc() : memref<3xindex>
  scf.parallel (%i) = (%c0) to (%c3) step (%c1) {
    memref.store %i, %cells[%i] : memref<3xindex>
  }
  %token = async.execute {
    %all = vector.load %cells[%c0] : memref<3xindex>, vector<3xindex>
    vector.print %all : vector<3xindex>
    async.yield
  }
  async.await %token : !async.token
  return
}
