#include "lib/worker/backend/tool/messages.h"

#include "lib/support/json.h"
#include "lib/support/regex.h"
#include "lib/worker/ir/diagnostic.h"

/// The record of a diagnostic that starts with this line, or null.
static json_t *read_heading(Span line) {
  static const char HEADING[] = "^(?:(\\S.*?):(\\d+):(\\d+): |<unknown>:0: |loc\\(.*?\\): )?"
                                "(error|warning|note|remark): (.*)";
  RegexMatch match = span_find(line, ": ") ? regex_find(HEADING, line) : (RegexMatch){0};
  if (!match.found)
    return NULL;
  const Span *parts = match.group;
  json_t *record =
      json_pack("{so so}", "severity", json_span(parts[4]), "message", json_span(parts[5]));
  if (parts[1].data)
    json_object_update_new(record, json_pack("{so si si}", "file", json_span(parts[1]), "line",
                                             (int)strtol(parts[2].data, NULL, 10), "column",
                                             (int)strtol(parts[3].data, NULL, 10)));
  return record;
}

/// Takes a quoted line of source and the caret under it off `rest`, if they come next.
static bool skip_quote(Span *rest) {
  Span after = *rest, quote, caret;
  if (!span_next_line(&after, &quote) || !span_next_line(&after, &caret) ||
      !span_is(span_trim(caret), "^"))
    return false;
  *rest = after;
  return true;
}

/// Takes the rest of a diagnostic off `rest`. A message goes on where it shows an op with regions.
static void read_continuation(json_t *record, Span *rest) {
  g_autoptr(GString) message = g_string_new(json_get_string(record, "message"));
  bool opens_op = g_str_has_suffix(message->str, ": ");
  for (Span after = *rest, line; !skip_quote(rest) && span_next_line(&after, &line);) {
    if (!opens_op && (!line.length || !strchr(" }^", *line.data)))
      break;
    g_string_append_printf(message, "\n%.*s", SPAN_ARGS(line));
    opens_op = false;
    *rest = after;
  }
  diagnostics_abridge(message);
  json_object_set_new(record, "message", json_text(message->str));
}

static json_t *take_notes(Span *rest) {
  json_t *notes = json_array();
  for (Span after = *rest, line; span_next_line(&after, &line); *rest = after) {
    g_autoptr(json_t) note = read_heading(line);
    if (!note || strcmp(json_get_string(note, "severity"), "note") != 0)
      break;
    read_continuation(note, &after);
    json_array_append(notes, note);
  }
  return notes;
}

void tool_messages_pass_on(const Module *module, Span messages) {
  const char *stack = span_find(messages, "PLEASE submit a bug report");
  Span rest = span_between(messages.data, stack ?: span_end(messages));
  const char *unwritten = rest.data, *end = span_end(rest);
  for (Span line; span_next_line(&rest, &line);) {
    g_autoptr(json_t) record = read_heading(line);
    if (!record)
      continue;
    text_write(span_between(unwritten, line.data), stderr);
    read_continuation(record, &rest);
    json_object_set_new(record, "notes", take_notes(&rest));
    diagnostics_report(module, record);
    unwritten = rest.length ? rest.data : end;
  }
  text_write(span_between(unwritten, end), stderr);
}

/// The wall time of a row at the top of the report's tree, unless it is not about passes. With
/// threads there is a column of user time before it.
static double row_seconds(Span line) {
  RegexMatch row =
      regex_find("([\\d.]+) \\( *[\\d.]+%\\)  (?=[^\\s\\d])(?!(Parser|Output|Rest|Total)$)", line);
  return row.found ? g_ascii_strtod(row.group[1].data, NULL) : 0;
}

double tool_messages_take_timing(GBytes **messages) {
  static const double RESOLUTION = 0.0001;
  Span all = span_of_bytes(*messages), rest = all, rule = {all.data, 0};
  for (Span line; span_next_line(&rest, &line); rule = line) {
    if (!span_is(span_trim(line), "... Execution time report ..."))
      continue;
    double seconds = 0;
    while (span_next_line(&rest, &line))
      seconds += row_seconds(line);
    g_autoptr(GBytes) whole = *messages;
    *messages = g_bytes_new_from_bytes(whole, 0, rule.data - all.data);
    return MAX(seconds, RESOLUTION / 2);
  }
  return 0;
}
