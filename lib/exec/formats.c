#include "lib/exec/formats.h"

#include "lib/exec/execute.h"
#include "lib/exec/handover.h"
#include "lib/lower/lower.h"
#include "lib/lower/rules.h"
#include "lib/pipeline/host.h"
#include "lib/support/json.h"
#include "lib/support/program.h"

static const Format formats[] = {
    {"llvm", STRINGS(".ll"), "llvm", FORM_LLVM_IR, .optimises = true},
    {NULL, STRINGS(".bc"), "llvm", FORM_BITCODE, .optimises = true},
    {"asm", STRINGS(".s"), "llvm", FORM_ASSEMBLY, .optimises = true},
    {NULL, STRINGS(".o"), "llvm", FORM_OBJECT, .optimises = true},
    {"c", STRINGS(".c", ".cpp"), "emitc", FORM_C},
    {"ptx", STRINGS(".ptx"), "nvvm", FORM_PTX, .optimises = true},
    {"spirv", NULL, "spirv", FORM_SPIRV_TEXT},
    {NULL, STRINGS(".spv"), "spirv", FORM_SPIRV},
    {"dot", STRINGS(".dot"), NULL, FORM_GRAPH},
    {NULL, STRINGS(".svg"), NULL, FORM_GRAPH, .is_drawn = true},
};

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
  if (!functions || !functions_choose(functions, name, error))
    return NULL;
  return plan_isolate(engine, plan, STRINGS(name), error);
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
  g_autoptr(json_t) above = ops_above_target(census, target);
  if (!json_object_size(above) ||
      (strcmp(target, "llvm") == 0 && translates_as_it_is(engine, plan)))
    return plan_ref(plan);
  return lower_search(engine, plan, (LowerOptions){target}, error);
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
