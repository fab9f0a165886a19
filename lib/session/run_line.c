#include "lib/session/run_line.h"

#include "lib/lit/lit.h"
#include "lib/lit/log.h"
#include "lib/pipeline/command_line.h"
#include "lib/session/define.h"
#include "lib/session/lit_check.h"
#include "lib/session/load.h"
#include "lib/session/steps.h"
#include "lib/support/file.h"
#include "lib/support/json.h"

bool run_line_choose(Source *source, Span file, GError **error) {
  g_autofree char *folder = g_path_get_dirname(source->path ?: "");
  g_autoptr(GPtrArray) commands = lit_run_lines(file, folder);
  int wanted = source->choice.run;
  if (wanted > (int)commands->len)
    return fail(error, FAILURE_USAGE, "%s has %u RUN line%s", source->name, commands->len,
                PLURAL(commands->len));
  if (!commands->len)
    return true;
  guint next = MAX(wanted, 1);
  const char *chosen = commands->pdata[next - 1],
             *following = next < commands->len ? commands->pdata[next] : "";
  // The next line may be the one that checks what this one wrote to a file.
  bool checked_later =
      !strstr(chosen, "FileCheck") && (g_str_has_prefix(following, "FileCheck") ||
                                       g_str_has_prefix(following, "cat %t | FileCheck"));
  source->run_line = g_strconcat(chosen, checked_later ? " | " : NULL, following, NULL);
  return true;
}

bool run_line_parse_test(Session *session, const Plan *plan, GError **error) {
  g_autoptr(GError) failure = NULL;
  if (session_parse(session, plan, &failure))
    return true;
  g_auto(CommandLine) line = {0};
  Span text = span_of_bytes(plan->source->bytes);
  if (failure_kind(failure) != FAILURE_PARSE || lit_part_count(text) > 1 ||
      !command_line_parse(plan->source->run_line ?: "", NULL, true, &line, NULL) ||
      !(line.expects_failure ||
        (command_line_flag(&line, "verify-diagnostics") && span_find(text, "expected-error"))))
    return fail_with(error, &failure);
  session_warn(session,
               "this part is not valid MLIR, as its test expects; only filecheck can use it");
  return true;
}

/// The values that the flags of a RUN line give to settings.
static json_t *settings_from_flags(const CommandLine *line, GError **error) {
  g_autoptr(json_t) values = json_object();
  for (const SettingInfo *info = setting_table; info->name; info++) {
    const char *given = info->flag ? command_line_flag(line, info->flag) : NULL;
    Settings scratch = settings_defaults;
    if (!given)
      continue;
    if (!setting_set(&scratch, info, *given ? given : "on", error))
      return NULL;
    g_autofree char *value = setting_get(&scratch, info);
    json_object_set_new(values, info->name, json_string(value));
  }
  return g_steal_pointer(&values);
}

Plan *run_line_plan(Session *session, Source *source, GError **error) {
  g_auto(CommandLine) line = {0};
  if (!command_line_parse(source->run_line, MODULE_OP, session_accepts_any_dialect(session), &line,
                          error) ||
      !session_check_steps(session, MODULE_OP, line.steps, error) ||
      !(source->settings = source->settings ?: settings_from_flags(&line, error)))
    return NULL;
  session_use_settings_of(session, source);
  g_autofree char *ignored = lit_check_unfollowed(&line);
  if (*ignored)
    session_warn(session, "`run` ignores these parts of the RUN line:%s", ignored);
  if (!line.flags->len && !line.steps->len)
    session_warn(session, "that RUN line does not run mlir-opt, so there are no steps");
  g_autoptr(Plan) plan = plan_new(source, MODULE_OP, line.steps);
  return run_line_parse_test(session, plan, error) ? g_steal_pointer(&plan) : NULL;
}
