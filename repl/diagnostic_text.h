// A diagnostic record (see lib/ir/diagnostic.h) as a compiler prints it.
#ifndef MLIRSH_REPL_DIAGNOSTIC_TEXT_H
#define MLIRSH_REPL_DIAGNOSTIC_TEXT_H

#include "lib/model/source.h"

/// Lines of `source`, which may be null, are quoted as they were loaded.
void diagnostic_append(GString *out, const json_t *record, const Source *source, bool color);

#endif
