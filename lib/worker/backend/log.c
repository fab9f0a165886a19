// A log of IR dumps. Its steps are stored, so the shell prints and compares them as text; see
// lib/session/stored.h. A job gets one dump as its source, to count or search it.
#include "lib/worker/backend/backends.h"
#include "lib/worker/ir/walk.h"

static bool refuse(const char *what, GError **error) {
  return fail(
      error, FAILURE_UNSUPPORTED,
      "a log is read-only, and has only list, print, diff, stats and save; load a module to use %s",
      what);
}

/// A dump has the dialects that a module would have.
static bool prepare(Module *module, GError **error) {
  if (!host_config()->backend->prepare(module, error))
    return false;
  mlirContextSetAllowUnregisteredDialects(module->context, true);
  return true;
}

/// A dump may be a lone function that names symbols which are not there, so it is not verified.
static bool load(Module *module, const Source *source, GError **error) {
  module->text = g_bytes_ref(source->bytes);
  module->op =
      mlirshOperationParse(module->context, span_of_bytes(source->bytes), span_of(source->name),
                           &(MlirshParseConfig){.resources = module->resources});
  return !mlirOperationIsNull(module->op) ||
         fail(error, FAILURE_PARSE, "this dump does not parse, so its ops cannot be counted");
}

static bool print(Module *module, const PrintStyle *style G_GNUC_UNUSED, const Printer *printer,
                  GError **error G_GNUC_UNUSED) {
  printer->write(span_of_bytes(module->text), printer->data);
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; printer->on_line && i < ops->len; i++)
    printer->on_line(op_at(ops, i), op_line(op_at(ops, i)), printer->line_data);
  return true;
}

const Backend log_backend = {.refuse = refuse, .prepare = prepare, .load = load, .print = print};
