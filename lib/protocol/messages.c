#include "lib/protocol/messages.h"

#include "lib/protocol/diagnostics.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define DESCRIBE(kind, name, inner)                                                                \
  {#name, kind, offsetof(Self, name), sizeof(((Self *)0)->name), inner},
#define FLAG(name) DESCRIBE(FIELD_FLAG, name, NULL)
#define INT(name) DESCRIBE(FIELD_INT, name, NULL)
#define LONG(name) DESCRIBE(FIELD_LONG, name, NULL)
#define REAL(name) DESCRIBE(FIELD_REAL, name, NULL)
#define OPTIONAL(name) DESCRIBE(FIELD_OPTIONAL, name, NULL)
#define PLAIN(Type, name) DESCRIBE(FIELD_PLAIN, name, NULL)
#define TEXT(name) DESCRIBE(FIELD_TEXT, name, NULL)
#define BYTES(name) DESCRIBE(FIELD_BYTES, name, NULL)
#define TEXTS(name) DESCRIBE(FIELD_TEXTS, name, NULL)
#define INTS(name) DESCRIBE(FIELD_INTS, name, NULL)
#define MAP(name) DESCRIBE(FIELD_MAP, name, NULL)
#define INLINE(Type, name) DESCRIBE(FIELD_INLINE, name, Type##_type)
#define ONE(Type, name) DESCRIBE(FIELD_ONE, name, Type##_type)
#define MANY(Type, name) DESCRIBE(FIELD_MANY, name, Type##_type)
#define RECORD(Type, ...)                                                                          \
  const RecordType *Type##_type(void) {                                                            \
    typedef Type Self;                                                                             \
    static const Field fields[] = {__VA_ARGS__{0}};                                                \
    static const RecordType type = {sizeof(Self), fields};                                         \
    return &type;                                                                                  \
  }
#define QUERY(...)
// NOLINTEND(bugprone-macro-parentheses)
#include "lib/protocol/messages.def"
#include "lib/protocol/undefine.def"

const QueryInfo query_table[] = {
#define RECORD(...)
#define QUERY(name, Request, Reply, traits)                                                        \
  [QUERY_##name] = {#name, Request##_type, Reply##_type, traits},
#include "lib/protocol/messages.def" // NOLINT(readability-duplicate-include)
};

Failure failure_as_record(const GError *error) {
  return (Failure){failure_kind(error), error->message, *failure_detail(error)};
}

bool fail_as_recorded(GError **error, const Failure *failure) {
  fail(error, CLAMP(failure->kind, 0, FAILURE_STALE), "%s", failure->message);
  if (error)
    *failure_detail(*error) = failure->detail;
  return false;
}

bool fail_invalid(GError **error, const Census *census, int number) {
  fail(error, FAILURE_VERIFIER, "left IR that the verifier rejects");
  failure_detail(*error)->step = number;
  diagnostic_give_cause(error, census->cause);
  return false;
}

Step *step_of_query(QueryName query, const void *request) {
  const QueryInfo *info = &query_table[query];
  g_assert(info->traits & IS_STEP);
  g_autoptr(GString) bytes = request ? record_encode(info->request(), request) : NULL;
  g_autofree char *name = g_strconcat(BUILT_IN_PREFIX, info->name, NULL);
  g_autofree char *options = bytes ? g_base64_encode((const guchar *)bytes->str, bytes->len) : NULL;
  return step_new(NULL, name, options, NULL);
}

QueryName query_of_step(const char *text, void **request) {
  if (!g_str_has_prefix(text, BUILT_IN_PREFIX))
    return NO_QUERY;
  g_auto(GStrv) parts = g_strsplit_set(text + strlen(BUILT_IN_PREFIX), "{}", -1);
  for (QueryName query = NO_QUERY + 1; query < G_N_ELEMENTS(query_table); query++) {
    const QueryInfo *info = &query_table[query];
    if (!(info->traits & IS_STEP) || strcmp(info->name, parts[0]) != 0)
      continue;
    gsize length = 0;
    char *bytes = parts[1] ? (char *)g_base64_decode(parts[1], &length) : NULL;
    *request = bytes ? record_adopt(info->request(), bytes, length) : NULL;
    return query;
  }
  return NO_QUERY;
}
