#include "lib/command/syntax.h"

#include "lib/support/error.h"
#include "lib/support/json.h"

void argument_clear(Argument *argument) {
  g_free(argument->value);
  *argument = (Argument){0};
}

static const char *skip_spaces(const char *text) {
  while (g_ascii_isspace(*text))
    text++;
  return text;
}

Span syntax_command_name(const char *line) {
  line = skip_spaces(line);
  return (Span){line, *line == '!' ? 1 : strcspn(line, " \t\r\n")};
}

ArgumentReader syntax_reader(const CommandSyntax *syntax, const char *line) {
  return (ArgumentReader){
      .syntax = syntax, .at = span_end(syntax_command_name(line)), .positional = syntax->params};
}

const Param *syntax_param_of_kind(const CommandSyntax *syntax, ParamKind kind) {
  for (const Param *param = syntax->params; param->key; param++)
    if (param->kind == kind)
      return param;
  return NULL;
}

static void read_word(const char *start, Argument *argument) {
  GString *value = g_string_new(NULL);
  const char *at = start;
  char quote = 0;
  for (; *at && (quote || !g_ascii_isspace(*at)); at++) {
    if (quote ? *at == quote : *at == '"' || *at == '\'')
      quote = quote ? 0 : *at;
    else if (*at == '\\' && quote != '\'' && at[1] && strchr(" \"'\\", at[1]))
      g_string_append_c(value, *++at);
    else
      g_string_append_c(value, *at);
  }
  *argument = (Argument){
      .raw = span_between(start, at), .value = g_string_free(value, false), .unclosed = quote != 0};
}

/// A literal may have spaces inside brackets and around the colon before its type.
static const char *end_of_literal(const char *at) {
  for (int depth = 0; *at; at++) {
    depth += (strchr("<[(", *at) != NULL) - (strchr(">])", *at) != NULL);
    if (depth <= 0 && *skip_spaces(at) == ':')
      at = skip_spaces(skip_spaces(at) + 1) - 1;
    else if (depth <= 0 && g_ascii_isspace(*at))
      break;
  }
  return at;
}

/// In the place of a literal, a file's name is quoted and escaped as it is anywhere else.
static bool is_file_name(const Argument *word) {
  return strchr("\"'", *word->raw.data) || memchr(word->raw.data, '\\', word->raw.length) ||
         g_str_has_suffix(word->value, ".npy");
}

static void take_raw(Argument *argument, const Param *param, Span raw) {
  argument_clear(argument);
  *argument =
      (Argument){.param = param, .raw = raw, .value = span_copy(span_trim(raw)), .unclosed = false};
}

static bool match_flag(ArgumentReader *reader, Argument *argument) {
  for (const Param *param = reader->syntax->params; param->key; param++) {
    if (!param->flag || !span_starts_with(argument->raw, param->flag))
      continue;
    char *word = argument->value;
    const char *rest = word + strlen(param->flag);
    bool glues = param->flag[1] != '-'; // As in -O3.
    if (*rest && (param->kind == PARAM_FLAG || (*rest != '=' && !glues)))
      continue;
    argument->param = param;
    argument->value = *rest ? g_strdup(rest + (*rest == '=')) : NULL;
    g_free(word);
    bool value_follows = !param->optional || g_ascii_isdigit(*skip_spaces(span_end(argument->raw)));
    if (!argument->value && param->kind != PARAM_FLAG && value_follows)
      reader->awaited = param;
    return true;
  }
  return false;
}

bool syntax_next(ArgumentReader *reader, Argument *argument) {
  argument_clear(argument);
  const char *start = skip_spaces(reader->at);
  if (!*start)
    return false;
  const Param *next = reader->positional;
  while (next->key && (next->flag || next->kind == PARAM_SYMBOL || next->kind == PARAM_HEREDOC))
    next++;
  if (next->optional && *start == '-' && next[1].key && next[1].kind >= PARAM_PIPELINE)
    next++; // As in `gdb -batch`, with the step left out.
  if (next->kind == PARAM_OLD_STEP && next->optional && next[1].kind == PARAM_OP &&
      !g_ascii_isdigit(*start) && !strchr("-@", *start))
    next++; // As in `rewrites arith.*`.
  if (next->kind == PARAM_STEP && next[1].kind == PARAM_PASS && g_ascii_isalpha(*start))
    next++; // As in `edit tile`.
  const Param *symbol = syntax_param_of_kind(reader->syntax, PARAM_SYMBOL);
  read_word(start, argument);
  if (reader->awaited) {
    argument->param = g_steal_pointer(&reader->awaited);
    reader->listing = argument->param->repeated ? argument->param : NULL;
  } else if (reader->listing && *start != '-') {
    argument->param = reader->listing;
  } else if (next->key && next->kind >= PARAM_PIPELINE) {
    take_raw(argument, next, span_of(start));
  } else if (*start == '@' && symbol) {
    argument->param = symbol;
    // The words after a function are its arguments.
    reader->positional = syntax_param_of_kind(reader->syntax, PARAM_LITERAL) ?: reader->positional;
  } else if (!match_flag(reader, argument) && next->key && !g_str_has_prefix(start, "--")) {
    argument->param = next;
    if (next->kind == PARAM_LITERAL && !is_file_name(argument))
      take_raw(argument, next, span_between(start, end_of_literal(start)));
    reader->positional = next + !next->repeated;
  }
  reader->at = span_end(argument->raw);
  return true;
}

static bool refuse_word(const CommandSyntax *syntax, const char *line, const Argument *argument,
                        GError **error) {
  g_autoptr(GPtrArray) flags = g_ptr_array_new();
  for (const Param *param = syntax->params; param->key; param++)
    if (param->flag)
      g_ptr_array_add(flags, (gpointer)param->flag);
  bool is_flag = argument->raw.data[0] == '-';
  g_autofree char *hint = is_flag ? text_did_you_mean(argument->value, flags)
                                  : g_strdup(syntax_param_of_kind(syntax, PARAM_FILE)
                                                 ? "; a name with spaces needs quotes"
                                                 : "");
  return fail_at(error, line, argument->raw.data - line, argument->raw.length, "%s%s",
                 is_flag ? "unknown option" : "unexpected argument", hint);
}

json_t *syntax_bind(const CommandSyntax *syntax, const char *line, GError **error) {
  g_autoptr(json_t) arguments = json_object();
  ArgumentReader reader = syntax_reader(syntax, line);
  g_auto(Argument) argument = {0};
  while (syntax_next(&reader, &argument)) {
    const Param *param = argument.param;
    if (argument.unclosed || !param) {
      if (argument.unclosed)
        fail_at(error, line, argument.raw.data - line, 1, "a quote is never closed");
      else
        refuse_word(syntax, line, &argument, error);
      return NULL;
    }
    if (reader.awaited)
      continue;
    // A file's name need not be UTF-8, and these strings are never written out as JSON.
    json_t *value =
        param->kind == PARAM_FLAG ? json_true() : json_string_nocheck(argument.value ?: "1");
    if (!param->repeated)
      json_object_set_new(arguments, param->key, value);
    else if (json_object_get(arguments, param->key))
      json_array_append_new(json_object_get(arguments, param->key), value);
    else
      json_object_set_new(arguments, param->key, json_pack("[o]", value));
  }
  if (reader.awaited) {
    fail(error, FAILURE_USAGE, "%s needs %s after it", reader.awaited->flag, reader.awaited->label);
    return NULL;
  }
  return g_steal_pointer(&arguments);
}

char *syntax_usage(const CommandSyntax *syntax) {
  GString *usage = g_string_new(syntax->name);
  for (const Param *param = syntax->params; param->key; param++) {
    if (param->kind == PARAM_HEREDOC)
      continue;
    g_autofree char *label = param->label || !param->words ? g_strdup(param->label ?: "")
                                                           : g_strjoinv("|", (char **)param->words);
    g_string_append(usage, param_is_required(param) ? " " : " [");
    if (param->flag)
      g_string_append_printf(usage, "%s%s", param->flag,
                             *label && param->flag[1] == '-' ? " " : "");
    g_string_append_printf(usage, param->flag && param->optional ? "[%s]" : "%s", label);
    g_string_append_printf(usage, "%s%s", param->repeated ? "..." : "",
                           param_is_required(param) ? "" : "]");
  }
  return g_string_free(usage, false);
}
