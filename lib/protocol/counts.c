#include "lib/protocol/counts.h"

#include <fnmatch.h>

#include "lib/support/json.h"

json_t *counts_by_dialect(const json_t *ops) {
  json_t *dialects = json_object(), *count = NULL;
  const char *name = NULL;
  json_object_foreach ((json_t *)ops, name, count) {
    g_autofree char *dialect = g_strndup(name, strcspn(name, "."));
    json_count(dialects, dialect, json_integer_value(count));
  }
  return dialects;
}

json_t *counts_difference(const json_t *before, const json_t *after) {
  json_t *difference = json_object(), *count = NULL;
  const char *name = NULL;
  json_object_foreach ((json_t *)after, name, count)
    if (json_integer_value(count) != json_get_int(before, name))
      json_count(difference, name, json_integer_value(count) - json_get_int(before, name));
  json_object_foreach ((json_t *)before, name, count)
    if (!json_object_get(after, name))
      json_count(difference, name, -json_integer_value(count));
  return difference;
}

int counts_matching(const json_t *ops, const char *glob) {
  int total = 0;
  json_t *count = NULL;
  const char *name = NULL;
  json_object_foreach ((json_t *)ops, name, count)
    if (fnmatch(glob, name, 0) == 0)
      total += (int)json_integer_value(count);
  return total;
}
