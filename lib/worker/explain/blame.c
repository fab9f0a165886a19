// Which steps and patterns made or removed some ops, grouped and counted.

#include "lib/worker/explain/origins.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"

/// The index of a key's group, which is `next` if the key is new.
static int group_of(GHashTable *groups, const char *key, int next) {
  int known = GPOINTER_TO_INT(g_hash_table_lookup(groups, key));
  if (!known)
    g_hash_table_insert(groups, g_strdup(key), GINT_TO_POINTER(next + 1));
  return known ? known - 1 : next;
}

static void append_change(GString *key, const char *op, Change change) {
  g_string_append_printf(key, "%p %d %p %p;", (const void *)op, change.step,
                         (const void *)change.pattern, (const void *)change.script);
}

static GString *chain_key(const Lives *lives, const Life *first) {
  GString *key = g_string_new(NULL);
  for (const Life *link = first; link; link = origins_next(lives, link))
    append_change(key, link->name, link->made);
  return key;
}

static void add_present(const Lives *lives, const Life *op, GHashTable *groups,
                        PresentOpsList *list) {
  g_autoptr(GString) key = chain_key(lives, op);
  int index = group_of(groups, key->str, list->count);
  if (index == list->count)
    LIST_APPEND(*list, (PresentOps){0});
  PresentOps *group = &list->at[index];
  group->count++;
  origins_add(lives, op, &group->chain, &group->file, &group->lines);
}

static void add_removed(const Lives *lives, const Life *op, GHashTable *groups,
                        RemovedOpsList *list) {
  Change change = op->removed;
  change.step = op->last_step + 1;
  g_autoptr(GString) key = g_string_append(chain_key(lives, op), "removed");
  append_change(key, op->name, change);
  int index = group_of(groups, key->str, list->count);
  if (index == list->count)
    LIST_APPEND(*list, (RemovedOps){.count = 0,
                                    .op = op->name,
                                    .step = change.step,
                                    .pattern = change.pattern,
                                    .script = change.script});
  RemovedOps *group = &list->at[index];
  group->count++;
  if (change.rewrite)
    LIST_APPEND(group->rewrites, change.rewrite);
  origins_add(lives, op, &group->chain, &group->file, &group->lines);
}

/// For groups, which start with their count.
static int largest_first(gconstpointer a, gconstpointer b, gpointer data G_GNUC_UNUSED) {
  return *(const int *)b - *(const int *)a;
}

HANDLE_QUERY(blame) {
  static Lives lives;
  const Slice *slice = request->steps.slice;
  if (!lives.lives) {
    lives = lives_new();
    if (!lineage_follow(module, slice, (LineageOptions){0}, &lives, error))
      return false;
  }
  OpMatcher matcher = op_matcher_new(request->glob);
  GHashTable *groups = g_hash_table_new(g_str_hash, g_str_equal);
  if (!request->glob && request->index < (int)lives.survivors->len)
    add_present(&lives, life_at(&lives, g_array_index(lives.survivors, int, request->index)),
                groups, &reply->present);
  for (int index = 1; request->glob && index < (int)lives.lives->len; index++) {
    const Life *each = life_at(&lives, index);
    if (each->last_step < 0 || !op_matches(matcher, each->name))
      continue;
    if (each->last_step == slice->steps.count)
      add_present(&lives, each, groups, &reply->present);
    else
      add_removed(&lives, each, groups, &reply->removed);
  }
  EACH_ITEM (group, reply->present)
    origins_finish(&group->chain, &group->lines);
  EACH_ITEM (group, reply->removed) {
    origins_finish(&group->chain, &group->lines);
    group->rewrite = origins_sort_rewrites(group->step, &group->rewrites);
  }
  g_qsort_with_data(reply->present.at, reply->present.count, sizeof(PresentOps), largest_first,
                    NULL);
  g_qsort_with_data(reply->removed.at, reply->removed.count, sizeof(RemovedOps), largest_first,
                    NULL);
  return true;
}
