// Prints: 2.5
!half_steps = !quant.uniform<i8:f32, 0.5>

func.func @restore(%stored: !half_steps) -> f32 {
  %value = quant.dcast %stored : !half_steps to f32
  return %value : f32
}

func.func @main() {
  %value = arith.constant 2.5 : f32
  %stored = quant.qcast %value : f32 to !half_steps
  %back = call @restore(%stored) : (!half_steps) -> f32
  vector.print %back : f32
  return
}
