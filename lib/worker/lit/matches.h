// Where each directive of a test matches an output, and where one that fails belongs.
#ifndef MLIRSH_WORKER_LIT_MATCHES_H
#define MLIRSH_WORKER_LIT_MATCHES_H

#include "lib/lit/checks/pattern.h"
#include "lib/lit/checks/sheet.h"
#include "lib/worker/mlir/FileCheck.h"

typedef struct {
  Sheet sheet;
  MlirshFileCheckConfig config;
  Span output;
  GArray *lines; ///< Of the output, as Spans, with an empty one at its end.
  PatternWriter *writer;
  const char *forbidden; ///< What --implicit-check-not has found.
} Matches;

/// A directive that is to be changed, and where FileCheck has looked for it.
typedef struct {
  Check *check;
  int index;
  int block;    ///< The index of its label, or 0.
  Span rest;    ///< What the match before it leaves of its line.
  int from, to; ///< The lines after that one, and before the next label's.
  int line;     ///< The line that it should match, or -1.
} Miss;

static inline Span matches_line(const Matches *matches, int index) {
  return g_array_index(matches->lines, Span, index);
}
int matches_line_of(const Matches *matches, const char *place);

/// Runs FileCheck, and notes what it says in the sheet. True if it passes.
bool matches_take(Matches *matches);

/// It also gives the writer the variables of that moment. `line` is not yet chosen.
Miss matches_locate(Matches *matches, int index);
/// The same with a line. A directive may fail only because an earlier one has matched too far on,
/// and the miss is then that one's.
Miss matches_explain(Matches *matches, int index);

/// Whether a directive before the miss has matched on that line.
bool matches_claim(const Matches *matches, const Miss *miss, int line);
/// Whether a line starts a function or a module.
bool line_starts_unit(Span line);

#endif
