// Cutting printed IR down to the ops that define one symbol, for comparing them.
#ifndef MLIRSH_IRTEXT_NAMESAKES_H
#define MLIRSH_IRTEXT_NAMESAKES_H

#include "lib/support/text.h"

/// Writes the lines of `ops`, which are Spans of `text` in order, and of the aliases, which those
/// may use, and of the resources that they name. It writes nothing if there are no ops.
void namesakes_write(Span text, const GArray *ops, MlirStringCallback write, void *data);
/// The same for the ops that define `symbol`, as far as the text alone shows them.
GBytes *namesakes_of(Span text, const char *symbol);

#endif
