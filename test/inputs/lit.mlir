// DEFINE: %{options} = top-down=false
// DEFINE: %{compile} = mlir-opt %s --split-input-file \
// DEFINE:   -canonicalize=%{options}
// RUN: %{compile} -allow-unregistered-dialect -verify-diagnostics \
// RUN:   | mlir-opt -cse -allow-unregistered-dialect|FileCheck %s
// REDEFINE: %{options} = max-iterations=3
// RUN: %{compile} --mlir-print-op-generic -allow-unregistered-dialect -verify-diagnostics | FileCheck %s --check-prefixes=GENERIC -DWIDTH=32
// RUN: mlir-opt %s -split-input-file | FileCheck %s > %t

// CHECK-LABEL: func @folds
// CHECK-NEXT: %[[THREE:.*]] = arith.constant 3
// CHECK-NEXT: return %[[THREE]]
// GENERIC: "arith.constant"() <{value = 3 : i[[WIDTH]]}>
func.func @folds() -> i32 {
  %a = arith.constant 1 : i32
  %b = arith.constant 2 : i32
  %c = arith.addi %a, %b : i32
  return %c : i32
}

// -----

// CHECK: "mine.op"
func.func @folds() {
  "mine.op"() : () -> ()
  return
}

// -----

func.func @invalid() -> i32 {
  // expected-error @+1 {{has 0 operands}}
  return
}

// -----

// expected-error @+1 {{this never comes}}
func.func private @valid()
