#include "lib/worker/ir/module.h"

#include <llvm-c/Core.h>
#include <mlir-c/Dialect/IRDL.h>
#include <mlir-c/RegisterEverything.h>
#include <mlir-c/Target/LLVMIR.h>

#include "lib/irtext/ir_text.h"
#include "lib/pipeline/host.h"
#include "lib/support/copies.h"
#include "lib/support/file.h"
#include "lib/support/json.h"
#include "lib/worker/backend/tool.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/line_map.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/Registry.h"
#include "lib/worker/mlir/Tools.h"

void module_announce(Module *module, int step, const char *activity) {
  JobStatus *status = module->status;
  status->pass[0] = status->cause[0] = '\0';
  g_strlcpy(status->activity, activity, sizeof status->activity);
  status->step = step;
  status->serial++;
}

static bool load_plugins(const Module *module, GError **error) {
  g_autoptr(GString) reason = g_string_new(NULL);
  EACH_STRING (path, host_config()->dialect_plugins)
    if (!mlirshLoadDialectPlugin(copies_path(path), module->context, text_append, reason))
      return fail(error, FAILURE_IO, "cannot load the dialect plugin %s: %s", path, reason->str);
  EACH_STRING (path, host_config()->pass_plugins)
    if (!mlirshLoadPassPlugin(copies_path(path), text_append, reason))
      return fail(error, FAILURE_IO, "cannot load the pass plugin %s: %s", path, reason->str);
  return true;
}

static bool load_irdl(const Module *module, GError **error) {
  EACH_STRING (path, host_config()->irdl_files) {
    g_autoptr(GBytes) text = file_read(copies_path(path), error);
    if (!text)
      return false;
    MlirOperation op = module_parse(module, span_of_bytes(text), path, true);
    if (mlirOperationIsNull(op) ||
        mlirLogicalResultIsFailure(mlirLoadIRDLDialects(mlirModuleFromOperation(op))))
      return fail(error, FAILURE_PARSE, "cannot load the IRDL file %s", path);
  }
  return true;
}

bool module_prepare(Module *module, GError **error) {
  module->context = host_context();
  module->resources = mlirshResourcesCreate();
  mlirContextSetAllowUnregisteredDialects(module->context, module->settings->allow_unregistered ||
                                                               host_config()->tool);
  diagnostics_attach(module);
  module_announce(module, 0, "loading the plugins");
  return host_config()->tool || (load_plugins(module, error) && load_irdl(module, error));
}

MlirOperation module_parse(const Module *module, Span text, const char *name, bool verify) {
  return mlirshOperationParse(module->context, text, span_of(name),
                              &(MlirshParseConfig){.implicitModule = true, .verify = verify});
}

static void note_reproducer(Span key, Span value, void *entries) {
  json_object_setn_new(entries, key.data, key.length, json_text_n(value.data, value.length));
}

bool module_load(Module *module, const Source *source, GError **error) {
  module_announce(module, 0, "parsing");
  module->verified = true;
  if (host_config()->tool)
    return tool_load(module, source, error);
  module->reproducer = json_object();
  MlirshParseConfig config = {module->wrapped, true, module->resources, note_reproducer,
                              module->reproducer};
  module->op = mlirshOperationParse(module->context, span_of_bytes(source->bytes),
                                    span_of(source->name), &config);
  if (!mlirOperationIsNull(module->op))
    return true;
  fail(error, FAILURE_PARSE, "%s is not valid MLIR%s", source->name,
       source_is_bytecode(source) ? " bytecode: it is truncated, damaged or from a newer MLIR"
                                  : "");
  g_strlcpy(failure_detail(*error)->cause, module->status->cause, sizeof module->status->cause);
  return false;
}

MlirOpPrintingFlags module_flags_new(const json_t *style) {
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  if (json_get_bool(style, "generic"))
    mlirOpPrintingFlagsPrintGenericOpForm(flags);
  if (json_get_bool(style, "debug-info"))
    mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
  if (json_get_bool(style, "local-scope"))
    mlirOpPrintingFlagsUseLocalScope(flags);
  if (json_get_bool(style, "location-names"))
    mlirOpPrintingFlagsPrintNameLocAsPrefix(flags);
  if (json_get_bool(style, "value-users"))
    mlirshOpPrintingFlagsPrintValueUsers(flags);
  if (json_get_bool(style, "unique-ids"))
    mlirshOpPrintingFlagsPrintUniqueIds(flags);
  if (json_object_get(style, "elide-elements"))
    mlirOpPrintingFlagsElideLargeElementsAttrs(flags, json_get_int(style, "elide-elements"));
  if (json_object_get(style, "elide-resources"))
    mlirOpPrintingFlagsElideLargeResourceString(flags, json_get_int(style, "elide-resources"));
  return flags;
}

bool module_print(Module *module, const json_t *style, MlirStringCallback write, void *data,
                  MlirshLineCallback on_line, void *line_data, GError **error) {
  module_announce(module, 0, "printing");
  if (host_config()->tool)
    return tool_print(module, style, write, data, on_line, line_data, error);
  MlirOpPrintingFlags flags = module_flags_new(style);
  if (module->verified)
    mlirOpPrintingFlagsAssumeVerified(flags);
  mlirshOperationPrint(module->op, flags, module->resources, write, data, on_line, line_data);
  mlirOpPrintingFlagsDestroy(flags);
  write(span_of("\n"), data);
  return true;
}

static bool refuse_symbol(const Module *module, const char *symbol, GError **error) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  g_autoptr(GPtrArray) symbols = g_ptr_array_new();
  for (guint i = 0; i < ops->len; i++)
    if (op_symbol(op_at(ops, i)))
      g_ptr_array_add(symbols, (gpointer)op_symbol(op_at(ops, i)));
  g_autofree char *hint = text_did_you_mean(symbol, symbols);
  return fail(error, FAILURE_USAGE, "there is no symbol @%s in this IR%s", symbol, hint);
}

/// A symbol is cut out of the whole print, so that its values and aliases have the same names.
static json_t *print_symbol(Module *module, json_t *style, FILE *out, GError **error) {
  const char *symbol = json_get_string(style, "symbol");
  MlirOperation op = op_find_symbol(module->op, symbol);
  if (mlirOperationIsNull(op) && !refuse_symbol(module, symbol, error))
    return NULL;
  g_autoptr(LineMap) map = line_map_new(module, style, error);
  if (!map)
    return NULL;
  ir_text_write_outdented(ir_text_op_at(line_map_from(map, line_map_line(map, op))), text_write,
                          out);
  return json_pack("{si}", "line", line_map_line(map, op));
}

json_t *module_query_print(Module *module, json_t *style, FILE *out, GError **error) {
  if (json_get_string(style, "symbol"))
    return print_symbol(module, style, out, error);
  return module_print(module, style, text_write, out, NULL, NULL, error) ? json_object() : NULL;
}

json_t *module_query_bytecode(Module *module, json_t *unused G_GNUC_UNUSED, FILE *out,
                              GError **error) {
  module_announce(module, 0, "writing bytecode");
  if (host_config()->tool)
    return tool_write_bytecode(module, out, error) ? json_object() : NULL;
  mlirshOperationWriteBytecode(module->op, module->resources, text_write, out);
  return json_object();
}

json_t *module_query_llvm_ir(Module *module, json_t *arguments, FILE *out, GError **error) {
  module_announce(module, 0, "translating to LLVM IR");
  mlirRegisterAllLLVMTranslations(module->context);
  LLVMModuleRef translated = mlirTranslateModuleToLLVMIR(module->op, LLVMContextCreate());
  if (!translated) {
    fail(error, FAILURE_UNSUPPORTED, "this IR does not translate to LLVM IR; try `lower` first");
    g_strlcpy(failure_detail(*error)->cause, module->status->cause, sizeof module->status->cause);
    return NULL;
  }
  if (!json_get_bool(arguments, "quiet"))
    fputs(LLVMPrintModuleToString(translated), out);
  return json_object();
}
