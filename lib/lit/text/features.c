#include "lib/lit/text/features.h"

#include <llvm/Config/llvm-config.h>

#include "lib/support/regex.h"
#include "lib/support/text.h"

enum { CONDITION_LIMIT = 1000 };

/// A name may hold regular expressions between {{ and }}.
static bool names(const char *name, const char *feature) {
  g_autoptr(GString) pattern = g_string_new(name);
  g_string_replace(pattern, "}}", ")\\Q", 0);
  g_string_replace(pattern, "{{", "\\E(", 0);
  g_string_append(g_string_prepend(pattern, "^\\Q"), "\\E$");
  return regex_matches(pattern->str, feature);
}

static Truth test_feature(const char *name) {
  if (strcmp(name, "asserts") == 0)
    return MLIRSH_LLVM_ASSERTIONS ? TRUTH_YES : TRUTH_NO;
  EACH_STRING (feature, STRINGS("*", "true", "system-linux", "native", "host-supports-jit",
                                ("target=" LLVM_DEFAULT_TARGET_TRIPLE)))
    if (names(name, feature))
      return TRUTH_YES;
  return regex_matches("^(system-|target=|(a|hwa|m|t|ub)san$|false$)", name) ? TRUTH_NO
                                                                             : TRUTH_UNKNOWN;
}

static bool take(const char **at, const char *sign) {
  *at += strspn(*at, " \t");
  bool found = g_str_has_prefix(*at, sign);
  *at += found ? strlen(sign) : 0;
  return found;
}

static Truth read_any(const char **at);

static Truth read_one(const char **at) {
  if (take(at, "!"))
    return TRUTH_YES - read_one(at);
  if (take(at, "(")) {
    Truth inner = read_any(at);
    return take(at, ")") ? inner : TRUTH_UNKNOWN;
  }
  const char *start = *at;
  while (**at && !strchr(" \t!&|()", **at))
    *at = (g_str_has_prefix(*at, "{{") ? strstr(*at, "}}") : NULL) ?: *at + 1;
  g_autofree char *name = span_copy(span_between(start, *at));
  return test_feature(name);
}

static Truth read_all(const char **at) {
  Truth all = read_one(at);
  while (take(at, "&&")) {
    Truth next = read_one(at);
    all = MIN(all, next);
  }
  return all;
}

static Truth read_any(const char **at) {
  Truth any = read_all(at);
  while (take(at, "||")) {
    Truth next = read_all(at);
    any = MAX(any, next);
  }
  return any;
}

Truth features_test(const char *condition) {
  if (strlen(condition) > CONDITION_LIMIT)
    return TRUTH_UNKNOWN;
  Truth truth = read_any(&condition);
  return *condition ? TRUTH_UNKNOWN : truth;
}
