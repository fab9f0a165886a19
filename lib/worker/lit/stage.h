// One program of a RUN line, done inside a job by the code that mlirsh is linked with.
#ifndef MLIRSH_WORKER_LIT_STAGE_H
#define MLIRSH_WORKER_LIT_STAGE_H

#include "lib/worker/ir/module.h"

/// One run of a test's lines. It lives in a job, and ends with it.
typedef struct {
  Module *module;
  const char *path;        ///< What %s stands for.
  Span text;               ///< What is read from that path. Some parts may have been left out.
  Span whole;              ///< The file with all of its parts.
  const StandIn *stand_in; ///< Or null.
  GHashTable *files;       ///< The GStrings that the lines have written, by name; null if removed.
  GHashTable *read;        ///< The names of the files that the present pipeline has read,
  GHashTable *written;     ///< and of those that it has written.
  json_t *checked;         ///< An object whose keys name what was checked.
  bool updates;            ///< FileCheck changes `text` and `whole` rather than fail.
} LitRun;

typedef struct {
  LitRun *run;
  GPtrArray *words;       ///< Null-terminated, from the program's name on.
  GPtrArray *environment; ///< The assignments of `env`.
  Span input;
  int out; ///< Its standard output and error.
  int err;
  int result; ///< The file of its -o, or else `out`.
  int status;
  int signal;      ///< What killed it, or 0.
  GError *failure; ///< Why the session's pipeline failed, or null.
  GArray *parts;   ///< The parts of the test that its complaints point into, as ints.
} Stage;

/// Runs a stage to its end. False, with an error, only if there is no telling what the real program
/// would have done.
typedef bool (*StageProgram)(Stage *stage, GError **error);

bool stage_opt(Stage *stage, GError **error);
bool stage_translate(Stage *stage, GError **error);
bool stage_runner(Stage *stage, GError **error);
bool stage_filecheck(Stage *stage, GError **error);

/// The contents of a file as a stage sees it; "-" is its standard input.
bool stage_read(const Stage *stage, const char *name, Span *contents, GError **error);

/// Notes the part that a line of `text` belongs to, if that text is split as the test is.
void stage_blame(Stage *stage, Span text, int line);

typedef enum { MAY_ONLY_READ, MAY_START_PROGRAMS, MAY_DO_ANYTHING } Liberty;

/// Calls `main` in a process of its own, with the stage's streams. It is stopped if it tries to
/// write a file or start a program, unless it may.
bool stage_fork(Stage *stage, int (*main)(Stage *, void *data, GError **), void *data,
                Liberty liberty, GError **error);

static inline const char *const *stage_words(const Stage *stage) {
  return (const char *const *)stage->words->pdata;
}

/// Fails as unsupported: "filecheck cannot follow WHAT".
bool stage_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/// Parses, runs and prints to `out`, once in a process.
bool replay_run(Module *module, const StandIn *stand_in, const char *name, FILE *out,
                GError **error);

typedef struct {
  GError *failure; ///< Why the line fails, or null if it passes.
  GArray *parts;   ///< The parts of the test that the failure points into, if any.
  GString *log;    ///< What the failing program wrote to standard error.
} Outcome;

/// False, with an error, only if the line has no verdict.
bool script_run_line(LitRun *run, const char *line, Outcome *outcome, GError **error);

#endif
