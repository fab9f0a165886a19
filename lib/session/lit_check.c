#include "lib/session/lit_check.h"

#include "lib/lit/directives.h"
#include "lib/session/run_line.h"
#include "lib/support/json.h"
#include "lib/worker/lit/verdict.h"

static bool is_followed(const char *word) {
  if (g_str_has_prefix(word, "| "))
    return g_regex_match_simple("[ /%](FileCheck|mlir-(cpu-)?runner|mlir-translate|cat)[^/]*$",
                                word, G_REGEX_RAW, 0);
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

/// These have no setting, and go to MLIR as they are. None of them touches a file.
static bool is_printing_flag(const char *word) {
  return !is_followed(word) &&
         g_regex_match_simple("^--mlir-(print-(ir-(before|after|module)|skip-regions|"
                              "assume-verified|elementsattrs)|elide-resource|pretty-debuginfo)",
                              word, G_REGEX_RAW, 0);
}

static bool is_replayed(const char *word) {
  return g_str_has_prefix(word, "| ") || is_followed(word) || is_printing_flag(word);
}

char *lit_check_unfollowed(const CommandLine *line) {
  return command_line_leftovers(line, is_followed);
}

static json_t *json_bytes(GBytes *bytes) {
  Span text = span_of_bytes(bytes);
  return json_stringn_nocheck(text.data ?: "", text.length);
}

static bool mentions(const json_t *line, const char *word) {
  return strstr(json_get_string(line, "command"), word);
}

/// One RUN line, with those that prepare its temporary files and the one that checks them.
static json_t *lines_around(const json_t *lines, size_t chosen) {
  json_t *needed = json_array();
  bool shares_files = mentions(json_array_get(lines, chosen), "%t");
  for (size_t i = 0; i < json_array_size(lines); i++) {
    json_t *line = json_array_get(lines, i);
    bool checks = mentions(line, "FileCheck");
    if (i != chosen && !(shares_files && mentions(line, "%t") && (i > chosen || !checks)))
      continue;
    json_array_append(needed, line);
    if (checks)
      break;
  }
  return needed;
}

/// Whether the source and the pipeline are still those of the test.
static bool is_as_loaded(Session *session) {
  const Plan *plan = session->plan;
  if (!plan->source->file || !plan->source->run_line)
    return false;
  g_autoptr(GError) refusal = NULL;
  g_autoptr(GPtrArray) steps = run_line_steps(session, plan->source, &refusal);
  if (!steps)
    return false;
  g_autoptr(Plan) original = plan_new(NULL, MODULE_OP, steps);
  g_autofree char *wanted = plan_pipeline_text(original);
  g_autofree char *present = plan_pipeline_text(plan);
  return strcmp(wanted, present) == 0;
}

/// The recipe with which the session's pipeline stands in for the *-opt programs of a command.
static json_t *stand_in(Session *session, const char *command, GError **error) {
  g_auto(CommandLine) line = {0};
  if (!command_line_parse_run(command, NULL, true, &line, error))
    return NULL;
  g_autofree char *ignored = command_line_leftovers(&line, is_replayed);
  if (*ignored || !line.flags->len) {
    fail(error, FAILURE_UNSUPPORTED,
         "the pipeline is not the RUN line's, and cannot take its place %s%s",
         *ignored ? "along with" : "without an mlir-opt", ignored);
    return NULL;
  }
  json_t *flags = json_array();
  EACH (const char, flag, line.flags)
    if (is_printing_flag(flag))
      json_array_append_new(flags, json_text(flag));
  const char *level = command_line_flag(&line, "verify-diagnostics");
  json_t *recipe = plan_recipe(session->plan, 0, plan_length(session->plan));
  json_object_update_new(recipe,
                         json_pack("{so so sb sb sb}", "style", session_style(session, true, false),
                                   "flags", flags, "verifies", level != NULL, "only-expected",
                                   g_strcmp0(level, "only-expected") == 0, "merges-errors",
                                   line.merges_errors));
  return recipe;
}

/// The RUN line that a text without one is taken to have.
static char *implied_command(const Source *source, GError **error) {
  Span text = source_is_bytecode(source) ? span_of("") : span_of_bytes(source->bytes);
  bool checks = lit_uses_prefix(text, "CHECK"),
       expects =
           g_regex_match_simple("expected-(error|warning|note|remark)", text.data, G_REGEX_RAW, 0);
  if (checks || expects)
    return g_strconcat("mlir-opt %s", expects ? " -verify-diagnostics" : "",
                       checks ? " | FileCheck %s --enable-var-scope=false" : "", NULL);
  fail(error, FAILURE_USAGE, "%s%s has no CHECK lines, and no expected diagnostics",
       source->choice.chunk ? "this part of " : "", source->name);
  return NULL;
}

/// Has the session's source and pipeline judged in place of the test's own.
static bool use_session(Session *session, json_t *test, GError **error) {
  const Source *source = session->plan->source;
  g_autofree char *command =
      source->run_line ? g_strdup(source->run_line) : implied_command(source, error);
  json_t *recipe = command ? stand_in(session, command, error) : NULL;
  if (!recipe)
    return false;
  if (!json_array_size(json_object_get(test, "lines")))
    json_object_set_new(test, "lines", json_pack("[{so}]", "command", json_text(command)));
  json_object_update_new(test, json_pack("{so so si}", "recipe", recipe, "text",
                                         json_bytes(source->bytes), "part", 0));
  json_object_del(test, "obstacle");
  return true;
}

json_t *session_filecheck(Session *session, bool all, GError **error) {
  const Source *source = session->plan->source;
  GBytes *file = source->file ?: source->bytes;
  g_autoptr(json_t) test =
      lit_read_directives(source_is_bytecode(source) ? span_of("") : span_of_bytes(file));
  const json_t *lines = json_object_get(test, "lines");
  if (all && !json_array_size(lines)) {
    fail(error, FAILURE_USAGE, "%s has no RUN lines", source->name);
    return NULL;
  }
  size_t chosen = MAX(source->choice.run, 1) - 1;
  if (!all)
    json_object_set_new(test, "lines",
                        chosen < json_array_size(lines) ? lines_around(lines, chosen)
                                                        : json_array());
  g_autofree char *path =
      source->path ? g_canonicalize_filename(source->path, NULL) : g_strdup(source->name);
  json_object_update_new(test, json_pack("{so so si}", "path", json_string_nocheck(path), "file",
                                         json_bytes(file), "part", all ? 0 : source->choice.chunk));
  if (!all && !is_as_loaded(session) && !use_session(session, test, error))
    return NULL;
  g_auto(Reply) reply = {0};
  if (!engine_ask(session->engine, &(Question){.query = verdict_query, .arguments = test}, &reply,
                  error)) {
    engine_name_step(session->plan, error);
    return NULL;
  }
  if (json_get_string(reply.value, "others"))
    session_warn(session, "the file as a whole does not pass here; this part was judged without %s",
                 json_get_string(reply.value, "others"));
  return json_incref(json_object_get(reply.value, "checked"));
}
