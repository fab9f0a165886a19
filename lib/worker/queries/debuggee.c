// A job that waits for a debugger and then runs a step.
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/protocol/process.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/ir/counter.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/dialects.h"
#include "lib/worker/ir/manager.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/ir/uplink.h"
#include "lib/worker/mlir/Pass.h"

/// GDB stops here, where `module` and `pass_manager` can be printed.
static MlirLogicalResult mlirsh_run_step(MlirOperation module, MlirPassManager pass_manager) {
  return mlirPassManagerRunOnOp(pass_manager, module);
}

/// Or here, just before one rewrite. The frames above are those of the pass.
static void mlirsh_before_rewrite(MlirOperation module G_GNUC_UNUSED) {}

static void at_start(void *module) {
  mlirsh_before_rewrite(((const Module *)module)->op);
}

static bool run_to_rewrite(Module *module, const Manager *manager, int start) {
  counter_observe(&(RewriteObserver){.data = module, .start = start, .at_start = at_start});
  g_autoptr(GError) failure = NULL;
  WatchOptions options = {.verifies = module->settings->verifier && manager->pass_count > 1};
  bool ok = counter_run(module, watch_run, manager, options, 0, &(bool){false}, &failure);
  counter_observe(NULL);
  return ok;
}

HANDLE_QUERY(debug) {
  // Yama lets a process be traced only by its ancestors, or by the descendants of one that it
  // names.
  prctl(PR_SET_PTRACER, process_shell_pid());
  if (!dialects_load(module, request->slice, error))
    return false;
  g_autoptr(Manager) manager = manager_new(module, request->slice, NULL, error);
  if (!manager)
    return false;
  mlirPassManagerEnableVerifier(manager->handle,
                                module->settings->verifier && manager->pass_count > 1);
  uplink_pause(module, (Pause){0});
  diagnostics_write_plainly();
  while (!*request->attached)
    usleep(1000);
  bool failed = request->start
                    ? !run_to_rewrite(module, manager, request->start)
                    : mlirLogicalResultIsFailure(mlirsh_run_step(module->op, manager->handle));
  // What a pass has damaged may crash only now, and only if memory is reused as after any step.
  g_clear_pointer(&manager, manager_free);
  if (!failed) {
    g_auto(Census) census = census_take(module);
    failed = !runner_verify(module, &request->slice->steps.at[0], &census);
    if (failed)
      fprintf(stderr, "the verifier rejects the result: %s\n", census.cause);
  }
  mlirshFlushOutput();
  _exit(failed);
}

HANDLE_QUERY(invocation) {
  reply->words =
      (const char *const *)module->backend->command(module, request, &(PrintStyle){0}, error);
  if (reply->words)
    text_write(module->backend->input(module), out);
  return reply->words;
}
