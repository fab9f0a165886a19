// Patterns read bytes, whatever those would mean in Latin-1 or UTF-8.
#include "lib/support/regex.h"

static void test_each_byte(void) {
  for (int byte = 0; byte < 256; byte++) {
    Span text = {(char[]){'a', (char)byte, 'b'}, 3};
    g_assert_cmpint(regex_find("^a.b$", text).found, ==, byte != '\n');
    g_assert_cmpint(regex_find("(?m)a$", text).found, ==, byte == '\n');
    g_assert_cmpint(regex_find("a\\sb", text).found, ==, g_ascii_isspace(byte) || byte == '\v');
    g_assert_cmpint(regex_find("a\\wb", text).found, ==, g_ascii_isalnum(byte) || byte == '_');
    g_autofree char *escaped = regex_escape(text);
    g_assert_cmpuint(regex_find(escaped, text).group[0].length, ==, 3);
  }
}

static void test_groups_and_empty_matches(void) {
  g_autoptr(GString) seen = g_string_new(NULL);
  EACH_MATCH (match, "(a)|b*", span_of("abbc"))
    g_string_append_printf(seen, "%zu%c", match.group[0].length, match.group[1].data ? '+' : '-');
  g_assert_cmpstr(seen->str, ==, "1+2-0-0-");
  g_assert_false(regex_matches("(", "("));
  g_assert_false(regex_matches("a$", "a\n"));
  g_assert_null(regex_capture("(x)?a", span_of("a"), 1));
}

static void test_long_texts(void) {
  g_autofree char *text = g_strnfill(100000, 'a');
  g_assert_cmpuint(regex_find("^(?:(a)|b)*$", span_of(text)).group[0].length, ==, 100000);
  g_autofree char *replaced = regex_replace("(a)(b)?", text, "$1$2$$");
  g_assert_cmpuint(strlen(replaced), ==, 200000);
  g_assert_true(g_str_has_suffix(replaced, "a$a$"));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/regex/each-byte", test_each_byte);
  g_test_add_func("/regex/groups", test_groups_and_empty_matches);
  g_test_add_func("/regex/long", test_long_texts);
  return g_test_run();
}
