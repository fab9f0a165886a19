#include "lib/pipeline/host.h"

#include "lib/support/file.h"

static const HostConfig *config = &(const HostConfig){0};

void host_init(const HostConfig *new_config) {
  config = new_config;
}

const HostConfig *host_config(void) {
  return config;
}

bool host_is_extended(void) {
  return config->pass_plugins || config->dialect_plugins || config->irdl_files || config->tool;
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

GStrv host_tool_command(const char *const *flags) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_auto(GStrv) extensions = host_extension_flags();
  g_strv_builder_add(builder, config->tool);
  g_strv_builder_addv(builder, (const char **)extensions);
  g_strv_builder_addv(builder, (const char **)flags);
  return g_strv_builder_end(builder);
}

static void append_stamps(GString *stamp, const char *const *paths) {
  EACH_STRING (path, paths) {
    g_autofree char *one = file_stamp(path);
    g_string_append_printf(stamp, "%s;", one);
  }
}

char *host_stamp(void) {
  GString *stamp = g_string_new(NULL);
  append_stamps(stamp, (const char *const *)config->pass_plugins);
  append_stamps(stamp, (const char *const *)config->dialect_plugins);
  append_stamps(stamp, (const char *const *)config->irdl_files);
  g_autofree char *tool = config->tool ? g_find_program_in_path(config->tool) : NULL;
  append_stamps(stamp, STRINGS(tool));
  return g_string_free(stamp, false);
}
