#include "completions/complete.h"

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/op_manual.h"
#include "lib/protocol/topics.h"
#include "lib/session/place.h"
#include "lib/support/file.h"
#include "lib/support/json.h"

/// Ends the line, so that the word being completed is there even when it is still empty.
#define CURSOR "\x01"

/// A path follows this word of `ir-printing`.
#define FOLDER_WORD "dir="

typedef struct {
  const GPtrArray *commands;
  Session *session;
  const char *line;
  const char *previous; // The argument before the word.
} Context;

static void offer_words(Candidates *candidates, const char *const *words) {
  EACH_STRING (word, words)
    candidates_offer(candidates, word, NULL, g_str_has_suffix(word, "=") ? '\0' : ' ');
}

static void offer_commands(Candidates *candidates, const GPtrArray *commands) {
  EACH (const CommandSyntax, command, commands)
    candidates_offer(candidates, command->name, command->summary, ' ');
}

/// `typed` is the word without its quotes. Names are offered in the quoting that it started in.
static void offer_files_ending(Candidates *candidates, const char *typed, const char *ending) {
  size_t stem = strrchr(typed, '/') ? strrchr(typed, '/') + 1 - typed : 0;
  g_autofree char *folder = g_strndup(typed, stem);
  g_autofree char *real_folder = file_expand_home(stem ? folder : ".");
  g_autoptr(GDir) listing = g_dir_open(real_folder, 0, NULL);
  char quote = *candidates->word && strchr("\"'", *candidates->word) ? *candidates->word : '\0';
  for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
    if (!g_str_has_prefix(name, typed + stem) ||
        (*name == '.' && !g_str_has_prefix(typed + stem, ".")))
      continue;
    g_autofree char *path = g_build_filename(real_folder, name, NULL);
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!is_folder && !g_str_has_suffix(name, ending))
      continue;
    g_autoptr(GString) text = g_string_append(g_string_new(folder), name);
    EACH_STRING (special, STRINGS("\\", " ", "\"", "'")) {
      g_autofree char *escaped = g_strconcat("\\", special, NULL);
      if (!quote)
        g_string_replace(text, special, escaped, 0);
    }
    if (quote)
      g_string_prepend_c(text, quote);
    g_string_append(text, is_folder ? "/" : "");
    candidates_offer(candidates, text->str, NULL, is_folder ? '\0' : quote ?: ' ');
  }
}

static void offer_files(Candidates *candidates, const char *typed) {
  offer_files_ending(candidates, typed, "");
}

/// Tab never runs a pass for the first time: it looks at the last IR that is known.
static int known_step(Session *session) {
  return place_last_computed(session, session->plan);
}

static void offer_symbols(Candidates *candidates, Session *session) {
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "listing symbols", 0);
  g_auto(Reply) reply = {0};
  g_autoptr(GError) ignored = NULL;
  Question question = QUESTION(symbols, session->plan, known_step(session), NULL);
  if (question.step < 0 || !engine_ask(session->engine, &question, &reply, &ignored))
    return;
  const char *name = NULL;
  json_t *op = NULL;
  json_object_foreach (REPLY(symbols, &reply)->ops, name, op) {
    g_autofree char *text = g_strdup_printf(strchr(name, ' ') ? "@\"%s\"" : "@%s", name);
    candidates_offer(candidates, text, json_string_value(op), ' ');
  }
}

/// Only after a dialect's dot, since there are thousands.
static void offer_described_ops(Candidates *candidates) {
  const GPtrArray *manual = strchr(candidates->word, '.') ? op_manual_entries(NULL) : NULL;
  for (guint i = 0; manual && i < manual->len; i++) {
    const OpEntry *entry = manual->pdata[i];
    candidates_offer(candidates, entry->name, entry->summary, ' ');
  }
}

static void offer_ops(Candidates *candidates, Session *session) {
  int known = known_step(session);
  g_autoptr(GPtrArray) results =
      known < 0 ? g_ptr_array_new() : engine_results(session->engine, session->plan, known);
  EACH (const StepResult, result, results) {
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach (result->census->ops, name, count)
      candidates_offer(candidates, name, NULL, ' ');
  }
}

static void offer_steps(Candidates *candidates, const Plan *plan, const Param *param) {
  int last = plan_length(plan) + (param->kind == PARAM_NEW_STEP);
  for (int number = param->kind == PARAM_STEP || param->kind == PARAM_PLACE ? 0 : 1; number <= last;
       number++) {
    g_autofree char *text = g_strdup_printf("%d", number);
    candidates_offer(candidates, text,
                     number == 0                  ? "the source"
                     : number > plan_length(plan) ? "at the end"
                                                  : plan_step(plan, number)->text,
                     ' ');
  }
}

static void offer_marks(Candidates *candidates, const Session *session) {
  g_autoptr(GPtrArray) names = session_mark_names(session);
  EACH (const char, name, names)
    candidates_offer(candidates, name, "a mark", ' ');
}

static void offer_dialects(Candidates *candidates) {
  g_autoptr(GPtrArray) names = catalog_dialects();
  EACH (const char, name, names)
    candidates_offer(candidates, name, NULL, ' ');
}

static void offer_values(Candidates *candidates, const Context *context, const Argument *argument) {
  Session *session = context->session;
  const Param *param = argument->param;
  offer_words(candidates, param->words);
  switch (param->kind) {
  case PARAM_PLACE:
    offer_marks(candidates, session);
    G_GNUC_FALLTHROUGH;
  case PARAM_STEP:
  case PARAM_OLD_STEP:
  case PARAM_NEW_STEP:
    offer_steps(candidates, session->plan, param);
    break;
  case PARAM_MARK:
    offer_marks(candidates, session);
    break;
  case PARAM_FILE:
    offer_files(candidates, argument->value ?: "");
    break;
  case PARAM_LITERAL:
    if (*candidates->word || strchr(context->line, '@')) // Otherwise the function comes first.
      offer_files_ending(candidates, argument->value ?: "", ".npy");
    break;
  case PARAM_SYMBOL:
    offer_symbols(candidates, session);
    break;
  case PARAM_SETTING:
    for (const SettingInfo *info = setting_table; info->name; info++)
      candidates_offer(candidates, info->name, info->help, ' ');
    break;
  case PARAM_SETTING_VALUE:
    if (setting_find(context->previous, NULL))
      offer_words(candidates, setting_words(setting_find(context->previous, NULL)));
    break;
  case PARAM_TOPIC:
    for (const Topic *topic = own_topics; topic->name; topic++)
      candidates_offer(candidates, topic->name, topic->help, ' ');
    break;
  case PARAM_OP:
    offer_ops(candidates, session);
    break;
  case PARAM_DIALECT:
    offer_dialects(candidates);
    break;
  case PARAM_ANCHOR:
    complete_anchors(candidates, ' ');
    break;
  case PARAM_SUBJECT:
    offer_commands(candidates, context->commands);
    candidates_offer(candidates, "all", "List every command", ' ');
    offer_described_ops(candidates);
    G_GNUC_FALLTHROUGH;
  case PARAM_PASS:
    complete_passes(candidates, "", ' ');
    break;
  default:
    break;
  }
}

static Candidates *complete_rest(const Context *context, const Param *param, const char *start) {
  int number = 0;
  const Plan *plan = context->session->plan;
  if (param->kind == PARAM_OPTION && text_to_int(context->previous, 1, plan_length(plan), &number))
    return complete_options(context->line, start, plan_step(plan, number)->name);
  if (param->kind == PARAM_PIPELINE && *start != '!' && *start != '<')
    return complete_pipeline(context->line, start);
  const char *word = strrchr(start, ' ') ? strrchr(start, ' ') + 1 : start;
  Candidates *candidates = candidates_new(context->line, word);
  if (param->kind != PARAM_OPTION)
    offer_files(candidates, word);
  return candidates;
}

static Candidates *complete_argument(Context *context, const CommandSyntax *command) {
  g_autofree char *marked = g_strconcat(context->line, CURSOR, NULL);
  ArgumentReader reader = syntax_reader(command, marked);
  g_auto(Argument) argument = {0};
  g_autofree char *previous = g_strdup("");
  while (syntax_next(&reader, &argument) && *span_end(argument.raw)) {
    g_free(previous);
    previous = g_strdup(argument.value ?: "");
  }
  context->previous = previous;
  const char *start = context->line + (argument.raw.data - marked);
  if (argument.value)
    g_strdelimit(argument.value, CURSOR, '\0');
  if (argument.param && argument.param->kind >= PARAM_PIPELINE)
    return complete_rest(context, argument.param, start);

  if (argument.value && argument.param && argument.param->words &&
      g_strv_contains(argument.param->words, FOLDER_WORD) && g_str_has_prefix(start, FOLDER_WORD)) {
    Candidates *files = candidates_new(context->line, start + strlen(FOLDER_WORD));
    offer_files(files, argument.value + strlen(FOLDER_WORD));
    return files;
  }
  Candidates *candidates = candidates_new(context->line, start);
  if (argument.param && *start != '-')
    offer_values(candidates, context, &argument);
  bool nothing_else = !*start && !candidates->list->len;
  if (nothing_else && syntax_param_of_kind(command, PARAM_SYMBOL))
    offer_symbols(candidates, context->session);
  for (const Param *param = command->params; param->key; param++)
    if (param->flag &&
        (*start == '-' || (nothing_else && !(argument.param && argument.param->flag))))
      candidates_offer(candidates, param->flag, param->help, param->flag[1] == '-' ? ' ' : '\0');
  return candidates;
}

Candidates *complete_line(const GPtrArray *commands, Session *session, const char *line) {
  Span name = syntax_command_name(line);
  Context context = {commands, session, line, ""};
  EACH (const CommandSyntax, command, commands)
    if (*span_end(name) && span_is(name, command->name))
      return candidates_finish(complete_argument(&context, command));
  Candidates *candidates = candidates_new(line, name.data);
  if (!*span_end(name))
    offer_commands(candidates, commands);
  return candidates_finish(candidates);
}
