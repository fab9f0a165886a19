// The timings of compiled programs.
#include "repl/view/output.h"
#include "repl/view/views.h"

void bench_show(const Timing *own, const Timing *first, const char *name, int width,
                double operations) {
  double ratio = first->median / own->median;
  output_printf(STYLE_STRONG, "%-*s %11s", width, name, figure_seconds(own->median).text);
  output_printf(STYLE_PLAIN, " +- %4.1f%%  (min %s, max %s; %d samples of %d call%s)",
                50 * (own->high - own->low) / own->median, figure_seconds(own->min).text,
                figure_seconds(own->max).text, own->samples, own->calls, PLURAL(own->calls));
  if (operations > 0)
    output_printf(STYLE_VALUE, "  %.1f GFLOP/s", operations / own->median / 1e9);
  bool overlap = bench_within_noise(own, first);
  if (own != first)
    output_printf(overlap ? STYLE_FAINT : STYLE_GOOD, "  %.2fx %s%s",
                  ratio >= 1 ? ratio : 1 / ratio, ratio >= 1 ? "faster" : "slower",
                  overlap ? ", within the noise" : "");
  output_printf(STYLE_PLAIN, "\n");
}

json_t *bench_timing_json(const Timing *timing) {
  return json_pack("{sf sf sf sf sf si si}", "median", timing->median, "low", timing->low, "high",
                   timing->high, "min", timing->min, "max", timing->max, "samples", timing->samples,
                   "calls", timing->calls);
}
