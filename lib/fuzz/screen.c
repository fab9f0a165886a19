#include "lib/fuzz/screen.h"

#include "lib/check/check.h"
#include "lib/irtext/ir_text.h"
#include "lib/session/rewrite_lists.h"
#include "lib/support/json.h"
#include "lib/support/regex.h"

#define SUFFIX "_variant"

/// The text of a variant in three pieces.
typedef struct {
  Span head;     // The line that opens the module.
  GString *own;  // Its functions and globals, with the suffix and a number after their names.
  GString *rest; // Declarations, scripts and the module's end, which must be the same for all.
} Pieces;

static void pieces_clear(void *pieces) {
  g_string_free(((Pieces *)pieces)->own, true);
  g_string_free(((Pieces *)pieces)->rest, true);
}

static bool is_own(Span line, Span symbol) {
  Span op = ir_text_op_name(line, NULL);
  return symbol.length && symbol.data[-1] == '@' && !span_starts_with(op, "transform.") &&
         (ir_text_opens_region(line) ? *span_end(symbol) == '(' : *span_end(symbol) != '(');
}

static Pieces split(const char *text, guint number) {
  Span rest = span_of(text), line;
  Pieces pieces = {.own = g_string_new(NULL), .rest = g_string_new(NULL)};
  g_autoptr(GString) names = g_string_new("@(");
  span_next_line(&rest, &pieces.head);
  for (Span ahead = rest; span_next_line(&ahead, &line); ahead = rest) {
    Span op = ir_text_indent(line) ? ir_text_op_at(rest) : rest,
         symbol = ir_text_defined_symbol(line);
    op = op.length ? op : span_between(rest.data, ahead.data);
    if (is_own(line, symbol))
      g_string_append_printf(names, "\\Q%.*s\\E|", SPAN_ARGS(symbol));
    text_append(op, is_own(line, symbol) ? pieces.own : pieces.rest);
    rest = span_between(span_end(op), span_end(rest));
  }
  g_string_append(names, "(*F))(?![\\w.$-])");
  g_autofree char *replacement = g_strdup_printf("${0}" SUFFIX "%u", number);
  g_autofree char *renamed = regex_replace(names->str, pieces.own->str, replacement);
  g_string_assign(pieces.own, renamed);
  return pieces;
}

/// Those that agree with most others in what they share. Null if that is no module of functions.
static GString *join(GArray *variants) {
  g_autoptr(GArray) all = g_array_new(false, false, sizeof(Pieces));
  g_array_set_clear_func(all, pieces_clear);
  g_autoptr(json_t) counts = json_object();
  const Pieces *common = NULL;
  for (guint i = 0; i < variants->len; i++) {
    Pieces pieces = split(g_array_index(variants, Variant, i).text, i);
    json_count(counts, pieces.rest->str, pieces.own->len > 0);
    g_array_append_val(all, pieces);
  }
  for (guint i = 0; i < all->len; i++) {
    const Pieces *pieces = &g_array_index(all, Pieces, i);
    if (pieces->own->len && (!common || json_get_int(counts, pieces->rest->str) >
                                            json_get_int(counts, common->rest->str)))
      common = pieces;
  }
  if (!common)
    return NULL;
  GString *text =
      g_string_append_c(g_string_new_len(common->head.data, (gssize)common->head.length), '\n');
  for (guint i = 0; i < all->len; i++) {
    const Pieces *pieces = &g_array_index(all, Pieces, i);
    if (span_equal(pieces->head, common->head) && g_string_equal(pieces->rest, common->rest))
      g_string_append(text, pieces->own->str);
  }
  return g_string_append(text, common->rest->str);
}

static Variant *variant_of(GArray *variants, const char *symbol) {
  const char *suffix = symbol ? g_strrstr(symbol, SUFFIX) : NULL;
  int number = 0;
  return suffix && text_to_int(suffix + strlen(SUFFIX), 0, (int)variants->len - 1, &number)
             ? &g_array_index(variants, Variant, number)
             : NULL;
}

static void note_rewrites(Session *session, const Plan *plan, GArray *variants, json_t *known) {
  for (int step = 1; plan_can(plan, CAN_WATCH_PASSES) && step <= plan_length(plan); step++) {
    g_autoptr(GError) failure = NULL;
    const Rewrites *rewrites = session_rewrites(session, plan, step, &failure);
    for (guint i = 0; rewrites && i < rewrites->all->len; i++) {
      const Rewrite *rewrite = rewrites->all->pdata[i];
      g_autofree char *kind = g_strconcat(rewrite->name, " ", rewrite->op, NULL);
      Variant *variant = variant_of(variants, rewrite->symbol);
      if (variant && !json_object_get(known, kind))
        variant->is_novel = true;
      json_object_set_new(known, kind, json_true());
    }
  }
}

void variants_screen(Session *session, const Plan *seed, GArray *variants, double seconds,
                     json_t *rewrites) {
  static const CheckOrder order = {.is_hasty = true, .only_screens = true};
  g_autoptr(GString) text = join(variants);
  g_autoptr(Plan) plan = text ? variant_plan(seed, text->str) : NULL;
  g_autoptr(GError) failure = NULL;
  engine_set_total_limit(session->engine, seconds);
  if (plan && engine_reach(session->engine, plan, plan_length(plan), &failure)) {
    g_autoptr(CheckReport) report =
        plan_can(plan, CAN_EXECUTE) ? check_plan(session->engine, plan, &order, &failure) : NULL;
    for (guint i = 0; report && i < report->subjects->len; i++) {
      const Subject *subject = report->subjects->pdata[i];
      Variant *variant = variant_of(variants, subject->name);
      Outcome outcome = subject->is_suspect                       ? OUTCOME_FAULT
                        : subject->compared || subject->is_proved ? OUTCOME_RIGHT
                                                                  : OUTCOME_UNKNOWN;
      if (variant)
        variant->outcome = MAX(variant->outcome, outcome);
    }
    note_rewrites(session, plan, variants, rewrites);
  }
  engine_set_total_limit(session->engine, 0);
}
