#include "lib/exec/fortran.h"

#include "lib/protocol/counts.h"
#include "lib/protocol/kinds.h"
#include "lib/support/json.h"
#include "lib/support/regex.h"

typedef struct {
  char *symbol;
  char *first_name; ///< Null if it has not been renamed.
  char *arguments;  ///< With their brackets.
} Header;

static void header_clear(Header *header) {
  g_clear_pointer(&header->symbol, g_free);
  g_clear_pointer(&header->first_name, g_free);
  g_clear_pointer(&header->arguments, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Header, header_clear)

/// Takes lines off `rest` up to the next that starts a function with a body.
static bool next_header(Span *rest, Header *header) {
  static const char PATTERN[] = "^ *(?:func|llvm)\\.func [\\w ]*@([\\w.$]+)"
                                "(\\((?:\"[^\"]*\"|[^()\"]++|(?2))*+\\))"
                                "(?:.*\\bfir\\.internal_name = \"([\\w.$]+)\")?.*\\{$";
  header_clear(header);
  for (Span line; span_next_line(rest, &line);) {
    RegexMatch match = span_find(line, ".func ") ? regex_find(PATTERN, line) : (RegexMatch){0};
    if (!match.found)
      continue;
    *header = (Header){.symbol = span_copy(match.group[1]),
                       .arguments = span_copy(match.group[2]),
                       .first_name = match.group[3].data ? span_copy(match.group[3]) : NULL};
    return true;
  }
  return false;
}

static json_t *first_names(Span ir) {
  json_t *names = json_object();
  for (g_auto(Header) header = {0}; next_header(&ir, &header);)
    if (header.first_name && strcmp(header.first_name, header.symbol) != 0)
      json_object_set_new(names, header.symbol, json_text(header.first_name));
  return names;
}

/// An array keeps the order of its subscripts, so its first dimension has the shortest stride.
static char *as_memref(Span type) {
  RegexMatch match =
      regex_find("^!fir\\.ref<(?:!fir\\.array<)?((?:\\d+x)*)(u?i\\d+|b?f\\d+|complex<b?f\\d+>|"
                 "!fir\\.logical<([1248])>)>+$",
                 type);
  if (!match.found)
    return span_copy(type);
  g_autofree char *sizes = span_copy(match.group[1]);
  g_autoptr(GString) strides = g_string_new(NULL);
  guint64 stride = 1;
  for (char *at = sizes; *at; at++) {
    g_string_append_printf(strides, "%s%" G_GUINT64_FORMAT, strides->len ? ", " : "", stride);
    stride *= g_ascii_strtoull(at, &at, 10);
  }
  Span logical_size = match.group[3],
       element = logical_size.length ? span_of("i1") : match.group[2];
  return g_strdup_printf("memref<%s%.*s, strided<[%s]>, \"" REFERENCE_SPACE "%.*s\">", sizes,
                         SPAN_ARGS(element), strides->str, (int)logical_size.length,
                         logical_size.data ?: "");
}

static json_t *argument_types(Span ir) {
  json_t *functions = json_object();
  for (g_auto(Header) header = {0}; next_header(&ir, &header);) {
    if (!strstr(header.arguments, "!fir."))
      continue;
    json_t *types = json_array();
    EACH_MATCH (match, "%\\w+: ([!\\w.]+(<(?:->|[^<>]|(?2))*+>)?)", span_of(header.arguments)) {
      g_autofree char *passed = as_memref(match.group[1]);
      json_array_append_new(types, json_text(passed));
    }
    json_object_set_new(functions, header.first_name ?: header.symbol, types);
  }
  return functions;
}

static int count_ops(Engine *engine, const Plan *plan, int step, const char *glob) {
  g_autoptr(GError) failure = NULL;
  const Census *census = engine_census(engine, plan, step, &failure);
  return census ? counts_matching(census->ops, glob) : 0;
}

static bool is_fortran(Engine *engine, const Plan *plan) {
  return count_ops(engine, plan, 0, "*fir.*");
}

static json_t *read_step(Engine *engine, const Plan *plan, int step, json_t *(*read)(Span)) {
  PrintRequest request = {{.local_scope = true}};
  g_autoptr(GError) failure = NULL;
  g_autoptr(GBytes) text =
      engine_ask_text(engine, &QUESTION(print, plan, step, &request), &failure);
  return text ? read(span_of_bytes(text)) : NULL;
}

json_t *fortran_argument_types(Engine *engine, const Plan *plan) {
  for (int step = plan_length(plan); step >= 0 && is_fortran(engine, plan); step--)
    if (count_ops(engine, plan, step, "func.func"))
      return read_step(engine, plan, step, argument_types);
  return NULL;
}

Plan *fortran_restore_names(Engine *engine, const Plan *plan, const Plan *copy, json_t **names) {
  g_autoptr(json_t) first = NULL;
  if (copy->source != plan->source) // The executor drops Flang's attributes as it reads the text.
    first = first_names(span_of_bytes(copy->source->bytes));
  else if (is_fortran(engine, plan))
    first = read_step(engine, copy, plan_length(copy), first_names);
  if (names)
    *names = json_incref(first);
  return json_object_size(first) ? plan_with_step(copy, STEP_OF_QUERY(rename, &(Renamed){first}))
                                 : plan_ref(copy);
}
