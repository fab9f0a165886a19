// The commands as MCP tools.
#include "lib/pipeline/host.h"
#include "repl/mcp/message.h"
#include "repl/view/views.h"

#define NEXT_PAGE "next_page"

enum { PAGE_SIZE = 24 << 10, LARGEST_VALUE = 48 << 10 };

/// The text of the last answer that did not fit on a page. A cursor is "serial:offset".
static GString *long_answer;
static unsigned long_answer_serial;

static const char *tool_name(const Command *command) {
  return strcmp(command->syntax.name, "!") == 0 ? "shell" : command->syntax.name;
}

static bool is_integer(const Param *param) {
  return param->kind >= PARAM_NUMBER && param->kind <= PARAM_NEW_STEP;
}

static json_t *param_schema(const Param *param) {
  json_t *schema = param->kind == PARAM_FLAG     ? json_pack("{ss}", "type", "boolean")
                   : param->kind == PARAM_CHOICE ? json_pack("{ss so}", "type", "string", "enum",
                                                             json_from_strings(param->words))
                   : param->kind == PARAM_PLACE || param->kind == PARAM_STEP ||
                           param->kind == PARAM_LINE || (is_integer(param) && param->words)
                       ? json_pack("{s[{ss} {ss}]}", "anyOf", "type", "integer", "type", "string")
                       : json_pack("{ss}", "type", is_integer(param) ? "integer" : "string");
  if (param->repeated)
    schema = json_pack("{ss so}", "type", "array", "items", schema);
  json_object_set_new(schema, "description", json_string(param->help));
  return schema;
}

static json_t *tool_new(const char *name, const char *description, json_t *properties,
                        json_t *required, bool read_only) {
  return json_pack("{ss ss s{ss so so sb} s{sb}}", "name", name, "description", description,
                   "inputSchema", "type", "object", "properties", properties, "required", required,
                   "additionalProperties", false, "annotations", "readOnlyHint", read_only);
}

/// A command on the module may run passes, and outside the sandbox those can write files.
static bool is_read_only(const Command *command) {
  return command->traits & CHANGES_NOTHING &&
         (host_config()->sandboxed || !(command->traits & NEEDS_MODULE));
}

static json_t *describe(const Command *command) {
  const CommandSyntax *syntax = &command->syntax;
  json_t *properties = json_object(), *required = json_array();
  for (const Param *param = syntax->params; param->key; param++) {
    json_object_set_new(properties, param->key, param_schema(param));
    if (param_is_required(param))
      json_array_append_new(required, json_string(param->key));
  }
  g_autofree char *description = g_strconcat(syntax->summary, ". ", syntax->details, NULL);
  return tool_new(tool_name(command), g_strchomp(description), properties, required,
                  is_read_only(command));
}

json_t *mcp_list_tools(void) {
  json_t *tools = json_array();
  const GPtrArray *all = command_syntaxes();
  EACH (const Command, command, all)
    if (!(command->traits & NEEDS_USER) &&
        !(command->traits & RUNS_PROGRAMS && host_config()->sandboxed))
      json_array_append_new(tools, describe(command));
  json_array_append_new(
      tools, tool_new(NEXT_PAGE, "Get the next page of the last answer that was too long for one.",
                      json_pack("{s{ss ss}}", "cursor", "type", "string", "description",
                                "The nextCursor of the page before"),
                      json_pack("[s]", "cursor"), true));
  return json_pack("{so}", "tools", tools);
}

/// A value in the form that syntax_bind gives, or null if it has the wrong type.
static json_t *as_typed(const Param *param, const json_t *value, bool is_element) {
  if (param->repeated && !is_element) {
    json_t *words = json_is_array(value) ? json_array() : NULL;
    for (size_t i = 0; words && i < json_array_size(value); i++)
      if (json_array_append_new(words, as_typed(param, json_array_get(value, i), true)) != 0)
        g_clear_pointer(&words, json_decref);
    return words;
  }
  if (param->kind == PARAM_FLAG || json_is_string(value))
    return json_is_boolean(value) == (param->kind == PARAM_FLAG) ? json_incref((json_t *)value)
                                                                 : NULL;
  if (json_is_real(value) && (param->kind == PARAM_STEP || param->kind == PARAM_PLACE))
    return NULL; // As a number, 3.10 would be 3.1.
  g_autofree char *number = json_is_number(value) ? json_to_line(value) : NULL;
  return number ? json_string(number) : NULL;
}

static bool means_left_out(const Param *param, const json_t *value) {
  if (json_is_array(value))
    return param->repeated && !json_array_size(value);
  return json_is_null(value) || (json_is_false(value) && param->kind == PARAM_FLAG);
}

static json_t *bind_arguments(const CommandSyntax *syntax, json_t *given, GError **error) {
  g_autoptr(json_t) arguments = json_object();
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach (given, key, value) {
    const Param *param = syntax->params;
    while (param->key && strcmp(param->key, key) != 0)
      param++;
    if (!param->key) {
      fail(error, FAILURE_USAGE, "there is no argument '%.80s'", key);
      return NULL;
    }
    if (means_left_out(param, value))
      continue;
    if (json_object_set_new(arguments, key, as_typed(param, value, false)) != 0) {
      fail(error, FAILURE_USAGE, "the argument '%.80s' has the wrong type", key);
      return NULL;
    }
  }
  return g_steal_pointer(&arguments);
}

/// A tool result with the page of `text` that starts at `offset`. It takes `structured`.
static json_t *page_result(const GString *text, size_t offset, json_t *structured) {
  const char *start = text->str + offset, *end = text->str + MIN(offset + PAGE_SIZE, text->len);
  bool more = end < text->str + text->len;
  const char *newline = more ? memrchr(start, '\n', end - start) : NULL;
  end = newline ? newline + 1 : more ? g_utf8_find_prev_char(start, end + 1) : end;
  json_t *page = json_span(span_between(start, end));
  json_t *content = json_pack("[{ss sO}]", "type", "text", "text", page);
  json_object_set_new(structured, "text", page);
  if (more) {
    g_autofree char *cursor = g_strdup_printf("%u:%td", long_answer_serial, end - text->str);
    g_autofree char *note = g_strdup_printf("[%td of %zu bytes so far. For more, call " NEXT_PAGE
                                            " with cursor \"%s\".]",
                                            end - text->str, text->len, cursor);
    json_object_set_new(structured, "nextCursor", json_string(cursor));
    json_array_append_new(content, json_pack("{ss ss}", "type", "text", "text", note));
  }
  return json_pack("{so so sb}", "content", content, "structuredContent", structured, "isError",
                   !json_get_bool(structured, "ok"));
}

static void keep_if_small(json_t *structured, const char *key, json_t *value) {
  if (value && json_dumpb(value, NULL, 0, JSON_COMPACT) <= LARGEST_VALUE)
    json_object_set(structured, key, value);
}

/// Everything that the command said, in the order in which a terminal would show it.
static json_t *answer(const Shell *shell, const GError *failure) {
  g_autoptr(json_t) record = output_take_record();
  g_autoptr(GString) text = g_string_new(NULL);
  size_t index = 0;
  json_t *diagnostic = NULL, *structured = json_pack("{sb}", "ok", !failure);
  json_array_foreach (json_object_get(record, "diagnostics"), index, diagnostic)
    diagnostic_append(text, diagnostic, shell->session.plan->source, false);
  if (failure) {
    g_autoptr(json_t) error = failure_to_json(failure);
    g_string_append_printf(text, "error: %s\n", json_get_string(error, "message"));
    keep_if_small(structured, "error", error);
  }
  EACH_STRING (stream, STRINGS("log", "output"))
    g_string_append_len(text, json_get_string(record, stream),
                        (gssize)json_string_length(json_object_get(record, stream)));
  g_string_append(text, text->len ? "" : "done");
  EACH_STRING (key, STRINGS("result", "diagnostics"))
    keep_if_small(structured, key, json_object_get(record, key));
  if (text->len <= PAGE_SIZE)
    return page_result(text, 0, structured);
  g_autoptr(GString) old G_GNUC_UNUSED = long_answer;
  long_answer = g_steal_pointer(&text);
  long_answer_serial++;
  return page_result(long_answer, 0, structured);
}

static json_t *next_page(const Shell *shell, const char *cursor) {
  g_auto(GStrv) parts = g_strsplit(cursor ?: "", ":", 2);
  guint64 offset = 0;
  int serial = 0;
  if (long_answer && g_strv_length(parts) == 2 &&
      text_to_int(parts[0], (int)long_answer_serial, (int)long_answer_serial, &serial) &&
      g_ascii_string_to_unsigned(parts[1], 10, 0, long_answer->len, &offset, NULL))
    return page_result(long_answer, offset, json_pack("{sb}", "ok", true));
  g_autoptr(GError) failure = NULL;
  fail(&failure, FAILURE_USAGE, "this cursor is not from the last long answer");
  return answer(shell, failure);
}

json_t *mcp_call_tool(Shell *shell, const char *name, json_t *given) {
  if (strcmp(name, NEXT_PAGE) == 0)
    return next_page(shell, json_get_string(given, "cursor"));
  const Command *command = command_find(span_of(strcmp(name, "shell") == 0 ? "!" : name));
  if (!command || command->traits & NEEDS_USER)
    return NULL;
  g_autoptr(GError) failure = NULL;
  g_autoptr(json_t) arguments = bind_arguments(&command->syntax, given, &failure);
  if (arguments)
    command_run(shell, command, arguments, &failure);
  shell->quitting = shell->too_deep = false; // A script cannot end the server.
  engine_tidy(shell->session.engine);
  return answer(shell, failure);
}
