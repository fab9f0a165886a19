// Whether the lowering of a reference has a part in common with a step.
#include "lib/check/routes.h"
#include "lib/pipeline/resolve.h"
#include "lib/support/regex.h"

/// The passes of a registered pipeline, as MLIR prints them; empty if it cannot be built. Beside a
/// tool that starts a process, so the answers are kept.
static const char *spell_out(Engine *engine, const Step *step, const PassEntry *entry) {
  static GHashTable *known;
  known = known ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  g_autofree char *stamp = host_stamp();
  g_autofree char *key = g_strdup_printf("%s %u %s", stamp, entry->serial, step->text);
  if (g_hash_table_contains(known, key))
    return g_hash_table_lookup(known, key);
  g_autoptr(GPtrArray) one = steps_of(step);
  g_autoptr(Plan) plan = plan_new(NULL, MODULE_OP, one);
  g_autoptr(Slice) slice = slice_new(plan, 0, 1);
  g_autoptr(GError) failure = NULL;
  g_autoptr(GBytes) dump =
      engine_ask_text(engine, &QUESTION(build, NULL, 0, &(BuildRequest){slice, true}), &failure);
  if (!dump)
    return "";
  char *text = span_copy(span_lines(span_of_bytes(dump), 2, G_MAXINT));
  g_hash_table_insert(known, g_steal_pointer(&key), text);
  return text;
}

typedef struct {
  Engine *engine;
  GHashTable *names;
} Passes;

static void add_name(const Passes *passes, const char *name) {
  // convert-to-llvm has the patterns of the passes that convert one dialect each.
  g_hash_table_add(passes->names,
                   g_strdup(g_str_has_suffix(name, "-to-llvm") ? "convert-to-llvm" : name));
}

static bool add_pass(const Step *pass, void *data) {
  const Passes *passes = data;
  add_name(passes, pass->name);
  const PassEntry *entry = catalog_find(pass->name);
  if (!entry || !entry->is_pipeline)
    return false;
  // MLIR prints some options in a form that cannot be parsed, so only the names are read.
  Span pipeline = span_of(spell_out(passes->engine, pass, entry));
  EACH_MATCH (word, "(\\{(?:[^{}]++|(?1))*+\\})|([-\\w.]++)(?!\\()|[-\\w.]++", pipeline) {
    g_autofree char *name = span_copy(word.group[2]);
    if (*name)
      add_name(passes, name);
  }
  return false;
}

static void add_steps(Passes *passes, const GPtrArray *steps, guint first) {
  for (guint i = first; steps && i < steps->len; i++)
    step_any_pass(steps->pdata[i], add_pass, passes);
}

static gboolean is_in(void *name, void *unused G_GNUC_UNUSED, void *names) {
  return g_hash_table_contains(names, name);
}

bool routes_share_step(Engine *engine, const Executable *reference, const Step *step) {
  g_autoptr(GHashTable) lowering = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  const Source *source = reference->lowered->source;
  Passes passes = {.engine = engine, .names = lowering};
  add_steps(&passes, source->is_handed_over ? source->absorbed : NULL, 0);
  add_steps(&passes, reference->lowered->steps, reference->first);
  step_any_pass(step, add_pass, &(Passes){.engine = engine, .names = own});
  return g_hash_table_find(own, is_in, lowering);
}
