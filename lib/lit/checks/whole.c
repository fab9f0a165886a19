// Checks for all of an output, each function's with that function.
#include "lib/irtext/ir_text.h"
#include "lib/lit/checks/writer.h"

enum { TOP_INDENT = 2 };

/// The start of a function's line up to its `(`, if that is enough to find it; or empty.
static Span label_of(Span line, Span rest_of_output) {
  Span text = span_trim(line), symbol = ir_text_defined_symbol(line);
  if (ir_text_indent(line) > TOP_INDENT || !symbol.length || *span_end(symbol) != '(')
    return (Span){0};
  Span label = span_between(text.data, span_end(symbol) + 1);
  bool is_first =
      memmem(rest_of_output.data, rest_of_output.length, label.data, label.length) == label.data;
  return is_first && !memchr(label.data, '%', label.length) ? label : (Span){0};
}

/// A label ends the scope of variables, so no value may live outside a function.
static bool may_have_labels(Span output) {
  bool has_results = false;
  for (Span line; !has_results && span_next_line(&output, &line);)
    if (ir_text_indent(line) <= TOP_INDENT)
      ir_text_op_name(line, &has_results);
  return !has_results;
}

/// The line of `source` that defines the symbol, or null.
static const char *find_definition(Span source, Span symbol) {
  for (Span line; span_next_line(&source, &line);)
    if (memchr(line.data, '@', line.length) && span_equal(ir_text_defined_symbol(line), symbol))
      return line.data;
  return NULL;
}

static void start_check(GString *out, const char *prefix, const char *suffix, size_t indent) {
  g_string_append_printf(out, "// %s%s:%*s", prefix, suffix,
                         (int)(strlen("-LABEL ") - strlen(suffix) + indent), "");
}

void checks_write(GString *out, Span source, Span output, const char *prefix) {
  g_autoptr(PatternWriter) writer = writer_new(output);
  bool has_labels = may_have_labels(output), follows = false;
  g_autoptr(GString) checks = g_string_new(NULL);
  const char *searched = output.data; // Where FileCheck starts to look for the next label.
  for (Span rest = output, line; span_next_line(&rest, &line);) {
    Span label = has_labels ? label_of(line, span_between(searched, span_end(line))) : (Span){0};
    if (!span_trim(line).length || span_starts_with(line, "// -----")) {
      follows = false;
      continue;
    }
    if (label.length) {
      const char *place = find_definition(source, ir_text_defined_symbol(line));
      if (place) {
        text_append(span_of_string(checks), out);
        g_string_truncate(checks, 0);
        text_append(span_between(source.data, place), out);
        source = span_between(place, span_end(source));
      }
      writer_end_scope(writer);
      start_check(checks, prefix, "-LABEL", ir_text_indent(line));
      writer_append(writer, checks, label);
      g_string_append_c(checks, '\n');
      start_check(checks, prefix, "-SAME", ir_text_indent(line) + 4);
      searched = span_end(label);
      line = span_between(searched, span_end(line));
    } else {
      start_check(checks, prefix, follows ? "-NEXT" : "", ir_text_indent(line));
    }
    if (span_trim(line).length)
      writer_append_line(writer, checks, line);
    else
      g_string_append(checks, "{{$}}");
    g_string_append_c(checks, '\n');
    follows = true;
  }
  text_append(span_of_string(checks), out);
  text_append(source, out);
}
