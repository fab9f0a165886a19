// Binding a function's arguments on a command line, and showing parts of their values.
#include "lib/command/syntax.h"
#include "lib/worker/values/cells.h"
#include "lib/worker/values/literal.h"

static void words_after_the_function_are_literals(void) {
  const CommandSyntax bench = {
      "bench", .params = {{"marks", PARAM_PLACE, .optional = true, .repeated = true},
                          {"function", PARAM_SYMBOL, .optional = true},
                          {"level", PARAM_CHOICE, .flag = "-O"},
                          {"arguments", PARAM_LITERAL, .optional = true, .repeated = true}}};
  g_autoptr(json_t) bound = syntax_bind(&bench, "bench a 2 @f 3 -O1 -inf (1, 2) 'a b.npy'", NULL);
  g_autoptr(json_t) wanted = json_pack("{s[ss] ss ss s[ssss]}", "marks", "a", "2", "function", "@f",
                                       "level", "1", "arguments", "3", "-inf", "(1, 2)", "a b.npy");
  g_assert_true(json_equal(bound, wanted));
}

/// Values live as long as their process, so these stay reachable.
static MlirContext context;
static Value values[3];

static void *allocate(size_t size) {
  return g_aligned_alloc(1, size, 64);
}

static Value *value_of(int slot, const char *type, const char *literal) {
  Value *value = &values[slot];
  GivenValue given = {0};
  g_assert_true(value_init(value, mlirTypeParseGet(context, span_of(type)), NULL));
  g_assert_true(literal_read(value, literal, &given, NULL));
  g_assert_true(value_allocate(value, allocate, NULL));
  g_auto(Cells) cells = cells_like(value);
  for (int64_t i = 0; i < cells_count(&cells); i++)
    cells_set(&cells, i, given.cells[i]);
  value_write(value, cells.numbers.data);
  g_free(given.cells);
  return value;
}

static void assert_text(char *text, const char *wanted) {
  g_assert_cmpstr(text, ==, wanted);
  g_free(text);
}

static void long_dimensions_are_elided(void) {
  const Value *value = value_of(0, "tensor<2x?xi8>", "[[1,2,3,4,5,6,7], [8,9,10,11,12,13,14]]");
  assert_text(value_text_elided(value, false, 14),
              "dense<[[1, 2, 3, 4, 5, 6, 7], [8, 9, 10, 11, 12, 13, 14]]> : tensor<2x7xi8>");
  assert_text(value_text_elided(value, false, 13),
              "dense<[[1, 2, 3, ..., 5, 6, 7], [8, 9, 10, ..., 12, 13, 14]]> : tensor<2x7xi8>");
  assert_text(value_text_elided(value, false, 4),
              "dense<[[1, ..., 7], [8, ..., 14]]> : tensor<2x7xi8>");
}

static void cells_have_names(void) {
  const Value *vectors = value_of(1, "memref<2x1xvector<3xi8>>", "[[[1, 2, 3]], [[4, 5, 6]]]");
  assert_text(value_cell_name(vectors, 5), "[1, 0][2]");
  g_assert_cmpint(*(const char *)value_cell_address(vectors, 5), ==, 6);
  assert_text(value_cell_name(value_of(2, "tensor<2xcomplex<f32>>", "[(1, 2), (3, 4)]"), 3),
              "[1].im");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  context = mlirContextCreateWithThreading(false);
  g_test_add_func("/arguments/binding", words_after_the_function_are_literals);
  g_test_add_func("/arguments/elision", long_dimensions_are_elided);
  g_test_add_func("/arguments/names", cells_have_names);
  return g_test_run();
}
