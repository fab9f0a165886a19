// Takes apart the ops that MLIR can lower only with a transform schedule. `lower` uses it, and so
// can mlir-opt: transform-preload-library, then transform-interpreter{entry-point=decompose}.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @decompose(%root: !transform.any_op {transform.readonly}) {
    %softmax = transform.structured.match ops{["linalg.softmax"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %0 = transform.structured.decompose_interface %softmax : (!transform.any_op) -> !transform.any_op

    %pack = transform.structured.match ops{["linalg.pack"]} in %root
        : (!transform.any_op) -> !transform.op<"linalg.pack">
    %1:3 = transform.structured.lower_pack %pack {lowerPadLikeWithInsertSlice = false}
        : (!transform.op<"linalg.pack">)
        -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">,
            !transform.op<"linalg.transpose">)

    %unpack = transform.structured.match ops{["linalg.unpack"]} in %root
        : (!transform.any_op) -> !transform.op<"linalg.unpack">
    %2:4 = transform.structured.lower_unpack %unpack {lowerUnpadLikeWithExtractSlice = false}
        : (!transform.op<"linalg.unpack">)
        -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
            !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)

    %winograd = transform.structured.match ops{["linalg.winograd_filter_transform",
        "linalg.winograd_input_transform", "linalg.winograd_output_transform"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %3 = transform.structured.decompose_winograd_op %winograd : (!transform.any_op) -> !transform.any_op

    %scan = transform.structured.match ops{["vector.scan"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %functions = transform.get_parent_op %scan {isolated_from_above, deduplicate}
        : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.vector.lower_scan
    } : !transform.any_op
    transform.yield
  }

  // As convert-math-to-llvm, but it leaves the two ops that the pass only approximates.
  transform.named_sequence @math_intrinsics(%root: !transform.any_op {transform.readonly}) {
    %math = transform.structured.match ops{["func.func", "llvm.func"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.apply_conversion_patterns to %math {
      transform.apply_conversion_patterns.dialect_to_llvm "math"
    } with type_converter {
      transform.apply_conversion_patterns.memref.memref_to_llvm_type_converter
    } {legal_dialects = ["llvm"], legal_ops = ["math.expm1", "math.log1p"], partial_conversion}
        : !transform.any_op
    transform.yield
  }
}
