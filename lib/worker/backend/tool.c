#include "lib/worker/backend/tool.h"

#include <mlir-c/BuiltinAttributes.h>
#include <sys/wait.h>

#include "lib/irtext/disguise.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/step.h"
#include "lib/support/json.h"
#include "lib/support/program.h"
#include "lib/worker/ir/defined_pass.h"
#include "lib/worker/ir/walk.h"

#define GENERIC_FLAGS "--mlir-print-op-generic", "--mlir-print-debuginfo"

static bool call(const Module *module, Span input, const char *const *flags, ProgramResult *result,
                 GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (module->settings->allow_unregistered)
    g_strv_builder_add(builder, "--allow-unregistered-dialect");
  if (!module->settings->verifier)
    g_strv_builder_add(builder, "--verify-each=false");
  if (!module->wrapped && module->generic)
    g_strv_builder_add(builder, "--no-implicit-module");
  g_strv_builder_addv(builder, (const char **)flags);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  g_auto(GStrv) argv = host_tool_command((const char *const *)words);
  return program_capture((const char *const *)argv, input, NULL, result, error);
}

/// The tool reads standard input, so its locations and messages are given the source's name.
static GString *renamed(GBytes *bytes, const char *from, const char *name) {
  Span text = span_of_bytes(bytes);
  GString *result = g_string_sized_new(text.length);
  for (const char *found = NULL; name && (found = span_find(text, from));
       text = span_between(found + strlen(from), span_end(text))) {
    text_append(span_between(text.data, found), result);
    g_string_append(result, name);
  }
  text_append(text, result);
  return result;
}

static void note_cause(const Module *module, const char *messages) {
  const char *cause = strstr(messages, "error: ");
  if (cause && !*module->status->cause)
    g_snprintf(module->status->cause, sizeof module->status->cause, "%.*s",
               (int)strcspn(cause + strlen("error: "), "\n"), cause + strlen("error: "));
}

/// What a call printed. A failure has the given kind, unless the tool crashed.
static GBytes *conclude(const Module *module, ProgramResult result, const char *name,
                        FailureKind kind, GError **error) {
  g_autoptr(GString) messages = renamed(result.err, "<stdin>", name);
  const char *backtrace = strstr(messages->str, "PLEASE submit a bug report");
  text_write(span_between(messages->str, backtrace ?: messages->str + messages->len), stderr);
  note_cause(module, messages->str);
  if (result.status == 0) {
    g_autofree char *escaped =
        name ? attribute_text(mlirStringAttrGet(module->context, span_of(name))) : NULL;
    return g_string_free_to_bytes(renamed(result.out, "\"<stdin>\"", escaped));
  }
  g_autofree char *fate = program_describe_status(result.status);
  bool crashed = WIFSIGNALED(result.status);
  if (crashed)
    kind = FAILURE_CRASH;
  fail(error, kind, "%s: %s %s", crashed ? "crashed" : "failed", host_config()->tool, fate);
  FailureDetail *detail = failure_detail(*error);
  detail->step = module->status->step;
  detail->signal = crashed ? WTERMSIG(result.status) : 0;
  g_strlcpy(detail->cause, module->status->cause, sizeof detail->cause);
  return NULL;
}

static GBytes *filter(const Module *module, Span input, const char *name, const char *const *flags,
                      FailureKind kind, GError **error) {
  g_auto(ProgramResult) result = {0};
  return call(module, input, flags, &result, error) ? conclude(module, result, name, kind, error)
                                                    : NULL;
}

static MlirOperation parse_generic(const Module *module, GBytes *generic, GError **error) {
  MlirshParseConfig config = {.resources = mlirshResourcesCreate()};
  g_autoptr(GBytes) text = disguise_types(span_of_bytes(generic));
  MlirOperation op =
      mlirshOperationParse(module->context, span_of_bytes(text), span_of("<generic>"), &config);
  if (mlirOperationIsNull(op))
    fail(error, FAILURE_UNSUPPORTED, "failed: what %s printed is not generic MLIR",
         host_config()->tool);
  return op;
}

static bool hold(Module *module, GBytes *generic, GError **error) {
  MlirOperation op = generic ? parse_generic(module, generic, error) : (MlirOperation){NULL};
  if (mlirOperationIsNull(op))
    return false;
  if (!mlirOperationIsNull(module->op))
    mlirOperationDestroy(module->op);
  module->op = op;
  g_clear_pointer(&module->generic, g_bytes_unref);
  module->generic = g_bytes_ref(generic);
  return true;
}

/// Makes what the tool prints for `input`, with one more flag if given, the module.
static bool become(Module *module, Span input, const char *name, const char *flag, FailureKind kind,
                   GError **error) {
  g_autoptr(GBytes) generic =
      filter(module, input, name, STRINGS(GENERIC_FLAGS, flag), kind, error);
  return hold(module, generic, error);
}

bool tool_load(Module *module, const Source *source, GError **error) {
  if (become(module, span_of_bytes(source->bytes), source->name,
             module->wrapped ? NULL : "--no-implicit-module", FAILURE_PARSE, error))
    return true;
  g_prefix_error(error, "reading %s ", source->name);
  return false;
}

bool tool_accept_changes(Module *module, GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  mlirOperationPrint(module->op, text_append, text);
  disguise_remove(text);
  return become(module, (Span){text->str, text->len}, NULL, NULL, FAILURE_VERIFIER, error);
}

static bool run_program(Module *module, const char *command, GError **error) {
  g_autoptr(GBytes) text =
      filter(module, span_of_bytes(module->generic), NULL, STRINGS(NULL), FAILURE_PASS, error);
  g_autoptr(GBytes) output = text ? defined_pass_pipe(command, span_of_bytes(text), error) : NULL;
  if (text && !output) {
    g_prefix_error(error, "failed: ");
    failure_detail(*error)->step = module->status->step;
  }
  return output && become(module, span_of_bytes(output), NULL, NULL, FAILURE_PASS, error);
}

static char *pipeline_flag(const json_t *recipe, const char *steps) {
  return g_strdup_printf("--pass-pipeline=%s(%s)", json_get_string(recipe, "anchor"), steps);
}

/// The flag that runs `step` with the dialects of the pipeline up to the text `last`, or of all of
/// it. Those steps go along, nested on an op that no module has.
static char *with_dialects(const json_t *recipe, const char *step, const char *last) {
  g_autoptr(GPtrArray) all = steps_new();
  const char *text = NULL;
  json_t *unused = NULL;
  json_object_foreach (json_object_get(recipe, "pipeline"), text, unused) {
    g_autoptr(GPtrArray) steps = steps_parse(text, NULL, NULL);
    EACH (const Step, each, steps)
      if (!json_object_get(json_object_get(recipe, "definitions"), each->name))
        g_ptr_array_add(all, step_ref(each));
    if (g_strcmp0(text, last) == 0)
      break;
  }
  g_autofree char *idle = steps_print(all, json_get_string(recipe, "anchor"));
  g_autofree char *both = g_strdup_printf("%s,mlirsh.nothing(%s)", step, idle);
  return pipeline_flag(recipe, both);
}

/// A pass may lean on a dialect that a later step loads. The tool cannot say so, but the pass then
/// fails without it.
static bool run_pass(Module *module, const json_t *recipe, const char *pass, const char *step,
                     json_t **lenders, GError **error) {
  g_autofree char *alone = with_dialects(recipe, pass, step);
  g_autofree char *whole = with_dialects(recipe, pass, NULL);
  Span input = span_of_bytes(module->generic);
  g_auto(ProgramResult) result = {0};
  if (!call(module, input, STRINGS(GENERIC_FLAGS, alone), &result, error))
    return false;
  if (result.status == 0 || strcmp(alone, whole) == 0) {
    g_autoptr(GBytes) generic = conclude(module, result, NULL, FAILURE_PASS, error);
    return hold(module, generic, error);
  }
  *lenders = *lenders ?: json_array();
  const char *text = NULL;
  json_t *unused = NULL;
  json_object_foreach (json_object_get(recipe, "pipeline"), text, unused)
    json_array_append_new(*lenders, json_string(text));
  return become(module, input, NULL, whole, FAILURE_PASS, error);
}

bool tool_run_step(Module *module, const json_t *recipe, const json_t *step, json_t **lenders,
                   GError **error) {
  g_autoptr(GPtrArray) steps = steps_parse(json_get_string(step, "text"), NULL, error);
  if (!steps)
    return false;
  EACH (const Step, each, steps) {
    const json_t *definition = json_object_get(json_object_get(recipe, "definitions"), each->name);

    if (definition
            ? !run_program(module, json_get_string(definition, "body"), error)
            : !run_pass(module, recipe, each->text, json_get_string(step, "text"), lenders, error))
      return false;
  }
  return true;
}

/// Read back from its own print, each op's location is its line there.
static bool report_lines(const Module *module, GBytes *text, MlirshLineCallback on_line, void *data,
                         GError **error) {
  g_autoptr(GBytes) generic =
      filter(module, span_of_bytes(text), NULL, STRINGS(GENERIC_FLAGS), FAILURE_PARSE, error);
  MlirOperation reread = generic ? parse_generic(module, generic, error) : (MlirOperation){NULL};
  if (mlirOperationIsNull(reread))
    return false;
  g_autoptr(GPtrArray) ops = op_list(module->op);
  g_autoptr(GPtrArray) twins = op_list(reread);
  for (guint i = 0; i < MIN(ops->len, twins->len); i++) {
    MlirLocation position = location_position(mlirOperationGetLocation(op_at(twins, i)));
    on_line(op_at(ops, i),
            mlirLocationIsNull(position) ? 0 : mlirLocationFileLineColRangeGetStartLine(position),
            data);
  }
  return true;
}

bool tool_print(Module *module, const json_t *style, MlirStringCallback write, void *data,
                MlirshLineCallback on_line, void *line_data, GError **error) {
  g_autofree char *elide = g_strdup_printf("--mlir-elide-elementsattrs-if-larger=%d",
                                           json_get_int(style, "elide-elements"));
  const char *flags[5] = {0}, **next = flags;
  if (json_get_bool(style, "generic"))
    *next++ = "--mlir-print-op-generic";
  if (json_get_bool(style, "debug-info"))
    *next++ = "--mlir-print-debuginfo";
  if (json_get_bool(style, "local-scope"))
    *next++ = "--mlir-print-local-scope";
  if (json_object_get(style, "elide-elements"))
    *next = elide;
  g_autoptr(GBytes) text =
      filter(module, span_of_bytes(module->generic), NULL, flags, FAILURE_VERIFIER, error);
  if (!text)
    return false;
  write(span_of_bytes(text), data);
  return !on_line || report_lines(module, text, on_line, line_data, error);
}

bool tool_write_bytecode(Module *module, FILE *out, GError **error) {
  g_autoptr(GBytes) bytes = filter(module, span_of_bytes(module->generic), NULL,
                                   STRINGS("--emit-bytecode"), FAILURE_VERIFIER, error);
  text_write(span_of_bytes(bytes), out);
  return bytes;
}

bool tool_build(Module *module, const json_t *recipe, FILE *out, GError **error) {
  g_autoptr(GString) steps = g_string_new(NULL);
  size_t index = 0;
  json_t *step = NULL;
  json_array_foreach (json_object_get(recipe, "steps"), index, step) {
    const char *text = json_get_string(step, "text");
    if (!json_object_get(json_object_get(recipe, "definitions"), text))
      g_string_append_printf(steps, "%s%s", steps->len ? "," : "", text);
  }
  g_autofree char *flag = pipeline_flag(recipe, steps->str);
  g_auto(ProgramResult) result = {0};
  if (!call(module, span_of(""), STRINGS(flag, "--dump-pass-pipeline"), &result, error))
    return false;
  // The passes then run on an empty module, where they may well fail; only the dump matters.
  Span messages = span_of_bytes(result.err);
  const char *dump = span_find(messages, "Pass Manager with");
  if (!dump) {
    text_write(messages, stderr);
    return fail(error, FAILURE_USAGE, "%s refuses this pipeline", host_config()->tool);
  }
  messages = span_between(dump, span_end(messages));
  const char *end = span_find(messages, "\n)\n");
  text_write(span_between(dump, end ? end + 3 : span_end(messages)), out);
  return true;
}
