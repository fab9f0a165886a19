// Running the session's own pipeline in the place of a lit test's mlir-opt.
#include "lib/worker/ir/manager.h"
#include "lib/worker/ir/watch.h"
#include "lib/worker/lit/stage.h"
#include "lib/worker/mlir/OptFlags.h"

typedef struct {
  Module *module;
  const Source *source;
  const Slice *slice;
  GError *failure;
} Replay;

static void parse_and_run(void *data) {
  Replay *replay = data;
  if (!module_load(replay->module, replay->source, &replay->failure))
    return;
  g_autoptr(Manager) manager = manager_new(replay->module, replay->slice, NULL, &replay->failure);
  if (!manager)
    return;
  if (mlirshPassManagerApplyFlags(manager->handle))
    watch_run(replay->module, manager,
              (WatchOptions){.verifies = replay->module->settings->verifier}, &replay->failure);
  else
    fail(&replay->failure, FAILURE_USAGE, "MLIR refuses the RUN line's flags");
}

bool replay_run(Module *module, const StandIn *stand_in, const char *name, FILE *out,
                GError **error) {
  g_autoptr(Source) source = source_from_text(name, stand_in->text);
  bool verifies = stand_in->verifies;
  MlirshDiagnosticsMode mode = !verifies                 ? MlirshPrintDiagnostics
                               : stand_in->only_expected ? MlirshVerifyExpectedDiagnostics
                                                         : MlirshVerifyDiagnostics;
  if (!mlirshParseFlags(stand_in->flags))
    return fail(error, FAILURE_UNSUPPORTED, "MLIR refuses the RUN line's flags");
  Replay replay = {.module = module, .source = source, .slice = stand_in->slice};
  bool as_expected = true;
  if (verifies || stand_in->merges_errors)
    as_expected = mlirshHandleDiagnostics(module->context, span_of_bytes(source->bytes),
                                          span_of(name), mode, parse_and_run, &replay);
  else
    parse_and_run(&replay);
  if (!as_expected)
    return fail(error, FAILURE_CHECK, "the diagnostics are not those that the test expects");
  if (replay.failure)
    return verifies || fail_with(error, &replay.failure);
  return module_write(module, &stand_in->style, out, error);
}
