// `${NAME:-DEFAULT}` in the text of a definition, which makes NAME an option of that pass. A bare
// `${NAME}` stands for the same option again.
#ifndef MLIRSH_PIPELINE_PARAMETERS_H
#define MLIRSH_PIPELINE_PARAMETERS_H

#include "lib/pipeline/catalog.h"

/// The PassOption of each parameter of a definition's text.
GPtrArray *parameters_as_options(const char *body);

/// A script with the values of a step's `options`, less their braces or quotes, or the defaults.
char *parameters_fill_script(const char *body, const char *options);
/// The same for `part` of a pipeline's `body`. Values keep their braces, and so stay one value.
char *parameters_fill_pipeline(const char *body, const char *part, const char *options);

#endif
