#include "lib/lit/lit.h"

#include "lib/support/error.h"

enum { SUBSTITUTION_ROUNDS = 16, RUN_LINE_LIMIT = 1 << 20 };

static bool is_marker(Span line) {
  line = span_trim(line);
  return span_starts_with(line, "// -----") && !span_starts_with(line, "// -----//");
}

int lit_part_count(Span text) {
  int count = 1;
  for (Span line; span_next_line(&text, &line);)
    count += is_marker(line);
  return count;
}

GBytes *lit_part(Span text, const char *name, SourceChoice *choice, GError **error) {
  const char *start = text.data, *end = span_end(text);
  int number = 0, part = 1, lines_before = 0;
  for (Span rest = text, line; span_next_line(&rest, &line);) {
    number++;
    if (!is_marker(line))
      continue;
    if (choice->chunk ? part == choice->chunk : number > choice->line) {
      end = line.data;
      break;
    }
    part++;
    start = rest.data;
    lines_before = number;
  }
  if (choice->chunk > part || choice->line > number) {
    fail(error, FAILURE_USAGE, "%s has only %d %s%s", name, choice->chunk ? part : number,
         choice->chunk ? "part" : "line", PLURAL(choice->chunk ? part : number));
    return NULL;
  }
  choice->line = 0;
  choice->chunk = part;
  g_autofree char *padding = g_strnfill(lines_before, '\n');
  return g_string_free_to_bytes(g_string_append_len(g_string_new(padding), start, end - start));
}

/// What follows the first of lit's keywords in a line, or null.
static const char *find_directive(Span line, const char **keyword) {
  const char *first = NULL;
  EACH_STRING (word, STRINGS("RUN:", "REDEFINE:", "DEFINE:")) {
    const char *found = span_find(line, word);
    bool stands_alone = found && (found == line.data || strchr(" \t/#;", found[-1]));
    if (stands_alone && (!first || found < first)) {
      first = found;
      *keyword = word;
    }
  }
  return first ? first + strlen(*keyword) : NULL;
}

/// Takes the first branch of each `%if`.
static char *without_conditions(const char *command) {
  g_autoptr(GRegex) condition =
      g_regex_new("%if [^%]*%\\{(.*?)%\\}(\\s*%else\\s*%\\{.*?%\\})?", G_REGEX_RAW, 0, NULL);
  return g_regex_replace(condition, command, -1, 0, "\\1", 0, NULL) ?: g_strdup(command);
}

static char *with_folder(const char *command, const char *folder) {
  GString *text = g_string_new(NULL);
  for (const char *at = command; *at; at++) {
    if (*at == '%' && (at[1] == 'p' || at[1] == 'S'))
      g_string_append(text, folder);
    else
      g_string_append_c(text, *at);
    at += *at == '%' && at[1] && strchr("%pS", at[1]);
  }
  return g_string_free(text, false);
}

static char *substitute(const char *command, json_t *definitions, const char *folder) {
  g_autoptr(GString) text = g_string_new(command);
  guint changes = 1;
  for (int round = 0; changes && round < SUBSTITUTION_ROUNDS; round++) {
    changes = 0;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (definitions, name, value)
      if (text->len * MAX(json_string_length(value), 1) / 64 < RUN_LINE_LIMIT &&
          text->len < RUN_LINE_LIMIT)
        changes += g_string_replace(text, name, json_string_value(value), 0);
  }
  g_autofree char *chosen = strstr(text->str, "%if ") ? without_conditions(text->str) : NULL;
  return with_folder(chosen ?: text->str, folder);
}

static void define(json_t *definitions, const char *text) {
  const char *equals = strchr(text, '=');
  Span name = span_trim(span_between(text, equals ?: text));
  Span value = span_trim(span_of(equals ? equals + 1 : ""));
  if (span_starts_with(name, "%{"))
    json_object_setn_new_nocheck(definitions, name.data, name.length,
                                 json_stringn_nocheck(value.data, value.length));
}

GPtrArray *lit_run_lines(Span text, const char *folder) {
  GPtrArray *commands = g_ptr_array_new_with_free_func(g_free);
  g_autoptr(json_t) definitions = json_object();
  g_autoptr(GString) joined = g_string_new(NULL);
  if (!span_find(text, "RUN:"))
    return commands;
  for (Span line; span_next_line(&text, &line);) {
    if (span_is(span_trim(line), "// END."))
      break;
    const char *keyword = NULL, *start = find_directive(line, &keyword);
    if (!start)
      continue;
    Span piece = span_trim(span_between(start, span_end(line)));
    bool continues = piece.length && piece.data[piece.length - 1] == '\\';
    g_string_append_printf(joined, "%.*s ", (int)piece.length - continues, piece.data);
    if (continues)
      continue;
    if (strcmp(keyword, "RUN:") == 0)
      g_ptr_array_add(commands, g_strstrip(substitute(joined->str, definitions, folder)));
    else
      define(definitions, joined->str);
    g_string_truncate(joined, 0);
  }
  return commands;
}
