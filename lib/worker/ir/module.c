#include "lib/worker/ir/module.h"

#include <llvm-c/Core.h>
#include <mlir-c/RegisterEverything.h>
#include <mlir-c/Target/LLVMIR.h>
#include <unistd.h>

#include "lib/protocol/diagnostics.h"
#include "lib/support/json.h"
#include "lib/worker/mlir/Constants.h"
#include "lib/worker/mlir/OptFlags.h"
#include "lib/worker/mlir/Pass.h"

void module_announce(Module *module, int step, const char *activity) {
  JobStatus *status = module->status;
  status->pass[0] = status->cause[0] = '\0';
  g_strlcpy(status->activity, activity, sizeof status->activity);
  status->step = step;
  status->in_program = false;
  status->serial++;
}

void module_announce_program(Module *module, const char *activity) {
  module_announce(module, 0, activity);
  module->status->in_program = true;
}

void module_add_cause(const Module *module, GError **error) {
  diagnostic_give_cause(error, module->status->cause);
}

void module_note_reproducer(Span key, Span value, void *entries) {
  json_object_setn_new(entries, key.data, key.length, json_span(value));
}

bool module_wants_threads(const Module *module) {
  int threads = module->settings->threads;
  bool pays = module->measures.size > LARGE_MODULE && module->measures.functions > 2;
  return threads > 1 || (threads == SETTING_AUTO && pays);
}

void module_start_threads(const Module *module) {
  if (module_wants_threads(module))
    mlirshContextSetThreads(module->context, settings_parallel_jobs(module->settings));
}

void module_advance(Module *module) {
  mlirshContextPinResources(module->context);
  module->history = module->history ?: g_string_new(NULL);
  g_string_append_printf(module->history, "%x@%a ", getpid(), clock_seconds());
}

bool module_load(Module *module, const Source *source, GError **error) {
  module_advance(module);
  module_announce(module, 0, "parsing");
  module->verified = true;
  return module->backend->load(module, source, error);
}

MlirOperation module_parse(const Module *module, Span text, const char *name, bool verify) {
  return mlirshOperationParse(module->context, text, span_of(name),
                              &(MlirshParseConfig){.implicitModule = true, .verify = verify});
}

MlirOpPrintingFlags printing_flags_new(const PrintStyle *style) {
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  if (style->generic)
    mlirOpPrintingFlagsPrintGenericOpForm(flags);
  if (style->debug_info)
    mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
  if (style->local_scope)
    mlirOpPrintingFlagsUseLocalScope(flags);
  if (style->location_names)
    mlirOpPrintingFlagsPrintNameLocAsPrefix(flags);
  if (style->value_users)
    mlirshOpPrintingFlagsPrintValueUsers(flags);
  if (style->unique_ids)
    mlirshOpPrintingFlagsPrintUniqueIds(flags);
  if (style->elide_elements.given)
    mlirOpPrintingFlagsElideLargeElementsAttrs(flags, style->elide_elements.value);
  if (style->elide_resources.given && !style->tagging) // The shell has to see the tags.
    mlirOpPrintingFlagsElideLargeResourceString(flags, style->elide_resources.value);
  return flags;
}

bool module_print(Module *module, const PrintStyle *style, const Printer *printer, GError **error) {
  module_announce(module, 0, "printing");
  return module->backend->print(module, style, printer, error);
}

bool module_write(Module *module, const PrintStyle *style, FILE *out, GError **error) {
  return module_print(module, style, &(Printer){text_write, out}, error);
}

bool module_write_bytecode(Module *module, FILE *out, GError **error) {
  module_announce(module, 0, "writing bytecode");
  return module->backend->write_bytecode(module, out, error);
}

LLVMModuleRef module_translate(Module *module, MlirOperation op, GError **error) {
  module_announce(module, 0, "translating to LLVM IR");
  mlirRegisterAllLLVMTranslations(module->context);
  static LLVMContextRef context; // One for the job, so that its translations can be linked.
  context = context ?: LLVMContextCreate();
  LLVMModuleRef translated = mlirTranslateModuleToLLVMIR(op, context);
  if (!translated) {
    fail(error, FAILURE_UNSUPPORTED, "this IR does not translate to LLVM IR");
    module_add_cause(module, error);
  }
  return translated;
}

GBytes *module_reread(Module *module, PrintStyle style, const char *name, GError **error) {
  if (module->is_outline) {
    fail(error, FAILURE_UNSUPPORTED,
         "this IR has builtin types or attributes that mlirsh's MLIR does not know, so it sees "
         "only the names of the ops; a shell from mlirsh_add_shell would see all");
    return NULL;
  }
  style.debug_info = false;
  GString *text = g_string_new(NULL);
  bool printed = module_print(module, &style, &(Printer){text_append, text}, error);
  g_autoptr(Source) source = source_new(name, g_string_free_to_bytes(text));
  if (!printed)
    return NULL;
  module->op = (MlirOperation){NULL};
  return module_load(module, source, error) && module_look(module, error)
             ? g_bytes_ref(source->bytes)
             : NULL;
}
