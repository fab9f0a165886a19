#include "lib/lit/run_line.h"

#include "lib/lit/text/directives.h"
#include "lib/pipeline/command_line.h"
#include "lib/pipeline/host.h"
#include "lib/session/parse.h"
#include "lib/session/steps.h"
#include "lib/support/file.h"
#include "lib/support/json.h"
#include "lib/support/regex.h"

bool run_line_choose(Source *source, Span file, GError **error) {
  g_autoptr(LitTest) test = lit_read_directives(file);
  int wanted = source->choice.run, count = test->lines.count;
  if (wanted > count)
    return fail(error, FAILURE_USAGE, "%s has %d RUN line%s", source->name, count, PLURAL(count));
  if (count)
    source->run_line =
        lit_expand_folder(test->lines.at[MAX(wanted, 1) - 1].command, source->path ?: "");
  return true;
}

bool run_line_parse_test(Session *session, const Plan *plan, GError **error) {
  g_autoptr(GError) failure = NULL;
  if (session_parse(session, plan, &failure))
    return true;
  if (failure_kind(failure) != FAILURE_PARSE)
    return fail_with(error, &failure);
  session_warn(session, "only filecheck can use this text: %s", failure->message);
  return true;
}

GPtrArray *run_line_steps(Session *session, const Source *source, GError **error) {
  g_auto(CommandLine) line = {0};
  g_autoptr(GError) failure = NULL;
  if (command_line_parse_run(source->run_line, MODULE_OP, session_accepts_any_dialect(session),
                             &line, &failure) &&
      session_check_steps(session, MODULE_OP, line.steps, &failure))
    return g_steal_pointer(&line.steps);
  if (line.expects_failure) // It may be a test of that very refusal.
    return steps_new();
  if (failure_kind(failure) == FAILURE_USAGE)
    fail(error, FAILURE_UNSUPPORTED, "cannot follow the RUN line: %s", failure->message);
  else
    fail_with(error, &failure);
  return NULL;
}

/// The values that the flags of a RUN line give to settings.
static json_t *settings_from_flags(const CommandLine *line, GError **error) {
  g_autoptr(json_t) values = json_object();
  for (const SettingInfo *info = setting_table; info->name; info++) {
    const char *given = info->flag ? command_line_flag(line, info->flag) : NULL;
    Settings scratch = settings_defaults;
    if (!given)
      continue;
    // To MLIR a limit of 0 is not "off". It elides what 1 does, since a lone element always stays.
    if (info->kind == SETTING_COUNT && strcmp(given, "0") == 0)
      given = "1";
    if (!setting_set(&scratch, info, *given ? given : "on", error))
      return NULL;
    g_autofree char *value = setting_get(&scratch, info);
    json_object_set_new(values, info->name, json_string(value));
  }
  if (json_object_get(values, "elide") && !json_object_get(values, "elide-resources"))
    json_object_set_new(values, "elide-resources", json_string("off"));
  return g_steal_pointer(&values);
}

Plan *run_line_plan(Session *session, Source *source, GPtrArray *given, GError **error) {
  g_auto(CommandLine) line = {0};
  g_autoptr(GPtrArray) steps =
      given ? g_ptr_array_ref(given) : run_line_steps(session, source, error);
  if (!steps || !command_line_parse_run(source->run_line, NULL, true, &line, error) ||
      !(source->settings = source->settings ?: settings_from_flags(&line, error)))
    return NULL;
  session_use_settings_of(session, source);
  g_autofree char *ignored = command_line_leftovers(&line, run_line_follows);
  if (*ignored)
    session_warn(session, "`run` ignores these parts of the RUN line:%s", ignored);
  if (!line.flags->len && !line.tool_flags->len && !steps->len)
    session_warn(session, "that RUN line does not run mlir-opt, so there are no steps");
  g_autoptr(Source) flagged =
      line.tool_flags->len ? source_with_tool_flags(source, line.tool_flags) : source_ref(source);
  g_autoptr(Plan) plan = plan_new(flagged, MODULE_OP, steps);
  return run_line_parse_test(session, plan, error) ? g_steal_pointer(&plan) : NULL;
}

/// A RUN line names a plugin by a substitution and its file's name.
static bool loads_present_plugin(const char *word) {
  const HostConfig *host = host_config();
  const char *file = strrchr(word, '/') ?: strchr(word, '=');
  EACH_STRING (plugin, g_str_has_prefix(word, "--load-pass-plugin=")      ? host->pass_plugins
                       : g_str_has_prefix(word, "--load-dialect-plugin=") ? host->dialect_plugins
                                                                          : NULL) {
    g_autofree char *base = g_path_get_basename(plugin);
    size_t stem = strcspn(base, ".");
    if (strcspn(file + 1, ".%") == stem && strncmp(file + 1, base, stem) == 0)
      return true;
  }
  return false;
}

bool run_line_follows(const char *word) {
  if (loads_present_plugin(word))
    return true;
  if (g_str_has_prefix(word, "| "))
    return regex_matches("[ /%](FileCheck|mlir-(cpu-)?runner|mlir-translate|cat)[^/]*$", word);
  if (!g_str_has_prefix(word, "--")) // Of the input files, only the test itself is read.
    return !g_str_has_suffix(word, ".mlir");
  g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
  for (const SettingInfo *info = setting_table; info->name; info++)
    if (g_strcmp0(info->flag, name) == 0)
      return true;
  return strcmp(word, "--split-input-file") == 0 ||
         g_strv_contains(STRINGS("o", "verify-diagnostics", "verify-roundtrip", "emit-bytecode",
                                 "mlir-disable-threading"),
                         name);
}
