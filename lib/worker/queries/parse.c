// Reading a module without the verifier.
#include "lib/worker/ir/query.h"

HANDLE_QUERY(parse_unverified) {
  module->is_excerpt = true;
  return module_load(module, source_from_text("<unverified>", request->bytes), error);
}
