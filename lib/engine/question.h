// A query as the shell puts it, and what comes back.
#ifndef MLIRSH_ENGINE_QUESTION_H
#define MLIRSH_ENGINE_QUESTION_H

#include "lib/pipeline/plan.h"
#include "lib/protocol/messages.h"

typedef struct {
  const Plan *plan; ///< Null for a query that needs no module.
  int step;
  QueryName query;
  const void *request; ///< Borrowed; null stands for one that is all zeros.
  double time_limit;   ///< Replaces `set timeout`, if it is shorter.
  int sink;            ///< If not 0, a file, open for reading too, in which a job holds the text.
  /// If given, `engine_ask` calls it while the job works on the query. It may use the engine.
  void (*meanwhile)(const void *data);
  const void *data;
} Question;

/// The last argument points to the request, whose type is checked.
#define QUESTION(name, plan, step, ...)                                                            \
  ((Question){plan, step, QUERY_##name, (const name##_request *){__VA_ARGS__}})

typedef struct {
  QueryName query;
  void *record; ///< Null if the query failed.
  GBytes *text; ///< What the query wrote. It is there even if the query then failed or died.
} Reply;

void reply_clear(Reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)

/// The record of a reply to that query, borrowed.
#define REPLY(name, reply) ((const name##_reply *)reply_record(reply, QUERY_##name))
const void *reply_record(const Reply *reply, QueryName query);

#endif
