#include "lib/worker/ir/dialects.h"

#include "lib/worker/ir/access.h"
#include "lib/worker/ir/hooks.h"
#include "lib/worker/mlir/Usage.h"

/// A dialect that is loaded, though neither the source nor a step that has run asked for it.
typedef struct {
  GHashTable *dialect_steps; // The texts of the steps that ask for it.
  GPtrArray *dependencies;   // The dialects that loading it loaded.
  bool acts_unused;          // It can change what a pass does without being used.
  _Atomic bool used;
} EarlyDialect;

// Forks inherit these, as they do the dialects.
static GHashTable *early_dialects; // By interned name.
static GHashTable *seen_texts;     // Of the steps whose dialects are loaded.
static bool has_run_steps;

typedef struct {
  Module *module;
  const char *text;
  GHashTable *loaded; // The dialects that were loaded before this step's.
  EarlyDialect *dependent;
  const char *late; // A dialect that acts unused, and that steps have run without.
} Loading;

static void early_dialect_free(EarlyDialect *early) {
  g_hash_table_unref(early->dialect_steps);
  g_ptr_array_unref(early->dependencies);
  g_free(early);
}

static void note_loaded(const char *name, bool acts_unused G_GNUC_UNUSED, void *loaded) {
  g_hash_table_add(loaded, (gpointer)name);
}

static EarlyDialect *early_dialect_new(Loading *loading, const char *name, bool acts_unused) {
  EarlyDialect *early = g_new(EarlyDialect, 1);
  *early = (EarlyDialect){g_hash_table_new(NULL, NULL), g_ptr_array_new(), acts_unused};
  g_hash_table_add(early->dialect_steps, (gpointer)loading->text);
  g_hash_table_insert(early_dialects, (gpointer)name, early);
  if (acts_unused && has_run_steps)
    loading->late = name;
  return early;
}

static void note_if_new(const char *name, bool acts_unused, void *data) {
  Loading *loading = data;
  if (!g_hash_table_add(loading->loaded, (gpointer)name))
    return;
  early_dialect_new(loading, name, acts_unused);
  if (loading->dependent)
    g_ptr_array_add(loading->dependent->dependencies, (gpointer)name);
}

static void note_wanted(const char *name, bool acts_unused, void *data) {
  Loading *loading = data;
  if (g_hash_table_add(loading->loaded, (gpointer)name)) {
    loading->dependent = early_dialect_new(loading, name, acts_unused);
    loading->module->access->each_dialect(loading->module, note_if_new, loading);
    loading->dependent = NULL;
    return;
  }
  const EarlyDialect *early = g_hash_table_lookup(early_dialects, name);
  if (early && g_hash_table_add(early->dialect_steps, (gpointer)loading->text))
    EACH (const char, dependency, early->dependencies)
      note_wanted(dependency, false, loading);
}

void dialects_forget(void) {
  g_clear_pointer(&early_dialects, g_hash_table_unref);
  g_clear_pointer(&seen_texts, g_hash_table_unref);
}

void dialects_accept_loaded(void) {
  if (early_dialects)
    g_hash_table_remove_all(early_dialects);
}

bool dialects_load(Module *module, const Slice *slice, GError **error) {
  early_dialects =
      early_dialects ?: g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)early_dialect_free);
  seen_texts = seen_texts ?: g_hash_table_new(NULL, NULL);
  module_announce(module, 0, "loading dialects");
  g_autoptr(GHashTable) loaded = g_hash_table_new(NULL, NULL);
  Loading loading = {.module = module, .loaded = loaded};
  EACH_STRING (text, slice->pipeline) {
    loading.text = g_intern_string(text);
    if (!g_hash_table_add(seen_texts, (gpointer)loading.text))
      continue;
    if (!g_hash_table_size(loaded))
      module->access->each_dialect(module, note_loaded, loaded);
    if (!module->access->load_dialects(module, slice, text, note_wanted, &loading, error))
      return false;
    module->access->each_dialect(module, note_if_new, &loading); // Those of extensions.
  }
  return !loading.late ||
         fail(error, FAILURE_STALE, "the earlier steps ran without the dialect %s", loading.late);
}

static gboolean is_asked_for_by(gpointer dialect G_GNUC_UNUSED, gpointer data, gpointer text) {
  EarlyDialect *early = data;
  early->used = early->acts_unused;
  return g_hash_table_contains(early->dialect_steps, text);
}

bool dialects_begin_step(const char *text) {
  has_run_steps = true;
  g_hash_table_foreach_remove(early_dialects, is_asked_for_by, (gpointer)g_intern_string(text));
  return g_hash_table_size(early_dialects);
}

static void note_use(gpointer name G_GNUC_UNUSED, gpointer early, gpointer unused G_GNUC_UNUSED) {
  if (early)
    ((EarlyDialect *)early)->used = true;
}

void dialects_assume_use(void) {
  g_hash_table_foreach(early_dialects, note_use, NULL);
}

static GHashTable *by_handle; // The early dialects, while a step in this process is watched.

static void note_use_here(MlirDialect dialect) {
  note_use(NULL, g_hash_table_lookup(by_handle, dialect.ptr), NULL);
}

static void add_handle(MlirDialect dialect, void *unused G_GNUC_UNUSED) {
  g_hash_table_insert(
      by_handle, dialect.ptr,
      g_hash_table_lookup(early_dialects, span_intern(mlirDialectGetNamespace(dialect))));
}

void dialects_watch_use(const Module *module) {
  if (!hooks_work(HOOKS_DIALECT_USE, NULL)) {
    dialects_assume_use();
    return;
  }
  by_handle = by_handle ?: g_hash_table_new(NULL, NULL);
  mlirshContextForEachLoadedDialect(module->context, add_handle, NULL);
  mlirshSetDialectUseHook(note_use_here);
}

static const char *step_that_loads(const EarlyDialect *early, const Slice *slice) {
  EACH_STRING (text, slice->pipeline)
    if (g_hash_table_contains(early->dialect_steps, g_intern_string(text)))
      return text;
  return NULL;
}

bool dialects_end_step(const Slice *slice, StepRun *run, GError **error) {
  mlirshSetDialectUseHook(NULL);
  g_autoptr(GPtrArray) dialect_steps = g_ptr_array_new_null_terminated(1, NULL, true);
  GHashTableIter each;
  g_hash_table_iter_init(&each, early_dialects);
  for (gpointer dialect = NULL, early = NULL; g_hash_table_iter_next(&each, &dialect, &early);) {
    if (!((const EarlyDialect *)early)->used)
      continue;
    const char *dialect_step = step_that_loads(early, slice);
    if (!dialect_step)
      return fail(error, FAILURE_STALE, "used the dialect %s, which no step loads",
                  (const char *)dialect);
    g_ptr_array_add(dialect_steps, (gpointer)dialect_step);
  }
  run->dialect_steps = (const char *const *)g_ptr_array_steal(dialect_steps, NULL);
  return true;
}
