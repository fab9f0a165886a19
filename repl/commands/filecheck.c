// Judging and updating lit tests.
#include "lib/lit/filecheck.h"

#include "lib/load/load.h"
#include "lib/session/files.h"
#include "repl/commands/commands.h"
#include "repl/commands/suites.h"
#include "repl/view/views.h"

static bool write_update(Session *session, const char *path, Span before, Span after,
                         GError **error) {
  g_autoptr(Diff) diff = diff_new(before, after, true, error);
  if (!diff || !session_amend_file(session, path, before, after, error))
    return false;
  output_printf(STYLE_STRONG, "--- %s\n+++ %s\n", path, path);
  diff_show_unified(diff);
  return true;
}

typedef struct {
  Session *session;
  Scores scores;
  json_t *updated;
} Suite;

static void count_file(const FileVerdict *file, void *data) {
  Suite *suite = data;
  g_autoptr(GError) unwritten = NULL;
  if (file->verdict && file->verdict->updated.length &&
      write_update(suite->session, file->path, file->text, file->verdict->updated, &unwritten))
    json_array_append_new(suite->updated, json_text(file->path));
  const GError *failure = file->failure ?: unwritten;
  scores_add(&suite->scores, file->path, failure ? failure->message : NULL,
             failure && failure_kind(failure) != FAILURE_UNSUPPORTED);
}

static bool filecheck_tests(Session *session, const json_t *arguments, GError **error) {
  g_autoptr(GPtrArray) files = tests_files(arguments, error);
  if (!files)
    return false;
  if (plan_length(session->plan))
    output_message("note", "each test is judged by its own RUN lines, and not by the pipeline");
  Suite suite = {session, {.rows = json_array()}, json_array()};
  session_filecheck_files(session, files, json_get_bool(arguments, "update"), count_file, &suite,
                          error);
  output_result("updated", suite.updated);
  return scores_finish(&suite.scores, "test", error);
}

static bool filecheck(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  if (json_object_get(arguments, "tests"))
    return filecheck_tests(session, arguments, error);
  g_autoptr(LitVerdict) verdict = session_filecheck(session, json_get_bool(arguments, "all"),
                                                    json_get_bool(arguments, "update"), error);
  if (!verdict)
    return false;
  const Source *source = session->plan->source;
  if (verdict->updated.length) {
    if (!write_update(session, source->path, span_of_bytes(source->file ?: source->bytes),
                      verdict->updated, error))
      return false;
    output_result("updated", json_pack("[o]", json_text(source->path)));
    if (!session_reload(session, error))
      return false;
  }
  g_autofree char *list = g_strjoinv(", ", (char **)verdict->checked);
  output_confirm("%spassed: %s", verdict->updated.length ? "updated, and " : "", list);
  output_result("checked", json_from_strings(verdict->checked));
  return true;
}

const Command filecheck_commands[] = {
    {
        .syntax.name = "filecheck",
        .syntax.summary =
            "Check the result against the loaded text's CHECK and expected-error lines",
        .syntax.details =
            "It gives lit's verdict on the RUN line, or names what it cannot follow. If you have "
            "changed the pipeline, yours runs in place of the RUN line's.",
        .syntax.example = "filecheck",
        .syntax.params =
            {{.key = "all",
              .kind = PARAM_FLAG,
              .help = "Judge every RUN line on the whole file, and name the parts that fail",
              .flag = "--all"},
             {.key = "update",
              .kind = PARAM_FLAG,
              .help =
                  "Rewrite the CHECK lines that fail, in the test's own file, and show the diff",
              .flag = "--update"},
             TESTS_PARAM},
        .traits = NEEDS_MODULE,
        .run = filecheck,
        .abilities = CAN_RUN_PASSES,
    },
    {0},
};
