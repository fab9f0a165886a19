#include "lib/worker/backend/view.h"

#include <mlir-c/Diagnostics.h>
#include <xxhash.h>

#include "lib/irtext/disguise.h"
#include "lib/irtext/generic.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/walk.h"

void view_prepare(Module *module) {
  module->context = mlirContextCreateWithThreading(false);
  mlirContextSetAllowUnregisteredDialects(module->context, true);
  diagnostics_attach(module);
}

static MlirLogicalResult ignore(MlirDiagnostic diagnostic G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {
  return mlirLogicalResultSuccess();
}

/// Takes the reference to `text`.
static MlirOperation parse_quietly(const Module *module, GBytes *text) {
  MlirDiagnosticHandlerID quiet =
      mlirContextAttachDiagnosticHandler(module->context, ignore, NULL, NULL);
  MlirOperation op = mlirshOperationParse(module->context, span_of_bytes(text),
                                          span_of("<generic>"), &(MlirshParseConfig){0});
  mlirContextDetachDiagnosticHandler(module->context, quiet);
  g_bytes_unref(text);
  return op;
}

static MlirOperation parse(const Module *module, Span generic, bool *is_outline, GError **error) {
  Span body = generic_body(generic);
  MlirOperation op = parse_quietly(module, disguise_types(body));
  *is_outline = mlirOperationIsNull(op);
  if (*is_outline)
    op = parse_quietly(module, generic_outline(body));
  if (mlirOperationIsNull(op))
    fail(error, FAILURE_UNSUPPORTED, "failed: what %s printed is not generic MLIR",
         host_program_name());
  return op;
}

MlirAttribute view_parse_attribute(const Module *module, Span text) {
  g_autoptr(GBytes) disguised = disguise_types(text);
  MlirDiagnosticHandlerID quiet =
      mlirContextAttachDiagnosticHandler(module->context, ignore, NULL, NULL);
  MlirAttribute attribute = mlirAttributeParseGet(module->context, span_of_bytes(disguised));
  mlirContextDetachDiagnosticHandler(module->context, quiet);
  return attribute;
}

bool view_show(Module *module, Span generic, GError **error) {
  MlirOperation op = parse(module, generic, &module->is_outline, error);
  if (mlirOperationIsNull(op))
    return false;
  if (!mlirOperationIsNull(module->op))
    mlirOperationDestroy(module->op);
  module->op = op;
  g_autoptr(GString) unseen = g_string_new(NULL);
  generic_write_aliases(generic, unseen);
  generic_write_resources(generic, unseen);
  module->unseen = XXH3_64bits(unseen->str, unseen->len);
  return true;
}

bool view_report_lines(const Module *module, Span reread, const Printer *printer, GError **error) {
  MlirOperation top = parse(module, reread, &(bool){false}, error);
  if (mlirOperationIsNull(top))
    return false;
  g_autoptr(GPtrArray) ops = op_list(module->op);
  g_autoptr(GPtrArray) twins = op_list(top);
  for (guint i = 0; i < MIN(ops->len, twins->len); i++)
    printer->on_line(op_at(ops, i), op_line(op_at(twins, i)), printer->line_data);
  return true;
}

GBytes *view_print(const Module *module, Span generic, GError **error) {
  if (module->is_outline) {
    fail(error, FAILURE_UNSUPPORTED,
         "this IR has builtin types or attributes that mlirsh's MLIR does not know, so "
         "mlirsh cannot rewrite it");
    return NULL;
  }
  // A dialect's attributes are kept as text, which may refer to the print's aliases.
  GString *text = g_string_new(NULL);
  generic_write_definitions(generic, text);
  MlirOpPrintingFlags flags = printing_flags_new(&(PrintStyle){.local_scope = true});
  mlirOperationPrintWithFlags(module->op, flags, text_append, text);
  mlirOpPrintingFlagsDestroy(flags);
  disguise_remove(text);
  generic_write_resources(generic, text);
  return g_string_free_to_bytes(text);
}
