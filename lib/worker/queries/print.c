// Queries that write the IR, or a part of it.
#include "lib/worker/queries/print.h"

#include <unistd.h>

#include "lib/irtext/ir_text.h"
#include "lib/irtext/namesakes.h"
#include "lib/support/json.h"
#include "lib/worker/ir/constants.h"
#include "lib/worker/ir/line_map.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/ir/walk.h"

HANDLE_QUERY(symbols) {
  reply->ops = json_object();
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; i < ops->len; i++)
    if (op_symbol(op_at(ops, i)))
      json_object_set_new(reply->ops, op_symbol(op_at(ops, i)), json_text(op_name(op_at(ops, i))));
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

static Span lines_of(LineMap *map, MlirOperation op) {
  return ir_text_op_at(line_map_from(map, line_map_line(map, op)));
}

static bool write_tagged(Module *module, const PrintStyle *style, FILE *out, GError **error) {
  g_autoptr(GHashTable) tags = constants_tags(module, style);
  if (!g_hash_table_size(tags))
    return module_write(module, style, out, error);
  g_autoptr(LineMap) map = line_map_new(module, style, error);
  if (!map)
    return false;
  line_map_add_tags(map, tags);
  text_write(span_of_string(map->text), out);
  return true;
}

/// A symbol is cut out of the whole print, so that its values and aliases have the same names.
HANDLE_QUERY(print) {
  if (!request->symbol) {
    bool ok = write_tagged(module, &request->style, out, error);
    reply->history = constants_history(module);
    return ok;
  }
  if (!module_look(module, error))
    return false;
  MlirOperation op = op_find_symbol(module->op, request->symbol);
  if (mlirOperationIsNull(op))
    return refuse_symbol(module, request->symbol, error);
  g_autoptr(LineMap) map = line_map_new(module, &request->style, error);
  if (map)
    ir_text_write_outdented(lines_of(map, op), text_write, out);
  return map;
}

HANDLE_QUERY(print_namesakes) {
  MlirOperation found = op_find_symbol(module->op, request->symbol);
  const char *symbol = mlirOperationIsNull(found) || strstr(request->symbol, "::@")
                           ? request->symbol
                           : op_symbol(found);
  g_autoptr(LineMap) map = line_map_new(module, &request->style, error);
  if (!map)
    return false;
  g_autoptr(GHashTable) tags = constants_tags(module, &request->style);
  line_map_add_tags(map, tags);
  reply->history = constants_history(module);
  g_autoptr(GPtrArray) all = op_list(module->op);
  g_autoptr(GArray) ops = g_array_new(false, false, sizeof(Span));
  for (guint i = 0; i < all->len; i++) {
    MlirOperation op = op_at(all, i);
    if (!mlirOperationEqual(op, found) && g_strcmp0(op_symbol(op), symbol) != 0)
      continue;
    Span lines = lines_of(map, op);
    g_array_append_val(ops, lines);
  }
  namesakes_write(line_map_from(map, 1), ops, text_write, out);
  return true;
}

bool print_what_is_left(Module *module, const PrintFailedRequest *request, FILE *out,
                        GError **error) {
  g_autoptr(GError) expected = NULL;
  if (runner_run_all(module, request->slice, &(Census){0}, &expected))
    return fail(error, FAILURE_USAGE, "that step no longer fails");
  module->verified = false; // The printer then checks, and falls back to the generic form.
  return query_print(module, &request->print, &(Printed){0}, out, error);
}

HANDLE_QUERY(print_failed) {
  return module->backend->print_failed(module, request, out, error);
}

HANDLE_QUERY(attempts) {
  return module->backend->attempts(module, request, reply, error);
}

HANDLE_QUERY(bytecode) {
  return module_write_bytecode(module, out, error);
}

HANDLE_QUERY(hand_over) {
  if (module->backend->hand_over)
    return module->backend->hand_over(module, reply, out, error);
  bool ok = module_write(module, &(PrintStyle){.debug_info = true}, out, error);
  reply->text_length = fflush(out) == 0 ? lseek(fileno(out), 0, SEEK_CUR) : 0;
  return ok;
}
