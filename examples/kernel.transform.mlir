// Computes a matmul in blocks of M rows and N columns, each held in vector registers.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %module : (!op) -> !op
    %block, %rows, %columns = transform.structured.tile_using_for %matmul
        tile_sizes [${M:-4}, ${N:-16}, 0] : (!op) -> (!op, !op, !op)
    %update, %depth = transform.structured.tile_using_for %block
        tile_sizes [0, 0, 1] : (!op) -> (!op, !op)
    transform.structured.vectorize %update : !op

    // Keep the block in registers for the whole of the innermost loop.
    %function = transform.structured.match ops{["func.func"]} in %module : (!op) -> !op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.transfer_permutation_patterns
      transform.apply_patterns.vector.reduction_to_contract
      transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers
      transform.apply_patterns.canonicalization
    } : !op
    transform.apply_cse to %function : !op
    %loops = transform.structured.match ops{["scf.for"]} in %function : (!op) -> !op
    transform.loop.hoist_loop_invariant_subsets %loops : !op

    transform.apply_patterns to %function {
      transform.apply_patterns.vector.lower_contraction lowering_strategy = "outerproduct"
      transform.apply_patterns.vector.lower_outerproduct
      transform.apply_patterns.canonicalization
    } : !op
    transform.yield
  }
}
