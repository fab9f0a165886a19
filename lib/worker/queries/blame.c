#include "lib/worker/queries/blame.h"

#include <fnmatch.h>

#include "lib/support/json.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/queries/lineage.h"

static const Life *life(const GArray *lives, int index) {
  return &g_array_index(lives, Life, index);
}

static json_t *link_new(const char *op, int step, const char *pattern) {
  return json_pack("{so si so*}", "op", json_text(op), "step", step, "pattern",
                   pattern ? json_text(pattern) : NULL);
}

/// A pattern that rebuilds an op again and again is one link.
static const Life *next_link(const GArray *lives, const Life *at) {
  const Life *parent = at->parent ? life(lives, at->parent) : NULL;
  while (parent && parent->name == at->name && parent->step == at->step &&
         parent->pattern == at->pattern)
    parent = parent->parent ? life(lives, parent->parent) : NULL;
  return parent;
}

static void note_source_line(json_t *group, MlirLocation origin) {
  MlirLocation position = location_position(origin);
  if (mlirLocationIsNull(position))
    return;
  Span file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(position));
  g_autofree char *line = g_strdup_printf("%d", mlirLocationFileLineColRangeGetStartLine(position));
  if (!json_object_get(group, "file"))
    json_object_set_new(group, "file", json_text_n(file.data, file.length));
  if (span_is(file, json_get_string(group, "file")))
    json_count(json_object_get(group, "lines"), line, 1);
}

static void add_present(json_t *groups, const GArray *lives, int index) {
  g_autoptr(GString) key = g_string_new(NULL);
  const Life *first = life(lives, index), *last = NULL;
  const Life *link = first;
  do {
    g_string_append_printf(key, "%p %d %p;", (const void *)link->name, link->step,
                           (const void *)link->pattern);
    last = link;
  } while ((link = next_link(lives, link)));
  json_t *group = json_object_get(groups, key->str);
  if (!group) {
    json_t *chain = json_array();
    for (const Life *at = first; at; at = next_link(lives, at))
      json_array_append_new(chain, link_new(at->name, at->step, at->pattern));
    json_object_set_new(groups, key->str, group = json_pack("{so s{}}", "chain", chain, "lines"));
  }
  json_count(group, "count", 1);
  if (!last->step)
    note_source_line(group, last->origin);
}

static void add_removed(json_t *groups, const Life *gone) {
  g_autofree char *key = g_strdup_printf("%p %d %p", (const void *)gone->name, gone->last_step,
                                         (const void *)gone->remover);
  if (!json_object_get(groups, key))
    json_object_set_new(groups, key, link_new(gone->name, gone->last_step + 1, gone->remover));
  json_count(json_object_get(groups, key), "count", 1);
}

static int by_count(gconstpointer a, gconstpointer b) {
  return json_get_int(*(json_t *const *)b, "count") - json_get_int(*(json_t *const *)a, "count");
}

static int by_value(gconstpointer a, gconstpointer b) {
  return *(const int *)a - *(const int *)b;
}

static json_t *sorted_lines(json_t *set) {
  g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
  for (void *at = json_object_iter(set); at; at = json_object_iter_next(set, at))
    g_array_append_val(numbers, (int){(int)g_ascii_strtoll(json_object_iter_key(at), NULL, 10)});
  g_array_sort(numbers, by_value);
  json_t *lines = json_array();
  for (guint i = 0; i < numbers->len; i++)
    json_array_append_new(lines, json_integer(g_array_index(numbers, int, i)));
  return lines;
}

static json_t *sorted_groups(json_t *groups) {
  g_autoptr(GPtrArray) list = g_ptr_array_new();
  for (void *at = json_object_iter(groups); at; at = json_object_iter_next(groups, at))
    g_ptr_array_add(list, json_object_iter_value(at));
  g_ptr_array_sort(list, by_count);
  json_t *array = json_array();
  EACH (json_t, group, list) {
    if (json_object_get(group, "lines"))
      json_object_set_new(group, "lines", sorted_lines(json_object_get(group, "lines")));
    json_array_append(array, group);
  }
  return array;
}

json_t *blame_query(Module *module, json_t *recipe, FILE *out G_GNUC_UNUSED, GError **error) {
  g_autoptr(GArray) survivors = NULL;
  g_autoptr(GArray) lives = lineage_follow(module, recipe, &survivors, error);
  if (!lives)
    return NULL;
  const char *glob = json_get_string(recipe, "pattern");
  int last_step = (int)json_array_size(json_object_get(recipe, "steps"));
  g_autoptr(json_t) present = json_object();
  g_autoptr(json_t) removed = json_object();
  if (!glob && json_get_int(recipe, "index") < (int)survivors->len)
    add_present(present, lives, g_array_index(survivors, int, json_get_int(recipe, "index")));
  for (int index = 1; glob && index < (int)lives->len; index++) {
    const Life *each = life(lives, index);
    if (each->last_step < 0 || fnmatch(glob, each->name, 0) != 0)
      continue;
    if (each->last_step == last_step)
      add_present(present, lives, index);
    else
      add_removed(removed, each);
  }
  return json_pack("{so so}", "present", sorted_groups(present), "removed", sorted_groups(removed));
}
