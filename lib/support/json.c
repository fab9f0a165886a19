#include "lib/support/json.h"

json_t *json_text(const char *text) {
  return json_span(span_of(text));
}

json_t *json_span(Span text) {
  if (g_utf8_validate_len(text.data ?: "", text.length, NULL))
    return json_stringn_nocheck(text.data ?: "", text.length);
  g_autofree char *valid = g_utf8_make_valid(text.data, (gssize)text.length);
  return json_string_nocheck(valid);
}

json_t *json_from_strings(const char *const *strings) {
  json_t *array = json_array();
  EACH_STRING (string, strings)
    json_array_append_new(array, json_text(string));
  return array;
}

const char **json_to_strings(const json_t *array) {
  const char **strings = g_new0(const char *, json_array_size(array) + 1);
  for (size_t i = 0; i < json_array_size(array); i++)
    strings[i] = json_string_value(json_array_get(array, i));
  return strings;
}

char *json_to_line(const json_t *json) {
  return json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
}

void json_count(json_t *object, const char *key, json_int_t amount) {
  json_t *count = json_object_get(object, key);
  if (count)
    json_integer_set(count, json_integer_value(count) + amount);
  else
    json_object_set_new(object, key, json_integer(amount));
}

static int by_count(gconstpointer a, gconstpointer b, gpointer counts) {
  const char *left = *(const char *const *)a, *right = *(const char *const *)b;
  int difference = ABS(json_get_int(counts, right)) - ABS(json_get_int(counts, left));
  return difference ? difference : strcmp(left, right);
}

GPtrArray *json_keys_by_count(json_t *counts) {
  GPtrArray *keys = g_ptr_array_new();
  for (void *at = json_object_iter(counts); at; at = json_object_iter_next(counts, at))
    g_ptr_array_add(keys, (gpointer)json_object_iter_key(at));
  g_ptr_array_sort_with_data(keys, by_count, counts);
  return keys;
}
