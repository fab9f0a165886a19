func.func @main(%x: i32) -> i32 {
  %y = "demo.scale"(%x) : (i32) -> i32
  return %y : i32
}
