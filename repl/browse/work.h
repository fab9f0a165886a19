// The slow part of `browse`: running steps, listing rewrites and making pages.
#ifndef MLIRSH_REPL_BROWSE_WORK_H
#define MLIRSH_REPL_BROWSE_WORK_H

#include "repl/browse/browser.h"

typedef enum { WORK_NOTHING, WORK_RUN, WORK_LIST, WORK_PAGE } WorkKind;

typedef struct {
  WorkKind kind;
  Entry entry; ///< For WORK_RUN, the last step to run.
  bool whole;
} Work;

/// What the screen lacks most.
Work work_wanted(const Browser *browser);
/// Whether `work`, which is under way, is still what the screen waits for.
bool work_is_wanted(const Browser *browser, Work work);

/// Keys may change the browser meanwhile. `log` is where the jobs' standard error gathers. Work
/// that is interrupted leaves no trace.
void work_do(Browser *browser, Work work, const GString *log);

/// Reads what is known of each step by now.
void work_note_steps(Browser *browser);

#endif
