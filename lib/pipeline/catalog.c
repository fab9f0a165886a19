#include "lib/pipeline/catalog.h"

#include "lib/pipeline/help_text.h"
#include "lib/pipeline/host.h"
#include "lib/support/program.h"
#include "lib/worker/mlir/Registry.h"

static GHashTable *entries;         // By name. Passes that are linked in enter on first use.
static GPtrArray *sorted;           // Null until all are listed.
static GPtrArray *foreign_dialects; // Null without plugins or a tool.

static Definitions *in_force;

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
  if (entry || host_config()->tool || mlirshPassLookup(name) == MlirshNotRegistered)
    return entry;
  entry = g_new0(PassEntry, 1);
  entry->name = g_steal_pointer(&key);
  entry->description = span_copy(span_trim(mlirshPassGetDescription(name)));
  g_strdelimit(entry->description, "\n", ' ');
  entry->origin = origin;
  entry->is_pipeline = mlirshPassLookup(name) == MlirshRegisteredPipeline;
  return enter(entry);
}

static void enter_registered(Span name, void *origin) {
  find_or_enter(name, *(PassOrigin *)origin);
}

void catalog_note_embedded(void) {
  mlirshPassesForEach(enter_registered, &(PassOrigin){PASS_EMBEDDED});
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
  mlirshPassesForEach(enter_registered, &(PassOrigin){PASS_UPSTREAM});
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
  bool is_test = g_str_has_prefix(name, "test-") && !host_config()->tool;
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
      mlirshPassPrintHelp(span_of(entry->name), text_append, help);
    Span rest = {help->str, help->len}, heading;
    span_next_line(&rest, &heading);
    ((PassEntry *)entry)->options = help_text_take_options(&rest);
  }
  return entry->options;
}

const PassOption *catalog_find_option(const PassEntry *entry, Span name) {
  const GPtrArray *options = catalog_options(entry);
  EACH (const PassOption, option, options)
    if (span_is(name, option->name))
      return option;
  return NULL;
}

static bool accepts(const char *pass, const char *op) {
  MlirContext context = host_context();
  if (strcmp(op, MODULE_OP) != 0) {
    context = host_scratch_context();
    mlirContextGetOrLoadDialect(context, (Span){op, strcspn(op, ".")});
  }
  return mlirshPassCanScheduleOn(span_of(pass), context, span_of(op));
}

/// Passes on an interface name no op. Most of them are for functions.
static char *anchor_of_registered(const char *name) {
  GString *anchor = g_string_new(NULL);
  mlirshPassPrintAnchor(span_of(name), text_append, anchor);
  if (!anchor->len && !accepts(name, MODULE_OP))
    g_string_append(anchor, accepts(name, "func.func") ? "func.func" : ANY_OP);
  return g_string_free(anchor, false);
}

/// A tool shows the nesting that it gives a pass when asked to dump the pipeline.
static char *anchor_in_tool(const char *name) {
  g_autofree char *flag = g_strconcat("--", name, NULL);
  g_auto(ProgramResult) result = {0};
  g_auto(GStrv) argv = host_tool_command(STRINGS(flag, "--dump-pass-pipeline"));
  if (!program_capture((const char *const *)argv, span_of(""), NULL, &result, NULL))
    return g_strdup("");
  Span dump = span_of_bytes(result.err);
  if (span_find(dump, "unable to schedule") || span_find(dump, "on an unsupported operation"))
    return g_strdup("func.func");
  const char *start = span_find(dump, MODULE_OP "(");
  g_autofree char *text = start ? span_copy(span_between(start, span_end(dump))) : g_strdup("");
  char *inner = g_strchug(text + MIN(strlen(text), strlen(MODULE_OP "(")));
  size_t length = strcspn(inner, "(){,\n");
  return g_strndup(inner, inner[length] == '(' ? length : 0);
}

const char *catalog_anchor(const PassEntry *entry) {
  if (entry->is_pipeline || pass_is_defined(entry))
    return "";
  if (!entry->anchor)
    ((PassEntry *)entry)->anchor = mlirshPassLookup(span_of(entry->name)) == MlirshRegisteredPass
                                       ? anchor_of_registered(entry->name)
                                       : anchor_in_tool(entry->name);
  return entry->anchor;
}

bool catalog_runs_on(const PassEntry *entry, const char *op) {
  const char *anchor = catalog_anchor(entry);
  if (!*anchor || strcmp(anchor, op) == 0)
    return true;
  return mlirshPassLookup(span_of(entry->name)) == MlirshRegisteredPass && accepts(entry->name, op);
}

GPtrArray *catalog_anchor_ops(const char *op) {
  MlirContext context = host_scratch_context();
  if (mlirDialectIsNull(mlirContextGetOrLoadDialect(context, (Span){op, strcspn(op, ".")})))
    return NULL;
  GPtrArray *ops = g_ptr_array_new_with_free_func(g_free);
  mlirshContextForEachAnchor(context, text_collect, ops);
  return ops;
}

bool catalog_may_match_op(const char *glob) {
  size_t dialect = strcspn(glob, "."), plain = strcspn(glob, "*?[");
  if (plain < dialect)
    return true;
  MlirContext context = host_scratch_context();
  return !mlirDialectIsNull(mlirContextGetOrLoadDialect(context, (Span){glob, dialect})) &&
         (glob[plain] || mlirContextIsRegisteredOperation(context, span_of(glob)));
}

GPtrArray *catalog_dialects(void) {
  if (foreign_dialects)
    return g_ptr_array_ref(foreign_dialects);
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  mlirshContextForEachDialect(host_context(), text_collect, names);
  return names;
}

static void describe_if_new(Span name, void *out) {
  g_autofree char *key = span_copy(name);
  if (g_hash_table_contains(table(), key) && catalog_find(key)->origin != PASS_FOREIGN)
    return;
  bool is_pipeline = mlirshPassLookup(name) == MlirshRegisteredPipeline;
  fputs(is_pipeline ? "    Pass Pipelines:\n" : "    Passes:\n", out);
  mlirshPassPrintHelp(name, text_write, out);
  g_autofree char *anchor = is_pipeline ? g_strdup("") : anchor_of_registered(key);
  fprintf(out, HELP_TEXT_ANCHOR "%s\n", anchor);
}

static void describe_dialect(Span name, void *out) {
  fprintf(out, "%.*s, ", SPAN_ARGS(name));
}

void catalog_describe_plugins(FILE *out) {
  fputs(HELP_TEXT_DIALECTS, out);
  mlirshContextForEachDialect(host_context(), describe_dialect, out);
  fputc('\n', out);
  mlirshPassesForEach(describe_if_new, out);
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
