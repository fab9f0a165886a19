#include "lib/pipeline/help_text.h"

#include "lib/irtext/ir_text.h"
#include "lib/support/json.h"

static void option_free(PassOption *option) {
  g_free(option->name);
  g_free(option->type);
  g_free(option->help);
  json_decref(option->values);
  g_free(option);
}

/// Splits "  --name=<type>    - description" into what stands before and after the dash.
static Span split_description(Span line, Span *description) {
  line = span_trim(line);
  const char *dash = span_find(line, " - ");
  *description = span_trim(span_between(dash ? dash + 3 : span_end(line), span_end(line)));
  Span head = span_trim(span_between(line.data, dash ?: span_end(line)));
  if (head.length > 2 && span_is(span_between(span_end(head) - 2, span_end(head)), " -"))
    head = span_trim((Span){head.data, head.length - 2});
  while (span_starts_with(head, "-") || span_starts_with(head, "="))
    head = span_between(head.data + 1, span_end(head));
  return head;
}

static bool is_flag_at(Span line, size_t indent) {
  return ir_text_indent(line) == indent && line.length > indent && line.data[indent] == '-';
}

static PassOption *option_new(Span line) {
  Span help;
  g_autofree char *head = span_copy(split_description(line, &help));
  const char *type = strchr(head, '<');
  PassOption *option = g_new0(PassOption, 1);
  option->name = g_strndup(head, strcspn(head, "=[ "));
  option->type = type ? g_strndup(type + 1, strcspn(type + 1, ">")) : g_strdup("bool");
  option->help = span_copy(help);
  option->values = json_object();
  return option;
}

GPtrArray *help_text_take_options(Span *rest) {
  GPtrArray *options = g_ptr_array_new_with_free_func((GDestroyNotify)option_free);
  PassOption *option = NULL;
  Span line;
  for (Span after = *rest; span_next_line(&after, &line); *rest = after) {
    if (is_flag_at(line, 6) || is_flag_at(line, 2) || span_starts_with(line, "    Pass") ||
        span_starts_with(line, HELP_TEXT_ANCHOR))
      break;
    if (is_flag_at(line, 8)) {
      g_ptr_array_add(options, option = option_new(line));
    } else if (option && span_starts_with(line, "    =")) {
      Span help;
      g_autofree char *value = span_copy(split_description(line, &help));
      json_object_set_new(option->values, value, json_span(help));
    }
  }
  return options;
}

GPtrArray *help_text_passes(Span help) {
  GPtrArray *passes = g_ptr_array_new();
  PassEntry *entry = NULL;
  bool in_list = false, pipelines = false;
  for (Span line; span_next_line(&help, &line);) {
    if (span_starts_with(line, "    Pass")) {
      in_list = true;
      pipelines = span_find(line, "Pipelines");
    } else if (is_flag_at(line, 2)) {
      in_list = false;
    } else if (in_list && is_flag_at(line, 6)) {
      Span description;
      entry = g_new0(PassEntry, 1);
      entry->name = span_copy(split_description(line, &description));
      entry->description = span_copy(description);
      entry->origin = PASS_FOREIGN;
      entry->is_pipeline = pipelines;
      entry->options = help_text_take_options(&help);
      g_ptr_array_add(passes, entry);
    } else if (entry && !entry->anchor && span_starts_with(line, HELP_TEXT_ANCHOR)) {
      entry->anchor = span_copy(span_between(line.data + strlen(HELP_TEXT_ANCHOR), span_end(line)));
    }
  }
  return passes;
}

GPtrArray *help_text_dialects(Span help) {
  GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
  const char *start = span_find(help, HELP_TEXT_DIALECTS);
  Span rest =
      span_between(start ? start + strlen(HELP_TEXT_DIALECTS) : span_end(help), span_end(help));
  Span line = {"", 0};
  span_next_line(&rest, &line);
  g_autofree char *list = span_copy(line);
  g_auto(GStrv) words = g_strsplit_set(list, ", ", -1);
  EACH_STRING (word, words)
    if (*word)
      g_ptr_array_add(names, g_strdup(word));
  return names;
}
