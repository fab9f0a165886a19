// Following an op from a line of the loaded file to a later step.
#ifndef MLIRSH_SESSION_SOURCE_LINES_H
#define MLIRSH_SESSION_SOURCE_LINES_H

#include "lib/session/place.h"

/// Reads a line of the print at a place, or FILE:LINE. For that it gives the line of the op that
/// stood there, or else of the last op that was made from it.
bool place_parse_line(Session *session, Place place, const PrintStyle *style, const char *text,
                      int *line, GError **error);

#endif
