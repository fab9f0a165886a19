// A small memory of the latest replies, so that IR is not printed twice.
#ifndef MLIRSH_ENGINE_MEMO_H
#define MLIRSH_ENGINE_MEMO_H

#include "lib/engine/question.h"

enum { MEMO_SIZE_LIMIT = 32 << 20 };

typedef struct Memo Memo;

Memo *memo_new(void);
void memo_free(Memo *memo);
bool memo_recall(Memo *memo, const GString *key, Reply *reply);
/// Forgets the oldest replies until all fit in `limit` bytes. One that could not fit alone is not
/// kept, and pushes out no other.
void memo_remember(Memo *memo, const GString *key, const Reply *reply, int64_t limit);

#endif
