#include "lib/exec/call.h"

#include "lib/exec/handover.h"
#include "lib/support/interrupt.h"

enum { EFFORT = 4000 };

void prepared_call_clear(PreparedCall *program) {
  executable_clear(&program->executable);
  g_clear_pointer(&program->functions, record_free);
  g_clear_pointer(&program->arguments, record_free);
  g_clear_pointer(&program->doubt, g_free);
}

static SampleSets *ask_for_one(Engine *engine, const Plan *plan, Callee callee,
                               const char *const *literals, int effort, GError **error) {
  SampleRequest request = {{&callee, 1}, literals, effort, .wants_one = true};
  g_auto(Reply) reply = {0};
  engine_ask(engine, &QUESTION(sample, plan, plan_length(plan), &request), &reply, error);
  return g_steal_pointer(&reply.record);
}

/// Null if the guards cannot be run on this function.
static SampleSets *search_under_guards(Engine *engine, const Plan *plan,
                                       const FunctionInfo *function, const char *const *literals) {
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "choosing arguments,", 0);
  g_auto(Executable) guarded = {0};
  g_autoptr(GError) failure = NULL;
  if (!executable_prepare(engine, plan, STRINGS(function->name), LOWER_GUARDED, &guarded, &failure))
    return NULL;
  return ask_for_one(engine, guarded.lowered, executable_callee(&guarded, function, NULL), literals,
                     EFFORT, &failure);
}

static bool choose_arguments(Engine *engine, const Plan *plan, const FunctionInfo *function,
                             const char *const *literals, PreparedCall *program, GError **error) {
  g_autoptr(Plan) held = plan_hand_over(engine, plan, plan_length(plan), error);
  program->arguments =
      held ? ask_for_one(engine, held, (Callee){*function}, literals, 0, error) : NULL;
  if (!program->arguments)
    return false;
  const char *obstacle = program->arguments->each.at[0].obstacle;
  if (obstacle)
    return fail(error, FAILURE_UNSUPPORTED, "%s", obstacle);
  g_autoptr(SampleSets) guarded = function->needs_choosing && !function->is_model
                                      ? search_under_guards(engine, plan, function, literals)
                                      : NULL;
  const Samples *found = guarded ? guarded->each.at : &(Samples){0};
  if (found->valid.count) {
    record_free(program->arguments);
    program->arguments = g_steal_pointer(&guarded);
  } else if (found->is_out_of_bounds) {
    return fail(error, FAILURE_USAGE,
                found->set_aside > 1 ? "no arguments were found that fit @%s: %s"
                                     : "these arguments do not fit @%s: %s",
                function->name, found->reason);
  } else {
    program->doubt = g_strdup(found->reason);
  }
  return interrupt_check(error);
}

bool call_prepare(Engine *engine, const Plan *plan, CallOrder order, PreparedCall *program,
                  GError **error) {
  const char *const *literals = order.literals;
  program->functions = functions_of(engine, plan, error);
  const FunctionInfo *function =
      program->functions ? functions_choose(program->functions, order.function, error) : NULL;
  if (!function)
    return false;
  if (function->obstacle)
    return fail(error, FAILURE_UNSUPPORTED, "@%s cannot be executed: %s", function->name,
                function->obstacle);
  if (!function_check_memory(function, engine_settings(engine), error))
    return false;
  if (texts_count(function->inputs) + texts_count(literals) &&
      !choose_arguments(engine, plan, function, literals, program, error))
    return false;
  unsigned how =
      function->is_model && !order.is_as_written ? LOWER_CHECKED | LOWER_AS_MODEL : LOWER_FREELY;
  if (!executable_prepare(engine, order.probed ?: plan, STRINGS(function->name), how,
                          &program->executable, error))
    return false;
  const Samples *samples = program->arguments ? program->arguments->each.at : NULL;
  program->call.callee = executable_callee(&program->executable, function, samples);
  Plan **lowered = &program->executable.lowered;
  if (program->executable.is_model)
    plan_replace(lowered,
                 plan_with_step(
                     *lowered, STEP_OF_QUERY(compile, &(EntryPoint){program->call.callee.symbol})));
  program->call.shows_probe = order.probed;
  program->chosen = samples ? samples->first : NULL;
  return true;
}
