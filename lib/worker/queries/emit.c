// Queries that translate the IR out of MLIR.
#include "lib/protocol/form.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/Translate.h"
#include "lib/worker/queries/codegen.h"

HANDLE_QUERY(check_translation) {
  return module_translate(module, module->op, error);
}

static bool refuse(const Module *module, const char *language, GError **error) {
  fail(error, FAILURE_UNSUPPORTED, "this IR does not translate to %s", language);
  module_add_cause(module, error);
  return false;
}

/// A file holds one module of kernels.
static bool find_only(const Module *module, const char *name, MlirOperation *found,
                      GError **error) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  int count = 0;
  for (guint i = 0; i < ops->len; i++)
    if (strcmp(op_name(op_at(ops, i)), name) == 0) {
      *found = op_at(ops, i);
      count++;
    }
  if (count != 1)
    return fail(error, FAILURE_UNSUPPORTED,
                "this form holds exactly one %s, but the lowered IR has %d", name, count);
  return true;
}

static bool write_c(const Module *module, FILE *out, GError **error) {
  // EmitC uses the types and functions of these without including them.
  EACH_STRING (header, STRINGS("math", "stdbool", "stddef", "stdint", "stdlib", "string"))
    fprintf(out, "#include <%s.h>\n", header);
  fputs("#include <sys/types.h>\n\n", out);
  if (!mlirshTranslateToCpp(module->op, text_write, out))
    return refuse(module, "C", error);
  return true;
}

static bool write_spirv(const Module *module, Form form, FILE *out, GError **error) {
  MlirOperation kernels = {NULL};
  if (!find_only(module, "spirv.module", &kernels, error))
    return false;
  if (form == FORM_SPIRV_TEXT) {
    mlirOperationPrint(kernels, text_write, out);
    fputc('\n', out);
  } else if (!mlirshSerializeSpirv(kernels, text_write, out)) {
    return refuse(module, "SPIR-V", error);
  }
  return true;
}

HANDLE_QUERY(emit) {
  module_announce(module, 0, "translating");
  MlirOperation kernels = {NULL};
  switch (request->form) {
  case FORM_C:
    return write_c(module, out, error);
  case FORM_PTX:
    return find_only(module, "gpu.module", &kernels, error) &&
           codegen_ptx(module, kernels, request->level.value, out, error);
  case FORM_SPIRV_TEXT:
  case FORM_SPIRV:
    return write_spirv(module, request->form, out, error);
  case FORM_GRAPH:
    if (!mlirshPrintOpGraph(module->op, text_write, out))
      return refuse(module, "a graph", error);
    return true;
  default:
    return codegen_for_host(module, request, out, error);
  }
}
