// The log is read backwards. A pass on a function changes nothing outside it, so the module before
// such passes is the next dump of all of it, with the earlier dumps of its functions put in.
#include "lib/log/before.h"

#include "lib/irtext/ir_text.h"
#include "lib/log/assembly.h"
#include "lib/support/json.h"

typedef struct {
  Assembly module;       ///< As the passes of `next` were given it.
  const GPtrArray *next; ///< The dumps of the pass after the one in hand.
  GPtrArray *texts;
} Reader;

static const LogDump *first_of(const GPtrArray *dumps) {
  return dumps->pdata[0];
}

static LogStep step_of(Span pass) {
  return (LogStep){.pass = pass, .dumps = g_ptr_array_new_with_free_func(g_free)};
}

static void add_dump(LogStep *step, const LogDump *dump) {
  g_ptr_array_add(step->dumps, g_memdup2(dump, sizeof *dump));
}

static void add_unseen(LogStep *step, const LogDump *given) {
  step->unseen = step->unseen ?: g_ptr_array_new();
  g_ptr_array_add(step->unseen, (gpointer)given);
}

static Span keep(const Reader *reader, GBytes *text) {
  g_ptr_array_add(reader->texts, text);
  return span_of_bytes(text);
}

/// Adds the whole module as it was before `next`. If that is not known, it adds what `next` shows
/// and returns false.
static bool add_module(const Reader *reader, LogStep *step) {
  const LogDump *first = first_of(reader->next);
  Span whole = first->is_top ? first->text : first->around;
  if (!whole.length && !assembly_doubt(&reader->module))
    whole = keep(reader, assembly_text(&reader->module));
  if (whole.length) {
    add_dump(step, &(LogDump){.text = whole, .is_top = true});
    return true;
  }
  EACH (const LogDump, dump, reader->next)
    add_dump(step, dump);
  return false;
}

static json_t *count_keys(const GPtrArray *dumps) {
  json_t *counts = json_object();
  EACH (const LogDump, dump, dumps) {
    g_autofree char *key = outline_key_of(dump->text);
    json_count(counts, key, 1);
  }
  return counts;
}

static bool is_in_both(const LogDump *dump, const json_t *counts, const json_t *others) {
  g_autofree char *key = outline_key_of(dump->text);
  return json_get_int(counts, key) == json_get_int(others, key);
}

/// Mostly the next pass ran on the same ops. The others are cut out of the module.
static void add_parts(Reader *reader, const GPtrArray *given, LogStep *step) {
  g_autoptr(json_t) own = count_keys(given);
  g_autoptr(json_t) next = count_keys(reader->next);
  EACH (const LogDump, dump, reader->next)
    if (is_in_both(dump, own, next))
      add_dump(step, dump);
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
  EACH (const LogDump, dump, given) {
    if (is_in_both(dump, own, next))
      continue;
    GBytes *cut = assembly_cut(&reader->module, dump, taken);
    if (cut)
      add_dump(step, &(LogDump){.text = keep(reader, cut), .symbol = dump->symbol});
    else
      add_unseen(step, dump);
  }
}

/// Whether some op of both modules has the same name and symbol, or one of them has no symbols.
static bool may_be_one_module(Span before, Span after) {
  g_autoptr(Outline) old = outline_new(before);
  g_autoptr(Outline) new = outline_new(after);
  EACH (const char, key, old->keys) {
    const GArray *kept = g_str_has_suffix(key, "@") ? NULL : outline_find(new, key);
    if (kept && span_equal(ir_text_op_name(g_array_index(kept, Span, 0), NULL),
                           ir_text_op_name(g_array_index(outline_find(old, key), Span, 0), NULL)))
      return true;
  }
  return !old->keys->len || !new->keys->len;
}

/// A program that compiles several kernels starts its pipeline anew for each, and what the last
/// pass of one left is never dumped.
static bool starts_anew(const GPtrArray *groups, guint index) {
  enum { PASSES_REPEATED = 4 };
  for (guint i = 0; i < PASSES_REPEATED; i++)
    if (index < PASSES_REPEATED || index + i >= groups->len ||
        !span_equal(first_of(groups->pdata[i])->pass, first_of(groups->pdata[index + i])->pass))
      return false;
  const LogDump *dump = first_of(groups->pdata[index]), *last = first_of(groups->pdata[index - 1]);
  return dump->is_top && last->is_top && !may_be_one_module(last->text, dump->text);
}

static void go_back_over(Reader *reader, const GPtrArray *dumps) {
  reader->next = dumps;
  if (first_of(dumps)->is_top)
    assembly_start(&reader->module, first_of(dumps)->text);
  else
    assembly_put(&reader->module, dumps);
}

void log_before_add_steps(GArray *steps, const GPtrArray *groups, GPtrArray *texts) {
  Reader reader = {.texts = texts};
  assembly_start(&reader.module, span_of(""));
  for (guint i = groups->len - 1; i > 0; i--) {
    go_back_over(&reader, groups->pdata[i]);
    const GPtrArray *given = groups->pdata[i - 1];
    LogStep step = step_of(first_of(given)->pass);
    if (starts_anew(groups, i)) {
      LogStep start = step_of(span_of("(another module)"));
      add_module(&reader, &start);
      g_array_prepend_val(steps, start);
      add_unseen(&step, first_of(given));
    } else if (!first_of(given)->is_top && !first_of(reader.next)->is_top) {
      add_parts(&reader, given, &step);
    } else if (!add_module(&reader, &step)) {
      add_unseen(&step, first_of(given));
    }
    g_array_prepend_val(steps, step);
  }
  go_back_over(&reader, groups->pdata[0]);
  LogStep source = step_of(span_of(""));
  add_module(&reader, &source);
  g_array_prepend_val(steps, source);
  while (!g_array_index(steps, LogStep, steps->len - 1).dumps->len)
    g_array_set_size(steps, steps->len - 1);
  assembly_clear(&reader.module);
}
