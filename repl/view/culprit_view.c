// The value that `check` has found to go wrong first.
#include "lib/check/difference.h"
#include "lib/support/json.h"
#include "repl/view/output.h"
#include "repl/view/views.h"

/// Makes it the result `key`.
static void show_landmark(const char *lead, Landmark landmark, OpReferenceList ops,
                          const char *key) {
  OpReference op =
      landmark.op >= 0 && landmark.op < ops.count ? ops.at[landmark.op] : (OpReference){"an op"};
  output_printf(STYLE_PLAIN, "%s ", lead);
  output_printf(STYLE_STRONG, "%s", op.op);
  if (op.line)
    output_printf(STYLE_PLAIN, " on line %d of step %d", op.line, landmark.step);
  output_printf(STYLE_PLAIN, "\n  %s, from %s\n", landmark.seen->type, landmark.seen->location);
  const Statistics *sums = landmark.seen->statistics;
  output_result(key,
                json_pack("{so si si so so so*}", "op", json_text(op.op), "step", landmark.step,
                          "line", op.line, "location", json_text(landmark.seen->location), "type",
                          json_text(landmark.seen->type), "statistics",
                          sums ? record_to_json(Statistics_type(), sums) : NULL));
}

void culprit_show(const Culprit *culprit, OpReferenceList ops) {
  if (culprit->right.seen)
    show_landmark("the last value that agrees is that of", culprit->right, ops, "last_right");
  if (culprit->wrong.seen) {
    show_landmark(culprit->is_gradual ? "the error grows bit by bit, and most at"
                  : culprit->has_gap
                      ? "the first value that is known not to agree is that of"
                      : "the first value that goes wrong while its operands agree is that of",
                  culprit->wrong, ops, "first_wrong");
    g_autofree char *sums = statistics_describe(culprit->wrong.seen->statistics);
    output_printf(STYLE_PLAIN, "%s\n", sums);
  }
  if (culprit->infinity.seen)
    show_landmark("an infinity is first made by", culprit->infinity, ops, "first_infinity");
  if (culprit->nan.seen)
    show_landmark("a NaN is first made by", culprit->nan, ops, "first_nan");
}
