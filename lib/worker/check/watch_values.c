// Running a function once with probes, and keeping its values or comparing them with kept ones.
#include <math.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/check/harness.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/model/probes.h"
#include "lib/worker/values/frame.h"
#include "lib/worker/values/statistics.h"

enum { MOST_VALUES = 1 << 17 };

typedef struct {
  const WatchRequest *request;
  SeenValues *reply;
  GHashTable *kept; // The reference's, by their keys.
  int64_t room;     // In bytes, for those to keep.
} Watcher;

static gpointer key_of(const Seen *seen) {
  return GSIZE_TO_POINTER((gsize)seen->origin << 32 | (gsize)seen->turn << 12 | seen->result);
}

/// Passes add and drop dimensions of 1 freely. Any other change may have moved the elements.
static bool have_same_shape(const Cells *a, const Cells *b) {
  for (int i = 0, k = 0;; i++, k++) {
    while (i < a->sizes.count && a->sizes.at[i] == 1)
      i++;
    while (k < b->sizes.count && b->sizes.at[k] == 1)
      k++;
    if (i == a->sizes.count || k == b->sizes.count)
      return a->width == b->width && a->numbers.length == b->numbers.length;
    if (a->sizes.at[i] != b->sizes.at[k])
      return false;
  }
}

static void compare_cells(const Value *value, const Cells *right, const Cells *got, Seen *seen) {
  const Element *element = &value->element;
  seen->unit = element->is_float ? ldexp(1, 1 - element->precision) : DBL_EPSILON;
  if (span_equal(right->numbers, got->numbers)) {
    seen->statistics = g_memdup2(&(Statistics){cells_count(got)}, sizeof(Statistics));
    return;
  }
  Tally tally = {0};
  for (int64_t i = 0; i < cells_count(got); i++)
    tally_add(&tally, i, number_of_cell(element, cells_get(right, i)),
              number_of_cell(element, cells_get(got, i)), cells_get(right, i) != cells_get(got, i));
  seen->error =
      tally.strange ? DBL_MAX : MIN(tally.sums.absolute / (tally.sums.scale ?: 1), DBL_MAX);
  seen->statistics = tally_finish(&tally, value);
}

static void add_sources(IntList *list, const GPtrArray *probes) {
  for (guint i = 0; probes && i < probes->len; i++)
    if (((const Probe *)probes->pdata[i])->latest >= 0)
      LIST_APPEND(*list, ((const Probe *)probes->pdata[i])->latest);
}

static void look_for_strange_numbers(const Element *element, const Cells *cells, Seen *seen) {
  bool is_single = mlirTypeIsAF32(element->type);
  for (int64_t i = 0; element->is_float && i < cells_count(cells); i++) {
    double number = is_single ? ((const float *)cells->numbers.data)[i]
                              : element_to_double(element, cells_get(cells, i));
    seen->has_nan |= isnan(number) != 0;
    seen->has_infinity |= isinf(number) != 0;
  }
}

static void see(Probe *probe, void *data) {
  Watcher *watcher = data;
  if (watcher->reply->all.count == MOST_VALUES)
    trap_stop(RUN_TOO_LONG, "the program computes too many values");
  Seen seen = probe->seen;
  seen.turn = probe->turns;
  add_sources(&seen.sources, probe->sources);
  add_sources(&seen.sources, probe->callee ? probes_of_outputs(probe->callee) : NULL);
  g_auto(Cells) cells = cells_of(&probe->passed);
  look_for_strange_numbers(&probe->passed.element, &cells, &seen);
  const Seen *right = seen.origin < 0 ? NULL : g_hash_table_lookup(watcher->kept, key_of(&seen));
  if (right && have_same_shape(&right->cells, &cells))
    compare_cells(&probe->passed, &right->cells, &cells, &seen);
  if (watcher->request->is_reference && seen.origin >= 0 &&
      (int64_t)cells.numbers.length <= watcher->room) {
    watcher->room -= (int64_t)cells.numbers.length;
    seen.cells = cells;
    cells = (Cells){0};
    if (!cells_share(&seen.cells, NULL))
      seen.cells = (Cells){0};
  }
  probe->latest = watcher->reply->all.count;
  LIST_APPEND(watcher->reply->all, seen);
}

HANDLE_QUERY(watch_values) {
  const Callee *callee = &request->callee;
  Watcher watcher = {request, reply, g_hash_table_new(NULL, NULL),
                     .room = settings_job_memory(module->settings) / 2};
  EACH_ITEM (seen, request->reference)
    if (seen->cells.numbers.length)
      g_hash_table_insert(watcher.kept, key_of(seen), seen);
  Harness *harness =
      harness_new(module, (CalleeList){(Callee *)callee, 1}, 0, WATCH_NOTHING, error);
  Packed packed = harness ? harness_find(harness, callee->symbol, error) : NULL;
  Frame frame;
  if (!packed || !frame_init(&frame, module, &callee->function, error) ||
      !frame_check_convention(&frame, module, callee, error) ||
      !frame_load(&frame, callee->samples->valid.at[0].inputs, harness_allocate, error))
    return false;
  probes_listen(see, &watcher);
  module_announce_program(module, "running the program");
  RunOutcome outcome = harness_call(harness, packed, frame.slots->pdata, (RunLimits){0});
  add_sources(&reply->outputs, probes_of_outputs(callee->function.name));
  return outcome.end == RUN_FINISHED || fail(error, FAILURE_UNSUPPORTED, "%s", outcome.reason);
}
