/* Over 600 global constructors belong to LLVM's optimizer and back ends, which few commands reach.
   They are set aside here, and lib/worker/mlir/LateStart.cpp runs them on first use. */
SECTIONS {
  .late_init_array : {
    mlirshLateStart = .;
    KEEP(*libLLVM*.a:*(EXCLUDE_FILE(*libLLVMSupport.a:* *libLLVMRemarks.a:*) .init_array))
    mlirshLateEnd = .;
  }
} INSERT AFTER .init_array;
