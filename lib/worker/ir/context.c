#include "lib/worker/ir/context.h"

#include <mlir-c/RegisterEverything.h>

#include "lib/pipeline/host.h"
#include "lib/worker/mlir/Registry.h"

static MlirDialectRegistry embedded;

void context_set_embedded(MlirDialectRegistry registry) {
  embedded = registry;
}

static MlirContext context_new(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  if (!host_config()->is_inside) {
    mlirRegisterAllDialects(registry);
    mlirshRegisterGPUTranslations(registry);
  }
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  if (!mlirDialectRegistryIsNull(embedded))
    mlirContextAppendDialectRegistry(context, embedded);
  return context;
}

MlirContext context_for_jobs(void) {
  static MlirContext context;
  if (mlirContextIsNull(context))
    context = context_new();
  return context;
}

MlirContext context_for_names(void) {
  static MlirContext context;
  if (mlirContextIsNull(context))
    context = context_new();
  return context;
}
