// Making variants of a function, and running the steps on them, many in one job.
#include "lib/support/json.h"
#include "lib/worker/fuzz/edits.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/runner.h"
#include "lib/worker/mlir/Registry.h"

enum { MOST_EDITS = 3, TRIES_PER_VARIANT = 6 };

static GString *generic_text(MlirOperation op) {
  static MlirOpPrintingFlags flags;
  flags =
      flags.ptr ? flags : printing_flags_new(&(PrintStyle){.generic = true, .local_scope = true});
  GString *text = g_string_new(NULL);
  mlirOperationPrintWithFlags(op, flags, text_append, text);
  return text;
}

static bool is_named_in(const GString *text, const char *symbol) {
  g_autofree char *use = g_strconcat("@", symbol, NULL);
  for (const char *at = strstr(text->str, use); at; at = strstr(at + 1, use))
    if (!g_ascii_isalnum(at[strlen(use)]) && at[strlen(use)] != '_')
      return true;
  return false;
}

/// Leaves one function, and the symbols that it needs.
static void keep_one_function(const Editor *editor, MlirOperation root) {
  g_autoptr(GPtrArray) unused = g_ptr_array_new();
  g_autoptr(GPtrArray) functions = g_ptr_array_new();
  g_autoptr(GString) kept = g_string_new(NULL);
  EACH_BLOCK (block, root)
    EACH_CHILD_OP (op, block) {
      if (op_symbol(op))
        g_ptr_array_add(unused, op.ptr);
      if (op_symbol(op) && !mlirBlockIsNull(op_first_block(op)) && !op_is(op, "transform.*"))
        g_ptr_array_add(functions, op.ptr);
    }
  if (!functions->len)
    return;
  g_string_printf(kept, "@%s ", op_symbol(op_at(functions, editor_pick(editor, functions->len))));
  for (guint i = 0; i < unused->len;) {
    MlirOperation op = op_at(unused, i++);
    if (!op_is(op, "transform.*") && !is_named_in(kept, op_symbol(op)))
      continue;
    g_autoptr(GString) text = generic_text(op);
    g_string_append(kept, text->str);
    g_ptr_array_remove(unused, op.ptr);
    i = 0;
  }
  for (guint i = 0; i < unused->len; i++)
    mlirOperationDestroy(op_at(unused, i));
}

static GString *variant_of(const Editor *editor, MlirOperation seed) {
  int of_uses = 0, of_text = 0;
  for (int edits = 1 + editor_pick(editor, MOST_EDITS); edits > 0; edits--)
    ++*(editor_pick(editor, 3) ? &of_text : &of_uses);
  MlirOperation copy = mlirOperationClone(seed);
  while (of_uses--)
    edit_uses(editor, copy);
  GString *text = generic_text(copy);
  mlirOperationDestroy(copy);
  while (of_text--)
    edit_text(editor, text);
  return text;
}

/// A hash of the ops whose counts differ, and of whether they grew.
static unsigned hash_of_change(json_t *before, json_t *after) {
  unsigned hash = 0, way = 0;
  json_t *sides[] = {before, after};
  for (; way < 2; way++) {
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach (sides[way], name, count)
      if (json_integer_value(count) > json_integer_value(json_object_get(sides[!way], name)))
        hash += g_str_hash(name) * (way ? 31 : 1);
  }
  return hash;
}

static bool run_variant(Module *module, const Slice *slice, FILE *out, GError **error) {
  g_auto(Census) before = census_take(module);
  g_auto(Census) after = {0};
  MlirshFingerprint first = module->measures.fingerprint;
  if (!runner_run_all(module, slice, &after, error))
    return false;
  if (memcmp(&first, &module->measures.fingerprint, sizeof first) != 0)
    fprintf(out, "%x", hash_of_change(before.ops, after.ops));
  return fputc('\0', out) != EOF;
}

/// Makes the text the module, if it is new and valid.
static bool adopt(Module *module, GHashTable *seen, const GString *text) {
  MlirOperation variant = g_hash_table_add(seen, text->str)
                              ? module_parse(module, span_of_string(text), "<variant>", false)
                              : (MlirOperation){NULL};
  if (mlirOperationIsNull(variant))
    return false;
  module->op = variant;
  g_autoptr(GError) invalid = NULL;
  return module->backend->verify(module, &invalid);
}

HANDLE_QUERY(vary) {
  Editor editor = {g_rand_new_with_seed((guint32)request->seed), texts_new(),
                   generic_text(module->op)->str};
  mlirshContextForEachOp(module->context, text_collect, editor.ops);
  EACH_STRING (name, request->ops)
    g_ptr_array_add(editor.ops, g_strdup(name));
  MlirOperation seed = mlirOperationClone(module->op);
  keep_one_function(&editor, seed);
  GHashTable *seen = g_hash_table_new(g_str_hash, g_str_equal);
  for (int made = 0, tries = 0; made < request->count && tries < request->count * TRIES_PER_VARIANT;
       tries++) {
    GString *text = variant_of(&editor, seed);
    module_announce(module, 0, "varying");
    if (!adopt(module, seen, text))
      continue;
    // The print is the variant. It lacks an edit that no user could write, as of the body of a
    // named linalg op.
    GString *printed = g_string_new(NULL);
    if (!module_print(module, &(PrintStyle){.local_scope = true}, &(Printer){text_append, printed},
                      error))
      return false;
    module_announce(module, 0, "varying");
    if (module->backend->abilities & CAN_USE_DIALECTS && !adopt(module, seen, printed))
      continue;
    fputs(printed->str, out);
    fputc('\0', out);
    fflush(out);
    if (!run_variant(module, request->slice, out, error))
      return false;
    made++;
  }
  return true;
}
