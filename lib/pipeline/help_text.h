// Reads the text of `mlir-opt --help`, the one form in which MLIR describes pass options.
#ifndef MLIRSH_PIPELINE_HELP_TEXT_H
#define MLIRSH_PIPELINE_HELP_TEXT_H

#include "lib/pipeline/catalog.h"

#define HELP_TEXT_DIALECTS "Available Dialects: "

/// Starts a line that mlirsh adds after a plugin's pass.
#define HELP_TEXT_ANCHOR "      runs on "

/// Takes the PassOptions at the start of `rest`, which follows a pass's own line.
GPtrArray *help_text_take_options(Span *rest);

/// New PassEntry records, which the array does not own.
GPtrArray *help_text_passes(Span help);

GPtrArray *help_text_dialects(Span help);

#endif
