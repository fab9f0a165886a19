// An --opt tool: a project's own program parses, runs and prints. Between calls the job keeps the
// tool's generic print, and a parse of it that knows no dialect.

#include <mlir-c/BuiltinAttributes.h>
#include <sys/wait.h>

#include "lib/irtext/disguise.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/step.h"
#include "lib/protocol/slice.h"
#include "lib/support/program.h"
#include "lib/worker/backend/backends.h"
#include "lib/worker/backend/registry.h"
#include "lib/worker/backend/tool_call.h"
#include "lib/worker/ir/defined_pass.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/walk.h"

#define GENERIC_FLAGS "--mlir-print-op-generic", "--mlir-print-debuginfo"

static bool call(const Module *module, Span input, const char *const *flags, ProgramResult *result,
                 GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (module->settings->allow_unregistered)
    g_strv_builder_add(builder, "--allow-unregistered-dialect");
  if (module->is_excerpt)
    g_strv_builder_add_many(builder, "--mlir-very-unsafe-disable-verifier-on-parsing",
                            "--mlir-print-assume-verified", NULL);
  if (!module->settings->verifier || module->is_excerpt)
    g_strv_builder_add(builder, "--verify-each=false");
  if (!module->wrapped && module->text)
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

bool tool_call(const Module *module, Span input, const char *const *flags, ProgramResult *result,
               GError **error) {
  return call(module, input, flags, result, error);
}

Span tool_input(Module *module) {
  return span_of_bytes(module->text);
}

GBytes *tool_conclude(const Module *module, ProgramResult result, FailureKind kind,
                      GError **error) {
  return conclude(module, result, NULL, kind, error);
}

GBytes *tool_filter(const Module *module, Span input, const char *const *flags, FailureKind kind,
                    GError **error) {
  return filter(module, input, NULL, flags, kind, error);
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
  g_clear_pointer(&module->text, g_bytes_unref);
  module->text = g_bytes_ref(generic);
  return true;
}

/// Makes what the tool prints for `input`, with one more flag if given, the module.
static bool become(Module *module, Span input, const char *name, const char *flag, FailureKind kind,
                   GError **error) {
  g_autoptr(GBytes) generic =
      filter(module, input, name, STRINGS(GENERIC_FLAGS, flag), kind, error);
  return hold(module, generic, error);
}

static bool load(Module *module, const Source *source, GError **error) {
  if (become(module, span_of_bytes(source->bytes), source->name,
             module->wrapped ? NULL : "--no-implicit-module", FAILURE_PARSE, error))
    return true;
  g_prefix_error(error, "reading %s ", source->name);
  return false;
}

static bool verify(Module *module, GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  mlirOperationPrint(module->op, text_append, text);
  disguise_remove(text);
  return become(module, (Span){text->str, text->len}, NULL, NULL, FAILURE_VERIFIER, error);
}

static bool run_program(Module *module, const char *command, GError **error) {
  g_autoptr(GBytes) text =
      filter(module, span_of_bytes(module->text), NULL, STRINGS(NULL), FAILURE_PASS, error);
  g_autoptr(GBytes) output = text ? defined_pass_pipe(command, span_of_bytes(text), error) : NULL;
  if (text && !output) {
    g_prefix_error(error, "failed: ");
    failure_detail(*error)->step = module->status->step;
  }
  return output && become(module, span_of_bytes(output), NULL, NULL, FAILURE_PASS, error);
}

static char *pipeline_flag(const Slice *slice, const char *steps) {
  return g_strdup_printf("--pass-pipeline=%s(%s)", slice->anchor, steps);
}

/// The flag that runs `pass` with the dialects of the pipeline up to the text `last`, or of all of
/// it. Those steps go along, nested on an op that no module has.
static char *with_dialects(const Slice *slice, const char *pass, const char *last) {
  g_autoptr(GPtrArray) all = steps_new();
  EACH_STRING (text, slice->pipeline) {
    g_autoptr(GPtrArray) steps = steps_parse(text, NULL, NULL);
    EACH (const Step, each, steps)
      if (!slice_find_definition(slice, each->name))
        g_ptr_array_add(all, step_ref(each));
    if (g_strcmp0(text, last) == 0)
      break;
  }
  g_autofree char *idle = steps_print(all, slice->anchor);
  g_autofree char *both = g_strdup_printf("%s,mlirsh.nothing(%s)", pass, idle);
  return pipeline_flag(slice, both);
}

/// A pass may lean on a dialect that a later step loads. The tool cannot say so, but the pass then
/// fails without it.
static bool run_pass(Module *module, const Slice *slice, const char *pass, const SliceStep *step,
                     StepRun *run, GError **error) {
  g_autofree char *alone = with_dialects(slice, pass, step->text);
  g_autofree char *whole = with_dialects(slice, pass, NULL);
  Span input = span_of_bytes(module->text);
  g_auto(ProgramResult) result = {0};
  if (!call(module, input, STRINGS(GENERIC_FLAGS, alone), &result, error))
    return false;
  if (result.status == 0 || strcmp(alone, whole) == 0) {
    g_autoptr(GBytes) generic = conclude(module, result, NULL, FAILURE_PASS, error);
    return hold(module, generic, error);
  }
  run->lenders = run->lenders
                     ?: g_memdup2(slice->pipeline,
                                  (g_strv_length((char **)slice->pipeline) + 1) * sizeof(char *));
  return become(module, input, NULL, whole, FAILURE_PASS, error);
}

static bool run_step(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                     GError **error) {
  g_autoptr(GPtrArray) steps = steps_parse(step->text, NULL, error);
  if (!steps)
    return false;
  EACH (const Step, each, steps) {
    const Definition *definition = slice_find_definition(slice, each->name);
    if (definition ? !run_program(module, definition->body, error)
                   : !run_pass(module, slice, each->text, step, run, error))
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
  for (guint i = 0; i < MIN(ops->len, twins->len); i++)
    on_line(op_at(ops, i), op_line(op_at(twins, i)), data);
  return true;
}

static bool print(Module *module, const PrintStyle *style, const Printer *printer, GError **error) {
  g_autofree char *elide =
      g_strdup_printf("--mlir-elide-elementsattrs-if-larger=%d", style->elide_elements.value);
  const struct {
    bool on;
    const char *flag;
  } choices[] = {{style->generic, "--mlir-print-op-generic"},
                 {style->debug_info, "--mlir-print-debuginfo"},
                 {style->local_scope, "--mlir-print-local-scope"},
                 {style->location_names, "--mlir-use-nameloc-as-prefix"},
                 {style->value_users, "--mlir-print-value-users"},
                 {style->unique_ids, "--mlir-print-unique-ssa-ids"},
                 {style->elide_elements.given, elide}};
  const char *flags[G_N_ELEMENTS(choices) + 1] = {0}, **next = flags;
  for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
    if (choices[i].on)
      *next++ = choices[i].flag;
  g_autoptr(GBytes) text =
      filter(module, span_of_bytes(module->text), NULL, flags, FAILURE_VERIFIER, error);
  if (!text)
    return false;
  printer->write(span_of_bytes(text), printer->data);
  return !printer->on_line ||
         report_lines(module, text, printer->on_line, printer->line_data, error);
}

static bool write_bytecode(Module *module, FILE *out, GError **error) {
  g_autoptr(GBytes) bytes = filter(module, span_of_bytes(module->text), NULL,
                                   STRINGS("--emit-bytecode"), FAILURE_VERIFIER, error);
  text_write(span_of_bytes(bytes), out);
  return bytes;
}

static bool build(Module *module, const Slice *slice, FILE *out, GError **error) {
  g_autoptr(GString) steps = g_string_new(NULL);
  EACH_ITEM (step, slice->steps)
    if (!slice_find_definition(slice, step->text))
      g_string_append_printf(steps, "%s%s", steps->len ? "," : "", step->text);
  g_autofree char *flag = pipeline_flag(slice, steps->str);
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
  if (out)
    text_write(span_between(dump, end ? end + 3 : span_end(messages)), out);
  return true;
}

static bool list_passes(Module *module G_GNUC_UNUSED, FILE *out, GError **error) {
  g_auto(GStrv) argv = host_tool_command(STRINGS("--help"));
  g_auto(ProgramResult) result = {0};
  if (!program_capture((const char *const *)argv, span_of(""), NULL, &result, error))
    return false;
  text_write(span_of_bytes(result.out), out);
  return span_find(span_of_bytes(result.out), "--pass-pipeline") ||
         fail(error, FAILURE_USAGE, "%s is not like mlir-opt: its --help has no --pass-pipeline",
              host_config()->tool);
}

static bool prepare(Module *module, GError **error G_GNUC_UNUSED) {
  module->context = mlirContextCreateWithThreading(false);
  mlirContextSetAllowUnregisteredDialects(module->context, true);
  diagnostics_attach(module);
  return true;
}

static bool begin(Module *module G_GNUC_UNUSED, const Slice *slice G_GNUC_UNUSED,
                  GError **error G_GNUC_UNUSED) {
  return true;
}

static bool refuse(const char *what, GError **error) {
  return fail(error, FAILURE_UNSUPPORTED,
              "%s cannot work with --opt: it needs the passes and dialects inside mlirsh, and %s "
              "runs them in its own process",
              what, host_config()->tool);
}

const Backend tool_backend = {
    .abilities = CAN_RUN_PASSES,
    .refuse = refuse,
    .patience = 1,
    .registry = &tool_registry,
    .prepare = prepare,
    .load = load,
    .print = print,
    .write_bytecode = write_bytecode,
    .verify = verify,
    .list_passes = list_passes,
    .build = build,
    .begin = begin,
    .run_step = run_step,
};
