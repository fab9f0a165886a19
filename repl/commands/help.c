// Commands that say what there is: help, passes and dialects.
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/op_manual.h"
#include "lib/session/steps.h"
#include "repl/commands/commands.h"
#include "repl/view/terminal.h"

static void print_wrapped(const char *text, int indent) {
  int room = CLAMP(terminal_size().columns - 1, 40, 100) - indent;
  while (*text) {
    size_t length = strlen(text);
    if ((int)length > room) {
      const char *space = memrchr(text, ' ', room + 1) ?: strchrnul(text, ' ');
      length = space - text;
    }
    output_printf(STYLE_PLAIN, "%*s%.*s\n", indent, "", (int)length, text);
    text += length + strspn(text + length, " ");
  }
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

static void show_commands(void) {
  json_t *commands = json_array();
  for (const CommandFamily *family = command_installed_families(); family->title; family++) {
    output_printf(STYLE_STRONG, "%s\n", family->title);
    for (const Command *const *list = family->lists; *list; list++)
      for (const Command *command = *list; command->syntax.name; command++) {
        output_printf(STYLE_PLAIN, "  %-12s %s\n", command->syntax.name, command->syntax.summary);
        json_t *entry = command_to_json(&command->syntax);
        json_object_set_new(entry, "family", json_string(family->title));
        json_array_append_new(commands, entry);
      }
  }
  output_printf(STYLE_FAINT, "`help COMMAND` and `help PASS` say more.\n");
  output_result("commands", commands);
}

static void describe_command(const CommandSyntax *syntax) {
  g_autofree char *usage = syntax_usage(syntax);
  g_autofree char *text = g_strconcat(syntax->summary, ". ", syntax->details, NULL);
  output_printf(STYLE_STRONG, "%s\n", usage);
  print_wrapped(g_strchomp(text), 2);
  for (const Param *param = syntax->params; param->key; param++)
    if (param->flag || param->label)
      output_printf(STYLE_PLAIN, "    %-12s %s\n", param->flag ?: param->label, param->help);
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
  json_object_foreach (option->values, choice, help)
    output_printf(STYLE_PLAIN, "        %s: %s\n", choice, json_string_value(help));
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

/// False if the subject is no upstream op or dialect.
static bool describe_ops(const GPtrArray *manual, const char *subject) {
  json_t *ops = json_array();
  EACH (const OpEntry, entry, manual) {
    bool is_named = strcmp(entry->name, subject) == 0;
    if (!is_named &&
        !(g_str_has_prefix(entry->name, subject) && entry->name[strlen(subject)] == '.'))
      continue;
    g_autofree char *text = is_named ? op_manual_describe(entry) : NULL;
    output_printf(STYLE_STRONG, is_named ? "%s\n" : "%-32s ", entry->name);
    output_printf(STYLE_PLAIN, "%s\n", text ?: entry->summary);
    json_array_append_new(ops, json_pack("{so so so*}", "name", json_text(entry->name), "summary",
                                         json_text(entry->summary), "description",
                                         text ? json_text(text) : NULL));
    if (is_named) {
      output_printf(STYLE_FAINT, "\n`suggest %s` lists the passes that remove it.\n", subject);
      break;
    }
  }
  bool is_found = json_array_size(ops);
  output_result("ops", ops);
  return is_found;
}

static bool help(Shell *shell, json_t *arguments, GError **error) {
  const char *subject = json_get_string(arguments, "subject");
  if (!subject) {
    show_commands();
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
    output_printf(STYLE_STRONG, "%-40s", entry->name);
    output_printf(STYLE_PLAIN, " %s\n", entry->description);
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
        .syntax.summary = "List the commands, or describe a command, a pass, an op or a dialect",
        .syntax.example = "help canonicalize",
        .syntax.params = {{.key = "subject",
                           .kind = PARAM_SUBJECT,
                           .label = "COMMAND|PASS|OP",
                           .help = "What to describe",
                           .optional = true}},
        .traits = CHANGES_NOTHING,
        .run = help,
    },
    {0},
};
