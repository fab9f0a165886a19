// What commands do with --tests.
#ifndef MLIRSH_REPL_COMMANDS_SUITES_H
#define MLIRSH_REPL_COMMANDS_SUITES_H

#include "repl/dispatch/command.h"

#define TESTS_PARAM                                                                                \
  {.key = "tests",                                                                                 \
   .kind = PARAM_FILE,                                                                             \
   .label = "PATH",                                                                                \
   .help = "Do it for these lit tests: files, folders or globs",                                   \
   .flag = "--tests",                                                                              \
   .repeated = true}
/// The files that it names.
GPtrArray *tests_files(const json_t *arguments, GError **error);
/// Their SuiteParts.
GPtrArray *tests_parts(Session *session, const json_t *arguments, GError **error);

typedef struct {
  int passed, failed, unjudged;
  json_t *rows;
} Scores;

/// `failure` is null if it has passed.
void scores_add(Scores *scores, const char *name, const char *failure, bool is_judged);
/// Shows the sums, unless there is an error already. It fails if a test did, or none was judged.
bool scores_finish(Scores *scores, const char *unit, GError **error);

bool check_tests(Session *session, const json_t *arguments, GError **error);
bool cover_tests(Session *session, const json_t *arguments, GError **error);

#endif
