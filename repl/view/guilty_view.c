// Showing the rewrite that a search inside a step has found; see lib/reduce/guilty.h.
#include "lib/support/error.h"
#include "lib/support/json.h"
#include "repl/view/views.h"

enum { SHOWN_LINES = 40 };

static char *headline(const GuiltyRewrite *report) {
  int step = report->step, first = report->first, last = report->last;
  GString *text = g_string_new(NULL);
  if (first < last) {
    if (report->counts_attempts)
      g_string_printf(text, "the fault is in one of the attempts %d to %d of step %d", first, last,
                      step);
    else
      g_string_printf(text, "the fault is in one of the rewrites %d.%d to %d.%d", step, first, step,
                      last);
    g_string_append(text, report->is_finished
                              ? "; the IR could not be judged where it was tried between them"
                              : "; there was no time to narrow that down");
    return g_string_free(text, false);
  }
  if (!report->counts_attempts)
    g_string_printf(text, "the fault comes with rewrite %d.%d", step, last);
  else if (last)
    g_string_printf(text, "the fault comes with attempt %d of step %d", last, step);
  else
    g_string_printf(text, "the fault is there when step %d may try no pattern", step);
  g_string_append_printf(text, ": %s", report->rewrite->name);
  if (report->rewrite->op)
    g_string_append_printf(text, " on %s", report->rewrite->op);
  if (report->rewrite->location)
    g_string_append_printf(text, " at %s", report->rewrite->location);
  return g_string_free(text, false);
}

static char *describe(const GuiltyRewrite *report) {
  g_autofree char *first = headline(report);
  Span diff = span_of(report->diff ?: ""), shown = span_lines(diff, 1, SHOWN_LINES);
  GString *text = g_string_new(NULL);
  g_string_printf(text, "%s\n%.*s", first, SPAN_ARGS(shown));
  if (shown.length < diff.length || report->diff_is_cut)
    g_string_append_printf(text,
                           "that is only part of the diff, which removes %d and adds %d lines\n",
                           report->removed, report->added);
  if (report->counts_attempts && report->last)
    g_string_append(text, "a tool's debug counter does not stop folds, so the fault may be in a "
                          "fold that follows the pattern\n");
  return g_string_free(text, false);
}

static json_t *to_json(const GuiltyRewrite *report) {
  json_t *json = json_pack("{si ss si si si si sb}", "step", report->step, "unit",
                           report->counts_attempts ? "attempt" : "rewrite", "of", report->count,
                           "first", report->first, "last", report->last, "executions",
                           report->executions, "finished", report->is_finished);
  const Rewrite *rewrite = report->rewrite;
  if (rewrite)
    json_object_update_new(
        json, json_pack("{so so* so* so sb si si}", "name", json_text(rewrite->name), "op",
                        rewrite->op ? json_text(rewrite->op) : NULL, "location",
                        rewrite->location ? json_text(rewrite->location) : NULL, "diff",
                        json_text(report->diff), "diff_is_cut", report->diff_is_cut, "removed",
                        report->removed, "added", report->added));
  return json;
}

void guilty_show(const GuiltyRewrite *report, const GError *failure) {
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
  output_result("rewrite", to_json(report));
}

void guilty_advise(const GuiltyRewrite *report, GError **error) {
  g_autofree char *text = describe(report);
  failure_advise(error, "%s", g_strchomp(text));
  output_result("rewrite", to_json(report));
}
