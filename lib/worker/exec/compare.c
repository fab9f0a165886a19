// Calling a function on the inputs of its samples, and comparing what it gives.
#include "lib/worker/exec/compare.h"

#include <math.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/exec/frame.h"
#include "lib/worker/exec/numbers.h"
#include "lib/worker/exec/printed.h"
#include "lib/worker/ir/query.h"

/// A step may make the program this much slower than the reference before it counts as hanging.
static const double SLOWDOWN_LIMIT = 30, SHORTEST_LIMIT = 2;

typedef struct {
  const Module *module;
  const Callee *callee;
  Frame frame;
  double *largest; // For each output, over all samples.
  bool saw_something;
} Comparer;

static double slack_at(const Cells *cells, int64_t index) {
  return cells->slack.length ? ((const double *)cells->slack.data)[index] : 0;
}

static void find_largest(Comparer *comparer) {
  comparer->largest =
      g_new0(double, comparer->frame.input_count + comparer->frame.output_count + 1);
  EACH_ITEM (sample, comparer->callee->samples->valid)
    for (int i = 0; i < sample->outputs.count; i++) {
      const Element *element = &frame_output(&comparer->frame, i)->element;
      const Cells *cells = &sample->outputs.at[i];
      for (int64_t index = 0; element->is_float && index < cells_count(cells); index++) {
        double size = fabs(element_to_double(element, cells_bits(cells)[index]));
        if (isfinite(size) && isfinite(slack_at(cells, index)))
          comparer->largest[i] = fmax(comparer->largest[i], size);
      }
    }
}

static GString *name_output(const Frame *frame, int index) {
  GString *name = g_string_new("  ");
  if (index < frame->output_count)
    g_string_append_printf(name, "result %d", index);
  else
    g_string_append_printf(name, "argument %d", index - frame->output_count);
  return name;
}

static char *size_difference(const Comparer *comparer, int index, const Cells *expected) {
  const Value *value = frame_output(&comparer->frame, index);
  for (int i = 0; i < MIN(value->rank, expected->sizes.count); i++)
    if (value_sizes(value)[i] != expected->sizes.at[i]) {
      GString *text = name_output(&comparer->frame, index);
      g_string_append_printf(text, ", dimension %d: was %d, is %" G_GINT64_FORMAT, i,
                             expected->sizes.at[i], value_sizes(value)[i]);
      return g_string_free(text, false);
    }
  return NULL;
}

/// Where rounding may change, a number near the largest may overflow or not.
static double number_in(const Comparer *comparer, const Element *element, uint64_t cell) {
  double number = element_to_double(element, cell);
  if (isinf(number) && hints_are_loose(&comparer->callee->function.hints))
    return copysign(element_to_double(element, element_largest(element)), number);
  return number;
}

static char *cell_difference(Comparer *comparer, const Sample *sample, int index) {
  const Value *value = frame_output(&comparer->frame, index);
  const Element *element = &value->element;
  const Cells *expected = &sample->outputs.at[index];
  Tolerance tolerance = tolerance_for(&comparer->callee->function.hints, comparer->module->settings,
                                      comparer->largest[index], sample->has_slack);
  g_autofree uint64_t *got = g_new(uint64_t, cells_count(expected));
  value_read(value, got);
  for (int64_t i = 0; i < cells_count(expected); i++) {
    uint64_t wanted = cells_bits(expected)[i];
    if (isinf(slack_at(expected, i)))
      continue;
    comparer->saw_something = true;
    if (wanted == got[i] ||
        (element->is_float &&
         tolerance_allows(tolerance, number_in(comparer, element, wanted),
                          number_in(comparer, element, got[i]), slack_at(expected, i))))
      continue;
    GString *text = name_output(&comparer->frame, index);
    g_autofree char *place = value_cell_name(value, i);
    g_string_append_printf(text, "%s%s: was ", *place ? ", element " : "", place);
    element_append(text, element, wanted, true);
    element_append(g_string_append(text, ", is "), element, got[i], true);
    return g_string_free(text, false);
  }
  return NULL;
}

static char *difference_of(Comparer *comparer, const Sample *sample, const RunOutcome *outcome,
                           GError **error) {
  if (outcome->end != RUN_FINISHED)
    return g_strconcat("  now ", outcome->reason, NULL);
  frame_take_results(&comparer->frame);
  for (int i = 0; i < sample->outputs.count; i++) {
    const Cells *expected = &sample->outputs.at[i];
    const Value *value = frame_output(&comparer->frame, i);
    char *difference = size_difference(comparer, i, expected);
    if (!difference && cells_count(expected) && value_cell_count(value) != cells_count(expected)) {
      fail(error, FAILURE_UNSUPPORTED, "a result has another shape now");
      return NULL;
    }
    if (!difference && cells_count(expected))
      difference = cell_difference(comparer, sample, i);
    if (difference)
      return difference;
  }
  Tolerance tolerance = tolerance_for(&comparer->callee->function.hints, comparer->module->settings,
                                      printed_largest(sample->printed), sample->has_slack);
  return printed_difference(sample->printed, sample->printed_again, outcome->printed, tolerance,
                            &comparer->saw_something);
}

static double seconds_allowed(const Sample *sample) {
  return MAX(SHORTEST_LIMIT, SLOWDOWN_LIMIT * sample->seconds);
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
  find_largest(&comparer);
  EACH_ITEM (sample, callee->samples->valid) {
    if (!frame_load(&comparer.frame, sample->inputs, frame_allocate, &failure))
      return false;
    RunOutcome outcome = {.printed = span_of("")};
    outcome.end = trap_call(call_bare, &(BareCall){function, comparer.frame.slots->pdata},
                            seconds_allowed(sample), &outcome.reason);
    if (difference_of(&comparer, sample, &outcome, &failure) || failure)
      return false;
  }
  return comparer.saw_something;
}

static int64_t weight_of(const Frame *frame, CellsList input) {
  enum { WEIGHT_OF_A_CELL = 8 };
  int64_t weight = 0;
  for (int i = 0; i < input.count; i++) {
    bool is_brief = input.at[i].is_plain && cells_count(&input.at[i]) > 16;
    for (int64_t index = 0; index < cells_count(&input.at[i]); index++)
      weight += WEIGHT_OF_A_CELL + (is_brief ? 0
                                             : number_weight(&frame->values[i].element,
                                                             cells_bits(&input.at[i])[index]));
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
  Comparer comparer = {module, callee};
  Frame *frame = &comparer.frame;
  if (!frame_init(frame, module, &callee->function, error) ||
      !frame_check_convention(frame, module, callee, error))
    return false;
  Packed packed = harness_find(harness, callee->symbol, error);
  if (!packed)
    return false;
  find_largest(&comparer);
  g_autoptr(GArray) order = g_array_new(false, false, sizeof(Weighed));
  EACH_ITEM (sample, callee->samples->valid)
    g_array_append_val(order, ((Weighed){weight_of(frame, sample->inputs), sample}));
  g_array_sort(order, lighter);
  module_announce_program(module, "running the program");
  for (guint i = 0; i < order->len && !finding->difference; i++) {
    const Sample *sample = g_array_index(order, Weighed, i).sample;
    harness_reset(harness);
    if (!frame_load(frame, sample->inputs, harness_allocate, error))
      return false;
    RunLimits limits = {.seconds = seconds_allowed(sample),
                        .fill = callee->samples->is_doubtful ? 0 : 0x5a};
    RunOutcome outcome = harness_call(harness, packed, frame->slots->pdata, limits);
    comparer.saw_something = false;
    char *difference = difference_of(&comparer, sample, &outcome, error);
    if (*error)
      return false;
    finding->compared += comparer.saw_something;
    if (!difference)
      continue;
    harness_reset(harness);
    frame_load(frame, sample->inputs, harness_allocate, NULL);

    *finding = (Finding){finding->compared,
                         NULL,
                         difference,
                         frame_literals(frame, sample->inputs),
                         (int)(sample - callee->samples->valid.at),
                         outcome.end == RUN_OUT_OF_BOUNDS || outcome.end == RUN_UNDEFINED};
  }
  return true;
}

HANDLE_QUERY(compare) {
  Harness *harness =
      harness_new(module, request->callees, request->level, request->is_guarded, error);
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
