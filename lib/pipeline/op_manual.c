#include "lib/pipeline/op_manual.h"

#include "lib/support/file.h"
#include "lib/support/program.h"
#include "lib/support/regex.h"

static const char HEADING[] = "\n### `";

static int by_name(gconstpointer a, gconstpointer b) {
  return strcmp((*(OpEntry *const *)a)->name, (*(OpEntry *const *)b)->name);
}

/// It is the first line after the heading, between underscores.
static char *summary_of(Span section) {
  Span line = span_trim(span_lines(span_trim(section), 1, 1));
  return span_copy(line.length > 2 && *line.data == '_'
                       ? span_between(line.data + 1, span_end(line) - 1)
                       : span_of(""));
}

const GPtrArray *op_manual_entries(GError **error) {
  static GBytes *manual;
  static GPtrArray *entries;
  g_autofree char *path = program_installed_file(MLIRSH_OP_MANUAL);
  if (entries || !(manual = file_read(path, error)))
    return entries;
  entries = g_ptr_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  Span all = span_of_bytes(manual);
  for (const char *at = strstr(all.data, HEADING); at;) {
    const char *name = at + strlen(HEADING), *start = strchrnul(name, '\n');
    at = strstr(start, HEADING);
    OpEntry entry = {g_strndup(name, strcspn(name, "`")),
                     .section = span_between(start, at ?: span_end(all))};
    // One file may include another.
    if (!strchr(entry.name, '.') || g_hash_table_contains(seen, entry.name)) {
      g_free(entry.name);
      continue;
    }
    g_hash_table_add(seen, entry.name);
    entry.summary = summary_of(entry.section);
    g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
  }
  g_ptr_array_sort(entries, by_name);
  return entries;
}

char *op_manual_describe(const OpEntry *entry) {
  static const char *const EDITS[][2] = {
      {"^(<!--|```|</?table>|<tr><th>|\\| :-|\\| \\w+ \\| Description).*\\n", ""},
      {"^<tr><td><code>(.*?)</code></td><td>.*?</td><td>(?:<details><summary>)?([^<]*)(?s:.*?)</"
       "td></tr>",
       "  $1: $2"},
      {"^\\| `?(.*?)`? \\| (.*?)(?: \\|)?$", "  $1: $2"},
      {"^#### (.*)\\n\\n", "$1\n"},
      {"\\A\\s*_(.*)_$", "$1"},
      {"^operation ::= ", "  "},
      {"\\n{3,}", "\n\n"},
  };
  char *text = span_copy(entry->section);
  for (size_t i = 0; i < G_N_ELEMENTS(EDITS); i++) {
    g_autofree char *pattern = g_strconcat("(?m)", EDITS[i][0], NULL);
    g_autofree char *old = text;
    text = regex_replace(pattern, old, EDITS[i][1]);
  }
  return g_strstrip(text);
}
