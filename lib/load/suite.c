#include "lib/load/suite.h"

#include <glob.h>

#include "lib/lit/text/directives.h"
#include "lib/lit/text/parts.h"
#include "lib/load/load.h"
#include "lib/session/files.h"
#include "lib/session/lanes.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"

/// Links to folders are followed only where the user names them, so that no cycle is.
static void add_files(GPtrArray *files, const char *path, bool is_named) {
  if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
    if (is_named || g_str_has_suffix(path, ".mlir"))
      g_ptr_array_add(files, g_strdup(path));
    return;
  }
  g_autoptr(GDir) folder =
      is_named || !g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? g_dir_open(path, 0, NULL) : NULL;
  for (const char *name; folder && (name = g_dir_read_name(folder));) {
    g_autofree char *inner = g_build_filename(path, name, NULL);
    if (strcmp(name, "Inputs") != 0) // As in lit.
      add_files(files, inner, false);
  }
}

GPtrArray *suite_files(const char *const *names, GError **error) {
  g_autoptr(GPtrArray) files = texts_new();
  EACH_STRING (name, names) {
    guint before = files->len;
    glob_t found = {0};
    if (g_file_test(name, G_FILE_TEST_EXISTS))
      add_files(files, name, true);
    else if (glob(name, GLOB_TILDE | GLOB_BRACE, NULL, &found) == 0)
      EACH_STRING (path, found.gl_pathv)
        add_files(files, path, true);
    globfree(&found);
    if (files->len == before) {
      fail(error, FAILURE_IO, "there is no test at %s", name);
      return NULL;
    }
  }
  g_ptr_array_sort(files, text_compare);
  for (guint i = files->len; i-- > 1;)
    if (strcmp(files->pdata[i], files->pdata[i - 1]) == 0)
      g_ptr_array_remove_index(files, i);
  return g_steal_pointer(&files);
}

static void part_free(void *part) {
  g_bytes_unref(((SuitePart *)part)->file);
  g_free(part);
}

static void add_parts(GPtrArray *parts, const char *path, GBytes *file, int run, bool splits) {
  Span text = span_of_bytes(file);
  int count = splits ? lit_part_count(text) : 1;
  for (int number = 1; number <= count; number++) {
    SuitePart part = {g_intern_string(path),
                      g_bytes_ref(file),
                      {.chunk = count > 1 ? number : 0, .run = run},
                      count > 1 ? lit_part_text(text, number) : text};
    g_ptr_array_add(parts, g_memdup2(&part, sizeof part));
  }
}

GPtrArray *suite_parts(Session *session, const GPtrArray *files, GError **error) {
  g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(part_free);
  EACH (const char, path, files) {
    g_autoptr(GBytes) file = session_read_file(session, path, NULL, error);
    if (!file)
      return NULL;
    g_autoptr(LitTest) test = lit_read_directives(span_of_bytes(file));
    if (!test->lines.count)
      add_parts(parts, path, file, 0, true);
    for (int i = 0;
         i < (plan_length(session->plan) ? MIN(test->lines.count, 1) : test->lines.count); i++)
      add_parts(parts, path, file, i + 1, strstr(test->lines.at[i].command, "-split-input-file"));
  }
  return g_steal_pointer(&parts);
}

char *suite_part_name(const SuitePart *part) {
  GString *name = g_string_new(part->path);
  if (part->choice.chunk)
    g_string_append_printf(name, " --chunk %d", part->choice.chunk);
  if (part->choice.run)
    g_string_append_printf(name, " --run %d", part->choice.run);
  return g_string_free(name, false);
}

typedef struct {
  Session *session;
  const GPtrArray *parts;
  SuiteWork work;
  guint started, heard;
  GPtrArray *results; // Those that have come before their turn.
} Run;

static bool examine_parts(Session *session, Lane *lane, void *data, GError **error) {
  const Run *run = data;
  for (int index = lane_tell(lane, json_object()); index >= 0 && interrupt_check(error);) {
    const SuitePart *part = run->parts->pdata[index];
    g_autoptr(GError) failure = NULL;
    g_autoptr(Plan) plan =
        load_part_of_test(session, part->file, part->path, part->choice, &failure);
    json_t *news =
        json_pack("{si so}", "index", index, "result", run->work.examine(session, plan, failure));
    engine_tidy(session->engine);
    if (interrupt_requested())
      json_decref(news);
    else
      index = lane_tell(lane, news);
  }
  return !*error;
}

static int hear_part(json_t *news, void *data, GError **error G_GNUC_UNUSED) {
  Run *run = data;
  if (json_object_get(news, "result"))
    run->results->pdata[json_get_int(news, "index")] = json_incref(json_object_get(news, "result"));
  for (; run->heard < run->parts->len && run->results->pdata[run->heard]; run->heard++)
    run->work.hear(run->parts->pdata[run->heard], run->results->pdata[run->heard], run->work.data);
  engine_report_progress(run->session->engine, "part %u of %u:", run->started, run->parts->len);
  return run->started < run->parts->len ? (int)run->started++ : -1;
}

bool suite_run(Session *session, const GPtrArray *parts, SuiteWork work, GError **error) {
  g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)json_decref);
  g_ptr_array_set_size(results, (int)parts->len);
  Run run = {session, parts, work, .results = results};
  return lanes_run(session, &(LaneWork){examine_parts, hear_part, &run, "running the tests,"},
                   (int)parts->len, error);
}
