#include "lib/engine/memo.h"

enum { ENTRY_LIMIT = 32 };

typedef struct {
  char *key;
  Reply reply;
} Entry;

struct Memo {
  GQueue entries; // The latest first.
  int64_t size;
};

void reply_clear(Reply *reply) {
  g_clear_pointer(&reply->value, json_decref);
  g_clear_pointer(&reply->text, g_bytes_unref);
}

static Reply reply_copy(const Reply *reply) {
  return (Reply){json_incref(reply->value), g_bytes_ref(reply->text)};
}

Memo *memo_new(void) {
  return g_new0(Memo, 1);
}

static void forget_oldest(Memo *memo) {
  Entry *entry = g_queue_pop_tail(&memo->entries);
  memo->size -= (int64_t)g_bytes_get_size(entry->reply.text);
  reply_clear(&entry->reply);
  g_free(entry->key);
  g_free(entry);
}

void memo_free(Memo *memo) {
  while (memo->entries.length)
    forget_oldest(memo);
  g_free(memo);
}

bool memo_recall(Memo *memo, const char *key, Reply *reply) {
  for (GList *link = memo->entries.head; link; link = link->next) {
    const Entry *entry = link->data;
    if (strcmp(entry->key, key) != 0)
      continue;
    *reply = reply_copy(&entry->reply);
    g_queue_unlink(&memo->entries, link);
    g_queue_push_head_link(&memo->entries, link);
    return true;
  }
  return false;
}

void memo_remember(Memo *memo, const char *key, const Reply *reply, int64_t limit) {
  g_queue_push_head(&memo->entries,
                    g_memdup2(&(Entry){g_strdup(key), reply_copy(reply)}, sizeof(Entry)));
  memo->size += (int64_t)g_bytes_get_size(reply->text);
  while (memo->size > limit || memo->entries.length > ENTRY_LIMIT)
    forget_oldest(memo);
}
