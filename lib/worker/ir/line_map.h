// The printed module, with the line that each op starts on.
#ifndef MLIRSH_WORKER_IR_LINE_MAP_H
#define MLIRSH_WORKER_IR_LINE_MAP_H

#include "lib/worker/ir/module.h"

typedef struct {
  GString *text;
  GPtrArray *ops; ///< As op_list gives them.
  GArray *lines;  ///< Of each of those; 0 for one that its parent's syntax leaves out.
  GArray *starts; ///< The offset of each line in the text.
  GHashTable *index_of_op;
} LineMap;

LineMap *line_map_new(Module *module, const PrintStyle *style, GError **error);
/// Writes tags, as constants_tags gives them, into the lines of their ops.
void line_map_add_tags(LineMap *map, GHashTable *tags);
void line_map_free(LineMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineMap, line_map_free)

/// For answers that quote only the start of a line: the same lines, with no long constants.
PrintStyle style_for_lines(PrintStyle style);

/// The line of an op; for one that is not printed, that of the op around it.
int line_map_line(LineMap *map, MlirOperation op);

/// The text from the start of a line on, and that line alone without its indentation.
Span line_map_from(const LineMap *map, int line);
Span line_map_text(const LineMap *map, int line);

/// The index in `ops` of the outermost op that starts on a line; -1, with `error` set, if none
/// does.
int line_map_find(const LineMap *map, int line, GError **error);

#endif
