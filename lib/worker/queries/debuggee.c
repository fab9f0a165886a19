#include "lib/worker/queries/debuggee.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "lib/protocol/process.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/dialects.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/worker.h"

static volatile int attached;

/// GDB stops here, where `module` and `pass_manager` can be printed.
static MlirLogicalResult mlirsh_run_step(MlirOperation module, MlirPassManager pass_manager) {
  return mlirPassManagerRunOnOp(pass_manager, module);
}

json_t *debuggee_query(Module *module, json_t *recipe, FILE *out G_GNUC_UNUSED, GError **error) {
  // Yama lets a process be traced only by its ancestors, or by the descendants of one that it
  // names.
  prctl(PR_SET_PTRACER, process_shell_pid());
  g_autoptr(Manager) manager =
      dialects_load(module, recipe, error) ? manager_new(module, recipe, 0, 1, error) : NULL;
  if (!manager)
    return NULL;
  mlirPassManagerEnableVerifier(manager->handle, module->settings->verifier);
  json_decref(worker_pause(json_object()));
  diagnostics_write_plainly();
  while (!attached)
    usleep(1000);
  bool failed = mlirLogicalResultIsFailure(mlirsh_run_step(module->op, manager->handle));
  mlirshFlushOutput();
  _exit(failed);
}

GStrv debuggee_gdb_commands(void) {
  // A job is a fork of the shell, so these addresses are its own too.
  GStrv commands = g_new0(char *, 4);
  commands[0] = g_strdup_printf("set variable *(int *)%p = 1", (void *)&attached);
  commands[1] = g_strdup("tbreak mlirsh_run_step");
  commands[2] = g_strdup("continue");
  return commands;
}
