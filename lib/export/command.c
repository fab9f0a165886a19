// The session as a shell command.
#include "lib/export/export.h"
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/resolve.h"
#include "lib/support/file.h"
#include "lib/support/program.h"

static void append_word(GString *out, const char *word) {
  g_autofree char *quoted = program_quote(word);
  g_string_append_printf(out, " %s", quoted);
}

static void append_extensions(GString *out, const Settings *settings) {
  g_auto(GStrv) flags = host_extension_flags();
  EACH_STRING (flag, flags)
    append_word(out, flag);
  EACH_STRING (flag, host_config()->tool_flags)
    append_word(out, flag);
  if (settings->allow_unregistered)
    append_word(out, "--allow-unregistered-dialect");
}

static void append_opt(const Session *session, const char *opt, const char *input,
                       const GPtrArray *steps, GString *out) {
  const Plan *plan = session->plan;
  g_autofree char *program = program_quote(host_config()->tool ?: opt);
  g_autofree char *pipeline = steps_print(steps, plan->anchor);
  g_autofree char *quoted = g_shell_quote(pipeline);
  g_string_append_printf(out, "%s%s%s", program, *input ? " " : "", input);
  append_extensions(out, &session->settings);
  EACH_STRING (flag, plan->source ? plan->source->tool_flags : NULL)
    append_word(out, flag);
  if (!plan_wraps_in_module(plan))
    append_word(out, "--no-implicit-module");
  if (!session->settings.verifier)
    append_word(out, "--verify-each=false");
  g_string_append_printf(out, " --pass-pipeline=%s", quoted);
}

static bool collect_definition(const Step *pass, void *names) {
  if (pass_is_defined(catalog_find(pass->name)))
    g_ptr_array_add(names, pass->name);
  return false;
}

/// A program on the whole module stands in the pipe itself. Any other defined pass needs mlirsh.
static bool append_defined(const Session *session, const Step *step, const GPtrArray *names,
                           bool one_line, GString *out, GError **error) {
  const PassEntry *entry = catalog_find(names->pdata[0]);
  if (!step_is_nested(step) && entry->origin == PASS_DEFINED_PROGRAM) {
    g_string_append(out, " sh -c");
    append_word(out, entry->body);
    return true;
  }
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  g_autofree char *found = g_find_program_in_path("mlirsh");
  append_word(out, found && file_same(found, self) ? "mlirsh" : self);
  append_extensions(out, &session->settings);
  g_string_append(out, " -");
  EACH (const char, name, names) {
    const PassEntry *each = catalog_find(name);
    g_autofree char *path = each->path ? g_canonicalize_filename(each->path, NULL) : NULL;
    g_autofree char *quoted = path ? program_quote(path) : NULL;
    g_autofree char *definition = one_line && path ? g_strdup_printf("define %s < %s", name, quoted)
                                                   : export_definition(each, error);
    if (!definition)
      return false;
    append_word(g_string_append(out, " -c"), definition);
  }
  g_autofree char *add = g_strdup_printf("add " MODULE_OP "(%s)", step->text);
  append_word(g_string_append(out, " -c"), add);
  g_string_append(out, " -c run");
  return true;
}

static void end_program(GPtrArray *programs, GString *text) {
  g_ptr_array_add(programs, g_strchug(g_strdup(text->str)));
  g_string_truncate(text, 0);
}

GPtrArray *export_programs(Session *session, const char *opt, const char *input, bool one_line,
                           GError **error) {
  g_autoptr(GPtrArray) programs = g_ptr_array_new_null_terminated(1, g_free, true);
  g_autoptr(GString) out = g_string_new(NULL);
  g_autoptr(GPtrArray) steps = plan_expanded_steps(session->plan);
  g_autoptr(GPtrArray) pending = steps_new();
  EACH (const Step, step, steps) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    step_any_pass(step, collect_definition, names);
    if (!names->len) {
      g_ptr_array_add(pending, step_ref(step));
      continue;
    }
    append_opt(session, opt, input, pending, out);
    end_program(programs, out);
    if (!append_defined(session, step, names, one_line, out, error))
      return NULL;
    end_program(programs, out);
    g_ptr_array_set_size(pending, 0);
    input = "";
  }
  append_opt(session, opt, input, pending, out);
  Settings settings = session->settings;
  settings.elide_resources = settings_elide_resources(&settings, false);
  for (const SettingInfo *info = setting_table; info->name; info++) {
    g_autofree char *value = setting_get(&settings, info);
    if (!info->flag || !g_str_has_prefix(info->flag, "mlir-") ||
        g_strv_contains(STRINGS("off", "auto"), value))
      continue;
    g_string_append_printf(out, info->kind == SETTING_SWITCH ? " --%s" : " --%s=%s", info->flag,
                           value);
  }
  end_program(programs, out);
  return g_steal_pointer(&programs);
}

/// A POSIX shell has no pipefail, and mlir-opt takes no input for an empty module. So each program
/// has to succeed and print something before the next starts.
static void append_chain(GString *out, const GPtrArray *programs) {
  if (programs->len == 1) {
    g_string_append(out, programs->pdata[0]);
    return;
  }
  g_string_append(out, "(\n");
  for (guint i = 0; i < programs->len; i++)
    g_string_append_printf(
        out, i + 1 < programs->len ? "  ir=$(%s%s) && [ -n \"$ir\" ] &&\n" : "  %s%s\n)",
        i ? "printf '%s\\n' \"$ir\" | " : "", (const char *)programs->pdata[i]);
}

/// Whether mlir-opt would read the same bytes from the file as were loaded.
static bool file_is_source(const Source *source) {
  g_autoptr(GMappedFile) file = source->path && g_file_test(source->path, G_FILE_TEST_IS_REGULAR)
                                    ? g_mapped_file_new(source->path, false, NULL)
                                    : NULL;
  g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
  return bytes && g_bytes_equal(bytes, source->bytes);
}

bool export_command(Session *session, GString *out, GError **error) {
  const Source *source = session->plan->source;
  g_autofree char *plain = g_find_program_in_path("mlir-opt");
  g_autofree char *numbered =
      g_strdup_printf("mlir-opt-%.*s", (int)strcspn(MLIRSH_MLIR_VERSION, "."), MLIRSH_MLIR_VERSION);
  g_autofree char *found = g_find_program_in_path(numbered);
  const char *opt = found || !plain ? numbered : "mlir-opt";
  g_autoptr(GBytes) bytes = NULL;
  g_autofree char *input = NULL;
  g_autofree char *end = NULL;
  if (file_is_source(source)) {
    g_autofree char *path =
        g_strconcat(strchr("-@", *source->path) ? "./" : "", source->path, NULL);
    input = program_quote(path);
  } else if ((bytes = export_source_text(session, error))) {
    end = export_end_marker(span_of_bytes(bytes));
    input = g_strdup("");
  }
  g_autoptr(GPtrArray) programs = input ? export_programs(session, opt, input, false, error) : NULL;
  if (!programs)
    return false;
  append_chain(out, programs);
  if (end)
    g_string_append_printf(out, " <<'%s'", end);
  g_string_append_c(out, '\n');
  text_append(span_of_bytes(bytes), out);
  if (end)
    g_string_append_printf(out, "%s%s\n", out->str[out->len - 1] == '\n' ? "" : "\n", end);
  return true;
}
