#include "lib/sweep/reference.h"
#include "lib/check/difference.h"

enum { EFFORT = 64 };
/// Under guards such a function takes long, and gets only one input anyway.
static const double HEAVY_OPERATIONS = 3e7;

static Round round_of(const Reference *reference, const Plan *plan, const Functions *functions) {
  return (Round){reference->engine, plan, functions, &reference->order->call, EFFORT};
}

static bool sample_guarded(Reference *reference, GError **error) {
  Round round = round_of(reference, reference->before, reference->functions);
  if (!reference->is_sampled)
    reference->is_sampled = subjects_sample(&round, reference->subjects, error);
  return reference->is_sampled;
}

/// Results that agree need no guards. Those are for telling whose fault a difference is.
static Samples *sample_unguarded(const Reference *reference) {
  Callee callee = reference->call.call.callee;
  SampleRequest request = {{&callee, 1}, reference->order->call.literals, 1, .is_unguarded = true};
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  if (!engine_ask(reference->engine, &EXECUTION(sample, &reference->call.executable, &request),
                  &reply, &failure))
    return NULL;
  const Samples *samples = REPLY(sample, &reply)->each.at;
  return samples->valid.count ? record_copy(Samples_type(), samples) : NULL;
}

static bool prepare_timing(Reference *reference, GError **error) {
  const Subject *subject = reference->subjects->pdata[0];
  CallOrder order = {.function = subject->name,
                     .literals = reference->order->call.literals,
                     .is_as_written = true};
  if (!call_prepare(reference->engine, reference->before, order, &reference->call, error))
    return false;
  const FunctionInfo *function = &reference->call.call.callee.function;
  if (function->operations > HEAVY_OPERATIONS && !function->needs_choosing)
    reference->expected = sample_unguarded(reference);
  if (reference->expected)
    return true;
  if (!sample_guarded(reference, error))
    return false;
  if (!subject->samples)
    return fail(error, FAILURE_UNSUPPORTED, "@%s cannot be executed before step %d: %s",
                subject->name, reference->order->step, subject->problem);
  reference->expected = record_copy(Samples_type(), subject->samples);
  return true;
}

bool reference_init(Reference *reference, Engine *engine, const SweepOrder *order, const Plan *plan,
                    GError **error) {
  *reference = (Reference){.engine = engine,
                           .order = order,
                           .before = plan_truncate(plan, order->step - 1),
                           .subjects = subjects_new()};
  if (!engine_reach(engine, reference->before, order->step - 1, error))
    return false;
  if (!plan_can(plan, CAN_EXECUTE) && order->glob)
    return true;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "sampling the reference,", 0);
  reference->functions = functions_of(engine, reference->before, error);
  if (!reference->functions)
    return false;
  if (order->glob && !order->call.function)
    subjects_add_all(reference->subjects, reference->functions, true);
  else if (!subjects_add_one(reference->subjects, reference->functions, order->call.function,
                             error))
    return false;
  return order->glob ? sample_guarded(reference, error) : prepare_timing(reference, error);
}

void reference_clear(Reference *reference) {
  plan_unref(reference->before);
  record_free(reference->functions);
  g_ptr_array_unref(reference->subjects);
  prepared_call_clear(&reference->call);
  record_free(reference->expected);
}

bool reference_judge(Reference *reference, Variant *variant, GError **error) {
  if (!reference->subjects->len)
    return true;
  g_autoptr(Functions) functions = functions_of(reference->engine, variant->plan, error);
  Round round = round_of(reference, variant->plan, functions);
  if (!functions || !sample_guarded(reference, error) ||
      !subjects_compare(&round, reference->subjects, error))
    return false;
  bool is_compared = true;
  EACH (const Subject, subject, reference->subjects) {
    if (subject->samples && !subject->finding)
      return fail(error, FAILURE_UNSUPPORTED, "@%s cannot be executed: %s", subject->name,
                  subject->problem);
    if (subject->finding && subject->finding->difference) {
      variant->state = VARIANT_DIFFERS;
      g_autofree char *difference = difference_describe(subject->finding->difference);
      return fail(error, FAILURE_CHECK, "@%s: %s", subject->name, g_strstrip(difference));
    }
    is_compared &= subject->finding && subject->finding->compared;
  }
  variant->is_compared = is_compared;
  return true;
}
