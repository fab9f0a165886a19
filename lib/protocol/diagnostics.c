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

char *diagnostic_illegal_op(const char *message) {
  static const char lead[] = "failed to legalize operation '";
  if (!g_str_has_prefix(message, lead))
    return NULL;
  return g_strndup(message + strlen(lead), strcspn(message + strlen(lead), "'"));
}
