// Finding ops in printed IR by its indentation, without parsing it.
#ifndef MLIRSH_IRTEXT_IR_TEXT_H
#define MLIRSH_IRTEXT_IR_TEXT_H

#include "lib/support/text.h"

size_t ir_text_indent(Span line);

/// Takes an entry off `rest`: a line, with those that its op or alias runs on to. A list may be
/// printed with an item to a line, at an indentation that has nothing to do with the op's.
bool ir_text_next_entry(Span *rest, Span *entry);

/// Whether the line starts with `#name` or `!name`, as the definition of an alias does.
bool ir_text_is_alias(Span line);

/// Whether the line starts a builtin.module, with no indentation.
bool ir_text_is_module(Span line);

/// Whether the line ends with the `{` of a region.
static inline bool ir_text_opens_region(Span line) {
  return line.length && span_end(line)[-1] == '{';
}

/// The lines of the op whose first line starts `text`, with its regions.
Span ir_text_op_at(Span text);

/// The name of the op that a line starts, as it is written but without quotes; empty if the line
/// cannot start one. `has_results` may be null.
Span ir_text_op_name(Span line, bool *has_results);

/// The name of the symbol that a line defines, without `@` or quotes; empty if it defines none.
Span ir_text_defined_symbol(Span line);

/// A name with the escapes of MLIR's strings, such as \C3, replaced by their bytes.
char *ir_text_unescape(const char *name);

/// The lines of the outermost op that defines `symbol`; empty if there is none. `a::@b` looks
/// inside a. A name may be written with escapes or without.
Span ir_text_find_symbol(Span text, Span symbol);

/// The same lines without the `loc(...)` of ops and arguments, followed by an uncounted NUL.
GBytes *ir_text_without_locations(Span text);

/// Writes the lines without the indentation of the first.
void ir_text_write_outdented(Span text, MlirStringCallback write, void *data);

#endif
