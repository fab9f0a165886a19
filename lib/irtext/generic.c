#include "lib/irtext/generic.h"

#include "lib/irtext/ir_text.h"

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

/// The first group of the pattern's match in a line, or null.
static char *capture(const GRegex *pattern, Span line) {
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match_full(pattern, line.data, (gssize)line.length, 0, 0, &match, NULL)
             ? g_match_info_fetch(match, 1)
             : NULL;
}

static GRegex *compile(const char *pattern) {
  return g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
}

GBytes *generic_outline(Span body) {
  g_autoptr(GRegex) op = compile("^ *(?:%[^\"=]*= )?(" STRING ")\\(");
  g_autoptr(GRegex) symbol = compile("[{ ](sym_name = " STRING ")");
  g_autoptr(GRegex) location = compile("( loc\\(#\\w+\\))$");
  g_autoptr(GRegex) alias = compile("^(#\\w+) = loc\\(");
  g_autoptr(GRegex) position = compile("(" STRING ":\\d+:\\d+)");
  GString *out = g_string_new(NULL);
  for (Span line; span_next_line(&body, &line);) {
    g_autofree char *defined = capture(alias, line);
    g_autofree char *name = capture(op, line);
    Span code = span_trim(line);
    if (defined) {
      g_autofree char *place = capture(position, line);
      g_string_append_printf(out, "%s = loc(%s)\n", defined, place ?: "unknown");
    } else if (span_starts_with(code, "}, {")) {
      g_string_append(out, "}, {\n");
    } else if (name && ir_text_opens_region(line)) {
      g_autofree char *property = capture(symbol, line);
      g_string_append_printf(out, property ? "%s() <{%s}> ({\n" : "%s() ({\n", name, property);
    } else if (name || span_starts_with(code, "})")) {
      g_autofree char *attribute = capture(symbol, line);
      g_autofree char *place = capture(location, line);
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
