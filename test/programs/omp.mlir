// Prints: 28
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %m = memref.alloc() : memref<8xindex>
  omp.parallel {
    omp.wsloop {
      omp.loop_nest (%i) : index = (%c0) to (%c8) step (%c1) {
        memref.alloca_scope {
          %big = arith.cmpi sgt, %i, %c0 : index
          %v = scf.if %big -> index {
            scf.yield %i : index
          } else {
            scf.yield %c0 : index
          }
          memref.store %v, %m[%i] : memref<8xindex>
        }
        omp.yield
      }
    }
    omp.terminator
  }
  %sum = scf.parallel (%i) = (%c0) to (%c8) step (%c1) init (%c0) -> index {
    %v = memref.load %m[%i] : memref<8xindex>
    scf.reduce(%v : index) {
    ^bb0(%a: index, %b: index):
      %c = index.add %a, %b
      scf.reduce.return %c : index
    }
  }
  vector.print %sum : index
  return
}
