#include "lib/worker/setup.h"

#include <mlir-c/RegisterEverything.h>

#include "include/mlirsh.h"
#include "lib/pipeline/catalog.h"
#include "lib/worker/backend/backends.h"
#include "lib/worker/backend/registry.h"
#include "lib/worker/ir/context.h"
#include "lib/worker/mlir/Registry.h"
#include "lib/worker/mlir/Rewrite.h"

void mlirshRegisterPass(MlirPass (*create)(void *userData), void *userData) {
  mlirshPassRegister(create, userData);
}

void worker_set_up(HostConfig *host, void *registry) {
  host->backend = host->tool && !host->is_inside ? &tool_backend : &linked_backend;
  host->tool_backend = &tool_backend;
  host->attached_backend = &attached_backend;
  host->replay_backend = &replay_backend;
  host->live_backend = live_backend();
  host->embeds_dialects = registry;
  host_init(host);
  context_set_embedded((MlirDialectRegistry){registry});
  catalog_init(host->is_inside ? &inside_registry : host->backend->registry);
  if (!host->is_inside)
    mlirRegisterAllPasses();
}

bool worker_can_load_plugins(void) {
  return !mlirshIsLinkedStatically();
}
