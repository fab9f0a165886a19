// A view: a parse of another MLIR's generic print, which knows no dialect. It is `module->op`, for
// counting and asking, in a back end that holds the IR itself elsewhere.
#ifndef MLIRSH_WORKER_BACKEND_VIEW_H
#define MLIRSH_WORKER_BACKEND_VIEW_H

#include "lib/worker/ir/module.h"

/// Gives the module a context that reads any dialect as unknown.
void view_prepare(Module *module);

/// Reads the other MLIR's print of an attribute, a location or a type. Null if this one cannot.
MlirAttribute view_parse_attribute(const Module *module, Span text);

/// Makes a print the view, or only its outline if this MLIR cannot read all of it.
bool view_show(Module *module, Span generic, GError **error);

/// Gives the printer the line of each op. `reread` is the generic print, with locations, of what
/// the printer's text reads back as.
bool view_report_lines(const Module *module, Span reread, const Printer *printer, GError **error);

/// The view as text that the other MLIR can read, after it was changed directly. `generic` is the
/// print that it was made from.
GBytes *view_print(const Module *module, Span generic, GError **error);

#endif
