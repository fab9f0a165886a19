#include "lib/worker/ir/dialects.h"

#include "lib/pipeline/host.h"
#include "lib/worker/ir/hooks.h"
#include "lib/worker/ir/manager.h"
#include "lib/worker/mlir/Pass.h"
#include "lib/worker/mlir/Usage.h"

/// A dialect that is loaded, though neither the source nor a step that has run asked for it.
typedef struct {
  GHashTable *lenders; // The texts of the steps that ask for it.
  GPtrArray *brought;  // The dialects that loading it loaded.
  bool is_ambient;     // It can change what a pass does without being used.
  _Atomic bool used;
} Loan;

// Forks inherit these, as they do the dialects.
static GHashTable *loans;      // By dialect.
static GHashTable *seen_texts; // Of the steps whose dialects are loaded.
static bool has_run_steps;

typedef struct {
  const char *text;
  GHashTable *loaded; // The dialects that were loaded before this step's.
  Loan *bringer;
  const char *late; // An ambient dialect that steps have run without.
} Loading;

static void loan_free(Loan *loan) {
  g_hash_table_unref(loan->lenders);
  g_ptr_array_unref(loan->brought);
  g_free(loan);
}

/// canonicalize takes the patterns of every loaded dialect. Of MLIR's own, only tensor and linalg
/// have any for other dialects' ops, and those match only beside one of their own.
static bool is_ambient(MlirDialect dialect) {
  Span name = mlirDialectGetNamespace(dialect);
  return (host_is_extended() || host_config()->embeds_dialects) && !span_is(name, "tensor") &&
         !span_is(name, "linalg") && mlirshDialectCanonicalizesOthers(dialect);
}

static void note_loaded(MlirDialect dialect, void *loaded) {
  g_hash_table_add(loaded, dialect.ptr);
}

static Loan *loan_new(Loading *loading, MlirDialect dialect) {
  Loan *loan = g_new(Loan, 1);
  *loan = (Loan){g_hash_table_new(NULL, NULL), g_ptr_array_new(), is_ambient(dialect)};
  g_hash_table_add(loan->lenders, (gpointer)loading->text);
  g_hash_table_insert(loans, dialect.ptr, loan);
  if (loan->is_ambient && has_run_steps)
    loading->late = mlirDialectGetNamespace(dialect).data;
  return loan;
}

static void note_if_new(MlirDialect dialect, void *data) {
  Loading *loading = data;
  if (!g_hash_table_add(loading->loaded, dialect.ptr))
    return;
  loan_new(loading, dialect);
  if (loading->bringer)
    g_ptr_array_add(loading->bringer->brought, dialect.ptr);
}

static void note_wanted(MlirDialect dialect, void *data) {
  Loading *loading = data;
  if (g_hash_table_add(loading->loaded, dialect.ptr)) {
    loading->bringer = loan_new(loading, dialect);
    mlirshContextForEachLoadedDialect(mlirDialectGetContext(dialect), note_if_new, loading);
    loading->bringer = NULL;
    return;
  }
  const Loan *loan = g_hash_table_lookup(loans, dialect.ptr);
  if (loan && g_hash_table_add(loan->lenders, (gpointer)loading->text))
    EACH (void, brought, loan->brought)
      note_wanted((MlirDialect){brought}, loading);
}

bool dialects_load(Module *module, const Slice *slice, GError **error) {
  loans = loans ?: g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)loan_free);
  seen_texts = seen_texts ?: g_hash_table_new(NULL, NULL);
  module_announce(module, 0, "loading dialects");
  g_autoptr(GHashTable) loaded = g_hash_table_new(NULL, NULL);
  mlirshContextForEachLoadedDialect(module->context, note_loaded, loaded);
  Loading loading = {.loaded = loaded};
  EACH_STRING (text, slice->pipeline) {
    loading.text = g_intern_string(text);
    if (!g_hash_table_add(seen_texts, (gpointer)loading.text))
      continue;
    g_autoptr(Manager) manager = manager_new(module, slice, &(SliceStep){.text = text}, error);
    if (!manager)
      return false;
    mlirshPassManagerLoadDialects(manager->handle, note_wanted, &loading);
    mlirshContextForEachLoadedDialect(module->context, note_if_new,
                                      &loading); // Those of extensions.
  }
  return !loading.late ||
         fail(error, FAILURE_STALE, "the earlier steps ran without the dialect %s", loading.late);
}

static gboolean is_lent_by(gpointer dialect G_GNUC_UNUSED, gpointer data, gpointer text) {
  Loan *loan = data;
  loan->used = loan->is_ambient;
  return g_hash_table_contains(loan->lenders, text);
}

static void note_use(MlirDialect dialect) {
  Loan *loan = g_hash_table_lookup(loans, dialect.ptr);
  if (loan)
    loan->used = true;
}

static void assume_used(gpointer dialect G_GNUC_UNUSED, gpointer loan,
                        gpointer unused G_GNUC_UNUSED) {
  ((Loan *)loan)->used = true;
}

void dialects_begin_step(const char *text) {
  has_run_steps = true;
  g_hash_table_foreach_remove(loans, is_lent_by, (gpointer)g_intern_string(text));
  if (!g_hash_table_size(loans))
    return;
  if (hooks_work(HOOKS_DIALECT_USE, NULL))
    mlirshSetDialectUseHook(note_use);
  else
    g_hash_table_foreach(loans, assume_used, NULL);
}

static const char *lender_in(const Loan *loan, const Slice *slice) {
  EACH_STRING (text, slice->pipeline)
    if (g_hash_table_contains(loan->lenders, g_intern_string(text)))
      return text;
  return NULL;
}

bool dialects_end_step(const Slice *slice, StepRun *run, GError **error) {
  mlirshSetDialectUseHook(NULL);
  g_autoptr(GPtrArray) lenders = g_ptr_array_new_null_terminated(1, NULL, true);
  GHashTableIter each;
  g_hash_table_iter_init(&each, loans);
  for (gpointer dialect = NULL, loan = NULL; g_hash_table_iter_next(&each, &dialect, &loan);) {
    if (!((const Loan *)loan)->used)
      continue;
    const char *lender = lender_in(loan, slice);
    if (!lender)
      return fail(error, FAILURE_STALE, "used the dialect %.*s, which no step loads",
                  SPAN_ARGS(mlirDialectGetNamespace((MlirDialect){dialect})));
    g_ptr_array_add(lenders, (gpointer)lender);
  }
  run->lenders = (const char *const *)g_ptr_array_steal(lenders, NULL);
  return true;
}
