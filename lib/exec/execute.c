#include "lib/exec/execute.h"

#include "lib/lower/clash.h"
#include "lib/lower/lower.h"
#include "lib/lower/rules.h"
#include "lib/support/json.h"
#include "lib/worker/exec/jit.h"

void executable_clear(Executable *executable) {
  g_clear_pointer(&executable->lowered, plan_unref);
  g_clear_pointer(&executable->call, json_decref);
}

static json_t *signature_at(Engine *engine, const Plan *plan, int step, const char *function,
                            GError **error) {
  g_autoptr(json_t) arguments =
      json_pack("{so*}", "function", function ? json_text(function) : NULL);
  g_auto(Reply) reply = {0};
  engine_ask(engine, &(Question){plan, step, jit_query_signature, arguments, .repeatable = true},
             &reply, error);
  return json_deep_copy(reply.value);
}

json_t *executable_signature(Engine *engine, const Plan *plan, const char *function,
                             GError **error) {
  // This leaves a checkpoint at the last step, for the question and then for the run.
  if (!engine_reach(engine, plan, plan_length(plan), error))
    return NULL;
  g_autoptr(json_t) call = signature_at(engine, plan, plan_length(plan), function, error);
  bool has_types = json_array_size(json_object_get(call, "inputs")) ||
                   json_array_size(json_object_get(call, "outputs"));
  // A lowered function's own types are those that it had at the last step where it was not.
  for (int step = plan_length(plan) - 1; has_types && step >= 0 && json_get_bool(call, "lowered");
       step--) {
    if (!json_object_get(json_object_get(engine_census(engine, plan, step, NULL), "ops"),
                         "func.func"))
      continue;
    g_autoptr(GError) missing = NULL;
    g_autoptr(json_t) earlier =
        signature_at(engine, plan, step, json_get_string(call, "function"), &missing);
    if (!earlier)
      break;
    json_object_update(call, earlier);
  }
  return g_steal_pointer(&call);
}

/// The plan's result, in which no definition has a name that the program needs from a library.
static Plan *runnable_copy(Engine *engine, const Plan *plan, json_t *call, GError **error) {
  g_autoptr(json_t) renamed = NULL;
  Plan *copy = plan_rewritten(engine, plan, clash_query_rename, &renamed, error);
  json_object_set(call, "symbol",
                  json_object_get(renamed, json_get_string(call, "function"))
                      ?: json_object_get(call, "function"));
  return copy;
}

bool executable_prepare(Engine *engine, const Plan *plan, const char *function, bool cautious,
                        Executable *executable, GError **error) {
  executable->call = executable_signature(engine, plan, function, error);
  g_autoptr(Plan) copy =
      executable->call ? runnable_copy(engine, plan, executable->call, error) : NULL;
  const json_t *census = copy ? engine_census(engine, copy, plan_length(copy), error) : NULL;
  if (!census)
    return false;
  // IR that needs no more steps is not translated just to see that it can be: the JIT does that.
  g_autoptr(json_t) above = ops_above_target(census, "llvm");
  executable->lowered =
      json_object_size(above)
          ? lower_search(engine, copy, (LowerOptions){"llvm", false, cautious}, error)
          : plan_ref(copy);
  return executable->lowered;
}

Question executable_question(const Executable *executable, Query query) {
  return (Question){executable->lowered, plan_length(executable->lowered), query, executable->call,
                    .has_effects = true};
}
