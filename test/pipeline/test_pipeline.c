// Pipeline text: what it parses to, and that printing and parsing undo each other.
#include "lib/pipeline/scanner.h"
#include "lib/pipeline/step.h"

static void test_steps(void) {
  g_autoptr(GPtrArray) steps = steps_parse(
      " builtin.module( a{x=1  y={p q}} , f.g(b, any(c,d)) ,builtin.module(e))", MODULE_OP, NULL);
  const char *const expected[] = {"a{x=1 y={p q}}", "f.g(b)", "f.g(any(c,d))", "builtin.module(e)"};
  g_assert_cmpuint(steps->len, ==, G_N_ELEMENTS(expected));
  for (guint i = 0; i < steps->len; i++)
    g_assert_cmpstr(((const Step *)steps->pdata[i])->text, ==, expected[i]);
}

static void test_options(void) {
  g_autoptr(Step) step = step_new(NULL, "p", "a=1 b='x y' flag", NULL);
  g_autoptr(Step) changed = step_with_option(step, "a", "2");
  g_autoptr(Step) removed = step_with_option(changed, "b", "");
  g_assert_cmpstr(changed->text, ==, "p{b='x y' flag a=2}");
  g_assert_cmpstr(removed->text, ==, "p{flag a=2}");
}

static void test_nesting_limit(void) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < 100000; i++)
    g_string_append(text, "a(");
  g_autoptr(GError) error = NULL;
  g_assert_null(steps_parse(text->str, NULL, &error));
  g_assert_nonnull(strstr(error->message, "limit of 64"));
  g_assert_cmpuint(strlen(error->message), <, 400);
}

static void append_random(GString *text, GRand *random, int depth) {
  for (int count = g_rand_int_range(random, 1, 4); count-- > 0;) {
    if (depth && g_rand_boolean(random)) {
      g_string_append(text,
                      STRINGS("any(", "a.b(", "builtin.module(")[g_rand_int_range(random, 0, 3)]);
      append_random(text, random, depth - 1);
      g_string_append_c(text, ')');
    } else {
      g_string_append(
          text, STRINGS("p", "q{x=1}", "r{l=1,2 s={a(b) c}}")[g_rand_int_range(random, 0, 3)]);
    }
    g_string_append(text, count ? "," : "");
  }
}

static void test_round_trip(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 2000; round++) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_random(text, random, 4);
    g_autoptr(GPtrArray) first = steps_parse(text->str, NULL, NULL);
    g_autofree char *printed = steps_print(first, MODULE_OP);
    g_autoptr(GPtrArray) second = steps_parse(printed, MODULE_OP, NULL);
    g_assert_cmpuint(first->len, ==, second->len);
    for (guint i = 0; i < first->len; i++)
      g_assert_cmpstr(((const Step *)first->pdata[i])->text, ==,
                      ((const Step *)second->pdata[i])->text);
  }
}

static bool is_complete(const char *text, ScanRules rules) {
  Scanner scanner = {.rest = span_of(text), .rules = rules};
  scanner_finish(&scanner);
  return scanner_is_complete(&scanner);
}

static void test_completeness(void) {
  g_assert_true(is_complete("a(b{c=(})", SCAN_PIPELINE));
  g_assert_true(is_complete("a)", SCAN_PIPELINE));
  g_assert_false(is_complete("a(b{c=)}", SCAN_PIPELINE));
  g_assert_false(is_complete("a{b='{'}", SCAN_PIPELINE));
  g_assert_true(is_complete("a{b='{'}", SCAN_QUOTES));
  g_assert_true(is_complete("b=it's", SCAN_QUOTES));
  g_assert_false(is_complete("b=it's", SCAN_QUOTES | SCAN_UNFINISHED));
  g_assert_false(is_complete("}a{", SCAN_UNFINISHED));
  g_assert_true(is_complete("dense<[1,", SCAN_PIPELINE));
  g_assert_false(is_complete("dense<[1,", SCAN_SQUARE_BRACKETS));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/pipeline/steps", test_steps);
  g_test_add_func("/pipeline/options", test_options);
  g_test_add_func("/pipeline/nesting-limit", test_nesting_limit);
  g_test_add_func("/pipeline/round-trip", test_round_trip);
  g_test_add_func("/pipeline/completeness", test_completeness);
  return g_test_run();
}
