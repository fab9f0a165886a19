// Completion inside a pipeline: passes at any depth or as flags, anchors, options and their values.
#include "completions/complete.h"
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/command_line.h"
#include "lib/pipeline/scanner.h"

void complete_passes(Candidates *candidates, const char *dashes, char suffix) {
  const GPtrArray *all = catalog_all();
  EACH (const PassEntry, entry, all) {
    g_autofree char *text = g_strconcat(dashes, entry->name, NULL);
    candidates_offer(candidates, text, entry->description, suffix);
  }
}

void complete_anchors(Candidates *candidates, char suffix) {
  static const char description[] = "An op to run passes on";
  // Loading every dialect takes longer than starting the shell, so only a named one is asked.
  g_autoptr(GPtrArray) ops =
      strchr(candidates->word, '.') ? catalog_anchor_ops(candidates->word) : NULL;
  if (ops) {
    EACH (const char, op, ops)
      candidates_offer(candidates, op, description, suffix);
    return;
  }
  EACH_STRING (op, STRINGS(ANY_OP, MODULE_OP, "func.func", "gpu.func", "gpu.module", "llvm.func",
                           "spirv.module"))
    candidates_offer(candidates, op, description, suffix);
}

/// The last word, where spaces inside quotes or braces end none.
static const char *last_word(const char *start, bool *in_quote) {
  Scanner scanner = {.rest = span_of(start), .rules = SCAN_QUOTES | SCAN_UNFINISHED};
  const char *word = start;
  for (const char *space; (space = scanner_next_space(&scanner));)
    word = space + 1;
  *in_quote = scanner.in_quote;
  return word;
}

static const char *after_opening(const char *value) {
  return value + (*value && strchr("\"'{", *value));
}

static Candidates *complete_text(const char *line, const char *start);

Candidates *complete_options(const char *line, const char *start, const char *pass) {
  const char *word = last_word(start, &(bool){false}), *equals = strchr(word, '=');
  const PassEntry *entry = catalog_find(pass);
  const PassOption *option =
      entry && equals ? catalog_find_option(entry, span_between(word, equals)) : NULL;
  if (option &&
      (g_str_has_suffix(option->name, "pipeline") || strcmp(option->type, "pass-manager") == 0))
    return complete_text(line, after_opening(equals + 1));
  Candidates *candidates = candidates_new(line, equals ? after_opening(equals + 1) : word);
  if (entry && !equals) {
    const GPtrArray *options = catalog_options(entry);
    EACH (const PassOption, each, options)
      candidates_offer(candidates, each->name, each->help, '=');
  } else if (option && strcmp(option->type, "bool") == 0) {
    candidates_offer(candidates, "true", NULL, '\0');
    candidates_offer(candidates, "false", NULL, '\0');
  } else if (option) {
    const char *value = NULL;
    json_t *help = NULL;
    json_object_foreach (option->values, value, help)
      candidates_offer(candidates, value, json_string_value(help), '\0');
  }
  return candidates;
}

static Candidates *complete_text(const char *line, const char *start) {
  const char *name = start, *open = start;
  Scanner scanner = {.rest = span_of(start), .rules = SCAN_UNFINISHED};
  for (const char *at; (at = scanner_next(&scanner));) {
    if (*at == '{' && scanner.braces == 1)
      open = at;
    else if (!scanner.braces && strchr(",() \t\n'\"", *at))
      name = at + 1;
  }
  if (scanner.braces > NESTING_LIMIT) // Each level would read the rest of the line again.
    return candidates_new(line, name);
  if (scanner.braces) {
    g_autofree char *pass = span_copy(span_between(name, open));
    return complete_options(line, open + 1, pass);
  }
  Candidates *candidates = candidates_new(line, name);
  complete_anchors(candidates, '(');
  complete_passes(candidates, "", '\0');
  return candidates;
}

static Candidates *complete_flags(const char *line, const char *start) {
  bool in_quote = false;
  const char *word = last_word(start, &in_quote);
  g_autofree char *dashes = g_strndup(word, MIN(2, strspn(word, "-")));
  const char *name = word + strlen(dashes), *equals = strchr(name, '=');
  if (equals) {
    g_autofree char *flag = span_copy(span_between(name, equals));
    const char *value = after_opening(equals + 1);
    return g_strv_contains(STRINGS("pass-pipeline", "p"), flag)
               ? complete_text(line, value)
               : complete_options(line, value, flag);
  }
  if (in_quote)
    return complete_text(line, word);
  Candidates *candidates = candidates_new(line, word);
  g_autofree char *pipeline = g_strconcat(*dashes ? dashes : "--", "pass-pipeline", NULL);
  complete_passes(candidates, *dashes ? dashes : "--", '\0');
  candidates_offer(candidates, pipeline, "A textual pipeline", '=');
  return candidates;
}

Candidates *complete_pipeline(const char *line, const char *start) {
  bool flags = *start == '-' || (strchr(start, ' ') && command_line_recognise(start));
  return flags ? complete_flags(line, start) : complete_text(line, start);
}
