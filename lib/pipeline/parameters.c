#include "lib/pipeline/parameters.h"

#include "lib/pipeline/help_text.h"

typedef struct {
  Span whole, name;
  Span fallback; ///< Its data is null in a bare `${NAME}`.
} Mention;

/// Finds the first mention at or after `*at`, and moves past it.
static bool next_mention(const char **at, Mention *mention) {
  for (const char *start = *at; (start = strstr(start, "${")); start += 2) {
    Span name = {start + 2, strspn(start + 2, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")};
    const char *end = span_end(name);
    const char *fallback = g_str_has_prefix(end, ":-") ? end + 2 : NULL;
    for (int depth = 0; fallback && *end && *end != '\n' && (depth || *end != '}'); end++)
      depth += (*end == '{') - (*end == '}');
    if (!name.length || *end != '}')
      continue;
    *at = end + 1;
    *mention =
        (Mention){span_between(start, *at), name, span_between(fallback, fallback ? end : NULL)};
    return true;
  }
  return false;
}

/// The first default that the text gives a name. Its data is null if there is none.
static Span default_of(const char *body, Span name) {
  for (Mention mention; next_mention(&body, &mention);)
    if (mention.fallback.data && span_equal(mention.name, name))
      return mention.fallback;
  return (Span){NULL, 0};
}

GPtrArray *parameters_as_options(const char *body) {
  GPtrArray *options = help_text_take_options(&(Span){"", 0});
  const char *at = body;
  for (Mention mention; next_mention(&at, &mention);) {
    if (!mention.fallback.data || default_of(body, mention.name).data != mention.fallback.data)
      continue;
    PassOption *option = g_new(PassOption, 1);
    *option = (PassOption){.name = span_copy(mention.name),
                           .type = g_strdup("string"),
                           .help = g_strdup_printf("%.*s by default", SPAN_ARGS(mention.fallback)),
                           .values = json_object()};
    g_ptr_array_add(options, option);
  }
  return options;
}

static char *fill(const char *body, const char *part, const char *options, bool unquotes) {
  GString *out = g_string_new(NULL);
  const char *copied = part;
  for (Mention mention; next_mention(&part, &mention);) {
    Span chosen = mention.fallback.data ? mention.fallback : default_of(body, mention.name);
    if (!chosen.data)
      continue;
    Span rest = span_of(options), name, value;
    while (options_next(&rest, &name, &value))
      if (span_equal(name, mention.name))
        chosen = unquotes ? option_unquote(value) : value;
    text_append(span_between(copied, mention.whole.data), out);
    text_append(chosen, out);
    copied = part;
  }
  return g_string_free(g_string_append(out, copied), false);
}

char *parameters_fill_script(const char *body, const char *options) {
  return fill(body, body, options, true);
}

char *parameters_fill_pipeline(const char *body, const char *part, const char *options) {
  return fill(body, part, options, false);
}
