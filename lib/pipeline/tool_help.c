#include "lib/pipeline/tool_help.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/pipeline/host.h"
#include "lib/support/error.h"
#include "lib/support/file.h"
#include "lib/support/program.h"

static GHashTable *flags; // The character after each name, by the name.

/// A script may stay the same while the program that it starts is rebuilt.
static bool is_binary(const char *path) {
  AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
  char magic[4];
  return read(fd, magic, sizeof magic) == sizeof magic && memcmp(magic, "\177ELF", 4) == 0;
}

/// One file for each command and topic, or null if the tool's answers are not to be kept.
static char *cache_path(const char *topic) {
  g_auto(GStrv) argv = host_tool_command(STRINGS(topic));
  g_autofree char *program = g_find_program_in_path(argv[0]);
  if (!program || !(host_config()->attachment || is_binary(program)))
    return NULL;
  g_autofree char *command = g_strjoinv("\n", argv);
  g_autofree char *key = g_strconcat(program, "\n", command, NULL);
  g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, key, -1);
  return file_in_cache_folder(digest);
}

// The file has the tool's stamp on its first line.
GBytes *tool_help_recall(const char *topic) {
  g_autofree char *path = cache_path(topic);
  g_autoptr(GBytes) kept = path ? file_read(path, NULL) : NULL;
  g_autofree char *stamp = host_stamp();
  Span rest = span_of_bytes(kept), first;
  return span_next_line(&rest, &first) && span_is(first, stamp) ? span_to_bytes(rest) : NULL;
}

void tool_help_remember(const char *topic, Span answer) {
  g_autofree char *path = cache_path(topic);
  if (!path)
    return;
  g_autofree char *folder = g_path_get_dirname(path);
  g_autofree char *stamp = host_stamp();
  g_autofree char *contents = g_strdup_printf("%s\n%.*s", stamp, SPAN_ARGS(answer));
  g_mkdir_with_parents(folder, 0700);
  g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

static void fail_without_help(ProgramResult result, GError **error) {
  const char *tool = host_config()->tool;
  Span said = span_trim(span_lines(span_trim(span_of_bytes(result.err)), 1, 1));
  g_autofree char *fate = program_describe_status(result.status);
  if (result.status != 0 && said.length)
    fail(error, FAILURE_USAGE, "`%s --help` %s: %.*s", tool, fate, SPAN_ARGS(said));
  else
    fail(error, FAILURE_USAGE, "%s is not like mlir-opt: its --help has no --pass-pipeline", tool);
  failure_advise(error, "--opt needs a project's *-opt program, and one that runs by itself");
}

GBytes *tool_help_read(GError **error) {
  GBytes *kept = tool_help_recall("--help");
  if (kept)
    return kept;
  g_auto(GStrv) argv = host_tool_command(STRINGS("--help"));
  g_auto(ProgramResult) result = {0};
  if (!program_capture((const char *const *)argv, span_of(""), NULL, &result, error))
    return NULL;
  if (!span_find(span_of_bytes(result.out), "--pass-pipeline")) {
    fail_without_help(result, error);
    return NULL;
  }
  tool_help_remember("--help", span_of_bytes(result.out));
  return g_bytes_ref(result.out);
}

void tool_help_adopt(Span help) {
  g_clear_pointer(&flags, g_hash_table_unref);
  flags = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  // Passes and their options are indented further.
  for (Span line; span_next_line(&help, &line);) {
    if (!span_starts_with(line, "  --"))
      continue;
    char *name = span_copy(span_between(line.data + strlen("  --"), span_end(line)));
    char *end = name + strcspn(name, " =[");
    int next = (unsigned char)*end;
    *end = '\0';
    g_hash_table_replace(flags, name, GINT_TO_POINTER(next));
  }
}

bool tool_help_has_flag(const char *name) {
  return flags && g_hash_table_contains(flags, name);
}

bool tool_help_flag_takes_value(const char *name) {
  return flags && GPOINTER_TO_INT(g_hash_table_lookup(flags, name)) == '=';
}
