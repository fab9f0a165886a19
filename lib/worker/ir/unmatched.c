#include "lib/worker/ir/unmatched.h"

#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/RewriteDrivers.h"

typedef struct {
  const char *name;
  MlirLocation location;
  bool has_matched;
} Search;

static GMutex lock; // A nested interpreter runs on several threads.
static GArray *searches;

/// A script may be parsed anew for each function, so an op is known by its name and location.
static Search *search_of(MlirOperation transform) {
  Search fresh = {op_name(transform), mlirOperationGetLocation(transform)};
  searches = searches ?: g_array_new(false, false, sizeof(Search));
  for (guint i = 0; i < searches->len; i++) {
    Search *search = &g_array_index(searches, Search, i);
    if (search->name == fresh.name && mlirLocationEqual(search->location, fresh.location))
      return search;
  }
  g_array_append_val(searches, fresh);
  return &g_array_index(searches, Search, searches->len - 1);
}

static void note(MlirOperation transform, bool found_ops) {
  // Such an op only hands on what those that it runs have found.
  if (mlirOperationGetNumRegions(transform) || strcmp(op_name(transform), "transform.include") == 0)
    return;
  g_mutex_lock(&lock);
  search_of(transform)->has_matched |= found_ops;
  g_mutex_unlock(&lock);
}

void unmatched_begin_step(void) {
  mlirshSetTransformResultHook(note);
}

void unmatched_end_step(const Module *module) {
  mlirshSetTransformResultHook(NULL);
  for (guint i = 0; searches && i < searches->len; i++) {
    const Search *search = &g_array_index(searches, Search, i);
    g_autofree char *message = g_strconcat(search->name, " matched nothing", NULL);
    if (!search->has_matched)
      diagnostics_warn(module, search->location, message);
  }
  g_clear_pointer(&searches, g_array_unref);
}
