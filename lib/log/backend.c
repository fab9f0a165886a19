#include "lib/log/backend.h"

#include "lib/irtext/ir_text.h"
#include "lib/worker/ir/module.h"
#include "lib/worker/ir/walk.h"

/// What the job was given. `module->state` is left to the host's back end, which parses it.
static GBytes *dumps;

static bool refuse(const char *what, GError **error) {
  return fail(error, FAILURE_UNSUPPORTED,
              "a log is read-only, and %s needs a live module; `goto N` makes one", what);
}

/// A dump has the dialects that a module would have.
static bool prepare(Module *module, GError **error) {
  return host_config()->backend->prepare(module, error);
}

/// It is read as a module would be. With its locations left out, each op's location is its line.
static bool load(Module *module, const Source *source, GError **error) {
  g_autoptr(Source) plain =
      source_new(source->name, ir_text_without_locations(span_of_bytes(source->bytes)));
  module->is_excerpt = true;
  if (!host_config()->backend->load(module, plain, error))
    return false;
  dumps = g_bytes_ref(source->bytes);
  return true;
}

static bool print(Module *module, const PrintStyle *style G_GNUC_UNUSED, const Printer *printer,
                  GError **error G_GNUC_UNUSED) {
  printer->write(span_of_bytes(dumps), printer->data);
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; printer->on_line && i < ops->len; i++)
    if (op_line(op_at(ops, i))) // The module that the parser put around the dumps has none.
      printer->on_line(op_at(ops, i), op_line(op_at(ops, i)), printer->line_data);
  return true;
}

const Backend log_backend = {.refuse = refuse, .prepare = prepare, .load = load, .print = print};
