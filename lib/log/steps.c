// MLIR takes each function through all of a nested pipeline, and several at once on threads. So the
// dumps of one pass are scattered, and only those of one op are in the pipeline's order.
#include "lib/log/steps.h"

#include "lib/irtext/ir_token.h"
#include "lib/irtext/outline.h"

typedef enum {
  ON_PARTS,  ///< The inner pass runs on ops inside the outer one's.
  ON_MODULE, ///< It runs on the whole module.
  ON_EACH,   ///< Both run once on each of some inner ops, so their dumps may be far apart.
} Nesting;

/// Passes that run others in the middle of their own work. The others' dumps show some of that
/// work, and nothing in a log marks them.
static const struct {
  const char *outer;
  const char *inner;
  Nesting how;
} nestings[] = {
    {"inline", "canonicalize", ON_PARTS},
    {"fir-to-llvm-ir", "convert-math-to-rocdl", ON_MODULE},
    {"fir-to-llvm-ir", "convert-complex-to-rocdl-library-calls", ON_MODULE},
    {"fir-to-llvm-ir", "convert-math-to-funcs", ON_MODULE},
    {"fir-to-llvm-ir", "convert-complex-to-standard", ON_MODULE},
    {"fir-to-llvm-ir", "convert-math-to-llvm", ON_PARTS},
    {"fir-to-llvm-ir", "llvm-add-comdats", ON_MODULE},
    {"iree-convert-to-llvm", "iree-op-pipeline-adaptor", ON_EACH},
};

static bool may_run_inside(const LogDump *inner, const LogDump *outer, bool on_each) {
  for (size_t i = 0; i < G_N_ELEMENTS(nestings); i++)
    if (span_is(outer->pass, nestings[i].outer) && span_is(inner->pass, nestings[i].inner))
      return !inner->failed && on_each == (nestings[i].how == ON_EACH) &&
             (on_each || inner->position > outer->started) &&
             (nestings[i].how == ON_MODULE || !inner->is_top);
  return false;
}

/// Going back from `end`, but not past `start`: where the dumps have shown `wanted` pairs of a pass
/// and an op with a body. `found` is how many they have.
static guint go_back(const GPtrArray *dumps, guint start, guint end, guint wanted, guint *found) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  while (end > start && g_hash_table_size(seen) < wanted) {
    const LogDump *dump = dumps->pdata[--end];
    g_autofree char *key = outline_key_of(dump->text);
    if (span_lines(dump->text, 3, 3).length)
      g_hash_table_add(seen, g_strdup_printf("%.*s %s", SPAN_ARGS(dump->pass), key));
  }
  *found = g_hash_table_size(seen);
  return end;
}

/// Drops the last dumps, if `outer` ran their passes. Where they went over every op twice, the
/// first round was the pipeline's own.
static void drop_inner(GPtrArray *dumps, const LogDump *outer) {
  guint start = dumps->len, all = 0, found = 0;
  while (start && may_run_inside(dumps->pdata[start - 1], outer, false))
    start--;
  if (start == dumps->len)
    return;
  go_back(dumps, start, dumps->len, G_MAXUINT, &all);
  guint last_round = go_back(dumps, start, dumps->len, all, &found);
  go_back(dumps, start, last_round, all, &found);
  g_ptr_array_set_size(dumps, (int)(found == all && !outer->started ? last_round : start));
}

/// The symbols that a dump's op and the ops in it name.
static char *symbols_named(const LogDump *dump) {
  GString *names = g_string_new(NULL);
  for (Span rest = outline_first_op(dump->text), line; span_next_line(&rest, &line);)
    for (IrToken token; span_find(line, "@") && ir_next_token(&line, &token);)
      if (token.kind == IR_SYMBOL || ir_token_is(token, '@'))
        text_append(token.kind == IR_SYMBOL ? token.text : ir_first_token(line).text, names);
  return g_string_free(names, false);
}

/// In a log of dumps before passes: the index of the first one after `outer` whose pass it did not
/// run. It gives an op with a body to a pass again only when it has inlined a call there, so other
/// repeats at the end are the pipeline's own.
static guint skip_inner(const GArray *dumps, guint outer) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  guint end = outer + 1;
  for (guint i = end; i < dumps->len; i++) {
    const LogDump *dump = &g_array_index(dumps, LogDump, i);
    if (!may_run_inside(dump, &g_array_index(dumps, LogDump, outer), false))
      break;
    g_autofree char *op = outline_key_of(dump->text);
    char *key = g_strdup_printf("%.*s %s", SPAN_ARGS(dump->pass), op);
    char *names = symbols_named(dump);
    bool has_body = span_lines(outline_first_op(dump->text), 2, 2).length;
    if (has_body && g_strcmp0(g_hash_table_lookup(seen, key), names) != 0)
      end = i + 1;
    g_hash_table_insert(seen, key, names);
  }
  return end;
}

/// How far the ops of one name have come. Each namesake has a track.
typedef struct {
  GPtrArray *tracks; ///< The last step of each; the one that moved last is at the end.
  Span first_pass;
  GQueue coming; ///< Their dumps that are not yet in a step.
} Progress;

static void progress_free(Progress *progress) {
  g_ptr_array_unref(progress->tracks);
  g_queue_clear(&progress->coming);
  g_free(progress);
}

/// The dumps between two of the whole module.
typedef struct {
  GPtrArray *steps;
  Outline *module; ///< What is known of the ops that there are.
  GHashTable *progress;
} Stretch;

/// The progress of the op that `text` shows, and how many ops share it.
static Progress *progress_of(Stretch *stretch, Span text, guint *sharers) {
  g_autofree char *key = outline_key_of(text);
  const GArray *namesakes = outline_find(stretch->module, key);
  g_autofree char *held = namesakes && namesakes->len > 1 ? outline_first_symbol(text) : NULL;
  const GArray *holders = held ? outline_find(stretch->module, held) : namesakes;
  *sharers = holders ? holders->len : 1;
  g_autofree char *name = g_strconcat(key, " ", held, NULL);
  Progress *progress = g_hash_table_lookup(stretch->progress, name);
  if (!progress) {
    progress = g_new0(Progress, 1);
    progress->tracks = g_ptr_array_new();
    g_hash_table_insert(stretch->progress, g_steal_pointer(&name), progress);
  }
  return progress;
}

static guint index_after(const Stretch *stretch, gconstpointer step) {
  guint index = 0;
  return g_ptr_array_find(stretch->steps, step, &index) ? index + 1 : 0;
}

/// The first step of that pass from `index` on, or the number of steps.
static guint find_step(const Stretch *stretch, guint index, Span pass) {
  for (; index < stretch->steps->len; index++) {
    const GPtrArray *step = stretch->steps->pdata[index];
    if (span_equal(((const LogDump *)step->pdata[0])->pass, pass))
      break;
  }
  return index;
}

/// Takes out the track that a dump goes on with, and gives the index of the step after it.
static guint take_track(const Stretch *stretch, Progress *progress, guint sharers, Span pass) {
  GPtrArray *tracks = progress->tracks;
  for (guint i = tracks->len; i-- > 0;) {
    guint next = index_after(stretch, tracks->pdata[i]);
    if (next < stretch->steps->len && find_step(stretch, next, pass) == next)
      return index_after(stretch, g_ptr_array_remove_index(tracks, i));
  }
  if (!tracks->len || (tracks->len < sharers && span_equal(pass, progress->first_pass)))
    return 0;
  return index_after(stretch, g_ptr_array_remove_index(tracks, tracks->len - 1));
}

/// The progress of each op inside a dump's op that has dumps of its own, and no namesake.
static GPtrArray *progress_inside(Stretch *stretch, const LogDump *dump) {
  GPtrArray *inside = g_ptr_array_new();
  g_autoptr(Outline) outline = outline_new(dump->text);
  EACH (const char, key, outline->keys) {
    guint sharers = 0;
    Span op = g_array_index(outline_find(outline, key), Span, 0);
    Progress *progress = progress_of(stretch, op, &sharers);
    if (sharers == 1 && (progress->tracks->len || progress->coming.length))
      g_ptr_array_add(inside, progress);
  }
  return inside;
}

static void add_to_step(Stretch *stretch, const LogDump *dump) {
  guint sharers = 0;
  Progress *own = progress_of(stretch, dump->text, &sharers);
  g_queue_pop_head(&own->coming);
  guint from = take_track(stretch, own, sharers, dump->pass);
  // A pass on an op comes after those that ran inside it so far, and before the rest.
  g_autoptr(GPtrArray) inside = progress_inside(stretch, dump);
  EACH (const Progress, each, inside)
    if (each->tracks->len)
      from = MAX(from, index_after(stretch, each->tracks->pdata[0]));

  guint count = stretch->steps->len, index = find_step(stretch, from, dump->pass);
  if (index == count) {
    // The others left this pass out. It goes before the next one that they share.
    for (GList *next = own->coming.head; next && index == count && from < count; next = next->next)
      index = find_step(stretch, from, ((const LogDump *)next->data)->pass);
    g_ptr_array_insert(stretch->steps, (int)index, g_ptr_array_new());
  }
  GPtrArray *step = stretch->steps->pdata[index];
  g_ptr_array_add(step, (gpointer)dump);
  EACH (Progress, each, inside) {
    g_ptr_array_set_size(each->tracks, 0);
    g_ptr_array_add(each->tracks, step);
  }
  own->first_pass = own->first_pass.data ? own->first_pass : dump->pass;
  g_ptr_array_add(own->tracks, step);
}

static void add_stretch(GPtrArray *steps, const GPtrArray *parts, const LogDump *top) {
  if (!parts->len)
    return;
  g_autoptr(Outline) module = outline_new(top ? top->text : span_of(""));
  g_autoptr(GHashTable) progress =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)progress_free);
  Stretch stretch = {g_ptr_array_new(), module, progress};
  EACH (LogDump, dump, parts)
    g_queue_push_tail(&progress_of(&stretch, dump->text, &(guint){0})->coming, dump);
  EACH (const LogDump, dump, parts)
    add_to_step(&stretch, dump);
  for (guint i = stretch.steps->len; i-- > 1;) {
    const LogDump *first = ((GPtrArray *)stretch.steps->pdata[i - 1])->pdata[0];
    const LogDump *second = ((GPtrArray *)stretch.steps->pdata[i])->pdata[0];
    if (first->is_before && may_run_inside(second, first, true))
      g_ptr_array_unref(g_ptr_array_remove_index(stretch.steps, i));
    else if (!first->is_before && may_run_inside(first, second, true))
      g_ptr_array_unref(g_ptr_array_remove_index(stretch.steps, --i));
  }
  g_ptr_array_extend_and_steal(steps, stretch.steps);
}

GPtrArray *log_steps_group(const GArray *dumps) {
  g_autoptr(GPtrArray) kept = g_ptr_array_new();
  for (guint i = 0; i < dumps->len;) {
    LogDump *dump = &g_array_index(dumps, LogDump, i);
    if (!dump->is_before)
      drop_inner(kept, dump);
    g_ptr_array_add(kept, dump);
    i = dump->is_before ? skip_inner(dumps, i) : i + 1;
  }
  GPtrArray *steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
  g_autoptr(GPtrArray) parts = g_ptr_array_new();
  const LogDump *top = NULL;
  EACH (LogDump, dump, kept) {
    if (!dump->is_top) {
      g_ptr_array_add(parts, dump);
      continue;
    }
    add_stretch(steps, parts, top ?: dump);
    g_ptr_array_set_size(parts, 0);
    top = dump;
    GPtrArray *step = g_ptr_array_new();
    g_ptr_array_add(step, dump);
    g_ptr_array_add(steps, step);
  }
  add_stretch(steps, parts, top);
  return steps;
}
