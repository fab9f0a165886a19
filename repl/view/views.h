// How each kind of answer is shown.
#ifndef MLIRSH_REPL_VIEW_VIEWS_H
#define MLIRSH_REPL_VIEW_VIEWS_H

#include "lib/check/check.h"
#include "lib/diff/diff.h"
#include "lib/exec/bench.h"
#include "lib/pipeline/plan.h"
#include "lib/pipeline/source.h"
#include "lib/protocol/messages.h"
#include "lib/reduce/guilty.h"
#include "lib/support/base.h"
#include "repl/view/output.h"

/// `report` is what check_plan or check_pair gave. `against`, if given, names the first of the
/// pair.
void check_show(const CheckReport *report, const Plan *plan, const char *against);

/// `ops` are those of the step that it is in.
void culprit_show(const Culprit *culprit, OpReferenceList ops);

/// Shows the report, which it takes, and makes it the result "rewrite". Without one it says why.
void guilty_show(const GuiltyRewrite *report, const GError *failure);

/// The same as advice on a failure, for a command whose standard output is for IR.
void guilty_advise(const GuiltyRewrite *report, GError **error);

void diff_show_unified(const Diff *diff);

/// In two columns. Long lines wrap, so that no change is cut off.
void diff_show_side_by_side(const Diff *diff);

void op_show_tree(const OpInfo *op);
/// The same as `--json` has it.
json_t *op_tree_json(const OpInfo *op);

void op_show_blame(const Blame *blame, const Plan *plan);
void op_show_why(const Why *why, const Plan *plan, int step);

enum { TIMING_BAR_WIDTH = 16 };

/// A bar that is full for `longest`, padded to that width, and a space.
char *timing_bar(double seconds, double longest);

/// Each row has "step", "text", "seconds", "reused" and perhaps "passes".
void timing_report(const json_t *rows);

/// Lines of `source`, which may be null, are quoted as they were loaded.
void diagnostic_append(GString *out, const json_t *record, const Source *source, bool color);

/// A line of `bench`, with how it compares with the first. `operations` is 0 if it is not known.
void bench_show(const Timing *own, const Timing *first, const char *name, int width,
                double operations);
json_t *bench_timing_json(const Timing *timing);

#endif
