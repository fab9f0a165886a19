#include "lib/worker/ir/access.h"

#include <time.h>

#include "lib/pipeline/host.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/ir/manager.h"
#include "lib/worker/mlir/Pass.h"
#include "lib/worker/mlir/RewriteDrivers.h"
#include "lib/worker/mlir/Usage.h"

static MlirOperation reach(Module *module, MlirOperation op) {
  return mlirOperationIsNull(op) ? module->op : op;
}

static MlirshFingerprint fingerprint(Module *module, MlirOperation op) {
  MlirshFingerprint taken = mlirshOperationFingerprint(reach(module, op));
  taken.structure ^= module->unseen;
  return taken;
}

static void relocate(Module *module G_GNUC_UNUSED, MlirOperation op, MlirLocation location) {
  mlirOperationSetLocation(op, location);
}

static bool verify(Module *module) {
  return mlirOperationVerify(module->op);
}

static void end_conversion(Module *module G_GNUC_UNUSED) {
  mlirshEndConversion();
}

static double read_clock(const Module *module G_GNUC_UNUSED) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

typedef struct {
  DialectCallback *callback;
  void *data;
} Listener;

/// canonicalize takes the patterns of every loaded dialect. Of MLIR's own, only tensor and linalg
/// have any for other dialects' ops, and those match only beside one of their own.
static void tell_of_dialect(MlirDialect dialect, void *data) {
  const Listener *listener = data;
  Span name = mlirDialectGetNamespace(dialect);
  bool acts_unused = (host_is_extended() || host_config()->embeds_dialects) &&
                     !span_is(name, "tensor") && !span_is(name, "linalg") &&
                     mlirshDialectCanonicalizesOthers(dialect);
  listener->callback(span_intern(name), acts_unused, listener->data);
}

static void each_dialect(Module *module, DialectCallback *callback, void *data) {
  mlirshContextForEachLoadedDialect(module->context, tell_of_dialect, &(Listener){callback, data});
}

static bool load_dialects(Module *module, const Slice *slice, const char *step,
                          DialectCallback *callback, void *data, GError **error) {
  g_autoptr(Manager) manager = manager_new(module, slice, &(SliceStep){.text = step}, error);
  if (manager)
    mlirshPassManagerLoadDialects(manager->handle, tell_of_dialect, &(Listener){callback, data});
  return manager;
}

const IrAccess local_access = {.reach = reach,
                               .fingerprint = fingerprint,
                               .survey = census_survey_here,
                               .relocate = relocate,
                               .verify = verify,
                               .end_conversion = end_conversion,
                               .clock = read_clock,
                               .each_dialect = each_dialect,
                               .load_dialects = load_dialects};
