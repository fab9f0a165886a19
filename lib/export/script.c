// The session as an mlirsh script, and the source as a reproducer.
#include "lib/export/export.h"
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/definitions.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/resolve.h"
#include "lib/session/place.h"
#include "lib/session/steps.h"
#include "lib/support/json.h"
#include "lib/support/program.h"

static GBytes *print_source(Session *session, const Plan *plan, GError **error) {
  return place_print(session, (Place){plan, 0},
                     &(PrintRequest){{.debug_info = session->settings.debug_info}}, error);
}

static GBytes *source_text(Session *session, const Plan *plan, GError **error) {
  return source_is_bytecode(plan->source) ? print_source(session, plan, error)
                                          : g_bytes_ref(plan->source->bytes);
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

void export_append_here_document(GString *out, Span text) {
  g_autofree char *end = export_end_marker(text);
  g_string_append_printf(out, "<<%s\n", end);
  text_append(text, out);
  g_string_append_printf(out, "%s%s", text.length && span_end(text)[-1] == '\n' ? "" : "\n", end);
}

char *export_definition(const PassEntry *entry, bool with_path, GError **error) {
  g_autoptr(GString) command = g_string_new(NULL);
  g_string_printf(command, "define %s ", entry->name);
  // Only the name of its file marks a script as PDLL.
  bool keeps_path = entry->path && (with_path || script_is_pdll(entry->path));
  g_autofree char *path = keeps_path ? program_quote(entry->path) : NULL;
  if (entry->origin == PASS_DEFINED_PIPELINE)
    g_string_append_printf(command, MODULE_OP "(%s)", entry->body);
  else if (entry->origin == PASS_DEFINED_PROGRAM)
    g_string_append_printf(command, "! %s", entry->body);
  else if (path)
    g_string_append_printf(command, "< %s ", path);
  if (!check_one_line(command->str, error))
    return NULL;
  if (entry->origin == PASS_DEFINED_SCRIPT)
    export_append_here_document(command, span_of(entry->body));
  return g_string_free(g_steal_pointer(&command), false);
}

char *export_host_flags(const char *const *more) {
  const HostConfig *host = host_config();
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_auto(GStrv) extensions = host_extension_flags();
  if (host->tool)
    g_strv_builder_add_many(builder, "--opt", host->tool, NULL);
  g_strv_builder_addv(builder, (const char **)extensions);
  EACH_STRING (library, host->shared_libs)
    g_strv_builder_add_many(builder, "--shared-libs", library, NULL);
  if (host->outside)
    g_strv_builder_add(builder, "--outside");
  EACH_STRING (word, more)
    g_strv_builder_add(builder, word);
  if (host->tool_flags)
    g_strv_builder_add(builder, "--");
  EACH_STRING (flag, host->tool_flags)
    g_strv_builder_add(builder, flag);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  GString *text = g_string_new(NULL);
  EACH_STRING (word, words) {
    g_autofree char *quoted = program_quote(word);
    g_string_append_printf(text, "%s ", g_strdelimit(quoted, "\r\n", '?'));
  }
  return g_string_free(text, false);
}

/// Keeps track of the session that the script has built so far.
typedef struct {
  Session *session;
  LoadWriter write_load;
  void *data;
  GString *out;
  Settings settings;
  const Source *source;
  const char *anchor;
  bool has_steps;
  GHashTable *defined; // The definitions, by name.
} Writer;

static void append_settings(Writer *writer, Settings wanted) {
  for (const SettingInfo *info = setting_table; info->name; info++) {
    g_autofree char *value = setting_get(&wanted, info);
    g_autofree char *present = setting_get(&writer->settings, info);
    bool is_personal =
        !writer->write_load && g_strv_contains(STRINGS("color", "pager"), info->name);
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
  if (writer->source && writer->source->log)
    return;
  if (writer->has_steps)
    g_string_append(writer->out, "clear\n");
  if (g_strcmp0(writer->anchor, anchor) != 0)
    g_string_append_printf(writer->out, "anchor %s\n", anchor);
  writer->anchor = anchor;
  writer->has_steps = false;
}

/// Pipelines come last, since they may hold the others.
static bool append_definitions(Writer *writer, const Plan *plan, GError **error) {
  for (PassOrigin origin = PASS_DEFINED_SCRIPT; origin >= PASS_DEFINED_PIPELINE; origin--)
    EACH (PassEntry, entry, plan->definitions) {
      if (entry->origin != origin || g_hash_table_lookup(writer->defined, entry->name) == entry)
        continue;
      g_autofree char *command = export_definition(entry, writer->write_load, error);
      if (!command)
        return false;
      if (origin == PASS_DEFINED_PIPELINE)
        append_fresh_start(writer, MODULE_OP);
      g_string_append_printf(writer->out, "%s\n", command);
      g_hash_table_insert(writer->defined, entry->name, entry);
    }
  return true;
}

static bool append_text_of_source(Writer *writer, const Plan *plan, GError **error) {
  g_autoptr(GBytes) bytes = source_text(writer->session, plan, error);
  if (bytes) {
    g_string_append(writer->out, plan->source->choice.log ? "load --log " : "load ");
    export_append_here_document(writer->out, span_of_bytes(bytes));
    g_string_append_c(writer->out, '\n');
  }
  return bytes;
}

static bool append_tool_flags(const Source *source, GString *out, GError **error) {
  EACH_STRING (flag, source->tool_flags) {
    g_autofree char *quoted = program_quote(flag);
    if (!check_one_line(quoted, error))
      return false;
    g_string_append_printf(out, "add mlir-opt %s\n", quoted);
  }
  return true;
}

static bool append_source(Writer *writer, const Plan *plan, GError **error) {
  const Source *source = plan->source;
  // A RUN line that is read anew brings its own settings.
  bool brings_settings = writer->write_load && source->choice.run && !source->origin;
  Settings settings = session_settings_for(writer->session, source);
  if (writer->source && writer->source->settings && writer->write_load)
    writer->settings = session_settings_for(writer->session, NULL);
  append_settings(writer, brings_settings ? session_settings_for(writer->session, NULL) : settings);
  append_fresh_start(writer, plan->anchor);
  if (!(writer->write_load ? writer->write_load(source, writer->out, writer->data, error)
                           : append_text_of_source(writer, plan, error)))
    return false;
  if (!append_tool_flags(source, writer->out, error))
    return false;
  writer->source = source;
  writer->has_steps = true; // It may bring a pipeline, and an anchor too.
  if (brings_settings || source->log || span_find(span_of_bytes(source->bytes), "mlir_reproducer"))
    writer->anchor = NULL;
  for (const SettingInfo *info = setting_table; brings_settings && info->name; info++)
    if (json_get_string(source->settings, info->name))
      setting_set(&writer->settings, info, json_get_string(source->settings, info->name), NULL);
  return true;
}

static bool append_plan(Writer *writer, const Plan *plan, GError **error) {
  if (!append_definitions(writer, plan, error) ||
      (plan->source && plan->source != writer->source && !append_source(writer, plan, error)))
    return false;
  if (!plan_can(plan, CAN_RUN_PASSES))
    return true;
  append_fresh_start(writer, plan->anchor);
  writer->has_steps = plan_length(plan);
  EACH (const Step, step, plan->steps) {
    g_autofree char *pipeline = step_text_to_add(step, plan->anchor);
    g_string_append_printf(writer->out, "add %s\n", pipeline);
  }
  return true;
}

/// A module cannot be unloaded, so marks without one come first. Those of one source stand
/// together.
static int by_source(gconstpointer a, gconstpointer b, gpointer session) {
  const Source *left = session_find_mark(session, *(const char *const *)a, NULL)->source;
  const Source *right = session_find_mark(session, *(const char *const *)b, NULL)->source;
  guint64 first = left ? left->serial : 0, second = right ? right->serial : 0;
  return (first > second) - (first < second);
}

static bool append_marks(Writer *writer, GError **error) {
  g_autoptr(GPtrArray) names = session_mark_names(writer->session);
  g_ptr_array_sort_with_data(names, by_source, writer->session);
  EACH (const char, name, names) {
    g_autofree char *quoted = program_quote(name);
    if (!check_one_line(quoted, error) ||
        !append_plan(writer, session_find_mark(writer->session, name, NULL), error))
      return false;
    g_string_append_printf(writer->out, "mark %s\n", quoted);
  }
  return true;
}

bool export_append_session(Session *session, LoadWriter write_load, void *data, GString *out,
                           GError **error) {
  g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
  Writer writer = {session,           write_load, data, out, settings_defaults, .anchor = MODULE_OP,
                   .defined = defined};
  append_settings(&writer, session_settings_for(session, NULL));
  if (!append_marks(&writer, error) || !append_plan(&writer, session->plan, error))
    return false;
  append_settings(&writer, session->settings);
  return append_tracing(session, out, error);
}

bool export_script(Session *session, GString *out, GError **error) {
  g_autofree char *flags = export_host_flags(STRINGS("-f", "SCRIPT"));
  g_string_append_printf(out, "# Run with: mlirsh %s\n", g_strchomp(flags));
  if (!export_append_session(session, NULL, NULL, out, error))
    return false;
  g_string_append(out, "run\n");
  return true;
}

static bool is_defined(const Step *pass, void *unused G_GNUC_UNUSED) {
  return pass_is_defined(catalog_find(pass->name));
}

bool export_reproducer(Session *session, GString *out, GError **error) {
  g_autoptr(GPtrArray) steps = plan_expanded_steps(session->plan);
  EACH (const Step, step, steps)
    if (step_any_pass(step, is_defined, NULL))
      return fail(error, FAILURE_UNSUPPORTED,
                  "mlir-opt has no pass for %s; `export command` can run it", step->text);
  g_autoptr(GBytes) text = print_source(session, session->plan, error);
  if (!text)
    return false;
  g_autofree char *joined = plan_pipeline_text(session->plan);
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
