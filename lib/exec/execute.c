#include "lib/exec/execute.h"

#include "lib/exec/fortran.h"
#include "lib/exec/handover.h"
#include "lib/lower/lower.h"
#include "lib/lower/rules.h"
#include "lib/support/json.h"

static Functions *functions_at(Engine *engine, const Plan *plan, int step, GError **error) {
  g_auto(Reply) reply = {0};
  g_autoptr(Plan) part = plan_truncate(plan, step);
  g_autoptr(Plan) held =
      plan_backend(plan)->executor ? plan_hand_over(engine, plan, step, error) : plan_ref(part);
  if (!held)
    return NULL;
  g_autoptr(json_t) names = NULL;
  g_autoptr(json_t) inputs = fortran_argument_types(engine, part);
  g_autoptr(Plan) named = fortran_restore_names(engine, plan, held, &names);
  Declarations declarations = {.first_names = names, .inputs = inputs};
  engine_ask(engine, &QUESTION(functions, named, plan_length(named), &declarations), &reply, error);
  return g_steal_pointer(&reply.record);
}

const FunctionInfo *functions_find(const Functions *functions, const char *name) {
  EACH_ITEM (function, functions->all)
    if (g_strcmp0(function->name, name) == 0 ||
        (name && g_strcmp0(function->later_name, name) == 0))
      return function;
  return NULL;
}

static bool has_lost_types(const Functions *functions) {
  EACH_ITEM (function, functions->all)
    if (function->is_lowered && texts_count(function->inputs) + texts_count(function->outputs))
      return true;
  return false;
}

static bool has_foreign_ops(const Plan *plan, const Census *census) {
  const Backend *executor = plan_backend(plan)->executor;
  g_autoptr(json_t) foreign = executor ? ops_foreign_to(executor, census) : NULL;
  return json_object_size(foreign);
}

Functions *functions_of(Engine *engine, const Plan *plan, GError **error) {
  // This leaves a checkpoint at the last step, for the question and then for the run.
  if (!engine_reach(engine, plan, plan_length(plan), error))
    return NULL;
  Functions *functions = functions_at(engine, plan, plan_length(plan), error);
  for (int step = plan_length(plan) - 1; functions && step >= 0 && has_lost_types(functions);
       step--) {
    const Census *census = engine_census(engine, plan, step, NULL);
    if (!json_object_get(census->ops, "func.func"))
      continue;
    if (has_foreign_ops(plan, census)) // Its types would mean nothing here.
      break;
    g_autoptr(Functions) later = functions;
    g_autoptr(Functions) earlier = functions_at(engine, plan, step, error);
    if (!earlier)
      return NULL;
    bool is_first_lowering = true;
    EACH_ITEM (function, later->all) {
      const FunctionInfo *before = functions_find(earlier, function->name);
      is_first_lowering &= !before || !before->is_lowered;
      int form = function->hints.form;
      if (function->is_lowered && before)
        *function = *before;
      function->hints.form = form;
    }
    functions = record_copy(Functions_type(), later);
    if (is_first_lowering)
      break;
  }
  if (functions && has_foreign_ops(plan, engine_census(engine, plan, plan_length(plan), NULL)))
    EACH_ITEM (function, functions->all)
      function->hints.is_translated = true;
  return functions;
}

const FunctionInfo *functions_choose(const Functions *functions, const char *name, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  const char *only = functions->all.count == 1 ? functions->all.at[0].name : NULL;
  int public_count = 0;
  EACH_ITEM (function, functions->all) {
    g_ptr_array_add(names, (gpointer)function->name);
    if (function->is_public)
      only = public_count++ ? NULL : function->name;
  }
  EACH_STRING (wanted, name ? STRINGS(name) : STRINGS("main", "entry", only))
    if (functions_find(functions, wanted))
      return functions_find(functions, wanted);
  g_autofree char *hint = text_did_you_mean(name ?: "main", names);
  fail(error, FAILURE_USAGE, "there is no function @%s with a body at the top of this module%s",
       name ?: "main", *hint || name ? hint : "; name the one to run, as in @kernel");
  return NULL;
}

bool function_check_memory(const FunctionInfo *function, const Settings *settings, GError **error) {
  enum { COPIES = 3 }; // As they are made, as jobs share them, and as the program has them.
  double needed = COPIES * function->input_bytes, allowed = (double)settings_job_memory(settings);
  return needed <= allowed || fail(error, FAILURE_MEMORY,
                                   "@%s would need about %s for its %s of arguments, and a job may "
                                   "have %s (set job-memory)",
                                   function->name, figure_bytes((uint64_t)MIN(needed, 1e18)).text,
                                   figure_bytes((uint64_t)MIN(function->input_bytes, 1e18)).text,
                                   figure_bytes((uint64_t)allowed).text);
}

void executable_clear(Executable *executable) {
  g_clear_pointer(&executable->lowered, plan_unref);
  g_clear_pointer(&executable->renamed, record_free);
  guard_gaps_clear(&executable->gaps);
}

Plan *plan_isolate(Engine *engine, const Plan *plan, const char *const *names, GError **error) {
  g_autoptr(Functions) functions = functions_at(engine, plan, plan_length(plan), error);
  if (!functions || functions->all.count == (int)texts_count(names))
    return functions ? plan_ref(plan) : NULL;
  return plan_with_step(plan, STEP_OF_QUERY(isolate, &(Isolation){names}));
}

/// The plan as it is, if that cannot be done.
static Plan *plan_going_backwards(Engine *engine, const Plan *plan) {
  g_autoptr(GError) failure = NULL;
  const Census *census = engine_census(engine, plan, plan_length(plan), &failure);
  g_autoptr(Plan) ready = census && json_object_get(census->ops, "affine.parallel")
                              ? plan_with_step(plan, step_new(NULL, "lower-affine", NULL, NULL))
                              : plan_ref(plan);
  g_autoptr(Plan) reversed = plan_with_step(ready, STEP_OF_QUERY(reverse_parallel_loops, NULL));
  return plan_ref(
      census && engine_reach(engine, reversed, plan_length(reversed), &failure) ? reversed : plan);
}

bool executable_prepare(Engine *engine, const Plan *plan, const char *const *names, unsigned how,
                        Executable *executable, GError **error) {
  executable->is_model = how & LOWER_AS_MODEL;
  bool goes_backwards = how & LOWER_BACKWARDS;
  how &= ~(LOWER_AS_MODEL | LOWER_BACKWARDS);
  g_autoptr(Plan) held = plan_hand_over(engine, plan, plan_length(plan), error);
  if (held)
    plan_replace(&held, fortran_restore_names(engine, plan, held, NULL));
  g_autoptr(Plan) needed = held ? plan_isolate(engine, held, names, error) : NULL;
  g_autoptr(Plan) copy =
      needed ? plan_without_clashes(engine, needed, &executable->renamed, error) : NULL;
  if (copy && goes_backwards)
    plan_replace(&copy, plan_going_backwards(engine, copy));
  const Census *census = copy ? engine_census(engine, copy, plan_length(copy), error) : NULL;
  if (!census)
    return false;
  if (how == LOWER_CAUTIOUSLY && !is_lowered_to(census, "llvm"))
    plan_replace(&copy, plan_with_step(copy, STEP_OF_QUERY(keep_meaning, NULL)));
  // IR that needs no more steps is not translated just to see that it can be: the JIT does that.
  if (how == LOWER_GUARDED || how == LOWER_CHECKED)
    executable->lowered =
        guarded_lowering(engine, copy, how == LOWER_GUARDED ? GUARD_ASSUMED : GUARD_STATED,
                         executable->is_model, &executable->gaps, error);
  else if (!is_lowered_to(census, "llvm"))
    executable->lowered = lower_search(
        engine, copy, (LowerOptions){"llvm", .cautious = how == LOWER_CAUTIOUSLY}, error);
  else
    executable->lowered = plan_ref(copy);
  if (executable->lowered && held->source == plan->source)
    plan_replace(&executable->lowered,
                 fortran_restore_names(engine, plan, executable->lowered, NULL));
  executable->first = plan_length(held);
  return executable->lowered;
}

bool executable_imitate(const Executable *model, const Plan *plan, Executable *executable) {
  if (!model->lowered || model->lowered->source != plan->source)
    return false;
  g_autoptr(Plan) lowering = plan_splice(model->lowered, 1, model->first, NULL);
  *executable = (Executable){plan_splice(plan, plan_length(plan) + 1, 0, lowering->steps),
                             plan_length(plan), record_copy(Renamed_type(), model->renamed)};
  return true;
}

Callee executable_callee(const Executable *executable, const FunctionInfo *function,
                         const Samples *samples) {
  return (Callee){*function,
                  json_get_string(executable->renamed->names, function->name) ?: function->name,
                  executable->is_model, samples};
}

Samples samples_that_show(const Samples *samples, const Finding *finding) {
  Samples some = *samples;
  if (finding->arguments)
    some.valid = (SampleList){&samples->valid.at[finding->sample], 1};
  return some;
}
