// Queries that list, build and try passes.
#include "lib/support/sandbox.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/runner.h"

HANDLE_QUERY(list_passes) {
  return module->backend->list_passes(module, out, error);
}

HANDLE_QUERY(run_whole) {
  module_announce_program(module, "running the pipeline");
  return module->backend->run_whole(module, request, out, error);
}

HANDLE_QUERY(build) {
  module_announce(module, 0,
                  request->dumps ? "printing the pass manager" : "reading the pass options");
  return module->backend->build(module, request->slice, request->dumps ? out : NULL, error);
}

HANDLE_QUERY(try_steps) {
  uint64_t before = module->measures.fingerprint.structure;
  if ((request->is_confined && !sandbox_enter(error)) ||
      !runner_run_all(module, request->slice, reply, error))
    return false;
  reply->changed = module->measures.fingerprint.structure != before;
  return !request->must_translate || module_translate(module, module->op, error);
}
