// A diagnostic record (see lib/worker/ir/diagnostic.h) as a compiler prints it.
#ifndef MLIRSH_REPL_VIEW_DIAGNOSTIC_TEXT_H
#define MLIRSH_REPL_VIEW_DIAGNOSTIC_TEXT_H

#include "lib/pipeline/source.h"

/// Lines of `source`, which may be null, are quoted as they were loaded.
void diagnostic_append(GString *out, const json_t *record, const Source *source, bool color);

#endif
