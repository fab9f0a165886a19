// The replies to queries, and a small memory of the latest, so that IR is not printed twice.
#ifndef MLIRSH_ENGINE_MEMO_H
#define MLIRSH_ENGINE_MEMO_H

#include "lib/support/base.h"

enum { MEMO_SIZE_LIMIT = 32 << 20 };

typedef struct {
  json_t *value;
  GBytes *text; ///< What the query wrote. It is there even if the query then failed or died.
} Reply;

void reply_clear(Reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)

typedef struct Memo Memo;

Memo *memo_new(void);
void memo_free(Memo *memo);

bool memo_recall(Memo *memo, const char *key, Reply *reply);

/// Forgets the oldest replies until all fit in `limit` bytes.
void memo_remember(Memo *memo, const char *key, const Reply *reply, int64_t limit);

#endif
