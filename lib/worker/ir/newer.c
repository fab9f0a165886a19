#include "lib/worker/ir/newer.h"

#include <stdlib.h>

#include "lib/irtext/bytecode.h"

bool newer_check(const char *name, Span given, Span rewritten, GError **error) {
  int writer = bytecode_release(given), reader = bytecode_release(rewritten);
  if (!reader || writer <= reader || bytecode_same_sections(given, rewritten))
    return true;
  return fail(error, FAILURE_PARSE,
              "%s is bytecode from a newer MLIR, and MLIR %d may drop parts of it without a word",
              name, reader);
}

bool newer_check_op(const char *name, Span given, MlirOperation op, MlirshResources resources,
                    GError **error) {
  if (bytecode_release(given) <= strtol(MLIRSH_MLIR_VERSION, NULL, 10))
    return true;
  g_autoptr(GString) rewritten = g_string_new(NULL);
  mlirshOperationWriteBytecode(op, resources, text_append, rewritten);
  return newer_check(name, given, span_of_string(rewritten), error);
}
