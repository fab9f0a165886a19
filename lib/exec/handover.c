#include "lib/exec/handover.h"

#include "lib/lower/lower.h"

/// One command asks several times, and the engine shares work only between plans of one source.
static struct {
  guint64 source;     ///< Its serial.
  GHashTable *copies; ///< Plans, by the version of their IR.
  size_t bytes;
} kept;
enum { MOST_KEPT_BYTES = 1 << 28 };

static Source *source_for_executor(Engine *engine, const Plan *plan, GError **error) {
  g_auto(Reply) reply = {0};
  if (!engine_ask(engine, &QUESTION(hand_over, plan, plan_length(plan), NULL), &reply, error))
    return NULL;
  const Handover *handover = REPLY(hand_over, &reply);
  Source *source =
      source_derive(plan->source, "<copy>",
                    (Span){span_of_bytes(reply.text).data, handover->text_length}, NULL, 0);
  source->resources =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
  EACH_ITEM (resource, handover->resources)
    g_hash_table_insert(
        source->resources, g_strdup(resource->name),
        g_bytes_new_from_bytes(resource->is_in_source ? plan->source->bytes : reply.text,
                               resource->offset, resource->length));
  kept.bytes += g_bytes_get_size(reply.text);
  return source;
}

static Plan *lower_foreign_ops(Engine *engine, const Plan *plan, GError **error) {
  g_autoptr(GError) failure = NULL;
  Plan *lowered = lower_search(
      engine, plan, (LowerOptions){"llvm", .cautious = true, .only_foreign = true}, &failure);
  if (!lowered && failure_kind(failure) == FAILURE_CHECK) {
    fail(error, FAILURE_UNSUPPORTED,
         "mlirsh cannot compile these ops, and found no passes of %s that lower them: %s",
         host_program_name(), failure_detail(failure)->cause);
    g_autoptr(GPtrArray) dialects = catalog_dialects();
    failure_advise(error, "add the passes that do, or use an earlier step%s",
                   g_ptr_array_find_with_equal_func(dialects, "llvm", g_str_equal, NULL)
                       ? "; `lower llvm` tries all of the tool's passes"
                       : "");
  } else if (!lowered) {
    fail_with(error, &failure);
  }
  return lowered;
}

static Plan *copy_for_executor(Engine *engine, const Plan *plan, GError **error) {
  g_autoptr(Plan) lowered = lower_foreign_ops(engine, plan, error);
  g_autoptr(Source) source = lowered ? source_for_executor(engine, lowered, error) : NULL;
  if (!source)
    return NULL;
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
  gpointer version = GSIZE_TO_POINTER(version_of_ir(engine, part));
  kept.copies = kept.copies ?: g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)plan_unref);
  Plan *copy = version && kept.source == plan->source->serial
                   ? g_hash_table_lookup(kept.copies, version)
                   : NULL;
  if (copy)
    return plan_ref(copy);
  if (kept.source != plan->source->serial || kept.bytes > MOST_KEPT_BYTES) {
    g_hash_table_remove_all(kept.copies);
    kept.source = plan->source->serial;
    kept.bytes = 0;
  }
  copy = copy_for_executor(engine, part, error);
  if (copy)
    g_hash_table_insert(kept.copies, version, plan_ref(copy));
  return copy;
}
