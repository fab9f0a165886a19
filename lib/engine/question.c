#include "lib/engine/question.h"

void reply_clear(Reply *reply) {
  g_clear_pointer(&reply->record, record_free);
  g_clear_pointer(&reply->text, g_bytes_unref);
}

const void *reply_record(const Reply *reply, QueryName query) {
  g_assert_true(!reply->record || reply->query == query);
  return reply->record;
}
