#include "lib/pipeline/catalog.h"

#include "agent/protocol.h"
#include "lib/pipeline/help_text.h"

static GHashTable *entries;         // By name. Passes that are linked in enter on first use.
static GPtrArray *sorted;           // Null until all are listed.
static GPtrArray *foreign_dialects; // Null without plugins or a tool.

static Definitions *in_force;
static const PassRegistry *registry;

void pass_entry_clear(PassEntry *entry) {
  g_free(entry->name);
  g_free(entry->description);
  g_free(entry->body);
  g_free(entry->path);
  g_clear_pointer(&entry->options, g_ptr_array_unref);
  g_free(entry->anchor);
}

static void entry_free(PassEntry *entry) {
  pass_entry_clear(entry);
  g_free(entry);
}

static GHashTable *table(void) {
  if (!entries)
    entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)entry_free);
  return entries;
}

static PassEntry *enter(PassEntry *entry) {
  g_clear_pointer(&sorted, g_ptr_array_unref);
  g_hash_table_replace(table(), entry->name, entry);
  return entry;
}

static PassEntry *find_or_enter(Span name, PassOrigin origin) {
  g_autofree char *key = span_copy(name);
  PassEntry *entry = g_hash_table_lookup(table(), key);
  if (entry || !registry->offers_linked_passes || registry->find(name) == NOT_REGISTERED)
    return entry;
  entry = g_new0(PassEntry, 1);
  entry->name = g_steal_pointer(&key);
  entry->description = span_copy(span_trim(registry->description(name)));
  g_strdelimit(entry->description, "\n", ' ');
  entry->origin =
      registry->is_projects_own && registry->is_projects_own(entry->name) ? PASS_EMBEDDED : origin;
  entry->is_pipeline = registry->find(name) == REGISTERED_PIPELINE;
  return enter(entry);
}

static void enter_registered(Span name, void *origin) {
  find_or_enter(name, *(PassOrigin *)origin);
}

void catalog_init(const PassRegistry *new_registry) {
  g_clear_pointer(&sorted, g_ptr_array_unref);
  g_hash_table_remove_all(table());
  registry = new_registry;
  if (!registry->is_projects_own)
    registry->each_pass(enter_registered, &(PassOrigin){PASS_EMBEDDED});
}

const PassEntry *catalog_find(const char *name) {
  return catalog_find_with(catalog_definitions(), name);
}

const PassEntry *catalog_find_with(const Definitions *definitions, const char *name) {
  EACH (const PassEntry, entry, definitions)
    if (strcmp(entry->name, name) == 0)
      return entry;
  return find_or_enter(span_of(name), PASS_UPSTREAM);
}

static int by_name(gconstpointer a, gconstpointer b) {
  return strcmp((*(PassEntry *const *)a)->name, (*(PassEntry *const *)b)->name);
}

const GPtrArray *catalog_all(void) {
  if (sorted)
    return sorted;
  registry->each_pass(enter_registered, &(PassOrigin){PASS_UPSTREAM});
  sorted = g_ptr_array_new();
  GHashTableIter iterator;
  g_hash_table_iter_init(&iterator, table());
  for (gpointer entry = NULL; g_hash_table_iter_next(&iterator, NULL, &entry);)
    g_ptr_array_add(sorted, entry);
  g_ptr_array_extend(sorted, catalog_definitions(), NULL, NULL);
  g_ptr_array_sort(sorted, by_name);
  return sorted;
}

char *catalog_did_you_mean(const char *name) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  const GPtrArray *all = catalog_all();
  EACH (const PassEntry, entry, all)
    g_ptr_array_add(names, entry->name);
  g_autofree char *hint = text_did_you_mean(name, names);
  bool is_test = g_str_has_prefix(name, "test-") && registry->offers_linked_passes;
  bool lowers =
      g_strv_contains(STRINGS("test-lower-to-llvm", "test-transform-dialect-erase-schedule"), name);
  return g_strconcat(lowers && is_test ? "; `lower` does its job" : hint,
                     is_test ? " (for MLIR's test passes, start with --opt mlir-opt-22)" : NULL,
                     NULL);
}

const GPtrArray *catalog_options(const PassEntry *entry) {
  if (!entry->options) {
    g_autoptr(GString) help = g_string_new(NULL);
    if (entry->origin <= PASS_EMBEDDED)
      registry->print_help(span_of(entry->name), text_append, help);
    Span rest = {help->str, help->len}, heading;
    span_next_line(&rest, &heading);
    ((PassEntry *)entry)->options = help_text_take_options(&rest);
  }
  return entry->options;
}

const PassOption *catalog_find_option(const PassEntry *entry, Span name) {
  const GPtrArray *options = catalog_options(entry);
  EACH (const PassOption, option, options)
    if (span_is(name, option->name) || strcmp(option->name, ANY_OPTION) == 0)
      return option;
  return NULL;
}

const char *catalog_anchor(const PassEntry *entry) {
  if (entry->is_pipeline || pass_is_defined(entry))
    return "";
  if (!entry->anchor)
    ((PassEntry *)entry)->anchor = registry->anchor(entry->name);
  return entry->anchor;
}

bool catalog_runs_on(const PassEntry *entry, const char *op) {
  const char *anchor = catalog_anchor(entry);
  if (!*anchor || strcmp(anchor, op) == 0)
    return true;
  return registry->find(span_of(entry->name)) == REGISTERED_PASS &&
         registry->accepts(entry->name, op);
}

GPtrArray *catalog_anchor_ops(const char *op) {
  return registry->anchor_ops(op);
}

bool catalog_may_match_op(const char *glob) {
  size_t dialect = strcspn(glob, "."), plain = strcspn(glob, "*?[");
  return plain < dialect || registry->knows(glob, !glob[plain]);
}

GPtrArray *catalog_dialects(void) {
  if (foreign_dialects)
    return g_ptr_array_ref(foreign_dialects);
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  registry->each_dialect(text_collect, names);
  return names;
}

bool catalog_has_own(const char *name) {
  const PassEntry *entry = g_hash_table_lookup(table(), name);
  return entry && entry->origin != PASS_FOREIGN;
}

bool pass_is_users_own(const PassEntry *entry) {
  return entry->origin != PASS_UPSTREAM &&
         (registry->offers_linked_passes || registry->find(span_of(entry->name)) == NOT_REGISTERED);
}

static gboolean is_foreign(gpointer name G_GNUC_UNUSED, gpointer entry, gpointer unused) {
  (void)unused;
  return ((const PassEntry *)entry)->origin == PASS_FOREIGN;
}

void catalog_adopt(Span help) {
  g_clear_pointer(&sorted, g_ptr_array_unref);
  g_hash_table_foreach_remove(table(), is_foreign, NULL);
  g_autoptr(GPtrArray) passes = help_text_passes(help);
  EACH (PassEntry, entry, passes)
    enter(entry);
  g_clear_pointer(&foreign_dialects, g_ptr_array_unref);
  foreign_dialects = help_text_dialects(help);
}

Definitions *catalog_definitions(void) {
  return in_force = in_force ?: g_ptr_array_new();
}

void catalog_use_definitions(Definitions *definitions) {
  if (definitions == in_force)
    return;
  g_clear_pointer(&sorted, g_ptr_array_unref);
  g_clear_pointer(&in_force, g_ptr_array_unref);
  in_force = g_ptr_array_ref(definitions);
}

bool pass_touches_files(const PassEntry *entry) {
  return g_strv_contains(STRINGS("snapshot-op-locations", "gpu-module-to-binary",
                                 "gpu-lower-to-nvvm-pipeline", "gpu-lower-to-xevm-pipeline"),
                         entry->name);
}

bool pass_may_read_files(const PassEntry *entry, bool has_options) {
  if (!entry || pass_is_defined(entry))
    return true;
  return strcmp(entry->name, "transform-preload-library") == 0 ||
         (pass_has_effects(entry) && (has_options || entry->origin == PASS_UPSTREAM));
}

bool pass_has_effects(const PassEntry *entry) {
  // The last two run whatever pass the IR or their options name.
  return !entry || entry->origin != PASS_UPSTREAM || pass_touches_files(entry) ||
         g_strv_contains(STRINGS("transform-interpreter", "composite-fixed-point-pass"),
                         entry->name);
}

CatalogScope catalog_begin_scope(const PassRegistry *inner) {
  if (inner == registry)
    return (CatalogScope){0};
  CatalogScope scope = {.registry = registry,
                        .entries = g_steal_pointer(&entries),
                        .sorted = g_steal_pointer(&sorted),
                        .dialects = g_steal_pointer(&foreign_dialects)};
  registry = inner;
  return scope;
}

void catalog_end_scope(CatalogScope *scope) {
  if (!scope->registry)
    return;
  g_clear_pointer(&entries, g_hash_table_unref);
  g_clear_pointer(&sorted, g_ptr_array_unref);
  registry = scope->registry;
  entries = scope->entries;
  sorted = scope->sorted;
  foreign_dialects = scope->dialects;
}
