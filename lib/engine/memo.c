#include "lib/engine/memo.h"

enum { ENTRY_LIMIT = 32 };

typedef struct {
  GString *key;
  QueryName query;
  GString *record; // Encoded.
  GBytes *text;
} Entry;

struct Memo {
  GQueue entries; // The latest first.
  int64_t size;
};

Memo *memo_new(void) {
  return g_new0(Memo, 1);
}

static int64_t size_of(const Entry *entry) {
  return (int64_t)(entry->record->len + g_bytes_get_size(entry->text));
}

static void entry_free(Entry *entry) {
  g_string_free(entry->key, true);
  g_string_free(entry->record, true);
  g_bytes_unref(entry->text);
  g_free(entry);
}

static void forget_oldest(Memo *memo) {
  Entry *entry = g_queue_pop_tail(&memo->entries);
  memo->size -= size_of(entry);
  entry_free(entry);
}

void memo_free(Memo *memo) {
  while (memo->entries.length)
    forget_oldest(memo);
  g_free(memo);
}

bool memo_recall(Memo *memo, const GString *key, Reply *reply) {
  for (GList *link = memo->entries.head; link; link = link->next) {
    const Entry *entry = link->data;
    if (!g_string_equal(entry->key, key))
      continue;
    void *record = record_decode(query_table[entry->query].reply(), span_of_string(entry->record));
    *reply = (Reply){entry->query, record, g_bytes_ref(entry->text)};
    g_queue_unlink(&memo->entries, link);
    g_queue_push_head_link(&memo->entries, link);
    return true;
  }
  return false;
}

void memo_remember(Memo *memo, const GString *key, const Reply *reply, int64_t limit) {
  Entry *entry = g_new(Entry, 1);
  *entry = (Entry){.key = g_string_new_len(key->str, (gssize)key->len),
                   .query = reply->query,
                   .record = record_encode(query_table[reply->query].reply(), reply->record),
                   .text = g_bytes_ref(reply->text)};
  if (size_of(entry) > limit) {
    entry_free(entry);
  } else {
    g_queue_push_head(&memo->entries, entry);
    memo->size += size_of(entry);
  }
  while (memo->size > limit || memo->entries.length > ENTRY_LIMIT)
    forget_oldest(memo);
}
