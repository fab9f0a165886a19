#include "lib/worker/guards/sites.h"

#include <float.h>
#include <llvm-c/Core.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Pass.h>

#include "lib/worker/guards/ops/faithful.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/DebugScopes.h"
#include "lib/worker/values/element.h"

static Site *sites;
static guint site_count;

static bool has_any(MlirOperation op, const char *attribute, const char *const *globs) {
  MlirAttribute value = op_attribute(op, attribute);
  g_autofree char *text = mlirAttributeIsNull(value) ? NULL : attribute_text(value, NULL);
  return text && text_matches_any(text, globs);
}

static bool may_be_reordered(MlirOperation op) {
  static const char *const loops[] = {"scf.for*", "affine.for", "*.parallel", NULL};
  static const char *const elementwise[] = {"linalg.map", "linalg.elementwise", "linalg.add",
                                            "linalg.sub", "linalg.mul",         "linalg.div",
                                            NULL};
  for (; !mlirOperationIsNull(op); op = mlirOperationGetParentOperation(op)) {
    const char *name = op_name(op);
    if (strcmp(name, "linalg.generic") == 0 ? has_any(op, "iterator_types", STRINGS("*reduction*"))
        : text_matches_any(name, loops)
            ? mlirOperationGetNumResults(op)
            : text_matches_any(name,
                               STRINGS("linalg.*", "*reduc*", "*atomic*", "sparse_tensor.*")) &&
                  !text_matches_any(name, elementwise))
      return true;
  }
  return false;
}

/// Plain arithmetic has one right result, unless it is narrow, has flags or is part of a reduction.
static int precision_of(MlirOperation op) {
  MlirType type = mlirOperationGetNumResults(op) ? mlirValueGetType(mlirOperationGetResult(op, 0))
                                                 : (MlirType){NULL};
  type = type.ptr && mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
  Element element;
  if (!type.ptr || !mlirTypeIsAFloat(type) || !element_init(&element, type))
    return DBL_MANT_DIG;
  const char *const *flags = STRINGS("*[<,]fast*", "*reassoc*", "*contract*", "*arcp*", "*afn*");
  if (!text_matches_any(op_name(op), STRINGS("arith.*", "llvm.f*")) ||
      has_any(op, "fastmath", flags) || has_any(op, "fastmathFlags", flags))
    return element.precision;
  return !strstr(op_name(op), "trunc") && (element.precision < FLT_MANT_DIG || may_be_reordered(op))
             ? element.precision
             : 0;
}

// Passes hand locations on, so a name in them outlasts the lowering.
HANDLE_QUERY(name_locations) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    MlirLocation position = location_position(mlirOperationGetLocation(op));
    int precision = precision_of(op);
    char digits[sizeof "-2147483648"];
    g_snprintf(digits, sizeof digits, "%d", precision);
    if (precision != DBL_MANT_DIG)
      position = mlirLocationNameGet(module->context, span_of(digits), position);
    mlirOperationSetLocation(op,
                             mlirLocationNameGet(module->context, span_of(op_name(op)), position));
  }
  return true;
}

static const char *name_in(MlirLocation location) {
  return mlirLocationIsAName(location) ? mlirIdentifierStr(mlirLocationNameGetName(location)).data
                                       : NULL;
}

Site site_of_op(MlirOperation op) {
  MlirLocation location = mlirOperationGetLocation(op);
  const char *name = name_in(location);
  const char *digits = name ? name_in(mlirLocationNameGetChildLoc(location)) : NULL;
  return (Site){.op = name ?: op_name(op),
                .location = location,
                .precision = digits ? (int)g_ascii_strtoll(digits, NULL, 10) : DBL_MANT_DIG};
}

bool sites_number_ops(Module *module, GError **error) {
  faithful_hide_constants(module->op);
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
