/* Start-up is mostly page faults, one for each 64 KiB of the program that it touches. This gathers
   the code that registers LLVM's options and MLIR's passes and dialects, which is otherwise spread
   over 100 MB. */
SECTIONS {
  .text.registration : {
    *(.text.startup .text.startup.*)
    *(.text._ZN4llvm2cl* .text._ZNK4llvm2cl* .text._ZN4mlir6detail11PassOptions*)
    *(.text._ZN4mlir*create*Pass* .text._ZN4mlir*register* .text._ZN4mlir15DialectRegistry*)
    *(.text._ZN*4impl*Base* .text._ZNK*4impl*Base* .text._ZN*PassD[02]Ev)
    *(.text._ZNSt17_Function_handlerI*DialectRegistry* .text._ZNSt17_Function_handlerI*PassE*)
    *(.text._ZZN4mlir15DialectRegistry* .text._ZN*DialectExtension*)
  }
} INSERT BEFORE .text;
