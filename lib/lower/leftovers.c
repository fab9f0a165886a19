#include "lib/lower/leftovers.h"

#include "lib/support/json.h"

void leftovers_clear(Leftovers *leftovers) {
  json_decref(leftovers->ops);
  *leftovers = (Leftovers){0};
}

bool leftovers_exist(const Leftovers *leftovers) {
  return json_object_size(leftovers->ops) ||
         memcmp(&leftovers->features, &(Features){0}, sizeof(Features)) != 0;
}

int leftovers_removed(const Leftovers *leftovers, const Census *census) {
  int removed = 0;
  const char *name = NULL;
  json_t *count = NULL;
  json_object_foreach (leftovers->ops, name, count)
    removed += MAX((int)json_integer_value(count) - json_get_int(census->ops, name), 0);
  for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
    removed += MAX(leftovers->features.count[feature] - census->features.count[feature], 0);
  return removed;
}

char *leftovers_key(const Leftovers *leftovers) {
  g_autofree char *ops = json_dumps(leftovers->ops, JSON_COMPACT | JSON_SORT_KEYS);
  GString *key = g_string_new(ops);
  for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
    g_string_append_printf(key, " %d", leftovers->features.count[feature]);
  return g_string_free(key, false);
}
