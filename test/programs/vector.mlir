// Prints: ( 3, 12 ) ( ( 0, 3 ), ( 1, 4 ), ( 2, 5 ) ) ( ( 0, 1, 2 ), ( 7, 7, 7 ) ) ( 0, 1, 3 ) ( 0, 1, 2, 3 ) done
memref.global "private" @grid : memref<2x3xi32> = dense<[[0, 1, 2], [3, 4, 5]]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 7 : i32
  %grid = memref.get_global @grid : memref<2x3xi32>
  %v = vector.transfer_read %grid[%c0, %c0], %pad : memref<2x3xi32>, vector<2x3xi32>
  %zeros = arith.constant dense<0> : vector<2xi32>
  %sums = vector.multi_reduction <add>, %v, %zeros [1] : vector<2x3xi32> to vector<2xi32>
  vector.print %sums : vector<2xi32>
  %turned = vector.transpose %v, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  vector.print %turned : vector<3x2xi32>
  %mask = vector.create_mask %c1, %c3 : vector<2x3xi1>
  %top = vector.mask %mask {
    vector.transfer_read %grid[%c0, %c0], %pad : memref<2x3xi32>, vector<2x3xi32>
  } : vector<2x3xi1> -> vector<2x3xi32>
  vector.print %top : vector<2x3xi32>
  %row = vector.extract %v[0] : vector<3xi32> from vector<2x3xi32>
  %first = arith.constant dense<0> : vector<i32>
  %running = vector.shuffle %row, %sums [0, 1, 3] : vector<3xi32>, vector<2xi32>
  vector.print %running : vector<3xi32>
  %steps = vector.step : vector<4xindex>
  vector.print %steps : vector<4xindex>
  vector.print str "done\n"
  return
}
