// The session as an mlirsh script, and the source as a reproducer.
#include "lib/export/export.h"
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/definitions.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/resolve.h"
#include "lib/session/place.h"
#include "lib/session/provider.h"
#include "lib/session/steps.h"
#include "lib/support/json.h"
#include "lib/support/program.h"

static GBytes *print_source(Session *session, const Plan *plan, GError **error) {
  return place_print(session, (Place){plan, 0},
                     &(PrintRequest){{.debug_info = session->settings.debug_info}}, error);
}

/// What a script cannot hold is printed, whatever the settings and the anchor have become since
/// it was loaded.
static GBytes *source_text(Session *session, const Plan *plan, GError **error) {
  Span bytes = span_of_bytes(plan->source->bytes);
  if (!source_takes_pipeline(plan->source) ||
      !(source_is_bytecode(plan->source) || memchr(bytes.data, '\0', bytes.length)))
    return g_bytes_ref(plan->source->bytes);
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "printing the source", 0);
  g_autoptr(GError) failure = NULL;
  GBytes *text = print_source(session, plan, &failure);
  if (text)
    return text;
  Settings own = session->settings;
  session->settings.allow_unregistered = true;
  g_autoptr(Plan) wrapped = plan_new(plan->source, MODULE_OP, NULL);
  text = print_source(session, wrapped, error);
  session->settings = own;
  return text;
}

GBytes *export_source_text(Session *session, GError **error) {
  return source_text(session, session->plan, error);
}

char *export_end_marker(Span text) {
  char *marker = g_strdup("END");
  for (int number = 2; span_find(text, marker); number++) {
    g_free(marker);
    marker = g_strdup_printf("END%d", number);
  }
  return marker;
}

static bool check_one_line(const char *command, GError **error) {
  return !strpbrk(command, "\r\n") ||
         fail(error, FAILURE_UNSUPPORTED,
              "a name with a line break cannot be written into a script: %s", command);
}

static void append_here_document(GString *out, Span text) {
  g_autofree char *end = export_end_marker(text);
  g_string_append_printf(out, "<<%s\n", end);
  text_append(text, out);
  g_string_append_printf(out, "%s%s", text.length && span_end(text)[-1] == '\n' ? "" : "\n", end);
}

/// A command of several lines, or one that ends in a backslash, would not be read back as it is.
static void append_program(GString *out, const char *command) {
  if (!strpbrk(command, "\r\n") && !g_str_has_suffix(command, "\\")) {
    g_string_append_printf(out, "! %s", command);
    return;
  }
  g_autoptr(GString) escaped = g_string_new(command);
  g_string_replace(escaped, "\\", "\\\\", 0);
  g_string_replace(escaped, "\n", "\\n", 0);
  g_string_replace(escaped, "\r", "\\r", 0);
  g_autofree char *quoted = g_shell_quote(escaped->str);
  g_string_append_printf(out, "! eval \"$(printf %%b %s)\"", quoted);
}

char *export_definition(const PassEntry *entry, GError **error) {
  g_autoptr(GString) command = g_string_new(NULL);
  g_string_printf(command, "define %s ", entry->name);
  // Only the name of its file marks a script as PDLL.
  bool keeps_path = script_is_pdll(entry->path);
  g_autofree char *path = keeps_path ? program_quote(entry->path) : NULL;
  if (entry->origin == PASS_DEFINED_PIPELINE)
    g_string_append_printf(command, MODULE_OP "(%s)", entry->body);
  else if (entry->origin == PASS_DEFINED_PROGRAM)
    append_program(command, entry->body);
  else if (path)
    g_string_append_printf(command, "< %s ", path);
  if (!check_one_line(command->str, error))
    return NULL;
  if (entry->origin == PASS_DEFINED_SCRIPT)
    append_here_document(command, span_of(entry->body));
  return g_string_free(g_steal_pointer(&command), false);
}

static void append_how_to_run(GString *out) {
  g_auto(GStrv) words = host_command_line();
  g_string_append(out, "# Run with: mlirsh");
  EACH_STRING (word, words) {
    if (strcmp(word, "--") == 0)
      g_string_append(out, " -f SCRIPT");
    g_autofree char *quoted = program_quote(word);
    g_string_append_printf(out, " %s", g_strdelimit(quoted, "\r\n", '?'));
  }
  g_string_append(out, host_config()->tool_flags ? "\n" : " -f SCRIPT\n");
}

/// Keeps track of the session that the script has built so far.
typedef struct {
  Session *session;
  GString *out;
  Settings settings;
  const Source *source;
  const char *anchor;
  bool has_steps;
  int changes;         // How many `undo` would take back.
  GHashTable *defined; // The definitions, by name.
} Writer;

/// A command that `undo` takes back.
G_GNUC_PRINTF(2, 3) static void append_change(Writer *writer, const char *format, ...) {
  FORMATTED(command, format);
  g_string_append(writer->out, command);
  writer->changes++;
}

static void append_settings(Writer *writer, Settings wanted) {
  for (const SettingInfo *info = setting_table; info->name; info++) {
    g_autofree char *value = setting_get(&wanted, info);
    g_autofree char *present = setting_get(&writer->settings, info);
    bool is_personal = g_strv_contains(STRINGS("color", "pager"), info->name);
    if (strcmp(value, present) != 0 && !is_personal)
      g_string_append_printf(writer->out, "set %s %s\n", info->name, value);
  }
  writer->settings = wanted;
}

static bool append_tracing(const Session *session, GString *out, GError **error) {
  g_autofree char *words = session_ir_printing_words(session);
  if (session->ir_printing)
    g_string_append_printf(out, "ir-printing %s\n", words);
  bool ok = check_one_line(words, error);
  size_t index = 0;
  json_t *frame = NULL;
  json_array_foreach (session->debug_frames, index, frame) {
    g_autofree const char **topics = json_to_strings(frame);
    g_string_append(out, "debug push");
    EACH_STRING (topic, topics) {
      g_autofree char *quoted = program_quote(topic);
      ok = ok && check_one_line(quoted, error);
      g_string_append_printf(out, " %s", quoted);
    }
    g_string_append_c(out, '\n');
  }
  return ok;
}

/// A log has no pipeline to clear or to anchor.
static void append_fresh_start(Writer *writer, const char *anchor) {
  if (!source_takes_pipeline(writer->source))
    return;
  if (writer->has_steps)
    append_change(writer, "clear\n");
  if (g_strcmp0(writer->anchor, anchor) != 0)
    append_change(writer, "anchor %s\n", anchor);
  writer->anchor = anchor;
  writer->has_steps = false;
}

static bool append_definition(Writer *writer, PassEntry *entry, GError **error) {
  if (g_hash_table_lookup(writer->defined, entry->name) == entry)
    return true;
  g_autofree char *command = export_definition(entry, error);
  if (!command)
    return false;
  if (entry->origin == PASS_DEFINED_PIPELINE)
    append_fresh_start(writer, MODULE_OP);
  g_string_append_printf(writer->out, "%s\n", command);
  g_hash_table_insert(writer->defined, entry->name, entry);
  return true;
}

/// Pipelines come last, since they may hold the others. Among them, a name becomes a pipeline only
/// once the old pipelines, which may hold it as a pass, have been replaced.
static int turn_of(const Writer *writer, const PassEntry *entry) {
  const PassEntry *old = g_hash_table_lookup(writer->defined, entry->name);
  return !entry->is_pipeline ? 0 : old && old->is_pipeline ? 1 : 2;
}

static bool append_definitions(Writer *writer, const Plan *plan, GError **error) {
  for (int turn = 0; turn <= 2; turn++)
    EACH (PassEntry, entry, plan->definitions)
      if (turn_of(writer, entry) == turn && !append_definition(writer, entry, error))
        return false;
  return true;
}

/// A script cannot unload a module, but it can go back to before the first.
static bool append_unloading(Writer *writer, GError **error) {
  if (writer->changes > UNDO_LIMIT)
    return fail(error, FAILURE_UNSUPPORTED,
                "the marks have too many steps to be followed by no module; load one first");
  for (; writer->changes; writer->changes--)
    g_string_append(writer->out, "undo\n");
  writer->source = NULL;
  writer->anchor = MODULE_OP;
  writer->has_steps = false;
  return true;
}

/// What follows may have been valid only when it was typed, so the script does not validate it.
static void append_settings_for(Writer *writer, const Source *source) {
  Settings settings = session_settings_for(writer->session, source);
  settings.validate = false;
  append_settings(writer, settings);
}

static bool append_source(Writer *writer, const Plan *plan, GError **error) {
  const Source *source = plan->source;
  if (!source)
    return append_unloading(writer, error);
  bool is_command = source_provider(source)->is_command;
  g_autoptr(GBytes) text =
      is_command ? g_bytes_ref(source->bytes) : source_text(writer->session, plan, error);
  if (!text || (is_command && !check_one_line(span_of_bytes(text).data, error)))
    return false;
  append_settings_for(writer, source);
  append_fresh_start(writer, plan->anchor);
  append_change(writer, "%s ", source_provider(source)->load_command);
  if (is_command)
    text_append(span_of_bytes(text), writer->out);
  else
    append_here_document(writer->out, span_of_bytes(text));
  g_string_append_c(writer->out, '\n');
  EACH_STRING (flag, source->tool_flags) {
    g_autofree char *quoted = program_quote(flag);
    if (!check_one_line(quoted, error))
      return false;
    append_change(writer, "add mlir-opt %s\n", quoted);
  }
  writer->source = source;
  writer->has_steps = true; // It may bring a pipeline, and an anchor too.
  if (!source_takes_pipeline(source) || span_find(span_of_bytes(text), "mlir_reproducer"))
    writer->anchor = NULL;
  return true;
}

static bool append_plan(Writer *writer, const Plan *plan, GError **error) {
  if (!append_definitions(writer, plan, error) ||
      (plan->source != writer->source && !append_source(writer, plan, error)))
    return false;
  if (!source_takes_pipeline(plan->source))
    return true;
  append_fresh_start(writer, plan->anchor);
  writer->has_steps = plan_length(plan);
  EACH (const Step, step, plan->steps) {
    g_autofree char *pipeline = step_text_to_add(step, plan->anchor);
    append_change(writer, "add %s\n", pipeline);
  }
  return true;
}

static bool append_marks_of(Writer *writer, const Source *source, GPtrArray *names,
                            GError **error) {
  for (guint i = 0; i < names->len;) {
    const Plan *plan = session_find_mark(writer->session, names->pdata[i], NULL);
    if (plan->source != source) {
      i++;
      continue;
    }
    g_autofree char *quoted = program_quote(g_ptr_array_steal_index(names, i));
    if (!append_plan(writer, plan, error))
      return false;
    g_string_append_printf(writer->out, "mark %s\n", quoted);
  }
  return true;
}

/// Marks without a module come first, and those of one source stand together.
static bool append_marks(Writer *writer, GError **error) {
  g_autoptr(GPtrArray) names = session_mark_names(writer->session);
  bool ok = append_marks_of(writer, NULL, names, error);
  while (ok && names->len)
    ok = append_marks_of(writer, session_find_mark(writer->session, names->pdata[0], NULL)->source,
                         names, error);
  return ok;
}

bool export_script(Session *session, GString *out, GError **error) {
  g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
  Writer writer = {.session = session,
                   .out = out,
                   .settings = settings_defaults,
                   .anchor = MODULE_OP,
                   .defined = defined};
  append_how_to_run(out);
  append_settings_for(&writer, NULL);
  if (!append_tracing(session, out, error) || !append_marks(&writer, error) ||
      !append_plan(&writer, session->plan, error))
    return false;
  append_settings(&writer, session->settings);
  if (session->plan->source)
    g_string_append(out, source_takes_pipeline(session->plan->source) ? "run\n" : "list\n");
  return true;
}

static bool is_defined(const Step *pass, void *unused G_GNUC_UNUSED) {
  return pass_is_defined(catalog_find(pass->name));
}

/// The input of the pass that failed in a recording, and that pass.
static GBytes *failed_input(Session *session, char **pipeline, GError **error) {
  Place input = {session->plan};
  *pipeline = place_provider(input)->failed_pipeline(input.plan, &input.step);
  if (*pipeline)
    return place_print_module(session, input, &(PrintRequest){{.debug_info = true}}, error);
  fail(error, FAILURE_USAGE, "no pass of this recording failed; `save FILE N` writes any step");
  return NULL;
}

static GBytes *own_input(Session *session, char **pipeline, GError **error) {
  g_autoptr(GPtrArray) steps = plan_expanded_steps(session->plan);
  EACH (const Step, step, steps)
    if (step_any_pass(step, is_defined, NULL)) {
      fail(error, FAILURE_UNSUPPORTED, "mlir-opt has no pass for %s; `export command` can run it",
           step->text);
      return NULL;
    }
  *pipeline = plan_pipeline_text(session->plan);
  return print_source(session, session->plan, error);
}

bool export_reproducer(Session *session, GString *out, GError **error) {
  g_autofree char *joined = NULL;
  g_autoptr(GBytes) text = (source_provider(session->plan->source)->failed_pipeline
                                ? failed_input
                                : own_input)(session, &joined, error);
  if (!text)
    return false;
  g_autoptr(GString) pipeline = g_string_new(joined);
  g_string_replace(pipeline, "\\", "\\\\", 0);
  g_string_replace(pipeline, "\"", "\\\"", 0);
  text_append(span_of_bytes(text), out);
  g_string_append_printf(
      out,
      "{-#\n  external_resources: {\n    mlir_reproducer: {\n      pipeline: \"%s\",\n"
      "      disable_threading: false,\n      verify_each: %s\n    }\n  }\n#-}\n",
      pipeline->str, session->settings.verifier ? "true" : "false");
  return true;
}
