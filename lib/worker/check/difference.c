// Calling a function on the inputs of its samples, and comparing what it gives.
#include "lib/worker/check/harness.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/check/numbers.h"
#include "lib/worker/check/printed.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/values/frame.h"
#include "lib/worker/values/statistics.h"

/// A step may make the program this much slower than the reference before it counts as hanging.
static const double SLOWDOWN_LIMIT = 30, SHORTEST_LIMIT = 2;

typedef struct {
  const Module *module;
  const Callee *callee;
  Harness *harness; // Null for a bare call.
  Frame frame;
  double *widest_scales; // For each output, over all samples.
  Sightings sightings;   // Of the latest sample.
  double largest_error;
} Comparer;

static double largest_below(const Element *element, const Cells *cells, double limit) {
  double largest = 0;
  for (int64_t index = 0; element->is_float && index < cells_count(cells); index++) {
    double size = fabs(element_to_double(element, cells_get(cells, index)));
    if (size > largest && size < limit && isfinite(cells_uncertainty(cells, index)))
      largest = size;
  }
  return largest;
}

/// A model masks scores with a number such as -1e9, which is no measure for the others.
static double scale_of(const Callee *callee, const Element *element, const Cells *cells) {
  enum { MASK_FACTOR = 256 };
  double scale = largest_below(element, cells, INFINITY);
  while ((callee->has_kernels || callee->samples->standard.files) && scale > MASK_FACTOR) {
    double rest = fmax(largest_below(element, cells, scale / 2), 1);
    if (rest * MASK_FACTOR > scale)
      break;
    scale = rest;
  }
  return scale;
}

static void find_widest_scales(Comparer *comparer) {
  double *scales = g_new0(double, comparer->frame.input_count + comparer->frame.output_count + 1);
  EACH_ITEM (sample, comparer->callee->samples->valid)
    for (int i = 0; i < sample->outputs.count; i++)
      scales[i] =
          fmax(scales[i], scale_of(comparer->callee, &frame_output(&comparer->frame, i)->element,
                                   &sample->outputs.at[i]));
  comparer->widest_scales = scales;
}

static Difference *difference_new(Difference difference) {
  return g_memdup2(&difference, sizeof difference);
}

static Difference *output_difference(const Frame *frame, int index, Difference difference) {
  difference.is_argument = index >= frame->output_count;
  difference.position = difference.is_argument ? index - frame->output_count : index;
  return difference_new(difference);
}

static Difference *size_difference(const Comparer *comparer, int index, const Cells *expected) {
  const Value *value = frame_output(&comparer->frame, index);
  for (int i = 0; i < MIN(value->rank, expected->sizes.count); i++)
    if (value_sizes(value)[i] != expected->sizes.at[i])
      return output_difference(
          &comparer->frame, index,
          (Difference){.kind = DIFFERENT_SIZE,
                       .place = g_strdup_printf("%d", i),
                       .was = g_strdup_printf("%d", expected->sizes.at[i]),
                       .now = g_strdup_printf("%" G_GINT64_FORMAT, value_sizes(value)[i])});
  return NULL;
}

/// Why a cell has no defined value, though it may hold the right one; or null.
static const char *flaw_in(const Comparer *comparer, const Value *value, int64_t index) {
  if (!comparer->harness)
    return NULL;
  if (!harness_is_written(comparer->harness, value_cell_address(value, index), 1))
    return "a part of an output is never written";
  return mark_cause(harness_mark_of(value, index));
}

static Difference *cell_difference(Comparer *comparer, const Sample *sample, int index) {
  const Value *value = frame_output(&comparer->frame, index);
  const Element *element = &value->element;
  const Cells *expected = &sample->outputs.at[index];
  Tolerance tolerance = tolerance_for(
      comparer->callee, sample, comparer->module->settings, element->is_float ? element : NULL,
      scale_of(comparer->callee, element, expected), comparer->widest_scales[index]);
  Sightings *sightings = &comparer->sightings;
  sightings->saw_nonzero |= tolerance.scale > 0;
  g_auto(Cells) now = cells_of(value);
  Tally tally = {0};
  int64_t first = -1;
  for (int64_t i = 0; i < cells_count(expected); i++) {
    uint64_t wanted = cells_get(expected, i), got = cells_get(&now, i);
    double uncertainty = cells_uncertainty(expected, i);
    if (isinf(uncertainty))
      continue;
    sightings->saw_something = true;
    sightings->saw_rounded |= !uncertainty_is_exact(uncertainty);
    Agreement agreement =
        wanted == got ? AGREES
        : element->is_float || (tolerance.is_flat && tolerance.spread + tolerance.relative > 0)
            ? tolerance_judge(&tolerance, number_of_cell(element, wanted),
                              number_of_cell(element, got), uncertainty)
        : uncertainty_is_exact(uncertainty) || !tolerance.uses_bounds ? DISAGREES
                                                                      : MAY_AGREE;
    sightings->is_vague |= agreement == MAY_AGREE;
    bool is_poison = comparer->harness && harness_mark_of(value, i) > MARK_UNKNOWN;
    tally_add(&tally, i, number_of_cell(element, wanted), number_of_cell(element, got),
              agreement == DISAGREES);
    if (first < 0 && agreement == DISAGREES && !is_poison)
      first = i;
    const char *flaw = first < 0 ? flaw_in(comparer, value, i) : NULL;
    if (flaw)
      return difference_new((Difference){.kind = NOW_UNDEFINED, .now = flaw});
  }
  comparer->largest_error = fmax(comparer->largest_error, tally.sums.absolute);
  if (first < 0)
    return NULL;
  return output_difference(
      &comparer->frame, index,
      (Difference){.kind = DIFFERENT_NUMBER,
                   .place = value_cell_name(value, first),
                   .was = element_text(element, cells_get(expected, first)),
                   .now = element_text(element, cells_get(&now, first)),
                   .statistics = tally.sums.count > 1 ? tally_finish(&tally, value) : NULL});
}

static Difference *first_difference(Comparer *comparer, const Sample *sample,
                                    const RunOutcome *outcome, GError **error) {
  bool is_undefined = outcome->end == RUN_OUT_OF_BOUNDS || outcome->end == RUN_UNDEFINED;
  if (outcome->end != RUN_FINISHED)
    return difference_new(
        (Difference){.kind = is_undefined ? NOW_UNDEFINED : NOW_STOPS, .now = outcome->reason});
  frame_take_results(&comparer->frame);
  for (int i = 0; i < sample->outputs.count; i++) {
    const Cells *expected = &sample->outputs.at[i];
    const Value *value = frame_output(&comparer->frame, i);
    Difference *difference = size_difference(comparer, i, expected);
    if (!difference && cells_count(expected) && value_cell_count(value) != cells_count(expected)) {
      fail(error, FAILURE_UNSUPPORTED, "a result has another shape now");
      return NULL;
    }
    if (!difference && cells_count(expected) && isfinite(cells_uncertainty(expected, 0)) &&
        harness_is_freed(comparer->harness, value))
      difference = difference_new((Difference){
          .kind = NOW_UNDEFINED,
          .now = "an output lies in freed memory, or in the stack of a call that has ended"});
    if (!difference && cells_count(expected))
      difference = cell_difference(comparer, sample, i);
    if (difference)
      return difference;
  }
  if (comparer->callee->samples->standard.files)
    return NULL;
  double scale = printed_largest(sample->printed);
  return printed_difference(
      sample, outcome->printed,
      tolerance_for(comparer->callee, sample, comparer->module->settings, NULL, scale, scale),
      &comparer->sightings);
}

static bool has_only_numbers(const Frame *frame, CellsList input) {
  for (int i = 0; i < input.count; i++)
    for (int64_t index = 0; frame->values[i].element.is_float && index < cells_count(&input.at[i]);
         index++)
      if (!isfinite(element_to_double(&frame->values[i].element, cells_get(&input.at[i], index))))
        return false;
  return true;
}

/// A transformed convolution spreads an infinity or a NaN to outputs that did not read it.
static Difference *difference_of(Comparer *comparer, const Sample *sample,
                                 const RunOutcome *outcome, GError **error) {
  comparer->sightings = (Sightings){0};
  Difference *difference = first_difference(comparer, sample, outcome, error);
  if (!difference ||
      !((sample->is_unsteady && !comparer->callee->keeps_form) ||
        (comparer->callee->mixes_windows && !has_only_numbers(&comparer->frame, sample->inputs))))
    return difference;
  comparer->sightings.is_vague = true;
  return NULL;
}

/// A model's plain loops are far slower than its reference. Given results took no time at all.
static double seconds_allowed(const Callee *callee, const Sample *sample) {
  if (callee->samples->standard.files)
    return 0;
  return (callee->has_kernels ? SLOWDOWN_LIMIT : 1) *
         MAX(SHORTEST_LIMIT, SLOWDOWN_LIMIT * sample->seconds);
}

typedef struct {
  Packed function;
  void **slots;
} BareCall;

static void call_bare(void *data) {
  const BareCall *call = data;
  call->function(call->slots);
}

bool compare_agrees(const Module *module, const Callee *callee, Packed function) {
  Comparer comparer = {module, callee};
  GError *failure = NULL;
  if (!frame_init(&comparer.frame, module, &callee->function, &failure))
    return false;
  find_widest_scales(&comparer);
  bool saw_something = false;
  EACH_ITEM (sample, callee->samples->valid) {
    if (!frame_load(&comparer.frame, sample->inputs, frame_allocate, &failure))
      return false;
    RunOutcome outcome = {.printed = span_of("")};
    outcome.end = trap_call(call_bare, &(BareCall){function, comparer.frame.slots->pdata},
                            seconds_allowed(callee, sample), &outcome.reason);
    if (difference_of(&comparer, sample, &outcome, &failure) || failure ||
        comparer.sightings.is_vague)
      return false;
    saw_something |= comparer.sightings.saw_something;
  }
  return saw_something;
}

static int64_t weight_of(const Frame *frame, CellsList input) {
  enum { WEIGHT_OF_A_CELL = 8 };
  int64_t weight = 0;
  for (int i = 0; i < input.count; i++) {
    bool is_brief = input.at[i].is_plain && cells_count(&input.at[i]) > 16;
    for (int64_t index = 0; index < cells_count(&input.at[i]); index++)
      weight +=
          WEIGHT_OF_A_CELL +
          (is_brief ? 0 : number_weight(&frame->values[i].element, cells_get(&input.at[i], index)));
  }
  return weight;
}

typedef struct {
  int64_t weight;
  const Sample *sample;
} Weighed;

static int lighter(gconstpointer a, gconstpointer b) {
  int64_t difference = ((const Weighed *)a)->weight - ((const Weighed *)b)->weight;
  return (difference > 0) - (difference < 0);
}

static bool compare_function(Module *module, Harness *harness, const Callee *callee,
                             Finding *finding, GError **error) {
  Comparer comparer = {module, callee, harness};
  Frame *frame = &comparer.frame;
  if (!frame_init(frame, module, &callee->function, error) ||
      !frame_check_convention(frame, module, callee, error))
    return false;
  Packed packed = harness_find(harness, callee->symbol, error);
  if (!packed)
    return false;
  find_widest_scales(&comparer);
  g_autoptr(GArray) order = g_array_new(false, false, sizeof(Weighed));
  bool has_several = callee->samples->valid.count > 1;
  EACH_ITEM (sample, callee->samples->valid)
    g_array_append_val(order,
                       ((Weighed){has_several ? weight_of(frame, sample->inputs) : 0, sample}));
  g_array_sort(order, lighter);
  module_announce_program(module, "running the program");
  int vague = 0;
  bool has_exact = false;
  for (guint i = 0; i < order->len && !finding->difference; i++) {
    const Sample *sample = g_array_index(order, Weighed, i).sample;
    harness_reset(harness);
    if (!frame_load(frame, sample->inputs, harness_allocate, error))
      return false;
    RunLimits limits = {.seconds = seconds_allowed(callee, sample),
                        .fill = callee->samples->is_doubtful ? 0 : 0x5a,
                        .globals = callee->function.hints.globals};
    RunOutcome outcome = harness_call(harness, packed, frame->slots->pdata, limits);
    Difference *difference = difference_of(&comparer, sample, &outcome, error);
    if (*error)
      return false;
    Sightings seen = comparer.sightings;
    finding->compared += seen.saw_something && (difference || !seen.is_vague);
    vague += seen.is_vague;
    has_exact |= sample->is_measured && seen.saw_nonzero && !seen.saw_rounded && !seen.is_vague;
    if (!difference)
      continue;
    harness_reset(harness);
    frame_load(frame, sample->inputs, harness_allocate, NULL);
    finding->difference = difference;
    finding->arguments = frame_literals(frame, sample->inputs);
    finding->sample = (int)(sample - callee->samples->valid.at);
  }
  finding->is_vague = !finding->difference && vague && vague >= finding->compared && !has_exact;
  finding->compared *= !finding->is_vague;
  finding->error = comparer.largest_error;
  if (harness_has_threads(harness))
    finding->caveat = "its memory and arithmetic are not guarded, since it has threads";
  return true;
}

HANDLE_QUERY(compare) {
  Harness *harness = harness_new(module, request->callees, 0,
                                 request->is_guarded ? WATCH_FAULTS : WATCH_NOTHING, error);
  if (!harness)
    return false;
  EACH_ITEM (callee, request->callees) {
    Finding finding = {0};
    GError *failure = NULL;
    if (!compare_function(module, harness, callee, &finding, &failure))
      finding = (Finding){.obstacle = failure->message};
    LIST_APPEND(reply->each, finding);
  }
  return true;
}
