#include "lib/worker/exec/tolerance.h"

#include <math.h>

#include "lib/worker/exec/numbers.h"

enum { EXACT_ULPS = 2, LOOSE_ULPS = 8, SLACK_FACTOR = 8 };
/// `set tolerance` is for f32. This scales it to a function that has only f64.
static const double DOUBLE_FACTOR = 1e-5;

Tolerance tolerance_for(const Hints *hints, const Settings *settings, double largest,
                        bool has_slack) {
  double ulp = ldexp(1, 1 - hints->precision);
  bool is_loose = hints_are_loose(hints),
       is_usual = settings->tolerance == settings_defaults.tolerance;
  Tolerance tolerance = {.ignores_zero_sign = hints->ignores_zero_sign};
  if (!is_usual)
    tolerance.relative = settings->tolerance;
  else if (is_loose)
    tolerance.relative =
        fmax(LOOSE_ULPS * ulp,
             settings->tolerance * (hints->precision > FLT_MANT_DIG ? DOUBLE_FACTOR : 1));
  else
    tolerance.relative = EXACT_ULPS * ulp;
  // A sum that cancels, or a formula for tanh, is good to some ulps of its usual size, and not of a
  // result that happens to be small.
  if (is_loose && !has_slack)
    tolerance.floor = largest;
  else if (is_loose || !is_usual)
    tolerance.floor = fmin(largest, 1);
  return tolerance;
}

bool tolerance_allows(Tolerance tolerance, double expected, double got, double slack) {
  if (isinf(slack) || (isnan(expected) && isnan(got)))
    return true;
  if (expected == got)
    return tolerance.ignores_zero_sign || signbit(expected) == signbit(got);
  double size = fmax(tolerance.floor, fmax(fabs(expected), fabs(got)));
  return isfinite(expected - got) &&
         fabs(expected - got) <= tolerance.relative * size + SLACK_FACTOR * slack;
}
