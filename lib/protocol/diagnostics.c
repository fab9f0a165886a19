#include "lib/protocol/diagnostics.h"

#include "lib/support/json.h"

bool diagnostics_next(Span *log, Span *text, json_t **record) {
  const char *start = log->data;
  Span line;
  *record = NULL;
  if (log->length && *start == DIAGNOSTIC_MARK && span_next_line(log, &line))
    *record = json_loadb(line.data + 1, line.length - 1, 0, NULL);
  else
    *log =
        span_between(memchr(start, DIAGNOSTIC_MARK, log->length) ?: span_end(*log), span_end(*log));
  if (!json_get_string(*record, "severity") || !json_get_string(*record, "message"))
    g_clear_pointer(record, json_decref);
  *text = span_between(start, *record ? start : log->data);
  return log->data > start;
}

void diagnostic_give_cause(GError **error, const char *cause) {
  FailureDetail *detail = failure_detail(*error);
  g_strlcpy(detail->cause, cause, sizeof detail->cause);
  Span line = {cause, strcspn(cause, "\n")};
  // That advice is about MLIR's own flags and functions.
  const char *end = span_find(line, ". If this is intended") ?: span_end(line);
  Span gist = span_trim(span_between(cause, end));
  if (!gist.length)
    return;
  bool is_cut = !*end && line.length >= sizeof detail->cause - 1;
  g_autofree char *valid = g_utf8_make_valid(gist.data, (gssize)gist.length);
  g_autofree char *message = (*error)->message;
  (*error)->message = g_strconcat(message, ": ", valid, is_cut ? "..." : "", NULL);
}

char *diagnostic_illegal_op(const char *message) {
  static const char lead[] = "failed to legalize operation '";
  if (!g_str_has_prefix(message, lead))
    return NULL;
  return g_strndup(message + strlen(lead), strcspn(message + strlen(lead), "'"));
}
