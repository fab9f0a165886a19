// What is known of a step without running it: a row of `list`.
#ifndef MLIRSH_SESSION_ROW_H
#define MLIRSH_SESSION_ROW_H

#include "lib/support/error.h"

typedef enum {
  STEP_UNKNOWN,
  STEP_UNCHANGED,
  STEP_RELOCATED, ///< It changed only locations.
  STEP_CHANGED,
  STEP_FAILED,
} StepState;

typedef struct {
  char *text;
  const char *brief; ///< For where there is little room. It lasts as long as the row and its plan.
  const char *options; ///< Those of the pass, if the text leaves them out; or null.
  char *symbols;       ///< Those that it ran on, each as "@name "; or null.
  int inside;          ///< The step that it ran inside, or 0.
  int nested;          ///< So many steps just before it ran inside it.
  StepState state;
  bool is_reached;  ///< Its IR can be shown without running it first.
  bool is_measured; ///< It has `seconds` and `ops`.
  double seconds;
  int ops;
  bool has_failure; ///< The way in which it failed is known.
  FailureKind failure;
} StepRow;

static inline const StepRow *row_of(const GArray *rows, int step) {
  return &g_array_index(rows, StepRow, step - 1);
}

#endif
