// The session as an mlirsh script, and the source as a reproducer.
#include "lib/export/export.h"

#include "lib/model/host.h"
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/resolve.h"
#include "lib/session/steps.h"
#include "lib/support/json.h"
#include "lib/support/program.h"

static GBytes *print_source(Session *session, GError **error) {
  g_autoptr(json_t) style = json_pack("{sb}", "debug-info", session->settings.debug_info);
  return session_print(session, session->plan, 0, style, error);
}

GBytes *export_source_text(Session *session, GError **error) {
  const Source *source = session->plan->source;
  return source_is_bytecode(source) ? print_source(session, error) : g_bytes_ref(source->bytes);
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

char *export_definition(const char *name, GError **error) {
  const PassEntry *entry = catalog_find(name);
  g_autofree char *path = entry->path ? g_canonicalize_filename(entry->path, NULL) : NULL;
  g_autofree char *quoted = path ? program_quote(path) : NULL;
  g_autofree char *command =
      entry->origin == PASS_DEFINED_PIPELINE
          ? g_strdup_printf("define %s %s(%s)", name, MODULE_OP, entry->body)
          : g_strdup_printf("define %s %s %s", name, path ? "<" : "!", quoted ?: entry->body);
  return check_one_line(command, error) ? g_steal_pointer(&command) : NULL;
}

static void append_host_comment(GString *out) {
  g_auto(GStrv) flags = host_extension_flags();
  g_autofree char *joined = g_strjoinv(" ", flags);
  const char *tool = host_config()->tool;
  g_autofree char *line =
      g_strdup_printf("# Run with: mlirsh %s%s%s%s%s-f SCRIPT", tool ? "--opt " : "", tool ?: "",
                      tool ? " " : "", joined, *joined ? " " : "");
  g_string_append_printf(out, "%s\n", g_strdelimit(line, "\r\n", '?'));
}

static bool append_settings(const Session *session, GString *out, GError **error) {
  for (const SettingInfo *info = setting_table; info->name; info++) {
    g_autofree char *value = setting_get(&session->settings, info);
    g_autofree char *usual = setting_get(&settings_defaults, info);
    if (strcmp(value, usual) != 0 && !g_strv_contains(STRINGS("color", "pager"), info->name))
      g_string_append_printf(out, "set %s %s\n", info->name, value);
  }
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

/// Pipelines come last, since they may hold the others.
static bool append_definitions(GString *out, GError **error) {
  const GPtrArray *all = catalog_all();
  for (PassOrigin origin = PASS_DEFINED_SCRIPT; origin >= PASS_DEFINED_PIPELINE; origin--)
    EACH (const PassEntry, entry, all) {
      g_autofree char *command =
          entry->origin == origin ? export_definition(entry->name, error) : NULL;
      if (*error)
        return false;
      if (command)
        g_string_append_printf(out, "%s\n", command);
    }
  return true;
}

bool export_script(Session *session, GString *out, GError **error) {
  const Plan *plan = session->plan;
  g_autoptr(GBytes) bytes = export_source_text(session, error);
  append_host_comment(out);
  if (!bytes || !append_settings(session, out, error) || !append_definitions(out, error))
    return false;
  Span text = span_of_bytes(bytes);
  g_autofree char *end = export_end_marker(text);
  if (strcmp(plan->anchor, MODULE_OP) != 0)
    g_string_append_printf(out, "anchor %s\n", plan->anchor);
  g_string_append_printf(out, "load <<%s\n", end);
  text_append(text, out);
  g_string_append_printf(out, "%s%s\nclear\n",
                         text.length && span_end(text)[-1] == '\n' ? "" : "\n", end);
  EACH (const Step, step, plan->steps) {
    g_autofree char *pipeline = step_text_to_add(step, plan->anchor);
    g_string_append_printf(out, "add %s\n", pipeline);
  }
  g_string_append(out, "run\n");
  return true;
}

bool export_reproducer(Session *session, GString *out, GError **error) {
  g_autoptr(GPtrArray) steps = plan_expanded_steps(session->plan);
  EACH (const Step, step, steps)
    if (step_has(step, pass_is_defined))
      return fail(error, FAILURE_UNSUPPORTED,
                  "mlir-opt has no pass for %s; `export command` can run it", step->text);
  g_autoptr(GBytes) text = print_source(session, error);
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
