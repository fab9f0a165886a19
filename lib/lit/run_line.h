// What a lit test's RUN line brings to the session when the test is loaded.
#ifndef MLIRSH_LIT_RUN_LINE_H
#define MLIRSH_LIT_RUN_LINE_H

#include "lib/session/session.h"

/// Gives a source the RUN line of `file` that its choice names.
bool run_line_choose(Source *source, Span file, GError **error);
/// The passes of the source's RUN line.
GPtrArray *run_line_steps(Session *session, const Source *source, GError **error);
/// The plan that the source's RUN line runs, or one with the `given` steps in place of its own.
/// Its flags become settings.
Plan *run_line_plan(Session *session, Source *source, GPtrArray *given, GError **error);
/// A test is loaded though it does not parse, for `filecheck`.
bool run_line_parse_test(Session *session, const Plan *plan, GError **error);

/// Whether `run` follows this word of a RUN line, as command_line_leftovers gives it.
bool run_line_follows(const char *word);

#endif
