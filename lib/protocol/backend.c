#include "lib/protocol/backend.h"

#include "lib/pipeline/host.h"

const Backend *source_backend(const Source *source) {
  return source && source->backend ? source->backend : host_config()->backend;
}

const Backend *plan_backend(const Plan *plan) {
  return source_backend(plan->source);
}

bool backend_require(const Backend *backend, unsigned abilities, const char *what, GError **error) {
  return (backend->abilities & abilities) == abilities || backend->refuse(what, error);
}
