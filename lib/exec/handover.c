#include "lib/exec/handover.h"

#include "lib/lower/lower.h"

/// One command asks several times, and the engine shares work only between plans of one source.
static struct {
  GBytes *printed;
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
  if (!lowered && failure_kind(failure) == FAILURE_CHECK)
    fail(error, FAILURE_UNSUPPORTED,
         "mlirsh cannot compile these ops, and found no passes of %s that lower them: %s",
         host_config()->tool, failure_detail(failure)->cause);
  else if (!lowered)
    fail_with(error, &failure);
  return lowered;
}

static Plan *copy_for_executor(Engine *engine, const Plan *plan, GError **error) {
  g_autoptr(Plan) lowered = lower_foreign_ops(engine, plan, error);
  g_autoptr(GBytes) text = lowered ? print_result(engine, lowered, error) : NULL;
  if (!text)
    return NULL;
  g_autoptr(Source) source = source_derive(plan->source, "<copy>", span_of_bytes(text), NULL, 0);
  source->backend = plan_backend(plan)->executor;
  source->is_handed_over = true;
  g_autoptr(Plan) copy = plan_new(source, plan->anchor, NULL);
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "reading the tool's IR", 0);
  g_autoptr(GError) failure = NULL;
  if (engine_reach(engine, copy, 0, &failure))
    return g_steal_pointer(&copy);
  if (failure_kind(failure) == FAILURE_PARSE)
    fail(error, FAILURE_UNSUPPORTED,
         "the MLIR in mlirsh has to compile this IR, but cannot read it as %s prints it: %s; a "
         "shell that is built on the tool's MLIR could (mlirsh_add_shell)",
         host_config()->tool, failure_detail(failure)->cause);
  else
    fail_with(error, &failure);
  return NULL;
}

Plan *plan_hand_over(Engine *engine, const Plan *plan, int step, GError **error) {
  g_autoptr(Plan) part = plan_truncate(plan, step);
  if (!plan_backend(plan)->executor)
    return g_steal_pointer(&part);
  g_autoptr(GBytes) printed = print_result(engine, part, error);
  if (!printed)
    return NULL;
  if (!last.printed || !g_bytes_equal(printed, last.printed)) {
    Plan *copy = copy_for_executor(engine, part, error);
    if (!copy)
      return NULL;
    g_clear_pointer(&last.printed, g_bytes_unref);
    g_clear_pointer(&last.copy, plan_unref);
    last.printed = g_steal_pointer(&printed);
    last.copy = copy;
  }
  return plan_ref(last.copy);
}
