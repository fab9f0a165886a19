#include "lib/worker/exec/guards_sites.h"

#include <llvm-c/Core.h>
#include <mlir-c/Pass.h>

#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/DebugScopes.h"

static Site *sites;
static guint site_count;

// Passes hand locations on, so a name in them outlasts the lowering.
HANDLE_QUERY(name_locations) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    MlirLocation position = location_position(mlirOperationGetLocation(op));
    mlirOperationSetLocation(op,
                             mlirLocationNameGet(module->context, span_of(op_name(op)), position));
  }
  return module_write_bytecode(module, out, error);
}

static Site site_of_op(MlirOperation op) {
  MlirLocation location = mlirOperationGetLocation(op);
  return (Site){mlirLocationIsAName(location)
                    ? mlirIdentifierStr(mlirLocationNameGetName(location)).data
                    : op_name(op),
                location};
}

bool sites_number_ops(Module *module, GError **error) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  site_count = ops->len;
  sites = g_new(Site, site_count);
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    sites[i] = site_of_op(op);
    mlirOperationSetLocation(op, mlirLocationFileLineColGet(module->context, span_of("op"), i, 1));
    if (g_str_has_prefix(op_name(op), "llvm.intr.dbg.")) // Its scope has just gone.
      mlirOperationDestroy(op);
  }
  MlirPassManager manager = mlirPassManagerCreate(module->context);
  mlirPassManagerEnableVerifier(manager, false);
  mlirPassManagerAddOwnedPass(manager, mlirshCreateDebugScopesPass());
  bool done = mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, module->op));
  mlirPassManagerDestroy(manager);
  if (!done)
    return fail(error, FAILURE_UNSUPPORTED, "cannot add guards to this module");
  return true;
}

const Site *site_of(LLVMValueRef instruction) {
  unsigned line = LLVMGetDebugLocLine(instruction);
  return &sites[line < site_count ? line : 0];
}

const char *site_describe(const Site *site, const char *problem) {
  g_autofree char *place = location_text(site->location);
  g_autofree char *text = g_strconcat(site->op, " at ", place, " ", problem, NULL);
  return g_intern_string(text);
}
