#include "lib/log/ops.h"

#include "lib/irtext/ir_text.h"
#include "lib/irtext/outline.h"
#include "lib/log/backend.h"
#include "lib/log/text_ops.h"
#include "lib/support/json.h"

/// A plan whose source is some dumps. Null, with no error, if they do not parse: they may have
/// dialects that are not here, or be from another version of MLIR.
static Plan *parse_dumps(Session *session, GBytes *dumps, GError **error) {
  g_autoptr(Source) source = source_from_text("<dump>", span_of_bytes(dumps));
  source->backend = &log_backend;
  g_autoptr(Plan) plan = plan_new(source, MODULE_OP, NULL);
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "reading the dump", 0);
  g_autoptr(GError) failure = NULL;
  if (engine_reach(session->engine, plan, 0, &failure))
    return g_steal_pointer(&plan);
  if (failure_kind(failure) != FAILURE_PARSE)
    fail_with(error, &failure);
  return NULL;
}

static void warn_of_text(Session *session) {
  session_warn(session,
               "the dump does not parse here, so its ops are read from its text, without implicit "
               "ones such as terminators; --opt can name a tool that has its dialects");
}

static Census *census_of_text(GBytes *dumps) {
  g_autoptr(GArray) ops = text_ops_read(span_of_bytes(dumps));
  g_autoptr(json_t) counts = json_object();
  for (guint i = 0; i < ops->len; i++)
    json_count(counts, g_array_index(ops, TextOp, i).name, 1);
  return record_copy(Census_type(), &(Census){.total = (int)ops->len, .ops = counts});
}

static Matches *find_in_text(GBytes *dumps, const char *glob) {
  enum { SHOWN_BYTES = 400 };
  g_autoptr(GBytes) plain = ir_text_without_locations(span_of_bytes(dumps));
  g_autoptr(GArray) ops = text_ops_read(span_of_bytes(plain));
  g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
  Matches found = {0};
  for (guint i = 0; i < ops->len; i++) {
    const TextOp *op = &g_array_index(ops, TextOp, i);
    if (!text_matches_any(op->name, STRINGS(glob)))
      continue;
    g_autofree char *start =
        g_utf8_make_valid(op->text.data, (gssize)MIN(op->text.length, SHOWN_BYTES));
    char *text = g_strconcat(start, op->text.length > SHOWN_BYTES ? " ..." : "", NULL);
    char *symbol = g_utf8_make_valid(op->symbol.data, (gssize)op->symbol.length);
    g_ptr_array_add(texts, text);
    g_ptr_array_add(texts, symbol);
    LIST_APPEND(found.matches,
                (Match){.line = op->line, .op = op->name, .symbol = symbol, .text = text});
  }
  Matches *copy = record_copy(Matches_type(), &found);
  g_free(found.matches.at);
  return copy;
}

bool log_ops_find(Session *session, GBytes *dumps, const FindRequest *request, Reply *reply,
                  GError **error) {
  g_autoptr(Plan) plan = parse_dumps(session, dumps, error);
  if (plan)
    return engine_ask(session->engine, &QUESTION(find, plan, 0, request), reply, error);
  if (*error)
    return false;
  warn_of_text(session);
  *reply = (Reply){.query = QUERY_find, .record = find_in_text(dumps, request->glob)};
  return true;
}

static bool starts_with_op(Span text) {
  return text.length && (g_ascii_isalpha(*text.data) || *text.data == '"');
}

static Census *census_of_parse(Session *session, GBytes *dumps, GError **error) {
  g_autoptr(Plan) plan = parse_dumps(session, dumps, error);
  if (!plan)
    return NULL;
  Census *census = engine_census_copy(session->engine, plan, 0, error);
  Span ops = outline_first_op(span_of_bytes(dumps));
  Span rest = span_between(span_end(ir_text_op_at(ops)), span_end(ops));
  if (!census || (ir_text_is_module(ops) && !starts_with_op(rest)))
    return census;
  // The parser put a module around them.
  int modules = json_get_int(census->ops, MODULE_OP) - 1;
  census->total--;
  if (modules)
    json_object_set_new(census->ops, MODULE_OP, json_integer(modules));
  else
    json_object_del(census->ops, MODULE_OP);
  return census;
}

bool log_ops_count(Session *session, GBytes *const dumps[2], Census *counts[2], GError **error) {
  bool parses = true;
  for (int i = 0; i < 2 && parses; i++)
    if (dumps[i])
      parses = (counts[i] = census_of_parse(session, dumps[i], error)) != NULL;
  if (parses || *error)
    return parses;
  // Both are counted in one way, or the implicit ops of one would look like a change.
  warn_of_text(session);
  for (int i = 0; i < 2; i++)
    if (dumps[i]) {
      record_free(counts[i]);
      counts[i] = census_of_text(dumps[i]);
    }
  return true;
}
