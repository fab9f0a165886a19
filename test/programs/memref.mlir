// Prints: 6 4 2 3
memref.global "private" @table : memref<2x4xi32> = dense<[[0, 1, 2, 3], [4, 5, 6, 7]]>
memref.global "private" constant @shape : memref<2xindex> = dense<[4, 2]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %table = memref.get_global @table : memref<2x4xi32>
  %odd = memref.subview %table[0, 0] [2, 2] [1, 2] : memref<2x4xi32> to memref<2x2xi32, strided<[4, 2]>>
  %a = memref.load %odd[%c1, %c1] : memref<2x2xi32, strided<[4, 2]>>
  vector.print %a : i32
  %flat = memref.collapse_shape %table [[0, 1]] : memref<2x4xi32> into memref<8xi32>
  %copy = bufferization.clone %flat : memref<8xi32> to memref<8xi32>
  %longer = memref.realloc %copy : memref<8xi32> to memref<16xi32>
  %c4 = arith.constant 4 : index
  %b = memref.load %longer[%c4] : memref<16xi32>
  vector.print %b : i32
  %shape = memref.get_global @shape : memref<2xindex>
  %tall = memref.reshape %table(%shape) : (memref<2x4xi32>, memref<2xindex>) -> memref<4x2xi32>
  %c = memref.load %tall[%c1, %c0] : memref<4x2xi32>
  vector.print %c : i32
  %one = arith.constant 1 : i32
  %old = memref.atomic_rmw addi %one, %tall[%c1, %c0] : (i32, memref<4x2xi32>) -> i32
  %d = memref.load %tall[%c1, %c0] : memref<4x2xi32>
  vector.print %d : i32
  %yes = arith.constant true
  bufferization.dealloc (%longer : memref<16xi32>) if (%yes)
  return
}
