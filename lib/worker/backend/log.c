// A log of IR dumps. Its steps are stored, so the shell prints and compares them as text; see
// lib/session/stored.h. A job gets a step's dumps as its source, to count or search them.
#include "lib/irtext/ir_text.h"
#include "lib/worker/backend/backends.h"
#include "lib/worker/ir/walk.h"

static bool refuse(const char *what, GError **error) {
  return fail(error, FAILURE_UNSUPPORTED,
              "a log is read-only, and has only list, print, diff, stats, find, bisect and save; "
              "to use %s, make a step a live module with `edit N`",
              what);
}

/// A dump has the dialects that a module would have.
static bool prepare(Module *module, GError **error) {
  if (!host_config()->backend->prepare(module, error))
    return false;
  mlirContextSetAllowUnregisteredDialects(module->context, true);
  return true;
}

/// It is read as a module would be. With its locations left out, each op's location is its line.
static bool load(Module *module, const Source *source, GError **error) {
  g_autoptr(Source) plain =
      source_new(source->name, ir_text_without_locations(span_of_bytes(source->bytes)));
  module->is_excerpt = true;
  if (!host_config()->backend->load(module, plain, error)) {
    if (failure_kind(*error) != FAILURE_PARSE)
      return false;
    g_clear_error(error);
    return fail(error, FAILURE_PARSE,
                "what this step dumped does not parse; if its dialects are a project's own, name "
                "that project's tool with --opt");
  }
  module->text = g_bytes_ref(source->bytes);
  return true;
}

static bool print(Module *module, const PrintStyle *style G_GNUC_UNUSED, const Printer *printer,
                  GError **error G_GNUC_UNUSED) {
  printer->write(span_of_bytes(module->text), printer->data);
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; printer->on_line && i < ops->len; i++)
    if (op_line(op_at(ops, i))) // The module that the parser put around the dumps has none.
      printer->on_line(op_at(ops, i), op_line(op_at(ops, i)), printer->line_data);
  return true;
}

const Backend log_backend = {.refuse = refuse, .prepare = prepare, .load = load, .print = print};
