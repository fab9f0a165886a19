#include "lib/emit/formats.h"

#include "lib/exec/execute.h"
#include "lib/exec/handover.h"
#include "lib/lower/lower.h"
#include "lib/lower/rules.h"
#include "lib/pipeline/host.h"
#include "lib/protocol/counts.h"
#include "lib/support/json.h"
#include "lib/support/program.h"

#define AS_ENTRY(word, ...) {.name = (word), __VA_ARGS__},

static const Format formats[] = {
    {.extensions = STRINGS(".bc"), .target = "llvm", .form = FORM_BITCODE, .optimises = true},
    {.extensions = STRINGS(".o"), .target = "llvm", .form = FORM_OBJECT, .optimises = true},
    {.extensions = STRINGS(".spv"), .target = "spirv", .form = FORM_SPIRV},
    {.extensions = STRINGS(".svg"), .form = FORM_GRAPH, .is_drawn = true},
    NAMED_FORMATS(AS_ENTRY)};

const Format *format_named(const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    if (g_strcmp0(formats[i].name, name) == 0)
      return &formats[i];
  return NULL;
}

const Format *format_of_file(const char *path) {
  for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
    EACH_STRING (extension, formats[i].extensions)
      if (g_str_has_suffix(path, extension))
        return &formats[i];
  return NULL;
}

static Plan *keep_function(Engine *engine, const Plan *plan, const char *name, GError **error) {
  g_autoptr(Functions) functions = functions_of(engine, plan, error);
  const FunctionInfo *function = functions ? functions_choose(functions, name, error) : NULL;
  return function ? plan_isolate(engine, plan, STRINGS(function->later_name ?: name), error) : NULL;
}

/// Some dialects that `lower` would take further have translations of their own.
static bool translates_as_it_is(Engine *engine, const Plan *plan) {
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "translating,", 0);
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  return engine_ask(engine, &QUESTION(check_translation, plan, plan_length(plan), NULL), &reply,
                    &failure);
}

static Plan *lower_copy(Engine *engine, const Plan *plan, const char *target, GError **error) {
  if (!target)
    return plan_ref(plan);
  const Census *census = engine_census(engine, plan, plan_length(plan), error);
  if (!census)
    return NULL;
  if (is_lowered_to(census, target) ||
      (strcmp(target, "llvm") == 0 && translates_as_it_is(engine, plan)))
    return plan_ref(plan);
  bool has_kernels = counts_matching(census->ops, "gpu.*");
  Plan *lowered =
      lower_search(engine, plan, (LowerOptions){.target = target, .standalone = true}, error);
  if (!lowered && has_kernels && !target_has_kernels(target) &&
      failure_kind(*error) == FAILURE_CHECK)
    failure_advise(error,
                   "this form is for the host; for the GPU kernels, save a .ptx or .spv file");
  return lowered;
}

static GBytes *draw(GBytes *graph, GError **error) {
  g_auto(ProgramResult) result = {0};
  if (!program_capture(STRINGS("dot", "-Tsvg"), span_of_bytes(graph), NULL, &result, error)) {
    failure_advise(error, "pictures are drawn by Graphviz; a .dot file does not need it");
    return NULL;
  }
  if (result.status == 0)
    return g_bytes_ref(result.out);
  g_autofree char *status = program_describe_status(result.status);
  g_autofree char *reason = span_copy(span_trim(span_of_bytes(result.err)));
  fail(error, FAILURE_IO, "Graphviz's dot %s: %s", status, reason);
  return NULL;
}

static bool check_allowed(const Format *format, const Plan *plan, GError **error) {
  if (format->is_drawn && host_config()->sandboxed)
    return fail(error, FAILURE_DENIED,
                "drawing starts Graphviz, which the sandbox forbids; save a .dot file");
  return backend_require(plan_backend(plan), format->target ? CAN_EXECUTE : CAN_RUN_PASSES,
                         "writing this form", error);
}

GBytes *format_write(const Format *format, Engine *engine, const Plan *plan, int step,
                     const char *function, OptionalInt level, GError **error) {
  if (!check_allowed(format, plan, error))
    return NULL;
  g_autoptr(Plan) copy = format->target || function ? plan_hand_over(engine, plan, step, error)
                                                    : plan_truncate(plan, step);
  if (copy && function)
    plan_replace(&copy, keep_function(engine, copy, function, error));
  g_autoptr(Plan) lowered = copy ? lower_copy(engine, copy, format->target, error) : NULL;
  if (!lowered)
    return NULL;
  EmitRequest request = {format->form, level};
  g_autoptr(GBytes) written =
      engine_ask_text(engine, &QUESTION(emit, lowered, plan_length(lowered), &request), error);
  return written && format->is_drawn ? draw(written, error) : g_steal_pointer(&written);
}
