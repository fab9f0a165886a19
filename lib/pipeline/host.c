#include "lib/pipeline/host.h"

#include <link.h>

#include "lib/support/file.h"
#include "lib/support/regex.h"

static HostConfig *config = &(HostConfig){0};
static GPtrArray *running_files; // The tool and its libraries, if the shell is inside it.
static char *running_stamp;

static void append_stamps(GString *stamp, const char *const *paths) {
  EACH_STRING (path, paths) {
    g_autofree char *one = file_stamp(path);
    g_string_append_printf(stamp, "%s;", one);
  }
}

static int note_library(struct dl_phdr_info *library, size_t size G_GNUC_UNUSED,
                        void *unused G_GNUC_UNUSED) {
  if (strchr(library->dlpi_name, '/'))
    g_ptr_array_add(running_files, g_strdup(library->dlpi_name));
  return 0;
}

static char *stamp_running_files(void) {
  GString *stamp = g_string_new(NULL);
  append_stamps(stamp, (const char *const *)running_files->pdata);
  return g_string_free(stamp, false);
}

void host_init(HostConfig *new_config) {
  config = new_config;
  if (!config->is_inside || !config->tool)
    return;
  running_files = g_ptr_array_new_null_terminated(32, g_free, true);
  g_ptr_array_add(running_files, g_find_program_in_path(config->tool));
  dl_iterate_phdr(note_library, NULL);
  running_stamp = stamp_running_files();
}

bool host_is_outdated(void) {
  g_autofree char *stamp = config->is_inside && running_files ? stamp_running_files() : NULL;
  return stamp && strcmp(stamp, running_stamp) != 0;
}

void host_leave_tool(const char *why) {
  config->is_inside = false;
  config->why_beside = why;
  config->attachment = NULL;
  config->backend = config->tool_backend;
}

void host_attach(const Attachment *attachment, const Backend *backend) {
  config->attachment = attachment;
  config->backend = backend;
}

bool host_has_driver_flag(const HostConfig *host, bool after_reading) {
  EACH_STRING (flag, host->tool_flags)
    if (regex_matches(
            "^--?(verify-|split-input|output-split|emit-bytecode|run-reproducer|log-|remarks|"
            "mlir-(print-ir|timing|pass-|debug-counter|generate-reproducer))",
            flag) ||
        (!after_reading &&
         regex_matches("^--?(allow-unreg|irdl|no-implicit-module|load-|disable-verifier|"
                       "mlir-(diagnostic|disable-diagnostic|very-unsafe))",
                       flag)))
      return true;
  return false;
}

char *host_describe_tool(void) {
  if (!config->tool)
    return NULL;
  if (config->is_inside)
    return g_strconcat("inside ", config->tool, NULL);
  if (config->attachment) {
    static const char *const features[] = {[GROUP_LINES] = "a quick `find`",
                                           [GROUP_TAGS] = "quick diffs of large constants",
                                           [GROUP_REWRITES] = "its rewrites"};
    GString *text = g_string_append(g_string_new("attached to "), config->tool);
    for (int group = GROUP_REWRITES, count = 0; group > GROUP_BASE; group--)
      if (config->attachment->lacks[group])
        g_string_append_printf(text, "%s without %s, since %s", count++ ? "; and" : ", but",
                               features[group], config->attachment->lacks[group]);
    return g_string_free(text, false);
  }
  return g_strconcat("beside ", config->tool, config->why_beside ? ", since " : NULL,
                     config->why_beside, NULL);
}

const HostConfig *host_config(void) {
  return config;
}

bool host_is_extended(void) {
  return config->pass_plugins || config->dialect_plugins || config->irdl_files ||
         (config->tool && !config->is_inside);
}

static void add_flags(GStrvBuilder *builder, const char *flag, char *const *values) {
  EACH_STRING (value, values) {
    g_autofree char *word = g_strconcat(flag, value, NULL);
    g_strv_builder_add(builder, word);
  }
}

GStrv host_extension_flags(void) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  add_flags(builder, "--load-dialect-plugin=", config->dialect_plugins);
  add_flags(builder, "--load-pass-plugin=", config->pass_plugins);
  add_flags(builder, "--irdl-file=", config->irdl_files);
  return g_strv_builder_end(builder);
}

GStrv host_command_line(void) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_auto(GStrv) extensions = host_extension_flags();
  if (config->tool)
    g_strv_builder_add_many(builder, "--opt", config->tool, NULL);
  g_strv_builder_addv(builder, (const char **)extensions);
  add_flags(builder, "--shared-libs=", config->shared_libs);
  if (config->outside)
    g_strv_builder_add(builder, "--outside");
  if (config->tool_flags)
    g_strv_builder_add(builder, "--");
  add_flags(builder, "", config->tool_flags);
  return g_strv_builder_end(builder);
}

GStrv host_tool_command(const char *const *flags) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_auto(GStrv) extensions = host_extension_flags();
  g_strv_builder_add(builder, config->tool);
  g_strv_builder_addv(builder, (const char **)extensions);
  add_flags(builder, "", config->tool_flags);
  g_strv_builder_addv(builder, (const char **)flags);
  return g_strv_builder_end(builder);
}

char *host_stamp(void) {
  GString *stamp = g_string_new(NULL);
  append_stamps(stamp, (const char *const *)config->pass_plugins);
  append_stamps(stamp, (const char *const *)config->dialect_plugins);
  append_stamps(stamp, (const char *const *)config->irdl_files);
  g_autofree char *tool = config->tool ? g_find_program_in_path(config->tool) : NULL;
  append_stamps(stamp, STRINGS(tool));
  if (config->attachment)
    append_stamps(stamp, (const char *const *)config->attachment->files);
  return g_string_free(stamp, false);
}
