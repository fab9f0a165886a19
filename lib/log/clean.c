#include "lib/log/clean.h"

#include "lib/irtext/ir_text.h"
#include "lib/support/error.h"
#include "lib/support/regex.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum { PREFIX_LIMIT = 400 };

const char *log_next_heading(Span text) {
  for (const char *found = NULL; (found = span_find(text, LOG_HEADING));
       text = span_between(found + 1, span_end(text))) {
    Span after = span_between(found + strlen(LOG_HEADING), span_end(text));
    if (span_starts_with(after, "After ") || span_starts_with(after, "Before "))
      return found;
  }
  return NULL;
}

/// The end of the terminal's escape sequence that starts at `at`.
static const char *skip_escape(const char *at, const char *end) {
  at++;
  if (at < end && *at == ']') { // A title or a link, which ends with a bell or another escape.
    while (at < end && !strchr("\a\033\n", *at))
      at++;
    return at + (at < end && *at == '\a');
  }
  bool has_parameters = at < end && *at == '[';
  for (at += has_parameters; at < end && *at >= ' ' && *at <= (has_parameters ? '?' : '/');)
    at++;
  return at + (at < end && *at >= '0' && *at <= '~');
}

/// Most logs have no such byte, and searching for one byte is much faster than for two.
static bool has_no_break_space(Span text) {
  const char *first = memchr(text.data, NO_BREAK_SPACE[0], text.length);
  return first && span_find(span_between(first, span_end(text)), NO_BREAK_SPACE);
}

/// MLIR prints none of these bytes, even in a string.
static GBytes *without_terminal_codes(GBytes *log) {
  Span text = span_of_bytes(log);
  if (!span_find(text, "\033") && !span_find(text, "\r") && !has_no_break_space(text))
    return g_bytes_ref(log);
  GString *out = g_string_sized_new(text.length);
  bool returned = false;
  for (const char *at = text.data, *end = span_end(text); at < end;) {
    if (*at == '\033') {
      at = skip_escape(at, end);
    } else if (*at == '\r') {
      returned = true;
      at++;
    } else {
      if (returned && *at != '\n')
        g_string_append_c(out, '\n');
      returned = false;
      bool is_space = span_starts_with(span_between(at, end), NO_BREAK_SPACE);
      g_string_append_c(out, is_space ? ' ' : *at);
      at += is_space ? strlen(NO_BREAK_SPACE) : 1;
    }
  }
  return g_string_free_to_bytes(out);
}

/// How many bytes of `line` a pattern that starts with ^ matches, or -1.
static int matched_length(const char *pattern, Span line) {
  RegexMatch match = regex_find(pattern, line);
  return match.found ? (int)match.group[0].length : -1;
}

/// Matches what is like `prefix` but for its numbers, their padding, and the letters of a date.
/// With `same_label`, the number at its end must be the same.
static char *prefix_regex(Span prefix, bool same_label) {
  const char *number = "^ *[0-9]+(?:[A-Za-z]+(?![A-Za-z]))?";
  const char *date = "^(?:[A-Z][a-z]{2}|[AP]M)(?=,? +[0-9A-Z]|[]/-])";
  const char *label = "^ *[0-9]+(?:: |> *)$";
  GString *pattern = g_string_new("^");
  for (int length = 0; prefix.length; prefix = span_between(prefix.data + length, span_end(prefix)))
    if ((length = matched_length(number, prefix)) > 0) {
      if (same_label && matched_length(label, prefix) > 0)
        g_string_append_printf(pattern, "%.*s", length, prefix.data);
      else
        g_string_append_printf(pattern, " *[0-9]+%s",
                               g_ascii_isalpha(prefix.data[length - 1]) ? "[A-Za-z]+" : "");
    } else if ((length = matched_length(date, prefix)) > 0) {
      g_string_append(pattern, "[A-Za-z]+");
    } else { // An empty line may have lost the blanks at the end of its prefix.
      length = 1;
      g_string_append_printf(pattern, span_trim(prefix).length ? "\\x%02x" : "(?:\\x%02x|$)",
                             (guchar)*prefix.data);
    }
  return g_string_free(pattern, false);
}

typedef struct {
  char *any;   // What stands before each line; null if nothing does.
  char *own;   // The same, for only the program that wrote the dumps: CTest mixes several.
  bool padded; // Blanks were added to the ends of lines.
} Margins;

static void margins_clear(Margins *margins) {
  g_free(margins->any);
  g_free(margins->own);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Margins, margins_clear)

/// What stands on a heading's line before the comment that the heading is in.
static Span before_heading(Span line) {
  EACH_STRING (start, STRINGS("// -----// " LOG_HEADING, "// *** " LOG_HEADING, "*** " LOG_HEADING))
    if (span_find(line, start))
      return span_between(line.data, span_find(line, start));
  return (Span){line.data, 0};
}

static bool any_line_matches(const char *pattern, Span text) {
  for (Span line; span_next_line(&text, &line);)
    if (matched_length(pattern, line) >= 0)
      return true;
  return false;
}

/// Text before a heading is a prefix if the next line has its like. Otherwise it is other output
/// that lacked a newline, and then IR must follow. A heading may have lost its prefix to the
/// start of a selection, and then a later one shows it.
static bool find_margins(Span log, const char *name, Margins *margins, GError **error) {
  const char *ir = "^(?:[#!][\\w.$-]+ = |%|\"\\w+\\.|module |[A-Za-z_]\\w*\\.[\\w.]+[ (])";
  Span rest = log, lead = {"", 0};
  for (const char *at = NULL; (at = log_next_heading(rest));) {
    const char *newline = memrchr(rest.data, '\n', at - rest.data);
    rest = span_between(newline ? newline + 1 : rest.data, span_end(log));
    Span line, next = {"", 0};
    span_next_line(&rest, &line);
    span_next_line(&(Span){rest.data, rest.length}, &next);
    margins->padded = span_end(line)[-1] == ' ';
    lead = before_heading(line);
    g_autofree char *any =
        lead.length && lead.length < PREFIX_LIMIT ? prefix_regex(lead, false) : NULL;
    if (any && next.length && matched_length(any, next) >= 0) {
      g_autofree char *own = prefix_regex(lead, true);
      // A number that never comes again counts lines, and is no label.
      margins->own = g_strdup(any_line_matches(own, rest) ? own : any);
      margins->any = g_steal_pointer(&any);
      return true;
    }
    if (matched_length(ir, next) >= 0)
      return true;
  }
  return !lead.length ||
         fail(error, FAILURE_PARSE,
              "%s has '%.*s' before a dump's heading, and the next line starts neither like that "
              "nor as IR; remove what was added to its lines",
              name, (int)MIN(lead.length, 80), lead.data);
}

static GBytes *without_margins(Span log, const char *name, const Margins *margins, GError **error) {
  g_autoptr(GString) out = g_string_sized_new(log.length);
  bool in_dump = false;
  int number = 1;
  for (Span line; span_next_line(&log, &line); number++) {
    int length = margins->own && line.length ? matched_length(margins->own, line) : 0;
    bool is_heading = log_next_heading(line);
    if (length < 0 && matched_length(margins->any, line) >= 0) {
      if (!is_heading)
        continue;
      fail(error, FAILURE_PARSE,
           "%s:%d: the prefix shows that this dump is from another test than the first; keep the "
           "lines of one",
           name, number);
      return NULL;
    }
    if (length < 0 && (in_dump || (is_heading && number > 1))) {
      fail(error, FAILURE_PARSE,
           "%s:%d: this line of a dump lacks the prefix that the others have; it may have been "
           "wrapped, or be another program's",
           name, number);
      return NULL;
    }
    line = span_between(line.data + MAX(length, 0), span_end(line));
    while (margins->padded && line.length && span_end(line)[-1] == ' ')
      line.length--;
    bool ends_dump = !line.length || (*line.data == '}' && !ir_text_opens_region(line));
    in_dump = is_heading || (in_dump && !ends_dump);
    text_append(line, out);
    g_string_append_c(out, '\n');
  }
  return g_string_free_to_bytes(g_steal_pointer(&out));
}

GBytes *log_clean(GBytes *log, const char *name, GError **error) {
  g_autoptr(GBytes) plain = without_terminal_codes(log);
  g_auto(Margins) margins = {0};
  if (!find_margins(span_of_bytes(plain), name, &margins, error))
    return NULL;
  return margins.any || margins.padded
             ? without_margins(span_of_bytes(plain), name, &margins, error)
             : g_steal_pointer(&plain);
}
