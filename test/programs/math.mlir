// Prints: 0.842701 81 3 ( 2, -1 ) 5 -4 0.5 2
func.func @compute(%one: f32, %three: i32, %v: vector<2xf32>) {
  %erf = math.erf %one : f32
  vector.print %erf : f32
  %four = arith.constant 4 : i32
  %power = math.ipowi %three, %four : i32
  vector.print %power : i32
  %many = arith.constant 27.0 : f32
  %product = arith.mulf %many, %one : f32
  %root = math.cbrt %product : f32
  vector.print %root : f32
  %rounded = math.roundeven %v : vector<2xf32>
  vector.print %rounded : vector<2xf32>
  %re = arith.sitofp %three : i32 to f32
  %im = arith.sitofp %four : i32 to f32
  %z = complex.create %re, %im : complex<f32>
  %size = complex.abs %z : complex<f32>
  vector.print %size : f32
  %minus = arith.constant -11 : i32
  %floor = arith.floordivsi %minus, %three : i32
  vector.print %floor : i32
  %half = arith.constant 0.5 : f32
  %low = arith.constant 0.0 : f32
  %clamped = math.clampf %one to [%low, %half] : f32
  vector.print %clamped : f32
  %narrow = arith.truncf %one : f32 to bf16
  %twice = arith.addf %narrow, %narrow : bf16
  %wide = arith.extf %twice : bf16 to f32
  vector.print %wide : f32
  return
}

func.func @main() {
  %one = arith.constant 1.0 : f32
  %three = arith.constant 3 : i32
  %v = arith.constant dense<[2.5, -0.7]> : vector<2xf32>
  call @compute(%one, %three, %v) : (f32, i32, vector<2xf32>) -> ()
  return
}
