#include "lib/lit/replay.h"

#include <unistd.h>

#include "lib/capi/Tools.h"
#include "lib/ir/runner.h"
#include "lib/support/json.h"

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

json_t *replay_query(Module *module, json_t *recipe, FILE *out, GError **error) {
  Span text = span_of(json_get_string(recipe, "text"));
  g_autoptr(Source) source = source_from_text(json_get_string(recipe, "name"), text);
  bool verifies = json_get_bool(recipe, "verifies"),
       merges = json_get_bool(recipe, "merges-errors") && !verifies,
       expects_failure = json_get_bool(recipe, "expects-failure");
  MlirshDiagnosticsMode mode = !verifies ? MlirshPrintDiagnostics
                               : json_get_bool(recipe, "only-expected")
                                   ? MlirshVerifyExpectedDiagnostics
                                   : MlirshVerifyDiagnostics;
  g_autofree const char **flags = json_to_strings(json_object_get(recipe, "flags"));
  if (!mlirshParseFlags(flags) && !fail(error, FAILURE_USAGE, "MLIR refuses the RUN line's flags"))
    return NULL;
  dup2(fileno(out), STDOUT_FILENO);
  if (merges)
    dup2(fileno(out), STDERR_FILENO);
  Replay replay = {module, source, recipe, NULL};
  bool as_expected = true;
  if (verifies || merges)
    as_expected = mlirshHandleDiagnostics(module->context, text, span_of(source->name), mode,
                                          parse_and_run, &replay);
  else
    parse_and_run(&replay);

  bool succeeded = verifies ? as_expected : !replay.failure;
  if (succeeded && expects_failure)
    fail(error, FAILURE_CHECK, "the passes succeed, but the RUN line's `not` expects a failure");
  else if (!succeeded && !expects_failure && verifies)
    fail(error, FAILURE_CHECK, "the diagnostics are not those that the test expects");
  else if (!succeeded && !expects_failure)
    fail_with(error, &replay.failure);
  if (*error || replay.failure)
    return *error ? NULL : json_object();
  return json_get_bool(recipe, "translates")
             ? module_query_llvm_ir(module, NULL, out, error)
             : module_query_print(module, json_object_get(recipe, "style"), out, error);
}
