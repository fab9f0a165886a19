// Shorthands for jansson. A getter gives null, zero or false for a key that is missing.
#ifndef MLIRSH_SUPPORT_JSON_H
#define MLIRSH_SUPPORT_JSON_H

#include "lib/support/text.h"

/// A JSON string of any bytes; what is not UTF-8 becomes U+FFFD.
json_t *json_text(const char *text);
json_t *json_span(Span text);

/// An array of the strings in a null-terminated list, and the reverse. The strings are borrowed.
json_t *json_from_strings(const char *const *strings);
const char **json_to_strings(const json_t *array);

/// Compact JSON on one line; free it with g_free.
char *json_to_line(const json_t *json);

/// Adds to the integer under `key`, which starts at zero.
void json_count(json_t *object, const char *key, json_int_t amount);

/// The keys of an object of integers, largest value first. The keys are borrowed.
GPtrArray *json_keys_by_count(json_t *counts);

static inline const char *json_get_string(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}
static inline int json_get_int(const json_t *object, const char *key) {
  return (int)json_integer_value(json_object_get(object, key));
}
static inline double json_get_number(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}
static inline bool json_get_bool(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

#endif
