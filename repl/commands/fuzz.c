// Looking for the program that a pass gets wrong.
#include "lib/fuzz/fuzz.h"

#include "lib/load/suite.h"
#include "lib/session/files.h"
#include "lib/support/interrupt.h"
#include "repl/commands/commands.h"
#include "repl/commands/suites.h"

enum { USUAL_SECONDS = 30 };

typedef struct {
  Session *session;
  const char *folder;
  json_t *rows;
} Keeper;

static bool keep(json_t *finding, void *data, GError **error) {
  const Keeper *keeper = data;
  if (g_mkdir_with_parents(keeper->folder, 0777) != 0)
    return fail_errno(error, "make the folder %s", keeper->folder);
  g_autofree char *path = NULL;
  for (int number = 1; !path || g_file_test(path, G_FILE_TEST_EXISTS); number++) {
    g_free(path);
    path =
        g_strdup_printf("%s/%s-%d.mlir", keeper->folder, json_get_string(finding, "kind"), number);
  }
  if (!session_write_file(keeper->session, path, span_of(json_get_string(finding, "reproducer")),
                          false, error))
    return false;
  output_printf(STYLE_STRONG, "%s", path);
  const char *message = json_get_string(finding, "message");
  output_printf(STYLE_PLAIN, ", %d lines: ", json_get_int(finding, "lines"));
  output_printf(STYLE_SYMBOL, "%s\n", json_get_string(finding, "culprit"));
  output_printf(STYLE_FAINT, "  %.*s\n", (int)strcspn(message, "\n"), message);
  output_flush();
  json_object_del(finding, "reproducer");
  json_object_set_new(finding, "file", json_text(path));
  json_array_append(keeper->rows, finding);
  return true;
}

static void show_totals(const FuzzTotals *totals) {
  output_printf(STYLE_PLAIN,
                "%d variant%s in %s: the passes changed %d, and %d of those were compared; %d "
                "kind%s of rewrite applied\n",
                totals->variants, PLURAL(totals->variants), figure_seconds(totals->seconds).text,
                totals->changed, totals->judged, totals->rewrites, PLURAL(totals->rewrites));
  if (totals->skipped)
    output_printf(STYLE_FAINT, "%d part%s of the tests could not be used\n", totals->skipped,
                  PLURAL(totals->skipped));
  output_result("totals",
                json_pack("{si si si si si sf}", "variants", totals->variants, "changed",
                          totals->changed, "judged", totals->judged, "rewrites", totals->rewrites,
                          "skipped", totals->skipped, "seconds", totals->seconds));
}

static bool fuzz(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  EACH_STRING (limit, STRINGS("seconds", "variants"))
    if (json_object_get(arguments, limit) && !json_get_int(arguments, limit))
      return fail(error, FAILURE_USAGE, "the number of %s must be at least 1", limit);
  g_autoptr(GPtrArray) parts = tests_parts(session, arguments, error);
  if (*error)
    return false;
  if (!parts && !plan_length(session->plan))
    return fail(error, FAILURE_USAGE, "there is nothing to fuzz, since the pipeline has no steps");
  Keeper keeper = {session, json_get_string(arguments, "out") ?: "findings", json_array()};
  FuzzOrder order = {parts, json_get_int(arguments, "seconds"), json_get_int(arguments, "variants"),
                     keep, &keeper};
  order.seconds = order.seconds > 0 || order.variants ? order.seconds : USUAL_SECONDS;
  FuzzTotals totals = {0};
  bool ok = fuzz_search(session, &order, &totals, error);
  output_result("findings", keeper.rows);
  if (!ok)
    return false;
  show_totals(&totals);
  if (totals.findings)
    return fail(error, FAILURE_CHECK,
                "found %d fault%s; `load` opens such a file with its pipeline", totals.findings,
                PLURAL(totals.findings));
  if (!totals.variants)
    return interrupt_check(error) &&
           fail(error, FAILURE_UNSUPPORTED, "no valid variant of this IR could be made");
  if (!totals.judged)
    session_warn(session, "no variant could be compared, so a miscompile would not have shown");
  return true;
}

const Command fuzz_commands[] = {
    {
        .syntax.name = "fuzz",
        .syntax.summary =
            "Vary the module, and look for crashes, hangs, invalid IR and miscompiles",
        .syntax.details =
            "It changes constants, types, flags, ops and operands, and runs the pipeline on each "
            "valid variant. `check` judges those that a pass changes. Each fault is reduced and "
            "saved once. It fails if it finds one. The same `set seed` gives the same variants.",
        .syntax.example = "fuzz --variants 5",
        .syntax.params = {{.key = "seconds",
                           .kind = PARAM_NUMBER,
                           .label = "SECONDS",
                           .help = "Stop after this long; 30 unless --variants is given",
                           .flag = "--for"},
                          {.key = "variants",
                           .kind = PARAM_NUMBER,
                           .label = "N",
                           .help = "Stop after so many",
                           .flag = "--variants"},
                          {.key = "out",
                           .kind = PARAM_FILE,
                           .label = "FOLDER",
                           .help = "Where the reproducers go; findings by default",
                           .flag = "--out"},
                          TESTS_PARAM},
        .traits = NEEDS_MODULE | RUNS_PROGRAMS,
        .run = fuzz,
        .abilities = CAN_RUN_PASSES,
    },
    {0},
};
