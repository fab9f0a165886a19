#include "lib/protocol/messages.h"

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
#define QUERY(name, Request, Reply, traits) [QUERY_##name] = {Request##_type, Reply##_type, traits},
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
  FailureDetail *detail = failure_detail(*error);
  detail->step = number;
  g_strlcpy(detail->cause, census->cause, sizeof detail->cause);
  return false;
}
