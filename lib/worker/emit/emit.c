// Queries that translate the IR out of MLIR.
#include "lib/protocol/kinds.h"
#include "lib/worker/emit/c_source.h"
#include "lib/worker/emit/codegen.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/jit/weights.h"
#include "lib/worker/mlir/Translate.h"

HANDLE_QUERY(check_translation) {
  weights_detach(module->op);
  return module_translate(module, module->op, error);
}

static bool refuse(const Module *module, const char *language, GError **error) {
  fail(error, FAILURE_UNSUPPORTED, "this IR does not translate to %s", language);
  module_add_cause(module, error);
  return false;
}

static GPtrArray *find_kernels(const Module *module, const char *name, GError **error) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  g_autoptr(GPtrArray) found = g_ptr_array_new();
  for (guint i = 0; i < ops->len; i++)
    if (strcmp(op_name(op_at(ops, i)), name) == 0)
      g_ptr_array_add(found, ops->pdata[i]);
  if (found->len)
    return g_steal_pointer(&found);
  fail(error, FAILURE_UNSUPPORTED, "this form is made of a %s, and the lowered IR has none", name);
  failure_advise(error,
                 "put the work in a loop whose iterations are independent, or in a gpu.launch");
  return NULL;
}

static bool write_ptx(Module *module, int level, FILE *out, GError **error) {
  g_autoptr(GPtrArray) kernels = find_kernels(module, "gpu.module", error);
  return kernels && codegen_ptx(module, kernels, level, out, error);
}

static bool write_c(const Module *module, FILE *out, GError **error) {
  return c_prepare(module, out, error) &&
         (mlirshTranslateToCpp(module->op, text_write, out) || refuse(module, "C", error));
}

static bool write_spirv(const Module *module, Form form, FILE *out, GError **error) {
  g_autoptr(GPtrArray) kernels = find_kernels(module, "spirv.module", error);
  if (!kernels)
    return false;
  if (form == FORM_SPIRV_TEXT) {
    for (guint i = 0; i < kernels->len; i++) {
      mlirOperationPrint(op_at(kernels, i), text_write, out);
      fputc('\n', out);
    }
    return true;
  }
  if (kernels->len > 1)
    return fail(error, FAILURE_UNSUPPORTED,
                "a .spv file holds one spirv.module, but the lowered IR has %u; `emit spirv` "
                "prints them all, and fusing the loops would leave one",
                kernels->len);
  if (!mlirshSerializeSpirv(op_at(kernels, 0), text_write, out))
    return refuse(module, "SPIR-V", error);
  return true;
}

HANDLE_QUERY(emit) {
  module_announce(module, 0, "translating");
  switch (request->form) {
  case FORM_C:
    return write_c(module, out, error);
  case FORM_PTX:
    return write_ptx(module, request->level.value, out, error);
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
