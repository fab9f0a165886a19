#include "lib/session/lit_check.h"

#include "lib/capi/Tools.h"
#include "lib/exec/execute.h"
#include "lib/exec/jit.h"
#include "lib/ir/diagnostic.h"
#include "lib/ir/runner.h"
#include "lib/model/host.h"
#include "lib/pipeline/command_line.h"
#include "lib/support/json.h"

typedef struct {
  Module *module;
  const Source *source;
  json_t *recipe;
  bool succeeded;
} Trial;

static void parse_and_run(void *data) {
  Trial *trial = data;
  g_autoptr(GError) failure = NULL;
  if (!module_load(trial->module, trial->source, &failure))
    return;
  g_autoptr(Manager) manager =
      manager_new(trial->module, trial->recipe, 0,
                  json_array_size(json_object_get(trial->recipe, "steps")), &failure);
  g_autoptr(json_t) times =
      manager ? runner_run_manager(trial->module, manager, NULL, NULL, &failure) : NULL;
  trial->succeeded = times;
}

/// Runs on no module, since parsing is part of what is checked. It prints the IR if there is any.
static json_t *query_diagnostics(Module *module, json_t *recipe, FILE *out, GError **error) {
  const char *text = json_get_string(recipe, "text");
  g_autoptr(Source) source = source_from_text(json_get_string(recipe, "name"), span_of(text));
  Trial trial = {module, source, recipe, false};
  if (!mlirshVerifyDiagnostics(module->context, span_of(text), span_of(source->name),
                               json_get_bool(recipe, "only-expected"), parse_and_run, &trial)) {
    fail(error, FAILURE_CHECK, "the diagnostics are not those that the test expects");
    return NULL;
  }
  return trial.succeeded ? module_query_print(module, json_object_get(recipe, "style"), out, error)
                         : json_object();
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
                                  json_get_bool(arguments, "ignore-case")};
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
    } else if (g_strv_contains(STRINGS("match-full-lines", "strict-whitespace", "ignore-case"),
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

/// What the RUN line would pipe into FileCheck.
static bool produce_output(Session *session, const CommandLine *line, json_t *style, GString *input,
                           GError **error) {
  const Plan *plan = session->plan;
  g_auto(Reply) reply = {0};
  Question question = {plan, plan_length(plan), module_query_print, style, .repeatable = true};
  const char *const *runner =
      command_line_other(line, "mlir-runner") ?: command_line_other(line, "mlir-cpu-runner");
  if (runner)
    return execute_as(session, runner, input, error);
  if (command_line_other(line, "mlir-translate"))
    question.query = module_query_llvm_ir;
  if (!engine_ask(session->engine, &question, &reply, error))
    return false;
  g_autoptr(GPtrArray) results = engine_results(session->engine, plan, plan_length(plan));
  EACH (const StepResult, result, results)
    if (line->merges_errors && result->transcript)
      diagnostics_append_plain(input, span_of(result->transcript->str));
  text_append(span_of_bytes(reply.text), input);
  return true;
}

static bool check_diagnostics(Session *session, const CommandLine *line, json_t *common,
                              GString *input, GError **error) {
  g_autoptr(json_t) recipe = plan_recipe(session->plan, 0, plan_length(session->plan));
  json_object_update(recipe, common);
  json_object_set_new(
      recipe, "only-expected",
      json_boolean(g_strcmp0(command_line_flag(line, "verify-diagnostics"), "only-expected") == 0));
  g_auto(Reply) reply = {0};
  if (!engine_ask(session->engine, &(Question){.query = query_diagnostics, .arguments = recipe},
                  &reply, error)) {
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
                "%s has no CHECK lines for its RUN line's prefixes, and no expected diagnostics",
                source->name);

  g_autoptr(json_t) common =
      json_pack("{so so so}", "text", json_text_n(text.data, text.length), "name",
                json_text(source->name), "style", session_style(session, true, false));
  g_autoptr(GString) input = g_string_new(NULL);
  if (has_expectations)
    g_ptr_array_add(checked, g_strdup("diagnostics"));
  if (has_expectations
          ? !check_diagnostics(session, &line, common, input, error)
          : !produce_output(session, &line, json_object_get(common, "style"), input, error))
    return false;
  json_object_update(flags, common);
  json_object_set_new(flags, "input", json_text_n(input->str, input->len));
  g_auto(Reply) reply = {0};
  return !has_checks ||
         engine_ask(session->engine, &(Question){.query = query_filecheck, .arguments = flags},
                    &reply, error);
}
