// What Tab offers at the end of a line.
#ifndef MLIRSH_COMPLETIONS_COMPLETE_H
#define MLIRSH_COMPLETIONS_COMPLETE_H

#include "completions/candidates.h"
#include "lib/command/syntax.h"
#include "lib/session/session.h"

/// `commands` holds the CommandSyntax of every command.
Candidates *complete_line(const GPtrArray *commands, Session *session, const char *line);

/// For pipeline text, or mlir-opt's flags, that runs from `start` to the end of `line`.
Candidates *complete_pipeline(const char *line, const char *start);

/// For the options of `pass`, written from `start` to the end of `line`.
Candidates *complete_options(const char *line, const char *start, const char *pass);

/// Offers the ops that a pass manager can be anchored on, each followed by `suffix`.
void complete_anchors(Candidates *candidates, char suffix);

/// Offers each pass and pipeline, after `dashes`.
void complete_passes(Candidates *candidates, const char *dashes, char suffix);

#endif
