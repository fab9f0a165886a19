// Following ops through passes that run in another process, where they keep no address.
#include "lib/worker/explain/lineage.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/ir/walk.h"

typedef struct {
  GArray *lives;
  GHashTable *known; // For each key below, a GQueue of the lives that had it before the step.
  int step;
} Follower;

/// Each gives null if it says nothing of the op.
typedef char *(*Key)(MlirOperation op);

static char *place_of(MlirOperation op) {
  MlirLocation position = location_position(mlirOperationGetLocation(op));
  return mlirLocationIsNull(position) ? NULL : location_text(position);
}

static char *place_and_name(MlirOperation op) {
  g_autofree char *place = place_of(op);
  return place ? g_strconcat(place, " ", op_name(op), NULL) : NULL;
}

/// Passes strip the locations of ops that they keep, such as the constants that they hoist.
static char *looks_of(MlirOperation op) {
  MlirType type = mlirOperationGetNumResults(op) ? mlirValueGetType(mlirOperationGetResult(op, 0))
                                                 : (MlirType){NULL};
  return g_strdup_printf("%s %p %p %s", op_name(op), mlirshOperationGetRawProperties(op).ptr,
                         type.ptr, op_enclosing_symbol(op) ?: "");
}

static char *looks_if_placeless(MlirOperation op) {
  g_autofree char *place = place_of(op);
  return place ? NULL : looks_of(op);
}

static void remember(const Follower *follower, Key key_of, MlirOperation op, int index) {
  char *key = key_of(op);
  if (!key)
    return;
  GQueue *queue = g_hash_table_lookup(follower->known, key);
  if (queue)
    g_free(key);
  else
    g_hash_table_insert(follower->known, key, queue = g_queue_new());
  g_queue_push_tail(queue, GINT_TO_POINTER(index));
}

static GQueue *recall(const Follower *follower, Key key_of, MlirOperation op) {
  g_autofree char *key = key_of(op);
  return key ? g_hash_table_lookup(follower->known, key) : NULL;
}

/// The first life with the op's key that no other op continues, or 0.
static int claim(const Follower *follower, Key key_of, MlirOperation op) {
  GQueue *queue = recall(follower, key_of, op);
  while (queue && queue->length) {
    int index = GPOINTER_TO_INT(g_queue_pop_head(queue));
    Life *life = &g_array_index(follower->lives, Life, index);
    if (life->last_step < follower->step) {
      life->last_step = follower->step;
      return index;
    }
  }
  return 0;
}

static int begin_life(const Follower *follower, MlirOperation op) {
  GQueue *parents = recall(follower, place_of, op);
  Life born = {.name = op_name(op),
               .parent = parents ? GPOINTER_TO_INT(g_queue_peek_head(parents)) : 0,
               .made.step = follower->step,
               .origin = mlirOperationGetLocation(op),
               .last_step = follower->step};
  g_array_append_val(follower->lives, born);
  return (int)follower->lives->len - 1;
}

static void sweep(const Follower *follower, MlirOperation root, GArray *survivors) {
  g_autoptr(GPtrArray) ops = op_list(root);
  int *indices = (int *)g_array_set_size(survivors, ops->len)->data;
  for (guint i = 0; i < ops->len; i++)
    indices[i] = claim(follower, place_and_name, op_at(ops, i));
  for (guint i = 0; i < ops->len; i++)
    if (!indices[i])
      indices[i] =
          claim(follower, looks_if_placeless, op_at(ops, i)) ?: begin_life(follower, op_at(ops, i));
}

static bool tag(const Follower *follower, Module *module, const GArray *survivors, GError **error) {
  MlirOperation old = module->op;
  g_autoptr(GError) failure = NULL;
  g_autoptr(GBytes) text = module_reread(module, (PrintStyle){0}, "<mlirsh tag>", &failure);
  // Some tools cannot read back their own custom syntax, and others their generic form.
  if (!text)
    text = module_reread(module, (PrintStyle){.generic = true}, "<mlirsh tag>", error);
  if (!text)
    return false;
  mlirOperationDestroy(old);
  g_autoptr(GPtrArray) ops = op_list(module->op);
  if (ops->len != survivors->len)
    return fail(error, FAILURE_UNSUPPORTED,
                "the ops cannot be followed: the IR after step %d has other ops when its print is "
                "read back",
                follower->step);
  g_hash_table_remove_all(follower->known);
  const Key keys[] = {place_of, place_and_name, looks_of};
  for (guint i = 0; i < ops->len; i++)
    for (size_t key = 0; key < G_N_ELEMENTS(keys); key++)
      remember(follower, keys[key], op_at(ops, i), g_array_index(survivors, int, i));
  return true;
}

bool lineage_follow_prints(Module *module, const Slice *slice, Lives *lives, GError **error) {
  g_autoptr(GHashTable) known =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
  Follower follower = {lives->lives, known, 0};
  if (!module_look(module, error))
    return false;
  sweep(&follower, module->op, lives->survivors);
  EACH_ITEM (step, slice->steps) {
    g_auto(StepRun) run = {0};
    if (!tag(&follower, module, lives->survivors, error) ||
        !module->backend->begin(module, slice, error) ||
        !runner_run_step(module, slice, step, &run, error) || !module_look(module, error))
      return false;
    follower.step++;
    sweep(&follower, module->op, lives->survivors);
  }
  return true;
}
