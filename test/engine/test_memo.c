// Which replies the engine remembers.
#include "lib/engine/memo.h"

enum { LIMIT = 1000 };

static void remember(Memo *memo, const char *name, gsize size) {
  g_autoptr(GString) key = g_string_new(name);
  g_autoptr(GBytes) text = g_bytes_new_take(g_malloc0(size), size);
  Reply reply = {.query = QUERY_print, .record = &(Printed){0}, .text = text};
  memo_remember(memo, key, &reply, LIMIT);
}

/// The size of the reply's text, or 0 if it is forgotten.
static gsize recall(Memo *memo, const char *name) {
  g_autoptr(GString) key = g_string_new(name);
  g_auto(Reply) reply = {0};
  return memo_recall(memo, key, &reply) ? g_bytes_get_size(reply.text) : 0;
}

static void forgets_the_least_recently_used(void) {
  Memo *memo = memo_new();
  remember(memo, "first", 400);
  remember(memo, "second", 401);
  g_assert_cmpuint(recall(memo, "first"), ==, 400);
  remember(memo, "third", 402);
  g_assert_cmpuint(recall(memo, "second"), ==, 0);
  g_assert_cmpuint(recall(memo, "first"), ==, 400);
  g_assert_cmpuint(recall(memo, "third"), ==, 402);
  memo_free(memo);
}

static void keeps_the_others_when_one_is_too_large(void) {
  Memo *memo = memo_new();
  remember(memo, "small", 10);
  remember(memo, "large", LIMIT + 1);
  g_assert_cmpuint(recall(memo, "large"), ==, 0);
  g_assert_cmpuint(recall(memo, "small"), ==, 10);
  memo_free(memo);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/memo/oldest", forgets_the_least_recently_used);
  g_test_add_func("/memo/too-large", keeps_the_others_when_one_is_too_large);
  return g_test_run();
}
