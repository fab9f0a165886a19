#include "lib/check/difference.h"

#include "lib/protocol/kinds.h"

char *statistics_describe(const Statistics *sums) {
  GString *text = g_string_new(NULL);
  g_string_printf(text, "  %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " element%s differ%s",
                  sums->wrong, sums->count, PLURAL(sums->count), sums->wrong == 1 ? "s" : "");
  if (sums->absolute_at)
    g_string_append_printf(text, "\n  the largest error is %.3g%s%s, among numbers of up to %.3g",
                           sums->absolute, *sums->absolute_at ? " at " : "", sums->absolute_at,
                           sums->scale);
  if (sums->relative_at)
    g_string_append_printf(text, "\n  the largest relative error is %.3g%s%s", sums->relative,
                           *sums->relative_at ? " at " : "", sums->relative_at);
  if (sums->nans + sums->right_nans)
    g_string_append_printf(
        text, "\n  NaNs: %" G_GINT64_FORMAT ", where there should be %" G_GINT64_FORMAT, sums->nans,
        sums->right_nans);
  if (sums->infinities + sums->right_infinities)
    g_string_append_printf(
        text, "\n  infinities: %" G_GINT64_FORMAT ", where there should be %" G_GINT64_FORMAT,
        sums->infinities, sums->right_infinities);
  return g_string_free(text, false);
}

char *difference_describe(const Difference *difference) {
  const char *output = difference->is_argument ? "argument" : "result";
  switch ((DifferenceKind)difference->kind) {
  case DIFFERENT_SIZE:
  case DIFFERENT_NUMBER: {
    const char *unit = difference->kind == DIFFERENT_SIZE ? ", dimension " : ", element ";
    g_autofree char *sums =
        difference->statistics ? statistics_describe(difference->statistics) : NULL;
    return g_strdup_printf("  %s %d%s%s: was %s, is %s%s%s", output, difference->position,
                           *difference->place ? unit : "", difference->place, difference->was,
                           difference->now, sums ? "\n" : "", sums ?: "");
  }
  case DIFFERENT_PRINT:
    return g_strdup_printf("  it printed:    %s\n  and now prints: %s", difference->was,
                           difference->now);
  case NOW_KILLS_JOB:
    return g_strconcat("  ", difference->now, NULL);
  default:
    return g_strconcat("  now ", difference->now, NULL);
  }
}

bool differences_equal(const Difference *a, const Difference *b) {
  if (!a || !b)
    return a == b;
  g_autoptr(GString) first = record_encode(Difference_type(), a);
  g_autoptr(GString) second = record_encode(Difference_type(), b);
  return g_string_equal(first, second);
}
