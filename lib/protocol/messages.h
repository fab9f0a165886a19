// The types that messages.def declares. For a RECORD X they are X, XList and X_type(), and for a
// QUERY x they are QUERY_x, x_request and x_reply.
#ifndef MLIRSH_PROTOCOL_MESSAGES_H
#define MLIRSH_PROTOCOL_MESSAGES_H

#include "lib/pipeline/source.h"
#include "lib/pipeline/step.h"
#include "lib/protocol/kinds.h"
#include "lib/protocol/record.h"
#include "lib/protocol/status.h"
#include "lib/support/error.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define FLAG(name) bool name;
#define INT(name) int name;
#define LONG(name) int64_t name;
#define REAL(name) double name;
#define OPTIONAL(name) OptionalInt name;
#define PLAIN(Type, name) Type name;
#define TEXT(name) const char *name;
#define BYTES(name) Span name;
#define TEXTS(name) const char *const *name;
#define INTS(name) IntList name;
#define MAP(name) json_t *name;
#define INLINE(Type, name) Type name;
#define ONE(Type, name) const Type *name;
#define MANY(Type, name) Type##List name;
#define RECORD(Type, fields)                                                                       \
  typedef struct {                                                                                 \
    fields                                                                                         \
  } Type;                                                                                          \
  typedef LIST_OF(Type) Type##List;                                                                \
  const RecordType *Type##_type(void);                                                             \
  G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, record_free)
#define QUERY(name, Request, Reply, traits)                                                        \
  typedef Request name##_request;                                                                  \
  typedef Reply name##_reply;
// NOLINTEND(bugprone-macro-parentheses)
#include "lib/protocol/messages.def"
#include "lib/protocol/undefine.def"

typedef enum {
  NO_QUERY,
#define RECORD(...)
#define QUERY(name, ...) QUERY_##name,
#include "lib/protocol/messages.def"
#include "lib/protocol/undefine.def"
} QueryName;

/// Above this many ops, threads and verifying in another process pay for themselves.
enum { LARGE_MODULE = 1500 };

enum {
  REPEATABLE = 1 << 0,  ///< It gives the same reply each time, so that one may be remembered.
  HAS_EFFECTS = 1 << 1, ///< It must not start before the IR is known to be valid, nor run twice.
  /// Most of its work depends only on its request's first field, which is an INLINE record. Its job
  /// stays as a desk, whose forks answer the same query with that field. So its handler may keep
  /// that work in static variables.
  KEEPS_WORK = 1 << 2,
  /// It changes the IR and has no reply, so it can be a step of a plan; see step_of_query.
  IS_STEP = 1 << 3,
  BLIND = 1 << 4, ///< It does not use `module->op`, or calls module_look first.
};

typedef struct {
  const char *name;
  const RecordType *(*request)(void);
  const RecordType *(*reply)(void);
  unsigned traits;
} QueryInfo;

/// By QueryName.
extern const QueryInfo query_table[];

/// A built-in step, which does such a query. The request is a part of its text, and so of its key.
Step *step_of_query(QueryName query, const void *request);
#define STEP_OF_QUERY(name, ...) step_of_query(QUERY_##name, (const name##_request *){__VA_ARGS__})
/// The reverse, from the text of a step; NO_QUERY for a pass. Free `request` with record_free.
QueryName query_of_step(const char *text, void **request);

/// A GError as a record that borrows from it, and back.
Failure failure_as_record(const GError *error);
bool fail_as_recorded(GError **error, const Failure *failure);
/// Fails because step `number` left the IR of this census, which is invalid.
bool fail_invalid(GError **error, const Census *census, int number);

#endif
