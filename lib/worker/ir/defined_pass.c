#include "lib/worker/ir/defined_pass.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Diagnostics.h>
#include <mlir-c/Dialect/Transform/Interpreter.h>
#include <mlir-c/Rewrite.h>

#include "lib/diff/diff.h"
#include "lib/pipeline/definitions.h"
#include "lib/pipeline/parameters.h"
#include "lib/support/file.h"
#include "lib/support/file_trace.h"
#include "lib/support/program.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/newer.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/Constants.h"

typedef struct {
  Module *module;
  const Definition *definition;
  char *options;
} DefinedPass;

GBytes *defined_pass_pipe(const char *command, Span input, GError **error) {
  g_auto(ProgramResult) result = {0};
  if (!program_capture(SHELL_COMMAND(command), input, NULL, &result, error))
    return NULL;
  text_write(span_of_bytes(result.err), stderr);
  if (result.status != 0) {
    g_autofree char *fate = program_describe_status(result.status);
    fail(error, FAILURE_PASS, "`%s` %s", command, fate);
    Span said = span_trim(span_lines(span_trim(span_of_bytes(result.err)), 1, 1));
    g_snprintf(failure_detail(*error)->cause, sizeof failure_detail(*error)->cause, "%.*s",
               SPAN_ARGS(said));
    return NULL;
  }
  Span text = span_of_bytes(result.out);
  if (!span_trim(text).length) {
    fail(error, FAILURE_PASS, "`%s` printed no IR", command);
    return NULL;
  }
  return span_to_bytes(text);
}

/// A pass may not replace the op that it runs on, so the op takes the contents of the new one.
static bool take_contents(MlirOperation op, MlirOperation parsed) {
  MlirOperation from = parsed;
  if (strcmp(op_name(op), op_name(from)) != 0)
    from = mlirBlockGetFirstOperation(op_first_block(parsed));
  if (mlirOperationIsNull(from) || strcmp(op_name(op), op_name(from)) != 0 ||
      mlirOperationGetNumRegions(op) != mlirOperationGetNumRegions(from))
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++)
    mlirRegionTakeBody(mlirOperationGetRegion(op, i), mlirOperationGetRegion(from, i));
  mlirshOperationCopyAttributes(op, from);
  return true;
}

static bool run_program(const DefinedPass *pass, MlirOperation op, GError **error) {
  const char *command = pass->definition->body;
  g_autoptr(GString) input = g_string_new(NULL);
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  // Only an op with no parent is printed with its aliases and resources.
  bool is_root = mlirOperationEqual(op, pass->module->op);
  MlirOperation whole = is_root ? op : mlirOperationClone(op);
  mlirshOperationPrint(whole, flags, (MlirshResources){NULL}, &(MlirshPrinter){text_append, input});
  mlirOpPrintingFlagsDestroy(flags);
  if (!is_root)
    mlirOperationDestroy(whole);
  GBytes *output = defined_pass_pipe(command, (Span){input->str, input->len}, error);
  if (!output) // Otherwise it is kept: bytecode is read in place.
    return false;
  // Parsing the same IR again would only make new `distinct` attributes, and lose the locations.
  if (diff_is_same(span_trim((Span){input->str, input->len}), span_trim(span_of_bytes(output)))) {
    g_bytes_unref(output);
    return true;
  }
  g_autofree char *name = g_strdup_printf("<output of %s>", pass->definition->name);
  if (is_root)
    mlirshContextForgetResources(pass->module->context);
  MlirOperation parsed = module_parse(pass->module, span_of_bytes(output), name, false);
  if (mlirOperationIsNull(parsed))
    return fail(error, FAILURE_PASS, "what `%s` printed does not parse", command);
  if (!newer_check_op(name, span_of_bytes(output), parsed, pass->module->resources, error))
    return false;
  bool ok = take_contents(op, parsed);
  mlirOperationDestroy(parsed);
  return ok || fail(error, FAILURE_PASS, "`%s` printed no %s", command, op_name(op));
}

/// The op of a script to start from: a PDL pattern, or the entry of a transform script.
static MlirOperation find_entry(MlirOperation script) {
  MlirOperation entry = op_find_symbol(script, "__transform_main");
  g_autoptr(GPtrArray) ops = op_list(script);
  EACH_STRING (kind, STRINGS("transform.with_pdl_patterns", "transform.sequence", "pdl.pattern",
                             "transform.named_sequence"))
    for (guint i = 0; i < ops->len && mlirOperationIsNull(entry); i++)
      if (strcmp(op_name(op_at(ops, i)), kind) == 0)
        entry = op_at(ops, i);
  return entry;
}

static char *compile_pdll(const char *path, const char *text, GError **error) {
  g_autofree char *program = program_quote(MLIRSH_RUNTIME_DIR "/../bin/mlir-pdll");
  g_autofree char *headers = program_quote(MLIRSH_RUNTIME_DIR "/../include");
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *beside = program_quote(folder);
  g_autofree char *command = g_strdup_printf("%s -x mlir -I %s -I %s", program, beside, headers);
  g_autoptr(GBytes) compiled = defined_pass_pipe(command, span_of(text), error);
  if (!compiled)
    g_prefix_error(error, "%s cannot be compiled: ", path);
  return compiled ? span_copy(span_of_bytes(compiled)) : NULL;
}

static MlirOperation load_script(const Module *module, const Definition *definition,
                                 const char *options, GError **error) {
  const char *path = definition->path;
  // Diagnostics quote from the text, so it lasts as long as the job.
  const char *text = parameters_fill_script(definition->body, options);
  if (script_is_pdll(path)) {
    text = compile_pdll(path, text, error);
    if (!text)
      return (MlirOperation){NULL};
  }
  diagnostics_quote_from(path, text);
  MlirOperation script = module_parse(module, span_of(text), path, true);
  MlirOperation entry = mlirOperationIsNull(script) ? script : find_entry(script);
  if (mlirOperationIsNull(entry))
    fail(error, FAILURE_PARSE, "%s %s", path,
         mlirOperationIsNull(script) ? "is not valid MLIR"
                                     : "holds neither a pdl.pattern nor a transform sequence");
  return entry;
}

/// Compiling a PDL pattern drops its symbol, and keeps its location.
static void name_pattern(MlirOperation op) {
  if (strcmp(op_name(op), "pdl.pattern") == 0 && op_symbol(op))
    mlirOperationSetLocation(op, mlirLocationNameGet(mlirOperationGetContext(op),
                                                     span_of(op_symbol(op)),
                                                     mlirOperationGetLocation(op)));
}

static bool apply_patterns(MlirOperation op, MlirOperation patterns, GError **error) {
  // A pattern names the ops that it makes only as strings, so any dialect may be needed.
  g_autoptr(GPtrArray) ops = op_list(patterns);
  for (guint i = 0; i < ops->len; i++) {
    name_pattern(op_at(ops, i));
    MlirAttribute made = op_attribute(op_at(ops, i), "opName");
    if (!mlirAttributeIsNull(made)) {
      const char *name = mlirStringAttrGetValue(made).data;
      mlirContextGetOrLoadDialect(mlirOperationGetContext(op), (Span){name, strcspn(name, ".")});
    }
  }
  mlirContextGetOrLoadDialect(mlirOperationGetContext(op), span_of("pdl_interp"));
  MlirFrozenRewritePatternSet frozen =
      mlirFreezeRewritePattern(mlirRewritePatternSetFromPDLPatternModule(
          mlirPDLPatternModuleFromModule(mlirModuleFromOperation(patterns))));
  MlirGreedyRewriteDriverConfig config = mlirGreedyRewriteDriverConfigCreate();
  bool settled =
      mlirLogicalResultIsSuccess(mlirApplyPatternsAndFoldGreedilyWithOp(op, frozen, config));
  mlirGreedyRewriteDriverConfigDestroy(config);
  mlirFrozenRewritePatternSetDestroy(frozen);
  return settled || fail(error, FAILURE_PASS, "the patterns keep applying and never settle");
}

static bool run_script(const DefinedPass *pass, MlirOperation op, GError **error) {
  MlirOperation entry = load_script(pass->module, pass->definition, pass->options, error);
  if (mlirOperationIsNull(entry))
    return false;
  MlirOperation holder = mlirOperationGetParentOperation(entry);
  if (strcmp(op_name(entry), "pdl.pattern") == 0)
    return apply_patterns(op, holder, error);
  MlirTransformOptions options = mlirTransformOptionsCreate();
  bool ok = mlirLogicalResultIsSuccess(mlirTransformApplyNamedSequence(op, entry, holder, options));
  mlirTransformOptionsDestroy(options);
  return ok || fail(error, FAILURE_PASS, "the transform script failed");
}

static void run(MlirOperation op, MlirExternalPass handle, void *data) {
  const DefinedPass *pass = data;
  g_autoptr(GError) error = NULL;
  if (pass->definition->path ? run_script(pass, op, &error) : run_program(pass, op, &error))
    return;
  JobStatus *status = pass->module->status;
  if (!*status->cause)
    g_strlcpy(status->cause, failure_detail(error)->cause, sizeof status->cause);
  mlirEmitError(mlirLocationUnknownGet(pass->module->context), error->message);
  mlirExternalPassSignalFailure(handle);
}

static void construct(void *data G_GNUC_UNUSED) {}

static void clear(void *data) {
  g_free(((DefinedPass *)data)->options);
}

static void destruct(void *data) {
  g_rc_box_release_full(data, clear);
}

static void *share(void *data) {
  return g_rc_box_acquire(data);
}

MlirPass defined_pass_new(Module *module, const Definition *definition, const char *options) {
  static MlirTypeIDAllocator identities;
  if (!identities.ptr)
    identities = mlirTypeIDAllocatorCreate();
  DefinedPass *pass = g_rc_box_new0(DefinedPass);
  *pass = (DefinedPass){module, definition, g_strdup(options)};
  Span own_name = span_of(definition->name);
  return mlirCreateExternalPass(
      mlirTypeIDAllocatorAllocateTypeID(identities), own_name, own_name, own_name, span_of(""), 0,
      NULL,
      (MlirExternalPassCallbacks){
          .construct = construct, .destruct = destruct, .clone = share, .run = run},
      pass);
}

typedef struct {
  const Module *module;
  const Definition *definition;
  GError **error;
} ScriptCheck;

static void check_script(void *data) {
  const ScriptCheck *check = data;
  load_script(check->module, check->definition, "", check->error);
}

HANDLE_QUERY(check_script) {
  ScriptCheck check = {.module = module, .definition = request, .error = error};
  if (script_is_pdll(request->path)) // Its compiler reads the files that it includes.
    file_note_reads(file_trace(check_script, &check));
  else
    check_script(&check);
  return !*error;
}
