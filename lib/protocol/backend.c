#include "lib/protocol/backend.h"

#include "lib/pipeline/host.h"

const Backend *plan_backend(const Plan *plan) {
  return plan->source ? plan->source->backend : host_config()->backend;
}

bool backend_require(const Backend *backend, unsigned abilities, const char *what, GError **error) {
  return (backend->abilities & abilities) == abilities || backend->refuse(what, error);
}
