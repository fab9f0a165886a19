// Which steps and patterns made or removed some ops, grouped and counted.
#include <fnmatch.h>

#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/queries/lineage.h"

typedef struct {
  const GArray *lives;
  Blame *blame;
  GHashTable *groups; // The index of each in its list, plus one, by what its ops have in common.
} Grouper;

static const Life *life(const GArray *lives, int index) {
  return &g_array_index(lives, Life, index);
}

/// A pattern that rebuilds an op again and again is one link.
static const Life *next_link(const GArray *lives, const Life *at) {
  const Life *parent = at->parent ? life(lives, at->parent) : NULL;
  while (parent && parent->name == at->name && parent->step == at->step &&
         parent->pattern == at->pattern)
    parent = parent->parent ? life(lives, parent->parent) : NULL;
  return parent;
}

static void note_source_line(PresentOps *group, MlirLocation origin) {
  MlirLocation position = location_position(origin);
  if (mlirLocationIsNull(position))
    return;
  Span file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(position));
  group->file = group->file ?: span_copy(file);
  if (span_is(file, group->file))
    LIST_APPEND(group->lines, mlirLocationFileLineColRangeGetStartLine(position));
}

/// The index of a key's group, which is `next` if the key is new.
static int group_of(const Grouper *grouper, const char *key, int next) {
  int known = GPOINTER_TO_INT(g_hash_table_lookup(grouper->groups, key));
  if (!known)
    g_hash_table_insert(grouper->groups, g_strdup(key), GINT_TO_POINTER(next + 1));
  return known ? known - 1 : next;
}

static void add_present(const Grouper *grouper, const Life *first) {
  g_autoptr(GString) key = g_string_new(NULL);
  const Life *last = first;
  for (const Life *link = first; link; link = next_link(grouper->lives, link)) {
    g_string_append_printf(key, "%p %d %p;", (const void *)link->name, link->step,
                           (const void *)link->pattern);
    last = link;
  }
  PresentOpsList *groups = &grouper->blame->present;
  int index = group_of(grouper, key->str, groups->count);
  if (index == groups->count) {
    PresentOps group = {0};
    for (const Life *link = first; link; link = next_link(grouper->lives, link))
      LIST_APPEND(group.chain, (Origin){link->name, link->step, link->pattern});
    LIST_APPEND(*groups, group);
  }
  groups->at[index].count++;
  if (last && !last->step)
    note_source_line(&groups->at[index], last->origin);
}

static void add_removed(const Grouper *grouper, const Life *gone) {
  g_autofree char *key = g_strdup_printf("%p %d %p", (const void *)gone->name, gone->last_step,
                                         (const void *)gone->remover);
  RemovedOpsList *groups = &grouper->blame->removed;
  int index = group_of(grouper, key, groups->count);
  if (index == groups->count)
    LIST_APPEND(*groups, (RemovedOps){0, gone->name, gone->last_step + 1, gone->remover});
  groups->at[index].count++;
}

/// For numbers, and for groups, which start with their count.
static int by_number(gconstpointer a, gconstpointer b, gpointer sign) {
  return (*(const int *)a - *(const int *)b) * GPOINTER_TO_INT(sign);
}

static void tidy_lines(IntList *lines) {
  g_qsort_with_data(lines->at, lines->count, sizeof(int), by_number, GINT_TO_POINTER(1));
  int kept = 0;
  EACH_ITEM (line, *lines)
    if (!kept || *line != lines->at[kept - 1])
      lines->at[kept++] = *line;
  lines->count = kept;
}

HANDLE_QUERY(blame) {
  g_autoptr(GArray) survivors = NULL;
  g_autoptr(GArray) lives =
      (module->backend->abilities & CAN_WATCH_PASSES ? lineage_follow : lineage_follow_prints)(
          module, request->slice, &survivors, error);
  if (!lives)
    return false;
  Grouper grouper = {lives, reply, g_hash_table_new(g_str_hash, g_str_equal)};
  if (!request->glob && request->index < (int)survivors->len)
    add_present(&grouper, life(lives, g_array_index(survivors, int, request->index)));
  for (int index = 1; request->glob && index < (int)lives->len; index++) {
    const Life *each = life(lives, index);
    if (each->last_step < 0 || fnmatch(request->glob, each->name, 0) != 0)
      continue;
    if (each->last_step == request->slice->steps.count)
      add_present(&grouper, each);
    else
      add_removed(&grouper, each);
  }
  EACH_ITEM (group, reply->present)
    tidy_lines(&group->lines);
  g_qsort_with_data(reply->present.at, reply->present.count, sizeof(PresentOps), by_number,
                    GINT_TO_POINTER(-1));
  g_qsort_with_data(reply->removed.at, reply->removed.count, sizeof(RemovedOps), by_number,
                    GINT_TO_POINTER(-1));
  return true;
}
