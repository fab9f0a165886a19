// Pipeline text to steps.
#include "lib/pipeline/scanner.h"
#include "lib/pipeline/step.h"
#include "lib/support/error.h"

typedef struct {
  const char *text;
  const char *at;
  const char *end;
  const char *root;
  int depth;
  GError **error;
} Parser;

static bool refuse(const Parser *parser, const char *where, const char *message) {
  return fail_at(parser->error, parser->text, where - parser->text, 1, "%s", message);
}

static char peek(Parser *parser) {
  while (g_ascii_isspace(*parser->at))
    parser->at++;
  return *parser->at;
}

/// The bracket that closes the one at `open`, or null.
static const char *find_closer(const Parser *parser, const char *open) {
  return scanner_find_closer(span_between(open, parser->end));
}

/// The options on one line, with one space between them.
static char *tidy_options(Span rest) {
  GString *options = g_string_new(NULL);
  Span name, value;
  while (options_next(&rest, &name, &value))
    g_string_append_printf(options, "%s%.*s", options->len ? " " : "",
                           SPAN_ARGS(span_between(name.data, span_end(value))));
  return g_strdelimit(g_string_free(options, false), "\r\n", ' ');
}

static bool parse_list(Parser *parser, GPtrArray *nest, GPtrArray *steps);

static void add_step(const Parser *parser, GPtrArray *nest, GPtrArray *steps, Span name,
                     const char *options, GPtrArray *group) {
  g_autofree char *copy = span_copy(name);
  Step *step = step_new((const char *const *)nest->pdata, copy, options, group);
  step->offset = name.data - parser->text;
  g_ptr_array_add(steps, step);
}

static GPtrArray *nest_new(void) {
  return g_ptr_array_new_null_terminated(4, g_free, true);
}

/// Whether the nesting that starts at `open` is the root op around the whole text.
static bool wraps_all(const Parser *parser, Span name, const char *open) {
  if (!parser->root || !span_is(name, parser->root))
    return false;
  const char *close = find_closer(parser, open);
  return close && !span_trim(span_between(close + 1, parser->end)).length;
}

static bool parse_nest(Parser *parser, Span name, GPtrArray *nest, GPtrArray *steps) {
  const char *open = parser->at++;
  if (++parser->depth > NESTING_LIMIT)
    return fail_at(parser->error, parser->text, open - parser->text, 1,
                   "the pipeline is nested deeper than the limit of %d", NESTING_LIMIT);
  bool ok = false;
  if (parser->depth == 1 && !steps->len && wraps_all(parser, name, open)) {
    ok = parse_list(parser, nest, steps);
  } else if (span_is(name, ANY_OP)) {
    g_autoptr(GPtrArray) inner_nest = nest_new();
    g_autoptr(GPtrArray) group = steps_new();
    ok = parse_list(parser, inner_nest, group);
    if (group->len)
      add_step(parser, nest, steps, name, NULL, group);
  } else {
    g_ptr_array_add(nest, span_copy(name));
    ok = parse_list(parser, nest, steps);
    g_ptr_array_remove_index(nest, nest->len - 1);
  }
  parser->depth--;
  if (!ok)
    return false;
  if (*parser->at != ')')
    return refuse(parser, open, "this '(' is never closed");
  parser->at++;
  return true;
}

static bool parse_element(Parser *parser, GPtrArray *nest, GPtrArray *steps) {
  peek(parser);
  Span name = {parser->at, strcspn(parser->at, ",(){} \t\r\n\v\f")};
  if (!name.length)
    return refuse(parser, parser->at, "expected a pass name");
  parser->at += name.length;
  if (peek(parser) == '(')
    return parse_nest(parser, name, nest, steps);
  g_autofree char *options = NULL;
  if (*parser->at == '{') {
    const char *close = find_closer(parser, parser->at);
    if (!close)
      return refuse(parser, parser->at, "this '{' is never closed");
    options = tidy_options(span_between(parser->at + 1, close));
    parser->at = close + 1;
  }
  add_step(parser, nest, steps, name, options, NULL);
  if (steps->len > STEP_LIMIT)
    return fail(parser->error, FAILURE_USAGE, "a pipeline is limited to %d steps", STEP_LIMIT);
  return true;
}

/// Elements are parted by commas, or by spaces alone.
static bool parse_list(Parser *parser, GPtrArray *nest, GPtrArray *steps) {
  for (bool comma = false; comma || (peek(parser) && *parser->at != ')');) {
    if (!parse_element(parser, nest, steps))
      return false;
    comma = peek(parser) == ',';
    parser->at += comma;
  }
  return true;
}

GPtrArray *steps_parse(const char *text, const char *root, GError **error) {
  if (!g_utf8_validate(text, -1, NULL)) {
    fail(error, FAILURE_USAGE, "the pipeline is not UTF-8 text");
    return NULL;
  }
  Parser parser = {
      .text = text, .at = text, .end = text + strlen(text), .root = root, .error = error};
  g_autoptr(GPtrArray) nest = nest_new();
  g_autoptr(GPtrArray) steps = steps_new();
  if (!parse_list(&parser, nest, steps))
    return NULL;
  if (*parser.at) {
    refuse(&parser, parser.at, "this ')' closes nothing");
    return NULL;
  }
  return g_steal_pointer(&steps);
}
