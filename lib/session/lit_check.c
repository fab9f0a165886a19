#include "lib/session/lit_check.h"

#include "lib/capi/Tools.h"
#include "lib/exec/execute.h"
#include "lib/exec/jit.h"
#include "lib/lit/replay.h"
#include "lib/model/host.h"
#include "lib/support/json.h"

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
         g_regex_match_simple(
             "^--mlir-(print-(ir-(before|after|module)|value-users|unique-ssa-ids|skip-regions|"
             "assume-verified|elementsattrs)|elide-resource|use-nameloc|pretty-debuginfo)",
             word, G_REGEX_RAW, 0);
}

static bool is_replayed(const char *word) {
  return is_followed(word) || is_printing_flag(word);
}

char *lit_check_unfollowed(const CommandLine *line) {
  return command_line_leftovers(line, is_followed);
}

static json_t *query_filecheck(Module *module G_GNUC_UNUSED, json_t *arguments,
                               FILE *out G_GNUC_UNUSED, GError **error) {
  g_autofree const char **prefixes = json_to_strings(json_object_get(arguments, "prefixes"));
  g_autofree const char **forbidden =
      json_to_strings(json_object_get(arguments, "implicit-check-not"));
  g_autofree const char **defines = json_to_strings(json_object_get(arguments, "defines"));
  MlirshFileCheckConfig config = {prefixes,
                                  forbidden,
                                  defines,
                                  json_get_bool(arguments, "match-full-lines"),
                                  json_get_bool(arguments, "strict-whitespace"),
                                  json_get_bool(arguments, "ignore-case"),
                                  json_get_bool(arguments, "enable-var-scope")};
  if (mlirshFileCheck(span_of(json_get_string(arguments, "text")),
                      span_of(json_get_string(arguments, "name")),
                      span_of(json_get_string(arguments, "input")), &config))
    return json_object();
  fail(error, FAILURE_CHECK, "FileCheck failed");
  return NULL;
}

/// FileCheck's own flags as the arguments of query_filecheck.
static json_t *read_filecheck_flags(const char *const *words) {
  json_t *flags = json_pack("{s[] s[] s[]}", "prefixes", "implicit-check-not", "defines");
  for (guint i = 1; words && words[i]; i++) {
    const char *value = NULL;
    if ((value = command_line_take_value(words, &i, "check-prefix")
                     ?: command_line_take_value(words, &i, "check-prefixes"))) {
      g_auto(GStrv) names = g_strsplit(value, ",", -1);
      EACH_STRING (name, names)
        json_array_append_new(json_object_get(flags, "prefixes"), json_text(name));
    } else if ((value = command_line_take_value(words, &i, "implicit-check-not"))) {
      json_array_append_new(json_object_get(flags, "implicit-check-not"), json_text(value));
    } else if (g_str_has_prefix(words[i], "-D")) {
      json_array_append_new(json_object_get(flags, "defines"), json_text(words[i] + 2));
    } else if (g_strv_contains(STRINGS("match-full-lines", "strict-whitespace", "ignore-case",
                                       "enable-var-scope"),
                               words[i] + strspn(words[i], "-"))) {
      json_object_set_new(flags, words[i] + strspn(words[i], "-"), json_true());
    }
  }
  if (!json_array_size(json_object_get(flags, "prefixes")))
    json_array_append_new(json_object_get(flags, "prefixes"), json_string("CHECK"));
  return flags;
}

static bool has_directive(Span text, const char *pattern) {
  return g_regex_match_simple(pattern, text.data, G_REGEX_RAW, 0);
}

static void note_prefixes_in_use(Span text, const json_t *flags, GPtrArray *checked) {
  g_autofree const char **prefixes = json_to_strings(json_object_get(flags, "prefixes"));
  EACH_STRING (prefix, prefixes) {
    g_autofree char *escaped = g_regex_escape_string(prefix, -1);
    g_autofree char *pattern = g_strdup_printf(
        "(?<![-\\w])%s(-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-\\d+))?(\\{LITERAL\\})?:", escaped);
    if (has_directive(text, pattern))
      g_ptr_array_add(checked, g_strdup(prefix));
  }
}

/// Does what mlir-runner would with these words, in mlirsh's own JIT.
static bool execute_as(Session *session, const char *const *words, GString *input, GError **error) {
  if (host_config()->sandboxed)
    return fail(error, FAILURE_DENIED, "this test executes its IR, which needs --mcp-allow-all");
  const char *function = "main";
  for (guint i = 1; words[i]; i++)
    function = command_line_take_value(words, &i, "e") ?: function;
  g_auto(Executable) executable = {0};
  g_auto(Reply) reply = {0};
  if (!executable_prepare(session->engine, session->plan, function, false, &executable, error))
    return false;
  json_object_set_new(executable.call, "piped", json_true());
  Question question = executable_question(&executable, jit_query_call);
  if (!engine_ask(session->engine, &question, &reply, error))
    return false;
  text_append(span_of_bytes(reply.text), input);
  return true;
}

static bool translates_to_llvm(const char *const *words) {
  EACH_STRING (word, words)
    if (g_str_has_suffix(word, "-mlir-to-llvmir"))
      return true;
  return false;
}

/// What the RUN line would pipe into FileCheck. With `verifies`, the diagnostics are checked too.
static bool produce_output(Session *session, const CommandLine *line, json_t *file, bool verifies,
                           GString *input, GError **error) {
  const char *const *translator = command_line_other(line, "mlir-translate");
  const char *const *runner =
      command_line_other(line, "mlir-runner") ?: command_line_other(line, "mlir-cpu-runner");
  if (translator && !translates_to_llvm(translator))
    return fail(error, FAILURE_UNSUPPORTED,
                "of mlir-translate's translations, filecheck has only -mlir-to-llvmir");
  if (runner)
    return execute_as(session, runner, input, error);
  const char *level = command_line_flag(line, "verify-diagnostics");
  g_autoptr(json_t) recipe = plan_recipe(session->plan, 0, plan_length(session->plan));
  json_object_update(recipe, file);
  json_object_update_new(recipe,
                         json_pack("{so sb sb sb sb sb}", "style",
                                   session_style(session, true, false), "verifies", verifies,
                                   "only-expected", g_strcmp0(level, "only-expected") == 0,
                                   "merges-errors", line->merges_errors, "expects-failure",
                                   line->expects_failure, "translates", translator != NULL));
  json_t *flags = json_array();
  EACH (const char, flag, line->flags)
    if (is_printing_flag(flag))
      json_array_append_new(flags, json_text(flag));
  json_object_set_new(recipe, "flags", flags);
  g_auto(Reply) reply = {0};
  if (!engine_ask(session->engine, &(Question){.query = replay_query, .arguments = recipe}, &reply,
                  error)) {
    engine_name_step(session->plan, error);
    return false;
  }
  text_append(span_of_bytes(reply.text), input);
  return true;
}

bool session_filecheck(Session *session, GPtrArray *checked, GError **error) {
  const Source *source = session->plan->source;
  Span text = source_is_bytecode(source) ? span_of("") : span_of_bytes(source->bytes);
  g_auto(CommandLine) line = {0};
  if (!command_line_parse(source->run_line ?: "", NULL, true, &line, error))
    return false;
  g_autoptr(json_t) flags = read_filecheck_flags(command_line_other(&line, "FileCheck"));
  if (!source->run_line || command_line_other(&line, "FileCheck"))
    note_prefixes_in_use(text, flags, checked);
  bool has_checks = checked->len;
  // Without -verify-diagnostics, expected-* lines belong to another of the file's RUN lines.
  bool has_expectations = source->run_line
                              ? command_line_flag(&line, "verify-diagnostics") != NULL
                              : has_directive(text, "expected-(error|warning|note|remark)");
  if (!has_checks && !has_expectations)
    return fail(error, FAILURE_USAGE,
                "%s%s has no CHECK lines for its RUN line's prefixes, and no expected diagnostics",
                source->choice.chunk ? "this part of " : "", source->name);

  g_autoptr(json_t) file = json_pack("{so so}", "text", json_text_n(text.data, text.length), "name",
                                     json_text(source->name));
  g_autoptr(GString) input = g_string_new(NULL);
  if (has_expectations)
    g_ptr_array_add(checked, g_strdup("diagnostics"));
  if (!produce_output(session, &line, file, has_expectations, input, error))
    return false;
  json_object_update(flags, file);
  json_object_set_new(flags, "input", json_text_n(input->str, input->len));
  g_auto(Reply) reply = {0};
  if (!has_checks ||
      engine_ask(session->engine, &(Question){.query = query_filecheck, .arguments = flags}, &reply,
                 error))
    return true;
  g_autofree char *ignored = command_line_leftovers(&line, is_replayed);
  if (*ignored)
    failure_advise(error, "that may be because these parts of the RUN line are ignored:%s",
                   ignored);
  return false;
}
