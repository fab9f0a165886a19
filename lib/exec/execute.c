#include "lib/exec/execute.h"

#include "lib/lower/clash.h"
#include "lib/lower/lower.h"
#include "lib/lower/rules.h"
#include "lib/support/json.h"

void executable_clear(Executable *executable) {
  g_clear_pointer(&executable->lowered, plan_unref);
  g_clear_pointer(&executable->signature, record_free);
  g_clear_pointer(&executable->symbol, g_free);
}

static Signature *signature_at(Engine *engine, const Plan *plan, int step, const char *function,
                               GError **error) {
  g_auto(Reply) reply = {0};
  engine_ask(engine, &QUESTION(signature, plan, step, &(Signature){function}), &reply, error);
  return g_steal_pointer(&reply.record);
}

Signature *executable_signature(Engine *engine, const Plan *plan, const char *function,
                                GError **error) {
  // This leaves a checkpoint at the last step, for the question and then for the run.
  if (!engine_reach(engine, plan, plan_length(plan), error))
    return NULL;
  Signature *signature = signature_at(engine, plan, plan_length(plan), function, error);
  if (!signature || !(texts_count(signature->inputs) + texts_count(signature->outputs)))
    return signature;
  // A lowered function's own types are those that it had at the last step where it was not.
  for (int step = plan_length(plan) - 1; step >= 0 && signature->is_lowered; step--) {
    if (!json_object_get(engine_census(engine, plan, step, NULL)->ops, "func.func"))
      continue;
    g_autoptr(GError) missing = NULL;
    Signature *earlier = signature_at(engine, plan, step, signature->function, &missing);
    if (!earlier)
      break;
    record_free(signature);
    signature = earlier;
  }
  return signature;
}

bool executable_prepare(Engine *engine, const Plan *plan, const char *function, bool cautious,
                        Executable *executable, GError **error) {
  const Signature *signature = executable->signature =
      executable_signature(engine, plan, function, error);
  g_autoptr(Renamed) renamed = NULL;
  g_autoptr(Plan) copy = signature ? plan_without_clashes(engine, plan, &renamed, error) : NULL;
  const Census *census = copy ? engine_census(engine, copy, plan_length(copy), error) : NULL;
  if (!census)
    return false;
  executable->symbol =
      g_strdup(json_get_string(renamed->names, signature->function) ?: signature->function);
  executable->call = (Call){*signature, executable->symbol};
  // IR that needs no more steps is not translated just to see that it can be: the JIT does that.
  g_autoptr(json_t) above = ops_above_target(census, "llvm");
  executable->lowered =
      json_object_size(above)
          ? lower_search(engine, copy, (LowerOptions){"llvm", false, cautious}, error)
          : plan_ref(copy);
  return executable->lowered;
}
