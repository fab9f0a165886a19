#include "lib/worker/ir/pattern_name.h"

#include "lib/protocol/topics.h"

const char *pattern_name(Span hook_name) {
  static GHashTable *names; // By the address of the hook's name, which is a constant.
  names = names ?: g_hash_table_new(NULL, NULL);
  char *name = g_hash_table_lookup(names, hook_name.data);
  if (!name) {
    name = topic_pattern_name(hook_name);
    g_hash_table_insert(names, (gpointer)hook_name.data, name);
  }
  return name;
}
