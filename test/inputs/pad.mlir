func.func @frame(%image: tensor<4x4xf32>) -> tensor<6x6xf32> {
  %black = arith.constant 0.0 : f32
  %framed = tensor.pad %image low[1, 1] high[1, 1] {
  ^bb0(%y: index, %x: index):
    tensor.yield %black : f32
  } : tensor<4x4xf32> to tensor<6x6xf32>
  return %framed : tensor<6x6xf32>
}
