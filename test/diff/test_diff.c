// The diff hides renumbering and nothing else. Random functions are printed as MLIR numbers them.
#include "lib/diff/diff.h"
#include "lib/irtext/disguise.h"
#include "lib/irtext/ir_text.h"

enum { ARGUMENTS = 3, MOST_OPS = 600 };

typedef struct {
  int id; // Arguments are 0 to ARGUMENTS - 1.
  int name, attribute, type;
  int operands[2];
} Op;

static char *print(const Op *ops, int count, int first_number) {
  GString *text = g_string_new("module {\n  func.func @f(%arg0: i8, %arg1: i8, %arg2: i8) {\n");
  g_autofree int *numbers = g_new(int, MOST_OPS + ARGUMENTS + 1);
  for (int i = 0; i < count; i++) {
    numbers[ops[i].id] = first_number + i;
    g_string_append_printf(text, "    %%%d = d.op%d", first_number + i, ops[i].name);
    for (int k = 0; k < 2; k++) {
      int operand = ops[i].operands[k];
      g_string_append_printf(text, operand < ARGUMENTS ? " %%arg%d," : " %%%d,",
                             operand < ARGUMENTS ? operand : numbers[operand]);
    }
    g_string_append_printf(text, " {a = %d} : i%d\n", ops[i].attribute, 8 << ops[i].type);
  }
  return g_string_free(g_string_append(text, "    return\n  }\n}\n"), false);
}

/// Few kinds of op make many lines alike, which is the hard case. The first op is never used.
static void generate(Op *ops, int count, GRand *random) {
  int kinds = g_rand_int_range(random, 1, 4);
  for (int i = 0; i < count; i++) {
    ops[i] = (Op){ARGUMENTS + i, g_rand_int_range(random, 0, kinds), 0, 0};
    for (int k = 0; k < 2; k++)
      do
        ops[i].operands[k] = g_rand_int_range(random, 0, ARGUMENTS + i);
      while (ops[i].operands[k] == ARGUMENTS);
  }
}

static int changed_lines(const char *before, const char *after, bool exact) {
  g_autoptr(Diff) diff = diff_new(span_of(before), span_of(after), exact, NULL);
  g_assert_nonnull(diff);
  return diff->added + diff->removed;
}

static void test_removal_is_one_line(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  for (int round = 0; round < 30; round++) {
    Op ops[MOST_OPS];
    generate(ops, MOST_OPS, random);
    g_autofree char *before = print(ops, MOST_OPS, 0);
    g_autofree char *after = print(ops + 1, MOST_OPS - 1, 0);
    g_autofree char *renumbered = print(ops, MOST_OPS, 7);
    g_assert_cmpint(changed_lines(before, after, false), ==, 1);
    g_assert_cmpint(changed_lines(before, after, true), >, MOST_OPS);
    g_assert_cmpint(changed_lines(before, renumbered, false), ==, 0);
    g_assert_true(diff_is_same(span_of(before), span_of(renumbered)));
  }
}

static void mutate(Op *op, GRand *random) {
  int *operand = &op->operands[g_rand_int_range(random, 0, 2)], old = *operand;
  switch (g_rand_int_range(random, 0, 4)) {
  case 0:
    op->attribute++;
    break;
  case 1:
    op->type++;
    break;
  default:
    while (*operand == old || *operand == ARGUMENTS)
      *operand = g_rand_int_range(random, 0, op->id);
  }
}

static void test_no_change_is_hidden(void) {
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  for (int round = 0; round < 1000; round++) {
    Op ops[MOST_OPS];
    int count = g_rand_int_range(random, 3, 40), victim = g_rand_int_range(random, 1, count);
    generate(ops, count, random);
    g_autofree char *before = print(ops, count, 0);
    mutate(&ops[victim], random);
    g_autofree char *after = print(ops, count, g_rand_int_range(random, 0, 3));
    g_autoptr(Diff) diff = diff_new(span_of(before), span_of(after), false, NULL);
    g_assert_false(diff_is_same(span_of(before), span_of(after)));
    g_assert_cmpint(diff->removed, ==, 1);
    g_assert_cmpint(diff->added, ==, 1);
  }
}

static void test_aliases_blocks_and_scopes(void) {
  static const char format[] = "#map%d = affine_map<(d0) -> (d0 + %d)>\n"
                               "module {\n  func.func @f(%%arg0: index) {\n"
                               "    cf.br ^bb%d\n  ^bb%d:  // pred: ^bb0\n"
                               "    %%0 = affine.apply #map%d(%%arg0)\n"
                               "    cf.br ^bb%d\n  ^bb9:\n    return\n  }\n}\n";
  g_autofree char *base = g_strdup_printf(format, 0, 1, 1, 1, 0, 9);
  g_autofree char *renamed = g_strdup_printf(format, 4, 1, 5, 5, 4, 9);
  g_autofree char *other_map = g_strdup_printf(format, 0, 2, 1, 1, 0, 9);
  g_autofree char *other_target = g_strdup_printf(format, 0, 1, 1, 1, 0, 1);
  g_assert_cmpint(changed_lines(base, renamed, false), ==, 0);
  g_assert_cmpint(changed_lines(base, other_map, false), ==, 4);
  g_assert_cmpint(changed_lines(base, other_target, false), ==, 2);
}

static void append_marked(Span piece, bool changed, void *text) {
  g_string_append_printf(text, changed ? "[%.*s]" : "%.*s", SPAN_ARGS(piece));
}

static void test_marked_words(void) {
  static const char *const cases[][3] = {
      {"%1 = d.add %0, %2 : i32", "%7 = d.mul %6, %8 : i32", "%1 = [d.add] %0, %2 : i32"},
      {"%1 = d.add %0, %2 : i32", "%1 = d.add %0, %0 : i32", "%1 = d.add %0, [%2] : i32"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(GString) text = g_string_new(NULL);
    diff_mark_words(span_of(cases[i][0]), span_of(cases[i][1]), append_marked, text);
    g_assert_cmpstr(text->str, ==, cases[i][2]);
  }
}

static void test_defined_symbols(void) {
  static const char *const cases[][2] = {
      {"  func.func private @f(%a: i32) {", "f"},
      {"llvm.mlir.global comdat(@c::@d) @\"a b\"() : i32", "a b"},
      {"memref.global \"private\" constant @g : memref<f32>", "g"},
      {"\"func.func\"() <{function_type = () -> (), sym_name = \"f\"}> ({", "f"},
      {"func.call @f() : () -> ()", ""},
      {"%0 = memref.get_global @g : memref<f32>", ""},
      {"vector.print str \"@f\"", ""},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *symbol = span_copy(ir_text_defined_symbol(span_of(cases[i][0])));
    g_assert_cmpstr(symbol, ==, cases[i][1]);
  }
}

/// In each case, `~` stands where the prefix belongs.
static void test_disguise(void) {
  EACH_STRING (marked, STRINGS("~memref<4x!a.b>, memref<4xf32>, !a.b", "memref<4xf32, #map1>",
                               "~memref<?x~vector<2x!a.b>>", "tensor<4x~vector<2x!a.b>>",
                               "~memref<4xvector<2xf32>, strided<[1]>, #a.b>", "!a.memref<!a.b>",
                               "#a.b<c://d> ~memref<!a.b>", "\"\\\\\" ~memref<!a.b>",
                               "\"\\\" memref<!a.b>\"")) {
    g_autoptr(GString) plain = g_string_new(marked);
    g_autoptr(GString) expected = g_string_new(marked);
    g_string_replace(plain, "~", "", 0);
    g_string_replace(expected, "~", "!mlirsh_opaque.", 0);
    g_autoptr(GBytes) disguised = disguise_types(span_of(plain->str));
    g_assert_cmpstr(g_bytes_get_data(disguised, NULL), ==, expected->str);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/diff/removal-is-one-line", test_removal_is_one_line);
  g_test_add_func("/diff/no-change-is-hidden", test_no_change_is_hidden);
  g_test_add_func("/diff/aliases-blocks-and-scopes", test_aliases_blocks_and_scopes);
  g_test_add_func("/diff/marked-words", test_marked_words);
  g_test_add_func("/irtext/defined-symbols", test_defined_symbols);
  g_test_add_func("/irtext/disguise", test_disguise);
  return g_test_run();
}
