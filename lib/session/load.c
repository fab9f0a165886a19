#include "lib/session/load.h"

#include <signal.h>

#include "lib/lit/lit.h"
#include "lib/lit/log.h"
#include "lib/pipeline/command_line.h"
#include "lib/session/define.h"
#include "lib/session/steps.h"
#include "lib/support/file.h"
#include "lib/support/json.h"

char *load_split_line(const char *argument, int *line) {
  char *path = g_strdup(argument);
  for (int fields = 0; fields < 2 && !g_file_test(path, G_FILE_TEST_EXISTS); fields++) {
    char *colon = strrchr(path, ':');
    if (!colon || !text_to_int(colon + 1, 1, G_MAXINT, line))
      break;
    *colon = '\0';
  }
  return path;
}

static bool looks_like_llvm_ir(Span text) {
  Span line;
  for (int count = 0; count < 50 && span_next_line(&text, &line); count++)
    EACH_STRING (start, STRINGS("BC\xc0\xde", "; ModuleID", "source_filename", "target datalayout",
                                "target triple", "define ", "declare "))
      if (span_starts_with(line, start))
        return true;
  return false;
}

static void advise_on_parse_failure(const Source *source, GError **error) {
  Span text = span_of_bytes(source->bytes);
  const char *cause = failure_detail(*error)->cause;
  int parts = source_is_bytecode(source) ? 1 : lit_part_count(text);
  if (looks_like_llvm_ir(text))
    failure_advise(error, "this is LLVM IR; mlir-translate --import-llvm turns it into MLIR");
  else if (span_find(text, "IR Dump After"))
    failure_advise(error, "this is a log of IR dumps; open it with load --log");
  else if (parts > 1)
    failure_advise(
        error, "it is a split file of %d parts; load one with --chunk K, or as FILE:LINE", parts);
  if (strstr(cause, "unregistered dialect") || strstr(cause, "' not found for custom op") ||
      strstr(cause, "is unknown"))
    failure_advise(error,
                   "that dialect is not loaded: use --load-dialect-plugin, --irdl-file or --opt "
                   "TOOL, or for generic form --allow-unregistered-dialect");
}

json_t *session_parse(Session *session, const Plan *plan, GError **error) {
  json_t *review = engine_census(session->engine, plan, 0, error);
  if (!review && failure_kind(*error) == FAILURE_PARSE)
    advise_on_parse_failure(plan->source, error);
  else if (!review && failure_detail(*error)->signal == SIGSEGV)
    failure_advise(
        error,
        "MLIR's parser does that when nesting is thousands of levels deep, or bytecode is damaged");
  return review;
}

static bool choose_run_line(Source *source, Span file, GError **error) {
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
      !strstr(chosen, "FileCheck") && strstr(following, "FileCheck") &&
      (g_str_has_prefix(following, "FileCheck") || g_str_has_prefix(following, "cat %t"));
  source->run_line = g_strconcat(chosen, checked_later ? " | " : NULL, following, NULL);
  return true;
}

static Source *read_source(Session *session, const char *path, SourceChoice choice,
                           GError **error) {
  g_autoptr(GBytes) file = file_read(path, error);
  if (!file)
    return NULL;
  bool is_stdin = strcmp(path, "-") == 0;
  const char *name = is_stdin ? "<stdin>" : path;
  GBytes *bytes = choice.line || choice.chunk ? lit_part(span_of_bytes(file), name, choice, error)
                                              : g_bytes_ref(file);
  if (!bytes)
    return NULL;
  g_autoptr(Source) source = source_new(name, bytes);
  source->path = is_stdin ? NULL : g_strdup(path);
  source->choice = choice;
  if (!choice.log && !source_is_bytecode(source) &&
      !choose_run_line(source, span_of_bytes(file), error))
    return NULL;
  // The same bytes again keep everything that was computed from them.
  if (!choice.log && source_equal(source, session->plan->source))
    return source_ref(session->plan->source);
  return g_steal_pointer(&source);
}

static bool is_honoured(const char *flag) {
  g_autofree char *name = g_strndup(flag + 2, strcspn(flag + 2, "="));
  for (const SettingInfo *info = setting_table; info->name; info++)
    if (g_strcmp0(info->flag, name) == 0)
      return true;
  return g_strv_contains(
      STRINGS("o", "split-input-file", "verify-diagnostics", "mlir-disable-threading"), name);
}

static void warn_of_ignored_flags(Session *session, const CommandLine *line) {
  g_autoptr(GString) ignored = g_string_new(NULL);
  EACH (const char, flag, line->flags)
    if (g_str_has_prefix(flag, "--") && !is_honoured(flag))
      g_string_append_printf(ignored, " %s", flag);
  if (ignored->len)
    session_warn(session, "these flags of the RUN line are ignored:%s", ignored->str);
  if (!line->flags->len && !line->steps->len)
    session_warn(session, "that RUN line does not run mlir-opt, so there are no steps");
}

static bool take_flags(Session *session, const CommandLine *line, GError **error) {
  for (const SettingInfo *info = setting_table; info->name; info++) {
    const char *value = info->flag ? command_line_flag(line, info->flag) : NULL;
    if (value && !setting_set(&session->settings, info, *value ? value : "on", error))
      return false;
  }
  return true;
}

static Plan *plan_from_run_line(Session *session, const Source *source, GError **error) {
  g_auto(CommandLine) line = {0};
  if (!command_line_parse(source->run_line, MODULE_OP, session_accepts_any_dialect(session), &line,
                          error) ||
      !session_check_steps(session, MODULE_OP, line.steps, error) ||
      !take_flags(session, &line, error))
    return NULL;
  warn_of_ignored_flags(session, &line);
  g_autoptr(Plan) plan = plan_new(source, MODULE_OP, line.steps);
  g_autoptr(GError) failure = NULL;
  if (session_parse(session, plan, &failure))
    return g_steal_pointer(&plan);
  // A test of the parser or verifier is loaded all the same, for `filecheck`.
  if (failure_kind(failure) != FAILURE_PARSE || !command_line_flag(&line, "verify-diagnostics") ||
      !span_find(span_of_bytes(source->bytes), "expected-error") ||
      lit_part_count(span_of_bytes(source->bytes)) > 1) {
    fail_with(error, &failure);
    return NULL;
  }
  session_warn(session,
               "this part is not valid MLIR, as its test expects; only filecheck can use it");
  return g_steal_pointer(&plan);
}

static void take_reproducer(Session *session, Plan **plan, const json_t *entries) {
  const char *pipeline = json_get_string(entries, "pipeline");
  if (!pipeline)
    return;
  const char *anchor = g_str_has_prefix(pipeline, ANY_OP "(") ? ANY_OP : MODULE_OP;
  g_autoptr(GError) failure = NULL;
  g_autoptr(GPtrArray) steps = session_read_steps(session, pipeline, anchor, &failure);
  if (!steps) {
    session_warn(session, "the module is loaded without the reproducer's pipeline: %s",
                 failure->message);
    return;
  }
  plan_replace(plan, plan_new((*plan)->source, anchor, steps));
  if (g_strcmp0(json_get_string(entries, "verify_each"), "false") == 0 &&
      session->settings.verifier)
    session_warn(session,
                 "the reproducer was made with the verifier off; `verifier off` does the same");
}

static Plan *plan_with_source(Session *session, const Source *source, bool reloading,
                              GError **error) {
  const Plan *old = session->plan;
  g_autoptr(Plan) plan = plan_new(source, old->anchor, plan_is_log(old) ? NULL : old->steps);
  const json_t *review = session_parse(session, plan, error);
  if (!review)
    return NULL;
  if (!reloading)
    take_reproducer(session, &plan, json_object_get(review, "reproducer"));
  return g_steal_pointer(&plan);
}

static bool adopt(Session *session, Source *source, bool reloading, GError **error) {
  if (!session_refresh_host(session, error))
    return false;
  Settings before = session->settings;
  g_autoptr(Plan) plan = source->choice.log ? log_read(source, error)
                         : source->choice.run && !reloading
                             ? plan_from_run_line(session, source, error)
                             : plan_with_source(session, source, reloading, error);
  if (!plan)
    session->settings = before;
  else if (!reloading || source != session->plan->source)
    session_commit(session, plan);
  return plan;
}

bool session_load_file(Session *session, const char *path, SourceChoice choice, GError **error) {
  g_autoptr(Source) source = read_source(session, path, choice, error);
  return source && adopt(session, source, false, error);
}

bool session_load_text(Session *session, const char *name, Span text, GError **error) {
  g_autoptr(Source) source = source_from_text(name, text);
  return choose_run_line(source, text, error) && adopt(session, source, false, error);
}

bool session_reload(Session *session, GError **error) {
  const Source *old = session->plan->source;
  if (!old->path && old->dumps)
    return true;
  g_autoptr(Source) source =
      old->path ? read_source(session, old->path, old->choice, error) : source_ref(old);
  return source && session_reload_definitions(session, error) &&
         adopt(session, source, true, error);
}
