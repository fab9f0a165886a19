// Prepares GPU kernels for `lower spirv`.
module attributes {transform.with_named_sequence} {
  // convert-gpu-to-spirv takes only the kernels that have this attribute, which no pass adds.
  transform.named_sequence @spirv_entry_points(%root: !transform.any_op {transform.readonly}) {
    %kernels = transform.structured.match ops{["gpu.func"]} attributes {gpu.kernel} in %root
        : (!transform.any_op) -> !transform.any_op
    %abi = transform.param.constant #spirv.entry_point_abi<> -> !transform.any_param
    transform.annotate %kernels "spirv.entry_point_abi" = %abi : !transform.any_op, !transform.any_param
    transform.yield
  }
}
