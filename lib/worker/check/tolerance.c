#include "lib/worker/check/tolerance.h"

#include <math.h>

#include "lib/worker/check/numbers.h"
#include "lib/worker/guards/bounds.h"

enum { UNMEASURED_ULPS = 8, WINOGRAD_ULPS = 1024 };
/// Two numbers are close if they are within this part of their output's scale, or these ulps.
enum { CLOSE_PART = 32, UNBOUNDED_PART = 10000, CLOSE_ULPS = 2 };

double uncertainty_of(Mark mark) {
  return mark >= MARK_UNKNOWN ? FLT_MAX : mark_bound(mark);
}

bool uncertainty_is_exact(double uncertainty) {
  return uncertainty <= mark_bound(MARK_EXACT);
}

Tolerance tolerance_for(const Callee *callee, const Sample *sample, const Settings *settings,
                        const Element *element, double scale, double widest_scale) {
  const Hints *hints = &callee->function.hints;
  double coarsest_ulp = ldexp(1, 1 - hints->precision);
  Tolerance tolerance = {
      .uses_bounds = !callee->keeps_form,
      .spread = callee->mixes_windows ? WINOGRAD_ULPS * coarsest_ulp * fmax(scale, 1) : 0,
      .scale = element ? scale : fmin(scale, 1), // A program prints all kinds of things.
      .ulp = element ? ldexp(1, 1 - element->precision) : coarsest_ulp,
      .largest = element ? element_to_double(element, element_largest(element)) : DBL_MAX,
      .ignores_zero_sign = hints->ignores_zero_sign};
  const Standard *standard = &callee->samples->standard;
  double usual = fmax(UNMEASURED_ULPS * coarsest_ulp,
                      tolerance_of_precision(settings->tolerance, hints->precision));
  if (standard->is_chosen)
    return (Tolerance){
        .is_flat = true, .spread = standard->absolute, .relative = standard->relative};
  tolerance.is_chosen = settings->tolerance != settings_defaults.tolerance;
  if (standard->files)
    return (Tolerance){.is_flat = true,
                       .relative = !element              ? 0
                                   : tolerance.is_chosen ? settings->tolerance
                                                         : usual,
                       .floor = scale};
  if (tolerance.is_chosen) {
    tolerance.relative = settings->tolerance;
    tolerance.floor = fmin(widest_scale, 1);
  }
  // A sum that cancels is good to some ulps of its usual size, and not of a result that happens to
  // be small.
  bool is_repeated = callee->keeps_form && !callee->samples->has_threads;
  if (!sample->is_measured && hints_are_loose(hints) && !is_repeated) {
    tolerance.floor = widest_scale;
    if (!tolerance.is_chosen)
      tolerance.relative = usual;
  }
  return tolerance;
}

Agreement tolerance_judge(const Tolerance *tolerance, double expected, double got,
                          double uncertainty) {
  uncertainty = tolerance->uses_bounds ? uncertainty : 0;
  if (isnan(expected) && isnan(got))
    return AGREES;
  if (tolerance->is_flat)
    return expected == got || (isfinite(expected) &&
                               fabs(expected - got) <=
                                   tolerance->spread +
                                       tolerance->relative * fmax(tolerance->floor, fabs(expected)))
               ? AGREES
               : DISAGREES;
  if (expected == got)
    return tolerance->ignores_zero_sign || uncertainty > 0 || signbit(expected) == signbit(got)
               ? AGREES
               : DISAGREES;
  double rounding = uncertainty_is_exact(uncertainty) ? 0 : BOUND_FACTOR * uncertainty;
  rounding += uncertainty > 0 ? tolerance->spread : 0;
  // Where rounding may change, a number near the largest may overflow or not.
  if (rounding > 0 || tolerance->relative > 0) {
    expected = isinf(expected) ? copysign(tolerance->largest, expected) : expected;
    got = isinf(got) ? copysign(tolerance->largest, got) : got;
  }
  double gap = fabs(expected - got), size = fmax(fabs(expected), fabs(got));
  bool is_allowed =
      isfinite(gap) && gap <= tolerance->relative * fmax(tolerance->floor, size) + rounding;
  if (!is_allowed && uncertainty < FLT_MAX)
    return DISAGREES;
  // Without a bound, nothing says that the output's other numbers are any measure for this one.
  double closeness = uncertainty < FLT_MAX ? fmax(tolerance->scale, size) / CLOSE_PART
                                           : fmax(fmin(tolerance->scale, 1), size) / UNBOUNDED_PART;
  bool is_close =
      gap <= fmax(closeness, CLOSE_ULPS * tolerance->ulp * size) ||
      (tolerance->is_chosen && gap <= tolerance->relative * fmax(tolerance->floor, size));
  return isfinite(gap) && is_close ? AGREES : MAY_AGREE;
}
