#include "lib/exec/handover.h"

#include "lib/lower/lower.h"

/// One command asks several times, and the engine shares work only between plans of one source.
static struct {
  guint64 source; ///< Its serial.
  guint64 version;
  Plan *copy;
} last;

static GBytes *print_result(Engine *engine, const Plan *plan, GError **error) {
  return engine_ask_text(
      engine, &QUESTION(print, plan, plan_length(plan), &(PrintRequest){{.debug_info = true}}),
      error);
}

static Plan *lower_foreign_ops(Engine *engine, const Plan *plan, GError **error) {
  g_autoptr(GError) failure = NULL;
  Plan *lowered = lower_search(
      engine, plan, (LowerOptions){"llvm", .cautious = true, .only_foreign = true}, &failure);
  if (!lowered && failure_kind(failure) == FAILURE_CHECK) {
    fail(error, FAILURE_UNSUPPORTED,
         "mlirsh cannot compile these ops, and found no passes of %s that lower them: %s",
         host_program_name(), failure_detail(failure)->cause);
    failure_advise(error, "add the passes that do, or use an earlier step; `lower llvm` tries all "
                          "of the tool's passes");
  } else if (!lowered) {
    fail_with(error, &failure);
  }
  return lowered;
}

static Plan *copy_for_executor(Engine *engine, const Plan *plan, GError **error) {
  g_autoptr(Plan) lowered = lower_foreign_ops(engine, plan, error);
  g_autoptr(GBytes) text = lowered ? print_result(engine, lowered, error) : NULL;
  if (!text)
    return NULL;
  g_autoptr(Source) source = source_derive(plan->source, "<copy>", span_of_bytes(text), NULL, 0);
  source->backend = plan_backend(plan)->executor;
  source->program = NULL;
  source->is_handed_over = true;
  g_ptr_array_set_size(source->absorbed, 0);
  for (int number = plan_length(plan) + 1; number <= plan_length(lowered); number++)
    g_ptr_array_add(source->absorbed, step_ref(plan_step(lowered, number)));
  g_autoptr(Plan) copy = plan_new(source, plan->anchor, NULL);
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "reading the tool's IR", 0);
  g_autoptr(GError) failure = NULL;
  if (engine_reach(engine, copy, 0, &failure))
    return g_steal_pointer(&copy);
  if (failure_kind(failure) == FAILURE_PARSE)
    fail(error, FAILURE_UNSUPPORTED,
         "the MLIR in mlirsh has to compile this IR, but cannot read it as %s prints it: %s; a "
         "shell that is built on the tool's MLIR could (mlirsh_add_shell)",
         host_program_name(), failure_detail(failure)->cause);
  else
    fail_with(error, &failure);
  return NULL;
}

/// The version of the result that first had the IR at the end of a plan, which must be known.
static guint64 version_of_ir(Engine *engine, const Plan *plan) {
  int step = plan_length(plan);
  g_autoptr(GPtrArray) results = engine_results(engine, plan, step);
  for (; step > 0; step--) {
    const Census *census = ((const StepResult *)results->pdata[step])->census;
    if (census->changed || census->relocated)
      break;
  }
  return engine_version(engine, plan, step);
}

Plan *plan_hand_over(Engine *engine, const Plan *plan, int step, GError **error) {
  g_autoptr(Plan) part = plan_truncate(plan, step);
  if (!plan_backend(plan)->executor)
    return g_steal_pointer(&part);
  if (!engine_reach(engine, part, step, error))
    return NULL;
  guint64 version = version_of_ir(engine, part);
  if (!version || last.source != plan->source->serial || last.version != version) {
    Plan *copy = copy_for_executor(engine, part, error);
    if (!copy)
      return NULL;
    g_clear_pointer(&last.copy, plan_unref);
    last.source = plan->source->serial;
    last.version = version;
    last.copy = copy;
  }
  return plan_ref(last.copy);
}
