// Running a function under guards on many inputs, and keeping those on which it is defined. All
// budgets are in ticks and not in time, so that the same inputs are tried on every machine.
#include <math.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/check/harness.h"
#include "lib/worker/check/inputs.h"
#include "lib/worker/check/numbers.h"
#include "lib/worker/check/tolerance.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/values/literal.h"

enum {
  TICKS_AN_INPUT = 4000, // The budget is this times the effort.
  TICKS_A_CELL = 8,      // What it costs to make, send and compare one.
  QUICK_TICKS = 30000000,
  FEWEST_INPUTS = 3, // For a function that takes no more than QUICK_TICKS.
  FEWEST_TICKS_ALLOWED = 20000,
  DOUBTFUL_LIMIT = 16,
  LONGEST_SECONDS = 20, // For a program with threads, which has no ticks.
};
/// An input that is made up gets this long to show that it ends.
static const int64_t PATIENT_TICKS = 2000000000;

typedef struct {
  const SampleRequest *request;
  const Hints *hints;
  Harness *harness;
  Packed packed;
  Frame frame;
  InputSearch *search;
  Samples found;
  SampleList doubtful;
  const char *doubt;
  int64_t spent;
  int64_t limit; // For one input.
  bool is_model;
} Sampler;

/// No guard sees a size that nothing is done with.
static bool has_possible_sizes(const Frame *frame) {
  for (int i = 0; i < frame->output_count; i++) {
    Value *value = &frame->values[frame->input_count + i];
    for (int dimension = 0; dimension < value->rank; dimension++)
      if (value_sizes(value)[dimension] < 0 || value_sizes(value)[dimension] > INT_MAX)
        return false;
  }
  return true;
}

static bool is_output(const Frame *frame, int index) {
  return index < frame->output_count || mlirTypeIsAMemRef(frame_output(frame, index)->type);
}

/// Why an output is poison, or null.
static const char *poison_in(const Frame *frame) {
  for (int i = 0; marks.are_stored && i < frame->output_count + frame->input_count; i++) {
    const Value *value = frame_output(frame, i);
    for (int64_t index = is_output(frame, i) ? value_cell_count(value) : 0; index-- > 0;)
      if (harness_mark_of(value, index) > MARK_UNKNOWN)
        return mark_cause(harness_mark_of(value, index));
  }
  return NULL;
}

static bool call(Sampler *sampler, CellsList input, int fill, RunOutcome *outcome, GError **error) {
  harness_reset(sampler->harness);
  if (!frame_load(&sampler->frame, input, harness_allocate, error))
    return false;
  *outcome = harness_call(
      sampler->harness, sampler->packed, sampler->frame.slots->pdata,
      (RunLimits){.ticks = sampler->limit,
                  .seconds = sampler->limit && !sampler->is_model ? LONGEST_SECONDS : 0,
                  .fill = fill,
                  .globals = sampler->hints->globals});
  sampler->spent += outcome->ticks +
                    (texts_count(sampler->hints->globals) ? (int64_t)outcome->printed.length : 0);
  EACH_ITEM (cells, input)
    sampler->spent += TICKS_A_CELL * cells_count(cells);
  if (outcome->end != RUN_FINISHED)
    return true;
  frame_take_results(&sampler->frame);
  if (!has_possible_sizes(&sampler->frame)) {
    outcome->end = RUN_OUT_OF_BOUNDS;
    outcome->reason = "a result has a size that is negative or too large";
  } else if (poison_in(&sampler->frame)) {
    outcome->end = RUN_UNDEFINED;
    outcome->reason = poison_in(&sampler->frame);
  }
  return true;
}

static Span copy_of(Span text) {
  return (Span){g_memdup2(text.data, text.length), text.length};
}

static void take_outputs(Sampler *sampler, Sample *sample, const RunOutcome *outcome) {
  const Frame *frame = &sampler->frame;
  sample->printed = copy_of(outcome->printed);
  sample->printed_marks =
      copy_of((Span){marks.printed->data, marks.printed->len * sizeof(PrintedMark)});
  sample->is_measured = !sampler->request->is_unguarded && !sampler->is_model &&
                        !sampler->found.has_threads && !marks.are_lost;
  sample->is_unsteady = marks.is_unsteady;
  for (int i = 0; i < frame->output_count + frame->input_count; i++) {
    const Value *value = frame_output(frame, i);
    Cells cells = is_output(frame, i) ? cells_of(value) : (Cells){0};
    for (int64_t index = 0; index < cells_count(&cells); index++)
      cells_raise_uncertainty(
          &cells, index,
          harness_is_written(sampler->harness, value_cell_address(value, index), 1)
              ? uncertainty_of(harness_mark_of(value, index))
              : INFINITY);
    sampler->spent += TICKS_A_CELL * cells_count(&cells);
    LIST_APPEND(sample->outputs, cells);
  }
}

/// Whatever comes out otherwise with another byte in fresh memory is undefined.
static void run_again(Sampler *sampler, Sample *sample, int fill) {
  RunOutcome outcome;
  if (!call(sampler, sample->inputs, fill, &outcome, NULL) || outcome.end != RUN_FINISHED)
    return;
  for (int i = 0; i < sample->outputs.count; i++) {
    Cells *cells = &sample->outputs.at[i];
    g_auto(Cells) other =
        cells_count(cells) ? cells_of(frame_output(&sampler->frame, i)) : (Cells){0};
    for (int64_t index = 0; index < cells_count(cells); index++)
      if (cells_count(&other) != cells_count(cells) ||
          cells_get(cells, index) != cells_get(&other, index))
        cells_raise_uncertainty(cells, index, INFINITY);
  }
  if (!span_equal(outcome.printed, sample->printed))
    sample->printed_again = copy_of(outcome.printed);
}

/// What a program prints may also depend on its threads.
static void find_undefined_outputs(Sampler *sampler, Sample *sample, const RunOutcome *outcome) {
  bool is_quick = outcome->ticks < QUICK_TICKS && !sampler->request->is_unguarded;
  if (outcome->unwritten)
    run_again(sampler, sample, 0xc1);
  if (outcome->unwritten || (is_quick && sample->printed.length))
    run_again(sampler, sample, 0x55);
}

static void set_aside(Sampler *sampler, CellsList input, const RunOutcome *outcome) {
  Samples *found = &sampler->found;
  if (!found->reason) {
    found->reason = outcome->end == RUN_FINISHED ? outcome->unwritten : outcome->reason;
    found->is_out_of_bounds = outcome->end == RUN_OUT_OF_BOUNDS;
  }
  found->set_aside++;
  if (outcome->end == RUN_TOO_LONG && !found->valid.count)
    sampler->limit = MAX(sampler->limit / 1000, FEWEST_TICKS_ALLOWED);
  EACH_ITEM (cells, input)
    cells_clear(cells);
  g_free(input.at);
}

static bool try_input(Sampler *sampler, GError **error) {
  Sample sample = {input_search_next(sampler->search)};
  RunOutcome outcome;
  double started = clock_seconds();
  if (!call(sampler, sample.inputs, 0, &outcome, error))
    return false;
  if (sampler->request->wants_one && (outcome.end == RUN_FINISHED || outcome.end == RUN_TOO_LONG)) {
    LIST_APPEND(sampler->found.valid, sample);
    return true;
  }
  if (outcome.end != RUN_FINISHED ||
      (outcome.unwritten &&
       (sampler->found.valid.count || sampler->doubtful.count == DOUBTFUL_LIMIT))) {
    set_aside(sampler, sample.inputs, &outcome);
    return true;
  }
  sample.seconds = clock_seconds() - started;
  take_outputs(sampler, &sample, &outcome);
  find_undefined_outputs(sampler, &sample, &outcome);
  if (outcome.unwritten) {
    sampler->doubt = outcome.unwritten;
    LIST_APPEND(sampler->doubtful, sample);
    return true;
  }
  // An input that takes far longer than the first is most likely a huge trip count.
  if (!sampler->found.valid.count)
    sampler->limit = MAX(16 * outcome.ticks, FEWEST_TICKS_ALLOWED);
  LIST_APPEND(sampler->found.valid, sample);
  input_search_accept(sampler->search, sample.inputs);
  return true;
}

static bool wants_more(const Sampler *sampler, int tried) {
  int effort = sampler->request->effort, valid = sampler->found.valid.count;
  if (tried >= effort || input_search_is_fixed(sampler->search) ||
      (valid && sampler->request->wants_one))
    return false;
  if (sampler->is_model)
    return !valid && tried < FEWEST_INPUTS;
  if (sampler->spent < (int64_t)TICKS_AN_INPUT * effort)
    return true;
  // The second input is the one on which narrow floats are exact.
  if (valid == 1 && tried == 1 && sampler->hints->precision < FLT_MANT_DIG)
    return true;
  if (!valid && !sampler->doubtful.count)
    return tried < FEWEST_INPUTS || sampler->spent < 4 * (int64_t)QUICK_TICKS;
  return valid < FEWEST_INPUTS && sampler->spent < (int64_t)FEWEST_INPUTS * QUICK_TICKS;
}

static bool search_inputs(Sampler *sampler, const FunctionInfo *function, GError **error) {
  bool is_fixed = input_search_is_fixed(sampler->search);
  // Where integers may decide whether a loop ends, other inputs are a better bet than patience.
  int64_t patience =
      function->hints.may_not_end && function->needs_choosing ? QUICK_TICKS : PATIENT_TICKS;
  sampler->limit = sampler->request->wants_one ? QUICK_TICKS : is_fixed ? 0 : patience;
  for (int tried = 0; !tried || wants_more(sampler, tried); tried++)
    if (!try_input(sampler, error))
      return false;
  Samples *found = &sampler->found;
  found->is_doubtful = !found->valid.count && sampler->doubtful.count;
  if (found->is_doubtful)
    found->valid = sampler->doubtful;
  else
    found->set_aside += sampler->doubtful.count;
  if (found->is_doubtful || !found->reason)
    found->reason = sampler->doubt;
  return true;
}

static bool read_expected(Value *value, const char *path, Cells *cells, GError **error) {
  g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint64_t));
  if (!npy_read(value, path, true, numbers, error))
    return false;
  *cells = cells_like(value);
  for (guint i = 0; i < numbers->len; i++)
    cells_set(cells, i, g_array_index(numbers, uint64_t, i));
  return true;
}

/// The files are for the results, and then for the memref arguments, as `exec` prints them.
static bool take_expected(Sampler *sampler, const char *name, Sample *sample, GError **error) {
  const char *const *files = sampler->request->standard.files;
  const Frame *frame = &sampler->frame;
  if (!input_search_is_fixed(sampler->search))
    return fail(error, FAILURE_USAGE, "--expect needs the numbers of every argument of @%s", name);
  guint taken = 0;
  for (int i = 0; i < frame->output_count + frame->input_count; i++) {
    const char *file = is_output(frame, i) ? texts_at(files, taken++) : NULL;
    Cells cells = {0};
    if (file && *file && !read_expected(frame_output(frame, i), file, &cells, error))
      return fail(error, FAILURE_USAGE, "%s", ((GError *)g_steal_pointer(error))->message);
    LIST_APPEND(sample->outputs, cells);
  }
  return (texts_count(files) <= taken && (int)texts_count(files) >= frame->output_count) ||
         fail(error, FAILURE_USAGE,
              "@%s has %d result%s and %u memref argument%s, but --expect names %u file%s", name,
              frame->output_count, PLURAL(frame->output_count), taken - frame->output_count,
              PLURAL(taken - frame->output_count), texts_count(files), PLURAL(texts_count(files)));
}

static bool sample_function(Sampler *sampler, Module *module, const Callee *callee,
                            GError **error) {
  const FunctionInfo *function = &callee->function;
  guint given = texts_count(sampler->request->literals), taken = texts_count(function->inputs);
  if (given > taken)
    return fail(error, FAILURE_USAGE, "@%s takes %u argument%s, not %u", function->name, taken,
                PLURAL(taken), given);
  if (!frame_init(&sampler->frame, module, function, error))
    return false;
  sampler->search = input_search_new(&sampler->frame, &function->hints, sampler->request->literals,
                                     module->settings, error);
  if (!sampler->search)
    return false;
  if (!sampler->harness) {
    LIST_APPEND(sampler->found.valid, (Sample){input_search_next(sampler->search)});
    if (sampler->request->standard.files &&
        !take_expected(sampler, function->name, sampler->found.valid.at, error))
      return false;
  } else {
    if (!frame_check_convention(&sampler->frame, module, callee, error))
      return false;
    sampler->packed = harness_find(sampler->harness, callee->symbol, error);
    module_announce_program(module, "running the program");
    if (!sampler->packed || !search_inputs(sampler, function, error))
      return false;
  }
  if (!sampler->request->wants_one || !sampler->found.valid.count)
    return true;
  CellsList first = sampler->found.valid.at[0].inputs;
  if (!frame_load(&sampler->frame, first, frame_allocate, error))
    return false;
  sampler->found.first = frame_literals(&sampler->frame, first);
  return true;
}

static bool share_all(CellsList list, GError **error) {
  EACH_ITEM (cells, list)
    if (!cells_share(cells, error))
      return false;
  return true;
}

HANDLE_QUERY(sample) {
  Watch watch = request->is_unguarded ? WATCH_NOTHING
                : request->wants_one  ? WATCH_FAULTS
                                      : WATCH_ROUNDING;
  int level = request->is_unguarded ? 2 : 0;
  Harness *harness =
      request->effort ? harness_new(module, request->callees, level, watch, error) : NULL;
  if (request->effort && !harness)
    return false;
  EACH_ITEM (callee, request->callees) {
    Sampler sampler = {request, &callee->function.hints, harness};
    sampler.is_model = callee->has_kernels;
    sampler.found.standard = request->standard;
    sampler.found.has_threads = harness && harness_has_threads(harness);
    GError *failure = NULL;
    if (!sample_function(&sampler, module, callee, &failure) &&
        failure_kind(failure) == FAILURE_USAGE)
      return fail_with(error, &failure);
    LIST_APPEND(reply->each, failure ? (Samples){.obstacle = failure->message} : sampler.found);
  }
  EACH_ITEM (samples, reply->each)
    EACH_ITEM (sample, samples->valid)
      if (!share_all(sample->inputs, error) || !share_all(sample->outputs, error))
        return false;
  return true;
}
