#include "lib/irtext/generic.h"

#include "lib/irtext/ir_text.h"
#include "lib/support/regex.h"

#define RESOURCES "\n{-#"
#define STRING "\"(?:[^\"\\\\]|\\\\.)*+\""

Span generic_body(Span print) {
  const char *end = span_find(print, RESOURCES);
  return end ? span_between(print.data, end) : print;
}

static void write_definitions(Span print, bool with_locations, GString *out) {
  for (Span rest = generic_body(print), line; span_next_line(&rest, &line);)
    if (ir_text_is_alias(line) && (with_locations || !span_find(line, " = loc(")))
      g_string_append_printf(out, "%.*s\n", SPAN_ARGS(line));
}

void generic_write_definitions(Span print, GString *out) {
  write_definitions(print, true, out);
}

void generic_write_aliases(Span print, GString *out) {
  write_definitions(print, false, out);
}

static void write_resources(Span print, const char *heading, GString *out) {
  Span rest = span_between(span_end(generic_body(print)), span_end(print));
  const char *start = span_find(rest, heading);
  const char *end = start ? span_find(span_between(start, span_end(rest)), "\n  }") : NULL;
  if (!end)
    return;
  g_string_append(out, RESOURCES);
  text_append(span_between(start, end), out);
  g_string_append(out, "\n  }\n#-}\n");
}

void generic_write_resources(Span print, GString *out) {
  write_resources(print, "\n  dialect_resources: {", out);
}

GBytes *generic_external_resources(Span print) {
  GString *out = g_string_new(NULL);
  write_resources(print, "\n  external_resources: {", out);
  return g_string_free_to_bytes(out);
}

GBytes *generic_outline(Span body) {
  const char *op = "^ *(?:%[^\"=]*= )?(" STRING ")\\(";
  const char *symbol = "[{ ](sym_name = " STRING ")";
  const char *location = "( loc\\(#\\w+\\))$";
  const char *alias = "^(#\\w+) = loc\\(";
  const char *position = "(" STRING ":\\d+:\\d+)";
  GString *out = g_string_new(NULL);
  for (Span line; span_next_line(&body, &line);) {
    g_autofree char *defined = regex_capture(alias, line, 1);
    g_autofree char *name = regex_capture(op, line, 1);
    Span code = span_trim(line);
    if (defined) {
      g_autofree char *place = regex_capture(position, line, 1);
      g_string_append_printf(out, "%s = loc(%s)\n", defined, place ?: "unknown");
    } else if (span_starts_with(code, "}, {")) {
      g_string_append(out, "}, {\n");
    } else if (name && ir_text_opens_region(line)) {
      g_autofree char *property = regex_capture(symbol, line, 1);
      g_string_append_printf(out, property ? "%s() <{%s}> ({\n" : "%s() ({\n", name, property);
    } else if (name || span_starts_with(code, "})")) {
      g_autofree char *attribute = regex_capture(symbol, line, 1);
      g_autofree char *place = regex_capture(location, line, 1);
      g_string_append_printf(out, "%s%s {%s} : () -> ()%s\n", name ?: "}", name ? "()" : ")",
                             attribute ?: "", place ?: "");
    }
  }
  return g_string_free_to_bytes(out);
}

char *generic_escape(const char *text) {
  GString *out = g_string_new(NULL);
  for (; *text; text++)
    if (g_ascii_isprint(*text) && !strchr("\"\\", *text))
      g_string_append_c(out, *text);
    else
      g_string_append_printf(out, "\\%02X", (unsigned char)*text);
  return g_string_free(out, false);
}
