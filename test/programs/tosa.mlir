// Prints: ( ( 22, 28 ), ( 49, 64 ) ) ( 64, 22, 28, 49, 64, 0 ) 3
func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %a = "tosa.const"() <{values = dense<[[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]]> : tensor<1x2x3xf32>}> : () -> tensor<1x2x3xf32>
  %tall = tosa.const_shape {values = dense<[1, 3, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %b = tosa.reshape %a, %tall : (tensor<1x2x3xf32>, !tosa.shape<3>) -> tensor<1x3x2xf32>
  %c = tosa.matmul %a, %b, %zp, %zp : (tensor<1x2x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %square = vector.transfer_read %c[%c0, %c0, %c0], %pad : tensor<1x2x2xf32>, vector<2x2xf32>
  vector.print %square : vector<2x2xf32>
  %line = tosa.const_shape {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1>
  %flat = tosa.reshape %c, %line : (tensor<1x2x2xf32>, !tosa.shape<1>) -> tensor<4xf32>
  %most = tosa.reduce_max %flat {axis = 0 : i32} : (tensor<4xf32>) -> tensor<1xf32>
  %joined = tosa.concat %most, %flat {axis = 0 : i32} : (tensor<1xf32>, tensor<4xf32>) -> tensor<5xf32>
  %row = vector.transfer_read %joined[%c0], %pad : tensor<5xf32>, vector<6xf32>
  vector.print %row : vector<6xf32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %count = tosa.while_loop (%i = %zero) : (tensor<i32>) -> tensor<i32> {
    %limit = "tosa.const"() <{values = dense<3> : tensor<i32>}> : () -> tensor<i32>
    %more = tosa.greater %limit, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>):
    %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %next = tosa.add %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %next : tensor<i32>
  }
  %three = tensor.extract %count[] : tensor<i32>
  vector.print %three : i32
  return
}
