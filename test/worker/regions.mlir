// Ops in one block, in blocks of one region, in exclusive regions, and in regions that follow each other.
func.func @regions(%c: i1, %n: index, %t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %one = arith.constant 1 : index
  %a = scf.if %c -> tensor<4xf32> {
    %0 = tensor.insert %x into %t[%n] : tensor<4xf32>
    %1 = scf.for %i = %one to %n step %one iter_args(%s = %0) -> tensor<4xf32> {
      %2 = scf.if %c -> tensor<4xf32> {
        %3 = tensor.insert %x into %s[%i] : tensor<4xf32>
        scf.yield %3 : tensor<4xf32>
      } else {
        scf.yield %s : tensor<4xf32>
      }
      scf.yield %2 : tensor<4xf32>
    }
    scf.yield %1 : tensor<4xf32>
  } else {
    scf.execute_region {
      cf.cond_br %c, ^left, ^right
    ^left:
      %0 = tensor.extract %t[%n] : tensor<4xf32>
      scf.yield
    ^right:
      scf.yield
    }
    scf.yield %t : tensor<4xf32>
  }
  scf.index_switch %n
  case 0 {
    %0 = tensor.extract %a[%n] : tensor<4xf32>
    scf.yield
  }
  default {
    %0 = tensor.insert %x into %a[%n] : tensor<4xf32>
  }
  %b = scf.while (%s = %a) : (tensor<4xf32>) -> tensor<4xf32> {
    scf.condition(%c) %s : tensor<4xf32>
  } do {
  ^body(%s: tensor<4xf32>):
    %0 = tensor.insert %x into %s[%n] : tensor<4xf32>
    scf.yield %0 : tensor<4xf32>
  }
  return %b : tensor<4xf32>
}
