#include "lib/engine/cache.h"

#include <math.h>
#include <sys/resource.h>

#include "lib/support/file_trace.h"
#include "lib/support/machine.h"

enum { NODE_LIMIT = 3 * STEP_LIMIT };
static const int64_t SMALLEST_BUDGET = (int64_t)160 << 20;

typedef struct {
  Source *source;
  char *variant; // The settings and anchor that the results depend on.
  Node *node;
} Root;

struct Cache {
  const Settings *settings;
  GPtrArray *roots;
  GPtrArray *checkpoints; // The nodes that have one.
  GPtrArray *readers;     // The nodes whose step read files.
  guint64 versions;
  guint64 clock;
  guint node_count;
  int64_t memory; // At least what the checkpoints hold together.
  int64_t set_aside;
};

Cache *cache_new(const Settings *settings) {
  Cache *cache = g_new0(Cache, 1);
  *cache = (Cache){.settings = settings,
                   .roots = g_ptr_array_new(),
                   .checkpoints = g_ptr_array_new(),
                   .readers = g_ptr_array_new()};
  return cache;
}

static Node *node_new(Cache *cache, Node *parent) {
  Node *node = g_new0(Node, 1);
  node->parent = parent;
  node->children = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  cache->node_count++;
  return node;
}

static void add_child(gpointer key G_GNUC_UNUSED, gpointer child, gpointer nodes) {
  g_ptr_array_add(nodes, child);
}

static void forget_result(Cache *cache, Node *node) {
  StepResult *result = &node->result;
  cache_drop_checkpoint(cache, node);
  if (result->run && result->run->reads)
    g_ptr_array_remove_fast(cache->readers, node);
  record_free(result->census);
  record_free(result->run);
  if (result->transcript)
    g_string_free(result->transcript, true);
  *result = (StepResult){.advised = result->advised};
}

void cache_record(Cache *cache, Node *node, const StepRun *run, const Census *census,
                  const GString *transcript) {
  forget_result(cache, node);
  node->version = ++cache->versions;
  StepResult *result = &node->result;
  result->census = record_copy(Census_type(), census);
  result->run = record_copy(StepRun_type(), run);
  result->transcript = transcript->len ? g_string_new(transcript->str) : NULL;
  if (run->reads)
    g_ptr_array_add(cache->readers, node);
}

/// Chains are thousands of nodes long, so trees are walked without recursion.
static void tree_free(Cache *cache, Node *top) {
  g_autoptr(GPtrArray) pending = g_ptr_array_new();
  g_ptr_array_add(pending, top);
  while (pending->len) {
    Node *node = g_ptr_array_steal_index_fast(pending, pending->len - 1);
    g_hash_table_foreach(node->children, add_child, pending);
    g_hash_table_unref(node->children);
    g_clear_pointer(&node->last_step, step_unref);
    forget_result(cache, node);
    g_free(node);
    cache->node_count--;
  }
}

static void remove_root(Cache *cache, guint index) {
  Root *root = g_ptr_array_steal_index(cache->roots, index);
  tree_free(cache, root->node);
  source_unref(root->source);
  g_free(root->variant);
  g_free(root);
}

void cache_forget(Cache *cache, const Source *source) {
  for (guint i = cache->roots->len; i-- > 0;)
    if (!source || ((const Root *)cache->roots->pdata[i])->source == source)
      remove_root(cache, i);
}

void cache_forget_steps(Cache *cache, Node *source) {
  source->version = ++cache->versions;
}

void cache_forget_readers(Cache *cache, bool all) {
  for (guint i = cache->readers->len; i-- > 0;) {
    Node *node = cache->readers->pdata[i];
    if (all || !file_trace_is_current(node->result.run->reads))
      forget_result(cache, node);
  }
}

void cache_free(Cache *cache) {
  cache_forget(cache, NULL);
  g_ptr_array_unref(cache->roots);
  g_ptr_array_unref(cache->checkpoints);
  g_ptr_array_unref(cache->readers);
  g_free(cache);
}

static Node *root_node(Cache *cache, const Plan *plan) {
  g_autofree char *variant = g_strdup_printf("%d%d%s", cache->settings->verifier,
                                             cache->settings->allow_unregistered, plan->anchor);
  EACH (const Root, root, cache->roots)
    if (root->source == plan->source && strcmp(root->variant, variant) == 0)
      return root->node;
  Root *root = g_new(Root, 1);
  *root = (Root){source_ref(plan->source), g_steal_pointer(&variant), node_new(cache, NULL)};
  g_ptr_array_add(cache->roots, root);
  return root->node;
}

static Node *child_named(Cache *cache, Node *node, const char *key) {
  Node *child = g_hash_table_lookup(node->children, key);
  if (!child)
    g_hash_table_insert(node->children, g_strdup(key), child = node_new(cache, node));
  return child;
}

Node *cache_desk(Cache *cache, Node *node, const char *premise) {
  Node *desk = child_named(cache, node, premise);
  if (desk->version < node->version)
    forget_result(cache, desk);
  return desk;
}

/// Every command walks the whole plan, so the way that was last taken is remembered.
static Node *child_of(Cache *cache, Node *node, const Plan *plan, int number) {
  const Step *step = plan_step(plan, number);
  if (step == node->last_step)
    return node->last_child;
  g_autofree char *key = plan_step_key(plan, number);
  g_clear_pointer(&node->last_step, step_unref);
  node->last_step = strcmp(key, step->text) == 0 ? step_ref(step) : NULL;
  node->last_child = child_named(cache, node, key);
  return node->last_child;
}

GPtrArray *cache_path(Cache *cache, const Plan *plan, int last) {
  GPtrArray *path = g_ptr_array_sized_new(last + 1);
  Node *node = root_node(cache, plan);
  g_ptr_array_add(path, node);
  for (int number = 1; number <= last; number++)
    g_ptr_array_add(path, node = child_of(cache, node, plan, number));
  return path;
}

/// The one rule for when the result of step `number` may be used again.
static bool holds_for(const Node *node, const Plan *plan, int number) {
  const StepResult *result = &node->result;
  if (!result->census || (node->parent && node->version < node->parent->version))
    return false;
  if (result->census->is_open && !plan_nest_goes_on(plan, number) && !plan_step(plan, number)->stop)
    return false;
  EACH_STRING (dialect_step, result->run->dialect_steps)
    if (!plan_has_step(plan, dialect_step))
      return false;
  return true;
}

int cache_known_prefix(const Plan *plan, const GPtrArray *path) {
  int known = -1;
  while (known + 1 < (int)path->len && holds_for(path->pdata[known + 1], plan, known + 1))
    known++;
  return known;
}

void cache_touch(Cache *cache, Node *node) {
  node->used = ++cache->clock;
}

static int64_t weigh(const Process *process, int64_t (*scale)(pid_t)) {
  return scale(process->pid) + (process->companion ? scale(process->companion) : 0);
}

void cache_add_checkpoint(Cache *cache, Node *node, Process *process, int64_t dirtied) {
  cache_drop_checkpoint(cache, node);
  node->checkpoint = process;
  node->resident = weigh(process, process_own_memory);
  // With huge pages one fault can bring in much more than one page, so growth counts too.
  const Node *above = node->parent;
  while (above && !above->checkpoint)
    above = above->parent;
  cache->memory +=
      MAX(MIN(dirtied, node->resident), node->resident - (above ? above->resident : 0));
  cache_touch(cache, node);
  g_ptr_array_add(cache->checkpoints, node);
}

void cache_drop_checkpoint(Cache *cache, Node *node) {
  if (node->checkpoint)
    g_ptr_array_remove(cache->checkpoints, node);
  g_clear_pointer(&node->checkpoint, process_free);
}

void cache_drop_all_checkpoints(Cache *cache) {
  while (cache->checkpoints->len)
    cache_drop_checkpoint(cache, cache->checkpoints->pdata[0]);
}

/// The time that a checkpoint saves, less the longer it has lain unused. Evicting one adds its time
/// to the next, so the old ones thin out evenly, and dear steps keep theirs.
static double worth(const Cache *cache, const Node *node) {
  double seconds = 0.001 + node->result.run->seconds;
  for (const Node *above = node->parent; above && !above->checkpoint; above = above->parent)
    seconds += above->result.run ? above->result.run->seconds : 0;
  guint64 age = cache->clock - node->used;
  return age < 2 ? 1e9 - (double)age : seconds / (double)age;
}

static bool evict_one(Cache *cache, const Node *keep) {
  Node *victim = NULL;
  double least = INFINITY;
  EACH (Node, node, cache->checkpoints)
    if (node != keep && worth(cache, node) < least) {
      least = worth(cache, node);
      victim = node;
    }
  if (victim)
    cache_drop_checkpoint(cache, victim);
  return victim;
}

static const Node *newest(const Cache *cache) {
  const Node *found = NULL;
  EACH (const Node, node, cache->checkpoints)
    found = !found || node->used > found->used ? node : found;
  return found;
}

void cache_set_aside(Cache *cache, int64_t bytes) {
  cache->set_aside = bytes;
}

static int64_t budget(const Cache *cache) {
  if (cache->settings->memory != SETTING_AUTO)
    return MAX(cache->settings->memory - cache->set_aside, 0);
  int64_t largest = 0;
  EACH (const Node, node, cache->checkpoints)
    largest = MAX(largest, node->resident);
  return MIN(MAX(3 * largest, SMALLEST_BUDGET), machine_memory() / 4);
}

static int64_t measure(const Cache *cache) {
  process_wait_for_freed(); // Until then they share in the pages.
  int64_t total = 0;
  EACH (const Node, node, cache->checkpoints)
    total += weigh(node->checkpoint, process_shared_memory);
  return total;
}

void cache_trim(Cache *cache, const Node *keep) {
  struct rlimit descriptors; // Each checkpoint takes one, and running jobs need the rest.
  getrlimit(RLIMIT_NOFILE, &descriptors);
  while (cache->checkpoints->len > CLAMP(descriptors.rlim_cur / 4, 2, CHECKPOINT_LIMIT))
    evict_one(cache, keep);
  // Measuring is slow, so it waits until the upper bound is over the budget. Then it makes room for
  // several more, evicting by the average size before it measures again.
  int64_t allowed = budget(cache);
  if (cache->memory <= allowed)
    return;
  for (int64_t aim = allowed / 4 * 3; (cache->memory = measure(cache)) > aim;) {
    int64_t each = cache->memory / MAX(cache->checkpoints->len, 1);
    for (int64_t over = cache->memory - aim; over > 0; over -= each)
      if (!evict_one(cache, cache->memory > allowed ? keep : newest(cache)))
        return;
  }
}

void cache_collect(Cache *cache) {
  for (guint i = cache->roots->len; i-- > 0;) {
    const Source *source = ((const Root *)cache->roots->pdata[i])->source;
    int ours = 0;
    for (guint k = 0; source->references <= 8 && k < cache->roots->len; k++)
      ours += ((const Root *)cache->roots->pdata[k])->source == source;
    if (source->references == ours)
      remove_root(cache, i);
  }
  while (cache->node_count > NODE_LIMIT)
    remove_root(cache, 0);
}
