// x + x becomes x << 1. Use it with: define double < examples/double.pdl.mlir
pdl.pattern @add_to_shift : benefit(1) {
  %i32 = type : i32
  %x = operand : %i32
  %sum = operation "arith.addi"(%x, %x : !pdl.value, !pdl.value) -> (%i32 : !pdl.type)
  rewrite %sum {
    %value = attribute = 1 : i32
    %constant = operation "arith.constant" {"value" = %value} -> (%i32 : !pdl.type)
    %one = result 0 of %constant
    %shift = operation "arith.shli"(%x, %one : !pdl.value, !pdl.value) -> (%i32 : !pdl.type)
    replace %sum with %shift
  }
}
