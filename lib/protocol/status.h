// Memory that a job shares with the shell, so that the shell can tell what a dead job was doing.
#ifndef MLIRSH_PROTOCOL_STATUS_H
#define MLIRSH_PROTOCOL_STATUS_H

#include "lib/pipeline/settings.h"

typedef struct {
  Settings settings;
  _Atomic int serial;      ///< Goes up when the time limit starts anew.
  _Atomic int step;        ///< The step being run, or 0.
  _Atomic bool in_program; ///< It runs the user's program, which the time limit covers too.
  _Atomic int companion;   ///< The process that holds its IR, if it has one.
  char pass[96];           ///< The pass being run.
  char activity[256];      ///< What else it is doing, for people to read, such as "parsing".
  char cause[256];         ///< The first error diagnostic of the step.
} JobStatus;

/// Starts the activity of a job that says which pattern it is in.
#define TRYING "trying the pattern "

#endif
