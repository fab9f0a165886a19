#include "lib/worker/lit/replay.h"

#include "lib/support/json.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/mlir/Tools.h"

typedef struct {
  Module *module;
  const Source *source;
  json_t *recipe;
  GError *failure;
} Replay;

static void parse_and_run(void *data) {
  Replay *replay = data;
  if (!module_load(replay->module, replay->source, &replay->failure))
    return;
  g_autoptr(Manager) manager =
      manager_new(replay->module, replay->recipe, 0,
                  json_array_size(json_object_get(replay->recipe, "steps")), &replay->failure);
  if (manager && (mlirshPassManagerApplyFlags(manager->handle) ||
                  fail(&replay->failure, FAILURE_USAGE, "MLIR refuses the RUN line's flags")))
    json_decref(runner_run_manager(replay->module, manager, NULL, NULL, &replay->failure));
}

bool replay_run(Module *module, json_t *recipe, Span text, const char *name, FILE *out,
                GError **error) {
  g_autoptr(Source) source = source_from_text(name, text);
  bool verifies = json_get_bool(recipe, "verifies");
  MlirshDiagnosticsMode mode = !verifies ? MlirshPrintDiagnostics
                               : json_get_bool(recipe, "only-expected")
                                   ? MlirshVerifyExpectedDiagnostics
                                   : MlirshVerifyDiagnostics;
  g_autofree const char **flags = json_to_strings(json_object_get(recipe, "flags"));
  if (!mlirshParseFlags(flags))
    return fail(error, FAILURE_UNSUPPORTED, "MLIR refuses the RUN line's flags");
  Replay replay = {module, source, recipe, NULL};
  bool as_expected = true;
  if (verifies || json_get_bool(recipe, "merges-errors"))
    as_expected = mlirshHandleDiagnostics(module->context, span_of_bytes(source->bytes),
                                          span_of(name), mode, parse_and_run, &replay);
  else
    parse_and_run(&replay);
  if (!as_expected)
    return fail(error, FAILURE_CHECK, "the diagnostics are not those that the test expects");
  if (replay.failure)
    return verifies || fail_with(error, &replay.failure);
  return module_print(module, json_object_get(recipe, "style"), text_write, out, NULL, NULL, error);
}
