// A diagnostic record (see lib/worker/ir/diagnostic.h) as a compiler prints it.
#include "lib/pipeline/host.h"
#include "lib/support/json.h"
#include "repl/view/style.h"
#include "repl/view/views.h"

enum { SHOWN_BEFORE = 160, SHOWN_AFTER = 160 };

static void append_quote(GString *out, Span text, int number, int column, bool color) {
  Span rest = span_lines(text, number, number), line;
  if (!span_next_line(&rest, &line))
    return;
  const char *caret = line.data + MIN((size_t)MAX(column - 1, 0), line.length);
  const char *start = caret - MIN(caret - line.data, SHOWN_BEFORE);
  const char *end = caret + MIN(span_end(line) - caret, SHOWN_AFTER);
  size_t line_start = out->len;
  g_string_append(out, start > line.data ? "..." : "");
  text_append_visible(out, span_between(start, caret));
  g_autoptr(GString) margin = g_string_new(NULL);
  for (const char *at = out->str + line_start; *at; at = g_utf8_next_char(at))
    g_string_append_c(margin, *at == '\t' ? '\t' : ' ');
  text_append_visible(out, span_between(caret, end));
  g_string_append_printf(out, "%s\n%s", end < span_end(line) ? "..." : "", margin->str);
  style_append(out, span_of("^\n"), STYLE_GOOD, color);
}

static void quote_file(GString *out, const json_t *record, const Source *source, bool color) {
  const char *file = json_get_string(record, "file");
  int line = json_get_int(record, "line"), column = json_get_int(record, "column");
  if (json_get_string(record, "quote")) {
    append_quote(out, span_of(json_get_string(record, "quote")), 1, column, color);
  } else if (source && strcmp(file, source->name) == 0) {
    if (!source_is_bytecode(source))
      append_quote(out, span_of_bytes(source->bytes), line, column, color);
  } else if (!host_config()->sandboxed && g_file_test(file, G_FILE_TEST_IS_REGULAR)) {
    g_autoptr(GMappedFile) other = g_mapped_file_new(file, false, NULL);
    g_autoptr(GBytes) bytes = other ? g_mapped_file_get_bytes(other) : NULL;
    append_quote(out, span_of_bytes(bytes), line, column, color);
  }
}

static void append_one(GString *out, const json_t *record, const Source *source, bool quote,
                       bool color) {
  const char *file = json_get_string(record, "file"),
             *severity = json_get_string(record, "severity") ?: "note";
  if (file) {
    g_autofree char *place = g_strdup_printf("%s:%d:%d: ", file, json_get_int(record, "line"),
                                             json_get_int(record, "column"));
    style_append(out, span_of(place), STYLE_STRONG, color);
  }
  g_autofree char *label = g_strconcat(severity, ": ", NULL);
  style_append(out, span_of(label),
               strcmp(severity, "error") == 0     ? STYLE_ERROR
               : strcmp(severity, "warning") == 0 ? STYLE_WARNING
                                                  : STYLE_NOTE,
               color);
  text_append_visible(out, span_of(json_get_string(record, "message") ?: ""));
  g_string_append_c(out, '\n');
  if (file && quote && json_get_int(record, "line") > 0)
    quote_file(out, record, source, color);
}

static bool same_place(const json_t *a, const json_t *b) {
  EACH_STRING (key, STRINGS("file", "line", "column"))
    if (!json_equal(json_object_get(a, key), json_object_get(b, key)))
      return false;
  return true;
}

void diagnostic_append(GString *out, const json_t *record, const Source *source, bool color) {
  append_one(out, record, source, true, color);
  const json_t *previous = record;
  size_t index = 0;
  json_t *note = NULL;
  json_array_foreach (json_object_get(record, "notes"), index, note) {
    append_one(out, note, source, !same_place(note, previous), color);
    previous = note;
  }
}
