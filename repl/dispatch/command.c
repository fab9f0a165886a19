#include "repl/dispatch/command.h"

#include <stdlib.h>

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/host.h"
#include "lib/session/files.h"
#include "lib/session/rewrite_lists.h"
#include "lib/session/steps.h"
#include "lib/support/file.h"

static const CommandFamily *installed_families;
static GPtrArray *installed;

const CommandFamily *command_installed_families(void) {
  return installed_families;
}

void command_install(const CommandFamily *families) {
  installed_families = families;
  installed = g_ptr_array_new();
  for (const CommandFamily *family = families; family->title; family++)
    for (const Command *const *list = family->lists; *list; list++)
      for (const Command *command = *list; command->syntax.name; command++)
        g_ptr_array_add(installed, (gpointer)command);
}

const GPtrArray *command_syntaxes(void) {
  return installed;
}

const Command *command_find(Span name) {
  const GPtrArray *all = command_syntaxes();
  EACH (const Command, command, all)
    if (span_is(name, command->syntax.name))
      return command;
  return NULL;
}

char *command_did_you_mean(const char *name) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  const GPtrArray *all = command_syntaxes();
  EACH (const CommandSyntax, syntax, all)
    g_ptr_array_add(names, (gpointer)syntax->name);
  return text_did_you_mean(name, names);
}

bool command_check_trusted(const char *what, GError **error) {
  return !host_config()->sandboxed ||
         fail(error, FAILURE_DENIED,
              "%s is not allowed unless the server is started with --mcp-allow-all", what);
}

/// The absolute path with every link resolved, as far as the path exists. Null for a dangling link.
static char *resolve_path(const char *path) {
  char *real = realpath(path, NULL);
  if (real || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
    return real;
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *name = g_path_get_basename(path);
  g_autofree char *real_folder = strcmp(folder, path) != 0 ? resolve_path(folder) : NULL;
  return real_folder ? g_canonicalize_filename(name, real_folder) : NULL;
}

bool command_check_path(const char *path, GError **error) {
  if (!host_config()->sandboxed)
    return true;
  g_autofree char *real = strlen(path) < PATH_MAX ? resolve_path(path) : NULL;
  g_autofree char *folder = realpath(".", NULL);
  g_autofree char *inside = g_build_filename(folder, "/", NULL);
  return (real && folder && g_str_has_prefix(real, inside)) ||
         command_check_trusted("a file outside the working folder", error);
}

bool command_check_needs(const Shell *shell, const char *name, unsigned traits, unsigned abilities,
                         GError **error) {
  const Plan *plan = shell->session.plan;
  if (traits & RUNS_PROGRAMS && !command_check_trusted(name, error))
    return false;
  if (!backend_require(plan_backend(plan), abilities, name, error))
    return false;
  if (traits & NEEDS_MODULE && !plan->source)
    return fail(error, FAILURE_USAGE, "no module is loaded; use load FILE first");

  return true;
}

static json_t *convert_step(const Plan *plan, const Param *param, const char *text,
                            GError **error) {
  int first = param->kind != PARAM_STEP, last = plan_length(plan) + (param->kind == PARAM_NEW_STEP);
  int number = plan_length(plan);
  if (text ? text_to_int(text, first, last, &number) : number >= first)
    return json_integer(number);
  if (last < first)
    fail(error, FAILURE_USAGE, "the pipeline has no steps");
  else
    fail(error, FAILURE_USAGE, "there is no step '%.40s'; %.1s goes from %d to %d here", text,
         param->label, first, last);
  return NULL;
}

static json_t *convert_place(Shell *shell, const Param *param, const char *text, GError **error) {
  if (text && param->kind == PARAM_STEP && place_text_is_inside(text))
    return place_parse(&shell->session, text, &shell->place, error)
               ? json_integer(shell->place.step)
               : NULL;
  json_t *number = convert_step(shell->session.plan, param, text, error);
  shell->place = (Place){shell->session.plan, (int)json_integer_value(number)};
  return number;
}

static json_t *convert(Shell *shell, const Param *param, const char *text, GError **error) {
  int number = 0;
  if (!text) // Only a step has a default.
    return convert_place(shell, param, NULL, error);
  if (param->words && g_strv_contains(param->words, text))
    return json_string(text);
  switch (param->kind) {
  case PARAM_STEP:
  case PARAM_OLD_STEP:
  case PARAM_NEW_STEP:
    return convert_place(shell, param, text, error);
  case PARAM_NUMBER:
    if (text_to_int(text, 0, G_MAXINT, &number))
      return json_integer(number);
    fail(error, FAILURE_USAGE, "%s must be a whole number, not '%.40s'", param->label, text);
    return NULL;
  case PARAM_CHOICE: {
    g_autofree char *list = g_strjoinv(", ", (char **)param->words);
    fail(error, FAILURE_USAGE, "'%.40s' is not one of: %s", text, list);
    return NULL;
  }
  case PARAM_SYMBOL:
    return json_string_nocheck(text + g_str_has_prefix(text, "@"));
  case PARAM_FILE: {
    g_autofree char *path = file_expand_home(text);
    return json_string_nocheck(path);
  }
  default:
    return json_string_nocheck(text);
  }
}

static bool convert_arguments(Shell *shell, const CommandSyntax *syntax, json_t *arguments,
                              GError **error) {
  for (const Param *param = syntax->params; param->key; param++) {
    const json_t *value = json_object_get(arguments, param->key);
    if (!value && param_is_required(param)) {
      g_autofree char *usage = syntax_usage(syntax);
      return fail(error, FAILURE_USAGE, "%s needs more; usage: %s", syntax->name, usage);
    }
    bool has_default = (param->kind == PARAM_STEP || param->kind == PARAM_OLD_STEP) &&
                       !json_object_get(arguments, "tests");
    if (value ? !json_is_string(value) : !has_default)
      continue;
    json_t *converted = convert(shell, param, json_string_value(value), error);
    if (!converted)
      return false;
    json_object_set_new(arguments, param->key, converted);
    if (param->kind == PARAM_FILE && !command_check_path(json_string_value(converted), error))
      return false;
  }
  return true;
}

void command_show_warnings(Session *session) {
  EACH (const char, warning, session->warnings)
    output_message("warning", "%s", warning);
  g_ptr_array_set_size(session->warnings, 0);
}

bool command_run(Shell *shell, const Command *command, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  session_notice_changes(session, !(command->traits & READS_ANEW));
  command_show_warnings(session);
  unsigned traits = command->traits & ~(json_object_get(arguments, "tests") ? NEEDS_MODULE : 0);
  bool ok = command_check_needs(shell, command->syntax.name, traits, command->abilities, error) &&
            convert_arguments(shell, &command->syntax, arguments, error) &&
            command->run(shell, arguments, error);
  if (command->abilities || command->traits & NEEDS_MODULE)
    session_warn_of_idle_steps(session, session->plan);
  if (!ok)
    advise_on_failure(shell, shell->subject ?: session->plan, error);
  g_clear_pointer(&shell->subject, plan_unref);
  shell->place = (Place){0};
  session_release_places(session);
  command_show_warnings(session);
  return ok;
}

static bool refuse_name(const char *line, Span name, GError **error) {
  g_autofree char *word = g_strndup(name.data, MIN(name.length, 80));
  g_autofree char *pass =
      g_strndup(word + strspn(word, "-"), strcspn(word + strspn(word, "-"), "{(,="));
  if (catalog_find(pass) || g_str_has_prefix(word, "func.func(") ||
      g_str_has_prefix(word, MODULE_OP "(") || g_str_has_prefix(word, "mlir-opt"))
    return fail(error, FAILURE_USAGE,
                "'%s' is a pass, not a command; to put it in the pipeline, type: add %.200s", pass,
                name.data);
  g_autofree char *hint = command_did_you_mean(word);
  return fail_at(error, line, name.data - line, name.length, "unknown command '%s'%s", word,
                 *hint ? hint : "; `help` lists the commands");
}

bool command_run_line(Shell *shell, const char *line, const char *body, GError **error) {
  Span name = syntax_command_name(line);
  const Command *command = command_find(span_is(name, "exit") ? span_of("quit") : name);
  if (!command)
    return refuse_name(line, name, error);
  g_autoptr(json_t) arguments = syntax_bind(&command->syntax, line, error);
  if (!arguments) {
    g_autofree char *usage = syntax_usage(&command->syntax);
    failure_advise(error, "usage: %s", usage);
    return false;
  }
  if (body)
    json_object_set_new(arguments, syntax_param_of_kind(&command->syntax, PARAM_HEREDOC)->key,
                        json_string_nocheck(body));
  return command_run(shell, command, arguments, error);
}
