// Commands that say what there is: help, passes and dialects.
#include "lib/lower/suggest.h"
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/op_manual.h"
#include "lib/session/steps.h"
#include "repl/commands/commands.h"
#include "repl/view/terminal.h"

static void print_wrapped(const char *text, int indent) {
  g_autofree char *wrapped = terminal_wrap(text, indent, indent);
  output_printf(STYLE_PLAIN, "%*s%s\n", indent, "", wrapped);
}

/// A name in a column of its own, and a text beside it.
static void print_entry(Style style, int indent, int width, const char *name, const char *text) {
  output_printf(style, "%*s%-*s ", indent, "", width, name);
  output_wrapped(STYLE_PLAIN, indent + MAX(width, (int)strlen(name)) + 1, indent + width + 1, text);
}

static void show_first_commands(void) {
  static const struct {
    const char *question, *usage, *answer;
  } rows[] = {
      {"How do I run passes?", "load FILE", "Take a module, a lit test or a log"},
      {NULL, "add PASS", "Append passes; Tab completes their names"},
      {NULL, "run", "Print the result; only new steps are run"},
      {NULL, "undo", "Take back the last change"},
      {"What did they do?", "list", "The steps, with their op counts and times"},
      {NULL, "diff [N]", "What step N changed"},
      {NULL, "blame OP", "Which step and pattern made this op"},
      {NULL, "browse", "Walk through the steps and their rewrites"},
      {"Which passes do I need?", "suggest", "Those that change this IR"},
      {NULL, "lower", "Find a way down to LLVM"},
      {"Is the result right?", "check", "Find the step that changes what the program does"},
      {NULL, "reduce", "Shrink a crash or a miscompile to a few lines"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
    if (rows[i].question)
      output_printf(STYLE_STRONG, "%s\n", rows[i].question);
    print_entry(STYLE_SYMBOL, 2, 10, rows[i].usage, rows[i].answer);
  }
  output_printf(STYLE_FAINT,
                "\n`help all` lists every command. `help NAME` describes a command, a pass or\n"
                "an op. For your own project, see --opt and --record in `mlirsh --help`.\n");
}

static json_t *command_to_json(const CommandSyntax *syntax) {
  g_autofree char *usage = syntax_usage(syntax);
  json_t *parameters = json_array();
  for (const Param *param = syntax->params; param->key; param++)
    json_array_append_new(parameters,
                          json_pack("{ss ss* ss* ss}", "name", param->key, "flag", param->flag,
                                    "label", param->label, "help", param->help));
  return json_pack("{ss ss ss ss* ss so}", "name", syntax->name, "usage", usage, "summary",
                   syntax->summary, "details", syntax->details, "example", syntax->example,
                   "parameters", parameters);
}

/// The result has them all, even if they are not shown.
static void list_all_commands(bool shows) {
  json_t *commands = json_array();
  for (const CommandFamily *family = command_installed_families(); family->title; family++) {
    if (shows)
      output_printf(STYLE_STRONG, "%s\n", family->title);
    for (const Command *const *list = family->lists; *list; list++)
      for (const Command *command = *list; command->syntax.name; command++) {
        if (shows)
          print_entry(STYLE_SYMBOL, 2, 12, command->syntax.name, command->syntax.summary);
        json_t *entry = command_to_json(&command->syntax);
        json_object_set_new(entry, "family", json_string(family->title));
        json_array_append_new(commands, entry);
      }
  }
  output_result("commands", commands);
}

static void describe_command(const CommandSyntax *syntax) {
  g_autofree char *usage = syntax_usage(syntax);
  g_autofree char *text = g_strconcat(syntax->summary, ". ", syntax->details, NULL);
  output_wrapped(STYLE_STRONG, 0, 4, usage);
  print_wrapped(g_strchomp(text), 2);
  for (const Param *param = syntax->params; param->key; param++)
    if (param->flag || param->label)
      print_entry(STYLE_PLAIN, 4, 12, param->flag ?: param->label, param->help);
  output_printf(STYLE_PLAIN, "  Example: %s\n", syntax->example);
  output_result("command", command_to_json(syntax));
}

static json_t *describe_option(const PassOption *option, const char *defaults) {
  g_autofree char *standard = NULL;
  Span rest = span_of(defaults ?: ""), name, value;
  while (!standard && options_next(&rest, &name, &value))
    standard = span_is(name, option->name) && value.length ? span_copy(value) : NULL;
  output_printf(STYLE_VALUE, "  %s=<%s>", option->name, option->type);
  output_printf(STYLE_FAINT, standard ? "  (default: %s)\n" : "\n", standard);
  print_wrapped(option->help, 6);
  const char *choice = NULL;
  json_t *help = NULL;
  json_object_foreach (option->values, choice, help) {
    g_autofree char *name = g_strconcat(choice, ":", NULL);
    print_entry(STYLE_PLAIN, 8, 1, name, json_string_value(help));
  }
  return json_pack("{so ss so ss* sO}", "name", json_text(option->name), "type", option->type,
                   "help", json_text(option->help), "default", standard, "values", option->values);
}

static void describe_pass(Session *session, const PassEntry *entry) {
  const GPtrArray *options = catalog_options(entry);
  g_autofree char *defaults =
      options->len && !entry->is_pipeline ? session_default_options(session, entry->name) : NULL;
  const char *anchor = catalog_anchor(entry);
  output_printf(STYLE_STRONG, "%s\n", entry->name);
  print_wrapped(entry->description, 2);
  if (entry->is_pipeline)
    output_printf(STYLE_PLAIN, "  A pipeline; `expand` replaces it by its passes.\n");
  else
    output_printf(STYLE_PLAIN, "  Runs on: %s\n",
                  !*anchor ? "any op, such as " MODULE_OP
                  : strcmp(anchor, ANY_OP) == 0
                      ? "the ops with a certain interface, inside any(...)"
                      : anchor);
  output_printf(STYLE_STRONG, options->len ? "Options\n" : "No options.\n");
  json_t *described = json_array();
  EACH (const PassOption, option, options)
    json_array_append_new(described, describe_option(option, defaults));
  output_result("pass",
                json_pack("{so so ss so}", "name", json_text(entry->name), "description",
                          json_text(entry->description), "anchor", anchor, "options", described));
}

static void name_passes_for(const char *op) {
  g_autoptr(GPtrArray) passes = suggest_first_passes(op);
  g_autofree char *list = g_strjoinv(", ", (char **)passes->pdata);
  g_autofree char *text = g_strdup_printf(
      "\n%s%s%s`suggest %s` says which remove it from the loaded module.",
      *list ? "`suggest` tries these passes first: " : "", list, *list ? ".\n" : "", op);
  output_wrapped(STYLE_FAINT, 0, 2, text);
  output_result("passes", json_from_strings((const char *const *)passes->pdata));
}

/// False if the subject is no upstream op or dialect.
static bool describe_ops(const GPtrArray *manual, const char *subject) {
  json_t *ops = json_array();
  EACH (const OpEntry, entry, manual) {
    bool is_named = strcmp(entry->name, subject) == 0;
    if (!is_named &&
        !(g_str_has_prefix(entry->name, subject) && entry->name[strlen(subject)] == '.'))
      continue;
    g_autofree char *text = is_named ? op_manual_describe(entry) : NULL;
    if (is_named) {
      output_printf(STYLE_STRONG, "%s\n", entry->name);
      output_wrapped(STYLE_PLAIN, 0, 0, text);
    } else {
      print_entry(STYLE_STRONG, 0, 32, entry->name, entry->summary);
    }
    json_array_append_new(ops, json_pack("{so so so*}", "name", json_text(entry->name), "summary",
                                         json_text(entry->summary), "description",
                                         text ? json_text(text) : NULL));
    if (is_named) {
      name_passes_for(subject);
      break;
    }
  }
  bool is_found = json_array_size(ops);
  output_result("ops", ops);
  return is_found;
}

static bool help(Shell *shell, json_t *arguments, GError **error) {
  const char *subject = json_get_string(arguments, "subject");
  if (!subject || strcmp(subject, "all") == 0) {
    if (!subject)
      show_first_commands();
    list_all_commands(subject);
    return true;
  }
  const Command *command = command_find(span_of(subject));
  const PassEntry *entry = catalog_find(subject + strspn(subject, "-"));
  if (command)
    describe_command(&command->syntax);
  if (entry)
    describe_pass(&shell->session, entry);
  if (command || entry)
    return true;
  const GPtrArray *manual = op_manual_entries(error);
  if (!manual || describe_ops(manual, subject))
    return manual;
  g_autoptr(GPtrArray) ops = g_ptr_array_new();
  EACH (const OpEntry, op, manual)
    g_ptr_array_add(ops, op->name);
  g_autofree char *hint =
      strchr(subject, '.') ? text_did_you_mean(subject, ops) : command_did_you_mean(subject);
  g_autofree char *pass_hint = !*hint ? catalog_did_you_mean(subject) : NULL;
  return fail(error, FAILURE_USAGE, "'%s' is no command or pass, and no op or dialect of MLIR%s",
              subject, pass_hint ?: hint);
}

static bool passes(Shell *shell G_GNUC_UNUSED, json_t *arguments, GError **error G_GNUC_UNUSED) {
  g_autofree const char **words = json_to_strings(json_object_get(arguments, "words"));
  json_t *found = json_array();
  const GPtrArray *all = catalog_all();
  EACH (const PassEntry, entry, all) {
    bool matches = true;
    EACH_STRING (word, words)
      matches &= strcasestr(entry->name, word) || strcasestr(entry->description, word);
    if (!matches)
      continue;
    print_entry(STYLE_STRONG, 0, 40, entry->name, entry->description);
    json_array_append_new(found, json_pack("{so so}", "name", json_text(entry->name), "description",
                                           json_text(entry->description)));
  }
  if (!json_array_size(found))
    output_confirm("no pass matches");
  output_result("passes", found);
  return true;
}

static bool dialects(Shell *shell G_GNUC_UNUSED, json_t *arguments G_GNUC_UNUSED,
                     GError **error G_GNUC_UNUSED) {
  g_autoptr(GPtrArray) names = catalog_dialects();
  g_ptr_array_sort(names, text_compare);
  json_t *list = json_array();
  EACH (const char, name, names) {
    output_printf(STYLE_PLAIN, "%s\n", name);
    json_array_append_new(list, json_text(name));
  }
  output_result("dialects", list);
  return true;
}

const Command help_commands[] = {
    {
        .syntax.name = "passes",
        .syntax.summary =
            "List the passes and pipelines, or those whose name or description has each WORD",
        .syntax.example = "passes bufferize",
        .syntax.params = {{.key = "words",
                           .kind = PARAM_PASS,
                           .label = "WORD",
                           .help = "What to search for",
                           .optional = true,
                           .repeated = true}},
        .traits = CHANGES_NOTHING,
        .run = passes,
    },
    {
        .syntax.name = "dialects",
        .syntax.summary = "List the dialects",
        .syntax.example = "dialects",
        .traits = CHANGES_NOTHING,
        .run = dialects,
    },
    {
        .syntax.name = "help",
        .syntax.summary =
            "List the first commands or all, or describe a command, pass, op or dialect",
        .syntax.example = "help canonicalize",
        .syntax.params = {{.key = "subject",
                           .kind = PARAM_SUBJECT,
                           .label = "all|COMMAND|PASS|OP",
                           .help = "What to describe",
                           .optional = true}},
        .traits = CHANGES_NOTHING,
        .run = help,
    },
    {0},
};
