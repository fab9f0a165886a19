// The session as a lit test.
#include "lib/diff/listing.h"
#include "lib/export/export.h"
#include "lib/irtext/ir_text.h"
#include "lib/session/place.h"

/// FileCheck reads `[[` and `{{` as the start of a variable or a regular expression.
static void append_literal(GString *out, Span text) {
  for (const char *at = text.data; at < span_end(text); at++) {
    Span after = span_between(at + 1, span_end(text));
    if (*at == '[' && span_starts_with(after, "["))
      g_string_append(out, "{{\\[}}");
    else if (*at == '{' && (span_starts_with(after, "{") || span_starts_with(after, "[[")))
      g_string_append(out, "{{[{]}}");
    else
      g_string_append_c(out, *at);
  }
}

typedef struct {
  const Listing *listing;
  int *numbers; // For each definition, its variable once that has been captured.
  int counts[3];
} Captures;

static void append_name(GString *out, Captures *captures, const ListingName *name) {
  if (name->definition < 0) {
    text_append(name->text, out);
    return;
  }
  int kind = *name->text.data == '^' ? 0 : span_starts_with(name->text, "%arg") ? 1 : 2;
  int *number = &captures->numbers[name->definition];
  bool first = !*number;
  *number = first ? ++captures->counts[kind] : *number;
  g_string_append_printf(out, "%c[[%s%d%s]]", *name->text.data, STRINGS("BLOCK", "ARG", "V")[kind],
                         *number - 1, first ? ":[^ ,]+" : "");
}

static void append_pattern(GString *out, Captures *captures, int entry, Span text) {
  const Listing *listing = captures->listing;
  if (*text.data == '^' && span_find(text, " //")) // The comment names the predecessors by number.
    text = span_trim(span_between(text.data, span_find(text, " //")));
  // A pattern may match inside a line, where `return` would match `llvm.return`.
  if (g_ascii_isalpha(*text.data) && !memchr(text.data, '.', strcspn(text.data, " \n")))
    g_string_append(out, "{{^ *}}");
  const char *done = text.data;
  for (int i = listing->lines[entry].first_name; i < listing->lines[entry + 1].first_name; i++) {
    if (listing->names[i].text.data < text.data || listing->names[i].text.data >= span_end(text))
      continue;
    append_literal(out, span_between(done, listing->names[i].text.data));
    append_name(out, captures, &listing->names[i]);
    done = span_end(listing->names[i].text);
  }
  append_literal(out, span_between(done, span_end(text)));
  if (!strchr("{}:", span_end(text)[-1])) // Some ops print a space at the end.
    g_string_append(out, "{{ *$}}");
}

static void append_checks(GString *out, Span result, const char *prefix) {
  g_autoptr(Listing) listing = listing_new(result);
  g_autofree int *numbers = g_new0(int, listing->name_count + 1);
  Captures captures = {listing, numbers, {0}};
  bool is_first = true;
  for (int entry = 0; entry < listing->count; entry++) {
    Span rest = listing->lines[entry].text, text = rest;
    do { // An entry may have several lines, as a switch does.
      span_next_line(&rest, &text);
      if (!span_trim(text).length) {
        g_string_append_printf(out, "// %s-EMPTY:\n", prefix);
        continue;
      }
      g_string_append_printf(out, "// %s%s %*s", prefix,
                             is_first ? ":     " : "-NEXT:", (int)ir_text_indent(text), "");
      append_pattern(out, &captures, entry, span_trim(text));
      g_string_append_c(out, '\n');
      is_first = false;
    } while (rest.length);
  }
}

bool export_test(Session *session, GString *out, GError **error) {
  const Plan *plan = session->plan;
  PrintRequest shown = {session_style(session, true, false)};
  if (session->settings.debug_info)
    return fail(error, FAILURE_UNSUPPORTED,
                "locations would differ in the test's own file; use `set debug-info off`");
  g_autoptr(GBytes) source = place_print(session, (Place){plan, 0}, NULL, error);
  g_autoptr(GBytes) result =
      source ? place_print(session, (Place){plan, plan_length(plan)}, &shown, error) : NULL;
  g_autoptr(GPtrArray) programs =
      result ? export_programs(session, "mlir-opt", "\x01", true, error) : NULL;
  if (!programs)
    return false;
  g_autofree char *pipe = g_strjoinv(" | ", (char **)programs->pdata);
  g_autoptr(GString) run = g_string_new(pipe);
  if (strpbrk(run->str, "\r\n"))
    return fail(error, FAILURE_UNSUPPORTED,
                "a line break, in a name or a here-document, cannot stand in a RUN line");
  g_string_replace(run, "%", "%%", 0);
  g_string_replace(run, "\x01", "%s", 1);

  // Strings in the IR must not be read as directives: not by FileCheck, and after END. not by lit.
  Span text = span_of_bytes(source);
  g_autoptr(GString) prefix = g_string_new("CHECK");
  while (span_find(text, prefix->str))
    g_string_append_c(prefix, 'X');
  g_string_append_printf(out, "// RUN: %s | FileCheck %%s", run->str);
  if (strcmp(prefix->str, "CHECK") != 0)
    g_string_append_printf(out, " --check-prefix=%s", prefix->str);
  g_string_append(out, memchr(text.data, '"', text.length) ? "\n// END.\n\n" : "\n\n");
  text_append(text, out);
  append_checks(out, span_of_bytes(result), prefix->str);
  return true;
}
