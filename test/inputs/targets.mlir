// Passes on this module call into LLVM's optimizer and back ends.
module attributes {gpu.container_module, llvm.target = #llvm.target<triple = "x86_64-unknown-linux", chip = "skylake">} {
  gpu.module @kernels [#nvvm.target<O = 3>] {
    llvm.func @count(%out: !llvm.ptr, %n: i32) attributes {gpu.kernel} {
      %zero = llvm.mlir.constant(0 : i32) : i32
      %one = llvm.mlir.constant(1 : i32) : i32
      llvm.br ^loop(%zero : i32)
    ^loop(%i: i32):
      %slot = llvm.getelementptr %out[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
      llvm.store %i, %slot : i32, !llvm.ptr
      %next = llvm.add %i, %one : i32
      %more = llvm.icmp "slt" %next, %n : i32
      llvm.cond_br %more, ^loop(%next : i32), ^done
    ^done:
      llvm.return
    }
  }
}
