#include "lib/worker/emit/c_source.h"

#include <dlfcn.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/support/regex.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/walk.h"

/// Of C and of C++, with the macros that stand for them.
#define KEYWORDS                                                                                   \
  "alignas|alignof|and|asm|auto|bool|break|case|catch|char|class|const|continue|default|delete|"   \
  "do|double|else|enum|extern|false|float|for|goto|if|inline|int|long|namespace|new|not|operator|" \
  "or|private|public|register|restrict|return|short|signed|sizeof|static|struct|switch|template|"  \
  "this|throw|true|try|typedef|typeof|union|unsigned|using|virtual|void|volatile|while|xor"

static bool is(MlirOperation op, const char *name) {
  return strcmp(op_name(op), name) == 0;
}

static bool check_name(const char *name, GError **error) {
  if (regex_matches("^(?!(" KEYWORDS ")$)[A-Za-z_$][\\w$]*$", name))
    return true;
  fail(error, FAILURE_UNSUPPORTED, "C or C++ does not allow the name '%s'", name);
  failure_advise(error, "rename @%s, with only letters, digits and _, and to no keyword", name);
  return false;
}

/// This process has the C library and libm.
static bool library_has(const char *name, const char *suffix) {
  g_autofree char *whole = g_strconcat(name, suffix, NULL);
  return dlsym(RTLD_DEFAULT, whole);
}

/// Compilers know these by heart, and EmitC's own code calls them.
static bool is_built_in(const char *name) {
  g_autofree char *stem = g_strndup(name, strlen(name) - g_str_has_suffix(name, "f"));
  return (library_has(name, "f") && library_has(name, "l")) ||
         (library_has(stem, "f") && library_has(stem, "l")) ||
         g_strv_contains(STRINGS("abs", "aligned_alloc", "free", "malloc", "memcpy"), name);
}

/// EmitC uses the types and functions of these without including them. `hidden` has the module's
/// own names that they might declare too.
static void write_includes(const GPtrArray *hidden, FILE *out) {
  EACH (const char, name, hidden)
    // C++ overloads them instead.
    fprintf(out, "#ifndef __cplusplus\n#define %s library_%s\n#endif\n", name, name);
  EACH_STRING (header,
               STRINGS("math", "stdbool", "stddef", "stdint", "stdlib", "string", "sys/types"))
    fprintf(out, "#include <%s.h>\n", header);
  EACH (const char, name, hidden)
    fprintf(out, "#undef %s\n", name);
  fputc('\n', out);
}

static MlirOperation declaration_of(MlirOperation function) {
  MlirContext context = mlirOperationGetContext(function);
  MlirOperationState state =
      mlirOperationStateGet(span_of("emitc.declare_func"), mlirOperationGetLocation(function));
  MlirNamedAttribute name =
      mlirNamedAttributeGet(mlirIdentifierGet(context, span_of("sym_name")),
                            mlirFlatSymbolRefAttrGet(context, span_of(op_symbol(function))));
  mlirOperationStateAddAttributes(&state, 1, &name);
  return mlirOperationCreate(&state);
}

/// In MLIR a symbol may come after its uses.
static void declare_before_use(MlirOperation root, const GPtrArray *ops) {
  g_autoptr(GHashTable) declared = g_hash_table_new(g_str_hash, g_str_equal);
  MlirOperation user = {NULL};
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    if (is(op, "emitc.func"))
      user = op;
    if (op_symbol(op))
      g_hash_table_add(declared, (char *)op_symbol(op));
    if (mlirOperationIsNull(user) || !(is(op, "emitc.call") || is(op, "emitc.get_global")))
      continue;
    const char *name =
        mlirFlatSymbolRefAttrGetValue(op_attribute(op, is(op, "emitc.call") ? "callee" : "name"))
            .data;
    if (!g_hash_table_add(declared, (char *)name))
      continue;
    MlirOperation later = op_find_symbol(root, name);
    if (is(later, "emitc.func") && !mlirBlockIsNull(op_first_block(later)))
      mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(user), user, declaration_of(later));
    else
      mlirOperationMoveBefore(later, user);
  }
}

static void warn_of_bf16(const Module *module, const GPtrArray *ops) {
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    if (mlirOperationGetNumResults(op) &&
        mlirTypeIsABF16(mlirValueGetType(mlirOperationGetResult(op, 0)))) {
      diagnostics_warn(module, mlirLocationUnknownGet(module->context),
                       "this C uses __bf16, which needs GCC 13, or Clang with --rtlib=compiler-rt");
      return;
    }
  }
}

bool c_prepare(const Module *module, FILE *out, GError **error) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  g_autoptr(GPtrArray) hidden = g_ptr_array_new();
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    if (!is(op, "emitc.func") && !is(op, "emitc.global") && !is(op, "func.func"))
      continue;
    const char *name = op_symbol(op);
    if (!check_name(name, error))
      return false;
    if (strcmp(name, "main") == 0 || !library_has(name, "") ||
        (!is(op, "emitc.global") && mlirBlockIsNull(op_first_block(op))))
      continue;
    if (is_built_in(name))
      return fail(error, FAILURE_UNSUPPORTED,
                  "the C library has its own %s, so a compiler would not take this one; rename @%s",
                  name, name);
    g_ptr_array_add(hidden, (char *)name);
  }
  warn_of_bf16(module, ops);
  write_includes(hidden, out);
  declare_before_use(module->op, ops);
  return true;
}
