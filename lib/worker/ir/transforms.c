#include "lib/worker/ir/transforms.h"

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
static char *last_failure;
static void (*listener)(void *data);
static void *listener_data;

void transforms_listen(void (*new_listener)(void *data), void *data) {
  listener = new_listener;
  listener_data = data;
}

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

typedef struct {
  MlirOperation transform;
  GPtrArray *names;
} Operands;

static void collect_names(MlirValue handle, const MlirOperation *ops, size_t count, void *data) {
  const Operands *operands = data;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(operands->transform); i++)
    for (size_t j = 0;
         mlirValueEqual(handle, mlirOperationGetOperand(operands->transform, i)) && j < count; j++)
      g_ptr_array_add(operands->names, (gpointer)op_name(ops[j]));
}

static char *describe_failure(MlirOperation transform, const GPtrArray *names) {
  g_autofree char *place = location_text(mlirOperationGetLocation(transform));
  g_autofree char *held = op_names_summary(names);
  intptr_t count = mlirOperationGetNumOperands(transform);
  g_autofree char *handles =
      g_strdup_printf("; its handle%s held %s", PLURAL(count), held ?: "no op");
  return g_strdup_printf("the script failed at %s, in %s%s", place, op_name(transform),
                         count ? handles : "");
}

static void note(MlirOperation transform, MlirshTransformEvent event) {
  static _Thread_local GPtrArray *given; // An op that fails may have consumed its handles.
  if (listener)
    listener(listener_data);
  // Such an op only hands on what those that it runs have found.
  if (mlirOperationGetNumRegions(transform) ||
      text_matches_any(op_name(transform), STRINGS("transform.include", "transform.foreach_match")))
    return;
  if (event == MlirshTransformBegins) {
    given = given ?: g_ptr_array_new();
    g_ptr_array_set_size(given, 0);
    mlirshForEachTransformHandle(collect_names, &(Operands){transform, given});
    return;
  }
  g_mutex_lock(&lock);
  if (event == MlirshTransformFoundOps || event == MlirshTransformFoundNothing)
    search_of(transform)->has_matched |= event == MlirshTransformFoundOps;
  g_free(last_failure);
  last_failure = event == MlirshTransformFailed ? describe_failure(transform, given) : NULL;
  g_mutex_unlock(&lock);
}

void transforms_begin_step(void) {
  mlirshSetTransformHook(note);
}

void transforms_end_step(const Module *module, GError **failure) {
  mlirshSetTransformHook(NULL);
  if (*failure && last_failure)
    failure_advise(failure, "%s", last_failure);
  g_clear_pointer(&last_failure, g_free);
  for (guint i = 0; searches && i < searches->len; i++) {
    const Search *search = &g_array_index(searches, Search, i);
    g_autofree char *message = g_strconcat(search->name, " matched nothing", NULL);
    if (!search->has_matched)
      diagnostics_warn(module, search->location, message);
  }
  g_clear_pointer(&searches, g_array_unref);
}
