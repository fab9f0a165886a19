// Computes a matmul in blocks of M rows and N columns, each held in vector registers.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @tidy(%function: !op {transform.readonly}) {
    transform.apply_patterns to %function { transform.apply_patterns.canonicalization } {apply_cse} : !op
    transform.yield
  }

  transform.named_sequence @__transform_main(%module: !op {transform.consumed}) {
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %module : (!op) -> !op
    %panel, %columns = transform.structured.tile_using_for %matmul
        tile_sizes [0, ${N:-16}, 0] : (!op) -> (!op, !op)

    // Copy those columns of the right operand together, so that they stay in the cache.
    %packed, %pad, %unused = transform.structured.pad %panel {
      padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32], padding_dimensions = [0, 1, 2],
      nofold_flags = [0, 1, 0], copy_back_op = "none"
    } : (!op) -> (!op, !op, !op)
    %copy = transform.structured.rewrite_in_destination_passing_style %pad : (!op) -> !op

    %block, %rows = transform.structured.tile_using_for %packed
        tile_sizes [${M:-4}, 0, 0] : (!op) -> (!op, !op)
    %update, %depth = transform.structured.tile_using_for %block
        tile_sizes [0, 0, 1] : (!op) -> (!op, !op)
    transform.structured.vectorize %update : !op

    // Keep the block in registers for the whole of the innermost loop.
    %function = transform.structured.match ops{["func.func"]} in %module : (!op) -> !op
    transform.apply_patterns to %function {
      transform.apply_patterns.vector.transfer_permutation_patterns
      transform.apply_patterns.vector.reduction_to_contract
      transform.apply_patterns.tensor.fold_tensor_subset_ops_into_vector_transfers
    } : !op
    transform.include @tidy failures(propagate) (%function) : (!op) -> ()
    %loops = transform.structured.match ops{["scf.for"]} in %module : (!op) -> !op
    transform.loop.hoist_loop_invariant_subsets %loops : !op

    // On buffers, a slice that is put back where it came from costs nothing.
    %buffers = transform.bufferization.one_shot_bufferize layout{IdentityLayoutMap} %module
        {bufferize_function_boundaries = true} : (!op) -> !op
    %kernel = transform.structured.match ops{["func.func"]} in %buffers : (!op) -> !op
    transform.include @tidy failures(propagate) (%kernel) : (!op) -> ()
    transform.apply_patterns to %kernel {
      transform.apply_patterns.vector.lower_contraction lowering_strategy = "outerproduct"
      transform.apply_patterns.vector.transfer_to_scf full_unroll = true
    } : !op
    transform.bufferization.buffer_loop_hoisting %kernel : !op
    transform.yield
  }
}
