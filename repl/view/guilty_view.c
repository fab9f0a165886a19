#include "repl/view/guilty_view.h"

#include "lib/support/error.h"
#include "lib/support/json.h"

enum { SHOWN_LINES = 40 };

static bool counts_attempts(const json_t *report) {
  return strcmp(json_get_string(report, "unit"), "attempt") == 0;
}

static char *headline(const json_t *report) {
  int step = json_get_int(report, "step"), first = json_get_int(report, "first"),
      last = json_get_int(report, "last");
  const char *op = json_get_string(report, "op"), *location = json_get_string(report, "location");
  GString *text = g_string_new(NULL);
  if (first < last) {
    if (counts_attempts(report))
      g_string_printf(text, "the fault is in one of the attempts %d to %d of step %d", first, last,
                      step);
    else
      g_string_printf(text, "the fault is in one of the rewrites %d.%d to %d.%d", step, first, step,
                      last);
    g_string_append(text, json_get_bool(report, "finished")
                              ? "; the IR could not be judged where it was tried between them"
                              : "; there was no time to narrow that down");
    return g_string_free(text, false);
  }
  if (!counts_attempts(report))
    g_string_printf(text, "the fault comes with rewrite %d.%d", step, last);
  else if (last)
    g_string_printf(text, "the fault comes with attempt %d of step %d", last, step);
  else
    g_string_printf(text, "the fault is there when step %d may try no pattern", step);
  g_string_append_printf(text, ": %s", json_get_string(report, "name"));
  if (op)
    g_string_append_printf(text, " on %s", op);
  if (location)
    g_string_append_printf(text, " at %s", location);
  return g_string_free(text, false);
}

static char *describe(const json_t *report) {
  g_autofree char *first = headline(report);
  Span diff = span_of(json_get_string(report, "diff") ?: ""),
       shown = span_lines(diff, 1, SHOWN_LINES);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%s\n%.*s", first, SPAN_ARGS(shown));
  if (shown.length < diff.length || json_get_bool(report, "diff_is_cut"))
    g_string_append_printf(text,
                           "that is only part of the diff, which removes %d and adds %d lines\n",
                           json_get_int(report, "removed"), json_get_int(report, "added"));
  if (counts_attempts(report) && json_get_int(report, "last"))
    g_string_append(text, "a tool's debug counter does not stop folds, so the fault may be in a "
                          "fold that follows the pattern\n");
  return g_string_free(text, false);
}

void guilty_show(json_t *report, const GError *failure) {
  if (!report) {
    output_message("note", "the guilty rewrite is not known: %s", failure->message);
    return;
  }
  g_autofree char *text = describe(report);
  for (Span rest = span_of(text), line; span_next_line(&rest, &line);)
    output_printf(line.data == text             ? STYLE_STRONG
                  : span_starts_with(line, "-") ? STYLE_REMOVED
                  : span_starts_with(line, "+") ? STYLE_ADDED
                                                : STYLE_PLAIN,
                  "%.*s\n", SPAN_ARGS(line));
  output_result("rewrite", report);
}

void guilty_advise(json_t *report, GError **error) {
  g_autofree char *text = describe(report);
  failure_advise(error, "%s", g_strchomp(text));
  output_result("rewrite", report);
}
